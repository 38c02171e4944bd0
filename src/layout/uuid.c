/*
 * uuid.c
 *		An ID as a version 7 UUID (RFC 9562).
 *
 *		high half:	48 bits Unix ms | version 0111 | 12 zero bits
 *		low half:	variant 10 | zero bits | the ID's bits below its time
 *
 * At least 21 bits that other generators fill at random are zero, which is
 * how their UUIDs are told from ours.
 */
#include "postgres.h"

#include "port/pg_bswap.h"
#include "utils/fmgrprotos.h"
#include "utils/uuid.h"

#include "layout/layout.h"

#define UUID_TIME_BITS 48
#define UUID_TIME_SHIFT (64 - UUID_TIME_BITS)
#define UUID_VERSION_7 UINT64CONST(0x7000)
#define UUID_VARIANT UINT64CONST(0x8000000000000000)

PG_FUNCTION_INFO_V1(sf_to_uuid);
PG_FUNCTION_INFO_V1(sf_from_uuid);

static void
make_uuid(const Layout *layout, int64 id, pg_uuid_t *uuid)
{
	uint64 time_ms = layout_time_ms(layout, id);
	uint64 low_bits = id & field_max(layout_low_bits(layout));
	uint64 halves[] = {pg_hton64(time_ms << UUID_TIME_SHIFT | UUID_VERSION_7),
					   pg_hton64(UUID_VARIANT | low_bits)};

	memcpy(uuid->data, halves, UUID_LEN);
}

Datum
sf_to_uuid(PG_FUNCTION_ARGS)
{
	int64 id = PG_GETARG_INT64(0);
	const Layout *layout = PG_GETARG_LAYOUT(1);
	pg_uuid_t *uuid = palloc(sizeof(pg_uuid_t));

	layout_require_id(layout, id);
	if (!field_holds(UUID_TIME_BITS, layout_time_ms(layout, id)))
		ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
				errmsg("time %s of snowflake ID %lld does not fit a UUID",
					   iso8601_format(layout_time_ms(layout, id)),
					   (long long) id),
				errhint(
					"A version 7 UUID holds times from 1970 to 10889. Use snowflake_to_base32() instead."));

	make_uuid(layout, id, uuid);
	PG_RETURN_UUID_P(uuid);
}

/* Take the only ID that could have made this UUID, and see whether it does. */
Datum
sf_from_uuid(PG_FUNCTION_ARGS)
{
	const pg_uuid_t *uuid = PG_GETARG_UUID_P(0);
	const Layout *layout = PG_GETARG_LAYOUT(1);
	uint64 halves[2];
	int64 ticks;

	memcpy(halves, uuid->data, UUID_LEN);
	ticks =
		layout_ticks(layout, (int64) (pg_ntoh64(halves[0]) >> UUID_TIME_SHIFT));

	if (field_holds(layout->time_bits, ticks))
	{
		int64 id =
			layout_pack(layout, ticks, 0, 0) |
			(int64) (pg_ntoh64(halves[1]) & field_max(layout_low_bits(layout)));
		pg_uuid_t again;

		make_uuid(layout, id, &again);
		if (memcmp(uuid->data, again.data, UUID_LEN) == 0)
			PG_RETURN_INT64(id);
	}

	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("UUID %s was not made from a snowflake ID of layout \"%s\"",
				   DatumGetCString(
					   DirectFunctionCall1(uuid_out, PG_GETARG_DATUM(0))),
				   layout_format(layout)),
			errhint(
				"Only a result of snowflake_to_uuid() with the same layout converts back."));
}
