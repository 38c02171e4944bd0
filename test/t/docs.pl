# Runs every SQL example in the manual as written.
#
# A page's ```sql blocks run in order, in one psql session, as a superuser, on
# a server of the page's own with node 1 and the extension installed, unless
# the page installs it itself.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Server;
use Test::More;

for my $page ('README.md', glob 'docs/*.md')
{
	my $examples = join q{}, slurp_file($page) =~ /^\ *```sql\n(.*?)^\ *```$/msg;
	next if $examples eq q{};

	my $server = Snowflake::Server->create($page =~ s/\W/_/gr, start => 0);
	$server->start;
	$server->sql('CREATE EXTENSION snowflake') unless $examples =~ /^CREATE EXTENSION snowflake/m;

	my ($status, undef, $stderr) = $server->psql('postgres', $examples);
	is($status, 0, $page) or diag $stderr;
	$server->stop;
}

done_testing();
