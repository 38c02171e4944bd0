# The measurements behind bench/run.  Prints one tab-separated line per figure.
#
# Timings drift, so candidates take turns within each round.  A figure is the
# median over the rounds, and a ratio is the median of each round's ratio.
use strict;
use warnings;

use Carp qw(croak);
use File::Temp qw(tempfile);
use List::Util qw(pairkeys pairs);
use POSIX qw(sysconf _SC_CLK_TCK);
use Time::HiRes qw(sleep);

my $rounds = $ENV{ROUNDS} // 5;
my $ceiling = 4_096_000;
my $wide = q{'node=2, counter=20'};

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
	return $tps;
}

sub median
{
	my @values = @_;
	@values = sort { $a <=> $b } @values;
	return ($values[ $#values / 2 ] + $values[ @values / 2 ]) / 2;
}

# Calls $measure for each (name => argument) in turn.  Returns name => [values].
sub take_turns
{
	my ($times, $measure, @candidates) = @_;
	my @turns = pairs @candidates;
	my %values;

	for (1 .. $times)
	{
		push @{ $values{ $_->key } }, $measure->($_->value, $_->key) for @turns;
		push @turns, shift @turns;
	}
	return \%values;
}

sub report
{
	my ($test, $clients, $unit, $values, $base, @names) = @_;

	for my $name (@names)
	{
		my @own = @{ $values->{$name} };
		my $ratio = defined $base ? sprintf('%.3f', median(map { $own[$_] / $values->{$base}[$_] } 0 .. $#own)) : q{};
		my $value = median(@own);

		printf "%s\t%d\t%s\t%.*f\t%s\t%s\n", $test, $clients, $name, $value < 1000 ? 3 : 0, $value, $unit, $ratio;
	}
	return;
}

my @sources = (
	'snowflake' => 'snowflake_nextval()',
	'bigserial' => q{nextval('plain')},
	'CACHE 1000' => q{nextval('cached')},
	'gen_random_uuid' => 'gen_random_uuid()',
	sql(q{SELECT to_regprocedure('uuidv7()') IS NOT NULL}) eq 't' ? ('uuidv7' => 'uuidv7()') : (),
	'PL/pgSQL' => 'instagram_id()');

# Slower sources get fewer rows, for about the same time.
sub rows_for
{
	my ($expression, $rows) = @_;
	return $rows / ($expression =~ /instagram_id/ ? 20 : $expression =~ /uuid(v7)?\(\)/ ? 5 : 1);
}

# generate_series() in FROM would first store all its rows.
sub count_query
{
	my ($expression, $rows) = @_;
	return "SELECT count(g) FROM (SELECT snowflake_nextvals($rows, $wide) AS g) AS s" if $expression eq 'batch';
	return "SELECT count($expression) FROM (SELECT generate_series(1::bigint, $rows) AS g) AS s";
}

# One value's cost, net of an empty row, in a layout whose counter never fills.
sub measure_cost
{
	my @candidates = (
		@sources[ 2 .. $#sources ],
		'snowflake' => "snowflake_nextval($wide)",
		'snowflake_nextvals' => 'batch',
		'clock_timestamp' => 'clock_timestamp()',
		map { ("snowflake_$_" => "snowflake_$_(g)") } qw(time node parts to_base32 to_base62 to_uuid));
	my $ns = sub {
		my ($expression) = @_;
		my $rows = rows_for($expression, 2_000_000);
		return 1e9 / $rows / per_second(count_query($expression, $rows), 1, '-t1');
	};
	my $values = take_turns(3 * $rounds, $ns, 'empty row' => 'g', @candidates);
	my $empty = median(@{ $values->{'empty row'} });

	report('cost', 1, 'ns', $values, undef, 'empty row');
	$values->{$_} = [ map { $_ - $empty } @{ $values->{$_} } ] for pairkeys @candidates;
	report('cost', 1, 'ns net', $values, 'bigserial', pairkeys @candidates);
	report('cost against the clock', 1, 'ns net', $values, 'clock_timestamp', qw(snowflake snowflake_nextvals));
	report('cost against CACHE 1000', 1, 'ns net', $values, 'CACHE 1000', 'snowflake');
	return;
}

# Processor seconds used by the backends that have exited.
sub backend_seconds
{
	sleep 0.05;
	my @stat = split q{ }, sql(q{SELECT pg_read_file(format('/proc/%s/stat', split_part(pg_read_file('postmaster.pid'), E'\n', 1)))});
	return ($stat[15] + $stat[16]) / sysconf(_SC_CLK_TCK);
}

sub measure_bulk
{
	for my $clients (1, 2, 8)
	{
		my %ours;
		my $rate = sub {
			my ($expression, $name) = @_;
			my $rows = rows_for($expression, 12_000_000);
			my $used = backend_seconds();
			my $ids_per_second = $rows / $clients * per_second(count_query($expression, $rows / $clients), $clients, '-t1');

			return $ids_per_second if $name ne 'snowflake';
			push @{ $ours{'share of the ceiling'} }, 100 * $ids_per_second / $ceiling;
			push @{ $ours{'share of one core'} }, 100 * (backend_seconds() - $used) * $ids_per_second / $rows;
			return $ids_per_second;
		};

		report('bulk', $clients, 'IDs/s', take_turns($rounds, $rate, @sources), 'bigserial', pairkeys @sources);
		report('bulk', $clients, '%', \%ours, undef, sort keys %ours);
	}
	return;
}

sub measure_insert
{
	for my $clients (1, 2, 8)
	{
		# The row's own number shows what is left when an ID costs nothing.
		my @candidates = (@sources, $clients == 1 ? ('no generator' => 'g') : ());
		my $rows = 1_000_000 / $clients;
		my %index;
		my $seconds = sub {
			my ($expression, $name) = @_;
			my $type = $expression =~ /uuid/ ? 'uuid' : 'bigint';

			# That scheme repeats an ID if a client is descheduled in mid-call.
			my $conflict = $name eq 'PL/pgSQL' && $clients > 1 ? 'ON CONFLICT DO NOTHING' : q{};

			sql("CREATE TABLE t (id $type PRIMARY KEY, n integer)", 'CHECKPOINT');
			my $tps = per_second("INSERT INTO t SELECT $expression, g FROM (SELECT generate_series(1, $rows) AS g) AS s $conflict", $clients, '-t1');
			push @{ $index{$name} }, sql(q{SELECT pg_relation_size('t_pkey') / 1e6}, 'DROP TABLE t');
			return $clients / $tps;
		};

		report('insert', $clients, 's', take_turns($rounds, $seconds, @candidates), 'bigserial', pairkeys @candidates);
		report('index', $clients, 'MB', \%index, 'bigserial', pairkeys @sources) if $clients == 1;
	}
	return;
}

sub measure_single
{
	for my $clients (1, 2, 8)
	{
		my $rate = sub { my ($expression) = @_; per_second("SELECT $expression", $clients, '-Mprepared', '-T1') };
		report('single', $clients, 'queries/s', take_turns($rounds, $rate, @sources), 'bigserial', pairkeys @sources);
	}
	return;
}

# One minute out of 5 million rows that are 20 ms apart.
sub measure_range
{
	my ($from, $to) = map { "timestamptz '2026-03-01 12:0$_+00'" } 0, 1;
	my @queries = (
		'snowflake_time' => "snowflake_time(id) >= $from AND snowflake_time(id) < $to",
		'snowflake_bound' => "id >= snowflake_bound($from) AND id < snowflake_bound($to)",
		'created_at' => "created_at >= $from AND created_at < $to");

	sql(<<'SQL', 'VACUUM ANALYZE lean, dated', 'CHECKPOINT');
CREATE TABLE dated AS
	SELECT snowflake_make(t, 1, 0) AS id, 1 AS n, t AS created_at
	FROM (SELECT timestamptz '2026-03-01 00:00+00' + generate_series(1, 5000000) * interval '20 ms' AS t) AS s;
CREATE TABLE lean AS SELECT id, n FROM dated;
ALTER TABLE lean ADD PRIMARY KEY (id);
ALTER TABLE dated ADD PRIMARY KEY (id);
CREATE INDEX ON dated (created_at);
SQL
	my $ms = sub {
		my ($condition, $name) = @_;
		my $table = $name eq 'created_at' ? 'dated' : 'lean';
		return 1000 / per_second("SELECT sum(n) FROM $table WHERE $condition", 1, '-t500');
	};
	my %sizes = map { $_->[0] => [ sql("SELECT pg_total_relation_size('$_->[1]') / 1e6") ] } [ 'ID alone', 'lean' ], [ 'with created_at', 'dated' ];

	report('range', 1, 'ms', take_turns(5 * $rounds, $ms, @queries), 'snowflake_bound', pairkeys @queries);
	report('disk', 1, 'MB', \%sizes, 'with created_at', sort keys %sizes);
	sql('DROP TABLE lean, dated');
	return;
}

# A query that does not mention snowflake_time, with and without our hooks.
sub measure_planning
{
	my $query = 'SELECT FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE c.oid = 1259';
	my @libraries = ('library loaded' => 'snowflake', 'not loaded' => q{});
	my $us = sub {
		my ($library) = @_;
		local $ENV{PGOPTIONS} = "-c session_preload_libraries=$library";
		return 1e6 / 2000 / per_second("DO 'BEGIN FOR i IN 1 .. 2000 LOOP EXECUTE ''$query''; END LOOP; END'", 1, '-t1');
	};

	report('planning', 1, 'us', take_turns(5 * $rounds, $us, @libraries), 'not loaded', pairkeys @libraries);
	return;
}

my @tests = (
	cost => \&measure_cost,
	bulk => \&measure_bulk,
	insert => \&measure_insert,
	single => \&measure_single,
	range => \&measure_range,
	planning => \&measure_planning);
my %test = @tests;

$test{$_} or die "There is no test \"$_\". The tests are: @{[ pairkeys @tests ]}\n" for @ARGV;

STDOUT->autoflush(1);
my ($processor) = output_of('lscpu') =~ /^Model name:\s*(.*)/m;
printf "# PostgreSQL %s; %d cores of %s; %d rounds\n", sql('SHOW server_version'), output_of('nproc'), $processor, $rounds;
print "test\tclients\tcandidate\tvalue\tunit\tratio\n";
$test{$_}->() for @ARGV ? @ARGV : pairkeys @tests;
