/*
 * store.c
 *		etcd as a store of leases.
 *
 * A read and a swap are each one transaction, which etcd orders with all
 * others.  Its gateway takes and gives keys and values in base64.
 *
 * The gateway ignores a field that it does not know.  Misspell "compare", and
 * the write is unconditional.
 */
#include "postgres.h"

#include "common/base64.h"
#include "common/string.h"
#include "utils/guc.h"
#include "utils/varlena.h"

#include "lease/etcd/gateway.h"
#include "lease/etcd/http.h"
#include "lease/options.h"
#include "lease/store.h"

static bool
is_endpoint(const char *url)
{
	const char *host;
	size_t length;

	if (strncmp(url, "http://", 7) != 0 && strncmp(url, "https://", 8) != 0)
		return false;
	host = strchr(url, '/') + 2;
	length = strspn(host, ALPHANUMERICS ".-_:[]");
	return length > 0 && strlen(url) <= MAX_ENDPOINT_LENGTH &&
		   (host[length] == '\0' || strcmp(host + length, "/") == 0);
}

/* Gives URLs with no trailing slash. */
static bool
parse_endpoints(const char *text, List **urls)
{
	bool valid = SplitGUCList(pstrdup(text), ',', urls) &&
				 list_length(*urls) <= MAX_ENDPOINTS;
	ListCell *cell;

	foreach(cell, *urls)
	{
		char *url = lfirst(cell);

		valid &= is_endpoint(url);
		if (pg_str_endswith(url, "/"))
			url[strlen(url) - 1] = '\0';
	}

	if (!valid)
		GUC_check_errdetail("It takes up to %d URLs of up to %d characters, with no user, password or path.",
							MAX_ENDPOINTS, MAX_ENDPOINT_LENGTH);
	return valid;
}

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

/* A pair's key or value.  Empty if etcd omits it, or it is not text. */
static const char *
decode_field(JsonbValue *pair, const char *name)
{
	JsonbValue *field = json_field(pair, name);
	char *text;
	int length;

	if (field == NULL || field->type != jbvString)
		return "";

	length = pg_b64_dec_len(field->val.string.len);
	text = palloc0(length + 1);
	length = pg_b64_decode(field->val.string.val, field->val.string.len,
						   (void *) text, length);
	return length == (int) strlen(text) ? text : "";
}

static char *
range_request(const char *key)
{
	char *end;

	if (!pg_str_endswith(key, "/"))
		return psprintf("{\"request_range\":{\"key\":\"%s\"}}", encode(key));

	end = pstrdup(key);
	end[strlen(end) - 1] = '/' + 1;
	return psprintf("{\"request_range\":{\"key\":\"%s\",\"range_end\":\"%s\"}}",
					encode(key), encode(end));
}

static void
record_pairs(Attempt *attempt, JsonbValue *response)
{
	JsonbValue *pairs =
		json_field(json_field(response, "response_range"), "kvs");
	JsonbValue *pair;

	for (int i = 0; (pair = json_element(pairs, i)) != NULL; i++)
	{
		const char *value = decode_field(pair, "value");

		attempt_found(attempt, decode_field(pair, "key"), value,
					  (int) strlen(value));
	}
}

static void
read_keys(Attempt *attempt, const char *first, const char *second)
{
	JsonbValue *reply = gateway_txn(attempt, psprintf("{\"success\":[%s,%s]}",
													  range_request(first),
													  range_request(second)));
	JsonbValue *responses = json_field(reply, "responses");

	record_pairs(attempt, json_element(responses, 0));
	record_pairs(attempt, json_element(responses, 1));
}

/* The condition that a key is as it was read. */
static char *
unchanged(const KeyValue *item)
{
	if (item->value == NULL)
		return psprintf("{\"key\":\"%s\",\"result\":\"EQUAL\",\"target\":\"CREATE\",\"create_revision\":\"0\"}",
						encode(item->key));
	return psprintf("{\"key\":\"%s\",\"result\":\"EQUAL\",\"target\":\"VALUE\",\"value\":\"%s\"}",
					encode(item->key), encode(item->value));
}

static bool
swap_value(Attempt *attempt, const KeyValue *guard, const KeyValue *old,
		   const char *value)
{
	char *conditions = unchanged(old);
	char *request;

	if (guard != NULL)
		conditions = psprintf("%s,%s", unchanged(guard), conditions);
	request =
		psprintf("{\"compare\":[%s],\"success\":[{\"request_put\":{\"key\":\"%s\",\"value\":\"%s\"}}]}",
				 conditions, encode(old->key), encode(value));
	return json_is_true(json_field(gateway_txn(attempt, request), "succeeded"));
}

static char *
put_command(const KeyValue *old, const char *value)
{
	return psprintf("etcdctl put %s %s", old->key, value);
}

static char *
delete_command(const char *key)
{
	return psprintf("etcdctl del %s", key);
}

static char *
list_command(const char *directory, const char *key)
{
	return psprintf("etcdctl get --prefix %s", directory);
}

const Store sf_store = {
	.name = "etcd",
	.title = "etcd",
	.example_endpoints = "http://etcd1:2379, http://etcd2:2379",
	.parse_endpoints = parse_endpoints,
	.define_settings = http_define_settings,
	.settings_changed = gateway_forget_token,
	.read = read_keys,
	.swap = swap_value,
	.put_command = put_command,
	.delete_command = delete_command,
	.list_command = list_command,
};
