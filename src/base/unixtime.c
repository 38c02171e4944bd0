/*
 * unixtime.c
 *		ISO 8601 text to and from Unix milliseconds.
 *
 * timestamptz_in() will not do for an epoch: it follows TimeZone and
 * DateStyle, and accepts "now" and "01/02/2026".  A layout must mean the same
 * in every session.
 */
#include "postgres.h"

#include "utils/datetime.h"

#include "base/unixtime.h"

/* Step over c, in either letter case, if it is next. */
static bool
skip(const char **cursor, char c)
{
	if ((char) pg_ascii_tolower(**cursor) != c)
		return false;
	(*cursor)++;
	return true;
}

static void
skip_spaces(const char **cursor)
{
	*cursor += strspn(*cursor, " \t\n\r\f\v");
}

static bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* Read exactly this many digits, whose value must not exceed max. */
static bool
read_digits(const char **cursor, int digits, int max, int *value)
{
	*value = 0;
	for (; digits > 0; digits--, (*cursor)++)
	{
		if (!is_digit(**cursor))
			return false;
		*value = *value * 10 + (**cursor - '0');
	}
	return *value <= max;
}

/* YYYY-MM-DD */
static bool
read_date(const char **cursor, int64 *ms)
{
	int year, month, day;

	if (!read_digits(cursor, 4, 9999, &year) || !skip(cursor, '-') ||
		!read_digits(cursor, 2, MONTHS_PER_YEAR, &month) || month < 1 ||
		!skip(cursor, '-') ||
		!read_digits(cursor, 2, day_tab[isleap(year)][month - 1], &day) ||
		day < 1)
		return false;

	*ms = (date2j(year, month, day) - UNIX_EPOCH_JDATE) * MS_PER_DAY;
	return true;
}

/* The digits after the point.  Those below a millisecond must be zeros. */
static bool
read_fraction(const char **cursor, int *millis)
{
	if (!is_digit(**cursor))
		return false;
	for (int weight = 100; weight > 0 && is_digit(**cursor); weight /= 10)
		*millis += (*(*cursor)++ - '0') * weight;
	*cursor += strspn(*cursor, "0");
	return true;
}

/* HH:MM[:SS[.fff]], added to *ms */
static bool
read_time(const char **cursor, int64 *ms)
{
	int hour, minute;
	int second = 0;
	int millis = 0;

	if (!read_digits(cursor, 2, 23, &hour) || !skip(cursor, ':') ||
		!read_digits(cursor, 2, 59, &minute))
		return false;
	if (skip(cursor, ':') &&
		(!read_digits(cursor, 2, 59, &second) ||
		 (skip(cursor, '.') && !read_fraction(cursor, &millis))))
		return false;

	*ms += ((hour * 60 + minute) * 60 + second) * MS_PER_SEC + millis;
	return true;
}

/* Nothing, Z, UTC or +HH[[:]MM]; converts *ms to UTC */
static bool
read_zone(const char **cursor, int64 *ms)
{
	int sign = **cursor == '-' ? -1 : 1;
	int hour;
	int minute = 0;

	if (**cursor == '\0' || skip(cursor, 'z'))
		return true;
	if (skip(cursor, 'u'))
		return skip(cursor, 't') && skip(cursor, 'c');

	if (!(skip(cursor, '+') || skip(cursor, '-')) ||
		!read_digits(cursor, 2, MAX_TZDISP_HOUR, &hour))
		return false;
	if ((skip(cursor, ':') || is_digit(**cursor)) &&
		!read_digits(cursor, 2, 59, &minute))
		return false;

	*ms -= MS_PER_SEC * sign * (hour * 60 + minute) * 60;
	return true;
}

/* Parse a date or timestamp, which is in UTC unless it has an offset. */
bool
iso8601_parse(const char *text, int64 *ms)
{
	if (!read_date(&text, ms) || is_digit(*text))
		return false;

	skip_spaces(&text);
	if (skip(&text, 't') || is_digit(*text))
	{
		skip_spaces(&text);
		if (!read_time(&text, ms))
			return false;
		skip_spaces(&text);
	}
	return read_zone(&text, ms) && *text == '\0';
}

/* Split a time into its date, and return the milliseconds into that day. */
static int
split_date(int64 ms, int *year, int *month, int *day)
{
	int64 days = floor_div(ms, MS_PER_DAY);

	j2date((int) (days + UNIX_EPOCH_JDATE), year, month, day);
	return (int) (ms - days * MS_PER_DAY);
}

/* The shortest text that iso8601_parse() reads back as this time. */
char *
iso8601_format(int64 ms)
{
	int year, month, day;
	int in_day = split_date(ms, &year, &month, &day);
	int seconds = in_day / 1000;

	if (in_day == 0)
		return psprintf("%04d-%02d-%02d", year, month, day);
	return psprintf("%04d-%02d-%02dT%02d:%02d:%02d%sZ", year, month, day,
					seconds / 3600, seconds / 60 % 60, seconds % 60,
					in_day % 1000 ? psprintf(".%03d", in_day % 1000) : "");
}

int64
start_of_year(int64 ms)
{
	int year, month, day;

	split_date(ms, &year, &month, &day);
	return (date2j(year, 1, 1) - UNIX_EPOCH_JDATE) * MS_PER_DAY;
}
