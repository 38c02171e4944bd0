/*
 * request.h
 *		Reads and swaps, from whichever endpoint of the store answers.
 */
#ifndef SNOWFLAKE_LEASE_REQUEST_H
#define SNOWFLAKE_LEASE_REQUEST_H

#include "lease/store.h"

extern void request_begin_series(int64 time_limit_ms);
extern void request_series_succeeded(void);

/* As in store.h, but a failure is raised as an error. */
extern List *request_read(const char *first, const char *second);
extern bool request_swap(const KeyValue *guard, const KeyValue *old,
						 const char *value);

#endif /* SNOWFLAKE_LEASE_REQUEST_H */
