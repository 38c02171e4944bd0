/*
 * choice.h
 *		Which node to ask for.
 */
#ifndef SNOWFLAKE_LEASE_CHOICE_H
#define SNOWFLAKE_LEASE_CHOICE_H

#include "generator/lease.h"
#include "lease/fleet.h"

/* Who is asking, and for what. */
typedef struct Claimant
{
	Server server;
	const char *token;
	bool has_twin; /* another server has been seen to pass for this one */
	int32 wanted;  /* the only node that will do, or NO_NODE */
} Claimant;

extern bool claimant_wrote(const Claimant *self, const Entry *entry);
extern bool claimant_resumes(const Claimant *self, const Entry *entry);
extern bool claimant_accepts(const Claimant *self, int32 node);
extern Entry choose_node(const Claimant *self, const Fleet *fleet,
						 const LeaseClock *clock, int32 previous);

#endif /* SNOWFLAKE_LEASE_CHOICE_H */
