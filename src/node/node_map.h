/*
 * node_map.h
 *		snowflake.node_map: host name and port to node.
 */
#ifndef SNOWFLAKE_NODE_MAP_H
#define SNOWFLAKE_NODE_MAP_H

typedef enum NodeMapResult
{
	NODE_MAP_FOUND,
	NODE_MAP_ABSENT,
	NODE_MAP_AMBIGUOUS
} NodeMapResult;

extern char *node_map_check(const char *map);
extern bool node_map_is_empty(const char *map);
extern NodeMapResult node_map_find(const char *map, const char *host_name,
								   int port, int32 *node);

#endif /* SNOWFLAKE_NODE_MAP_H */
