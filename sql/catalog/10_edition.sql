--
-- How the shared SQL reaches the edition that it is installed in
--
-- Two rules hold in sql/catalog, sql/partitions and sql/adopt.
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

CREATE FUNCTION snowflake_internal.layout_span(layout snowflake_layout,
	OUT first_time timestamptz, OUT last_time timestamptz)
	LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
BEGIN ATOMIC
	SELECT info.first_time, info.last_time FROM snowflake_layout_info(layout) AS info;
END;
COMMENT ON FUNCTION snowflake_internal.layout_span IS 'the times of a layout''s first and last IDs';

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
