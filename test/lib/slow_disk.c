/*
 * slow_disk.c
 *		For LD_PRELOAD: every WAL flush takes longer than a reservation lasts.
 */
#include <unistd.h>

int
fdatasync(int fildes)
{
	usleep(1050000);
	return fsync(fildes);
}
