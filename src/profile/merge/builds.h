/* Finds, among the binaries of many recordings, those that are one build. The first then stands for all, so
 * that their samples meet at each instruction, and the other recordings can be closed. Zero knows none. */
#pragma once

#include "profile/code/locations.h"

struct builds {
    struct string_table keys;
    struct id_list numbers; /* by key: that of the first binary, in the merged table */
};

void builds_deinit(struct builds *builds);

/* What a binary's locations become in the merged table. */
struct adopted_binary {
    u32 number;
    u64 shift; /* of their offsets */
};

/* The binary must be loaded. It is added to the table, which then borrows it, unless its build is there. */
struct adopted_binary builds_adopt(struct builds *builds, struct location_table *merged,
                                   struct binary *binary);
