/*
 * unixtime.c
 *		Unix milliseconds as ISO 8601 text.
 */
#include "postgres.h"

#include "utils/datetime.h"

#include "base/unixtime.h"

/* Split a time into its date, and return the milliseconds into that day. */
static int
split_date(int64 ms, int *year, int *month, int *day)
{
	int64 days = floor_div(ms, MS_PER_DAY);

	j2date((int) (days + UNIX_EPOCH_JDATE), year, month, day);
	return (int) (ms - days * MS_PER_DAY);
}

/* A time in UTC.  Midnight, and a fraction of zero, are left out. */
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
