-- snowflake_create_partitions().  Its errors are in test/sql/table_errors.sql.
BEGIN;
SELECT no_plan();
SET LOCAL timezone = 'UTC';

-- Each partition's name and length, if it starts where the one before it ends.
CREATE FUNCTION pg_temp.spans(tbl regclass, layout snowflake_layout DEFAULT 'default') RETURNS text[]
BEGIN ATOMIC
	SELECT array_agg(span ORDER BY low) FROM (
		SELECT low, CASE WHEN low <> lag(high) OVER (ORDER BY low) THEN 'gap' ELSE
			relname || ' ' || extract(epoch FROM snowflake_time(high, layout) - snowflake_time(low, layout))::float8 / 3600 END
		FROM pg_inherits JOIN pg_class ON oid = inhrelid,
			regexp_match(pg_get_expr(relpartbound, oid), '(\d+)\D+(\d+)') AS m,
			LATERAL (SELECT m[1]::bigint, m[2]::bigint) AS bounds(low, high)
		WHERE inhparent = tbl) AS spans(low, span);
END;

CREATE FUNCTION pg_temp.cut(zone text, start text, stop text, step interval,
	layout snowflake_layout DEFAULT 'default') RETURNS text[] LANGUAGE plpgsql SET timezone = 'UTC' AS $$
DECLARE
	spans text[];
BEGIN
	PERFORM set_config('timezone', zone, true);
	CREATE TABLE p (id bigint) PARTITION BY RANGE (id);
	PERFORM snowflake_create_partitions('p', start::timestamptz, stop::timestamptz, step, layout);
	spans := pg_temp.spans('p', layout);
	DROP TABLE p;
	RETURN spans;
END
$$;

SELECT is(pg_temp.cut('UTC', '2028-01-31 12:00', '2028-03-01 00:00:00.000001', '1 month'),
	'{p_2028_01 744,p_2028_02 696,p_2028_03 744}', 'whole months that cover the span');
SELECT is(pg_temp.cut('UTC', '2026-03-01', '2026-03-03', '1 day'),
	'{p_2026_03_01 24,p_2026_03_02 24}', 'the stop is left out');
SELECT is(pg_temp.cut('UTC', '2026-03-01 12:00', '2026-03-01 12:00', '1 day'), NULL, 'an empty span');

-- These dates are past, so no change in the law can move them.
SELECT is(pg_temp.cut('Europe/Berlin', '2024-03-30', '2024-04-02', '1 day', 'twitter'),
	'{p_2024_03_30 24,p_2024_03_31 23,p_2024_04_01 24}', 'a short day');
SELECT is(pg_temp.cut('Europe/Berlin', '2024-10-26', '2024-10-29', '1 day', 'twitter'),
	'{p_2024_10_26 24,p_2024_10_27 25,p_2024_10_28 24}', 'a long day');
SELECT is(pg_temp.cut('Europe/Berlin', '2024-03-01', '2024-05-01', '1 month', 'twitter'),
	'{p_2024_03 743,p_2024_04 720}', 'a short month');
SELECT is(pg_temp.cut('Europe/Berlin', '2024-10-27 01:00', '2024-10-27 03:00', '1 hour', 'twitter'),
	'{p_2024_10_26_23z 1,p_2024_10_27_00z 1,p_2024_10_27_01z 1}', 'an hour that comes twice');
SELECT is(pg_temp.cut('Europe/Berlin', '2024-03-31 01:00', '2024-03-31 04:00', '1 hour', 'twitter'),
	'{p_2024_03_31_00z 1,p_2024_03_31_01z 1}', 'an hour that never comes');
SELECT is(pg_temp.cut('America/Sao_Paulo', '2018-11-03', '2018-11-06', '1 day', 'twitter'),
	'{p_2018_11_03 24,p_2018_11_04 23,p_2018_11_05 24}', 'a day with no midnight');
SELECT is(pg_temp.cut('America/Havana', '2023-11-05 00:30-04', '2023-11-06', '1 day', 'twitter'),
	'{p_2023_11_04 25,p_2023_11_05 24}', 'a start between two midnights is covered');
SELECT is(pg_temp.cut('Pacific/Apia', '2011-12-29', '2012-01-01', '1 day', 'twitter'),
	'{p_2011_12_29 24,p_2011_12_31 24}', 'a day that never came');
