/*
 * address.h
 *		ZooKeeper's connection string, and the addresses of its hosts.
 */
#ifndef SNOWFLAKE_ZOOKEEPER_ADDRESS_H
#define SNOWFLAKE_ZOOKEEPER_ADDRESS_H

#include "lease/attempt.h"

extern bool address_is_path(const char *path);
extern const char *address_chroot(const char *text);
extern bool address_parse_endpoints(const char *text, List **endpoints);
extern List *address_resolve(Attempt *attempt);

#endif /* SNOWFLAKE_ZOOKEEPER_ADDRESS_H */
