/* The profiles that an address chooses, and all that is known of them but their samples. It is for one
 * thread. */
#pragma once

#include "perfdata/features/ending.h"
#include "store/server.h"
#include "store/stored_events.h"

/* Profiles whose samples the server adds up: those of one setup, or a single one. */
struct stored_batch {
    u32 setup; /* in selection.setups */
    u64 recordings;
    u64 sample_count; /* of all its rows of `samples` */
    char *cpu_model;
    struct stream_summary summary;

    /* These say something only of a single profile. */
    char *name;
    u64 duration;
    struct ending ending;
    bool is_cut_short;
};

struct stored_selection {
    struct server *server;
    bool keeps_profiles_apart;
    MAP(struct stored_batch) batches; /* by the value of selection_batch_column */
    MAP(struct stored_events) setups; /* by their ids */
    struct text_list label_keys;
    u64 first_time; /* at which one ended, in seconds since 1970 */
    u64 last_time;
    u64 dropped;       /* profiles that their recorders could not deliver */
    char *of_profiles; /* the condition that rows of `profiles` meet */
    char *of_days;     /* and the one that the other tables' rows do */
    bool has_labels;
};

/* Only profiles that also match `wanted` are chosen, as labels_match has it. There may be none. The selection
 * is to be deinitialised even after an error. */
MUST_CHECK struct error *stored_selection_init(struct stored_selection *selection, const char *address,
                                               const struct labels *wanted, bool keeps_profiles_apart);
void stored_selection_deinit(struct stored_selection *selection);

static inline const char *selection_batch_column(const struct stored_selection *selection)
{
    return selection->keeps_profiles_apart ? "push" : "setup";
}

/* Appends the condition that a row's `push` is a whole one, and the only one that counts for its profile. */
void selection_write_pushes(const struct stored_selection *selection, struct output *sql);

/* Appends what gives a label's value in a row of `profiles`. */
void sql_write_label(struct output *sql, const char *key);

/* One value of one label. */
struct label_use {
    char *key;
    char *value;
    u64 profiles;
    u64 first_time;
    u64 last_time;
};

struct label_uses {
    VECTOR_OF(struct label_use);
};

/* Those of the chosen profiles: for each key at most so many, the commonest first. */
MUST_CHECK struct error *selection_list_labels(const struct stored_selection *selection, u32 most_values,
                                               struct label_uses *uses);
void label_uses_deinit(struct label_uses *uses);
