package Snowflake::Etcd;

# A real etcd on loopback, of one member or several.
#
#   my $etcd = Snowflake::Etcd->create('main', members => 3);
#   $etcd->ctl(qw(put /snowflake/floor 0));
#   $etcd->stop(0);

use strict;
use warnings;

use Carp qw(croak);
use File::Path qw(remove_tree);
use IPC::Run;
use JSON::PP qw(decode_json);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Time::HiRes qw(sleep time);

my @running;

END
{
	local $? = 0;
	$_->stop for @running;
}

sub free_url
{
	my ($scheme) = @_;
	return "$scheme://127.0.0.1:" . PostgreSQL::Test::Cluster::get_free_port();
}

# Options:
#   members    how many; 1 by default
#   scheme     'https' to serve clients with TLS
#   flags      more arguments for etcd
#   ctl_flags  more arguments for etcdctl
sub create
{
	my ($class, $name, %options) = @_;
	my $directory = PostgreSQL::Test::Utils::tempdir;
	my @members = map {
		{
			name => "$name$_",
			data => "$directory/$_",
			url => free_url($options{scheme} // 'http'),
			peer_url => free_url('http')
		}
	} 1 .. $options{members} // 1;
	my $self = bless { flags => [], ctl_flags => [], %options, members => \@members }, $class;

	push @running, $self;
	$self->start;
	return $self;
}

# The members with these indexes, or all of them.
sub members
{
	my ($self, @indexes) = @_;
	return @indexes ? @{ $self->{members} }[@indexes] : @{ $self->{members} };
}

sub endpoints
{
	my ($self) = @_;
	return join ',', map { $_->{url} } $self->members;
}

sub cluster_flags
{
	my ($self, $member) = @_;
	return (
		"--name=$member->{name}", "--data-dir=$member->{data}",
		"--initial-advertise-peer-urls=$member->{peer_url}",
		'--initial-cluster=' . join ',', map { "$_->{name}=$_->{peer_url}" } $self->members);
}

sub start
{
	my ($self, @indexes) = @_;

	for my $member ($self->members(@indexes))
	{
		my @command = (
			'etcd', $self->cluster_flags($member),
			"--listen-peer-urls=$member->{peer_url}", "--listen-client-urls=$member->{url}",
			"--advertise-client-urls=$member->{url}", '--heartbeat-interval=50',
			'--election-timeout=500', @{ $self->{flags} });
		my $log = $PostgreSQL::Test::Utils::test_logfile =~ s/regress_log_(\w+)$/$1_etcd_$member->{name}.log/r;

		$member->{process} = IPC::Run::start(\@command, '<', '/dev/null', '>>', $log, '2>&1');
	}
	$self->ctl(qw(endpoint health));
	return;
}

sub signal
{
	my ($self, $signal, @indexes) = @_;
	$_->{process}->signal($signal) for grep { $_->{process} } $self->members(@indexes);
	return;
}

sub stop
{
	my ($self, @indexes) = @_;

	$self->signal('KILL', @indexes);
	for my $member (grep { $_->{process} } $self->members(@indexes))
	{
		delete($member->{process})->finish;
	}
	return;
}

# Comes back empty, or with the data of a file from "etcdctl snapshot save".
sub wipe
{
	my ($self, $snapshot) = @_;

	$self->stop;
	for my $member ($self->members)
	{
		remove_tree($member->{data});
		next unless $snapshot;
		system_or_bail(qw(etcdctl snapshot restore), $snapshot, $self->cluster_flags($member));
	}
	return $self->start;
}

# The environment that leads etcdctl to the members that are running.
sub env
{
	my ($self) = @_;
	return (ETCDCTL_API => 3, ETCDCTL_ENDPOINTS => join ',', map { $_->{url} } grep { $_->{process} } $self->members);
}

# The output of etcdctl, which is retried until it succeeds.
sub ctl
{
	my ($self, @arguments) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;
	my ($stdout, $stderr);
	local %ENV = (%ENV, $self->env);

	until (IPC::Run::run([ 'etcdctl', @{ $self->{ctl_flags} }, @arguments ], \undef, \$stdout, \$stderr))
	{
		croak "etcdctl @arguments: $stderr" if time > $deadline;
		sleep 0.1;
	}
	chomp $stdout;
	return $stdout;
}

# What etcd records for a node, or an empty hash.
sub claim
{
	my ($self, $node, $prefix) = @_;
	my $key = ($prefix // '/snowflake/') . "nodes/$node";
	return decode_json($self->ctl('get', '--print-value-only', $key) || '{}');
}

1;
