-- Seeded random queries give the same rows with the time rewrite on and off.
--
-- Each query runs on "clean" tables with the rewrite off, and with it on, both there and on "dirty"
-- tables that also hold IDs which the decoder refuses.
-- C only: it tests the planner hooks.
BEGIN;
SELECT plan(13);
SELECT setseed(0.5) \gset
SET LOCAL jit = off;

CREATE FUNCTION pick(VARIADIC choices anycompatiblearray) RETURNS anycompatible LANGUAGE sql
	AS 'SELECT choices[1 + floor(random() * cardinality(choices))::integer]';

CREATE TABLE layouts AS
	SELECT n, layout, info.*
	FROM unnest('{default, js53, sonyflake, "time=26, node=1, counter=1, tick=1s, epoch=1969-01-01"}'::snowflake_layout[])
			WITH ORDINALITY u (layout, n),
		snowflake_layout_info(layout) info;

-- Where the rows cluster: both ends of each layout, a midnight, and New York's changes of clock.
CREATE TABLE moments AS
	SELECT n, at + step * tick AS at
	FROM layouts,
		unnest(ARRAY[first_time, last_time, date_trunc('day', first_time + '40 days', 'America/New_York'),
			'2026-03-08 07:30+00', '2026-11-01 05:30+00', '2026-11-01 06:30+00']) at,
		generate_series(-1, 1) step;

CREATE SCHEMA clean;
CREATE SCHEMA dirty;
CREATE ROLE regress_time_reader;
DO $$
DECLARE
	l record;
	place text;
BEGIN
	FOR l IN TABLE layouts LOOP
		FOREACH place IN ARRAY '{clean,dirty}'::text[] LOOP
			EXECUTE format($sql$
				-- The first and last ID of each tick, and a null.
				CREATE TABLE %1$s.plain%2$s AS
					SELECT snowflake_bound(at, %3$L) + low AS id, (extract(epoch FROM at) * 1000 %% 3)::integer AS kind
					FROM moments JOIN layouts USING (n), unnest(ARRAY[0, (1::bigint << node_bits + counter_bits) - 1]) low
					WHERE n = %2$s AND at BETWEEN first_time AND last_time
					UNION SELECT NULL, 1;
				INSERT INTO %1$s.plain%2$s
					SELECT id, NULL FROM unnest(ARRAY[-1, -9223372036854775808, %4$s + 1.0, 9223372036854775807]) id
					WHERE %1$L = 'dirty' AND id NOT BETWEEN 0 AND %4$s AND id <= 9223372036854775807;
				CREATE UNIQUE INDEX ON %1$s.plain%2$s (id);

				CREATE TABLE %1$s.parted%2$s (id bigint UNIQUE, kind integer) PARTITION BY RANGE (id);
				CREATE TABLE %1$s.low%2$s PARTITION OF %1$s.parted%2$s FOR VALUES FROM (MINVALUE) TO (%5$s);
				CREATE TABLE %1$s.high%2$s PARTITION OF %1$s.parted%2$s FOR VALUES FROM (%5$s) TO (%4$s);
				CREATE TABLE %1$s.rest%2$s PARTITION OF %1$s.parted%2$s DEFAULT;
				INSERT INTO %1$s.parted%2$s TABLE %1$s.plain%2$s;

				CREATE TABLE %1$s.secured%2$s AS TABLE %1$s.plain%2$s;
				CREATE INDEX ON %1$s.secured%2$s (id);
				ALTER TABLE %1$s.secured%2$s ENABLE ROW LEVEL SECURITY;
				CREATE POLICY visible ON %1$s.secured%2$s USING (kind IS DISTINCT FROM 2);
				$sql$, place, l.n, l.layout, l.max_id, snowflake_bound(l.first_time + l.tick, l.layout));
		END LOOP;
	END LOOP;
END
$$;
GRANT USAGE ON SCHEMA clean, dirty TO PUBLIC;
GRANT ALL ON ALL TABLES IN SCHEMA public, clean, dirty TO PUBLIC;

CREATE FUNCTION random_time(layout bigint) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	at timestamptz := pick(VARIADIC ARRAY(SELECT m.at FROM moments m WHERE n = layout))
		+ pick(0, 0, 0, 1, -1, 500, 999, -999) * interval '1 us';
BEGIN
	IF random() < 0.15 THEN
		RETURN pick('NULL::timestamptz', '(SELECT NULL::date)', $t$timestamptz 'infinity'$t$,
			$t$timestamptz '-infinity'$t$, $t$date 'infinity'$t$, $t$timestamp '-infinity'$t$,
			$t$timestamptz '294276-12-31 23:59:59.999999+00'$t$, $t$timestamptz '4714-11-24 00:00+00 BC'$t$,
			-- These have no timestamptz, in one time zone or in all.
			$t$timestamp '294276-12-31 23:59:59'$t$, $t$timestamp '4714-11-24 00:00 BC'$t$,
			$t$date '5874897-12-31'$t$, $t$date '4714-11-24 BC'$t$);
	END IF;
	RETURN format(pick('timestamptz %L', 'timestamptz %L', 'timestamp %L', 'date %L',
		'(SELECT timestamptz %L)', '(now() - now() + timestamptz %L)'), at);
END
$$;

-- A condition on @, which stands for the decoded time.  It may compare that with "other".
CREATE FUNCTION random_condition(layout bigint, other text, depth integer DEFAULT 2, negated boolean DEFAULT false)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	-- What is left after NOT is pushed down must not be <>, which is not rewritten.
	op text := pick('<', '<=', '>=', '>', CASE WHEN negated THEN '<>' ELSE '=' END);
	negate boolean := random() < 0.25;
	at text := CASE WHEN other IS NOT NULL AND op NOT IN ('=', '<>') AND random() < 0.6 THEN other ELSE random_time(layout) END;
