# The life of a Drizzle project that follows the manual.
use strict;
use warnings;

use Snowflake::Clients;
use Snowflake::Project;
use Test::More;

my $server = client_server();

# The driver takes the rest from PGHOST and its kin.
local $ENV{DATABASE_URL} = 'postgresql://';

for my $edition (qw(extension portable))
{
	subtest $edition => sub {
		my $project = Snowflake::Project->create($server, 'drizzle', $edition);

		$project->set_up('Drizzle', $edition);
		$project->run_ok('drizzle-kit generate; drizzle-kit migrate');
		$project->exercise_ok('tsx exercise.mts');
		like($project->run_ok('drizzle-kit push --verbose'), qr/No changes detected/, 'the schema diff is empty');

		$project->create_database("test_$edition");
		$project->run_ok('drizzle-kit migrate', 'a test database');
		$project->pooled_exercise_ok('tsx exercise.mts');
		return if $edition eq 'portable';

		$project->edit('drizzle.config.ts', qr/tablesFilter.*/, q{});
		like(join(q{}, grep { defined } $project->run('drizzle-kit push --verbose')),
			qr/DROP VIEW "public"."snowflake_/, 'without the filter, push would drop our views');
	};
}

done_testing();
