/*
 * gateway.h
 *		Transactions through etcd's JSON gateway.
 */
#ifndef SNOWFLAKE_ETCD_GATEWAY_H
#define SNOWFLAKE_ETCD_GATEWAY_H

#include "lease/attempt.h"
#include "lease/json.h"

extern JsonbValue *gateway_txn(Attempt *attempt, const char *request);
extern void gateway_forget_token(void);

#endif /* SNOWFLAKE_ETCD_GATEWAY_H */
