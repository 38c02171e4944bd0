-- The candidates that need objects of their own.
CREATE EXTENSION snowflake;
CREATE SEQUENCE plain;
CREATE SEQUENCE cached CACHE 1000;

-- Instagram's scheme: 41 bits of milliseconds, 13 of shard, 10 from a sequence.
CREATE SEQUENCE instagram_counter;
CREATE FUNCTION instagram_id() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
	ms bigint := floor(extract(epoch FROM clock_timestamp()) * 1000) - 1314220021721;
BEGIN
	RETURN (ms << 23) + (5 << 10) + nextval('instagram_counter') % 1024;
END
$$;
