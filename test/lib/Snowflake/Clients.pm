package Snowflake::Clients;

# A server that client programs can reach, and a way to run them.
#
# JDBC speaks only TCP, so the server listens on loopback.  Any local user can
# reach that, so it admits only the role "app", by a password made for the run.

use strict;
use warnings;

use Carp qw(croak);
use Exporter qw(import);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Snowflake::Server;

our @EXPORT = qw(client_server client_env installed run_in run_client);

my $password = join q{}, map { ('a' .. 'z')[ rand 26 ] } 1 .. 24;

# A path under the directory that test/clients/setup fills.
sub installed
{
	my ($path) = @_;
	croak 'run this test with scripts/test' unless $ENV{CLIENTS_DIR};
	return "$ENV{CLIENTS_DIR}/$path";
}

# Takes the options of Snowflake::Server.  A random counter sets an ID's low
# bits, which a client that rounds would lose.
sub client_server
{
	my (%options) = @_;
	my $server = Snowflake::Server->create($options{edition} // 'main',
		%options, conf => "listen_addresses = '127.0.0.1'\nsnowflake.counter_start = random");
	my $hba = $server->data_dir . '/pg_hba.conf';

	unlink $hba;
	append_to_file($hba, "local all all trust\nhost all app 127.0.0.1/32 scram-sha-256\n");
	$server->sql("CREATE ROLE app LOGIN CREATEDB PASSWORD '$password'; GRANT CREATE ON SCHEMA public TO app");
	$server->configure;
	return $server;
}

# The environment that leads a client to a server or a pooler.
sub client_env
{
	my ($target) = @_;
	return (
		PGHOST => '127.0.0.1',
		PGPORT => $target->port,
		PGDATABASE => 'postgres',
		PGUSER => 'app',
		PGPASSWORD => $password,
		$target->isa('Snowflake::PgBouncer') ? (POOLED => 1) : ());
}

# Runs a command in a directory, with the installed clients on the PATH and more
# in the environment.  Returns its output and, if it failed, all that it printed.
sub run_in
{
	my ($directory, $command, %env) = @_;
	local %ENV = (%ENV, PATH => installed('bin') . ":$ENV{PATH}", npm_config_offline => 'true', %env);

	# Tests read the output, which some clients colour under CI even without a terminal.
	local $ENV{NO_COLOR} = 1;
	delete @ENV{qw(CI FORCE_COLOR)};

	my $succeeded = IPC::Run::run(
		$command, \undef, \my $stdout, \my $stderr,
		init => sub { chdir $directory or croak "could not enter $directory: $!" },
		IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
	chomp $stdout;
	return ($stdout, $succeeded ? undef : "$stdout\n$stderr");
}

# Runs one of test/clients/programs.  Returns as run_in does.
sub run_client
{
	my ($target, $program, @arguments) = @_;
	my $driver = installed('debian/usr/share/java/postgresql.jar');
	my @interpreter = $program =~ /\.js$/ ? 'node' : (qw(java -XX:-UsePerfData -XX:TieredStopAtLevel=1 -cp), $driver);

	return run_in('test/clients/programs', [ @interpreter, $program, @arguments ],
		client_env($target), NODE_PATH => installed('node_modules'));
}

1;
