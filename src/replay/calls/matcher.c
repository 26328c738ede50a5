#include "replay/calls/matcher.h"

#include "base/containers/directory.h"

#include <sys/queue.h>

/* Go moves a stack to make it grow, by a multiple of this. */
enum { GO_STACK_ALIGNMENT = 2048 };

/* How far a thread had come, at the entry or the end of a call. */
struct mark {
    u64 time;
    u32 tid;
    u32 cpu;
    u32 group;
    u32 breaks;
    u64 *values;  /* of the meter */
    u64 *counted; /* of the recursion */
};

/* The open calls of one function in one thread or goroutine. */
struct recursion {
    u64 owner;
    size_t open_calls;
    u64 counted[]; /* the own amounts of those that have ended */
};

struct open_call {
    const struct function_shape *shape;
    u32 pid;
    u64 frame;
    u64 entry_address;
    u64 return_address;
    u64 registers;           /* of the last hit in its frame */
    struct open_call *below; /* the one whose frame it has taken over by a tail call; or NULL */
    struct recursion *recursion;
    LIST_ENTRY(open_call) of_thread;
    bool has_jumped; /* which may have been its end, and `end` is then set */
    bool is_looping; /* it was last seen at a jump to its entry */
    struct mark start;
    struct mark end;
    u64 numbers[]; /* of the marks */
};

struct calling_thread {
    struct meter meter;
    LIST_HEAD(, open_call) open_calls; /* the latest first */
};

struct gap {
    u64 start;
    u64 end;
};

struct call_matcher {
    struct matcher_settings settings;
    struct call_listener listener;
    struct directory threads;    /* by tid */
    struct directory frames;     /* the last call to open, by pid and frame */
    struct directory recursions; /* by function and owner */
    VECTOR(struct gap) gaps;     /* to come */
    u64 blind_until;
};

struct call_matcher *call_matcher_create(const struct matcher_settings *settings,
                                         struct call_listener listener)
{
    struct call_matcher *matcher = NEW(struct call_matcher);
    matcher->settings = *settings;
    matcher->listener = listener;
    return matcher;
}

static struct calling_thread *thread_of(struct call_matcher *matcher, u32 tid)
{
    struct calling_thread *thread = directory_find(&matcher->threads, 0, tid);
    if (!thread) {
        thread = NEW(struct calling_thread);
        thread->meter.has_missed_readings = matcher->blind_until > 0;
        directory_set(&matcher->threads, 0, tid, thread);
    }
    return thread;
}

/* Closing calls */

static u64 difference(u64 later, u64 earlier)
{
    return (u64)MAX((i64)(later - earlier), 0);
}

/* A goroutine or a fiber can end on another thread than it began on. Then only its time is known. */
static void measure(const struct call_matcher *matcher, struct open_call *open, struct call *call)
{
    const struct meter_settings *meters = &matcher->settings.meters;
    const struct mark *start = &open->start;
    const struct mark *end = &open->end;
    bool is_same_thread = start->tid == end->tid;
    bool has_counters = is_same_thread && start->group == end->group && start->breaks == end->breaks;
    u64 elapsed = difference(end->time, start->time);
    for (size_t i = 0; i < meters->quantity_count; i++) {
        u64 amount = difference(end->values[i], start->values[i]);
        if (i == QUANTITY_TIME && !is_same_thread)
            amount = difference(elapsed, matcher->settings.costs[open->shape->borders.entry.cost][i]);
        if (i != QUANTITY_TIME && !(meters->is_counter[i] ? has_counters : is_same_thread)) {
            call->amounts[i] = UNKNOWN_AMOUNT;
            continue;
        }
        call->amounts[i] = amount;
        call->own_amounts[i] = difference(amount, end->counted[i] - start->counted[i]);
        open->recursion->counted[i] += call->own_amounts[i];
    }
    call->probe_time = elapsed - call->amounts[QUANTITY_TIME];
    call->end = end->time;
    call->cpu = end->cpu;
}

static void forget(struct call_matcher *matcher, struct open_call *open)
{
    struct open_call *above = directory_find(&matcher->frames, open->pid, open->frame);
    if (above == open)
        directory_set(&matcher->frames, open->pid, open->frame, open->below);
    for (; above != open && above; above = above->below) {
        if (above->below == open) {
            above->below = open->below;
            break;
        }
    }
    if (!--open->recursion->open_calls) {
        directory_set(&matcher->recursions, open->shape->function, open->recursion->owner, NULL);
        free(open->recursion);
    }
    LIST_REMOVE(open, of_thread);
    free(open);
}

