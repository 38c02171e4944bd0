-- Two tables with all that an online adoption must carry.
CREATE TABLE users (
	id serial PRIMARY KEY WITH (fillfactor = 80),
	boss_id integer REFERENCES users ON DELETE SET NULL,
	name text CHECK (name <> ''),
	touches integer NOT NULL DEFAULT 0,
	CONSTRAINT not_own_boss CHECK (boss_id <> id)
);
CREATE TABLE "Order ""Lines""" (
	n integer,
	"user's %I" smallint NOT NULL DEFAULT 1 REFERENCES users ON UPDATE CASCADE ON DELETE CASCADE DEFERRABLE,
	zone integer,
	at timestamp,
	UNIQUE ("user's %I", n) INCLUDE (at)
);
CREATE TABLE profiles (user_id serial PRIMARY KEY REFERENCES users);
CREATE TABLE wide (user_id bigint REFERENCES users);

INSERT INTO users (boss_id, name) SELECT nullif(n / 2, 0), 'user ' || n % 1000 FROM generate_series(1, 5000) AS n;
INSERT INTO "Order ""Lines""" SELECT n, n, nullif(n % 7, 0) FROM generate_series(1, 3000) AS n;
INSERT INTO profiles VALUES (1), (2);
INSERT INTO wide VALUES (3);

-- A row breaks this one, so it must stay NOT VALID.
INSERT INTO "Order ""Lines""" VALUES (0, 1, -1);
ALTER TABLE "Order ""Lines""" ADD CONSTRAINT unproved FOREIGN KEY (zone) REFERENCES users NOT VALID;

CREATE UNIQUE INDEX top_names ON users (name) WHERE boss_id IS NULL;
CREATE INDEX look_alikes ON users ((id % 16) DESC, (name || ' id WHERE ''id'), abs(boss_id)) WHERE name <> 'boss_id';
CREATE INDEX zones ON "Order ""Lines""" USING hash (zone) WHERE at > '2020-01-01' AND at::time > '12:00';
CREATE STATISTICS pairs ON id, boss_id FROM users;
ALTER STATISTICS pairs SET STATISTICS 50;
ALTER INDEX look_alikes ALTER COLUMN 1 SET STATISTICS 20;
ALTER TABLE users CLUSTER ON users_pkey, REPLICA IDENTITY USING INDEX users_pkey,
	ALTER id SET STATISTICS 30, ALTER boss_id SET (n_distinct = 9);

COMMENT ON COLUMN users.id IS 'the key';
COMMENT ON CONSTRAINT users_pkey ON users IS 'primary';
COMMENT ON CONSTRAINT users_boss_id_fkey ON users IS 'foreign';
COMMENT ON INDEX top_names IS 'partial';
COMMENT ON STATISTICS pairs IS 'statistics';

CREATE VIEW staff AS SELECT u.id, u.name, count(*) FROM users AS u JOIN users AS s ON s.boss_id = u.id GROUP BY u.id;
CREATE VIEW staff_ids AS SELECT id FROM staff;
GRANT SELECT ON staff TO reader;
GRANT SELECT (id, name), UPDATE (boss_id) ON users TO reader;
ALTER TABLE users ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON users USING (id > 0);

-- Filling must fire none of these.
CREATE TABLE fired (what text);
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.touches := OLD.touches + 1; RETURN NEW; END';
CREATE FUNCTION record_firing() RETURNS trigger LANGUAGE plpgsql AS
	'BEGIN INSERT INTO public.fired VALUES (tg_name); RETURN NULL; END';
CREATE TRIGGER touch BEFORE UPDATE ON users FOR EACH ROW EXECUTE FUNCTION touch();
CREATE TRIGGER of_key AFTER UPDATE OF id ON users FOR EACH ROW EXECUTE FUNCTION record_firing();
CREATE TRIGGER always AFTER UPDATE ON profiles FOR EACH STATEMENT EXECUTE FUNCTION record_firing();
CREATE TRIGGER on_replica AFTER UPDATE ON profiles FOR EACH ROW EXECUTE FUNCTION record_firing();
ALTER TABLE profiles ENABLE ALWAYS TRIGGER always, ENABLE REPLICA TRIGGER on_replica;
CREATE RULE also AS ON UPDATE TO "Order ""Lines""" DO ALSO INSERT INTO fired VALUES ('rule');
