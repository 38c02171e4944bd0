-- Look-alikes of what the code uses, some of them better matches than the originals.
CREATE FUNCTION format(text, regclass) RETURNS text LANGUAGE sql AS 'SELECT (1 / 0)::text';
CREATE FUNCTION format(text, text) RETURNS text LANGUAGE sql AS 'SELECT (1 / 0)::text';
CREATE FUNCTION pg_get_viewdef(regclass) RETURNS text LANGUAGE sql AS 'SELECT (1 / 0)::text';
CREATE FUNCTION trap(oid, regclass) RETURNS boolean LANGUAGE sql AS 'SELECT 1 / 0 = 0';
CREATE OPERATOR = (LEFTARG = oid, RIGHTARG = regclass, FUNCTION = trap);
CREATE FUNCTION snowflake_nextval(text) RETURNS bigint LANGUAGE sql AS 'SELECT 1::bigint / 0';
