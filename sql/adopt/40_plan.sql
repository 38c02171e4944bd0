--
-- The statements that adopt a column
--
-- Nothing here changes anything, or locks more than a query would.  A dry run
-- and a real one share these functions, so they cannot disagree.
--

CREATE TYPE snowflake_internal.adoption AS (
	key snowflake_internal.table_column,
	new_default text,							-- null if it has it already
	linked snowflake_internal.table_column[],	-- all that will hold the IDs
	narrow snowflake_internal.table_column[],	-- those of them to widen
	dependents snowflake_internal.object[]		-- in order of creation
);
COMMENT ON TYPE snowflake_internal.adoption IS 'what adopting a column involves';

CREATE TYPE snowflake_internal.step AS (subject text, statement text);
COMMENT ON TYPE snowflake_internal.step IS 'a statement, and the object to name if it fails';

CREATE FUNCTION snowflake_internal.survey(key snowflake_internal.table_column,
	layout snowflake_layout) RETURNS snowflake_internal.adoption
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	job snowflake_internal.adoption;
BEGIN
	job.key := key;
	IF snowflake_internal.layout_of(key) IS NULL THEN
		job.new_default := snowflake_internal.default_for(layout);
	END IF;
	job.linked := ARRAY(SELECT snowflake_internal.linked_columns(key));
	job.narrow := ARRAY(
		SELECT col FROM unnest(job.linked) AS col WHERE snowflake_internal.is_narrow(col.type));
	job.dependents := ARRAY(SELECT snowflake_internal.dependents(job.narrow));
	RETURN job;
END
$$;
COMMENT ON FUNCTION snowflake_internal.survey IS 'find what adopting a column involves';

CREATE FUNCTION snowflake_internal.altered_relations(job snowflake_internal.adoption)
	RETURNS SETOF regclass
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT rel FROM snowflake_internal.column_tree(job.key) WHERE job.new_default IS NOT NULL
	UNION
	SELECT rel FROM unnest(job.narrow)
	UNION
	SELECT rel FROM unnest(job.dependents) AS object, snowflake_internal.home_of(object) AS rel
	WHERE rel IS NOT NULL;
END
$$;
COMMENT ON FUNCTION snowflake_internal.altered_relations IS
	'the tables and views that an adoption changes';

-- A query locks a view before what the view reads, and a parent before its
-- children.  Any other order here would deadlock with it.
CREATE FUNCTION snowflake_internal.lock_statements(job snowflake_internal.adoption)
	RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	altered regclass[] := ARRAY(SELECT snowflake_internal.altered_relations(job));
BEGIN
	-- LOCK TABLE would take every table that the view reads.  This takes just the view.
	RETURN QUERY
	SELECT format('ALTER %s OWNER TO %s',
		snowflake_internal.sql_name((classid, objid, 0)), relowner::regrole)
	FROM unnest(job.dependents) WITH ORDINALITY JOIN pg_class ON oid = objid
	WHERE classid = 'pg_class'::regclass
	ORDER BY ordinality DESC;

	RETURN QUERY
	SELECT format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', rel)
	FROM unnest(altered) AS rel JOIN pg_class ON oid = rel
	WHERE relkind IN ('r', 'p')
		AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = rel AND inhparent = ANY (altered))
	ORDER BY rel <> (job.key).rel, rel::text COLLATE "C";
END
$$;
COMMENT ON FUNCTION snowflake_internal.lock_statements IS
	'the statements that lock all that an adoption changes';

CREATE FUNCTION snowflake_internal.owned_sequences(key snowflake_internal.table_column)
	RETURNS TABLE (rel regclass, sequence regclass, is_identity boolean)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT col.rel, seqrelid::regclass, deptype = 'i'
	FROM snowflake_internal.column_tree(key) AS col
		JOIN pg_attribute AS a ON a.attrelid = col.rel AND a.attnum = col.attnum
		JOIN pg_depend ON refclassid = 'pg_class'::regclass
			AND refobjid = col.rel AND refobjsubid = col.attnum
		JOIN pg_sequence ON classid = 'pg_class'::regclass AND seqrelid = objid
	-- pgEdge's conversion can leave an identity's sequence on a column that is none.
	WHERE deptype = 'a' OR a.attidentity <> ''
	ORDER BY seqrelid;
END
$$;
COMMENT ON FUNCTION snowflake_internal.owned_sequences IS
	'the sequences that belong to a column or to its copies in child tables';

