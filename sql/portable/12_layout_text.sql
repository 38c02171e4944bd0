--
-- A layout to and from its text: the twin of src/layout/parse.c and layout.c
--
-- Nothing here may have an EXCEPTION clause, which a parallel query cannot run.
--

CREATE FUNCTION snowflake_internal.preset_names() RETURNS SETOF text
	LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 10
	RETURN pg_catalog.unnest('{default,twitter,discord,instagram,sonyflake,sonyflake2,mastodon,tsid,pgedge,js53}'::text[]);
COMMENT ON FUNCTION snowflake_internal.preset_names IS 'the names of the presets';

CREATE FUNCTION snowflake_internal.preset(name text) RETURNS snowflake_internal.layout
	LANGUAGE sql IMMUTABLE PARALLEL SAFE
	RETURN CASE name
		WHEN 'default' THEN '(1767225600000,1,41,10,12,f)'::snowflake_internal.layout
		WHEN 'twitter' THEN '(1288834974657,1,41,10,12,f)'
		WHEN 'discord' THEN '(1420070400000,1,41,10,12,f)'
		WHEN 'instagram' THEN '(1314220021721,1,40,13,10,f)'
		WHEN 'sonyflake' THEN '(1409529600000,10,39,16,8,t)'
		WHEN 'sonyflake2' THEN '(1735689600000,10,39,16,8,t)'
		WHEN 'mastodon' THEN '(0,1,47,0,16,f)'
		WHEN 'tsid' THEN '(1577836800000,1,41,10,12,f)'
		WHEN 'pgedge' THEN '(1672531200000,1,41,10,12,f)'
		WHEN 'js53' THEN '(1767225600000,1,41,4,8,f)'
	END;
COMMENT ON FUNCTION snowflake_internal.preset IS 'the preset that has exactly this name, or null';

CREATE FUNCTION snowflake_internal.iso8601(ms bigint) RETURNS text
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN to_char(snowflake_internal.ms_to_time(ms) AT TIME ZONE 'UTC', CASE
		WHEN ms % 86400000 = 0 THEN 'YYYY-MM-DD'
		WHEN ms % 1000 = 0 THEN 'YYYY-MM-DD"T"HH24:MI:SS"Z"'
		ELSE 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"' END);
END
$$;
COMMENT ON FUNCTION snowflake_internal.iso8601 IS 'the shortest ISO 8601 text of a time';

CREATE FUNCTION snowflake_internal.format_fields(layout snowflake_internal.layout) RETURNS text
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN format(
		CASE WHEN layout.counter_first THEN 'time=%1$s, counter=%3$s, node=%2$s' ELSE 'time=%s, node=%s, counter=%s' END,
		layout.time_bits, layout.node_bits, layout.counter_bits);
END
$$;
COMMENT ON FUNCTION snowflake_internal.format_fields IS 'the fields and their widths, from high to low';

CREATE FUNCTION snowflake_internal.format_layout(layout snowflake_internal.layout) RETURNS text
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN coalesce(
		(SELECT name FROM snowflake_internal.preset_names() AS name WHERE snowflake_internal.preset(name) = layout),
		format('%s, tick=%s, epoch=%s', snowflake_internal.format_fields(layout),
			CASE layout.tick_ms WHEN 1000 THEN '1s' ELSE layout.tick_ms || 'ms' END,
			snowflake_internal.iso8601(layout.epoch_ms)));
END
$$;
COMMENT ON FUNCTION snowflake_internal.format_layout IS 'the name of the equal preset, or else the full list';

CREATE FUNCTION snowflake_internal.check_layout(layout snowflake_internal.layout) RETURNS snowflake_internal.layout
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	end_of_timestamptz_ms CONSTANT bigint := 9224318016000000;
	bits integer := layout.time_bits + layout.node_bits + layout.counter_bits;
	past_tick bigint := (layout.epoch_ms % layout.tick_ms + layout.tick_ms) % layout.tick_ms;
BEGIN
	IF layout.time_bits < 1 OR layout.node_bits > 31 OR layout.counter_bits > 22 THEN
		RAISE invalid_parameter_value USING
			MESSAGE = 'snowflake layout has a field of impossible width',
			DETAIL = format('Its fields are %s.', snowflake_internal.format_fields(layout)),
			HINT = 'Give time at least 1 bit, node at most 31 and counter at most 22.';
	ELSIF bits > 63 THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('snowflake layout has %s bits, but an ID has only 63', bits),
			DETAIL = format('Its fields are %s.', snowflake_internal.format_fields(layout)),
			HINT = 'Make a field narrower. A field that you leave out keeps the preset''s width.';
	ELSIF layout.epoch_ms NOT BETWEEN -62135596800000 AND 253402300799999 THEN
		RAISE invalid_parameter_value USING
			MESSAGE = 'snowflake layout''s epoch is not in the years 1 to 9999',
			HINT = 'Write the epoch as a date, or in Unix milliseconds.';
	ELSIF past_tick <> 0 THEN
		RAISE invalid_parameter_value USING
			MESSAGE = 'snowflake layout''s epoch is not a whole number of ticks',
			HINT = format('Use epoch=%s.', snowflake_internal.iso8601(layout.epoch_ms - past_tick));
	ELSIF snowflake_internal.field_max(layout.time_bits) >= (end_of_timestamptz_ms - 1 - layout.epoch_ms) / layout.tick_ms THEN
		RAISE invalid_parameter_value USING
			MESSAGE = 'snowflake layout ends later than timestamptz does',
			HINT = 'Use fewer time bits or a shorter tick.';
	END IF;
	RETURN layout;
END
$$;
COMMENT ON FUNCTION snowflake_internal.check_layout IS 'a layout, if it is valid';

CREATE FUNCTION snowflake_internal.parse_epoch(value text) RETURNS bigint
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	part text[] := regexp_match(value COLLATE "C", $re$(?xi)
		^(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])
		(?:(?:\s*t\s*|\s+) ([01]\d|2[0-3]):([0-5]\d) (?::([0-5]\d(?:\.\d{1,3}0*)?))?)?
		\s*(?:z|utc|([-+])(0\d|1[0-5])(?::?([0-5]\d))?)?\Z$re$);
	day date;
