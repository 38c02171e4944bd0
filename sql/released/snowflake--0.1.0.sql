\echo Use "CREATE EXTENSION snowflake" to load this file. \quit

-- Holds what users do not call, out of reach of GRANT ... IN SCHEMA public.
CREATE SCHEMA snowflake_internal;
COMMENT ON SCHEMA snowflake_internal IS 'private objects of the snowflake extension';

--
-- Layouts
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
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE ROWS 9;
COMMENT ON FUNCTION snowflake_internal.preset_names IS 'the names of the presets';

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

-- Queries call these without naming them, so default privileges must not withhold them.
GRANT EXECUTE ON FUNCTION snowflake_internal.min_id, snowflake_internal.max_id,
	snowflake_internal.as_timestamptz(date), snowflake_internal.as_timestamptz(timestamp)
	TO PUBLIC;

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

--
-- Columns that hold IDs, as the catalogs describe them
--
-- Two rules hold from here to snowflake_create_partitions().
--
-- The code is PL/pgSQL with search_path pinned, so no user's object can stand
-- in for ours, and every name that it prints comes out qualified.  A
-- SQL-standard body would look for operators in the extension's schema, where
-- users may have put their own, and would tie pg_upgrade to today's catalogs.
--
-- It does not name the extension's schema, because PostgreSQL refuses to
-- substitute a name with quotes in it.  It reaches our public functions through
-- the three below, whose calls match exactly and are bound at installation.
--

CREATE FUNCTION snowflake_internal.next_id(layout snowflake_layout) RETURNS bigint
	LANGUAGE sql VOLATILE STRICT PARALLEL SAFE
	RETURN snowflake_nextval(layout);
COMMENT ON FUNCTION snowflake_internal.next_id IS 'snowflake_nextval(), wherever it is installed';

CREATE FUNCTION snowflake_internal.bound(moment timestamptz, layout snowflake_layout)
	RETURNS bigint
	LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
	RETURN snowflake_bound(moment, layout);
COMMENT ON FUNCTION snowflake_internal.bound IS 'snowflake_bound(), wherever it is installed';

CREATE FUNCTION snowflake_internal.life(layout snowflake_layout,
	OUT first_time timestamptz, OUT last_time timestamptz)
	LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
BEGIN ATOMIC
	SELECT info.first_time, info.last_time FROM snowflake_layout_info(layout) AS info;
END;
COMMENT ON FUNCTION snowflake_internal.life IS 'the times of a layout''s first and last IDs';

CREATE FUNCTION snowflake_internal.qualified(member text) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN format('%s.%s', extnamespace::regnamespace, member)
		FROM pg_extension WHERE extname = 'snowflake';
END
$$;
COMMENT ON FUNCTION snowflake_internal.qualified IS 'a name, in the extension''s schema';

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

CREATE FUNCTION snowflake_internal.default_for(layout snowflake_layout) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- Without the cast, a user's snowflake_nextval(text) would be the better match.
	RETURN snowflake_internal.qualified(CASE layout::text
		WHEN 'default' THEN 'snowflake_nextval()'
		ELSE format('snowflake_nextval(%L::%s)', layout, pg_typeof(layout))
	END);
END
$$;
COMMENT ON FUNCTION snowflake_internal.default_for IS 'the column default that issues IDs in a layout';

CREATE FUNCTION snowflake_internal.layout_of(col snowflake_internal.table_column) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	bare_call text := snowflake_internal.qualified('snowflake_nextval()')::regprocedure;
	expression text := pg_get_expr(adbin, adrelid)
		FROM pg_attrdef WHERE adrelid = col.rel AND adnum = col.attnum;
BEGIN
	RETURN CASE
		WHEN expression = bare_call THEN 'default'
		WHEN starts_with(expression, rtrim(bare_call, ')')) THEN
			substring(substr(expression, length(bare_call)) FROM '^(?:layout => )?''([^'']*)''::')
	END;
END
$$;
COMMENT ON FUNCTION snowflake_internal.layout_of IS
	'the layout in which a column''s default issues IDs, or null if it issues none';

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

CREATE FUNCTION snowflake_internal.column_tree(root snowflake_internal.table_column)
	RETURNS SETOF snowflake_internal.table_column
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE tree(rel) AS (
		SELECT root.rel::oid
		UNION
		SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.rel
	)
	SELECT col.* FROM tree, snowflake_internal.find_column(tree.rel, root.name) AS col;
