/*
 * union.h
 *		Conditions that the planner has already given to a UNION ALL.
 */
#ifndef SNOWFLAKE_UNION_H
#define SNOWFLAKE_UNION_H

#include "nodes/pathnodes.h"

extern void rewrite_union_above(PlannerInfo *root, RelOptInfo *table);

#endif /* SNOWFLAKE_UNION_H */
