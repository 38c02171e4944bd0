/*
 * fleet.c
 *		A fleet's keys in etcd, and their values.
 *
 *	<prefix>floor		a Unix time in ms, below which no range starts
 *	<prefix>nodes/<n>	a Claim, in JSON
 *
 * Every write is conditional on the values that it was worked out from, so a
 * stale read can waste a write but do no harm.  Revisions would not serve:
 * they start again after a wipe.
 *
 * The gateway ignores a field that it does not know.  Misspell "compare", and
 * the write is unconditional.
 */
#include "postgres.h"

#include "common/base64.h"
#include "nodes/pg_list.h"
#include "utils/json.h"

#include "base/unixtime.h"
#include "lease/etcd/fleet.h"
#include "lease/etcd/gateway.h"

/* No clock has read less since 1973: such a floor was written in seconds. */
#define MIN_FLOOR_MS INT64CONST(100000000000)

/* The casts here are for PostgreSQL 18, where the bytes became uint8. */
static char *
encode(const char *text)
{
	int length = (int) strlen(text);
	int size = pg_b64_enc_len(length);
	char *encoded = palloc0(size + 1);

	if (pg_b64_encode((const void *) text, length, encoded, size) < 0)
		elog(ERROR, "could not encode a request to etcd");
	return encoded;
}

/* What is not base64 of text comes out empty, which no key or value may be. */
static const char *
decode(const char *encoded)
{
	int length = (int) strlen(encoded);
	int size = pg_b64_dec_len(length);
	char *text = palloc0(size + 1);

	length = pg_b64_decode(encoded, length, (void *) text, size);
	return length == (int) strlen(text) ? text : "";
}

static char *
floor_key(const char *prefix)
{
	return encode(psprintf("%sfloor", prefix));
}

static char *
node_key(const char *prefix, int32 node)
{
	return encode(psprintf("%snodes/%d", prefix, node));
}

/* Takes only digits, and only a number that can be shown as a time. */
static bool
parse_number(const char *text, int64 *number)
{
	if (text == NULL || text[0] == '\0' ||
		text[strspn(text, "0123456789")] != '\0')
		return false;
	*number = strtoll(text, NULL, 10);
	return *number < END_TIMESTAMP_MS;
}

static bool
number_field(JsonbValue *object, const char *name, int64 *number)
{
	return parse_number(json_number(json_field(object, name)), number);
}

static bool
string_field(JsonbValue *object, const char *name, const char **string)
{
	*string = json_string(json_field(object, name));
	return *string != NULL;
}

static bool
parse_claim(const char *text, Claim *claim)
{
	JsonbValue *object = json_read(text);

	claim->released = json_is_true(json_field(object, "released"));
	return string_field(object, "host", &claim->server.host) &&
		   number_field(object, "port", &claim->server.port) &&
		   string_field(object, "data_directory", &claim->server.data_directory) &&
		   number_field(object, "from", &claim->from_ms) &&
		   number_field(object, "until", &claim->until_ms) &&
		   number_field(object, "inherited", &claim->inherited_ms) &&
		   string_field(object, "token", &claim->token) &&
		   number_field(object, "serial", &claim->serial);
}

static char *
quote(const char *text)
{
	StringInfoData quoted;

	initStringInfo(&quoted);
	escape_json(&quoted, text);
	return quoted.data;
}

static char *
format_claim(const Claim *claim)
{
	return psprintf("{\"host\":%s,\"port\":" INT64_FORMAT
					",\"data_directory\":%s,\"from\":" INT64_FORMAT
					",\"until\":" INT64_FORMAT ",\"inherited\":" INT64_FORMAT
					",\"released\":%s,\"token\":%s,\"serial\":" INT64_FORMAT "}",
					quote(claim->server.host), claim->server.port,
					quote(claim->server.data_directory), claim->from_ms,
					claim->until_ms, claim->inherited_ms,
					claim->released ? "true" : "false", quote(claim->token),
					claim->serial);
}

/* The key or the value of a pair, in base64.  etcd omits an empty one. */
static const char *
pair_part(JsonbValue *pair, const char *name)
{
	const char *encoded = json_string(json_field(pair, name));

	return encoded != NULL ? encoded : "";
}

/* The pairs that one request of a transaction found. */
static List *
pairs_found(JsonbValue *reply, int request)
{
	JsonbValue *response = json_element(json_field(reply, "responses"), request);
	JsonbValue *array =
		json_field(json_field(response, "response_range"), "kvs");
	JsonbValue *pair;
	List *pairs = NIL;

	while ((pair = json_element(array, list_length(pairs))) != NULL)
		pairs = lappend(pairs, pair);
	return pairs;
}

