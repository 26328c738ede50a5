/* The parameters of -L and -P, and the combinations of their values. A list owns its parameters. */
#pragma once

#include "commands/options/options.h"

/* Of the commands that one comparison runs. */
enum { COMMAND_LIMIT = 1000 };

struct parameter {
    const char *name;         /* in argv */
    const char *arguments[2]; /* in argv: the values of a list, or the bounds of a scan */
    size_t argument_count;
    bool is_scan;
    struct text_list values; /* once the list is finished */
};

struct parameter_list {
    VECTOR_OF(struct parameter);
    const char *step; /* of the scans, or NULL */
    size_t combinations;
};

DECLARE_OPTIONS(parameter_options, struct parameter_list);

/* Works out the values, for so many commands as were written. */
MUST_CHECK struct error *parameter_list_finish(struct parameter_list *list, size_t command_count);
void parameter_list_deinit(struct parameter_list *list);

/* The text with each {NAME} replaced by its value in that combination, for the caller to free; NULL for NULL.
 * The first parameter changes fastest. */
char *parameters_fill_in(const struct parameter_list *list, size_t combination, const char *text);

/* The same, followed by the values that the text does not show, as in "make (jobs = 4)". */
ALLOCATES char *parameters_label(const struct parameter_list *list, size_t combination, const char *text);
