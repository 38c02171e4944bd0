# Two writers insert into one table at once, each subscribed to the other.
#
# Both are advanced to the same time, ahead of their clocks.  From there they
# issue the same ticks and counters, and only the node keeps the keys apart.
use strict;
use warnings;

use IPC::Run;
use PostgreSQL::Test::Utils;
use Snowflake::Server;
use Test::More;

my @nodes = (1, 2);
my %server = map {
	$_ => Snowflake::Server->create("writer$_",
		node => $_, init => [ allows_streaming => 'logical' ])
} @nodes;

my $manual = slurp_file('docs/fleets.md');
my ($table) = $manual =~ /^(CREATE TABLE events .*)$/m;
my ($publication) = $manual =~ /^(CREATE PUBLICATION .*)$/m;
my $has_origin = $server{1}->pg_version >= 16;

for my $node (@nodes)
{
	$server{$node}->sql($table);
	$server{$node}->sql($has_origin ? $publication =~ s/ WHERE .*//r : $publication =~ s/= 1\)/= $node)/r);
}
for my $node (@nodes)
{
	my $other = $server{ 3 - $node }->connstr('postgres') =~ s/'//gr;
	$server{$node}->sql("CREATE SUBSCRIPTION writer$node CONNECTION '$other' PUBLICATION own"
		  . ' WITH (copy_data = false' . ($has_origin ? ', origin = none)' : ')'));
}

my $tomorrow = $server{1}->sql(q{SELECT snowflake_bound(now() + interval '1 day')});
$_->sql("SELECT snowflake_advance($tomorrow)") for values %server;

my $script = $server{1}->basedir . '/insert.sql';
append_to_file($script, q{INSERT INTO events (what) SELECT 'hello' FROM generate_series(1, 25)});
my @loads = map {
	IPC::Run::start([ qw(pgbench -n -c 2 -t 200 -f), $script, $_->connstr('postgres') ], '>', \my $report)
} values %server;
ok($_->finish, 'a writer inserts 10,000 rows') for @loads;

# A conflict stops the subscription for good, so do not wait past one.
my $errors = 'SELECT apply_error_count FROM pg_stat_subscription_stats';
for my $node (@nodes)
{
	$server{$node}->wait_until("SELECT count(*) = 20000 OR ($errors) > 0 FROM events");
	is($server{$node}->sql($errors), 0, "no conflict on writer $node");
	is($server{$node}->sql('SELECT snowflake_node(id), count(*) FROM events GROUP BY 1 ORDER BY 1'),
		"1|10000\n2|10000", 'it has the rows of both');
}

my $digest = q{SELECT md5(string_agg(id::text, ',' ORDER BY id)) FROM events};
is($server{1}->sql($digest), $server{2}->sql($digest), 'the tables are the same');
is($server{1}->sql('SELECT count(DISTINCT (snowflake_time(id), snowflake_counter(id))) FROM events'),
	10_000, 'each ID has a twin that differs only in its node');

done_testing();
