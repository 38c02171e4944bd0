/*
 * takers.h
 *		Which transactions have taken IDs.
 */
#ifndef SNOWFLAKE_TAKERS_H
#define SNOWFLAKE_TAKERS_H

#include "nodes/pg_list.h"
#include "storage/spin.h"

#include "base/compat.h"

/* In shared memory: the last transaction of one PGPROC that took an ID. */
typedef union TakerSlot
{
	struct
	{
		slock_t mutex;
		int pid;
		LocalTransactionId lxid;
		int64 since_ms;
	};
	char padding[PG_CACHE_LINE_SIZE];
} TakerSlot;

/* A transaction that took an ID, and has not ended. */
typedef struct Taker
{
	int pid;		   /* 0 if it is prepared */
	TransactionId xid; /* only if it is prepared */
	int64 since_ms;	   /* no tick of its IDs had ended by this time */
} Taker;

/* What this process last put in its slot. */
typedef struct TakerNote
{
	LocalTransactionId lxid;
	int64 since_ms;
} TakerNote;

extern TakerNote sf_taker_note;

extern void takers_init(void);
extern void takers_publish(int64 time_ms);
extern List *takers_in_database(void);

/* Call this before swapping in an ID whose tick has not ended at time_ms. */
static inline void
takers_join(int64 time_ms)
{
	if (unlikely(sf_taker_note.lxid != proc_lxid(MyProc) ||
				 time_ms < sf_taker_note.since_ms))
		takers_publish(time_ms);
}

#endif /* SNOWFLAKE_TAKERS_H */
