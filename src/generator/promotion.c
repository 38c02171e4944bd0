/*
 * promotion.c
 *		What the generator must allow for on a server that was promoted.
 *
 * A standby may lack its primary's last reservations.  With no lead and true
 * clocks that does no harm: the primary's IDs are older than the promotion.
 * With a lead they are not, but they move no faster than real time, so they
 * are older than the promotion plus the lead.
 */
#include "postgres.h"

#include <sys/stat.h>

#include "access/timeline.h"
#include "access/xlog_internal.h"

#include "base/clock.h"
#include "base/compat.h"
#include "generator/promotion.h"
#include "generator/state.h"

/* step_pace() can be ahead of real time by two of the longest ticks. */
#define PACE_SLACK_MS (2 * MS_PER_SEC)

static bool
promoted_since(XLogRecPtr lsn)
{
	TimeLineHistoryEntry *timeline =
		linitial(readTimeLineHistory(GetWALInsertionTimeLine()));

	return timeline->begin != InvalidXLogRecPtr && lsn <= timeline->begin;
}

/*
 * A time, not in the future, by which this server had been promoted; or 0 if
 * it never was.  A promotion writes the timeline's history file.
 */
int64
promotion_time_ms(void)
{
	int64 now_ms = clock_wall_ms();
	char path[MAXPGPATH];
	struct stat file;

	TLHistoryFilePath(path, GetWALInsertionTimeLine());
	if (stat(path, &file) != 0)
		return errno == ENOENT ? 0 : now_ms;

	/* The file's time is rounded down, and came from a coarse clock. */
	return Min(now_ms, (file.st_mtime + 2) * MS_PER_SEC);
}

/*
 * If the record is a former primary's, the largest lead that a former primary
 * can have had.  Otherwise 0.
 */
int64
promotion_lead_ms(const Record *record)
{
	const RecordTail *tail = &record->tail;
	TimestampTz last_commit = GetLatestXTime();

	if (tail->lead_ms <= 0 || RecoveryInProgress() ||
		!promoted_since(record->lsn))
		return 0;

	/* The lead is over if the primary's clock passed the reservation. */
	if (last_commit != 0 && timestamp_to_ms(last_commit) > tail->value.until_ms)
		return 0;

	/*
	 * The primary before that one may have kept its lead for longer, and this
	 * server may be that very one, rewound.
	 */
	return Max(tail->lead_ms, tail->promotion_lead_ms);
}

/* A primary with this lead issued only ticks that begin before the result. */
int64
promotion_floor_ms(int64 lead_ms)
{
	return promotion_time_ms() + lead_ms + PACE_SLACK_MS + 1;
}

/*
 * We have taken over a reservation last written at the given WAL position.  If
 * this server has been promoted since, its settings are probably a copy of its
 * primary's.
 */
void
promotion_warn_of_node(XLogRecPtr reserved_at)
{
	NodeChoice choice;

	if (lease_provider != NULL ||
		!node_from_settings(&sf_shared->node, &choice, DEBUG1) ||
		choice.node == NO_NODE || strcmp(choice.source, "node_map") == 0)
		return;

	if (!promoted_since(reserved_at) ||
		!pg_atomic_test_set_flag(&sf_shared->promotion_logged))
		return;

	ereport(WARNING,
			errmsg("this server was promoted, and may have inherited snowflake node %d",
				   choice.node),
			errdetail(
				"If its former primary still issues IDs with that node, the two will collide."),
			errhint(
				"Give each server its own snowflake.node_id, or use snowflake.node_map."));
}
