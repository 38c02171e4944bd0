--
-- Range partitions of the ID, cut at times
--
-- Each cut is a function of the calendar alone, never of the previous cut or of
-- where a call began.  So neighbours meet exactly, within a call and between
-- calls.  A partition is known by its bounds; its name is only for people.
--

CREATE TYPE snowflake_internal.period AS (label text, starts timestamptz, ends timestamptz);
COMMENT ON TYPE snowflake_internal.period IS 'an hour, a day or a month';

-- Compared as text, because as intervals 30 days equal a month.
CREATE FUNCTION snowflake_internal.step_unit(step interval) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
	SET intervalstyle = postgres
AS $$
BEGIN
	CASE step::text
		WHEN '01:00:00' THEN RETURN 'hour';
		WHEN '1 day' THEN RETURN 'day';
		WHEN '1 mon' THEN RETURN 'month';
		ELSE RAISE invalid_parameter_value USING
			MESSAGE = format('cannot make partitions with a step of %s', step),
			HINT = 'Use ''1 hour'', ''1 day'' or ''1 month''.';
	END CASE;
END
$$;
COMMENT ON FUNCTION snowflake_internal.step_unit IS 'the calendar unit that a step means';

CREATE FUNCTION snowflake_internal.periods(start timestamptz, stop timestamptz, step interval)
	RETURNS snowflake_internal.period[]
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	max_periods CONSTANT integer := 10000;
	unit text := snowflake_internal.step_unit(step);
	pattern text := CASE unit
		WHEN 'month' THEN 'YYYY_MM' WHEN 'day' THEN 'YYYY_MM_DD' ELSE 'YYYY_MM_DD_HH24"z"' END;
	-- One step early: where midnight comes twice, PostgreSQL starts the day at the second.
	clock timestamp := date_trunc(unit, CASE unit
		WHEN 'hour' THEN start AT TIME ZONE 'UTC' ELSE start::timestamp END) - step;
	period snowflake_internal.period;
	periods snowflake_internal.period[] := '{}';
BEGIN
	IF NOT (isfinite(start) AND isfinite(stop) AND start <= stop) THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('cannot make partitions from %s to %s', start, stop),
			HINT = 'Pass two finite times, the earlier one first.';
	END IF;

	WHILE start < stop LOOP
		-- Hours are those of UTC, as local ones repeat when the clocks go back.
		period := CASE unit
			WHEN 'hour' THEN (to_char(clock, pattern),
				clock AT TIME ZONE 'UTC', (clock + step) AT TIME ZONE 'UTC')
			ELSE (to_char(clock, pattern), clock::timestamptz, (clock + step)::timestamptz)
		END;
		EXIT WHEN period.starts >= stop;
		IF period.ends > greatest(start, period.starts) THEN
			periods := periods || period;
		END IF;
		IF cardinality(periods) > max_periods THEN
			RAISE program_limit_exceeded USING
				MESSAGE = format('cannot make more than %s partitions in one call', max_periods),
				DETAIL = format('There are more %ss than that from %s to %s.', unit, start, stop),
				HINT = 'Use a longer step or a shorter span.';
		END IF;
		clock := clock + step;
	END LOOP;
	RETURN periods;
END
$$;
COMMENT ON FUNCTION snowflake_internal.periods IS 'the periods that cover a span of time';

CREATE FUNCTION snowflake_internal.period_ids(period snowflake_internal.period,
	layout snowflake_layout) RETURNS int8range
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	span record := snowflake_internal.layout_span(layout);
BEGIN
	IF period.ends <= span.first_time OR period.starts > span.last_time THEN
		RAISE datetime_field_overflow USING
			MESSAGE = format('snowflake layout "%s" has no IDs from %s to %s',
				layout, period.starts, period.ends),
			HINT = format('Use times from %s to %s, or another layout.', span.first_time, span.last_time);
	END IF;

	-- Past the end the bound is the largest ID, which an upper bound would leave out.
	RETURN int8range(snowflake_internal.bound(period.starts, layout),
		CASE WHEN period.ends <= span.last_time THEN snowflake_internal.bound(period.ends, layout) END);
END
$$;
COMMENT ON FUNCTION snowflake_internal.period_ids IS 'the IDs whose time is in a period';

CREATE FUNCTION snowflake_internal.require_id_ranges(tbl regclass, layout snowflake_layout)
	RETURNS void
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	key snowflake_internal.table_column := snowflake_internal.find_column(tbl, attname)
		FROM pg_partitioned_table JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
		WHERE partrelid = tbl AND partstrat = 'r' AND partnatts = 1;
BEGIN
	IF snowflake_internal.base_type(key.type) IS DISTINCT FROM 'bigint'::regtype THEN
		RAISE wrong_object_type USING
			MESSAGE = format('%s is not partitioned by ranges of one bigint column', tbl),
			HINT = 'Create the table with PARTITION BY RANGE (id).';
	END IF;

	IF snowflake_internal.layout_of(key) <> layout::text THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('%s does not take IDs in layout "%s"', snowflake_internal.describe(key), layout),
			HINT = format('Pass layout => %L.', snowflake_internal.layout_of(key));
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.require_id_ranges IS
	'refuse a table that is not partitioned by ranges of this layout''s IDs';

