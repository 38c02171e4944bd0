/*
 * node.h
 *		Which node this server's settings say it is.
 */
#ifndef SNOWFLAKE_NODE_H
#define SNOWFLAKE_NODE_H

#include "port/atomics.h"

#define NO_NODE (-1)

typedef struct NodeChoice
{
	int32 node;			/* or NO_NODE */
	const char *source; /* as snowflake_status shows it, or NULL */
} NodeChoice;

/* The part of shared memory that belongs to node.c. */
typedef struct NodeShared
{
	pg_atomic_uint32 mapped_node; /* from the last valid map, or NO_NODE */
} NodeShared;

extern void node_shared_init(NodeShared *shared);
extern bool node_from_settings(NodeShared *shared, NodeChoice *choice,
							   int elevel);
extern int32 node_require(NodeShared *shared);

#endif /* SNOWFLAKE_NODE_H */
