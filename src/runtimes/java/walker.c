#include "runtimes/java/walker.h"

#include "unwind/architecture.h"

enum { WORD = sizeof(u64) };

/* So many words below its frame pointer, an interpreted frame has its caller's stack pointer and its Method.
 */
enum { CALLER_SP_SLOT = 1, METHOD_SLOT = 3 };

/* Where the interpreter has the address of its next bytecode, in a frame and while it runs; and its caller's
 * stack pointer until it has built a frame. */
struct interpreter_habits {
    u8 bytecode_slot;
    u8 bytecode_register;
    u8 caller_sp_register;
};

static struct interpreter_habits habits_of(const struct java_walker *walker)
{
    enum { FIRST_WITH_X19 = 20 };
    if (walker->architecture == &x86_64_architecture)
        return (struct interpreter_habits){8, 13, 13};
    return (struct interpreter_habits){9, 22, walker->java.layout->major_version >= FIRST_WITH_X19 ? 19 : 13};
}

void java_walker_deinit(struct java_walker *walker)
{
    vector_deinit(&walker->calls);
    vector_deinit(&walker->frames);
}

/* The ways to a caller. */

struct caller {
    u64 pc; /* 0 if it was not found */
    u64 sp;
    u64 fp;
};

/* For a frame that ends in the caller's frame pointer and the return address. */
static struct caller caller_above(struct unwind_state *state, u64 frame_end)
{
    struct caller caller = {.sp = frame_end};
    bool is_read = unwind_state_read(state, frame_end - 2 * WORD, &caller.fp) &&
                   unwind_state_read(state, frame_end - WORD, &caller.pc);
    return is_read ? caller : (struct caller){0};
}

static struct caller caller_by_frame_pointer(const struct java_walker *walker, struct unwind_state *state)
{
    return caller_above(state, state->registers[walker->architecture->fp] + 2 * WORD);
}

static struct caller caller_without_frame(const struct java_walker *walker, struct unwind_state *state)
{
    const struct architecture *architecture = walker->architecture;
    struct caller caller = {.sp = state->registers[architecture->sp],
                            .fp = state->registers[architecture->fp]};
    if (architecture->return_address != architecture->pc)
        caller.pc = state->registers[architecture->return_address];
    else if (unwind_state_read(state, caller.sp, &caller.pc))
        caller.sp += WORD;
    return caller;
}

static bool is_plausible(struct java_walker *walker, struct caller caller)
{
    struct java_code code;
    return caller.pc && java_code_cache_find(walker->cache, &walker->java, caller.pc - 1, &code) &&
           code.follows_call;
}

/* Compiled code and stubs. */

static bool has_bytes_at(const struct java_walker *walker, u64 address, const char *wanted)
{
    char bytes[4];
    return process_memory_read(walker->java.memory, address, bytes, strlen(wanted)) &&
           memcmp(bytes, wanted, strlen(wanted)) == 0;
}

/* On x86-64 a method ends in: add rsp; pop rbp; cmp rsp, [r15 + N]; ja; ret. */
static bool is_leaving(const struct java_walker *walker, u64 pc)
{
    enum { SHORT_COMPARISON = 4, LONG_COMPARISON = 7 };
    if (walker->architecture != &x86_64_architecture)
        return false;
    return has_bytes_at(walker, pc, "\x5d") || has_bytes_at(walker, pc, "\xc3") ||
           has_bytes_at(walker, pc, "\x49\x3b\xa7") || has_bytes_at(walker, pc, "\x49\x3b\x67") ||
           has_bytes_at(walker, pc - LONG_COMPARISON, "\x49\x3b\xa7") ||
           has_bytes_at(walker, pc - SHORT_COMPARISON, "\x49\x3b\x67");
}

/* The sampled code may be building its frame or taking it down. The likeliest way that leads to a call is
 * taken. */