SELECT is(pg_temp.cut('Asia/Tokyo', '2026-01-01', '2026-01-03', '1 day'),
	'{p_2026_01_01 15,p_2026_01_02 24}', 'the day of the epoch');

CREATE TABLE log (id bigint PRIMARY KEY DEFAULT snowflake_nextval()) PARTITION BY RANGE (id);
CREATE TABLE log_rest PARTITION OF log DEFAULT;
CREATE TABLE log_old PARTITION OF log FOR VALUES FROM (MINVALUE) TO (snowflake_bound('2026-03-02'));
SELECT results_eq($$SELECT snowflake_create_partitions('log', '2026-03-03', '2026-03-04', '1 day')::text$$,
	ARRAY['log_2026_03_03'], 'it returns what it made');
ALTER TABLE log_2026_03_03 RENAME TO log_renamed;
SELECT results_eq($$SELECT snowflake_create_partitions('log', '2026-03-01', '2026-03-05', '1 day')::text$$,
	ARRAY['log_2026_03_02', 'log_2026_03_04'], 'and skips what exists, under any name');
SELECT is_empty($$SELECT snowflake_create_partitions('log', '2026-03-01', '2026-03-05', '1 hour')$$,
	'or in any size');
SELECT results_eq($$INSERT INTO log VALUES (snowflake_make('2026-03-03 23:59:59.999', 1023, 4095)),
	(snowflake_make('2026-03-04', 0, 0)) RETURNING tableoid::regclass::text$$,
	ARRAY['log_renamed', 'log_2026_03_04'], 'neighbouring IDs fall on either side of midnight');
SELECT results_eq($$SELECT snowflake_create_partitions('log', '2095-09-01', '2095-10-01', '1 month')::text$$,
	ARRAY['log_2095_09'], 'the layout''s last month');
SELECT results_eq($$INSERT INTO log VALUES (9223372036854775807) RETURNING tableoid::regclass::text$$,
	ARRAY['log_2095_09'], 'holds its last ID');

-- One wide partition, so that the limit is reached without making 10,000 tables.
CREATE TABLE covered (id bigint) PARTITION BY RANGE (id);
CREATE TABLE covered_all PARTITION OF covered FOR VALUES FROM (-5) TO (MAXVALUE);
\set hours 'SELECT snowflake_create_partitions(''covered'', ''2026-01-01'', timestamptz ''2026-01-01'' + interval ''%s hours'', ''1 hour'')'
SELECT is_empty(format(:'hours', 10000), '10,000 periods are allowed');
SELECT throws_ok(format(:'hours', 10001), '54000', NULL, 'one more is not');

CREATE ROLE partition_owner;
CREATE SCHEMA "My ""Data""" AUTHORIZATION partition_owner;
SET LOCAL ROLE partition_owner;
CREATE TABLE "My ""Data"""."It's; %s" (id bigint) PARTITION BY RANGE (id);
\set odd '''"My ""Data"""."It''''s; %s"'''
SELECT is(snowflake_create_partitions(:odd, '2026-03-01', '2026-03-02', '1 day')::text,
	'"My ""Data"""."It''s; %s_2026_03_01"', 'an owner''s table, with awkward names');
RESET ROLE;
SELECT snowflake_create_partitions(:odd, '2026-03-02', '2026-03-03', '1 day')::oid AS made \gset
SELECT is(relowner::regrole::text, 'partition_owner', 'a superuser''s call leaves it all the owner''s')
FROM pg_class WHERE oid = :made;

SELECT repeat('é', 30) || 'a' AS long_a, repeat('é', 30) || 'b' AS long_b \gset
CREATE TABLE :"long_a" (id bigint) PARTITION BY RANGE (id);
CREATE TABLE :"long_b" (id bigint) PARTITION BY RANGE (id);
SELECT is(count(*) FILTER (WHERE made::text ~ 'é_[0-9a-f]{6}_2026_03_0[12]"$'), 4::bigint,
	'long names are cut between characters, and keep their time')
FROM unnest(ARRAY[:'long_a', :'long_b']::regclass[]) AS tbl,
	snowflake_create_partitions(tbl, '2026-03-01', '2026-03-03', '1 day') AS made;

SET LOCAL datestyle = 'SQL, DMY';
SET LOCAL intervalstyle = 'iso_8601';
SELECT is(pg_temp.cut('UTC', '2026-03-01', '2026-03-02', '1 day'), '{p_2026_03_01 24}', 'output styles do not matter');

SELECT * FROM finish();
ROLLBACK;
