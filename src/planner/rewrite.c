/*
 * rewrite.c
 *		Turn a comparison with snowflake_time(id) into a range of IDs.
 *
 *		snowflake_time(id) >= t		id >= min_id(t) AND id <= the largest ID
 *		snowflake_time(id) <= t		id >= 0 AND id <= max_id(t)
 *
 * For a valid ID, the new condition is true exactly when the old one is.  For
 * any other, on which the old one raises an error, it is not true.  It can be
 * null where the old one is false, so we look only beneath AND and OR, where
 * that makes no difference.
 *
 * The old condition is replaced, not kept: the planner would take the two for
 * independent and multiply their selectivities.  Both ends of the range are
 * inclusive, as partition pruning does not know that id > 9 means id >= 10.
 *
 * The functions here return NIL for "unchanged", and never modify their input.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/namespace.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "layout/layout.h"
#include "planner/column.h"
#include "planner/rewrite.h"

#define INTERNAL_SCHEMA "snowflake_internal"

/* snowflake_time(id) compared with a time, in that order. */
typedef struct Comparison
{
	Decoding decoding;
	Expr *time;
	bool from;		/* >, >= or = */
	bool until;		/* <, <= or = */
	bool inclusive; /* >=, <= or = */
} Comparison;

typedef enum Purpose
{
	FOR_QUERY,
	FOR_INDEX_PREDICATE
} Purpose;

static List *rewrite_and(PlannerInfo *root, List *clauses, Purpose purpose);

/* Could a scan of the ID's table use this time as a bound? */
static bool
time_is_usable(PlannerInfo *root, const Comparison *comparison)
{
	Node *time = (Node *) comparison->time;
	Oid type = exprType(time);
	Relids relids;

	if (type != TIMESTAMPTZOID && type != TIMESTAMPOID && type != DATEOID)
		return false;

	/* A subplan can hide a volatile function. */
	if (contain_volatile_functions(time) || contain_subplans(time))
		return false;

	/* An equality between tables is worth more as it is: it can be hashed. */
	relids = pull_varnos(root, time);
	if (comparison->from && comparison->until)
		return bms_is_empty(relids);
	return !bms_is_member((int) comparison->decoding.column->varno, relids);
}

/* Match "decoded operator time", or "time operator decoded" if commuted. */
static bool
match_operands(PlannerInfo *root, OpExpr *op, bool commuted,
			   Comparison *comparison)
{
	Oid family;
	int strategy;

	if (!match_decoding(root, list_nth(op->args, commuted ? 1 : 0),
						&comparison->decoding))
		return false;

	family =
		lookup_type_cache(TIMESTAMPTZOID, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	strategy = get_op_opfamily_strategy(op->opno, family);
	if (strategy == InvalidStrategy)
		return false;

	comparison->time = list_nth(op->args, commuted ? 0 : 1);
	comparison->from = commuted ? strategy <= BTEqualStrategyNumber
								: strategy >= BTEqualStrategyNumber;
	comparison->until = !comparison->from || strategy == BTEqualStrategyNumber;
	comparison->inclusive = strategy != BTLessStrategyNumber &&
							strategy != BTGreaterStrategyNumber;
	return time_is_usable(root, comparison);
}

static bool
match_comparison(PlannerInfo *root, Expr *clause, Comparison *comparison)
{
	OpExpr *op = (OpExpr *) clause;

	return is_opclause(clause) && list_length(op->args) == 2 &&
		   (match_operands(root, op, false, comparison) ||
			match_operands(root, op, true, comparison));
}

/* Call a function of sql/native/22_planner.sql, whatever the user's search_path. */
static Expr *
make_internal_call(const char *name, Oid result_type, List *args)
{
	Oid types[FUNC_MAX_ARGS];
	Oid function;
	ListCell *cell;

	foreach(cell, args)
		types[foreach_current_index(cell)] = exprType(lfirst(cell));

	function =
		GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
						PointerGetDatum(buildoidvector(types, list_length(args))),
						ObjectIdGetDatum(
							get_namespace_oid(INTERNAL_SCHEMA, false)));
	if (!OidIsValid(function))
		elog(ERROR, "function %s.%s is missing", INTERNAL_SCHEMA, name);

	return (Expr *) makeFuncExpr(function, result_type, args, InvalidOid,
								 InvalidOid, COERCE_EXPLICIT_CALL);
}

/* The call of min_id() or max_id() for a comparison. */
static Expr *
make_bound(const Comparison *comparison, const char *function)
{
	Expr *time = comparison->time;

	if (exprType((Node *) time) != TIMESTAMPTZOID)
		time = make_internal_call("as_timestamptz", TIMESTAMPTZOID,
								  list_make1(time));
	return make_internal_call(function, INT8OID,
							  list_make3(time, comparison->decoding.layout,
										 makeBoolConst(comparison->inclusive,
													   false)));
}

