/*
 * record.h
 *		The pages on which a database keeps its reservation.
 */
#ifndef SNOWFLAKE_RECORD_H
#define SNOWFLAKE_RECORD_H

#include "access/xlogdefs.h"
#include "storage/buf.h"
#include "storage/lwlock.h"
#include "utils/relcache.h"

#define RECORD_COPIES 2

typedef struct RecordValue
{
	int64 until_ms; /* every tick issued begins before this */
	int64 mark;		/* who wrote it; setval() leaves 0 */
} RecordValue;

/* The record, while it is open and locked. */
typedef struct Record
{
	RecordValue values[RECORD_COPIES];
	XLogRecPtr lsn; /* of the latest write */
	Relation relations[RECORD_COPIES];
	Buffer buffers[RECORD_COPIES];
} Record;

extern void record_open(Record *record, LWLock *lock);
extern void record_write(Record *record, RecordValue value);
extern void record_close(Record *record, LWLock *lock);

#endif /* SNOWFLAKE_RECORD_H */