static void close_call(struct call_matcher *matcher, struct open_call *open, enum call_outcome outcome,
                       u64 time)
{
    struct call call = {.function = open->shape->function,
                        .outcome = outcome,
                        .pid = open->pid,
                        .tid = open->start.tid,
                        .cpu = open->start.cpu,
                        .end = time,
                        .entry = open->entry_address,
                        .return_address = open->return_address};
    if (call_is_measured(&call))
        measure(matcher, open, &call);
    matcher->listener.take(matcher->listener.context, &call);
    forget(matcher, open);
}

static bool returns_to_probe(const struct open_call *open)
{
    u64 return_site = open->shape->borders.entry.address + (open->return_address - open->entry_address);
    return address_list_contains(&open->shape->return_sites, return_site);
}

/* For a call whose return is not going to be seen. */
static void give_up(struct call_matcher *matcher, struct open_call *open, enum call_outcome outcome, u64 time)
{
    bool ended_by_jump = open->has_jumped && !returns_to_probe(open) && outcome != CALL_END_LOST;
    close_call(matcher, open, ended_by_jump ? CALL_JUMPED_AWAY : outcome, time);
}

static void give_up_thread(struct call_matcher *matcher, struct calling_thread *thread,
                           enum call_outcome outcome, u64 time)
{
    while (!LIST_EMPTY(&thread->open_calls))
        give_up(matcher, LIST_FIRST(&thread->open_calls), outcome, time);
}

static void give_up_all(struct call_matcher *matcher, enum call_outcome outcome, u64 time)
{
    FOR_EACH (thread, &matcher->threads.entries)
        if (*thread)
            give_up_thread(matcher, *thread, outcome, time);
}

/* Hits */

struct moment {
    const struct probe_hit *hit;
    struct calling_thread *thread;
};

static u64 frame_at(const struct probe_hit *hit, u64 stack_pointer)
{
    return hit->site->is_of_go ? hit->goroutine * GO_STACK_ALIGNMENT + stack_pointer % GO_STACK_ALIGNMENT
                               : stack_pointer;
}

/* AArch64 can sign the upper bits. */
static bool has_return_address(const struct open_call *open, u64 address)
{
    return (u32)open->return_address == (u32)address;
}

static void set_mark(const struct call_matcher *matcher, struct mark *mark, const struct open_call *open,
                     struct moment moment)
{
    const struct probe_hit *hit = moment.hit;
    const struct meter_settings *meters = &matcher->settings.meters;
    mark->time = hit->time;
    mark->tid = hit->tid;
    mark->cpu = hit->reading.cpu;
    mark->group = hit->reading.group;
    mark->breaks = moment.thread->meter.breaks;
    meter_read(&moment.thread->meter, meters, mark->group, hit->time, mark->values);
    memcpy(mark->counted, open->recursion->counted, meters->quantity_count * sizeof(u64));
}

static void end_now(struct call_matcher *matcher, struct open_call *open, struct moment moment)
{
    set_mark(matcher, &open->end, open, moment);
    close_call(matcher, open, CALL_RETURNED, moment.hit->time);
}

/* One return ends all the calls that have passed a frame on. In Go, frames far apart can look alike, so there
 * it ends only the last call that it can belong to. */
static void take_return(struct call_matcher *matcher, struct moment moment, u64 frame, u64 return_address)
{
    struct open_call *open = directory_find(&matcher->frames, moment.hit->pid, frame);
    while (open) {
        struct open_call *below = open->below;
        if (has_return_address(open, return_address) && !open->shape->has_return_probe) {
            end_now(matcher, open, moment);
            if (moment.hit->site->is_of_go)
                return;
        }
        open = below;
    }
}

static void take_return_probe(struct call_matcher *matcher, struct moment moment, u64 frame)
{
    struct open_call *open = directory_find(&matcher->frames, moment.hit->pid, frame);
    while (open && open->shape != moment.hit->site->returned)
        open = open->below;
    if (open)
        end_now(matcher, open, moment);
}

/* Whether the jump was a tail call shows only later: if it was not, the call goes on to a return. */
static void take_escape(struct call_matcher *matcher, struct moment moment, u64 frame)
{
    struct open_call *open = directory_find(&matcher->frames, moment.hit->pid, frame);
    for (; open && has_return_address(open, moment.hit->return_address); open = open->below) {
        open->has_jumped = true;
        set_mark(matcher, &open->end, open, moment);
        if (moment.hit->site->is_of_go)
            return;
    }
}

