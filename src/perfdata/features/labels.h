/* A recording's labels: pairs such as service=api, by which merged recordings are told apart. Each also has
 * its host and its CPU's model as labels. A list owns its texts, and any thread may read it. */
#pragma once

#include "perfdata/recording.h"

struct description;

#define LABEL_HOST "host"
#define LABEL_CPU_MODEL "cpu_model"

/* What may stand before a key, where that alone would mean something else. */
#define LABEL_PREFIX "label."

enum { LABEL_LIMIT = 64, LONGEST_LABEL = 1024 };

struct label {
    char *key;
    char *value;
};

struct labels {
    VECTOR_OF(struct label);
};

void labels_deinit(struct labels *labels);

/* Appends a pair, whether or not its key is there. */
void labels_add(struct labels *labels, const char *key, const char *value);

/* The same for "KEY=VALUE". */
MUST_CHECK struct error *labels_add_text(struct labels *labels, const char *text);

/* Gives each key of `more` its last value there, and leaves the list sorted by key. An empty value takes the
 * label away. */
void labels_override(struct labels *labels, const struct labels *more);

/* The first value of a key, or "". `labels` may be NULL. */
const char *labels_value(const struct labels *labels, const char *key);

/* Whether, for each key that `wanted` has, the labels have one of its values there. */
bool labels_match(const struct labels *labels, const struct labels *wanted);

/* As "service=api, version=1.4", for the caller to free. */
ALLOCATES char *labels_describe(const struct labels *labels);

/* `labels` may be NULL. */
void describe_labels(struct description *description, const struct labels *labels);
void feature_labels(const struct recording *recording, struct labels *labels);
