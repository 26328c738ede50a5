#include "commands/measure/record_and_open.h"

#include "base/io/destination.h"
#include "base/io/file.h"
#include "base/undo.h"
#include "commands/process/messages.h"

#include <errno.h>

struct error *check_saved_path(const char *path)
{
    SCOPED(destination) destination = {0};
    TRY(destination_init(&destination, path));
    return destination.kind == DESTINATION_FILE ? NULL : error_new(ERROR_NOT_A_FILE, "--save needs a file");
}

/* Where a recording that is not saved lies until it has been opened. */
struct scratch_folder {
    char *folder;
    char *file;
    struct undo removal;
};

static void scratch_folder_remove(void *context)
{
    const struct scratch_folder *scratch = context;
    if (scratch->file)
        unlink(scratch->file);
    rmdir(scratch->folder);
}

static struct error *scratch_folder_init(struct scratch_folder *scratch)
{
    scratch->folder = text_format("%s/cohort-XXXXXX", temporary_folder());
    if (!mkdtemp(scratch->folder))
        return error_from_errno(errno, "cannot make a folder in %s", temporary_folder());
    scratch->removal = (struct undo){.run = scratch_folder_remove, .context = scratch};
    undo_add(&scratch->removal);
    scratch->file = text_format("%s/perf.data", scratch->folder);
    return NULL;
}

static void scratch_folder_deinit(struct scratch_folder *scratch)
{
    if (scratch->file)
        scratch_folder_remove(scratch);
    undo_remove(&scratch->removal);
    free(scratch->file);
    free(scratch->folder);
}

static struct error *record_into(const char *path, struct record_request *request,
                                 struct input_settings *settings, struct input *input,
                                 struct invocation *invocation)
{
    request->recorder.path = settings->path = path;
    request->recorder.command_line = invocation->command_line;
    request->on_start = show_notes;
    SCOPED(record_result) result;
    struct error *error = record_session_run(request, &result, &invocation->notes);
    invocation->exit_status = result.exit_status;
    TRY(error);
    return input_open(input, settings, &invocation->notes);
}

struct error *record_and_open(struct record_request *request, const char *saved,
                              struct input_settings *settings, struct input *input,
                              struct invocation *invocation)
{
    if (saved) {
        TRY(check_saved_path(saved));
        return record_into(saved, request, settings, input, invocation);
    }
    SCOPED(scratch_folder) scratch = {0};
    undo_lock();
    struct error *error = scratch_folder_init(&scratch);
    undo_unlock();
    return error ? error : record_into(scratch.file, request, settings, input, invocation);
}

void filter_by_target(struct input_settings *settings, struct target_request *target)
{
    settings->filter.of[DIMENSION_PID].numbers = TAKE(target->pids);
    settings->filter.of[DIMENSION_TID].numbers = TAKE(target->tids);
    settings->filter.of[DIMENSION_CPU].numbers = TAKE(target->cpus);
}