static struct caller caller_of_sampled_code(struct java_walker *walker, struct unwind_state *state,
                                            const struct java_code *code, u64 pc)
{
    u64 sp = state->registers[walker->architecture->sp];
    struct caller usual = code->frame_size ? caller_above(state, sp + code->frame_size)
                                           : caller_by_frame_pointer(walker, state);
    bool is_in_body = code->frame_size && code->has_frame && !is_leaving(walker, pc);
    const struct caller ways[] = {is_in_body ? usual : (struct caller){0},
                                  caller_without_frame(walker, state), caller_above(state, sp + 2 * WORD),
                                  usual};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (is_plausible(walker, ways[i]))
            return ways[i];
    return is_in_body ? usual : (struct caller){0};
}

static struct caller caller_of_code(struct java_walker *walker, struct unwind_state *state,
                                    const struct java_code *code, u64 address, bool was_interrupted)
{
    if (was_interrupted)
        return caller_of_sampled_code(walker, state, code, address);
    if (!code->frame_size || code->kind == JAVA_CALL_STUB)
        return caller_by_frame_pointer(walker, state);
    return caller_above(state, state->registers[walker->architecture->sp] + code->frame_size);
}

/* The interpreter. */

static u64 slot_of_frame(const struct java_walker *walker, struct unwind_state *state, u64 slot)
{
    u64 address = state->registers[walker->architecture->fp] - slot * WORD;
    u64 value;
    bool is_filled = address >= state->registers[walker->architecture->sp];
    return is_filled && unwind_state_read(state, address, &value) ? value : 0;
}

/* Puts the frame's method in the place of the interpreter, unless the frame is still being built. */
static void name_interpreted_frame(struct java_walker *walker, struct unwind_state *state,
                                   bool was_interrupted)
{
    struct interpreter_habits habits = habits_of(walker);
    const struct java_method *method =
        java_methods_find(&walker->cache->methods, &walker->java, slot_of_frame(walker, state, METHOD_SLOT));
    if (!method)
        return;
    u64 index = state->registers[habits.bytecode_register] - method->bytecode;
    if (!was_interrupted || index >= method->bytecode_size)
        index = slot_of_frame(walker, state, habits.bytecode_slot) - method->bytecode;
    *vector_last(&walker->frames) = java_method_frame(method, index);
}

/* The interpreter lengthens its caller's frame for its own variables, and so keeps where that ended. */
static struct caller with_true_sp(struct caller caller, u64 sp)
{
    enum { MOST_VARIABLES = 1 << 16 };
    if (sp - caller.sp < (u64)MOST_VARIABLES * WORD)
        caller.sp = sp;
    return caller;
}

static struct caller caller_of_interpreter(struct java_walker *walker, struct unwind_state *state,
                                           bool was_interrupted)
{
    u64 sp_in_register = state->registers[habits_of(walker).caller_sp_register];
    if (was_interrupted && walker->architecture == &x86_64_architecture) {
        struct caller entering = caller_without_frame(walker, state);
        if (is_plausible(walker, entering))
            return with_true_sp(entering, sp_in_register);
    }
    name_interpreted_frame(walker, state, was_interrupted);
    u64 sp = slot_of_frame(walker, state, CALLER_SP_SLOT);
    return with_true_sp(caller_by_frame_pointer(walker, state), sp ? sp : sp_in_register);
}

bool java_walker_step(struct java_walker *walker, struct unwind_state *state, size_t depth, u64 address,
                      bool was_interrupted)
{
    struct java_code code;
    if (!java_code_cache_find(walker->cache, &walker->java, address, &code))
        return false;
    vector_push(&walker->calls, (struct java_call){depth, walker->frames.count, code.frame_count});
    for (u32 i = 0; i < code.frame_count; i++)
        vector_push(&walker->frames, walker->cache->frames.items[code.first_frame + i]);

    struct caller caller = code.kind == JAVA_INTERPRETER
                               ? caller_of_interpreter(walker, state, was_interrupted)
                               : caller_of_code(walker, state, &code, address, was_interrupted);
    /* A way that was only tried may have led anywhere. */
    if (was_interrupted)
        state->ran_past_stack = false;
    if (!caller.pc)
        return false;
    const struct architecture *architecture = walker->architecture;
    state->registers[architecture->pc] = caller.pc;
    state->registers[architecture->sp] = caller.sp;
    state->registers[architecture->fp] = caller.fp;
    state->known = BIT(architecture->pc) | BIT(architecture->sp) | BIT(architecture->fp);
    return true;
}
