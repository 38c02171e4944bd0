/*
 * last_write.h
 *		Which claim a restarted server may resume.
 */
#ifndef SNOWFLAKE_LEASE_LAST_WRITE_H
#define SNOWFLAKE_LEASE_LAST_WRITE_H

#include "lease/fleet.h"

extern void last_write_load(void);
extern bool last_write_includes(const Claim *claim);
extern void last_write_save(const Claim *old, const Claim *next);

#endif /* SNOWFLAKE_LEASE_LAST_WRITE_H */