static void set_looping(struct call_matcher *matcher, u32 pid, u64 frame, bool is_looping)
{
    struct open_call *open = directory_find(&matcher->frames, pid, frame);
    if (open)
        open->is_looping = is_looping;
}

/* What an entry means where a call is open in the very same frame. */
enum succession { SAME_CALL, TAIL_CALL, NEW_CALL };

static enum succession succession_of(const struct open_call *open, const struct probe_hit *hit)
{
    const struct function_shape *earlier = open->shape;
    const struct function_shape *entered = hit->site->entered;
    bool is_same_frame = has_return_address(open, hit->return_address);
    bool may_loop = entered->has_loop_probes ? open->is_looping : borders_loop_to_entry(&entered->borders);
    if (earlier == entered && is_same_frame && may_loop)
        return SAME_CALL;
    if (hit->site->is_of_go)
        return open->has_jumped ? NEW_CALL : TAIL_CALL;
    if (earlier->has_return_probe)
        return earlier == entered ? NEW_CALL : TAIL_CALL;
    bool jumps_there =
        earlier->file == entered->file && address_list_contains(&earlier->borders.followed, entered->start);
    bool may_have_escaped = open->has_jumped && returns_to_probe(open);
    bool is_tail_call =
        earlier == entered ? jumps_there && !open->has_jumped : jumps_there || may_have_escaped;
    return is_same_frame && is_tail_call ? TAIL_CALL : NEW_CALL;
}

static struct recursion *join_recursion(struct call_matcher *matcher, const struct probe_hit *hit)
{
    u32 function = hit->site->entered->function;
    u64 owner = hit->site->is_of_go ? hit->goroutine ^ (u64)hit->pid << 40 : hit->tid;
    struct recursion *recursion = directory_find(&matcher->recursions, function, owner);
    if (!recursion) {
        recursion =
            memory_zeroed(1, sizeof *recursion + matcher->settings.meters.quantity_count * sizeof(u64));
        recursion->owner = owner;
        directory_set(&matcher->recursions, function, owner, recursion);
    }
    recursion->open_calls++;
    return recursion;
}

static struct open_call *open_call(struct call_matcher *matcher, struct moment moment, u64 frame)
{
    const struct probe_hit *hit = moment.hit;
    size_t count = matcher->settings.meters.quantity_count;
    struct open_call *open = memory_resize(NULL, 1, sizeof *open + 4 * count * sizeof(u64));
    *open = (struct open_call){
        .shape = hit->site->entered,
        .pid = hit->pid,
        .frame = frame,
        .entry_address = hit->address,
        .return_address = hit->return_address,
        .below = directory_find(&matcher->frames, hit->pid, frame),
        .recursion = join_recursion(matcher, hit),
        .start = {.values = open->numbers, .counted = open->numbers + count},
        .end = {.values = open->numbers + 2 * count, .counted = open->numbers + 3 * count}};
    set_mark(matcher, &open->start, open, moment);
    directory_set(&matcher->frames, hit->pid, frame, open);
    LIST_INSERT_HEAD(&moment.thread->open_calls, open, of_thread);
    return open;
}

static void take_entry(struct call_matcher *matcher, struct moment moment, u64 frame)
{
    const struct probe_hit *hit = moment.hit;
    struct open_call *earlier = directory_find(&matcher->frames, hit->pid, frame);
    enum succession succession = earlier ? succession_of(earlier, hit) : NEW_CALL;
    if (earlier)
        earlier->is_looping = false;
    if (succession == SAME_CALL && !earlier->has_jumped)
        return;
    while (earlier && succession != TAIL_CALL) {
        struct open_call *below = hit->site->is_of_go ? NULL : earlier->below;
        give_up(matcher, earlier, CALL_NEVER_RETURNED, hit->time);
        earlier = below;
    }
    struct open_call *open = open_call(matcher, moment, frame);
    if (hit->time <= matcher->blind_until)
        close_call(matcher, open, CALL_END_LOST, hit->time);
    else if (open->shape->ends_at_return_sites && !returns_to_probe(open))
        close_call(matcher, open, CALL_END_UNSEEN, hit->time);
}

static void advance_to(struct call_matcher *matcher, u64 time)
{
    while (matcher->gaps.count && matcher->gaps.items[0].start < time) {
        matcher->blind_until = MAX(matcher->blind_until, matcher->gaps.items[0].end);
        vector_splice(&matcher->gaps, 0, 1, 0);
        give_up_all(matcher, CALL_END_LOST, time);
        FOR_EACH (thread, &matcher->threads.entries)
            if (*thread)
                meter_take_loss(&((struct calling_thread *)*thread)->meter);
    }
}

