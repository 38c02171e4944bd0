/*
 * gateway.c
 *		Transactions through etcd's JSON gateway.
 *
 * Endpoints are tried in turn, from the last that answered.  A transaction
 * that fails here may have been applied, or may be applied later; one that
 * succeeds may have been sent more than once.  Callers must allow for both.
 */
#include "postgres.h"

#include "postmaster/interrupt.h"
#include "utils/json.h"
#include "utils/memutils.h"

#include "base/clock.h"
#include "lease/etcd/gateway.h"
#include "lease/etcd/http.h"
#include "lease/etcd/options.h"

/*
 * The timeout starts short, so that a member that hangs costs little, and
 * doubles while no member answers in time, so that a slow etcd still serves.
 */
#define FIRST_TIMEOUT_MS 1000
#define LAST_TIMEOUT_MS 8000

#define MAX_QUOTED_LENGTH 200

static int64 timeout_ms = FIRST_TIMEOUT_MS;
static int64 deadline_us; /* steady time, or 0 */
static int next_endpoint;
static char *token; /* or NULL */

/* What came of asking one endpoint. */
typedef struct Answer
{
	JsonbValue *reply; /* NULL on failure */
	HttpReply http;
} Answer;

/*
 * Start a series of transactions.  They end at a time limit if it is not 0,
 * and otherwise when the worker is told to stop.
 */
void
gateway_begin(int64 time_limit_ms)
{
	deadline_us =
		time_limit_ms ? clock_steady_us() + time_limit_ms * US_PER_MS : 0;
}

/* The whole series succeeded.  Reads can be quick while writes are slow. */
void
gateway_succeeded(void)
{
	timeout_ms = FIRST_TIMEOUT_MS;
}

void
gateway_forget_token(void)
{
	if (token != NULL)
		pfree(token);
	token = NULL;
}

/* How long the next request may take; 0 if it may not start. */
static int64
time_allowed_ms(void)
{
	int64 left_ms = (deadline_us - clock_steady_us()) / US_PER_MS;

	if (deadline_us == 0)
		return ShutdownRequestPending ? 0 : timeout_ms;
	return Max(0, Min(left_ms, FIRST_TIMEOUT_MS));
}

static Answer
post(const char *endpoint, const char *path, const char *body)
{
	HttpRequest request = {.url = psprintf("%s/v3/%s", endpoint, path),
						   .token = token,
						   .body = body,
						   .timeout_ms = time_allowed_ms(),
						   .interruptible = deadline_us == 0};
	Answer answer = {.http.body = "there was no time left to ask"};

	if (request.timeout_ms > 0)
		answer.http = http_post(&request);
	if (answer.http.status == 200)
		answer.reply = json_read(answer.http.body);

	/* etcd omits what is empty, so any other JSON would read as "no keys". */
	if (json_field(answer.reply, "header") == NULL)
		answer.reply = NULL;
	return answer;
}

/* Get a token, if etcd wants one.  On failure, sets *answer. */
static bool
authenticate(const char *endpoint, Answer *answer)
{
	StringInfoData request;
	char *granted;

	initStringInfo(&request);
	appendStringInfoString(&request, "{\"name\":");
	escape_json(&request, options.username);
	appendStringInfoString(&request, ",\"password\":");
	escape_json(&request, options_password());
	appendStringInfoChar(&request, '}');

	*answer = post(endpoint, "auth/authenticate", request.data);
	granted = json_string(json_field(answer->reply, "token"));
	answer->reply = NULL;

	/* Going on lets a fleet get its passwords before etcd demands them. */
	if (granted == NULL || strpbrk(granted, "\r\n") != NULL)
		return strstr(answer->http.body, "authentication is not enabled") !=
			   NULL;

	token = MemoryContextStrdup(TopMemoryContext, granted);
	return true;
}

static Answer
ask_once(const char *endpoint, const char *request)
{
	Answer answer;

	if (token == NULL && options.username[0] != '\0' &&
		!authenticate(endpoint, &answer))
		return answer;

	/* Whatever the failure: a token from before a wipe makes etcd hang. */
	answer = post(endpoint, "kv/txn", request);
	if (answer.reply == NULL)
		gateway_forget_token();
	return answer;
}

static Answer
ask(const char *endpoint, const char *request)
{
	bool old_token = token != NULL;
	Answer answer = ask_once(endpoint, request);

	/* Tokens expire, and any change to etcd's users can void them. */
	if (old_token && answer.http.status >= 400)
		answer = ask_once(endpoint, request);
	return answer;
}

static char *
describe_failure(const char *endpoint, const HttpReply *http)
{
	char *message;

	if (http->status == 0)
		return psprintf("Could not reach etcd at %s: %s.", endpoint, http->body);
	if (http->status == 200)
		return psprintf("The reply from %s is not one of etcd's.", endpoint);

	message = json_string(json_field(json_read(http->body), "message"));
	if (message == NULL)
		message = pnstrdup(http->body, strcspn(http->body, "\r\n"));
	return psprintf("etcd at %s answered with status %ld: %.*s.", endpoint,
					http->status, MAX_QUOTED_LENGTH, message);
}

static bool
is_refusal(const HttpReply *http)
{
	return http->status == 400 || http->status == 401 || http->status == 403;
}

/* Returns etcd's reply, or raises an error. */
JsonbValue *
gateway_txn(const char *request)
{
	List *endpoints = options_endpoints();
	const char *failure = NULL;
	bool refused = false;
	bool timed_out = false;

	if (endpoints == NIL)
		ereport(ERROR, errcode(ERRCODE_CONFIG_FILE_ERROR),
				errmsg("no etcd to lease a snowflake node from"),
				errdetail("snowflake_etcd.endpoints is not set."),
				errhint(
					"As a superuser, with your etcd's URL: ALTER SYSTEM SET snowflake_etcd.endpoints = 'http://etcd1:2379'; SELECT pg_reload_conf();"));

	for (int i = 0; i < list_length(endpoints); i++)
	{
		int index = next_endpoint % list_length(endpoints);
		const char *endpoint = list_nth(endpoints, index);
		Answer answer = ask(endpoint, request);

		if (answer.reply != NULL)
			return answer.reply;

		/* A member that refuses us says more than one that is down. */
		if (!refused)
			failure = describe_failure(endpoint, &answer.http);
		refused |= is_refusal(&answer.http);
		timed_out |= answer.http.timed_out;

		next_endpoint = index + 1;
		if (time_allowed_ms() == 0)
			break;
	}

	if (timed_out)
		timeout_ms = Min(timeout_ms * 2, LAST_TIMEOUT_MS);
	if (refused)
		ereport(ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
				errmsg("etcd refused the request"), errdetail("%s", failure),
				errhint("Check snowflake_etcd.username, password_file and cert_file, and that the user may read and write the keys under %s.",
						options.prefix));
	ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
			errmsg("no endpoint of etcd is working"), errdetail("%s", failure),
			errhint(
				"Check snowflake_etcd.endpoints, for https also ca_file, cert_file and key_file, and run: etcdctl endpoint health"));
}
