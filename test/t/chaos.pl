# Clients log their IDs while the server is killed and its clock moved at random.
#
# CHAOS_CRASHES sets the length of the run, and SEED its course.
use strict;
use warnings;

use List::Util qw(max min sum0);
use Snowflake::Load;
use Snowflake::Server;
use Test::More;
use Time::HiRes qw(sleep);

my $crashes = $ENV{CHAOS_CRASHES} // 8;
srand($ENV{SEED} // 1);

my $server = Snowflake::Server->create('main', clock => '+0', conf => <<'CONF');
wal_writer_delay = 10s
autovacuum = off
restart_after_crash = on
CONF
my @layouts = ('default', 'default', 'counter=4', 'counter=4', 'sonyflake');

# A walk that drifts upward, so that the clock is ahead of the IDs as often as behind.
my $offset = 0;

sub move_clock
{
	$offset += (0.005, 0.5, 5, 3600)[ rand 4 ] * (rand(3) - 1);
	$server->set_clock(sprintf '%+.3f', $offset);
	return;
}

sub kill_a_backend
{
	my $log_offset = -s $server->logfile;

	kill 'KILL', $server->sql('SELECT min(pid) FROM pg_stat_progress_copy');
	$server->wait_for_log(qr/ready to accept connections/, $log_offset);
	return;
}

my (@results, %highest);
my $not_above = 0;

for (1 .. $crashes)
{
	my $load = Snowflake::Load->start($server, @layouts);

	for (0 .. rand 3)
	{
		sleep rand 0.1;
		move_clock();
	}
	rand() < 0.5 ? kill_a_backend() : $server->restart('immediate');
	move_clock();

	my @round = grep { @{ $_->{ids} } } $load->finish;
	$not_above += grep { min(@{ $_->{ids} }) <= ($highest{ $_->{layout} } // 0) } @round;
	$highest{ $_->{layout} } = max($highest{ $_->{layout} } // 0, @{ $_->{ids} }) for @round;
	push @results, @round;
}

my $ids = sum0 map { scalar @{ $_->{ids} } } @results;
my $duplicates = Snowflake::Load::duplicates(@results);

diag "$crashes crashes, $ids IDs, $duplicates duplicates";
cmp_ok($ids, '>', 100 * $crashes, 'clients received IDs');
is($duplicates, 0, 'none twice');
is(Snowflake::Load::descents(@results), 0, 'each client in order');
is($not_above, 0, 'and all above those from before the last crash');

done_testing();
