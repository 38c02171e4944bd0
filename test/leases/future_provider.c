/*
 * future_provider.c
 *		A provider of leases that was built for another version of LeaseApi.
 */
#include "postgres.h"

#include "fmgr.h"

#include "generator/lease.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	LeaseRegister register_provider =
		(LeaseRegister) load_external_function("$libdir/snowflake",
											   "sf_lease_register", true, NULL);

	register_provider(LEASE_API_VERSION + 1, "future");
}
