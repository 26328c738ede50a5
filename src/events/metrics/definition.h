/* A metric as cohort or a CPU's vendor defines it. A definition owns nothing: its texts belong to the table
 * that it came from. Any thread may read it. */
#pragma once

#include "base/containers/vector.h"

struct metric_definition {
    const char *name;
    /* Over events, #constants and the names of other definitions; see formula_parser.h for the spelling. */
    const char *formula;
    const char *label; /* follows the value in stat: a unit, or perf's words where perf has the metric */
    const char *description;
    bool is_share; /* the formula gives 0 to 1, which people are shown as a percentage */
    bool is_better_high;
    int decimals;

    /* What follows is for top-down and vendors' metrics, and each text may be NULL. */
    double scale;           /* multiplies the formula's value where that is no share; 0 counts as 1 */
    const char *other_name; /* perf's name for it, where the table has another */
    const char *groups;     /* the metric groups that it is in, under all their names, as "TmaL2;TopdownL2" */
    const char *threshold;  /* a formula that is not 0 where the value deserves attention */
    const char *parent;     /* the metric of which it is a part, in a top-down tree */
    const char *deeper;     /* there, the options of stat that divide it further */
    const char *core_kind;  /* on a hybrid CPU, the PMU for which it holds */
    const char *origin;     /* the file that it came from, which only a vendor's has */
};

struct metric_definitions {
    VECTOR_OF(struct metric_definition);
};

static inline bool definition_is_of_vendor(const struct metric_definition *definition)
{
    return definition->origin != NULL;
}

static inline double definition_scale(const struct metric_definition *definition)
{
    return definition->scale == 0 || definition->is_share ? 1 : definition->scale;
}

/* These two take a name in any letter case. */
bool definition_is_called(const struct metric_definition *definition, const char *name);
bool definition_is_in_group(const struct metric_definition *definition, const char *group);

/* Each text of a definition, with the key under which a recording has it. Ends in a row with no key. */
extern const struct definition_text {
    const char *key;
    size_t offset;
} definition_texts[];

const char *definition_get_text(const struct metric_definition *definition,
                                const struct definition_text *text);
void definition_set_text(struct metric_definition *definition, const struct definition_text *text,
                         const char *value);
