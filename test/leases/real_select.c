/*
 * real_select.c
 *		Preloaded ahead of libfaketime, to keep it out of select().
 *
 * libfaketime stops faking while it is in select().  Before PostgreSQL 16 the
 * postmaster starts workers from a signal handler that interrupts select(), so
 * they would see the true time for as long as they live.
 */
#include <sys/select.h>

extern int __select(int count, fd_set *readable, fd_set *writable,
					fd_set *failed, struct timeval *timeout);

int
select(int count, fd_set *readable, fd_set *writable, fd_set *failed,
	   struct timeval *timeout)
{
	return __select(count, readable, writable, failed, timeout);
}
