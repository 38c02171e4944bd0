/*
 * parse.c
 *		Read a layout from its text.
 *
 *		layout := [preset] {"," key "=" value}
 *
 * The result depends on no setting, and what layout_format() prints parses
 * back to the same bytes.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "base/compat.h"
#include "layout/parse.h"

#define MAX_LAYOUT_TEXT 1024

/* As milliseconds this is in 1973; as seconds it is in 5138. */
#define SECONDS_LIMIT INT64CONST(100000000000)

typedef enum Key
{
	KEY_TIME,
	KEY_NODE,
	KEY_COUNTER,
	KEY_TICK,
	KEY_EPOCH
} Key;

#define NUM_KEYS (KEY_EPOCH + 1)

static const char *const key_names[NUM_KEYS] = {"time", "node", "counter",
												"tick", "epoch"};

typedef struct Parser
{
	Layout *layout;
	int items;				/* how many have been read */
	int position[NUM_KEYS]; /* which of them held each key, or 0 */
	struct Node *escontext;
} Parser;

#define syntax_error(parser, ...)                                             \
	ereturn((parser)->escontext, false,                                       \
			errcode(ERRCODE_INVALID_TEXT_REPRESENTATION), __VA_ARGS__)

static bool
is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static char *
trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && is_space(end[-1]))
		*--end = '\0';
	while (is_space(*text))
		text++;
	return text;
}

/* Does text spell the word, apart from letter case and spaces? */
static bool
spells(const char *text, const char *word)
{
	for (; *text != '\0'; text++)
	{
		if (!is_space(*text) && (char) pg_ascii_tolower(*text) != *word++)
			return false;
	}
	return *word == '\0';
}

static int
find_word(const char *text, const char *const *words, int count)
{
	for (int i = 0; i < count; i++)
	{
		if (spells(text, words[i]))
			return i;
	}
	return -1;
}

/* Saturates on overflow, which leaves the value out of every range. */
static bool
read_integer(const char *text, int64 *value)
{
	char *end;

	*value = strtoll(text, &end, 10);
	return end != text && *end == '\0';
}

static char *
list_presets(void)
{
	StringInfoData names;

	initStringInfo(&names);
	for (const Preset *preset = layout_presets; preset->name; preset++)
		appendStringInfo(&names, "%s%s", names.len ? ", " : "", preset->name);
	return names.data;
}

static bool
parse_preset(Parser *parser, const char *name)
{
	const Preset *preset = layout_presets;

	while (preset->name && !spells(name, preset->name))
		preset++;

	if (!preset->name)
		syntax_error(parser,
					 errmsg("unknown snowflake layout preset \"%s\"", name),
					 errhint("The presets are %s. Other items are written as key=value.",
							 list_presets()));
	if (parser->items > 1)
		syntax_error(parser,
					 errmsg("preset \"%s\" is not first in the snowflake layout",
							name),
					 errhint(
						 "Write one preset, then its overrides: 'instagram, epoch=2026-01-01'."));

	*parser->layout = preset->layout;
	return true;
}

static bool
parse_width(Parser *parser, Key key, const char *value, uint8 *width)
{
	int64 bits;

	if (!read_integer(value, &bits) || bits < 0 || bits > MAX_ID_BITS)
		syntax_error(parser,
					 errmsg("invalid width \"%s\" for %s in snowflake layout",
							value, key_names[key]),
					 errhint("Give a whole number of bits. An ID has %d in all.",
							 MAX_ID_BITS));

	*width = (uint8) bits;
	return true;
}

static bool
parse_tick(Parser *parser, const char *value)
{
	int tick = find_word(value, layout_tick_names, NUM_TICK_LENGTHS);

	if (tick < 0)
		syntax_error(parser,
					 errmsg("invalid tick \"%s\" in snowflake layout", value),
					 errhint("The ticks are 1ms, 10ms, 100ms and 1s."));

	parser->layout->tick = (uint8) tick;
	return true;
}

static bool
parse_epoch(Parser *parser, const char *value)
{
	int64 *ms = &parser->layout->epoch_ms;

	if (read_integer(value, ms))
	{
		if (*ms > 0 && *ms < SECONDS_LIMIT)
			syntax_error(parser,
						 errmsg("epoch %s in snowflake layout looks like seconds",
								value),
						 errhint("Write Unix milliseconds, as in epoch=%lld000, or a date, as in epoch=2026-01-01.",
								 (long long) *ms));
	}
	else if (!iso8601_parse(value, ms))
		syntax_error(parser,
					 errmsg("epoch \"%s\" in snowflake layout is not an ISO 8601 date",
							value),
					 errdetail(
						 "Only year-month-day is unambiguous, and an epoch is no finer than a millisecond."),
					 errhint(
						 "Write epoch=2026-01-31, epoch=2026-01-31T12:00:00Z, or Unix milliseconds."));
	return true;
}

static bool
parse_override(Parser *parser, const char *name, const char *value)
{
	Layout *layout = parser->layout;
	int key = find_word(name, key_names, NUM_KEYS);

	if (key < 0)
		syntax_error(parser,
					 errmsg("unknown key \"%s\" in snowflake layout", name),
					 errhint(
						 "The keys are time, node, counter, tick and epoch."));
	if (parser->position[key] != 0)
		syntax_error(parser,
					 errmsg("key \"%s\" is repeated in snowflake layout",
							key_names[key]),
					 errhint("Write each key once."));
	parser->position[key] = parser->items;

	switch (key)
	{
		case KEY_TIME:
			return parse_width(parser, key, value, &layout->time_bits);
		case KEY_NODE:
			return parse_width(parser, key, value, &layout->node_bits);
		case KEY_COUNTER:
			return parse_width(parser, key, value, &layout->counter_bits);
		case KEY_TICK:
			return parse_tick(parser, value);
		default:
			return parse_epoch(parser, value);
	}
}

/* Apply the text between two commas, which may be blank. */
static bool
parse_item(Parser *parser, char *item)
{
	char *value;

	item = trim(item);
	if (*item == '\0')
		return true;

	parser->items++;
	value = strchr(item, '=');
	if (value == NULL)
		return parse_preset(parser, item);

	*value++ = '\0';
	return parse_override(parser, trim(item), trim(value));
}

bool
layout_parse(const char *text, Layout *layout, struct Node *escontext)
{
	char copy[MAX_LAYOUT_TEXT + 1];
	Parser parser = {.layout = layout, .escontext = escontext};
	const int *position = parser.position;

	if (strnlen(text, sizeof(copy)) > MAX_LAYOUT_TEXT)
		ereturn(escontext, false, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("snowflake layout is longer than %d bytes",
					   MAX_LAYOUT_TEXT),
				errhint("A layout is a preset and at most five overrides."));
	strlcpy(copy, text, sizeof(copy));

	*layout = layout_presets[0].layout;
	for (char *item = copy, *next; item != NULL; item = next)
	{
		next = strchr(item, ',');
		if (next != NULL)
			*next++ = '\0';
		if (!parse_item(&parser, item))
			return false;
	}

	if (parser.items == 0)
		syntax_error(&parser, errmsg("snowflake layout is empty"),
					 errhint("The presets are %s.", list_presets()));

	if (position[KEY_NODE] != 0 && position[KEY_COUNTER] != 0)
		layout->counter_first = position[KEY_COUNTER] < position[KEY_NODE];
	if (layout->node_bits == 0 || layout->counter_bits == 0)
		layout->counter_first = false;

	return layout_check(layout, ERRCODE_INVALID_PARAMETER_VALUE, escontext);
}
