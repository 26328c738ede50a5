/* Work on every core. Results must never depend on how many there are: COHORT_THREADS=N sets the number, and
 * the tests compare. Threads started here block all signals. */
#pragma once

#include "base/integers.h"

#include <pthread.h>

/* The number of threads worth running at once; at least 1. */
size_t parallel_width(void);

/* Makes that 1 for good, so that no thread is started. For the library, which leaves threads to its caller.
 */
void parallel_forbid(void);

/* Whether an input of so many bytes repays being cut into parts. It does not depend on the number of cores.
 */
bool parallel_is_worth_cutting(u64 size);

/* How many of the smallest such inputs it would make. */
u64 parallel_times_worth_cutting(u64 size);

/* For tests and fuzzers, whose inputs are small. Call it while no other thread runs. */
void parallel_set_smallest_to_cut(u64 size);

/* Calls work(context, i) for each i below count, in any order and on any thread, and waits for them all. */
void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context);

/* The same for quick steps over so many items in all. It starts only the threads that those repay. */
void parallel_for_items(size_t items, size_t count, void (*work)(void *context, size_t index), void *context);

/* Starts a thread that no signal is delivered to. Returns 0 or the errno. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* Runs jobs in order of arrival while the caller goes on. Jobs are an offer of help: on one core, or once
 * the queue is destroyed, they are never run. So a job may only do early what its owner would do on demand.
 */
struct prefetcher;

struct prefetcher *prefetcher_create(void);
void prefetcher_add(struct prefetcher *prefetcher, void (*job)(void *argument), void *argument);

/* Waits for the jobs that have begun. */
void prefetcher_destroy(struct prefetcher *prefetcher);
