/*
 * holder.h
 *		Holding a node: the rules that keep ranges apart.
 */
#ifndef SNOWFLAKE_LEASE_HOLDER_H
#define SNOWFLAKE_LEASE_HOLDER_H

#include "generator/lease.h"

/* A lease is renewed this many times in a horizon. */
#define RENEWALS_PER_HORIZON 10

extern const LeaseApi *sf_core;

extern void holder_init(void);
extern bool holder_read_settings(void);
extern bool holder_is_running_low(void);
extern bool holder_renew(void);
extern void holder_hand_over(void);
extern void holder_release(void);

#endif /* SNOWFLAKE_LEASE_HOLDER_H */
