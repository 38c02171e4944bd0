# Requests that are slow, fail, lose their replies, or arrive late.
use strict;
use warnings;

use MIME::Base64 qw(encode_base64);
use Snowflake::Leased;
use Snowflake::Proxy;
use Test::More;

sub scenario
{
	my ($class) = @_;
	my $store = $class->create('main');
	my $proxy = Snowflake::Proxy->create($store);
	$store->put('/snowflake/floor', 0);

	# Another server takes the node between this one's read and its write.
	$proxy->behave('stall');
	my $server = Snowflake::Leased->create('main', $store, lease => { endpoints => $proxy->endpoint });
	$proxy->wait_for_held;
	my $rival = Snowflake::Leased->create('rival', $store);
	is($rival->take->{node}, 0, 'a rival takes the node that was read as free');
	$proxy->behave('pass');
	is($server->take->{node}, 1, 'so the write fails, and the next takes another');
	is($store->claim(0)->{port}, $rival->port, 'the rival keeps its own');
	$rival->stop;

	my $worker = $server->worker;
	my $until = $server->until_ms;
	for my $case (
		[ 'nothing', q{}, qr/Empty reply|connection was closed/ ],
		[ 'a web page', "HTTP/1.1 200 OK\r\nContent-Length: 60\r\n\r\n" . '<html>' x 10, qr/not one of \w+'s/ ],
		[ 'binary data', "\x7f" x 40 . "\0" . "\xff" x 100, qr/Could not reach/ ])
	{
		my ($name, $bytes, $detail) = @{$case};

		$proxy->behave(reply => $bytes);
		$server->reload_until($detail);
		is($server->try_take->{node}, 1, "a bad reply does not stop IDs: $name");
		$proxy->behave('pass');
		$server->renews;
	}
	is($server->worker, $worker, 'nor the worker');

	$proxy->behave('slow');
	$server->change(horizon => '2h');
	ok(eventually('a renewal', sub { $server->until_ms > $until + 3_600_000 }), 'a slow store still renews');

	$proxy->behave('lose');
	$server->reload_until(qr/Empty reply|connection was closed/);
	cmp_ok($server->until_ms, '<', $store->claim(1)->{until}, 'an extension is not used until it is confirmed');
	$proxy->behave('pass');
	eventually('a renewal', sub { $server->until_ms == $store->claim(1)->{until} });
	is($server->take->{node}, 1, 'the node outlasts a lost reply');

	$proxy->behave('lose');
	$server->change(nodes => '10-19');
	eventually('a claim', sub { $store->claim(10)->{until} });
	ok($store->claim(1)->{released}, 'a release can be applied unknown to the server');
	is($store->claim(10)->{port}, $server->port, 'and so can a claim');
	is($server->until_ms, 0, 'which is not used');
	$proxy->behave('pass');
	is($server->take->{node}, 10, 'the server finds that it has the node');
	is($server->lead_ms, 0, 'and takes no lead from its own claim');

	# A release is delayed until after the server has taken the node again.  With a
	# shorter horizon "until" stays the same, so only the serial changes the value.
	$proxy->behave('hold');
	$proxy->held;
	$server->logs(qr/could not release/, sub { $server->change(nodes => '20') });
	my @late = $proxy->wait_for_held;
	$server->change(nodes => '10', horizon => '90min');
	$proxy->behave('pass');
	ok(eventually('node 10', sub { $server->take->{node} == 10 }), 'a node whose release went astray is taken again');
	$proxy->deliver(@late);
	is($store->claim(10)->{until}, $server->until_ms, 'and the release does nothing when it arrives');

	# The floor is raised between a read and the write.
	$proxy->behave('hold');
	$server->change(nodes => '30');
	my $key = join '|', map { quotemeta } '/snowflake/nodes/30', encode_base64('/snowflake/nodes/30', q{});
	eventually('a claim', sub { @late = grep { $_->{bytes} =~ $key } $proxy->wait_for_held });
	$store->put('/snowflake/floor', now_ms());
	$proxy->deliver(@late);
	is($store->claim(30)->{from}, undef, 'a claim that was made under another floor fails');

	$proxy->behave('lose');
	eventually('a claim', sub { $store->claim(30)->{until} });
	$server->stop;
	ok($store->claim(30)->{released}, 'a shutdown releases a node whose claim was never confirmed');

	no_duplicates();
	return;
}

each_store(\&scenario);
done_testing();
