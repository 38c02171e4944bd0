--
-- Whether a table has room for new IDs
--
-- Every later ID is larger than the next one, so a column whose values all lie
-- below that can never meet a duplicate.  The answer lasts only while the
-- caller holds the table's lock.
--

CREATE FUNCTION snowflake_internal.largest_value(key snowflake_internal.table_column,
	dry_run boolean) RETURNS bigint
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- Policies bind an owner only under FORCE.  Behind the lock, nobody sees it lifted.
	unforce boolean := row_security_active(key.rel) AND NOT dry_run;
	largest bigint;
BEGIN
	IF unforce THEN
		EXECUTE format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', key.rel);
	END IF;
	EXECUTE format('SELECT max(%I) FROM %s', key.name, key.rel) INTO largest;
	IF unforce THEN
		EXECUTE format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', key.rel);
	END IF;
	RETURN largest;
END
$$;
COMMENT ON FUNCTION snowflake_internal.largest_value IS
	'the largest value in a column; in a dry run, the largest that policies let the caller see';

CREATE FUNCTION snowflake_internal.require_below(key snowflake_internal.table_column,
	largest bigint, next_id bigint, layout snowflake_layout) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	IF largest >= next_id THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('%s holds a value that is not below the next snowflake ID',
				snowflake_internal.describe(key)),
			DETAIL = format('It holds %s, and the next ID in layout "%s" is %s.', largest, layout, next_id),
			-- Advancing moves the whole server's IDs off the clock, so suggest only a short way.
			HINT = CASE WHEN largest < snowflake_internal.bound(clock_timestamp() + '1 hour', layout)
				THEN format('The value is less than an hour ahead. Wait, or run as a superuser: SELECT %s(%s, %L::%s);',
					snowflake_internal.qualified('snowflake_advance'), largest, layout, pg_typeof(layout))
				ELSE 'Pass the layout that made the values, such as ''instagram'' or ''pgedge'', '
					'or one with an earlier epoch.'
			END;
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.require_below IS
	'refuse a column that holds a value that new IDs could repeat';

CREATE FUNCTION snowflake_internal.admits(condition text, col name, id bigint) RETURNS boolean
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	admitted boolean;
BEGIN
	-- Two IDs, to catch a table that keeps to odd or even numbers.
	EXECUTE format('SELECT bool_and((%s) IS NOT FALSE) FROM (VALUES ($1), ($1 + 1)) AS new_row(%I)',
		condition, col) INTO admitted USING id;
	RETURN admitted;
EXCEPTION
	WHEN check_violation OR data_exception THEN
		RETURN false;
	-- It may only be that a function in it needs the caller's search_path.
	WHEN syntax_error_or_access_rule_violation THEN
		RETURN true;
END
$$;
COMMENT ON FUNCTION snowflake_internal.admits IS
	'false if a condition on one column is known to reject IDs like this one';

CREATE FUNCTION snowflake_internal.require_admitted(key snowflake_internal.table_column, id bigint)
	RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	rule record;
BEGIN
	FOR rule IN
		SELECT pg_describe_object(tableoid, oid, 0) AS subject, pg_get_expr(conbin, conrelid) AS condition
		FROM pg_constraint WHERE conrelid = key.rel AND contype = 'c' AND conkey = ARRAY[key.attnum]
		UNION ALL
		SELECT format('domain %s', key.type), format('%I::%s IS NOT NULL', key.name, key.type)
		FROM pg_type WHERE oid = key.type AND typtype = 'd'
	LOOP
		IF NOT snowflake_internal.admits(rule.condition, key.name, id) THEN
			RAISE check_violation USING
				MESSAGE = format('cannot adopt %s because of %s', snowflake_internal.describe(key), rule.subject),
				DETAIL = format('It would reject new IDs, which go on from %s.', id),
				HINT = 'Drop the constraint, or change it to admit any positive bigint.';
		END IF;
	END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.require_admitted IS
	'refuse a column whose own constraints would reject new IDs';

-- Only a warning, as partitions may as well be made after the call as before.
CREATE FUNCTION snowflake_internal.warn_if_no_partition(key snowflake_internal.table_column, id bigint)
	RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	PERFORM FROM pg_partitioned_table
	WHERE partrelid = key.rel AND partstrat = 'r' AND partnatts = 1 AND partattrs[0] = key.attnum
		AND partdefid = 0;
	IF FOUND AND NOT EXISTS (
		SELECT FROM pg_inherits WHERE inhparent = key.rel
			AND snowflake_internal.admits(pg_get_partition_constraintdef(inhrelid), key.name, id))
	THEN
		RAISE WARNING USING
			MESSAGE = format('table %s has no partition for new snowflake IDs', key.rel),
			HINT = 'Inserts will fail until you make one with snowflake_create_partitions().';
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.warn_if_no_partition IS
	'warn if a table is partitioned by ranges of the column, and none holds this ID';

CREATE FUNCTION snowflake_internal.require_room(key snowflake_internal.table_column,
	layout snowflake_layout, dry_run boolean) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	largest bigint := snowflake_internal.largest_value(key, dry_run);
	-- This also shows that the server can issue IDs, before inserts depend on it.
	next_id bigint := snowflake_internal.next_id(layout);
BEGIN
	PERFORM snowflake_internal.require_below(key, largest, next_id, layout);
	PERFORM snowflake_internal.require_admitted(key, next_id);
	PERFORM snowflake_internal.warn_if_no_partition(key, next_id);
END
$$;
COMMENT ON FUNCTION snowflake_internal.require_room IS
	'refuse a column into which new IDs could not be inserted';
