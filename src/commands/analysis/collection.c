#include "commands/analysis/collection.h"

#include "commands/analysis/folders.h"
#include "commands/process/messages.h"
#include "perfdata/features/metrics.h"
#include "profile/merge/merger.h"
#include "replay/stacks/stack.h"
#include "store/rebuild.h"
#include "symbols/kernel/kallsyms_pool.h"

void collection_deinit(struct collection *collection)
{
    FOR_EACH (input, &collection->files)
        input_deinit(input);
    vector_deinit(&collection->files);
    text_list_deinit(&collection->passed_over);
    FOR_EACH (stored, &collection->stored) {
        binary_set_cleanup(&stored->binaries);
        stored_selection_deinit(&stored->selection);
    }
    vector_deinit(&collection->stored);
    schema_deinit(&collection->schema);
    label_keys_deinit(&collection->label_keys);
    free(collection->name);
}

/* Opening. */

struct opener {
    struct collection *collection;
    struct notes *notes;
    struct string_table events; /* that the schema has */
    struct labels seen;         /* some of the values that were not wanted */
    const char *first_address;  /* or NULL */
};

static void opener_deinit(struct opener *opener)
{
    string_table_deinit(&opener->events);
    labels_deinit(&opener->seen);
}

static struct error *add_events(struct opener *opener, const struct event_list *list)
{
    struct schema *schema = &opener->collection->schema;
    FOR_EACH (event, &list->events) {
        AUTO_FREE char *key = text_format("%llx %s", event->attr.sample_type, event->name);
        if (string_table_intern(&opener->events, key) == schema_event_count(schema))
            TRY(schema_add_event(
                schema, (struct event){.name = text_copy(event->name), .attr = event->attr, .scale = 1}));
    }
    return NULL;
}

static void note_dates(struct collection *collection, u64 start_date, u64 duration)
{
    collection->longest_time = MAX(collection->longest_time, duration);
    collection->start_date = collection->start_date ? MIN(collection->start_date, start_date) : start_date;
}

static void remember_unwanted(struct opener *opener, const struct labels *labels)
{
    enum { MOST_SHOWN = 6 };
    FOR_EACH (wanted, &opener->collection->settings->labels) {
        const char *value = labels_value(labels, wanted->key);
        bool is_new = *value && opener->seen.count < MOST_SHOWN;
        FOR_EACH (seen, &opener->seen)
            is_new &= !text_equal(seen->key, wanted->key) || !text_equal(seen->value, value);
        if (is_new)
            labels_add(&opener->seen, wanted->key, value);
    }
}

static struct error *add_file(struct opener *opener, const char *path)
{
    struct collection *collection = opener->collection;
    struct input_settings *settings = collection->settings;
    SCOPED(input) input = {0};
    SCOPED(notes) notes = {0};
    const char *own_path = settings->path;
    settings->path = path;
    struct error *error = input_open(&input, settings, &notes);
    settings->path = own_path;
    /* A recording that is not wanted need not suit the filters. */
    bool has_labels = !error || input.recording;
    if (has_labels && !labels_match(&input.labels, &settings->labels)) {
        error_cleanup(&error);
        remember_unwanted(opener, &input.labels);
        text_list_add(&collection->passed_over, input.is_standard_input ? "-" : input.recording->name);
        return NULL;
    }
    notes_add_all(opener->notes, &notes);
    TRY(error);
    FOR_EACH (label, &input.labels)
        label_keys_add(&collection->label_keys, label->key);
    const struct recording *recording = input.recording;
    note_dates(collection, recording_start_date(recording), recording->last_time - recording->first_time);
    vector_push(&collection->files, TAKE(input));
    return collection->is_merged ? add_events(opener, &recording->schema.list) : NULL;
}

static void explain_gaps(const struct stored_selection *selection, struct notes *notes)
{
    const char *database = server_address(selection->server)->name;
    if (selection->dropped)
        notes_add(notes, NOTE_PROFILES_DROPPED,
                  "The recorders of these profiles could not deliver %s others to %s, and dropped them.",
                  group_digits(selection->dropped).text, database);
    FOR_EACH (batch, &selection->batches)
        if (batch->is_cut_short)
            notes_add(notes, NOTE_TRUNCATED, "Some profiles in %s are from truncated recordings.", database);
}

static struct error *add_address(struct opener *opener, const char *address)
{
    struct collection *collection = opener->collection;
    const struct input_settings *settings = collection->settings;
    if (settings->time || settings->sockets.count)
        return error_hint(
            error_new(ERROR_MISSING_FIELD, "%s: a database does not keep that of each sample",
                      settings->time ? "--time" : "--socket-filter"),
            "Choose profiles by since and until in the address, or read the recordings with --merge.");
    if (settings->quiet)
        mute_notes();
    opener->first_address = opener->first_address ?: address;
    struct stored_input *stored = vector_extend(&collection->stored, 1);
    struct stored_selection *selection = &stored->selection;
    stored->binaries = binary_set_create(
        &(struct symbol_settings){.keeps_kernel_mangled = settings->symbols.keeps_kernel_mangled}, NULL);
    TRY(stored_selection_init(selection, address, &settings->labels, collection->is_of_runs));
    const char *database = server_address(selection->server)->name;
    if (!selection->batches.count)
        return error_hint(
            error_new(ERROR_NO_PROFILES, "no profile in %s has those labels and times", database),
            "'cohort store %s' lists what it has.", database);
    FOR_EACH (key, &selection->label_keys)
        label_keys_add(&collection->label_keys, *key);
    FOR_EACH (setup, &selection->setups)
        TRY(add_events(opener, &setup->events.list));
    note_dates(collection, selection->first_time * NS_PER_SECOND,
               (selection->last_time - selection->first_time) * NS_PER_SECOND);
    explain_gaps(selection, opener->notes);
    return NULL;
}

