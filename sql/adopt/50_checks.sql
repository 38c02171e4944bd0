--
-- When a column cannot be adopted
--
-- These run before the first change, in a dry run too, so that a refusal does
-- not come after an hour of rewriting.  What they cannot foresee, such as a
-- view that needs an integer, fails when its statement runs.
--

CREATE FUNCTION snowflake_internal.primary_key_name(tbl regclass) RETURNS name
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	col name := attname
		FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND ARRAY[attnum] = conkey
		WHERE conrelid = tbl AND contype = 'p';
BEGIN
	IF col IS NULL THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('table %s has no single-column primary key', tbl),
			HINT = format('Name the column, as in snowflake_adopt(%L, ''id'').', tbl);
	END IF;
	RETURN col;
END
$$;
COMMENT ON FUNCTION snowflake_internal.primary_key_name IS 'the one column of a table''s primary key';

CREATE FUNCTION snowflake_internal.column_to_adopt(tbl regclass, col name)
	RETURNS snowflake_internal.table_column
	LANGUAGE plpgsql STABLE CALLED ON NULL INPUT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	key snowflake_internal.table_column;
BEGIN
	IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
		RAISE wrong_object_type USING
			MESSAGE = format('%s is not a table', tbl),
			HINT = 'Pass the ordinary or partitioned table that holds the column.';
	END IF;

	key := snowflake_internal.find_column(tbl, coalesce(col, snowflake_internal.primary_key_name(tbl)));
	IF key IS NULL THEN
		RAISE undefined_column USING
			MESSAGE = format('table %s has no column named %L', tbl, col),
			HINT = 'Write the name as it is stored, with its capitals and without double quotes.';
	END IF;
	RETURN key;
END
$$;
COMMENT ON FUNCTION snowflake_internal.column_to_adopt IS 'the column that the arguments mean';

CREATE FUNCTION snowflake_internal.require_adoptable(key snowflake_internal.table_column,
	layout snowflake_layout) RETURNS void
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	subject text := snowflake_internal.describe(key);
BEGIN
	IF snowflake_internal.base_type(key.type) <> 'bigint'::regtype
		AND NOT snowflake_internal.is_narrow(key.type)
	THEN
		RAISE datatype_mismatch USING
			MESSAGE = format('%s has type %s, which is not an integer type', subject, key.type),
			HINT = 'Add a bigint column, and backfill it with snowflake_make().';
	END IF;

	IF (SELECT attgenerated <> '' FROM pg_attribute WHERE attrelid = key.rel AND attnum = key.attnum) THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('%s is a generated column', subject),
			HINT = format('Run: ALTER TABLE %s ALTER COLUMN %I DROP EXPRESSION;', key.rel, key.name);
	END IF;

	IF key.inherited THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('%s is inherited', subject),
			HINT = (SELECT format('Adopt it in the parent: snowflake_adopt(%L, %L).', parent.rel, key.name)
				FROM pg_inherits, snowflake_internal.find_column(inhparent, key.name) AS parent
				WHERE inhrelid = key.rel AND parent.rel IS NOT NULL ORDER BY inhseqno LIMIT 1);
	END IF;

	IF snowflake_internal.layout_of(key) <> layout::text THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('%s already takes IDs in layout "%s"', subject, snowflake_internal.layout_of(key)),
			DETAIL = format('Its IDs would read differently in layout "%s".', layout),
			HINT = format('Pass its layout. To change it regardless, first run: '
				'ALTER TABLE %s ALTER COLUMN %I DROP DEFAULT;', key.rel, key.name);
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.require_adoptable IS
	'refuse a column that is not of a kind to take IDs';

CREATE TYPE snowflake_internal.obstacle AS (condition text, subject text, problem text, hint text);
COMMENT ON TYPE snowflake_internal.obstacle IS 'an object that an adoption cannot carry, and why';

CREATE FUNCTION snowflake_internal.privilege_obstacles(job snowflake_internal.adoption)
	RETURNS SETOF snowflake_internal.obstacle
	LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT rule.condition, pg_describe_object('pg_class'::regclass, rel, 0), rule.problem, rule.hint
	FROM snowflake_internal.altered_relations(job) AS rel JOIN pg_class ON oid = rel,
		LATERAL (VALUES
			(NOT pg_has_role(relowner, 'USAGE'),
				'insufficient_privilege', format('belongs to role %s', relowner::regrole),
				'Make the call as a member of every owner''s role, or as a superuser.'),
			(relkind IN ('v', 'm') AND NOT has_schema_privilege(relnamespace, 'CREATE')
					AND relpersistence <> 't',
				'insufficient_privilege', 'is in a schema where you may not create it again',
				format('Have its owner run: GRANT CREATE ON SCHEMA %s TO %I;',
					relnamespace::regnamespace, current_user)),
			(pg_is_other_temp_schema(relnamespace),
				'object_in_use', 'is a temporary object of another connection',
				'Close that connection.')
		) AS rule(broken, condition, problem, hint)
	WHERE rule.broken;
