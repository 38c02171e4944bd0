/*
 * date.c
 *		Read a date or timestamp, whatever the session's settings.
 *
 *		timestamp	:= [weekday] date [["T"] time ["AM" | "PM"]] [zone]
 *		date		:= YYYYMMDD | YYYY month day | month day YYYY | day month YYYY
 *		time		:= HHMM[SS[.fff]] | hour ":" minute [":" second[.fff]]
 *		zone		:= "Z" | "UTC" | "GMT" | ("+" | "-") hour [[":"] MM]
 *
 * timestamptz_in() will not do for an epoch: it follows TimeZone and
 * DateStyle, and accepts "now".  A layout must mean the same in every session.
 */
#include "postgres.h"

#include "utils/datetime.h"

#include "base/scan.h"
#include "base/unixtime.h"
#include "layout/date.h"

#define DATE_SEPARATORS SPACES "-/.,"

static const char *const month_names[MONTHS_PER_YEAR] =
	{"january", "february", "march",	 "april",	"may",		"june",
	 "july",	"august",	"september", "october", "november", "december"};

static const char *const weekday_names[] = {"monday",	"tuesday", "wednesday",
											"thursday", "friday",  "saturday",
											"sunday"};

typedef enum PartKind
{
	PART_YEAR,	 /* four digits */
	PART_NUMBER, /* one or two digits */
	PART_MONTH_NAME
} PartKind;

/* One of the three parts of a date. */
typedef struct Part
{
	PartKind kind;
	int64 value;
} Part;

/* Read three letters or more of a name, and return its number from 1, or 0. */
static int
read_name(const char **cursor, const char *const *names, int count)
{
	size_t letters = strspn(*cursor, LETTERS);

	for (int i = 0; letters >= 3 && i < count; i++)
	{
		if (begins_word(*cursor, letters, names[i]))
		{
			*cursor += letters;
			return i + 1;
		}
	}
	return 0;
}

static bool
read_part(const char **cursor, Part *part)
{
	size_t digits = read_digits(cursor, &part->value);

	if (digits > 0)
	{
		part->kind = digits == 4 ? PART_YEAR : PART_NUMBER;
		return digits == 4 || digits <= 2;
	}
	part->kind = PART_MONTH_NAME;
	part->value = read_name(cursor, month_names, MONTHS_PER_YEAR);
	return part->value > 0;
}

/* Read the three parts of a date, in the order in which they are written. */
static bool
read_parts(const char **cursor, Part *parts)
{
	size_t digits = strspn(*cursor, DIGITS);

	/* YYYYMMDD, perhaps with the time straight after it */
	if (digits == 8 || digits == 12 || digits == 14)
	{
		parts[0] = (Part){PART_YEAR, take_digits(cursor, 4)};
		parts[1] = (Part){PART_NUMBER, take_digits(cursor, 2)};
		parts[2] = (Part){PART_NUMBER, take_digits(cursor, 2)};
		return true;
	}
	return read_part(cursor, &parts[0]) && skip_all(cursor, DATE_SEPARATORS) &&
		   read_part(cursor, &parts[1]) && skip_all(cursor, DATE_SEPARATORS) &&
		   read_part(cursor, &parts[2]);
}

/* If the parts in these roles make a date, set *ms to its start. */
static bool
make_date_ms(Part year, Part month, Part day, int64 *ms)
{
	if (year.kind != PART_YEAR || month.kind == PART_YEAR ||
		day.kind != PART_NUMBER || month.value < 1 ||
		month.value > MONTHS_PER_YEAR || day.value < 1 ||
		day.value > day_tab[isleap(year.value)][month.value - 1])
		return false;

	*ms = (date2j((int) year.value, (int) month.value, (int) day.value) -
		   UNIX_EPOCH_JDATE) *
		  MS_PER_DAY;
	return true;
}

/* The results differ only if the date has two readings. */
static bool
read_date(const char **cursor, int64 *ms, int64 *other_ms)
{
	Part parts[3];

	if (!read_parts(cursor, parts) ||
		!(make_date_ms(parts[0], parts[1], parts[2], ms) ||
		  make_date_ms(parts[2], parts[0], parts[1], ms) ||
		  make_date_ms(parts[2], parts[1], parts[0], ms)))
		return false;

	if (!make_date_ms(parts[2], parts[1], parts[0], other_ms))
		*other_ms = *ms;
	return true;
}

