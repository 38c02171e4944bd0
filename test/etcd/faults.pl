# Requests that are slow, fail, lose their replies, or arrive late.
use strict;
use warnings;

use MIME::Base64 qw(encode_base64);
use Snowflake::Etcd;
use Snowflake::EtcdProxy;
use Snowflake::Leased;
use Test::More;

my $etcd = Snowflake::Etcd->create('main');
my $proxy = Snowflake::EtcdProxy->create($etcd);
$etcd->ctl(qw(put /snowflake/floor 0));

sub held_writes
{
	return @{ eventually('a write', sub { my @held = $proxy->held; @held ? \@held : undef }) };
}

# Another server takes the node between this one's read and its write.
$proxy->behave('stall');
my $server = Snowflake::Leased->create('main', etcd => { endpoints => $proxy->url });
held_writes();
my $rival = Snowflake::Leased->create('rival', etcd => { endpoints => $etcd->endpoints });
is($rival->take->{node}, 0, 'a rival takes the node that was read as free');
$proxy->behave('pass');
is($server->take->{node}, 1, 'so the write fails, and the next takes another');
is($etcd->claim(0)->{port}, $rival->port, 'the rival keeps its own');
$rival->stop;

my $worker = $server->worker;
my $until = $server->until_ms;
for my $case (
	[ error => qr/status 503: no leader \?%s%n/ ],
	[ html => qr/not one of etcd's/ ],
	[ empty => qr/not one of etcd's/ ],
	[ deep => qr/not one of etcd's/ ],
	[ huge => qr/larger than 16 MB/ ])
{
	my ($behaviour, $detail) = @{$case};

	$proxy->behave($behaviour);
	$server->reload_until($detail);
	is($server->try_take->{node}, 1, "a bad reply does not stop IDs: $behaviour");
	$proxy->behave('pass');
	$server->renews;
}
is($server->worker, $worker, 'nor the worker');

$proxy->behave('slow');
$server->configure('snowflake_etcd.horizon' => '2h');
ok(eventually('a renewal', sub { $server->until_ms > $until + 3_600_000 }), 'a slow etcd still renews');

$proxy->behave('lose');
$server->reload_until(qr/Empty reply/);
cmp_ok($server->until_ms, '<', $etcd->claim(1)->{until}, 'an extension is not used until it is confirmed');
$proxy->behave('pass');
eventually('a renewal', sub { $server->until_ms == $etcd->claim(1)->{until} });
is($server->take->{node}, 1, 'the node outlasts a lost reply');

$proxy->behave('lose');
$server->configure('snowflake_etcd.nodes' => '10-19');
eventually('a claim', sub { $etcd->claim(10)->{until} });
ok($etcd->claim(1)->{released}, 'a release can be applied unknown to the server');
is($etcd->claim(10)->{port}, $server->port, 'and so can a claim');
is($server->until_ms, 0, 'which is not used');
$proxy->behave('pass');
is($server->take->{node}, 10, 'the server finds that it has the node');
is($server->lead_ms, 0, 'and takes no lead from its own claim');

# A release is delayed until after the server has taken the node again.  With a
# shorter horizon "until" stays the same, so only the serial changes the value.
$proxy->behave('hold');
$proxy->held;
$server->logs(qr/could not release/, sub { $server->configure('snowflake_etcd.nodes' => '20') });
my @late = held_writes();
$server->configure('snowflake_etcd.nodes' => '10', 'snowflake_etcd.horizon' => '90min');
$proxy->behave('pass');
is($server->take->{node}, 10, 'a node whose release went astray is taken again');
$proxy->deliver($_) for @late;
is($etcd->claim(10)->{until}, $server->until_ms, 'and the release does nothing when it arrives');

# The floor is raised between a read and the write.
$proxy->behave('hold');
$server->configure('snowflake_etcd.nodes' => '30');
my $key = encode_base64('/snowflake/nodes/30', q{});
eventually('a claim', sub { @late = grep { /\Q$key/ } held_writes() });
$etcd->ctl('put', '/snowflake/floor', now_ms());
$proxy->deliver($_) for @late;
is($etcd->claim(30)->{from}, undef, 'a claim that was made under another floor fails');

$proxy->behave('lose');
eventually('a claim', sub { $etcd->claim(30)->{until} });
$server->stop;
ok($etcd->claim(30)->{released}, 'a shutdown releases a node whose claim was never confirmed');

no_duplicates();
done_testing();
