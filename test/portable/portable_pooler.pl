# Behind PgBouncer in transaction mode, where clients share connections.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Clients;
use Snowflake::PgBouncer;
use Test::More;

my $server = client_server();
$server->sql('DROP EXTENSION snowflake');
$server->install_portable(node => 1);
$server->sql(<<'SQL');
CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), short bigint UNIQUE DEFAULT snowflake_id('js53'),
	client integer, n integer);
GRANT INSERT ON events TO app;
SQL

my $pooler = Snowflake::PgBouncer->start($server, 3);
my $script = $server->basedir . '/insert.sql';
append_to_file($script, "\\set n :n + 1\nINSERT INTO events (client, n) VALUES (:client_id, :n);\n");
command_ok([ qw(pgbench --no-vacuum --client 8 --transactions 500 --define n=0 --file), $script, $pooler->connstr ],
	'8 clients insert through 3 connections');

is($server->sql(<<'SQL'), '4000|t', 'the IDs of each ascend');
SELECT count(*), bool_and(ascends) FROM (
	SELECT id > lag(id) OVER client AND short > lag(short) OVER client AS ascends
	FROM events WINDOW client AS (PARTITION BY client ORDER BY n)) AS pairs
SQL
is($server->sql(q{SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE usename = 'app'}), 0,
	'and the idle connections hold no lock');

done_testing();
