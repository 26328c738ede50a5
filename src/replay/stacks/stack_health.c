#include "replay/stacks/stack_health.h"

#include "base/io/output.h"

static const struct {
    const char *name;
    const char *cause;
} ends[STACK_END_COUNT] = {
    [STACK_WHOLE] = {"complete", NULL},
    [STACK_COPY_TOO_SHORT] =
        {"stack copy too short",
         "ran past the copy of the stack (--call-graph dwarf copies 64 KB, which is all that the kernel "
         "allows, and waits 16 KB by default; more needs frame pointers and -g)"},
    [STACK_NO_RULE] = {"no unwind tables", "met code with neither unwind tables nor a frame pointer (build "
                                           "it with -fasynchronous-unwind-tables)"},
    [STACK_NO_BINARY] = {"binary missing", "met a binary that is missing (see --symfs)"},
    [STACK_TOO_DEEP] = {"too deep", "reached the limit on depth, which is the event's max-stack or else "
                                    "kernel.perf_event_max_stack (raise it, "
                                    "or record with --call-graph dwarf)"},
    [STACK_NO_FRAME_POINTER] = {"no frame pointer",
                                "met code without frame pointers (record with --call-graph dwarf)"},
    [STACK_PAST_MAX_STACK] = {"--max-stack", "were cut by --max-stack"},
    [STACK_PAGE_ABSENT] = {"stack page absent", "met a page of the stack that was not in memory, which the "
                                                "kernel cannot copy (--call-graph fp can pass it)"},
    [STACK_PAST_LBR] = {"LBR depth",
                        "lack their outer calls, as the LBR holds only the last 8 to 32, and none from "
                        "before the recording (--call-graph dwarf has neither limit)"},
    [STACK_APPROXIMATE] =
        {"approximate Python frames",
         "have Python callers that had changed by the time they were read, and so are approximate"},
    [STACK_NOT_READ] = {"Python frames not read",
                        "lack Python frames, which could not be read from the process"},
    [STACK_LEFT_GOROUTINE] =
        {"goroutine not reached",
         "lack the goroutine that made a call on its thread's stack, to which only frame "
         "pointers lead (build C with -fno-omit-frame-pointer, and record with -g, or with "
         "cohort's --call-graph dwarf and no --no-unwind)"},
    [STACK_IN_JIT_CODE] = {"JIT code", "met JIT code that has neither a frame pointer nor an unwind table"},
    [STACK_UNJUDGED] =
        {"not known",
         "end in code that has no symbols, and may or may not be complete (--call-graph dwarf can tell)"},
};

const char *stack_end_name(enum stack_end end)
{
    return ends[end].name;
}

static bool has_runtime_advice(const struct notes *notes)
{
    for (size_t i = 0; notes && i < notes->count; i++)
        if (notes->items[i].code == NOTE_RUNTIME_UNNAMED)
            return true;
    return false;
}

/* The advice in brackets is left out for a rare cause, and where it is for C and a note has told the cure for
 * a runtime. */
static int length_of_cause(size_t end, double percent, const struct notes *notes)
{
    const char *cause = ends[end].cause;
    const char *advice = strstr(cause, " (");
    bool is_advice_for_c = end == STACK_NO_RULE || end == STACK_NO_FRAME_POINTER;
    bool is_needless = percent < 1 || (is_advice_for_c && has_runtime_advice(notes));
    return (int)(advice && is_needless ? (size_t)(advice - cause) : strlen(cause));
}

void stack_health_explain(const struct stack_health *health, struct notes *notes)
{
    u64 total = 0;
    for (size_t end = 0; end < STACK_END_COUNT; end++)
        total += health->samples[end];
    if (health->samples[STACK_WHOLE] == total)
        return;
    SCOPED(output) text = {0};
    /* Rounded down, so that it never reads 100%. */
    u64 hundredths = (u64)((double)health->samples[STACK_WHOLE] * 10000 / (double)total);
    output_format(&text, "%llu.%02llu%% of stacks are complete", hundredths / 100, hundredths % 100);
    for (size_t end = STACK_WHOLE + 1; end < STACK_END_COUNT; end++) {
        if (!health->samples[end])
            continue;
        double percent = 100.0 * (double)health->samples[end] / (double)total;
        output_format(&text, "; %.2f%% %.*s", MAX(percent, 0.01), length_of_cause(end, percent, notes),
                      ends[end].cause);
    }
    notes_add(notes, NOTE_CUT_STACKS, "%s.", output_peek(&text));
}

