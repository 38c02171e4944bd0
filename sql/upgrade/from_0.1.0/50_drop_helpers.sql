--
-- Drop the private helpers that are not C, and their types: all are made anew
--

DO $$
DECLARE
	caller_path pg_catalog.text := pg_catalog.current_setting('search_path');
	kind pg_catalog.text;
	names pg_catalog.text;
BEGIN
	PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
	FOR kind, names IN
		SELECT object.type, string_agg(object.identity, ', ')
		FROM pg_extension AS extension
			JOIN pg_depend ON refclassid = extension.tableoid AND refobjid = extension.oid,
			pg_identify_object(classid, objid, 0) AS object
		WHERE extname = 'snowflake' AND deptype = 'e' AND object.schema = 'snowflake_internal'
			AND (classid, objid) IN (
				SELECT p.tableoid, p.oid FROM pg_proc AS p JOIN pg_language AS l ON l.oid = prolang
				WHERE lanname <> 'c'
				UNION ALL
				SELECT tableoid, oid FROM pg_type WHERE typtype = 'c')
		GROUP BY 1 ORDER BY 1
	LOOP
		EXECUTE format('DROP %s %s', kind, names);
	END LOOP;
	PERFORM set_config('search_path', caller_path, true);
END
$$;
