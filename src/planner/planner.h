/*
 * planner.h
 *		Conditions and sorts on snowflake_time(id), planned as those on id.
 */
#ifndef SNOWFLAKE_PLANNER_H
#define SNOWFLAKE_PLANNER_H

extern void planner_init(void);

#endif /* SNOWFLAKE_PLANNER_H */
