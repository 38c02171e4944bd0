--
-- The columns that must change together
--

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
