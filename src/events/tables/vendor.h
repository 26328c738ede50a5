/* What vendors' tables say of this machine. The tables are found on first use and read as far as is needed,
 * and what they gave lasts as long as the process. Where two have the same name, the first that was found
 * wins. Use this from one thread.
 *
 * COHORT_CPUID names a CPU to choose tables for in place of this one, as cpu_identity_name spells it. */
#pragma once

#include "base/notes.h"
#include "events/metrics/definition.h"
#include "events/tables/encoding.h"

/* Those of all the tables that match this CPU; empty if there are none. On a hybrid CPU a name may be there
 * once for each kind of core. */
const struct metric_definitions *vendor_metrics(void);

/* An event of a table, with the PMUs of this machine that count it: there may be none. */
struct vendor_event {
    struct table_event event;
    struct id_list pmu_types;
};

struct vendor_events {
    VECTOR_OF(struct vendor_event);
};

/* Adds the event of that name, in any letter case, once for each kind of core that has it. */
void vendor_find_events(const char *name, struct vendor_events *events);
void vendor_all_events(struct vendor_events *events);
void vendor_events_deinit(struct vendor_events *events);

/* Adds a note for each damaged file or entry that has been met so far. It reads no table. */
void vendor_notes(struct notes *notes);

/* If the error's subject is an unknown event or metric, adds hints: the names that are near it, that it is in
 * a table for another CPU, or how to get tables. This reads all the tables, so it is for an error that will
 * be shown. Passes NULL through. */
MUST_CHECK struct error *vendor_explain_unknown(struct error *error);

/* The CPU that tables are chosen for. */
struct cpu_identity vendor_cpu(void);

/* An error if COHORT_CPUID names no CPU. */
MUST_CHECK struct error *vendor_check_pretence(void);

/* Adds the places in the set of the tables that serve this machine. */
void vendor_choose_tables(const struct table_set *set, struct id_list *chosen);

/* Adds the name of each table that serves this machine. */
void vendor_table_names(struct text_list *names);

/* One or more sentences with the commands that fetch tables for this CPU. */
const char *vendor_advice(void);

/* Drops tables that may be half read, so that the next use looks again. It frees nothing, so what was handed
 * out stays good. */
void vendor_abandon(void);

/* A constant of this machine, such as smt_on or num_packages, without its # and in any letter case. False if
 * there is no such constant, or this machine does not tell it. */
bool vendor_constant(const char *name, double *value);

/* Whether some machine may tell it. */
bool vendor_constant_exists(const char *name);
