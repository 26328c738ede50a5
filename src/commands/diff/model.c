#include "commands/diff/model.h"

#include "commands/analysis/folders.h"
#include "events/kinds.h"
#include "perfdata/features/features.h"
#include "profile/merge/runs.h"
#include "replay/stacks/stack.h"
#include "symbols/kernel/kallsyms_pool.h"
#include "views/table/build.h"

void diff_request_deinit(struct diff_request *request)
{
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        text_list_deinit(&request->paths[side]);
    text_list_deinit(&request->further_paths);
    input_settings_deinit(&request->input);
    view_settings_deinit(&request->view);
}

/* Finding the runs. */

/* A run that counted twice would make the spread seem smaller than it is. */
static struct error *refuse_repeats(const struct text_list *files)
{
    AUTO_FREE u32 *firsts = first_places_of_files(files);
    for (u32 i = 0; i < files->count; i++) {
        if (firsts[i] == i)
            continue;
        if (is_address(files->items[i]))
            return error_new(ERROR_BAD_VALUE,
                             "an address is given twice, and a run counts only once on a side");
        return error_new(ERROR_BAD_VALUE, "%s and %s are one file, and a run counts only once on a side",
                         files->items[firsts[i]], files->items[i]);
    }
    return NULL;
}

static struct error *open_side(struct diff_side *side, const struct text_list *paths,
                               struct diff_request *request, struct notes *notes)
{
    SCOPED(text_list) files = {0};
    FOR_EACH (path, paths)
        TRY(recordings_at(*path, &files, notes));
    TRY(refuse_repeats(&files));
    struct collection *collection = &side->collection;
    *collection = (struct collection){&request->input, .is_of_runs = true, .is_merged = true};
    TRY(collection_add(collection, &files, notes));
    bool is_one_folder = paths->count == 1 && collection->files.count > 1;
    if (is_one_folder)
        text_replace(&collection->name, paths->items[0]);
    return collection_check_output(collection, request->output_path);
}

/* Reading them. */

static struct error *plan_view(struct diff_model *model, struct diff_request *request, struct notes *notes)
{
    struct view_settings *settings = &request->view;
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        const struct collection *collection = &model->sides[side].collection;
        collection_add_metrics(collection, &settings->metrics, notes);
        FOR_EACH (key, &collection->label_keys.keys)
            label_keys_add(&model->label_keys, key->bytes);
    }
    settings->recorded_keys.of_labels = &model->label_keys;
    settings->default_keys = "dso,symbol";
    settings->grouping = GROUPING_ALL;
    settings->children = false;
    settings->graph.kind = GRAPH_NONE;
    TRY(view_init(&model->view, settings, collection_schema(&model->sides[SIDE_NEW].collection), NULL,
                  notes));
    FOR_EACH_KEY (key, &model->view.table.keys)
        if (key->dimension->form != VALUE_TEXT)
            return error_new(ERROR_BAD_VALUE, "diff matches rows by name, and a %s has none",
                             key->dimension->name);
    if (model->view.table.ordering.kind != ORDER_BY_PERIOD)
        return error_new(ERROR_BAD_VALUE, "diff sorts by the size of the change, so --sort takes only keys");
    model->view.table.keeps_evidence = true;
    difference_format_prepare(request->format, &model->view.profile);
    return NULL;
}

static struct recorded_run run_of(const struct recording *recording)
{
    const char *recorder = feature_text(recording, FEATURE_VERSION);
    bool is_by_cohort = recorder && text_after(recorder, "cohort ");
    return (struct recorded_run){.name = recording->name,
                                 .ending = feature_ending(recording),
                                 .sampled_time = recording->last_time - recording->first_time,
                                 .is_cut_short = recording->is_cut_short,
                                 .promises_totals = recording->is_pipe_form && is_by_cohort};
}

static bool has_note_of_text(const struct notes *notes, const char *text)
{
    FOR_EACH (note, notes)
        if (text_equal(note->text, text))
            return true;
    return false;
}

