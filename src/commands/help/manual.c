#include "commands/help/manual.h"

static const char *const environment[][2] = {
    {"XDG_CACHE_HOME", "Holds the cache of binaries, under cohort/. The default is ~/.cache."},
    {"COHORT_CACHE_LIMIT", "The size that the cache stays under, such as 500M. The default is 2G."},
    {"COHORT_TABLES", "Folders of vendors' tables to use where they lie, with colons between."},
    {"COHORT_CPUID", "A CPU to choose tables for in place of this one, such as GenuineIntel-6-8F-8."},
    {"XDG_DATA_HOME", "Holds the tables that were added, under cohort/. The default is ~/.local/share."},
    {"COHORT_THREADS",
     "How many threads analysis uses. The default is one for each CPU, and the output never depends on it."},
    {"COHORT_REGIONS", "Set for the command by stat and record, so that libcohort(3) finds them."},
    {"COHORT_CLICKHOUSE_USER, COHORT_CLICKHOUSE_PASSWORD, COHORT_CLICKHOUSE_PASSWORD_FILE",
     "The credentials for a database."},
    {"COHORT_CLICKHOUSE_CA_FILE", "The certificates to trust for clickhouses:// addresses."},
    {"COHORT_CLICKHOUSE_TIMEOUT", "How long a request to a database may take. The default is 30s."},
    {"XDG_STATE_HOME", "Holds the spool of record --push, under cohort/. The default is ~/.local/state."},
    {"DEBUGINFOD_URLS",
     "Servers to ask for binaries and debug files that are missing. None is asked unless it is set."},
    {"NO_COLOR", "Turns colour off."},
    {"TMPDIR", "Where a piped or compressed recording is spilled, and where flame records."},
};

/* NULL for a character that stands for itself. */
static const char *roff_for(char character)
{
    switch (character) {
    case '-':
        return "\\-";
    case '\\':
        return "\\e";
    case '\'':
        return "\\(aq";
    case '~':
        return "\\(ti";
    case '\n':
        return "\n\\&";
    default:
        return NULL;
    }
}

static void write_line(struct output *output, const char *text)
{
    output_text(output, "\\&");
    for (; *text; text++) {
        if (roff_for(*text))
            output_text(output, roff_for(*text));
        else
            output_char(output, *text);
    }
    output_char(output, '\n');
}

static void write_item(struct output *output, const char *label, const char *text)
{
    output_text(output, ".TP\n.B ");
    write_line(output, label);
    write_line(output, text);
}

/* As in cohort-stat-record; for the caller to free. */
static char *page_name(const struct command *command)
{
    char *name = command ? text_format("cohort-%s", command->name) : text_copy("cohort");
    for (char *space = name; (space = strchr(space, ' '));)
        *space = '-';
    return name;
}

static void write_overview(struct output *output)
{
    output_text(output, ".B cohort\nCOMMAND [OPTIONS]\n.SH DESCRIPTION\n");
    write_line(
        output,
        "cohort takes perf's command lines and reads and writes its files. It measures events in groups, "
        "which the kernel puts on and off the counters together, and shows a ratio such as IPC only where "
        "its events were measured together. Otherwise it says why the ratio would mislead.");
    output_text(output, ".SH COMMANDS\n");
    for (const struct overview_line *line = overview_lines; line->question || line->command; line++) {
        if (line->question) {
            output_format(output, ".SS %s\n", line->question);
            continue;
        }
        AUTO_FREE char *name = page_name(line->command);
        AUTO_FREE char *label = text_format("%s(1)", name);
        write_item(output, label, line->command->summary);
    }
    output_text(output, ".SH EXIT STATUS\n");
    write_line(
        output,
        "A command that runs a workload exits with its status, or 128+N if signal N killed "
        "it; with 126 or 127 if it could not start; and with 125 if cohort itself failed. "
        "The others exit with 0 or 1. diff and compare exit with 2 if --fail-above finds a regression.");
    output_text(output, ".SH ENVIRONMENT\n");
    for (size_t i = 0; i < COUNT_OF(environment); i++)
        write_item(output, environment[i][0], environment[i][1]);
    output_text(output, ".SH SEE ALSO\nThe manual, which is installed in share/doc/cohort.\n");
}

static void write_command(struct output *output, const struct command *command)
{
    AUTO_FREE char *forms = text_copy(command->usage);
    for (char *rest = forms; rest;) {
        output_format(output, ".B cohort %s\n", command->name);
        write_line(output, strsep(&rest, "\n"));
        output_text(output, rest ? ".br\n" : ".SH DESCRIPTION\n");
    }
    write_line(output, command->description);
    SCOPED(option_list) options;
    option_list_init(&options, command->options);
    output_text(output, options.count ? ".SH OPTIONS\n" : "");
    FOR_EACH (option, &options) {
        AUTO_FREE char *label = option_label(option);
        AUTO_FREE char *help = option_help(option);
        if (option->set)
            write_item(output, label, help);
        else
            output_format(output, ".SS %s\n", help);
    }
    output_text(output, ".SH EXAMPLES\n.EX\n");
    write_line(output, command->examples);
    output_text(output, ".EE\n.SH SEE ALSO\n.BR cohort (1)\n");
}

void manual_write(const struct command *command, struct output *output)
{
    AUTO_FREE char *name = page_name(command);
    output_format(output,
                  ".TH %s 1 \"\" \"cohort " COHORT_VERSION
                  "\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n.SH SYNOPSIS\n",
                  name, name, command ? command->summary : "A Linux profiler built on event groups");
    if (command)
        write_command(output, command);
    else
        write_overview(output);
}
