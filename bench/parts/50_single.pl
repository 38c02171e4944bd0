# One ID a query: a prepared SELECT through pgbench, on a Unix socket.
use strict;
use warnings;

use Bench;
use List::Util qw(pairkeys);

my @sources = sources();

for my $clients (1, 2, 8)
{
	my %queries;
	my $measure = sub {
		my ($expression, $name) = @_;
		my $rate = sub { steady_per_second("SELECT $expression", $clients, $_[0], '-Mprepared') / $clients };

		warm_up() if $name eq 'snowflake';
		return $clients * $rate->($queries{$name} //= count_for(0.2, $rate));
	};

	report('single', $clients, 'queries/s', take_turns("$clients at once", $ROUNDS, $measure, @sources), 'bigserial', pairkeys @sources);
}
