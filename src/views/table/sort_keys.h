/* The dimensions by which a table gathers entries into rows, as --sort names them. */
#pragma once

#include "base/notes.h"
#include "profile/dimensions/label_keys.h"
#include "profile/dimensions/trace_keys.h"

struct sort_key {
    const struct dimension *dimension;
    const char *heading; /* in text; NULL for a key that only JSON and CSV show */
    bool shares_level;   /* in a hierarchy, with the key before it */
};

/* Each dimension at most once. Zero is the empty list. */
struct sort_key_list {
    struct sort_key items[DIMENSION_LIMIT];
    size_t count;
};

/* The keys that come from what is being read. They are borrowed, and either may be NULL. */
struct recorded_keys {
    struct trace_keys *of_traces;
    const struct label_keys *of_labels;
};

void sort_key_list_add(struct sort_key_list *list, const struct dimension *dimension);

/* From names as the user gave them, in any letter case but for tracepoints' fields. Those from "{name" to
 * "name}" share a level. */
MUST_CHECK struct error *sort_key_list_parse(struct sort_key_list *list, const struct text_list *words,
                                             struct recorded_keys recorded);

/* A label comes before a row of the table of dimensions, and that before a tracepoint's field. NULL if there
 * is none. */
const struct dimension *sort_key_named(const char *name, struct recorded_keys recorded);

/* The place of a dimension's key, or NO_ID. */
u32 sort_key_list_find(const struct sort_key_list *list, const struct dimension *dimension);

/* Of a hierarchy by these keys. */
size_t sort_key_list_level_count(const struct sort_key_list *list);

/* Notes the keys that the samples have no field for. */
void sort_key_list_explain(const struct sort_key_list *list, u64 sample_fields, struct notes *notes);

/* FOR_EACH, for this list, whose items are never NULL. */
#define FOR_EACH_KEY(key, list) \
    for (const struct sort_key *key = (list)->items; key < (list)->items + (list)->count; key++)
