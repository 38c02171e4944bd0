# The manual's steps move an application to the portable edition and back, onto slow clocks.
use strict;
use warnings;

use IPC::Run;
use PostgreSQL::Test::Utils;
use Snowflake::Ids;
use Snowflake::Recipe;
use Snowflake::Server;
use Test::More;

my $steps = recipe('portable.md', 'Moving between the editions', 'sh');
my $source = Snowflake::Server->create('first', clock => '+0');

$source->sql(<<'SQL');
CREATE DOMAIN short_id AS bigint DEFAULT snowflake_id('js53');
CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), short short_id,
	shard bigint DEFAULT snowflake_id(layout => 'instagram, epoch=2020-01-01', node => 5),
	code text GENERATED ALWAYS AS (snowflake_to_base62(id)) STORED,
	at timestamptz GENERATED ALWAYS AS (snowflake_time(short, 'js53')) STORED,
	layout snowflake_layout DEFAULT 'discord' CHECK (snowflake_node(id) = 1));
CREATE INDEX ON events (snowflake_time(short, 'js53'));
CREATE VIEW parts AS SELECT p.*, snowflake_time(id, layout) AS as_discord FROM events, snowflake_parts(id) AS p;
CREATE VIEW settled AS SELECT * FROM events WHERE id < snowflake_settled();
CREATE VIEW watch AS SELECT node FROM snowflake_status;
CREATE FUNCTION age_of(id bigint, layout snowflake_layout) RETURNS interval RETURN now() - snowflake_time(id, layout);
CREATE TABLE snowflake_sync (id bigint DEFAULT snowflake_nextval()) PARTITION BY RANGE (id);
SELECT snowflake_create_partitions('snowflake_sync', now() - interval '1 day', now() + '1 day', '1 day');
SQL
my $insert = 'INSERT INTO events DEFAULT VALUES; INSERT INTO snowflake_sync DEFAULT VALUES';
my $contents = <<'SQL';
TABLE events; TABLE parts; TABLE watch; TABLE snowflake_sync;
SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relname <> 'snowflake_unsettled' ORDER BY 1;
SELECT age_of(0, 'default') > '0';
SQL
$source->sql($insert);

my $hours = 0;
for my $edition (qw(portable extension))
{
	my $target = Snowflake::Server->create($edition, edition => $edition, clock => '-' . ++$hours . 'h');
	my $before = take_ids($source);
	my $errors;

	$target->sql('CREATE ROLE snowflake_owner') if $edition eq 'extension';
	local @ENV{qw(source target)} = map { $_->connstr('postgres') } $source, $target;
	ok(IPC::Run::run([ 'bash', '-euo', 'pipefail', '-c', 'cd "$0"; ' . $steps, $target->basedir ], '>', '/dev/null', '2>', \$errors),
		"the steps run, to the $edition") or diag $errors;

	is($target->sql($contents), $source->sql($contents), 'everything reads the same');
	all_later(take_ids($target), $before, 'IDs follow those of the source, stored or not');
	is($target->messages($insert), q{}, 'inserts go on');
	$source->stop;
	$source = $target;
}

done_testing();
