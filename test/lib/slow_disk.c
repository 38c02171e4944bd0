/*
 * slow_disk.c
 *		For LD_PRELOAD: every WAL flush takes FLUSH_MS longer.
 */
#include <unistd.h>

/* By default, longer than a reservation lasts. */
#ifndef FLUSH_MS
#define FLUSH_MS 1050
#endif

int
fdatasync(int fildes)
{
	usleep(FLUSH_MS * 1000);
	return fsync(fildes);
}
