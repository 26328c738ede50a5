#include "base/features.h"
#include "base/io/destination.h"
#include "base/io/mapped_file.h"
#include "base/isolation.h"
#include "base/threads/parallel.h"
#include "commands/help/complete.h"
#include "commands/help/help.h"
#include "commands/options/absent.h"
#include "commands/process/child_isolation.h"
#include "commands/process/messages.h"
#include "commands/process/sudden_end.h"
#include "commands/process/workload.h"
#include "events/syntax/parser.h"
#include "events/tables/vendor.h"

#include <errno.h>
#include <signal.h>

/* Where the first operand stands among the words, if no "--" came before it; or NULL. */
static char **bare_operand(char **words, const struct operands *operands)
{
    while (operands->count && *words != operands->items[0] && !text_equal(*words, "--"))
        words++;
    return operands->count && *words == operands->items[0] ? words : NULL;
}

static struct error *refuse_operand(const struct command *command, const struct operands *operands)
{
    const char *word = operands->items[0];
    struct error *error =
        error_new(ERROR_WRONG_OPERANDS, "%s takes only options, and '%s' is not one", command->name, word);
    if (operands_have_option(operands, "merge"))
        return error_hint(error, "Give each recording a --merge of its own, or give --merge their folder.");
    return error;
}

static struct error *parse(const struct command *command, char **words, void *settings,
                           struct operands *operands)
{
    bool stops_at_operand = command->operands == OPERANDS_WORKLOAD || command->operands == OPERANDS_BELOW;
    struct error *error = options_parse(command->options, words, stops_at_operand, settings, operands);
    struct error *absence = operands->unknown ? absent_option_error(command->name, operands->unknown) : NULL;
    if (absence) {
        error_cleanup(&error);
        return absence;
    }
    if (!error && !operands->wants_help && operands->count && command->operands == OPERANDS_NONE)
        error = refuse_operand(command, operands);
    return error && !error->hint ? error_hint(error, "'cohort %s --help' lists the options.", command->name)
                                 : error;
}

/* A misspelt event after --group is taken for the program to run. */
static struct error *explain_missing_program(struct error *error, char **words, char **program)
{
    SCOPED(request_list) events = {0};
    AUTO(error) as_events = program && program > words && text_equal(program[-1], "--group")
                                ? request_list_parse_group(&events, *program)
                                : NULL;
    return as_events && as_events->hint ? error_hint(error, "Nor is it an event. %s", as_events->hint)
                                        : error;
}

static struct error *run_command(const struct command *command, char **words, struct invocation *invocation)
{
    bool runs_workload = command->operands >= OPERANDS_COMMANDS;
    sudden_end_set_status(runs_workload ? EXIT_COHORT_FAILED : EXIT_FAILURE);
    struct operands *operands = &invocation->operands;
    void *settings = command_settings_create(command);
    struct error *error = parse(command, words, settings, operands);
    char **operand = error ? NULL : bare_operand(words, operands);

    /* As in perf, the second word of "stat record" may come after options. */
    const struct command *longer = operand ? command_below(command, *operand) : NULL;
    if (longer) {
        AUTO_VECTOR(char *) others = {0};
        for (size_t i = 0; words[i]; i++)
            if (words + i != operand)
                vector_push(&others, words[i]);
        vector_push(&others, NULL);
        command_settings_destroy(command, settings);
        operands_deinit(operands);
        return run_command(longer, others.items, invocation);
    }
    if (!error)
        error = operands->wants_help ? print_help(command) : command->run(settings, invocation);
    command_settings_destroy(command, settings);

    if (error && !invocation->exit_status && runs_workload)
        invocation->exit_status = EXIT_COHORT_FAILED;
    return error && invocation->exit_status == EXIT_NOT_FOUND ? explain_missing_program(error, words, operand)
                                                              : error;
}

static struct error *dispatch(char **words, struct invocation *invocation)
{
    static char version[] = "version";
    static char build_options[] = "--build-options";

    /* cohort never starts a pager. */
    while (*words && text_equal(*words, "--no-pager"))
        words++;
    const struct command *command = NULL;
    if (!*words || text_equal(*words, "--help") || text_equal(*words, "-h")) {
        bool names_command = *words && words[1] && succeeded(command_find(&(char **){words + 1}, &command));
        return print_help(names_command ? command : NULL);
    }
    if (asks_for_list(*words))
        return print_list(NULL, *words);
    if (text_equal(*words, "--version") || text_equal(*words, "-v") || text_equal(*words, "-vv")) {
        bool is_long = text_equal(*words, "-vv") || (words[1] && text_equal(words[1], build_options));
        return dispatch((char *[]){version, is_long ? build_options : NULL, NULL}, invocation);
    }
    TRY(command_find(&words, &command));
    if (*words && asks_for_list(*words))
        return print_list(command, *words);
    return run_command(command, words, invocation);
}

/* perf dies of the signal that stopped its run, which is how cargo-flamegraph tells Ctrl-C from a failure. A
 * shell shows the same status either way. */
static void die_as_perf_does(int exit_status)
{
    int number = exit_status - EXIT_SIGNAL_BASE;
    if (number != SIGINT && number != SIGTERM)
        return;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    raise(number);
}

int main(int argc, char **argv)
{
    sudden_end_prepare();
    heap_tune(parallel_width());
    isolation_provide(survives_in_child);

    struct invocation invocation = {
        .command_line = argv, .is_called_perf = argc > 0 && text_equal(text_base_name(argv[0]), "perf")};
    AUTO(error) error = standard_descriptors_reserve();
    char **words = argc > 0 ? argv + 1 : argv; /* an exec need not even give the program's name */
    if (!error)
        error = vendor_explain_unknown(dispatch(words, &invocation));
    vendor_notes(&invocation.notes);
    optional_parts_explain(&invocation.notes);

    if (!error)
        mapped_files_explain(&invocation.notes);
    show_notes(&invocation.notes);
    /* A reader that has seen enough, as in `cohort script | head`, is no news. */
    if (error && error->errnum != EPIPE)
        show_error(error);
    notes_deinit(&invocation.notes);
    operands_deinit(&invocation.operands);
    if (invocation.is_called_perf)
        die_as_perf_does(invocation.exit_status);
    return error && !invocation.exit_status ? EXIT_FAILURE : invocation.exit_status;
}
