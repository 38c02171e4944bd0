--
-- Issuing IDs
--
-- Callers have no privilege on the words, so the functions that touch them are
-- SECURITY DEFINER.  Pinning search_path would cost more than the rest of a
-- call.  Instead, those functions look up nothing there: each name in them has
-- its schema, and each operator is in a SQL body, bound at installation.
--
-- Anyone can pass them a forged recipe.  That spoils only the caller's own IDs,
-- since no field of a recipe is ever stored in a word.
--

CREATE FUNCTION snowflake_internal.refuse_null(argument text) RETURNS bigint
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RAISE null_value_not_allowed USING
		MESSAGE = format('cannot issue snowflake IDs with a null %s', argument),
		HINT = format('Pass a %s that is not null.', argument);
END
$$;
COMMENT ON FUNCTION snowflake_internal.refuse_null IS 'a null argument must not become a null key';

CREATE FUNCTION snowflake_internal.refuse_recipe(layout snowflake_internal.layout) RETURNS void
	LANGUAGE plpgsql IMMUTABLE CALLED ON NULL INPUT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	IF layout IS NULL THEN
		PERFORM snowflake_internal.refuse_null('layout');
	END IF;
	RAISE feature_not_supported USING
		MESSAGE = format('portable edition cannot issue IDs in snowflake layout "%s"', snowflake_internal.format_layout(layout)),
		DETAIL = 'The layout has room for fewer than 1000 IDs a second.',
		HINT = 'Use more counter bits, a shorter tick, or the C extension.';
END
$$;
COMMENT ON FUNCTION snowflake_internal.refuse_recipe IS 'say why a layout has no recipe';

CREATE FUNCTION snowflake_internal.per_ms(layout snowflake_internal.layout) RETURNS integer
	LANGUAGE sql IMMUTABLE PARALLEL SAFE
	RETURN (1 << layout.counter_bits) / layout.tick_ms;
COMMENT ON FUNCTION snowflake_internal.per_ms IS 'each millisecond''s share of a tick''s counters';

CREATE FUNCTION snowflake_internal.recipe_for(layout snowflake_internal.layout) RETURNS snowflake_internal.recipe
	LANGUAGE plpgsql IMMUTABLE CALLED ON NULL INPUT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	per_ms integer := snowflake_internal.per_ms(layout);
	words_end_ms CONSTANT bigint := snowflake_internal.words_end_ms();
BEGIN
	IF coalesce(per_ms, 0) = 0 THEN
		PERFORM snowflake_internal.refuse_recipe(layout);
	END IF;
	RETURN (width_bucket(per_ms, '{16,256,4096}'::integer[]), least(per_ms, 1 << 20),
		snowflake_internal.first_word(least(greatest(layout.epoch_ms, 0), words_end_ms)),
		snowflake_internal.first_word(least(greatest(snowflake_internal.end_ms(layout), 0), words_end_ms)),
		layout.epoch_ms, layout.tick_ms, snowflake_internal.low_bits(layout),
		snowflake_internal.node_shift(layout), snowflake_internal.counter_shift(layout),
		layout.node_bits, layout)::snowflake_internal.recipe;
END
$$;
COMMENT ON FUNCTION snowflake_internal.recipe_for IS 'how to issue IDs in a layout';

CREATE FUNCTION snowflake_internal.pack(word bigint, node integer, recipe snowflake_internal.recipe) RETURNS bigint
	LANGUAGE sql IMMUTABLE PARALLEL SAFE
	RETURN (node::bigint << recipe.node_shift) | CASE recipe.tick_ms
		WHEN 1::bigint THEN (snowflake_internal.word_ms(word) - recipe.epoch_ms << recipe.time_shift)
			| (snowflake_internal.word_counter(word) << recipe.counter_shift)
		ELSE ((snowflake_internal.word_ms(word) - recipe.epoch_ms) / recipe.tick_ms << recipe.time_shift)
			| (snowflake_internal.word_ms(word) % recipe.tick_ms * recipe.per_ms + snowflake_internal.word_counter(word)
				<< recipe.counter_shift)
	END;
COMMENT ON FUNCTION snowflake_internal.pack IS 'the ID for a usable word';