static void
read_floor(Fleet *fleet, JsonbValue *pair)
{
	int64 floor_ms;

	fleet->floor_encoded = pair_part(pair, "value");
	fleet->floor_state = ENTRY_UNREADABLE;
	if (parse_number(decode(fleet->floor_encoded), &floor_ms) &&
		(floor_ms == 0 || floor_ms >= MIN_FLOOR_MS))
	{
		fleet->floor_state = ENTRY_VALID;
		fleet->floor_ms = floor_ms;
	}
}

static void
read_entry(Fleet *fleet, JsonbValue *pair)
{
	const char *key = pair_part(pair, "key");
	const char *slash = strrchr(decode(key), '/');
	Entry entry = {.state = ENTRY_UNREADABLE,
				   .encoded = pair_part(pair, "value")};
	int64 node;
	Claim claim;

	/* Pass over what is not a node's: another prefix may lie within ours. */
	if (slash == NULL || !parse_number(slash + 1, &node) ||
		strcmp(key, node_key(fleet->prefix, (int32) node)) != 0)
		return;

	entry.node = (int32) node;
	if (parse_claim(decode(entry.encoded), &claim))
	{
		entry.state = ENTRY_VALID;
		entry.claim = claim;
	}
	fleet->entries[fleet->count++] = entry;
}

static int
compare_entries(const void *a, const void *b)
{
	return ((const Entry *) a)->node - ((const Entry *) b)->node;
}

static char *
node_range(const char *prefix, int32 node)
{
	if (node != ALL_NODES)
		return psprintf("{\"key\":\"%s\"}", node_key(prefix, node));

	/* "0" is the character after "/". */
	return psprintf("{\"key\":\"%s\",\"range_end\":\"%s\"}",
					encode(psprintf("%snodes/", prefix)),
					encode(psprintf("%snodes0", prefix)));
}

/* Read the floor, and the key of one node or of ALL_NODES. */
Fleet
fleet_read(const char *prefix, int32 node)
{
	JsonbValue *reply =
		gateway_txn(psprintf("{\"success\":[{\"request_range\":{\"key\":\"%s\"}},"
							 "{\"request_range\":%s}]}",
							 floor_key(prefix), node_range(prefix, node)));
	List *floors = pairs_found(reply, 0);
	List *pairs = pairs_found(reply, 1);
	Fleet fleet = {.prefix = prefix,
				   .entries = palloc(list_length(pairs) * sizeof(Entry))};
	ListCell *cell;

	if (floors != NIL)
		read_floor(&fleet, linitial(floors));
	foreach(cell, pairs)
		read_entry(&fleet, lfirst(cell));
	qsort(fleet.entries, fleet.count, sizeof(Entry), compare_entries);
	return fleet;
}

Entry
fleet_entry(const Fleet *fleet, int32 node)
{
	Entry absent = {.node = node};
	const Entry *found = bsearch(&absent, fleet->entries, fleet->count,
								 sizeof(Entry), compare_entries);

	return found != NULL ? *found : absent;
}

/* The condition that a key has this value, or none if it is NULL. */
static char *
unchanged(const char *key, const char *encoded)
{
	if (encoded == NULL)
		return psprintf("{\"key\":\"%s\",\"result\":\"EQUAL\",\"target\":\"CREATE\",\"create_revision\":\"0\"}",
						key);
	return psprintf("{\"key\":\"%s\",\"result\":\"EQUAL\",\"target\":\"VALUE\",\"value\":%s}",
					key, quote(encoded));
}

/*
 * Write a claim, if the node's key and the floor are as they were read.  Only
 * true is certain: after false or an error, the claim may have been written.
 */
bool
fleet_swap(const Fleet *fleet, const Entry *old, const Claim *claim)
{
	char *key = node_key(fleet->prefix, old->node);
	JsonbValue *reply = gateway_txn(
		psprintf("{\"compare\":[%s,%s],"
				 "\"success\":[{\"request_put\":{\"key\":\"%s\",\"value\":\"%s\"}}]}",
				 unchanged(floor_key(fleet->prefix), fleet->floor_encoded),
				 unchanged(key, old->encoded), key, encode(format_claim(claim))));

	return json_is_true(json_field(reply, "succeeded"));
}