CREATE FUNCTION snowflake_internal.column_steps(job snowflake_internal.adoption)
	RETURNS SETOF snowflake_internal.step
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	key snowflake_internal.table_column := job.key;
BEGIN
	-- A serial's sequence is kept, as code that we cannot see may still call it.
	RETURN QUERY
	SELECT snowflake_internal.describe(key), CASE
		WHEN is_identity THEN format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', rel, key.name)
		ELSE format('ALTER SEQUENCE %s OWNED BY NONE', sequence)
	END
	FROM snowflake_internal.owned_sequences(key) WHERE job.new_default IS NOT NULL;

	-- One statement for each table, so that it is rewritten once.
	RETURN QUERY
	SELECT format('table %s', rel), format('ALTER TABLE %s %s', rel,
		string_agg(format('ALTER COLUMN %I TYPE bigint', name), ', ' ORDER BY attnum))
	FROM unnest(job.narrow) WITH ORDINALITY WHERE NOT inherited
	GROUP BY rel ORDER BY min(ordinality);

	IF job.new_default IS NOT NULL THEN
		RETURN NEXT (snowflake_internal.describe(key),
			format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s', key.rel, key.name, job.new_default));
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.column_steps IS 'the steps that change the columns';

CREATE FUNCTION snowflake_internal.steps(job snowflake_internal.adoption)
	RETURNS SETOF snowflake_internal.step
	LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	object snowflake_internal.object;
BEGIN
	FOR i IN REVERSE cardinality(job.dependents) .. 1 LOOP
		object := job.dependents[i];
		RETURN NEXT (snowflake_internal.describe(object), 'DROP ' || snowflake_internal.sql_name(object));
	END LOOP;

	RETURN QUERY SELECT * FROM snowflake_internal.column_steps(job);
	RETURN QUERY SELECT * FROM snowflake_internal.restore_forgotten(job.narrow);

	FOREACH object IN ARRAY job.dependents LOOP
		RETURN QUERY SELECT snowflake_internal.describe(object), snowflake_internal.restore(object);
	END LOOP;

	-- A change of type discards the column's statistics.
	RETURN QUERY
	SELECT format('table %s', rel),
		format('ANALYZE %s (%s)', rel, string_agg(quote_ident(name), ', ' ORDER BY attnum))
	FROM unnest(job.narrow) WITH ORDINALITY JOIN pg_class ON oid = rel
	WHERE relkind <> 'f' AND NOT relispartition
	GROUP BY rel ORDER BY min(ordinality);

	RETURN QUERY
	SELECT format('materialized view %s', oid::regclass),
		format('REFRESH MATERIALIZED VIEW %s', oid::regclass)
	FROM unnest(job.dependents) WITH ORDINALITY JOIN pg_class ON oid = objid
	WHERE classid = 'pg_class'::regclass AND relkind = 'm' AND relispopulated
	ORDER BY ordinality;
END
$$;
COMMENT ON FUNCTION snowflake_internal.steps IS 'the steps of an adoption, once it holds its locks';

CREATE FUNCTION snowflake_internal.notes(job snowflake_internal.adoption) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	WITH widened AS (
		SELECT oid::regclass AS rel, relkind, relnamespace::regnamespace, relname FROM pg_class
		WHERE oid IN (SELECT rel FROM unnest(job.narrow))
	), note(rank, words) AS (
		SELECT 1, format('Rewrites table %s under an exclusive lock.', rel)
		FROM widened WHERE relkind = 'r'
		UNION
		SELECT 2, format('Table %s is foreign: widen it on its own server too.', rel)
		FROM widened WHERE relkind = 'f'
		UNION
		SELECT 3, format('Table %s is in publication %I: widen it on the subscribers first.', rel, pubname)
		FROM widened JOIN pg_publication_tables
			ON quote_ident(schemaname) = relnamespace::text AND tablename = relname
		UNION
		SELECT 4, format('Column %I was GENERATED ALWAYS, and now accepts given values.', attname)
		FROM pg_attribute
		WHERE attrelid = (job.key).rel AND attnum = (job.key).attnum AND attidentity = 'a'
	)
	-- A line break in a name must not end the comment.
	SELECT '-- ' || translate(words, E'\n\r', '  ') FROM note ORDER BY rank, words COLLATE "C";
END
$$;
COMMENT ON FUNCTION snowflake_internal.notes IS 'what to know before an adoption, as SQL comments';
