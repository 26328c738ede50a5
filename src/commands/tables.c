#include "render/tables.h"
#include "commands/command.h"
#include "commands/options/output.h"
#include "events/tables/kept.h"
#include "events/tables/vendor.h"

/* A mapfile may name this CPU, and files that the folder lacks. */
static void note_absent_files(const struct table_set *set, struct notes *notes)
{
    struct cpu_identity cpu = vendor_cpu();
    SCOPED(id_list) named = {0};
    table_set_choose(set, &cpu, &named);
    FOR_EACH (place, &named) {
        const struct vendor_table *table = &set->items[*place];
        if (!table->files.count && table->absent_files.count)
            notes_add(notes, NOTE_NO_TABLES, "For this CPU %s names %s, which is not there.", table->family,
                      table->absent_files.items[0]);
    }
}

static struct error *show_tables(const struct table_set *set, const struct output_settings *settings,
                                 struct notes *notes)
{
    struct cpu_identity identity = vendor_cpu();
    AUTO_FREE char *cpu = cpu_identity_name(&identity);
    SCOPED(id_list) chosen = {0};
    vendor_choose_tables(set, &chosen);
    if (!chosen.count) {
        note_absent_files(set, notes);
        notes_add(notes, NOTE_NO_TABLES, "No table here is for this CPU, %s. %s",
                  cpu ? cpu : "which is unidentified", vendor_advice());
    }
    SCOPED(output) output = {0};
    TRY(output_open(&output, settings->path, OUTPUT_REPLACE));
    struct table_overview overview = {set, &chosen, cpu};
    if (settings->format == OUTPUT_AS_JSON)
        table_overview_write_json(&overview, notes, &output);
    else
        table_overview_write_text(&overview, &output);
    return output_finish(&output);
}

static struct error *run_tables(void *options, struct invocation *invocation)
{
    TRY(vendor_check_pretence());
    SCOPED(table_problems) problems = {0};
    SCOPED(table_set) set = {0};
    table_set_search_all(&set, NULL, &problems);
    table_problems_to_notes(&problems, &invocation->notes);
    return show_tables(&set, options, &invocation->notes);
}

const struct command tables_command = {
    .name = "tables",
    .summary = "Show the vendors' tables of events and metrics",
    .usage = "[OPTIONS]",
    .description = "Lists the tables that 'cohort tables add' has kept and those in the folders that "
                   "COHORT_TABLES names, and marks the ones for this CPU. With them, -e takes every event by "
                   "its vendor's name, and -M every metric and metric group.",
    .examples = "# Whether this CPU has a table\n"
                "cohort tables",
    .options = output_options,
    .settings_size = sizeof(struct output_settings),
    .run = run_tables,
};

struct add_settings {
    struct output_settings output;
    const char *name;
};

static const struct option add_options[] = {
    OPTION_TABLE(struct add_settings, output, output_options),
    OPTION(0, "name", "NAME", struct add_settings, name, "Keep them under this name, and not the folder's"),
    OPTION_END,
};

static struct error *run_tables_add(void *options, struct invocation *invocation)
{
    const struct add_settings *settings = options;
    if (invocation->operands.count != 1)
        return error_hint(error_new(ERROR_WRONG_OPERANDS, "tables add takes one folder"), "%s",
                          vendor_advice());
    TRY(vendor_check_pretence());
    AUTO_FREE char *path = realpath(invocation->operands.items[0], NULL);
    if (!path)
        return error_from_errno(errno, "cannot read tables in %s", invocation->operands.items[0]);
    SCOPED(table_problems) problems = {0};
    SCOPED(table_set) found = {0};
    AUTO(error) error = table_set_search(&found, path, NULL, &problems);
    table_problems_to_notes(&problems, &invocation->notes);
    if (error)
        return TAKE(error);
    if (!table_set_has_files(&found, 0))
        return error_new(ERROR_NO_TABLES, "no table in %s has a file that can be used", path);

