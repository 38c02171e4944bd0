\echo Use "CREATE EXTENSION snowflake" to load this file. \quit

--
-- The private schema
--

-- Rails creates every schema that it has seen before it creates the extensions.
-- That schema is replaced, not kept: its owner could swap the objects in it.
DO $$
DECLARE
	detail pg_catalog.text;
BEGIN
	DROP SCHEMA IF EXISTS snowflake_internal RESTRICT;
EXCEPTION WHEN dependent_objects_still_exist THEN
	GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
	RAISE duplicate_schema USING
		MESSAGE = 'schema "snowflake_internal" already exists and is in use',
		DETAIL = detail,
		HINT = 'The extension keeps its private objects under that name. Rename the schema, and try again.';
END
$$;

-- Holds what users do not call, out of reach of GRANT ... IN SCHEMA public.
CREATE SCHEMA snowflake_internal;
COMMENT ON SCHEMA snowflake_internal IS 'private objects of the snowflake extension';

--
-- The type of layouts
--

CREATE TYPE snowflake_layout;

CREATE FUNCTION snowflake_layout_in(cstring) RETURNS snowflake_layout
	AS 'MODULE_PATHNAME', 'sf_layout_in'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_in(cstring) IS 'I/O';

CREATE FUNCTION snowflake_layout_out(snowflake_layout) RETURNS cstring
	AS 'MODULE_PATHNAME', 'sf_layout_out'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_out(snowflake_layout) IS 'I/O';

CREATE FUNCTION snowflake_layout_recv(internal) RETURNS snowflake_layout
	AS 'MODULE_PATHNAME', 'sf_layout_recv'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_recv(internal) IS 'I/O';

CREATE FUNCTION snowflake_layout_send(snowflake_layout) RETURNS bytea
	AS 'MODULE_PATHNAME', 'sf_layout_send'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_send(snowflake_layout) IS 'I/O';

CREATE TYPE snowflake_layout (
	INPUT = snowflake_layout_in,
	OUTPUT = snowflake_layout_out,
	RECEIVE = snowflake_layout_recv,
	SEND = snowflake_layout_send,
	INTERNALLENGTH = 16,
	ALIGNMENT = double
);
COMMENT ON TYPE snowflake_layout IS 'what the bits of a snowflake ID mean';

CREATE FUNCTION snowflake_layout_eq(snowflake_layout, snowflake_layout) RETURNS boolean
	AS 'MODULE_PATHNAME', 'sf_layout_eq'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_eq(snowflake_layout, snowflake_layout) IS 'implementation of = operator';

CREATE FUNCTION snowflake_layout_ne(snowflake_layout, snowflake_layout) RETURNS boolean
	AS 'MODULE_PATHNAME', 'sf_layout_ne'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_ne(snowflake_layout, snowflake_layout) IS 'implementation of <> operator';

CREATE FUNCTION snowflake_layout_hash(snowflake_layout) RETURNS integer
	AS 'MODULE_PATHNAME', 'sf_layout_hash'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_hash(snowflake_layout) IS 'hash';

CREATE OPERATOR = (
	LEFTARG = snowflake_layout, RIGHTARG = snowflake_layout,
	FUNCTION = snowflake_layout_eq, COMMUTATOR = =, NEGATOR = <>,
	RESTRICT = eqsel, JOIN = eqjoinsel, HASHES
);

CREATE OPERATOR <> (
	LEFTARG = snowflake_layout, RIGHTARG = snowflake_layout,
	FUNCTION = snowflake_layout_ne, COMMUTATOR = <>, NEGATOR = =,
	RESTRICT = neqsel, JOIN = neqjoinsel
);

CREATE OPERATOR CLASS snowflake_layout_ops
	DEFAULT FOR TYPE snowflake_layout USING hash AS
	OPERATOR 1 =,
	FUNCTION 1 snowflake_layout_hash(snowflake_layout);

--
-- A layout can be given as text or varchar, which is how drivers send strings
--
-- A cast cannot be replaced, so an update drops it first. INOUT makes the same
-- expression as an explicit cast with no entry here, so that an index on one
-- still matches its queries.
--

DROP CAST IF EXISTS (pg_catalog.text AS snowflake_layout);
CREATE CAST (pg_catalog.text AS snowflake_layout) WITH INOUT AS IMPLICIT;

DROP CAST IF EXISTS (pg_catalog.varchar AS snowflake_layout);
CREATE CAST (pg_catalog.varchar AS snowflake_layout) WITH INOUT AS IMPLICIT;

--
-- Describing layouts
--

CREATE FUNCTION snowflake_layout_info(layout snowflake_layout DEFAULT 'default',
	OUT fields text, OUT time_bits integer, OUT node_bits integer,
	OUT counter_bits integer, OUT tick interval, OUT nodes bigint,
	OUT ids_per_second bigint, OUT first_time timestamptz,
	OUT last_time timestamptz, OUT max_id bigint)
	AS 'MODULE_PATHNAME', 'sf_layout_info'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_layout_info(snowflake_layout) IS 'the fields and limits of a layout';

CREATE FUNCTION snowflake_internal.preset_names() RETURNS SETOF text
	AS 'MODULE_PATHNAME', 'sf_preset_names'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE ROWS 10;
COMMENT ON FUNCTION snowflake_internal.preset_names IS 'the names of the presets';

--
-- The view of the presets
--

CREATE VIEW snowflake_presets AS
	SELECT name, info.*
	FROM snowflake_internal.preset_names() AS name,
		snowflake_layout_info(name::snowflake_layout) AS info;
COMMENT ON VIEW snowflake_presets IS 'the layouts that have names';
GRANT SELECT ON snowflake_presets TO PUBLIC;

--
-- Reading and building IDs
--

CREATE FUNCTION snowflake_time(id bigint, layout snowflake_layout DEFAULT 'default')
	RETURNS timestamptz
	AS 'MODULE_PATHNAME', 'sf_time'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_time(bigint, snowflake_layout) IS
	'when an ID was issued';

CREATE FUNCTION snowflake_node(id bigint, layout snowflake_layout DEFAULT 'default')
	RETURNS integer
	AS 'MODULE_PATHNAME', 'sf_node'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_node(bigint, snowflake_layout) IS
	'the node that issued an ID';

CREATE FUNCTION snowflake_datacenter(id bigint, layout snowflake_layout DEFAULT 'default')
	RETURNS integer
	AS 'MODULE_PATHNAME', 'sf_datacenter'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_datacenter(bigint, snowflake_layout) IS
	'the node of an ID, divided by 32';

CREATE FUNCTION snowflake_machine(id bigint, layout snowflake_layout DEFAULT 'default')
	RETURNS integer
	AS 'MODULE_PATHNAME', 'sf_machine'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_machine(bigint, snowflake_layout) IS
	'the node of an ID, modulo 32';

CREATE FUNCTION snowflake_counter(id bigint, layout snowflake_layout DEFAULT 'default')
	RETURNS integer
	AS 'MODULE_PATHNAME', 'sf_counter'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_counter(bigint, snowflake_layout) IS
	'the counter of an ID';

CREATE FUNCTION snowflake_parts(id bigint, layout snowflake_layout DEFAULT 'default',
	OUT "time" timestamptz, OUT node integer, OUT datacenter integer,
	OUT machine integer, OUT counter integer)
	AS 'MODULE_PATHNAME', 'sf_parts'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_parts(bigint, snowflake_layout) IS
	'all the parts of an ID';

CREATE FUNCTION snowflake_make("time" timestamptz, node integer, counter integer,
	layout snowflake_layout DEFAULT 'default') RETURNS bigint
	AS 'MODULE_PATHNAME', 'sf_make'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_make(timestamptz, integer, integer, snowflake_layout) IS
	'the ID that has these parts';

CREATE FUNCTION snowflake_bound("time" timestamptz, layout snowflake_layout DEFAULT 'default')
	RETURNS bigint
	AS 'MODULE_PATHNAME', 'sf_bound'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_bound(timestamptz, snowflake_layout) IS
	'the smallest ID whose time is not before this one';

--
-- Planning conditions on snowflake_time() as conditions on the ID
--

CREATE FUNCTION snowflake_internal.time_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'sf_time_support'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal.time_support IS
	'planner support for snowflake_time';

ALTER FUNCTION snowflake_time(bigint, snowflake_layout) SUPPORT snowflake_internal.time_support;

-- LEAKPROOF, so that a bound taken from another table can reach an index under row security.
CREATE FUNCTION snowflake_internal.min_id("time" timestamptz, layout snowflake_layout,
	inclusive boolean) RETURNS bigint
	AS 'MODULE_PATHNAME', 'sf_min_id'
	LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal.min_id IS
	'the smallest ID after a time, or at it if inclusive; null if there is none';

CREATE FUNCTION snowflake_internal.max_id("time" timestamptz, layout snowflake_layout,
	inclusive boolean) RETURNS bigint
	AS 'MODULE_PATHNAME', 'sf_max_id'
	LANGUAGE C IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal.max_id IS
	'the largest ID before a time, or at it if inclusive; null if there is none';

CREATE FUNCTION snowflake_internal.as_timestamptz(date) RETURNS timestamptz
	AS 'MODULE_PATHNAME', 'sf_date_as_timestamptz'
	LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal.as_timestamptz(date) IS
	'a cast that overflows to infinity';

CREATE FUNCTION snowflake_internal.as_timestamptz(timestamp) RETURNS timestamptz
	AS 'MODULE_PATHNAME', 'sf_timestamp_as_timestamptz'
	LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal.as_timestamptz(timestamp) IS
	'a cast that overflows to infinity';

--
-- IDs as text and as UUIDs
--

CREATE FUNCTION snowflake_to_base32(id bigint) RETURNS text
	AS 'MODULE_PATHNAME', 'sf_to_base32'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_to_base32(bigint) IS
	'an ID as 13 characters of Crockford base32';

CREATE FUNCTION snowflake_from_base32(encoded text) RETURNS bigint
	AS 'MODULE_PATHNAME', 'sf_from_base32'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_from_base32(text) IS
	'the ID in 13 characters of Crockford base32';

CREATE FUNCTION snowflake_to_base62(id bigint) RETURNS text
	AS 'MODULE_PATHNAME', 'sf_to_base62'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_to_base62(bigint) IS
	'an ID as 11 characters of base62';

CREATE FUNCTION snowflake_from_base62(encoded text) RETURNS bigint
	AS 'MODULE_PATHNAME', 'sf_from_base62'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_from_base62(text) IS
	'the ID in 11 characters of base62';

CREATE FUNCTION snowflake_encode(id bigint, alphabet text) RETURNS text
	AS 'MODULE_PATHNAME', 'sf_encode'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_encode(bigint, text) IS
	'an ID as unpadded text, in an alphabet that is named or spelled out';

CREATE FUNCTION snowflake_decode(encoded text, alphabet text) RETURNS bigint
	AS 'MODULE_PATHNAME', 'sf_decode'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_decode(text, text) IS
	'the ID in unpadded text, in an alphabet that is named or spelled out';

CREATE FUNCTION snowflake_to_uuid(id bigint, layout snowflake_layout DEFAULT 'default')
	RETURNS uuid
	AS 'MODULE_PATHNAME', 'sf_to_uuid'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_to_uuid(bigint, snowflake_layout) IS
	'an ID as a version 7 UUID with the same time';

CREATE FUNCTION snowflake_from_uuid(uuid uuid, layout snowflake_layout DEFAULT 'default')
	RETURNS bigint
	AS 'MODULE_PATHNAME', 'sf_from_uuid'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_from_uuid(uuid, snowflake_layout) IS
	'the ID that snowflake_to_uuid() made this UUID from';

--
-- Issuing IDs
--

CREATE FUNCTION snowflake_nextval() RETURNS bigint
	AS 'MODULE_PATHNAME', 'sf_nextval'
	LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_nextval() IS
	'the next ID';

CREATE FUNCTION snowflake_nextval(layout snowflake_layout) RETURNS bigint
	AS 'MODULE_PATHNAME', 'sf_nextval_layout'
	LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_nextval(snowflake_layout) IS
	'the next ID in a layout';

CREATE FUNCTION snowflake_nextval(layout snowflake_layout, node integer) RETURNS bigint
	AS 'MODULE_PATHNAME', 'sf_nextval_node'
	LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_nextval(snowflake_layout, integer) IS
	'the next ID in a layout, for a logical shard';

CREATE FUNCTION snowflake_nextvals(n bigint, layout snowflake_layout DEFAULT 'default')
	RETURNS SETOF bigint
	AS 'MODULE_PATHNAME', 'sf_nextvals'
	LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_nextvals(bigint, snowflake_layout) IS
	'the next n IDs';

CREATE FUNCTION snowflake_nextvals(n bigint, layout snowflake_layout, node integer)
	RETURNS SETOF bigint
	AS 'MODULE_PATHNAME', 'sf_nextvals'
	LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_nextvals(bigint, snowflake_layout, integer) IS
	'the next n IDs, for a logical shard';

CREATE FUNCTION snowflake_currval() RETURNS bigint
	AS 'MODULE_PATHNAME', 'sf_currval'
	LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION snowflake_currval() IS
	'the last ID that this connection was given';

-- The same functions, under a name that no framework takes for a sequence's.
CREATE FUNCTION snowflake_id() RETURNS bigint
	AS 'MODULE_PATHNAME', 'sf_nextval'
	LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_id() IS
	'the next ID';

CREATE FUNCTION snowflake_id(layout snowflake_layout) RETURNS bigint
	AS 'MODULE_PATHNAME', 'sf_nextval_layout'
	LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_id(snowflake_layout) IS
	'the next ID in a layout';

CREATE FUNCTION snowflake_id(layout snowflake_layout, node integer) RETURNS bigint
	AS 'MODULE_PATHNAME', 'sf_nextval_node'
	LANGUAGE C VOLATILE CALLED ON NULL INPUT PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_id(snowflake_layout, integer) IS
	'the next ID in a layout, for a logical shard';

--
-- The reservation
--

-- See src/generator/record.c.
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

-- Restoring a dump sets its copy, and an owner who may install the extension
-- must be able to restore it.  The library knows of this grant: while it stands,
-- that copy cannot put the server's IDs ahead of the clock.
DO $$
BEGIN
	IF NOT rolsuper
		FROM pg_catalog.pg_extension JOIN pg_catalog.pg_roles ON pg_roles.oid = extowner
		WHERE extname = 'snowflake'
	THEN
		GRANT UPDATE ON snowflake_internal.dumped_reservation TO pg_database_owner;
	END IF;
END
$$;

-- The server may have issued IDs before a DROP EXTENSION.
CREATE FUNCTION snowflake_internal.install() RETURNS void
	AS 'MODULE_PATHNAME', 'sf_install'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
SELECT snowflake_internal.install();
DROP FUNCTION snowflake_internal.install();

--
-- Steering the generator
--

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

--
-- Watching the generator
--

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

--
-- Polling by ID
--

-- It takes a snapshot, which no process may do during a parallel query.
CREATE FUNCTION snowflake_settled(layout snowflake_layout DEFAULT 'default') RETURNS bigint
	AS 'MODULE_PATHNAME', 'sf_settled'
	LANGUAGE C STABLE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION snowflake_settled(snowflake_layout) IS
	'every row with a smaller ID is visible to this statement, or never will be';

CREATE FUNCTION snowflake_internal.takers(OUT pid integer, OUT prepared xid, OUT since timestamptz)
	RETURNS SETOF record
	AS 'MODULE_PATHNAME', 'sf_takers'
	LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION snowflake_internal.takers IS
	'a row for each transaction, and each layout that it took IDs in';

CREATE VIEW snowflake_unsettled AS
	SELECT pg_catalog.min(taker.since) AS since, taker.pid, xact.gid
	FROM snowflake_internal.takers() AS taker
		LEFT JOIN pg_catalog.pg_prepared_xacts AS xact
			ON xact.transaction OPERATOR(pg_catalog.=) taker.prepared
	GROUP BY taker.pid, xact.gid;
COMMENT ON VIEW snowflake_unsettled IS
	'the transactions of this database that hold snowflake_settled() back';
GRANT SELECT ON snowflake_unsettled TO PUBLIC;

--
-- How the shared SQL reaches the edition that it is installed in
--
-- Three rules hold in sql/catalog, sql/partitions and sql/adopt.
--
-- The code is PL/pgSQL with search_path pinned, so no user's object can stand
-- in for ours, and every name that it prints comes out qualified.  A
-- SQL-standard body would look for operators in the extension's schema, where
-- users may have put their own, and would tie pg_upgrade to today's catalogs.
--
-- It does not name the extension's schema, because PostgreSQL refuses to
-- substitute a name with quotes in it.  It reaches our public functions through
-- SQL bodies like those below, whose calls match exactly and are bound at installation.
--
-- It assumes little of the edition.  In the portable one nothing is a member of
-- an extension, the owner need not be a superuser, and snowflake_layout is a
-- domain over text that keeps its spelling and is checked only when it is used.
--

CREATE FUNCTION snowflake_internal.bound(moment timestamptz, layout snowflake_layout)
	RETURNS bigint
	LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
	RETURN snowflake_bound(moment, layout);
COMMENT ON FUNCTION snowflake_internal.bound IS 'snowflake_bound(), wherever it is installed';

CREATE FUNCTION snowflake_internal.layout_span(layout snowflake_layout,
	OUT first_time timestamptz, OUT last_time timestamptz)
	LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
BEGIN ATOMIC
	SELECT info.first_time, info.last_time FROM snowflake_layout_info(layout) AS info;
END;
COMMENT ON FUNCTION snowflake_internal.layout_span IS 'the times of a layout''s first and last IDs';

CREATE FUNCTION snowflake_internal.layout_type() RETURNS regtype
	LANGUAGE sql STABLE PARALLEL SAFE
	RETURN 'snowflake_layout'::regtype;
COMMENT ON FUNCTION snowflake_internal.layout_type IS 'snowflake_layout, wherever it is installed';

CREATE FUNCTION snowflake_internal.qualified(member text) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN format('%s.%s', typnamespace::regnamespace, member)
		FROM pg_type WHERE oid = snowflake_internal.layout_type();
END
$$;
COMMENT ON FUNCTION snowflake_internal.qualified IS 'a name, in the schema that snowflake is installed in';

CREATE FUNCTION snowflake_internal.is_portable() RETURNS boolean
	LANGUAGE plpgsql STABLE PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN typtype = 'd' FROM pg_type WHERE oid = snowflake_internal.layout_type();
END
$$;
COMMENT ON FUNCTION snowflake_internal.is_portable IS 'is this the portable edition?';

CREATE FUNCTION snowflake_internal.administrator() RETURNS text
	LANGUAGE plpgsql STABLE PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN CASE WHEN snowflake_internal.is_portable() THEN format('role %s', nspowner::regrole) ELSE 'a superuser' END
		FROM pg_namespace WHERE nspname = 'snowflake_internal';
END
$$;
COMMENT ON FUNCTION snowflake_internal.administrator IS 'who may steer the generator, for a hint that says "run as ..."';

--
-- What the shared SQL asks of a layout, reached as 10_edition.sql describes
--

-- One layout has many spellings, and the portable edition keeps the one that it
-- was given.  What they describe is the same.
CREATE FUNCTION snowflake_internal.same_layout(a snowflake_layout, b snowflake_layout) RETURNS boolean
	LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
	RETURN pg_catalog.record_eq(snowflake_layout_info(a), snowflake_layout_info(b));
COMMENT ON FUNCTION snowflake_internal.same_layout IS 'do two layouts give every ID the same meaning?';

CREATE FUNCTION snowflake_internal.layout_limits(layout snowflake_layout,
	OUT tick interval, OUT max_id bigint)
	LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
BEGIN ATOMIC
	SELECT info.tick, info.max_id FROM snowflake_layout_info(layout) AS info;
END;
COMMENT ON FUNCTION snowflake_internal.layout_limits IS 'a layout''s tick and largest ID';

CREATE FUNCTION snowflake_internal.time_of(id bigint, layout snowflake_layout) RETURNS timestamptz
	LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
	RETURN snowflake_time(id, layout);
COMMENT ON FUNCTION snowflake_internal.time_of IS 'snowflake_time(), wherever it is installed';

--
-- Columns that hold IDs, as the catalogs describe them
--

CREATE TYPE snowflake_internal.table_column AS (
	rel regclass,
	attnum smallint,
	name name,
	type regtype,
	inherited boolean
);
COMMENT ON TYPE snowflake_internal.table_column IS 'a column of a table';

CREATE FUNCTION snowflake_internal.describe(col snowflake_internal.table_column) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN pg_describe_object('pg_class'::regclass, col.rel, col.attnum);
END
$$;
COMMENT ON FUNCTION snowflake_internal.describe(snowflake_internal.table_column) IS
	'a column, in words';

CREATE FUNCTION snowflake_internal.base_type(type regtype) RETURNS regtype
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN coalesce(
		(SELECT snowflake_internal.base_type(typbasetype) FROM pg_type
		 WHERE oid = type AND typtype = 'd'),
		type);
END
$$;
COMMENT ON FUNCTION snowflake_internal.base_type IS 'a type, with any domains taken off';

CREATE FUNCTION snowflake_internal.is_narrow(type regtype) RETURNS boolean
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN snowflake_internal.base_type(type) IN ('smallint'::regtype, 'integer'::regtype);
END
$$;
COMMENT ON FUNCTION snowflake_internal.is_narrow IS 'is this an integer type too small for an ID?';

CREATE FUNCTION snowflake_internal.find_column(tbl regclass, col name)
	RETURNS snowflake_internal.table_column
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN (attrelid, attnum, attname, atttypid, attinhcount > 0)::snowflake_internal.table_column
		FROM pg_attribute
		WHERE attrelid = tbl AND attname = col AND attnum > 0 AND NOT attisdropped;
END
$$;
COMMENT ON FUNCTION snowflake_internal.find_column IS 'the column that has this name, or null';

--
-- Writing and reading the defaults that issue IDs
--
-- Which function a default calls is read from its parse tree, so that neither a
-- look-alike nor the way in which the call was written can mislead.  SQL cannot
-- decode a constant in a tree, so the arguments come from PostgreSQL's own
-- printing of that tree.  No part of a default is ever evaluated: it is someone
-- else's code, and our caller may be a superuser.
--

CREATE FUNCTION snowflake_internal.default_for(layout snowflake_layout, node integer DEFAULT NULL,
	generator name DEFAULT 'snowflake_nextval') RETURNS text
	LANGUAGE plpgsql STABLE CALLED ON NULL INPUT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- SQLAlchemy takes nextval('...') for a sequence, so the layout is named.
	-- Without the cast, a user's function of text would be the better match.
	RETURN format('%s(%s)', snowflake_internal.qualified(generator),
		CASE WHEN node IS NOT NULL OR NOT snowflake_internal.same_layout(layout, 'default') THEN
			concat(format('layout => %L::%s', layout, pg_typeof(layout)), ', node => ' || node)
		END);
END
$$;
COMMENT ON FUNCTION snowflake_internal.default_for IS 'the column default that issues IDs in a layout';

CREATE FUNCTION snowflake_internal.generator_in(tree pg_node_tree) RETURNS name
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- A function is a cast if its funcformat is 1 or 2.
	any_casts CONSTANT text := '(?:[{](?:COERCETODOMAIN|COERCEVIAIO|RELABELTYPE) :arg '
		'|[{]FUNCEXPR [^{]* :funcformat [12] [^{]*)*';
	called oid := substring(tree::text
		FROM '^' || any_casts || '[{]FUNCEXPR :funcid ([0-9]+) [^{]* :funcformat 0 ');
BEGIN
	RETURN proname FROM pg_proc
	WHERE oid = called AND proname IN ('snowflake_nextval', 'snowflake_id') AND oid IN (
		SELECT to_regprocedure(snowflake_internal.qualified(format(signature, proname, layout_type)))
		FROM unnest(ARRAY['%s()', '%s(%s)', '%s(%s, integer)']) AS signature,
			snowflake_internal.qualified('snowflake_layout') AS layout_type);
END
$$;
COMMENT ON FUNCTION snowflake_internal.generator_in IS
	'the name of our function that an expression calls, casts aside; null if it is anything else';

CREATE FUNCTION snowflake_internal.call_arguments(call text, function name) RETURNS text[]
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	token text;
	depth integer;	-- of brackets within the call; null before it
	argument text := '';
	arguments text[] := '{}';
BEGIN
	FOR token IN
		SELECT match[1] FROM regexp_matches(call, $re$'[^']*'|"?\w+"?\(|"[^"]*"|\w+|.$re$, 'g') AS match
	LOOP
		IF depth IS NULL THEN
			depth := CASE WHEN translate(token, '"', '') = function || '(' THEN 0 END;
		ELSIF depth = 0 AND token IN (',', ')') THEN
			arguments := arguments || ltrim(argument);
			argument := '';
			EXIT WHEN token = ')';
		ELSE
			argument := argument || token;
			depth := depth + CASE WHEN right(token, 1) IN ('(', '[') THEN 1
				WHEN token IN (')', ']') THEN -1 ELSE 0 END;
		END IF;
	END LOOP;
	RETURN array_remove(arguments, '');
END
$$;
COMMENT ON FUNCTION snowflake_internal.call_arguments IS
	'the arguments of the first call of a function, in an expression that PostgreSQL has printed';

CREATE TYPE snowflake_internal.id_default AS (
	generator name,				-- snowflake_nextval or snowflake_id
	layout snowflake_layout,	-- null if it is computed anew for each row
	node text,					-- an SQL expression, such as 5; null for the server's node
	from_domain boolean			-- the default is the type's, not the column's own
);
COMMENT ON TYPE snowflake_internal.id_default IS 'a default that issues IDs';

CREATE FUNCTION snowflake_internal.id_default_of(col snowflake_internal.table_column)
	RETURNS snowflake_internal.id_default
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- A literal, with nothing but casts around it.
	literal CONSTANT text := $re$^\(*'([^']*)'(?:::(?:"[^"]*"|[\w. ])+|\))+\Z$re$;
	own pg_node_tree := adbin FROM pg_attrdef WHERE adrelid = col.rel AND adnum = col.attnum;
	tree pg_node_tree := coalesce(own, (SELECT typdefaultbin FROM pg_type WHERE oid = col.type));
	result snowflake_internal.id_default;
	arguments text[];
BEGIN
	result.generator := snowflake_internal.generator_in(tree);
	IF result.generator IS NULL THEN
		RETURN NULL;
	END IF;

	arguments := snowflake_internal.call_arguments(pg_get_expr(tree, 0), result.generator);
	IF arguments[1] ~ '^"?node"? => ' THEN
		arguments := ARRAY[arguments[2], arguments[1]];
	END IF;
	result.layout := CASE WHEN arguments = '{}' THEN 'default'
		ELSE substring(regexp_replace(arguments[1], '^"?layout"? => ', '') FROM literal) END;
	result.node := regexp_replace(arguments[2], '^"?node"? => ', '');
	result.from_domain := own IS NULL;
	RETURN result;
END
$$;
COMMENT ON FUNCTION snowflake_internal.id_default_of IS
	'how a column''s default, or else its domain''s, issues IDs; null if it issues none';

--
-- Running DDL
--
-- DDL fires the user's event triggers, which may name their tables without a
-- schema, and so need the caller's search_path.  But our statements are printed
-- under a path of pg_catalog alone, and must mean the same when they run.
--
-- Every name that they leave unqualified is one of pg_catalog, which is always
-- searched first.  That settles all but functions and operators, where a better
-- match in a later schema wins.  So a schema that has a rival to a function or
-- an operator in the statement is left off the path.
--
-- A function that pins search_path cannot see its caller's.  A public function
-- that runs DDL is therefore a SQL-standard body, which hands
-- pg_catalog.current_schemas(false) to the PL/pgSQL that does the work.
--

