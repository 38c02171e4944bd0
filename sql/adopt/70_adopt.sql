--
-- Adopting a column: survey, lock, check, run
--
-- All of it happens in the caller's transaction and with the caller's
-- privileges, so an error at any point leaves nothing changed.
--

CREATE FUNCTION snowflake_internal.require_fresh_snapshots() RETURNS void
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
		RAISE invalid_transaction_state USING
			MESSAGE = 'snowflake_adopt() needs a READ COMMITTED transaction',
			DETAIL = 'It must see what others committed while it waited for its locks.',
			HINT = 'Start the transaction with: BEGIN ISOLATION LEVEL READ COMMITTED;';
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.require_fresh_snapshots IS
	'refuse to work from a snapshot that is older than our locks';

CREATE FUNCTION snowflake_internal.run(key snowflake_internal.table_column,
	steps snowflake_internal.step[]) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	step snowflake_internal.step;
	detail text;
BEGIN
	FOREACH step IN ARRAY steps LOOP
		EXECUTE step.statement;
	END LOOP;
EXCEPTION
	-- These are no fault of the object's, and trying again may cure them.
	WHEN transaction_rollback OR lock_not_available OR insufficient_resources THEN
		RAISE;
	WHEN OTHERS THEN
		GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
		RAISE USING
			ERRCODE = SQLSTATE,
			MESSAGE = format('cannot adopt %s because of %s', snowflake_internal.describe(key), step.subject),
			DETAIL = concat_ws(E'\n', SQLERRM, nullif(detail, ''), 'The statement was: ' || step.statement),
			HINT = 'Nothing was changed. Change or drop what is in the way, and call again.';
END
$$;
COMMENT ON FUNCTION snowflake_internal.run IS 'run the steps, and name the object if one fails';

-- The settings are those under which a definition, once printed, reads back
-- the same, and under which a materialized view is filled as usual.  JIT would
-- take far longer to compile our catalog queries than they take to run.
CREATE FUNCTION snowflake_adopt(tbl regclass, col name DEFAULT NULL,
	layout snowflake_layout DEFAULT 'default', dry_run boolean DEFAULT false)
	RETURNS SETOF text
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET datestyle = 'ISO'
	SET extra_float_digits = 3
	SET array_nulls = on
	SET transform_null_equals = off
	SET default_tablespace = ''
	SET row_security = on
	SET jit = off
AS $$
DECLARE
	key snowflake_internal.table_column;
	job snowflake_internal.adoption;
	locks text[];
	held text[] := '{}';
	statement text;
	steps snowflake_internal.step[];
BEGIN
	IF num_nulls(tbl, layout, dry_run) > 0 THEN
		RETURN;
	END IF;

	-- We learn what to lock by looking, and what we saw can change while we
	-- wait.  So look again, until everything that we see is locked.
	LOOP
		key := snowflake_internal.column_to_adopt(tbl, col);
		PERFORM snowflake_internal.require_adoptable(key, layout);
		job := snowflake_internal.survey(key, layout);
		IF job.new_default IS NULL AND job.narrow = '{}' THEN
			RETURN;
		END IF;
		PERFORM snowflake_internal.require_no_obstacles(job);

		locks := ARRAY(SELECT snowflake_internal.lock_statements(job));
		EXIT WHEN dry_run OR locks <@ held;
		PERFORM snowflake_internal.require_fresh_snapshots();
		FOREACH statement IN ARRAY locks LOOP
			EXECUTE statement;
		END LOOP;
		held := held || locks;
	END LOOP;

	IF job.new_default IS NOT NULL THEN
		PERFORM snowflake_internal.require_room(key, layout, dry_run);
	END IF;

	steps := ARRAY(SELECT snowflake_internal.steps(job));
	RETURN QUERY SELECT snowflake_internal.notes(job);
	RETURN QUERY SELECT unnest(locks) || ';';
	RETURN QUERY SELECT step.statement || ';' FROM unnest(steps) AS step;
	IF NOT dry_run THEN
		PERFORM snowflake_internal.run(key, steps);
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_adopt(regclass, name, snowflake_layout, boolean) IS
	'move a column to snowflake IDs, and return the statements that do it';
