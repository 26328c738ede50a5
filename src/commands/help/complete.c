#include "commands/help/complete.h"

#include "base/io/escape.h"
#include "capture/machine/catalogue.h"
#include "commands/help/help.h"
#include "events/metrics/builtin.h"
#include "events/metrics/dictionary.h"
#include "profile/dimensions/dimension.h"
#include "render/export/export.h"

static void add_events(struct text_list *names, const char *start)
{
    AUTO_FREE char *pattern = text_format("%s*", start);
    SCOPED(catalogue) catalogue;
    catalogue_init(&catalogue, (char *[]){pattern, NULL}, NULL);
    FOR_EACH (entry, &catalogue) {
        if (entry->kind != KIND_METRIC)
            text_list_add(names, entry->name);
        if (entry->kind != KIND_METRIC && entry->alias)
            text_list_add(names, entry->alias);
    }
}

static void add_metrics(struct text_list *names)
{
    for (const struct metric_definition *metric = builtin_metrics; metric->name; metric++)
        text_list_add(names, metric->name);
    SCOPED(dictionary) dictionary = {0};
    FOR_EACH (metric, dictionary_topdown(&dictionary))
        if (metric->groups && !text_list_contains(names, metric->name))
            text_list_add(names, metric->name);
}

/* What an option's value can be is told by its choices, or by the name that its help gives it. */
static void add_values(struct text_list *names, const struct option *option, const char *start)
{
    const char *kind = option->value_name;
    for (const char *const *choice = option->choices; choice && *choice; choice++)
        text_list_add(names, *choice);
    if (text_after(kind, "EVENT"))
        add_events(names, start);
    if (text_equal(kind, "KEYS"))
        dimension_list_names(names);
    if (text_equal(kind, "KEYS") || text_equal(kind, "METRIC"))
        add_metrics(names);
    for (const struct export_format *format = export_formats;
         format->name && text_equal(kind, "FORMAT") && !option->choices; format++)
        text_list_add(names, format->name);
    if (text_equal(kind, "METHOD"))
        text_list_split(names, "fp dwarf lbr", " ");
}

static void add_spellings(struct text_list *spellings, const struct option *option, bool with_letter)
{
    SCOPED(text_list) names = {0};
    text_list_split(&names, option->name ? option->name : "", "|");
    FOR_EACH (name, &names)
        vector_push(spellings, text_format("--%s", *name));
    if (with_letter && option->letter)
        vector_push(spellings, text_format("-%c", option->letter));
}

/* The words of commands that may follow `first`, which is NULL at the start. */
static void add_commands(struct text_list *names, const char *first)
{
    for (const struct command *const *each = commands; *each; each++) {
        const char *name = (*each)->name;
        const char *rest = first ? text_after(name, first) : NULL;
        if (first ? rest && *rest == ' ' : !strchr(name, ' '))
            text_list_add(names, first ? rest + 1 : name);
    }
}

bool asks_for_list(const char *word)
{
    return text_equal(word, "--list-cmds") || text_equal(word, "--list-opts");
}

static void add_long_options(struct text_list *names, const struct command *command)
{
    if (!command) {
        text_list_split(names, "--help --version --no-pager --list-cmds --list-opts", " ");
        return;
    }
    SCOPED(option_list) options;
    option_list_init(&options, command->options);
    FOR_EACH (option, &options)
        add_spellings(names, option, false);
}

struct error *print_list(const struct command *command, const char *word)
{
    SCOPED(text_list) names = {0};
    if (text_equal(word, "--list-cmds"))
        add_commands(&names, command ? command->name : NULL);
    else
        add_long_options(&names, command);
    SCOPED(output) output;
    output_init(&output, STDOUT_FILENO, "standard output");
    FOR_EACH (name, &names)
        output_format(&output, "%s ", *name);
    output_char(&output, '\n');
    return output_finish(&output);
}

/* Returns how much of the last word stays as it is. */
static size_t add_candidates(struct text_list *names, char **words, size_t count)
{
    const char *word = words[count - 1];
    const struct command *command;
    if (count <= 2)
        add_commands(names, count == 1 || text_equal(words[0], "help") ? NULL : words[0]);
    if (count == 1 || text_is_among("--", (const char *const *)words, count - 1) ||
        !succeeded(command_find(&(char **){words}, &command)))
        return 0;
    bool is_attached = text_after(word, "--") && strchr(word, '=');
    AUTO_FREE char *spelling =
        is_attached ? memory_copy(word, strcspn(word, "=")) : text_copy(words[count - 2]);
    size_t kept = strlen(word);
    while (kept && !strchr(",{='\"", word[kept - 1]))
        kept--;
    SCOPED(option_list) options;
    option_list_init(&options, command->options);
    FOR_EACH (option, &options) {
        SCOPED(text_list) spellings = {0};
        add_spellings(&spellings, option, true);
        if (*word == '-' && !is_attached)
            add_spellings(names, option, false);
        else if (option->value_name && text_list_contains(&spellings, spelling))
            add_values(names, option, word + kept);
    }
    return kept;
}

static struct error *run_complete(void *settings, struct invocation *invocation)
{
    const struct operands *words = &invocation->operands;
    if (!words->count)
        return error_new(ERROR_WRONG_OPERANDS, "give the words after 'cohort', up to the one to complete");
    const char *word = *vector_last(words);
    SCOPED(text_list) names = {0};
    size_t kept = add_candidates(&names, words->items, words->count);
    text_list_sort(&names);
    SCOPED(output) output;
    output_init(&output, STDOUT_FILENO, "standard output");
    FOR_EACH (name, &names) {
        if (!text_after(*name, word + kept))
            continue;
        output_bytes(&output, word, kept);
        output_escaped(&output, *name);
        output_char(&output, '\n');
    }
    return output_finish(&output);
}

const struct command complete_command = {
    .name = "complete",
    .summary = "Complete a command line, for a shell",
    .usage = "-- WORD...",
    .description =
        "Prints what the last word could become: commands, options, events, metrics and sort keys. The "
        "completion scripts for bash and zsh call it, and offer file names if it prints nothing.",
    .examples = "# The events that start with page\n"
                "cohort complete -- stat -e page",
    .operands = OPERANDS_WORDS,
    .run = run_complete,
};
