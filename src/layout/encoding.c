/*
 * encoding.c
 *		An ID as base32 or base62 text.
 *
 * Both have a fixed length and digits in ASCII order, so the text sorts like
 * the number.  Input must have that length too: a string that has lost a
 * character would otherwise read as another ID.
 */
#include "postgres.h"

#include "common/int.h"
#include "utils/builtins.h"

#include "base/compat.h"
#include "layout/layout.h"

/* Leaves room for hyphens, and keeps error messages short. */
#define MAX_INPUT_BYTES 64

PG_FUNCTION_INFO_V1(sf_to_base32);
PG_FUNCTION_INFO_V1(sf_from_base32);
PG_FUNCTION_INFO_V1(sf_to_base62);
PG_FUNCTION_INFO_V1(sf_from_base62);

typedef struct Encoding
{
	int base;
	int length;
	bool crockford; /* forgives case, hyphens and look-alikes */
	const char *digits;
	const char *hint;
} Encoding;

static const Encoding base32 =
	{32, 13, true, "0123456789ABCDEFGHJKMNPQRSTVWXYZ",
	 "A base32 ID is 13 digits and letters other than U, up to 7ZZZZZZZZZZZZ."};

static const Encoding base62 =
	{62, 11, false,
	 "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
	 "A base62 ID is 11 digits and letters, up to AzL8n0Y58m7."};

/* Inlined so that it divides by a constant. */
static pg_attribute_always_inline text *
encode(const Encoding *encoding, int64 id)
{
	char digits[MAX_INPUT_BYTES];
	uint64 rest = id;

	layout_require_nonnegative(id);
	for (int i = encoding->length - 1; i >= 0; i--)
	{
		digits[i] = encoding->digits[rest % encoding->base];
		rest /= encoding->base;
	}
	return cstring_to_text_with_len(digits, encoding->length);
}

/* The value of a digit, or -1. */
static int
digit_value(const Encoding *encoding, unsigned char c)
{
	const char *found;

	if (encoding->crockford)
	{
		c = pg_ascii_toupper(c);
		if (c == 'O')
			c = '0';
		else if (c == 'I' || c == 'L')
			c = '1';
	}
	found = memchr(encoding->digits, c, encoding->base);
	return found ? (int) (found - encoding->digits) : -1;
}

static void
refuse(const Encoding *encoding, const text *input, int sqlstate,
	   const char *cause)
{
	ereport(ERROR, errcode(sqlstate),
			errmsg("base%d snowflake ID \"%s\" %s", encoding->base,
				   text_to_cstring(input), cause),
			errhint("%s", encoding->hint));
}

static int64
decode(const Encoding *encoding, const text *input)
{
	const char *bytes = VARDATA_ANY(input);
	size_t size = VARSIZE_ANY_EXHDR(input);
	int64 id = 0;
	int length = 0;
	bool overflow = false;

	if (size > MAX_INPUT_BYTES)
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("base%d snowflake ID is longer than %d bytes",
					   encoding->base, MAX_INPUT_BYTES),
				errhint("%s", encoding->hint));

	for (size_t i = 0; i < size; i++)
	{
		int digit;

		if (encoding->crockford && bytes[i] == '-')
			continue;
		digit = digit_value(encoding, bytes[i]);
		if (digit < 0)
			refuse(encoding, input, ERRCODE_INVALID_TEXT_REPRESENTATION,
				   "has an invalid character");
		overflow = overflow || pg_mul_s64_overflow(id, encoding->base, &id) ||
				   pg_add_s64_overflow(id, digit, &id);
		length++;
	}

	if (length != encoding->length)
		refuse(encoding, input, ERRCODE_INVALID_TEXT_REPRESENTATION,
			   "has the wrong length");
	if (overflow)
		refuse(encoding, input, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
			   "overflows 63 bits");
	return id;
}

Datum
sf_to_base32(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(encode(&base32, PG_GETARG_INT64(0)));
}

Datum
sf_from_base32(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(decode(&base32, PG_GETARG_TEXT_PP(0)));
}

Datum
sf_to_base62(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(encode(&base62, PG_GETARG_INT64(0)));
}

Datum
sf_from_base62(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(decode(&base62, PG_GETARG_TEXT_PP(0)));
}
