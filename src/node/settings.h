/*
 * settings.h
 *		The server-wide settings.
 *
 * Read them here, never through current_setting(), which shows whatever a user
 * has SET before the library was loaded.
 */
#ifndef SNOWFLAKE_SETTINGS_H
#define SNOWFLAKE_SETTINGS_H

/* The values of snowflake.on_clock_behind. */
typedef enum BehindPolicy
{
	BEHIND_CONTINUE,
	BEHIND_WAIT,
	BEHIND_ERROR
} BehindPolicy;

/* The values of snowflake.counter_start. */
typedef enum CounterStart
{
	COUNTER_ZERO,
	COUNTER_RANDOM
} CounterStart;

typedef struct Settings
{
	int node_id; /* these three are -1 when unset */
	int datacenter_id;
	int machine_id;
	char *node_map;
	int on_clock_behind; /* a BehindPolicy */
	int max_clock_jump;	 /* seconds */
	int counter_start;	 /* a CounterStart */

	bool node_map_is_bad; /* see check_node_map() */
} Settings;

extern Settings sf_settings;

extern void settings_init(void (*on_node_change)(void));
extern bool settings_are_the_servers(int elevel);

#endif /* SNOWFLAKE_SETTINGS_H */
