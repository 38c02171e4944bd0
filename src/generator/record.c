/*
 * record.c
 *		The pages on which a database keeps its reservation.
 *
 * The record is the tuple of a sequence: last_value holds the time and log_cnt
 * the mark.  A sequence, because it is updated in place whatever becomes of
 * the transaction, and because streaming, pg_rewind, pg_upgrade and pg_dump
 * all carry it.  We write the page ourselves, because setval() takes a
 * transaction ID, is refused in read-only transactions and parallel workers,
 * and leaves its WAL unflushed until commit.
 *
 * There are two copies.  Dumps carry "dumped_reservation", so a restore calls
 * setval() on it, perhaps with an older time.  They leave "reservation" alone,
 * and the reader takes the later of the two.
 */
#include "postgres.h"

#include "access/generic_xlog.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/namespace.h"
#include "commands/sequence.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "generator/record.h"

#define RECORD_SCHEMA "snowflake_internal"

/* As nextval() takes: it conflicts only with DDL on the sequence. */
#define RECORD_LOCKMODE RowExclusiveLock

static const char *const copy_names[RECORD_COPIES] = {"reservation",
													  "dumped_reservation"};

/*
 * Needs no privilege.  The lookup is repeated if the extension was dropped,
 * and perhaps created again, while we waited for the lock.
 */
static Relation
open_copy(const char *name)
{
	for (;;)
	{
		Oid relid =
			get_relname_relid(name, get_namespace_oid(RECORD_SCHEMA, true));
		Relation relation;

		if (get_rel_relkind(relid) != RELKIND_SEQUENCE)
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
					errmsg("sequence %s.%s, which holds the snowflake reservation, does not exist",
						   RECORD_SCHEMA, name),
					errhint(
						"If it was renamed, rename it back. If the extension was dropped, run: CREATE EXTENSION snowflake;"));

		relation = try_relation_open(relid, RECORD_LOCKMODE);
		if (relation != NULL)
			return relation;
	}
}

static Form_pg_sequence_data
page_tuple(Page page)
{
	HeapTupleHeader header =
		(HeapTupleHeader) PageGetItem(page,
									  PageGetItemId(page, FirstOffsetNumber));

	return (Form_pg_sequence_data) ((char *) header + header->t_hoff);
}

/*
 * Open, lock and read the record.  The given lock is taken after whatever can
 * wait for long, and before the buffer locks.
 */
void
record_open(Record *record, LWLock *lock)
{
	for (int i = 0; i < RECORD_COPIES; i++)
	{
		record->relations[i] = open_copy(copy_names[i]);
		record->buffers[i] = ReadBuffer(record->relations[i], 0);
	}

	LWLockAcquire(lock, LW_EXCLUSIVE);

	record->lsn = InvalidXLogRecPtr;
	for (int i = 0; i < RECORD_COPIES; i++)
	{
		Page page = BufferGetPage(record->buffers[i]);

		LockBuffer(record->buffers[i], BUFFER_LOCK_EXCLUSIVE);
		record->values[i].until_ms = page_tuple(page)->last_value;
		record->values[i].mark = page_tuple(page)->log_cnt;
		record->lsn = Max(record->lsn, PageGetLSN(page));
	}
}

/* Write both copies at once.  They are durable once record->lsn is flushed. */
void
record_write(Record *record, RecordValue value)
{
	GenericXLogState *xlog = GenericXLogStart(record->relations[0]);

	for (int i = 0; i < RECORD_COPIES; i++)
	{
		Form_pg_sequence_data tuple =
			page_tuple(GenericXLogRegisterBuffer(xlog, record->buffers[i], 0));

		tuple->last_value = value.until_ms;
		tuple->log_cnt = value.mark;
		tuple->is_called = true;
		record->values[i] = value;
	}
	record->lsn = GenericXLogFinish(xlog);
}

/* No lock is kept until commit, so a long transaction holds up no DDL. */
void
record_close(Record *record, LWLock *lock)
{
	for (int i = 0; i < RECORD_COPIES; i++)
		UnlockReleaseBuffer(record->buffers[i]);
	LWLockRelease(lock);
	for (int i = 0; i < RECORD_COPIES; i++)
		relation_close(record->relations[i], RECORD_LOCKMODE);
}
