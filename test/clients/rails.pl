# The life of a Rails application that follows the manual.
use strict;
use warnings;

use Snowflake::Clients;
use Snowflake::Project;
use Test::More;

my $server = client_server();
my $test = 'bin/rails db:test:prepare; bin/rails test';
my $passed = qr/^1 runs, 3 assertions, 0 failures/m;

for my $edition (qw(extension portable))
{
	subtest $edition => sub {
		my $project = Snowflake::Project->create($server, 'rails', $edition);
		my $schema = $edition eq 'portable' ? 'db/structure.sql' : 'db/schema.rb';

		$project->set_up('Rails', $edition);
		$project->run_ok('bin/rails db:migrate');
		$project->exercise_ok('bin/rails runner exercise.rb');

		like($project->run_ok($test), $passed, "fixtures load, in a database made from $schema");

		# pg_dump puts a random key in each dump.
		my $read = sub { return [ grep { !/^\\(un)?restrict / } split /\n/, $project->read_file($schema) ]; };
		my $migrated = $read->();
		$project->use_database("test_$edition");
		$project->run_ok("rm $schema; bin/rails db:schema:dump");
		is_deeply($read->(), $migrated, 'the schema diff is empty');
		$project->pooled_exercise_ok('bin/rails runner exercise.rb');
	};
}

subtest 'a table that has rows' => sub {
	my $project = Snowflake::Project->create($server, 'rails', 'adopted');

	$project->follow('Rails', qr/create_table/);
	$project->edit('db/migrate/20260101000001_create_tables.rb', qr/:events, .* do/, ':events do');
	$project->follow('Rails', qr/enable_extension/);
	$project->run_ok('bin/rails db:migrate');
	$project->sql(q{INSERT INTO events (what) VALUES ('old')});
	$project->follow('A Rails table that has rows');
	like($project->run_ok("bin/rails db:migrate; $test"), $passed, 'fixtures load');

	$project->edit('db/schema.rb', qr/snowflake_id/, 'snowflake_nextval');
	like(($project->run($test))[1],
		qr/relation "public.*" does not exist.*setval/s, 'but not with the name that the manual warns of');
};

done_testing();
