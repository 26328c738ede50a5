/* What the recorder costs for each sample of --call-graph dwarf, by replaying made-up ring buffers:
 * replay_rings [CPUS [HZ [UNWINDING_THREADS]]], by default 200, 4000 and 16.
 *
 * It goes by CPU time, so it needs no large machine. Two threads have work that does not divide: the one that
 * collects the rounds, and the writer. The busier of them sets the most CPUs that can be followed. */
#include "base/clock.h"
#include "base/threads/parallel.h"
#include "capture/record/recorder.h"
#include "support/rings.h"

#include <sched.h>
#include <stdio.h>

/* As record has them on a large machine. A round comes when a ring has had half a megabyte. */
enum { RING_BYTES = 4 << 20, CPUS_FOR_EACH_DRAINER = 8, SAMPLES_TO_WAKE = 4, SAMPLES_TO_ROUND = 50 };
enum { WARMING_ROUNDS = 4, ROUNDS = 20, ROUNDS_FOR_EACH_MAPPING = 10 };

/* In nanoseconds of CPU time. */
static struct costs {
    u64 draining;
    u64 collecting;
    u64 recording; /* on all threads */
    u64 of_writer;
    u64 of_writer_in_loops; /* which any other thread could have done */
} costs;

static u64 own_time(void)
{
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static u64 all_time(void)
{
    return clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

/* The linker sends the recorder's parallel loops here. Starting their threads counts as the writer's own. */

struct timed_loop {
    void (*work)(void *context, size_t index);
    void *context;
    pthread_t writer;
};

static void work_and_time(void *context, size_t index)
{
    const struct timed_loop *loop = context;
    bool is_writer = pthread_equal(pthread_self(), loop->writer);
    u64 start = is_writer ? own_time() : 0;
    loop->work(loop->context, index);
    if (is_writer)
        costs.of_writer_in_loops += own_time() - start;
}

__typeof__(parallel_for) real_parallel_for __asm__("__real_parallel_for");
__typeof__(parallel_for) timed_parallel_for __asm__("__wrap_parallel_for");

void timed_parallel_for(size_t count, void (*work)(void *context, size_t index), void *context)
{
    real_parallel_for(count, work_and_time, &(struct timed_loop){work, context, pthread_self()});
}

static void wait_until_drained(const struct made_up_rings *made)
{
    for (size_t cpu = 0; cpu < made->rings.count; cpu++)
        while (!made_up_rings_is_drained(made, cpu))
            sched_yield();
}

/* Each process maps all its code anew every few rounds, as if another program had started. */
static void fill_rings(struct made_up_rings *made, u64 round, u64 period)
{
    u64 others_before = all_time() - own_time();
    for (u64 tick = 1; tick <= SAMPLES_TO_ROUND; tick++) {
        bool wakes = tick % SAMPLES_TO_WAKE == 0;
        for (size_t cpu = 0; cpu < made->rings.count; cpu++) {
            u64 time = (round * SAMPLES_TO_ROUND + tick) * period + cpu;
            if (tick == 1 && (!round || (round + cpu) % ROUNDS_FOR_EACH_MAPPING == 0))
                made_up_rings_map(made, cpu, time - 1, true);
            made_up_rings_sample(made, cpu, time);
            if (wakes)
                made_up_rings_wake(made, cpu);
        }
        if (wakes)
            wait_until_drained(made);
    }
    costs.draining += all_time() - own_time() - others_before;
}

static struct error *record_round(struct recorder *recorder, struct drainers *drainers, struct round *round)
{
    u64 start = own_time();
    drainers_collect(drainers, round);
    u64 collected = own_time();
    u64 all_before = all_time();
    TRY(recorder_add_round(recorder, round, false));
    costs.recording += all_time() - all_before;
    costs.of_writer += own_time() - collected;
    costs.collecting += collected - start;
    return NULL;
}

static void show_costs(u64 cpus, u64 rate, u64 threads)
{
    double samples = (double)(ROUNDS * SAMPLES_TO_ROUND * cpus);
    double serial = (double)(costs.of_writer - costs.of_writer_in_loops) / samples;
    double unwinding = (double)costs.recording / samples - serial;
    double collecting = (double)costs.collecting / samples;
    printf("nanoseconds of CPU time for each sample, with %llu CPUs and %llu unwinding threads:\n", cpus,
           threads);
    printf("  %6.0f draining, which divides\n", (double)costs.draining / samples);
    printf("  %6.0f indexing and unwinding, which divide\n", unwinding);
    printf("  %6.0f collecting rounds, on one thread\n", collecting);
    printf("  %6.0f ordering, encoding and writing, on another\n", serial);
    double slowest = MAX(collecting, serial + unwinding / (double)threads);
    printf("projected, with a core for each thread: %.0f CPUs at %llu Hz\n",
           (double)NS_PER_SECOND / slowest / (double)rate, rate);
}

static struct error *replay_rings(u64 cpus, u64 rate, u64 threads, char *const *command_line)
{
    SCOPED(made_up_rings) made;
    TRY(made_up_rings_init(&made, cpus, RING_BYTES));
    AUTO_FREE char *path = text_format("rings-%d.data", getpid());
    struct recorder_settings settings = {
        .path = path, .unwinds = true, .unwinding_threads = (u32)threads, .command_line = command_line};
    AUTO(recorder) recorder = NULL;
    TRY(recorder_create(&settings, &recorder));
    TRY(recorder_begin(recorder, &made.schema, false));
    AUTO(drainers) drainers = NULL;
    TRY(made_up_rings_start_drainers(&made, CPUS_FOR_EACH_DRAINER, &drainers));

    SCOPED(round) round = {0};
    for (u64 i = 0; i < WARMING_ROUNDS + ROUNDS; i++) {
        if (i == WARMING_ROUNDS)
            costs = (struct costs){0};
        fill_rings(&made, i, NS_PER_SECOND / rate);
        TRY(record_round(recorder, drainers, &round));
    }
    TRY(recorder_finish(recorder, &(struct output){0}, (struct ending){ENDING_UNKNOWN, 0}));
    unlink(path);
    SCOPED(notes) notes = {0};
    struct recorder_summary summary = recorder_summarise(recorder, &notes);
    free(summary.files);
    printf("%llu samples, of which %llu have whole stacks\n", summary.counts.samples,
           summary.health.samples[STACK_WHOLE]);
    show_costs(cpus, rate, threads);
    return NULL;
}

int main(int count, char **words)
{
    u64 numbers[] = {200, 4000, 16};
    for (int i = 1; i < count; i++) {
        if (i > (int)COUNT_OF(numbers) || !succeeded(text_to_u64(words[i], &numbers[i - 1])) ||
            !numbers[i - 1]) {
            fputs("usage: replay_rings [CPUS [HZ [UNWINDING_THREADS]]]\n", stderr);
            return 2;
        }
    }
    AUTO_FREE char *width = text_format("%llu", numbers[2]);
    setenv("COHORT_THREADS", width, true);
    AUTO(error) error = replay_rings(numbers[0], numbers[1], numbers[2], words);
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error ? 1 : 0;
}
