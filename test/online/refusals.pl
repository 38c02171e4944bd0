# What an online adoption refuses, before any change.
use strict;
use warnings;

use Snowflake::Online;
use Test::More;

my $tables = <<'SQL';
CREATE TABLE users (id serial PRIMARY KEY, name text);
CREATE TABLE orders (user_id integer REFERENCES users, n integer);
INSERT INTO users DEFAULT VALUES;
INSERT INTO orders VALUES (1, 1);
SQL

sub trigger
{
	my ($name, $body) = @_;
	return "CREATE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN $body RETURN NEW; END';"
	  . "CREATE TRIGGER $name BEFORE UPDATE ON users FOR EACH ROW EXECUTE FUNCTION fire();";
}

my @cases = (
	[ 'CREATE TABLE parts (user_id integer REFERENCES users, n integer) PARTITION BY HASH (n)', 'public.parts takes part in partitioning' ],
	[ 'CREATE TABLE base (); ALTER TABLE orders INHERIT base', 'public.orders takes part in' ],
	[ 'RESET ROLE; CREATE PUBLICATION feed FOR TABLE orders; ALTER PUBLICATION feed OWNER TO app', 'public.orders is published' ],
	[ 'ALTER TABLE orders ADD EXCLUDE (user_id WITH =)', 'exclusion constraint' ],
	[ 'ALTER TABLE orders ADD UNIQUE (user_id) DEFERRABLE', 'deferrable constraint' ],
	[ 'CREATE INDEX ON orders USING brin (user_id int4_bloom_ops)', 'operator class' ],
	[ 'ALTER TABLE users ADD UNIQUE (name) INCLUDE (id); CREATE TABLE tags (name text REFERENCES users (name))', 'serves a foreign key' ],
	[ 'CREATE MATERIALIZED VIEW ids AS SELECT id FROM users', 'public.ids would be locked' ],
	[ 'ALTER TABLE orders ADD CHECK (n > 0) NOT VALID', 'orders_n_check on table public.orders is not valid' ],
	[ trigger('"~~"', q{}), 'would fire after' ],
	[ trigger('keep', 'INSERT INTO history SELECT now(), OLD.*;'), 'by their position' ],
	[ trigger('keep', 'INSERT INTO history VALUES (NEW.*);'), 'by their position' ],
	[ 'CREATE TABLE profiles (user_id integer GENERATED ALWAYS AS IDENTITY REFERENCES users)', 'is that of an identity' ],
	[ 'ALTER TABLE orders ADD snowflake_new_n bigint', 'is not a shadow of this adoption' ],
	[ 'ALTER TABLE orders ADD CHECK (user_id < 1000)', 'would reject new IDs' ],
	[ 'CREATE MATERIALIZED VIEW ids AS SELECT id FROM users; ALTER TABLE orders ADD UNIQUE (user_id) DEFERRABLE', 'for 2 reasons' ],
	[ 'CREATE VIEW aliased AS SELECT a, b FROM users AS u(a, b)', 'public.aliased relies on the order' ],
	[ q{CREATE VIEW stars AS SELECT repeat('*', id) FROM users}, 'because of view public.stars' ]);

my @for_owner = (
	[ 'ALTER TABLE orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', 'would hide rows of table public.orders' ],
	[ 'RESET ROLE; CREATE SCHEMA shut; GRANT USAGE ON SCHEMA shut TO app; ALTER TABLE orders SET SCHEMA shut', 'may not create indexes' ],
	[ 'RESET ROLE; CREATE TABLE theirs (user_id bigint REFERENCES users)', 'may not drop constraint theirs_user_id_fkey' ]);

my $objects = 'SELECT (SELECT count(*) FROM pg_attribute), (SELECT count(*) FROM pg_proc), (SELECT count(*) FROM pg_trigger)';

each_edition(
	sub {
		my ($server, $edition) = @_;
		my $afresh = sub {
			$server->sql('DROP OWNED BY app CASCADE; DROP TABLE IF EXISTS theirs; GRANT CREATE ON SCHEMA public TO app');
			as_app("$tables @_");
		};

		for my $case (@cases, $edition eq 'portable' ? @for_owner : ())
		{
			my ($setup, $words) = @{$case};
			$afresh->($setup);
			my $before = $server->sql($objects);
			like(run_psql($ADOPT) . "\n" . $server->sql($objects), qr/\A[^\n]*\Q$words\E.*\n\Q$before\E\z/s, $words);
		}

		$afresh->(trigger('keep', 'INSERT INTO history (row) VALUES (to_jsonb(NEW.*));') . <<'SQL');
CREATE FUNCTION starred() RETURNS void LANGUAGE plpgsql AS 'BEGIN INSERT INTO archive (a, b) SELECT * FROM orders; END';
CREATE FUNCTION unlisted() RETURNS void LANGUAGE sql AS 'INSERT INTO orders VALUES (1, 2)';
CREATE FUNCTION typed() RETURNS users LANGUAGE sql AS 'SELECT 1, NULL::text';
CREATE FUNCTION safe() RETURNS bigint LANGUAGE sql AS 'INSERT INTO orders (n) VALUES (2 * 3); SELECT count(*) FROM orders';
SQL
		is_deeply([ as_app(q{SELECT snowflake_adopt_online('users')}) =~ /^-- Warning: function public.(\w+).* the order/mg ],
			[qw(starred typed unlisted)], 'warnings for functions that go by position');
		like(run_psql("BEGIN;\n$ADOPT"), qr/\Ainvalid transaction termination/, 'a transaction block');
		run_psql(join "\n", grep { !/'fill', 'public.orders'/ } script());
		is($server->sql('SELECT user_id, pg_typeof(user_id) FROM orders'), '1|integer', 'a swap with a column unfilled');
		as_app('ALTER TABLE orders ALTER user_id SET NOT NULL');
		like(run_psql($ADOPT), qr/have changed since its shadow was added/, 'a NOT NULL that the swap would have to check');

		$afresh->('ALTER TABLE users ALTER id DROP DEFAULT; ALTER TABLE users ALTER id TYPE bigint;'
			  . 'ALTER TABLE users ALTER id ADD GENERATED ALWAYS AS IDENTITY');
		is(run_psql(q{SELECT snowflake_adopt_online('users', 'id', 'mastodon', 0, 'snowflake_id') \gexec}),
			q{}, 'a wide identity, with every argument');
		like($server->sql(q{SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'users'::regclass}),
			qr/\Asnowflake_id\(layout => .*'mastodon'.*node => 0\)/, 'gets that default');
	});

done_testing();
