# Filling a new table that has a primary key.  Every source inserts the same
# number of rows: as many as bigserial does in 0.3 s.
use strict;
use warnings;

use Bench;
use List::Util qw(pairkeys);

my @sources = sources();

# Returns the rows a second, and the index's bytes for each row.
sub fill
{
	my ($expression, $clients, $rows_each) = @_;
	my $type = $expression =~ /uuid/ ? 'uuid' : 'bigint';

	# That scheme repeats an ID if a client is descheduled in mid-call.
	my $conflict = $expression =~ /instagram/ && $clients > 1 ? 'ON CONFLICT DO NOTHING' : q{};

	sql("CREATE TABLE t (id $type PRIMARY KEY, n integer)", 'CHECKPOINT');
	warm_up() if $expression =~ /snowflake/;
	my $tps = per_second("INSERT INTO t SELECT $expression, g FROM (SELECT generate_series(1, $rows_each) AS g) AS s $conflict", $clients, '-t1');
	return ($rows_each * $tps, sql(q{SELECT pg_relation_size('t_pkey')}, 'DROP TABLE t') / ($clients * $rows_each));
}

for my $clients (1, 2, 8)
{
	# The row's own number shows what is left when an ID costs nothing.
	my @candidates = (@sources, $clients == 1 ? ('no generator' => 'g') : ());
	my $rows_each = count_for(0.3, sub { (fill(q{nextval('plain')}, $clients, @_))[0] / $clients });
	my %index;
	my $seconds = sub {
		my ($expression, $name) = @_;
		my ($rate, $bytes) = fill($expression, $clients, $rows_each);

		push @{ $index{$name} }, $bytes;
		return 1e6 / $rate;
	};
	my $values = take_turns("$clients at once", $ROUNDS, $seconds, @candidates);

	report('insert', $clients, 'rows', { 'each turn' => [ $clients * $rows_each ] }, undef, 'each turn');
	report('insert', $clients, 's/million rows', $values, 'bigserial', pairkeys @candidates);
	report('index', $clients, 'bytes/row', \%index, 'bigserial', pairkeys @sources) if $clients == 1;
}
