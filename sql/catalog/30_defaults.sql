--
-- Writing and reading the defaults that issue IDs
--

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
