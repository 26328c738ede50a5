#include "commands/diff.h"

#include "base/io/file.h"
#include "events/kinds.h"
#include "perfdata/features/features.h"
#include "perfdata/features/metrics.h"
#include "symbols/kernel/kallsyms_pool.h"

#include <sys/stat.h>

void diff_request_deinit(struct diff_request *request)
{
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        text_list_deinit(&request->paths[side]);
    text_list_deinit(&request->further_paths);
    input_settings_deinit(&request->input);
    view_settings_deinit(&request->view);
}

/* Finding the runs. */

static bool is_folder(const char *path)
{
    struct stat status;
    return !text_equal(path, "-") && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* By its name, so that a damaged recording is an error, and is not passed over. That leaves out what record
 * has renamed to .data.old, which may be of another build. */
static bool is_name_of_run(const char *name)
{
    return name[0] != '.' && text_ends_with(name, ".data");
}

static struct error *add_folder(struct text_list *files, const char *folder)
{
    SCOPED(text_list) names = {0};
    TRY(file_list_folder(folder, &names));
    const char *separator = text_ends_with(folder, "/") ? "" : "/";
    size_t count_before = files->count;
    FOR_EACH (name, &names)
        if (is_name_of_run(*name))
            vector_push(files, text_format("%s%s%s", folder, separator, *name));
    if (files->count == count_before)
        return error_new(ERROR_NOT_A_RECORDING, "the folder %s has no file whose name ends in .data", folder);
    return NULL;
}

/* A run that counted twice would make the spread seem smaller than it is. */
static struct error *refuse_repeats(const struct text_list *files)
{
    SCOPED(string_table) identities = {0};
    SCOPED(text_list) first_names = {0};
    FOR_EACH (file, files) {
        struct stat status;
        if ((text_equal(*file, "-") ? fstat(STDIN_FILENO, &status) : stat(*file, &status)) != 0)
            continue; /* opening it will say why */
        u64 identity[] = {status.st_dev, status.st_ino};
        u32 id = string_table_intern_bytes(&identities, identity, sizeof identity);
        if (id < first_names.count)
            return error_new(ERROR_BAD_VALUE, "%s and %s are one file, and a run counts only once on a side",
                             first_names.items[id], *file);
        text_list_add(&first_names, *file);
    }
    return NULL;
}

static struct error *list_files(const struct text_list *paths, struct text_list *files)
{
    FOR_EACH (path, paths) {
        if (is_folder(*path))
            TRY(add_folder(files, *path));
        else
            text_list_add(files, *path);
    }
    return refuse_repeats(files);
}

static struct error *open_run(struct diff_side *side, const char *path, struct diff_request *request,
                              struct notes *notes)
{
    struct input *input = vector_push(&side->inputs, (struct input){0});
    request->input.path = path;
    struct error *error = input_open(input, &request->input, notes);
    request->input.path = NULL;
    return error ? error : input_check_output(input, request->output_path);
}

static char *name_of_side(const struct diff_side *side, const struct text_list *paths)
{
    const char *first = side->inputs.items[0].recording->name;
    if (side->inputs.count == 1)
        return text_copy(first);
    if (paths->count == 1)
        return text_copy(paths->items[0]);
    return text_format("%s and %zu more", first, side->inputs.count - 1);
}

static struct error *open_side(struct diff_side *side, const struct text_list *paths,
                               struct diff_request *request, struct notes *notes)
{
    SCOPED(text_list) files = {0};
    TRY(list_files(paths, &files));
    if (!files.count)
        TRY(open_run(side, NULL, request, notes));
    FOR_EACH (file, &files)
        TRY(open_run(side, *file, request, notes));
    side->name = name_of_side(side, paths);
    return NULL;
}

/* Reading them. */

static struct error *plan_view(struct diff_model *model, struct diff_request *request, struct notes *notes)
{
    struct view_settings *settings = &request->view;
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        feature_add_metrics(model->sides[side].inputs.items[0].recording, &settings->metrics, notes);
    settings->default_keys = "dso,symbol";
    settings->grouping = GROUPING_ALL;
    settings->children = false;
    settings->graph.kind = GRAPH_NONE;
    const struct recording *newest = model->sides[SIDE_NEW].inputs.items[0].recording;
    TRY(view_init(&model->view, settings, &newest->schema, NULL, notes));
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
    return error_wrap(profile_merge(profiles.items, profiles.count, &side->merged), "%s", side->name);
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
        notes_add(notes, note->code, "%s: %s", side->name, note->text);
    FOR_EACH (note, common)
        if (!has_note_of_code(&of_profile, note->code))
            notes_add(notes, note->code, "%s: %s", side->name, note->text);
}

static struct error *build_side(struct diff_side *side, struct diff_request *request,
                                struct profile_settings settings, struct notes *notes)
{
    SCOPED(notes) common = {0};
    FOR_EACH (input, &side->inputs) {
        SCOPED(notes) own = {0};
        TRY(build_run(side, input, request, settings, &own));
        if (input == side->inputs.items)
            notes_add_all(&common, &own);
        keep_common_notes(&common, &own);
    }
    if (side->runs.count > 1)
        TRY(merge_runs(side));
    if (!profile_entries(profile_of(side))->count)
        return error_new(ERROR_NO_SAMPLES, "%s has no samples to compare, after the filters", side->name);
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
    return NULL;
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
    name_files_alike(model);
    return compare_sides(model, request, notes);
}

static void side_deinit(struct diff_side *side)
{
    table_list_deinit(&side->tables);
    profile_cleanup(&side->merged);
    run_list_deinit(&side->runs);
    FOR_EACH (input, &side->inputs)
        input_deinit(input);
    vector_deinit(&side->inputs);
    free(side->name);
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
}

struct difference_report diff_model_report(const struct diff_model *model, const struct diff_request *request,
                                           const struct notes *notes)
{
    return (struct difference_report){.tables = &model->differences,
                                      .aliases = &model->aliases,
                                      .names = {model->sides[SIDE_OLD].name, model->sides[SIDE_NEW].name},
                                      .percent_limit = request->view.percent_limit,
                                      .notes = notes};
}
