--
-- Taking values from the words, by the rules in 30_words.once.sql
--

CREATE FUNCTION snowflake_internal.word_sequence(number integer) RETURNS regclass
	LANGUAGE sql IMMUTABLE PARALLEL SAFE
	RETURN CASE number
		WHEN 3 THEN 'snowflake_internal.word_3'::regclass
		WHEN 2 THEN 'snowflake_internal.word_2'::regclass
		WHEN 1 THEN 'snowflake_internal.word_1'::regclass
		WHEN 0 THEN 'snowflake_internal.word_0'::regclass
	END;
COMMENT ON FUNCTION snowflake_internal.word_sequence IS 'one of the four words';

CREATE FUNCTION snowflake_internal.word_ms(word bigint) RETURNS bigint
	LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
	RETURN (word >> 22) + 1767225600000;
COMMENT ON FUNCTION snowflake_internal.word_ms IS 'a word''s tick, in Unix milliseconds; negative if it is blank';

CREATE FUNCTION snowflake_internal.word_counter(word bigint) RETURNS bigint
	LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
	RETURN word & snowflake_internal.field_max(22);
COMMENT ON FUNCTION snowflake_internal.word_counter IS 'a word''s counter';

CREATE FUNCTION snowflake_internal.words_end_ms() RETURNS bigint
	LANGUAGE sql IMMUTABLE PARALLEL SAFE
	RETURN snowflake_internal.word_ms(snowflake_internal.field_max(63));
COMMENT ON FUNCTION snowflake_internal.words_end_ms IS 'the last tick of a word, in 2095, which is never issued';

CREATE FUNCTION snowflake_internal.first_word(ms bigint) RETURNS bigint
	LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
	RETURN (ms - snowflake_internal.word_ms(0::bigint)) << 22;
COMMENT ON FUNCTION snowflake_internal.first_word IS 'the word that opens a tick';

CREATE FUNCTION snowflake_internal.full_word(ms bigint) RETURNS bigint
	LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
	RETURN snowflake_internal.first_word(ms) + (1 << 20);
COMMENT ON FUNCTION snowflake_internal.full_word IS 'the word that says that a tick is used up';

CREATE FUNCTION snowflake_internal.clock_ms() RETURNS bigint
	LANGUAGE sql VOLATILE PARALLEL SAFE
	RETURN (pg_catalog.date_part('epoch', pg_catalog.clock_timestamp()) * 1e6::float8)::bigint / 1000;
COMMENT ON FUNCTION snowflake_internal.clock_ms IS 'the clock, in Unix milliseconds';

CREATE FUNCTION snowflake_internal.reserved_ms() RETURNS bigint
	LANGUAGE sql VOLATILE PARALLEL UNSAFE
	RETURN coalesce(pg_catalog.pg_sequence_last_value('snowflake_internal.reservation'), 0::bigint);
COMMENT ON FUNCTION snowflake_internal.reserved_ms IS 'the reservation';

-- Everything that a call needs of its layout, worked out when it is planned.
CREATE TYPE snowflake_internal.recipe AS (
	word_number integer,
	per_ms bigint,			-- the counters that each millisecond of the layout's tick may use
	first_word bigint,		-- the words that lie within the layout's life
	end_word bigint,
	epoch_ms bigint,
	tick_ms bigint,
	time_shift integer,
	node_shift integer,
	counter_shift integer,
	node_bits integer,
	layout snowflake_internal.layout
);
COMMENT ON TYPE snowflake_internal.recipe IS 'how to issue IDs in a layout';

-- Comparing times is quicker than turning the clock into a number.
CREATE FUNCTION snowflake_internal.is_usable(word bigint, recipe snowflake_internal.recipe) RETURNS boolean
	LANGUAGE sql VOLATILE PARALLEL SAFE
	RETURN pg_catalog.clock_timestamp() < timestamptz '2026-01-01 00:00:00.001+00' + (word >> 22)::float8 * interval '1 ms'
		AND snowflake_internal.word_counter(word) < least(recipe.per_ms, 1 << 20)
		AND word >= recipe.first_word AND word < recipe.end_word;
COMMENT ON FUNCTION snowflake_internal.is_usable IS 'does a word fit a layout, with a tick that the clock has not passed?';