static Expr *
make_id(int64 id)
{
	return (Expr *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
							  Int64GetDatum(id), false, FLOAT8PASSBYVAL);
}

/* "id operator bound", folded, and sharing no node with its arguments. */
static Expr *
compare_id(PlannerInfo *root, const Comparison *comparison, int16 strategy,
		   Expr *bound)
{
	Oid op =
		get_opfamily_member(INTEGER_BTREE_FAM_OID, INT8OID, INT8OID, strategy);

	return (Expr *)
		eval_const_expressions(root,
							   (Node *) make_opclause(op, BOOLOID, false,
													  comparison->decoding.id,
													  bound, InvalidOid,
													  InvalidOid));
}

/* Do these clauses between them bound the same decoding at both ends? */
static bool
bounded_at_both_ends(PlannerInfo *root, const Decoding *decoding, List *clauses)
{
	bool from = false;
	bool until = false;
	ListCell *cell;

	foreach(cell, clauses)
	{
		Comparison other;

		if (match_comparison(root, lfirst(cell), &other) &&
			equal(other.decoding.column, decoding->column) &&
			equal(other.decoding.layout, decoding->layout))
		{
			from |= other.from;
			until |= other.until;
		}
	}
	return from && until;
}

/* If "close" is set, an open end stops where the layout's IDs do. */
static List *
make_range(PlannerInfo *root, const Comparison *comparison, bool close)
{
	int64 largest =
		layout_max_id(DatumGetLayout(comparison->decoding.layout->constvalue));
	Expr *min = NULL;
	Expr *max = NULL;
	List *range = NIL;

	if (comparison->from)
		min = make_bound(comparison, "min_id");
	else if (close)
		min = make_id(0);

	if (comparison->until)
		max = make_bound(comparison, "max_id");
	else if (close && largest < PG_INT64_MAX)
		max = make_id(largest);

	if (min != NULL)
		range = lappend(range, compare_id(root, comparison,
										  BTGreaterEqualStrategyNumber, min));
	if (max != NULL)
		range = lappend(range, compare_id(root, comparison,
										  BTLessEqualStrategyNumber, max));
	return range;
}

static List *
rewrite_or(PlannerInfo *root, List *arms, Purpose purpose)
{
	List *result = NIL;
	bool changed = false;
	ListCell *cell;

	check_stack_depth();
	foreach(cell, arms)
	{
		Expr *arm = lfirst(cell);
		List *rewritten = rewrite_and(root, make_ands_implicit(arm), purpose);

		changed |= rewritten != NIL;
		result =
			lappend(result, rewritten ? make_ands_explicit(rewritten) : arm);
	}
	if (!changed)
		return NIL;

	/* An arm that has folded to null would keep the rest from an index. */
	return make_ands_implicit(canonicalize_qual(make_orclause(result), false));
}

static List *
rewrite_one(PlannerInfo *root, Expr *clause, List *siblings, Purpose purpose)
{
	Comparison comparison;

	if (is_orclause(clause))
		return rewrite_or(root, ((BoolExpr *) clause)->args, purpose);
	if (!match_comparison(root, clause, &comparison))
		return NIL;

	/*
	 * No row that makes the predicate raise an error can be in the table, so
	 * open ends admit nothing more, and they leave the query less to prove.
	 */
	if (purpose == FOR_INDEX_PREDICATE)
		return make_range(root, &comparison, false);

	if (decoding_is_a_key(root, &comparison.decoding))
		return NIL;
	return make_range(root, &comparison,
					  !bounded_at_both_ends(root, &comparison.decoding,
											siblings));
}

static List *
rewrite_and(PlannerInfo *root, List *clauses, Purpose purpose)
{
	List *result = NIL;
	bool changed = false;
	ListCell *cell;

	foreach(cell, clauses)
	{
		List *rewritten = rewrite_one(root, lfirst(cell), clauses, purpose);

		changed |= rewritten != NIL;
		result = rewritten ? list_concat(result, rewritten)
						   : lappend(result, lfirst(cell));
	}
	return changed ? result : NIL;
}

/* The clauses that replace one member of the implicitly ANDed siblings. */
List *
rewrite_clause(PlannerInfo *root, Expr *clause, List *siblings)
{
	return rewrite_one(root, clause, siblings, FOR_QUERY);
}

List *
rewrite_clauses(PlannerInfo *root, List *clauses)
{
	return rewrite_and(root, clauses, FOR_QUERY);
}

List *
rewrite_index_predicate(PlannerInfo *root, List *predicate)
{
	return rewrite_and(root, predicate, FOR_INDEX_PREDICATE);
}
