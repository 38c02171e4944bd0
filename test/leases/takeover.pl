# One node, passing between servers that die, stall, or disagree about the time.
use strict;
use warnings;

use Snowflake::Leased;
use Test::More;

sub scenario
{
	my ($class) = @_;
	my $store = $class->create('main');
	my %settings = (nodes => 7, horizon => '2s');
	$store->put('/snowflake/floor', 0);

	my $one = Snowflake::Leased->create('one', $store, lease => \%settings, clock => '+0');
	$one->take;
	my $two = Snowflake::Leased->create('two', $store, lease => \%settings, clock => '+0', start => 0);

	$one->stop('immediate');
	my $until = $store->claim(7)->{until};
	$two->start;
	cmp_ok($two->take->{first}, '>=', $until, 'the node of a killed holder is taken from the end of its range');

	# The connection has just had IDs, so it wakes with a window that was open.
	my $session = $two->session;
	my $query = Snowflake::Leased::take_query();
	$two->enter($session->query_safe($query));
	my $worker = $two->worker;
	my @paused = $two->pause;
	$until = $store->claim(7)->{until};
	$one->start;
	cmp_ok($one->take->{first}, '>=', $until, 'so is that of a paused holder');
	$one->change(horizon => '1h');

	$two->resume(grep { $_ != $worker } @paused);
	my ($rows) = $session->query($query);
	is($rows, q{}, 'which issues nothing when it wakes, before its worker can know');
	like($session->{stderr}, qr/lease on snowflake node 7 ended at \d{4}-/, 'and says when its lease ended');
	$two->enter($rows);
	$session->quit;
	$two->resume($worker);
	like($two->refusal(qr/held by/), qr/:@{[ $one->port ]}, comes free at/, 'and then who has the node');

	# The new holder's clock is an hour slow.
	$two->stop;
	my $before = $one->take;
	$one->stop;
	$two->set_clock('-1h');
	$two->start;
	my $after = $two->take;
	cmp_ok($after->{first}, '>', $before->{last}, 'a holder with a slow clock starts after the last one');
	cmp_ok($two->lead_ms, '>', 3_000_000, 'with a lead');

	# 4 ticks of 1s, ahead of the clock, are more than the horizon.
	$two->sql(q{SELECT count(*) FROM snowflake_nextvals(8, 'tick=1s, counter=1')});
	cmp_ok($store->claim(7)->{until}, '>', $after->{last} + 2000, 'its lease follows the IDs, not the clock');

	$two->sql('SELECT snowflake_reset()');
	cmp_ok($two->sql('SELECT extract(epoch FROM snowflake_time(snowflake_nextval())) * 1000'),
		'>', $before->{last}, 'a reset does not go back into the range of another');
	$two->configure('snowflake.on_clock_behind' => 'error');
	like($two->try_take->{error}, qr/clock is [\d.]+ seconds behind/, 'on_clock_behind has its say');
	$two->configure('snowflake.on_clock_behind' => undef);
	$two->stop;

	# The new holder's clock is fast, so it takes a node that is in use.
	$one->start;
	$one->take;
	$until = $one->until_ms;
	$two->set_clock('+2h');
	$two->start;
	cmp_ok($two->take->{first}, '>=', $until, 'a holder with a fast clock starts after the range that it cuts short');
	$one->reload_until(qr/no longer shows node 7 as ours/);
	is($one->try_take->{node}, 7, 'the old holder may use up that range');
	is($one->until_ms, $until, 'but not extend it');

	no_duplicates();
	return;
}

each_store(\&scenario);
done_testing();
