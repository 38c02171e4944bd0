# IDs as JSON numbers lose their last digits in JavaScript, and the ways round it.
use strict;
use warnings;

use Snowflake::Clients;
use Test::More;

my $server = client_server();

# The IDs that a query returns, after a trip through JSON as the given expression.
sub through_json
{
	my ($ids, $expression) = @_;
	my ($printed, $error) = run_client($server, 'read_json.js',
		"SELECT json_build_object('id', $expression) FROM ($ids) ids (id)");
	return $error // $printed;
}

my $example = q{SELECT snowflake_make('2027-01-01 00:00+00', 1, 1)};
is($server->sql($example), '132271570944004097', q{the manual's example});
is(through_json($example, 'id'), '132271570944004100', 'changes when it is a JSON number');
is(through_json($example, 'id::text'), '132271570944004097', 'and survives as a string');

$server->sql(<<'SQL');
CREATE TABLE small AS SELECT snowflake_nextvals(1000, 'js53') AS id;
INSERT INTO small VALUES (snowflake_bound('infinity', 'js53'));
GRANT SELECT ON small TO app;
SQL
my $small = 'SELECT id FROM small ORDER BY id';
is(through_json($small, 'id'), $server->sql($small), 'js53 IDs survive as numbers');
is($server->sql('SELECT max(id) FROM small'), (1 << 53) - 1, 'up to the last, Number.MAX_SAFE_INTEGER');

done_testing();
