package Snowflake::EtcdProxy;

# Stands between a server and a real etcd, and misbehaves as told.
#
#   my $proxy = Snowflake::EtcdProxy->create($etcd);
#   $proxy->behave('lose');

use strict;
use warnings;

use Carp qw(croak);
use HTTP::Tiny;
use IO::Socket::INET;
use POSIX ();
use PostgreSQL::Test::Utils;
use Time::HiRes qw(sleep);

my @groups;

END
{
	local $? = 0;
	kill '-KILL', @groups;
	waitpid $_, 0 for @groups;
}

# Each takes the proxy, a request's body, and code that forwards it.  It returns
# a status and a body, or nothing to hang up.
my %behaviours = (
	pass => sub { $_[2]->() },
	slow => sub { sleep 1.2; $_[2]->() },
	error => sub { (503, qq({"message":"no leader \xff%s%n"})) },
	html => sub { (200, '<html>') },
	empty => sub { (200, '{}') },
	deep => sub { (200, '[' x 100_000) },
	huge => sub { (200, q{ } x 20_000_000) },

	# Writes are applied, but their replies are lost.
	lose => sub {
		my @reply = $_[2]->();
		is_write($_[1]) ? () : @reply;
	},

	# Writes are kept for deliver(), unanswered.
	hold => sub {
		return $_[2]->() unless is_write($_[1]);
		append_to_file("$_[0]->{directory}/held", "$_[1]\n");
		return;
	},

	# Writes wait until the behaviour changes, so what was read grows stale.
	stall => sub {
		my ($self, $body, $forward) = @_;
		return $forward->() unless is_write($body);
		append_to_file("$self->{directory}/held", "$body\n");
		sleep 0.02 while $self->behaviour eq 'stall';
		return $forward->();
	});

sub is_write
{
	my ($body) = @_;
	return $body =~ /request_put/;
}

sub create
{
	my ($class, $etcd) = @_;
	my $listener = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 16) or croak "could not listen: $!";
	my $self = bless {
		etcd => $etcd->endpoints,
		port => $listener->sockport,
		directory => PostgreSQL::Test::Utils::tempdir
	}, $class;

	$self->behave('pass');
	my $pid = fork // croak "could not fork: $!";
	$self->serve($listener) if $pid == 0;
	setpgrp $pid, $pid;
	push @groups, $pid;
	return $self;
}

sub url
{
	my ($self) = @_;
	return "http://127.0.0.1:$self->{port}";
}

sub behave
{
	my ($self, $behaviour) = @_;
	my $file = "$self->{directory}/behaviour";

	append_to_file("$file.new", $behaviour);
	rename "$file.new", $file or croak "could not rename $file.new: $!";
	return;
}

sub behaviour
{
	my ($self) = @_;
	return slurp_file("$self->{directory}/behaviour");
}

# The writes that were held or stalled since the last call.
sub held
{
	my ($self) = @_;
	my $file = "$self->{directory}/held";
	return -s $file && rename($file, "$file.old") ? split /\n/, slurp_file("$file.old") : ();
}

# Sends a request to etcd.  Returns the status and the body of the reply.
sub deliver
{
	my ($self, $body) = @_;
	my $reply = HTTP::Tiny->new(no_proxy => '127.0.0.1')->post("$self->{etcd}/v3/kv/txn", { content => $body });
	return @{$reply}{qw(status content)};
}

sub answer
{
	my ($self, $client) = @_;
	my $head = do { local $/ = "\r\n\r\n"; <$client> };
	my ($length) = $head =~ /^Content-Length: (\d+)/mi;

	read $client, my ($request), $length;
	my ($status, $body) = $behaviours{ $self->behaviour }->($self, $request, sub { $self->deliver($request) });
	print {$client} "HTTP/1.1 $status -\r\nContent-Length: ", length $body, "\r\n\r\n$body" if $status;
	return;
}

# Our processes leave by _exit(), lest they run the test's END blocks.
sub serve
{
	my ($self, $listener) = @_;
	my $test = getppid;

	local @SIG{qw(CHLD INT TERM __DIE__)} = ('IGNORE', 'DEFAULT', 'DEFAULT', sub { POSIX::_exit(1) unless $^S });
	$listener->timeout(1);
	while (getppid == $test)
	{
		my $client = $listener->accept or next;
		next if fork;
		$self->answer($client);
		last;
	}
	return POSIX::_exit(0);
}

1;
