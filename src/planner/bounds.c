/*
 * bounds.c
 *		The functions that rewritten conditions call.
 *
 * None may raise an error: the comparisons that they replace raise none,
 * whatever the time.  Unlike snowflake_bound(), they are exact outside the
 * layout's life too, by returning null where no ID qualifies.
 */
#include "postgres.h"

#include "utils/date.h"
#include "utils/timestamp.h"

#include "layout/layout.h"

PG_FUNCTION_INFO_V1(sf_min_id);
PG_FUNCTION_INFO_V1(sf_max_id);
PG_FUNCTION_INFO_V1(sf_date_as_timestamptz);
PG_FUNCTION_INFO_V1(sf_timestamp_as_timestamptz);

/* Find the smallest ID whose time is after this one, or at it if inclusive. */
static bool
find_min_id(const Layout *layout, TimestampTz time, bool inclusive, int64 *id)
{
	TimestampTz last =
		ms_to_timestamp(layout_time_ms(layout, layout_max_id(layout)));

	if (inclusive ? time > last : time >= last)
		return false;
	*id = layout_bound(layout, inclusive ? time : time + 1);
	return true;
}

Datum
sf_min_id(PG_FUNCTION_ARGS)
{
	int64 id;

	if (!find_min_id(PG_GETARG_LAYOUT(1), PG_GETARG_TIMESTAMPTZ(0),
					 PG_GETARG_BOOL(2), &id))
		PG_RETURN_NULL();
	PG_RETURN_INT64(id);
}

/* The ID before the first that is too late. */
Datum
sf_max_id(PG_FUNCTION_ARGS)
{
	const Layout *layout = PG_GETARG_LAYOUT(1);
	int64 too_late;

	if (!find_min_id(layout, PG_GETARG_TIMESTAMPTZ(0), !PG_GETARG_BOOL(2),
					 &too_late))
		PG_RETURN_INT64(layout_max_id(layout));
	if (too_late == 0)
		PG_RETURN_NULL();
	PG_RETURN_INT64(too_late - 1);
}

/* Given somewhere to note an overflow, the casts return an infinity for it. */
Datum
sf_date_as_timestamptz(PG_FUNCTION_ARGS)
{
	int overflow;

	PG_RETURN_TIMESTAMPTZ(
		date2timestamptz_opt_overflow(PG_GETARG_DATEADT(0), &overflow));
}

Datum
sf_timestamp_as_timestamptz(PG_FUNCTION_ARGS)
{
	int overflow;

	PG_RETURN_TIMESTAMPTZ(
		timestamp2timestamptz_opt_overflow(PG_GETARG_TIMESTAMP(0), &overflow));
}
