package Snowflake::Leased;

# A server that leases its node from a store.  Every ID that such a server
# yields goes into one ledger, which no_duplicates() checks.
#
#   each_store(sub {
#       my ($class) = @_;
#       my $server = Snowflake::Leased->create('main', $class->create('main'));
#   });
#
# LEASE_STORES names the stores to test, between spaces; by default, all.

use strict;
use warnings;
use feature 'state';

use parent 'Snowflake::Server';

use Carp qw(croak);
use Exporter qw(import);
use PostgreSQL::Test::Utils;
use Snowflake::Etcd;
use Snowflake::ZooKeeper;
use Test::More;
use Time::HiRes qw(sleep time);

our @EXPORT = qw(compile_library each_store eventually need_store no_duplicates now_ms);

# With a tick of 1s, two servers that share a node within a second do collide.
my @layouts = ('default', 'tick=1s');
my (%ledger, %paused, @servers);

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

sub is_chosen
{
	my ($name) = @_;
	return !$ENV{LEASE_STORES} || $ENV{LEASE_STORES} =~ /\b$name\b/;
}

# Skips a file that is about one store, unless that store is to be tested.
sub need_store
{
	my ($name) = @_;
	plan skip_all => "only for $name" unless is_chosen($name);
	return;
}

# Runs the code as a subtest for each store, with that store's class.
sub each_store
{
	my ($code) = @_;

	for my $class (grep { is_chosen($_->name) } qw(Snowflake::Etcd Snowflake::ZooKeeper))
	{
		subtest $class->name => $code, $class;
		$_->teardown_node for splice @servers;
		Snowflake::Store::stop_all();
		%ledger = ();
	}
	return;
}

# Returns the path of a shared library, made from test/leases/NAME.c.
sub compile_library
{
	my ($name, @flags) = @_;
	state %paths;

	return $paths{$name} //= do
	{
		my $path = PostgreSQL::Test::Utils::tempdir() . "/$name.so";
		system_or_bail(qw(gcc -D_GNU_SOURCE -shared -fPIC), @flags, "test/leases/$name.c", '-o', $path);
		$path;
	};
}

sub template
{
	my ($bindir) = @_;
	my $template = Snowflake::Server->create(
		$bindir ? 'old_template' : 'template',
		node => undef,
		bindir => $bindir,
		conf => 'restart_after_crash = on',
		init => [ allows_streaming => 1 ]);

	$template->stop;
	$template->backup_fs_cold('empty');
	return $template;
}

# Takes the options of Snowflake::Server, and:
#   lease    settings of the store's library, without its name
#   preload  a library for LD_PRELOAD; see compile_library
sub create
{
	my ($class, $name, $store, %options) = @_;
	my $library = 'snowflake_' . $store->name;
	my %settings = (endpoints => $store->endpoints, %{ $options{lease} // {} });
	state %templates;

	my $self = $class->SUPER::create(
		$store->name . "_$name", %options,
		start => 0,
		node => $options{node},
		from => $options{from} // [ $templates{ $options{bindir} // q{} } //= template($options{bindir}), 'empty' ],
		conf => join "\n", "shared_preload_libraries = $library", $options{conf} // (),
		map { "$library.$_ = '$settings{$_}'" } sort keys %settings);

	@{$self}{qw(_library _preload)} = ($library, $options{preload});
	push @servers, $self;
	$self->start if $options{start} // 1;
	return $self;
}

sub library
{
	my ($self) = @_;
	return $self->{_library};
}

# Like configure(), for settings of the store's library.
sub change
{
	my ($self, %settings) = @_;
	return $self->configure(map { ("$self->{_library}.$_" => $settings{$_}) } keys %settings);
}

sub clock_env
{
	my ($self) = @_;
	my %env = $self->SUPER::clock_env;

	if (%env)
	{
		my $library = compile_library('real_select');
		$env{LD_PRELOAD} =~ s/([^:]+)$/$library:$1/;
	}
	$env{LD_PRELOAD} = join ':', $env{LD_PRELOAD} // $ENV{LD_PRELOAD} // (), $self->{_preload} if $self->{_preload};
	return %env;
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
	my ($pid) = grep { (eval { slurp_file("/proc/$_/cmdline") } // q{}) =~ /$self->{_library} worker/ } $self->children;
	return $pid;
}

# Passes if the worker has never held this much memory, beside what is shared.
sub worker_stayed_under
{
	my ($self, $limit_mb, $name) = @_;
	my %kb = slurp_file('/proc/' . $self->worker . '/status') =~ /^(\w+):\s+(\d+) kB/mg;
	my $peak_mb = int(($kb{VmHWM} - $kb{RssFile} - $kb{RssShmem}) / 1024);
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	note "the worker's peak: $peak_mb MB";
	return Test::More->builder->skip('the sanitizers keep freed memory') if ($ENV{COPT} // q{}) =~ /sanitize/;
	return cmp_ok($peak_mb, '<', $limit_mb, $name);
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
