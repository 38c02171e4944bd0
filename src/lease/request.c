/*
 * request.c
 *		Reads and swaps, from whichever endpoint of the store answers.
 *
 * Endpoints are tried in turn, from the last that answered.  A swap that fails
 * here may have been applied, or may be applied later; one that succeeds may
 * have been sent more than once.  Callers must allow for both.
 */
#include "postgres.h"

#include "postmaster/interrupt.h"
#include "utils/memutils.h"

#include "base/clock.h"
#include "lease/options.h"
#include "lease/request.h"

/*
 * The timeout starts short, so that a member that hangs costs little, and
 * doubles while no member answers in time, so that a slow store still serves.
 */
#define FIRST_TIMEOUT_MS 1000
#define LAST_TIMEOUT_MS 8000

static int64 timeout_ms = FIRST_TIMEOUT_MS;
static int64 series_deadline_us; /* steady time, or 0 */
static int next_endpoint;

/* A swap if "old" is set, and otherwise a read. */
typedef struct Request
{
	const char *first;
	const char *second;
	List *items;

	const KeyValue *guard;
	const KeyValue *old;
	const char *value;
	bool swapped;
} Request;

/*
 * Start a series of requests.  They end at a time limit if it is not 0, and
 * otherwise when the worker is told to stop.
 */
void
request_begin_series(int64 time_limit_ms)
{
	series_deadline_us =
		time_limit_ms ? clock_steady_us() + time_limit_ms * US_PER_MS : 0;
}

/* Not called for each request: reads can be quick while writes are slow. */
void
request_series_succeeded(void)
{
	timeout_ms = FIRST_TIMEOUT_MS;
}

static bool
series_is_over(void)
{
	return series_deadline_us ? clock_steady_us() >= series_deadline_us
							  : ShutdownRequestPending;
}

/* Under a time limit, an attempt leaves time for the endpoints after it. */
static int64
attempt_deadline_us(bool is_last)
{
	int64 now_us = clock_steady_us();

	if (series_deadline_us == 0)
		return now_us + timeout_ms * US_PER_MS;
	if (is_last)
		return series_deadline_us;
	return Min(series_deadline_us, now_us + FIRST_TIMEOUT_MS * US_PER_MS);
}

static List *
copy_items(List *items)
{
	List *copies = NIL;
	ListCell *cell;

	foreach(cell, items)
	{
		const KeyValue *item = lfirst(cell);
		KeyValue *copy = palloc(sizeof(KeyValue));

		*copy = (KeyValue){pstrdup(item->key), pstrdup(item->value)};
		copies = lappend(copies, copy);
	}
	return copies;
}

/* Ask one endpoint.  Of all the memory that takes, only the outcome is kept. */
static void
ask(Request *request, Attempt *attempt)
{
	/* NOLINTNEXTLINE(bugprone-implicit-widening-of-multiplication-result) */
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "snowflake lease request",
							  ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	if (request->old != NULL)
		request->swapped = sf_store.swap(attempt, request->guard, request->old,
										 request->value);
	else
		sf_store.read(attempt, request->first, request->second);

	MemoryContextSwitchTo(caller);
	if (attempt_failed(attempt))
	{
		attempt->detail = pstrdup(attempt->detail);
		attempt->hint = pstrdup(attempt->hint);
	}
	else
		request->items = copy_items(attempt->items);
	MemoryContextDelete(context);
}

static void
raise_failure(const Attempt *attempt)
{
	const char *title = sf_store.title;

	if (attempt->failure == FAILURE_FULL)
		ereport(ERROR, errcode(ERRCODE_DISK_FULL), errmsg("%s is full", title),
				errdetail("%s", attempt->detail), errhint("%s", attempt->hint));
	if (attempt->failure == FAILURE_REFUSED)
		ereport(ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
				errmsg("%s refused the request", title),
				errdetail("%s", attempt->detail), errhint("%s", attempt->hint));
	if (attempt->failure == FAILURE_TOO_LARGE)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("reply from %s is too large", title),
				errdetail("%s", attempt->detail), errhint("%s", attempt->hint));
	ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
			errmsg("no endpoint of %s is working", title),
			errdetail("%s", attempt->detail), errhint("%s", attempt->hint));
}

static List *
require_endpoints(void)
{
	List *endpoints = options_endpoints();

	if (endpoints == NIL)
		ereport(ERROR, errcode(ERRCODE_CONFIG_FILE_ERROR),
				errmsg("no %s to lease a snowflake node from", sf_store.title),
				errdetail("snowflake_%s.endpoints is not set.", sf_store.name),
				errhint("As a superuser, with your own addresses: ALTER SYSTEM SET snowflake_%s.endpoints = '%s'; SELECT pg_reload_conf();",
						sf_store.name, sf_store.example_endpoints));
	return endpoints;
}

static void
run(Request *request)
{
	List *endpoints = require_endpoints();
	int count = list_length(endpoints);
	Attempt reported = {.failure = FAILURE_DOWN,
						.detail = "There was no time left to ask.",
						.hint = "Check that the store is healthy."};
	bool timed_out = false;

	for (int i = 0; i < count && !series_is_over(); i++)
	{
		Attempt attempt = {.endpoint =
							   list_nth(endpoints, next_endpoint % count),
						   .deadline_us = attempt_deadline_us(i == count - 1),
						   .interruptible = series_deadline_us == 0};

		ask(request, &attempt);
		if (!attempt_failed(&attempt))
			return;

		if (attempt.failure >= reported.failure)
			reported = attempt;
		timed_out |= attempt_time_left_ms(&attempt) == 0;
		next_endpoint = (next_endpoint + 1) % count;
	}

	if (timed_out)
		timeout_ms = Min(timeout_ms * 2, LAST_TIMEOUT_MS);
	raise_failure(&reported);
}

/* Returns a list of KeyValue. */
List *
request_read(const char *first, const char *second)
{
	Request request = {.first = first, .second = second};

	run(&request);
	return request.items;
}

bool
request_swap(const KeyValue *guard, const KeyValue *old, const char *value)
{
	Request request = {.guard = guard, .old = old, .value = value};

	run(&request);
	return request.swapped;
}
