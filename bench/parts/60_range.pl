# Summing one minute, planning included, out of a million rows that are 20 ms apart.
use strict;
use warnings;

use Bench;
use List::Util qw(max pairkeys);

my $half = max(3000, int(500_000 * $SCALE));
my ($from, $to) = map { "timestamptz '2026-03-01 12:0$_+00'" } 0, 1;
my @queries = (
	'snowflake_time' => "lean WHERE snowflake_time(id) >= $from AND snowflake_time(id) < $to",
	'snowflake_bound' => "lean WHERE id >= snowflake_bound($from) AND id < snowflake_bound($to)",
	'created_at' => "dated WHERE created_at >= $from AND created_at < $to");

sql(<<"SQL", 'VACUUM ANALYZE lean, dated', 'CHECKPOINT');
CREATE TABLE dated AS
	SELECT snowflake_make(t, 1, 0) AS id, 1 AS n, t AS created_at
	FROM (SELECT $from + generate_series(-$half, $half - 1) * interval '20 ms' AS t) AS s;
CREATE TABLE lean AS SELECT id, n FROM dated;
ALTER TABLE lean ADD PRIMARY KEY (id);
ALTER TABLE dated ADD PRIMARY KEY (id);
CREATE INDEX ON dated (created_at);
SQL

my %count;
my $ms = sub {
	my ($rows, $name) = @_;
	my $rate = sub { steady_per_second("SELECT sum(n) FROM $rows", 1, $_[0]) };
	return 1000 / $rate->($count{$name} //= count_for(0.1, $rate));
};
my %sizes = map { $_->[0] => [ sql("SELECT pg_total_relation_size('$_->[1]') / (2.0 * $half)") ] }
  [ 'ID alone', 'lean' ], [ 'with created_at', 'dated' ];

report('range', 1, 'ms', take_turns('range', 5 * $ROUNDS, $ms, @queries), 'snowflake_bound', pairkeys @queries);
report('disk', 1, 'bytes/row', \%sizes, 'with created_at', sort keys %sizes);
sql('DROP TABLE lean, dated');
