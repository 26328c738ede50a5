/* The words that a call of CPython's eval loop held when a sample was taken. Some point at the innermost
 * frame and at its next instruction. Which ones, the compiler has decided, so that is learned from the
 * samples. */
#pragma once

#include "unwind/unwinder.h"

/* A place is a register, or a word of the C frame as counted from its end. */
enum { CLUE_PLACES = REGISTER_COUNT + 96 };

struct clues {
    u64 words[CLUE_PLACES]; /* 0 where nothing is known */
};

void clues_init(struct clues *clues, const struct architecture *architecture, const struct eval_call *call);

/* How often each place has turned out to hold one kind of pointer. Zero has seen nothing. */
struct habit {
    u32 counts[CLUE_PLACES];
    u8 order[CLUE_PLACES]; /* the places that have a count, the most frequent first */
    size_t place_count;
};

void habit_count(struct habit *habit, size_t place);

/* How many places at the start of the order are worth trying. */
size_t habit_usual_places(const struct habit *habit);
