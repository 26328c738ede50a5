/* The dimensions that the labels of some recordings add: each by its key, or as "label.KEY". Zero has none.
 * It owns the dimensions. One thread adds them; then any thread may use them. */
#pragma once

#include "profile/dimensions/dimension.h"

struct label_keys {
    struct string_table keys;
    VECTOR(struct label_key *) dimensions; /* by key */
};

void label_keys_add(struct label_keys *keys, const char *key);
void label_keys_deinit(struct label_keys *keys);

/* NULL if the word names none. `keys` may be NULL, here and in the next. */
const struct dimension *label_keys_find(const struct label_keys *keys, const char *word);
void label_keys_list_names(const struct label_keys *keys, struct text_list *names);

const struct dimension *label_keys_at(const struct label_keys *keys, size_t index);
