package Snowflake::Leased;

# A server that leases its node from etcd.  Every ID that such a server yields
# goes into one ledger, which no_duplicates() checks.

use strict;
use warnings;
use feature 'state';

use parent 'Snowflake::Server';

use Carp qw(croak);
use Exporter qw(import);
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep time);

our @EXPORT = qw(eventually no_duplicates now_ms);

# With a tick of 1s, two servers that share a node within a second do collide.
my @layouts = ('default', 'tick=1s');
my (%ledger, %paused);

END { kill 'CONT', keys %paused }

sub now_ms
{
	return int(time * 1000);
}

# Polls until the code returns something true, and returns that.
sub eventually
{
	my ($what, $code) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;

	while (time < $deadline)
	{
		my $result = $code->();
		return $result if $result;
		sleep 0.05;
	}
	croak "timed out waiting for $what";
}

sub no_duplicates
{
	my @duplicates = grep { @{ $ledger{$_} } > 1 } sort keys %ledger;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return ok(%ledger && !@duplicates, 'no duplicates among ' . keys(%ledger) . ' IDs')
	  || diag "$duplicates[0] came from: @{ $ledger{ $duplicates[0] } }";
}

sub template
{
	my $template = Snowflake::Server->create('template', node => undef, init => [ allows_streaming => 1 ]);

	$template->stop;
	$template->append_conf('postgresql.conf', "shared_preload_libraries = snowflake_etcd\nrestart_after_crash = on");
	$template->backup_fs_cold('empty');
	return $template;
}

# Takes the options of Snowflake::Server, and "etcd": a hash of the settings of
# snowflake_etcd.
sub create
{
	my ($class, $name, %options) = @_;
	my %settings = %{ delete $options{etcd} // {} };
	state $template = template();

	return $class->SUPER::create(
		$name, %options,
		node => $options{node},
		from => $options{from} // [ $template, 'empty' ],
		conf => join "\n", $options{conf} // (), map { "snowflake_etcd.$_ = '$settings{$_}'" } sort keys %settings);
}

sub clock_env
{
	my ($self) = @_;
	my %env = $self->SUPER::clock_env or return;
	state $library = do
	{
		my $path = PostgreSQL::Test::Utils::tempdir() . '/real_select.so';
		system_or_bail(qw(gcc -shared -fPIC test/etcd/real_select.c -o), $path);
		$path;
	};

	return (%env, LD_PRELOAD => $env{LD_PRELOAD} =~ s/([^:]+)$/$library:$1/r);
}

sub take_query
{
	my $calls = join ', ', map { "('$_'::snowflake_layout, '$_')" } @layouts;
	return <<"SQL";
SELECT name, id, snowflake_node(id, layout), (extract(epoch FROM snowflake_time(id, layout)) * 1000)::bigint
FROM (VALUES $calls) AS layouts (layout, name), snowflake_nextvals(20, layout) AS id;
SQL
}

# Enters the rows of take_query() in the ledger.  Returns the node of the last,
# and the times of the earliest and the latest.
sub enter
{
	my ($self, $rows) = @_;
	my ($last_node, @times);

	for my $row (split /\n/, $rows)
	{
		my ($layout, $id, $node, $time) = split /\|/, $row;
		push @{ $ledger{"$id in $layout"} }, $self->name;
		push @times, $time;
		$last_node = $node;
	}
	@times = sort { $a <=> $b } @times;
	return { node => $last_node, first => $times[0], last => $times[-1] };
}

# Asks for IDs once.  Returns what enter() does, or a hash with the error.
sub try_take
{
	my ($self) = @_;
	my ($failed, $rows, $error) = $self->psql('postgres', "\\set VERBOSITY verbose\n" . take_query());

	note $self->name, ": $error" if $failed;
	return $failed ? { error => $error } : $self->enter($rows);
}

# Asks until there are IDs.
sub take
{
	my ($self) = @_;
	return eventually('IDs from ' . $self->name, sub { my $ids = $self->try_take; $ids->{error} ? undef : $ids });
}

# Asks until there is an error that matches, and returns it.
sub refusal
{
	my ($self, $pattern) = @_;
	return eventually($self->name . " to say $pattern",
		sub { my $error = $self->try_take->{error} // q{}; $error =~ $pattern ? $error : undef });
}

# The end of the range, or 0.
sub until_ms
{
	my ($self) = @_;
	return $self->sql('SELECT (extract(epoch FROM reserved_until) * 1000)::bigint FROM snowflake_status') || 0;
}

sub lead_ms
{
	my ($self) = @_;
	return $self->sql('SELECT (extract(epoch FROM lead) * 1000)::bigint FROM snowflake_status');
}

# Runs the code, and waits until the log has matched since it began.
sub logs
{
	my ($self, $pattern, $code) = @_;
	my $offset = -s $self->logfile // 0;

	$code->();
	$self->wait_for_log($pattern, $offset);
	return;
}

# Reloads until the log matches.  A reload makes the worker renew at once, and
# log a failure even if it has just logged one like it.
sub reload_until
{
	my ($self, $pattern) = @_;
	my $offset = -s $self->logfile;
	my $polls = 0;

	return eventually(
		"the log to match $pattern",
		sub {
			$self->reload if $polls++ % 20 == 0;
			slurp_file($self->logfile, $offset) =~ $pattern;
		});
}

# Returns true once the range has grown.
sub renews
{
	my ($self) = @_;
	my $until = $self->until_ms;

	$self->reload;
	return eventually('a renewal', sub { $self->until_ms > $until });
}

sub children
{
	my ($self) = @_;
	return split q{ }, slurp_file("/proc/$self->{_pid}/task/$self->{_pid}/children");
}

# The process ID of the worker, if there is one.
sub worker
{
	my ($self) = @_;
	my ($pid) = grep { (eval { slurp_file("/proc/$_/cmdline") } // q{}) =~ /snowflake_etcd worker/ } $self->children;
	return $pid;
}

# Stops the given processes, or all of the server's, with SIGSTOP.
sub pause
{
	my ($self, @pids) = @_;

	@pids = ($self->{_pid}, $self->children) unless @pids;
	$paused{$_} = 1 for @pids;
	kill 'STOP', @pids;
	return @pids;
}

sub resume
{
	my ($self, @pids) = @_;

	delete @paused{@pids};
	kill 'CONT', @pids;
	return;
}

1;
