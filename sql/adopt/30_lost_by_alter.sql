--
-- What ALTER TABLE forgets when it changes a column's type
--
-- It makes a partition's indexes afresh from the parent's, so they lose their
-- names and settings, and the partition its replica identity.  It also drops
-- statistics targets and, in some releases, hands statistics objects to the
-- caller.  These functions read all that beforehand.
--

CREATE FUNCTION snowflake_internal.rename_index_copy(parent_index regclass, partition regclass,
	name name) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	copy regclass := indexrelid FROM pg_inherits JOIN pg_index ON indexrelid = inhrelid
		WHERE inhparent = parent_index AND indrelid = partition;
	holder regclass := to_regclass(format('%s.%I', relnamespace::regnamespace, name))
		FROM pg_class WHERE oid = partition;
BEGIN
	IF holder = copy THEN
		RETURN;
	END IF;

	-- Only another new copy can have taken the name, and its own turn will come.
	IF holder IS NOT NULL THEN
		EXECUTE format('ALTER INDEX %s RENAME TO %I', holder, 'snowflake_' || holder::oid);
	END IF;
	EXECUTE format('ALTER INDEX %s RENAME TO %I', copy, name);
END
$$;
COMMENT ON FUNCTION snowflake_internal.rename_index_copy IS
	'name a partition''s copy of an index, whatever PostgreSQL has called it';

CREATE FUNCTION snowflake_internal.rebuilt_indexes(columns snowflake_internal.table_column[])
	RETURNS SETOF regclass
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT DISTINCT indexrelid::regclass
	FROM unnest(columns) AS col JOIN pg_index ON indrelid = col.rel
	WHERE col.attnum = ANY (indkey) OR EXISTS (
		SELECT FROM pg_depend
		WHERE classid = 'pg_class'::regclass AND objid = indexrelid
			AND refclassid = 'pg_class'::regclass AND refobjid = col.rel AND refobjsubid = col.attnum);
END
$$;
COMMENT ON FUNCTION snowflake_internal.rebuilt_indexes IS 'the indexes that use any of these columns';

CREATE FUNCTION snowflake_internal.restore_rebuilt_index(index regclass) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT statement
	FROM pg_index
		JOIN pg_inherits ON inhrelid = indexrelid
		JOIN pg_class AS copy ON copy.oid = inhrelid
		JOIN pg_class AS parent ON parent.oid = inhparent,
		unnest(ARRAY[
			format('SELECT snowflake_internal.rename_index_copy(%L, %L, %L)',
				inhparent::regclass, indrelid::regclass, copy.relname),
			CASE WHEN copy.relkind = 'i' AND copy.reloptions IS DISTINCT FROM parent.reloptions THEN
				format('ALTER INDEX %s SET ', index) || snowflake_internal.option_list(copy.reloptions) END
		]) AS statement
	WHERE indexrelid = index AND statement IS NOT NULL;

	RETURN QUERY SELECT snowflake_internal.restore_index_settings(index);
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore_rebuilt_index IS
	'the statements that finish an index that ALTER TABLE has rebuilt, once its parent is finished';

CREATE FUNCTION snowflake_internal.restore_forgotten(columns snowflake_internal.table_column[])
	RETURNS TABLE (subject text, statement text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	index regclass;
BEGIN
	FOR index IN
		SELECT rebuilt FROM snowflake_internal.rebuilt_indexes(columns) AS rebuilt
		ORDER BY (SELECT count(*) FROM pg_partition_ancestors(rebuilt)), rebuilt::text COLLATE "C"
	LOOP
		RETURN QUERY SELECT format('index %s', index), snowflake_internal.restore_rebuilt_index(index);
	END LOOP;

	RETURN QUERY
	SELECT pg_describe_object(s.tableoid, s.oid, 0),
		format('ALTER STATISTICS %s.%I %s', stxnamespace::regnamespace, stxname, setting)
	FROM pg_statistic_ext AS s,
		unnest(ARRAY['SET STATISTICS ' || nullif(stxstattarget, -1), 'OWNER TO ' || stxowner::regrole]) AS setting
	WHERE setting IS NOT NULL AND EXISTS (
		SELECT FROM unnest(columns) AS col
			JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = col.rel AND refobjsubid = col.attnum
		WHERE classid = s.tableoid AND objid = s.oid)
	ORDER BY stxnamespace, stxname, setting COLLATE "C" DESC;
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore_forgotten IS
	'the statements that put back what a change of these columns'' type loses';
