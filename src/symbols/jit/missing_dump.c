#include "symbols/jit/missing_dump.h"

const struct error *jit_dump_problem(const struct binary *binary)
{
    if (binary->kind != BINARY_JIT)
        return NULL;
    struct binary *const *dump = map_find(&binary->search->dump_of_pid, 0, binary->pid);
    if (!dump)
        return NULL;
    binary_load(*dump);
    return (*dump)->problem;
}
