/* What a command is. Each lives in a file of its own and has a line in commands.c. */
#pragma once

#include "base/notes.h"
#include "commands/options/options.h"

/* The exit status of a command that runs a workload, when cohort itself failed. */
enum { EXIT_COHORT_FAILED = 125 };

/* One run of a command. */
struct invocation {
    char **command_line; /* all of argv, for the header of a recording */
    bool is_called_perf; /* through a link of that name */
    struct operands operands;
    struct notes notes; /* those still unshown when the command returns go to standard error */
    int exit_status;    /* if this is still 0 after an error, it becomes 1 or EXIT_COHORT_FAILED */
};

enum operand_kind {
    OPERANDS_NONE,
    OPERANDS_WORDS,              /* mixed freely with options */
    OPERANDS_BELOW,              /* the second word of a longer command, which gets all the options */
    OPERANDS_COMMANDS,           /* the same, but each is a command to run */
    OPERANDS_WORKLOAD,           /* a command to run: it ends our options, and its exit status becomes ours */
    OPERANDS_WORDS_AND_WORKLOAD, /* words among the options, and after -- such a command */
};

struct command {
    const char *name;        /* one word, or two as in "stat record" */
    const char *summary;     /* a few words, for the list of commands */
    const char *usage;       /* what follows the name; each line is one form */
    const char *description; /* paragraphs, wrapped when shown */
    const char *examples;    /* lines of "# what it does" and "cohort ..." */
    enum operand_kind operands;

    const struct option *options;
    size_t settings_size;
    const void *defaults;                    /* of the struct that the options fill; NULL for zeros */
    void (*settings_deinit)(void *settings); /* frees what the command's own setters made, or NULL */

    struct error *(*run)(void *settings, struct invocation *invocation);
};

static inline void *command_settings_create(const struct command *command)
{
    return command->defaults ? memory_copy(command->defaults, command->settings_size)
                             : memory_zeroed(1, command->settings_size);
}

static inline void command_settings_destroy(const struct command *command, void *settings)
{
    if (command->settings_deinit)
        command->settings_deinit(settings);
    free(settings);
}

/* In the order of `cohort --help`, ending in NULL. */
extern const struct command *const commands[];

/* The commands again, each under the question that it answers. A line has one of the two; the last has
 * neither. */
struct overview_line {
    const char *question;
    const struct command *command;
};

extern const struct overview_line overview_lines[];