END
$$;
COMMENT ON FUNCTION snowflake_internal.column_tree IS
	'a column, and its copies in partitions and child tables';

CREATE FUNCTION snowflake_internal.linked_columns(key snowflake_internal.table_column)
	RETURNS SETOF snowflake_internal.table_column
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE linked AS (
		SELECT (key).*
		UNION	-- which ends cycles
		SELECT col.*
		FROM linked, LATERAL (
			SELECT conrelid, attname
			FROM pg_constraint, unnest(conkey, confkey) AS pair(own, referenced), pg_attribute
			WHERE confrelid = linked.rel AND pair.referenced = linked.attnum
				AND attrelid = conrelid AND attnum = pair.own
			UNION ALL
			SELECT inhrelid, linked.name FROM pg_inherits WHERE inhparent = linked.rel
			UNION ALL
			-- An inherited column can be widened only from the top.
			SELECT inhparent, linked.name FROM pg_inherits
			WHERE inhrelid = linked.rel AND snowflake_internal.is_narrow(linked.type)
		) AS link(rel, name), snowflake_internal.find_column(link.rel, link.name) AS col
		WHERE col.rel IS NOT NULL
	)
	SELECT * FROM linked ORDER BY rel <> key.rel, rel::text COLLATE "C", attnum;
END
$$;
COMMENT ON FUNCTION snowflake_internal.linked_columns IS
	'a column, and all that foreign keys and inheritance tie to it';

--
-- What stands in the way of changing a column's type
--
-- ALTER TABLE rebuilds indexes, constraints and statistics itself, and refuses
-- if anything else depends on the column.  This finds the rest in pg_depend,
-- including kinds of object that it has never heard of, so that each is either
-- rebuilt or named.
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
CREATE FUNCTION snowflake_internal.whole(part snowflake_internal.object)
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
COMMENT ON FUNCTION snowflake_internal.whole IS 'the object, as users know it, that this is part of';

CREATE FUNCTION snowflake_internal.column_users(col snowflake_internal.table_column)
	RETURNS SETOF snowflake_internal.object
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT object.*
	FROM pg_depend AS d, snowflake_internal.whole((d.classid, d.objid, d.objsubid)) AS object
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
		snowflake_internal.whole((d.classid, d.objid, d.objsubid)) AS object
	WHERE rel.oid = col.rel AND store.relkind IN ('r', 'p', 'm');
END
$$;
COMMENT ON FUNCTION snowflake_internal.column_users IS
	'the objects that keep ALTER TABLE from changing a column''s type';

CREATE FUNCTION snowflake_internal.view_users(view regclass)
	RETURNS SETOF snowflake_internal.object
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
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
		snowflake_internal.whole((d.classid, d.objid, d.objsubid)) AS object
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

CREATE FUNCTION snowflake_internal.grants(rel regclass)
	RETURNS TABLE (grantor oid, statement text)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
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
			SELECT attname, attacl FROM pg_attribute WHERE attrelid = rel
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
	SELECT giver, format('GRANT %s ON %s TO %s%s',
		string_agg(concat(kind, ' (' || quote_ident(col) || ')'), ', ' ORDER BY place),
		rel, snowflake_internal.role_name(taker),
		CASE WHEN grantable THEN ' WITH GRANT OPTION' END)
	FROM ranked
	GROUP BY depth, col, giver, taker, grantable
	ORDER BY depth, col NULLS FIRST, min(place);
END
$$;
COMMENT ON FUNCTION snowflake_internal.grants IS
	'the GRANTs that a relation and its columns have had, in an order that works';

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
	given record;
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

	FOR given IN SELECT * FROM snowflake_internal.grants(rel) LOOP
		IF given.grantor = old.relowner THEN
			RETURN NEXT given.statement;
		ELSE
			-- GRANTED BY accepts only the current user.
			RETURN NEXT format('SET LOCAL ROLE %s', given.grantor::regrole);
			RETURN NEXT given.statement;
			RETURN NEXT format('SET LOCAL ROLE %L', current_setting('role'));
		END IF;
	END LOOP;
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
		FROM pg_constraint WHERE conindid = index AND contype <> 'f';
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
-- It makes a partition's indexes afresh from the parent's, so they lose their
-- names and settings, and the partition its replica identity.  It also drops
-- statistics targets and, in some releases, hands statistics objects to the
-- caller.  These functions read all that beforehand.
--

