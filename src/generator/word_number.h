/*
 * word_number.h
 *		Which of the shared words a layout takes its IDs from.
 *
 * Layouts with the same tick length and counter width share a word, so no
 * change of epoch or node can repeat a (tick, counter) pair.
 */
#ifndef SNOWFLAKE_WORD_NUMBER_H
#define SNOWFLAKE_WORD_NUMBER_H

#include "layout/layout.h"

#define NUM_WORDS (NUM_TICK_LENGTHS * (MAX_COUNTER_BITS + 1))

static inline int
word_number(TickLength tick, int counter_bits)
{
	return (int) tick * (MAX_COUNTER_BITS + 1) + counter_bits;
}

static inline int
layout_word(const Layout *layout)
{
	return word_number(layout->tick, layout->counter_bits);
}

#endif /* SNOWFLAKE_WORD_NUMBER_H */
