-- Each error, with its SQLSTATE, detail and hint.  This needs no node setting.
SET timezone = 'UTC';
SET datestyle = 'ISO';
\pset tuples_only on
\pset format unaligned

CREATE FUNCTION pg_temp.error_of(expression text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	detail text;
	hint text;
BEGIN
	EXECUTE 'SELECT ' || expression;
	RETURN 'no error';
EXCEPTION WHEN OTHERS THEN
	GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
	RETURN concat_ws(E'\n    ', SQLSTATE || ' ' || SQLERRM,
		regexp_replace(nullif(detail, ''), 'reads \S+,', 'reads NOW,'), hint);
END
$$;

-- Generating
SELECT pg_temp.error_of(expression) FROM (VALUES
	($$snowflake_currval()$$),
	($$snowflake_nextval(NULL)$$),
	($$snowflake_nextval('default', NULL)$$),
	($$snowflake_nextval('default', -1)$$),
	($$snowflake_nextval('js53', 16)$$),
	($$snowflake_nextval('epoch=2999-01-01', 1)$$),
	($$snowflake_nextval('twitter, time=30', 1)$$),
	($$snowflake_nextvals(NULL)$$),
	($$snowflake_nextvals(-1)$$),
	($$snowflake_nextvals(1, NULL)$$),
	($$snowflake_nextvals(1, 'default', NULL)$$),
	($$snowflake_nextvals(1, 'mastodon', 1)$$)
) AS t (expression);

-- Decoding and making
SELECT pg_temp.error_of(expression) FROM (VALUES
	($$snowflake_time(-1)$$),
	($$snowflake_node(-1)$$),
	($$snowflake_datacenter(-1)$$),
	($$snowflake_machine(-1)$$),
	($$snowflake_counter(-1)$$),
	($$snowflake_parts(-9223372036854775808)$$),
	($$snowflake_time(9007199254740992, 'js53')$$),
	($$snowflake_advance(-1)$$),
	($$snowflake_make('2025-12-31 23:59:59.999999', 0, 0)$$),
	($$snowflake_make('2095-09-07 15:47:35.552', 0, 0)$$),
	($$snowflake_make('infinity', 0, 0)$$),
	($$snowflake_make('-infinity', 0, 0)$$),
	($$snowflake_make('2026-06-01', 1024, 0)$$),
	($$snowflake_make('2026-06-01', -1, 0)$$),
	($$snowflake_make('2026-06-01', 0, 4096)$$),
	($$snowflake_make('2026-06-01', 0, -1)$$)
) AS t (expression);

-- Converting
SELECT pg_temp.error_of(expression) FROM (VALUES
	($$snowflake_to_base32(-1)$$),
	($$snowflake_to_base62(-1)$$),
	($$snowflake_to_uuid(-1)$$),
	($$snowflake_from_base32('8000000000000')$$),
	($$snowflake_from_base32('012345678U9AB')$$),
	($$snowflake_from_base32('0123456789AB')$$),
	($$snowflake_from_base32('00123456789ABC')$$),
	($$snowflake_from_base32('')$$),
	($$snowflake_from_base32(repeat('-', 1000000))$$),
	($$snowflake_from_base62('AzL8n0Y58m8')$$),
	($$snowflake_from_base62('zzzzzzzzzzz')$$),
	($$snowflake_from_base62('00000-000000')$$),
	($$snowflake_from_base62('9amrGFZyKW')$$),
	($$snowflake_encode(-1, 'base58')$$),
	($$snowflake_encode(1, 'base64')$$),
	($$snowflake_encode(1, repeat('0', 1000000))$$),
	($$snowflake_decode('', 'base36')$$),
	($$snowflake_decode('0', 'base58')$$),
	($$snowflake_decode('8000000000000000', '0123456789abcdef')$$),
	($$snowflake_to_uuid(0, 'epoch=1969-01-01')$$),
	($$snowflake_from_uuid('019b76da-a800-7123-8000-000000000001')$$),
	($$snowflake_from_uuid('019b76da-a800-7000-8000-000000400000')$$),
	($$snowflake_from_uuid('019b76da-a800-4000-8000-000000000001')$$),
	($$snowflake_from_uuid('019b76da-a7ff-7000-8000-000000000001')$$),
	($$snowflake_from_uuid('019b76da-a801-7000-8000-000000000001', 'sonyflake')$$)
) AS t (expression);

-- Layouts
SELECT pg_temp.error_of(format('%L::snowflake_layout', layout)) FROM (VALUES
	(''),
	(' , '),
	('twiter'),
	('twitter, discord'),
	('node=2, twitter'),
	('nodes=2'),
	('=2'),
	('node=2, NODE=2'),
	('node='),
	('node=-1'),
	('node=1.5'),
	('node=1 0'),
	('node=99999999999999999999'),
	('counter=13'),
	('time=0'),
	('time=10, node=32'),
	('time=10, counter=23'),
	('time=54, node=0, counter=0'),
	('time=44, node=0, counter=0, tick=1s'),
	('tick=1'),
	('tick=2ms'),
	('twitter, tick=1s'),
	('epoch=1500000000'),
	('epoch=202601010000'),
	('epoch=1767225600000000'),
	('epoch=01/02/2026'),
	('epoch=now'),
	('epoch=2026-02-29'),
	('epoch=2026-01-01 24:00'),
	('epoch=2026-01-01T00:00:00.0001Z'),
	('epoch=2026-01-01 00:00 CET'),
	('epoch=0000-01-01'),
	('default' || repeat(' ', 1018))
) AS t (layout);
