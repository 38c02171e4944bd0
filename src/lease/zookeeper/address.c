/*
 * address.c
 *		ZooKeeper's connection string, and the addresses of its hosts.
 *
 * Given a host name, ZooKeeper's client blocks in getaddrinfo(), where slow DNS
 * would hold up a shutdown.  So it is given only numeric addresses.  A name is
 * looked up in a thread that we can walk away from, as libcurl does it.
 */
#include "postgres.h"

#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/string.h"
#include "storage/latch.h"
#include "utils/guc.h"
#include "utils/varlena.h"

#include "lease/options.h"
#include "lease/zookeeper/address.h"

#define DEFAULT_PORT 2181
#define MAX_ADDRESSES 16
#define ADDRESS_SIZE 64

/* host[:port][/chroot], where an IPv6 address may be in brackets. */
typedef struct Endpoint
{
	char *host;
	int port;
	const char *chroot; /* or empty */
} Endpoint;

typedef struct Addresses
{
	int error; /* from getaddrinfo() */
	int count;
	char addresses[MAX_ADDRESSES][ADDRESS_SIZE];
} Addresses;

/* Belongs to the thread, which may outlive the attempt. */
typedef struct Lookup
{
	char host[MAX_ENDPOINT_LENGTH + 1];
	int socket; /* where to send the Addresses */
} Lookup;

/* Can this name a znode other than the root? */
bool
address_is_path(const char *path)
{
	char *closed = psprintf("%s/", path);

	return path[0] == '/' && path[strspn(path, ALPHANUMERICS "/._:-")] == '\0' &&
		   !strstr(closed, "//") && !strstr(closed, "/./") &&
		   !strstr(closed, "/../");
}

static bool
split_endpoint(const char *text, Endpoint *endpoint)
{
	size_t length = strcspn(text, "/");
	char *host = pnstrdup(text, length);
	char *colon = strrchr(host, ':');

	*endpoint = (Endpoint){host, DEFAULT_PORT, text + length};
	if (colon != NULL && !pg_str_endswith(host, "]"))
	{
		size_t digits = strspn(colon + 1, DIGITS);

		if (digits == 0 || digits > 5 || colon[1 + digits] != '\0')
			return false;
		endpoint->port = strtoint(colon + 1, NULL, 10);
		*colon = '\0';
	}
	if (host[0] == '[' && pg_str_endswith(host, "]"))
	{
		host[strlen(host) - 1] = '\0';
		endpoint->host = ++host;
	}

	/* A host with a colon is an IPv6 address. */
	return host[0] != '\0' &&
		   host[strspn(host, strchr(host, ':') ? DIGITS "abcdefABCDEF.:"
											   : ALPHANUMERICS ".-_")] == '\0' &&
		   endpoint->port > 0 && endpoint->port <= PG_UINT16_MAX;
}

/* A connection string's chroot, or empty.  It follows the last host. */
const char *
address_chroot(const char *text)
{
	const char *path = text + strcspn(text, "/");

	return strcmp(path, "/") == 0 ? "" : path;
}

/* The chroot serves all hosts, so each endpoint gets a copy. */
bool
address_parse_endpoints(const char *text, List **endpoints)
{
	size_t length = strcspn(text, "/");
	const char *chroot = address_chroot(text);
	bool valid =
		SplitGUCList(pnstrdup(text, length), ',', endpoints) &&
		list_length(*endpoints) <= MAX_ENDPOINTS &&
		(chroot[0] == '\0' || (*endpoints != NIL && address_is_path(chroot)));
	ListCell *cell;

	foreach(cell, *endpoints)
	{
		char *whole = psprintf("%s%s", (char *) lfirst(cell), chroot);
		Endpoint endpoint;

		valid &= strlen(whole) <= MAX_ENDPOINT_LENGTH &&
				 split_endpoint(whole, &endpoint);
		lfirst(cell) = whole;
	}

	if (!valid)
		GUC_check_errdetail("It takes up to %d of host:port, and after the last an optional path. A host, its port and the path may have %d characters.",
							MAX_ENDPOINTS, MAX_ENDPOINT_LENGTH);
	return valid;
}

