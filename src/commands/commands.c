#include "commands/command.h"

/* clang-format off */
#define EACH_COMMAND(QUESTION, X)                                              \
    QUESTION("What can I measure here?")                                       \
        X(doctor) X(list)                                                      \
    QUESTION("How efficiently does it run?")                                   \
        X(stat) X(stat_record) X(stat_report)                                  \
    QUESTION("Where does the CPU time go?")                                    \
        X(record) X(report) X(annotate) X(flame) X(top) X(calls)               \
    QUESTION("Why is it waiting?")                                             \
        X(waits) X(trace)                                                      \
    QUESTION("Is memory the problem?")                                         \
        X(mem) X(mem_record) X(mem_report) X(mem_sharing)                      \
    QUESTION("Did my change help?")                                            \
        X(compare) X(diff)                                                     \
    QUESTION("What costs most across many machines?")                          \
        X(push) X(store) X(store_create) X(store_prune)                        \
    QUESTION("How do I take a recording elsewhere?")                           \
        X(archive) X(export) X(script) X(inject)                               \
    QUESTION("What is in a recording?")                                        \
        X(evlist) X(buildid_list) X(dump)                                      \
    QUESTION("How do I set cohort up?")                                        \
        X(tables) X(tables_add) X(tables_remove) X(tables_check)               \
        X(cache) X(cache_clear) X(buildid_cache)                               \
        X(complete) X(version) X(help)
/* clang-format on */

#define NOTHING(text)
#define DECLARE(name) extern const struct command name##_command;
#define ADDRESS(name) &name##_command,
#define QUESTION_LINE(text) {.question = (text)},
#define COMMAND_LINE(name) {.command = &name##_command},

EACH_COMMAND(NOTHING, DECLARE)

const struct command *const commands[] = {EACH_COMMAND(NOTHING, ADDRESS) NULL};

const struct overview_line overview_lines[] = {EACH_COMMAND(QUESTION_LINE, COMMAND_LINE){0}};
