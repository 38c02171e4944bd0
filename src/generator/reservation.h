/*
 * reservation.h
 *		The durable promise that outlives shared memory.
 */
#ifndef SNOWFLAKE_RESERVATION_H
#define SNOWFLAKE_RESERVATION_H

#include "base/clock.h"

/* How far ahead a write reserves; so, how often a busy database flushes. */
#define RESERVATION_MS 1000

typedef struct ReservationStatus
{
	int64 last_ms;	/* the latest time that may have been issued, or 0 */
	int64 until_ms; /* what the record holds */
} ReservationStatus;

extern void reservation_require_primary(void);
extern bool reservation_cover(uint32 generation, const Instant *now,
							  int64 tick_ms, int64 *until_ms);
extern void reservation_advance(int64 floor_ms);
extern int64 reservation_reset(void);
extern ReservationStatus reservation_status(void);

#endif /* SNOWFLAKE_RESERVATION_H */
