/* Which tables a folder holds, and for which CPUs. A table is the files that describe one model. Finding them
 * reads mapfiles and the heads of Arm's files, and no event. A set owns all that is in it, and zero is the
 * empty set. Use this from one thread. */
#pragma once

#include "events/tables/problems.h"
#include "host/cpu_identity.h"

enum table_format { TABLE_INTEL, TABLE_ARM, TABLE_PERF };

/* "intel", "arm" or "perf". */
const char *table_format_name(enum table_format format);

enum file_content {
    HOLDS_EVENTS = 1 << 0,
    HOLDS_METRICS = 1 << 1,
    HOLDS_STANDARDS = 1 << 2, /* what an ArchStdEvent refers to */
};

struct table_file {
    char *path;
    char *core_kind; /* the PMU, where a mapfile gives the whole file to one kind of core; or NULL */
    unsigned content;
};

struct vendor_table {
    enum table_format format;
    char *name;   /* such as "SPR", "amdzen4" or "Neoverse V2" */
    char *folder; /* the one that was searched */
    char *family; /* its mapfile, or for Arm's format that folder. A CPU has at most one table of a family */

    /* Patterns for cpu_identity_name, or Arm's MIDRs. None for a table of devices, such as a memory
     * controller, whose entries say what they are compatible with. */
    struct text_list cpus;
    VECTOR(struct table_file) files; /* none, where a mapfile names more than the folder has */
    struct text_list absent_files;
};

struct table_set {
    VECTOR_OF(struct vendor_table);
    struct text_list mapfiles;
};

/* Adds the tables in or below a folder, or the one of Arm's that a file is. It is an error if there is none.
 * Unless `only` is NULL, those that are plainly for another CPU are left out. */
MUST_CHECK struct error *table_set_search(struct table_set *set, const char *path,
                                          const struct cpu_identity *only, struct table_problems *problems);

/* Adds the places in the set of the tables for this CPU, also of those that have no files. */
void table_set_choose(const struct table_set *set, const struct cpu_identity *cpu, struct id_list *chosen);

/* Whether any table from the one at `first` on has a file. */
bool table_set_has_files(const struct table_set *set, size_t first);
void table_set_deinit(struct table_set *set);

/* Whether a POSIX extended expression matches all of the text, in any letter case. */
bool table_pattern_matches(const char *pattern, const char *text);
