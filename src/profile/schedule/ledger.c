#include "profile/schedule/ledger.h"

#include "replay/stack.h"

#include <xxhash.h>

void ledger_deinit(struct ledger *ledger)
{
    stack_index_deinit(&ledger->stack_index);
    id_map_deinit(&ledger->stack_of_chain);
    id_map_deinit(&ledger->interrupts);
    id_map_deinit(&ledger->site_threads);
    id_map_deinit(&ledger->futex_threads);
}

static u32 intern_frames(struct ledger *ledger, const struct stream_sample *sample)
{
    struct schedule *schedule = ledger->schedule;
    const struct stack *stack = sample_stack(sample);
    u32 node = NO_ID;
    for (size_t i = stack->count; i--;) {
        struct location location =
            location_at(sample->tasks, sample->thread, stack->items[i].mode, stack->items[i].address);
        u32 id = code_finder_look_up(&schedule->finder, location);
        u32 function = code_function_at(code_finder_table(&schedule->finder), id);
        node = stack_tree_intern(&schedule->stacks, &ledger->stack_index, node, function);
    }
    return node;
}

u32 ledger_intern_stack(struct ledger *ledger, const struct stream_sample *sample)
{
    struct words chain = sample->data->tail.callchain;
    if (!sample_has_stack(sample) || (sample->data->fields & PERF_SAMPLE_STACK_USER))
        return intern_frames(ledger, sample);
    u32 version = sample->thread->process->version;
    u64 hash = XXH3_64bits(chain.bytes, chain.count * sizeof(u64));
    u32 node = id_map_find(&ledger->stack_of_chain, version, hash);
    if (node != NO_ID)
        return node;
    node = intern_frames(ledger, sample);
    if (node != NO_ID)
        id_map_set(&ledger->stack_of_chain, version, hash, node);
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

u32 ledger_interrupt_in(struct ledger *ledger, u32 stack)
{
    struct schedule *schedule = ledger->schedule;
    u32 known = id_map_find(&ledger->interrupts, 0, stack);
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
        inner = stack_tree_intern(&schedule->stacks, &ledger->stack_index, inner, functions.items[i]);
    id_map_set(&ledger->interrupts, 0, stack, inner);
    return inner;
}

static void add_to_lane(struct ledger *ledger, struct scheduled_thread *thread, enum thread_state state,
                        u64 start, u64 end)
{
    struct time_steps steps = ledger->lane_steps;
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

void ledger_add_span(struct ledger *ledger, u32 index, enum thread_state state, u64 start, u64 end)
{
    u64 length = start < end ? time_ranges_overlap(ledger->times, start, end) : 0;
    if (!length)
        return;
    struct scheduled_thread *thread = &ledger->schedule->threads.items[index];
    thread->times[state] += length;
    ledger->schedule->processes.items[thread->process].times[state] += length;
    while (start < end && (ledger->lane_steps.length || ledger->keeps_spans)) {
        u64 edge = time_edge_after(&(struct time_edges){.ranges = ledger->times}, start);
        struct state_span span = {start, MIN(edge, end), state};
        start = span.end;
        if (!time_ranges_overlap(ledger->times, span.start, span.end))
            continue;
        if (ledger->lane_steps.length)
            add_to_lane(ledger, thread, state, span.start, span.end);
        if (ledger->keeps_spans)
            vector_push(&thread->spans, span);
    }
}

static bool is_new_pair(struct id_map *pairs, u32 first, u32 second)
{
    size_t count = pairs->count;
    id_map_intern(pairs, first, second, 0);
    return pairs->count > count;
}

static u32 add_to_futex(struct ledger *ledger, const struct ended_wait *wait, u32 site, u64 length)
{
    struct schedule *schedule = ledger->schedule;
    const struct scheduled_thread *thread = &schedule->threads.items[wait->thread];
    u32 index = map_intern(&schedule->futexes, thread->process, wait->futex,
                           (struct futex){.pid = thread->pid, .address = wait->futex});
    struct futex *futex = &schedule->futexes.items[index];
    futex->waits++;
    futex->time += length;
    if (is_new_pair(&ledger->futex_threads, index, wait->thread))
        futex->waiter_count++;
    struct futex_wait *part = map_entry(&schedule->futex_waits, index, site);
    *part = (struct futex_wait){index, site, part->count + 1, part->time + length};
    return index;
}

static void add_waking(struct schedule *schedule, struct waking added)
{
    const u32 key[] = {added.name, added.stack, added.futex};
    struct waking *waking = map_entry(&schedule->wakings, added.site, XXH3_64bits(key, sizeof key));
    added.count += waking->count;
    added.time += waking->time;
    *waking = added;
}

void ledger_add_wait(struct ledger *ledger, const struct ended_wait *wait, const struct waker *waker)
{
    u64 length = wait->start < wait->end ? time_ranges_overlap(ledger->times, wait->start, wait->end) : 0;
    if (!length)
        return;
    struct schedule *schedule = ledger->schedule;
    struct scheduled_thread *thread = &schedule->threads.items[wait->thread];
    thread->waits++;
    u32 index = map_intern(&schedule->sites, thread->name, wait->stack,
                           (struct wait_site){.name = thread->name, .stack = wait->stack});
    struct wait_site *site = &schedule->sites.items[index];
    spread_add(&site->lengths, length);
    site->disk_time += wait->is_for_disk ? length : 0;
    is_new_pair(&ledger->site_threads, index, wait->thread);

    u32 futex = wait->futex ? add_to_futex(ledger, wait, index, length) : NO_ID;
    if (!waker)
        return;
    struct waking waking = {index, waker->name, waker->tid, waker->stack, NO_ID, 1, length, waker->is_exit};
    add_waking(schedule, waking);
    waking.futex = futex;
    if (futex != NO_ID)
        add_waking(schedule, waking);
}

void ledger_close(struct ledger *ledger)
{
    struct schedule *schedule = ledger->schedule;
    FOR_EACH_SLOT (pair, &ledger->site_threads) {
        struct wait_site *site = &schedule->sites.items[pair->scope];
        const struct scheduled_thread *thread = &schedule->threads.items[pair->key];
        site->thread_count++;
        site->lifetimes += lifetime_in(thread->times);
        site->has_main_thread |= thread->pid == thread->tid;
    }
}
