-- A stand-in for pgEdge's extension: its name, schema, function names and bits.
-- The name is ours on disk, so the extension is entered in the catalog by hand.
CREATE SCHEMA snowflake;
INSERT INTO pg_extension (oid, extname, extowner, extnamespace, extrelocatable, extversion)
	VALUES (4000000000, 'snowflake', current_user::regrole, 'snowflake'::regnamespace, false, '2.6.0');

CREATE SEQUENCE snowflake.id_seq;
CREATE FUNCTION snowflake.nextval(regclass DEFAULT 'snowflake.id_seq') RETURNS bigint
	RETURN floor(extract(epoch FROM clock_timestamp() - '2023-01-01 UTC') * 1000)::bigint * 4194304
		+ current_setting('snowflake.node')::bigint * 4096 + pg_catalog.nextval($1) % 4096;
CREATE FUNCTION snowflake.get_node(bigint) RETURNS integer RETURN $1 / 4096 % 1024;

ALTER EXTENSION snowflake ADD SEQUENCE snowflake.id_seq;
ALTER EXTENSION snowflake ADD FUNCTION snowflake.nextval;
ALTER EXTENSION snowflake ADD FUNCTION snowflake.get_node;
