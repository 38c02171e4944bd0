# The manual's jobs for pg_cron, run by pg_cron as an ordinary owner.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Recipe;
use Snowflake::Server;
use Test::More;

my ($sharedir) = run_command([qw(pg_config --sharedir)]);
plan skip_all => 'this PostgreSQL has no pg_cron' unless -e "$sharedir/extension/pg_cron.control";

my $server = Snowflake::Server->create('main', start => 0);
$server->append_conf('postgresql.conf', "shared_preload_libraries = pg_cron\ncron.host = '" . $server->host . q{'});
$server->start;

$server->sql(<<'SQL' . recipe('partitions.md', 'Partitions') . <<'SQL' . recipe('partitions.md', 'On a schedule', 'pgsql'));
CREATE EXTENSION snowflake;
CREATE EXTENSION pg_cron;
CREATE ROLE app LOGIN;
GRANT CREATE ON SCHEMA public TO app;
GRANT USAGE ON SCHEMA cron TO app;
SET ROLE app;
SQL
SELECT snowflake_create_partitions('events', now() - interval '33 days', now() - interval '32 days', '1 day');
SELECT snowflake_create_partitions('events', now() - interval '28 days', now() - interval '27 days', '1 day');
SQL

# Has pg_cron run a job at the next start, in place of within the hour, and waits for that.
sub run_job
{
	my ($name) = @_;
	my $job = "FROM cron.job WHERE jobname = '$name'";

	$server->sql("SELECT cron.alter_job(jobid, '\@reboot', active => jobname = '$name') FROM cron.job");
	$server->restart;

	my $ended = "FROM cron.job_run_details WHERE jobid = (SELECT jobid $job) AND status IN ('succeeded', 'failed')";
	$server->wait_until("SELECT count(*) > 0 $ended");
	return $server->sql("SELECT DISTINCT status, username $ended");
}

my $partitions = q{SELECT count(*) FROM pg_inherits WHERE inhparent = 'events'::regclass};

is(run_job('events: make partitions'), 'succeeded|app', 'the first job runs');
is($server->sql($partitions), 4 + 8, 'and covers the next week');
is(run_job('events: drop partitions'), 'succeeded|app', 'the second job runs');
is($server->sql($partitions), 2 + 8, 'and drops what is over 30 days old');
is($server->sql('INSERT INTO events DEFAULT VALUES RETURNING id > 0'), 't', 'a new row has a partition');

done_testing();
