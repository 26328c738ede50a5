#include "profile/stack_health.h"

enum stack_end stack_judge(struct binary_set *binaries, struct location outermost)
{
    /* The C library keeps no frame pointer, so a whole chain ends where it calls the program. */
    static const char *const first_callers[] = {"main",
                                                "__libc_start_call_main",
                                                "__libc_start_main",
                                                "__libc_start_main_impl",
                                                "__libc_init",
                                                "start_thread",
                                                "__start_thread",
                                                "runtime.goexit.abi0",
                                                "runtime.goexit",
                                                "ret_from_fork",
                                                "ret_from_fork_asm",
                                                "common_startup_64",
                                                "secondary_startup_64_no_verify",
                                                "__primary_switched",
                                                "__secondary_switched"};
    struct binary *binary = binaries->items[outermost.binary];
    const struct symbol *symbol = binary_symbol_at(binary, outermost.offset);
    /* Most names can be told from all of those by their first letter. */
    if (symbol && strchr("_cmrst", symbol->name[0]) &&
        (is_entry_point(symbol->name) || text_is_among(symbol->name, first_callers, COUNT_OF(first_callers))))
        return STACK_WHOLE;
    if (symbol)
        return STACK_NO_FRAME_POINTER;
    bool is_in_libc = text_after(binary->name, "libc.so") || text_after(binary->name, "libc-") ||
                      text_after(binary->name, "libpthread");
    /* In a stripped glibc, the caller of main lies just before this function, which has its name. */
    enum { INTO_NEXT = 128 };
    const struct symbol *next = is_in_libc ? binary_symbol_at(binary, outermost.offset + INTO_NEXT) : NULL;
    if (next && text_after(next->name, "__libc_start_main"))
        return STACK_WHOLE;
    return is_in_libc || (binary->problem && binary->kind != BINARY_JIT) ? STACK_UNJUDGED
                                                                         : STACK_NO_FRAME_POINTER;
}

static const struct {
    const char *name, *cause;
} ends[STACK_END_COUNT] = {
    [STACK_WHOLE] = {"complete", NULL},
    [STACK_COPY_TOO_SHORT] = {"stack copy too short",
                              "ran past the copy of the stack (cohort's --call-graph dwarf copies 64 KB, "
                              "which is all that the kernel allows; more needs frame pointers and -g)"},
    [STACK_NO_RULE] = {"no unwind tables", "met code with neither unwind tables nor a frame pointer (build "
                                           "it with -fasynchronous-unwind-tables)"},
    [STACK_NO_BINARY] = {"binary missing", "met a binary that is missing (see --symfs)"},
    [STACK_TOO_DEEP] =
        {"too deep",
         "reached the limit on depth (raise kernel.perf_event_max_stack, or record with --call-graph dwarf)"},
    [STACK_NO_FRAME_POINTER] = {"no frame pointer",
                                "met code without frame pointers (record with --call-graph dwarf)"},
    [STACK_PAST_MAX_STACK] = {"--max-stack", "were cut by --max-stack"},
    [STACK_PAGE_ABSENT] = {"stack page absent", "met a page of the stack that was not in memory, which the "
                                                "kernel cannot copy (--call-graph fp can pass it)"},
    [STACK_UNJUDGED] =
        {"not known",
         "end in code that has no symbols, and may or may not be complete (--call-graph dwarf can tell)"},
};

const char *stack_end_name(enum stack_end end)
{
    return ends[end].name;
}

void stack_health_explain(const struct stack_health *health, struct notes *notes)
{
    u64 total = 0;
    for (size_t end = 0; end < STACK_END_COUNT; end++)
        total += health->samples[end];
    if (!total)
        return;
    /* Rounded down, so that 100% means every one. */
    SCOPED(output) text = {0};
    u64 whole = (u64)((double)health->samples[STACK_WHOLE] * 10000 / (double)total);
    output_format(&text, "%llu.%02llu%% of stacks are complete", whole / 100, whole % 100);
    for (size_t end = STACK_WHOLE + 1; end < STACK_END_COUNT; end++)
        if (health->samples[end])
            output_format(&text, "; %.2f%% %s",
                          MAX(100.0 * (double)health->samples[end] / (double)total, 0.01), ends[end].cause);
    notes_add(notes, "%s.", output_peek(&text));
}

/* UNKNOWN_BINARY if no frame is in any. */
static struct location outermost_frame(const struct stack *stack, const struct tasks *tasks,
                                       const struct thread *thread)
{
    struct location location = {.binary = UNKNOWN_BINARY};
    for (size_t i = stack->count; i-- && location.binary == UNKNOWN_BINARY;)
        location = location_at(tasks, thread, (u32)stack->items[i].mode, stack->items[i].address);
    return location;
}

enum stack_end stack_end_of(const struct stack *stack, const struct tasks *tasks, const struct thread *thread)
{
    return stack->end == STACK_UNJUDGED ? stack_judge(tasks->binaries, outermost_frame(stack, tasks, thread))
                                        : stack->end;
}

static void add_pending(struct stack_census *census)
{
    for (const struct location *each = census->pending; each < census->pending + census->pending_count;
         each++) {
        id_map_intern(&census->outermost, each->binary, each->offset, 0);
        id_map_probe(&census->outermost, each->binary, each->offset)->id_plus_one++;
    }
    census->pending_count = 0;
}

static inline void add_chain_end(struct stack_census *census, struct location end)
{
    if (end.binary == UNKNOWN_BINARY) {
        census->judged.samples[STACK_NO_FRAME_POINTER]++;
        return;
    }
    id_map_prefetch(&census->outermost, end.binary, end.offset);
    census->pending[census->pending_count++] = end;
    if (census->pending_count == PENDING_ENDS)
        add_pending(census);
}

void stack_census_add(struct stack_census *census, const struct stack *stack, const struct tasks *tasks,
                      const struct thread *thread)
{
    if (stack->end == STACK_UNJUDGED)
        add_chain_end(census, outermost_frame(stack, tasks, thread));
    else
        census->judged.samples[stack->end]++;
}

void stack_census_add_hit(struct stack_census *census, struct stack *scratch, const struct tasks *tasks,
                          const struct hit *hit)
{
    if (census->memo_version != hit->thread->process->version)
        census->memo = (struct mapping_memo){0};
    census->memo_version = hit->thread->process->version;
    /* The outermost frame of most chains is user code, within a word or two of their end. */
    struct words chain = hit->sample->tail.callchain;
    for (size_t i = stack_is_just_chain(scratch, hit) ? chain.count : 0;
         i-- && words_at(chain, i) < PERF_CONTEXT_MAX;) {
        struct location end =
            location_near(&census->memo, tasks, hit->thread, PERF_RECORD_MISC_USER, words_at(chain, i));
        if (end.binary != UNKNOWN_BINARY) {
            add_chain_end(census, end);
            return;
        }
    }
    stack_read(scratch, tasks, hit);
    stack_census_add(census, scratch, tasks, hit->thread);
}

struct stack_health stack_census_health(struct stack_census *census, struct binary_set *binaries)
{
    add_pending(census);
    for (size_t i = 0; census->outermost.count && i <= census->outermost.mask; i++) {
        const struct id_slot *slot = &census->outermost.slots[i];
        if (slot->id_plus_one)
            census->judged.samples[stack_judge(binaries, (struct location){slot->key, slot->scope, 0})] +=
                slot->id_plus_one - 1;
    }
    id_map_deinit(&census->outermost);
    return census->judged;
}

void stack_census_deinit(struct stack_census *census)
{
    id_map_deinit(&census->outermost);
}
