/*
 * union.c
 *		Conditions that the planner has already given to a UNION ALL.
 *
 * The tables of a flattened UNION ALL are looked up late.  If the query level
 * has no other table, its conditions have by then left the join tree and become
 * RestrictInfos of the union.  The branches have yet to take their own from it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planmain.h"
#include "optimizer/restrictinfo.h"

#include "base/compat.h"
#include "planner/rewrite.h"
#include "planner/union.h"

static Replacement *
rewrite_restrictinfos(PlannerInfo *root, List *restrictinfos, Purpose purpose)
{
	List *clauses = NIL;
	ListCell *cell;

	foreach(cell, restrictinfos)
		clauses = lappend(clauses, lfirst_node(RestrictInfo, cell)->clause);
	return rewrite_each(root, clauses, purpose);
}

static void
rewrite_restrictions(PlannerInfo *root, RelOptInfo *rel)
{
	Replacement *replacements =
		rewrite_restrictinfos(root, rel->baserestrictinfo, FOR_FILTER);
	List *restrictions = NIL;
	ListCell *cell;

	foreach(cell, rel->baserestrictinfo)
	{
		RestrictInfo *old = lfirst_node(RestrictInfo, cell);
		Replacement *new = &replacements[foreach_current_index(cell)];
		ListCell *part;

		if (!new->changed)
			restrictions = lappend(restrictions, old);
		foreach(part, new->clauses)
			restrictions =
				lappend(restrictions,
						make_restrictinfo_like(root, lfirst(part), old));
	}
	rel->baserestrictinfo = restrictions;
}

/* Each relation that a join condition needs has the condition in its list. */
static void
replace_join_clause(PlannerInfo *root, RestrictInfo *old, List *clauses)
{
	int relid = -1;
	ListCell *cell;

	while ((relid = bms_next_member(old->required_relids, relid)) >= 0)
	{
		RelOptInfo *rel = root->simple_rel_array[relid];

		/* An outer join has a relid too, but no list. */
		if (rel != NULL)
			rel->joininfo = list_delete_ptr(rel->joininfo, old);
	}

	/* If the old condition was on a time column, the ID is new to the join. */
	add_vars_to_targetlist(root,
						   pull_var_clause((Node *) clauses,
										   PVC_INCLUDE_PLACEHOLDERS),
						   old->required_relids);
	foreach(cell, clauses)
		distribute_restrictinfo_to_rels(root,
										make_restrictinfo_like(root, lfirst(cell),
															   old));
}

static bool
in_same_join(const RestrictInfo *a, const RestrictInfo *b)
{
	return a->is_pushed_down == b->is_pushed_down &&
		   bms_equal(a->required_relids, b->required_relids);
}

/* Rewrite conditions that are tested together, at one join. */
static void
rewrite_one_join(PlannerInfo *root, List *restrictinfos)
{
	bool is_filter = linitial_node(RestrictInfo, restrictinfos)->is_pushed_down;
	Replacement *replacements =
		rewrite_restrictinfos(root, restrictinfos,
							  is_filter ? FOR_FILTER : FOR_OUTER_JOIN);
	ListCell *cell;

	foreach(cell, restrictinfos)
	{
		Replacement *new = &replacements[foreach_current_index(cell)];

		CHECK_FOR_INTERRUPTS();
		if (new->changed)
			replace_join_clause(root, lfirst(cell), new->clauses);
	}
}

static void
rewrite_joins(PlannerInfo *root, RelOptInfo *rel)
{
	List *same_join = NIL;
	ListCell *cell;

	/* A copy, as the list changes while we walk it. */
	foreach(cell, list_copy(rel->joininfo))
	{
		RestrictInfo *next = lfirst_node(RestrictInfo, cell);

		/* It has a version for each order of outer joins, and all must agree. */
		if (restrictinfo_has_versions(next))
			continue;

		if (same_join != NIL && !in_same_join(linitial(same_join), next))
		{
			rewrite_one_join(root, same_join);
			same_join = NIL;
		}
		same_join = lappend(same_join, next);
	}
	if (same_join != NIL)
		rewrite_one_join(root, same_join);
}

/* If this table is a branch of a UNION ALL, rewrite the union's conditions. */
void
rewrite_union_above(PlannerInfo *root, RelOptInfo *table)
{
	AppendRelInfo *link = root->append_rel_array[table->relid];
	RelOptInfo *parent = find_base_rel(root, (int) link->parent_relid);

	if (parent->rtekind != RTE_SUBQUERY)
		return;

	/* Of nested unions, only the outermost has join conditions so far. */
	rewrite_restrictions(root, parent);
	rewrite_joins(root, find_base_rel(root, bms_singleton_member(
												table->top_parent_relids)));
}
