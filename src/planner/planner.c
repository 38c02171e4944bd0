/*
 * planner.c
 *		Where in planning the conditions on snowflake_time() are rewritten.
 *
 * PostgreSQL asks a support function for index conditions only if its function
 * is at the top of a condition, and ours is under a comparison.  planner_hook
 * will not do either: unless it is preloaded, the library is not there yet for
 * a connection's first query.  So the decoder has a support function whose
 * only effect is to load the library, which happens as the planner simplifies
 * expressions, and the work is done in the next hook to be called,
 * which comes as each table is looked up.  By then views are flattened, NOT is pushed down and
 * each qual is a list, but no qual has been given to a relation.
 *
 * That hook is not called for a query level that reads no table.  Conditions
 * on a subquery are rewritten if and when PostgreSQL pushes them into it.
 */
#include "postgres.h"

#include "optimizer/pathnode.h"
#include "optimizer/plancat.h"
#include "optimizer/restrictinfo.h"
#include "utils/guc.h"

#include "planner/planner.h"
#include "planner/rewrite.h"

PG_FUNCTION_INFO_V1(sf_time_support);

static bool enable_time_rewrite = true;

Datum
sf_time_support(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(NULL);
}

static void
rewrite_quals(PlannerInfo *root, Node **quals)
{
	List *rewritten = rewrite_clauses(root, castNode(List, *quals));

	if (rewritten != NIL)
		*quals = (Node *) rewritten;
}

static void
rewrite_join_tree(PlannerInfo *root, Node *node)
{
	ListCell *cell;

	if (IsA(node, FromExpr))
	{
		FromExpr *from = (FromExpr *) node;

		foreach(cell, from->fromlist)
			rewrite_join_tree(root, lfirst(cell));
		rewrite_quals(root, &from->quals);
	}
	else if (IsA(node, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) node;

		rewrite_join_tree(root, join->larg);
		rewrite_join_tree(root, join->rarg);

		/* A full join reads all of both sides, whatever its condition. */
		if (join->jointype != JOIN_FULL)
			rewrite_quals(root, &join->quals);
	}
	else
	{
		int relid = castNode(RangeTblRef, node)->rtindex;

		/* Row security policies, each of which keeps its place in line. */
		foreach(cell, root->simple_rte_array[relid]->securityQuals)
			rewrite_quals(root, (Node **) &lfirst(cell));
	}
}

static bool
is_first_table(PlannerInfo *root, RelOptInfo *rel)
{
	for (int relid = 1; relid < root->simple_rel_array_size; relid++)
	{
		RelOptInfo *other = root->simple_rel_array[relid];

		if (other != NULL && other != rel && other->rtekind == RTE_RELATION)
			return false;
	}
	return true;
}

/*
 * The tables of a flattened UNION ALL come to the hook late, when the union
 * has been given its conditions, but before they take their own from it.
 */
static void
rewrite_union_restrictions(PlannerInfo *root, RelOptInfo *rel)
{
	List *clauses = extract_actual_clauses(rel->baserestrictinfo, false);
	List *restrictions = NIL;
	ListCell *cell;

	foreach(cell, rel->baserestrictinfo)
	{
		RestrictInfo *old = lfirst_node(RestrictInfo, cell);
		List *rewritten = rewrite_clause(root, old->clause, clauses);
		ListCell *part;

		if (rewritten == NIL)
			restrictions = lappend(restrictions, old);
		foreach(part, rewritten)
		{
			RestrictInfo *new = make_simple_restrictinfo(root, lfirst(part));

			new->security_level = old->security_level;
			restrictions = lappend(restrictions, new);
		}
	}
	rel->baserestrictinfo = restrictions;
}

/*
 * A rewritten condition no longer proves an index predicate that is written in
 * terms of time.  Offer such an index a second time, in terms of IDs.
 */
static void
restate_partial_indexes(PlannerInfo *root, RelOptInfo *rel)
{
	List *restated = NIL;
	ListCell *cell;

	foreach(cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst_node(IndexOptInfo, cell);
		List *predicate = rewrite_index_predicate(root, index->indpred);

		if (predicate != NIL)
		{
			IndexOptInfo *copy = makeNode(IndexOptInfo);

			*copy = *index;
			copy->indpred = predicate;
			restated = lappend(restated, copy);
		}
	}
	rel->indexlist = list_concat(rel->indexlist, restated);
}

static void
on_table(PlannerInfo *root, RelOptInfo *rel)
{
	/* CREATE INDEX and CLUSTER plan with no join tree. */
	if (!enable_time_rewrite || root->parse->jointree == NULL)
		return;

	if (rel->reloptkind == RELOPT_OTHER_MEMBER_REL)
	{
		AppendRelInfo *link = root->append_rel_array[rel->relid];
		RelOptInfo *parent = find_base_rel(root, (int) link->parent_relid);

		if (parent->rtekind == RTE_SUBQUERY)
			rewrite_union_restrictions(root, parent);
	}
	else if (is_first_table(root, rel))
		rewrite_join_tree(root, (Node *) root->parse->jointree);

	restate_partial_indexes(root, rel);
}

#if PG_VERSION_NUM >= 190000

#define relation_hook build_simple_rel_hook
static build_simple_rel_hook_type previous_hook;

static void
on_relation(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *rte)
{
	if (previous_hook != NULL)
		previous_hook(root, rel, rte);
	if (rte->rtekind == RTE_RELATION)
		on_table(root, rel);
}

#else

#define relation_hook get_relation_info_hook
static get_relation_info_hook_type previous_hook;

static void
on_relation(PlannerInfo *root, Oid table, bool inherited, RelOptInfo *rel)
{
	if (previous_hook != NULL)
		previous_hook(root, table, inherited, rel);
	on_table(root, rel);
}

#endif

void
planner_init(void)
{
	DefineCustomBoolVariable("snowflake.enable_time_rewrite",
							 "Enables planning conditions on snowflake_time() as conditions on the ID.",
							 NULL, &enable_time_rewrite, true, PGC_USERSET,
							 GUC_EXPLAIN, NULL, NULL, NULL);

	previous_hook = relation_hook;
	relation_hook = on_relation;
}
