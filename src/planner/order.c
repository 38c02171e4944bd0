/*
 * order.c
 *		Serve ORDER BY snowflake_time(id), min() and max() from the ID's order.
 *
 * In every layout the time is the highest field, and it is null only if the ID
 * is.  So rows in order of ID are in order of time.  The reverse is false, as
 * many IDs share a time, and so we leave the query's ORDER BY as it is: ties
 * remain ties.  We only give the planner another way to meet it, in three steps:
 *
 * 1. Carry the ID as a hidden output column, for merges to compare.
 * 2. Ask scans and joins for the ID's order in place of the time's.  They then
 *	  get the paths that ORDER BY id would, through partitions and unions too.
 * 3. Offer each path in that order as a result, beside the planner's own sort.
 *	  If there are further sort keys, an incremental sort orders each tie.
 *
 * A plan is right whichever of the steps have run.  PostgreSQL plans min() and
 * max() as ORDER BY ... LIMIT 1, and takes a path in the order that was asked
 * for, so they need only the first two.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planmain.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "planner/column.h"
#include "planner/order.h"

/* The hidden column's name.  No hidden column of a user's has a name. */
#define CARRIED_ID "snowflake_id"

#define SORT_OPERATORS (TYPECACHE_LT_OPR | TYPECACHE_GT_OPR | TYPECACHE_EQ_OPR)

typedef struct IdOrder
{
	PathKey *time_key; /* the canonical one */
	int position;	   /* of the time, in the query's sort_pathkeys */
	List *pathkeys;	   /* the keys before the time, and then the ID */
} IdOrder;

/* The first item of ORDER BY that sorts a decoded time in the usual way. */
static SortGroupClause *
find_time_clause(PlannerInfo *root, Decoding *decoding)
{
	ListCell *cell;

	foreach(cell, root->parse->sortClause)
	{
		SortGroupClause *clause = lfirst_node(SortGroupClause, cell);
		Node *expr = get_sortgroupclause_expr(clause, root->processed_tlist);
		TypeCacheEntry *time;

		if (!match_decoding(root, (Expr *) expr, decoding))
			continue;
		time = lookup_type_cache(TIMESTAMPTZOID, SORT_OPERATORS);
		if (clause->sortop == time->lt_opr || clause->sortop == time->gt_opr)
			return clause;
	}
	return NULL;
}

static bool
carries_id(PlannerInfo *root)
{
	ListCell *cell;

	foreach(cell, root->processed_tlist)
	{
		TargetEntry *entry = lfirst_node(TargetEntry, cell);

		if (entry->resjunk && entry->resname != NULL &&
			strcmp(entry->resname, CARRIED_ID) == 0)
			return true;
	}
	return false;
}

/* Does ORDER BY get its rows straight from the scans and joins? */
static bool
sorts_plain_rows(PlannerInfo *root)
{
	Query *query = root->parse;

	return query->sortClause != NIL && !query->hasAggs &&
		   query->groupClause == NIL && query->groupingSets == NIL &&
		   !root->hasHavingQual && !query->hasWindowFuncs &&
		   query->distinctClause == NIL;
}

/*
 * For min() and max(), PostgreSQL adds "time IS NOT NULL".  As a test of the ID
 * it lets an index skip the nulls, and decodes no row that the query leaves out.
 * Returns whether the test is among these conditions.
 */
static bool
restate_null_test(List *clauses, Node *time, Node *id)
{
	ListCell *cell;

	foreach(cell, clauses)
	{
		NullTest *test = lfirst(cell);

		if (IsA(test, NullTest) && equal(test->arg, time))
		{
			test->arg = (Expr *) copyObject(id);
			return true;
		}
	}
	return false;
}

/* The same once the test has been given to a union, and to some of its branches. */
static void
restate_null_test_of(PlannerInfo *root, RelOptInfo *rel, Node *time, Node *id)
{
	ListCell *cell;

	check_stack_depth();
	if (!restate_null_test(extract_actual_clauses(rel->baserestrictinfo, false),
						   time, id))
		return;

	foreach(cell, root->append_rel_list)
	{
		AppendRelInfo *link = lfirst_node(AppendRelInfo, cell);
		RelOptInfo *branch = root->simple_rel_array[link->child_relid];

		CHECK_FOR_INTERRUPTS();
		if (link->parent_relid == rel->relid && branch != NULL)
			restate_null_test_of(root, branch,
								 adjust_appendrel_attrs(root, time, 1, &link),
								 adjust_appendrel_attrs(root, id, 1, &link));
	}
}

/* Step 1, as the first table is looked up. */
void
order_carry_id(PlannerInfo *root)
{
	SortGroupClause *clause;
	Decoding decoding;
	Node *time;
	int resno = list_length(root->processed_tlist) + 1;

	if (!sorts_plain_rows(root) || carries_id(root))
		return;
	clause = find_time_clause(root, &decoding);
	if (clause == NULL || decoding_is_a_key(root, &decoding))
		return;

	/* A wrapper takes the order that we ask for to be the query's own. */
	if (planner_rt_fetch(decoding.column->varno, root)->relkind ==
		RELKIND_FOREIGN_TABLE)
		return;

	root->processed_tlist =
		lappend(root->processed_tlist,
				makeTargetEntry(copyObject(decoding.id), (AttrNumber) resno,
								pstrdup(CARRIED_ID), true));

	time = get_sortgroupclause_expr(clause, root->processed_tlist);
	if (!root->ec_merging_done)
	{
		restate_null_test(castNode(List, root->parse->jointree->quals), time,
						  (Node *) decoding.id);
		return;
	}

	/* The table is in a union, so conditions and outputs have been handed out. */
	restate_null_test_of(root, find_base_rel(root, (int) decoding.column->varno),
						 time, (Node *) decoding.id);
	add_vars_to_targetlist(root, list_make1(decoding.column),
						   bms_make_singleton(0));
}

