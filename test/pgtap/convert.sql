-- base32, base62 and UUIDs.
BEGIN;
SELECT plan(11);

SELECT is(snowflake_to_base32(38390726480144748), '0123456789ABC', 'base32 is the text that TSID publishes');
SELECT is(snowflake_from_base32('0123-4567-89abc'), 38390726480144748, 'lower case and hyphens');
SELECT is(snowflake_from_base32('oOiIlL0000000'), snowflake_from_base32('0011110000000'), 'look-alikes');
SELECT is(ARRAY[snowflake_to_base32(0), snowflake_to_base32(9223372036854775807)],
	'{0000000000000,7ZZZZZZZZZZZZ}', 'the ends of base32');
SELECT is(ARRAY[snowflake_to_base62(0), snowflake_to_base62(10 * 62 + 61), snowflake_to_base62(9223372036854775807)],
	'{00000000000,000000000Az,AzL8n0Y58m7}', 'base62');
SELECT is(snowflake_from_base62('AzL8n0Y58m7'), 9223372036854775807, 'the end of base62 reads back');

\set id 'snowflake_make($$2026-01-01 00:00:00.001+00$$, 1, 2)'
SELECT is(snowflake_to_uuid(:id), '019b76da-a801-7000-8000-000000001002', 'the bits of a UUID');
SELECT is(snowflake_from_uuid('019b76da-a801-7000-8000-000000001002'), :id, 'read back');
SELECT throws_ok('SELECT snowflake_from_uuid(gen_random_uuid())', '22023', NULL, 'a random UUID is refused');

SELECT current_setting('server_version_num')::int >= 180000 AS has_uuidv7 \gset
\if :has_uuidv7
SELECT is((uuid_extract_version(u), uuid_extract_timestamp(u)), (7::smallint, snowflake_time(:id)),
	'PostgreSQL reads the same version and time') FROM snowflake_to_uuid(:id) AS u;
SELECT throws_ok('SELECT snowflake_from_uuid(uuidv7())', '22023', NULL, 'its own UUIDs are refused');
\else
SELECT skip('uuidv7() needs PostgreSQL 18', 2);
\endif

SELECT * FROM finish();
ROLLBACK;