enum stack_end sample_stack_end(const struct stream_sample *sample)
{
    const struct stack *stack = sample_stack(sample);
    if (stack->end != STACK_UNJUDGED)
        return stack->end;
    struct location outermost = stack_outermost_frame(stack, sample);
    return stack_judge(sample->tasks->binaries->items[outermost.binary], outermost.offset);
}

static void count_pending(struct stack_counter *counter)
{
    for (size_t i = 0; i < counter->pending_count; i++) {
        struct location location = counter->pending[i];
        id_map_increment(&counter->outermost, location.binary, location.offset);
    }
    counter->pending_count = 0;
}

static inline void count_outermost_frame(struct stack_counter *counter, struct location location)
{
    if (location.binary == UNKNOWN_BINARY) {
        counter->judged.samples[STACK_NO_FRAME_POINTER]++;
        return;
    }
    id_map_prefetch(&counter->outermost, location.binary, location.offset);
    counter->pending[counter->pending_count++] = location;
    if (counter->pending_count == PENDING_ENDS)
        count_pending(counter);
}

/* The outermost frame of most chains is user code within a word or two of their end, so the stack need not be
 * read. The result is in UNKNOWN_BINARY where that fails. */
static inline struct location guess_outermost_frame(struct stack_counter *counter,
                                                    const struct stream_sample *sample)
{
    struct cached_process *process = &counter->processes[sample->thread->slot % CACHED_PROCESSES];
    if (process->version != sample->thread->process->version)
        *process = (struct cached_process){.version = sample->thread->process->version};

    struct words chain = sample->data->tail.callchain;
    struct location location = {.binary = UNKNOWN_BINARY};
    for (size_t i = chain.count; i-- && location.binary == UNKNOWN_BINARY;) {
        u64 address = words_at(chain, i);
        if (address >= PERF_CONTEXT_MAX)
            break;
        location =
            location_near(&process->cache, sample->tasks, sample->thread, PERF_RECORD_MISC_USER, address);
    }
    return location;
}

static inline bool chain_ends_at_own_address(const struct sample *data)
{
    struct words chain = data->tail.callchain;
    return data->cpu_mode == PERF_RECORD_MISC_USER && chain.count && data->ip < PERF_CONTEXT_MAX &&
           words_at(chain, chain.count - 1) == data->ip;
}

bool stack_counter_add_unless_at(struct stack_counter *counter, const struct stream_sample *sample,
                                 struct location own)
{
    struct location outermost = {.binary = UNKNOWN_BINARY};
    if (sample_has_stack(sample) && sample_stack_is_just_chain(sample)) {
        struct words chain = sample->data->tail.callchain;
        if (LIKELY(chain.count < KERNEL_CHAIN_LIMIT)) {
            bool is_own = own.binary != UNKNOWN_BINARY && chain_ends_at_own_address(sample->data);
            outermost = is_own ? own : guess_outermost_frame(counter, sample);
        } else if (chain_reaches_limit(chain)) {
            counter->judged.samples[STACK_TOO_DEEP]++;
            return true;
        }
    }
    if (outermost.binary == UNKNOWN_BINARY) {
        const struct stack *stack = sample_stack(sample);
        if (stack->end != STACK_UNJUDGED) {
            counter->judged.samples[stack->end]++;
            return true;
        }
        outermost = stack_outermost_frame(stack, sample);
    }
    if (own.binary != UNKNOWN_BINARY && own.binary == outermost.binary && own.offset == outermost.offset)
        return false;
    count_outermost_frame(counter, outermost);
    return true;
}

struct stack_health stack_counter_judge(struct stack_counter *counter, struct binary_set *binaries)
{
    count_pending(counter);
    FOR_EACH_SLOT (slot, &counter->outermost) {
        enum stack_end end = stack_judge(binaries->items[slot->scope], slot->key);
        counter->judged.samples[end] += id_slot_id(slot);
    }
    id_map_deinit(&counter->outermost);
    return counter->judged;
}

void stack_counter_deinit(struct stack_counter *counter)
{
    id_map_deinit(&counter->outermost);
}
