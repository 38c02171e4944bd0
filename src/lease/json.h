/*
 * json.h
 *		Reading JSON that may have any shape.
 */
#ifndef SNOWFLAKE_LEASE_JSON_H
#define SNOWFLAKE_LEASE_JSON_H

#include "utils/jsonb.h"

extern JsonbValue *json_read(const char *text);
extern JsonbValue *json_field(JsonbValue *object, const char *name);
extern JsonbValue *json_element(JsonbValue *array, int index);
extern char *json_string(JsonbValue *value);
extern char *json_number(JsonbValue *value);
extern bool json_is_true(JsonbValue *value);
extern char *json_quote(const char *text);

#endif /* SNOWFLAKE_LEASE_JSON_H */
