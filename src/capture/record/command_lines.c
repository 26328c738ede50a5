#include "capture/record/command_lines.h"

#include "base/io/file.h"
#include "perfdata/features/enclosures.h"
#include "perfdata/rounds.h"
#include "perfdata/write/encode.h"

void command_lines_init(struct command_lines *lines)
{
    *lines = (struct command_lines){0};
    pthread_mutex_init(&lines->lock, NULL);
}

void command_lines_deinit(struct command_lines *lines)
{
    pthread_mutex_destroy(&lines->lock);
    output_deinit(&lines->lines);
    id_list_deinit(&lines->unread);
}

static struct error *note_exec(void *context, const struct record *record)
{
    struct command_lines *lines = context;
    if (record->type != PERF_RECORD_COMM || !(record->misc & PERF_RECORD_MISC_COMM_EXEC))
        return NULL;
    struct comm_record comm;
    TRY(record_decode_comm(record, &comm));
    vector_push(&lines->unread, comm.pid);
    return NULL;
}

/* Returns false if the process is there but has no arguments, so that it is worth another try. */
static bool read_line(struct command_lines *lines, u32 pid)
{
    enum { LONGEST = 4096 };
    AUTO_FREE char *path = text_format("/proc/%u/cmdline", pid);
    AUTO_FREE char *words = NULL;
    size_t size = 0;
    if (!succeeded(file_read(path, &words, &size)))
        return true;
    if (!size)
        return false;
    size = MIN(size - 1, LONGEST);
    for (size_t i = 0; i < size; i++)
        if (!words[i])
            words[i] = ' ';
    pthread_mutex_lock(&lines->lock);
    put_u32(&lines->lines, pid);
    output_bytes(&lines->lines, words, size);
    output_char(&lines->lines, '\0');
    pthread_mutex_unlock(&lines->lock);
    return true;
}

struct error *command_lines_take_round(struct command_lines *lines, struct round *round)
{
    TRY(round_visit(round, (struct record_sink){lines, note_exec}));
    SCOPED(id_list) pids = TAKE(lines->unread);
    FOR_EACH (pid, &pids)
        if (!read_line(lines, *pid))
            vector_push(&lines->unread, *pid);
    return NULL;
}

void command_lines_enclose(struct command_lines *lines, struct description *description)
{
    pthread_mutex_lock(&lines->lock);
    if (lines->lines.size)
        enclosure_put(description_enclosures(description), ENCLOSED_COMMAND_LINES, "",
                      (struct span){(const u8 *)lines->lines.bytes, lines->lines.size});
    pthread_mutex_unlock(&lines->lock);
}