CREATE FUNCTION snowflake_internal.partition_ranges(tbl regclass)
	RETURNS TABLE (partition regclass, ids int8range)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- MINVALUE and MAXVALUE have no digits, and so become open ends.
	RETURN QUERY
	SELECT oid::regclass, int8range(substring(bounds[1] FROM '-?[0-9]+')::bigint,
		substring(bounds[2] FROM '-?[0-9]+')::bigint)
	FROM pg_inherits JOIN pg_class ON oid = inhrelid,
		regexp_match(pg_get_expr(relpartbound, 0), ' FROM (.*) TO (.*)') AS bounds
	WHERE inhparent = tbl AND bounds IS NOT NULL;
END
$$;
COMMENT ON FUNCTION snowflake_internal.partition_ranges IS
	'the IDs that each partition holds, the default partition aside';

CREATE FUNCTION snowflake_internal.partition_name(parent name, label text) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	max_bytes CONSTANT integer := current_setting('max_identifier_length');
	stem text := parent;
	suffix text := '_' || label;
BEGIN
	-- PostgreSQL would cut off the time.  The hash keeps like-named parents apart.
	IF octet_length(stem || suffix) > max_bytes THEN
		suffix := '_' || left(encode(sha256(convert_to(parent, 'UTF8')), 'hex'), 6) || suffix;
		WHILE octet_length(stem || suffix) > max_bytes LOOP
			stem := left(stem, -1);
		END LOOP;
	END IF;
	RETURN stem || suffix;
END
$$;
COMMENT ON FUNCTION snowflake_internal.partition_name IS 'the name for a period''s partition';

CREATE FUNCTION snowflake_internal.create_partition(tbl regclass, label text, ids int8range)
	RETURNS regclass
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	parent pg_class := c FROM pg_class AS c WHERE oid = tbl;
	partition text := format('%s.%I', parent.relnamespace::regnamespace,
		snowflake_internal.partition_name(parent.relname, label));
BEGIN
	IF to_regclass(partition) IS NOT NULL THEN
		RAISE duplicate_table USING
			MESSAGE = format('relation %s already exists, and is not the partition for that time', partition),
			HINT = format('Rename it, or attach it to %s for the IDs %s.', tbl, ids);
	END IF;

	EXECUTE format('CREATE TABLE %s PARTITION OF %s FOR VALUES FROM (%s) TO (%s)',
		partition, tbl, lower(ids), coalesce(upper(ids)::text, 'MAXVALUE'));

	-- Otherwise one call by a superuser would keep the owner from altering the table.
	IF pg_get_userbyid(parent.relowner) <> current_user THEN
		EXECUTE format('ALTER TABLE %s OWNER TO %s', partition, parent.relowner::regrole);
	END IF;
	RETURN partition;
END
$$;
COMMENT ON FUNCTION snowflake_internal.create_partition IS
	'make one partition, with its parent''s schema and owner';

CREATE FUNCTION snowflake_create_partitions(tbl regclass, start timestamptz, stop timestamptz,
	step interval, layout snowflake_layout DEFAULT 'default') RETURNS SETOF regclass
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	periods snowflake_internal.period[] := snowflake_internal.periods(start, stop, step);
	taken int8multirange;
	missing record;
BEGIN
	PERFORM snowflake_internal.require_id_ranges(tbl, layout);

	-- Concurrent calls take turns.  Queries and inserts carry on.
	EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', tbl);
	taken := coalesce(range_agg(ids), '{}') FROM snowflake_internal.partition_ranges(tbl);

	FOR missing IN
		SELECT period.*, ids
		FROM unnest(periods) AS period, snowflake_internal.period_ids(period, layout) AS ids
		WHERE NOT taken @> ids ORDER BY period.starts
	LOOP
		IF taken && missing.ids THEN
			RAISE invalid_object_definition USING
				MESSAGE = format('partition %s holds only part of the time from %s to %s',
					(SELECT partition FROM snowflake_internal.partition_ranges(tbl)
					 WHERE ids && missing.ids ORDER BY ids LIMIT 1),
					missing.starts, missing.ends),
				HINT = 'Use the step and the TimeZone setting that made the other partitions.';
		END IF;
		RETURN NEXT snowflake_internal.create_partition(tbl, missing.label, missing.ids);
	END LOOP;
EXCEPTION WHEN check_violation THEN
	RAISE check_violation USING
		MESSAGE = format('the default partition of %s holds rows from %s to %s',
			tbl, missing.starts, missing.ends),
		HINT = 'Detach the default partition, call again, and then insert its rows into the table.';
END
$$;
COMMENT ON FUNCTION snowflake_create_partitions(regclass, timestamptz, timestamptz, interval, snowflake_layout) IS
	'make the partitions that are missing for a span of time, and return them';
