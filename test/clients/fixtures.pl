# Rails takes any default with "nextval" in it for a sequence, and calls
# setval() on that after it loads fixtures.  The manual's way round it works.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Clients;
use Test::More;

my $server = client_server();

my (undef, $error) = run_client($server, 'load_fixtures.rb', 'snowflake_nextval()');
like($error, qr/relation "public" does not exist.*setval/s, 'fixtures fail on the plain default');

my ($wrapper) = slurp_file('docs/clients.md') =~ /^(CREATE FUNCTION next_id\(\).*?;)$/ms;
$server->sql($wrapper);
(my $id, $error) = run_client($server, 'load_fixtures.rb', 'next_id()');
is($error, undef, 'and load when it is wrapped');
is($server->sql(q{SELECT id, snowflake_node(id) FROM events WHERE what = 'hello'}),
	"$id|1", 'new rows still get snowflake IDs');

done_testing();
