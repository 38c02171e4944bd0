/*
 * state.c
 *		Shared memory, and what is done to all of its words at once.
 *
 * The first backend that needs the state creates it, whether or not the
 * library was preloaded.  It is lost at every restart, a crash included; the
 * reservation makes up for that.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/shmem.h"

#include "base/clock.h"
#include "base/compat.h"
#include "generator/state.h"
#include "generator/step.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared */
#define foreach_slot(tick, bits)                                              \
	for (int tick = 0; tick < NUM_TICK_LENGTHS; tick++)                       \
		for (int bits = 0; bits <= MAX_COUNTER_BITS; bits++)
/* NOLINTEND(bugprone-macro-parentheses) */

SharedState *sf_shared;

static shmem_request_hook_type prev_shmem_request_hook;

static void
request_shmem(void)
{
	if (prev_shmem_request_hook)
		prev_shmem_request_hook();
	RequestAddinShmemSpace(sizeof(SharedState));
}

void
state_init(void)
{
	if (process_shared_preload_libraries_in_progress)
		install_shmem_request_hook(request_shmem, &prev_shmem_request_hook);
}

static void
create_state(SharedState *state, uint64 nonce)
{
	memset(state, 0, sizeof(SharedState));
	foreach_slot(tick, bits)
	{
		pg_atomic_init_u64(&state->slots[tick][bits].word, 0);
		pg_atomic_init_u64(&state->slots[tick][bits].due_us, 0);
	}
	pg_atomic_init_u32(&state->generation, 0);
#if PG_VERSION_NUM >= 190000
	LWLockInitialize(&state->lock, LWLockNewTrancheId("snowflake"));
#else
	LWLockInitialize(&state->lock, LWLockNewTrancheId());
#endif
	state->nonce = nonce;
	pg_atomic_init_u32(&state->flush_ms, 0);
	state->lease.node = NO_NODE;
	node_shared_init(&state->node);
	pg_atomic_init_flag(&state->promotion_logged);
	pg_atomic_init_u64(&state->clock_offset_ms, 0);
	pg_atomic_init_u64(&state->episode, 0);
	pg_atomic_init_flag(&state->jump_logged);
	pg_atomic_init_u64(&state->counter_waits, 0);
	pg_atomic_init_u64(&state->clock_setbacks, 0);
}

void
state_attach(void)
{
	SharedState *state;
	uint64 nonce;
	bool found;

	if (sf_shared != NULL)
		return;

	/* Drawn first: an error below would leave the state half made. */
	if (!pg_strong_random(&nonce, sizeof(nonce)))
		elog(ERROR, "could not generate a random number");

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	state = ShmemInitStruct("snowflake", sizeof(SharedState), &found);
	if (!found)
		create_state(state, nonce);
	LWLockRelease(AddinShmemInitLock);

#if PG_VERSION_NUM < 190000
	LWLockRegisterTranche(state->lock.tranche, "snowflake");
#endif
	sf_shared = state;
}

/* The caller holds the lock.  This is a full memory barrier. */
void
state_revoke_windows(void)
{
	pg_atomic_fetch_add_u32(&sf_shared->generation, 1);
}

/* When the latest tick used in any layout began; 0 if there is none. */
int64
state_last_ms(void)
{
	int64 last_ms = 0;

	foreach_slot(tick, bits)
	{
		uint64 word = pg_atomic_read_u64(&sf_shared->slots[tick][bits].word);

		last_ms = Max(last_ms, word_tick(word, bits) * tick_length_ms(tick));
	}
	return last_ms;
}

/* Use up the ticks that begin before floor_ms.  The caller holds the lock. */
void
state_skip_to(int64 floor_ms)
{
	if (floor_ms <= 0)
		return;

	foreach_slot(tick, bits)
	{
		pg_atomic_uint64 *word = &sf_shared->slots[tick][bits].word;
		uint64 target = word_full(tick_at(tick, floor_ms - 1), bits);
		uint64 old = pg_atomic_read_u64(word);

		while (old < target &&
			   !pg_atomic_compare_exchange_u64(word, &old, target))
			;
	}
}

/*
 * Bring every word that is ahead of the clock back to it, but leave the ticks
 * before floor_ms used up.  The caller holds the lock.
 */
void
state_forget_lead(int64 floor_ms)
{
	foreach_slot(tick, bits)
	{
		pg_atomic_uint64 *word = &sf_shared->slots[tick][bits].word;
		uint64 old = pg_atomic_read_u64(word);
		uint64 target;

		/* Read the clock after the word, or we could undo a true tick. */
		do
		{
			int64 now_ms = clock_wall_ms();

			target = word_full(tick_at(tick, Max(now_ms, floor_ms - 1)), bits);
		} while (old > target &&
				 !pg_atomic_compare_exchange_u64(word, &old, target));
	}
}
