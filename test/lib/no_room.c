/*
 * no_room.c
 *		For LOAD: take every spare byte of the main shared memory segment.
 */
#include "postgres.h"

#include "fmgr.h"
#include "storage/shmem.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	while (ShmemAllocNoError(1) != NULL)
		;
}
