#include "commands/compare/functions.h"

#include "commands/measure/sampled_events.h"
#include "commands/options/sampling.h"
#include "events/syntax/parser.h"

enum { SHOWN_ROWS = 10 };

static const char *const side_names[SIDE_COUNT] = {"command 1", "command 2"};

static bool names_events(const char *word)
{
    SCOPED(request_list) requests = {0};
    return word[0] != '-' && succeeded(request_list_parse(&requests, word));
}

static SETTER(want_functions, struct function_settings)
{
    field->are_wanted = true;
    return value ? request_list_parse(&field->events.requests, value) : NULL;
}

const struct option function_options[] = {
    OPTION_WITH_ALL(0, "functions", "EVENTS", struct function_settings,
                    "Also record further runs of two commands, and show the functions that differ most: in "
                    "CPU time, or in these events",
                    want_functions, .claims = names_events),
    OPTION_END,
};

struct error *functions_init(struct functions *functions, struct function_settings *settings,
                             struct invocation *invocation)
{
    *functions = (struct functions){.recording = RECORD_DEFAULTS, .request = DIFF_REQUEST_DEFAULTS};
    functions->request.terms = IN_COUNTS;
    struct record_request *recording = &functions->recording;
    TRY(event_settings_finish_for_sampling(&settings->events, &recording->sampling, &invocation->notes));
    recording->events = &settings->events.requests;
    recording->recorder.metrics = &settings->events.metrics;
    recording->recorder.command_line = invocation->command_line;
    return scratch_folder_init(&functions->folder);
}

void functions_deinit(struct functions *functions)
{
    diff_model_deinit(&functions->model);
    diff_request_deinit(&functions->request);
    scratch_folder_deinit(&functions->folder);
}

struct error *functions_record(struct functions *functions, enum side side,
                               const struct target_request *target, struct redirection redirection,
                               int *exit_status, struct notes *notes)
{
    struct text_list *paths = &functions->request.paths[side];
    AUTO_FREE char *name = text_format("run %zu of %s", paths->count + 1, side_names[side]);
    struct record_request request = functions->recording;
    request.target = target;
    request.redirection = redirection;
    request.recorder.path = scratch_folder_add(&functions->folder, name);
    text_list_add(paths, request.recorder.path);
    SCOPED(record_result) result;
    struct error *error = record_session_run(&request, &result, notes);
    *exit_status = result.exit_status;
    return error_wrap(error, "--functions");
}

static void replace_all(char **text, const char *part, const char *replacement)
{
    SCOPED(output) replaced = {0};
    const char *rest = *text;
    for (const char *place = strstr(rest, part); place; place = strstr(rest, part)) {
        output_bytes(&replaced, rest, (size_t)(place - rest));
        output_text(&replaced, replacement);
        rest = place + strlen(part);
    }
    output_text(&replaced, rest);
    text_replace(text, output_peek(&replaced));
}

/* The user knows commands and runs, and never sees their files. */
static void hide_paths(const struct functions *functions, char **text)
{
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        if (functions->model.sides[side].collection.name)
            replace_all(text, functions->model.sides[side].collection.name, side_names[side]);
    AUTO_FREE char *folder = text_format("%s/", functions->folder.path);
    replace_all(text, folder, "");
}

static struct error *build_model(struct functions *functions, struct notes *notes)
{
    SCOPED(notes) own = {0};
    struct error *error = diff_model_init(&functions->model, &functions->request, &own);
    FOR_EACH (note, &own)
        hide_paths(functions, &note->text);
    notes_add_all(notes, &own);
    if (error)
        hide_paths(functions, &error->message);
    return error;
}

struct error *functions_write(struct functions *functions, enum difference_format format,
                              struct output *output, struct notes *notes)
{
    functions->request.format = format;
    AUTO(error) error = build_model(functions, notes);
    if (error && error->code == ERROR_NO_SAMPLES) {
        notes_add(notes, NOTE_NO_SAMPLES, "--functions has nothing to show: %s.", error->message);
        return NULL;
    }
    TRY(error_wrap(TAKE(error), "--functions"));
    FOR_EACH (difference, &functions->model.differences)
        difference->rows.count = MIN(difference->rows.count, SHOWN_ROWS);
    if (format != DIFFERENCE_JSON)
        output_format(output, "The functions that differ most, up to %d, in further runs:\n\n", SHOWN_ROWS);
    const struct notes none = {0};
    struct difference_report report = diff_model_report(&functions->model, &functions->request, &none);
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        report.names[side] = side_names[side];
    difference_write(format, &report, output);
    return NULL;
}
