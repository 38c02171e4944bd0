/*
 * promotion.c
 *		What the generator must allow for on a server that was promoted.
 */
#include "postgres.h"

#include "access/timeline.h"

#include "base/compat.h"
#include "generator/promotion.h"
#include "generator/state.h"

/*
 * We have taken over a reservation last written at the given WAL position.  If
 * that was on an earlier timeline, this server has been promoted since, and
 * its settings are probably a copy of its primary's.
 */
void
promotion_warn_of_node(XLogRecPtr reserved_at)
{
	NodeChoice choice;
	TimeLineHistoryEntry *timeline;

	if (lease_provider != NULL ||
		!node_from_settings(&sf_shared->node, &choice, DEBUG1) ||
		choice.node == NO_NODE || strcmp(choice.source, "node_map") == 0)
		return;

	timeline = linitial(readTimeLineHistory(GetWALInsertionTimeLine()));
	if (XLogRecPtrIsInvalid(timeline->begin) || reserved_at > timeline->begin ||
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
