/*
 * rewrite.h
 *		Replace the comparisons with snowflake_time(id) in a list of conditions.
 */
#ifndef SNOWFLAKE_REWRITE_H
#define SNOWFLAKE_REWRITE_H

#include "nodes/pathnodes.h"

typedef enum Purpose
{
	FOR_FILTER,		/* WHERE, an inner join's ON, or a policy */
	FOR_OUTER_JOIN, /* the ON of a left join or an antijoin */
	FOR_INDEX_PREDICATE
} Purpose;

typedef struct Replacement
{
	bool changed;
	List *clauses; /* if changed; empty if another condition does its work */
} Replacement;

extern Replacement *rewrite_each(PlannerInfo *root, List *clauses,
								 Purpose purpose);
extern List *rewrite_clauses(PlannerInfo *root, List *clauses, Purpose purpose);

#endif /* SNOWFLAKE_REWRITE_H */