CREATE FUNCTION snowflake_internal.rename_index_copy(parent_index regclass, partition regclass,
	name name) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	copy regclass := indexrelid FROM pg_inherits JOIN pg_index ON indexrelid = inhrelid
		WHERE inhparent = parent_index AND indrelid = partition;
	holder regclass := to_regclass(format('%s.%I', relnamespace::regnamespace, name))
		FROM pg_class WHERE oid = partition;
BEGIN
	IF holder = copy THEN
		RETURN;
	END IF;

	-- Only another new copy can have taken the name, and its own turn will come.
	IF holder IS NOT NULL THEN
		EXECUTE format('ALTER INDEX %s RENAME TO %I', holder, 'snowflake_' || holder::oid);
	END IF;
	EXECUTE format('ALTER INDEX %s RENAME TO %I', copy, name);
END
$$;
COMMENT ON FUNCTION snowflake_internal.rename_index_copy IS
	'name a partition''s copy of an index, whatever PostgreSQL has called it';

CREATE FUNCTION snowflake_internal.rebuilt_indexes(columns snowflake_internal.table_column[])
	RETURNS SETOF regclass
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT DISTINCT indexrelid::regclass
	FROM unnest(columns) AS col JOIN pg_index ON indrelid = col.rel
	WHERE col.attnum = ANY (indkey) OR EXISTS (
		SELECT FROM pg_depend
		WHERE classid = 'pg_class'::regclass AND objid = indexrelid
			AND refclassid = 'pg_class'::regclass AND refobjid = col.rel AND refobjsubid = col.attnum);
END
$$;
COMMENT ON FUNCTION snowflake_internal.rebuilt_indexes IS 'the indexes that use any of these columns';

CREATE FUNCTION snowflake_internal.restore_rebuilt_index(index regclass) RETURNS SETOF text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	RETURN QUERY
	SELECT statement
	FROM pg_index
		JOIN pg_inherits ON inhrelid = indexrelid
		JOIN pg_class AS copy ON copy.oid = inhrelid
		JOIN pg_class AS parent ON parent.oid = inhparent,
		unnest(ARRAY[
			format('SELECT snowflake_internal.rename_index_copy(%L, %L, %L)',
				inhparent::regclass, indrelid::regclass, copy.relname),
			CASE WHEN copy.relkind = 'i' AND copy.reloptions IS DISTINCT FROM parent.reloptions THEN
				format('ALTER INDEX %s SET ', index) || snowflake_internal.option_list(copy.reloptions) END
		]) AS statement
	WHERE indexrelid = index AND statement IS NOT NULL;

	RETURN QUERY SELECT snowflake_internal.restore_index_settings(index);
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore_rebuilt_index IS
	'the statements that finish an index that ALTER TABLE has rebuilt, once its parent is finished';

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

	RETURN QUERY
	SELECT pg_describe_object(s.tableoid, s.oid, 0),
		format('ALTER STATISTICS %s.%I %s', stxnamespace::regnamespace, stxname, setting)
	FROM pg_statistic_ext AS s,
		unnest(ARRAY['SET STATISTICS ' || nullif(stxstattarget, -1), 'OWNER TO ' || stxowner::regrole]) AS setting
	WHERE setting IS NOT NULL AND EXISTS (
		SELECT FROM unnest(columns) AS col
			JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = col.rel AND refobjsubid = col.attnum
		WHERE classid = s.tableoid AND objid = s.oid)
	ORDER BY stxnamespace, stxname, setting COLLATE "C" DESC;
END
$$;
COMMENT ON FUNCTION snowflake_internal.restore_forgotten IS
	'the statements that put back what a change of these columns'' type loses';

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
		SELECT snowflake_internal.whole((classid, objid, objsubid)),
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

--
-- Whether a table has room for new IDs
--
-- Every later ID is larger than the next one, so a column whose values all lie
-- below that can never meet a duplicate.  The answer lasts only while the
-- caller holds the table's lock.
--

CREATE FUNCTION snowflake_internal.largest_value(key snowflake_internal.table_column,
	dry_run boolean) RETURNS bigint
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	-- Policies bind an owner only under FORCE.  Behind the lock, nobody sees it lifted.
	unforce boolean := row_security_active(key.rel) AND NOT dry_run;
	largest bigint;
