/*
 * options.h
 *		The settings that every store has.
 */
#ifndef SNOWFLAKE_LEASE_OPTIONS_H
#define SNOWFLAKE_LEASE_OPTIONS_H

#include "nodes/pg_list.h"

#define MAX_ENDPOINTS 16
#define MAX_ENDPOINT_LENGTH 300
#define MAX_PREFIX_LENGTH 100

#define DIGITS "0123456789"
#define ALPHANUMERICS                                                         \
	DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* A string that is not set is empty. */
typedef struct Options
{
	char *endpoints;
	char *prefix;
	char *nodes;
	int horizon; /* seconds */

	char *username;
	char *password_file;
} Options;

extern Options sf_options;

extern char *options_library(void);
extern void options_init(void);
extern void options_define_credential(const char *name,
									  const char *description, char **variable);
extern List *options_endpoints(void);
extern List *options_nodes(void);
extern int64 options_horizon_ms(void);
extern char *options_password(void);

#endif /* SNOWFLAKE_LEASE_OPTIONS_H */
