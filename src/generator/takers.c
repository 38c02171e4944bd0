/*
 * takers.c
 *		Which transactions have taken IDs.
 *
 * Before its first ID, a transaction writes its name and the ID's time into
 * its backend's slot.  So whoever reads a word and then the slots finds every
 * running transaction that got an ID from that word.  A slot is never cleared:
 * it counts for as long as its PGPROC is running the transaction that it names.
 *
 * A transaction that prepares leaves its backend, so it first takes a lock
 * whose tag holds the same time.  PostgreSQL keeps that lock until the
 * transaction ends, through restarts and promotions.
 */
#include "postgres.h"

#include "access/twophase.h"
#include "access/xact.h"
#include "storage/lock.h"

#include "generator/reservation.h"
#include "generator/state.h"

/*
 * The lock is of a type that SQL cannot take.  Its fields are the database,
 * the transaction, and the low 32 and high 16 bits of the time.
 */
#define PREPARED_LOCKTAG LOCKTAG_USERLOCK
#define PREPARED_LOCKMODE RowShareLock
#define PREPARED_MAX_MS ((INT64CONST(1) << 48) - 1)

TakerNote sf_taker_note = {InvalidLocalTransactionId, PG_INT64_MAX};

static TakerSlot *
slot_of(const PGPROC *proc)
{
	Assert(proc - ProcGlobal->allProcs < MaxBackends);
	return &sf_shared->takers[proc - ProcGlobal->allProcs];
}

/* The caller holds the slot's mutex. */
static bool
slot_is_live(const TakerSlot *slot, const volatile PGPROC *proc)
{
	return slot->lxid != InvalidLocalTransactionId &&
		   slot->lxid == proc_lxid(proc) && slot->pid == proc->pid;
}

/* Has the process's transaction taken an ID?  If so, set *taker. */
static bool
read_slot(const PGPROC *proc, Taker *taker)
{
	TakerSlot *slot = slot_of(proc);
	bool live;

	SpinLockAcquire(&slot->mutex);
	live = slot_is_live(slot, proc);
	*taker = (Taker){.pid = slot->pid, .since_ms = slot->since_ms};
	SpinLockRelease(&slot->mutex);
	return live;
}

/* A parallel worker's IDs belong to its leader's transaction. */
void
takers_publish(int64 time_ms)
{
	PGPROC *leader = MyProc->lockGroupLeader ? MyProc->lockGroupLeader : MyProc;
	TakerSlot *slot = slot_of(leader);

	SpinLockAcquire(&slot->mutex);
	if (!slot_is_live(slot, leader) || time_ms < slot->since_ms)
	{
		slot->pid = leader->pid;
		slot->lxid = proc_lxid(leader);
		slot->since_ms = time_ms;
	}
	SpinLockRelease(&slot->mutex);

	sf_taker_note = (TakerNote){proc_lxid(MyProc), time_ms};
}

static void
lock_for_prepare(const Taker *taker)
{
	uint64 since_ms = Min(taker->since_ms, PREPARED_MAX_MS);
	LOCKTAG tag = {.locktag_field1 = MyDatabaseId,
				   .locktag_field2 = GetTopTransactionId(),
				   .locktag_field3 = (uint32) since_ms,
				   .locktag_field4 = (uint16) (since_ms >> 32),
				   .locktag_type = PREPARED_LOCKTAG,
				   .locktag_lockmethodid = USER_LOCKMETHOD};

	(void) LockAcquire(&tag, PREPARED_LOCKMODE, false, false);
}

static List *
append_taker(List *takers, Taker taker)
{
	return lappend(takers, memcpy(palloc(sizeof(Taker)), &taker, sizeof(Taker)));
}

static List *
append_prepared(List *takers)
{
	LockData *locks = GetLockStatusData();

	for (int i = 0; i < locks->nelements; i++)
	{
		const LOCKTAG *tag = &locks->locks[i].locktag;
		int64 since_ms = (int64) tag->locktag_field4 << 32 | tag->locktag_field3;

		if (tag->locktag_type == PREPARED_LOCKTAG &&
			tag->locktag_field1 == MyDatabaseId &&
			locks->locks[i].holdMask == LOCKBIT_ON(PREPARED_LOCKMODE))
			takers =
				append_taker(takers, (Taker){0, tag->locktag_field2, since_ms});
	}
	pfree(locks->locks);
	pfree(locks);
	return takers;
}

/*
 * A list of Taker.  A transaction that is not in it, but took an ID before the
 * call, has ended in the eyes of any snapshot taken after the call.
 */
List *
takers_in_database(void)
{
	List *takers = NIL;

	state_attach();
	pg_memory_barrier();

	for (int i = 0; i < MaxBackends; i++)
	{
		const PGPROC *proc = &ProcGlobal->allProcs[i];
		Taker taker;

		if (proc->databaseId == MyDatabaseId && read_slot(proc, &taker))
			takers = append_taker(takers, taker);
	}

	/* Locks last, so as not to miss a transaction that is just preparing. */
	return max_prepared_xacts > 0 ? append_prepared(takers) : takers;
}

static bool
this_transaction_took_ids(Taker *taker)
{
	/* Our parallel workers may have used the state, though we have not. */
	if (sf_shared == NULL && MyProc->lockGroupLeader == NULL)
		return false;

	state_attach();
	return read_slot(MyProc, taker);
}

/* If so, it waits for a later position than any reservation that it used. */
static bool
commit_waits_by_itself(void)
{
	return TransactionIdIsValid(GetTopTransactionIdIfAny()) &&
		   XactLastRecEnd != InvalidXLogRecPtr;
}

static void
on_transaction_event(XactEvent event, void *arg)
{
	Taker taker;

	if (event == XACT_EVENT_PRE_PREPARE && this_transaction_took_ids(&taker))
		lock_for_prepare(&taker);

	if (event == XACT_EVENT_PRE_COMMIT && reservation_needs_standbys() &&
		!commit_waits_by_itself() && this_transaction_took_ids(&taker))
		reservation_wait_for_standbys();
}

void
takers_init(void)
{
	RegisterXactCallback(on_transaction_event, NULL);
}