BEGIN
	IF unforce THEN
		EXECUTE format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', key.rel);
	END IF;
	EXECUTE format('SELECT max(%I) FROM %s', key.name, key.rel) INTO largest;
	IF unforce THEN
		EXECUTE format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', key.rel);
	END IF;
	RETURN largest;
END
$$;
COMMENT ON FUNCTION snowflake_internal.largest_value IS
	'the largest value in a column; in a dry run, the largest that policies let the caller see';

CREATE FUNCTION snowflake_internal.require_below(key snowflake_internal.table_column,
	largest bigint, next_id bigint, layout snowflake_layout) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	IF largest >= next_id THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('%s holds a value that is not below the next snowflake ID',
				snowflake_internal.describe(key)),
			DETAIL = format('It holds %s, and the next ID in layout "%s" is %s.', largest, layout, next_id),
			-- Advancing moves the whole server's IDs off the clock, so suggest only a short way.
			HINT = CASE WHEN largest < snowflake_internal.bound(clock_timestamp() + '1 hour', layout)
				THEN format('The value is less than an hour ahead. Wait, or run as a superuser: SELECT %s(%s, %L::%s);',
					snowflake_internal.qualified('snowflake_advance'), largest, layout, pg_typeof(layout))
				ELSE 'Pass the layout that made the values, such as ''instagram'' or ''pgedge'', '
					'or one with an earlier epoch.'
			END;
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.require_below IS
	'refuse a column that holds a value that new IDs could repeat';

CREATE FUNCTION snowflake_internal.admits(condition text, col name, id bigint) RETURNS boolean
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	admitted boolean;
BEGIN
	-- Two IDs, to catch a table that keeps to odd or even numbers.
	EXECUTE format('SELECT bool_and((%s) IS NOT FALSE) FROM (VALUES ($1), ($1 + 1)) AS new_row(%I)',
		condition, col) INTO admitted USING id;
	RETURN admitted;
EXCEPTION
	WHEN check_violation OR data_exception THEN
		RETURN false;
	-- It may only be that a function in it needs the caller's search_path.
	WHEN syntax_error_or_access_rule_violation THEN
		RETURN true;
END
$$;
COMMENT ON FUNCTION snowflake_internal.admits IS
	'false if a condition on one column is known to reject IDs like this one';

CREATE FUNCTION snowflake_internal.require_admitted(key snowflake_internal.table_column, id bigint)
	RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	rule record;
BEGIN
	FOR rule IN
		SELECT pg_describe_object(tableoid, oid, 0) AS subject, pg_get_expr(conbin, conrelid) AS condition
		FROM pg_constraint WHERE conrelid = key.rel AND contype = 'c' AND conkey = ARRAY[key.attnum]
		UNION ALL
		SELECT format('domain %s', key.type), format('%I::%s IS NOT NULL', key.name, key.type)
		FROM pg_type WHERE oid = key.type AND typtype = 'd'
	LOOP
		IF NOT snowflake_internal.admits(rule.condition, key.name, id) THEN
			RAISE check_violation USING
				MESSAGE = format('cannot adopt %s because of %s', snowflake_internal.describe(key), rule.subject),
				DETAIL = format('It would reject new IDs, which go on from %s.', id),
				HINT = 'Drop the constraint, or change it to admit any positive bigint.';
		END IF;
	END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.require_admitted IS
	'refuse a column whose own constraints would reject new IDs';

-- Only a warning, as partitions may as well be made after the call as before.
CREATE FUNCTION snowflake_internal.warn_if_no_partition(key snowflake_internal.table_column, id bigint)
	RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	PERFORM FROM pg_partitioned_table
	WHERE partrelid = key.rel AND partstrat = 'r' AND partnatts = 1 AND partattrs[0] = key.attnum
		AND partdefid = 0;
	IF FOUND AND NOT EXISTS (
		SELECT FROM pg_inherits WHERE inhparent = key.rel
			AND snowflake_internal.admits(pg_get_partition_constraintdef(inhrelid), key.name, id))
	THEN
		RAISE WARNING USING
			MESSAGE = format('table %s has no partition for new snowflake IDs', key.rel),
			HINT = 'Inserts will fail until you make one with snowflake_create_partitions().';
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.warn_if_no_partition IS
	'warn if a table is partitioned by ranges of the column, and none holds this ID';

