package Snowflake::Ids;

# One ID in each of several layouts, to compare from before an event to after.

use strict;
use warnings;

use Exporter qw(import);
use Test::More;

our @EXPORT = qw(ids_query take_ids all_later);

# Every tick length, both field orders, and the widest counter.
my @layouts = (
	'default', 'instagram', 'sonyflake', 'js53', 'tick=100ms', 'tick=1s', 'node=0, counter=22');

sub ids_query
{
	my @calls = map { /node=0/ ? "snowflake_nextval('$_', 0)" : "snowflake_nextval('$_')" } @layouts;
	return 'SELECT ' . join ', ', @calls;
}

# From a server, with the options of its sql(), or from an open session.
sub take_ids
{
	my ($source, %options) = @_;
	return $source->can('sql') ? $source->sql(ids_query(), %options) : $source->query_safe(ids_query());
}

sub all_later
{
	my ($after, $before, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my @after = split /\|/, $after;
	my @before = split /\|/, $before;

	my @wrong = grep { !($before[$_] > 0 && $after[$_] > $before[$_]) } 0 .. $#layouts;
	return is(join('; ', map { "$layouts[$_]: $after[$_] after $before[$_]" } @wrong), q{}, $name);
}

1;
