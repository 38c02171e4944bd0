# Endpoints by host name, with a mock of DNS.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Leased;
use Test::More;

sub scenario
{
	my ($class) = @_;
	my $store = $class->create('main');
	my %endpoint = map { $_ => $store->endpoint($store->{members}[0]{port}, "$_.invalid") } qw(missing slow store);
	$store->put('/snowflake/floor', 0);

	my $server = Snowflake::Leased->create('main', $store, preload => compile_library('mock_dns'));
	$server->take;
	plan skip_all => 'this libcurl would go past the mock, to a resolver of its own'
	  if slurp_file('/proc/' . $server->worker . '/maps') =~ /libcares/;

	$server->change(endpoints => $endpoint{missing});
	ok($server->reload_until(qr/Could not resolve .*missing\.invalid/), 'the log names a host that does not exist');

	$server->change(endpoints => join ',', @endpoint{qw(missing slow store)});
	ok($server->renews, 'a name that resolves serves, after one that does not and one that is slow');

	# Waiting for the lookup would take five minutes, and fail the stop.
	$server->logs(qr/slow lookup has begun/, sub { $server->change(endpoints => $endpoint{slow}) });
	my $start = now_ms();
	$server->stop;
	cmp_ok(now_ms() - $start, '<', 15_000, 'a shutdown does not wait for DNS');
	note 'the shutdown took ', now_ms() - $start, ' ms';
	return;
}

each_store(\&scenario);
done_testing();
