# The life of a Django project that follows the manual.
use strict;
use warnings;

use Snowflake::Clients;
use Snowflake::Project;
use Test::More;

my $server = client_server();

for my $edition (qw(extension portable))
{
	subtest $edition => sub {
		my $project = Snowflake::Project->create($server, 'django', $edition);

		$project->set_up('Django', $edition);
		$project->run_ok('python manage.py makemigrations; python manage.py migrate');
		$project->exercise_ok('python exercise.py');
		$project->run_ok('python manage.py makemigrations --check', 'the schema diff is empty');

		$project->run_ok('python manage.py test --keepdb', 'tests pass, in a database that Django makes');
		$project->use_database("test_$edition");
		$project->pooled_exercise_ok('python exercise.py');
	};
}

subtest 'a model that has rows' => sub {
	my $project = Snowflake::Project->create($server, 'django', 'adopted');

	$project->follow('A Django model that has rows', qr/models\.py/);
	$project->run_ok('python manage.py makemigrations; python manage.py migrate');
	$project->sql(q{INSERT INTO events (what) VALUES ('old')});
	$project->follow('A Django model that has rows');
	$project->run_ok('python manage.py migrate; python manage.py makemigrations --check');
	$project->exercise_ok('python exercise.py', 'events');
	$project->run_ok('python manage.py test');

	$project->edit('shop/models.py', qr/BigAutoField/, 'AutoField');
	like(($project->run('python manage.py test'))[1], qr/AssertionError: 0 != 1/, 'an AutoField finds no row by its ID');
};

done_testing();
