/*
 * fleet.h
 *		A fleet's keys in etcd, and their values.
 */
#ifndef SNOWFLAKE_ETCD_FLEET_H
#define SNOWFLAKE_ETCD_FLEET_H

#include "node/node.h"

#define ALL_NODES NO_NODE

/* What tells one server from another, and stays the same across a restart. */
typedef struct Server
{
	const char *host;
	int64 port;
	const char *data_directory;
} Server;

/* The value of a node's key. */
typedef struct Claim
{
	Server server;
	const char *token; /* random, and new each time that a worker starts */
	int64 serial;	   /* new at each write, so that no value comes twice */

	/* Earlier holders issued only below from_ms; all issue below until_ms. */
	int64 from_ms;
	int64 until_ms;

	/* The server's own earlier runs issued only below this. */
	int64 inherited_ms;

	bool released;
} Claim;

typedef enum EntryState
{
	ENTRY_ABSENT,
	ENTRY_VALID,
	ENTRY_UNREADABLE
} EntryState;

/* A node's key, as it was read. */
typedef struct Entry
{
	int32 node;
	EntryState state;
	const char *encoded; /* the value in base64; NULL if absent */
	Claim claim;		 /* zeroes unless valid */
} Entry;

/* Keys read at one revision. */
typedef struct Fleet
{
	const char *prefix;

	EntryState floor_state;
	const char *floor_encoded;
	int64 floor_ms;

	Entry *entries; /* in order of node */
	int count;
} Fleet;

extern Fleet fleet_read(const char *prefix, int32 node);
extern Entry fleet_entry(const Fleet *fleet, int32 node);
extern bool fleet_swap(const Fleet *fleet, const Entry *old, const Claim *claim);

#endif /* SNOWFLAKE_ETCD_FLEET_H */
