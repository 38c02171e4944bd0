/*
 * session.h
 *		A session with one member of ZooKeeper, for the length of an attempt.
 */
#ifndef SNOWFLAKE_ZOOKEEPER_SESSION_H
#define SNOWFLAKE_ZOOKEEPER_SESSION_H

#include <zookeeper/zookeeper.h>

#include "lease/attempt.h"

/* Filled in during session_wait(). */
typedef struct Reply
{
	const char *path;
	int code; /* ZOK, or one of ZooKeeper's errors */

	const char *value; /* of session_get() */
	int32 version;
	List *children; /* of session_list(): their paths */
} Reply;

extern bool session_open(Attempt *attempt);
extern void session_close(void);
extern int64 session_id(void);
extern const struct ACL_vector *session_acl(void);

/* These queue a request.  ZooKeeper runs a session's requests in order. */
extern Reply *session_sync(const char *path);
extern Reply *session_get(const char *path);
extern Reply *session_list(const char *path);
extern Reply *session_create(const char *path, int mode);
extern Reply *session_multi(const char *path, const zoo_op_t *ops, int count);

extern bool session_wait(void);

#endif /* SNOWFLAKE_ZOOKEEPER_SESSION_H */
