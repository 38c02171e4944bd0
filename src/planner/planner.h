/*
 * planner.h
 *		Conditions on snowflake_time(id), planned as conditions on id.
 */
#ifndef SNOWFLAKE_PLANNER_H
#define SNOWFLAKE_PLANNER_H

#include "nodes/pathnodes.h"

/* A call snowflake_time(column, constant), taken apart. */
typedef struct Decoding
{
	Oid function;
	Expr *id;	 /* the column as a bigint: it may be of a domain */
	Var *column; /* the bare column */
	Const *layout;
} Decoding;

/* planner.c */
extern void planner_init(void);

/* rewrite.c */
extern List *rewrite_clause(PlannerInfo *root, Expr *clause, List *siblings);
extern List *rewrite_clauses(PlannerInfo *root, List *clauses);
extern List *rewrite_index_predicate(PlannerInfo *root, List *predicate);

/* column.c */
extern bool match_decoding(PlannerInfo *root, Expr *expr, Decoding *decoding);
extern bool decoding_is_a_key(PlannerInfo *root, const Decoding *decoding);

#endif /* SNOWFLAKE_PLANNER_H */
