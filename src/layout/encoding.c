/*
 * encoding.c
 *		An ID as text, in the digits of some alphabet.
 *
 * The padded forms, base32 and base62, have a fixed length and digits in ASCII
 * order, so the text sorts like the number.  Their input must have that length
 * too: a string that has lost a character would otherwise read as another ID.
 * snowflake_encode() and snowflake_decode() give up both for the unpadded text
 * that other libraries write.
 */
#include "postgres.h"

#include "common/int.h"
#include "utils/builtins.h"

#include "base/compat.h"
#include "base/scan.h"
#include "layout/layout.h"

/* Leaves room for white space, and keeps error messages short. */
#define MAX_INPUT_BYTES 256

/* Few words this long have no letter twice. */
#define SHORTEST_UNORDERED_ALPHABET 16

PG_FUNCTION_INFO_V1(sf_to_base32);
PG_FUNCTION_INFO_V1(sf_from_base32);
PG_FUNCTION_INFO_V1(sf_to_base62);
PG_FUNCTION_INFO_V1(sf_from_base62);
PG_FUNCTION_INFO_V1(sf_encode);
PG_FUNCTION_INFO_V1(sf_decode);

/* What reading forgives, besides white space. */
typedef enum Leniency
{
	EXACT,
	ANY_CASE,
	CROCKFORD /* letter case, hyphens and look-alikes */
} Leniency;

typedef struct Encoding
{
	const char *digits; /* not always terminated */
	int base;
	Leniency leniency;
	int length; /* 0 if unpadded */
} Encoding;

#define BASE62_DIGITS DIGITS UPPER_CASE LOWER_CASE

static const Encoding base32 = {DIGITS "ABCDEFGHJKMNPQRSTVWXYZ", 32, CROCKFORD,
								13};
static const Encoding base62 = {BASE62_DIGITS, 62, EXACT, 11};

static const struct
{
	const char *name;
	Encoding encoding;
} alphabets[] = {{"base36", {DIGITS LOWER_CASE, 36, ANY_CASE}},
				 {"base58",
				  {"123456789abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ",
				   58}},
				 {"base62", {BASE62_DIGITS, 62}},
				 {"base64url", {UPPER_CASE LOWER_CASE DIGITS "-_", 64}}};

/* Inlined so that the padded forms divide by a constant. */
static pg_attribute_always_inline text *
encode(const Encoding *encoding, int64 id)
{
	char digits[MAX_ID_BITS];
	char *end = digits + sizeof(digits);
	char *start = end;
	uint64 rest = id;

	layout_require_nonnegative(id);
	do
	{
		*--start = encoding->digits[rest % encoding->base];
		rest /= encoding->base;
	} while (encoding->length > 0 ? end - start < encoding->length : rest > 0);
	return cstring_to_text_with_len(start, (int) (end - start));
}

/* The value of a digit, or -1. */
static int
digit_value(const Encoding *encoding, unsigned char c)
{
	const char *found;

	if (encoding->leniency == ANY_CASE)
		c = pg_ascii_tolower(c);
	else if (encoding->leniency == CROCKFORD)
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

/* Within ereport(), say what a valid text looks like. */
static int
errhint_valid_text(const Encoding *encoding)
{
	char *largest = text_to_cstring(encode(encoding, PG_INT64_MAX));

	if (encoding->length == 0)
		return errhint("Write an ID in the digits %.*s, up to %s.",
					   encoding->base, encoding->digits, largest);
	return errhint("Write an ID as %d of the digits %s, up to %s.",
				   encoding->length, encoding->digits, largest);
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
				errhint_valid_text(encoding));

	for (size_t i = 0; i < size; i++)
	{
		int digit;

		if (is_space(bytes[i]) ||
			(encoding->leniency == CROCKFORD && bytes[i] == '-'))
			continue;
		digit = digit_value(encoding, bytes[i]);
		if (digit < 0)
			ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
					errmsg("base%d snowflake ID \"%s\" has an invalid character",
						   encoding->base, text_to_cstring(input)),
					errhint_valid_text(encoding));
		overflow = overflow || pg_mul_s64_overflow(id, encoding->base, &id) ||
				   pg_add_s64_overflow(id, digit, &id);
		length++;
	}

	if (length == 0 || (encoding->length > 0 && length != encoding->length))
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("base%d snowflake ID \"%s\" has the wrong length",
					   encoding->base, text_to_cstring(input)),
				encoding == &base62 && length > 0 && length < base62.length
					? errhint("If it was written without padding, use snowflake_decode('%s', 'base62').",
							  text_to_cstring(input))
					: errhint_valid_text(encoding));
	if (overflow)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("base%d snowflake ID \"%s\" overflows 63 bits",
					   encoding->base, text_to_cstring(input)),
				errhint_valid_text(encoding));
	return id;
}

/*
 * Can these characters be the digits of an alphabet?  A name that we do not
 * know, such as "hex" or "base64", must not pass for one, so a short alphabet
 * that starts with a letter has to ascend.
 */
static bool
spells_alphabet(const char *digits, size_t count)
{
	bool seen[128] = {false};
	bool ascends = true;

	for (size_t i = 0; i < count; i++)
	{
		unsigned char c = digits[i];

		if (c < '!' || c > '~' || seen[c])
			return false;
		seen[c] = true;
		ascends = ascends && (i == 0 || digits[i - 1] < digits[i]);
	}
	return count >= 2 && (ascends || count >= SHORTEST_UNORDERED_ALPHABET ||
						  !strchr(LETTERS, digits[0]));
}

/* The unpadded encoding that an alphabet names or spells out. */
static Encoding
find_alphabet(const text *alphabet)
{
	const char *bytes = VARDATA_ANY(alphabet);
	size_t size = VARSIZE_ANY_EXHDR(alphabet);

	for (size_t i = 0; i < lengthof(alphabets); i++)
	{
		if (size == strlen(alphabets[i].name) &&
			begins_word(bytes, size, alphabets[i].name))
			return alphabets[i].encoding;
	}

	if (!spells_alphabet(bytes, size))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				size > MAX_INPUT_BYTES
					? errmsg("snowflake alphabet is longer than %d bytes",
							 MAX_INPUT_BYTES)
					: errmsg("invalid snowflake alphabet \"%s\"",
							 text_to_cstring(alphabet)),
				errdetail("An alphabet is two or more visible ASCII characters, with none repeated. Fewer than %d that start with a letter are taken for a name, unless they ascend.",
						  SHORTEST_UNORDERED_ALPHABET),
				errhint(
					"Use 'base36', 'base58', 'base62' or 'base64url', or spell out the digits, as in '0123456789abcdef'."));
	return (Encoding){bytes, (int) size};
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

Datum
sf_encode(PG_FUNCTION_ARGS)
{
	Encoding encoding = find_alphabet(PG_GETARG_TEXT_PP(1));

	PG_RETURN_TEXT_P(encode(&encoding, PG_GETARG_INT64(0)));
}

Datum
sf_decode(PG_FUNCTION_ARGS)
{
	Encoding encoding = find_alphabet(PG_GETARG_TEXT_PP(1));

	PG_RETURN_INT64(decode(&encoding, PG_GETARG_TEXT_PP(0)));
}
