/* What the tests of the library's interface share. They use cohort.h as a program would. */
#pragma once

#include "../workloads/work.h"
#include "base/io/file.h"
#include "support/test.h"

#include <cohort.h>
#include <stdio.h>

/* CTest takes this status for a skip. */
__attribute__((constructor)) static void skip_all_if_events_are_forbidden(void)
{
    AUTO_FREE char *paranoia = file_read_value("/proc/sys/kernel/perf_event_paranoid");
    if (geteuid() == 0 || (paranoia && number(paranoia) <= 2))
        return;
    puts("[ SKIPPED ] library: perf_event_paranoid forbids this user all events");
    exit(77);
}

static inline void assert_succeeds(struct cohort_error *error)
{
    if (error)
        fail_msg("%s", error->message);
}

static inline struct cohort_set *make_set(const char *list)
{
    struct cohort_set *set;
    assert_succeeds(cohort_set_create(list, &set));
    return set;
}

/* Frees the set. */
static inline struct cohort_result *finish(struct cohort_set *set)
{
    struct cohort_result *result;
    assert_succeeds(cohort_set_result(set, &result));
    cohort_set_free(set);
    return result;
}

/* NULL if there is none with that code. */
static inline const char *note_of(const struct cohort_result *result, const char *code)
{
    for (const struct cohort_note *const *note = result->notes; *note; note++)
        if (strcmp((*note)->code, code) == 0)
            return (*note)->text;
    return NULL;
}
