/*
 * node.h
 *		Which node this server's settings say it is.
 */
#ifndef SNOWFLAKE_NODE_H
#define SNOWFLAKE_NODE_H

#include "access/xlogdefs.h"

#define NO_NODE (-1)

typedef struct NodeChoice
{
	int32 node;			/* or NO_NODE */
	const char *source; /* as snowflake_status shows it, or NULL */
} NodeChoice;

extern bool node_from_settings(NodeChoice *choice, int elevel);
extern int32 node_require(void);
extern void node_warn_if_promoted(XLogRecPtr reserved_at);

#endif /* SNOWFLAKE_NODE_H */
