-- What the pgTAP files on adoption share.
SET LOCAL client_min_messages = error;

CREATE FUNCTION pg_temp.default_of(tbl regclass) RETURNS text
	-- The portable edition prints one cast more.
	RETURN (SELECT regexp_replace(pg_get_expr(adbin, adrelid), $re$\(('[^']*')::text\)$re$, '\1')
		FROM pg_attrdef WHERE adrelid = tbl AND adnum = 1);

CREATE FUNCTION pg_temp.types_of(tbl regclass) RETURNS text
	RETURN (SELECT string_agg(atttypid::regtype::text, ' ' ORDER BY attnum)
		FROM pg_attribute WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped);

CREATE FUNCTION pg_temp.adopt(tbl regclass, col name DEFAULT NULL, layout snowflake_layout DEFAULT 'default')
	RETURNS bigint RETURN (SELECT count(*) FROM snowflake_adopt(tbl, col, layout));

CREATE FUNCTION pg_temp.new_id(tbl regclass) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
	id bigint;
BEGIN
	EXECUTE format('INSERT INTO %s DEFAULT VALUES RETURNING id', tbl) INTO id;
	RETURN id;
END
$$;

CREATE FUNCTION pg_temp.takes_ids(tbl regclass, layout snowflake_layout DEFAULT 'default')
	RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
	id bigint := pg_temp.new_id(tbl);
BEGIN
	RETURN id = snowflake_currval() AND snowflake_time(id, layout) >= date_trunc('second', now());
END
$$;

CREATE FUNCTION pg_temp.error_of(statement text, OUT message text, OUT detail text, OUT hint text)
	LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE statement;
EXCEPTION WHEN OTHERS THEN
	GET STACKED DIAGNOSTICS message = MESSAGE_TEXT, detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
END
$$;

CREATE FUNCTION pg_temp.hint_of(statement text) RETURNS text RETURN (pg_temp.error_of(statement)).hint;

-- Runs the SQL with which the hint of a statement's error ends.
CREATE PROCEDURE pg_temp.follow_hint(statement text) LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE substring(pg_temp.hint_of(statement) FROM 'ALTER .*;$');
END
$$;

SELECT current_setting('server_version_num')::integer >= 180000 AS from_18 \gset
