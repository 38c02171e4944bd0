package Snowflake::Recipe;

# The manual's own text, so that what is tested is what users paste.

use strict;
use warnings;

use Carp qw(croak);
use Exporter 'import';
use PostgreSQL::Test::Utils;

our @EXPORT = qw(recipe recipe_blocks);

my $block = qr/^```(\w*)\n(.*?)^```\n/ms;

# Each block between a heading and the next, as [language, text].  A comment
# within a block is no heading.
sub recipe_blocks
{
	my ($page, $heading) = @_;
	my $text = slurp_file("docs/$page");
	my ($current, @blocks) = (q{});

	while ($text =~ /$block|^\#+\ (.*)/mg)
	{
		$current = $3 // $current;
		push @blocks, [ $1, $2 ] if defined $2 && $current eq $heading;
	}
	croak "docs/$page has no blocks under \"$heading\"" unless @blocks;
	return @blocks;
}

# The text of those in one language, SQL by default.
sub recipe
{
	my ($page, $heading, $language) = @_;
	$language //= 'sql';

	my @texts = map { $_->[1] } grep { $_->[0] eq $language } recipe_blocks($page, $heading);
	croak "docs/$page has no $language under \"$heading\"" unless @texts;
	return join q{}, @texts;
}

1;