CREATE FUNCTION snowflake_internal.rival_schemas(statement text) RETURNS SETOF oid
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- These key words look up the operator = without showing it.
	spelt_out text := regexp_replace(statement, $re$\m(CASE|DISTINCT|IN|NULLIF|USING)\M$re$, ' = ', 'g');
	names name[] := ARRAY(
		SELECT DISTINCT match[1]
		FROM regexp_matches(spelt_out, $re$\w+(?="?\()|[-+*/<>=~!@#%^&|`?]+$re$, 'g') AS match);
BEGIN
	-- An extension's overloads, such as those of citext, are for its own types.
	RETURN QUERY
	WITH candidate(catalog, oid, schema, name) AS (
		SELECT tableoid, oid, pronamespace, proname FROM pg_proc WHERE proname = ANY (names)
		UNION ALL
		SELECT tableoid, oid, oprnamespace, oprname FROM pg_operator WHERE oprname = ANY (names)
	)
	SELECT schema FROM candidate
	WHERE schema <> 'pg_catalog'::regnamespace
		AND name IN (SELECT name FROM candidate WHERE schema = 'pg_catalog'::regnamespace)
		AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = catalog AND objid = oid AND deptype = 'e');
END
$$;
COMMENT ON FUNCTION snowflake_internal.rival_schemas IS
	'the schemas that could stand in for a built-in function or operator that a statement uses';

CREATE FUNCTION snowflake_internal.path_for(statement text, caller_path name[]) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	IF NOT EXISTS (SELECT FROM pg_event_trigger WHERE evtenabled <> 'D') THEN
		RETURN 'pg_catalog, pg_temp';
	END IF;

	RETURN concat_ws(', ', 'pg_catalog', string_agg(quote_ident(nspname), ', ' ORDER BY place), 'pg_temp')
	FROM unnest(caller_path) WITH ORDINALITY AS path(nspname, place) JOIN pg_namespace USING (nspname)
	WHERE oid <> pg_my_temp_schema() AND oid NOT IN (SELECT snowflake_internal.rival_schemas(statement));
END
$$;
COMMENT ON FUNCTION snowflake_internal.path_for IS
	'as much of the caller''s search_path as event triggers need and a statement can bear';

CREATE FUNCTION snowflake_internal.run_ddl(statement text, caller_path name[]) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- The SET clause above undoes this on return.
	PERFORM set_config('search_path', snowflake_internal.path_for(statement, caller_path), true);
	EXECUTE statement;
END
$$;
COMMENT ON FUNCTION snowflake_internal.run_ddl IS
	'run one of our statements so that the user''s event triggers find their tables';

--
-- Reading a table that belongs to someone else
--
-- Even to plan a query runs code of the table's owner: the constant parts of
-- index expressions, index predicates and statistics are evaluated.  So a
-- superuser must not simply SELECT.  SET ROLE would not help, as that code can
-- reset it.  REFRESH MATERIALIZED VIEW runs a query as the view's owner, in a
-- security-restricted operation from which there is no way back.
--
-- The query gives its answer by raising an error.  That undoes our DDL and
-- releases its locks, and we never read a view that the owner could have changed.
--

CREATE FUNCTION snowflake_internal.raise_answer(answer bigint) RETURNS bigint
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RAISE SQLSTATE 'SFANS' USING MESSAGE = concat(answer);
END
$$;
COMMENT ON FUNCTION snowflake_internal.raise_answer IS 'end the query of read_as_owner()';

-- With row_security off, a policy that would hide rows raises an error instead.
CREATE FUNCTION snowflake_internal.read_as_owner(tbl regclass, query text, caller_path name[])
	RETURNS bigint
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET row_security = off
AS $$
DECLARE
	class pg_class := c FROM pg_class AS c WHERE oid = tbl;
	owner regrole := class.relowner;
	answering text := format('SELECT snowflake_internal.raise_answer((%s))', query);
BEGIN
	IF class.relrowsecurity AND class.relforcerowsecurity
		AND NOT (SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE oid = owner)
	THEN
		PERFORM snowflake_internal.run_ddl(
			format('ALTER TABLE ONLY %s NO FORCE ROW LEVEL SECURITY', tbl), caller_path);
	END IF;

	IF pg_get_userbyid(owner) = current_user THEN
		EXECUTE answering;
	END IF;
	PERFORM snowflake_internal.run_ddl(statement, caller_path) FROM unnest(ARRAY[
		format('CREATE MATERIALIZED VIEW snowflake_internal.reader AS %s WITH NO DATA', answering),
		format('GRANT USAGE, CREATE ON SCHEMA snowflake_internal TO %s', owner),
		format('ALTER MATERIALIZED VIEW snowflake_internal.reader OWNER TO %s', owner),
		format('REVOKE CREATE ON SCHEMA snowflake_internal FROM %s', owner),
		'REFRESH MATERIALIZED VIEW snowflake_internal.reader']) AS statement;
EXCEPTION WHEN SQLSTATE 'SFANS' THEN
	RETURN nullif(SQLERRM, '');
END
$$;
COMMENT ON FUNCTION snowflake_internal.read_as_owner IS
	'the number that a query finds in all of a table''s rows, with the rights of its owner';

--
-- Moving the generator past the IDs that a database stores
--
-- Rows can arrive without the reservation that covered them: by logical
-- replication, or from a dump of chosen tables.
--

CREATE FUNCTION snowflake_internal.advance(id bigint, layout snowflake_layout) RETURNS void
	LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
	RETURN snowflake_advance(id, layout);
COMMENT ON FUNCTION snowflake_internal.advance IS 'snowflake_advance(), wherever it is installed';

CREATE FUNCTION snowflake_internal.id_columns()
	RETURNS TABLE (col snowflake_internal.table_column, layout snowflake_layout, tables regclass[])
	LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE issuing AS MATERIALIZED (
		SELECT attrelid AS rel, attname AS name, source.layout::text
		FROM pg_attribute JOIN pg_class AS c ON c.oid = attrelid JOIN pg_type AS t ON t.oid = atttypid,
			snowflake_internal.id_default_of(snowflake_internal.find_column(attrelid, attname)) AS source
		WHERE relkind IN ('r', 'p') AND relpersistence <> 't'
			AND (atthasdef OR typdefaultbin IS NOT NULL) AND source.generator IS NOT NULL
	), family(top, name, layout, rel) AS (
		SELECT own.rel, own.name, own.layout, own.rel FROM issuing AS own
		WHERE NOT EXISTS (
			SELECT FROM pg_inherits JOIN issuing AS parent ON parent.rel = inhparent
			WHERE inhrelid = own.rel AND parent.name = own.name AND parent.layout IS NOT DISTINCT FROM own.layout)
		UNION
		-- A child with no such default still receives the IDs of its parent's.
		SELECT f.top, f.name, f.layout, inhrelid
		FROM family AS f JOIN pg_inherits ON inhparent = f.rel
			LEFT JOIN issuing AS child ON child.rel = inhrelid AND child.name = f.name
		WHERE child.rel IS NULL OR child.layout IS NOT DISTINCT FROM f.layout
	)
	SELECT snowflake_internal.find_column(f.top, f.name), source.layout, f.tables
	FROM (
		SELECT top, name, array_agg(rel::regclass) AS tables
		FROM family JOIN pg_class ON oid = rel
		WHERE relkind = 'r' AND relpersistence <> 't'
		GROUP BY top, name
	) AS f, snowflake_internal.id_default_of(snowflake_internal.find_column(f.top, f.name)) AS source
	ORDER BY f.top::regclass::text COLLATE "C", f.name;
END
$$;
COMMENT ON FUNCTION snowflake_internal.id_columns IS
	'the columns whose default issues IDs, each with the tables that store its rows';

CREATE FUNCTION snowflake_internal.as_number(col snowflake_internal.table_column) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	type regtype := snowflake_internal.base_type(col.type);
BEGIN
	RETURN CASE
		WHEN type = ANY ('{bigint,numeric}'::regtype[]) THEN quote_ident(col.name)
		WHEN type = ANY ('{text,varchar,bpchar}'::regtype[])
			THEN format('substring(%I::text COLLATE "C", ''^[0-9]{1,19}$'')::numeric', col.name)
	END;
END
$$;
COMMENT ON FUNCTION snowflake_internal.as_number IS
	'an expression for the ID in a column, or null if its type is not one that holds IDs';

CREATE FUNCTION snowflake_internal.largest_id(col snowflake_internal.table_column, tables regclass[],
	at_most bigint, caller_path name[]) RETURNS bigint
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- One table at a time: each may have its own owner, and an index that its siblings lack.
	RETURN max(id) FROM unnest(tables) AS tbl,
		snowflake_internal.read_as_owner(tbl,
			format('SELECT max(%1$s)::bigint FROM ONLY %2$s WHERE %1$s >= 0 AND %1$s <= %3$s',
				snowflake_internal.as_number(col), tbl, at_most),
			caller_path) AS id
	WHERE id BETWEEN 0 AND at_most;	-- the owner's code could have answered in the query's place
END
$$;
COMMENT ON FUNCTION snowflake_internal.largest_id IS
	'the largest value of a column from 0 up to a limit, or null if it has none';

CREATE FUNCTION snowflake_internal.largest_believable_id(col snowflake_internal.table_column,
	tables regclass[], layout snowflake_layout, present timestamptz, caller_path name[]) RETURNS bigint
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- Following a sentinel, or an ID of another layout, would spoil the time of every later ID.
	too_far CONSTANT bigint := snowflake_internal.bound(present + '1 year', layout);
	largest bigint;
BEGIN
	largest := snowflake_internal.largest_id(col, tables, (snowflake_internal.layout_limits(layout)).max_id, caller_path);
	IF largest >= too_far THEN
		RAISE WARNING USING
			MESSAGE = format('passed over the values in %s that are more than a year ahead',
				snowflake_internal.describe(col)),
			DETAIL = format('The largest is %s, which reads as %s.',
				largest, snowflake_internal.time_of(largest, layout)),
			HINT = format('If new IDs must follow it, run: SELECT %s(%s, %L);',
				snowflake_internal.qualified('snowflake_advance'), largest, layout);
		RETURN snowflake_internal.largest_id(col, tables, too_far - 1, caller_path);
	END IF;
	RETURN largest;
EXCEPTION WHEN insufficient_privilege THEN
	RAISE WARNING USING
		MESSAGE = format('passed over %s, which could not be read as its owner', snowflake_internal.describe(col)),
		DETAIL = format('The error was: %s.', SQLERRM),
		HINT = 'Pass its largest ID and its layout to snowflake_advance().';
	RETURN NULL;
END
$$;
COMMENT ON FUNCTION snowflake_internal.largest_believable_id IS
	'the largest ID in a column, apart from any in the far future, of which it warns';

CREATE FUNCTION snowflake_internal.catch_up(caller_path name[]) RETURNS SETOF text
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET jit = off
AS $$
DECLARE
	last_issued timestamptz;
	source record;
	id bigint;
	id_time timestamptz;
BEGIN
	-- An ID of 1970 moves nothing.  This refuses the wrong role, or a standby, before any scan.
	PERFORM snowflake_internal.advance(0, 'mastodon');
	EXECUTE format('SELECT last_time FROM %s', snowflake_internal.qualified('snowflake_status'))
		INTO last_issued;

	FOR source IN SELECT * FROM snowflake_internal.id_columns() LOOP
		IF source.layout IS NULL OR snowflake_internal.as_number(source.col) IS NULL THEN
			RAISE WARNING USING
				MESSAGE = format(CASE WHEN source.layout IS NULL
						THEN 'passed over %s, whose default computes its layout'
						ELSE 'passed over %s, whose type is not bigint, numeric or text' END,
					snowflake_internal.describe(source.col)),
				HINT = 'Pass its largest ID and its layout to snowflake_advance().';
			CONTINUE;
		END IF;

		id := snowflake_internal.largest_believable_id(source.col, source.tables, source.layout,
			greatest(clock_timestamp(), last_issued), caller_path);
		id_time := snowflake_internal.time_of(id, source.layout);
		IF id_time + (snowflake_internal.layout_limits(source.layout)).tick > clock_timestamp()
			AND id_time > coalesce(last_issued, '-infinity')
		THEN
			RETURN NEXT format('%s was ahead, at ID %s of %s', snowflake_internal.describe(source.col), id, id_time);
		END IF;

		-- Even if it is not ahead: it may share a tick with our last ID, or the clock may go back.
		PERFORM snowflake_internal.advance(id, source.layout);
	END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.catch_up IS 'the work of snowflake_catch_up()';

CREATE FUNCTION snowflake_catch_up() RETURNS SETOF text
	LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal.catch_up(pg_catalog.current_schemas(false));
END;
COMMENT ON FUNCTION snowflake_catch_up() IS
	'make every later ID larger than those stored in this database, and list the columns that were ahead';

--
-- Cutting time into periods
--
-- Each cut is a function of the calendar alone, never of the previous cut or of
-- where a call began.  So neighbours meet exactly, within a call and between
-- calls.  The length of a period, which users pass as "step", must therefore
-- divide a day or a year, or be a week.
--

CREATE TYPE snowflake_internal.period AS (label text, starts timestamptz, ends timestamptz);
COMMENT ON TYPE snowflake_internal.period IS 'the time that one partition holds';

CREATE FUNCTION snowflake_internal.period_kind(length interval,
	OUT cycle text, OUT label_format text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
	SET intervalstyle = postgres
AS $$
DECLARE
	-- Taken apart, because as intervals 30 days equal a month, and 24 hours a day.
	months numeric := 12 * extract(year FROM length) + extract(month FROM length);
	days numeric := extract(day FROM length);
	minutes numeric := extract(epoch FROM length - date_trunc('day', length)) / 60;
BEGIN
	IF (months, days) = (0, 0) AND minutes BETWEEN 1 AND 720 AND minutes % 1 = 0
		AND 1440 % greatest(minutes, 1) = 0
	THEN
		cycle := 'day';
		label_format := CASE minutes % 60 WHEN 0 THEN 'YYYY_MM_DD_HH24"z"' ELSE 'YYYY_MM_DD_HH24MI"z"' END;
	ELSIF (months, days, minutes) = (0, 1, 0) THEN
		cycle := 'day';
		label_format := 'YYYY_MM_DD';
	ELSIF (months, days, minutes) = (0, 7, 0) THEN
		cycle := 'week';
		label_format := 'IYYY_"w"IW';
	ELSIF (days, minutes) = (0, 0) AND months IN (1, 2, 3, 4, 6, 12) THEN
		cycle := 'year';
		label_format := CASE months WHEN 12 THEN 'YYYY' ELSE 'YYYY_MM' END;
	ELSE
		RAISE invalid_parameter_value USING
			MESSAGE = format('cannot make partitions with a step of %s', length),
			HINT = 'Use minutes or hours that divide a day, ''1 day'', ''1 week'', '
				'months that divide a year, or ''1 year''.';
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.period_kind IS
	'the calendar unit at whose start periods of a length begin, and how they are named';

CREATE FUNCTION snowflake_internal.periods(start timestamptz, stop timestamptz, length interval)
	RETURNS snowflake_internal.period[]
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	max_periods CONSTANT integer := 10000;
	kind record := snowflake_internal.period_kind(length);
	-- Parts of a day are those of UTC, as local times repeat when the clocks go back.
	in_utc boolean := length < '1 day';
	-- One period early: where midnight comes twice, PostgreSQL starts the day at the second.
	clock timestamp := date_trunc(kind.cycle,
		CASE WHEN in_utc THEN start AT TIME ZONE 'UTC' ELSE start::timestamp END) - length;
	period snowflake_internal.period;
	periods snowflake_internal.period[] := '{}';
BEGIN
	IF NOT (isfinite(start) AND isfinite(stop) AND start <= stop) THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('cannot make partitions from %s to %s', start, stop),
			HINT = 'Pass two finite times, the earlier one first.';
	END IF;

	WHILE start < stop LOOP
		period.label := to_char(clock, kind.label_format);
		period.starts := CASE WHEN in_utc THEN clock AT TIME ZONE 'UTC' ELSE clock::timestamptz END;
		clock := clock + length;
		period.ends := CASE WHEN in_utc THEN clock AT TIME ZONE 'UTC' ELSE clock::timestamptz END;

		EXIT WHEN period.starts >= stop;
		IF period.ends > greatest(start, period.starts) THEN
			periods := periods || period;
		END IF;
		IF cardinality(periods) > max_periods THEN
			RAISE program_limit_exceeded USING
				MESSAGE = format('cannot make more than %s partitions in one call', max_periods),
				DETAIL = format('There are more periods of %s than that from %s to %s.', length, start, stop),
				HINT = 'Use a longer step or a shorter span.';
		END IF;
	END LOOP;
	RETURN periods;
END
$$;
COMMENT ON FUNCTION snowflake_internal.periods IS 'the periods that cover a span of time';

CREATE FUNCTION snowflake_internal.period_ids(period snowflake_internal.period,
	layout snowflake_layout) RETURNS int8range
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	span record := snowflake_internal.layout_span(layout);
BEGIN
	IF period.ends <= span.first_time OR period.starts > span.last_time THEN
		RAISE datetime_field_overflow USING
			MESSAGE = format('snowflake layout "%s" has no IDs from %s to %s',
				layout, period.starts, period.ends),
			HINT = format('Use times from %s to %s, or another layout.', span.first_time, span.last_time);
	END IF;

	-- Past the end the bound is the largest ID, which an upper bound would leave out.
	RETURN int8range(snowflake_internal.bound(period.starts, layout),
		CASE WHEN period.ends <= span.last_time THEN snowflake_internal.bound(period.ends, layout) END);
END
$$;
COMMENT ON FUNCTION snowflake_internal.period_ids IS 'the IDs whose time is in a period';

--
-- The partitions that a table has
--
-- A partition is known by its bounds; its name is only for people.
--

CREATE FUNCTION snowflake_internal.require_id_ranges(tbl regclass, layout snowflake_layout)
	RETURNS void
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	key snowflake_internal.table_column := snowflake_internal.find_column(tbl, attname)
		FROM pg_partitioned_table JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
		WHERE partrelid = tbl AND partstrat = 'r' AND partnatts = 1;
	source snowflake_internal.id_default := snowflake_internal.id_default_of(key);
BEGIN
	IF snowflake_internal.base_type(key.type) IS DISTINCT FROM 'bigint'::regtype THEN
		RAISE wrong_object_type USING
			MESSAGE = format('%s is not partitioned by ranges of one bigint column', tbl),
			HINT = 'Create the table with PARTITION BY RANGE (id).';
	END IF;

	IF NOT snowflake_internal.same_layout(source.layout, layout) THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('%s does not take IDs in layout "%s"', snowflake_internal.describe(key), layout),
			HINT = format('Pass layout => %L.', source.layout);
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.require_id_ranges IS
	'refuse a table that is not partitioned by ranges of this layout''s IDs';

CREATE FUNCTION snowflake_internal.id_range(bounds text[]) RETURNS int8range
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- MINVALUE and MAXVALUE have no digits, and so become open ends.
	RETURN int8range(substring(bounds[1] FROM '-?[0-9]+')::bigint, substring(bounds[2] FROM '-?[0-9]+')::bigint);
END
$$;
COMMENT ON FUNCTION snowflake_internal.id_range IS 'the range between two bounds that PostgreSQL has printed';

CREATE FUNCTION snowflake_internal.partition_ranges(tbl regclass)
	RETURNS TABLE (partition regclass, ids int8range)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- The end of a constraint such as ((id IS NOT NULL) AND (id >= '5'::bigint) AND (id < '9'::bigint)).
	own_conditions CONSTANT text :=
		' IS NOT NULL[)](?: AND [^ ]+ >= ([^ )]+)[)])?(?: AND [^ ]+ < ([^ )]+)[)])?[)]?$';
BEGIN
	IF current_setting('transaction_isolation') NOT IN ('repeatable read', 'serializable') THEN
		RETURN QUERY
		SELECT oid::regclass, snowflake_internal.id_range(bounds)
		FROM pg_inherits JOIN pg_class ON oid = inhrelid,
			regexp_match(pg_get_expr(relpartbound, 0), ' FROM (.*) TO (.*)') AS bounds
		WHERE inhparent = tbl AND bounds IS NOT NULL;
		RETURN;
	END IF;

	-- The snapshot may be older than the partitions.  These functions do not use
	-- it, at the price of a lock on each partition.  A default partition's
	-- constraint ends in further brackets, those of a NOT, or adds nothing to that
	-- of its parent.
	RETURN QUERY
	SELECT relid, snowflake_internal.id_range(bounds)
	FROM pg_partition_tree(tbl), pg_get_partition_constraintdef(relid) AS conditions,
		regexp_replace(conditions, '"[^"]*"', 'name', 'g') AS unquoted,
		regexp_match(unquoted, own_conditions) AS bounds
	WHERE level = 1 AND bounds IS NOT NULL
		AND conditions IS DISTINCT FROM pg_get_partition_constraintdef(tbl);
END
$$;
COMMENT ON FUNCTION snowflake_internal.partition_ranges IS
	'the IDs that each partition holds, the default partition aside';

CREATE FUNCTION snowflake_internal.lock_partitions(tbl regclass, layout snowflake_layout) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	PERFORM snowflake_internal.require_id_ranges(tbl, layout);
	EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', tbl);
END
$$;
COMMENT ON FUNCTION snowflake_internal.lock_partitions IS
	'check a table, and keep others from adding or removing partitions; queries and inserts carry on';

--
-- Making partitions
--

CREATE FUNCTION snowflake_internal.partition_name(parent name, label text) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	max_bytes CONSTANT integer := current_setting('max_identifier_length');
	stem text := parent;
	suffix text := '_' || label;
BEGIN
	-- PostgreSQL would cut off the time.  The hash keeps like-named parents apart.
	IF octet_length(stem || suffix) > max_bytes THEN
		suffix := '_' || left(encode(sha256(convert_to(parent, 'UTF8')), 'hex'), 6) || suffix;
		WHILE octet_length(stem || suffix) > max_bytes LOOP
			stem := left(stem, -1);
		END LOOP;
	END IF;
	RETURN stem || suffix;
END
$$;
COMMENT ON FUNCTION snowflake_internal.partition_name IS 'the name for a period''s partition';

CREATE FUNCTION snowflake_internal.create_partition(tbl regclass, label text, ids int8range,
	caller_path name[]) RETURNS regclass
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	parent pg_class := c FROM pg_class AS c WHERE oid = tbl;
	partition text := format('%s.%I', parent.relnamespace::regnamespace,
		snowflake_internal.partition_name(parent.relname, label));
BEGIN
	IF to_regclass(partition) IS NOT NULL THEN
		RAISE duplicate_table USING
			MESSAGE = format('relation %s already exists, and is not the partition for that time', partition),
			HINT = format('Rename it, or attach it to %s for the IDs %s.', tbl, ids);
	END IF;

	PERFORM snowflake_internal.run_ddl(format('CREATE TABLE %s PARTITION OF %s FOR VALUES FROM (%s) TO (%s)',
		partition, tbl, lower(ids), coalesce(upper(ids)::text, 'MAXVALUE')), caller_path);

	-- Otherwise one call by a superuser would keep the owner from altering the table.
	IF pg_get_userbyid(parent.relowner) <> current_user THEN
		PERFORM snowflake_internal.run_ddl(
			format('ALTER TABLE %s OWNER TO %s', partition, parent.relowner::regrole), caller_path);
	END IF;
	RETURN partition;
END
$$;
COMMENT ON FUNCTION snowflake_internal.create_partition IS
	'make one partition, with its parent''s schema and owner';

CREATE FUNCTION snowflake_internal.create_partitions(tbl regclass, start timestamptz, stop timestamptz,
	length interval, layout snowflake_layout, caller_path name[]) RETURNS SETOF regclass
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	periods snowflake_internal.period[] := snowflake_internal.periods(start, stop, length);
	taken int8multirange;
	missing record;
BEGIN
	PERFORM snowflake_internal.lock_partitions(tbl, layout);
	taken := coalesce(range_agg(ids), '{}') FROM snowflake_internal.partition_ranges(tbl);

	FOR missing IN
		SELECT period.*, ids
		FROM unnest(periods) AS period, snowflake_internal.period_ids(period, layout) AS ids
		WHERE NOT taken @> ids ORDER BY period.starts
	LOOP
		IF taken && missing.ids THEN
			RAISE invalid_object_definition USING
				MESSAGE = format('partition %s holds only part of the time from %s to %s',
					(SELECT partition FROM snowflake_internal.partition_ranges(tbl)
					 WHERE ids && missing.ids ORDER BY ids LIMIT 1),
					missing.starts, missing.ends),
				HINT = 'Use the step and the TimeZone setting that made the other partitions.';
		END IF;
		RETURN NEXT snowflake_internal.create_partition(tbl, missing.label, missing.ids, caller_path);
	END LOOP;
EXCEPTION WHEN check_violation THEN
	RAISE check_violation USING
		MESSAGE = format('the default partition of %s holds rows from %s to %s',
			tbl, missing.starts, missing.ends),
		HINT = 'Detach the default partition, call again, and then insert its rows into the table.';
END
$$;
COMMENT ON FUNCTION snowflake_internal.create_partitions IS 'the work of snowflake_create_partitions()';

CREATE FUNCTION snowflake_create_partitions(tbl regclass, start timestamptz, stop timestamptz,
	step interval, layout snowflake_layout DEFAULT 'default') RETURNS SETOF regclass
	LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal.create_partitions(tbl, start, stop, step, layout,
		pg_catalog.current_schemas(false));
END;
COMMENT ON FUNCTION snowflake_create_partitions(regclass, timestamptz, timestamptz, interval, snowflake_layout) IS
	'make the partitions that are missing for a span of time, and return them';

--
-- Removing old partitions
--

CREATE FUNCTION snowflake_internal.drop_partitions(tbl regclass, before timestamptz,
	layout snowflake_layout, detach boolean, caller_path name[]) RETURNS SETOF text
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- The first ID of the tick that holds the time: part of that tick is not before it.
	first_kept bigint := snowflake_internal.bound(
		before - (snowflake_internal.layout_limits(layout)).tick + '1 microsecond', layout);
	-- A sequence's values read as a layout's first moments, however recent their rows are.
	first_dated bigint := snowflake_internal.bound(
		(snowflake_internal.layout_span(layout)).first_time + '1 minute', layout);
	old record;
BEGIN
	IF NOT isfinite(before) THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('cannot remove the partitions before %s', before),
			HINT = 'Pass a finite time.';
	END IF;
	PERFORM snowflake_internal.lock_partitions(tbl, layout);

	FOR old IN
		SELECT partition::text AS name, upper(ids) >= first_dated AS dated,
			upper((pg_identify_object('pg_class'::regclass, partition, 0)).type COLLATE "C") AS kind
		FROM snowflake_internal.partition_ranges(tbl) WHERE upper(ids) <= first_kept ORDER BY ids
	LOOP
		IF NOT old.dated THEN
			RAISE WARNING USING
				MESSAGE = format('partition %s was kept, because its values do not tell its age', old.name),
				DETAIL = 'They are as small as those of a sequence, and read as the layout''s epoch.',
				HINT = 'Drop it yourself when its rows are old enough.';
			CONTINUE;
		END IF;

		-- Only DETACH can release a partition from a foreign key, once no row refers to it.
		PERFORM snowflake_internal.run_ddl(
			format('ALTER TABLE %s DETACH PARTITION %s', tbl, old.name), caller_path);
		IF NOT detach THEN
			PERFORM snowflake_internal.run_ddl(format('DROP %s %s', old.kind, old.name), caller_path);
		END IF;
		RETURN NEXT old.name;
	END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.drop_partitions IS 'the work of snowflake_drop_partitions()';

CREATE FUNCTION snowflake_drop_partitions(tbl regclass, before timestamptz,
	layout snowflake_layout DEFAULT 'default', detach boolean DEFAULT false) RETURNS SETOF text
	LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal.drop_partitions(tbl, before, layout, detach, pg_catalog.current_schemas(false));
END;
COMMENT ON FUNCTION snowflake_drop_partitions(regclass, timestamptz, snowflake_layout, boolean) IS
	'drop or detach the partitions that lie wholly before a time, and return their names';

--
-- The columns that must change together
--
-- Here and in the files that follow, constraints are found through pg_depend.
-- pg_constraint has no index on the referenced table, so reading it once for
-- each column would take time in proportion to the square of their number.
--

CREATE FUNCTION snowflake_internal.is_integer(type regtype) RETURNS boolean
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN snowflake_internal.base_type(type) IN ('smallint'::regtype, 'integer'::regtype, 'bigint'::regtype);
END
$$;
COMMENT ON FUNCTION snowflake_internal.is_integer IS 'is this an integer type of any width?';

CREATE FUNCTION snowflake_internal.column_tree(root snowflake_internal.table_column)
	RETURNS SETOF snowflake_internal.table_column
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE tree(rel) AS (
		SELECT root.rel::oid
		UNION
		SELECT unnest(ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = tree.rel)) FROM tree
	)
	SELECT col.* FROM tree, snowflake_internal.find_column(tree.rel, root.name) AS col;
END
$$;
COMMENT ON FUNCTION snowflake_internal.column_tree IS
	'a column, and its copies in partitions and child tables';

CREATE FUNCTION snowflake_internal.users_of(col snowflake_internal.table_column, catalog regclass)
	RETURNS SETOF oid
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT DISTINCT objid FROM pg_depend
	WHERE refclassid = 'pg_class'::regclass AND refobjid = col.rel AND refobjsubid = col.attnum
		AND classid = catalog;
END
$$;
COMMENT ON FUNCTION snowflake_internal.users_of IS 'the objects of one catalog that depend on a column';

CREATE FUNCTION snowflake_internal.neighbour_columns(col snowflake_internal.table_column)
	RETURNS SETOF snowflake_internal.table_column
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT other.*
	FROM (
		SELECT conrelid, (SELECT attname FROM pg_attribute WHERE attrelid = conrelid AND attnum = pair.own)
		FROM snowflake_internal.users_of(col, 'pg_constraint') AS id JOIN pg_constraint ON oid = id,
			unnest(conkey, confkey) AS pair(own, referenced)
		WHERE confrelid = col.rel AND pair.referenced = col.attnum
		UNION ALL
		SELECT inhrelid, col.name FROM pg_inherits WHERE inhparent = col.rel
		UNION ALL
		-- An inherited column can be widened only from the top.
		SELECT inhparent, col.name FROM pg_inherits
		WHERE inhrelid = col.rel AND snowflake_internal.is_narrow(col.type)
	) AS link(rel, name), snowflake_internal.find_column(link.rel, link.name) AS other
	WHERE other.rel IS NOT NULL;
END
$$;
COMMENT ON FUNCTION snowflake_internal.neighbour_columns IS
	'the columns that one foreign key or one level of inheritance ties to a column';

CREATE FUNCTION snowflake_internal.linked_columns(keys snowflake_internal.table_column[])
	RETURNS SETOF snowflake_internal.table_column
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE linked AS (
		SELECT * FROM unnest(keys)
		UNION	-- which ends cycles
		SELECT other.* FROM linked, snowflake_internal.neighbour_columns(linked) AS other
	)
	SELECT * FROM linked
	ORDER BY rel NOT IN (SELECT rel FROM unnest(keys)), rel::text COLLATE "C", attnum;
END
$$;
COMMENT ON FUNCTION snowflake_internal.linked_columns IS
	'some columns, and all that foreign keys and inheritance tie to them';

--
-- What stands in the way of changing a column's type
--
-- ALTER TABLE rebuilds indexes, constraints and statistics itself, and refuses
-- if anything else depends on the column.  This finds the rest in pg_depend,
-- including kinds of object that it has never heard of, so that each is either
-- rebuilt or named.
--
-- A function that a recursive query calls says ROWS 1.  With the default of 1000,
-- PostgreSQL 19 spends seconds on a hash table for millions of rows.
--

CREATE TYPE snowflake_internal.object AS (classid regclass, objid oid, objsubid integer);
COMMENT ON TYPE snowflake_internal.object IS 'a database object, as pg_depend addresses it';

CREATE FUNCTION snowflake_internal.describe(object snowflake_internal.object) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN pg_describe_object(object.classid, object.objid, object.objsubid);
END
$$;
COMMENT ON FUNCTION snowflake_internal.describe(snowflake_internal.object) IS
	'an object, in words';

CREATE FUNCTION snowflake_internal.is_view(object snowflake_internal.object) RETURNS boolean
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN object.classid = 'pg_class'::regclass
		AND EXISTS (SELECT FROM pg_class WHERE oid = object.objid AND relkind IN ('v', 'm'));
END
$$;
COMMENT ON FUNCTION snowflake_internal.is_view IS 'is this a view or a materialized view?';

CREATE FUNCTION snowflake_internal.home_of(object snowflake_internal.object) RETURNS regclass
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN CASE
		WHEN snowflake_internal.is_view(object) THEN object.objid
		WHEN object.classid = 'pg_rewrite'::regclass THEN
			(SELECT ev_class FROM pg_rewrite WHERE oid = object.objid)
		WHEN object.classid = 'pg_trigger'::regclass THEN
			(SELECT tgrelid FROM pg_trigger WHERE oid = object.objid)
		WHEN object.classid = 'pg_policy'::regclass THEN
			(SELECT polrelid FROM pg_policy WHERE oid = object.objid)
	END;
END
$$;
COMMENT ON FUNCTION snowflake_internal.home_of IS
	'the relation that an object is or belongs to; null unless we can rebuild objects of its kind';

-- pg_depend speaks of a view's rule and of a generated column's expression.
CREATE FUNCTION snowflake_internal.enclosing_object(part snowflake_internal.object)
	RETURNS snowflake_internal.object
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	whole snowflake_internal.object;
BEGIN
	SELECT 'pg_class'::regclass, ev_class, 0 INTO whole FROM pg_rewrite
	WHERE part.classid = 'pg_rewrite'::regclass AND oid = part.objid AND rulename = '_RETURN'
	UNION ALL
	SELECT 'pg_class'::regclass, adrelid, adnum FROM pg_attrdef
	WHERE part.classid = 'pg_attrdef'::regclass AND oid = part.objid;

	IF NOT FOUND THEN
		whole := part;
	END IF;
	IF snowflake_internal.is_view(whole) THEN
		whole.objsubid := 0;
	END IF;
	RETURN whole;
END
$$;
COMMENT ON FUNCTION snowflake_internal.enclosing_object IS 'the object, as users know it, that this is part of';

CREATE FUNCTION snowflake_internal.describe_part(catalog regclass, id oid) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN snowflake_internal.describe(CASE catalog
		WHEN 'pg_rewrite'::regclass THEN snowflake_internal.enclosing_object((catalog, id, 0))
		ELSE (catalog, id, 0)::snowflake_internal.object
	END);
END
$$;
COMMENT ON FUNCTION snowflake_internal.describe_part IS 'an object in words, with a view in place of its rule';

CREATE FUNCTION snowflake_internal.column_users(col snowflake_internal.table_column)
	RETURNS SETOF snowflake_internal.object
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT object.*
	FROM pg_depend AS d, snowflake_internal.enclosing_object((d.classid, d.objid, d.objsubid)) AS object
	WHERE d.refclassid = 'pg_class'::regclass
		AND d.refobjid = col.rel AND d.refobjsubid = col.attnum
		AND CASE object.classid
			WHEN 'pg_constraint'::regclass THEN false
			WHEN 'pg_statistic_ext'::regclass THEN false
			-- A partition's copy of a trigger comes and goes with the original.
			WHEN 'pg_trigger'::regclass THEN
				(SELECT tgparentid = 0 FROM pg_trigger WHERE oid = object.objid)
			WHEN 'pg_class'::regclass THEN
				(object.objid, object.objsubid) <> (col.rel, col.attnum) AND
				(SELECT relkind NOT IN ('i', 'I', 'S') FROM pg_class WHERE oid = object.objid)
			ELSE true
		END
	UNION
	-- Columns that store whole rows of the table.
	SELECT object.*
	FROM pg_class AS rel
		JOIN pg_type AS rowtype ON rowtype.oid = rel.reltype
		JOIN pg_depend AS d ON d.refclassid = 'pg_type'::regclass
			AND d.refobjid IN (rowtype.oid, rowtype.typarray)
		JOIN pg_class AS store ON d.classid = 'pg_class'::regclass AND store.oid = d.objid,
		snowflake_internal.enclosing_object((d.classid, d.objid, d.objsubid)) AS object
	WHERE rel.oid = col.rel AND store.relkind IN ('r', 'p', 'm');
END
$$;
COMMENT ON FUNCTION snowflake_internal.column_users IS
	'the objects that keep ALTER TABLE from changing a column''s type';

CREATE FUNCTION snowflake_internal.view_users(view regclass)
	RETURNS SETOF snowflake_internal.object
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT DISTINCT object.*
	FROM (
		SELECT 'pg_class'::regclass, view::oid
		UNION ALL
		SELECT 'pg_type'::regclass, unnest(ARRAY[t.oid, t.typarray])
		FROM pg_class AS c JOIN pg_type AS t ON t.oid = c.reltype WHERE c.oid = view
	) AS used(classid, objid)
		JOIN pg_depend AS d ON d.refclassid = used.classid AND d.refobjid = used.objid,
		snowflake_internal.enclosing_object((d.classid, d.objid, d.objsubid)) AS object
	WHERE d.deptype <> 'i'
		AND NOT (object.classid = 'pg_class'::regclass AND (object.objid = view OR
			object.objid IN (SELECT indexrelid FROM pg_index WHERE indrelid = view)));
END
$$;
COMMENT ON FUNCTION snowflake_internal.view_users IS
	'the objects that depend on a view, other than its own columns and indexes';

CREATE FUNCTION snowflake_internal.dependents(columns snowflake_internal.table_column[])
	RETURNS SETOF snowflake_internal.object
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	max_depth CONSTANT integer := 100;
	dependent record;
BEGIN
	-- An object's longest path from a column is longer than that of all it uses.
	FOR dependent IN
		WITH RECURSIVE path(object, depth) AS (
			SELECT object, 1
			FROM unnest(columns) AS col, snowflake_internal.column_users(col) AS object
			UNION
			SELECT next, depth + 1
			FROM path, snowflake_internal.view_users((path.object).objid) AS next
			WHERE snowflake_internal.is_view(path.object) AND depth <= max_depth
		)
		SELECT object, max(depth) AS depth FROM path
		GROUP BY object ORDER BY 2, snowflake_internal.describe(object) COLLATE "C"
	LOOP
		IF dependent.depth > max_depth THEN
			RAISE program_limit_exceeded USING
				MESSAGE = format('%s rests on a circle of views, or on more than %s layers',
					snowflake_internal.describe(dependent.object), max_depth),
				HINT = 'Drop it, and create it again after the call.';
		END IF;
		RETURN NEXT dependent.object;
	END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.dependents IS
	'all that must be dropped to change these columns'' type, in an order in which it can be created';

--
-- The columns that a call means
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

CREATE FUNCTION snowflake_internal.user_tables() RETURNS SETOF regclass
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT c.oid::regclass FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
	WHERE relkind IN ('r', 'p') AND nspname !~ '^pg_' AND nspname NOT IN ('information_schema', 'snowflake_internal')
		AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e');
END
$$;
COMMENT ON FUNCTION snowflake_internal.user_tables IS
	'the lasting tables that belong neither to PostgreSQL nor to an extension';

CREATE FUNCTION snowflake_internal.is_serial(col snowflake_internal.table_column) RETURNS boolean
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- The column need not own its sequence: in many schemas none does.
	RETURN snowflake_internal.is_integer(col.type)
		AND (attidentity <> '' OR coalesce(pg_get_expr(adbin, 0) ~ $re$^\(*"?nextval"?\(\(*'$re$, false))
	FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum AND attgenerated = ''
	WHERE attrelid = col.rel AND attnum = col.attnum;
END
$$;
COMMENT ON FUNCTION snowflake_internal.is_serial IS 'is this an integer column that a sequence fills?';

CREATE FUNCTION snowflake_internal.original_column(col snowflake_internal.table_column)
	RETURNS snowflake_internal.table_column
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	WHILE col.inherited LOOP
		SELECT parent.* INTO STRICT col
		FROM pg_inherits, snowflake_internal.find_column(inhparent, col.name) AS parent
		WHERE inhrelid = col.rel AND parent.rel IS NOT NULL ORDER BY inhseqno LIMIT 1;
	END LOOP;
	RETURN col;
END
$$;
COMMENT ON FUNCTION snowflake_internal.original_column IS 'a column, or the topmost one that it is inherited from';

CREATE FUNCTION snowflake_internal.serial_keys(schemas name[])
	RETURNS SETOF snowflake_internal.table_column
	LANGUAGE plpgsql STABLE CALLED ON NULL INPUT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	wanted name;
BEGIN
	FOREACH wanted IN ARRAY coalesce(schemas, '{}') LOOP
		IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = wanted) THEN
			RAISE invalid_schema_name USING
				MESSAGE = format('there is no schema named %L', wanted),
				HINT = 'Write the name as it is stored, with its capitals and without double quotes.';
		END IF;
	END LOOP;

	RETURN QUERY
	WITH chosen AS (
		SELECT rel FROM snowflake_internal.user_tables() AS rel
			JOIN pg_class AS c ON c.oid = rel JOIN pg_namespace AS n ON n.oid = relnamespace
		WHERE coalesce(nspname = ANY (schemas), has_schema_privilege(n.oid, 'USAGE'))
	), part AS MATERIALIZED (
		SELECT snowflake_internal.find_column(conrelid,
			(SELECT attname FROM pg_attribute WHERE attrelid = conrelid AND attnum = number)) AS col
		FROM pg_constraint, unnest(conkey) AS number
		WHERE contype = 'p' AND conrelid IN (TABLE chosen)
	), key AS (
		-- A partitioned table may have no key of its own, where its partitions have.
		SELECT DISTINCT original.* FROM part, snowflake_internal.original_column(col) AS original
		WHERE (snowflake_internal.is_serial(col) OR snowflake_internal.is_serial(original))
			AND original.rel IN (TABLE chosen)
	)
	SELECT * FROM key ORDER BY rel::text COLLATE "C", attnum;
END
$$;
COMMENT ON FUNCTION snowflake_internal.serial_keys IS
	'the serial and identity columns of primary keys, in these schemas or in all that the caller may use';

--
-- What an adoption involves
--
-- A survey reads the catalogs, and neither changes nor locks anything.  One key
-- or a thousand, a dry run or a real one: the refusals, the warnings and the
-- steps are all worked out from the same survey.
--

CREATE TYPE snowflake_internal.new_default AS (col snowflake_internal.table_column, expression text);
COMMENT ON TYPE snowflake_internal.new_default IS 'a default to set, and its column';

CREATE TYPE snowflake_internal.adoption AS (
	keys snowflake_internal.table_column[],		-- the columns to adopt
	layout snowflake_layout,
	node integer,								-- null for the server's
	new_keys snowflake_internal.table_column[],	-- the keys that issue no IDs yet
	defaults snowflake_internal.new_default[],	-- a parent's comes before its children's
	linked snowflake_internal.table_column[],	-- all that will hold the IDs
	narrow snowflake_internal.table_column[],	-- those of them to widen
	dependents snowflake_internal.object[]		-- in order of creation
);
COMMENT ON TYPE snowflake_internal.adoption IS 'what adopting some columns involves';

CREATE FUNCTION snowflake_internal.revised_default(old snowflake_internal.id_default,
	layout snowflake_layout, node integer, generator name) RETURNS text
	LANGUAGE plpgsql STABLE CALLED ON NULL INPUT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	generator := coalesce(generator, old.generator, 'snowflake_nextval');
	IF node IS NOT NULL OR old.node IS NULL THEN
		RETURN snowflake_internal.default_for(layout, node, generator);
	END IF;
	-- The old node may be any expression.  It takes the place of the final "0)".
	RETURN left(snowflake_internal.default_for(layout, 0, generator), -2) || old.node || ')';
END
$$;
COMMENT ON FUNCTION snowflake_internal.revised_default IS
	'a default that issues IDs, with the old one''s node and function unless others are given';

CREATE FUNCTION snowflake_internal.new_defaults(key snowflake_internal.table_column,
	layout snowflake_layout, node integer, generator name)
	RETURNS SETOF snowflake_internal.new_default
	LANGUAGE plpgsql STABLE CALLED ON NULL INPUT PARALLEL SAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	old snowflake_internal.id_default := snowflake_internal.id_default_of(key);
	wanted text := snowflake_internal.revised_default(old, layout, node, generator);
BEGIN
	IF old.generator IS NOT NULL AND wanted = snowflake_internal.revised_default(old, layout, NULL, NULL) THEN
		RETURN;
	END IF;
	RETURN NEXT (key, wanted);

	-- That reaches the child tables too, so one that is a shard needs its node back.
	RETURN QUERY
	SELECT child, snowflake_internal.revised_default(own, new_defaults.layout, NULL, new_defaults.generator)
	FROM snowflake_internal.column_tree(key) AS child, snowflake_internal.id_default_of(child) AS own
	WHERE own.node IS NOT NULL AND own.node IS DISTINCT FROM old.node
	ORDER BY child.rel::text COLLATE "C";
END
$$;
COMMENT ON FUNCTION snowflake_internal.new_defaults IS 'the defaults that a key and its copies lack';

CREATE FUNCTION snowflake_internal.survey(keys snowflake_internal.table_column[],
	layout snowflake_layout, node integer DEFAULT NULL, generator name DEFAULT NULL)
	RETURNS snowflake_internal.adoption
	LANGUAGE plpgsql STABLE CALLED ON NULL INPUT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	job snowflake_internal.adoption;
BEGIN
	-- The portable edition checks a layout only when it is used.
	PERFORM snowflake_internal.layout_span(layout);

	job.keys := keys;
	job.layout := layout;
	job.node := node;
	job.new_keys := ARRAY(
		SELECT key FROM unnest(keys) AS key WHERE (snowflake_internal.id_default_of(key)).generator IS NULL);
	job.defaults := ARRAY(
		SELECT snowflake_internal.new_defaults(key, layout, node, generator) FROM unnest(keys) AS key);
	-- The other keys will be refused, and what is tied to them would only add noise.
	job.linked := ARRAY(SELECT snowflake_internal.linked_columns(ARRAY(
		SELECT key FROM unnest(keys) AS key WHERE snowflake_internal.is_integer(key.type) AND NOT key.inherited)));
	job.narrow := ARRAY(
		SELECT col FROM unnest(job.linked) AS col WHERE snowflake_internal.is_narrow(col.type));
	job.dependents := ARRAY(SELECT snowflake_internal.dependents(job.narrow));
	RETURN job;
END
$$;
COMMENT ON FUNCTION snowflake_internal.survey IS 'find what adopting some columns involves';

CREATE FUNCTION snowflake_internal.is_done(job snowflake_internal.adoption) RETURNS boolean
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN cardinality(job.defaults) + cardinality(job.narrow) = 0;
END
$$;
COMMENT ON FUNCTION snowflake_internal.is_done IS 'does an adoption have nothing to change?';

CREATE FUNCTION snowflake_internal.describe(job snowflake_internal.adoption) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN CASE cardinality(job.keys)
		WHEN 1 THEN snowflake_internal.describe(job.keys[1])
		ELSE format('%s columns', cardinality(job.keys))
	END;
END
$$;
COMMENT ON FUNCTION snowflake_internal.describe(snowflake_internal.adoption) IS 'what is to be adopted, in words';

CREATE FUNCTION snowflake_internal.altered_relations(job snowflake_internal.adoption)
	RETURNS SETOF regclass
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT copy.rel FROM unnest(job.defaults) AS d, snowflake_internal.column_tree(d.col) AS copy
	UNION
	SELECT rel FROM unnest(job.narrow)
	UNION
	SELECT rel FROM unnest(job.dependents) AS object, snowflake_internal.home_of(object) AS rel
	WHERE rel IS NOT NULL;
END
$$;
COMMENT ON FUNCTION snowflake_internal.altered_relations IS
	'the tables and views that an adoption changes';

CREATE FUNCTION snowflake_internal.rebuilt_constraints(columns snowflake_internal.table_column[])
	RETURNS SETOF oid
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT DISTINCT id FROM unnest(columns) AS col, snowflake_internal.users_of(col, 'pg_constraint') AS id;
END
$$;
COMMENT ON FUNCTION snowflake_internal.rebuilt_constraints IS 'the constraints that use any of these columns';

CREATE FUNCTION snowflake_internal.rebuilt_indexes(columns snowflake_internal.table_column[])
	RETURNS SETOF regclass
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT DISTINCT unnest(ARRAY(
		SELECT indexrelid::regclass FROM pg_index
		WHERE indrelid = col.rel AND (col.attnum = ANY (indkey)
			OR indexrelid IN (SELECT snowflake_internal.users_of(col, 'pg_class')))))
	FROM unnest(columns) AS col;
END
$$;
COMMENT ON FUNCTION snowflake_internal.rebuilt_indexes IS 'the indexes that use any of these columns';

-- A table that is not changed itself is still locked and read by ALTER TABLE.
CREATE FUNCTION snowflake_internal.foreign_key_tables(columns snowflake_internal.table_column[])
	RETURNS SETOF regclass
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT DISTINCT unnest(ARRAY[conrelid, confrelid])::regclass
	FROM snowflake_internal.rebuilt_constraints(columns) AS id JOIN pg_constraint ON oid = id
	WHERE contype = 'f';
END
$$;
COMMENT ON FUNCTION snowflake_internal.foreign_key_tables IS
	'the tables at either end of the foreign keys that use any of these columns';

CREATE FUNCTION snowflake_internal.owned_sequences(keys snowflake_internal.table_column[])
	RETURNS TABLE (col snowflake_internal.table_column, sequence regclass, kind text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT copy, seqrelid::regclass, CASE
		WHEN EXISTS (SELECT FROM pg_depend
			WHERE classid = 'pg_class'::regclass AND objid = seqrelid AND deptype = 'a') THEN 'serial'
		WHEN (SELECT attidentity <> '' FROM pg_attribute
			WHERE attrelid = copy.rel AND attnum = copy.attnum) THEN 'identity'
		-- pgEdge's conversion leaves an identity's sequence on a column that is none.
		ELSE 'stranded'
	END
	FROM unnest(keys) AS key, snowflake_internal.column_tree(key) AS copy,
		snowflake_internal.users_of(copy, 'pg_class') AS id JOIN pg_sequence ON seqrelid = id
	ORDER BY seqrelid::regclass::text COLLATE "C";
END
$$;
COMMENT ON FUNCTION snowflake_internal.owned_sequences IS
	'the sequences that belong to some columns or to their copies in child tables';

CREATE FUNCTION snowflake_internal.key_sequences(keys snowflake_internal.table_column[])
	RETURNS TABLE (sequence regclass)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT owned.sequence FROM snowflake_internal.owned_sequences(keys) AS owned
	UNION
	SELECT seqrelid::regclass
	FROM unnest(keys) JOIN pg_attrdef AS d ON adrelid = rel AND adnum = attnum
		JOIN pg_depend ON classid = d.tableoid AND objid = d.oid
		JOIN pg_sequence ON refclassid = 'pg_class'::regclass AND refobjid = seqrelid;
END
$$;
COMMENT ON FUNCTION snowflake_internal.key_sequences IS 'the sequences that some columns own or take values from';

--
-- The statements that give a new view the privileges of the old one
--
-- The result is the same set of privileges from the same grantors: no fewer,
-- and no more, whatever ALTER DEFAULT PRIVILEGES hands to new views.
--

CREATE FUNCTION snowflake_internal.role_name(role oid) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END;
END
$$;
COMMENT ON FUNCTION snowflake_internal.role_name IS 'a role, as GRANT and CREATE POLICY write it';

CREATE FUNCTION snowflake_internal.grants(rel regclass, columns name[] DEFAULT NULL) RETURNS SETOF text
	LANGUAGE plpgsql STABLE CALLED ON NULL INPUT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	owner oid := relowner FROM pg_class WHERE oid = rel;
BEGIN
	RETURN QUERY
	WITH RECURSIVE privilege AS (
		SELECT acl.col, item.*
		FROM (
			SELECT NULL, coalesce(relacl, acldefault('r', owner)) FROM pg_class WHERE oid = rel
			UNION ALL
			SELECT attname, attacl FROM pg_attribute WHERE attrelid = rel AND NOT attisdropped
		) AS acl(col, items),
			aclexplode(acl.items) WITH ORDINALITY AS item(giver, taker, kind, grantable, place)
	), chain AS (
		-- A role can pass a privilege on only after it has been given it.
		SELECT privilege.*, ARRAY[owner] AS givers FROM privilege WHERE giver = owner
		UNION
		SELECT p.*, chain.givers || p.giver
		FROM chain JOIN privilege AS p ON p.giver = chain.taker AND p.kind = chain.kind
		WHERE chain.grantable AND (chain.col IS NULL OR chain.col = p.col)
			AND p.giver <> ALL (chain.givers)
	), ranked AS (
		SELECT p.*, (SELECT min(cardinality(givers)) FROM chain
			WHERE chain.place = p.place AND chain.col IS NOT DISTINCT FROM p.col) AS depth
		FROM privilege AS p
	)
	-- GRANTED BY accepts only the current user.
	SELECT unnest(CASE giver WHEN owner THEN ARRAY[statement] ELSE ARRAY[
		format('SET LOCAL ROLE %s', giver::regrole), statement, format('SET LOCAL ROLE %L', current_setting('role'))] END)
	FROM (
		SELECT giver, format('GRANT %s ON %s TO %s%s',
			string_agg(concat(kind, ' (' || quote_ident(col) || ')'), ', ' ORDER BY place),
			rel, snowflake_internal.role_name(taker),
			CASE WHEN grantable THEN ' WITH GRANT OPTION' END)
		FROM ranked WHERE columns IS NULL OR col = ANY (columns)
		GROUP BY depth, col, giver, taker, grantable
		ORDER BY depth, col NULLS FIRST, min(place)
	) AS given(giver, statement);
END
$$;
COMMENT ON FUNCTION snowflake_internal.grants IS
	'the GRANTs that a relation and its columns, or just these columns, have had, in an order that works';

CREATE FUNCTION snowflake_internal.restore_privileges(rel regclass) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	old pg_class := c FROM pg_class AS c WHERE oid = rel;
	by_default aclitem[] := ARRAY(
		SELECT unnest(defaclacl) FROM pg_default_acl
		WHERE pg_get_userbyid(defaclrole) = current_user AND defaclobjtype = 'r'
			AND defaclnamespace IN (0, old.relnamespace));
BEGIN
	IF old.relacl IS NULL AND by_default = '{}' AND
		NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = rel AND attacl IS NOT NULL)
	THEN
		RETURN;
	END IF;

	RETURN QUERY
	SELECT format('REVOKE ALL ON %s FROM %s', rel,
		string_agg(DISTINCT snowflake_internal.role_name(grantee), ', '))
	FROM aclexplode(by_default || acldefault('r', old.relowner));

	RETURN QUERY SELECT snowflake_internal.grants(rel);
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore_privileges IS
	'the statements that give a relation''s privileges to a new one of the same name and owner';

--
-- The statements that drop a view, rule, trigger or policy, and bring it back
--
-- What pg_dump would print for an object, these print too.  They read the
-- object, so they are called before it is dropped.  None uses CASCADE: an
-- object that we overlooked makes the DROP fail, and is not lost.
--

CREATE FUNCTION snowflake_internal.sql_name(object snowflake_internal.object) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN CASE
			WHEN object.objsubid <> 0 THEN 'COLUMN'
			WHEN object.classid = 'pg_constraint'::regclass THEN 'CONSTRAINT'
			WHEN object.classid = 'pg_statistic_ext'::regclass THEN 'STATISTICS'
			ELSE upper(type COLLATE "C")
		END || ' ' || identity
		FROM pg_identify_object(object.classid, object.objid, object.objsubid);
END
$$;
COMMENT ON FUNCTION snowflake_internal.sql_name IS
	'an object''s kind and name, as DROP and COMMENT write them';

CREATE FUNCTION snowflake_internal.restore_labels(catalog regclass, object oid) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT format('%s ON %s IS %L',
		command, snowflake_internal.sql_name((catalog, object, objsubid)), label)
	FROM (
		SELECT 'COMMENT', objsubid, description
		FROM pg_description WHERE classoid = catalog AND objoid = object
		UNION ALL
		SELECT format('SECURITY LABEL FOR %I', provider), objsubid, label
		FROM pg_seclabel WHERE classoid = catalog AND objoid = object
	) AS labels(command, objsubid, label)
	ORDER BY objsubid, command;
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore_labels IS
	'the statements for the comments and security labels of an object and its columns';

CREATE FUNCTION snowflake_internal.option_list(options text[]) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- The names are PostgreSQL's own, and may have a prefix: toast.autovacuum_enabled.
	-- pg_attver is no option, but where some releases keep a column's version.
	RETURN '(' || string_agg(format('%s = %L', option_name, option_value), ', ') || ')'
		FROM pg_options_to_table(options) WHERE option_name <> 'pg_attver';
END
$$;
COMMENT ON FUNCTION snowflake_internal.option_list IS
	'stored options as a list in parentheses, or null if there are none';

CREATE FUNCTION snowflake_internal.restore_columns(rel regclass) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT format('ALTER %s ALTER COLUMN %I SET %s',
		snowflake_internal.sql_name(('pg_class', rel, 0)), attname, setting)
	FROM pg_attribute
		JOIN pg_type ON pg_type.oid = atttypid
		LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum,
		unnest(ARRAY[
			'DEFAULT ' || pg_get_expr(adbin, adrelid),
			'STATISTICS ' || nullif(attstattarget, -1),
			'STORAGE ' || CASE nullif(attstorage, typstorage)
				WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL'
				WHEN 'm' THEN 'MAIN' WHEN 'x' THEN 'EXTENDED' END,
			'COMPRESSION ' || CASE attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END,
			snowflake_internal.option_list(attoptions)
		]) AS setting
	WHERE attrelid = rel AND attnum > 0 AND setting IS NOT NULL
	ORDER BY attnum, setting;
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore_columns IS
	'the statements for the defaults and settings of a view''s columns';

CREATE FUNCTION snowflake_internal.restore_index_settings(index regclass) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT statement
	FROM pg_index JOIN pg_class AS c ON c.oid = indexrelid
		LEFT JOIN pg_tablespace AS t ON t.oid = reltablespace,
		LATERAL (VALUES
			(spcname IS NOT NULL, format('ALTER INDEX %s SET TABLESPACE ', index) || quote_ident(spcname)),
			(indisclustered, format('ALTER TABLE %s CLUSTER ON %I', indrelid::regclass, relname)),
			(indisreplident,
				format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I', indrelid::regclass, relname))
		) AS setting(needed, statement)
	WHERE indexrelid = index AND needed;

	RETURN QUERY
	SELECT format('ALTER INDEX %s ALTER COLUMN %s SET STATISTICS %s', index, attnum, attstattarget)
	FROM pg_attribute WHERE attrelid = index AND attstattarget >= 0 ORDER BY attnum;

	RETURN QUERY SELECT snowflake_internal.restore_labels('pg_class', index);
	RETURN QUERY SELECT snowflake_internal.restore_labels('pg_constraint', oid)
		FROM pg_constraint
		WHERE conrelid = (SELECT indrelid FROM pg_index WHERE indexrelid = index) AND conindid = index AND contype <> 'f';
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore_index_settings IS
	'the statements for what CREATE INDEX leaves out';

CREATE FUNCTION snowflake_internal.restore_indexes(rel regclass) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	index regclass;
BEGIN
	FOR index IN SELECT indexrelid FROM pg_index WHERE indrelid = rel ORDER BY indexrelid LOOP
		RETURN NEXT pg_get_indexdef(index);
		RETURN QUERY SELECT snowflake_internal.restore_index_settings(index);
	END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore_indexes IS
	'the statements for a materialized view''s indexes';

-- A materialized view is left empty: its query must run as its owner, and only
-- once the policies that it is subject to are back.
CREATE FUNCTION snowflake_internal.restore_view(rel regclass) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	old pg_class := c FROM pg_class AS c WHERE oid = rel;
	sql_name text := snowflake_internal.sql_name(('pg_class', rel, 0));
	options text[] := old.reloptions || ARRAY(
		SELECT 'toast.' || unnest(reloptions) FROM pg_class WHERE oid = old.reltoastrelid);
BEGIN
	RETURN NEXT concat('CREATE ', sql_name,
		(SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE oid = old.relam),
		' WITH ' || snowflake_internal.option_list(options),
		(SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = old.reltablespace),
		' AS', rtrim(pg_get_viewdef(rel), ';'),
		CASE old.relkind WHEN 'm' THEN ' WITH NO DATA' END);
	RETURN NEXT format('ALTER %s OWNER TO %s', sql_name, old.relowner::regrole);
	RETURN QUERY SELECT snowflake_internal.restore_columns(rel);
	RETURN QUERY SELECT snowflake_internal.restore_indexes(rel);
	RETURN QUERY SELECT snowflake_internal.restore_labels('pg_class', rel);
	RETURN QUERY SELECT snowflake_internal.restore_labels('pg_type', old.reltype);
	RETURN QUERY SELECT snowflake_internal.restore_privileges(rel);
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore_view IS
	'the statements for a view or a materialized view';

CREATE FUNCTION snowflake_internal.restore_firing(rel regclass, kind text, name name, mode "char")
	RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	IF mode <> 'O' THEN
		RETURN NEXT format('ALTER TABLE ONLY %s %s %s %I', rel,
			CASE mode WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' WHEN 'A' THEN 'ENABLE ALWAYS' END,
			kind, name);
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore_firing IS
	'the statement, if it takes one, for when a rule or a trigger fires';

CREATE FUNCTION snowflake_internal.restore_rule(rule oid) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN NEXT rtrim(pg_get_ruledef(rule), ';');
	RETURN QUERY SELECT snowflake_internal.restore_firing(ev_class, 'RULE', rulename, ev_enabled)
		FROM pg_rewrite WHERE oid = rule;
	RETURN QUERY SELECT snowflake_internal.restore_labels('pg_rewrite', rule);
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore_rule IS 'the statements for a rule';

CREATE FUNCTION snowflake_internal.restore_trigger(original oid) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	copy pg_trigger;
BEGIN
	RETURN NEXT pg_get_triggerdef(original);

	-- That makes the partitions' copies too, but each has a state of its own.
	FOR copy IN
		WITH RECURSIVE family AS (
			SELECT * FROM pg_trigger WHERE oid = original
			UNION ALL
			SELECT child.* FROM family JOIN pg_trigger AS child ON child.tgparentid = family.oid
		)
		SELECT * FROM family
	LOOP
		RETURN QUERY SELECT snowflake_internal.restore_firing(
			copy.tgrelid, 'TRIGGER', copy.tgname, copy.tgenabled);
		RETURN QUERY SELECT snowflake_internal.restore_labels('pg_trigger', copy.oid);
		RETURN QUERY SELECT snowflake_internal.restore_labels('pg_constraint', copy.tgconstraint);
	END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore_trigger IS 'the statements for a trigger';

CREATE FUNCTION snowflake_internal.restore_policy(policy oid) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT concat('CREATE ', snowflake_internal.sql_name(('pg_policy', policy, 0)),
		CASE WHEN NOT polpermissive THEN ' AS RESTRICTIVE' END,
		' FOR ', CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT'
			WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' WHEN '*' THEN 'ALL' END,
		' TO ', (SELECT string_agg(snowflake_internal.role_name(role), ', ') FROM unnest(polroles) AS role),
		' USING (' || pg_get_expr(polqual, polrelid) || ')',
		' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
	FROM pg_policy WHERE oid = policy;
	RETURN QUERY SELECT snowflake_internal.restore_labels('pg_policy', policy);
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore_policy IS 'the statements for a policy';

CREATE FUNCTION snowflake_internal.restore(object snowflake_internal.object) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	CASE object.classid
		WHEN 'pg_class'::regclass THEN
			RETURN QUERY SELECT snowflake_internal.restore_view(object.objid);
		WHEN 'pg_rewrite'::regclass THEN
			RETURN QUERY SELECT snowflake_internal.restore_rule(object.objid);
		WHEN 'pg_trigger'::regclass THEN
			RETURN QUERY SELECT snowflake_internal.restore_trigger(object.objid);
		WHEN 'pg_policy'::regclass THEN
			RETURN QUERY SELECT snowflake_internal.restore_policy(object.objid);
	END CASE;
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore IS 'the statements that bring an object back';

--
-- What ALTER TABLE forgets when it changes a column's type
--
-- It makes a partition's indexes and constraints afresh from the parent's, so
-- they lose their own names, comments and settings and take the parent's, and
-- the partition loses its replica identity.  It also drops statistics targets
-- and, in some releases, hands statistics objects to the caller.  These
-- functions read all that beforehand.
--
-- The names that PostgreSQL will give the new copies cannot be foretold, so a
-- plan calls the first two functions to find them.
--

CREATE FUNCTION snowflake_internal.rename_index_copy(parent_index regclass, partition regclass,
	name name, caller_path name[] DEFAULT pg_catalog.current_schemas(false)) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	copy regclass := indexrelid FROM pg_index
		WHERE indrelid = partition AND parent_index = (SELECT inhparent FROM pg_inherits WHERE inhrelid = indexrelid);
	holder regclass := to_regclass(format('%s.%I', relnamespace::regnamespace, name))
		FROM pg_class WHERE oid = partition;
BEGIN
	IF holder = copy THEN
		RETURN;
	END IF;

	-- Only another new copy can have taken the name, and its own turn will come.
	IF holder IS NOT NULL THEN
		PERFORM snowflake_internal.run_ddl(
			format('ALTER INDEX %s RENAME TO %I', holder, 'snowflake_' || holder::oid), caller_path);
	END IF;
	PERFORM snowflake_internal.run_ddl(format('ALTER INDEX %s RENAME TO %I', copy, name), caller_path);
END
$$;
COMMENT ON FUNCTION snowflake_internal.rename_index_copy IS
	'name a partition''s copy of an index, whatever PostgreSQL has called it';

CREATE FUNCTION snowflake_internal.rename_foreign_key_copy(parent_table regclass, parent_name name,
	referencing regclass, referenced regclass, name name,
	caller_path name[] DEFAULT pg_catalog.current_schemas(false)) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	rename CONSTANT text := 'ALTER TABLE %s RENAME CONSTRAINT %I TO %I';
	parent oid := oid FROM pg_constraint WHERE conrelid = parent_table AND contypid = 0 AND conname = parent_name;
	holder oid := oid FROM pg_constraint WHERE conrelid = referencing AND contypid = 0 AND conname = name;
	copy name;
BEGIN
	IF EXISTS (SELECT FROM pg_constraint WHERE oid = holder AND conparentid = parent AND confrelid = referenced) THEN
		RETURN;
	END IF;

	-- Only another new copy can have taken the name, and its own turn will come.
	IF holder IS NOT NULL THEN
		PERFORM snowflake_internal.run_ddl(format(rename, referencing, name, 'snowflake_' || holder), caller_path);
	END IF;
	SELECT conname INTO STRICT copy FROM pg_constraint
	WHERE conrelid = referencing AND confrelid = referenced AND conparentid = parent;
	PERFORM snowflake_internal.run_ddl(format(rename, referencing, copy, name), caller_path);
END
$$;
COMMENT ON FUNCTION snowflake_internal.rename_foreign_key_copy IS
	'name the copy of a foreign key that is made for a partition, whatever PostgreSQL has called it';

CREATE FUNCTION snowflake_internal.disown_parent_index(index regclass) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	copy pg_class := c FROM pg_class AS c WHERE oid = index;
	root pg_class := c FROM pg_class AS c WHERE oid = pg_partition_root(index);
BEGIN
	IF copy.relkind = 'i' AND copy.reloptions IS DISTINCT FROM root.reloptions THEN
		RETURN QUERY
		SELECT format('ALTER INDEX %s RESET (%s)', index, string_agg(option_name, ', '))
		FROM pg_options_to_table(root.reloptions) HAVING count(*) > 0;
		RETURN QUERY
		SELECT format('ALTER INDEX %s SET %s', index, snowflake_internal.option_list(copy.reloptions))
		WHERE copy.reloptions IS NOT NULL;
	END IF;

	IF copy.reltablespace = 0 AND root.reltablespace <> 0 THEN
		RETURN QUERY
		SELECT format('ALTER INDEX %s SET TABLESPACE %I', index, spcname)
		FROM pg_database JOIN pg_tablespace AS t ON t.oid = dattablespace WHERE datname = current_database();
	END IF;

	IF obj_description(root.oid, 'pg_class') IS NOT NULL AND obj_description(index, 'pg_class') IS NULL THEN
		RETURN NEXT format('COMMENT ON INDEX %s IS NULL', index);
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.disown_parent_index IS
	'the statements that take from a partition''s new index what it should not have from its parent';

CREATE FUNCTION snowflake_internal.restore_rebuilt_index(index regclass) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT format('SELECT snowflake_internal.rename_index_copy(%L, %L, %L)',
		inhparent::regclass, indrelid::regclass, relname)
	FROM pg_index, pg_inherits, pg_class WHERE indexrelid = index AND inhrelid = index AND oid = index;
	IF FOUND THEN
		RETURN QUERY SELECT snowflake_internal.disown_parent_index(index);
	END IF;

	RETURN QUERY SELECT snowflake_internal.restore_index_settings(index);
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore_rebuilt_index IS
	'the statements that finish an index that ALTER TABLE has rebuilt, once its parent is finished';

-- From 18, NOT NULL is a constraint with a name, and one that is inherited cannot
-- be renamed.  So this loss can only be foretold.
CREATE FUNCTION snowflake_internal.renamed_not_nulls(columns snowflake_internal.table_column[])
	RETURNS TABLE (id oid, rel regclass, parent regclass, old_name name, new_name name, is_local boolean)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE not_null AS MATERIALIZED (
		SELECT c.oid, conrelid, conname, conislocal, coninhcount, col.name
		FROM unnest(columns) AS col, snowflake_internal.users_of(col, 'pg_constraint') AS used
			JOIN pg_constraint AS c ON c.oid = used
		WHERE contype = 'n'
	), family AS (
		SELECT not_null.*, 0::oid AS inhparent, conname AS top_name FROM not_null WHERE coninhcount = 0
		UNION ALL
		SELECT child.*, family.conrelid, top_name
		FROM family JOIN pg_inherits AS i ON i.inhparent = family.conrelid
			JOIN not_null AS child ON child.conrelid = inhrelid AND child.name = family.name
		WHERE child.coninhcount > 0
	)
	SELECT oid, conrelid::regclass, inhparent::regclass, conname, top_name, conislocal
	FROM family WHERE conname <> top_name;
END
$$;
COMMENT ON FUNCTION snowflake_internal.renamed_not_nulls IS
	'the inherited NOT NULL constraints to which ALTER TABLE would give their parent''s name';

CREATE FUNCTION snowflake_internal.restore_constraint_copies(columns snowflake_internal.table_column[])
	RETURNS TABLE (subject text, statement text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	copy record;
BEGIN
	FOR copy IN
		SELECT c.*, parent.conrelid AS parent_table, parent.conname AS parent_name, renamed.new_name
		FROM snowflake_internal.rebuilt_constraints(columns) AS rebuilt JOIN pg_constraint AS c ON c.oid = rebuilt
			LEFT JOIN pg_constraint AS parent ON parent.oid = c.conparentid
			LEFT JOIN snowflake_internal.renamed_not_nulls(columns) AS renamed ON renamed.id = c.oid
		WHERE c.contype IN ('c', 'f', 'n') AND NOT c.conislocal
		ORDER BY (SELECT count(*) FROM pg_partition_ancestors(c.conrelid)),
			(SELECT count(*) FROM pg_partition_ancestors(c.confrelid)),
			c.conrelid::regclass::text COLLATE "C", c.conname
	LOOP
		subject := pg_describe_object('pg_constraint'::regclass, copy.oid, 0);
		IF copy.contype = 'f' THEN
			statement := format('SELECT snowflake_internal.rename_foreign_key_copy(%L, %L, %L, %L, %L)',
				copy.parent_table::regclass, copy.parent_name, copy.conrelid::regclass, copy.confrelid::regclass,
				copy.conname);
			RETURN NEXT;
		END IF;
		RETURN QUERY
		SELECT subject, format('COMMENT ON CONSTRAINT %I ON %s IS %L',
			coalesce(copy.new_name, copy.conname), copy.conrelid::regclass, comment)
		FROM obj_description(copy.oid, 'pg_constraint') AS comment WHERE comment IS NOT NULL;
	END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore_constraint_copies IS
	'the statements for the names and comments of the inherited constraints that ALTER TABLE rebuilds';

CREATE FUNCTION snowflake_internal.restore_forgotten(columns snowflake_internal.table_column[])
	RETURNS TABLE (subject text, statement text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	index regclass;
BEGIN
	FOR index IN
		SELECT rebuilt FROM snowflake_internal.rebuilt_indexes(columns) AS rebuilt
		ORDER BY (SELECT count(*) FROM pg_partition_ancestors(rebuilt)), rebuilt::text COLLATE "C"
	LOOP
		RETURN QUERY SELECT format('index %s', index), snowflake_internal.restore_rebuilt_index(index);
	END LOOP;

	RETURN QUERY SELECT * FROM snowflake_internal.restore_constraint_copies(columns);

	RETURN QUERY
	SELECT pg_describe_object(s.tableoid, s.oid, 0),
		format('ALTER STATISTICS %s.%I %s', stxnamespace::regnamespace, stxname, setting)
	FROM pg_statistic_ext AS s,
		unnest(ARRAY['SET STATISTICS ' || nullif(stxstattarget, -1), 'OWNER TO ' || stxowner::regrole]) AS setting
	WHERE setting IS NOT NULL
		AND s.oid IN (SELECT snowflake_internal.users_of(col, 'pg_statistic_ext') FROM unnest(columns) AS col)
	ORDER BY stxnamespace, stxname, setting COLLATE "C" DESC;
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore_forgotten IS
	'the statements that put back what a change of these columns'' type loses';

--
-- The user's functions that an adoption may upset
--
-- PostgreSQL records nothing about what a body in a string uses, so these go by
-- the words in it.  They can name a function that is safe, and can miss one that
-- builds its SQL from pieces.
--

CREATE FUNCTION snowflake_internal.folded(words text) RETURNS text
	LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
	RETURN pg_catalog.lower(words COLLATE pg_catalog."C");
COMMENT ON FUNCTION snowflake_internal.folded IS 'a name or a body in lower case, as the two are compared';

-- The plain search comes first, as it is much the faster.
CREATE FUNCTION snowflake_internal.has_word(body text, word text) RETURNS boolean
	LANGUAGE sql STABLE CALLED ON NULL INPUT PARALLEL SAFE
	RETURN pg_catalog.strpos(body, word) OPERATOR(pg_catalog.>) 0 AND body OPERATOR(pg_catalog.~)
		pg_catalog.concat($re$(?:^|\W)$re$::pg_catalog.text,
			pg_catalog.regexp_replace(word, $re$[][(){}.*+?^$|\\]$re$::pg_catalog.text,
				$re$\\\&$re$::pg_catalog.text, 'g'::pg_catalog.text),
			$re$(?:\W|$)$re$::pg_catalog.text);
COMMENT ON FUNCTION snowflake_internal.has_word IS 'does a body have this name, other than within a longer one?';

CREATE FUNCTION snowflake_internal.user_functions() RETURNS TABLE (function regprocedure, body text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT p.oid::regprocedure,
		snowflake_internal.folded(CASE WHEN prosqlbody IS NULL THEN prosrc ELSE pg_get_function_sqlbody(p.oid) END)
	FROM pg_proc AS p
	WHERE p.oid >= 16384	-- FirstNormalObjectId
		AND prolang NOT IN (SELECT oid FROM pg_language WHERE lanname IN ('c', 'internal'))
		AND pronamespace <> 'snowflake_internal'::regnamespace AND NOT pg_is_other_temp_schema(pronamespace)
		-- The portable edition's public functions
		AND NOT (proname ^@ 'snowflake_' AND pronamespace = (SELECT typnamespace FROM pg_type
			WHERE oid = (SELECT snowflake_internal.layout_type())))
		AND p.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_proc'::regclass
			AND refclassid = 'pg_extension'::regclass AND deptype = 'e');
END
$$;
COMMENT ON FUNCTION snowflake_internal.user_functions IS
	'the functions that users have written, with their bodies in lower case';

CREATE FUNCTION snowflake_internal.functions_near(columns snowflake_internal.table_column[],
	dependents snowflake_internal.object[])
	RETURNS TABLE (function regprocedure, body text, fired_by regclass, names_relation regclass)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE written AS MATERIALIZED (
		SELECT f.function AS id, f.body AS source, snowflake_internal.folded(proname) AS name,
			proargtypes::oid[] || prorettype AS types
		FROM snowflake_internal.user_functions() AS f JOIN pg_proc ON oid = f.function
	), changed AS MATERIALIZED (
		SELECT rel, reltype, snowflake_internal.folded(relname) AS rel_word, snowflake_internal.folded(name) AS column_word
		FROM (
			SELECT rel, name FROM unnest(columns)
			UNION
			SELECT attrelid, attname FROM unnest(dependents) JOIN pg_attribute ON attrelid = objid
			WHERE classid = 'pg_class'::regclass AND attnum > 0 AND atttypid IN ('int2'::regtype, 'int4'::regtype)
		) AS col JOIN pg_class ON oid = rel
	), fired(id) AS (
		SELECT tgfoid::regprocedure, tgrelid::regclass AS rel FROM pg_trigger
		WHERE tgrelid IN (SELECT rel FROM changed) AND NOT tgisinternal AND tgparentid = 0
		UNION
		SELECT callee.id, rel
		FROM fired JOIN written AS caller USING (id)
			JOIN written AS callee ON snowflake_internal.has_word(caller.source, callee.name)
	), naming AS (
		SELECT id, rel FROM changed, written
		WHERE CASE WHEN reltype = ANY (types) OR snowflake_internal.has_word(source, rel_word)
			THEN snowflake_internal.has_word(source, column_word) END
	)
	SELECT id, source, first_fired.rel, first_named.rel
	FROM written
		LEFT JOIN (SELECT DISTINCT ON (id) * FROM fired ORDER BY id, rel::text COLLATE "C") AS first_fired USING (id)
		LEFT JOIN (SELECT DISTINCT ON (id) * FROM naming ORDER BY id, rel::text COLLATE "C") AS first_named USING (id);
END
$$;
COMMENT ON FUNCTION snowflake_internal.functions_near IS
	'each user function, with a changed relation whose triggers reach it, and one that it names along with its column';

-- A connection keeps a PL/pgSQL function's plans, and in them the types of the
-- fields that it has read, as NEW.id or through %TYPE.  Only a change to the
-- function itself makes every connection compile it again.
CREATE FUNCTION snowflake_internal.stale_functions(job snowflake_internal.adoption)
	RETURNS TABLE (function regprocedure, owned boolean)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	column_words text[] := ARRAY(SELECT DISTINCT snowflake_internal.folded(name) FROM unnest(job.narrow));
BEGIN
	RETURN QUERY
	SELECT p.oid::regprocedure, mine
	FROM snowflake_internal.functions_near(job.narrow, job.dependents) AS near JOIN pg_proc AS p ON p.oid = near.function,
		pg_has_role(proowner, 'USAGE') AS mine
	WHERE cardinality(job.narrow) > 0 AND prolang = (SELECT oid FROM pg_language WHERE lanname = 'plpgsql')
		AND CASE
			WHEN names_relation IS NOT NULL THEN true
			-- A record can hold a row of any table.
			WHEN fired_by IS NOT NULL OR mine AND (strpos(body, 'record') > 0
					OR proargtypes::oid[] && ARRAY['record', 'anyelement']::regtype[]::oid[])
				THEN body ~ $re$\.\s*\*$re$
					OR EXISTS (SELECT FROM unnest(column_words) AS word WHERE snowflake_internal.has_word(body, word))
		END
	ORDER BY p.oid::regprocedure::text COLLATE "C";
END
$$;
COMMENT ON FUNCTION snowflake_internal.stale_functions IS
	'the functions in which open connections may remember a column''s old type, and whether the caller owns each';

--
-- The statements of an adoption
--
-- Nothing here changes anything, or locks more than a query would.  A dry run
-- and a real one share these functions, so they cannot disagree.
--

CREATE TYPE snowflake_internal.step AS (
	phase text,		-- see steps()
	subject text,	-- the object to name if it fails
	statement text
);
COMMENT ON TYPE snowflake_internal.step IS 'a statement of an adoption';

-- FORCE would hide rows from the search for the largest value, and from ALTER
-- TABLE when it checks a foreign key.  Behind the locks, nobody sees it lifted.
CREATE FUNCTION snowflake_internal.forced_tables(job snowflake_internal.adoption) RETURNS SETOF regclass
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT rel
	FROM (SELECT rel FROM unnest(job.new_keys) UNION SELECT snowflake_internal.foreign_key_tables(job.narrow)) AS read
		JOIN pg_class ON oid = rel
	WHERE row_security_active(rel) AND pg_has_role(relowner, 'USAGE')
	ORDER BY rel::text COLLATE "C";
END
$$;
COMMENT ON FUNCTION snowflake_internal.forced_tables IS
	'the tables that an adoption reads, and whose policies bind the caller although it is their owner';

CREATE FUNCTION snowflake_internal.column_steps(job snowflake_internal.adoption)
	RETURNS SETOF snowflake_internal.step
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- A serial's sequence is kept, as code that we cannot see may still call it.
	RETURN QUERY
	SELECT 'sequence', snowflake_internal.describe(col), CASE kind
		WHEN 'identity' THEN format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', (col).rel, (col).name)
		WHEN 'serial' THEN format('ALTER SEQUENCE %s OWNED BY NONE', sequence)
	END
	FROM snowflake_internal.owned_sequences(job.new_keys) WHERE kind <> 'stranded';

	-- One statement for each table, so that it is rewritten once.
	RETURN QUERY
	SELECT 'widen', format('table %s', rel), format('ALTER TABLE %s %s', rel,
		string_agg(format('ALTER COLUMN %I TYPE bigint', name), ', ' ORDER BY attnum))
	FROM unnest(job.narrow) WITH ORDINALITY WHERE NOT inherited
	GROUP BY rel ORDER BY min(ordinality);

	RETURN QUERY
	SELECT 'default', snowflake_internal.describe(col), format('ALTER TABLE %s%s ALTER COLUMN %I SET DEFAULT %s',
		CASE WHEN (col).inherited THEN 'ONLY ' END, (col).rel, (col).name, expression)
	FROM unnest(job.defaults);
END
$$;
COMMENT ON FUNCTION snowflake_internal.column_steps IS 'the steps that change the columns';

CREATE FUNCTION snowflake_internal.closing_steps(job snowflake_internal.adoption)
	RETURNS SETOF snowflake_internal.step
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- A change of type discards the statistics of the column, and those of the
	-- expressions and groups of columns that it is in.
	RETURN QUERY
	SELECT 'analyze', format('table %s', rel), format('ANALYZE %s', rel)
	FROM unnest(job.narrow) WITH ORDINALITY JOIN pg_class ON oid = rel
	WHERE relkind <> 'f' AND NOT relispartition
	GROUP BY rel ORDER BY min(ordinality);

	RETURN QUERY
	SELECT 'refresh', format('materialized view %s', oid::regclass), format('%s %s', command, oid::regclass)
	FROM unnest(job.dependents) WITH ORDINALITY JOIN pg_class ON oid = objid,
		(VALUES (1, 'REFRESH MATERIALIZED VIEW'), (2, 'ANALYZE')) AS commands(turn, command)
	WHERE classid = 'pg_class'::regclass AND relkind = 'm' AND relispopulated
	ORDER BY ordinality, turn;
END
$$;
COMMENT ON FUNCTION snowflake_internal.closing_steps IS 'the steps that gather statistics and fill materialized views';

CREATE FUNCTION snowflake_internal.steps(job snowflake_internal.adoption)
	RETURNS SETOF snowflake_internal.step
	LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	forced regclass[] := ARRAY(SELECT snowflake_internal.forced_tables(job));
	object snowflake_internal.object;
BEGIN
	RETURN QUERY
	SELECT 'unforce', format('table %s', rel), format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', rel)
	FROM unnest(forced) AS rel;

	-- This sets what is set already.
	RETURN QUERY
	SELECT 'recompile', format('function %s', function), format('ALTER ROUTINE %s SECURITY %s', function,
		(SELECT CASE WHEN prosecdef THEN 'DEFINER' ELSE 'INVOKER' END FROM pg_proc WHERE oid = function))
	FROM snowflake_internal.stale_functions(job) WHERE owned;

	FOR i IN REVERSE cardinality(job.dependents) .. 1 LOOP
		object := job.dependents[i];
		RETURN NEXT ('drop'::text, snowflake_internal.describe(object), 'DROP ' || snowflake_internal.sql_name(object));
	END LOOP;

	RETURN QUERY SELECT * FROM snowflake_internal.column_steps(job);
	RETURN QUERY SELECT 'repair', * FROM snowflake_internal.restore_forgotten(job.narrow);

	RETURN QUERY
	SELECT 'force', format('table %s', rel), format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', rel)
	FROM unnest(forced) AS rel;

	FOREACH object IN ARRAY job.dependents LOOP
		RETURN QUERY SELECT 'restore', snowflake_internal.describe(object), snowflake_internal.restore(object);
	END LOOP;

	RETURN QUERY SELECT * FROM snowflake_internal.closing_steps(job);
END
$$;
COMMENT ON FUNCTION snowflake_internal.steps IS 'the steps of an adoption, once it holds its locks';

--
-- What the catalogs show to be in the way of an adoption
--
-- These are found before the first change, in a dry run too, so that a refusal
-- does not come after an hour of rewriting.  They are rows, so that one error
-- can list them all.  What they cannot foresee, such as a view that needs an
-- integer, fails when its statement runs.
--

CREATE TYPE snowflake_internal.refusal AS (
	condition text,		-- as RAISE names it
	message text,		-- names the object
	detail text,		-- may be null
	hint text
);
COMMENT ON TYPE snowflake_internal.refusal IS 'a reason why an adoption cannot go ahead, as the parts of an error';

CREATE FUNCTION snowflake_internal.type_hint(key snowflake_internal.table_column) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	type regtype := snowflake_internal.base_type(key.type);
BEGIN
	IF type NOT IN ('numeric'::regtype, 'text'::regtype, 'varchar'::regtype, 'bpchar'::regtype) THEN
		RETURN 'Add a bigint column, and backfill it with snowflake_make().';
	END IF;

	-- By way of text a fraction is an error, where a cast would round it.
	RETURN format('If it holds IDs, this keeps them: ALTER TABLE %s ALTER COLUMN %2$I DROP DEFAULT, '
		'ALTER COLUMN %2$I TYPE bigint USING %3$s::bigint;', key.rel, key.name,
		format(CASE type WHEN 'numeric'::regtype THEN 'trim_scale(%I)::text' ELSE '%I' END, key.name));
END
$$;
COMMENT ON FUNCTION snowflake_internal.type_hint IS 'how to make a bigint of a column that is no integer';

CREATE FUNCTION snowflake_internal.key_refusals(job snowflake_internal.adoption)
	RETURNS SETOF snowflake_internal.refusal
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT rule.condition, rule.message, NULL, rule.hint
	FROM unnest(job.keys) AS key, snowflake_internal.describe(key) AS subject,
		LATERAL (VALUES
			(NOT snowflake_internal.is_integer(key.type),
				'datatype_mismatch', format('%s has type %s, which is not an integer type', subject, key.type),
				snowflake_internal.type_hint(key)),
			((SELECT attgenerated <> '' FROM pg_attribute WHERE attrelid = key.rel AND attnum = key.attnum),
				'object_not_in_prerequisite_state', format('%s is a generated column', subject),
				format('Run: ALTER TABLE %s ALTER COLUMN %I DROP EXPRESSION;', key.rel, key.name)),
			(key.inherited,
				'object_not_in_prerequisite_state', format('%s is inherited', subject),
				format('Adopt it in the parent: snowflake_adopt(%L, %L).',
					(snowflake_internal.original_column(key)).rel, key.name))
		) AS rule(broken, condition, message, hint)
	WHERE rule.broken;

	-- A child table's default matters only if its parent's is about to replace it.
	RETURN QUERY
	SELECT 'object_not_in_prerequisite_state',
		CASE WHEN old.layout IS NULL
			THEN format('%s already takes IDs in a layout that its default computes', subject)
			ELSE format('%s already takes IDs in layout "%s"', subject, old.layout) END,
		format('Its IDs could read differently in layout "%s".', job.layout),
		concat(CASE WHEN old.layout IS NOT NULL THEN 'Pass its layout. ' END,
			format('To change it regardless, first run: ALTER TABLE %s ALTER COLUMN %I %s;',
				(col).rel, (col).name, CASE WHEN old.from_domain THEN 'TYPE bigint' ELSE 'DROP DEFAULT' END))
	FROM (
		SELECT key FROM unnest(job.keys) AS key
		UNION
		SELECT snowflake_internal.column_tree(key) FROM unnest(job.new_keys) AS key
	) AS changed(col),
		snowflake_internal.id_default_of(col) AS old, snowflake_internal.describe(col) AS subject
	WHERE old.generator IS NOT NULL AND snowflake_internal.same_layout(old.layout, job.layout) IS NOT TRUE;

	-- New IDs would be missing from the referenced column.
	RETURN QUERY
	SELECT 'object_not_in_prerequisite_state',
		format('%s takes its values from table %s', snowflake_internal.describe(key), confrelid::regclass),
		format('Constraint %I would reject new IDs.', conname),
		'Adopt the referenced column instead, which widens this one. If this one has a default, drop it.'
	FROM unnest(job.new_keys) AS key,
		snowflake_internal.users_of(key, 'pg_constraint') AS id JOIN pg_constraint ON oid = id,
		unnest(conkey, confkey) AS pair(own, referenced)
	WHERE contype = 'f' AND conparentid = 0 AND conrelid = key.rel AND pair.own = key.attnum
		AND (confrelid, pair.referenced) NOT IN (SELECT rel::oid, attnum FROM unnest(job.linked));
END
$$;
COMMENT ON FUNCTION snowflake_internal.key_refusals IS 'the keys that are not of a kind to take IDs';

CREATE FUNCTION snowflake_internal.privilege_refusals(job snowflake_internal.adoption)
	RETURNS SETOF snowflake_internal.refusal
	LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT rule.condition, rule.message, NULL, rule.hint
	FROM snowflake_internal.altered_relations(job) AS rel JOIN pg_class ON oid = rel,
		pg_describe_object('pg_class'::regclass, rel, 0) AS subject,
		LATERAL (VALUES
			(NOT pg_has_role(relowner, 'USAGE'),
				'insufficient_privilege', format('%s belongs to role %s', subject, relowner::regrole),
				'Make the call as a member of every owner''s role, or as a superuser.'),
			(relkind IN ('v', 'm') AND NOT has_schema_privilege(relnamespace, 'CREATE') AND relpersistence <> 't',
				'insufficient_privilege', format('%s is in a schema where you may not create it again', subject),
				format('Have its owner run: GRANT CREATE ON SCHEMA %s TO %I;',
					relnamespace::regnamespace, current_user)),
			(pg_is_other_temp_schema(relnamespace),
				'object_in_use', format('%s is a temporary object of another connection', subject),
				'Close that connection.')
		) AS rule(broken, condition, message, hint)
	WHERE rule.broken;
END
$$;
COMMENT ON FUNCTION snowflake_internal.privilege_refusals IS 'what the caller may not change';

CREATE FUNCTION snowflake_internal.column_refusals(job snowflake_internal.adoption)
	RETURNS SETOF snowflake_internal.refusal
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT 'feature_not_supported', rule.message, NULL, rule.hint
	FROM unnest(job.narrow) AS col JOIN pg_class AS c ON c.oid = col.rel,
		snowflake_internal.describe(col) AS subject,
		LATERAL (VALUES
			(col.type <> snowflake_internal.base_type(col.type) AND NOT col.inherited,
				format('%s has type %s, a domain that is too narrow', subject, col.type),
				'Change the column to bigint, or to a domain over bigint.'),
			-- This is how a partition key is recorded, even one inside an expression.
			(EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = col.rel
					AND objsubid = col.attnum AND refobjid = col.rel AND deptype = 'i'),
				format('%s is in a partition key, whose type PostgreSQL cannot change', subject),
				'Move the rows to a partitioned table whose key is bigint.'),
			((SELECT attgenerated <> '' FROM pg_attribute WHERE attrelid = col.rel AND attnum = col.attnum),
				format('%s is generated by an expression that may overflow', subject),
				'Replace it with a bigint column whose expression yields a bigint.'),
			(c.reloftype <> 0,
				format('%s takes its type from %s', subject, c.reloftype::regtype),
				format('Run: ALTER TABLE %s NOT OF;', col.rel)),
			((SELECT attinhcount > 1 FROM pg_attribute WHERE attrelid = col.rel AND attnum = col.attnum),
				format('%s is inherited from more than one table', subject),
				'Use ALTER TABLE ... NO INHERIT to leave one parent, and widen the others yourself.')
		) AS rule(broken, message, hint)
	WHERE rule.broken;
END
$$;
COMMENT ON FUNCTION snowflake_internal.column_refusals IS 'the columns that cannot be widened';

CREATE FUNCTION snowflake_internal.constraint_refusals(job snowflake_internal.adoption)
	RETURNS SETOF snowflake_internal.refusal
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT 'feature_not_supported',
		format('%s is named differently in the parent table, so PostgreSQL cannot rebuild it',
			pg_describe_object('pg_constraint'::regclass, id, 0)), NULL,
		CASE WHEN relispartition
			-- Attaching makes the constraint wholly the parent's.
			THEN format('Run: ALTER TABLE %1$s DETACH PARTITION %2$s; ALTER TABLE %1$s ATTACH PARTITION %2$s %3$s;',
				parent, rel, pg_get_expr(relpartbound, 0))
			ELSE format('Run: ALTER TABLE %1$s NO INHERIT %2$s; ALTER TABLE %1$s RENAME CONSTRAINT %3$I TO %4$I; '
				'ALTER TABLE %1$s INHERIT %2$s;', rel, parent, old_name, new_name)
		END
	FROM snowflake_internal.renamed_not_nulls(job.narrow) JOIN pg_class ON oid = rel WHERE is_local
	UNION ALL
	SELECT 'feature_not_supported',
		format('%s is attached to index %s, which is no constraint, so PostgreSQL cannot rebuild it',
			pg_describe_object('pg_constraint'::regclass, id, 0), inhparent::regclass), NULL,
		'Drop the index with CASCADE, and create both again after the call.'
	FROM snowflake_internal.rebuilt_constraints(job.narrow) AS id JOIN pg_constraint ON oid = id
		JOIN pg_inherits ON inhrelid = conindid
	WHERE contype IN ('p', 'u', 'x') AND conparentid = 0;
END
$$;
COMMENT ON FUNCTION snowflake_internal.constraint_refusals IS 'the constraints on which ALTER TABLE would fail';

CREATE FUNCTION snowflake_internal.dependent_refusals(job snowflake_internal.adoption)
	RETURNS SETOF snowflake_internal.refusal
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT 'dependent_objects_still_exist', message, NULL, coalesce(hint, 'Drop it, and create it again after the call.')
	FROM (
		SELECT format('%s depends on a column or view that must change, and cannot be rebuilt',
				snowflake_internal.describe(object)),
			(SELECT 'It stores whole rows. Change its type to text, and back after the call.' FROM pg_attribute
			WHERE object.classid = 'pg_class'::regclass AND attrelid = objid AND attnum = objsubid AND attgenerated = '')
		FROM unnest(job.dependents) AS object
		WHERE snowflake_internal.home_of(object) IS NULL
		UNION
		SELECT format('%s is tied to extension %I', snowflake_internal.describe(object), extname), NULL
		FROM unnest(job.dependents) AS object
			JOIN pg_depend AS d ON d.classid = object.classid AND d.objid = object.objid
			JOIN pg_extension AS e ON e.oid = d.refobjid
		WHERE d.deptype IN ('e', 'x')
		UNION
		SELECT format('%s uses sequence %s, which is dropped with the identity',
			snowflake_internal.describe_part(classid, objid), sequence), 'Give it a sequence of its own.'
		FROM snowflake_internal.owned_sequences(job.new_keys)
			JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = sequence
		WHERE kind = 'identity' AND deptype = 'n'
	) AS blocking(message, hint);
END
$$;
COMMENT ON FUNCTION snowflake_internal.dependent_refusals IS
	'the objects that would be dropped and cannot be brought back';

CREATE FUNCTION snowflake_internal.catalog_refusals(job snowflake_internal.adoption)
	RETURNS SETOF snowflake_internal.refusal
	LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT condition, message, detail, hint
	FROM (
		SELECT 1, * FROM snowflake_internal.key_refusals(job)
		UNION ALL
		SELECT 2, * FROM snowflake_internal.privilege_refusals(job)
		UNION ALL
		SELECT 3, * FROM snowflake_internal.column_refusals(job)
		UNION ALL
		SELECT 4, * FROM snowflake_internal.constraint_refusals(job)
		UNION ALL
		SELECT 5, * FROM snowflake_internal.dependent_refusals(job)
	) AS all_kinds(rank)
	ORDER BY rank, message COLLATE "C";
END
$$;
COMMENT ON FUNCTION snowflake_internal.catalog_refusals IS 'all that the catalogs show to be in the way';

--
-- Whether the rows of the future can be inserted
--
-- A constraint, an index or a generated column may work for small numbers and
-- not for IDs.  So each is tried: on a row that is null but for the columns that
-- will hold IDs, and on some of the table's own rows.  The same large number is
-- added to all of those columns, which keeps their order within a row.
--

CREATE TYPE snowflake_internal.row_condition AS (
	subject text,		-- the object that it comes from
	rel regclass,
	expression text,	-- is false, or fails, for a row that cannot be inserted
	ids_only boolean	-- it reads one column, and that one will hold IDs
);
COMMENT ON TYPE snowflake_internal.row_condition IS 'something that each new row of a table must satisfy';

CREATE FUNCTION snowflake_internal.conditions_on(col snowflake_internal.table_column)
	RETURNS SETOF snowflake_internal.row_condition
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- Takes a list of expressions, and is true unless one of them fails.
	computes CONSTANT text := 'num_nulls(%s) >= 0';
BEGIN
	RETURN QUERY
	SELECT pg_describe_object(c.tableoid, oid, 0), col.rel, pg_get_expr(conbin, conrelid), conkey = ARRAY[col.attnum]
	FROM pg_constraint AS c
	WHERE conrelid = col.rel AND contype = 'c' AND conkey && ARRAY[col.attnum, 0]::smallint[]
		AND to_jsonb(c) -> 'conenforced' IS DISTINCT FROM 'false'	-- a column of 18 and later
	UNION ALL
	SELECT format('domain %s', col.type), col.rel, format(computes, format('%I::%s', col.name, col.type)), true
	FROM pg_type WHERE oid = col.type AND typtype = 'd' AND NOT snowflake_internal.is_narrow(col.type)
	UNION ALL
	SELECT format('index %s', indexrelid::regclass), col.rel,
		format('CASE WHEN %s THEN %s ELSE true END', coalesce(pg_get_expr(indpred, indrelid), 'true'),
			format(computes, coalesce(pg_get_expr(indexprs, indrelid), '0'))), false
	FROM pg_index
	WHERE indrelid = col.rel AND (indexprs IS NOT NULL OR indpred IS NOT NULL)
		AND indexrelid IN (SELECT snowflake_internal.users_of(col, 'pg_class'))
	UNION ALL
	SELECT format('the partition key of table %s', col.rel), col.rel,
		format(computes, pg_get_expr(partexprs, partrelid)), false
	FROM pg_partitioned_table WHERE partrelid = col.rel AND partexprs IS NOT NULL
	UNION ALL
	-- A cast cuts a string short, where storing it would fail.
	SELECT pg_describe_object('pg_class'::regclass, attrelid, attnum), col.rel,
		CASE WHEN atttypid IN ('varchar'::regtype, 'bpchar'::regtype) AND atttypmod >= 0
			THEN format('length((%s)::text) <= %s', pg_get_expr(adbin, adrelid), atttypmod - 4)
			ELSE format(computes, format('(%s)::%s', pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod)))
		END, false
	FROM pg_attribute JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
	WHERE attrelid = col.rel AND adrelid = col.rel AND attgenerated <> '';
END
$$;
COMMENT ON FUNCTION snowflake_internal.conditions_on IS 'the conditions in which a column may have a part';

CREATE FUNCTION snowflake_internal.verdict_on(condition snowflake_internal.row_condition, ids name[], shift bigint)
	RETURNS text
	LANGUAGE plpgsql STABLE CALLED ON NULL INPUT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- OFFSET keeps the planner from dropping a cast that it takes to be needless.
	RETURN format('(SELECT CASE (%s) WHEN true THEN 1 WHEN false THEN -1 ELSE 0 END FROM (SELECT %s OFFSET 0) AS %I)',
		condition.expression,
		string_agg(CASE WHEN attname = ANY (ids) AND shift IS NOT NULL
			THEN format('sample.%I + %L::bigint + parity AS %1$I', attname, shift)
			ELSE format('sample.%I', attname) END, ', ' ORDER BY attnum),
		(SELECT relname FROM pg_class WHERE oid = condition.rel))
	FROM pg_attribute WHERE attrelid = condition.rel AND attnum > 0 AND NOT attisdropped;
END
$$;
COMMENT ON FUNCTION snowflake_internal.verdict_on IS
	'SQL that gives 1, 0 or -1 as a condition is true, null or false for a sample row with its IDs shifted';

CREATE FUNCTION snowflake_internal.test_samples(rel regclass, ids name[], test text) RETURNS boolean
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	readable boolean := has_table_privilege(rel, 'SELECT');
	columns text;
	blank text;
	result boolean;
BEGIN
	SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum),
		string_agg(CASE WHEN attname = ANY (ids)
			THEN format('%s::%s', array_position(ids, attname), snowflake_internal.base_type(atttypid))
			ELSE format('NULL::%s', snowflake_internal.base_type(atttypid)) END, ', ' ORDER BY attnum)
	INTO columns, blank
	FROM pg_attribute WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped;

	-- Two IDs for each row, to catch a table that keeps to odd or even numbers.
	EXECUTE format('SELECT bool_or(%s) FROM (SELECT %s %s) AS sample(%s), generate_series(0, 1) AS shift(parity)',
		test, blank, CASE WHEN readable THEN format('UNION ALL (SELECT * FROM %s LIMIT 100)', rel) END, columns)
	INTO result;
	RETURN result;
END
$$;
COMMENT ON FUNCTION snowflake_internal.test_samples IS 'does a test hold for any of a table''s sample rows?';

CREATE FUNCTION snowflake_internal.rejects_ids(condition snowflake_internal.row_condition, ids name[], id bigint)
	RETURNS boolean
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	as_stored text := snowflake_internal.verdict_on(condition, ids, NULL);
	with_ids text := snowflake_internal.verdict_on(condition, ids, id);
	largest bigint;
BEGIN
	BEGIN
		IF condition.ids_only THEN
			RETURN snowflake_internal.test_samples(condition.rel, ids, with_ids || ' < 0');
		END IF;
		IF NOT snowflake_internal.test_samples(condition.rel, ids, with_ids || ' < ' || as_stored) THEN
			RETURN false;
		END IF;
	EXCEPTION WHEN data_exception OR check_violation OR plpgsql_error OR syntax_error_or_access_rule_violation THEN
		-- The IDs are the cause, unless the rows as they are fail too.
		IF NOT (condition.ids_only AND SQLSTATE ~ '^2') THEN
			PERFORM snowflake_internal.test_samples(condition.rel, ids, as_stored || ' = 0');
		END IF;
		RETURN true;
	END;

	-- A condition that excuses only the oldest rows is met by new ones already.
	EXECUTE format('SELECT coalesce(max(greatest(%s)), 0) FROM %s',
		(SELECT string_agg(quote_ident(name), ', ') FROM unnest(ids) AS name), condition.rel) INTO largest;
	RETURN snowflake_internal.test_samples(condition.rel, ids,
		with_ids || ' < ' || snowflake_internal.verdict_on(condition, ids, largest));
EXCEPTION
	-- A function in it may need the caller's search_path, or refuse the nulls.
	WHEN data_exception OR integrity_constraint_violation OR plpgsql_error OR syntax_error_or_access_rule_violation THEN
		RETURN false;
END
$$;
COMMENT ON FUNCTION snowflake_internal.rejects_ids IS
	'is a condition known to reject rows in which these columns hold IDs like this one?';

CREATE FUNCTION snowflake_internal.is_partitioned_by(col snowflake_internal.table_column) RETURNS boolean
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN EXISTS (SELECT FROM pg_partitioned_table
		WHERE partrelid = col.rel AND partstrat <> 'h' AND partnatts = 1 AND partattrs[0] = col.attnum);
END
$$;
COMMENT ON FUNCTION snowflake_internal.is_partitioned_by IS
	'is a table partitioned by ranges or lists of this column alone?';

CREATE FUNCTION snowflake_internal.partitions_for_id(col snowflake_internal.table_column, id bigint)
	RETURNS TABLE (partition regclass, takes_it boolean)
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE ROWS 1
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	IF NOT snowflake_internal.is_partitioned_by(col) THEN
		RETURN;
	END IF;

	RETURN QUERY
	SELECT inhrelid::regclass, inhrelid = coalesce(
		(SELECT ranged.partition::oid FROM snowflake_internal.partition_ranges(col.rel) AS ranged WHERE ids @> id),
		(SELECT partdefid FROM pg_partitioned_table WHERE partrelid = col.rel))
	FROM pg_inherits WHERE inhparent = col.rel;
END
$$;
COMMENT ON FUNCTION snowflake_internal.partitions_for_id IS
	'if a table is partitioned by this column, its partitions, and whether each would take this ID';

CREATE FUNCTION snowflake_internal.condition_refusals(linked snowflake_internal.table_column[], id bigint)
	RETURNS SETOF snowflake_internal.refusal
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	WITH past AS (
		-- A partition for old IDs often keeps the CHECK with which it was attached.
		SELECT relid FROM unnest(linked) AS col, snowflake_internal.partitions_for_id(col, id), pg_partition_tree(partition)
		WHERE NOT takes_it
	), live AS (
		SELECT col, array_agg(col.name) OVER (PARTITION BY col.rel) AS ids
		FROM unnest(linked) AS col
		WHERE col.rel NOT IN (TABLE past)
			AND snowflake_internal.is_integer(col.type)
	), trial AS MATERIALIZED (
		-- The partitions' copies of a condition are tried once, in the topmost table.
		SELECT DISTINCT ON (coalesce(pg_partition_root(condition.rel), condition.rel), condition.expression)
			condition, ids
		FROM live, snowflake_internal.conditions_on(col) AS condition
		ORDER BY coalesce(pg_partition_root(condition.rel), condition.rel), condition.expression,
			(SELECT count(*) FROM pg_partition_ancestors(condition.rel)), condition.subject COLLATE "C"
	)
	SELECT DISTINCT 'check_violation', format('%s would reject new IDs', (condition).subject) COLLATE "C",
		format('They go on from %s.', id), 'Drop it, or change it to admit any positive bigint.'
	FROM trial WHERE snowflake_internal.rejects_ids(condition, ids, id)
	ORDER BY 2;
END
$$;
COMMENT ON FUNCTION snowflake_internal.condition_refusals IS
	'the constraints, indexes and generated columns that would reject IDs like this one in these columns';

--
-- Whether the tables have room for new IDs, and the error that lists all refusals
--
-- Every later ID is larger than the next one, so a column whose values all lie
-- below that can never meet a duplicate.  The answer lasts only while the
-- caller holds the table's lock.
--

-- This also shows that the server can issue IDs, before inserts depend on it.
CREATE FUNCTION snowflake_internal.first_id(job snowflake_internal.adoption) RETURNS bigint
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	id bigint;
BEGIN
	EXECUTE 'SELECT ' || snowflake_internal.default_for(job.layout, job.node) INTO id;
	RETURN id;
EXCEPTION
	-- The portable edition issues no ID in a read-only transaction, where a dry run may be.
	WHEN read_only_sql_transaction THEN
		RETURN snowflake_internal.bound(clock_timestamp(), job.layout);
	WHEN numeric_value_out_of_range THEN
		IF job.node IS NOT NULL THEN
			RAISE;
		END IF;
		RAISE numeric_value_out_of_range USING
			MESSAGE = SQLERRM,
			HINT = 'Pass a node that the layout has room for, such as node => 0, and that no other server uses with it.';
END
$$;
COMMENT ON FUNCTION snowflake_internal.first_id IS 'an ID as the adopted columns will get them';

CREATE FUNCTION snowflake_internal.key_range(key snowflake_internal.table_column,
	OUT smallest bigint, OUT largest bigint)
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- A key of another type, or another owner's, is refused for that.
	IF snowflake_internal.is_integer(key.type) AND has_column_privilege(key.rel, key.attnum, 'SELECT') THEN
		EXECUTE format('SELECT min(%1$I), max(%1$I) FROM %2$s', key.name, key.rel) INTO smallest, largest;
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.key_range IS 'the smallest and the largest value that the caller sees in a column';

CREATE FUNCTION snowflake_internal.value_refusals(job snowflake_internal.adoption)
	RETURNS SETOF snowflake_internal.refusal
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	keys snowflake_internal.table_column[] := job.new_keys;
	highest bigint[];
	next_id bigint;
BEGIN
	IF cardinality(keys) = 0 AND job.node IS NULL THEN
		-- The keys issue IDs already, perhaps with nodes of their own.
		next_id := snowflake_internal.bound(clock_timestamp(), job.layout);
	ELSE
		highest := ARRAY(SELECT (snowflake_internal.key_range(key)).largest FROM unnest(keys) AS key);
		next_id := snowflake_internal.first_id(job);
	END IF;

	RETURN QUERY
	SELECT 'object_not_in_prerequisite_state',
		format('%s holds a value that is not below the next snowflake ID', snowflake_internal.describe(keys[i])),
		format('It holds %s, and the next ID in layout "%s" is %s.', highest[i], job.layout, next_id),
		-- Advancing moves the whole server's IDs off the clock, so suggest only a short way.
		CASE WHEN highest[i] < snowflake_internal.bound(clock_timestamp() + '1 hour', job.layout)
			THEN format('The value is less than an hour ahead. Wait, or run as %s: SELECT %s(%s, %L::%s);',
				snowflake_internal.administrator(), snowflake_internal.qualified('snowflake_advance'),
				highest[i], job.layout, pg_typeof(job.layout))
			ELSE 'Pass the layout that made the values, such as ''instagram'' or ''pgedge'', '
				'or one with an earlier epoch.'
		END
	FROM generate_subscripts(highest, 1) AS i WHERE highest[i] >= next_id;

	RETURN QUERY SELECT * FROM snowflake_internal.condition_refusals(job.linked, next_id);
END
$$;
COMMENT ON FUNCTION snowflake_internal.value_refusals IS
	'the values that new IDs could repeat, and the conditions that would reject new IDs';

CREATE FUNCTION snowflake_internal.require_adoptable(job snowflake_internal.adoption,
	more snowflake_internal.refusal[] DEFAULT '{}') RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	refusals snowflake_internal.refusal[] := ARRAY(SELECT snowflake_internal.catalog_refusals(job)) || more;
	first snowflake_internal.refusal;
BEGIN
	BEGIN
		IF NOT snowflake_internal.is_done(job) THEN
			refusals := refusals || ARRAY(SELECT snowflake_internal.value_refusals(job));
		END IF;
	EXCEPTION WHEN object_not_in_prerequisite_state OR numeric_value_out_of_range OR insufficient_privilege THEN
		-- A server that can issue no ID must not hide what else is wrong.
		IF cardinality(refusals) = 0 THEN
			RAISE;
		END IF;
	END;

	first := refusals[1];
	IF cardinality(refusals) > 1 THEN
		RAISE USING
			ERRCODE = first.condition,
			MESSAGE = format('cannot adopt %s, for %s reasons', snowflake_internal.describe(job), cardinality(refusals)),
			DETAIL = (SELECT string_agg(concat_ws(' ', upper(left(message, 1) COLLATE "C") || substr(message, 2) || '.',
				detail, hint), E'\n') FROM unnest(refusals)),
			HINT = 'Nothing was changed. Deal with each of them, and call again.';
	ELSIF first.detail IS NOT NULL THEN
		RAISE USING ERRCODE = first.condition, MESSAGE = first.message, DETAIL = first.detail, HINT = first.hint;
	ELSIF first.message IS NOT NULL THEN
		RAISE USING ERRCODE = first.condition, MESSAGE = first.message, HINT = first.hint;
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.require_adoptable IS
	'raise one error that lists every refusal, those given included';

--
-- What an adoption cannot mend: the comments at the head of its plan
--

CREATE FUNCTION snowflake_internal.as_comment(words text) RETURNS text
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- A line break in a name must not end the comment.
	RETURN '-- ' || translate(words, E'\n\r', '  ');
END
$$;
COMMENT ON FUNCTION snowflake_internal.as_comment IS 'a sentence, as an SQL comment of one line';

CREATE FUNCTION snowflake_internal.notes(job snowflake_internal.adoption) RETURNS SETOF text
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT snowflake_internal.as_comment(format('Rewrites table %s (%s with its indexes) under an exclusive lock.',
		oid::regclass, pg_size_pretty(pg_total_relation_size(oid))))
	FROM pg_class WHERE oid IN (SELECT rel FROM unnest(job.narrow)) AND relkind = 'r'
	ORDER BY oid::regclass::text COLLATE "C";
END
$$;
COMMENT ON FUNCTION snowflake_internal.notes IS 'the tables that an adoption rewrites, as SQL comments';

CREATE FUNCTION snowflake_internal.function_warnings(job snowflake_internal.adoption) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	narrow_word CONSTANT text := $re$\m(int|int2|int4|integer|smallint)\M$re$;
	sequence_words text[] := ARRAY(
		SELECT snowflake_internal.folded(relname)
		FROM snowflake_internal.key_sequences(job.new_keys) JOIN pg_class ON oid = sequence);
BEGIN
	RETURN QUERY
	SELECT CASE WHEN fired_by IS NOT NULL
		THEN format('function %s has integer arguments, results or variables, and a trigger on %s reaches it.',
			function, fired_by)
		ELSE format('function %s has integer arguments, results or variables, and names a column of %s that will hold IDs.',
			function, names_relation) END
	FROM snowflake_internal.functions_near(job.linked, job.dependents)
	WHERE CASE WHEN coalesce(fired_by, names_relation) IS NOT NULL THEN body ~ narrow_word OR EXISTS (
		SELECT FROM pg_proc AS p, unnest(coalesce(proallargtypes, proargtypes) || prorettype) AS type
		WHERE p.oid = function AND snowflake_internal.is_narrow(
			(SELECT coalesce(nullif(typelem, 0), type) FROM pg_type AS t WHERE t.oid = type))) END;

	RETURN QUERY
	SELECT format('function %s calls currval() or lastval(), which do not see snowflake IDs. Use RETURNING.', function)
	FROM snowflake_internal.user_functions()
	WHERE cardinality(job.new_keys) > 0 AND CASE WHEN snowflake_internal.has_word(body, 'currval')
		THEN EXISTS (SELECT FROM unnest(sequence_words || '{lastval,pg_get_serial_sequence}') AS word
			WHERE snowflake_internal.has_word(body, word))
		ELSE snowflake_internal.has_word(body, 'lastval') END;

	RETURN QUERY
	SELECT format('function %s is not yours, so connections that have run it may fail in it until they reconnect.', function)
	FROM snowflake_internal.stale_functions(job) WHERE NOT owned;
END
$$;
COMMENT ON FUNCTION snowflake_internal.function_warnings IS 'the functions that may fail after an adoption';

-- The English plural is undone roughly, and for both spellings of a name:
-- order_items, and OrderItem.
CREATE FUNCTION snowflake_internal.reference_endings(job snowflake_internal.adoption) RETURNS text[]
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN ARRAY(
		SELECT replace(stem, '_', '') || 'id'
		FROM unnest(job.keys) AS key JOIN pg_class ON oid = key.rel, snowflake_internal.folded(relname) AS word,
			-- Django puts the application's name first: auth_user.
			unnest(ARRAY[word, substring(word FROM '[^_]+$')]) AS plural,
			unnest(ARRAY[plural, regexp_replace(plural, 's$', ''), regexp_replace(plural, 'es$', ''),
				regexp_replace(plural, 'ies$', 'y'), regexp_replace(plural, 'people$', 'person')]) AS stem
		WHERE stem <> ''
		UNION
		SELECT bare FROM unnest(job.linked), replace(snowflake_internal.folded(name), '_', '') AS bare WHERE bare <> 'id');
END
$$;
COMMENT ON FUNCTION snowflake_internal.reference_endings IS
	'how the name of a column that refers to one of the keys is likely to end, in lower case and without underscores';

CREATE FUNCTION snowflake_internal.reference_warnings(job snowflake_internal.adoption) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	id_suffix CONSTANT text := '(_id|_ID|Id|ID)s?$';
	endings text[] := snowflake_internal.reference_endings(job);
BEGIN
	RETURN QUERY
	WITH narrow_type AS MATERIALIZED (
		SELECT oid FROM pg_type
		WHERE CASE WHEN typtype = 'd' THEN snowflake_internal.is_narrow(oid)
			ELSE oid IN ('int2'::regtype, 'int4'::regtype, 'int2[]'::regtype, 'int4[]'::regtype) END
	), loose AS MATERIALIZED (
		SELECT attrelid, attnum, attname, atttypid, regexp_replace(attname, id_suffix, '') AS stem
		FROM snowflake_internal.user_tables() AS rel JOIN pg_attribute ON attrelid = rel
		WHERE attnum > 0 AND attinhcount = 0 AND atttypid IN (TABLE narrow_type)
			AND (attrelid, attnum) NOT IN (SELECT col.rel::oid, col.attnum FROM unnest(job.linked) AS col)
			AND (attrelid, attnum) NOT IN (SELECT conrelid, unnest(conkey) FROM pg_constraint WHERE contype = 'f')
	)
	SELECT format('%s has type %s and no foreign key, and looks like a reference. If it holds these IDs, widen it.',
		snowflake_internal.describe(col), col.type)
	FROM loose, snowflake_internal.find_column(attrelid, attname) AS col
	WHERE CASE WHEN
		-- Its last words name a key's table, or a column that has a foreign key to it.
		EXISTS (
			SELECT FROM regexp_split_to_array(lower(regexp_replace(regexp_replace(attname, '(id|Id|ID)s$', 'Id'),
					'([a-z])([A-Z])', $re$\1_\2$re$, 'g')), '_+') AS words, generate_subscripts(words, 1) AS i
			WHERE array_to_string(words[i:], '') = ANY (endings))
		-- Among many keys, any reference is likely to be to one of them.
		OR cardinality(job.keys) > 1 AND (stem <> attname OR attname ~ '(_by|By)$')
		-- Another column says which table it refers to.
		OR stem <> attname AND EXISTS (
			SELECT FROM pg_attribute AS other WHERE other.attrelid = loose.attrelid
				AND other.attname IN (stem || '_type', stem || 'Type', CASE stem WHEN 'object' THEN 'content_type_id' END))
	THEN NOT snowflake_internal.is_serial(col) END;
END
$$;
COMMENT ON FUNCTION snowflake_internal.reference_warnings IS
	'the narrow columns whose names suggest that they hold the keys'' values';

CREATE FUNCTION snowflake_internal.expression_warnings(job snowflake_internal.adoption) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	integer_cast CONSTANT text := $re$::(integer|smallint)\M$re$;
BEGIN
	RETURN QUERY
	WITH uses AS (
		SELECT col.name, catalog, snowflake_internal.users_of(col, catalog) AS id
		FROM unnest(job.linked) AS col,
			unnest('{pg_policy,pg_attrdef,pg_rewrite,pg_trigger,pg_statistic_ext}'::regclass[]) AS catalog
	), expression(catalog, id, printed, column_name) AS (
		-- In these, any cast is suspect: current_setting('app.user_id')::integer.
		SELECT tableoid, oid, concat(pg_get_expr(polqual, polrelid), ' ', pg_get_expr(polwithcheck, polrelid)), NULL::name
		FROM pg_policy
		WHERE polrelid IN (SELECT rel FROM unnest(job.linked))
			OR oid IN (SELECT id FROM uses WHERE catalog = 'pg_policy'::regclass)
		UNION
		SELECT pg_attrdef.tableoid, oid, pg_get_expr(adbin, adrelid), NULL
		FROM pg_attrdef JOIN unnest(job.linked) ON adrelid = rel AND adnum = attnum
		WHERE NOT inherited AND (rel, attnum) NOT IN (SELECT rel, attnum FROM unnest(job.keys))
		UNION
		-- In these, only a cast of the column itself.
		SELECT catalog, id, CASE catalog
			WHEN 'pg_rewrite'::regclass THEN pg_get_ruledef(id)
			WHEN 'pg_trigger'::regclass THEN (SELECT pg_get_triggerdef(id) FROM pg_trigger WHERE oid = id AND tgparentid = 0)
			WHEN 'pg_statistic_ext'::regclass THEN pg_get_statisticsobjdef(id)
		END, name
		FROM uses
	), suspect(catalog, id) AS (
		SELECT catalog, id FROM expression
		WHERE CASE WHEN column_name IS NULL THEN printed ~ ('[^'']' || integer_cast)
			ELSE strpos(regexp_replace(printed, integer_cast, '::integer', 'g'), quote_ident(column_name) || ')::integer') > 0 END
	)
	SELECT format('%s has a cast to integer, which fails for a snowflake ID.', snowflake_internal.describe_part(catalog, id))
	FROM suspect
	UNION
	SELECT format('%s calls function %s, which returns an integer.', snowflake_internal.describe_part(catalog, id),
		p.oid::regprocedure)
	FROM expression JOIN pg_depend ON classid = catalog AND objid = id
		JOIN pg_proc AS p ON refclassid = p.tableoid AND refobjid = p.oid
	WHERE column_name IS NULL AND snowflake_internal.is_narrow(prorettype);

	RETURN QUERY
	WITH sequences AS MATERIALIZED (
		SELECT * FROM snowflake_internal.key_sequences(job.new_keys)
	), expression(catalog, id, printed) AS MATERIALIZED (
		SELECT tableoid, oid, pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adbin::text ~ format(':funcid (%s|%s) ',
			'currval(regclass)'::regprocedure::oid, 'lastval()'::regprocedure::oid)
		UNION ALL
		SELECT tableoid, oid, pg_get_ruledef(oid) FROM pg_rewrite
		WHERE oid IN (SELECT objid FROM pg_depend JOIN sequences ON refobjid = sequence
			WHERE refclassid = 'pg_class'::regclass AND classid = 'pg_rewrite'::regclass)
		UNION ALL
		SELECT tableoid, oid, concat(pg_get_expr(polqual, polrelid), ' ', pg_get_expr(polwithcheck, polrelid))
		FROM pg_policy WHERE concat(polqual, polwithcheck) ~ format(':funcid (%s|%s) ',
			'currval(regclass)'::regprocedure::oid, 'lastval()'::regprocedure::oid)
	)
	SELECT format('%s calls currval() or lastval(), which do not see snowflake IDs. Use snowflake_currval().',
		snowflake_internal.describe_part(catalog, id))
	FROM expression
	WHERE cardinality(job.new_keys) > 0 AND printed ~ $re$\m(currval|lastval)\M$re$
		AND (printed ~ $re$\m(lastval|pg_get_serial_sequence)\M$re$ OR EXISTS (
			SELECT FROM pg_depend JOIN sequences ON refobjid = sequence WHERE classid = catalog AND objid = id));
END
$$;
COMMENT ON FUNCTION snowflake_internal.expression_warnings IS
	'the policies, defaults, views and the like that count on an integer or on a key''s sequence';

CREATE FUNCTION snowflake_internal.table_warnings(job snowflake_internal.adoption) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	WITH widened AS (
		SELECT rel, relkind, relnamespace::regnamespace, relname, relispartition,
			string_agg(quote_ident(name), ', ' ORDER BY attnum) AS columns
		FROM unnest(job.narrow) JOIN pg_class ON oid = rel GROUP BY 1, 2, 3, 4, 5
	)
	SELECT format('models of table %s must declare these as 64-bit integers: %s.', rel, columns)
	FROM widened WHERE NOT relispartition
	UNION ALL
	SELECT format('prepared statements that return a widened column of table %s, as SELECT * does, '
		'fail until they are prepared again.', rel)
	FROM widened WHERE NOT relispartition
	UNION ALL
	SELECT format('table %s is foreign: widen it on its own server too.', rel) FROM widened WHERE relkind = 'f'
	UNION ALL
	SELECT format('table %s is in publication %I: widen it on the subscribers first.', rel, pubname)
	FROM widened JOIN pg_publication_tables ON quote_ident(schemaname) = relnamespace::text AND tablename = relname
	UNION ALL
	SELECT format('constraint %I on table %s will be named %I, and PostgreSQL cannot rename it.', old_name, renamed.rel, new_name)
	FROM snowflake_internal.renamed_not_nulls(job.narrow) AS renamed;
END
$$;
COMMENT ON FUNCTION snowflake_internal.table_warnings IS 'what else follows from widening tables';

CREATE FUNCTION snowflake_internal.key_warnings(job snowflake_internal.adoption) RETURNS SETOF text
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	epoch timestamptz := first_time FROM snowflake_internal.layout_span(job.layout);
BEGIN
	RETURN QUERY
	SELECT warning
	FROM unnest(job.new_keys) AS key JOIN pg_attribute AS a ON attrelid = key.rel AND a.attnum = key.attnum,
		snowflake_internal.describe(key) AS subject,
		LATERAL (VALUES
			(attidentity = 'a', format('%s was GENERATED ALWAYS, and will accept given values.', subject)),
			(atthasdef AND NOT snowflake_internal.is_serial(key), format('%s loses its default, %s.', subject,
				(SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = key.rel AND adnum = key.attnum))),
			(snowflake_internal.is_serial(key),
				format('currval() and lastval() will not see new values of %s. Use RETURNING.', subject)),
			((snowflake_internal.key_range(key)).smallest < snowflake_internal.bound(epoch + '24 hours', job.layout),
				format('old rows of table %s keep their IDs, which snowflake_time() reads as the epoch, %s.',
					key.rel, (epoch AT TIME ZONE 'UTC')::date))
		) AS rule(applies, warning)
	WHERE applies;
END
$$;
COMMENT ON FUNCTION snowflake_internal.key_warnings IS 'how the keys themselves will behave differently';

-- Not a refusal, as partitions may as well be made after the call as before.
CREATE FUNCTION snowflake_internal.tables_without_room(job snowflake_internal.adoption) RETURNS SETOF regclass
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	id bigint := snowflake_internal.bound(clock_timestamp(), job.layout);
BEGIN
	RETURN QUERY
	SELECT col.rel FROM unnest(job.linked) AS col
	WHERE snowflake_internal.is_partitioned_by(col)
		AND NOT EXISTS (SELECT FROM snowflake_internal.partitions_for_id(col, id) WHERE takes_it);
END
$$;
COMMENT ON FUNCTION snowflake_internal.tables_without_room IS
	'the tables that are partitioned by a column that will hold IDs, and have no partition for new ones';

CREATE FUNCTION snowflake_internal.warnings(job snowflake_internal.adoption) RETURNS SETOF text
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- This one outlasts the adoption, so it is given even when nothing is left to do.
	RETURN QUERY
	SELECT snowflake_internal.as_comment(format('Warning: sequence %s is left from an identity, and makes dumps fail to restore. '
		'A superuser can remove it: DELETE FROM pg_catalog.pg_depend WHERE classid = ''pg_catalog.pg_class''::regclass '
		'AND objid = %1$L::regclass AND deptype = ''i''; DROP SEQUENCE %1$s;', sequence))
	FROM snowflake_internal.owned_sequences(job.keys) WHERE kind = 'stranded';

	RETURN QUERY
	SELECT snowflake_internal.as_comment('Warning: ' || words)
	FROM (
		SELECT 1, format('table %s has no partition for new snowflake IDs.', rel)
		FROM snowflake_internal.tables_without_room(job) AS rel
		UNION ALL
		SELECT 2, snowflake_internal.function_warnings(job)
		UNION ALL
		SELECT 3, snowflake_internal.expression_warnings(job)
		UNION ALL
		SELECT 4, snowflake_internal.reference_warnings(job)
		UNION ALL
		SELECT 5, snowflake_internal.table_warnings(job)
		UNION ALL
		SELECT 6, snowflake_internal.key_warnings(job)
	) AS all_kinds(rank, words)
	WHERE NOT snowflake_internal.is_done(job)
	ORDER BY rank, words COLLATE "C";
END
$$;
COMMENT ON FUNCTION snowflake_internal.warnings IS 'what may break after an adoption, as SQL comments';

--
-- Locking many tables without a deadlock
--
-- No order is safe.  An insert locks the referencing table and then the
-- referenced one; a delete does the reverse.  So we wait without limit only for
-- the first lock, while we hold none.  The rest must follow before anyone who
-- waits for us has waited for deadlock_timeout, which is when PostgreSQL looks
-- for a deadlock.  If one does not, we give them all back, and start again with
-- that one.
--

CREATE FUNCTION snowflake_internal.lock_statements(job snowflake_internal.adoption)
	RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- The order is the likeliest to succeed at once: that of a query on a view, and of an insert.
	-- LOCK TABLE would take every table that a view reads.  This takes just the view.
	RETURN QUERY
	SELECT format('ALTER %s OWNER TO %s', snowflake_internal.sql_name((classid, objid, 0)), relowner::regrole)
	FROM unnest(job.dependents) WITH ORDINALITY JOIN pg_class ON oid = objid
	WHERE classid = 'pg_class'::regclass
	ORDER BY ordinality DESC;

	RETURN QUERY
	SELECT format('LOCK TABLE ONLY %s IN ACCESS EXCLUSIVE MODE', rel)
	FROM (
		SELECT snowflake_internal.altered_relations(job)
		UNION
		SELECT snowflake_internal.foreign_key_tables(job.narrow)
	) AS used(rel) JOIN pg_class ON oid = rel
	WHERE relkind IN ('r', 'p') AND has_table_privilege(rel, 'UPDATE, DELETE, TRUNCATE')
		AND has_schema_privilege(relnamespace, 'USAGE')
	ORDER BY coalesce(pg_partition_root(rel), rel) IN (SELECT key.rel FROM unnest(job.keys) AS key),
		relispartition, rel::text COLLATE "C";

	-- Some clients call nextval() themselves, and then insert.
	RETURN QUERY
	SELECT format('ALTER SEQUENCE %s OWNER TO %s', sequence,
		(SELECT relowner::regrole FROM pg_class WHERE oid = sequence))
	FROM snowflake_internal.owned_sequences(job.new_keys) WHERE kind <> 'stranded';
END
$$;
COMMENT ON FUNCTION snowflake_internal.lock_statements IS
	'the statements that lock all that an adoption changes, one relation each';

CREATE FUNCTION snowflake_internal.lock_before(statement text, deadline timestamptz, caller_path name[])
	RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET lock_timeout = 0
AS $$
DECLARE
	remaining interval;
BEGIN
	IF isfinite(deadline) THEN
		remaining := deadline - clock_timestamp();
		-- The SET clause above undoes this on return.
		PERFORM set_config('lock_timeout', greatest(ceil(1000 * extract(epoch FROM remaining)), 1)::text, true);
		IF remaining <= '0' AND statement ^@ 'LOCK ' THEN
			statement := statement || ' NOWAIT';
		END IF;
	END IF;
	PERFORM snowflake_internal.run_ddl(statement, caller_path);
END
$$;
COMMENT ON FUNCTION snowflake_internal.lock_before IS 'run a statement that locks, and wait only until a deadline';

CREATE FUNCTION snowflake_internal.take_locks(statements text[], caller_path name[]) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	max_attempts CONSTANT integer := 30;
	give_up timestamptz := coalesce(
		clock_timestamp() + nullif(current_setting('lock_timeout')::interval, '0'), 'infinity');
	deadline timestamptz;
	give_back timestamptz;
	statement text;
BEGIN
	FOR attempt IN 1 .. max_attempts LOOP
		BEGIN
			deadline := give_up;
			give_back := clock_timestamp() + current_setting('deadlock_timeout')::interval / 2;
			FOREACH statement IN ARRAY statements LOOP
				PERFORM snowflake_internal.lock_before(statement, deadline, caller_path);
				deadline := least(give_up, give_back);
			END LOOP;
			RETURN;
		EXCEPTION WHEN lock_not_available THEN
			EXIT WHEN clock_timestamp() >= give_up;
			statements := statement || array_remove(statements, statement);
		END;
	END LOOP;

	RAISE lock_not_available USING
		MESSAGE = 'could not lock all that the adoption changes',
		DETAIL = format('The last statement to wait in vain was: %s', statement),
		HINT = 'Nothing was changed. Try again when transactions on these tables are fewer or shorter.';
END
$$;
COMMENT ON FUNCTION snowflake_internal.take_locks IS
	'run statements that lock, all within lock_timeout, and without making another transaction fail';

--
-- Adopting: survey, lock, check, run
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
			MESSAGE = 'adoption needs a READ COMMITTED transaction',
			DETAIL = 'It must see what others committed while it waited for its locks.',
			HINT = 'Start the transaction with: BEGIN ISOLATION LEVEL READ COMMITTED;';
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.require_fresh_snapshots IS
	'refuse to work from a snapshot that is older than our locks';

CREATE FUNCTION snowflake_internal.run(job snowflake_internal.adoption,
	steps snowflake_internal.step[], caller_path name[]) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	step snowflake_internal.step;
	detail text;
BEGIN
	FOREACH step IN ARRAY steps LOOP
		PERFORM snowflake_internal.run_ddl(step.statement, caller_path);
	END LOOP;
EXCEPTION
	-- These are no fault of the object's, and trying again may cure them.
	WHEN transaction_rollback OR lock_not_available OR insufficient_resources THEN
		RAISE;
	WHEN OTHERS THEN
		GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
		RAISE USING
			ERRCODE = SQLSTATE,
			MESSAGE = format('cannot adopt %s because of %s', snowflake_internal.describe(job), step.subject),
			DETAIL = concat_ws(E'\n', SQLERRM, nullif(detail, ''), 'The statement was: ' || step.statement),
			HINT = 'Nothing was changed. Change or drop what is in the way, and call again.';
END
$$;
COMMENT ON FUNCTION snowflake_internal.run IS 'run the steps, and name the object if one fails';

-- The settings are those under which a definition, once printed, reads back
-- the same, and under which a materialized view is filled as usual.  JIT would
-- take far longer to compile our catalog queries than they take to run.
CREATE FUNCTION snowflake_internal.adopt(whole boolean, schemas name[], tbl regclass, col name,
	layout snowflake_layout, dry_run boolean, node integer, generator name, caller_path name[])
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
	job snowflake_internal.adoption;
	locks text[];
	held text[] := '{}';
	steps snowflake_internal.step[];
	full_table regclass;
BEGIN
	IF layout IS NULL OR dry_run IS NULL OR (tbl IS NULL AND NOT whole) THEN
		RETURN;
	END IF;

	-- We learn what to lock by looking, and what we saw can change while we
	-- wait.  So look again, until everything that we see is locked.
	LOOP
		job := snowflake_internal.survey(CASE
			WHEN whole THEN ARRAY(SELECT snowflake_internal.serial_keys(schemas))
			ELSE ARRAY[snowflake_internal.column_to_adopt(tbl, col)]
		END, layout, node, generator);

		-- Reading a table takes a lock that we must not hold while we wait for
		-- others.  So values are read this early only to complete an error.
		IF EXISTS (SELECT FROM snowflake_internal.catalog_refusals(job)) THEN
			PERFORM snowflake_internal.require_adoptable(job);
		END IF;
		IF snowflake_internal.is_done(job) THEN
			RETURN QUERY SELECT snowflake_internal.warnings(job);
			RETURN;
		END IF;

		locks := ARRAY(SELECT snowflake_internal.lock_statements(job));
		EXIT WHEN dry_run OR NOT EXISTS (SELECT unnest(locks) EXCEPT SELECT unnest(held));
		PERFORM snowflake_internal.require_fresh_snapshots();
		PERFORM snowflake_internal.take_locks(locks, caller_path);
		held := held || locks;
	END LOOP;

	steps := ARRAY(SELECT snowflake_internal.steps(job));
	RETURN QUERY SELECT snowflake_internal.notes(job);
	RETURN QUERY SELECT snowflake_internal.warnings(job);
	RETURN QUERY SELECT unnest(locks) || ';';
	RETURN QUERY SELECT statement || ';' FROM unnest(steps);

	PERFORM snowflake_internal.run(job,
		ARRAY(SELECT step FROM unnest(steps) AS step WHERE phase = 'unforce' AND NOT dry_run), caller_path);
	PERFORM snowflake_internal.require_adoptable(job);

	-- A migration tool shows this, where it would throw the plan away.
	FOR full_table IN SELECT snowflake_internal.tables_without_room(job) LOOP
		RAISE WARNING USING
			MESSAGE = format('table %s has no partition for new snowflake IDs', full_table),
			HINT = 'Inserts will fail until you make one with snowflake_create_partitions().';
	END LOOP;

	PERFORM snowflake_internal.run(job,
		ARRAY(SELECT step FROM unnest(steps) AS step WHERE phase <> 'unforce' AND NOT dry_run), caller_path);
END
$$;
COMMENT ON FUNCTION snowflake_internal.adopt IS
	'adopt one column, or the serial keys of whole schemas, and return the statements that do it';

--
-- The public forms of adoption
--
-- snowflake_adopt cannot take more arguments in its first form: dumps name that
-- signature in their GRANTs.  So node and generator need forms of their own, and
-- a call that passes neither must still mean the first.  PostgreSQL takes an
-- argument of unknown type for a string, so only the first form has a string in
-- second place.  That is why generator is an enum, and why the second form's col
-- is a refcursor: that type holds any text, but is not a string.
--

CREATE TYPE snowflake_internal.generator AS ENUM ('snowflake_nextval', 'snowflake_id');
COMMENT ON TYPE snowflake_internal.generator IS 'the function that an adopted column''s default calls';

CREATE FUNCTION snowflake_adopt(tbl regclass, col name DEFAULT NULL,
	layout snowflake_layout DEFAULT 'default', dry_run boolean DEFAULT false)
	RETURNS SETOF text
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal.adopt(false, NULL, tbl, col, layout, dry_run, NULL, NULL,
		pg_catalog.current_schemas(false));
END;
COMMENT ON FUNCTION snowflake_adopt(regclass, name, snowflake_layout, boolean) IS
	'move a column to snowflake IDs, and return the statements that do it';

CREATE FUNCTION snowflake_adopt(tbl regclass, col refcursor,
	layout snowflake_layout DEFAULT 'default', dry_run boolean DEFAULT false,
	node integer DEFAULT NULL, generator snowflake_internal.generator DEFAULT NULL)
	RETURNS SETOF text
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal.adopt(false, NULL, tbl, col::name, layout, dry_run, node, generator::name,
		pg_catalog.current_schemas(false));
END;
COMMENT ON FUNCTION snowflake_adopt(regclass, refcursor, snowflake_layout, boolean, integer, snowflake_internal.generator) IS
	'move a column to snowflake IDs with a given node or function, and return the statements that do it';

CREATE FUNCTION snowflake_adopt(tbl regclass, node integer,
	layout snowflake_layout DEFAULT 'default', dry_run boolean DEFAULT false, col name DEFAULT NULL)
	RETURNS SETOF text
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal.adopt(false, NULL, tbl, col, layout, dry_run, node, NULL,
		pg_catalog.current_schemas(false));
END;
COMMENT ON FUNCTION snowflake_adopt(regclass, integer, snowflake_layout, boolean, name) IS
	'move a column to the snowflake IDs of a given node, and return the statements that do it';

CREATE FUNCTION snowflake_adopt(tbl regclass, generator snowflake_internal.generator,
	layout snowflake_layout DEFAULT 'default', dry_run boolean DEFAULT false, col name DEFAULT NULL)
	RETURNS SETOF text
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal.adopt(false, NULL, tbl, col, layout, dry_run, NULL, generator::name,
		pg_catalog.current_schemas(false));
END;
COMMENT ON FUNCTION snowflake_adopt(regclass, snowflake_internal.generator, snowflake_layout, boolean, name) IS
	'move a column to snowflake IDs from a given function, and return the statements that do it';

CREATE FUNCTION snowflake_adopt_all(schemas name[] DEFAULT NULL,
	layout snowflake_layout DEFAULT 'default', dry_run boolean DEFAULT false,
	node integer DEFAULT NULL, generator snowflake_internal.generator DEFAULT NULL)
	RETURNS SETOF text
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal.adopt(true, schemas, NULL, NULL, layout, dry_run, node, generator::name,
		pg_catalog.current_schemas(false));
END;
COMMENT ON FUNCTION snowflake_adopt_all(name[], snowflake_layout, boolean, integer, snowflake_internal.generator) IS
	'move every serial and identity primary key to snowflake IDs, and return the statements that do it';

--
-- Shadow columns
--
-- An online adoption gives each narrow column a "shadow": a bigint column that
-- will take its place.  A trigger copies every write to the shadow, and a CHECK
-- says that the two are equal.  The CHECK starts as NOT VALID, and once it is
-- validated the shadow is known to be filled.
--
-- These objects are the only record of how far an adoption has come, so no
-- crash can leave the record wrong.
--

CREATE FUNCTION snowflake_internal.shadow_name(col name) RETURNS name
	LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN 'snowflake_new_' || col;
END
$$;
COMMENT ON FUNCTION snowflake_internal.shadow_name IS 'the name of a column''s shadow, and of its CHECK';

CREATE TYPE snowflake_internal.shadow AS (
	rel regclass,
	original name,
	name name,
	not_null boolean,
	trigger_name name,
	copier regprocedure,	-- the trigger's function; null until the shadow is added
	filled boolean
);
COMMENT ON TYPE snowflake_internal.shadow IS 'a column''s shadow, which may not exist yet';

CREATE FUNCTION snowflake_internal.shadows(columns snowflake_internal.table_column[])
	RETURNS SETOF snowflake_internal.shadow
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- Triggers fire in the order of their names, and ours must see what the others have set.
	RETURN QUERY
	SELECT col.rel, col.name, shadow, attnotnull, last_name, tgfoid::regprocedure, convalidated IS TRUE
	FROM unnest(columns) WITH ORDINALITY AS col
		JOIN pg_attribute AS a ON attrelid = col.rel AND a.attnum = col.attnum
		CROSS JOIN snowflake_internal.shadow_name(col.name) AS shadow
		CROSS JOIN CAST('~' || shadow AS name) AS last_name
		LEFT JOIN pg_trigger ON tgrelid = col.rel AND tgname = last_name
		LEFT JOIN pg_constraint ON conrelid = col.rel AND conname = shadow
	ORDER BY ordinality;
END
$$;
COMMENT ON FUNCTION snowflake_internal.shadows IS 'the state of these columns'' shadows';

CREATE FUNCTION snowflake_internal.add_shadow(shadow snowflake_internal.shadow) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	class pg_class := c FROM pg_class AS c WHERE oid = shadow.rel;
	copier text := format('%s.%I()', class.relnamespace::regnamespace,
		format('snowflake_%s_%s', class.oid, shadow.original)::name);
BEGIN
	-- IS NOT NULL spares the swap a scan.  No narrow value is above the number;
	-- it is there for condition_refusals(), which tries every CHECK on IDs.
	RETURN NEXT format('ALTER TABLE %s ADD COLUMN %2$I bigint, ADD CONSTRAINT %2$I '
		'CHECK (%4$s(%2$I IS NOT DISTINCT FROM %3$I OR %3$I > 2147483647)) NOT VALID',
		shadow.rel, shadow.name, shadow.original,
		CASE WHEN shadow.not_null THEN format('%I IS NOT NULL AND ', shadow.name) END);

	RETURN NEXT format('CREATE OR REPLACE FUNCTION %s RETURNS trigger LANGUAGE plpgsql AS %L', copier,
		format('BEGIN NEW.%I := NEW.%I; RETURN NEW; END', shadow.name, shadow.original));
	RETURN NEXT format('ALTER FUNCTION %s OWNER TO %s', copier, class.relowner::regrole);
	RETURN NEXT format('CREATE TRIGGER %I BEFORE INSERT OR UPDATE ON %s FOR EACH ROW '
		'WHEN (NEW.%I IS DISTINCT FROM NEW.%I) EXECUTE FUNCTION %s',
		shadow.trigger_name, shadow.rel, shadow.name, shadow.original, copier);
	RETURN QUERY SELECT snowflake_internal.restore_firing(shadow.rel, 'TRIGGER', shadow.trigger_name, 'A');
END
$$;
COMMENT ON FUNCTION snowflake_internal.add_shadow IS 'the statements that add a shadow, and read no row';

CREATE FUNCTION snowflake_internal.stop_copying(shadow snowflake_internal.shadow) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN NEXT format('DROP TRIGGER %I ON %s', shadow.trigger_name, shadow.rel);
	RETURN NEXT format('DROP FUNCTION %s', shadow.copier);
END
$$;
COMMENT ON FUNCTION snowflake_internal.stop_copying IS 'the statements that drop a shadow''s trigger';

CREATE FUNCTION snowflake_internal.online_survey(tbl regclass, col name, layout snowflake_layout,
	node integer, generator name) RETURNS snowflake_internal.adoption
	LANGUAGE plpgsql STABLE CALLED ON NULL INPUT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	job snowflake_internal.adoption := snowflake_internal.survey(
		ARRAY[snowflake_internal.column_to_adopt(tbl, col)], layout, node, generator);
BEGIN
	job.dependents := ARRAY(
		SELECT object FROM unnest(job.dependents) AS object
		WHERE (object.classid, object.objid) NOT IN (
			SELECT t.tableoid::regclass, t.oid
			FROM snowflake_internal.shadows(job.narrow) JOIN pg_trigger AS t ON tgrelid = rel AND tgname = trigger_name));
	RETURN job;
END
$$;
COMMENT ON FUNCTION snowflake_internal.online_survey IS 'survey() for one column, without the shadows'' triggers';

--
-- Indexes on shadow columns
--
-- Each index that uses a narrow column gets a "twin", which uses the shadow and
-- takes the index's name at the swap.
--
-- CREATE INDEX CONCURRENTLY cannot run in a function, so nothing of ours can
-- check that the filling before it succeeded.  That matters for a unique twin:
-- one such as (name) WHERE parent_id IS NULL would count the unfilled rows, and
-- reject good writes.  So a placeholder holds its name until the table is filled.
--

CREATE FUNCTION snowflake_internal.twins(columns snowflake_internal.table_column[])
	RETURNS TABLE (index regclass, rel regclass, is_unique boolean, twin_name name, twin text, state text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- With the OID in its name, a twin cannot be taken for that of a later index.
	RETURN QUERY
	SELECT old.oid::regclass, i.indrelid::regclass, i.indisunique, new_name,
		format('%s.%I', old.relnamespace::regnamespace, new_name),
		CASE
			WHEN new.oid IS NULL THEN 'missing'
			WHEN new.relkind = 'S' THEN 'held'
			WHEN (SELECT indisvalid FROM pg_index WHERE indexrelid = new.oid)
				AND (new.reltablespace, new.reloptions) IS NOT DISTINCT FROM (old.reltablespace, old.reloptions)
				THEN 'built'
			ELSE 'unusable'
		END
	FROM snowflake_internal.rebuilt_indexes(columns) AS id
		JOIN pg_class AS old ON old.oid = id JOIN pg_index AS i ON i.indexrelid = id
		CROSS JOIN CAST(format('snowflake_%s_%s', old.oid, old.relname) AS name) AS new_name
		LEFT JOIN pg_class AS new ON new.relnamespace = old.relnamespace AND new.relname = new_name
	ORDER BY i.indisunique, id::text COLLATE "C";
END
$$;
COMMENT ON FUNCTION snowflake_internal.twins IS
	'the indexes that use these columns, unique ones last, and the state of each one''s twin';

CREATE FUNCTION snowflake_internal.twin_definition(index regclass, twin_name name, columns name[]) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- A name that is not a column's stays in one token with what shows that: a
	-- cast, a schema, a function's bracket, an option's or an argument's sign.
	tokens CONSTANT text := $re$(?x) '[^']*' | ::[a-z\ ]+ | time\ zone
		| (?: :: | \. | COLLATE\ | EXTRACT\( )? (?: (?:"[^"]*")+ | \w+ ) (?: [.=] | \ => )?
		| (?: (?:"[^"]*")+ | \w+ ) \( | .$re$;
	old record;
	body text;
BEGIN
	SELECT indrelid::regclass AS rel, relname, indpred IS NOT NULL AS partial,
		CASE WHEN indisunique THEN 'UNIQUE INDEX' ELSE 'INDEX' END AS kind,
		format(' TABLESPACE %I', spcname) AS tablespace
	INTO STRICT old
	FROM pg_index JOIN pg_class AS c ON c.oid = indexrelid
		JOIN pg_database ON datname = current_database()
		JOIN pg_tablespace AS t ON t.oid = coalesce(nullif(reltablespace, 0), dattablespace)
	WHERE indexrelid = index;

	body := substr(pg_get_indexdef(index), length(format('CREATE %s %I ON %s', old.kind, old.relname, old.rel)) + 1);
	body := string_agg(CASE
			WHEN token[1] = 'WHERE' THEN ltrim(old.tablespace) || ' WHERE'
			ELSE coalesce(quote_ident(snowflake_internal.shadow_name(col)), token[1])
		END, '' ORDER BY place)
		FROM regexp_matches(body, tokens, 'g') WITH ORDINALITY AS t(token, place)
			LEFT JOIN unnest(columns) AS col ON quote_ident(col) = token[1] AND place > 4;	-- past " USING btree"

	RETURN format('CREATE %s CONCURRENTLY %I ON %s%s%s', old.kind, twin_name, old.rel, body,
		CASE WHEN NOT old.partial THEN old.tablespace END);
END
$$;
COMMENT ON FUNCTION snowflake_internal.twin_definition IS
	'the statement that builds an index again, on the shadows of these columns';

CREATE FUNCTION snowflake_internal.build_twins(columns snowflake_internal.table_column[], caller_path name[])
	RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	set_path CONSTANT text := 'SET search_path = %s';
	wanted record;
	definition text;
BEGIN
	FOR wanted IN SELECT * FROM snowflake_internal.twins(columns) WHERE state <> 'built' LOOP
		IF wanted.state = 'unusable' THEN
			RETURN NEXT format('DROP INDEX CONCURRENTLY IF EXISTS %s', wanted.twin);
		END IF;
		definition := snowflake_internal.twin_definition(wanted.index, wanted.twin_name,
			ARRAY(SELECT name FROM unnest(columns) WHERE rel = wanted.rel));

		-- psql runs this under the caller's path, so do by hand what run_ddl() does.
		IF 'pg_catalog' = ANY (caller_path[2:]) OR EXISTS (
			SELECT FROM snowflake_internal.rival_schemas(definition) AS rival JOIN pg_namespace ON oid = rival
			WHERE nspname = ANY (caller_path))
		THEN
			RETURN NEXT format(set_path, snowflake_internal.path_for(definition, caller_path));
			RETURN NEXT definition;
			RETURN NEXT format(set_path, string_agg(quote_ident(schema), ', ')) FROM unnest(caller_path) AS schema;
		ELSE
			RETURN NEXT definition;
		END IF;
	END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.build_twins IS 'the statements for the twins that are not yet built';

-- A sequence serves, because it can belong to the shadow and be dropped with it.
CREATE FUNCTION snowflake_internal.hold_twin_names(columns snowflake_internal.table_column[]) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT unnest(ARRAY[
		format('CREATE SEQUENCE %s', twin),
		format('ALTER SEQUENCE %s OWNER TO %s', twin, relowner::regrole),
		format('ALTER SEQUENCE %s OWNED BY %s.%I', twin, t.rel, unfilled.name)])
	FROM snowflake_internal.twins(columns) AS t JOIN pg_class ON oid = t.rel,
		LATERAL (SELECT name FROM snowflake_internal.shadows(columns) WHERE rel = t.rel AND NOT filled LIMIT 1) AS unfilled
	WHERE is_unique AND state = 'missing';
END
$$;
COMMENT ON FUNCTION snowflake_internal.hold_twin_names IS
	'the statements for the placeholders that unique twins lack, in tables that are not yet filled';

CREATE FUNCTION snowflake_internal.promote_twins(columns snowflake_internal.table_column[]) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	built record;
	known regclass[] := '{}';
BEGIN
	FOR built IN SELECT t.*, relname FROM snowflake_internal.twins(columns) AS t JOIN pg_class ON oid = index LOOP
		known := known || built.twin::regclass;

		-- An index keeps names of its own for its columns.
		RETURN QUERY
		SELECT format('ALTER TABLE %s RENAME COLUMN %I TO %I', built.twin, new.attname, old.attname)
		FROM pg_attribute AS old JOIN pg_attribute AS new USING (attnum)
		WHERE old.attrelid = built.index AND new.attrelid = built.twin::regclass
			AND new.attname ^@ snowflake_internal.shadow_name('');
		RETURN NEXT format('ALTER INDEX %s RENAME TO %I', built.twin, built.relname);
		RETURN QUERY
		SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s USING INDEX %I', built.rel, conname,
			CASE contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, built.relname)
		FROM pg_constraint WHERE conrelid = built.rel AND conindid = built.index AND contype IN ('p', 'u');
	END LOOP;

	-- These are twins of indexes that were dropped, renamed or rebuilt meanwhile.
	RETURN QUERY
	SELECT format('DROP INDEX %s', stale)
	FROM snowflake_internal.rebuilt_indexes(ARRAY(
		SELECT snowflake_internal.find_column(rel, name) FROM snowflake_internal.shadows(columns))) AS stale
	WHERE stale <> ALL (known) AND stale NOT IN (SELECT snowflake_internal.rebuilt_indexes(columns));
END
$$;
COMMENT ON FUNCTION snowflake_internal.promote_twins IS
	'the statements that put the twins in their indexes'' places, once the narrow columns are dropped';

--
-- What snowflake_adopt() can do and an online adoption cannot, and what else it may break
--

CREATE FUNCTION snowflake_internal.online_table_refusals(job snowflake_internal.adoption)
	RETURNS TABLE (message text, hint text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT format(rule.message, rel), rule.hint
	FROM (
		SELECT rel, bool_or(widened) AS widened FROM (
			SELECT rel, true FROM unnest(job.narrow)
			UNION ALL
			SELECT snowflake_internal.foreign_key_tables(job.narrow), false
		) AS used(rel, widened) GROUP BY rel
	) AS used JOIN pg_class AS c ON c.oid = rel,
		LATERAL (VALUES
			(relkind <> 'r' OR EXISTS (SELECT FROM pg_inherits WHERE rel IN (inhrelid, inhparent)),
				'table %s takes part in partitioning or inheritance', NULL),
			(widened AND EXISTS (SELECT FROM pg_publication_tables
					WHERE quote_ident(schemaname) = relnamespace::regnamespace::text AND tablename = relname),
				'table %s is published, and its subscribers would stop at the shadow column', NULL),
			(widened AND NOT has_schema_privilege(relnamespace, 'CREATE'),
				'table %s is in a schema where you may not create indexes and functions',
				'Ask for the CREATE privilege on that schema.')
		) AS rule(broken, message, hint)
	WHERE rule.broken;

	RETURN QUERY
	SELECT format('row-level security would hide rows of table %s', rel),
		'Run it as a superuser, or as a role with BYPASSRLS.'
	FROM snowflake_internal.forced_tables(job) AS rel;

	RETURN QUERY
	SELECT format('%s would be locked while it is filled again', snowflake_internal.describe(object)),
		'Drop it, and create it again afterwards.'
	FROM unnest(job.dependents) AS object JOIN pg_class ON oid = objid
	WHERE classid = 'pg_class'::regclass AND relkind = 'm' AND relispopulated;

	-- PostgreSQL prints a list of column aliases in full, so it shows the shadow too.
	RETURN QUERY
	SELECT DISTINCT format('%s relies on the order or the number of a table''s columns',
			snowflake_internal.describe(object)),
		'Write it without a list of column aliases, or drop it and create it again afterwards.'
	FROM unnest(job.dependents) AS object
	WHERE CASE WHEN snowflake_internal.home_of(object) IS NOT NULL THEN EXISTS (
		SELECT FROM snowflake_internal.restore(object) AS statement
		WHERE strpos(statement, snowflake_internal.shadow_name('')) > 0) END;
END
$$;
COMMENT ON FUNCTION snowflake_internal.online_table_refusals IS 'the tables and views that rule out an online adoption';

CREATE FUNCTION snowflake_internal.online_column_refusals(job snowflake_internal.adoption)
	RETURNS TABLE (message text, hint text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	shadows snowflake_internal.shadow[] := ARRAY(SELECT snowflake_internal.shadows(job.narrow));
BEGIN
	RETURN QUERY
	SELECT format('%s is not a shadow of this adoption', pg_describe_object('pg_class'::regclass, attrelid, attnum)),
		'Finish or abandon the adoption that added it. If none is under way, drop it with CASCADE.'
	FROM pg_attribute
	WHERE attrelid IN (SELECT rel FROM unnest(shadows)) AND attname ^@ snowflake_internal.shadow_name('')
		AND (attrelid, attname) NOT IN (SELECT rel::oid, name FROM unnest(shadows) WHERE copier IS NOT NULL);

	RETURN QUERY
	SELECT format('the constraints on column %I of table %s have changed since its shadow was added', original, rel),
		'Abandon the adoption, and start again.'
	FROM unnest(shadows) LEFT JOIN pg_constraint ON conrelid = rel AND conname = name
	WHERE copier IS NOT NULL AND (conbin::text ~ 'NULLTEST') IS DISTINCT FROM not_null;

	-- The bits are those of FOR EACH ROW and BEFORE, then of INSERT and UPDATE.
	RETURN QUERY
	SELECT DISTINCT format('%s would fire after the one that keeps the shadow in step',
			pg_describe_object(t.tableoid, t.oid, 0)),
		'Give it a name that starts with an ASCII letter.'
	FROM unnest(shadows) JOIN pg_trigger AS t ON tgrelid = rel AND tgname > trigger_name
	WHERE tgtype & 3 = 3 AND tgtype & 20 <> 0 AND tgname NOT IN (SELECT trigger_name FROM unnest(shadows));

	-- INSERT INTO history SELECT NEW.* would fail at the shadow, and mix up the columns after the swap.
	RETURN QUERY
	SELECT DISTINCT format('%s inserts a row''s columns by their position', pg_describe_object(t.tableoid, t.oid, 0)),
		format('Name the columns in function %s.', tgfoid::regprocedure)
	FROM unnest(shadows) JOIN pg_trigger AS t ON tgrelid = rel JOIN pg_proc AS p ON p.oid = tgfoid
	WHERE prosrc ~* $re$\minsert\M[^;]*(\mselect|,|\mvalues\s*\()\s*\(?(new|old)\)?\.\*$re$;

	RETURN QUERY
	SELECT format('sequence %s is that of an identity, and would be dropped with %s',
		sequence, snowflake_internal.describe(col)), NULL
	FROM snowflake_internal.owned_sequences(job.narrow)
	WHERE kind = 'stranded' OR kind = 'identity' AND col <> ALL (job.new_keys);
END
$$;
COMMENT ON FUNCTION snowflake_internal.online_column_refusals IS 'what keeps a column from having a shadow';

CREATE FUNCTION snowflake_internal.online_constraint_refusals(job snowflake_internal.adoption)
	RETURNS TABLE (message text, hint text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	rebuilt oid[] := ARRAY(SELECT snowflake_internal.rebuilt_constraints(job.narrow));
BEGIN
	RETURN QUERY
	SELECT format(rule.message, index), rule.hint
	FROM snowflake_internal.rebuilt_indexes(job.narrow) AS index JOIN pg_index ON indexrelid = index,
		LATERAL (VALUES
			(indisexclusion, 'index %s is that of an exclusion constraint, and cannot be built concurrently', NULL),
			(NOT indimmediate, 'index %s is that of a deferrable constraint, and cannot be built concurrently', NULL),
			(NOT indisvalid, 'index %s is not valid', 'Drop it, or rebuild it with REINDEX CONCURRENTLY.'),
			(EXISTS (SELECT FROM unnest(indkey::smallint[], indclass::oid[]) AS part(attnum, class)
					JOIN pg_opclass ON oid = class JOIN unnest(job.narrow) AS col USING (attnum)
					WHERE col.rel = indrelid AND opcintype = col.type AND NOT opcdefault),
				'index %s has an operator class that does not take bigint', 'Drop it, and create it again afterwards.'),
			(EXISTS (SELECT FROM pg_constraint WHERE conindid = index AND contype = 'f' AND oid <> ALL (rebuilt)),
				'index %s serves a foreign key on other columns', 'Drop that key, and add it again afterwards.')
		) AS rule(broken, message, hint)
	WHERE rule.broken;

	RETURN QUERY
	SELECT format('%s is not valid, and would reject the filling of a row that breaks it',
		pg_describe_object(c.tableoid, c.oid, 0)), 'Validate it, or drop it.'
	FROM pg_constraint AS c
	WHERE conrelid IN (SELECT rel FROM unnest(job.narrow)) AND contype IN ('c', 'n') AND NOT convalidated
		AND NOT conname ^@ snowflake_internal.shadow_name('') AND pg_get_constraintdef(oid) !~ 'NOT ENFORCED$';

	RETURN QUERY
	SELECT format('you may not drop %s and add it again', pg_describe_object(fk.tableoid, fk.oid, 0)),
		'That takes ownership of its table, and the REFERENCES privilege on the other.'
	FROM pg_constraint AS fk JOIN pg_class AS c ON c.oid = conrelid
	WHERE fk.oid = ANY (rebuilt) AND contype = 'f'
		AND NOT (pg_has_role(relowner, 'USAGE') AND has_any_column_privilege(confrelid, 'REFERENCES'));
END
$$;
COMMENT ON FUNCTION snowflake_internal.online_constraint_refusals IS
	'the indexes and constraints that cannot be carried online';

CREATE FUNCTION snowflake_internal.online_refusals(job snowflake_internal.adoption)
	RETURNS snowflake_internal.refusal[]
	LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN ARRAY(
		SELECT ('feature_not_supported', message, NULL,
			coalesce(hint, 'Use snowflake_adopt(), which locks the tables while it works.'))::snowflake_internal.refusal
		FROM (
			SELECT * FROM snowflake_internal.online_table_refusals(job)
			UNION ALL
			SELECT * FROM snowflake_internal.online_column_refusals(job)
			UNION ALL
			SELECT * FROM snowflake_internal.online_constraint_refusals(job)
		) AS all_kinds
		ORDER BY message COLLATE "C");
END
$$;
COMMENT ON FUNCTION snowflake_internal.online_refusals IS 'all that is in the way of an online adoption alone';

CREATE FUNCTION snowflake_internal.require_online(job snowflake_internal.adoption) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	refusals snowflake_internal.refusal[] := snowflake_internal.online_refusals(job);
BEGIN
	IF cardinality(refusals) > 0 THEN
		-- Of an adoption that has nothing to change, it reads no table.
		job.defaults := '{}';
		job.narrow := '{}';
		PERFORM snowflake_internal.require_adoptable(job, refusals);
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.require_online IS
	'raise one error that lists the online refusals; quick enough to call under a lock';

CREATE FUNCTION snowflake_internal.online_warnings(job snowflake_internal.adoption) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- A star that stands for columns, or an INSERT that lists none.
	by_position CONSTANT text :=
		$re$(\mselect|\mreturning|[.,])\s*\*|\minsert\s+into\s+[^\s(]+\s+(values|select|table)\M$re$;
BEGIN
	RETURN QUERY
	SELECT snowflake_internal.as_comment(format('Warning: table %s gains column %I, which then replaces %I '
		'at the end of the table. SELECT *, and INSERT or COPY with no list of columns, see both changes.',
		rel, name, original))
	FROM snowflake_internal.shadows(job.narrow);

	RETURN QUERY
	SELECT DISTINCT snowflake_internal.as_comment(format(
		'Warning: function %s may rely on the order or the number of the columns of table %s.', function, rel)) COLLATE "C"
	FROM unnest(job.narrow) JOIN pg_class AS c ON c.oid = rel,
		snowflake_internal.user_functions() JOIN pg_proc AS p ON p.oid = function
	WHERE prorettype = reltype OR body ~ by_position AND (snowflake_internal.has_word(body, snowflake_internal.folded(relname))
		OR p.oid IN (SELECT tgfoid FROM pg_trigger WHERE tgrelid = rel AND num_nonnulls(tgnewtable, tgoldtable) > 0))
	ORDER BY 1;
END
$$;
COMMENT ON FUNCTION snowflake_internal.online_warnings IS 'what may break when columns are added and moved, as SQL comments';

--
-- Working in turns, and locking without holding up writers
--
-- Each stage of an online adoption is a series of short transactions, its
-- "turns".  Writers queue behind a request for a lock, so a turn waits only
-- briefly for one.  If it fails, it is rolled back and tried again after a pause.
--

CREATE TYPE snowflake_internal.progress AS (
	done boolean,
	attempt integer,		-- of the next turn, from 1
	pause interval,			-- before the next turn
	reported timestamptz,	-- when the user last heard from us
	-- The rest is for filling.
	block bigint,
	blocks bigint,
	readers text[]			-- the virtual transactions to wait for
);
COMMENT ON TYPE snowflake_internal.progress IS 'what one turn of an online adoption hands to the next';

CREATE FUNCTION snowflake_internal.report(INOUT progress snowflake_internal.progress, message text)
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	IF clock_timestamp() - progress.reported NOT BETWEEN '0' AND '3 seconds' THEN
		RAISE NOTICE USING MESSAGE = message;
		progress.reported := clock_timestamp();
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.report IS 'send a notice, unless the last was only just sent';

CREATE FUNCTION snowflake_internal.lock_briefly(statements text[], attempt integer, caller_path name[])
	RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- Autovacuum gives way only to one who has waited for deadlock_timeout.  In
	-- this mode we can wait that long, as no query or writer queues behind us.
	PERFORM set_config('lock_timeout', '0', true);
	PERFORM snowflake_internal.run_ddl(
		regexp_replace(statement, ' IN [A-Z ]+ MODE$', ' IN SHARE UPDATE EXCLUSIVE MODE'), caller_path)
	FROM unnest(statements) AS statement WHERE statement ^@ 'LOCK ';

	-- This lasts for the turn, and so covers any lock that we did not foresee.
	PERFORM set_config('lock_timeout', least(100 * attempt, 500)::text, true);
	PERFORM snowflake_internal.take_locks(statements, caller_path);
END
$$;
COMMENT ON FUNCTION snowflake_internal.lock_briefly IS
	'take locks within a tenth of a second, or on later attempts within half of one';

-- While we wait for one table, transactions that come to it from another pile
-- up, holding that other.  Which order avoids this depends on the application,
-- so attempts vary it.  The middle one lets foreign keys be checked meanwhile.
CREATE FUNCTION snowflake_internal.lock_all_briefly(job snowflake_internal.adoption, attempt integer,
	caller_path name[]) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	key_first text := (ARRAY['SHARE ROW EXCLUSIVE', 'ACCESS EXCLUSIVE'])[attempt % 3];
BEGIN
	PERFORM snowflake_internal.lock_briefly(
		ARRAY(SELECT format('LOCK TABLE ONLY %s IN %s MODE', job.keys[1].rel, key_first) WHERE key_first IS NOT NULL)
			|| ARRAY(SELECT snowflake_internal.lock_statements(job)),
		attempt, caller_path);
END
$$;
COMMENT ON FUNCTION snowflake_internal.lock_all_briefly IS 'lock_briefly(), for all that an adoption changes';

-- The functions in a table's constraints may name others without a schema.
CREATE FUNCTION snowflake_internal.run_on_rows(statement text, caller_path name[]) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	PERFORM set_config('search_path',
		concat_ws(', ', 'pg_catalog', string_agg(quote_ident(schema), ', '), 'pg_temp'), true)
	FROM unnest(caller_path) AS schema;
	EXECUTE statement;
END
$$;
COMMENT ON FUNCTION snowflake_internal.run_on_rows IS
	'run, under the caller''s search_path, a statement whose own operators match those of pg_catalog exactly';

--
-- Filling the shadows
--
-- Every row that was written after its shadow was added is filled already.  The
-- others stay where they are, so one pass over the blocks that the table had
-- finds them all, with no index.  (Should VACUUM FULL move them, validation fails.)
--

CREATE FUNCTION snowflake_internal.update_hooks(tbl regclass) RETURNS TABLE (disable text, enable text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT format('ALTER TABLE ONLY %s DISABLE %s %I', tbl, kind, name),
		coalesce((SELECT snowflake_internal.restore_firing(tbl, kind, name, mode)),
			format('ALTER TABLE ONLY %s ENABLE %s %I', tbl, kind, name))
	FROM (
		-- The bit is that of UPDATE.  A trigger's list of columns has no shadow in it,
		-- but in a table with a BEFORE trigger every update sets the generated columns.
		SELECT 'TRIGGER', tgname, tgenabled FROM pg_trigger
		WHERE tgrelid = tbl AND NOT tgisinternal AND tgtype & 16 <> 0
			AND (cardinality(tgattr) = 0 OR EXISTS (
				SELECT FROM pg_attribute WHERE attrelid = tbl AND attnum = ANY (tgattr) AND attgenerated <> ''))
			AND NOT tgname ^@ ('~' || snowflake_internal.shadow_name(''))
		UNION ALL
		SELECT 'RULE', rulename, ev_enabled FROM pg_rewrite WHERE ev_class = tbl AND ev_type = '2'
	) AS hook(kind, name, mode)
	WHERE mode IN ('A', CASE current_setting('session_replication_role') WHEN 'replica' THEN 'R' ELSE 'O' END::"char");
END
$$;
COMMENT ON FUNCTION snowflake_internal.update_hooks IS
	'how to switch off and on the user''s triggers and rules that filling a table would fire';

CREATE FUNCTION snowflake_internal.silence_hooks(tbl regclass, attempt integer, caller_path name[]) RETURNS text[]
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	disables text[];
	enables text[];
BEGIN
	IF NOT EXISTS (SELECT FROM snowflake_internal.update_hooks(tbl)) THEN
		RETURN '{}';
	END IF;

	-- This needs no lock, but not every role may set it, and not every hook heeds it.
	BEGIN
		PERFORM set_config('session_replication_role', 'replica', true);
	EXCEPTION WHEN insufficient_privilege THEN
		NULL;
	END;

	-- They are on again before we commit, so no other connection sees them off.
	SELECT coalesce(array_agg(disable), '{}'), coalesce(array_agg(enable), '{}') INTO disables, enables
	FROM snowflake_internal.update_hooks(tbl);
	IF disables <> '{}' THEN
		PERFORM snowflake_internal.lock_briefly(
			format('LOCK TABLE ONLY %s IN SHARE ROW EXCLUSIVE MODE', tbl) || disables, attempt, caller_path);
	END IF;
	RETURN enables;
END
$$;
COMMENT ON FUNCTION snowflake_internal.silence_hooks IS
	'keep this transaction from firing a table''s triggers and rules, and return what to run before it commits';

CREATE FUNCTION snowflake_internal.fill_blocks(tbl regclass, shadows snowflake_internal.shadow[],
	blocks int8range, attempt integer, caller_path name[]) RETURNS boolean
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET enable_seqscan = off
	SET enable_tidscan = on
AS $$
DECLARE
	unfilled text := format('SELECT ctid FROM ONLY %s WHERE ctid >= ''(%s,0)''::tid AND ctid < ''(%s,0)''::tid AND (%s)',
		tbl, lower(blocks), upper(blocks), string_agg(format('%I IS DISTINCT FROM %I', name, original), ' OR '))
		FROM unnest(shadows);
	copies text := string_agg(format('%I = %I', name, original), ', ') FROM unnest(shadows);
	enables text[];
	any_left boolean;
BEGIN
	-- This keeps new triggers away.
	EXECUTE format('LOCK TABLE ONLY %s IN ROW EXCLUSIVE MODE', tbl);
	EXECUTE format('SELECT EXISTS (%s)', unfilled) INTO any_left;
	IF NOT any_left THEN
		RETURN true;
	END IF;

	-- To wait for a row while we hold others could deadlock with a writer.
	enables := snowflake_internal.silence_hooks(tbl, attempt, caller_path);
	PERFORM snowflake_internal.run_on_rows(
		format('UPDATE ONLY %s SET %s WHERE ctid = ANY (ARRAY(%s FOR NO KEY UPDATE SKIP LOCKED))', tbl, copies, unfilled),
		caller_path);
	SET CONSTRAINTS ALL IMMEDIATE;
	PERFORM snowflake_internal.run_ddl(statement, caller_path) FROM unnest(enables) AS statement;

	EXECUTE format('SELECT EXISTS (%s)', unfilled) INTO any_left;
	RETURN NOT any_left;
END
$$;
COMMENT ON FUNCTION snowflake_internal.fill_blocks IS
	'fill the rows of some blocks that no one has locked; true if that was all of them';

CREATE FUNCTION snowflake_internal.snapshot_holders() RETURNS TABLE (transaction text, pid integer)
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL RESTRICTED
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- Autovacuum has no user.
	RETURN QUERY
	SELECT virtualxid, a.pid FROM pg_stat_activity AS a JOIN pg_locks AS l ON l.pid = a.pid
	WHERE virtualxid = virtualtransaction AND datname = current_database()
		AND backend_xmin IS NOT NULL AND usesysid IS NOT NULL AND a.pid <> pg_backend_pid();
END
$$;
COMMENT ON FUNCTION snowflake_internal.snapshot_holders IS 'the other transactions in this database that have a snapshot';

CREATE FUNCTION snowflake_internal.fill_turn(INOUT progress snowflake_internal.progress, tbl regclass,
	caller_path name[])
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- At most a few thousand rows, which a writer may have to wait for.
	batch_blocks CONSTANT integer := 16;
	shadows snowflake_internal.shadow[] := ARRAY(
		SELECT shadow FROM snowflake_internal.shadows(ARRAY(
			SELECT snowflake_internal.find_column(tbl, attname) FROM pg_attribute
			WHERE attrelid = tbl AND snowflake_internal.shadow_name(attname) IN (
				SELECT conname FROM pg_constraint WHERE conrelid = tbl AND NOT convalidated))) AS shadow
		WHERE copier IS NOT NULL);
	pids text;
BEGIN
	IF cardinality(shadows) = 0 THEN
		progress.done := true;
		RETURN;
	END IF;

	progress.block := coalesce(progress.block, 0);
	progress.blocks := coalesce(progress.blocks, pg_relation_size(tbl) / current_setting('block_size')::integer);
	IF progress.block < progress.blocks THEN
		progress := snowflake_internal.report(progress,
			format('filled %s%% of table %s', 100 * progress.block / progress.blocks, tbl));
		IF snowflake_internal.fill_blocks(tbl, shadows, int8range(progress.block, progress.block + batch_blocks),
			progress.attempt, caller_path)
		THEN
			progress.block := progress.block + batch_blocks;
		ELSE
			progress.pause := '20 ms';
		END IF;
		RETURN;
	END IF;

	-- After the swap, a snapshot from before the filling would show null IDs.
	SELECT coalesce(array_agg(transaction), '{}'), string_agg(pid::text, ', ') INTO progress.readers, pids
	FROM snowflake_internal.snapshot_holders() WHERE progress.readers IS NULL OR transaction = ANY (progress.readers);
	IF pids IS NOT NULL THEN
		progress := snowflake_internal.report(progress, format('waiting for older transactions to end (PID %s)', pids));
		progress.pause := '100 ms';
		RETURN;
	END IF;

	PERFORM set_config('lock_timeout', '0', true);
	PERFORM snowflake_internal.run_on_rows(
		format('ALTER TABLE %s %s', tbl, string_agg(format('VALIDATE CONSTRAINT %I', name), ', ')), caller_path)
	FROM unnest(shadows);
	PERFORM snowflake_internal.run_ddl(format('DROP SEQUENCE %s', sequence), caller_path)
	FROM snowflake_internal.owned_sequences(ARRAY(SELECT snowflake_internal.find_column(rel, name) FROM unnest(shadows)));
	RAISE NOTICE 'filled 100%% of table %', tbl;
	progress.done := true;
END
$$;
COMMENT ON FUNCTION snowflake_internal.fill_turn IS
	'fill one batch of a table; after the last, validate its shadows and drop the placeholders';

--
-- Putting the shadows in their columns' places
--
-- The swap is a plain adoption in which these statements stand in for ALTER
-- COLUMN TYPE.  None of them reads a row.  Foreign keys and CHECKs come back as
-- NOT VALID, so they bind every write throughout, and are validated afterwards.
-- Until then a line in its comment tells each from one that the user left invalid.
--

CREATE FUNCTION snowflake_internal.validation_mark() RETURNS text
	LANGUAGE sql IMMUTABLE PARALLEL SAFE
	RETURN E'snowflake_adopt_online() has yet to validate this.\n';
COMMENT ON FUNCTION snowflake_internal.validation_mark IS 'how the comment starts on a constraint that we must validate';

CREATE FUNCTION snowflake_internal.comment_on_constraint(id oid, comment text) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN format('COMMENT ON %s IS %L', snowflake_internal.sql_name(('pg_constraint', id, 0)), comment);
END
$$;
COMMENT ON FUNCTION snowflake_internal.comment_on_constraint IS 'the statement that sets a comment, or removes it if empty';

CREATE FUNCTION snowflake_internal.validations(job snowflake_internal.adoption)
	RETURNS TABLE (rel regclass, name name, unmark text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT conrelid::regclass, conname, snowflake_internal.comment_on_constraint(id, substr(comment, length(mark) + 1))
	FROM snowflake_internal.rebuilt_constraints(job.linked) AS id JOIN pg_constraint ON oid = id,
		obj_description(id, 'pg_constraint') AS comment, snowflake_internal.validation_mark() AS mark
	WHERE comment ^@ mark
	ORDER BY id;
END
$$;
COMMENT ON FUNCTION snowflake_internal.validations IS 'the constraints that a swap has left to validate';

CREATE FUNCTION snowflake_internal.replace_column(shadow snowflake_internal.shadow) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	old snowflake_internal.table_column := snowflake_internal.find_column(shadow.rel, shadow.original);
	alter_table text := 'ALTER ' || snowflake_internal.sql_name(('pg_class', old.rel, 0));
	-- From PostgreSQL 18, NOT NULL is a constraint with a name.
	named pg_constraint := c FROM pg_constraint AS c WHERE conrelid = old.rel AND contype = 'n' AND conkey[1] = old.attnum;
BEGIN
	RETURN QUERY SELECT snowflake_internal.stop_copying(shadow);
	IF named.oid IS NOT NULL THEN
		RETURN NEXT format('%s RENAME CONSTRAINT %I TO %I', alter_table, named.conname, 'snowflake_' || named.oid);
		RETURN NEXT format('%s ADD CONSTRAINT %I NOT NULL %I%s', alter_table, named.conname, shadow.name,
			CASE WHEN named.connoinherit THEN ' NO INHERIT' END);
		RETURN QUERY SELECT snowflake_internal.restore_labels('pg_constraint', named.oid);
	ELSIF shadow.not_null THEN
		RETURN NEXT format('%s ALTER COLUMN %I SET NOT NULL', alter_table, shadow.name);
	END IF;

	-- Its indexes, CHECKs and statistics objects go with it.
	RETURN NEXT format('%s DROP COLUMN %I', alter_table, old.name);
	RETURN NEXT format('%s RENAME COLUMN %I TO %I', alter_table, shadow.name, old.name);

	RETURN QUERY
	SELECT statement FROM snowflake_internal.restore_columns(old.rel) AS statement
	WHERE statement ^@ format('%s ALTER COLUMN %I SET ', alter_table, old.name)
	UNION ALL
	SELECT statement FROM snowflake_internal.restore_labels('pg_class', old.rel) AS statement
	WHERE strpos(statement, format(' ON %s IS ', snowflake_internal.sql_name(('pg_class', old.rel, old.attnum)))) > 0;
END
$$;
COMMENT ON FUNCTION snowflake_internal.replace_column IS
	'the statements that drop a column, and give its name and settings to its shadow';

CREATE FUNCTION snowflake_internal.column_grants(columns snowflake_internal.table_column[]) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY SELECT snowflake_internal.grants(rel, array_agg(name)) FROM unnest(columns) GROUP BY rel;
END
$$;
COMMENT ON FUNCTION snowflake_internal.column_grants IS 'the statements that give these columns'' privileges to their successors';

CREATE FUNCTION snowflake_internal.swap_statements(job snowflake_internal.adoption) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	carried pg_constraint[] := ARRAY(
		SELECT c FROM snowflake_internal.rebuilt_constraints(job.narrow) AS id JOIN pg_constraint AS c ON oid = id
		WHERE contype IN ('c', 'f') AND NOT conname ^@ snowflake_internal.shadow_name('') ORDER BY oid);
	statistics oid[] := ARRAY(
		SELECT DISTINCT snowflake_internal.users_of(col, 'pg_statistic_ext') FROM unnest(job.narrow) AS col);
BEGIN
	RETURN QUERY
	SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) FROM unnest(carried);
	RETURN QUERY
	SELECT format('ALTER SEQUENCE %s OWNED BY %s.%I', sequence, (col).rel, snowflake_internal.shadow_name((col).name))
	FROM snowflake_internal.owned_sequences(job.narrow) WHERE col <> ALL (job.new_keys);

	RETURN QUERY SELECT snowflake_internal.replace_column(shadow) FROM snowflake_internal.shadows(job.narrow) AS shadow;
	RETURN QUERY SELECT snowflake_internal.promote_twins(job.narrow);

	RETURN QUERY
	SELECT unnest(ARRAY[
		format('ALTER TABLE %s ADD CONSTRAINT %I %s%s', conrelid::regclass, conname, pg_get_constraintdef(oid),
			CASE WHEN convalidated THEN ' NOT VALID' END),
		snowflake_internal.comment_on_constraint(oid, concat(
			CASE WHEN convalidated THEN snowflake_internal.validation_mark() END, obj_description(oid, 'pg_constraint')))])
	FROM unnest(carried);

	RETURN QUERY SELECT pg_get_statisticsobjdef(id) FROM unnest(statistics) AS id;
	RETURN QUERY SELECT snowflake_internal.restore_labels('pg_statistic_ext', id) FROM unnest(statistics) AS id;
	RETURN QUERY SELECT snowflake_internal.column_grants(job.narrow);
END
$$;
COMMENT ON FUNCTION snowflake_internal.swap_statements IS 'the statements that widen columns by means of their shadows';

-- Told of no narrow columns, steps() is quick, however many functions the database has.
CREATE FUNCTION snowflake_internal.steps_around(job snowflake_internal.adoption, middle text[])
	RETURNS snowflake_internal.step[]
	LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	steps snowflake_internal.step[];
BEGIN
	job.narrow := '{}';
	steps := ARRAY(SELECT snowflake_internal.steps(job));
	RETURN ARRAY(SELECT step FROM unnest(steps) AS step WHERE phase IN ('drop', 'sequence'))
		|| ARRAY(SELECT ('widen', 'the swap of the columns', unnest(middle))::snowflake_internal.step)
		|| ARRAY(SELECT step FROM unnest(steps) AS step WHERE phase IN ('default', 'restore'));
END
$$;
COMMENT ON FUNCTION snowflake_internal.steps_around IS
	'the steps that clear the way for a change of type and put things back, with these statements between';

CREATE FUNCTION snowflake_internal.rehearse_swap(job snowflake_internal.adoption, caller_path name[]) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	PERFORM snowflake_internal.run(job, snowflake_internal.steps_around(job, ARRAY(
		SELECT unnest(ARRAY[
			format('ALTER TABLE %s RENAME COLUMN %I TO %I', rel, name, 'snowflake_old_' || attnum),
			format('ALTER TABLE %s RENAME COLUMN %I TO %I', rel, snowflake_internal.shadow_name(name), name)])
		FROM unnest(job.narrow)) || ARRAY(SELECT snowflake_internal.column_grants(job.narrow))), caller_path);
	RAISE SQLSTATE 'SFEND';
EXCEPTION
	-- A GROUP BY may rely on the primary key, which the shadow does not have yet.
	WHEN SQLSTATE 'SFEND' OR grouping_error THEN
		NULL;
END
$$;
COMMENT ON FUNCTION snowflake_internal.rehearse_swap IS
	'fail at the start, if a view, rule, trigger, policy or grant would not take the shadows; changes nothing';

CREATE FUNCTION snowflake_internal.require_ready(job snowflake_internal.adoption) RETURNS void
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	missing text := string_agg(what, E'\n') FROM (
		SELECT format('The shadow of column %I of table %s is not filled.', original, rel)
		FROM snowflake_internal.shadows(job.narrow) WHERE copier IS NULL OR NOT filled
		UNION ALL
		SELECT format('Index %s is not built on the shadows.', index)
		FROM snowflake_internal.twins(job.narrow) WHERE state <> 'built') AS all_kinds(what);
BEGIN
	IF missing IS NOT NULL THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('%s is not ready for the swap', snowflake_internal.describe(job)),
			DETAIL = missing,
			HINT = 'Put right the first error above, if there is one, and run snowflake_adopt_online() again.';
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.require_ready IS 'refuse to swap if any earlier step is not complete';

--
-- Adopting online: the stages, and the script that calls them
--
--   add       the shadows, under a brief lock
--   fill      one table's shadows, in batches
--             (the script then builds the indexes' twins)
--   swap      the shadows for the columns, under a brief lock
--   validate  the constraints that the swap added
--   abandon   drop the shadows; no script has this one
--
-- psql goes on after an error, and a script may be old.  So a stage takes
-- nothing on trust: it surveys for itself, and does only what is left and safe.
--

CREATE FUNCTION snowflake_internal.add_statements(job snowflake_internal.adoption) RETURNS text[]
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN ARRAY(SELECT snowflake_internal.add_shadow(shadow)
			FROM snowflake_internal.shadows(job.narrow) AS shadow WHERE copier IS NULL)
		|| ARRAY(SELECT snowflake_internal.hold_twin_names(job.narrow));
END
$$;
COMMENT ON FUNCTION snowflake_internal.add_statements IS 'the statements for the shadows and placeholders that are missing';

CREATE FUNCTION snowflake_internal.locked_survey(job snowflake_internal.adoption, generator name,
	attempt integer, caller_path name[]) RETURNS snowflake_internal.adoption
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	locks text[] := ARRAY(SELECT snowflake_internal.lock_statements(job));
BEGIN
	-- This may read a whole table, so it comes before the locks.
	IF attempt = 1 THEN
		PERFORM snowflake_internal.require_adoptable(job, snowflake_internal.online_refusals(job));
	END IF;
	PERFORM snowflake_internal.lock_all_briefly(job, attempt, caller_path);

	job := snowflake_internal.online_survey(job.keys[1].rel, job.keys[1].name, job.layout, job.node, generator);
	IF NOT ARRAY(SELECT snowflake_internal.lock_statements(job)) <@ locks THEN
		RAISE lock_not_available USING MESSAGE = 'the schema changed while the adoption waited for its locks';
	END IF;
	RETURN job;
END
$$;
COMMENT ON FUNCTION snowflake_internal.locked_survey IS 'check an adoption, take its locks, and survey it again';

CREATE FUNCTION snowflake_internal.add_turn(job snowflake_internal.adoption, generator name,
	attempt integer, caller_path name[]) RETURNS void
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	IF snowflake_internal.add_statements(job) = '{}' THEN
		RETURN;
	END IF;
	job := snowflake_internal.locked_survey(job, generator, attempt, caller_path);
	PERFORM snowflake_internal.run_ddl(statement, caller_path)
	FROM unnest(snowflake_internal.add_statements(job)) AS statement;

	-- Some troubles show only once the shadows exist.  An error takes them away again.
	PERFORM snowflake_internal.require_online(job);
	PERFORM snowflake_internal.rehearse_swap(job, caller_path);
END
$$;
COMMENT ON FUNCTION snowflake_internal.add_turn IS 'add all the shadows that are missing, or none';

CREATE FUNCTION snowflake_internal.swap_turn(job snowflake_internal.adoption, generator name,
	attempt integer, caller_path name[]) RETURNS void
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	recompile snowflake_internal.step[];
	key text := snowflake_internal.describe(job);	-- while the old column has its name
BEGIN
	IF snowflake_internal.is_done(job) THEN
		RETURN;
	END IF;
	PERFORM snowflake_internal.require_ready(job);
	recompile := ARRAY(SELECT step FROM snowflake_internal.steps(job) AS step WHERE phase = 'recompile');

	job := snowflake_internal.locked_survey(job, generator, attempt, caller_path);
	PERFORM snowflake_internal.require_online(job);
	PERFORM snowflake_internal.require_ready(job);
	PERFORM snowflake_internal.run(job, recompile || snowflake_internal.steps_around(job,
		ARRAY(SELECT snowflake_internal.swap_statements(job))
			|| ARRAY(SELECT statement FROM snowflake_internal.restore_forgotten(job.narrow))), caller_path);
	RAISE NOTICE '% takes snowflake IDs', key;
END
$$;
COMMENT ON FUNCTION snowflake_internal.swap_turn IS 'swap all the shadows for their columns, or none';

CREATE FUNCTION snowflake_internal.validate_turn(job snowflake_internal.adoption, caller_path name[])
	RETURNS boolean
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET lock_timeout = 0
AS $$
DECLARE
	next record;
BEGIN
	FOR next IN SELECT * FROM snowflake_internal.validations(job) LIMIT 1 LOOP
		PERFORM snowflake_internal.run_on_rows(
			format('ALTER TABLE %s VALIDATE CONSTRAINT %I', next.rel, next.name), caller_path);
		PERFORM snowflake_internal.run_ddl(next.unmark, caller_path);
	END LOOP;
	RETURN NOT FOUND;
END
$$;
COMMENT ON FUNCTION snowflake_internal.validate_turn IS 'validate one constraint; true if none was left';

CREATE FUNCTION snowflake_internal.abandon_turn(job snowflake_internal.adoption, attempt integer,
	caller_path name[]) RETURNS boolean
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	shadow snowflake_internal.shadow;
BEGIN
	-- Not just the narrow columns: snowflake_adopt() may have widened them meanwhile.
	FOR shadow IN SELECT * FROM snowflake_internal.shadows(job.linked) WHERE copier IS NOT NULL LIMIT 1 LOOP
		PERFORM snowflake_internal.lock_briefly(
			ARRAY[format('LOCK TABLE ONLY %s IN ACCESS EXCLUSIVE MODE', shadow.rel)], attempt, caller_path);
		PERFORM snowflake_internal.run_ddl(statement, caller_path)
		FROM unnest(ARRAY(SELECT snowflake_internal.stop_copying(shadow))
			|| format('ALTER TABLE %s DROP COLUMN %I', shadow.rel, shadow.name)) AS statement;
	END LOOP;
	RETURN NOT FOUND;
END
$$;
COMMENT ON FUNCTION snowflake_internal.abandon_turn IS 'drop one shadow and all that it has; true if none was left';

-- The settings are those of adopt().  With row_security off, a policy that would
-- hide rows raises an error instead.
CREATE FUNCTION snowflake_internal.take_turn(INOUT progress snowflake_internal.progress, stage text,
	tbl regclass, col name, layout snowflake_layout, node integer, generator name, caller_path name[])
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET datestyle = 'ISO'
	SET extra_float_digits = 3
	SET array_nulls = on
	SET transform_null_equals = off
	SET default_tablespace = ''
	SET row_security = off
	SET jit = off
	SET lock_timeout = '100ms'
AS $$
DECLARE
	job snowflake_internal.adoption;
BEGIN
	PERFORM pg_sleep_for(progress.pause);
	progress.pause := NULL;
	progress.attempt := coalesce(progress.attempt, 1);
	progress.reported := coalesce(progress.reported, clock_timestamp());

	IF stage IS DISTINCT FROM 'fill' THEN
		job := snowflake_internal.online_survey(tbl, col, layout, node, generator);
	END IF;
	CASE stage
		WHEN 'add' THEN
			PERFORM snowflake_internal.add_turn(job, generator, progress.attempt, caller_path);
			progress.done := true;
		WHEN 'fill' THEN
			progress := snowflake_internal.fill_turn(progress, tbl, caller_path);
		WHEN 'swap' THEN
			PERFORM snowflake_internal.swap_turn(job, generator, progress.attempt, caller_path);
			progress.done := true;
		WHEN 'validate' THEN
			progress.done := snowflake_internal.validate_turn(job, caller_path);
		WHEN 'abandon' THEN
			progress.done := snowflake_internal.abandon_turn(job, progress.attempt, caller_path);
		ELSE
			RAISE invalid_parameter_value USING
				MESSAGE = format('an online adoption has no stage %L', stage),
				HINT = 'The stages are add, fill, swap, validate and abandon.';
	END CASE;
	progress.attempt := 1;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
	progress := snowflake_internal.report(progress,
		format('still trying to lock table %s and what depends on it, after %s attempts', tbl, progress.attempt));
	progress.attempt := progress.attempt + 1;
	progress.pause := '500 ms';
END
$$;
COMMENT ON FUNCTION snowflake_internal.take_turn IS 'do one transaction''s part of a stage';

-- A procedure that commits cannot pin search_path, so this one uses no operator
-- and no unqualified name.  Its first COMMIT is an error in a transaction block,
-- where our locks would be held for too long.
CREATE PROCEDURE snowflake_internal.online(stage text, tbl regclass, col name DEFAULT NULL,
	layout snowflake_layout DEFAULT 'default', node integer DEFAULT NULL, generator name DEFAULT NULL,
	caller_path name[] DEFAULT pg_catalog.current_schemas(false))
	LANGUAGE plpgsql
AS $$
DECLARE
	progress snowflake_internal.progress;
BEGIN
	LOOP
		COMMIT;
		SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
		progress := snowflake_internal.take_turn(progress, stage, tbl, col, layout, node, generator, caller_path);
		EXIT WHEN progress.done;
	END LOOP;
END
$$;
COMMENT ON PROCEDURE snowflake_internal.online IS 'run one stage of an online adoption';

CREATE FUNCTION snowflake_internal.online_script(tbl regclass, col name, layout snowflake_layout,
	node integer, generator name, caller_path name[]) RETURNS SETOF text
	LANGUAGE plpgsql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
	SET datestyle = 'ISO'
	SET extra_float_digits = 3
	SET array_nulls = on
	SET transform_null_equals = off
	SET row_security = on
	SET jit = off
AS $$
DECLARE
	call CONSTANT text := 'CALL snowflake_internal.online(%L, %s);';
	job snowflake_internal.adoption;
	arguments text;
	shadows snowflake_internal.shadow[];
BEGIN
	IF tbl IS NULL OR layout IS NULL THEN
		RETURN;
	END IF;
	job := snowflake_internal.online_survey(tbl, col, layout, node, generator);
	PERFORM snowflake_internal.require_adoptable(job, snowflake_internal.online_refusals(job));
	shadows := ARRAY(SELECT snowflake_internal.shadows(job.narrow));
	arguments := concat(format('%L, %L, %L', tbl, job.keys[1].name, layout),
		', node => ' || node, ', generator => ' || quote_literal(generator));

	RETURN QUERY SELECT snowflake_internal.warnings(job);
	RETURN QUERY SELECT snowflake_internal.online_warnings(job);

	IF snowflake_internal.add_statements(job) <> '{}' THEN
		RETURN NEXT format(call, 'add', arguments);
	END IF;
	RETURN QUERY
	SELECT format(call, 'fill', quote_literal(rel)) FROM unnest(shadows) WITH ORDINALITY WHERE NOT filled
	GROUP BY rel ORDER BY min(ordinality);
	RETURN QUERY SELECT snowflake_internal.build_twins(job.narrow, caller_path) || ';';

	-- A column's statistics last through the swap.  Those of statistics objects do not.
	RETURN QUERY SELECT format('ANALYZE %s (%I);', rel, name) FROM unnest(shadows);
	IF NOT snowflake_internal.is_done(job) THEN
		RETURN NEXT format(call, 'swap', arguments);
	END IF;
	RETURN QUERY
	SELECT format('ANALYZE %s;', rel)
	FROM (SELECT rel FROM unnest(shadows) UNION SELECT rel FROM snowflake_internal.validations(job)) AS changed
	ORDER BY rel::text COLLATE "C";
	IF FOUND THEN
		RETURN NEXT format(call, 'validate', arguments);
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.online_script IS 'the work of snowflake_adopt_online()';

CREATE FUNCTION snowflake_adopt_online(tbl regclass, col name DEFAULT NULL,
	layout snowflake_layout DEFAULT 'default',
	node integer DEFAULT NULL, generator snowflake_internal.generator DEFAULT NULL)
	RETURNS SETOF text
	LANGUAGE sql VOLATILE CALLED ON NULL INPUT PARALLEL UNSAFE
BEGIN ATOMIC
	SELECT snowflake_internal.online_script(tbl, col, layout, node, generator::name, pg_catalog.current_schemas(false));
END;
COMMENT ON FUNCTION snowflake_adopt_online(regclass, name, snowflake_layout, integer, snowflake_internal.generator) IS
	'the statements that remain to move a column to snowflake IDs with no long lock, for psql''s \gexec';

--
-- Let everyone run the private helpers
--
-- The public functions and rewritten queries call them with the user's own
-- privileges, so default privileges must not withhold them.  They can do
-- nothing that their caller could not.  The exception is the row of
-- snowflake_status, which keeps the privileges that it has.
--

DO $$
DECLARE
	helper pg_catalog.text;
BEGIN
	FOR helper IN
		SELECT (pg_catalog.pg_identify_object(tableoid, oid, 0)).identity
		FROM pg_catalog.pg_proc
		WHERE pronamespace OPERATOR(pg_catalog.=) 'snowflake_internal'::pg_catalog.regnamespace::pg_catalog.oid
			AND proname OPERATOR(pg_catalog.<>) 'status'::pg_catalog.name
			AND NOT prosecdef
			AND NOT pg_catalog.has_function_privilege('public'::pg_catalog.name, oid, 'EXECUTE'::pg_catalog.text)
	LOOP
		EXECUTE pg_catalog.format('GRANT EXECUTE ON ROUTINE %s TO PUBLIC'::pg_catalog.text, helper);
	END LOOP;
END
$$;

