/* The parameters of -L and -P, and the combinations of their values. A list owns its parameters. */
#pragma once

#include "commands/command.h"

/* Of the commands that one comparison runs. */
enum { COMMAND_LIMIT = 1000 };

struct parameter {
    const char *word; /* the option's first, in argv */
    bool is_scan;
    char *name; /* these two once the list is finished */
    struct text_list values;
};

struct parameter_list {
    VECTOR_OF(struct parameter);
    const char *step; /* of the scans, or NULL */
    size_t combinations;
};

DECLARE_OPTIONS(parameter_options, struct parameter_list);

/* The options have several words, of which the parser has left all but the first among the operands. This
 * takes them out of there, and works out the values. */
MUST_CHECK struct error *parameter_list_finish(struct parameter_list *list, struct invocation *invocation);
void parameter_list_deinit(struct parameter_list *list);

/* The text with each {NAME} replaced by its value in that combination, for the caller to free; NULL for NULL.
 * The first parameter changes fastest. */
char *parameters_fill_in(const struct parameter_list *list, size_t combination, const char *text);

/* The same, followed by the values that the text does not show, as in "make (jobs = 4)". */
ALLOCATES char *parameters_label(const struct parameter_list *list, size_t combination, const char *text);
