package Snowflake::Release;

# The real version 0.1.0, built from the git history for the PostgreSQL under
# test, and what a user of that version has and does.
#
#   my $server = Snowflake::Server->create('old', bindir => release_bindir());
#   $server->stop;
#   use_current_library($server);
#   $server->start;

use strict;
use warnings;

use Carp qw(croak);
use Exporter qw(import);
use PostgreSQL::Test::Utils qw(run_command slurp_file);
use Test::More;

our @EXPORT = qw(release_bindir use_current_library create_user_objects user_objects call_everything);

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

sub create_user_objects
{
	my ($server) = @_;
	$server->sql('CREATE ROLE app; CREATE ROLE monitor');
	$server->sql(slurp_file('test/data/user-of-0.1.0.sql'));
	return;
}

# The definitions of those objects, the user's grants, and the rows, as lines.
# A dump lists only the grants that differ from the extension's own, so this
# also shows whether the next dump would keep them.
sub user_objects
{
	my ($server, $database) = @_;
	my ($dump, $errors) = run_command([ 'pg_dump', '--schema-only', $server->connstr($database //= 'postgres') ]);
	croak "pg_dump failed: $errors" if $errors;

	# A function may gain OUT parameters, which do not identify it.
	my @lines = map { s/(?:, )?OUT [^,)]*//gr } grep { !/^(?:--|\\|$)/ } split /\n/, $dump;
	my $rows = $server->sql(<<'SQL', database => $database);
SET enable_seqscan = off;
SELECT * FROM events WHERE layout = 'sonyflake, counter=9, node=15, epoch=2020-02-03 04:05:06.78+09' AND n <= 100 ORDER BY n;
SELECT * FROM decoded WHERE n <= 100 ORDER BY n;
SELECT count(*) FROM events WHERE snowflake_node(sharded, 'instagram') = 5 AND n <= 100;
SELECT * FROM limits;
SELECT * FROM presets WHERE name = 'js53';
SELECT count(*) FROM two_ids();
SET ROLE monitor;
SELECT node FROM snowflake_status;
SQL
	return [ @lines, split /\n/, $rows ];
}

# The answers of every function and view, as lines.  This resets the generator.
sub call_everything
{
	my ($server) = @_;
	return [ split /\n/, $server->sql(slurp_file('test/data/calls-of-0.1.0.sql')) ];
}

1;
