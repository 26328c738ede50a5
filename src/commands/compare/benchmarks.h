/* The commands that compare is to run, each with its parameters filled in and with what is run round it. A
 * list owns its texts. */
#pragma once

#include "commands/command.h"
#include "commands/compare/parameters.h"

struct benchmark_settings {
    struct parameter_list parameters;
    struct text_list setups; /* each of these three is empty, or has one for all commands or one for each */
    struct text_list preparations;
    struct text_list cleanups;
    const char *input;
};

DECLARE_OPTIONS(benchmark_options, struct benchmark_settings);
void benchmark_settings_deinit(struct benchmark_settings *settings);

struct benchmark {
    char *command;
    char *label; /* the command, and the values of parameters that it does not show */
    char *setup; /* these four may be NULL */
    char *preparation;
    char *cleanup;
    char *input;
    size_t reference; /* the first command with the same values, or if it is alone with them the very first */
};

struct benchmark_list {
    VECTOR_OF(struct benchmark);
    bool needs_shell; /* then all get one, so that its cost cancels out */
};

/* There is one for each operand in each combination of the parameters. */
MUST_CHECK struct error *benchmark_list_init(struct benchmark_list *list, struct benchmark_settings *settings,
                                             struct invocation *invocation);
void benchmark_list_deinit(struct benchmark_list *list);
