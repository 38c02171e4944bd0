/*
 * slow_disk.c
 *		For LD_PRELOAD: every WAL flush takes FLUSH_MS longer.  With
 *		LOG_FLUSHES, the server's log names the process that made it, and the
 *		real disk, whose pauses a test cannot bound, is left out.
 */
#include <stdio.h>
#include <unistd.h>

#ifndef FLUSH_MS
#define FLUSH_MS 20
#endif

int
fdatasync(int fildes)
{
	usleep(FLUSH_MS * 1000);
#ifdef LOG_FLUSHES
	dprintf(STDERR_FILENO, "flush by %d\n", (int) getpid());
	return 0;
#else
	return fsync(fildes);
#endif
}
