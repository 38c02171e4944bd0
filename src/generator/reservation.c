/*
 * reservation.c
 *		The durable promise that outlives shared memory.
 *
 * Before a backend issues a tick, its database's record holds a later time,
 * and the WAL for that is flushed.  The record's mark tells three cases apart:
 *
 * Current: written since this server started.  The words know of all that was
 * issued under it.  Windows rely on it, so it may not be lowered.
 *
 * Superseded: the same, but snowflake_reset() has since revoked those windows.
 * It is overwritten at its next use, which drops any lead that it holds.
 *
 * Inherited: from before a restart, from a primary or from a dump.  Any tick
 * below it may have been issued, so the words must skip to it.
 *
 * We do not wait for synchronous standbys: a call never touches the network.
 * A commit does wait, and its WAL follows the record's.
 */
#include "postgres.h"

#include "access/xlog.h"

#include "generator/clock_watch.h"
#include "generator/promotion.h"
#include "generator/record.h"
#include "generator/reservation.h"
#include "generator/state.h"

/*
 * A record this near the clock is what an ordinary restart leaves.  We wait it
 * out, where skipping to it would start a lead.
 */
#define GRACE_MS (RESERVATION_MS * 3 / 2)

/*
 * On a disk this slow, much of a reservation is gone before it is durable, so
 * the next is made longer by as much.
 */
#define SLOW_FLUSH_MS (RESERVATION_MS / 4)
#define MAX_FLUSH_MS (RESERVATION_MS * INT64CONST(10))

/* A mark is a one bit, 46 bits of the nonce, and the count of resets. */
#define MARK_FLAG (UINT64CONST(1) << 62)
#define MARK_RESETS UINT64CONST(0xFFFF)

typedef struct Reservation
{
	Record record;
	bool current;		 /* is every copy? */
	int64 current_ms;	 /* the latest current copy, or 0 */
	int64 inherited_ms;	 /* the latest inherited copy, or 0 */
	int64 superseded_ms; /* the latest superseded copy, or 0 */
} Reservation;

static int64
current_mark(void)
{
	return (int64) (MARK_FLAG |
					(sf_shared->nonce & (MARK_FLAG - 1) & ~MARK_RESETS) |
					sf_shared->resets);
}

/* Read the record, and hold the shared lock until close_reservation(). */
static void
open_reservation(Reservation *res)
{
	state_attach();
	*res = (Reservation){.current = true};
	record_open(&res->record, &sf_shared->lock);

	for (int i = 0; i < RECORD_COPIES; i++)
	{
		RecordValue value = res->record.values[i];
		uint64 difference = value.mark ^ current_mark();
		int64 *latest = difference == 0				? &res->current_ms
						: difference <= MARK_RESETS ? &res->superseded_ms
													: &res->inherited_ms;

		/* setval() can have stored anything. */
		*latest = Max(*latest, Min(value.until_ms, END_TIMESTAMP_MS - 1));
		res->current &= difference == 0;
	}
}

static void
close_reservation(Reservation *res)
{
	record_close(&res->record, &sf_shared->lock);
}

/* Needed even if another backend wrote it: that one may not have flushed. */
static void
close_and_flush(Reservation *res)
{
	close_reservation(res);
	XLogFlush(res->record.lsn);
}

/* Reserve up to until_ms, and in any case all that has been issued. */
static void
write_reservation(Reservation *res, int64 until_ms)
{
	int64 last_ms = state_last_ms();

	if (last_ms > 0)
		until_ms = Max(until_ms, last_ms + 1);
	res->current_ms = Max(res->current_ms, until_ms);
	record_write(&res->record, (RecordValue){res->current_ms, current_mark()});
}

static bool
within_grace(int64 until_ms, const Instant *now)
{
	return until_ms > now->wall_ms && until_ms - now->wall_ms <= GRACE_MS;
}

/* Make the words, and the record, reach floor_ms and what was inherited. */
static void
skip_to(Reservation *res, const Instant *now, int64 floor_ms)
{
	floor_ms = Max(floor_ms, res->inherited_ms);
	state_skip_to(floor_ms);
	clock_expect(now, floor_ms);
	write_reservation(res, floor_ms);
}

/*
 * Open the record, having waited out what an ordinary restart left in it.  We
 * wait once only: the clock may be frozen.
 */
