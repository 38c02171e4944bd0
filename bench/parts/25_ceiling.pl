# How near a server comes to the default layout's 4,096 IDs a millisecond, on the
# real disk and on one whose flush takes 20 ms.  The clients take two seconds' worth
# of IDs, and the IDs themselves show how many milliseconds that took.
use strict;
use warnings;

use Bench;
use POSIX qw(ceil sysconf _SC_CLK_TCK);
use Time::HiRes qw(sleep);

my $per_ms = 4096;

# Processor seconds used by the backends that have exited.
sub backend_seconds
{
	sleep 0.05;
	my @stat = split q{ }, sql(q{SELECT pg_read_file(format('/proc/%s/stat', split_part(pg_read_file('postmaster.pid'), E'\n', 1)))});
	return ($stat[15] + $stat[16]) / sysconf(_SC_CLK_TCK);
}

sub measure
{
	my ($test, @client_counts) = @_;
	my %core;
	my $share = sub {
		my ($clients) = @_;
		my $rows = ceil($per_ms * (1 + 2000 * $SCALE) / $clients);

		sql('TRUNCATE spans');
		warm_up();
		my $used = backend_seconds();
		per_second(<<"SQL", $clients, '-t1');
INSERT INTO spans SELECT min(id), max(id), count(*)
FROM (SELECT snowflake_nextval() AS id FROM (SELECT generate_series(1, $rows)) AS g) AS s
SQL
		$used = backend_seconds() - $used;

		# The last millisecond is left out, as the clients ran out of rows in it.
		my ($ids, $ms) = split /\|/,
		  sql('SELECT sum(ids) - snowflake_counter(max(last)) - 1, (max(last) >> 22) - (min(first) >> 22) FROM spans');
		push @{ $core{$clients} }, 100 * $used / ($ms / 1000);
		return 100 * $ids / ($ms * $per_ms);
	};
	my $shares = take_turns($test, $ROUNDS, $share, map { ($_ => $_) } @client_counts);

	for my $clients (@client_counts)
	{
		my %values = ('share of the ceiling' => $shares->{$clients}, 'share of one core' => $core{$clients});
		report($test, $clients, '%', \%values, undef, reverse sort keys %values);
	}
	return;
}

sql('CREATE UNLOGGED TABLE spans (first bigint, last bigint, ids bigint)');
measure('ceiling', 1, 2, 8);
with_slow_disk('ceiling, 20 ms flush', 20, sub { measure('ceiling, 20 ms flush', 2, 8) });
sql('DROP TABLE spans');
