# Shards behind postgres_fdw, set up by the manual's own statements: an ID's
# node finds its row's shard.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Snowflake::Server;
use Test::More;

my %shard = map { $_ => Snowflake::Server->create("shard$_", node => $_) } 1, 2;
my $coordinator = Snowflake::Server->create('coordinator', node => undef);

my $manual = slurp_file('docs/fleets.md');
my ($table) = $manual =~ /^(CREATE TABLE events .*)$/m;
my ($setup, $prepare) = $manual =~ /^(CREATE EXTENSION postgres_fdw;.*?)^(PREPARE .*?;)$/ms;

for my $node (1, 2)
{
	my $options = sprintf q{host '%s', port '%d', dbname 'postgres'}, $shard{$node}->host, $shard{$node}->port;
	$setup =~ s/host 'db$node', dbname 'app'/$options/ or die "the manual has no shard $node\n";
}
$coordinator->sql($setup);

my %ids;
for my $node (1, 2)
{
	$shard{$node}->sql("$table INSERT INTO events (what) SELECT 'filler' FROM generate_series(1, 5000)");
	$ids{"direct $node"} = $shard{$node}->sql("INSERT INTO events (what) VALUES ('direct $node') RETURNING id");
	$ids{"routed $node"} = $coordinator->sql(
		"INSERT INTO all_events VALUES (snowflake_nextval('default', 10$node), 'routed $node') RETURNING id");
	is($shard{$node}->sql(qq{SELECT what FROM events WHERE id = $ids{"routed $node"}}),
		"routed $node", "the coordinator's row lands on shard $node");
}

is($coordinator->sql('SELECT count(*), count(DISTINCT id) FROM all_events'),
	'10004|10004', 'no ID repeats across the shards');
like($coordinator->messages(q{INSERT INTO events1 (what) VALUES ('no ID')}),
	qr/null value in column "id"/, q{a shard's default does not apply through the coordinator});
is($coordinator->sql("$prepare EXECUTE find ($ids{$_})"), $_, "found by ID: $_") for sort keys %ids;

$shard{2}->stop;
for my $plan (qw(custom generic))
{
	is( $coordinator->sql("SET plan_cache_mode = force_${plan}_plan; $prepare EXECUTE find ($ids{'direct 1'})"),
		'direct 1', "a $plan plan asks only the row's shard");
}
like($coordinator->messages("SELECT what FROM all_events WHERE id = $ids{'direct 1'}"),
	qr/could not connect to server "shard2"/, 'without the condition on the node, it asks them all');

done_testing();