/* Runs in either thread, so it uses nothing of PostgreSQL's. */
static void
look_up(const char *host, int flags, Addresses *result)
{
	struct addrinfo hints = {.ai_flags = flags, .ai_socktype = SOCK_STREAM};
	struct addrinfo *list;

	memset(result, 0, sizeof(Addresses));
	result->error = getaddrinfo(host, NULL, &hints, &list);
	if (result->error != 0)
		return;

	for (struct addrinfo *entry = list;
		 entry != NULL && result->count < MAX_ADDRESSES; entry = entry->ai_next)
	{
		if (getnameinfo(entry->ai_addr, entry->ai_addrlen,
						result->addresses[result->count], ADDRESS_SIZE, NULL,
						0, NI_NUMERICHOST) == 0)
			result->count++;
	}
	freeaddrinfo(list);
	if (result->count == 0)
		result->error = EAI_NONAME;
}

static void *
lookup_thread(void *argument)
{
	Lookup *lookup = argument;
	Addresses result;

	look_up(lookup->host, 0, &result);
	(void) send(lookup->socket, &result, sizeof(result), 0);
	close(lookup->socket);
	free(lookup);
	return NULL;
}

/* Returns the socket that the Addresses will come from. */
static int
start_lookup(const char *host)
{
	Lookup *lookup = malloc(sizeof(Lookup));
	int sockets[2];
	sigset_t all;
	sigset_t saved;
	pthread_t thread;
	int error;

	if (lookup == NULL || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0)
	{
		free(lookup);
		elog(ERROR, "could not start a DNS lookup: %m");
	}
	strlcpy(lookup->host, host, sizeof(lookup->host));
	lookup->socket = sockets[1];

	/* The thread must not run our signal handlers. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &saved);
	error = pthread_create(&thread, NULL, lookup_thread, lookup);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);

	if (error != 0)
	{
		close(sockets[0]);
		close(sockets[1]);
		free(lookup);
		elog(ERROR, "could not start a DNS lookup: %s", strerror(error));
	}
	pthread_detach(thread);
	return sockets[0];
}

/* Returns false if the attempt's time runs out. */
static bool
look_up_name(const Attempt *attempt, const char *host, Addresses *result)
{
	int socket = start_lookup(host);
	bool done = attempt_wait(attempt, socket, WL_SOCKET_READABLE) != 0 &&
				recv(socket, result, sizeof(Addresses), MSG_WAITALL) ==
					sizeof(Addresses);

	close(socket);
	return done;
}

/*
 * A connection string for each address of the attempt's endpoint, or NIL if
 * the attempt has failed.
 */
List *
address_resolve(Attempt *attempt)
{
	Endpoint endpoint;
	Addresses result;
	const char *fault = NULL;
	List *strings = NIL;

	(void) split_endpoint(attempt->endpoint, &endpoint);
	look_up(endpoint.host, AI_NUMERICHOST, &result);
	if (result.error != 0 && !look_up_name(attempt, endpoint.host, &result))
		fault = "the lookup timed out";
	else if (result.error != 0)
		fault = gai_strerror(result.error);

	if (fault != NULL)
	{
		attempt_fail(attempt, FAILURE_DOWN,
					 psprintf("Could not resolve the host of ZooKeeper at %s: %s.",
							  attempt->endpoint, fault),
					 "Check snowflake_zookeeper.endpoints, and this machine's DNS.");
		return NIL;
	}

	for (int i = 0; i < result.count; i++)
		strings = lappend(strings, psprintf("%s:%d%s", result.addresses[i],
											endpoint.port, endpoint.chroot));
	return strings;
}
