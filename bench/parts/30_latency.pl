# The slowest call and the 99.99th percentile, on the real disk and on one whose
# flush takes 20 ms.  One client reads the clock before and after each call, to the
# microsecond, for longer than a reservation lasts.  "no call" shows the pauses
# that the machine itself makes.
use strict;
use warnings;

use Bench;
use List::Util qw(max pairkeys);

my @candidates = ('snowflake' => $WIDE_CALL, 'bigserial' => q{nextval('plain')}, 'no call' => '1');

# Returns the slowest call and the percentile, in microseconds.
sub time_calls
{
	my ($expression, $seconds) = @_;
	my $function = <<"SQL";
CREATE FUNCTION pg_temp.time_calls(seconds float8, OUT slowest integer, OUT percentile bigint)
LANGUAGE plpgsql AS \$\$
DECLARE
	stop timestamptz := clock_timestamp() + make_interval(secs => seconds);
	counts integer[] := array_fill(0, '{10001}', '{0}');  -- how many calls took so many microseconds
	before timestamptz;
	after timestamptz;
	id bigint;
	us integer;
BEGIN
	LOOP
		before := clock_timestamp();
		id := $expression;
		after := clock_timestamp();
		us := 1e6::float8 * date_part('epoch', after - before);
		slowest := greatest(slowest, us);
		us := least(us, 10000);
		counts[us] := counts[us] + 1;
		EXIT WHEN after > stop;
	END LOOP;
	SELECT min(i) - 1 INTO percentile
	FROM (SELECT i, sum(n) OVER (ORDER BY i) AS so_far, sum(n) OVER () AS total
		FROM unnest(counts) WITH ORDINALITY AS c (n, i)) AS s
	WHERE so_far >= 0.9999 * total;
END
\$\$
SQL

	# The first, short run compiles the function and takes the first ID.
	my (undef, $row) = split /\n/, sql($function, map { "SELECT * FROM pg_temp.time_calls($_)" } 0, $seconds);
	return split /\|/, $row;
}

sub measure
{
	my ($test) = @_;
	my %percentiles;
	my $turn = sub {
		my ($expression, $name) = @_;
		my ($slowest, $percentile) = time_calls($expression, 1.2 * $SCALE);

		push @{ $percentiles{$name} }, $percentile;
		return $slowest;
	};
	my $slowest = take_turns($test, $ROUNDS, $turn, @candidates);
	my %worst = map { $_ => [ max @{ $slowest->{$_} } ] } keys %{$slowest};

	report("$test, 99.99th percentile", 1, 'us', \%percentiles, 'bigserial', pairkeys @candidates);
	report("$test, slowest of a turn", 1, 'us', $slowest, 'bigserial', pairkeys @candidates);
	report("$test, slowest of all", 1, 'us', \%worst, 'bigserial', pairkeys @candidates);
	return;
}

measure('latency');
with_slow_disk('latency, 20 ms flush', 20, sub { measure('latency, 20 ms flush') });
