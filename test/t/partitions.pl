# snowflake_create_partitions() among other connections, and where the
# extension's schema or the search path is out of the ordinary.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Locks;
use Snowflake::Server;
use Test::More;

my $server = Snowflake::Server->create('main');

$server->sql('CREATE TABLE p (id bigint) PARTITION BY RANGE (id)');
my $create = q{SELECT count(*) FROM snowflake_create_partitions('p', '2026-03-01', '2026-03-03', '1 day')};
is_deeply([ behind($server, 'INSERT INTO p SELECT 1 WHERE false', $create, $create) ],
	[ 2, 0 ], 'calls for the same partitions take turns');

my $holder = $server->session;
$holder->query_safe('BEGIN; LOCK p IN ROW EXCLUSIVE MODE');
is($server->sql("SET lock_timeout = 1; $create"), 0, 'a call with nothing to do does not wait for writers');
$holder->quit;

my $traps = slurp_file('test/data/traps.sql');
my $schema = q{"It's ""$$"" \ %s"};

$server->sql('CREATE DATABASE odd');
$server->sql("CREATE SCHEMA $schema; SET search_path = $schema; $traps CREATE EXTENSION snowflake", database => 'odd');
is($server->sql(<<"SQL", database => 'odd'), 1, 'in a schema with an awkward name, among traps');
$traps
CREATE TABLE p (id bigint) PARTITION BY RANGE (id);
CREATE TEMP TABLE pg_class ();
CREATE TEMP TABLE pg_inherits ();
CREATE TEMP TABLE text ();
SET search_path = pg_temp, public, pg_catalog;
SELECT count(*) FROM $schema.snowflake_create_partitions('p', '2026-03-01', '2026-03-02', '1 day');
SQL

done_testing();
