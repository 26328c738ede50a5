#include "commands/command.h"

#define EACH_COMMAND(X)                                                                           \
    X(stat)                                                                                       \
    X(stat_record)                                                                                \
    X(stat_report)                                                                                \
    X(record) X(report) X(annotate) X(top) X(flame) X(diff) X(export) X(script) X(dump) X(evlist) \
        X(buildid_list) X(compare) X(list) X(doctor) X(archive) X(cache) X(cache_clear) X(complete) X(help)

#define DECLARE(name) extern const struct command name##_command;
#define ADDRESS(name) &name##_command,

EACH_COMMAND(DECLARE)

const struct command *const commands[] = {EACH_COMMAND(ADDRESS) NULL};
