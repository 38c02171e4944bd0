/*
 * lease.c
 *		A node that is held for a range of ID time.
 *
 * The range is enforced on ticks, not on the clock.  Its start is enforced by
 * making the words skip to it, and its end by ending each window there.
 */
#include "postgres.h"

#include "clock_watch.h"
#include "state.h"

/* How long a call waits for a lease, and how often it looks. */
#define LEASE_WAIT_US (2 * USECS_PER_SEC)
#define LEASE_POLL_US (10 * US_PER_MS)

/* Set in the postmaster, and inherited. */
bool lease_required = false;

static Lease *
lock_lease(LWLockMode mode)
{
	state_attach();
	LWLockAcquire(&shared->lock, mode);
	return &shared->lease;
}

void
lease_read(Lease *lease)
{
	*lease = *lock_lease(LW_SHARED);
	LWLockRelease(&shared->lock);
}

static bool
covers(const Lease *lease, int32 wanted, int64 tick_ms)
{
	return lease->node != NO_NODE && tick_ms < lease->until_ms &&
		   (wanted == NO_NODE || wanted == lease->node);
}

/*
 * Get the node and the end of the lease that covers the tick beginning at
 * tick_ms.  Returns false after a wait, when the caller must start again.
 */
bool
lease_cover(int64 tick_ms, int32 *node, int64 *until_ms)
{
	int64 deadline_us = clock_steady_us() + LEASE_WAIT_US;
	NodeChoice wanted;
	Lease lease;

	(void) node_from_settings(&wanted, ERROR);
	lease_read(&lease);
	if (covers(&lease, wanted.node, tick_ms))
	{
		*node = lease.node;
		*until_ms = lease.until_ms;
		return true;
	}

	while (clock_sleep_until(clock_steady_us() + LEASE_POLL_US) < deadline_us)
	{
		lease_read(&lease);
		if (covers(&lease, wanted.node, tick_ms))
			return false;
	}

	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		lease.node == NO_NODE || tick_ms < lease.until_ms
			? errmsg("this server holds no lease on a snowflake node")
			: errmsg("this server's lease on snowflake node %d ended at %s",
					 lease.node, iso8601_format(lease.until_ms)),
		lease.detail[0] ? errdetail("%s", lease.detail) : 0,
		errhint("%s", lease.hint[0] ? lease.hint
									: "Try again, and see the server log."));
}

static void
api_require(void)
{
	lease_required = true;
}

static bool
api_wanted_node(int32 *node)
{
	NodeChoice choice;
	bool valid = node_from_settings(&choice, DEBUG1);

	*node = choice.node;
	return valid;
}

static int64
api_id_time_ms(void)
{
	Instant now = clock_now();
	int64 last_ms;

	state_attach();
	last_ms = state_last_ms();
	return clock_has_jumped(&now) ? -1 : Max(now.wall_ms, last_ms);
}

static void
api_open(int32 node, int64 from_ms, int64 until_ms)
{
	Lease *lease = lock_lease(LW_EXCLUSIVE);
	Instant now = clock_now();

	/* Skip first: a backend that sees the new generation sees these words. */
	state_skip_to(from_ms);
	clock_expect(&now, from_ms);
	*lease = (Lease){.node = node, .from_ms = from_ms, .until_ms = until_ms};
	state_revoke_windows();
	LWLockRelease(&shared->lock);
}

static void
api_extend(int64 until_ms)
{
	Lease *lease = lock_lease(LW_EXCLUSIVE);

	lease->until_ms = Max(lease->until_ms, until_ms);
	LWLockRelease(&shared->lock);
}

static int64
api_close(void)
{
	Lease *lease = lock_lease(LW_EXCLUSIVE);
	int64 last_ms;

	*lease = (Lease){.node = NO_NODE};
	state_revoke_windows();
	last_ms = state_last_ms();

	/* Use up the last tick, so that IDs ascend even if the next node is lower.
	 */
	state_skip_to(last_ms + 1);
	LWLockRelease(&shared->lock);
	return last_ms + 1;
}

static void
api_explain(const char *detail, const char *hint)
{
	Lease *lease = lock_lease(LW_EXCLUSIVE);

	strlcpy(lease->detail, detail, sizeof(lease->detail));
	strlcpy(lease->hint, hint, sizeof(lease->hint));
	LWLockRelease(&shared->lock);
}

const LeaseApi *
sf_lease_api(void)
{
	static const LeaseApi api = {.require = api_require,
								 .wanted_node = api_wanted_node,
								 .id_time_ms = api_id_time_ms,
								 .open = api_open,
								 .extend = api_extend,
								 .close = api_close,
								 .explain = api_explain};

	return &api;
}