static bool has_note_of_code(const struct notes *notes, enum note_code code)
{
    FOR_EACH (note, notes)
        if (note->code == code)
            return true;
    return false;
}

static void keep_common_notes(struct notes *common, const struct notes *others)
{
    SCOPED(notes) earlier = TAKE(*common);
    FOR_EACH (note, &earlier)
        if (has_note_of_text(others, note->text))
            notes_add(common, note->code, "%s", note->text);
}

/* The filters may leave nothing of one run, as long as they leave something of its side. */
static struct error *build_run(struct diff_side *side, struct input *input, struct diff_request *request,
                               struct profile_settings settings, struct notes *notes)
{
    struct recorded_run *run = vector_push(&side->runs, run_of(input->recording));
    TRY(input_focus(input, &request->input));
    TRY(input_build_profile(input, settings, notes, &run->profile));
    if (!input->filter && !profile_entries(run->profile)->count)
        return error_new(ERROR_NO_SAMPLES, "%s has no samples to compare", run->name);
    return NULL;
}

static struct error *build_stored_runs(struct diff_side *side, const struct stored_input *stored,
                                       struct profile_settings settings)
{
    const struct stored_selection *selection = &stored->selection;
    AUTO_FREE struct profile **profiles = NEW_ARRAY(struct profile *, selection->batches.count);
    TRY(collection_build_stored(&side->collection, stored, settings, profiles));
    for (size_t i = 0; i < selection->batches.count; i++) {
        const struct stored_batch *batch = &selection->batches.items[i];
        vector_push(&side->runs, (struct recorded_run){batch->name, profiles[i], batch->ending,
                                                       batch->duration, .is_cut_short = batch->is_cut_short});
    }
    return NULL;
}

static void explain_rates(const struct diff_side *side, struct notes *notes)
{
    const struct recorded_run *first = &side->runs.items[0];
    FOR_EACH (run, &side->runs) {
        if (runs_have_same_rates(first, run))
            continue;
        notes_add(notes, NOTE_SEVERAL_SETUPS,
                  "%s and %s are on one side, but were sampled at different rates. Each sample weighs as "
                  "much as its period, and numbers of samples cannot be compared.",
                  first->name, run->name);
        return;
    }
}

static struct error *merge_runs(struct diff_side *side)
{
    AUTO_VECTOR(const struct profile *) profiles = {0};
    const struct recorded_run *first = &side->runs.items[0];
    FOR_EACH (run, &side->runs) {
        if (!runs_have_same_events(first, run))
            return error_hint(
                error_new(ERROR_NOTHING_IN_COMMON, "%s and %s are on one side, but their events differ",
                          first->name, run->name),
                "Record each run with the same command line. 'cohort evlist' shows a recording's events.");
        vector_push(&profiles, run->profile);
    }
    side->merged = profile_merge_runs(profiles.items, profiles.count);
    return NULL;
}

static const struct profile *profile_of(const struct diff_side *side)
{
    return side->merged ? side->merged : side->runs.items[0].profile;
}

/* What the side could not see, and then whatever else holds for each run, such as that a pattern matches
 * nothing. */
static void explain_side(const struct diff_side *side, const struct notes *common, struct notes *notes)
{
    SCOPED(notes) of_profile = {0};
    profile_explain(profile_of(side), &of_profile);
    FOR_EACH (note, &of_profile)
        notes_add(notes, note->code, "%s: %s", side->collection.name, note->text);
    FOR_EACH (note, common)
        if (!has_note_of_code(&of_profile, note->code))
            notes_add(notes, note->code, "%s: %s", side->collection.name, note->text);
}

