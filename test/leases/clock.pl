# What leads and jumps of the clock leave in the store.
use strict;
use warnings;

use Snowflake::Leased;
use Test::More;

my $hour = 3_600_000;

sub scenario
{
	my ($class) = @_;
	my $store = $class->create('main');
	my %settings = (nodes => 0);
	$store->put('/snowflake/floor', 0);

	my $server = Snowflake::Leased->create('main', $store, lease => \%settings, clock => '+10y');
	eventually('a lease', sub { $server->until_ms });
	$server->set_clock('+0');
	$server->reload;
	eventually('a shorter lease', sub { $store->claim(0)->{until} < now_ms() + 2 * $hour });
	is($server->until_ms, $store->claim(0)->{until}, 'what a wrong clock took and did not use is given back');

	$server->take;
	$server->set_clock('+10y');
	$server->reload_until(qr/could not lease a snowflake node: clock has jumped/);
	like($server->try_take->{error}, qr/clock has jumped/, 'a jump is refused');
	cmp_ok($store->claim(0)->{until}, '<', now_ms() + 2 * $hour, 'and leaves no trace in the store');
	$server->stop;
	cmp_ok($store->claim(0)->{until}, '<=', now_ms(), 'nor does a shutdown in the middle of it');

	$server->set_clock('+0');
	$server->start;
	$server->take;
	$server->set_clock('+2h');
	cmp_ok($server->take->{last}, '<', $store->claim(0)->{until}, 'the lease follows a step that is believed');
	$server->set_clock('+0');

	$server->sql(q{SELECT snowflake_advance(snowflake_bound(now() + '5h'))});
	my $ahead = $server->take;
	cmp_ok($ahead->{last}, '>=', now_ms() + 4 * $hour, 'IDs can be moved past the end of the range');
	cmp_ok($ahead->{last}, '<', $store->claim(0)->{until}, 'and the lease covers them');

	# After a crash only the reservation knows of that lead, and nothing reads it.
	$server->restart('immediate');
	eventually('a lease', sub { $server->until_ms });
	$server->stop;
	ok($store->claim(0)->{released}, 'a resumed node is released');
	cmp_ok($store->claim(0)->{until}, '>', $ahead->{last}, 'but not from before the IDs of an earlier run');

	my $heir = Snowflake::Leased->create('heir', $store, lease => \%settings, conf => 'snowflake.max_clock_jump = 1h');
	like($heir->refusal(qr/used up until/), qr/max_clock_jump.*HINT/s, 'a node is not taken with a lead beyond belief');
	$heir->configure('snowflake.max_clock_jump' => undef);
	cmp_ok($heir->take->{first}, '>', $ahead->{last}, 'and otherwise from after those IDs');

	no_duplicates();
	return;
}

each_store(\&scenario);
done_testing();
