package Snowflake::Release;

# The real version 0.1.0, built from the git history for the PostgreSQL under test.
#
#   my $server = Snowflake::Server->create('old', bindir => release_bindir());
#   $server->stop;
#   use_current_library($server);
#   $server->start;

use strict;
use warnings;

use Carp qw(croak);
use Exporter qw(import);
use PostgreSQL::Test::Utils qw(run_command);
use Test::More;

our @EXPORT = qw(release_bindir use_current_library);

# The programs of an installation that has 0.1.0's libraries and SQL.  Where
# that cannot be built, the test file is skipped, so call this before any test.
sub release_bindir
{
	my ($version) = run_command([ 'pg_config', '--version' ]);

	plan skip_all => '0.1.0 does not build on PostgreSQL 19 or later' if ($version =~ /(\d+)/)[0] >= 19;
	plan skip_all => 'there is no git history to build 0.1.0 from' unless -e "$ENV{SANDBOX}/release.tar";

	my ($bindir, $errors) = run_command([ 'bash', '-c', '. scripts/lib/sandbox.sh && sandbox_install_release' ]);
	return $bindir || croak "could not build 0.1.0: $errors";
}

# From its next start, the server runs the installation on the PATH.
sub use_current_library
{
	my ($server) = @_;
	delete $server->{_install_path};
	return;
}

1;
