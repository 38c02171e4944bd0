# Each driver inserts a row, a batch, and a row whose layout is a parameter.  On
# each edition, directly and through PgBouncer, it gets back the table's IDs.
use strict;
use warnings;

use Snowflake::Clients;
use Snowflake::PgBouncer;
use Test::More;

for my $edition (qw(extension portable))
{
	my $server = client_server(edition => $edition);
	my %routes = (direct => $server, pooled => Snowflake::PgBouncer->start($server, 2));

	for my $program (qw(WithJdbc.java with_node.js))
	{
		for my $route (sort keys %routes)
		{
			my $name = "$program, $edition, $route";
			my ($printed, $error) = run_client($routes{$route}, $program);

			is($error, undef, "$name: runs");
			is($printed, $server->sql(q{SELECT id, what FROM events ORDER BY what = 'js53', id}), "$name: exact IDs");
			is($server->sql(<<'SQL'), 5, "$name: they are snowflake IDs");
SELECT count(*) FROM events, snowflake_parts(id, CASE what WHEN 'js53' THEN what ELSE 'default' END)
WHERE node = 1 AND time BETWEEN pg_postmaster_start_time() AND now()
SQL
			$server->sql('DROP TABLE events');
		}
	}
}

done_testing();
