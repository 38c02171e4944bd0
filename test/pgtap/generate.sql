-- The generators, in one connection.  The server's node is 37.
BEGIN;
SELECT plan(14);

CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_nextval(), n serial);
INSERT INTO t SELECT FROM generate_series(1, 10000);

\if :portable
SELECT skip('lastval() is undisturbed only in the C extension');
\else
SELECT is(lastval(), 10000::bigint, 'lastval() is undisturbed');
\endif
SELECT is((SELECT array_agg(DISTINCT snowflake_node(id)) FROM t), '{37}', 'IDs carry the node');
SELECT is(snowflake_currval(), (SELECT max(id) FROM t), 'currval is the last ID');
SELECT is_empty($$
	SELECT FROM t GROUP BY snowflake_time(id)
	HAVING max(snowflake_counter(id)) + 1 <> count(*) AND min(id) > (SELECT min(id) FROM t)$$,
	'the counter restarts at 0 in each millisecond');

CREATE TABLE batch AS
	SELECT * FROM snowflake_nextvals(10000) WITH ORDINALITY AS b (id, n);
SELECT results_eq('SELECT n FROM batch ORDER BY id', 'SELECT generate_series(1::bigint, 10000)',
	'a batch has n ascending IDs');
SELECT is(snowflake_currval(), (SELECT max(id) FROM batch), 'currval follows a batch');
SELECT cmp_ok(snowflake_nextval(), '>', (SELECT max(id) FROM batch), 'and so does the next ID');
SELECT is_empty('SELECT snowflake_nextvals(0)', 'a batch can be empty');
SELECT is((SELECT count(*) FROM (SELECT snowflake_nextvals(9223372036854775807) LIMIT 3) AS s),
	3::bigint, 'a batch streams');
SELECT results_eq($$
	SELECT count(DISTINCT id)::int, array_agg(DISTINCT snowflake_node(id, 'sonyflake'))
	FROM snowflake_nextvals(600, 'sonyflake', 65535) AS id$$,
	$$VALUES (600, '{65535}'::int[])$$, 'a batch counts in the counter, wherever that lies');

SELECT is(snowflake_node(snowflake_nextval('instagram', 5), 'instagram'), 5, 'a logical shard');
SELECT is(snowflake_node(snowflake_nextval('instagram'), 'instagram'), 37, 'does not stick');
SELECT ok(id::float8::bigint = id, 'a js53 ID survives a double') FROM snowflake_nextval('js53', 15) AS id;
SELECT is_empty($$
	SELECT name FROM snowflake_presets,
		snowflake_time(snowflake_nextval(name::snowflake_layout, 0), name::snowflake_layout) AS time
	WHERE now() < last_time AND time NOT BETWEEN now() - tick AND clock_timestamp()$$,
	'every preset that has not run out issues the true time');

SELECT * FROM finish();
ROLLBACK;
