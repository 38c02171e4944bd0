-- Holds what users do not call, out of reach of GRANT ... IN SCHEMA public.
CREATE SCHEMA snowflake_internal;
COMMENT ON SCHEMA snowflake_internal IS 'private objects of the snowflake extension';
