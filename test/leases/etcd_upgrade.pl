# A fleet that goes from the real 0.1.0 to this version, one server at a time.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Leased;
use Snowflake::Release;
use Test::More;

need_store('etcd');
my $bindir = release_bindir();

my $etcd = Snowflake::Etcd->create('main');
my @old = map { Snowflake::Leased->create("old$_", $etcd, bindir => $bindir) } 1 .. 2;
my @new = map { Snowflake::Leased->create("new$_", $etcd) } 1 .. 2;

my @workers = map { $_->pause(eventually('the worker', sub { $_->worker })) } @old, @new;
$etcd->put('/snowflake/floor', 0);
kill 'HUP', @workers;
$old[0]->resume(@workers);
is(join(q{ }, sort map { $_->take->{node} } @old, @new), '0 1 2 3', 'two of each version, at once, get four nodes');

for my $case ([ 'a crash', 'immediate', $old[1] ], [ 'a shutdown', 'fast', $old[0] ])
{
	my ($name, $mode, $server) = @{$case};
	my $node = $server->take->{node};
	my $release = $server->{_install_path};

	$server->stop($mode);
	my $claim = $etcd->claim($node);
	ok(!exists $claim->{system_identifier}, 'a claim is of 0.1.0');
	use_current_library($server);
	$server->start;
	is($server->take->{node}, $node, "this version resumes it after $name");
	is($server->lead_ms, 0, 'with no lead');
	ok($etcd->claim($node)->{system_identifier}, 'and writes it as its own');

	# A restored backup looks the same, and knows nothing of the IDs in the range.
	is($etcd->claim($node)->{from}, $claim->{until}, 'from the end of the released range') if $mode eq 'fast';

	$server->stop('immediate');
	$server->{_install_path} = $release;
	$server->start;
	is($server->take->{node}, $node, '0.1.0 resumes it in turn');
}

# A crash just after the file is made leaves it empty.
my $held = $old[1]->take->{node};
$old[1]->stop('immediate');
truncate $old[1]->data_dir . '/pg_stat_tmp/snowflake_lease', 0 or die "could not truncate: $!";
use_current_library($old[1]);
$old[1]->start;
is($old[1]->take->{node}, $held, 'an empty file is as good as none');

# One node goes back and forth.  An heir whose clock is slow must start
# from the claim, and not from its clock.
$_->stop for @old, @new;
my @pair = (
	Snowflake::Leased->create('old', $etcd, lease => { nodes => 7 }, bindir => $bindir, clock => '+0'),
	Snowflake::Leased->create('new', $etcd, lease => { nodes => 7 }, start => 0, clock => '+0'));
for my $mode (qw(fast fast immediate immediate))
{
	my ($holder, $heir) = @pair;
	$holder->change(horizon => '1h');
	$holder->take;
	eventually('a longer lease', sub { $holder->until_ms > now_ms() + 600_000 });

	$heir->set_clock($mode eq 'fast' ? '-1m' : '+0');
	$heir->start;
	like($heir->refusal(qr/held by/), qr/:@{[ $holder->port ]}, comes free/, $heir->name . ' leaves a held node alone');

	my @paused = $heir->pause($heir->worker);
	$holder->change(horizon => '2s');
	eventually('a shorter lease', sub { $etcd->claim(7)->{until} < now_ms() + 60_000 });
	$holder->take;
	$holder->stop($mode);
	my $until = $etcd->claim(7)->{until};
	$heir->resume(@paused);
	cmp_ok($heir->take->{first}, '>=', $until, "and takes it from the end of the range, after a stop: $mode");
	@pair = reverse @pair;
}
no_duplicates();

# Libraries of different versions, on one server.
my %library = map { $_ => (run_command([ "$_/pg_config", '--pkglibdir' ]))[0] . '/snowflake_etcd.so' } $bindir,
  (run_command([qw(pg_config --bindir)]))[0];
my $old_library = delete $library{$bindir};

# The old server has no sanitizer of its own to load first.
local $ENV{ASAN_OPTIONS} = 'verify_asan_link_order=0:detect_leaks=0';
for my $case ([ $old[0], values %library, qr/are of different versions/ ], [ $new[0], $old_library, qr/sf_lease_api/ ])
{
	my ($server, $path, $message) = @{$case};

	$server->append_conf('postgresql.conf', "shared_preload_libraries = '$path'");
	ok(!$server->start(fail_ok => 1), $server->name . q{ does not start with the other version's snowflake_etcd});
	ok($server->log_contains(qr/FATAL: .*$message/), 'and says why');
}

done_testing();
