#include "commands/command.h"
#include "commands/mem/choice.h"

/* Nothing reads these: the longer command parses the same words again. */
struct leading_options {
    struct access_choice choice;
    const char *text;
    bool flag;
};

static const struct option mem_options[] = {
    OPTION_TABLE(struct leading_options, choice, access_choice_options),
    OPTION('C', "cpu", "CPUS", struct leading_options, text, "Only these CPUs"),
    OPTION('i', "input", "FILE", struct leading_options, text, "The recording to read"),
    OPTION('f', "force", NULL, struct leading_options, flag, "As in mem report"),
    OPTION('D', "dump-raw-samples", NULL, struct leading_options, flag, "As in mem report"),
    OPTION('x', "field-separator", "SEPARATOR", struct leading_options, text, "As in mem report"),
    OPTION('U', "hide-unresolved", NULL, struct leading_options, flag, "As in mem report"),
    OPTION_END,
};

static struct error *run_mem(void *options, struct invocation *invocation)
{
    const struct operands *words = &invocation->operands;
    struct error *error =
        words->count ? error_new(ERROR_UNKNOWN_COMMAND, "there is no command 'mem %s'", words->items[0])
                     : error_new(ERROR_WRONG_OPERANDS, "mem needs a second word");
    return error_hint(error, "Give mem record, mem report or mem sharing.");
}

const struct command mem_command = {
    .name = "mem",
    .summary = "Profile loads and stores",
    .usage = "[OPTIONS] record | report | sharing [OPTIONS]",
    .description = "Finds the data that a program waits for. As in perf, these options may also come before "
                   "'record' or 'report'.",
    .examples = "# Where loads found their data\n"
                "cohort mem -t load record -- ./program\n"
                "cohort mem report --sort mem",
    .operands = OPERANDS_BELOW,
    .options = mem_options,
    .settings_size = sizeof(struct leading_options),
    .run = run_mem,
};
