/*
 * clock_watch.c
 *		Noticing and logging steps of the wall clock.
 *
 * Forward.  The wall clock minus the steady clock is constant until someone
 * sets the time.  clock_offset_ms is the largest such offset that IDs have
 * been issued under, or 0 before the first, and a jump is measured from it.
 * Correcting a backward step only returns to that offset, so it is no jump.
 *
 * Backward.  An episode opens when the clock is found behind a word, and
 * closes when the clock has passed every tick that it was behind.  "episode"
 * holds the latest such tick's time, shifted left, and EPISODE_OPEN.  The time
 * stays after the close, so that a backend with stale readings cannot open the
 * same episode again.
 */
#include "postgres.h"

#include "generator/clock_watch.h"
#include "generator/state.h"
#include "node/settings.h"

#define EPISODE_OPEN 1
#define episode_ms(episode) ((int64) ((episode) >> 1))

/* A smaller step forward goes unlogged: a delayed reading looks the same. */
#define LOGGED_STEP_MS 1000

static int64
offset_of(const Instant *now, int64 wall_ms)
{
	return wall_ms - now->steady_us / US_PER_MS;
}

/* How far the clock is ahead of where it should be. */
static int64
step_forward_ms(const Instant *now)
{
	int64 offset_ms = (int64) pg_atomic_read_u64(&sf_shared->clock_offset_ms);

	return offset_ms == 0 ? 0 : offset_of(now, now->wall_ms) - offset_ms;
}

bool
clock_has_jumped(const Instant *now)
{
	return sf_settings.max_clock_jump > 0 &&
		   step_forward_ms(now) > sf_settings.max_clock_jump * MS_PER_SEC;
}

void
clock_log_step_forward(int64 step_ms)
{
	ereport(LOG,
			errmsg("snowflake: the clock stepped forward by %.3f seconds",
				   ms_to_seconds(step_ms)),
			errhidestmt(true));
}

/* Raise an error if the clock has jumped by more than the limit. */
void
clock_refuse_jump(const Instant *now)
{
	int64 step_ms = step_forward_ms(now);

	if (!clock_has_jumped(now))
		return;

	if (pg_atomic_test_set_flag(&sf_shared->jump_logged))
		clock_log_step_forward(step_ms);
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("clock has jumped forward by %.3f seconds",
				   ms_to_seconds(step_ms)),
			errdetail("It reads %s, and snowflake.max_clock_jump is %d seconds.",
					  iso8601_format(now->wall_ms), sf_settings.max_clock_jump),
			errhint(
				"Correct the clock. If it is right, run as a superuser: SELECT snowflake_reset();"));
}

static void
raise_offset(int64 offset_ms)
{
	int64 old_ms = (int64) pg_atomic_read_u64(&sf_shared->clock_offset_ms);

	Assert(state_is_locked());
	if (old_ms == 0 || offset_ms > old_ms)
		pg_atomic_write_u64(&sf_shared->clock_offset_ms, offset_ms);
}

/*
 * IDs are about to be issued by this clock.  Returns the size of a step that
 * is still to be logged, or 0.  Logging can block, so the caller does it after
 * releasing the lock.
 */
int64
clock_accept(const Instant *now)
{
	int64 step_ms = step_forward_ms(now);
	bool logged = !pg_atomic_unlocked_test_flag(&sf_shared->jump_logged);

	pg_atomic_clear_flag(&sf_shared->jump_logged);
	raise_offset(offset_of(now, now->wall_ms));
	return step_ms >= LOGGED_STEP_MS && !logged ? step_ms : 0;
}

/*
 * We have learnt of IDs up to time_ms.  If that is ahead of the clock, setting
 * the clock forward to match is no jump.
 */
void
clock_expect(const Instant *now, int64 time_ms)
{
	Assert(state_is_locked());
	if (time_ms > now->wall_ms)
		raise_offset(offset_of(now, time_ms));
}

/* Take the clock to be right as it stands. */
void
clock_forget_history(const Instant *now)
{
	Assert(state_is_locked());
	pg_atomic_write_u64(&sf_shared->clock_offset_ms,
						offset_of(now, now->wall_ms));
	pg_atomic_write_u64(&sf_shared->episode, 0);
}

/* The clock is behind the tick that begins at tick_ms. */
void
clock_note_behind(const Instant *now, int64 tick_ms)
{
	uint64 episode = pg_atomic_read_u64(&sf_shared->episode);

	do
	{
		if (tick_ms <= episode_ms(episode))
			return;
	} while (
		!pg_atomic_compare_exchange_u64(&sf_shared->episode, &episode,
										(uint64) tick_ms << 1 | EPISODE_OPEN));

	if (episode & EPISODE_OPEN)
		return;

	pg_atomic_fetch_add_u64(&sf_shared->clock_setbacks, 1);
	ereport(LOG,
			tick_ms > now->wall_ms
				? errmsg("snowflake: the clock is %.3f seconds behind the last ID",
						 ms_to_seconds(tick_ms - now->wall_ms))
				: errmsg("snowflake: the clock has stopped at %s",
						 iso8601_format(now->wall_ms)),
			errhidestmt(true));
}

/*
 * IDs were issued in the tick that begins at tick_ms.  Returns whether all is
 * well, that is, no episode is open.
 */
bool
clock_note_issued(const Instant *now, int64 tick_ms)
{
	uint64 episode;

	if (tick_ms > now->wall_ms)
	{
		clock_note_behind(now, tick_ms);
		return false;
	}

	episode = pg_atomic_read_u64(&sf_shared->episode);
	if (!(episode & EPISODE_OPEN))
		return true;
	if (tick_ms <= episode_ms(episode) ||
		!pg_atomic_compare_exchange_u64(&sf_shared->episode, &episode,
										episode - EPISODE_OPEN))
		return false;

	ereport(LOG, errmsg("snowflake: IDs carry the clock's time again"),
			errhidestmt(true));
	return true;
}