END
$$;
COMMENT ON FUNCTION snowflake_internal.privilege_obstacles IS 'what the caller may not change';

CREATE FUNCTION snowflake_internal.column_obstacles(job snowflake_internal.adoption)
	RETURNS SETOF snowflake_internal.obstacle
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT 'feature_not_supported', snowflake_internal.describe(col), rule.problem, rule.hint
	FROM unnest(job.narrow) AS col JOIN pg_class AS c ON c.oid = col.rel,
		LATERAL (VALUES
			(col.type <> snowflake_internal.base_type(col.type) AND NOT col.inherited,
				format('has type %s, a domain that is too narrow', col.type),
				'Change the column to bigint, or to a domain over bigint.'),
			-- This is how a partition key is recorded, even one inside an expression.
			(EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = col.rel
					AND objsubid = col.attnum AND refobjid = col.rel AND deptype = 'i'),
				'is in a partition key, whose type PostgreSQL cannot change',
				'Move the rows to a partitioned table whose key is bigint.'),
			((SELECT attgenerated <> '' FROM pg_attribute WHERE attrelid = col.rel AND attnum = col.attnum),
				'is generated by an expression that may overflow',
				'Replace it with a bigint column whose expression yields a bigint.'),
			(c.reloftype <> 0,
				format('takes its type from %s', c.reloftype::regtype),
				format('Run: ALTER TABLE %s NOT OF;', col.rel)),
			((SELECT count(*) > 1 FROM pg_inherits JOIN pg_attribute ON attrelid = inhparent
					WHERE inhrelid = col.rel AND attname = col.name),
				'is inherited from more than one table',
				'Use ALTER TABLE ... NO INHERIT to leave one parent, and widen the others yourself.')
		) AS rule(broken, problem, hint)
	WHERE rule.broken;

	-- New IDs would be missing from the referenced column.
	RETURN QUERY
	SELECT 'object_not_in_prerequisite_state', pg_describe_object(fk.tableoid, fk.oid, 0),
		format('makes the column take its values from table %s', confrelid::regclass),
		'Adopt the referenced column instead. That widens this one.'
	FROM pg_constraint AS fk, unnest(conkey, confkey) AS pair(own, referenced)
	WHERE job.new_default IS NOT NULL AND contype = 'f' AND conparentid = 0
		AND conrelid = (job.key).rel AND pair.own = (job.key).attnum
		AND (confrelid, pair.referenced) NOT IN (SELECT rel::oid, attnum FROM unnest(job.linked));
END
$$;
COMMENT ON FUNCTION snowflake_internal.column_obstacles IS 'the columns that cannot be changed';

CREATE FUNCTION snowflake_internal.dependent_obstacles(job snowflake_internal.adoption)
	RETURNS SETOF snowflake_internal.obstacle
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT 'dependent_objects_still_exist', snowflake_internal.describe(object), problem,
		'Drop what is in the way, and create it again after the call.'
	FROM (
		SELECT object, 'depends on a column or view that must change, and cannot be carried'
		FROM unnest(job.dependents) AS object
		WHERE snowflake_internal.home_of(object) IS NULL
		UNION
		SELECT object, format('is tied to extension %I', extname)
		FROM unnest(job.dependents) AS object
			JOIN pg_depend AS d ON d.classid = object.classid AND d.objid = object.objid
			JOIN pg_extension AS e ON e.oid = d.refobjid
		WHERE d.deptype IN ('e', 'x')
		UNION
		SELECT snowflake_internal.enclosing_object((classid, objid, objsubid)),
			format('uses sequence %s, which goes with the identity', sequence)
		FROM snowflake_internal.owned_sequences(job.key)
			JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = sequence
		WHERE is_identity AND deptype = 'n'
	) AS blocking(object, problem);
END
$$;
COMMENT ON FUNCTION snowflake_internal.dependent_obstacles IS
	'the objects that would be dropped and cannot be brought back';

CREATE FUNCTION snowflake_internal.require_no_obstacles(job snowflake_internal.adoption) RETURNS void
	LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	obstacles snowflake_internal.obstacle[] := ARRAY(
		SELECT obstacle FROM (
			SELECT 1, snowflake_internal.privilege_obstacles(job)
			UNION ALL
			SELECT 2, snowflake_internal.column_obstacles(job)
			UNION ALL
			SELECT 3, snowflake_internal.dependent_obstacles(job)
		) AS all_kinds(rank, obstacle)
		ORDER BY rank, obstacle::text COLLATE "C");
BEGIN
	IF obstacles <> '{}' THEN
		RAISE USING
			ERRCODE = obstacles[1].condition,
			MESSAGE = format('cannot adopt %s because of %s',
				snowflake_internal.describe(job.key), obstacles[1].subject),
			DETAIL = (SELECT string_agg(subject || ' ' || problem, E'\n') FROM unnest(obstacles)),
			HINT = obstacles[1].hint;
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.require_no_obstacles IS
	'refuse an adoption that cannot carry everything, and list all that it cannot';