static struct error *build_side(struct diff_side *side, struct diff_request *request,
                                struct profile_settings settings, struct notes *notes)
{
    SCOPED(notes) common = {0};
    FOR_EACH (input, &side->collection.files) {
        SCOPED(notes) own = {0};
        TRY(build_run(side, input, request, settings, &own));
        if (input == side->collection.files.items)
            notes_add_all(&common, &own);
        keep_common_notes(&common, &own);
    }
    FOR_EACH (stored, &side->collection.stored)
        TRY(build_stored_runs(side, stored, settings));
    if (!side->collection.files.count)
        stack_patterns_explain(&request->input.filter.stacks,
                               fields_have_stack(schema_sample_fields(&side->collection.schema)), &common);
    if (side->runs.count > 1)
        TRY(merge_runs(side));
    explain_rates(side, notes);
    if (!profile_entries(profile_of(side))->count)
        return error_new(ERROR_NO_SAMPLES, "%s has no samples to compare, after the filters",
                         side->collection.name);
    explain_side(side, &common, notes);
    return NULL;
}

/* Comparing them. */

static bool is_of_one_kind(const struct profile *profile)
{
    const struct event_list *list = profile_events(profile);
    FOR_EACH (event, &list->events)
        if (event->core_kind)
            return !event_list_has_sums(list);
    return false;
}

/* The scheduler spreads each run over the kinds of core in another way, so that only their sums can be
 * compared; unless a recording was made on one chosen kind. */
static void choose_kinds(struct diff_model *model, const struct view_settings *settings)
{
    bool has_chosen_kind = is_of_one_kind(profile_of(&model->sides[SIDE_OLD])) ||
                           is_of_one_kind(profile_of(&model->sides[SIDE_NEW]));
    if (settings->merging == MERGING_USUAL && !has_chosen_kind)
        model->view.table.kinds = KINDS_ADDED;
}

static struct error *compare_with_old(struct diff_model *model, struct diff_side *new, bool is_absolute,
                                      struct difference_list *differences, struct notes *notes)
{
    struct diff_side *old = &model->sides[SIDE_OLD];
    table_list_init(&new->tables, profile_of(new), NULL, &model->view.table);
    struct compared_side sides[SIDE_COUNT] = {{&old->tables, &old->runs}, {&new->tables, &new->runs}};
    return difference_list_init(differences, sides, &model->aliases, is_absolute, notes);
}

static void explain_doubts(const struct doubts *doubts, struct notes *notes)
{
    AUTO_FREE char *causes = doubts_text(doubts);
    if (causes)
        notes_add(notes, NOTE_MAY_MISLEAD, "The comparison may mislead: %s.", causes);
}

static struct error *compare_sides(struct diff_model *model, const struct diff_request *request,
                                   struct notes *notes)
{
    struct diff_side *old = &model->sides[SIDE_OLD];
    struct diff_side *new = &model->sides[SIDE_NEW];
    bool is_absolute = request->terms == IN_COUNTS;
    bool has_several_runs = old->merged || new->merged;
    if (!model->further.count)
        binary_aliases_init(&model->aliases, profile_of(old), profile_of(new), has_several_runs, notes);
    choose_kinds(model, &request->view);
    table_list_init(&old->tables, profile_of(old), NULL, &model->view.table);
    TRY(compare_with_old(model, new, is_absolute, &model->differences, notes));
    doubts_init(&model->doubts, &model->differences);
    explain_doubts(&model->doubts, notes);
    FOR_EACH (further, &model->further) {
        TRY(compare_with_old(model, &further->side, is_absolute, &further->differences, notes));
        SCOPED(doubts) doubts;
        doubts_init(&doubts, &further->differences);
        explain_doubts(&doubts, notes);
    }
    return NULL;
}

struct profile_list {
    VECTOR_OF(struct profile *);
};

static void add_profiles(const struct diff_side *side, struct profile_list *profiles)
{
    FOR_EACH (run, &side->runs)
        vector_push(profiles, run->profile);
    if (side->merged)
        vector_push(profiles, side->merged);
}

