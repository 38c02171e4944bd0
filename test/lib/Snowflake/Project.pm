package Snowflake::Project;

# An application that follows docs/frameworks.md.
#
# It starts as a copy of a folder of test/clients/projects, which says nothing
# of snowflake IDs, and an empty database that belongs to the role "app".
#
#   my $project = Snowflake::Project->create($server, 'django', 'shop');
#   $project->set_up('Django', 'portable');
#   $project->run_ok('python manage.py migrate');

use strict;
use warnings;

use Carp qw(croak);
use File::Basename qw(dirname);
use File::Path qw(make_path);
use List::Util qw(pairs);
use PostgreSQL::Test::Utils;
use Snowflake::Clients;
use Snowflake::PgBouncer;
use Snowflake::Recipe;
use Test::More;

my %layouts = (events => 'default', clicks => 'js53');

sub create
{
	my ($class, $server, $skeleton, $database) = @_;
	my $directory = PostgreSQL::Test::Utils::tempdir;
	my $self = bless { server => $server, directory => $directory }, $class;

	system_or_bail('cp', '-R', "test/clients/projects/$skeleton/.", $directory);
	symlink installed('node_modules'), "$directory/node_modules" or croak "could not link node_modules: $!";
	$self->create_database($database);
	return $self;
}

# Later calls use this database.
sub use_database
{
	my ($self, $database) = @_;
	$self->{database} = $database;
	return;
}

sub create_database
{
	my ($self, $database) = @_;
	$self->{server}->sql("SET ROLE app; CREATE DATABASE $database");
	return $self->use_database($database);
}

sub sql
{
	my ($self, $sql) = @_;
	return $self->{server}->sql("SET ROLE app; $sql", database => $self->{database});
}

sub read_file
{
	my ($self, $path) = @_;
	return slurp_file("$self->{directory}/$path");
}

sub write_file
{
	my ($self, $path, $text) = @_;
	my $file = "$self->{directory}/$path";

	make_path(dirname($file));
	unlink $file;
	append_to_file($file, $text);
	return;
}

sub edit
{
	my ($self, $path, $pattern, $replacement) = @_;
	my $text = $self->read_file($path);

	$text =~ s/$pattern/$replacement/g or croak "$path has no $pattern";
	return $self->write_file($path, $text);
}

# In the manual's diffs, a comment names a file, and the lines after it replace some of its text.
sub apply_diff
{
	my ($self, $diff) = @_;

	for my $change (pairs $diff =~ m{^(?:\#|//) (\S+)\n((?:[-+ ].*\n)+)}mg)
	{
		my ($path, $lines) = @$change;
		my ($old, $new) = map { join "\n", $lines =~ /^[$_ ](.*)/mg } qw(- +);
		$self->edit($path, qr/\Q$old\E/, $new);
	}
	return;
}

# Does what a section of the manual shows: runs its shell commands, applies its
# diffs, and saves each other block under the path on its first line.  A pattern
# selects blocks.
sub follow
{
	my ($self, $heading, $pattern) = @_;

	for my $block (recipe_blocks('frameworks.md', $heading))
	{
		my ($language, $text) = @$block;
		next if $pattern && $text !~ $pattern;

		if    ($language eq 'sh')              { $self->run_ok($text, "the manual's commands"); }
		elsif ($language eq 'diff')            { $self->apply_diff($text); }
		elsif ($text =~ m{\A(?:\#|//) (\S+)\n}) { $self->write_file($1, $text); }
		else                                   { croak "a block under \"$heading\" names no file"; }
	}
	return;
}

# Follows a framework's section, and then its changes for an edition.
sub set_up
{
	my ($self, $framework, $edition) = @_;

	$self->follow($framework);
	return if $edition ne 'portable';

	$self->write_file('snowflake-portable.sql', slurp_file('dist/snowflake-portable.sql'));
	$self->follow($_) for 'With the portable edition', "$framework, portable";
	return;
}

# Runs a shell command.  Returns as run_in does.
sub run
{
	my ($self, $command) = @_;
	return run_in($self->{directory}, [ 'sh', '-ec', $command ],
		client_env($self->{pooler} // $self->{server}), PGDATABASE => $self->{database});
}

# Returns the output.
sub run_ok
{
	my ($self, $command, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my ($output, $error) = $self->run($command);

	ok(!defined $error, $name // $command) or diag $error;
	return $output;
}

# How many statements inserted a table's rows.
sub statements
{
	my ($self, $table) = @_;
	return $self->sql("SELECT count(DISTINCT (xmin::text, cmin::text)) FROM $table");
}

# A project's "exercise" inserts one row and then a thousand into each table,
# finds them by their IDs, and prints each as table|id|what.
sub exercise_ok
{
	my ($self, $command, @tables) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	@tables = sort keys %layouts unless @tables;
	$self->sql('TRUNCATE ' . join ', ', @tables);
	my @printed = split /\n/, $self->run_ok($command);

	for my $table (@tables)
	{
		my @stored = split /\n/, $self->sql("SELECT '$table', id, what FROM $table");
		is_deeply([ sort grep { /^$table\|/ } @printed ], [ sort @stored ], "$table: each object has its row's ID");
		is($self->statements($table), 2, "$table: the thousand took one statement");
		is($self->sql(<<"SQL"), 1001, "$table: all have snowflake IDs");
SELECT count(*) FROM $table, snowflake_parts(id, '$layouts{$table}')
WHERE node = 1 AND time BETWEEN pg_postmaster_start_time() AND now()
SQL
	}
	return;
}

sub pooled_exercise_ok
{
	my ($self, @arguments) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	local $self->{pooler} = Snowflake::PgBouncer->start($self->{server}, 2);
	return subtest 'through PgBouncer' => sub { $self->exercise_ok(@arguments) };
}

1;
