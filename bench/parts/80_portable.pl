# The portable edition, in a database of its own, beside Instagram's function.
# Calls are timed in bulk, as in the part "cost", and as a column's default in
# one-row inserts through pgbench.  Commits do not wait for the disk, which would
# hide any difference.  The index is not unique, as Instagram's function can repeat.
use strict;
use warnings;

use Bench;
use List::Util qw(pairkeys);

output_of(qw(make -s portable));
sql('CREATE DATABASE portable');

local $ENV{PGDATABASE} = 'portable';
local $ENV{PGOPTIONS} = '-c session_preload_libraries= -c synchronous_commit=off';
output_of(qw(psql -X -q -v ON_ERROR_STOP=1 -f dist/snowflake-portable.sql -f bench/setup.sql));
sql('SELECT snowflake_set_node(1)');

my @candidates = (
	'portable' => 'snowflake_nextval()',
	'portable, named layout' => q{snowflake_nextval('twitter')},
	'PL/pgSQL' => 'instagram_id()',
	uuidv7());

report('portable, bulk', 1, 'ns net', nanoseconds_net('bulk', 3 * $ROUNDS, 0.1, @candidates), 'PL/pgSQL', pairkeys @candidates);

# The other figures leave out this cost, which each new connection pays once.
my $first_call = sub { 1000 / per_second("SELECT $_[0]", 1, '-t1') };
report('portable, first call', 1, 'ms', take_turns('first call', 3 * $ROUNDS, $first_call, @candidates), 'PL/pgSQL', pairkeys @candidates);

for my $mode (qw(prepared simple))
{
	for my $clients (1, 8)
	{
		my $test = 'portable, ' . ($mode eq 'simple' ? 'unprepared' : $mode) . ' insert';
		my %inserts;
		my $measure = sub {
			my ($expression, $name) = @_;
			my $type = $expression =~ /uuid/ ? 'uuid' : 'bigint';
			my $rate = sub { steady_per_second('INSERT INTO t (n) VALUES (1)', $clients, $_[0], "-M$mode") / $clients };

			sql("CREATE TABLE t (id $type NOT NULL DEFAULT $expression, n integer)", 'CREATE INDEX ON t (id)');
			my $per_client = $rate->($inserts{$name} //= count_for(0.2, $rate));
			sql('DROP TABLE t');
			return $clients * $per_client;
		};

		report($test, $clients, 'inserts/s', take_turns("$test, $clients at once", 2 * $ROUNDS, $measure, @candidates),
			'PL/pgSQL', pairkeys @candidates);
	}
}

output_of(qw(dropdb --maintenance-db=postgres portable));
