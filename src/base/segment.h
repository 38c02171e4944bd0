/*
 * segment.h
 *		One piece of shared memory, with or without preloading.
 */
#ifndef SNOWFLAKE_SEGMENT_H
#define SNOWFLAKE_SEGMENT_H

typedef struct Segment
{
	const char *name;
	Size (*size)(void);
	void (*create)(void *address); /* runs once, under a lock */
} Segment;

extern void segment_register(const Segment *description);
extern void *segment_attach(void);

#endif /* SNOWFLAKE_SEGMENT_H */
