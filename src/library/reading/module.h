/* Reading needs libraries that would slow the start of a program that only counts. So the shared library has
 * it in a module, which the first reader loads. The two are built together, and the module's file has their
 * version in its name. */
#pragma once

#include "library/guard.h"

struct reader_module {
    __typeof__(cohort_reader_open) *open;
    __typeof__(cohort_reader_next) *next;
    __typeof__(cohort_reader_notes) *notes;
    __typeof__(cohort_reader_close) *close;
};

/* The one symbol of the module. */
extern __attribute__((visibility("default"))) const struct reader_module cohort_reader_module;

/* Both libraries have one of these: loading.c for the shared one, and linked.c for the static one. After the
 * first success, the second gives the same at once. */
MUST_CHECK struct cohort_error *reader_module_load(void);
const struct reader_module *reader_module(void);