BEGIN
	IF depth > 0 AND random() < 0.4 THEN
		RETURN format(pick('%s (%s AND %s)', '%s (%s OR %s)', '%s (%s OR e.kind = 0 AND %s)'),
			CASE WHEN negate THEN 'NOT' END,
			random_condition(layout, other, depth - 1, negated <> negate),
			random_condition(layout, other, depth - 1, negated <> negate));
	END IF;
	RETURN format(pick('@ %1$s %2$s', '@ %1$s %2$s', '%2$s %1$s @', '@ BETWEEN %2$s AND %3$s',
		'@ BETWEEN SYMMETRIC %2$s AND %3$s', '@ NOT BETWEEN %2$s AND %3$s'), op, at, random_time(layout));
END
$$;

CREATE FUNCTION rows_of(query text, place text, rewrite boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	result text;
BEGIN
	PERFORM set_config('snowflake.enable_time_rewrite', rewrite::text, true);
	EXECUTE format('WITH q AS (%s) SELECT string_agg(q::text, '' '' ORDER BY q::text) FROM q',
		replace(query, '#', place)) INTO result;
	RETURN result;
END
$$;

-- In a shape, %1$s is a condition, %2$s the number of a layout, %3$s the decoder's call and # the schema.
-- On dirty tables a decoder that was left in the plan raises an error, so each shape proves its rewrite.
CREATE FUNCTION agrees(name text, shape text, other text DEFAULT NULL, decoded text DEFAULT NULL,
	places text[] DEFAULT '{clean,dirty}') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	l record;
	decoder text;
	query text;
	expected text;
	place text;
	answers text[];
BEGIN
	FOR l IN SELECT layouts.* FROM layouts, generate_series(1, 30) LOOP
		PERFORM set_config('timezone', pick('UTC', 'America/New_York', 'Asia/Kolkata'), true),
			set_config('enable_seqscan', pick('on', 'off'), true);
		decoder := format('snowflake_time(e.id, %L)', l.layout);
		query := format(shape, replace(random_condition(l.n, other), '@', coalesce(decoded, decoder)), l.n, decoder);
		expected := rows_of(query, 'clean', false);
		answers := answers || expected;
		FOREACH place IN ARRAY places LOOP
			IF rows_of(query, place, true) IS DISTINCT FROM expected THEN
				RETURN fail(name) || E'\n' || diag(format('in %s, time zone %s: %s', place, current_setting('timezone'), query));
			END IF;
		END LOOP;
	END LOOP;
	-- Agreement means little unless the answers vary.
	RETURN cmp_ok((SELECT count(DISTINCT a) FROM unnest(answers) a), '>=', 30::bigint, name);
END
$$;

SELECT agrees('a table', 'SELECT id FROM #.plain%2$s e WHERE %1$s');
SELECT agrees('partitions', 'SELECT id FROM #.parted%2$s e WHERE %1$s');
SELECT agrees('UPDATE', 'UPDATE #.parted%2$s e SET kind = kind WHERE %1$s RETURNING id');
SELECT agrees('UNION ALL', 'SELECT id FROM (TABLE #.plain%2$s UNION ALL TABLE #.parted%2$s) e WHERE %1$s');
SELECT agrees('UNION ALL with a time column', $$
	SELECT id FROM (SELECT kind, id / 2 AS half, %3$s AS at, id FROM #.plain%2$s e
		UNION ALL SELECT kind, id, %3$s, id FROM #.parted%2$s e) e WHERE %1$s$$, decoded => 'e.at');

\set few '(SELECT at FROM moments WHERE n = %2$s ORDER BY at OFFSET 4 LIMIT 3) m'
SELECT agrees('an inner join', format('SELECT at, id FROM %s JOIN #.parted%%2$s e ON %%1$s', :'few'), 'm.at');
SELECT agrees('the nullable side of an outer join',
	format('SELECT at, id FROM %s LEFT JOIN #.plain%%2$s e ON %%1$s', :'few'), 'm.at');
SELECT agrees('the preserved side of an outer join',
	format('SELECT at, id FROM #.plain%%2$s e LEFT JOIN %s ON %%1$s', :'few'), 'm.at', places => '{clean}');
SELECT agrees('above outer joins', $$
	SELECT a.id, e.id, b.id FROM clean.plain%2$s a
		LEFT JOIN (TABLE #.plain%2$s UNION ALL TABLE #.low%2$s) e ON e.id = a.id AND a.kind > 0
		LEFT JOIN clean.parted%2$s b ON b.id = e.id
	WHERE %1$s OR a.kind = 0$$);
SELECT agrees('a full join',
	'SELECT a.id, e.id FROM #.low%2$s a FULL JOIN #.plain%2$s e ON e.id = a.id AND %1$s'
		' WHERE a.id IS NOT NULL OR %1$s', places => '{clean}');
SELECT agrees('an antijoin',
	format('SELECT at FROM moments m WHERE n = %%2$s AND NOT EXISTS (SELECT FROM #.plain%%2$s e WHERE %%1$s)'), 'm.at');
SELECT agrees('a condition whose nulls are visible',
	'SELECT id, %1$s FROM #.plain%2$s e WHERE (%1$s) IS NOT NULL', places => '{clean}');

SET LOCAL ROLE regress_time_reader;
SELECT agrees('row security', 'SELECT id FROM #.secured%2$s e WHERE %1$s');
RESET ROLE;

SELECT * FROM finish();
ROLLBACK;