static void
open_after_grace(Reservation *res, Instant *now)
{
	open_reservation(res);
	*now = clock_now();
	if (!within_grace(res->inherited_ms, now))
		return;

	close_reservation(res);
	clock_sleep_until(now->steady_us +
					  (res->inherited_ms * US_PER_MS - now->wall_us));
	open_reservation(res);
	*now = clock_now();
}

static void
note_flush_time(int64 ms)
{
	pg_atomic_write_u32(&sf_shared->flush_ms,
						ms < SLOW_FLUSH_MS ? 0 : Min(ms, MAX_FLUSH_MS));
}

void
reservation_require_primary(void)
{
	if (RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				errmsg("cannot issue or reserve snowflake IDs during recovery"),
				errhint("Connect to the primary, or promote this standby."));
}

/*
 * Durably reserve the tick that begins at tick_ms, and set *until_ms to the
 * end of the reservation.  The caller chose that tick from readings taken
 * under the given generation.  Returns false if they are out of date.
 */
bool
reservation_cover(uint32 generation, const Instant *reading, int64 tick_ms,
				  int64 *until_ms)
{
	Reservation res;
	Instant now;
	XLogRecPtr previous_lsn;
	int64 step_ms = 0;
	bool covered = false;

	open_after_grace(&res, &now);
	previous_lsn = res.record.lsn;

	if (res.inherited_ms > 0)
		skip_to(&res, &now, 0);
	else if (generation == state_generation())
	{
		step_ms = clock_accept(reading);
		if (!res.current || tick_ms >= res.current_ms)
			write_reservation(&res,
							  tick_ms + RESERVATION_MS +
								  pg_atomic_read_u32(&sf_shared->flush_ms));
		covered = true;
	}
	close_and_flush(&res);

	if (res.record.lsn != previous_lsn)
		note_flush_time((clock_steady_us() - now.steady_us) / US_PER_MS);
	if (step_ms > 0)
		clock_log_step_forward(step_ms);
	if (!res.current)
		promotion_warn_of_node(previous_lsn);

	*until_ms = res.current_ms;
	return covered;
}

/*
 * Durably use up every tick that begins before floor_ms.  Windows are revoked
 * for the sake of CREATE EXTENSION: some may rest on a dropped record.
 */
void
reservation_advance(int64 floor_ms)
{
	Reservation res;
	Instant now;

	reservation_require_primary();
	open_after_grace(&res, &now);
	state_revoke_windows();
	skip_to(&res, &now, floor_ms);
	close_and_flush(&res);
}

/* How late an ID can be, given a record that is not current. */
static int64
last_ms_under(int64 until_ms, const Instant *now)
{
	return within_grace(until_ms, now) ? now->wall_ms : until_ms - 1;
}

/* Forget the lead over the clock, and return how large it was. */
int64
reservation_reset(void)
{
	Reservation res;
	Instant now;
	int64 last_ms;
	int64 recorded_ms;

	reservation_require_primary();
	open_after_grace(&res, &now);
	last_ms = state_last_ms();
	now = clock_now();
	recorded_ms =
		Max(res.inherited_ms - 1, last_ms_under(res.superseded_ms, &now));

	/* Ticks before a lease are another server's, lead or no lead. */
	state_forget_lead(sf_shared->lease.from_ms);
	state_skip_to(Min(res.inherited_ms, now.wall_ms + 1));
	state_revoke_windows();
	clock_forget_history(&now);
	clock_expect(&now, sf_shared->lease.from_ms);

	sf_shared->resets++;
	res.current_ms = 0;
	write_reservation(&res, 0);
	close_and_flush(&res);

	return Max(0, Max(last_ms, recorded_ms) - now.wall_ms);
}

/* Changes nothing, so it works on a standby. */
ReservationStatus
reservation_status(void)
{
	Reservation res;
	Instant now;
	int64 last_ms;
	int64 recorded_ms;

	open_reservation(&res);
	close_reservation(&res);
	last_ms = state_last_ms();
	now = clock_now();
	recorded_ms = last_ms_under(res.inherited_ms, &now);

	return (ReservationStatus){Max(last_ms, recorded_ms),
							   Max(res.current_ms,
								   Max(res.inherited_ms, res.superseded_ms))};
}
