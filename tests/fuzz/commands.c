#include "commands.h"

#include "base/io/file.h"
#include "base/isolation.h"
#include "commands/help/help.h"
#include "commands/process/child_isolation.h"

#include <sys/mman.h>

/* This machine's own files would only slow a command down. */
#define WITHOUT_SYMBOLS " --symfs /dev/null --kallsyms /dev/null"

/* Each word FILE stands for the path. Options that the command refuses are a fault of the target. */
static void run_line(const char *line, const char *path)
{
    SCOPED(text_list) texts = {0};
    text_list_split(&texts, line, " ");
    AUTO_FREE char *own_path = text_copy(path);
    AUTO_VECTOR(char *) all_words = {0};
    FOR_EACH (text, &texts)
        vector_push(&all_words, text_equal(*text, "FILE") ? own_path : *text);
    vector_push(&all_words, NULL);

    char **words = all_words.items;
    const struct command *command = NULL;
    if (!succeeded(command_find(&words, &command)))
        abort();
    struct invocation invocation = {.command_line = all_words.items};
    void *settings = command_settings_create(command);
    if (!succeeded(options_parse(command->options, words, false, settings, &invocation.operands)))
        abort();
    succeeded(command->run(settings, &invocation));
    command_settings_destroy(command, settings);
    notes_deinit(&invocation.notes);
    operands_deinit(&invocation.operands);
}

static void run_lines(struct span bytes, const char *const *lines)
{
    isolation_provide(survives_in_child);
    AUTO_CLOSE int fd = memfd_create("recording", MFD_CLOEXEC);
    if (file_write_all(fd, bytes.bytes, bytes.size))
        abort();
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", fd);
    for (; *lines; lines++)
        run_line(*lines, path);
}

void fuzz_waits(struct span bytes)
{
    static const char *const lines[] = {
        "waits -i FILE" WITHOUT_SYMBOLS,
        "waits -i FILE --format json" WITHOUT_SYMBOLS,
        "report -i FILE --stdio --latency" WITHOUT_SYMBOLS,
        "export -i FILE --format firefox -o /dev/null" WITHOUT_SYMBOLS,
        NULL,
    };
    run_lines(bytes, lines);
}

void fuzz_calls(struct span bytes)
{
    static const char *const lines[] = {
        "calls -i FILE",
        "calls -i FILE --format json",
        "export -i FILE --format firefox -o /dev/null" WITHOUT_SYMBOLS,
        NULL,
    };
    run_lines(bytes, lines);
}

void fuzz_views(struct span bytes)
{
    static const char *const lines[] = {
        "report -i FILE --header-only -I",
        "report -i FILE --tasks" WITHOUT_SYMBOLS,
        "report -i FILE --stdio --hierarchy" WITHOUT_SYMBOLS,
        "report -i FILE --stdio --peek main" WITHOUT_SYMBOLS,
        "report -i FILE --stdio -b" WITHOUT_SYMBOLS,
        "report --merge FILE --format json" WITHOUT_SYMBOLS,
        "mem report -i FILE --stdio" WITHOUT_SYMBOLS,
        "mem sharing -i FILE" WITHOUT_SYMBOLS,
        "diff FILE FILE" WITHOUT_SYMBOLS,
        "inject -b -i FILE -o /dev/null" WITHOUT_SYMBOLS,
        NULL,
    };
    run_lines(bytes, lines);
}