CREATE FUNCTION snowflake_internal.issue_carefully(recipe snowflake_internal.recipe, node integer) RETURNS bigint
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- First, so that calls that fail cannot run the counter up.
	word bigint := snowflake_internal.take_word(recipe);
BEGIN
	IF node IS NULL THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = 'this database has no snowflake node',
			DETAIL = 'A database needs a node of its own. A copy does not inherit one.',
			HINT = format('Choose a node that no other database has, and run as %s: SELECT %s(1);',
				snowflake_internal.administrator(), snowflake_internal.qualified('snowflake_set_node'));
	ELSIF node >> recipe.node_bits <> 0 THEN
		PERFORM snowflake_internal.checked_node(node, recipe.layout);
	END IF;
	RETURN snowflake_internal.pack(word, node, recipe);
END
$$;
COMMENT ON FUNCTION snowflake_internal.issue_carefully IS 'an ID, or the reason why there can be none';

CREATE FUNCTION snowflake_internal.id_from(word bigint, node integer, recipe snowflake_internal.recipe) RETURNS bigint
	LANGUAGE sql VOLATILE PARALLEL UNSAFE
	RETURN pg_catalog.setval('snowflake_internal.last_id',
		CASE WHEN snowflake_internal.is_usable(word, recipe) AND node >> recipe.node_bits = 0
			THEN snowflake_internal.pack(word, node, recipe)
			ELSE snowflake_internal.issue_carefully(recipe, node)
		END);
COMMENT ON FUNCTION snowflake_internal.id_from IS 'the ID for a word just drawn, or else for a later one';

CREATE FUNCTION snowflake_internal.issue(recipe snowflake_internal.recipe) RETURNS bigint
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SECURITY DEFINER
AS $$
DECLARE
	word bigint := pg_catalog.nextval(snowflake_internal.word_sequence(recipe.word_number));
BEGIN
	RETURN snowflake_internal.id_from(word, snowflake_internal.planned_node('snowflake_internal.node'), recipe);
END
$$;
COMMENT ON FUNCTION snowflake_internal.issue(snowflake_internal.recipe) IS 'the next ID';

CREATE FUNCTION snowflake_internal.issue(recipe snowflake_internal.recipe, node integer) RETURNS bigint
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SECURITY DEFINER
AS $$
DECLARE
	word bigint := pg_catalog.nextval(snowflake_internal.word_sequence(recipe.word_number));
BEGIN
	RETURN snowflake_internal.id_from(word, node, recipe);
END
$$;
COMMENT ON FUNCTION snowflake_internal.issue(snowflake_internal.recipe, integer) IS 'the next ID of a logical shard';

GRANT EXECUTE ON FUNCTION snowflake_internal.issue(snowflake_internal.recipe),
	snowflake_internal.issue(snowflake_internal.recipe, integer) TO PUBLIC;

-- The recipe and the node are constants here, so little is left of id_from().
CREATE FUNCTION snowflake_nextval() RETURNS bigint
	LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SECURITY DEFINER
AS $$
DECLARE
	word bigint := pg_catalog.nextval('snowflake_internal.word_3');
BEGIN
	RETURN snowflake_internal.id_from(word, snowflake_internal.planned_node('snowflake_internal.node'),
		snowflake_internal.recipe_for(snowflake_internal.preset('default')));
END
$$;
COMMENT ON FUNCTION snowflake_nextval() IS
	'the next ID';

CREATE FUNCTION snowflake_nextval(layout snowflake_layout) RETURNS bigint
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	RETURN snowflake_internal.issue(snowflake_internal.recipe_for(snowflake_internal.parse_layout(layout)));
COMMENT ON FUNCTION snowflake_nextval(snowflake_layout) IS
	'the next ID in a layout';

CREATE FUNCTION snowflake_nextval(layout snowflake_layout, node integer) RETURNS bigint
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	RETURN snowflake_internal.issue(snowflake_internal.recipe_for(snowflake_internal.parse_layout(layout)),
		coalesce(node, snowflake_internal.refuse_null('node')::integer));
COMMENT ON FUNCTION snowflake_nextval(snowflake_layout, integer) IS
	'the next ID in a layout, for a logical shard';

