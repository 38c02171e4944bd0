/*
 * node_map.c
 *		snowflake.node_map: host name and port to node.
 *
 *		map := host [":" port] ("=" | "=>" | ":") node {separator ...}
 *
 * A separator is a comma, a semicolon or white space.  Quotes, braces and
 * brackets count as white space.  "db1: 2" gives a node, as in YAML and JSON,
 * but "db1:2" is refused: it may be a port whose node was forgotten.
 *
 * A short name matches a qualified one, either way round, and an entry with no
 * port matches every port.  So a server can match several entries, and each of
 * them may be meant for another server.  It takes one only if that one is
 * plainly closer than all the rest.
 *
 * The check runs in the postmaster, so it returns its complaint and raises no
 * error.
 */
#include "postgres.h"

#include "base/scan.h"
#include "node/node_map.h"

#define MAX_ENTRIES 1024
#define MAX_HOST_LENGTH 255
#define ANY_PORT 0

#define BLANKS SPACES QUOTES
#define SEPARATORS BLANKS ",;"
#define HOST_CHARACTERS LETTERS DIGITS ".-_"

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

typedef enum EntryResult
{
	ENTRY_VALID,
	ENTRY_INVALID,
	ENTRY_AMBIGUOUS /* host:number */
} EntryResult;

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
	*cursor += strspn(*cursor, SEPARATORS);
	return **cursor != '\0';
}

/* Read a sign and the number after it, or else leave the cursor alone. */
static bool
read_number(const char **cursor, const char *sign, int32 min, int32 max,
			int32 *value)
{
	const char *start = *cursor + strspn(*cursor, BLANKS);
	char *end;
	long long number;

	if (!skip(&start, sign))
		return false;
	skip_all(&start, BLANKS);
	number = strtoll(start, &end, 10);
	if (end == start || number < min || number > max)
		return false;

	*value = (int32) number;
	*cursor = end;
	return true;
}

static bool
read_node(const char **cursor, int32 *node)
{
	return (read_number(cursor, "=", 0, PG_INT32_MAX, node) ||
			read_number(cursor, "=>", 0, PG_INT32_MAX, node) ||
			read_number(cursor, ":", 0, PG_INT32_MAX, node)) &&
		   (**cursor == '\0' || strchr(SEPARATORS, **cursor));
}

static EntryResult
read_entry(const char **cursor, Entry *entry)
{
	size_t length = strspn(*cursor, HOST_CHARACTERS);
	const char *after_host = *cursor + length;

	if (length == 0 || length > MAX_HOST_LENGTH || **cursor == '.')
		return ENTRY_INVALID;
	entry->host = make_host(*cursor, length);

	*cursor = after_host;
	if (read_number(cursor, ":", 1, PG_UINT16_MAX, &entry->port) &&
		read_node(cursor, &entry->node))
		return ENTRY_VALID;

	*cursor = after_host;
	entry->port = ANY_PORT;
	if (!read_node(cursor, &entry->node))
		return ENTRY_INVALID;
	if (after_host[0] == ':' && is_digit(after_host[1]))
		return ENTRY_AMBIGUOUS;
	return ENTRY_VALID;
}

static bool
same_host(Host a, Host b)
{
	return a.length == b.length && pg_strncasecmp(a.name, b.name, a.length) == 0;
}

/* Is one name the other with a domain added? */
static bool
short_for(Host shorter, Host longer)
{
	return shorter.length < longer.length &&
		   longer.name[shorter.length] == '.' &&
		   pg_strncasecmp(shorter.name, longer.name, shorter.length) == 0;
}

static char *
server_name(const Entry *entry)
{
	Host host = entry->host;

	if (entry->port == ANY_PORT)
		return pnstrdup(host.name, host.length);
	return psprintf("%.*s:%d", host.length, host.name, entry->port);
}

static char *
describe_invalid_entry(const char *text)
{
	int length = (int) strcspn(text, ",;\r\n");

	if (!is_ascii(text, length))
		return psprintf("Entry \"%.*s\" has a character that is not ASCII, such as a curly quote or a no-break space.",
						length, text);
	return psprintf("Entry \"%.*s\" is not host=node or host:port=node.",
					length, text);
}

/* Read entries[count]; say what is wrong with it, or return NULL. */
static char *
check_entry(const char **cursor, Entry *entries, int count)
{
	const char *text = *cursor;
	Entry *entry = &entries[count];
	EntryResult result;

	if (count == MAX_ENTRIES)
		return psprintf("The map has more than %d entries.", MAX_ENTRIES);

	result = read_entry(cursor, entry);
	if (result == ENTRY_AMBIGUOUS)
		return psprintf("In entry \"%.*s\", the number could be a port or a node. Write host=node or host:port=node.",
						(int) (*cursor - text), text);
	if (result == ENTRY_INVALID)
		return describe_invalid_entry(text);

	for (const Entry *other = entries; other < entry; other++)
	{
		if (other->port == entry->port && same_host(other->host, entry->host))
			return psprintf("Server \"%s\" is listed twice.",
							server_name(entry));
		if (other->node == entry->node)
			return psprintf("Node %d is given to both \"%s\" and \"%s\".",
							entry->node, server_name(other), server_name(entry));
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

/* Read on to the next entry that could mean this server. */
static bool
next_match(const char **cursor, Host host, int port, Entry *entry)
{
	while (at_entry(cursor) && read_entry(cursor, entry) == ENTRY_VALID)
	{
		if ((entry->port == port || entry->port == ANY_PORT) &&
			(same_host(entry->host, host) || short_for(entry->host, host) ||
			 short_for(host, entry->host)))
			return true;
	}
	return false;
}

/* Of two matches, is the first as close in both its name and its port? */
static bool
as_close(const Entry *a, const Entry *b, Host host)
{
	return (same_host(a->host, host) || same_host(a->host, b->host)) &&
		   (a->port != ANY_PORT || b->port == ANY_PORT);
}

/* Look a server up in a map that has passed the check. */
NodeMapResult
node_map_find(const char *map, const char *host_name, int port, int32 *node)
{
	Host host = make_host(host_name, strlen(host_name));
	const char *cursor = map;
	Entry best;
	Entry entry;

	if (!next_match(&cursor, host, port, &best))
		return NODE_MAP_ABSENT;
	while (next_match(&cursor, host, port, &entry))
	{
		if (as_close(&entry, &best, host))
			best = entry;
	}

	/* Two entries can each be closer in one way, so compare with all again. */
	for (cursor = map; next_match(&cursor, host, port, &entry);)
	{
		if (!as_close(&best, &entry, host))
			return NODE_MAP_AMBIGUOUS;
	}

	*node = best.node;
	return NODE_MAP_FOUND;
}