struct error *refuse_options_for_files(const struct input_settings *settings)
{
    const struct symbol_settings *symbols = &settings->symbols;
    bool seeks_binaries = symbols->symfs || symbols->kallsyms || symbols->vmlinux ||
                          symbols->ignores_vmlinux || settings->is_verbose;
    if (!seeks_binaries)
        return NULL;
    return error_hint(
        error_new(ERROR_NO_EFFECT,
                  "options about binaries have no effect on a database, whose stacks have their names"),
        "Give --symfs, --kallsyms and --vmlinux to 'cohort push'.");
}

static struct error *check_not_empty(const struct opener *opener)
{
    const struct collection *collection = opener->collection;
    if (collection->files.count || collection->stored.count)
        return NULL;
    AUTO_FREE char *wanted = labels_describe(&collection->settings->labels);
    AUTO_FREE char *seen = labels_describe(&opener->seen);
    struct error *error = error_new(ERROR_NO_PROFILES, "--label: no recording has %s", wanted);
    return *seen ? error_hint(error, "Some have %s.", seen)
                 : error_hint(error, "A recording gets labels from 'cohort record --label'.");
}

/* As in "a.data and 2 more", of the inputs that have the wanted labels. */
static char *name_of_inputs(const struct opener *opener)
{
    const struct collection *collection = opener->collection;
    size_t count = collection->files.count + collection->stored.count;
    const char *first =
        collection->files.count ? collection->files.items[0].recording->name : opener->first_address;
    return count == 1 ? text_copy(first) : text_format("%s and %zu more", first, count - 1);
}

struct error *collection_add(struct collection *collection, const struct text_list *paths,
                             struct notes *notes)
{
    if (paths->count > COLLECTION_LIMIT)
        return error_hint(
            error_new(ERROR_PAST_LIMIT, "at most %d recordings can be read at once", COLLECTION_LIMIT),
            "For more, send them to a database with 'cohort push'.");
    SCOPED(opener) opener = {collection, .notes = notes};
    label_keys_add(&collection->label_keys, LABEL_HOST);
    label_keys_add(&collection->label_keys, LABEL_CPU_MODEL);
    AUTO(kallsyms_pool) kallsyms = kallsyms_pool_create();
    struct symbol_settings *symbols = &collection->settings->symbols;
    struct kallsyms_pool *shared = symbols->kallsyms_pool;
    symbols->kallsyms_pool = shared ?: kallsyms;
    struct error *error = paths->count ? NULL : add_file(&opener, NULL);
    for (size_t i = 0; !error && i < paths->count; i++)
        error = is_address(paths->items[i]) ? add_address(&opener, paths->items[i])
                                            : add_file(&opener, paths->items[i]);
    symbols->kallsyms_pool = shared;
    TRY(error);
    TRY(check_not_empty(&opener));
    collection->name = name_of_inputs(&opener);
    return NULL;
}

/* A file that is named twice, as by -i and by its folder, counts once. */
static struct error *list_paths(const struct input_settings *settings, struct text_list *paths,
                                struct notes *notes)
{
    SCOPED(text_list) all = {0};
    if (settings->path)
        text_list_add(&all, settings->path);
    FOR_EACH (path, &settings->merged)
        TRY(error_wrap(recordings_at(*path, &all, notes), "--merge"));
    AUTO_FREE u32 *firsts = first_places_of_files(&all);
    for (u32 i = 0; i < all.count; i++)
        if (firsts[i] == i)
            text_list_add(paths, all.items[i]);
    return NULL;
}

struct error *collection_open(struct collection *collection, struct input_settings *settings,
                              struct notes *notes)
{
    *collection = (struct collection){settings, .is_merged = input_settings_are_merged(settings)};
    SCOPED(text_list) paths = {0};
    TRY(list_paths(settings, &paths, notes));
    TRY(collection_add(collection, &paths, notes));
    if (!collection->files.count)
        TRY(refuse_options_for_files(settings));
    bool is_one_argument = settings->merged.count == 1 && !settings->path;
    if (is_one_argument)
        text_replace(&collection->name, settings->merged.items[0]);
    return NULL;
}

/* Asking. */

const struct recording *collection_some_recording(const struct collection *collection)
{
    FOR_EACH (input, &collection->files)
        if (input->recording)
            return input->recording;
    return NULL;
}

