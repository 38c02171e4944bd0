/*
 * options.h
 *		The settings of snowflake_etcd.
 */
#ifndef SNOWFLAKE_ETCD_OPTIONS_H
#define SNOWFLAKE_ETCD_OPTIONS_H

#include "nodes/pg_list.h"

#define MAX_PREFIX_LENGTH 100

/* A string that is not set is empty. */
typedef struct Options
{
	char *endpoints;
	char *prefix;
	char *nodes;
	int horizon; /* seconds */

	char *ca_file;
	char *cert_file;
	char *key_file;
	char *username;
	char *password_file;
} Options;

extern Options options;

extern void options_init(void);
extern List *options_endpoints(void);
extern List *options_nodes(void);
extern int64 options_horizon_ms(void);
extern char *options_password(void);

#endif /* SNOWFLAKE_ETCD_OPTIONS_H */
