/*
 * clock_watch.h
 *		Noticing and logging steps of the wall clock.
 */
#ifndef SNOWFLAKE_CLOCK_WATCH_H
#define SNOWFLAKE_CLOCK_WATCH_H

#include "base/clock.h"

extern bool clock_has_jumped(const Instant *now);
extern void clock_refuse_jump(const Instant *now);
extern int64 clock_accept(const Instant *now);
extern void clock_log_step_forward(int64 step_ms);
extern void clock_expect(const Instant *now, int64 time_ms);
extern void clock_forget_history(const Instant *now);

extern void clock_note_behind(const Instant *now, int64 tick_ms);
extern bool clock_note_issued(const Instant *now, int64 tick_ms);

#endif /* SNOWFLAKE_CLOCK_WATCH_H */
