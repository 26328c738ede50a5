/* An event of a table, and how its entry becomes the terms of one of the kernel's PMUs. Intel's format and
 * perf's have nearly the same fields. An event's texts lie in the arena that it was read with. */
#pragma once

#include "base/containers/arena.h"
#include "events/tables/json_file.h"
#include "events/tables/table.h"
#include "host/pmus.h"

/* All texts but the name and the origin may be NULL. */
struct table_event {
    const char *name;
    const char *origin; /* the file */
    const char *description;
    const char *flaw; /* why it cannot be used */

    const char *core_kind; /* the PMU of its kind of core, on a hybrid CPU */
    const char *unit_pmus; /* for an uncore event: what the kernel may call its PMU, with spaces between */
    const char *device;    /* a pattern for that PMU's identifier */
    const char *terms;     /* such as "event=0xc4,umask=0x20" */

    const char *unit; /* of a count times `scale` */
    double scale;
    u64 period; /* at which the vendor would sample it, or 0 */

    const char *counters; /* those that can count it, such as "0,1,2,3" */
    bool is_taken_alone;  /* it needs a register of which there is only one */
    bool needs_precise;   /* its samples must be precise */
    bool is_deprecated;
};

struct table_events {
    VECTOR_OF(struct table_event);
};

static inline void table_events_deinit(struct table_events *events)
{
    vector_deinit(events);
}

/* An entry, and the one that its ArchStdEvent names or NULL. Its own fields come first. */
struct table_entry {
    struct json_object *own;
    struct json_object *standard;
};

const char *entry_text(const struct table_entry *entry, const char *key);

/* The longer of its descriptions, or NULL. */
const char *entry_description(const struct table_entry *entry);

/* A copy in the arena, or NULL for NULL. */
const char *arena_text(struct arena *arena, const char *text);

/* The same on one line: a space stands for each tab and line end. */
const char *arena_description(struct arena *arena, const char *text);

/* Splits a ScaleUnit such as "64Bytes". */
MUST_CHECK struct error *scale_unit_parse(const char *text, double *scale, const char **unit);

/* Whether a unit, which may be NULL, starts with "%" or "percent". */
bool unit_is_percent(const char *unit);

/* Fills in the PMU from an entry's Unit and Compat. */
void table_event_set_pmu(struct table_event *event, const struct table_entry *entry, struct arena *arena);

/* The entry must have an EventName. */
struct table_event table_event_from_entry(const struct table_entry *entry, enum table_format format,
                                          const struct table_file *file, struct arena *arena);
struct table_event table_event_from_arm(struct json_object *entry, const char *name,
                                        const struct table_file *file, struct arena *arena);

/* Adds the places in the list of the PMUs that count the event. */
void table_event_find_pmus(const struct table_event *event, const struct pmu_list *pmus,
                           struct id_list *places);

/* With its smaller cores switched off, a hybrid CPU has only the plain PMU, which is that of the larger. */
bool pmus_have_only_larger_cores(const struct pmu_list *pmus);

/* The kernel's name for one of Intel's PERF_METRICS.* events, in any letter case; or NULL. */
const char *kernel_name_of_topdown_event(const char *name);