/* The pathkey of one item of ORDER BY, or NULL if its value is a constant. */
static PathKey *
make_pathkey(PlannerInfo *root, SortGroupClause *clause, List *tlist)
{
	List *keys = make_pathkeys_for_sortclauses(root, list_make1(clause), tlist);

	return keys ? linitial(keys) : NULL;
}

/* The same for the ID, in the time's direction and with its nulls. */
static PathKey *
make_id_pathkey(PlannerInfo *root, const SortGroupClause *by_time, Expr *id)
{
	TypeCacheEntry *time = lookup_type_cache(TIMESTAMPTZOID, SORT_OPERATORS);
	TypeCacheEntry *bigint = lookup_type_cache(INT8OID, SORT_OPERATORS);
	TargetEntry *entry = makeTargetEntry(id, 1, NULL, true);
	SortGroupClause by_id = *by_time;

	by_id.eqop = bigint->eq_opr;
	by_id.sortop =
		by_time->sortop == time->lt_opr ? bigint->lt_opr : bigint->gt_opr;
	entry->ressortgroupref = by_id.tleSortGroupRef;
	return make_pathkey(root, &by_id, list_make1(entry));
}

static bool
find_id_order(PlannerInfo *root, IdOrder *order)
{
	SortGroupClause *clause;
	Decoding decoding;
	PathKey *id_key;
	ListCell *cell;

	if (root->sort_pathkeys == NIL || !carries_id(root))
		return false;
	clause = find_time_clause(root, &decoding);
	if (clause == NULL)
		return false;

	/*
	 * If ORDER BY did not make the time's equivalence class, an equality did,
	 * and a merge join may supply the time's order itself.
	 */
	order->time_key = make_pathkey(root, clause, root->processed_tlist);
	if (order->time_key == NULL || order->time_key->pk_eclass->ec_sortref == 0)
		return false;

	id_key = make_id_pathkey(root, clause, decoding.id);
	if (id_key == NULL)
		return false;

	order->pathkeys = NIL;
	foreach(cell, root->sort_pathkeys)
	{
		PathKey *key = lfirst_node(PathKey, cell);

		if (key->pk_eclass == id_key->pk_eclass)
			return false;
		if (equal(key, order->time_key))
		{
			order->position = foreach_current_index(cell);
			order->pathkeys = lappend(order->pathkeys, id_key);
			return true;
		}
		order->pathkeys = lappend(order->pathkeys, key);
	}
	return false;
}

/*
 * Step 2, once the planner has made the query's pathkeys, and before it gives
 * partitions their versions of them.  Returns whether this call took the step.
 */
bool
order_ask_for_id(PlannerInfo *root)
{
	IdOrder order;

	if (root->query_pathkeys != root->sort_pathkeys ||
		!find_id_order(root, &order))
		return false;

	set_query_pathkeys(root, order.pathkeys);

	/*
	 * Step 3 reads the input paths after create_ordered_paths(), which may free
	 * one that it finds already sorted.  Pathkeys are compared by address, so
	 * with a copy of the time's key it finds none.
	 */
	root->sort_pathkeys = list_copy(root->sort_pathkeys);
	lfirst(list_nth_cell(root->sort_pathkeys, order.position)) =
		copyObject(order.time_key);
	return true;
}

/* Step 3, when the planner has made its own paths for ORDER BY. */
void
order_add_paths(PlannerInfo *root, RelOptInfo *input, RelOptInfo *ordered)
{
	List *wanted = root->sort_pathkeys;
	IdOrder order;
	int presorted;
	ListCell *cell;

	if (!find_id_order(root, &order) || list_member_ptr(wanted, order.time_key))
		return;

	/* The ID's order is that of the time, and also of the time and the ID. */
	presorted = order.position + 1;
	if (presorted < list_length(wanted) &&
		list_nth(wanted, presorted) == llast(order.pathkeys))
		presorted++;
	if (presorted < list_length(wanted) && !enable_incremental_sort)
		return;

	foreach(cell, input->pathlist)
	{
		Path *path = lfirst(cell);

		if (!pathkeys_contained_in(order.pathkeys, path->pathkeys))
			continue;
		if (presorted < list_length(wanted))
			path = (Path *) create_incremental_sort_path(root, ordered, path,
														 wanted, presorted,
														 root->limit_tuples);

		/* Always a new node: the input path may also be under the planner's sort. */
		path = (Path *)
			create_projection_path(root, path->parent, path,
								   root->upper_targets[UPPERREL_ORDERED]);
		path->pathkeys = wanted;
		add_path(ordered, path);
	}
}
