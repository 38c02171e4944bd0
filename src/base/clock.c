/*
 * clock.c
 *		Reading time, and waiting.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/wait_event.h"

#include "base/clock.h"

Instant
clock_now(void)
{
	struct timespec wall = clock_read(CLOCK_REALTIME);

	return (Instant){timespec_us(wall), timespec_ms(wall), clock_steady_us()};
}

/*
 * Sleep until the steady clock reaches a deadline, and return its reading.
 * Answers to cancel and statement_timeout.  The caller must hold no lock.
 */
int64
clock_sleep_until(int64 steady_us)
{
	for (;;)
	{
		int64 now_us = clock_steady_us();
		int64 left_us = steady_us - now_us;

		CHECK_FOR_INTERRUPTS();
		if (left_us <= 0)
			return now_us;

		if (left_us > US_PER_MS)
		{
			(void) WaitLatch(MyLatch,
							 WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
							 left_us / US_PER_MS, PG_WAIT_EXTENSION);
			ResetLatch(MyLatch);
		}
		else
		{
			/* A latch counts whole milliseconds, and would miss a tick. */
			pgstat_report_wait_start(PG_WAIT_EXTENSION);
			pg_usleep(left_us);
			pgstat_report_wait_end();
		}
	}
}
