#include "base/threads/parallel.h"

#include "base/text.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum { MOST_THREADS = 256 };

static u64 usable_cpu_count(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return MOST_THREADS;
    return (u64)CPU_COUNT(&allowed);
}

static atomic_bool is_forbidden;

void parallel_forbid(void)
{
    is_forbidden = true;
}

size_t parallel_width(void)
{
    if (is_forbidden)
        return 1;
    const char *setting = getenv("COHORT_THREADS");
    u64 width = 0;
    bool is_set = setting && succeeded(text_to_u64(setting, &width)) && width > 0;
    if (!is_set)
        width = usable_cpu_count();
    return MIN(width, MOST_THREADS);
}

static u64 smallest_to_cut = 2 << 20;

bool parallel_is_worth_cutting(u64 size)
{
    return size >= smallest_to_cut;
}

u64 parallel_times_worth_cutting(u64 size)
{
    return size / MAX(smallest_to_cut, 1);
}

void parallel_set_smallest_to_cut(u64 size)
{
    smallest_to_cut = size;
}

int thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    /* A fault whose signal is blocked kills the process without running its handler. */
    sigdelset(&all, SIGBUS);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int errnum = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return errnum;
}

struct loop {
    void (*work)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
};

static void *run_loop(void *argument)
{
    struct loop *loop = argument;
    for (;;) {
        size_t index = atomic_fetch_add(&loop->next, 1);
        if (index >= loop->count)
            return NULL;
        loop->work(loop->context, index);
    }
}

static void run_on_threads(size_t most, size_t count, void (*work)(void *context, size_t index),
                           void *context)
{
    struct loop loop = {.work = work, .context = context, .count = count};
    /* Asking takes a system call, which is too much for callers that often have one thing to do. */
    size_t width = most > 1 ? parallel_width() : 1;
    width = MIN(width, most);

    /* The caller is one of the threads, and does all the work if no other can be started. */
    pthread_t helpers[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < width && thread_start(&helpers[started], run_loop, &loop) == 0)
        started++;
    run_loop(&loop);
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
}

void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context)
{
    run_on_threads(count, count, work, context);
}

void parallel_for_items(size_t items, size_t count, void (*work)(void *context, size_t index), void *context)
{
    enum { BYTES_LIKE_ITEM = 64 };
    size_t repaid = 1 + parallel_times_worth_cutting(items * BYTES_LIKE_ITEM);
    run_on_threads(MIN(count, repaid), count, work, context);
}

struct job {
    void (*run)(void *argument);
    void *argument;
};

struct prefetcher {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    VECTOR(struct job) jobs;
    size_t next_job;
    bool closing;
    pthread_t threads[MOST_THREADS];
    size_t thread_count;
    size_t thread_limit;
};

static void *run_jobs(void *argument)
{
    struct prefetcher *prefetcher = argument;
    pthread_mutex_lock(&prefetcher->lock);
    while (!prefetcher->closing) {
        if (prefetcher->next_job == prefetcher->jobs.count) {
            prefetcher->next_job = 0;
            prefetcher->jobs.count = 0;
            pthread_cond_wait(&prefetcher->changed, &prefetcher->lock);
            continue;
        }
        struct job job = prefetcher->jobs.items[prefetcher->next_job++];
        pthread_mutex_unlock(&prefetcher->lock);
        job.run(job.argument);
        pthread_mutex_lock(&prefetcher->lock);
    }
    pthread_mutex_unlock(&prefetcher->lock);
    return NULL;
}

struct prefetcher *prefetcher_create(void)
{
    struct prefetcher *prefetcher = NEW(struct prefetcher);
    pthread_mutex_init(&prefetcher->lock, NULL);
    pthread_cond_init(&prefetcher->changed, NULL);
    prefetcher->thread_limit = parallel_width() - 1;
    return prefetcher;
}

void prefetcher_add(struct prefetcher *prefetcher, void (*job)(void *argument), void *argument)
{
    pthread_mutex_lock(&prefetcher->lock);
    if (prefetcher->thread_count < prefetcher->thread_limit &&
        thread_start(&prefetcher->threads[prefetcher->thread_count], run_jobs, prefetcher) == 0)
        prefetcher->thread_count++;
    if (prefetcher->thread_count)
        vector_push(&prefetcher->jobs, (struct job){job, argument});
    pthread_cond_signal(&prefetcher->changed);
    pthread_mutex_unlock(&prefetcher->lock);
}

void prefetcher_destroy(struct prefetcher *prefetcher)
{
    pthread_mutex_lock(&prefetcher->lock);
    prefetcher->closing = true;
    pthread_cond_broadcast(&prefetcher->changed);
    pthread_mutex_unlock(&prefetcher->lock);
    for (size_t i = 0; i < prefetcher->thread_count; i++)
        pthread_join(prefetcher->threads[i], NULL);
    pthread_cond_destroy(&prefetcher->changed);
    pthread_mutex_destroy(&prefetcher->lock);
    vector_deinit(&prefetcher->jobs);
    free(prefetcher);
}
