# The life of a TypeORM project that follows the manual.
use strict;
use warnings;

use Snowflake::Clients;
use Snowflake::Project;
use Test::More;

my $server = client_server();
my $typeorm = 'tsx node_modules/typeorm/cli.js -d source.ts';

for my $edition (qw(extension portable))
{
	subtest $edition => sub {
		my $project = Snowflake::Project->create($server, 'typeorm', $edition);

		$project->set_up('TypeORM', $edition);
		$project->run_ok("$typeorm migration:run; $typeorm migration:generate migrations/Tables; $typeorm migration:run",
			'migrations');
		$project->exercise_ok('tsx exercise.ts');
		like($project->run_ok("$typeorm schema:log"), qr/Your schema is up to date/, 'the schema diff is empty');

		$project->create_database("test_$edition");
		$project->run_ok("$typeorm migration:run", 'a test database');
		$project->pooled_exercise_ok('tsx exercise.ts');
	};
}

subtest 'adopted tables' => sub {
	my $project = Snowflake::Project->create($server, 'typeorm', 'adopted');

	$project->sql(<<'SQL');
CREATE EXTENSION snowflake;
CREATE TABLE events (id serial PRIMARY KEY, what text NOT NULL);
CREATE TABLE clicks (id serial PRIMARY KEY, what text NOT NULL);
SELECT snowflake_adopt('events', generator => 'snowflake_id');
SELECT snowflake_adopt('clicks', generator => 'snowflake_id', layout => 'js53');
SQL
	$project->follow('TypeORM', qr/entities\.ts/);
	like($project->run_ok("$typeorm schema:log"), qr/Your schema is up to date/, q{match the manual's entities});

	$project->edit('entities.ts', qr/, \{ default: .*snowflake_id\(\)' \}/, q{});
	$project->edit('entities.ts', qr/PrimaryColumn\(.*js53.*\}\)/, q{PrimaryGeneratedColumn({ type: 'bigint' })});
	$project->edit('entities.ts', qr/import \{/, 'import { PrimaryGeneratedColumn,');
	my $changes = $project->run_ok("$typeorm schema:log");
	like($changes, qr/"events".* DROP DEFAULT/, 'an entity that declares no default would lose it');
	like($changes, qr/"clicks".* SET DEFAULT nextval/, 'and a generated key would go back to a sequence');
};

done_testing();