struct error *collection_check_output(const struct collection *collection, const char *path)
{
    FOR_EACH (input, &collection->files)
        if (input->recording)
            TRY(input_check_output(input, path));
    FOR_EACH (recording, &collection->passed_over)
        TRY(input_check_paths_differ(*recording, path));
    return NULL;
}

struct error *collection_open_output(const struct collection *collection, const char *path,
                                     struct output *output)
{
    TRY(collection_check_output(collection, path));
    return output_open(output, path, OUTPUT_REPLACE);
}

/* Most recordings of a fleet say just what an earlier one has said. */
void collection_add_metrics(const struct collection *collection, struct metric_list *metrics,
                            struct notes *notes)
{
    SCOPED(string_table) said = {0};
    FOR_EACH (input, &collection->files) {
        SCOPED(output) says = {0};
        feature_write_metric_pairs(input->recording, &says);
        output_text(&says, labels_value(&input->labels, LABEL_CPU_MODEL));
        FOR_EACH (event, &input->recording->schema.list.events)
            output_format(&says, " %s", event->name);
        size_t count_before = said.count;
        if (string_table_intern_bytes(&said, says.bytes, says.size) == count_before)
            feature_add_metrics(input->recording, metrics, notes);
    }
    FOR_EACH (stored, &collection->stored) {
        FOR_EACH (setup, &stored->selection.setups) {
            struct recorded_metrics recorded = {
                .name = "A stored profile",
                .pairs = {(const u8 *)setup->metrics.bytes, setup->metrics.size},
                .events = &setup->events.list};
            recorded_metrics_add(&recorded, metrics, notes);
        }
    }
}

/* Building. */

struct error *collection_build_stored(const struct collection *collection, const struct stored_input *stored,
                                      struct profile_settings settings, struct profile **profiles)
{
    input_settings_apply(collection->settings, &settings);
    return rebuild_profiles(&stored->selection, stored->binaries, &settings, profiles);
}

static struct error *merge_stored(const struct collection *collection, const struct stored_input *stored,
                                  struct profile_settings settings, struct merger *merger)
{
    const struct stored_selection *selection = &stored->selection;
    AUTO_FREE struct profile **profiles = NEW_ARRAY(struct profile *, selection->batches.count);
    TRY(collection_build_stored(collection, stored, settings, profiles));
    for (size_t i = 0; i < selection->batches.count; i++) {
        const struct stored_batch *batch = &selection->batches.items[i];
        merger_add(merger,
                   (struct merged_part){profiles[i], batch->recordings, .cpu_model = batch->cpu_model});
        profile_destroy(profiles[i]);
    }
    return NULL;
}

/* Each recording of a JIT has code of its own, and would else keep its runtime's symbols loaded once more. */
static void keep_only_borrowed_files(struct binary_set *binaries, const struct merger *merger)
{
    binary_set_rest(binaries);
    for (u32 id = 0; id < binaries->count; id++)
        if (binaries->items[id]->kind == BINARY_FILE && !merger_borrows(merger, binaries->items[id]))
            binary_set_discard(binaries, id);
}

static struct error *merge_file(struct collection *collection, struct input *input,
                                struct profile_settings settings, struct merger *merger)
{
    TRY(input_focus(input, collection->settings));
    struct profile *profile = NULL;
    TRY(input_build_profile(input, settings, NULL, &profile));
    struct merged_part part = {profile, 1, labels_value(&input->labels, LABEL_CPU_MODEL),
                               input->recording->first_time};
    bool is_needed = merger_add(merger, part);
    profile_destroy(profile);
    if (is_needed) {
        keep_only_borrowed_files(input->binaries, merger);
    } else {
        input_deinit(input);
        *input = (struct input){0};
    }
    return NULL;
}

static void explain_merged(const struct collection *collection, const struct profile *profile,
                           const struct profile_settings *settings, struct notes *notes)
{
    profile_explain(profile, notes);
    stack_patterns_explain(&collection->settings->filter.stacks,
                           fields_have_stack(schema_sample_fields(&collection->schema)), notes);
    name_pattern_explain(settings->parent, "--parent", notes);
    if (!profile_entries(profile)->count)
        notes_add(notes, NOTE_NO_SAMPLES,
                  profile_sample_counts(profile)->samples ? "No sample of %s passes the filters."
                                                          : "%s has no samples.",
                  collection->name);
}

struct error *collection_build_profile(struct collection *collection, struct profile_settings settings,
                                       const struct metric_list *metrics, struct notes *notes,
                                       struct profile **profile)
{
    if (!collection->is_merged)
        return input_build_profile(collection_lone_input(collection), settings, notes, profile);
    AUTO(merger) merger = merger_create(metrics);
    FOR_EACH (stored, &collection->stored)
        TRY(merge_stored(collection, stored, settings, merger));
    SCOPED(progress) progress = {.label = "Merging"};
    for (size_t i = 0; i < collection->files.count; i++) {
        TRY(merge_file(collection, &collection->files.items[i], settings, merger));
        progress_update(&progress, i + 1, collection->files.count);
    }
    *profile = merger_finish(merger, notes);
    explain_merged(collection, *profile, &settings, notes);
    return NULL;
}