static bool
read_one_or_two_digits(const char **cursor, int64 *value)
{
	size_t digits = read_digits(cursor, value);

	return digits == 1 || digits == 2;
}

/* Read a time of day, as milliseconds since midnight. */
static bool
read_time(const char **cursor, int64 *ms)
{
	size_t digits = strspn(*cursor, DIGITS);
	int64 hour, minute;
	int64 second = 0;
	int64 millis = 0;
	bool has_second;
	bool pm;

	if (digits == 4 || digits == 6)
	{
		hour = take_digits(cursor, 2);
		minute = take_digits(cursor, 2);
		has_second = digits == 6;
	}
	else if (read_one_or_two_digits(cursor, &hour) && skip(cursor, ":") &&
			 read_one_or_two_digits(cursor, &minute))
		has_second = skip(cursor, ":");
	else
		return false;

	if (has_second && (!read_one_or_two_digits(cursor, &second) ||
					   ((skip(cursor, ".") || skip(cursor, ",")) &&
						!read_fraction(cursor, &millis))))
		return false;

	skip_all(cursor, SPACES);
	pm = skip(cursor, "pm");
	if (pm || skip(cursor, "am"))
	{
		if (hour < 1 || hour > 12)
			return false;
		hour = hour % 12 + (pm ? 12 : 0);
	}

	*ms = ((hour * 60 + minute) * 60 + second) * MS_PER_SEC + millis;
	return hour < 24 && minute < 60 && second < 60;
}

/* Read an offset from UTC, if one is next. */
static bool
read_offset(const char **cursor, int64 *ms)
{
	int sign = **cursor == '-' ? -1 : 1;
	int64 hour;
	int64 minute = 0;
	size_t digits;

	*ms = 0;
	if (!skip(cursor, "+") && !skip(cursor, "-"))
		return true;

	digits = read_digits(cursor, &hour);
	if (digits == 3 || digits == 4)
	{
		minute = hour % 100;
		hour /= 100;
	}
	else if (digits == 0 || digits > 4 ||
			 (skip(cursor, ":") && read_digits(cursor, &minute) != 2))
		return false;

	if (hour > MAX_TZDISP_HOUR || minute >= 60)
		return false;
	*ms = sign * (hour * 60 + minute) * 60 * MS_PER_SEC;
	return true;
}

/* Skip any spaces and any name of UTC, and say whether there was a name. */
static bool
skip_utc(const char **cursor)
{
	bool named;

	skip_all(cursor, SPACES);
	named = skip(cursor, "z") || skip(cursor, "utc") || skip(cursor, "gmt");
	skip_all(cursor, SPACES);
	return named;
}

/*
 * Read the rest of the text as a time zone.  "GMT+0000" and "+0000 UTC" are
 * clear, but "UTC+8" is east of Greenwich to most people and west of it to
 * PostgreSQL.
 */
static bool
parse_zone(const char *text, int64 *offset_ms)
{
	bool named = skip_utc(&text);

	if (!read_offset(&text, offset_ms))
		return false;
	named |= skip_utc(&text);
	return *text == '\0' && !(named && *offset_ms != 0);
}

/*
 * Parse a date or timestamp, which is in UTC unless it has an offset.  If it is
 * ambiguous, *ms takes the month to be first and *other_ms the day.
 */
DateResult
date_parse(const char *text, int64 *ms, int64 *other_ms)
{
	int64 time_ms = 0;
	int64 offset_ms;

	if (read_name(&text, weekday_names, lengthof(weekday_names)) > 0)
		skip_all(&text, SPACES ",");
	if (!read_date(&text, ms, other_ms))
		return DATE_INVALID;

	skip_all(&text, SPACES ",");
	if (skip(&text, "t") || is_digit(*text))
	{
		skip_all(&text, SPACES);
		if (!read_time(&text, &time_ms))
			return DATE_INVALID;
	}
	skip_all(&text, SPACES);
	if (!parse_zone(text, &offset_ms))
		return strspn(text, LETTERS) > 0 ? DATE_NAMED_ZONE : DATE_INVALID;

	*ms += time_ms - offset_ms;
	*other_ms += time_ms - offset_ms;
	return *ms == *other_ms ? DATE_VALID : DATE_AMBIGUOUS;
}
