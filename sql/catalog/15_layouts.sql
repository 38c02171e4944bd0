--
-- Comparing layouts
--

-- One layout has many spellings, and the portable edition keeps the one that it
-- was given.  What they describe is the same.
CREATE FUNCTION snowflake_internal.same_layout(a snowflake_layout, b snowflake_layout) RETURNS boolean
	LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
	RETURN pg_catalog.record_eq(snowflake_layout_info(a), snowflake_layout_info(b));
COMMENT ON FUNCTION snowflake_internal.same_layout IS 'do two layouts give every ID the same meaning?';
