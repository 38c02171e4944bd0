/*
 * http.h
 *		One HTTP request, with libcurl.
 */
#ifndef SNOWFLAKE_ETCD_HTTP_H
#define SNOWFLAKE_ETCD_HTTP_H

#include "lease/attempt.h"

typedef struct HttpReply
{
	long status; /* 0 if there was no answer */
	char *body;	 /* or why there was none */
	bool too_large;
} HttpReply;

extern void http_define_settings(void);
extern HttpReply http_post(const Attempt *attempt, const char *path,
						   const char *token, const char *body);

#endif /* SNOWFLAKE_ETCD_HTTP_H */
