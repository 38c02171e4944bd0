/*
 * promotion.h
 *		What the generator must allow for on a server that was promoted.
 */
#ifndef SNOWFLAKE_PROMOTION_H
#define SNOWFLAKE_PROMOTION_H

#include "access/xlogdefs.h"

extern void promotion_warn_of_node(XLogRecPtr reserved_at);

#endif /* SNOWFLAKE_PROMOTION_H */
