# Committed IDs are not issued again after a crash or a failover, with the clock set back.
use strict;
use warnings;

use Snowflake::Ids;
use Snowflake::Server;
use Test::More;

# Nothing but the commit may flush WAL, or a missing record would be hidden.
my $primary = Snowflake::Server->create('primary', edition => 'portable', clock => '+0',
	init => [ allows_streaming => 1 ], conf => "wal_writer_delay = 10s\nbgwriter_lru_maxpages = 0\nautovacuum = off");
$primary->sql('CREATE TABLE kept (ids text)');
my $hours = 0;

# One connection opens a tick and never commits; another commits IDs that follow.
sub commit_ids
{
	$primary->set_clock('+' . ++$hours . 'h');
	my $opener = $primary->session;
	$opener->query_safe('BEGIN; SELECT snowflake_nextval()');
	$primary->set_clock('+0');

	my $id = $primary->sql('INSERT INTO kept VALUES (snowflake_nextval()) RETURNING ids');
	return ($opener, $id);
}

for my $checkpoint (0, 1)
{
	my ($opener, $id) = commit_ids();
	$primary->sql('CHECKPOINT') if $checkpoint;
	$primary->restart('immediate');
	$opener->{run}->kill_kill;
	cmp_ok($primary->id, '>', $id, 'a crash' . ($checkpoint ? ' after a checkpoint' : q{}));
}

my $before = $primary->sql('BEGIN; INSERT INTO kept VALUES (NULL); ' . ids_query() . '; COMMIT');
$primary->restart('immediate');
all_later(take_ids($primary), $before, 'in every kind of layout');

my $id = $primary->sql(q{SELECT snowflake_bound(now() + interval '10 hours')});
$primary->sql("SELECT snowflake_advance($id)");
$primary->restart('immediate');
cmp_ok($primary->id, '>', $id, 'an advance survives a crash');
$hours = 10;

SKIP:
{
	skip 'PostgreSQL 14 has no unlogged sequences', 2 if $primary->sql('SHOW server_version_num') < 150_000;

	$primary->sql('ALTER SEQUENCE snowflake_internal.word SET LOGGED; SELECT snowflake_nextval()');
	$primary->install_portable;
	is($primary->sql(q{SELECT relpersistence FROM pg_class WHERE oid = 'snowflake_internal.word'::regclass}),
		'u', 'the file converts a logged word, as from PostgreSQL 14');
	$id = $primary->sql('INSERT INTO kept VALUES (snowflake_nextval()) RETURNING ids');
	$primary->restart('immediate');
	cmp_ok($primary->id, '>', $id, 'and a crash then repeats nothing');
}

$primary->backup('base');
my $standby = Snowflake::Server->create('standby', edition => 'portable', clock => '-1h',
	from => [ $primary, 'base', has_streaming => 1 ]);
(my $opener, $id) = commit_ids();
$primary->wait_for_catchup($standby, 'replay', $primary->lsn('flush'));

like($standby->messages('SELECT snowflake_nextval()'), qr/25006/, 'a standby issues no IDs');
is($standby->sql("SELECT node, last_time >= snowflake_time($id) FROM snowflake_status"), '1|t', 'but decodes, and shows the status');

my $dump = $standby->basedir . '/dump.sql';
$standby->command_ok([ 'pg_dump', '--file', $dump, 'postgres' ], 'and can be dumped');
$primary->sql('CREATE DATABASE restored');
cmp_ok($primary->sql("\\o /dev/null\n\\i $dump\nSELECT public.snowflake_set_node(1);\n\\o\nSELECT public.snowflake_nextval()", database => 'restored'),
	'>', $id, 'with the reservation');

$primary->stop('immediate');
$opener->{run}->kill_kill;
$standby->promote;
cmp_ok($standby->id, '>', $id, 'a failover');
is($standby->sql('SELECT snowflake_node(snowflake_nextval())'), 1, 'keeps the node');

done_testing();