BEGIN
	IF value COLLATE "C" ~ '^[-+]?[0-9]+$' THEN
		IF value::numeric BETWEEN 1 AND 99999999999 THEN
			RAISE invalid_text_representation USING
				MESSAGE = format('epoch %s in snowflake layout looks like seconds', value),
				HINT = format('Write Unix milliseconds, as in epoch=%s000, or a date, as in epoch=2026-01-01.', value::bigint);
		END IF;
		RETURN greatest(-1e18, least(value::numeric, 1e18));
	END IF;

	-- The year 0 is 1 BC.
	day := make_date(coalesce(nullif(part[1]::integer, 0), -1), part[2]::integer, 1) + (part[3]::integer - 1);
	IF day IS NULL OR extract(month FROM day) <> part[2]::integer THEN
		RAISE invalid_text_representation USING
			MESSAGE = format('epoch "%s" in snowflake layout is not an ISO 8601 date', value),
			DETAIL = 'Only year-month-day is unambiguous, and an epoch is no finer than a millisecond.',
			HINT = 'Write epoch=2026-01-31, epoch=2026-01-31T12:00:00Z, or Unix milliseconds.';
	END IF;
	RETURN 1000 * (extract(epoch FROM day)
		+ coalesce(part[4]::integer * 3600 + part[5]::integer * 60, 0) + coalesce(part[6]::numeric, 0)
		- coalesce((part[7] || '60')::integer * (part[8]::integer * 60 + coalesce(part[9]::integer, 0)), 0));
END
$$;
COMMENT ON FUNCTION snowflake_internal.parse_epoch IS 'the Unix milliseconds of an epoch';

CREATE FUNCTION snowflake_internal.parse_items(spelling text) RETURNS snowflake_internal.layout
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	spaces CONSTANT text := E' \t\n\r\f\x0b';
	layout snowflake_internal.layout := snowflake_internal.preset('default');
	keys text[] := '{}';	-- of the items so far
	item text;
	name text;
	key text;
	value text;
