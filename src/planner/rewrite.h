/*
 * rewrite.h
 *		Turn a comparison with snowflake_time(id) into a range of IDs.
 */
#ifndef SNOWFLAKE_REWRITE_H
#define SNOWFLAKE_REWRITE_H

#include "nodes/pathnodes.h"

extern List *rewrite_clause(PlannerInfo *root, Expr *clause, List *siblings);
extern List *rewrite_clauses(PlannerInfo *root, List *clauses);
extern List *rewrite_index_predicate(PlannerInfo *root, List *predicate);

#endif /* SNOWFLAKE_REWRITE_H */
