/*
 * gateway.c
 *		A transaction through etcd's JSON gateway: authentication and failures.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "lease/etcd/gateway.h"
#include "lease/etcd/http.h"
#include "lease/options.h"

#define MAX_QUOTED_LENGTH 200

/* A key comes as an object of up to six fields. */
#define MAX_JSON_VALUES (MAX_READ_KEYS * 8)

static char *token; /* or NULL */

typedef struct Answer
{
	HttpReply http;
	JsonbValue *json; /* NULL if the body is not JSON */
} Answer;

void
gateway_forget_token(void)
{
	if (token != NULL)
		pfree(token);
	token = NULL;
}

/*
 * The parser takes hundreds of bytes for each value, however short, so count
 * them first.  Each follows one of these characters, which base64 lacks.
 */
static bool
has_too_many_values(const char *json)
{
	int count = 0;

	for (; *json != '\0' && count <= MAX_JSON_VALUES; json++)
		count += *json == ',' || *json == '[' || *json == '{';
	return count > MAX_JSON_VALUES;
}

static Answer
post(const Attempt *attempt, const char *path, const char *body)
{
	Answer answer = {.http = http_post(attempt, path, token, body)};

	answer.http.too_large |= has_too_many_values(answer.http.body);
	if (answer.http.status != 0 && !answer.http.too_large)
		answer.json = json_read(answer.http.body);
	return answer;
}

/* etcd omits what is empty, so any other JSON would read as "no keys". */
static bool
succeeded(const Answer *answer)
{
	return answer->http.status == 200 &&
		   json_field(answer->json, "header") != NULL;
}

/* Get a token, if etcd wants one.  Returns whether to go on. */
static bool
authenticate(const Attempt *attempt, Answer *answer)
{
	char *granted;

	*answer = post(attempt, "/v3/auth/authenticate",
				   psprintf("{\"name\":%s,\"password\":%s}",
							json_quote(sf_options.username),
							json_quote(options_password())));
	granted = json_string(json_field(answer->json, "token"));

	/* Going on lets a fleet get its passwords before etcd demands them. */
	if (!succeeded(answer) || granted == NULL || strpbrk(granted, "\r\n"))
		return strstr(answer->http.body, "authentication is not enabled") !=
			   NULL;

	token = MemoryContextStrdup(TopMemoryContext, granted);
	return true;
}

static bool
transact(const Attempt *attempt, const char *request, Answer *answer)
{
	if (token == NULL && sf_options.username[0] != '\0' &&
		!authenticate(attempt, answer))
		return false;

	*answer = post(attempt, "/v3/kv/txn", request);
	if (succeeded(answer))
		return true;

	/* Whatever the failure: a token from before a wipe makes etcd hang. */
	gateway_forget_token();
	return false;
}

/* etcd, or whatever is at its address, has answered with an error. */
static void
report_status(Attempt *attempt, const Answer *answer)
{
	const char *body = answer->http.body;
	long status = answer->http.status;
	char *message = json_string(json_field(answer->json, "message"));
	char *detail;

	if (message == NULL)
		message = pnstrdup(body, Min(strcspn(body, "\r\n"), MAX_QUOTED_LENGTH));
	detail = psprintf("etcd at %s answered with status %ld: %.*s.",
					  attempt->endpoint, status, MAX_QUOTED_LENGTH, message);

	if (strstr(message, "database space exceeded") != NULL)
		attempt_fail(attempt, FAILURE_FULL, detail,
					 "Old revisions fill etcd unless it is started with --auto-compaction-retention=1h. To free the space, run: etcdctl compact --physical $(etcdctl endpoint status -w fields | awk '/Revision/ {print $3; exit}'); etcdctl defrag --cluster; etcdctl alarm disarm");
	else if (status == 400 || status == 401 || status == 403)
		attempt_fail(attempt, FAILURE_REFUSED, detail,
					 psprintf("Check snowflake_etcd.username, password_file and cert_file, and that the user may read and write the keys under %s.",
							  sf_options.prefix));
	else if (status == 404)
		attempt_fail(attempt, FAILURE_REFUSED, detail,
					 "Check that this is etcd's client port, and that its JSON gateway is on. If etcd is started with --config-file, add \"enable-grpc-gateway: true\" to that file.");
	else
		attempt_fail(attempt, FAILURE_DOWN, detail,
					 "See etcd's log, and run: etcdctl endpoint health");
}

static void
report_failure(Attempt *attempt, const Answer *answer)
{
	if (answer->http.too_large)
		attempt_fail_too_large(attempt);
	else if (answer->http.status == 0)
		attempt_fail(attempt, FAILURE_DOWN,
					 psprintf("Could not reach etcd at %s: %s.",
							  attempt->endpoint, answer->http.body),
					 "Check snowflake_etcd.endpoints, for https also ca_file, cert_file and key_file, and run: etcdctl endpoint health");
	else if (answer->http.status == 200)
		attempt_fail(attempt, FAILURE_DOWN,
					 psprintf("The reply from %s is not one of etcd's.",
							  attempt->endpoint),
					 "Point snowflake_etcd.endpoints at etcd's client port.");
	else
		report_status(attempt, answer);
}

/* Returns etcd's reply, or NULL if the attempt has failed. */
JsonbValue *
gateway_txn(Attempt *attempt, const char *request)
{
	bool old_token = token != NULL;
	Answer answer;
	bool done = transact(attempt, request, &answer);

	/* Tokens expire, and any change to etcd's users can void them. */
	if (!done && old_token && answer.http.status >= 400)
		done = transact(attempt, request, &answer);

	if (!done)
	{
		report_failure(attempt, &answer);
		return NULL;
	}
	return answer.json;
}
