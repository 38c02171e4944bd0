/*
 * attempt.c
 *		One request to one endpoint of the store: its limits and its outcome.
 *
 * A store calls these functions while it reads or swaps.  It need free no
 * memory: each attempt runs in a context of its own.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "postmaster/interrupt.h"
#include "storage/latch.h"
#include "utils/wait_event.h"

#include "base/clock.h"
#include "lease/options.h"
#include "lease/store.h"

/* More than a lease with the longest host name and data path. */
#define MAX_VALUE_LENGTH 8192

/* How much longer the store may wait; 0 if it must give up. */
int64
attempt_time_left_ms(const Attempt *attempt)
{
	int64 left_us = attempt->deadline_us - clock_steady_us();

	if (left_us <= 0 || (attempt->interruptible && ShutdownRequestPending))
		return 0;
	return left_us / US_PER_MS + 1;
}

/* Wait for WL_SOCKET_ events.  Returns those that came, or 0 to give up. */
int
attempt_wait(const Attempt *attempt, pgsocket socket, int events)
{
	int64 left_ms;
	int ready = 0;

	while ((ready & events) == 0 && (left_ms = attempt_time_left_ms(attempt)) > 0)
	{
		ready = WaitLatchOrSocket(MyLatch,
								  events | WL_LATCH_SET | WL_TIMEOUT |
									  WL_EXIT_ON_PM_DEATH,
								  socket, (long) left_ms, PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
	}
	return ready & events;
}

/*
 * Record a key that a read found, and return its value as recorded.  One that
 * is too long, or is not text, becomes empty: neither a lease nor a floor.
 */
const char *
attempt_found(Attempt *attempt, const char *key, const char *value, int length)
{
	KeyValue *item;

	if (length <= 0 || length > MAX_VALUE_LENGTH || memchr(value, '\0', length))
		length = 0;

	attempt->size += strlen(key) + length;
	if (attempt->size > MAX_READ_SIZE ||
		list_length(attempt->items) >= MAX_READ_KEYS)
		attempt_fail_too_large(attempt);
	if (attempt_failed(attempt))
		return "";

	item = palloc(sizeof(KeyValue));
	*item = (KeyValue){pstrdup(key), length > 0 ? pnstrdup(value, length) : ""};
	attempt->items = lappend(attempt->items, item);
	return item->value;
}

/* Only the first failure is kept: any others follow from it. */
void
attempt_fail(Attempt *attempt, Failure failure, const char *detail,
			 const char *hint)
{
	if (attempt_failed(attempt))
		return;
	attempt->failure = failure;
	attempt->detail = detail;
	attempt->hint = hint;
}

void
attempt_fail_too_large(Attempt *attempt)
{
	if (attempt_failed(attempt))
		return;
	attempt_fail(attempt, FAILURE_TOO_LARGE,
				 psprintf("The reply from %s is larger than %d MB, or holds more than %d keys would.",
						  attempt->endpoint, MAX_READ_MB, MAX_READ_KEYS),
				 psprintf("Check snowflake_%s.endpoints, and that nothing but leases is kept under %snodes/.",
						  sf_store.name, sf_options.prefix));
}
