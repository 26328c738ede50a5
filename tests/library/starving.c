/* starving [RECORDING]: uses the static library again and again, while its Nth allocation and all later ones
 * fail, for N from 0 until there is enough. With a recording it reads, and else it counts. It prints how many
 * rounds ran out of memory, and exits with 1 if one ended in any other way than that or the right answer. */
#include "../workloads/work.h"

#include <cohort.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

enum outcome { RIGHT, WRONG, STARVED };

static long allocations_left = -1;

static bool has_memory(void)
{
    if (allocations_left == 0)
        errno = ENOMEM;
    return allocations_left < 0 || (allocations_left > 0 && allocations_left--);
}

#define WRAP(type, name, parameters, arguments)               \
    type __real_##name parameters;                            \
    type __wrap_##name parameters;                            \
    type __wrap_##name parameters                             \
    {                                                         \
        return has_memory() ? __real_##name arguments : NULL; \
    }

WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *old, size_t size), (old, size))
WRAP(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size))

static enum outcome outcome_of(struct cohort_error *error)
{
    enum outcome outcome = strcmp(error->code, "out-of-memory") == 0 ? STARVED : WRONG;
    cohort_error_free(error);
    return outcome;
}

/* The result is taken with memory to spare: it has the call, or says that it has not. */
static enum outcome count(void)
{
    struct cohort_set *set;
    struct cohort_error *error = cohort_set_create("page-faults,share=minor-faults / page-faults", &set);
    if (error)
        return outcome_of(error);
    cohort_begin(set, "work");
    cohort_end(set, "work");
    struct cohort_result *result;
    error = cohort_set_result(set, &result);
    enum outcome outcome = error ? outcome_of(error) : RIGHT;
    cohort_result_free(result);
    allocations_left = -1;
    if (cohort_set_result(set, &result))
        return WRONG;
    const struct cohort_region *region = cohort_find_region(result, "work");
    if (!(region && region->calls == 1) && !strstr(result->text, "[regions-missed]"))
        outcome = WRONG;
    cohort_result_free(result);
    cohort_set_free(set);
    return outcome;
}

static enum outcome read_samples(const char *path)
{
    struct cohort_reader_options options = {.size = sizeof options, .flags = COHORT_WITH_LINES};
    struct cohort_reader *reader;
    struct cohort_error *error = cohort_reader_open(path, &options, &reader);
    const struct cohort_sample *sample = NULL;
    bool has_name = false;
    while (!error && !(error = cohort_reader_next(reader, &sample)) && sample)
        has_name |= sample->frame->symbol != NULL;
    cohort_reader_close(reader);
    if (error)
        return outcome_of(error);
    return has_name ? RIGHT : WRONG;
}

/* After starving, the library must work again. What a failed call had taken stays taken, so each round has a
 * process of its own, which ends without a search for leaks. */
static enum outcome run_round(const char *path, long allocations)
{
    pid_t child = fork();
    if (child == 0) {
        allocations_left = allocations;
        enum outcome outcome = path ? read_samples(path) : count();
        allocations_left = -1;
        _exit((path ? read_samples(path) : count()) == RIGHT ? (int)outcome : WRONG);
    }
    int status;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? (enum outcome)WEXITSTATUS(status) : WRONG;
}

int main(int argc, char **argv)
{
    long starved = 0;
    /* Counting has state that outlasts a failure, so each of its allocations gets a turn. */
    for (long allocations = 0;; allocations += argv[1] ? 1 + allocations / 50 : 1) {
        enum outcome outcome = run_round(argv[1], allocations);
        if (outcome != STARVED) {
            printf("%ld rounds starved, and one with %ld allocations did not\n", starved, allocations);
            return outcome != RIGHT;
        }
        starved++;
    }
}
