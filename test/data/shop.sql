-- A schema with one of everything that snowflake_adopt() must carry.
-- The caller sets :id to the key's type and :next to its default.
CREATE SCHEMA "The ""Shop""" AUTHORIZATION "Shop Owner";
GRANT ALL ON SCHEMA "The ""Shop""" TO PUBLIC;
SET search_path = "The ""Shop""", public;
SET ROLE "Shop Owner";

CREATE SEQUENCE counter;
CREATE TABLE "User's; %s" ("The ""ID""" :id PRIMARY KEY DEFAULT :next, name text,
	boss :id REFERENCES "User's; %s" ON DELETE SET NULL CHECK (boss > 0));
COMMENT ON COLUMN "User's; %s"."The ""ID""" IS 'key';
COMMENT ON CONSTRAINT "User's; %s_boss_fkey" ON "User's; %s" IS 'self';
GRANT SELECT ("The ""ID""", name) ON "User's; %s" TO clerk;
CREATE UNIQUE INDEX by_name ON "User's; %s" (name, "The ""ID""") WHERE boss IS NULL;
CREATE STATISTICS bosses ON boss, name FROM "User's; %s";
ALTER TABLE "User's; %s" CLUSTER ON "User's; %s_pkey", REPLICA IDENTITY USING INDEX "User's; %s_pkey";

CREATE TABLE orders (buyer :id REFERENCES "User's; %s" DEFERRABLE, region text, total float8)
	PARTITION BY LIST (region);
CREATE TABLE north PARTITION OF orders FOR VALUES IN ('n');
CREATE TABLE south PARTITION OF orders FOR VALUES IN ('s');
CREATE TABLE abroad PARTITION OF orders DEFAULT PARTITION BY LIST (region);
CREATE TABLE west PARTITION OF abroad DEFAULT;
ALTER TABLE orders ADD PRIMARY KEY (buyer, region);
CREATE INDEX halves ON orders ((buyer / 2));

-- What ALTER TABLE forgets.  Two of the indexes have each other's natural names.
ALTER INDEX north_pkey RENAME TO spare_name;
ALTER INDEX south_pkey RENAME TO north_pkey;
ALTER INDEX spare_name RENAME TO south_pkey;
ALTER INDEX abroad_pkey RENAME TO "z Abroad";
ALTER INDEX west_pkey SET (fillfactor = 60), SET TABLESPACE spare;
ALTER INDEX halves ALTER 1 SET STATISTICS 9;
ALTER TABLE west CLUSTER ON west_pkey, REPLICA IDENTITY USING INDEX west_pkey;
COMMENT ON INDEX west_pkey IS 'a copy';
COMMENT ON CONSTRAINT west_pkey ON west IS 'its constraint';
ALTER STATISTICS bosses SET STATISTICS 5;

-- A partition that was a table first, and has nothing in common with its parent.
CREATE TABLE visits (guest :id CONSTRAINT is_known REFERENCES "User's; %s" CONSTRAINT is_positive CHECK (guest > 0),
	region text) PARTITION BY LIST (region);
CREATE INDEX visitors ON visits (guest) WITH (fillfactor = 70, deduplicate_items = off) TABLESPACE spare;
COMMENT ON INDEX visitors IS 'the parent''s alone';
CREATE TABLE first_visits PARTITION OF visits FOR VALUES IN ('n');
CREATE TABLE other_visits (guest :id CONSTRAINT own_name REFERENCES "User's; %s"
	CONSTRAINT is_positive CHECK (guest > 0), region text);
CREATE INDEX own_index ON other_visits (guest) WITH (fillfactor = 80);
ALTER TABLE visits ATTACH PARTITION other_visits DEFAULT;
COMMENT ON CONSTRAINT own_name ON other_visits IS 'a foreign key''s copy';
COMMENT ON CONSTRAINT is_positive ON other_visits IS 'a check''s copy';

-- A foreign key between two partitioned tables has a copy for each partition of either.
ALTER TABLE visits ADD CONSTRAINT bought FOREIGN KEY (guest, region) REFERENCES orders;
ALTER TABLE first_visits RENAME CONSTRAINT bought TO bought_first;

CREATE TABLE audit (who bigint);

INSERT INTO "User's; %s" VALUES (1, 'ann', NULL), (2, 'bob', 1);
INSERT INTO orders VALUES (1, 'n', 5), (2, 's', 7), (2, 'n', 9);

-- Views on views, made in an order that is not the one they depend in.
CREATE VIEW a_top AS SELECT NULL:::id AS id;
CREATE VIEW people (id, "Full Name") WITH (security_barrier) AS
	SELECT "The ""ID""", name FROM "User's; %s" WHERE name <> E'it''s \\ 100%' WITH LOCAL CHECK OPTION;
