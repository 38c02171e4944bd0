/*
 * worker.h
 *		The background worker that keeps this server's lease.
 */
#ifndef SNOWFLAKE_ETCD_WORKER_H
#define SNOWFLAKE_ETCD_WORKER_H

extern PGDLLEXPORT void sf_etcd_worker_main(Datum argument);

extern void worker_register(void);

#endif /* SNOWFLAKE_ETCD_WORKER_H */
