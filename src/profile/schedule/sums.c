#include "profile/schedule/sums.h"

#include "replay/stacks/stack.h"

#include <xxhash.h>

/* What the patterns make of a stack. */
struct filtered_stack {
    u32 shown; /* the node of the same stack without its hidden frames; or NO_ID */
    u8 marks;
};

void schedule_sums_deinit(struct schedule_sums *sums)
{
    vector_deinit(&sums->function_marks);
    vector_deinit(&sums->filtered);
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
    FOR_EACH_NODE (node, schedule, stack) {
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

static struct filtered_stack filter_node(struct schedule_sums *sums, struct stack_node node)
{
    struct schedule *schedule = sums->schedule;
    const struct code_table *code = code_finder_table(&schedule->finder);
    for (u32 function = (u32)sums->function_marks.count; function <= node.item; function++)
        vector_push(&sums->function_marks, stack_patterns_mark(sums->patterns, code, function));
    u8 marks = sums->function_marks.items[node.item];
    struct filtered_stack filtered = {.shown = NO_ID};
    if (is_stack_node(node.caller))
        filtered = sums->filtered.items[node.caller];
    filtered.marks |= marks;
    if (marks & MARK_SHOWN)
        filtered.shown = stack_tree_intern(&schedule->stacks, &sums->stack_index, filtered.shown, node.item);
    return filtered;
}

/* A wait with no stack has no frame to match, and none to hide. */
static struct filtered_stack filter_stack(struct schedule_sums *sums, u32 stack)
{
    if (stack == NO_ID || stack_patterns_are_empty(sums->patterns))
        return (struct filtered_stack){stack, MARK_SHOWN};
    while (sums->filtered.count <= stack) {
        struct filtered_stack next = filter_node(sums, sums->schedule->stacks.items[sums->filtered.count]);
        vector_push(&sums->filtered, next);
    }
    return sums->filtered.items[stack];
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
    const u32 key[] = {added.name, added.whole_stack, added.futex};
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
    struct filtered_stack stack = filter_stack(sums, wait->stack);
    if (!stack_patterns_admit(sums->patterns, stack.marks))
        return;
    u32 index =
        map_intern(&schedule->rows, thread->name, wait->stack,
                   (struct wait_row){.name = thread->name, .stack = stack.shown, .whole_stack = wait->stack});
    struct wait_row *row = &schedule->rows.items[index];
    spread_add(&row->lengths, length);
    row->disk_time += wait->is_for_disk ? length : 0;
    id_map_set(&sums->row_threads, index, wait->thread, 0);

    u32 futex = wait->futex ? add_to_futex(sums, wait, index, length) : NO_ID;
    if (!waker)
        return;
    struct waking waking = {.row = index,
                            .name = waker->name,
                            .tid = waker->tid,
                            .stack = filter_stack(sums, waker->stack).shown,
                            .whole_stack = waker->stack,
                            .futex = NO_ID,
                            .count = 1,
                            .time = length,
                            .is_exit = waker->is_exit};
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