CREATE FUNCTION snowflake_internal.require_room(key snowflake_internal.table_column,
	layout snowflake_layout, dry_run boolean) RETURNS void
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	largest bigint := snowflake_internal.largest_value(key, dry_run);
	-- This also shows that the server can issue IDs, before inserts depend on it.
	next_id bigint := snowflake_internal.next_id(layout);
BEGIN
	PERFORM snowflake_internal.require_below(key, largest, next_id, layout);
	PERFORM snowflake_internal.require_admitted(key, next_id);
	PERFORM snowflake_internal.warn_if_no_partition(key, next_id);
END
$$;
COMMENT ON FUNCTION snowflake_internal.require_room IS
	'refuse a column into which new IDs could not be inserted';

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

--
-- Range partitions of the ID, cut at times
--
-- Each cut is a function of the calendar alone, never of the previous cut or of
-- where a call began.  So neighbours meet exactly, within a call and between
-- calls.  A partition is known by its bounds; its name is only for people.
--

CREATE TYPE snowflake_internal.period AS (label text, starts timestamptz, ends timestamptz);
COMMENT ON TYPE snowflake_internal.period IS 'an hour, a day or a month';

-- Compared as text, because as intervals 30 days equal a month.
CREATE FUNCTION snowflake_internal.step_unit(step interval) RETURNS text
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
	SET intervalstyle = postgres
AS $$
BEGIN
	CASE step::text
		WHEN '01:00:00' THEN RETURN 'hour';
		WHEN '1 day' THEN RETURN 'day';
		WHEN '1 mon' THEN RETURN 'month';
		ELSE RAISE invalid_parameter_value USING
			MESSAGE = format('cannot make partitions with a step of %s', step),
			HINT = 'Use ''1 hour'', ''1 day'' or ''1 month''.';
	END CASE;
END
$$;
COMMENT ON FUNCTION snowflake_internal.step_unit IS 'the calendar unit that a step means';

CREATE FUNCTION snowflake_internal.periods(start timestamptz, stop timestamptz, step interval)
	RETURNS snowflake_internal.period[]
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	max_periods CONSTANT integer := 10000;
	unit text := snowflake_internal.step_unit(step);
	pattern text := CASE unit
		WHEN 'month' THEN 'YYYY_MM' WHEN 'day' THEN 'YYYY_MM_DD' ELSE 'YYYY_MM_DD_HH24"z"' END;
	-- One step early: where midnight comes twice, PostgreSQL starts the day at the second.
	clock timestamp := date_trunc(unit, CASE unit
		WHEN 'hour' THEN start AT TIME ZONE 'UTC' ELSE start::timestamp END) - step;
	period snowflake_internal.period;
	periods snowflake_internal.period[] := '{}';
BEGIN
	IF NOT (isfinite(start) AND isfinite(stop) AND start <= stop) THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('cannot make partitions from %s to %s', start, stop),
			HINT = 'Pass two finite times, the earlier one first.';
	END IF;

	WHILE start < stop LOOP
		-- Hours are those of UTC, as local ones repeat when the clocks go back.
		period := CASE unit
			WHEN 'hour' THEN (to_char(clock, pattern),
				clock AT TIME ZONE 'UTC', (clock + step) AT TIME ZONE 'UTC')
			ELSE (to_char(clock, pattern), clock::timestamptz, (clock + step)::timestamptz)
		END;
		EXIT WHEN period.starts >= stop;
		IF period.ends > greatest(start, period.starts) THEN
			periods := periods || period;
		END IF;
		IF cardinality(periods) > max_periods THEN
			RAISE program_limit_exceeded USING
				MESSAGE = format('cannot make more than %s partitions in one call', max_periods),
				DETAIL = format('There are more %ss than that from %s to %s.', unit, start, stop),
				HINT = 'Use a longer step or a shorter span.';
		END IF;
		clock := clock + step;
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
	life record := snowflake_internal.life(layout);