-- The same functions, under a name that no framework takes for a sequence's.
CREATE FUNCTION snowflake_id() RETURNS bigint
	LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SECURITY DEFINER
AS $$
DECLARE
	word bigint := pg_catalog.nextval('snowflake_internal.word_3');
BEGIN
	RETURN snowflake_internal.id_from(word, snowflake_internal.planned_node('snowflake_internal.node'),
		snowflake_internal.recipe_for(snowflake_internal.preset('default')));
END
$$;
COMMENT ON FUNCTION snowflake_id() IS
	'the next ID';

CREATE FUNCTION snowflake_id(layout snowflake_layout) RETURNS bigint
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	RETURN snowflake_internal.issue(snowflake_internal.recipe_for(snowflake_internal.parse_layout(layout)));
COMMENT ON FUNCTION snowflake_id(snowflake_layout) IS
	'the next ID in a layout';

CREATE FUNCTION snowflake_id(layout snowflake_layout, node integer) RETURNS bigint
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	RETURN snowflake_internal.issue(snowflake_internal.recipe_for(snowflake_internal.parse_layout(layout)),
		coalesce(node, snowflake_internal.refuse_null('node')::integer));
COMMENT ON FUNCTION snowflake_id(snowflake_layout, integer) IS
	'the next ID in a layout, for a logical shard';

CREATE FUNCTION snowflake_internal.batch_recipe(n bigint, layout snowflake_layout, node integer)
	RETURNS snowflake_internal.recipe
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	recipe snowflake_internal.recipe;
BEGIN
	IF coalesce(n, snowflake_internal.refuse_null('count')) < 0 THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('cannot issue %s snowflake IDs', n),
			HINT = 'Pass a count of 0 or more.';
	END IF;
	recipe := snowflake_internal.recipe_for(snowflake_internal.parse_layout(layout));
	PERFORM snowflake_internal.checked_node(coalesce(node, snowflake_internal.refuse_null('node')::integer), recipe.layout);
	RETURN recipe;
END
$$;
COMMENT ON FUNCTION snowflake_internal.batch_recipe IS 'the recipe of a batch whose arguments are valid';

-- In SQL, unlike PL/pgSQL, a function returns its rows as they are asked for.
CREATE FUNCTION snowflake_nextvals(n bigint, layout snowflake_layout DEFAULT 'default') RETURNS SETOF bigint
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal.issue(recipe) FROM (
		SELECT recipe, pg_catalog.generate_series(1::bigint, n)
		FROM (SELECT snowflake_internal.batch_recipe(n, layout, 0) AS recipe) AS once) AS batch;
END;
COMMENT ON FUNCTION snowflake_nextvals(bigint, snowflake_layout) IS
	'the next n IDs';

CREATE FUNCTION snowflake_nextvals(n bigint, layout snowflake_layout, node integer) RETURNS SETOF bigint
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal.issue(recipe, node) FROM (
		SELECT recipe, pg_catalog.generate_series(1::bigint, n)
		FROM (SELECT snowflake_internal.batch_recipe(n, layout, node) AS recipe) AS once) AS batch;
END;
COMMENT ON FUNCTION snowflake_nextvals(bigint, snowflake_layout, integer) IS
	'the next n IDs, for a logical shard';

CREATE FUNCTION snowflake_currval() RETURNS bigint
	LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN currval('snowflake_internal.last_id');
EXCEPTION WHEN object_not_in_prerequisite_state THEN
	RAISE object_not_in_prerequisite_state USING
		MESSAGE = 'this connection has not been given a snowflake ID yet',
		HINT = 'Call snowflake_nextval() first, or use INSERT ... RETURNING.';
END
$$;
COMMENT ON FUNCTION snowflake_currval() IS
	'the last ID that this connection was given';

-- It exists so that a view or function that calls it can be restored.
CREATE FUNCTION snowflake_settled(layout snowflake_layout DEFAULT 'default') RETURNS bigint
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RAISE feature_not_supported USING
		MESSAGE = 'portable edition cannot tell which snowflake IDs have settled',
		HINT = 'snowflake_settled() needs the C extension.';
END
$$;
COMMENT ON FUNCTION snowflake_settled(snowflake_layout) IS
	'not available in the portable edition';
