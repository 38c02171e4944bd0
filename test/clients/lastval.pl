# lastval() and currval() neither see snowflake IDs nor are disturbed by them,
# although the reservation is kept in sequences.
use strict;
use warnings;

use Snowflake::Server;
use Test::More;

my $server = Snowflake::Server->create('main', clock => '+0');
$server->sql(<<'SQL');
CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_nextval());
CREATE TABLE orders (id bigserial PRIMARY KEY, event bigint DEFAULT snowflake_nextval());
SQL
my $insert = 'INSERT INTO events DEFAULT VALUES';
my $reserved = 'SELECT reserved_until FROM snowflake_status';

like($server->messages("$insert; SELECT lastval()"), qr/lastval is not yet defined/, 'lastval() sees no ID');
is($server->sql("$insert; SELECT currval(pg_get_serial_sequence('events', 'id')) IS NULL"),
	't', 'the column has no sequence for currval()');

my $session = $server->session;
my $values = q{SELECT lastval(), currval('orders_id_seq')};
$session->query_safe('INSERT INTO orders DEFAULT VALUES');
is($session->query_safe($values), '1|1', 'a serial and an ID in one row');

my $minutes = 0;
for my $statement ($insert, 'SELECT snowflake_nextvals(10)', 'SELECT snowflake_advance(snowflake_bound(now()))')
{
	# Moving the clock on makes the statement write the reservation.
	my $before = $server->sql($reserved);
	$server->set_clock('+' . ++$minutes . 'm');
	$session->query_safe($statement);
	isnt($server->sql($reserved), $before, "$statement writes the reservation");
	is($session->query_safe($values), '1|1', 'and leaves both alone');
}
$session->quit;

$server->sql(<<'SQL');
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql
	AS 'BEGIN INSERT INTO orders DEFAULT VALUES; RETURN NULL; END';
CREATE TRIGGER audit AFTER INSERT ON events EXECUTE FUNCTION audit();
SQL
is($server->sql("$insert; SELECT snowflake_currval() = max(event) FROM orders"),
	't', q{snowflake_currval() gives a trigger's ID});

done_testing();
