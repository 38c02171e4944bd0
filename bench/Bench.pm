package Bench;

# What the parts of the benchmark share.  bench/run starts the server, and runs
# each file of bench/parts, which prints one tab-separated line for each figure.
#
# Timings drift, so candidates take turns within each round.  A figure is the
# median over the rounds, and a ratio is the median of each round's ratio.
# A turn lasts a set time, so a slower machine does less work and takes no longer.

use strict;
use warnings;

use Carp qw(croak);
use Exporter qw(import);
use File::Temp qw(tempfile);
use List::Util qw(all max min pairs);

our @EXPORT = qw($ROUNDS $SCALE $WIDE_CALL output_of sql per_second steady_per_second median count_for
  take_turns report sources uuidv7 count_query nanoseconds_net warm_up with_slow_disk);

our $ROUNDS = $ENV{ROUNDS};
our $SCALE = $ENV{SCALE};

# The counter of this layout never fills, so no call waits for the next tick.
our $WIDE_CALL = q{snowflake_nextval('node=2, counter=20')};

STDOUT->autoflush(1);

sub output_of
{
	my @command = @_;
	open my $pipe, '-|', @command or croak "could not run $command[0]: $!";
	my $output = do { local $/ = undef; <$pipe> };
	close $pipe or croak "@command failed";
	return $output =~ s/\n\z//r;
}

sub sql
{
	my @statements = @_;
	return output_of(qw(psql -X -q -A -t -v ON_ERROR_STOP=1), map { ('-c', $_) } @statements);
}

# Runs a statement through pgbench, and returns how many times a second.
sub per_second
{
	my ($statement, $clients, @options) = @_;
	my ($file, $name) = tempfile(UNLINK => 1);

	print {$file} "$statement;\n";
	close $file or croak "could not write $name: $!";
	my ($tps) = output_of('pgbench', '-n', "-c$clients", "-j$clients", '-f', $name, @options) =~ /^tps = ([\d.]+)/m;
	return $tps // croak "pgbench gave no rate for: $statement";
}

# As per_second, for a short statement that each client runs so many times.  A new
# connection must first fill its caches and compile its functions, so the timing
# starts when every client has made ten extra runs.  It stops when the first
# client finishes, or the last if the run was too short for all to overlap.
sub steady_per_second
{
	my ($statement, $clients, $times, @options) = @_;
	my $logs = File::Temp->newdir;
	my %ends;

	per_second($statement, $clients, '-t' . ($times + 10), '--log', "--log-prefix=$logs/log", @options);
	for (split /\n/, output_of('cat', glob "$logs/*"))
	{
		my ($client, undef, undef, undef, $seconds, $us) = split;
		push @{ $ends{$client} }, 1_000_000 * $seconds + $us;
	}

	my $start = max map { $_->[9] } values %ends;
	my @finishes = map { $_->[-1] } values %ends;
	my $stop = min(@finishes) > $start ? min(@finishes) : max(@finishes);
	return 1e6 * (grep { $_ > $start && $_ <= $stop } map { @{$_} } values %ends) / ($stop - $start);
}