static void take_roles(struct call_matcher *matcher, struct moment moment)
{
    const struct probe_hit *hit = moment.hit;
    const struct call_site *site = hit->site;
    u64 frame = frame_at(hit, hit->stack_pointer);
    u64 frame_of_callee = frame_at(hit, hit->stack_pointer - matcher->settings.call_pushes);
    if (site->returned)
        take_return_probe(matcher, moment, frame_of_callee);
    if (site->is_return_site)
        take_return(matcher, moment, frame_of_callee, hit->address);
    if (site->entered)
        take_entry(matcher, moment, frame);
    if (site->is_jump_to_entry || site->is_loop_exit)
        set_looping(matcher, hit->pid, frame, site->is_jump_to_entry);
    if (site->is_escape)
        take_escape(matcher, moment, frame);
    if (site->is_return)
        take_return(matcher, moment, frame, hit->return_address);
}

/* A second entry would open a call that never returns. A second return would end a call further up the stack,
 * if its frame looks alike. */
static void take_roles_once(struct call_matcher *matcher, struct moment moment)
{
    const struct probe_hit *hit = moment.hit;
    u64 popped = hit->site->is_return_site ? matcher->settings.call_pushes : 0;
    u64 frame = frame_at(hit, hit->stack_pointer - popped);
    struct open_call *open = directory_find(&matcher->frames, hit->pid, frame);
    if (open && open->registers == hit->registers)
        return;
    take_roles(matcher, moment);
    open = directory_find(&matcher->frames, hit->pid, frame);
    if (open)
        open->registers = hit->registers;
}

void call_matcher_take_hit(struct call_matcher *matcher, const struct probe_hit *hit)
{
    const struct matcher_settings *settings = &matcher->settings;
    const struct call_site *site = hit->site;
    advance_to(matcher, hit->time);
    struct moment moment = {hit, thread_of(matcher, hit->tid)};
    struct meter *meter = &moment.thread->meter;
    if (hit->time > matcher->blind_until)
        meter_take_reading(meter, &settings->meters, &hit->reading);

    if (hit->registers)
        take_roles_once(matcher, moment);
    else if (!hit->grows_stack)
        take_roles(matcher, moment);
    for (size_t i = 0; i < settings->meters.quantity_count; i++)
        meter->probe_costs[i] += settings->costs[site->cost][i];
}

/* The rest of what happens to threads */

void call_matcher_take_occurrences(struct call_matcher *matcher, u32 tid, u32 quantity, u64 count)
{
    thread_of(matcher, tid)->meter.occurrences[quantity] += count;
}

void call_matcher_take_reading(struct call_matcher *matcher, u32 tid, u64 time,
                               const struct group_reading *reading)
{
    advance_to(matcher, time);
    if (time > matcher->blind_until)
        meter_take_reading(&thread_of(matcher, tid)->meter, &matcher->settings.meters, reading);
}

void call_matcher_take_cpu(struct call_matcher *matcher, u32 tid, u32 cpu)
{
    meter_take_cpu(&thread_of(matcher, tid)->meter, &matcher->settings.meters, cpu);
}

static void destroy_thread(struct call_matcher *matcher, struct calling_thread *thread)
{
    while (!LIST_EMPTY(&thread->open_calls))
        forget(matcher, LIST_FIRST(&thread->open_calls));
    meter_deinit(&thread->meter);
    free(thread);
}

void call_matcher_take_end(struct call_matcher *matcher, u32 tid, u64 time, bool exits)
{
    advance_to(matcher, time);
    struct calling_thread *thread = thread_of(matcher, tid);
    give_up_thread(matcher, thread, CALL_NEVER_RETURNED, time);
    if (exits) {
        directory_set(&matcher->threads, 0, tid, NULL);
        destroy_thread(matcher, thread);
    }
}

void call_matcher_expect_gap(struct call_matcher *matcher, u64 start, u64 end)
{
    vector_push(&matcher->gaps, (struct gap){start, end});
}

void call_matcher_finish(struct call_matcher *matcher, u64 time)
{
    advance_to(matcher, time);
    give_up_all(matcher, CALL_STILL_RUNNING, time);
}

void call_matcher_destroy(struct call_matcher *matcher)
{
    FOR_EACH (thread, &matcher->threads.entries)
        if (*thread)
            destroy_thread(matcher, *thread);
    directory_deinit(&matcher->threads);
    directory_deinit(&matcher->frames);
    directory_deinit(&matcher->recursions);
    vector_deinit(&matcher->gaps);
    free(matcher);
}
