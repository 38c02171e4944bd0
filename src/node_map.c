/*
 * node_map.c
 *		snowflake.node_map: host name and port to node.
 *
 *		map := host [":" port] "=" node {"," ...}
 *
 * The check runs in the postmaster, so it returns its complaint and raises no
 * error.
 */
#include "postgres.h"

#include "node_map.h"

#define MAX_ENTRIES 1024
#define MAX_HOST_LENGTH 255
#define ANY_PORT 0

#define SPACES " \t\n\r\f\v"
#define HOST_CHARACTERS                                                       \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

typedef struct Host
{
	const char *name; /* not terminated */
	int length;		  /* without any final dot */
} Host;

typedef struct Entry
{
	Host host;
	int32 port;
	int32 node;
} Entry;

static Host
make_host(const char *name, size_t length)
{
	if (length > 0 && name[length - 1] == '.')
		length--;
	return (Host){name, (int) length};
}

/* Move to the next entry, if there is one. */
static bool
at_entry(const char **cursor)
{
	*cursor += strspn(*cursor, SPACES ",");
	return **cursor != '\0';
}

/* Read a separator and the number after it, with any spaces around them. */
static bool
read_number(const char **cursor, char separator, int32 min, int32 max,
			int32 *value)
{
	const char *start = *cursor + strspn(*cursor, SPACES);
	char *end;
	long long number;

	if (*start++ != separator)
		return false;
	number = strtoll(start, &end, 10);
	if (end == start || number < min || number > max)
		return false;

	*value = (int32) number;
	*cursor = end + strspn(end, SPACES);
	return true;
}

static bool
read_entry(const char **cursor, Entry *entry)
{
	size_t length = strspn(*cursor, HOST_CHARACTERS);

	if (length == 0 || length > MAX_HOST_LENGTH || **cursor == '.')
		return false;
	entry->host = make_host(*cursor, length);
	*cursor += length;

	if (!read_number(cursor, ':', 1, PG_UINT16_MAX, &entry->port))
		entry->port = ANY_PORT;
	return read_number(cursor, '=', 0, PG_INT32_MAX, &entry->node) &&
		   (**cursor == ',' || **cursor == '\0');
}

static bool
same_host(Host a, Host b)
{
	return a.length == b.length &&
		   pg_strncasecmp(a.name, b.name, a.length) == 0;
}

/* Is one name the other with a domain added? */
static bool
short_for(Host shorter, Host longer)
{
	return shorter.length < longer.length &&
		   longer.name[shorter.length] == '.' &&
		   pg_strncasecmp(shorter.name, longer.name, shorter.length) == 0;
}

/* Read entries[count]; say what is wrong with it, or return NULL. */
static char *
check_entry(const char **cursor, Entry *entries, int count)
{
	Entry *entry = &entries[count];

	if (count == MAX_ENTRIES)
		return psprintf("The map has more than %d entries.", MAX_ENTRIES);
	if (!read_entry(cursor, entry))
		return psprintf("Entry %d is not host=node or host:port=node.",
						count + 1);

	for (const Entry *other = entries; other < entry; other++)
	{
		if (other->port == entry->port && same_host(other->host, entry->host))
			return psprintf("Server \"%.*s\" is listed twice.",
							entry->host.length, entry->host.name);
		if (other->node == entry->node)
			return psprintf("Node %d is given to both \"%.*s\" and \"%.*s\".",
							entry->node, other->host.length, other->host.name,
							entry->host.length, entry->host.name);
	}
	return NULL;
}

/* Say what is wrong with a map, or return NULL. */
char *
node_map_check(const char *map)
{
	Entry *entries = palloc(MAX_ENTRIES * sizeof(Entry));
	char *problem = NULL;

	for (int count = 0; problem == NULL && at_entry(&map); count++)
		problem = check_entry(&map, entries, count);

	pfree(entries);
	return problem;
}

bool
node_map_is_empty(const char *map)
{
	return !at_entry(&map);
}

/* 0 if it does not match.  A port counts for more than an exact name. */
static int
match_rank(const Entry *entry, Host host, int port)
{
	int port_rank = entry->port == port ? 2 : 0;

	if (entry->port != port && entry->port != ANY_PORT)
		return 0;
	if (same_host(entry->host, host))
		return port_rank + 2;
	if (short_for(entry->host, host) || short_for(host, entry->host))
		return port_rank + 1;
	return 0;
}

/* Look a server up in a map that has passed the check. */
NodeMapResult
node_map_find(const char *map, const char *host, int port, int32 *node)
{
	NodeMapResult result = NODE_MAP_ABSENT;
	int best = 0;
	Entry entry;

	while (at_entry(&map) && read_entry(&map, &entry))
	{
		int rank = match_rank(&entry, make_host(host, strlen(host)), port);

		if (rank > best)
		{
			best = rank;
			*node = entry.node;
			result = NODE_MAP_FOUND;
		}
		else if (rank > 0 && rank == best)
			result = NODE_MAP_AMBIGUOUS;
	}
	return result;
}
