/*
 * http.h
 *		One HTTP request, with libcurl.
 */
#ifndef SNOWFLAKE_ETCD_HTTP_H
#define SNOWFLAKE_ETCD_HTTP_H

typedef struct HttpRequest
{
	const char *url;
	const char *token; /* for the Authorization header, or NULL */
	const char *body;
	int64 timeout_ms;
	bool interruptible; /* give up if the worker is told to stop? */
} HttpRequest;

typedef struct HttpReply
{
	long status; /* 0 if there was no answer */
	char *body;	 /* or why there was none */
	bool timed_out;
} HttpReply;

extern HttpReply http_post(const HttpRequest *request);

#endif /* SNOWFLAKE_ETCD_HTTP_H */
