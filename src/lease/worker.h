/*
 * worker.h
 *		The background worker that keeps this server's lease.
 */
#ifndef SNOWFLAKE_LEASE_WORKER_H
#define SNOWFLAKE_LEASE_WORKER_H

extern PGDLLEXPORT void sf_lease_worker_main(Datum argument);

extern void worker_register(void);

#endif /* SNOWFLAKE_LEASE_WORKER_H */
