/*
 * parse.h
 *		Read a layout from its text.
 */
#ifndef SNOWFLAKE_PARSE_H
#define SNOWFLAKE_PARSE_H

#include "layout/layout.h"

extern bool layout_parse(const char *text, Layout *layout,
						 struct Node *escontext);

#endif /* SNOWFLAKE_PARSE_H */
