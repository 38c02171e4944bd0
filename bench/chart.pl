# Draws the benchmark's output as an SVG chart.
#
# usage: perl bench/chart.pl bench/results.tsv >docs/benchmark.svg
use strict;
use warnings;

use List::Util qw(max);

my @panels = (
	[ cost => 'Cost of one ID while the counter has room, in nanoseconds', '%.0f' ],
	[ insert => 'Inserting rows with a primary key, in seconds for each million', '%.2f' ]);
my %labels = (
	'snowflake' => 'snowflake_nextval()',
	'bigserial' => 'bigserial',
	'CACHE 1000' => 'nextval, CACHE 1000',
	'gen_random_uuid' => 'gen_random_uuid()',
	'uuidv7' => 'uuidv7()',
	'PL/pgSQL' => 'Instagram-style PL/pgSQL');
my ($width, $bar_start, $bar_room, $row) = (680, 200, 410, 22);

my ($machine, %values);
while (my $line = <>)
{
	$machine = $1 if $line =~ /^# (.*)/;
	my ($test, $clients, $candidate, $value) = split /\t/, $line;
	$values{$test}{$candidate} = $value if defined $value && $clients eq '1' && $labels{$candidate};
}

my ($y, $body) = (4, q{});
for my $panel (@panels)
{
	my ($test, $title, $format) = @{$panel};
	my $of = $values{$test} or die "The input has no \"$test\" figures.\n";
	my $scale = $bar_room / max values %{$of};

	$y += $row;
	$body .= qq{<text x="16" y="$y" font-weight="bold">$title</text>\n};
	for my $name (sort { $of->{$a} <=> $of->{$b} } keys %{$of})
	{
		my $length = sprintf '%.1f', $of->{$name} * $scale;

		$y += $row;
		$body .= sprintf qq{<text x="%d" y="%d" text-anchor="end">%s</text>\n}, $bar_start - 8, $y, $labels{$name};
		$body .= sprintf qq{<rect x="%d" y="%d" width="%s" height="15" fill="%s"/>\n},
		  $bar_start, $y - 12, $length, $name eq 'snowflake' ? '#1769aa' : '#aab4be';
		$body .= sprintf qq{<text x="%.1f" y="%d">$format</text>\n}, $bar_start + $length + 6, $y, $of->{$name};
	}
	$y += $row / 2;
}

$y += $row;
my $height = $y + 14;
print <<"SVG";
<svg xmlns="http://www.w3.org/2000/svg" width="$width" height="$height" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="$width" height="$height" fill="#fff"/>
$body<text x="16" y="$y" font-size="11" fill="#59636e">Shorter is better. One client; $machine.</text>
</svg>
SVG
