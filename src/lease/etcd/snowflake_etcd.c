/*
 * snowflake_etcd.c
 *		Module load, for the library that leases this server's node from etcd.
 *
 * Backends run none of this library: a background worker talks to etcd, and
 * hands ranges to the core through LeaseApi.  Each file uses those below it.
 *
 *	worker.c	when to renew, and what to do with a failure
 *	holder.c	the rules that keep ranges apart
 *	choice.c	which node to ask for
 *	fleet.c		the keys and their values
 *	gateway.c	etcd's JSON gateway: endpoints and authentication
 *	http.c		one request, with libcurl
 *	json.c		reading JSON
 *	options.c	the settings
 */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"

#include "lease/etcd/holder.h"
#include "lease/etcd/options.h"
#include "lease/etcd/worker.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void);

const LeaseApi *core;

void
_PG_init(void)
{
	const LeaseApi *(*get_api)(void);

	if (!process_shared_preload_libraries_in_progress)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("snowflake_etcd must be loaded at server start"),
				errhint(
					"Add snowflake_etcd to shared_preload_libraries, and restart the server."));

	get_api = (const LeaseApi *(*) (void) )
		load_external_function("$libdir/snowflake", "sf_lease_api", true, NULL);
	core = get_api();
	core->require();

	options_init();

	/* The servers that pg_upgrade starts issue no IDs. */
	if (!IsBinaryUpgrade)
		worker_register();
}
