#include "base/output.h"
#include "commands/help.h"
#include "commands/messages.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>

static struct error *print_version(void)
{
    SCOPED(output) output;
    output_init(&output, STDOUT_FILENO, "standard output");
    output_text(&output, "cohort " COHORT_VERSION "\n");
    return output_finish(&output);
}

static struct error *parse_and_run(const struct command *command, char **words, void *settings,
                                   struct invocation *invocation)
{
    struct operands *operands = &invocation->operands;
    struct error *error =
        options_parse(command->options, words, command->operands == OPERANDS_WORKLOAD, settings, operands);
    if (!error && operands->wants_help)
        return print_help(command);
    if (!error && operands->count && command->operands == OPERANDS_NONE)
        error = error_new("%s takes only options, and '%s' is not one", command->name, operands->items[0]);
    if (error)
        return error->hint ? error
                           : error_hint(error, "'cohort %s --help' lists the options.", command->name);
    return command->run(settings, invocation);
}

static struct error *run_command(char **words, struct invocation *invocation)
{
    const struct command *command;
    TRY(command_find(&words, &command));

    AUTO_FREE void *settings = memory_zeroed(1, command->settings_size);
    if (command->defaults)
        memcpy(settings, command->defaults, command->settings_size);
    struct error *error = parse_and_run(command, words, settings, invocation);
    options_release(command->options, settings);
    if (command->settings_deinit)
        command->settings_deinit(settings);

    if (error && !invocation->exit_status && command->operands >= OPERANDS_COMMANDS)
        invocation->exit_status = EXIT_COHORT_FAILED;
    return error;
}

static struct error *dispatch(char **words, struct invocation *invocation)
{
    if (!*words || text_equal(*words, "--help") || text_equal(*words, "-h"))
        return print_help(NULL);
    if (text_equal(*words, "--version") || text_equal(*words, "version"))
        return print_version();
    return run_command(words, invocation);
}

static void take_no_notice(int signal)
{
}

int main(int argc, char **argv)
{
    /* Each small step of the heap is a system call that stops the other threads too. Pages cost nothing until
     * used. */
    mallopt(M_TOP_PAD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);

    /* A write past the limit on file size then fails like any other. A workload would inherit SIG_IGN, but
     * not this. */
    signal(SIGXFSZ, take_no_notice);

    struct invocation invocation = {.command_line = argv};
    AUTO(error) error = dispatch(argv + (argc > 0), &invocation);

    show_notes(&invocation.notes);
    /* A reader that has seen enough, as in `cohort script | head`, is no news. */
    if (error && error->errnum != EPIPE)
        show_error(error);
    notes_deinit(&invocation.notes);
    operands_deinit(&invocation.operands);
    return error && !invocation.exit_status ? EXIT_FAILURE : invocation.exit_status;
}
