# The store comes back empty, or from a snapshot.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Leased;
use Test::More;

sub scenario
{
	my ($class) = @_;
	my $store = $class->create('main');
	$store->put('/snowflake/floor', 0);

	my $old = Snowflake::Leased->create('old', $store, lease => { nodes => '0-1' }, clock => '+0');
	is($old->take->{node}, 0, 'a holder has the first node');
	my $until = $old->until_ms;
	my $steady = Snowflake::Leased->create('steady', $store, lease => { nodes => '5' });
	$steady->take;
	$steady->change(nodes => '2-5');

	$store->wipe;
	my $new = Snowflake::Leased->create('new', $store, node => 0);
	my ($floor) = $new->refusal(qr/floor in \w+ is missing/) =~ /floor (\d{13})/;
	cmp_ok($floor, '>=', $until, 'after a wipe a newcomer gets nothing, and names a floor beyond the old ranges');
	$old->reload_until(qr/the floor of snowflake leases is missing/);
	is($old->try_take->{node}, 0, 'the holder goes on in its range');
	is($old->until_ms, $until, 'which it cannot extend');

	# The newcomer is the first to see the floor, and takes the holder's node.
	my @paused = $old->pause($old->worker);
	$store->put('/snowflake/floor', $floor);
	cmp_ok($new->take->{first}, '>=', $floor, 'the newcomer starts at the floor');
	$old->logs(qr/leased node 1/, sub { $old->resume(@paused) });
	is($old->take->{node}, 0, 'the holder gets another node, but first uses up the old range');
	is($old->lead_ms, 0, 'so it has no lead');
	$old->set_clock('+3600');
	my $ids = $old->take;
	is($ids->{node}, 1, 'then it moves');
	cmp_ok($ids->{first}, '>=', $floor, 'to the floor');

	$steady->reload;
	eventually('a claim', sub { $steady->log_contains(qr/leased node.*leased node/s) });
	is($store->claim(5)->{port}, $steady->port, 'a holder that is in time claims the same node again');
	cmp_ok($steady->take->{last}, '<=', now_ms(), 'and has no lead');
	$steady->stop;

	# The snapshot shows node 1 as the holder's, but it has since passed to another.
	my $snapshot = $store->snapshot;
	@paused = $old->pause($old->worker);
	my $fast = Snowflake::Leased->create('fast', $store, node => 1, clock => '+3h');
	my $taken = $fast->take;
	$floor = $fast->until_ms;
	$fast->stop('immediate');

	$store->wipe($snapshot);
	$store->put('/snowflake/floor', $floor);
	$old->set_clock('+3h');
	$old->resume(@paused);
	$ids = $old->take;
	is($ids->{node}, 1, 'after a restore the holder finds its own claim');
	cmp_ok($ids->{first}, '>=', $floor, 'and skips to the floor, over the range that the store forgot');

	my $client = $store->name eq 'etcd' ? 'etcdctl' : 'zkCli.sh';
	$_->stop for $old, $new;
	$store->remove('/snowflake/floor');
	my $start = now_ms();
	$store->shell(slurp_file('docs/leases.md') =~ /^($client .*date.*)$/m);
	cmp_ok($store->get('/snowflake/floor'), '>', $start + 3_599_000, q{the manual's command puts the floor an hour ahead});

	no_duplicates();
	return;
}

each_store(\&scenario);
done_testing();
