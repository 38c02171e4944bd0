# The manual's blue/green cut-over and partial restore, from a source that has
# a lead to servers with the same node.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Recipe;
use Snowflake::Server;
use Test::More;

my $blue = Snowflake::Server->create('blue', init => [ allows_streaming => 'logical' ]);
my $insert = 'INSERT INTO orders SELECT FROM generate_series(1, 10000)';
$blue->sql(<<"SQL");
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_nextval());
SELECT snowflake_advance(snowflake_bound(now() + '1 hour'));
$insert
SQL

sub restored
{
	my ($name, @options) = @_;
	my $server = Snowflake::Server->create($name);
	my ($dump) = run_command([ 'pg_dump', @options, $blue->connstr('postgres') ]);
	$server->sql($dump);
	return $server;
}

sub catches_up
{
	my ($server, $commands) = @_;
	my $largest = $blue->sql('SELECT max(id) FROM orders');

	is($server->sql('SELECT max(id) FROM orders'), $largest, 'the rows have arrived');
	cmp_ok($server->id, '<', $largest, 'without the call, a new ID sorts before them');
	like($server->sql($commands), qr/\Acolumn id of table public.orders was ahead, at ID $largest of [^\n]*\z/,
		'the call names the column');
	$server->restart('immediate');
	is($server->sql("WITH new AS ($insert RETURNING id) SELECT min(id) > $largest FROM new"),
		't', 'new IDs follow them, even after a crash');
	return;
}

subtest 'blue/green' => sub {
	my $green = restored('green', '--schema-only');
	my $address = $blue->connstr('postgres') =~ s/'//gr;

	$blue->sql(recipe('cutover.md', '1. On blue, publish', 'pgsql'));
	$green->sql(recipe('cutover.md', '2. On green, subscribe', 'pgsql') =~ s/host=blue dbname=app/$address/r);
	$green->wait_until(recipe('cutover.md', '3. On green, wait for the first copy', 'pgsql'));
	my $stopped = $blue->sql("$insert; SELECT pg_current_wal_lsn()");
	$blue->wait_until("\\set stopped $stopped\n" . recipe('cutover.md', '4. On blue, stop the writes', 'pgsql'));
	catches_up($green, recipe('cutover.md', '5. On green, catch up', 'pgsql'));
};

subtest 'a partial restore' => sub {
	catches_up(restored('partial', '--table=orders'), recipe('cutover.md', 'Catching up with stored IDs'));
};

done_testing();
