-- The candidates that need objects of their own, and a stopwatch.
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

CREATE FUNCTION seconds_of(query text) RETURNS double precision LANGUAGE plpgsql AS $$
DECLARE
	start timestamptz := clock_timestamp();
BEGIN
	EXECUTE query;
	RETURN date_part('epoch', clock_timestamp() - start);
END
$$;
