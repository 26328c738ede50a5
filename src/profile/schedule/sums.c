#include "profile/schedule/sums.h"

#include "replay/stack.h"

#include <xxhash.h>

void schedule_sums_deinit(struct schedule_sums *sums)
{
    stack_index_deinit(&sums->stack_index);
    id_map_deinit(&sums->stack_of_chain);
    id_map_deinit(&sums->interrupts);
    id_map_deinit(&sums->row_threads);
    id_map_deinit(&sums->futex_threads);
}

static u32 intern_frames(struct schedule_sums *sums, const struct stream_sample *sample)
{
    struct schedule *schedule = sums->schedule;
    const struct stack *stack = sample_stack(sample);
    u32 node = NO_ID;
    for (size_t i = stack->count; i--;) {
        struct location location =
            location_at(sample->tasks, sample->thread, stack->items[i].mode, stack->items[i].address);
        u32 id = code_finder_look_up(&schedule->finder, location);
        u32 function = code_function_at(code_finder_table(&schedule->finder), id);
        node = stack_tree_intern(&schedule->stacks, &sums->stack_index, node, function);
    }
    return node;
}

u32 schedule_sums_intern_stack(struct schedule_sums *sums, const struct stream_sample *sample)
{
    struct words chain = sample->data->tail.callchain;
    if (!sample_has_stack(sample) || (sample->data->fields & PERF_SAMPLE_STACK_USER))
        return intern_frames(sums, sample);
    u32 version = sample->thread->process->version;
    u64 hash = XXH3_64bits(chain.bytes, chain.count * sizeof(u64));
    u32 node = id_map_find(&sums->stack_of_chain, version, hash);
    if (node != NO_ID)
        return node;
    node = intern_frames(sums, sample);
    if (node != NO_ID)
        id_map_set(&sums->stack_of_chain, version, hash, node);
    return node;
}

static bool enters_interrupt(const struct function *function)
{
    static const char *const prefixes[] = {"asm_sysvec_", "asm_common_interrupt", "el1h_64_irq",
                                           "el0t_64_irq", "handle_softirqs",      "__do_softirq"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_after(function->name, prefixes[i]))
            return true;
    return false;
}

u32 schedule_sums_interrupt_in(struct schedule_sums *sums, u32 stack)
{
    struct schedule *schedule = sums->schedule;
    u32 known = id_map_find(&sums->interrupts, 0, stack);
    if (known != NO_ID || stack == NO_ID)
        return known;
    SCOPED(id_list) functions = {0};
    FOR_EACH_NODE(node, schedule, stack)
    {
        vector_push(&functions, schedule->stacks.items[node].item);
        if (enters_interrupt(schedule_function(schedule, node)))
            break;
    }
    u32 inner = NO_ID;
    for (size_t i = functions.count; i--;)
        inner = stack_tree_intern(&schedule->stacks, &sums->stack_index, inner, functions.items[i]);
    id_map_set(&sums->interrupts, 0, stack, inner);
    return inner;
}

static void add_to_lane(struct schedule_sums *sums, struct scheduled_thread *thread, enum thread_state state,
                        u64 start, u64 end)
{
    struct time_steps steps = sums->lane_steps;
    for (start = MAX(start, steps.start); start < end;) {
        size_t step = MIN((start - steps.start) / steps.length, LANE_STEPS - 1);
        u64 next = step == LANE_STEPS - 1 ? end : MIN(steps.start + (step + 1) * steps.length, end);
        if (!thread->lane.count)
            thread->first_step = step;
        step -= MIN(thread->first_step, step);
        vector_cover(&thread->lane, step);
        thread->lane.items[step].shares[state] += (float)(next - start) / (float)steps.length;
        start = next;
    }
}

void schedule_sums_add_span(struct schedule_sums *sums, u32 index, enum thread_state state, u64 start,
                            u64 end)
{
    u64 length = start < end ? time_ranges_overlap(sums->times, start, end) : 0;
    if (!length)
        return;
    struct scheduled_thread *thread = &sums->schedule->threads.items[index];
    thread->times[state] += length;
    sums->schedule->processes.items[thread->process].times[state] += length;
    while (start < end && (sums->lane_steps.length || sums->keeps_spans)) {
        u64 edge = time_edge_after(&(struct time_edges){.ranges = sums->times}, start);
        struct state_span span = {start, MIN(edge, end), state};
        start = span.end;
        if (!time_ranges_overlap(sums->times, span.start, span.end))
            continue;
        if (sums->lane_steps.length)
            add_to_lane(sums, thread, state, span.start, span.end);
        if (sums->keeps_spans)
            vector_push(&thread->spans, span);
    }
}

static bool is_new_pair(struct id_map *pairs, u32 first, u32 second)
{
    size_t count = pairs->count;
    id_map_intern(pairs, first, second, 0);
    return pairs->count > count;
}

static u32 add_to_futex(struct schedule_sums *sums, const struct ended_wait *wait, u32 row, u64 length)
{
    struct schedule *schedule = sums->schedule;
    const struct scheduled_thread *thread = &schedule->threads.items[wait->thread];
    u32 index = map_intern(&schedule->futexes, thread->process, wait->futex,
                           (struct futex){.pid = thread->pid, .address = wait->futex});
    struct futex *futex = &schedule->futexes.items[index];
    futex->waits++;
    futex->time += length;
    if (is_new_pair(&sums->futex_threads, index, wait->thread))
        futex->waiter_count++;
    struct futex_wait *part = map_entry(&schedule->futex_waits, index, row);
    *part = (struct futex_wait){index, row, part->count + 1, part->time + length};
    return index;
}

static void add_waking(struct schedule *schedule, struct waking added)
{
    const u32 key[] = {added.name, added.stack, added.futex};
    struct waking *waking = map_entry(&schedule->wakings, added.row, XXH3_64bits(key, sizeof key));
    added.count += waking->count;
    added.time += waking->time;
    *waking = added;
}

void schedule_sums_add_wait(struct schedule_sums *sums, const struct ended_wait *wait,
                            const struct waker *waker)
{
    u64 length = wait->start < wait->end ? time_ranges_overlap(sums->times, wait->start, wait->end) : 0;
    if (!length)
        return;
    struct schedule *schedule = sums->schedule;
    struct scheduled_thread *thread = &schedule->threads.items[wait->thread];
    thread->waits++;
    u32 index = map_intern(&schedule->rows, thread->name, wait->stack,
                           (struct wait_row){.name = thread->name, .stack = wait->stack});
    struct wait_row *row = &schedule->rows.items[index];
    spread_add(&row->lengths, length);
    row->disk_time += wait->is_for_disk ? length : 0;
    is_new_pair(&sums->row_threads, index, wait->thread);

    u32 futex = wait->futex ? add_to_futex(sums, wait, index, length) : NO_ID;
    if (!waker)
        return;
    struct waking waking = {index, waker->name, waker->tid, waker->stack, NO_ID, 1, length, waker->is_exit};
    add_waking(schedule, waking);
    waking.futex = futex;
    if (futex != NO_ID)
        add_waking(schedule, waking);
}

void schedule_sums_close(struct schedule_sums *sums)
{
    struct schedule *schedule = sums->schedule;
    FOR_EACH_SLOT (pair, &sums->row_threads) {
        struct wait_row *row = &schedule->rows.items[pair->scope];
        const struct scheduled_thread *thread = &schedule->threads.items[pair->key];
        row->thread_count++;
        row->lifetimes += lifetime_in(thread->times);
        row->has_main_thread |= thread->pid == thread->tid;
    }
}
