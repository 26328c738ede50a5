/* What report, annotate, flame, export and diff read: one recording, or any number of them and of addresses.
 * It borrows the settings, and its profiles borrow from it. It is for the main thread. */
#pragma once

#include "commands/analysis/input.h"
#include "profile/dimensions/label_keys.h"
#include "store/selection.h"

/* Each takes three of the 65,530 mappings that Linux allows a process. */
enum { COLLECTION_LIMIT = 10000 };

struct stored_input {
    struct stored_selection selection;
    struct binary_set *binaries;
};

struct collection {
    struct input_settings *settings;
    bool is_of_runs; /* each stored profile is to be read apart */
    bool is_merged;  /* or else it is one recording, which is read as it is */
    char *name;
    VECTOR(struct input) files;   /* one that has been merged and is no longer needed is left as zero */
    struct text_list passed_over; /* the paths of those that lack the wanted labels */
    VECTOR(struct stored_input) stored;
    struct schema schema; /* with each event of any of them once */
    struct label_keys label_keys;
    u64 longest_time; /* that one of the recordings lasted */
    u64 start_date;   /* of the earliest, in nanoseconds since 1970 */
};

/* Opens what -i and --merge name. It is to be deinitialised even after an error. */
MUST_CHECK struct error *collection_open(struct collection *collection, struct input_settings *settings,
                                         struct notes *notes);

/* The same for any files and addresses, in a collection whose `settings` are set. Those that lack
 * the labels of the settings are left out, and the collection is named after the rest. No path at all stands
 * for input_open's default. */
MUST_CHECK struct error *collection_add(struct collection *collection, const struct text_list *paths,
                                        struct notes *notes);
void collection_deinit(struct collection *collection);

/* For a command that reads only databases: an error if the settings say how to find binaries. */
MUST_CHECK struct error *refuse_options_for_files(const struct input_settings *settings);

/* NULL for one that is merged. */
static inline struct input *collection_lone_input(const struct collection *collection)
{
    return collection->is_merged ? NULL : &collection->files.items[0];
}

static inline const struct schema *collection_schema(const struct collection *collection)
{
    if (collection->is_merged)
        return &collection->schema;
    ASSUME(collection->files.items);
    return &collection->files.items[0].recording->schema;
}

/* One that is open, and may have sources inside it; or NULL. */
const struct recording *collection_some_recording(const struct collection *collection);

/* As input_check_output and input_open_output. */
MUST_CHECK struct error *collection_check_output(const struct collection *collection, const char *path);
MUST_CHECK struct error *collection_open_output(const struct collection *collection, const char *path,
                                                struct output *output);

/* As feature_add_metrics. */
void collection_add_metrics(const struct collection *collection, struct metric_list *metrics,
                            struct notes *notes);

/* As input_build_profile. One that is merged can do this only once, and takes metrics as merger_create does.
 */
MUST_CHECK struct error *collection_build_profile(struct collection *collection,
                                                  struct profile_settings settings,
                                                  const struct metric_list *metrics, struct notes *notes,
                                                  struct profile **profile);

/* As rebuild_profiles, for one of its addresses. */
MUST_CHECK struct error *collection_build_stored(const struct collection *collection,
                                                 const struct stored_input *stored,
                                                 struct profile_settings settings, struct profile **profiles);
