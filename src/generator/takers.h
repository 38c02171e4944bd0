/*
 * takers.h
 *		Which transactions have taken IDs.
 */
#ifndef SNOWFLAKE_TAKERS_H
#define SNOWFLAKE_TAKERS_H

#include "nodes/pg_list.h"
#include "storage/spin.h"

#include "base/compat.h"
#include "generator/word_number.h"

/* In shared memory: the last transaction of one PGPROC that took an ID. */
typedef struct TakerSlot
{
	slock_t mutex;
	int pid;
	LocalTransactionId lxid;
	int count;				   /* of the words that it took IDs from */
	uint8 words[NUM_WORDS];	   /* their numbers */
	int64 since_ms[NUM_WORDS]; /* in the same order; see Taker */
} TakerSlot;

/* A transaction that took IDs from one word, and has not ended. */
typedef struct Taker
{
	int pid;		   /* 0 if it is prepared */
	TransactionId xid; /* only if it is prepared */
	int word;
	int64 since_ms; /* a time within the tick of its first ID, or before */
} Taker;

/* What this process last published for a word. */
typedef struct TakerNote
{
	LocalTransactionId lxid;
	int64 since_ms;
} TakerNote;

extern TakerNote sf_taker_notes[NUM_WORDS];

extern void takers_init(void);
extern void takers_publish(int word, int64 time_ms);
extern List *takers_in_database(void);
extern void takers_wait_at_commit(void);

/*
 * Call this before swapping in an ID, with a time within its tick.  That can be
 * earlier than the last time given, if a swap failed and the clock stepped back.
 */
static inline void
takers_join(const Layout *layout, int64 time_ms)
{
	const TakerNote *note = &sf_taker_notes[layout_word(layout)];

	if (unlikely(note->lxid != proc_lxid(MyProc) || time_ms < note->since_ms))
		takers_publish(layout_word(layout), time_ms);
}

#endif /* SNOWFLAKE_TAKERS_H */
