/*
 * feed.h
 *		The bounds that polls have found, for later polls to use.
 */
#ifndef SNOWFLAKE_FEED_H
#define SNOWFLAKE_FEED_H

#include "layout/layout.h"

/* Past this many, the feed that was polled longest ago is forgotten. */
#define MAX_FEEDS 256
#define FEED_BOUNDS 16

/*
 * Any snapshot at this position or later sees all that there will ever be of
 * the IDs whose ticks had ended by time_ms.  See settled.c for positions.
 */
typedef struct Bound
{
	int64 time_ms;
	uint32 position;
} Bound;

/* One database's IDs from one word, until snowflake_reset() lowers it. */
typedef struct FeedKey
{
	Oid database;
	uint16 resets;
	uint16 word;
} FeedKey;

typedef struct Feed
{
	FeedKey key;
	uint32 added;	/* how many bounds, ever */
	int64 added_us; /* when the last was, by the steady clock */
	Bound bounds[FEED_BOUNDS];
} Feed;

/* Positions wrap around, as transaction IDs do. */
static inline bool
bound_holds_at(Bound bound, uint32 position)
{
	return (int32) (position - bound.position) >= 0;
}

extern int64 feed_find(const Layout *layout, uint32 position, FeedKey *key);
extern void feed_add(FeedKey key, Bound bound);

#endif /* SNOWFLAKE_FEED_H */
