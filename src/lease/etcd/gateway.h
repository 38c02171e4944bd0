/*
 * gateway.h
 *		Transactions through etcd's JSON gateway.
 */
#ifndef SNOWFLAKE_ETCD_GATEWAY_H
#define SNOWFLAKE_ETCD_GATEWAY_H

#include "lease/etcd/json.h"

extern void gateway_begin(int64 time_limit_ms);
extern JsonbValue *gateway_txn(const char *request);
extern void gateway_succeeded(void);
extern void gateway_forget_token(void);

#endif /* SNOWFLAKE_ETCD_GATEWAY_H */
