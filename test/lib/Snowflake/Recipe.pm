package Snowflake::Recipe;

# The manual's own text, so that what is tested is what users paste.

use strict;
use warnings;

use Carp qw(croak);
use Exporter 'import';
use PostgreSQL::Test::Utils;

our @EXPORT = qw(recipe);

# The blocks of a language, SQL by default, between a heading and the next.
sub recipe
{
	my ($page, $heading, $language) = @_;
	$language //= 'sql';

	my ($section) = slurp_file("docs/$page") =~ /^\#+\ \Q$heading\E\n(.*?)(?=^\#+\ |\z)/ms;
	my @blocks = ($section // q{}) =~ /^```\Q$language\E\n(.*?)^```$/msg;
	croak "docs/$page has no $language under \"$heading\"" unless @blocks;
	return join q{}, @blocks;
}

1;
