#include "commands/help/help.h"

#include "commands/help/absent.h"
#include "commands/help/manual.h"

enum { LINE_WIDTH = 100, HELP_COLUMN = 32 };

static const struct command *command_named(const char *name)
{
    const struct command *const *each = commands;
    while (*each && !text_equal((*each)->name, name))
        each++;
    return *each;
}

const struct command *command_below(const struct command *command, const char *word)
{
    /* Without allocating, since the status for running out of memory depends on the command. */
    for (const struct command *const *each = commands; *each; each++) {
        const char *rest = text_after((*each)->name, command->name);
        if (rest && rest[0] == ' ' && text_equal(rest + 1, word))
            return *each;
    }
    return NULL;
}

struct error *command_find(char ***words, const struct command **command)
{
    const char *first = *(*words)++;
    *command = command_named(first);
    if (*command && **words && command_below(*command, **words))
        *command = command_below(*command, *(*words)++);
    if (*command)
        return NULL;
    TRY(refuse_perf_word(first));
    SCOPED(text_list) known = {0};
    for (const struct command *const *each = commands; *each; each++)
        text_list_add(&known, (*each)->name);
    return error_hint(
        error_suggest(error_new(ERROR_UNKNOWN_COMMAND, "there is no command '%s'", first), first, &known),
        "'cohort --help' lists the commands.");
}

/* Fills lines from `indent` on. The first of them is already that long. */
static void write_wrapped(struct output *output, const char *text, size_t indent)
{
    for (size_t column = indent; *text;) {
        size_t length = strcspn(text, " \n");
        if (*text == '\n' || (column > indent && column + 1 + length > LINE_WIDTH)) {
            output_char(output, '\n');
            output_repeat(output, ' ', indent);
            column = indent;
        } else if (column > indent) {
            output_char(output, ' ');
            column++;
        }
        output_bytes(output, text, length);
        column += length;
        text += length ? length : 1;
        text += strspn(text, " ");
    }
    output_char(output, '\n');
}

static void write_option(struct output *output, const struct option *option)
{
    AUTO_FREE char *label = option_label(option);
    int length = (int)strlen(label) + (option->letter ? 2 : 6);
    bool fits = length + 2 <= HELP_COLUMN;
    output_format(output, "%*s%s", length, label, fits ? "" : "\n");
    output_repeat(output, ' ', (size_t)(HELP_COLUMN - (fits ? length : 0)));
    AUTO_FREE char *help = option_help(option);
    write_wrapped(output, help, HELP_COLUMN);
}

static void write_command(struct output *output, const struct command *command)
{
    SCOPED(text_list) forms = {0};
    text_list_split(&forms, command->usage, "\n");
    if (!forms.count)
        text_list_add(&forms, "");
    for (size_t i = 0; i < forms.count; i++)
        output_format(output, "%s cohort %s %s\n", i ? "      " : "Usage:", command->name, forms.items[i]);
    output_char(output, '\n');
    write_wrapped(output, command->description, 0);

    SCOPED(option_list) options;
    option_list_init(&options, command->options);
    if (options.count && options.items[0].set)
        output_text(output, "\nOptions:\n");
    FOR_EACH (option, &options) {
        if (option->set)
            write_option(output, option);
        else
            output_format(output, "\n%s:\n", option->help);
    }

    SCOPED(text_list) lines = {0};
    text_list_split(&lines, command->examples, "\n");
    output_text(output, "\nExamples:\n");
    for (size_t i = 0; i < lines.count; i++)
        output_format(output, "%s  %s\n", i && lines.items[i][0] == '#' ? "\n" : "", lines.items[i]);
}

static void write_overview(struct output *output)
{
    output_text(output, "cohort is a profiler with perf's command lines. It measures events together, so "
                        "their ratios are true.\n\n"
                        "Usage: cohort COMMAND [OPTIONS]\n"
                        "       cohort --version\n");
    for (const struct overview_line *line = overview_lines; line->question || line->command; line++) {
        if (line->question)
            output_format(output, "\n%s\n", line->question);
        else
            output_format(output, "  %-15s%s\n", line->command->name, line->command->summary);
    }
    output_text(output, "\nExamples:\n"
                        "  cohort stat -- ./program\n"
                        "  cohort record --call-graph dwarf -- ./program && cohort report\n"
                        "  cohort flame -- ./program\n\n"
                        "'cohort COMMAND --help' gives a command's options.\n");
}

struct error *print_help(const struct command *command)
{
    SCOPED(output) output;
    output_init(&output, STDOUT_FILENO, "standard output");
    if (command)
        write_command(&output, command);
    else
        write_overview(&output);
    return output_finish(&output);
}

struct help_settings {
    bool as_manual;
    bool lists_all;
};

static const struct option help_options[] = {
    OPTION(0, "man", NULL, struct help_settings, as_manual, "Write the manual page, in roff"),
    OPTION('a', "all", NULL, struct help_settings, lists_all,
           "List all the commands, as is done without one"),
    OPTION_END,
};

static struct error *run_help(void *options, struct invocation *invocation)
{
    const struct help_settings *settings = options;
    const struct command *command = NULL;
    char **words = invocation->operands.items;
    if (*words && !settings->lists_all)
        TRY(command_find(&words, &command));
    if (!settings->as_manual)
        return print_help(command);
    SCOPED(output) output;
    output_init(&output, STDOUT_FILENO, "standard output");
    manual_write(command, &output);
    return output_finish(&output);
}

const struct command help_command = {
    .name = "help",
    .summary = "Describe a command",
    .usage = "[COMMAND]",
    .description = "Lists the commands, or gives the options of one.",
    .examples = "# The options of stat\n"
                "cohort help stat",
    .operands = OPERANDS_WORDS,
    .options = help_options,
    .settings_size = sizeof(struct help_settings),
    .run = run_help,
};
