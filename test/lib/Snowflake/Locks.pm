package Snowflake::Locks;

# Statements that must wait for another connection's transaction.

use strict;
use warnings;

use Exporter 'import';
use IPC::Run;

our @EXPORT = qw(behind);

# Opens a transaction, then starts each statement on a connection of its own
# and lets it block, then commits.  Returns what each statement printed.
sub behind
{
	my ($server, $transaction, @statements) = @_;
	my $holder = $server->session;
	my (@processes, @outputs);

	$holder->query_safe("BEGIN; $transaction");
	for my $i (0 .. $#statements)
	{
		push @processes,
		  IPC::Run::start([ 'psql', '-XAtq', '-d', $server->connstr('postgres'), '-c', $statements[$i] ],
			'<', \undef, '>&', \$outputs[$i]);
		$server->wait_until("SELECT count(*) > $i FROM pg_locks WHERE NOT granted");
	}
	$holder->query_safe('COMMIT');
	$holder->quit;
	$_->finish for @processes;
	chomp @outputs;
	return @outputs;
}

1;
