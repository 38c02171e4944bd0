package Snowflake::Store;

# A real store of leases on loopback, of one member or several: what
# Snowflake::Etcd and Snowflake::ZooKeeper share.
#
#   my $store = Snowflake::Etcd->create('main', members => 3);
#   $store->put('/snowflake/floor', 0);
#   $store->stop(0);
#
# Each also has name, title, endpoint, get, put, remove, snapshot and shell,
# and for Snowflake::Proxy, read_request and write_pattern.

use strict;
use warnings;

use File::Path qw(remove_tree);
use IPC::Run;
use JSON::PP qw(decode_json);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;

my @running;

sub stop_all
{
	local $? = 0;
	$_->stop for splice @running;
	return;
}

END { stop_all() }

sub free_port
{
	return PostgreSQL::Test::Cluster::get_free_port();
}

# Takes "members", which is 1 by default, and the options of the subclass.
sub create
{
	my ($class, $name, %options) = @_;
	my $directory = PostgreSQL::Test::Utils::tempdir;
	my @members = map {
		{ number => $_, name => "$name$_", data => "$directory/$_", port => free_port(), peer_port => free_port() }
	} 1 .. $options{members} // 1;
	my $self = bless { %options, directory => $directory, members => \@members }, $class;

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

sub running_members
{
	my ($self, @indexes) = @_;
	return grep { $_->{process} } $self->members(@indexes);
}

sub endpoints
{
	my ($self) = @_;
	return join ',', map { $self->endpoint($_->{port}) } $self->members;
}

sub start
{
	my ($self, @indexes) = @_;

	for my $member ($self->members(@indexes))
	{
		my $suffix = $self->name . "_$member->{name}.log";
		my $log = $PostgreSQL::Test::Utils::test_logfile =~ s/regress_log_(\w+)$/$1_$suffix/r;

		$member->{process} = IPC::Run::start([ $self->command($member) ], '<', '/dev/null', '>>', $log, '2>&1');
	}
	return $self->wait_until_healthy;
}

sub signal
{
	my ($self, $signal, @indexes) = @_;
	$_->{process}->signal($signal) for $self->running_members(@indexes);
	return;
}

sub stop
{
	my ($self, @indexes) = @_;

	$self->signal('KILL', @indexes);
	delete($_->{process})->finish for $self->running_members(@indexes);
	return;
}

# Comes back empty, or with the data of a snapshot().
sub wipe
{
	my ($self, $snapshot) = @_;

	$self->stop;
	for my $member ($self->members)
	{
		remove_tree($member->{data});
		$self->restore($member, $snapshot) if $snapshot;
	}
	return $self->start;
}

# What the store records for a node, or an empty hash.
sub claim
{
	my ($self, $node, $prefix) = @_;
	return decode_json($self->get(($prefix // '/snowflake/') . "nodes/$node") || '{}');
}

1;
