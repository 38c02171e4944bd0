# Prisma Client, with the manual's models.  The tables are made in SQL: Prisma
# Migrate needs an engine that no package holds.
use strict;
use warnings;

use Snowflake::Clients;
use Snowflake::Project;
use Test::More;

my $server = client_server();

# Or the command would download that engine, and report its own use.
local $ENV{PRISMA_SCHEMA_ENGINE_BINARY} = '/bin/false';
local $ENV{CHECKPOINT_DISABLE} = 1;

for my $edition (qw(extension portable))
{
	subtest $edition => sub {
		my $project = Snowflake::Project->create($server, 'prisma', $edition);

		$project->follow('Prisma');
		$project->run_ok('prisma generate --schema prisma');

		my %tables = $project->read_file('prisma/models.prisma') =~ /dbgenerated\("(.*?)"\).*?map\("(\w+)"\)/sg;
		if ($edition eq 'portable') { $server->install_portable(database => $edition, role => 'app', node => 1); }
		else                        { $project->sql('CREATE EXTENSION snowflake'); }
		$project->sql("CREATE TABLE $tables{$_} (id bigint PRIMARY KEY DEFAULT $_, what text NOT NULL)") for keys %tables;
		$project->exercise_ok('tsx exercise.mts');
	};
}

done_testing();
