# A slow flush must not use up the reservation that it makes durable.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Server;
use Test::More;

my $library = PostgreSQL::Test::Utils::tempdir . '/slow_disk.so';
my $server = Snowflake::Server->create('main');

system_or_bail('gcc', '-shared', '-fPIC', '-o', $library, 'test/lib/slow_disk.c');
$server->append_conf('postgresql.conf', "fsync = on\nwal_sync_method = fdatasync");
{
	local $ENV{LD_PRELOAD} = $library;
	$server->restart;
}

my $flushes = $server->sql(<<'SQL');
SELECT count(*) FILTER (WHERE gap > interval '1 s')
FROM (SELECT time - lag(time) OVER () AS gap
	FROM (SELECT snowflake_time(snowflake_nextval()) AS time FROM generate_series(1, 10)) AS ids) AS gaps
SQL
cmp_ok($flushes, '>=', 1, 'the disk is slow');
cmp_ok($flushes, '<=', 4, 'but an ID does not need a flush of its own');
$server->stop('immediate');

done_testing();
