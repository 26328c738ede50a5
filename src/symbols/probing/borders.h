/* The instructions at which the calls of a function begin and end. A probe there leaves the stack alone,
 * unlike the kernel's return probes, which replace the return address. Not for use by two threads. */
#pragma once

#include "symbols/probing/body.h"

struct address_list {
    VECTOR_OF(u64);
};

bool address_list_contains(const struct address_list *list, u64 address);

struct borders {
    struct code_step entry; /* in Go, the step after the check of the stack, which can run twice in a call */
    struct code_step stack_check; /* in Go, the last jump of that check; or zero */
    struct step_list returns;

    /* Jumps that may be tail calls to code that is not known: another binary's, or through a pointer. */
    struct step_list escapes;

    struct address_list followed; /* the starts of the functions that it jumps into, and that those do */

    struct step_list jumps_to_entry; /* of a loop that starts at its first instruction */
    struct step_list loop_exits;     /* what follows those of them that are conditional */
    bool makes_calls;
    bool is_of_go;
};

static inline bool borders_loop_to_entry(const struct borders *borders)
{
    return borders->jumps_to_entry.count > 0;
}

enum tail_calls {
    TAIL_CALLS_FOLLOWED, /* where the code is known, its returns count as the function's own */
    TAIL_CALLS_ESCAPE,
};

/* False if the function's code cannot be read. */
bool borders_init(struct borders *borders, const struct body_reader *reader, u64 start,
                  enum tail_calls tails);
void borders_deinit(struct borders *borders);

/* Adds the step that follows each direct call of a function in its own binary. */
void find_return_sites(const struct body_reader *reader, u64 start, struct step_list *sites);