BEGIN
	IF octet_length(spelling) > 1024 THEN
		RAISE program_limit_exceeded USING
			MESSAGE = 'snowflake layout is longer than 1024 bytes',
			HINT = 'A layout is a preset and at most five overrides.';
	END IF;

	FOREACH item IN ARRAY string_to_array(spelling, ',') LOOP
		CONTINUE WHEN btrim(item, spaces) = '';
		name := btrim(split_part(item, '=', 1), spaces);
		key := lower(translate(name, spaces, '') COLLATE "C");
		value := btrim(substr(item, strpos(item, '=') + 1), spaces);

		IF strpos(item, '=') = 0 THEN
			layout := snowflake_internal.preset(key);
			IF layout IS NULL THEN
				RAISE invalid_text_representation USING
					MESSAGE = format('unknown snowflake layout preset "%s"', name),
					HINT = format('The presets are %s. Other items are written as key=value.',
						array_to_string(ARRAY(SELECT snowflake_internal.preset_names()), ', '));
			ELSIF keys <> '{}' THEN
				RAISE invalid_text_representation USING
					MESSAGE = format('preset "%s" is not first in the snowflake layout', name),
					HINT = 'Write one preset, then its overrides: ''instagram, epoch=2026-01-01''.';
			END IF;
		ELSIF key NOT IN ('time', 'node', 'counter', 'tick', 'epoch') THEN
			RAISE invalid_text_representation USING
				MESSAGE = format('unknown key "%s" in snowflake layout', name),
				HINT = 'The keys are time, node, counter, tick and epoch.';
		ELSIF key = ANY (keys) THEN
			RAISE invalid_text_representation USING
				MESSAGE = format('key "%s" is repeated in snowflake layout', key),
				HINT = 'Write each key once.';
		ELSIF key = 'epoch' THEN
			layout.epoch_ms := snowflake_internal.parse_epoch(value);
		ELSIF key = 'tick' THEN
			layout.tick_ms := CASE lower(translate(value, spaces, '') COLLATE "C")
				WHEN '1ms' THEN 1 WHEN '10ms' THEN 10 WHEN '100ms' THEN 100 WHEN '1s' THEN 1000 END;
			IF layout.tick_ms IS NULL THEN
				RAISE invalid_text_representation USING
					MESSAGE = format('invalid tick "%s" in snowflake layout', value),
					HINT = 'The ticks are 1ms, 10ms, 100ms and 1s.';
			END IF;
		ELSIF value COLLATE "C" !~ '^(-0+|[+]?0*([1-5]?[0-9]|6[0-3]))$' THEN
			RAISE invalid_text_representation USING
				MESSAGE = format('invalid width "%s" for %s in snowflake layout', value, key),
				HINT = 'Give a whole number of bits. An ID has 63 in all.';
		ELSIF key = 'time' THEN
			layout.time_bits := value;
		ELSIF key = 'node' THEN
			layout.node_bits := value;
		ELSE
			layout.counter_bits := value;
		END IF;
		keys := keys || key;
	END LOOP;

	IF keys = '{}' THEN
		RAISE invalid_text_representation USING
			MESSAGE = 'snowflake layout is empty',
			HINT = format('The presets are %s.', array_to_string(ARRAY(SELECT snowflake_internal.preset_names()), ', '));
	END IF;
	layout.counter_first := layout.node_bits > 0 AND layout.counter_bits > 0
		AND coalesce(array_position(keys, 'counter') < array_position(keys, 'node'), layout.counter_first);
	RETURN snowflake_internal.check_layout(layout);
END
$$;
COMMENT ON FUNCTION snowflake_internal.parse_items IS 'the layout that a preset and its overrides describe';

-- This runs whenever a statement is planned, so it saves the cost of pinning
-- search_path.  It looks up no name there.
CREATE FUNCTION snowflake_internal.parse_layout(spelling snowflake_layout) RETURNS snowflake_internal.layout
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$
BEGIN
	RETURN coalesce(snowflake_internal.preset(spelling COLLATE pg_catalog."C"),
		snowflake_internal.parse_items(spelling COLLATE pg_catalog."C"));
END
$$;
COMMENT ON FUNCTION snowflake_internal.parse_layout IS 'the layout that a text describes';
