/* What a dimension's value is taken from, and what a value stands for. These borrow all that they point to.
 */
#pragma once

#include "base/io/output.h"
#include "perfdata/features/labels.h"
#include "perfdata/sample.h"
#include "profile/code/code_table.h"
#include "replay/time_ranges.h"

/* What a value is taken from. */
struct dimension_input {
    const struct sample *sample;
    u32 event; /* that took the sample */
    const struct tasks *tasks;
    const struct thread *thread;
    const char *region;          /* as a stream_sample has it */
    const char *parent;          /* the name of a function in its stack; or NULL */
    const struct branch *branch; /* NULL unless branches are counted */
    const struct labels *labels; /* of its recording; or NULL */
    struct time_steps time_steps;
    bool demangles;
};

/* A text is borrowed from the input. A profile keeps it, and gives it a number. */
struct taken_value {
    u64 number;
    const char *text; /* NULL unless the form is VALUE_TEXT */
};

/* What the values of one profile stand for. */
struct value_names {
    const struct code_table *code;
    const struct string_table *texts;  /* that were taken */
    const struct id_map *thread_names; /* the last of each thread, in `texts`, by its value as a tid */
};
