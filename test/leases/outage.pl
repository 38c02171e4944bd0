# The store loses a member, goes down, or hangs.
use strict;
use warnings;

use Snowflake::Leased;
use Test::More;

sub scenario
{
	my ($class) = @_;
	my $store = $class->create('main', members => 3);
	$store->put('/snowflake/floor', 0);

	my $long = Snowflake::Leased->create('long', $store);
	my $node = $long->take->{node};
	my $short = Snowflake::Leased->create('short', $store, lease => { horizon => '2s' });
	$short->take;

	$store->stop(0);
	ok($_->renews, 'the first of three members is down: ' . $_->name . ' renews') for $long, $short;
	$_->take for $long, $short;
	$store->start(0);

	$store->signal('STOP', 1);
	ok($_->renews, 'the second hangs: ' . $_->name . ' renews') for $long, $short;
	$_->take for $long, $short;
	$store->signal('CONT', 1);

	$store->stop;
	$long->reload_until(qr/could not lease a snowflake node/);
	is($long->try_take->{node}, $node, 'an outage shorter than the horizon goes unnoticed');
	like(
		$short->refusal(qr/ended at.*Could not reach/s),
		qr/55000: this server's lease on snowflake node \d+ ended at .*HINT: +Check snowflake_\w+\.endpoints/s,
		'a longer one is an error that says why');
	like($short->messages('SET statement_timeout = 100; SELECT snowflake_nextval()'),
		qr/57014/, 'the wait for a lease can be cancelled');

	$long->logs(qr/leasing from \w+ works again/, sub { $store->start });
	is($long->try_take->{node}, $node, 'when the store is back, the one keeps its node');
	isnt($short->take->{node}, $node, 'and the other has IDs again');

	$store->signal('STOP');
	$short->refusal(qr/timed out/);
	is($long->try_take->{node}, $node, 'a call does not touch a store that hangs');

	# Trying all of these would take 15 seconds or more.  A shutdown allows 2.
	for my $server ($long, $short)
	{
		$server->change(endpoints => join ',', ($store->endpoints) x 5);
		my $start = now_ms();
		$server->logs(qr/could not release a snowflake node/, sub { $server->stop });
		cmp_ok(now_ms() - $start, '<', 12_000, 'nor does a shutdown wait for it');
		note 'the shutdown took ', now_ms() - $start, ' ms';
	}

	$store->signal('CONT');
	$long->start;
	is($long->take->{node}, $node, 'a node that could not be released is resumed');
	is($long->lead_ms, 0, 'with no lead');

	no_duplicates();
	return;
}

each_store(\&scenario);
done_testing();
