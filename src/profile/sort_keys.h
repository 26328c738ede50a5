/* The keys by which entries are gathered into rows. One row of the table in sort_keys.c defines a key. */
#pragma once

#include "base/output.h"
#include "profile/profile.h"

/* What a key looks at. */
struct subject {
    const struct context *context;
    u32 frame;  /* NO_ID without DETAIL_PLACE */
    u32 target; /* the frame that a branch went to, or NO_ID */
};

struct sort_key {
    const char *name;    /* in JSON and CSV, and for --sort */
    const char *alias;   /* another name for --sort, or NULL */
    const char *heading; /* in text; NULL for a key that only JSON and CSV show */
    unsigned details;    /* that the profile must keep */
    u64 needed_field;    /* the PERF_SAMPLE_* without which it says nothing, or 0 */
    const char *cure;    /* the option of record that adds that field */

    /* Subjects with equal values share a row. */
    u64 (*value_of)(struct profile *profile, const struct subject *subject);
    /* A value as JSON and CSV give it. A key has one of these two. */
    const char *(*text_of)(struct profile *profile, u64 value);
    i64 (*number_of)(const struct profile *profile, u64 value);
    /* A value as perf shows it, where that is more than its text. The result is not yet escaped. */
    void (*write_label)(struct profile *profile, u64 value, struct output *label);
};

enum { SORT_KEY_LIMIT = 32 };

struct sort_key_list {
    VECTOR_OF(const struct sort_key *);
};

/* By its name or alias, in any letter case; or NULL. */
const struct sort_key *sort_key_find(const char *name);

void sort_key_names(struct text_list *names);

/* From names as the user gave them, in any letter case. */
MUST_CHECK struct error *sort_key_list_parse(struct sort_key_list *list, const struct text_list *names);
void sort_key_list_deinit(struct sort_key_list *list);

unsigned sort_key_list_details(const struct sort_key_list *list);

/* Notes the keys that the samples have no field for. */
void sort_key_list_explain(const struct sort_key_list *list, const struct schema *schema,
                           struct notes *notes);

/* Appends the text of a value's cell. */
void sort_key_label(const struct sort_key *key, struct profile *profile, u64 value, struct output *label);