BEGIN
	IF period.ends <= life.first_time OR period.starts > life.last_time THEN
		RAISE datetime_field_overflow USING
			MESSAGE = format('snowflake layout "%s" has no IDs from %s to %s',
				layout, period.starts, period.ends),
			HINT = format('Use times from %s to %s, or another layout.', life.first_time, life.last_time);
	END IF;

	-- Past the end the bound is the largest ID, which an upper bound would leave out.
	RETURN int8range(snowflake_internal.bound(period.starts, layout),
		CASE WHEN period.ends <= life.last_time THEN snowflake_internal.bound(period.ends, layout) END);
END
$$;
COMMENT ON FUNCTION snowflake_internal.period_ids IS 'the IDs whose time is in a period';

CREATE FUNCTION snowflake_internal.require_id_ranges(tbl regclass, layout snowflake_layout)
	RETURNS void
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	key snowflake_internal.table_column := snowflake_internal.find_column(tbl, attname)
		FROM pg_partitioned_table JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
		WHERE partrelid = tbl AND partstrat = 'r' AND partnatts = 1;
BEGIN
	IF snowflake_internal.base_type(key.type) IS DISTINCT FROM 'bigint'::regtype THEN
		RAISE wrong_object_type USING
			MESSAGE = format('%s is not partitioned by ranges of one bigint column', tbl),
			HINT = 'Create the table with PARTITION BY RANGE (id).';
	END IF;

	IF snowflake_internal.layout_of(key) <> layout::text THEN
		RAISE invalid_parameter_value USING
			MESSAGE = format('%s does not take IDs in layout "%s"', snowflake_internal.describe(key), layout),
			HINT = format('Pass layout => %L.', snowflake_internal.layout_of(key));
	END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.require_id_ranges IS
	'refuse a table that is not partitioned by ranges of this layout''s IDs';

CREATE FUNCTION snowflake_internal.partition_ranges(tbl regclass)
	RETURNS TABLE (partition regclass, ids int8range)
	LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
	SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	-- MINVALUE and MAXVALUE have no digits, and so become open ends.
	RETURN QUERY
	SELECT oid::regclass, int8range(substring(bounds[1] FROM '-?[0-9]+')::bigint,
		substring(bounds[2] FROM '-?[0-9]+')::bigint)
	FROM pg_inherits JOIN pg_class ON oid = inhrelid,
		regexp_match(pg_get_expr(relpartbound, 0), ' FROM (.*) TO (.*)') AS bounds
	WHERE inhparent = tbl AND bounds IS NOT NULL;
END
$$;
COMMENT ON FUNCTION snowflake_internal.partition_ranges IS
	'the IDs that each partition holds, the default partition aside';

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

CREATE FUNCTION snowflake_internal.create_partition(tbl regclass, label text, ids int8range)
	RETURNS regclass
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

	EXECUTE format('CREATE TABLE %s PARTITION OF %s FOR VALUES FROM (%s) TO (%s)',
		partition, tbl, lower(ids), coalesce(upper(ids)::text, 'MAXVALUE'));

	-- Otherwise one call by a superuser would keep the owner from altering the table.
	IF pg_get_userbyid(parent.relowner) <> current_user THEN
		EXECUTE format('ALTER TABLE %s OWNER TO %s', partition, parent.relowner::regrole);
	END IF;
	RETURN partition;
END
$$;
COMMENT ON FUNCTION snowflake_internal.create_partition IS
	'make one partition, with its parent''s schema and owner';

CREATE FUNCTION snowflake_create_partitions(tbl regclass, start timestamptz, stop timestamptz,
	step interval, layout snowflake_layout DEFAULT 'default') RETURNS SETOF regclass
	LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
	SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	periods snowflake_internal.period[] := snowflake_internal.periods(start, stop, step);
	taken int8multirange;
	missing record;
BEGIN
	PERFORM snowflake_internal.require_id_ranges(tbl, layout);

	-- Concurrent calls take turns.  Queries and inserts carry on.
	EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', tbl);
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
		RETURN NEXT snowflake_internal.create_partition(tbl, missing.label, missing.ids);
	END LOOP;
EXCEPTION WHEN check_violation THEN
	RAISE check_violation USING
		MESSAGE = format('the default partition of %s holds rows from %s to %s',
			tbl, missing.starts, missing.ends),
		HINT = 'Detach the default partition, call again, and then insert its rows into the table.';
END
$$;
COMMENT ON FUNCTION snowflake_create_partitions(regclass, timestamptz, timestamptz, interval, snowflake_layout) IS
	'make the partitions that are missing for a span of time, and return them';

