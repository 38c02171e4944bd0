# Planning and running a query that does not mention snowflake_time, with and
# without the library's hooks.
use strict;
use warnings;

use Bench;
use List::Util qw(pairkeys);

my $query = 'SELECT FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE c.oid = 1259';
my @libraries = ('library loaded' => 'snowflake', 'not loaded' => q{});

sub rate
{
	my ($queries) = @_;
	return $queries * per_second("DO 'BEGIN FOR i IN 1 .. $queries LOOP EXECUTE ''$query''; END LOOP; END'", 1, '-t1');
}

my $queries = count_for(0.1, \&rate);
my $us = sub {
	my ($library) = @_;
	local $ENV{PGOPTIONS} = "-c session_preload_libraries=$library";
	return 1e6 / rate($queries);
};

report('planning', 1, 'us', take_turns('planning', 5 * $ROUNDS, $us, @libraries), 'not loaded', pairkeys @libraries);
