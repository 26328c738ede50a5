#include "views/calls/syscall_summary.h"

#include <math.h>

double syscall_tally_relative_error(const struct syscall_tally *tally)
{
    if (tally->timed_calls < 2 || !tally->total)
        return 0;
    double count = (double)tally->timed_calls;
    double mean = (double)tally->total / count;
    double variance = fmax(tally->sum_of_squares - count * mean * mean, 0) / (count - 1);
    return sqrt(variance / count) / mean;
}

static void count_error(struct syscall_tally *tally, int errnum)
{
    tally->errors++;
    size_t place = 0;
    while (place < tally->errnos.count && tally->errnos.items[place].errnum < errnum)
        place++;
    if (place == tally->errnos.count || tally->errnos.items[place].errnum != errnum)
        *vector_splice(&tally->errnos, place, 0, 1) = (struct errno_count){.errnum = errnum};
    tally->errnos.items[place].calls++;
}

static void tally_add(struct syscall_tally *tally, const struct syscall *call)
{
    if (!tally->calls)
        tally->name = syscall_name(call->number, call->is_32_bit);
    tally->calls++;
    if (syscall_errno(call))
        count_error(tally, syscall_errno(call));
    if (!syscall_is_timed(call))
        return;
    u64 duration = call->end - call->start;
    tally->least = tally->timed_calls ? MIN(tally->least, duration) : duration;
    tally->most = MAX(tally->most, duration);
    tally->timed_calls++;
    tally->total += duration;
    tally->sum_of_squares += (double)duration * (double)duration;
}

static struct thread_syscalls *thread_of(struct syscall_summary *summary, const struct syscall *call)
{
    struct thread_syscalls *thread = map_entry(&summary->threads, 0, call->thread);
    thread->order = call->thread;
    thread->pid = call->pid;
    thread->tid = call->tid;
    if (!thread->comm || !text_equal(thread->comm, call->comm)) {
        free(thread->comm);
        thread->comm = text_format("%s", call->comm);
    }
    return thread;
}

void syscall_summary_add(struct syscall_summary *summary, const struct syscall *call)
{
    if (call->state == SYSCALL_OVERTAKEN)
        return;
    struct thread_syscalls *thread = thread_of(summary, call);
    u64 events = syscall_is_timed(call) ? 2 : 1;
    thread->events += events;
    summary->events += events;
    if (call->state != SYSCALL_RETURNED || syscall_is_birth(call))
        return;

    u64 key = (u32)call->number | (call->is_32_bit ? BIT(32) : 0);
    u32 place = id_map_intern(&summary->tally_places, call->thread, key, (u32)thread->tallies.count);
    vector_cover(&thread->tallies, place);
    tally_add(&thread->tallies.items[place], call);
    struct syscall_total *total = map_entry(&summary->totals, 0, key);
    tally_add(&total->tally, call);
    if (syscall_is_timed(call))
        spread_add(&total->durations, call->end - call->start);
}

static int compare_tallies(const void *first, const void *second)
{
    const struct syscall_tally *a = first;
    const struct syscall_tally *b = second;
    return a->total != b->total ? COMPARE(b->total, a->total) : strcmp(a->name.text, b->name.text);
}

static int compare_totals(const void *first, const void *second)
{
    const struct syscall_total *a = first;
    const struct syscall_total *b = second;
    return compare_tallies(&a->tally, &b->tally);
}

static int compare_by_events(const void *first, const void *second)
{
    const struct thread_syscalls *a = first;
    const struct thread_syscalls *b = second;
    return a->events != b->events ? COMPARE(a->events, b->events) : COMPARE(a->order, b->order);
}

void syscall_summary_sort(struct syscall_summary *summary)
{
    FOR_EACH (thread, &summary->threads)
        vector_sort(&thread->tallies, compare_tallies);
    vector_sort(&summary->threads, compare_by_events);
    vector_sort(&summary->totals, compare_totals);
}

void syscall_summary_deinit(struct syscall_summary *summary)
{
    FOR_EACH (thread, &summary->threads) {
        FOR_EACH (tally, &thread->tallies)
            vector_deinit(&tally->errnos);
        vector_deinit(&thread->tallies);
        free(thread->comm);
    }
    FOR_EACH (total, &summary->totals) {
        vector_deinit(&total->tally.errnos);
        spread_deinit(&total->durations);
    }
    map_deinit(&summary->threads);
    map_deinit(&summary->totals);
    id_map_deinit(&summary->tally_places);
}
