/* The sources of events that the kernel lists in sysfs. A list owns its PMUs. */
#pragma once

#include "base/containers/string_table.h"
#include "base/text.h"

struct pmu {
    char *name;
    u32 type;
    bool is_core;        /* it holds the counters of a CPU, or of one kind of them */
    struct id_list cpus; /* the CPUs of that kind, or those through which an uncore PMU is read; or none */
};

struct pmu_list {
    VECTOR_OF(struct pmu);
    size_t core_count; /* 0 with no hardware counters; more than 1 on a hybrid CPU */
};

/* Core PMUs come first, in the order of their CPUs. */
void pmu_list_init(struct pmu_list *pmus);
void pmu_list_deinit(struct pmu_list *pmus);

/* In any letter case; or NULL. */
const struct pmu *pmu_list_find(const struct pmu_list *pmus, const char *name);

const struct pmu *pmu_list_find_type(const struct pmu_list *pmus, u32 type);

/* Whether a name stands for this uncore PMU among its numbered instances, as "uncore_cbox", "cbox" and
 * "cbox_2" do for "uncore_cbox_2". */
bool pmu_is_instance_of(const struct pmu *pmu, const char *name);

/* Whether the two are instances of one PMU. */
bool pmus_are_alike(const struct pmu *a, const struct pmu *b);

bool pmu_has_event(const struct pmu *pmu, const char *name);

/* Its own spelling of an event's name in any letter case, for the caller to free; or NULL. */
char *pmu_find_event(const struct pmu *pmu, const char *name);

/* The text of a file in the PMU's "events" or "format" folder, for the caller to free; or NULL. */
char *pmu_read(const struct pmu *pmu, const char *folder, const char *name, const char *suffix);

/* Adds the names of its events or format terms. */
void pmu_list_names(const struct pmu *pmu, const char *folder, struct text_list *names);

/* While a snapshot lasts, its thread reads each file and folder of the PMUs only once. It is for work that
 * looks up many names, since a server has hundreds of PMUs. Within another it does nothing. It must not move.
 */
struct pmu_snapshot {
    struct pmu_list pmus;
    bool has_pmus;
    struct string_table paths;
    VECTOR(struct text_list) contents; /* for each path: a folder's names, or a file's text if it has one */
};

void pmu_snapshot_init(struct pmu_snapshot *snapshot);
void pmu_snapshot_deinit(struct pmu_snapshot *snapshot);

/* Forgets the thread's snapshot, whose scope has been left by a jump. */
void pmu_snapshot_abandon(void);
