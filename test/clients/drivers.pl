# Each driver inserts a row and a batch, directly and through PgBouncer, and
# gets back exactly the IDs that the table holds.
use strict;
use warnings;

use Snowflake::Clients;
use Snowflake::PgBouncer;
use Test::More;

my $server = client_server();
my %routes = (direct => $server, pooled => Snowflake::PgBouncer->start($server, 2));

for my $program (qw(with_django.py with_sqlalchemy.py with_active_record.rb WithJdbc.java with_node.js))
{
	for my $route (sort keys %routes)
	{
		my $began = $server->id;
		my ($printed, $error) = run_client($routes{$route}, $program);

		is($error, undef, "$program, $route: runs");
		is($printed, $server->sql('SELECT id, what FROM events ORDER BY id'), "$program, $route: exact IDs");
		is( $server->sql("SELECT count(*) FROM events WHERE id > $began AND snowflake_node(id) = 1"),
			4, "$program, $route: they are snowflake IDs");
		$server->sql('DROP TABLE events');
	}
}

done_testing();
