/*
 * store.h
 *		What the lease protocol needs of a store, such as etcd.
 *
 * A store reads keys, swaps a value if it is unchanged, and words its own
 * hints.  It knows nothing of nodes or ranges.  Each library is the protocol
 * linked with one store, which defines sf_store.
 */
#ifndef SNOWFLAKE_LEASE_STORE_H
#define SNOWFLAKE_LEASE_STORE_H

#include "lease/attempt.h"

typedef struct Store
{
	const char *name;  /* as in snowflake_<name>, and in node_source */
	const char *title; /* as a sentence has it */

	/*
	 * Settings.  The functions that check one explain a refusal with
	 * GUC_check_errdetail().  All but parse_endpoints may be NULL.
	 */
	const char *example_endpoints;
	bool (*parse_endpoints)(const char *text, List **endpoints);
	bool (*check_prefix)(const char *prefix);
	void (*define_settings)(void);
	void (*settings_changed)(void);

	/*
	 * Pass to attempt_found() those of these two keys that exist.  If the
	 * second ends in "/", it stands for all the keys directly under it.  The
	 * values should be current: a stale one cannot win a swap, but can make a
	 * holder think that it has lost its node.
	 */
	void (*read)(Attempt *attempt, const char *first, const char *second);

	/*
	 * Give old->key a new value, if at that instant it has old->value and the
	 * guard, unless NULL, has its value too.  Returns whether that is known to
	 * be done.  A swap that fails may have been applied, or may be later.
	 */
	bool (*swap)(Attempt *attempt, const KeyValue *guard, const KeyValue *old,
				 const char *value);

	/* Shell commands, for hints. */
	char *(*put_command)(const KeyValue *old, const char *value);
	char *(*delete_command)(const char *key);
	char *(*list_command)(const char *directory, const char *key_in_it);
} Store;

extern const Store sf_store;

#endif /* SNOWFLAKE_LEASE_STORE_H */
