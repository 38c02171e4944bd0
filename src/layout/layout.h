/*
 * layout.h
 *		What the bits of an ID mean, and how to pack and unpack them.
 *
 * Every Layout in circulation has passed layout_check(), so the arithmetic
 * here cannot overflow.
 */
#ifndef SNOWFLAKE_LAYOUT_H
#define SNOWFLAKE_LAYOUT_H

#include "fmgr.h"

#include "base/unixtime.h"

#define MAX_ID_BITS 63
#define MAX_NODE_BITS 31
#define MAX_COUNTER_BITS 22

/* A node can also be written as a datacenter and a machine within it. */
#define MACHINES_PER_DATACENTER 32

/* Epochs lie in the years 1 to 9999, which ISO 8601 can write. */
#define MIN_EPOCH_MS INT64CONST(-62135596800000)
#define MAX_EPOCH_MS INT64CONST(253402300799999)

/* These values are stored in layouts. */
typedef enum TickLength
{
	TICK_1MS,
	TICK_10MS,
	TICK_100MS,
	TICK_1S
} TickLength;

#define NUM_TICK_LENGTHS (TICK_1S + 1)

/*
 * The stored form of snowflake_layout, which must never change.  Equal layouts
 * are equal byte for byte.
 */
typedef struct Layout
{
	int64 epoch_ms;
	uint8 tick; /* a TickLength */
	uint8 time_bits;
	uint8 node_bits;
	uint8 counter_bits;
	bool counter_first; /* above the node; false if either has no bits */
	uint8 zeros[3];
} Layout;

StaticAssertDecl(sizeof(Layout) == 16, "must match CREATE TYPE");

#define DEFAULT_LAYOUT                                                        \
	{                                                                         \
		INT64CONST(1767225600000), TICK_1MS, 41, 10, 12                       \
	}

#define DatumGetLayout(datum) ((const Layout *) DatumGetPointer(datum))
#define PG_GETARG_LAYOUT(n) DatumGetLayout(PG_GETARG_DATUM(n))

typedef struct Preset
{
	const char *name;
	Layout layout;
} Preset;

static inline int64
tick_length_ms(TickLength tick)
{
	static const int16 lengths[NUM_TICK_LENGTHS] = {1, 10, 100, 1000};

	return lengths[tick];
}

/* The TickLength that lasts this long, or -1. */
static inline int
tick_of_length(int64 ms)
{
	for (int tick = 0; tick < NUM_TICK_LENGTHS; tick++)
	{
		if (tick_length_ms(tick) == ms)
			return tick;
	}
	return -1;
}

/* The tick, counted from 1970, in which a time falls. */
static inline int64
tick_at(TickLength tick, int64 ms)
{
	return likely(tick == TICK_1MS) ? ms : floor_div(ms, tick_length_ms(tick));
}

static inline bool
layout_equal(const Layout *a, const Layout *b)
{
	return memcmp(a, b, sizeof(Layout)) == 0;
}

/* How many bits lie below the time. */
static inline int
layout_low_bits(const Layout *layout)
{
	return layout->node_bits + layout->counter_bits;
}

static inline int
layout_node_shift(const Layout *layout)
{
	return layout->counter_first ? 0 : layout->counter_bits;
}

static inline int
layout_counter_shift(const Layout *layout)
{
	return layout->counter_first ? layout->node_bits : 0;
}

/* The largest value of a field of at most 63 bits. */
static inline int64
field_max(int bits)
{
	return (int64) ((UINT64CONST(1) << bits) - 1);
}

static inline bool
field_holds(int bits, int64 value)
{
	return (uint64) value >> bits == 0;
}

static inline int64
layout_max_id(const Layout *layout)
{
	return field_max(layout->time_bits + layout_low_bits(layout));
}

/* The first time that the layout cannot hold. */
static inline int64
layout_end_ms(const Layout *layout)
{
	return layout->epoch_ms +
		   (tick_length_ms(layout->tick) << layout->time_bits);
}

/* The value of the time field at a time; it may not fit. */
static inline int64
layout_ticks(const Layout *layout, int64 ms)
{
	return tick_at(layout->tick, ms - layout->epoch_ms);
}

/* The caller has checked that each part fits. */
static inline int64
layout_pack(const Layout *layout, int64 ticks, int64 node, int64 counter)
{
	return ticks << layout_low_bits(layout) | node << layout_node_shift(layout) |
		   counter << layout_counter_shift(layout);
}

static inline int64
layout_time_ms(const Layout *layout, int64 id)
{
	return layout->epoch_ms +
		   (id >> layout_low_bits(layout)) * tick_length_ms(layout->tick);
}

static inline int32
layout_node(const Layout *layout, int64 id)
{
	return (int32) (id >> layout_node_shift(layout) &
					field_max(layout->node_bits));
}

static inline int32
layout_counter(const Layout *layout, int64 id)
{
	return (int32) (id >> layout_counter_shift(layout) &
					field_max(layout->counter_bits));
}

extern const Preset layout_presets[]; /* ends with a null name */

extern char *layout_format(const Layout *layout);
extern char *layout_format_fields(const Layout *layout);
extern bool layout_check(const Layout *layout, int sqlstate,
						 struct Node *escontext);
extern void layout_require_nonnegative(int64 id);
extern void layout_require_id(const Layout *layout, int64 id);
extern void layout_require_node(const Layout *layout, int32 node);
extern int64 layout_bound(const Layout *layout, TimestampTz time);

#endif /* SNOWFLAKE_LAYOUT_H */
