# Starting a fleet: the settings, the floor, and many servers at once.
use strict;
use warnings;

use Snowflake::Leased;
use Test::More;

my %invalid = (
	etcd => [
		[ endpoints => 'etcd:2379', 'file:///etc', 'http://', 'http://etcd/v3', 'http://a,,http://b', 'http://a,' x 16 . 'http://a' ]
	],
	zookeeper => [
		[ endpoints => 'http://a:1', ':1', 'a:', 'a:0', 'a:65536', 'a:0x1', 'a:1,,b:1', 'u:p@a:1', 'a:1,' x 16 . 'a:1', 'a' x 301 ],
		[ endpoints => '/app', 'a:1/app/', 'a:1/app,b:1', 'a:1/../b', '[::1', '[]:1' ],
		[ prefix => 'snowflake/', '/a//', '/a/./', '/../' ]
	]);
my %new_fleet = (
	etcd => 'etcdctl put /snowflake/floor 0',
	zookeeper => 'zkCli.sh create /snowflake; zkCli.sh create /snowflake/floor 0');

sub scenario
{
	my ($class) = @_;
	my $store = $class->create('main');
	my $first = Snowflake::Leased->create('first', $store, lease => { endpoints => q{} });
	my ($name, $title, $library) = ($store->name, $store->title, $first->library);

	like($first->refusal(qr/endpoints is not set/), qr/55000: this server holds no lease.*HINT/s, 'no store, no ID');
	is($first->sql('SELECT node, node_source, reserved_until FROM snowflake_status'), "|$name|", 'nor any node');

	for my $case (
		@{ $invalid{$name} },
		[ prefix => q{}, '/a b/', '-a', '/a;b', '/' x 101 ],
		[ nodes => q{}, '1,', '5-4', '-1', '1-', '1 2', '0-8192', '0-8191,9000', '0-2147483647', '2147483648' ],
		[ horizon => '1s', '8d' ])
	{
		my ($setting, @values) = @{$case};
		like($first->messages("ALTER SYSTEM SET $library.$setting = '$_'"), qr/22023/, "$setting refuses '$_'") for @values;
	}

	$first->change(endpoints => $store->endpoints . '/');
	my ($new_fleet, $lost_data) = $first->refusal(qr/floor in $title is missing/) =~ /run "(.*?)"/g;
	is($new_fleet, $new_fleet{$name}, 'the hint starts a new fleet');
	my ($floor) = $lost_data =~ m{ /snowflake/floor (\d+)$};
	cmp_ok(abs($floor - now_ms() - 3_600_000), '<', 300_000, 'or one that lost its data, a horizon from now');

	for my $case ([ 1_800_000_000, 'is neither' ], [ $floor * 1000, 'is more than' ], [ 'now', 'is neither' ])
	{
		$store->put('/snowflake/floor', $case->[0]);
		$first->reload_until(qr/the floor of snowflake leases $case->[1]/);
		is($store->get('/snowflake/nodes/0'), q{}, "a floor of $case->[0] grants nothing");
	}

	$store->remove($_) for '/snowflake/floor', '/snowflake';

	# They wait for the floor, and a reload makes them all ask at the same moment.
	my @servers = ($first, map { Snowflake::Leased->create("server$_", $store) } 2 .. 8);
	my @workers = map { $_->pause(eventually('the worker', sub { $_->worker })) } @servers;
	$store->shell($new_fleet);
	kill 'HUP', @workers;
	$first->resume(@workers);

	my @nodes = map { $_->take->{node} } @servers;
	is(join(q{ }, sort @nodes), '0 1 2 3 4 5 6 7', 'eight servers at once get eight nodes');
	$_->take for @servers;
	no_duplicates();

	my $claim = $store->claim($nodes[0]);
	is("$claim->{port} $claim->{data_directory}", $first->port . q{ } . $first->data_dir, 'the store says who holds what');
	is($first->sql('SELECT node, node_source FROM snowflake_status'), "$nodes[0]|$name", 'the status view shows the node');
	is($first->until_ms, $claim->{until}, 'and the end of its range');

	# The same eight, in a fleet with three nodes to be had.
	$store->put('/small/floor', 0);
	$store->put('/small/nodes/9', 'scribble');
	$store->put('/small/nodes/x/10', 'scribble');
	$_->append_conf('postgresql.conf', "$library.prefix = '/small/'\n$library.nodes = '9-11, 20'") for @servers;
	$_->reload for @servers;
	$_->wait_for_log(qr/released node.*(leased node|no snowflake node is free)/s) for @servers;
	ok($store->claim($nodes[0])->{released}, 'a change of prefix releases the node');

	my @holders = grep { $_->until_ms } @servers;
	my @waiting = grep { !$_->until_ms } @servers;
	is(join(q{ }, sort map { $_->take->{node} } @holders), '10 11 20', 'three get a node, and none one that is unreadable');
	my $refusal = $waiting[0]->refusal(qr/No node/);
	like($refusal, qr/Node \d+, held by \S+:\d+, comes free at \d{4}-/, 'the others say when one comes free');
	like($store->shell($refusal =~ /HINT: .* run: (.*)/), qr/"data_directory"/, 'and how to see who holds it');

	my $left = $holders[0]->take;
	$holders[0]->stop;
	my $heir = eventually('an heir', sub { (grep { $_->until_ms } @waiting)[0] });
	my $inherited = $heir->take;
	is($inherited->{node}, $left->{node}, 'a waiting server takes a node that is released');
	cmp_ok($inherited->{first}, '>', $left->{last}, 'from after its last ID');
	is(scalar(grep { $_->until_ms } @waiting), 1, 'and only one does');

	$_->stop for grep { $_ != $heir } @waiting;
	$heir->configure('snowflake.node_id' => 9);
	$store->shell($heir->refusal(qr/is not a lease/) =~ /HINT: .* run: (.*)/);
	is($heir->take->{node}, 9, 'the hint frees a node whose value is not a lease');

	no_duplicates();

	# The hint is too long for shared memory, or nearly.
	$heir->change(prefix => '/' . 'a/' x 49);
	like($heir->refusal(qr/is missing/), qr/HINT: .*(?:is later\.| \.\.\.)$/m, 'a long hint is whole, or cut between words');

	$holders[0]->append_conf('postgresql.conf', "$library.prefix = '/a b/'");
	ok(!$holders[0]->start(fail_ok => 1), 'a bad prefix stops the server, rather than mean the default');

	$holders[0]->append_conf('postgresql.conf', q{shared_preload_libraries = ''});
	$holders[0]->start;
	like($holders[0]->messages("LOAD '$library'"), qr/55000: .*at server start.*HINT/s, 'it must be preloaded');
	unlike($holders[0]->sql(q{LOAD 'snowflake'; SELECT pg_read_file('/proc/self/maps')}),
		qr/libcurl|libzookeeper/, 'the core alone loads no client');
	return;
}

each_store(\&scenario);
done_testing();
