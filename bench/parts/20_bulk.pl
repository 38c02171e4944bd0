# IDs a second, when each client takes its share of them in one query.
use strict;
use warnings;

use Bench;
use List::Util qw(pairkeys);

my @sources = sources();

for my $clients (1, 2, 8)
{
	my %rows;
	my $measure = sub {
		my ($expression, $name) = @_;
		my $rate = sub { my ($rows) = @_; $rows * per_second(count_query($expression, $rows), $clients, '-t1') / $clients };

		warm_up() if $name eq 'snowflake';
		return $clients * $rate->($rows{$name} //= count_for(0.25, $rate));
	};

	report('bulk', $clients, 'IDs/s', take_turns("$clients at once", $ROUNDS, $measure, @sources), 'bigserial', pairkeys @sources);
}