CREATE VIEW buyers AS SELECT p.id, p AS person, total FROM people p JOIN orders ON buyer = p.id
	WHERE total <> '0.1234567890123456'::float8 AND now() > '2020-01-02 03:04:05+05:30'::timestamptz
		AND region <> ALL ('{x,NULL}') IS NOT FALSE AND (region = NULL) IS NULL;
CREATE OR REPLACE VIEW a_top AS SELECT id FROM buyers UNION SELECT boss FROM "User's; %s";
CREATE VIEW bystander AS SELECT name FROM "User's; %s";
ALTER VIEW buyers RENAME total TO spent;
ALTER VIEW people ALTER "Full Name" SET DEFAULT 'nobody';
COMMENT ON VIEW people IS E'it''s\na \\ view';
COMMENT ON COLUMN people."Full Name" IS 'a column';
COMMENT ON TYPE people IS 'a row';

-- The clerk's grant to the guest precedes, in the list, the option that it rests on.
GRANT SELECT ON people TO guest WITH GRANT OPTION;
GRANT INSERT, UPDATE ("Full Name") ON people TO clerk WITH GRANT OPTION;
GRANT SELECT (id) ON buyers TO PUBLIC;
REVOKE DELETE ON a_top FROM "Shop Owner";
SET ROLE guest;
GRANT SELECT ON people TO analyst;
SET ROLE clerk;
GRANT INSERT ON people TO guest WITH GRANT OPTION;
GRANT UPDATE ("Full Name") ON people TO analyst;
SET ROLE guest;
GRANT INSERT ON people TO analyst;
SET ROLE "Shop Owner";

CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER on_view INSTEAD OF UPDATE ON buyers FOR EACH ROW EXECUTE FUNCTION pass('a''b');
CREATE TRIGGER on_parts AFTER UPDATE OF buyer ON orders FOR EACH ROW EXECUTE FUNCTION pass();
ALTER TABLE north DISABLE TRIGGER on_parts;
ALTER TABLE south ENABLE REPLICA TRIGGER on_parts;
CREATE CONSTRAINT TRIGGER on_boss AFTER UPDATE ON "User's; %s" DEFERRABLE
	FOR EACH ROW WHEN (NEW.boss > 0) EXECUTE FUNCTION pass();
ALTER TABLE "User's; %s" ENABLE ALWAYS TRIGGER on_boss;
COMMENT ON TRIGGER on_parts ON orders IS 'a trigger';
COMMENT ON CONSTRAINT on_boss ON "User's; %s" IS 'its constraint';

CREATE RULE keep AS ON DELETE TO buyers DO INSTEAD NOTHING;
CREATE RULE watch AS ON DELETE TO "User's; %s" DO (INSERT INTO audit VALUES (OLD.boss); NOTIFY gone);
ALTER TABLE "User's; %s" DISABLE RULE watch;
COMMENT ON RULE watch ON "User's; %s" IS 'a rule';

ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
GRANT SELECT ON orders TO analyst;
CREATE POLICY second ON orders FOR SELECT TO analyst, clerk USING (buyer = 2);
CREATE POLICY known ON audit AS RESTRICTIVE USING (who IN (SELECT id FROM people)) WITH CHECK (who > 0);
COMMENT ON POLICY second ON orders IS 'a policy';

-- Another owner's materialized views, filled through a policy.
SET ROLE analyst;
CREATE MATERIALIZED VIEW totals WITH (fillfactor = 70, toast.autovacuum_enabled = off) TABLESPACE spare AS
	SELECT buyer, sum(total), min(region) AS region, current_user::text AS reader FROM orders GROUP BY buyer;
CREATE UNIQUE INDEX totals_key ON totals (buyer) TABLESPACE spare;
CREATE INDEX totals_lower ON totals (lower(region));
ALTER INDEX totals_lower ALTER 1 SET STATISTICS 7;
ALTER MATERIALIZED VIEW totals CLUSTER ON totals_key, ALTER buyer SET STATISTICS 5,
	ALTER buyer SET (n_distinct = -1), ALTER region SET STORAGE EXTERNAL, ALTER region SET COMPRESSION pglz;
COMMENT ON INDEX totals_key IS 'an index';
CREATE MATERIALIZED VIEW a_best AS SELECT max(buyer) FROM totals;
CREATE MATERIALIZED VIEW unfilled AS TABLE totals WITH NO DATA;

-- The rebuilt views must not pick these up.
RESET ROLE;
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO guest;
ALTER DEFAULT PRIVILEGES FOR ROLE "Shop Owner" IN SCHEMA "The ""Shop""" GRANT SELECT ON TABLES TO PUBLIC;