sub median
{
	my @values = @_;
	@values = sort { $a <=> $b } @values;
	return ($values[ $#values / 2 ] + $values[ @values / 2 ]) / 2;
}

# How many units of work take about this long.  $rate does the number of units
# that it is given, and returns how many that was a second.
sub count_for
{
	my ($seconds, $rate) = @_;
	my ($count, $estimate) = (10, 0);

	# A short trial measures little but its own start, so go on to a long one.
	while (($estimate = $rate->($count) * $seconds * $SCALE) > 1.5 * $count)
	{
		$count = int min(1000 * $count, $estimate);
	}
	return max(1, int $estimate);
}

# Calls $measure for each (name => argument) in turn.  Returns name => [values].
sub take_turns
{
	my ($label, $times, $measure, @candidates) = @_;
	my @turns = pairs @candidates;
	my %values;

	print {*STDERR} "  $label ";
	for (1 .. $times)
	{
		push @{ $values{ $_->key } }, $measure->($_->value, $_->key) for @turns;
		push @turns, shift @turns;
		print {*STDERR} q{.};
	}
	print {*STDERR} "\n";
	return \%values;
}

# Prints each name's value and, if $base is one of the names, its ratio to that.
sub report
{
	my ($test, $clients, $unit, $values, $base, @names) = @_;
	my $has_ratio = defined $base && all { $_ != 0 } @{ $values->{$base} };

	for my $name (@names)
	{
		my @own = @{ $values->{$name} };
		my $ratio = $has_ratio ? sprintf('%.3f', median(map { $own[$_] / $values->{$base}[$_] } 0 .. $#own)) : q{};
		my $value = median(@own);

		printf "%s\t%d\t%s\t%.*f\t%s\t%s\n", $test, $clients, $name, $value < 1000 ? 3 : 0, $value, $unit, $ratio;
	}
	return;
}

# A candidate, if the server has it.
sub uuidv7
{
	return sql(q{SELECT to_regprocedure('uuidv7()') IS NOT NULL}) eq 't' ? ('uuidv7' => 'uuidv7()') : ();
}

# The ways to get an ID, as (name => expression).
sub sources
{
	return (
		'snowflake' => 'snowflake_nextval()',
		'bigserial' => q{nextval('plain')},
		'CACHE 1000' => q{nextval('cached')},
		'gen_random_uuid' => 'gen_random_uuid()',
		uuidv7(),
		'PL/pgSQL' => 'instagram_id()');
}

# Evaluates an expression, which may use the row's number g, for so many rows.
# generate_series() in FROM would first store all its rows.
sub count_query
{
	my ($expression, $rows) = @_;
	return "SELECT count($expression) FROM (SELECT generate_series(1::bigint, $rows) AS g) AS s";
}

# The cost of one value of each (name => expression), timed inside the server,
# less that of an empty row in the same round.  In place of an expression, a
# function may make the query for so many rows.
sub nanoseconds_net
{
	my ($label, $times, $seconds, @candidates) = @_;
	my %rows;
	my $ns = sub {
		my ($expression, $name) = @_;
		my $query = ref $expression ? $expression : sub { count_query($expression, @_) };
		my $rate = sub {
			my ($rows) = @_;
			my (undef, $taken) = split /\n/, sql(map { 'SELECT seconds_of($$' . $query->($_) . '$$)' } 1, $rows);
			return $rows / $taken;
		};
		return 1e9 / $rate->($rows{$name} //= count_for($seconds, $rate));
	};
	my $values = take_turns($label, $times, $ns, 'empty row' => 'g', @candidates);
	my $empty = $values->{'empty row'};

	for my $own (map { $values->{ $_->key } } pairs @candidates)
	{
		$own->[$_] -= $empty->[$_] for 0 .. $#{$own};
	}
	return $values;
}

# The first ID after an idle spell waits for a flush.  In a short turn that one
# wait would count for far more than it does in steady use.
sub warm_up
{
	return sql('SELECT snowflake_nextval()');
}

# Runs a function while every WAL flush takes so many milliseconds longer, and
# reports how long a commit then takes.
sub with_slow_disk
{
	my ($test, $ms, $work) = @_;
	my $library = "$ENV{SANDBOX}/slow_disk.so";
	my @restart = (qw(pg_ctl -s -w restart -D), "$ENV{SANDBOX}/data", '-l', "$ENV{SANDBOX}/server.log");

	output_of(qw(gcc -shared -fPIC), "-DFLUSH_MS=$ms", '-o', $library, 'test/lib/slow_disk.c');
	{
		local $ENV{LD_PRELOAD} = $library;
		output_of(@restart);
	}
	my $commit = 1000 / per_second(q{SELECT pg_logical_emit_message(true, 'bench', '')}, 1, '-t10');
	croak "the disk is not slow: a commit took $commit ms" if $commit < $ms;
	report($test, 1, 'ms', { 'a commit' => [$commit] }, undef, 'a commit');

	$work->();
	output_of(@restart);
	return;
}

1;
