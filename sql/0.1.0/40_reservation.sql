--
-- The reservation, and watching and steering it
--

-- See src/record.c.
CREATE SEQUENCE snowflake_internal.reservation MINVALUE 0 START 0;
COMMENT ON SEQUENCE snowflake_internal.reservation IS
	'a Unix time in milliseconds that is later than every ID issued in this database';

CREATE SEQUENCE snowflake_internal.dumped_reservation MINVALUE 0 START 0;
COMMENT ON SEQUENCE snowflake_internal.dumped_reservation IS
	'the copy of the reservation that dumps carry';
SELECT pg_catalog.pg_extension_config_dump('snowflake_internal.dumped_reservation', '');

-- ALTER DEFAULT PRIVILEGES may have handed out setval(), or CREATE on the schema.
-- Every operator must match exactly, or one in the target schema could be chosen.
DO $$
DECLARE
	grantee text;
BEGIN
	FOR grantee IN
		SELECT DISTINCT CASE acl.grantee WHEN 0::oid THEN 'PUBLIC' ELSE acl.grantee::regrole::text END
		FROM pg_catalog.pg_namespace n
			JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid,
			pg_catalog.aclexplode(pg_catalog.array_cat(n.nspacl, c.relacl)) acl
		WHERE n.nspname = 'snowflake_internal' AND acl.grantee <> n.nspowner
	LOOP
		EXECUTE pg_catalog.format('REVOKE ALL ON SCHEMA snowflake_internal FROM %s', grantee);
		EXECUTE pg_catalog.format('REVOKE ALL ON ALL SEQUENCES IN SCHEMA snowflake_internal FROM %s', grantee);
	END LOOP;
END
$$;

-- Whoever runs pg_dump must be able to read it.
GRANT USAGE ON SCHEMA snowflake_internal TO PUBLIC;
GRANT SELECT ON ALL SEQUENCES IN SCHEMA snowflake_internal TO PUBLIC;

-- The server may have issued IDs before a DROP EXTENSION.
CREATE FUNCTION snowflake_internal.install() RETURNS void
	AS 'MODULE_PATHNAME', 'sf_install'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
SELECT snowflake_internal.install();
DROP FUNCTION snowflake_internal.install();

CREATE FUNCTION snowflake_advance(id bigint, layout snowflake_layout DEFAULT 'default')
	RETURNS void
	AS 'MODULE_PATHNAME', 'sf_advance'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_advance(bigint, snowflake_layout) IS
	'make every later ID larger than this one';

CREATE FUNCTION snowflake_reset() RETURNS void
	AS 'MODULE_PATHNAME', 'sf_reset'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_reset() IS
	'forget a lead over the clock; IDs issued in that lead may repeat';

CREATE FUNCTION snowflake_internal.status(
	OUT node integer, OUT node_source text, OUT last_time timestamptz,
	OUT lead interval, OUT reserved_until timestamptz, OUT layout_ends timestamptz,
	OUT counter_waits bigint, OUT clock_setbacks bigint)
	AS 'MODULE_PATHNAME', 'sf_status'
	LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION snowflake_internal.status IS
	'the row of snowflake_status';

CREATE VIEW snowflake_status AS SELECT * FROM snowflake_internal.status();
COMMENT ON VIEW snowflake_status IS 'the state of the ID generator';

REVOKE ALL ON FUNCTION snowflake_internal.status FROM PUBLIC;
GRANT EXECUTE ON FUNCTION snowflake_internal.status TO pg_monitor;
GRANT SELECT ON snowflake_status TO pg_monitor;

