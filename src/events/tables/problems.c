#include "events/tables/problems.h"

enum { MOST_NOTES = 5 };

char *table_problem_text(const struct table_problem *problem)
{
    if (!problem->entry)
        return text_format("%s: %s", problem->file, problem->reason);
    return text_format("%s: %s: %s", problem->file, problem->entry, problem->reason);
}

static void table_problem_deinit(struct table_problem *problem)
{
    free(problem->file);
    free(problem->entry);
    free(problem->reason);
}

void table_problems_add(struct table_problems *problems, const char *file, const char *entry,
                        const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(table_problem) problem = {text_copy(file), text_copy(entry), text_format_list(format, arguments)};
    va_end(arguments);
    AUTO_FREE char *text = table_problem_text(&problem);
    bool is_new = string_table_intern(&problems->seen, text) == problems->count;
    if (is_new)
        vector_push(problems, TAKE(problem));
}

bool table_problems_take(struct table_problems *problems, const char *file, const char *entry,
                         struct error *error)
{
    if (error)
        table_problems_add(problems, file, entry, "%s", error->message);
    return !succeeded(error);
}

void table_problems_to_notes(const struct table_problems *problems, struct notes *notes)
{
    for (size_t i = 0; i < MIN(problems->count, MOST_NOTES); i++) {
        AUTO_FREE char *text = table_problem_text(&problems->items[i]);
        notes_add(notes, NOTE_DAMAGED_TABLE, "A part of the tables is left out: %s.", text);
    }
    if (problems->count > MOST_NOTES)
        notes_add(notes, NOTE_DAMAGED_TABLE,
                  "More entries of the tables are left out; 'cohort tables check' lists them.");
}

void table_problems_deinit(struct table_problems *problems)
{
    FOR_EACH (problem, problems)
        table_problem_deinit(problem);
    vector_deinit(problems);
    string_table_deinit(&problems->seen);
}
