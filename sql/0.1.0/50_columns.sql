--
-- Columns that hold IDs, as the catalogs describe them
--
-- Two rules hold from here to snowflake_create_partitions().
--
-- The code is PL/pgSQL with search_path pinned, so no user's object can stand
-- in for ours, and every name that it prints comes out qualified.  A
-- SQL-standard body would look for operators in the extension's schema, where
-- users may have put their own, and would tie pg_upgrade to today's catalogs.
--
-- It does not name the extension's schema, because PostgreSQL refuses to
-- substitute a name with quotes in it.  It reaches our public functions through
-- the three below, whose calls match exactly and are bound at installation.
--

CREATE FUNCTION snowflake_internal.next_id(layout snowflake_layout) RETURNS bigint
	LANGUAGE sql VOLATILE STRICT PARALLEL SAFE
	RETURN snowflake_nextval(layout);
COMMENT ON FUNCTION snowflake_internal.next_id IS 'snowflake_nextval(), wherever it is installed';

CREATE FUNCTION snowflake_internal.bound(moment timestamptz, layout snowflake_layout)
	RETURNS bigint
	LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
	RETURN snowflake_bound(moment, layout);
COMMENT ON FUNCTION snowflake_internal.bound IS 'snowflake_bound(), wherever it is installed';

CREATE FUNCTION snowflake_internal.life(layout snowflake_layout,
	OUT first_time timestamptz, OUT last_time timestamptz)
	LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
BEGIN ATOMIC
	SELECT info.first_time, info.last_time FROM snowflake_layout_info(layout) AS info;
END;
COMMENT ON FUNCTION snowflake_internal.life IS 'the times of a layout''s first and last IDs';

CREATE FUNCTION snowflake_internal.qualified(member text) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN format('%s.%s', extnamespace::regnamespace, member)
		FROM pg_extension WHERE extname = 'snowflake';
END
$$;
COMMENT ON FUNCTION snowflake_internal.qualified IS 'a name, in the extension''s schema';

CREATE TYPE snowflake_internal.table_column AS (
	rel regclass,
	attnum smallint,
	name name,
	type regtype,
	inherited boolean
);
COMMENT ON TYPE snowflake_internal.table_column IS 'a column of a table';

CREATE FUNCTION snowflake_internal.describe(col snowflake_internal.table_column) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN pg_describe_object('pg_class'::regclass, col.rel, col.attnum);
END
$$;
COMMENT ON FUNCTION snowflake_internal.describe(snowflake_internal.table_column) IS
	'a column, in words';

CREATE FUNCTION snowflake_internal.base_type(type regtype) RETURNS regtype
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN coalesce(
		(SELECT snowflake_internal.base_type(typbasetype) FROM pg_type
		 WHERE oid = type AND typtype = 'd'),
		type);
END
$$;
COMMENT ON FUNCTION snowflake_internal.base_type IS 'a type, with any domains taken off';

CREATE FUNCTION snowflake_internal.is_narrow(type regtype) RETURNS boolean
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN snowflake_internal.base_type(type) IN ('smallint'::regtype, 'integer'::regtype);
END
$$;
COMMENT ON FUNCTION snowflake_internal.is_narrow IS 'is this an integer type too small for an ID?';

CREATE FUNCTION snowflake_internal.default_for(layout snowflake_layout) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- Without the cast, a user's snowflake_nextval(text) would be the better match.
	RETURN snowflake_internal.qualified(CASE layout::text
		WHEN 'default' THEN 'snowflake_nextval()'
		ELSE format('snowflake_nextval(%L::%s)', layout, pg_typeof(layout))
	END);
END
$$;
COMMENT ON FUNCTION snowflake_internal.default_for IS 'the column default that issues IDs in a layout';

CREATE FUNCTION snowflake_internal.layout_of(col snowflake_internal.table_column) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	bare_call text := snowflake_internal.qualified('snowflake_nextval()')::regprocedure;
	expression text := pg_get_expr(adbin, adrelid)
		FROM pg_attrdef WHERE adrelid = col.rel AND adnum = col.attnum;
BEGIN
	RETURN CASE
		WHEN expression = bare_call THEN 'default'
		WHEN starts_with(expression, rtrim(bare_call, ')')) THEN
			substring(substr(expression, length(bare_call)) FROM '^(?:layout => )?''([^'']*)''::')
	END;
END
$$;
COMMENT ON FUNCTION snowflake_internal.layout_of IS
	'the layout in which a column''s default issues IDs, or null if it issues none';

CREATE FUNCTION snowflake_internal.find_column(tbl regclass, col name)
	RETURNS snowflake_internal.table_column
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN (attrelid, attnum, attname, atttypid, attinhcount > 0)::snowflake_internal.table_column
		FROM pg_attribute
		WHERE attrelid = tbl AND attname = col AND attnum > 0 AND NOT attisdropped;
END
$$;
COMMENT ON FUNCTION snowflake_internal.find_column IS 'the column that has this name, or null';

CREATE FUNCTION snowflake_internal.column_tree(root snowflake_internal.table_column)
	RETURNS SETOF snowflake_internal.table_column
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE tree(rel) AS (
		SELECT root.rel::oid
		UNION
		SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.rel
	)
	SELECT col.* FROM tree, snowflake_internal.find_column(tree.rel, root.name) AS col;
END
$$;
COMMENT ON FUNCTION snowflake_internal.column_tree IS
	'a column, and its copies in partitions and child tables';

CREATE FUNCTION snowflake_internal.linked_columns(key snowflake_internal.table_column)
	RETURNS SETOF snowflake_internal.table_column
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE linked AS (
		SELECT (key).*
		UNION	-- which ends cycles
		SELECT col.*
		FROM linked, LATERAL (
			SELECT conrelid, attname
			FROM pg_constraint, unnest(conkey, confkey) AS pair(own, referenced), pg_attribute
			WHERE confrelid = linked.rel AND pair.referenced = linked.attnum
				AND attrelid = conrelid AND attnum = pair.own
			UNION ALL
			SELECT inhrelid, linked.name FROM pg_inherits WHERE inhparent = linked.rel
			UNION ALL
			-- An inherited column can be widened only from the top.
			SELECT inhparent, linked.name FROM pg_inherits
			WHERE inhrelid = linked.rel AND snowflake_internal.is_narrow(linked.type)
		) AS link(rel, name), snowflake_internal.find_column(link.rel, link.name) AS col
		WHERE col.rel IS NOT NULL
	)
	SELECT * FROM linked ORDER BY rel <> key.rel, rel::text COLLATE "C", attnum;
END
$$;
COMMENT ON FUNCTION snowflake_internal.linked_columns IS
	'a column, and all that foreign keys and inheritance tie to it';