CREATE FUNCTION snowflake_internal.refuse_clock(now_ms bigint, recipe snowflake_internal.recipe) RETURNS void
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	end_ms bigint := snowflake_internal.word_ms(recipe.end_word);
BEGIN
	IF now_ms < snowflake_internal.word_ms(recipe.first_word) THEN
		RAISE datetime_field_overflow USING
			MESSAGE = format('clock is before the epoch of snowflake layout "%s"', snowflake_internal.format_layout(recipe.layout)),
			DETAIL = format('The clock reads %s, and the epoch is %s.',
				snowflake_internal.iso8601(now_ms), snowflake_internal.iso8601(recipe.epoch_ms)),
			HINT = 'Correct the clock, or use a layout whose epoch has passed.';
	ELSIF now_ms >= end_ms THEN
		RAISE datetime_field_overflow USING
			MESSAGE = format('clock is past the end of snowflake layout "%s"', snowflake_internal.format_layout(recipe.layout)),
			DETAIL = format('The clock reads %s, and the layout''s time ran out at %s.',
				snowflake_internal.iso8601(now_ms), snowflake_internal.iso8601(end_ms)),
			HINT = 'Correct the clock, or use a layout with a later epoch or more time bits.';
	ELSE
		RAISE datetime_field_overflow USING
			MESSAGE = format('IDs have run ahead to the end of snowflake layout "%s"', snowflake_internal.format_layout(recipe.layout)),
			DETAIL = format('The clock reads %s, and the layout ends at %s.',
				snowflake_internal.iso8601(now_ms), snowflake_internal.iso8601(end_ms)),
			HINT = format('If the lead in snowflake_status is a mistake, run as %s: SELECT snowflake_reset();',
				snowflake_internal.administrator());
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.refuse_clock IS 'say why the next tick lies outside a layout''s life';

-- pg_sleep() waits for a time on the clock, so a step back would prolong it and
-- a frozen clock would never end it.  This many readings take over a millisecond.
CREATE FUNCTION snowflake_internal.await_next_ms(now_ms bigint) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	FOR reading IN 1 .. 30000 LOOP
		EXIT WHEN snowflake_internal.clock_ms() <> now_ms;
	END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.await_next_ms IS 'wait until the clock moves, unless it has stopped';

-- A full tick is left only after a wait for the clock to move.  So a healthy
-- clock is never overtaken, and load cannot grow a lead over one that is behind.
CREATE FUNCTION snowflake_internal.take_word(recipe snowflake_internal.recipe) RETURNS bigint
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	sequence regclass := snowflake_internal.word_sequence(recipe.word_number);
	word bigint;
	now_ms bigint;
	ms bigint;
	awaited_ms bigint;	-- the full tick that we have waited on
BEGIN
	LOOP
		-- This block always rolls back, which releases the lock but undoes no setval().
		BEGIN
			LOCK snowflake_internal.word_lock IN SHARE UPDATE EXCLUSIVE MODE;
			word := nextval(sequence);
			IF snowflake_internal.word_ms(word) < 0 THEN
				word := setval(sequence, snowflake_internal.full_word(snowflake_internal.reserved_ms() - 1));
			ELSIF snowflake_internal.word_counter(word) > 1 << 21 THEN
				word := setval(sequence, snowflake_internal.full_word(snowflake_internal.word_ms(word)));
			END IF;

			IF NOT snowflake_internal.is_usable(word, recipe) THEN
				now_ms := snowflake_internal.clock_ms();
				ms := snowflake_internal.word_ms(word);
				word := NULL;
				IF ms < now_ms OR ms = awaited_ms THEN
					ms := greatest(now_ms, ms + 1, snowflake_internal.reserved_ms() - 1);
					IF now_ms < snowflake_internal.word_ms(recipe.first_word) OR ms >= snowflake_internal.word_ms(recipe.end_word) THEN
						PERFORM snowflake_internal.refuse_clock(now_ms, recipe);
					END IF;
					ms := setval('snowflake_internal.reservation', ms + 1) - 1;
					word := setval(sequence, snowflake_internal.first_word(ms));
				END IF;
			END IF;
			RAISE SQLSTATE 'SF001';
		EXCEPTION WHEN SQLSTATE 'SF001' THEN
			IF word IS NOT NULL THEN
				RETURN word;
			END IF;
		END;

		PERFORM nextval('snowflake_internal.counter_waits'), snowflake_internal.await_next_ms(now_ms);
		awaited_ms := ms;
	END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.take_word IS 'a usable word, opening a new tick if need be';
