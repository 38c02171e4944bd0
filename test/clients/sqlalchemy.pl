# The life of a project with SQLAlchemy and Alembic that follows the manual.
use strict;
use warnings;

use Snowflake::Clients;
use Snowflake::Project;
use Test::More;

my $server = client_server();

for my $edition (qw(extension portable))
{
	subtest $edition => sub {
		my $project = Snowflake::Project->create($server, 'sqlalchemy', $edition);

		$project->set_up('SQLAlchemy and Alembic', $edition);
		$project->run_ok('alembic upgrade head; alembic revision --autogenerate; alembic upgrade head');
		$project->exercise_ok('python exercise.py');
		$project->run_ok('alembic check', 'the schema diff is empty');

		$project->create_database("test_$edition");
		$project->run_ok('alembic upgrade head', 'a test database');
		$project->pooled_exercise_ok('python exercise.py');
		return if $edition eq 'portable';

		$project->edit('models.py', qr/::snowflake_layout/, q{});
		like(($project->run('alembic check'))[1], qr/modify_default/, 'without the cast, the diff is not empty');

		$project->edit('models.py', qr/monotonic=True/, q{});
		$project->sql('TRUNCATE events');
		$project->run_ok('python exercise.py');
		is($project->statements('events'), 1001, 'without "monotonic", each row is a statement');
	};
}

subtest 'a model that has rows' => sub {
	my $project = Snowflake::Project->create($server, 'sqlalchemy', 'adopted');

	$project->follow('A SQLAlchemy model that has rows', qr/models\.py/);
	$project->run_ok('mkdir migrations/versions; alembic revision --autogenerate --rev-id initial; alembic upgrade head');
	$project->sql(q{INSERT INTO events (what) VALUES ('old')});
	$project->follow('A SQLAlchemy model that has rows');
	$project->run_ok('alembic upgrade head; alembic check');
	$project->exercise_ok('python exercise.py', 'events');

	$project->sql(<<'SQL');
CREATE TABLE adopted (id serial PRIMARY KEY);
SELECT snowflake_adopt('adopted', layout => 'js53');
CREATE TABLE by_id (id bigint PRIMARY KEY DEFAULT snowflake_id('js53'));
CREATE TABLE by_name (id bigint PRIMARY KEY DEFAULT snowflake_nextval(layout => 'js53'));
CREATE TABLE by_position (id bigint PRIMARY KEY DEFAULT snowflake_nextval('js53'));
SQL
	my %keys = $project->run_ok('python reflect.py') =~ /CREATE TABLE (\w+) \(\s+id (.*)/g;
	like($keys{$_}, qr/^BIGINT DEFAULT snowflake_\w+\(.*'js53'/, "$_ reflects with its default")
	  for qw(adopted by_id by_name);
	like($keys{by_position}, qr/^BIGSERIAL/, 'the form that the manual warns of does not');
};

done_testing();
