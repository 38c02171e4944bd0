/*
 * segment.c
 *		One piece of shared memory, with or without preloading.
 *
 * A preloaded library gets its memory as the server starts.  Otherwise, the
 * first backend that needs it creates a dynamic segment.  The main segment's
 * spare room will not do: the lock table grows into it, and never shrinks.
 */
#include "postgres.h"

#include "storage/dsm.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "base/segment.h"

#if PG_VERSION_NUM >= 170000
#include "storage/dsm_registry.h"
#endif

static const Segment *segment;
static void *preloaded_address;

static shmem_request_hook_type prev_shmem_request_hook;
static shmem_startup_hook_type prev_shmem_startup_hook;

static void
request_at_start(void)
{
	if (prev_shmem_request_hook)
		prev_shmem_request_hook();
	RequestAddinShmemSpace(segment->size());
}

/* The postmaster runs this again after a crash. */
static void
create_at_start(void)
{
	bool found;

	if (prev_shmem_startup_hook)
		prev_shmem_startup_hook();

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	preloaded_address = ShmemInitStruct(segment->name, segment->size(), &found);
	if (!found)
		segment->create(preloaded_address);
	LWLockRelease(AddinShmemInitLock);
}

/* Call this from _PG_init(). */
void
segment_register(const Segment *description)
{
	segment = description;
	if (!process_shared_preload_libraries_in_progress)
		return;

	install_shmem_request_hook(request_at_start, &prev_shmem_request_hook);
	prev_shmem_startup_hook = shmem_startup_hook;
	shmem_startup_hook = create_at_start;
}

#if PG_VERSION_NUM >= 190000

static void
create_dynamic(void *address, void *arg)
{
	segment->create(address);
}

static void *
attach_dynamic(void)
{
	bool found;

	return GetNamedDSMSegment(segment->name, segment->size(), create_dynamic,
							  &found, NULL);
}

#elif PG_VERSION_NUM >= 170000

static void *
attach_dynamic(void)
{
	bool found;

	return GetNamedDSMSegment(segment->name, segment->size(), segment->create,
							  &found);
}

#else

static void
hint_at_preloading(void *arg)
{
	if (geterrcode() == ERRCODE_OUT_OF_MEMORY)
		errhint(
			"Add snowflake to shared_preload_libraries and restart the server, so that its shared memory is set aside at the start.");
}

/*
 * There is no registry of dynamic segments before 17, so the handle must be
 * kept in the main segment, which may not have even that much room.
 */
static void *
attach_dynamic(void)
{
	ErrorContextCallback hint = {error_context_stack, hint_at_preloading};
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
	dsm_handle *handle;
	dsm_segment *dsm;
	bool found;

	error_context_stack = &hint;
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	handle = ShmemInitStruct(segment->name, sizeof(dsm_handle), &found);
	if (!found)
		*handle = DSM_HANDLE_INVALID;

	if (*handle == DSM_HANDLE_INVALID)
	{
		dsm = dsm_create(segment->size(), 0);
		segment->create(dsm_segment_address(dsm));
		dsm_pin_segment(dsm);
		*handle = dsm_segment_handle(dsm);
	}
	else if ((dsm = dsm_attach(*handle)) == NULL)
		elog(ERROR, "could not map the shared memory of snowflake");

	dsm_pin_mapping(dsm);
	LWLockRelease(AddinShmemInitLock);
	error_context_stack = hint.previous;
	MemoryContextSwitchTo(caller);
	return dsm_segment_address(dsm);
}

#endif

/* Call this once in each process; the address is good until it exits. */
void *
segment_attach(void)
{
	return preloaded_address != NULL ? preloaded_address : attach_dynamic();
}
