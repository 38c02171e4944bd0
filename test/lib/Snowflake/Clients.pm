package Snowflake::Clients;

# A server that client programs can reach, and a way to run them.
#
# JDBC speaks only TCP, so the server listens on loopback.  Any local user can
# reach that, so it admits only the role "app", by a password made for the run.

use strict;
use warnings;
use feature 'state';

use Carp qw(croak);
use Exporter qw(import);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Snowflake::Server;

our @EXPORT = qw(client_server client_env run_client);

my $password = join q{}, map { ('a' .. 'z')[ rand 26 ] } 1 .. 24;

# Debian's modules are for Debian's Python, which need not be first on the PATH.
my %interpreters = (
	py => ['/usr/bin/python3'],
	rb => ['/usr/bin/ruby'],
	js => ['node'],
	java => [qw(java -XX:-UsePerfData -XX:TieredStopAtLevel=1 -cp /usr/share/java/postgresql.jar)]);

# A random counter sets an ID's low bits, which a client that rounds would lose.
sub client_server
{
	my $server = Snowflake::Server->create('main',
		conf => "listen_addresses = '127.0.0.1'\nsnowflake.counter_start = random", start => 0);
	my $hba = $server->data_dir . '/pg_hba.conf';

	unlink $hba;
	append_to_file($hba, "local all all trust\nhost all app 127.0.0.1/32 scram-sha-256\n");
	$server->start;
	$server->sql(<<"SQL");
CREATE EXTENSION snowflake;
CREATE ROLE app LOGIN PASSWORD '$password';
GRANT CREATE ON SCHEMA public TO app;
SQL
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

# Debian's node-pg installs only beside Debian's own nodejs, because of a native
# binding that we do not use.  Unpacked, its JavaScript runs on any Node.js.
sub unpack_node_postgres
{
	my $directory = PostgreSQL::Test::Utils::tempdir;

	IPC::Run::run([qw(apt-get -qq download node-pg node-split2 node-xtend)],
		init => sub { chdir $directory or croak "could not enter $directory: $!" })
	  or croak 'could not download node-pg; try apt-get update';
	system_or_bail('dpkg-deb', '-x', $_, $directory) for glob "$directory/*.deb";
	return "$directory/usr/share/nodejs";
}

# Runs one of test/clients/programs.  Returns its output, and, if it failed,
# what it sent to stderr.
sub run_client
{
	my ($target, $program, @arguments) = @_;
	my ($language) = $program =~ /\.(\w+)$/;
	state $node_path;

	$node_path //= unpack_node_postgres() if $language eq 'js';
	local %ENV = (%ENV, client_env($target), NODE_PATH => $node_path // q{});

	my $succeeded =
	  IPC::Run::run([ @{ $interpreters{$language} }, "test/clients/programs/$program", @arguments ],
		\undef, \my $stdout, \my $stderr, IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
	chomp $stdout;
	return ($stdout, $succeeded ? undef : $stderr);
}

1;
