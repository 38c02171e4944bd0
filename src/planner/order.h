/*
 * order.h
 *		Serve ORDER BY snowflake_time(id), min() and max() from the ID's order.
 */
#ifndef SNOWFLAKE_ORDER_H
#define SNOWFLAKE_ORDER_H

#include "nodes/pathnodes.h"

extern void order_carry_id(PlannerInfo *root);
extern bool order_ask_for_id(PlannerInfo *root);
extern void order_add_paths(PlannerInfo *root, RelOptInfo *input,
							RelOptInfo *ordered);

#endif /* SNOWFLAKE_ORDER_H */
