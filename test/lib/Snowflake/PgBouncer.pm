package Snowflake::PgBouncer;

# A real PgBouncer in transaction mode, in front of a client_server().
# It stops when the object goes away.

use strict;
use warnings;

use Carp qw(croak);
use IPC::Run;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Snowflake::Clients;

sub start
{
	my ($class, $server, $pool_size) = @_;
	my $directory = PostgreSQL::Test::Utils::tempdir;
	my $port = PostgreSQL::Test::Cluster::get_free_port();
	my %env = client_env($server);
	my $self = bless { port => $port, log => q{} }, $class;

	append_to_file("$directory/users", qq{"$env{PGUSER}" "$env{PGPASSWORD}"\n});
	append_to_file("$directory/pgbouncer.ini", <<"INI");
[databases]
* = host=$env{PGHOST} port=$env{PGPORT}

[pgbouncer]
pool_mode = transaction
default_pool_size = $pool_size
listen_addr = 127.0.0.1
listen_port = $port
unix_socket_dir =
auth_type = scram-sha-256
auth_file = $directory/users
ignore_startup_parameters = extra_float_digits
log_connections = 0
log_disconnections = 0
INI

	my $timer = IPC::Run::timer($PostgreSQL::Test::Utils::timeout_default);
	$self->{process} =
	  IPC::Run::start([ '/usr/sbin/pgbouncer', "$directory/pgbouncer.ini" ], '2>', \$self->{log}, $timer);
	pump_until($self->{process}, $timer, \$self->{log}, qr/process up/)
	  or croak "PgBouncer did not start: $self->{log}";
	return $self;
}

sub port
{
	my ($self) = @_;
	return $self->{port};
}

sub connstr
{
	my ($self) = @_;
	my %env = client_env($self);
	return "host=$env{PGHOST} port=$env{PGPORT} dbname=$env{PGDATABASE} user=$env{PGUSER} password=$env{PGPASSWORD}";
}

sub DESTROY
{
	my ($self) = @_;
	local $? = 0;
	$self->{process}->kill_kill if $self->{process};
	return;
}

1;
