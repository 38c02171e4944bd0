-- Layouts as people type them, and IDs that other systems have published.
BEGIN;
SELECT * FROM no_plan();

CREATE TABLE spelling (typed text, clean text);
INSERT INTO spelling VALUES
	('DISCORD', 'discord'),
	(E' \tDiscord ,\r\n', 'discord'),
	('default' || repeat(' ', 1017), 'default'),
	('time=41,node=10,counter=12', 'default'),
	('NODE = 10 , Time = 41 ,, TICK = 1 MS ,', 'default'),
	('epoch=2015-01-01', 'discord'),
	('epoch=2015-01-01Z', 'discord'),
	('epoch=2015-01-01T00:00', 'discord'),
	('epoch=2015-01-01t00:00:00z', 'discord'),
	('epoch = 2015-01-01  00:00:00.000000 UTC', 'discord'),
	('epoch=2015-01-01 05:30:00+05:30', 'discord'),
	('epoch=2015-01-01 05:30:00 +0530', 'discord'),
	('epoch=2014-12-31 16:00:00-08', 'discord'),
	('epoch=1420070400000', 'discord'),
	('epoch=2010-11-04T01:42:54.657Z', 'twitter'),
	('time=47, counter=16, node=0, epoch=0', 'mastodon'),
	('time=39, counter=8, node=16, tick=10ms, epoch=2014-09-01', 'sonyflake'),
	('sonyflake, node=15', 'time=39, counter=8, node=15, tick=10ms, epoch=2014-09-01'),
	('sonyflake, node=16, counter=8', 'time=39, node=16, counter=8, tick=10ms, epoch=2014-09-01'),
	('instagram, epoch=2026-01-01', 'time=40, node=13, counter=10, tick=1ms, epoch=2026-01-01'),
	('node=2, counter=20', 'time=41, node=2, counter=20, tick=1ms, epoch=2026-01-01'),
	('epoch=2024-02-29 12:00:00.5', 'time=41, node=10, counter=12, tick=1ms, epoch=2024-02-29T12:00:00.500Z'),
	('epoch=1970-01-02', 'time=41, node=10, counter=12, tick=1ms, epoch=1970-01-02'),
	('epoch=-1', 'time=41, node=10, counter=12, tick=1ms, epoch=1969-12-31T23:59:59.999Z');

SELECT is(typed::snowflake_layout::text, clean, to_json(left(typed, 60))::text) FROM spelling;

SET LOCAL timezone = 'Pacific/Chatham';
SET LOCAL datestyle = 'German, DMY';
SELECT is_empty('SELECT * FROM spelling WHERE typed::snowflake_layout::text <> clean',
	'TimeZone and DateStyle change nothing');
RESET datestyle;

SELECT throws_ok(format($$SELECT 'epoch=%s'::snowflake_layout$$, epoch), '22P02', NULL, epoch)
FROM unnest('{2026-01-011, 2026-01-01 00:00:00., 2026-01-01 00:00:60, 2026-01-01 00:00+01:60}'::text[]) AS epoch;

SELECT current_setting('server_version_num')::int >= 160000 AS has_soft_errors \gset
\if :has_soft_errors
SELECT ok(pg_input_is_valid('js53', 'snowflake_layout') AND NOT pg_input_is_valid('js54', 'snowflake_layout')
	AND NOT pg_input_is_valid('time=50', 'snowflake_layout'), 'input errors are soft');
\else
SELECT skip('soft errors need PostgreSQL 16');
\endif

SELECT ok('discord'::snowflake_layout = 'epoch=2015-01-01' AND NOT 'discord'::snowflake_layout = 'tsid', '=');
SELECT ok('discord'::snowflake_layout <> 'tsid' AND NOT 'tsid'::snowflake_layout <> 'tsid', '<>');
SELECT is(count(*), (SELECT count(DISTINCT clean) FROM spelling), 'layouts can be grouped')
FROM (SELECT DISTINCT typed::snowflake_layout FROM spelling) AS s;

CREATE TABLE published (layout snowflake_layout, id bigint, time timestamptz, within_ms int,
	node int, counter int, source text);
\copy published FROM 'test/data/published-ids.tsv' (FORMAT csv, DELIMITER E'\t', HEADER)

SELECT is(count(*), 7::bigint, 'the published IDs are loaded') FROM published;
SELECT ok(abs(extract(epoch FROM decoded.time - p.time)) * 1000 <= within_ms
		AND decoded.node = coalesce(p.node, decoded.node)
		AND decoded.counter = coalesce(p.counter, decoded.counter), source)
FROM published AS p, snowflake_parts(id, layout) AS decoded;

SELECT * FROM finish();
ROLLBACK;
