# snowflake_adopt() among other connections.
use strict;
use warnings;

use Snowflake::Locks;
use Snowflake::Server;
use Test::More;

my $server = Snowflake::Server->create('main');
my $holder = $server->session;

sub new_table
{
	my ($type) = @_;
	$server->sql("DROP TABLE IF EXISTS t CASCADE; CREATE TABLE t (id $type PRIMARY KEY)");
	return;
}

my $adopt = q{SELECT count(*) > 0 FROM snowflake_adopt('t')};

new_table('bigserial');
like((behind($server, 'INSERT INTO t VALUES (9223372036854775807)', $adopt))[0],
	qr/not below the next snowflake ID/, 'a value committed during the wait is seen');

new_table('serial');
is_deeply(
	[ behind($server, 'INSERT INTO t DEFAULT VALUES', $adopt, 'INSERT INTO t DEFAULT VALUES RETURNING id > 2^31', $adopt) ],
	[ 't', 't', 'f' ],
	'an insert that waits gets a new ID, and a second adoption finds nothing to do');

new_table('serial');
behind($server, 'CREATE TABLE late (id integer REFERENCES t); CREATE VIEW late_view AS TABLE late', $adopt);
is($server->sql('SELECT pg_typeof((TABLE late_view))'), 'bigint', 'a table and a view made during the wait are carried');

new_table('serial');
$server->sql('CREATE VIEW lower_view AS TABLE t; CREATE VIEW upper_view AS TABLE lower_view');
is_deeply([ behind($server, 'TABLE t', $adopt, 'SELECT count(*) FROM upper_view') ],
	[ 't', 0 ], 'a query on a view does not deadlock');

new_table('serial');
$server->sql('CREATE VIEW v AS TABLE t');
behind($server, 'ALTER VIEW v SET (security_barrier)', $adopt);
is($server->sql(q{SELECT reloptions FROM pg_class WHERE relname = 'v'}),
	'{security_barrier=true}', 'a change to a view during the wait is carried');

$server->sql('CREATE TABLE other (id serial PRIMARY KEY)');
$holder->query_safe('BEGIN; LOCK t, other IN ROW EXCLUSIVE MODE');
is($server->sql("SET lock_timeout = 1; $adopt; SELECT count(*) > 0 FROM snowflake_adopt('other', dry_run => true)"),
	"f\nt", 'repeated calls and dry runs do not wait for writers');
like($server->messages(q{SET lock_timeout = 1; SELECT snowflake_adopt('other')}),
	qr/55P03/, 'a real call obeys lock_timeout');
$holder->query_safe('COMMIT');

$holder->query_safe('CREATE TEMP VIEW private AS TABLE other');
like($server->messages(q{SELECT snowflake_adopt('other')}),
	qr/55006: view pg_temp_\d+.private/, 'another connection\'s view is named');

$holder->quit;
done_testing();
