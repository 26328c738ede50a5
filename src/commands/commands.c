#include "commands/command.h"

/* clang-format off */
#define EACH_COMMAND(X)                                                       \
    X(stat) X(stat_record) X(stat_report) X(compare)                          \
    X(record) X(report) X(annotate) X(top) X(flame) X(diff) X(export) X(waits)\
    X(trace) X(calls) X(mem) X(mem_record) X(mem_report) X(mem_sharing)                \
    X(push) X(store) X(store_create) X(store_prune)                           \
    X(script) X(dump) X(evlist) X(buildid_list)                               \
    X(inject) X(archive) X(cache) X(cache_clear) X(buildid_cache)             \
    X(list) X(doctor) X(version)                                              \
    X(tables) X(tables_add) X(tables_remove) X(tables_check) X(complete) X(help)
/* clang-format on */

#define DECLARE(name) extern const struct command name##_command;
#define ADDRESS(name) &name##_command,

EACH_COMMAND(DECLARE)

const struct command *const commands[] = {EACH_COMMAND(ADDRESS) NULL};
