# snowflake_adopt() and snowflake_create_partitions() among other connections.
use strict;
use warnings;

use IPC::Run;
use Snowflake::Server;
use Test::More;

my $server = Snowflake::Server->create('main');
my $holder = $server->session;

# Opens a transaction, then starts each statement on a connection of its own
# and lets it block, then commits.  Returns what each statement printed.
sub behind
{
	my ($transaction, @statements) = @_;
	my (@processes, @outputs);

	$holder->query_safe("BEGIN; $transaction");
	for my $i (0 .. $#statements)
	{
		push @processes,
		  IPC::Run::start([ 'psql', '-XAtq', '-d', $server->connstr('postgres'), '-c', $statements[$i] ],
			'<', \undef, '>&', \$outputs[$i]);
		$server->wait_until("SELECT count(*) > $i FROM pg_locks WHERE NOT granted");
	}
	$holder->query_safe('COMMIT');
	$_->finish for @processes;
	chomp @outputs;
	return @outputs;
}

sub new_table
{
	my ($type) = @_;
	$server->sql("DROP TABLE IF EXISTS t CASCADE; CREATE TABLE t (id $type PRIMARY KEY)");
	return;
}

my $adopt = q{SELECT count(*) > 0 FROM snowflake_adopt('t')};

new_table('bigserial');
like((behind('INSERT INTO t VALUES (9223372036854775807)', $adopt))[0],
	qr/not below the next snowflake ID/, 'a value committed during the wait is seen');

new_table('serial');
is_deeply(
	[ behind('INSERT INTO t DEFAULT VALUES', $adopt, 'INSERT INTO t DEFAULT VALUES RETURNING id > 2^31', $adopt) ],
	[ 't', 't', 'f' ],
	'an insert that waits gets a new ID, and a second adoption finds nothing to do');

new_table('serial');
behind('CREATE TABLE late (id integer REFERENCES t); CREATE VIEW late_view AS TABLE late', $adopt);
is($server->sql('SELECT pg_typeof((TABLE late_view))'), 'bigint', 'a table and a view made during the wait are carried');

new_table('serial');
$server->sql('CREATE VIEW lower_view AS TABLE t; CREATE VIEW upper_view AS TABLE lower_view');
is_deeply([ behind('TABLE t', $adopt, 'SELECT count(*) FROM upper_view') ],
	[ 't', 0 ], 'a query on a view does not deadlock');

new_table('serial');
$server->sql('CREATE VIEW v AS TABLE t');
behind('ALTER VIEW v SET (security_barrier)', $adopt);
is($server->sql(q{SELECT reloptions FROM pg_class WHERE relname = 'v'}),
	'{security_barrier=true}', 'a change to a view during the wait is carried');

$server->sql('CREATE TABLE p (id bigint) PARTITION BY RANGE (id); CREATE TABLE other (id serial PRIMARY KEY)');
my $partition = q{SELECT count(*) FROM snowflake_create_partitions('p', '2026-03-01', '2026-03-03', '1 day')};
is_deeply([ behind('INSERT INTO p SELECT 1 WHERE false', $partition, $partition) ],
	[ 2, 0 ], 'calls for the same partitions take turns');

$holder->query_safe('BEGIN; LOCK t, p, other IN ROW EXCLUSIVE MODE');
is($server->sql("SET lock_timeout = 1; $adopt; $partition; SELECT count(*) > 0 FROM snowflake_adopt('other', dry_run => true)"),
	"f\n0\nt", 'repeated calls and dry runs do not wait for writers');
like($server->messages(q{SET lock_timeout = 1; SELECT snowflake_adopt('other')}),
	qr/55P03/, 'a real call obeys lock_timeout');
$holder->query_safe('COMMIT');

$holder->query_safe('CREATE TEMP VIEW private AS TABLE other');
like($server->messages(q{SELECT snowflake_adopt('other')}),
	qr/55006: .* because of view pg_temp_\d+.private/, 'another connection\'s view is named');

$holder->quit;
done_testing();
