# Starting a fleet: the settings, the floor, and many servers at once.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Etcd;
use Snowflake::Leased;
use Test::More;

my $etcd = Snowflake::Etcd->create('main');
my $first = Snowflake::Leased->create('first');

like($first->refusal(qr/endpoints is not set/), qr/55000: this server holds no lease.*HINT/s, 'no etcd, no ID');
is($first->sql('SELECT node, node_source, reserved_until FROM snowflake_status'), '|etcd|', 'nor any node');

for my $case (
	[ endpoints => 'etcd:2379', 'file:///etc', 'http://', 'http://etcd/v3', 'http://a,,http://b', 'http://a,' x 16 . 'http://a' ],
	[ prefix => q{}, '/a b/', '-a', '/a;b', '/' x 101 ],
	[ nodes => q{}, '1,', '5-4', '-1', '1-', '1 2', '0-8192', '0-8191,9000', '0-2147483647', '2147483648' ],
	[ horizon => '1s', '8d' ])
{
	my ($name, @values) = @{$case};
	like($first->messages("ALTER SYSTEM SET snowflake_etcd.$name = '$_'"), qr/22023/, "$name refuses '$_'") for @values;
}

$first->configure('snowflake_etcd.endpoints' => $etcd->endpoints . '/');
my ($new_fleet, $lost_data) = $first->refusal(qr/floor in etcd is missing/) =~ /"(etcdctl .*?)"/g;
is($new_fleet, 'etcdctl put /snowflake/floor 0', 'the hint starts a new fleet');
my ($floor) = $lost_data =~ m{^etcdctl put /snowflake/floor (\d+)$};
cmp_ok(abs($floor - now_ms() - 3_600_000), '<', 300_000, 'or one that lost its data, a horizon from now');

for my $case ([ 1_800_000_000, 'is neither' ], [ $floor * 1000, 'is more than' ], [ 'now', 'is neither' ])
{
	$etcd->ctl('put', '/snowflake/floor', $case->[0]);
	$first->reload_until(qr/the floor of snowflake leases $case->[1]/);
	is($etcd->ctl(qw(get --prefix /snowflake/nodes/)), q{}, "a floor of $case->[0] grants nothing");
}

# They wait for the floor, and a reload makes them all ask at the same moment.
my @servers = ($first, map { Snowflake::Leased->create("server$_", etcd => { endpoints => $etcd->endpoints }) } 2 .. 8);
my @workers = map { $_->pause(eventually('the worker', sub { $_->worker })) } @servers;
$etcd->ctl((split q{ }, $new_fleet)[ 1 .. 3 ]);
kill 'HUP', @workers;
$first->resume(@workers);

my @nodes = map { $_->take->{node} } @servers;
is(join(q{ }, sort @nodes), '0 1 2 3 4 5 6 7', 'eight servers at once get eight nodes');
$_->take for @servers;
no_duplicates();

my $claim = $etcd->claim($nodes[0]);
is("$claim->{port} $claim->{data_directory}", $first->port . q{ } . $first->data_dir, 'etcd says who holds what');
is($first->sql('SELECT node, node_source FROM snowflake_status'), "$nodes[0]|etcd", 'the status view shows the node');
is($first->until_ms, $claim->{until}, 'and the end of its range');

# The same eight, in a fleet with three nodes to be had.
$etcd->ctl(qw(put /small/floor 0));
$etcd->ctl(qw(put /small/nodes/9 scribble));
$etcd->ctl(qw(put /small/nodes/x/10 scribble));
$_->append_conf('postgresql.conf', "snowflake_etcd.prefix = '/small/'\nsnowflake_etcd.nodes = '9-11, 20'") for @servers;
$_->reload for @servers;
$_->wait_for_log(qr/released node.*(leased node|no snowflake node is free)/s) for @servers;
ok($etcd->claim($nodes[0])->{released}, 'a change of prefix releases the node');

my @holders = grep { $_->until_ms } @servers;
my @waiting = grep { !$_->until_ms } @servers;
is(join(q{ }, sort map { $_->take->{node} } @holders), '10 11 20', 'three get a node, and none one that is unreadable');
like(
	$waiting[0]->refusal(qr/No node/),
	qr/Node \d+, held by \S+:\d+, comes free at \d{4}-.*HINT:.*etcdctl get --prefix \/small\/nodes\//s,
	'the others say when one comes free');

my $left = $holders[0]->take;
$holders[0]->stop;
my $heir = eventually('an heir', sub { (grep { $_->until_ms } @waiting)[0] });
my $inherited = $heir->take;
is($inherited->{node}, $left->{node}, 'a waiting server takes a node that is released');
cmp_ok($inherited->{first}, '>', $left->{last}, 'from after its last ID');
is(scalar(grep { $_->until_ms } @waiting), 1, 'and only one does');

no_duplicates();

$holders[0]->append_conf('postgresql.conf', q{snowflake_etcd.prefix = '/a b/'});
ok(!$holders[0]->start(fail_ok => 1), 'a bad prefix stops the server, rather than mean the default');

$holders[0]->append_conf('postgresql.conf', q{shared_preload_libraries = ''});
$holders[0]->start;
like($holders[0]->messages(q{LOAD 'snowflake_etcd'}), qr/55000: .*at server start.*HINT/s, 'it must be preloaded');
unlike($holders[0]->sql(q{LOAD 'snowflake'; SELECT pg_read_file('/proc/self/maps')}),
	qr/libcurl/, 'the core alone does not load libcurl');

done_testing();