/* Rows are matched by name, so a source file must have the same one in every run. */
static void name_files_alike(struct diff_model *model)
{
    struct profile_list profiles = {0};
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        add_profiles(&model->sides[side], &profiles);
    FOR_EACH (further, &model->further)
        add_profiles(&further->side, &profiles);
    profiles_name_files_alike(profiles.items, profiles.count);
    vector_deinit(&profiles);
}

static void add_cpu_model(struct text_list *models, const char *model)
{
    if (*model && !text_list_contains(models, model))
        text_list_add(models, model);
}

static void explain_cpu_models(const struct diff_model *model, struct notes *notes)
{
    SCOPED(text_list) models = {0};
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        const struct collection *collection = &model->sides[side].collection;
        FOR_EACH (input, &collection->files)
            add_cpu_model(&models, labels_value(&input->labels, LABEL_CPU_MODEL));
        FOR_EACH (stored, &collection->stored)
            FOR_EACH (batch, &stored->selection.batches)
                add_cpu_model(&models, batch->cpu_model);
    }
    if (models.count > 1)
        notes_add(notes, NOTE_SEVERAL_CPU_MODELS,
                  "The runs are from %zu CPU models, such as %s and %s, so a change may be that of the "
                  "machines. --label cpu_model=MODEL chooses one.",
                  models.count, models.items[0], models.items[1]);
}

static bool reads_files(const struct diff_model *model)
{
    FOR_EACH (further, &model->further)
        if (further->side.collection.files.count)
            return true;
    return model->sides[SIDE_OLD].collection.files.count || model->sides[SIDE_NEW].collection.files.count;
}

static struct error *open_sides(struct diff_model *model, struct diff_request *request, struct notes *notes)
{
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        TRY(open_side(&model->sides[side], &request->paths[side], request, notes));
    FOR_EACH (path, &request->further_paths) {
        SCOPED(text_list) paths = {0};
        text_list_add(&paths, *path);
        struct further_side *further = vector_push(&model->further, (struct further_side){0});
        TRY(open_side(&further->side, &paths, request, notes));
    }
    return reads_files(model) ? NULL : refuse_options_for_files(&request->input);
}

struct error *diff_model_init(struct diff_model *model, struct diff_request *request, struct notes *notes)
{
    AUTO(kallsyms_pool) kallsyms = kallsyms_pool_create();
    request->input.symbols.kallsyms_pool = kallsyms;
    struct error *error = open_sides(model, request, notes);
    request->input.symbols.kallsyms_pool = NULL;
    TRY(error);
    TRY(plan_view(model, request, notes));
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        TRY(build_side(&model->sides[side], request, model->view.profile, notes));
    FOR_EACH (further, &model->further)
        TRY(build_side(&further->side, request, model->view.profile, notes));
    name_pattern_explain(model->view.profile.parent, "--parent", notes);
    explain_cpu_models(model, notes);
    name_files_alike(model);
    return compare_sides(model, request, notes);
}

static void side_deinit(struct diff_side *side)
{
    table_list_deinit(&side->tables);
    profile_cleanup(&side->merged);
    run_list_deinit(&side->runs);
    collection_deinit(&side->collection);
}

void diff_model_deinit(struct diff_model *model)
{
    doubts_deinit(&model->doubts);
    difference_list_deinit(&model->differences);
    FOR_EACH (further, &model->further) {
        difference_list_deinit(&further->differences);
        side_deinit(&further->side);
    }
    vector_deinit(&model->further);
    view_deinit(&model->view);
    binary_aliases_deinit(&model->aliases);
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        side_deinit(&model->sides[side]);
    label_keys_deinit(&model->label_keys);
}

struct difference_report diff_model_report(const struct diff_model *model, const struct diff_request *request,
                                           const struct notes *notes)
{
    return (struct difference_report){
        .tables = &model->differences,
        .aliases = &model->aliases,
        .names = {model->sides[SIDE_OLD].collection.name, model->sides[SIDE_NEW].collection.name},
        .percent_limit = request->view.percent_limit,
        .notes = notes};
}
