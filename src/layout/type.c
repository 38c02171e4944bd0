/*
 * type.c
 *		The SQL type snowflake_layout.
 *
 * The binary form is 14 bytes: the epoch in Unix milliseconds (8), the tick in
 * milliseconds (2), the widths of time, node and counter (1 each), and 1 if
 * the counter lies above the node, else 0.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "libpq/pqformat.h"
#include "utils/builtins.h"

#include "base/result.h"
#include "layout/parse.h"

#define BINARY_LENGTH 14

PG_FUNCTION_INFO_V1(sf_layout_in);
PG_FUNCTION_INFO_V1(sf_layout_out);
PG_FUNCTION_INFO_V1(sf_layout_recv);
PG_FUNCTION_INFO_V1(sf_layout_send);
PG_FUNCTION_INFO_V1(sf_layout_eq);
PG_FUNCTION_INFO_V1(sf_layout_ne);
PG_FUNCTION_INFO_V1(sf_layout_hash);
PG_FUNCTION_INFO_V1(sf_layout_info);
PG_FUNCTION_INFO_V1(sf_preset_names);

Datum
sf_layout_in(PG_FUNCTION_ARGS)
{
	Layout *layout = palloc(sizeof(Layout));

	if (!layout_parse(PG_GETARG_CSTRING(0), layout, fcinfo->context))
		PG_RETURN_NULL();
	PG_RETURN_POINTER(layout);
}

Datum
sf_layout_out(PG_FUNCTION_ARGS)
{
	PG_RETURN_CSTRING(layout_format(PG_GETARG_LAYOUT(0)));
}

static void
invalid_binary(const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("invalid binary snowflake layout"), errdetail("%s", detail),
			errhint("Send the %d bytes that snowflake_layout_send() returns, or use the text form.",
					BINARY_LENGTH));
}

Datum
sf_layout_recv(PG_FUNCTION_ARGS)
{
	StringInfo buf = (StringInfo) PG_GETARG_POINTER(0);
	Layout *layout = palloc0(sizeof(Layout));
	int tick;
	int order;

	if (buf->len - buf->cursor != BINARY_LENGTH)
		invalid_binary("It has the wrong length.");

	layout->epoch_ms = pq_getmsgint64(buf);
	tick = tick_of_length(pq_getmsgint(buf, 2));
	layout->time_bits = pq_getmsgbyte(buf);
	layout->node_bits = pq_getmsgbyte(buf);
	layout->counter_bits = pq_getmsgbyte(buf);
	order = pq_getmsgbyte(buf);

	if (tick < 0)
		invalid_binary("Its tick is not 1, 10, 100 or 1000 milliseconds.");
	layout->tick = (uint8) tick;
	if (order > (layout->node_bits > 0 && layout->counter_bits > 0 ? 1 : 0))
		invalid_binary("Its last byte is not a possible order of its fields.");
	layout->counter_first = order == 1;

	layout_check(layout, ERRCODE_INVALID_BINARY_REPRESENTATION, NULL);
	PG_RETURN_POINTER(layout);
}

Datum
sf_layout_send(PG_FUNCTION_ARGS)
{
	const Layout *layout = PG_GETARG_LAYOUT(0);
	StringInfoData buf;

	pq_begintypsend(&buf);
	pq_sendint64(&buf, layout->epoch_ms);
	pq_sendint16(&buf, tick_length_ms(layout->tick));
	pq_sendbyte(&buf, layout->time_bits);
	pq_sendbyte(&buf, layout->node_bits);
	pq_sendbyte(&buf, layout->counter_bits);
	pq_sendbyte(&buf, layout->counter_first);
	PG_RETURN_BYTEA_P(pq_endtypsend(&buf));
}

Datum
sf_layout_eq(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(layout_equal(PG_GETARG_LAYOUT(0), PG_GETARG_LAYOUT(1)));
}

Datum
sf_layout_ne(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(!layout_equal(PG_GETARG_LAYOUT(0), PG_GETARG_LAYOUT(1)));
}

Datum
sf_layout_hash(PG_FUNCTION_ARGS)
{
	return hash_any((const unsigned char *) PG_GETARG_LAYOUT(0), sizeof(Layout));
}

Datum
sf_layout_info(PG_FUNCTION_ARGS)
{
	const Layout *layout = PG_GETARG_LAYOUT(0);
	int64 tick_ms = tick_length_ms(layout->tick);
	Datum values[] = {CStringGetTextDatum(layout_format_fields(layout)),
					  Int32GetDatum(layout->time_bits),
					  Int32GetDatum(layout->node_bits),
					  Int32GetDatum(layout->counter_bits),
					  interval_datum(tick_ms),
					  Int64GetDatum(field_max(layout->node_bits) + 1),
					  Int64GetDatum((MS_PER_SEC / tick_ms)
									<< layout->counter_bits),
					  time_datum(layout->epoch_ms),
					  time_datum(layout_end_ms(layout) - tick_ms),
					  Int64GetDatum(layout_max_id(layout))};
	bool nulls[lengthof(values)] = {false};

	return row_datum(fcinfo, values, nulls, lengthof(values));
}

Datum
sf_preset_names(PG_FUNCTION_ARGS)
{
	FuncCallContext *call;
	const char *name;

	if (SRF_IS_FIRSTCALL())
		SRF_FIRSTCALL_INIT();
	call = SRF_PERCALL_SETUP();

	name = layout_presets[call->call_cntr].name;
	if (name == NULL)
		SRF_RETURN_DONE(call);
	SRF_RETURN_NEXT(call, CStringGetTextDatum(name));
}
