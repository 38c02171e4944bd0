--
-- The generator's state
--
-- A word is a sequence whose value is  tick << 22 | counter.  Here a tick is
-- always a millisecond, counted from 2026.  These rules make IDs unique:
--
-- 1. Every ID is made from a value that nextval() or setval() gave its caller.
-- 2. Only a holder of word_lock calls setval(), and it never returns a word to
--    a counter that was issued, except in snowflake_reset().
-- 3. At most 2^20 counters of a tick are issued.  A caller that draws a higher
--    one takes the lock, under which the counter is kept from carrying into
--    the tick.  So nobody but the owner may call nextval() directly.
-- 4. The reservation is raised to a tick before any word is.  Its WAL thus
--    precedes the commit of every write that holds an ID of that tick.
-- 5. A crash leaves a word blank, and a blank word resumes past the reservation.
--
-- There are four words, so that a busy layout with a wide counter does not use
-- up the few values of a narrow one.  Each layout always uses the same word.
--

CREATE SEQUENCE snowflake_internal.word_0 MINVALUE -9223372036854775808;
CREATE SEQUENCE snowflake_internal.word_1 MINVALUE -9223372036854775808;
CREATE SEQUENCE snowflake_internal.word_2 MINVALUE -9223372036854775808;
CREATE SEQUENCE snowflake_internal.word_3 MINVALUE -9223372036854775808;
COMMENT ON SEQUENCE snowflake_internal.word_0 IS 'the word of layouts with under 16 IDs a millisecond';
COMMENT ON SEQUENCE snowflake_internal.word_1 IS 'the word of layouts with 16 to 255 IDs a millisecond';
COMMENT ON SEQUENCE snowflake_internal.word_2 IS 'the word of layouts with 256 to 4095 IDs a millisecond';
COMMENT ON SEQUENCE snowflake_internal.word_3 IS 'the word of layouts with 4096 or more IDs a millisecond';

CREATE SEQUENCE snowflake_internal.reservation MINVALUE 0 START 0;
COMMENT ON SEQUENCE snowflake_internal.reservation IS
	'a Unix time in milliseconds that is later than every ID issued in this database';

-- What setval() leaves for currval() belongs to the connection, and outlives a rollback.
CREATE SEQUENCE snowflake_internal.last_id MINVALUE 0;
COMMENT ON SEQUENCE snowflake_internal.last_id IS 'its currval() is snowflake_currval()';

CREATE SEQUENCE snowflake_internal.counter_waits;
COMMENT ON SEQUENCE snowflake_internal.counter_waits IS 'how often a call has waited on a full counter';

-- It is locked in SHARE UPDATE EXCLUSIVE mode.  Any role can take the weaker
-- modes, by preparing a statement that it may not run, but they do not conflict.
-- Unlike a table, a view is never locked by VACUUM or ANALYZE.
CREATE VIEW snowflake_internal.word_lock AS SELECT;
COMMENT ON VIEW snowflake_internal.word_lock IS 'locked by whoever sets a word';

-- Besides saving WAL, this keeps a word out of publications, whose subscribers
-- would have theirs overwritten.  PostgreSQL 14 can neither do it nor publish one.
DO $$
BEGIN
	IF pg_catalog.current_setting('server_version_num')::integer >= 150000 THEN
		ALTER SEQUENCE snowflake_internal.word_0 SET UNLOGGED;
		ALTER SEQUENCE snowflake_internal.word_1 SET UNLOGGED;
		ALTER SEQUENCE snowflake_internal.word_2 SET UNLOGGED;
		ALTER SEQUENCE snowflake_internal.word_3 SET UNLOGGED;
		ALTER SEQUENCE snowflake_internal.last_id SET UNLOGGED;
	END IF;
END
$$;
