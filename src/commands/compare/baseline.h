/* Runs that were stored earlier, and holding today's runs against them. A baseline owns all that is in it,
 * and zero is none. */
#pragma once

#include "commands/compare/benchmarks.h"
#include "views/counts/comparison.h"

enum machine_fact { FACT_ARCHITECTURE, FACT_CPU, FACT_CPU_ID, FACT_CPU_COUNT, FACT_KERNEL, FACT_COUNT };

/* As the file has them. */
extern const char *const machine_fact_keys[FACT_COUNT];

/* How runs were made. */
struct circumstances {
    char *machine[FACT_COUNT]; /* NULL where it is not known */
    bool has_shell;
};

/* Those of this machine. */
void circumstances_init(struct circumstances *circumstances, bool has_shell);
void circumstances_deinit(struct circumstances *circumstances);

struct baseline {
    const char *path; /* borrowed */
    struct circumstances circumstances;
    struct comparison runs;
    struct id_list used; /* those of its commands that today's are held against */
};

void baseline_deinit(struct baseline *baseline);

/* Notes what is not as it was, and says whether the CPUs are among that. */
bool baseline_explain_circumstances(const struct baseline *baseline, const struct circumstances *today,
                                    struct notes *notes);

/* Gives an empty comparison the stored commands that the benchmarks are held against, and then the
 * benchmarks.
 */
MUST_CHECK struct error *baseline_pair(struct baseline *baseline, const struct benchmark_list *benchmarks,
                                       struct comparison *comparison);

/* Once that comparison has today's runs, copies the stored ones into it, and notes what only one side has. */
void baseline_add_runs(const struct baseline *baseline, struct comparison *comparison, struct notes *notes);