    AUTO_FREE char *copy = NULL;
    TRY(tables_keep(&found, path, settings->name ? settings->name : text_base_name(path), &copy));
    SCOPED(table_set) kept = {0};
    TRY(table_set_search(&kept, copy, NULL, &problems));
    return show_tables(&kept, &settings->output, &invocation->notes);
}

const struct command tables_add_command = {
    .name = "tables add",
    .summary = "Install a vendor's tables",
    .usage = "[OPTIONS] PATH",
    .description =
        "Takes a folder as Intel or Arm publishes it, or a kernel's source tree, and copies the "
        "tables in it to $XDG_DATA_HOME/cohort/tables, where every command finds them. They take the "
        "place of any that are kept under the same name.",
    .examples = "# After: git clone --depth 1 https://github.com/intel/perfmon\n"
                "cohort tables add perfmon",
    .operands = OPERANDS_WORDS,
    .options = add_options,
    .settings_size = sizeof(struct add_settings),
    .run = run_tables_add,
};

static struct error *run_tables_remove(void *options, struct invocation *invocation)
{
    if (invocation->operands.count != 1)
        return error_hint(error_new(ERROR_WRONG_OPERANDS, "tables remove takes one name"),
                          "'cohort tables' shows the names.");
    TRY(tables_remove(invocation->operands.items[0]));
    return run_tables(options, invocation);
}

const struct command tables_remove_command = {
    .name = "tables remove",
    .summary = "Remove a vendor's tables",
    .usage = "[OPTIONS] NAME",
    .description = "Removes the tables that are kept under that name, and lists those that are left. A "
                   "recording that was made with them reads as before.",
    .examples = "# Undo: cohort tables add perfmon\n"
                "cohort tables remove perfmon",
    .operands = OPERANDS_WORDS,
    .options = output_options,
    .settings_size = sizeof(struct output_settings),
    .run = run_tables_remove,
};

static bool has_any_problem(const struct table_checks *checks)
{
    FOR_EACH (check, checks)
        if (check->problems.count)
            return true;
    return false;
}

static struct error *run_tables_check(void *options, struct invocation *invocation)
{
    enum { EXIT_GATE_FAILED = 2 };
    const struct output_settings *settings = options;
    TRY(vendor_check_pretence());
    SCOPED(table_problems) problems = {0};
    SCOPED(table_set) set = {0};
    for (size_t i = 0; i < invocation->operands.count; i++)
        TRY(table_set_search(&set, invocation->operands.items[i], NULL, &problems));
    if (!invocation->operands.count)
        table_set_search_all(&set, NULL, &problems);
    if (!table_set_has_files(&set, 0) && !problems.count)
        return error_hint(error_new(ERROR_NO_TABLES, "there are no tables to check"), "%s", vendor_advice());
    SCOPED(table_checks) checks = {0};
    table_set_check(&set, &checks);

    SCOPED(output) output = {0};
    TRY(output_open(&output, settings->path, OUTPUT_REPLACE));
    if (settings->format == OUTPUT_AS_JSON)
        table_checks_write_json(&checks, &problems, &invocation->notes, &output);
    else
        table_checks_write_text(&checks, &problems, &output);
    TRY(output_finish(&output));
    if (problems.count || has_any_problem(&checks))
        invocation->exit_status = EXIT_GATE_FAILED;
    return NULL;
}

const struct command tables_check_command = {
    .name = "tables check",
    .summary = "List the entries of vendors' tables that cannot be used",
    .usage = "[OPTIONS] [PATH...]",
    .description = "Reads every event and evaluates every formula, in the tables of those folders or else in "
                   "all that 'cohort tables' lists, for whatever CPU. It names each file and entry that "
                   "cannot be used, with the reason, and exits with 2 if there is any.",
    .examples = "# Before adding them\n"
                "cohort tables check perfmon",
    .operands = OPERANDS_WORDS,
    .options = output_options,
    .settings_size = sizeof(struct output_settings),
    .run = run_tables_check,
};
