/* What the names in formulas mean for one measurement. A name is looked up among the user's own metrics, then
 * among cohort's, then among vendors'. A recording brings the definitions and constants that it was made
 * with, and they come before this machine's.
 *
 * Zero is a dictionary of this machine alone. It owns what it is given, and what it hands out lasts as long
 * as it does. For one thread. */
#pragma once

#include "base/containers/arena.h"
#include "base/text.h"
#include "events/metrics/definition.h"

struct definition_list {
    VECTOR_OF(const struct metric_definition *);
};

static inline void definition_list_deinit(struct definition_list *list)
{
    vector_deinit(list);
}

struct formula_constant {
    const char *name; /* as a formula has it: "#smt_on", "has_event(slots)" */
    double value;
};

struct dictionary {
    struct definition_list of_user;
    struct definition_list of_recording;

    /* What a recording must carry to be read elsewhere. */
    struct definition_list used;
    VECTOR(struct formula_constant) constants;

    struct text_list event_names; /* of the measurement, which a user's formula may use whatever they are */
    bool is_of_other_machine;     /* so this machine's tables and constants do not apply */
    bool is_core_wide;            /* all that runs on a core is measured: #core_wide */
    bool is_for_sampling;         /* so top-down must do without the events that only count */

    struct metric_definitions topdown; /* of this machine, made on first use */
    bool has_topdown;
    struct arena storage;
};

void dictionary_deinit(struct dictionary *dictionary);

const struct metric_definition *dictionary_define(struct dictionary *dictionary, const char *name,
                                                  const char *formula);

/* These two take in what a recording carries. They return false if an earlier one gave it another meaning,
 * which then stays. */
bool dictionary_add_recorded(struct dictionary *dictionary, const struct metric_definition *definition);
bool dictionary_add_constant(struct dictionary *dictionary, const char *name, double value);

const struct metric_definition *dictionary_find_of_user(const struct dictionary *dictionary,
                                                        const char *name);
bool dictionary_is_of_user(const struct dictionary *dictionary, const struct metric_definition *definition);

/* Adds the metrics of that name, in any letter case: one, or one for each kind of core. */
void dictionary_find(struct dictionary *dictionary, const char *name, struct definition_list *found);

/* The metric that a name stands for in a definition that is not the user's; or NULL. */
const struct metric_definition *
dictionary_find_part(struct dictionary *dictionary, const struct metric_definition *within, const char *name);
void dictionary_find_group(struct dictionary *dictionary, const char *name, struct definition_list *found);

/* The built-in top-down metrics of this machine. */
const struct metric_definitions *dictionary_topdown(struct dictionary *dictionary);

/* Where the metrics of a top-down tree are taken from. */
enum topdown_source { TOPDOWN_OF_RECORDING, TOPDOWN_BUILT_IN, TOPDOWN_OF_ANY_METHOD };

/* Adds the metrics at one level of the first method there that reaches `depth`. */
void dictionary_find_topdown(struct dictionary *dictionary, enum topdown_source where, u32 depth, u32 level,
                             struct definition_list *found);

/* Adds the names of all metrics and metric groups. */
void dictionary_list_names(struct dictionary *dictionary, struct text_list *names);

/* Whether a name in a user's formula is an event's. It then is no metric's. */
bool dictionary_is_event(const struct dictionary *dictionary, const char *name);

void dictionary_mark_used(struct dictionary *dictionary, const struct metric_definition *definition);
MUST_CHECK struct error *dictionary_constant(struct dictionary *dictionary, const char *name, double *value);
