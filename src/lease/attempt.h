/*
 * attempt.h
 *		One request to one endpoint of the store: its limits and its outcome.
 */
#ifndef SNOWFLAKE_LEASE_ATTEMPT_H
#define SNOWFLAKE_LEASE_ATTEMPT_H

#include "nodes/pg_list.h"

/* A full fleet, with room for nodes that were once in use and for long paths. */
#define MAX_READ_KEYS 16384
#define MAX_READ_MB 16
#define MAX_READ_SIZE ((size_t) MAX_READ_MB * 1024 * 1024)

typedef struct KeyValue
{
	const char *key;
	const char *value; /* NULL if the key does not exist */
} KeyValue;

/* When several endpoints fail, the one latest in this list is reported. */
typedef enum Failure
{
	FAILURE_NONE,
	FAILURE_DOWN, /* no answer in time, or one that makes no sense */
	FAILURE_TOO_LARGE,
	FAILURE_REFUSED,
	FAILURE_FULL
} Failure;

typedef struct Attempt
{
	const char *endpoint;
	int64 deadline_us;	/* steady time */
	bool interruptible; /* give up if the worker is told to stop? */

	List *items; /* what a read found */
	size_t size; /* of those keys and values */

	Failure failure;
	const char *detail;
	const char *hint;
} Attempt;

extern int64 attempt_time_left_ms(const Attempt *attempt);
extern int attempt_wait(const Attempt *attempt, pgsocket socket, int events);
extern const char *attempt_found(Attempt *attempt, const char *key,
								 const char *value, int length);
extern void attempt_fail(Attempt *attempt, Failure failure, const char *detail,
						 const char *hint);
extern void attempt_fail_too_large(Attempt *attempt);

static inline bool
attempt_failed(const Attempt *attempt)
{
	return attempt->failure != FAILURE_NONE;
}

#endif /* SNOWFLAKE_LEASE_ATTEMPT_H */
