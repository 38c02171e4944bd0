# Behind PgBouncer in transaction mode, IDs stay unique and ordered, and polling
# works.  snowflake_currval() belongs to the server connection, not to the client.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Clients;
use Snowflake::PgBouncer;
use Test::More;

my $server = client_server();

{
	my $pooler = Snowflake::PgBouncer->start($server, 1);
	my ($one, $other) =
	  map { $server->background_psql('postgres', extra_params => [ '-d', $pooler->connstr ]) } 1 .. 2;

	$one->query_safe('SELECT snowflake_nextval()');
	my $others_id = $other->query_safe('SELECT snowflake_nextval()');
	is($one->query_safe('SELECT snowflake_currval()'),
		$others_id, q{between transactions, snowflake_currval() gives another client's ID});

	my $own_id = $one->query_safe('BEGIN; SELECT snowflake_nextval()');
	$other->query_until(qr/sending/, "\\echo sending\nSELECT snowflake_nextval();\n");
	is($one->query_safe('SELECT snowflake_currval(); COMMIT'), $own_id, 'within one, it is right');
	$_->quit for $one, $other;
}

{
	my $pooler = Snowflake::PgBouncer->start($server, 3);
	my $script = $server->basedir . '/insert.sql';

	# Each client's next transaction may run on any of the three connections.
	$server->sql('CREATE TABLE events (id bigint DEFAULT snowflake_nextval(), previous bigint);'
		  . 'GRANT ALL ON events TO app');
	append_to_file($script, 'INSERT INTO events (previous) VALUES (:id) RETURNING id \gset');
	command_ok([ qw(pgbench -n -c 12 -t 250 -D id=0 -f), $script, $pooler->connstr ],
		'twelve clients share three connections');
	is($server->sql('SELECT count(DISTINCT id), bool_and(id > previous) FROM events'),
		'3000|t', q{no ID repeats, and each client's ascend});
}

{
	my $pooler = Snowflake::PgBouncer->start($server, 3);
	my ($slow, $quick, $poller) =
	  map { $server->background_psql('postgres', extra_params => [ '-d', $pooler->connstr ]) } 1 .. 3;
	my $poll = 'SELECT what FROM outbox WHERE id < snowflake_settled() ORDER BY id';

	$quick->query_safe('CREATE TABLE outbox (id bigint PRIMARY KEY DEFAULT snowflake_id(), what text)');
	$slow->query_safe(q{BEGIN; INSERT INTO outbox (what) VALUES ('slow')});
	$quick->query_safe(q{INSERT INTO outbox (what) VALUES ('quick')});
	is($poller->query_safe($poll), q{}, 'a poll holds a row back while an earlier ID is not committed');

	$slow->query_safe('COMMIT');
	is($poller->query_safe($poll), "slow\nquick", 'and then delivers both, in order');
	$_->quit for $slow, $quick, $poller;
}

done_testing();
