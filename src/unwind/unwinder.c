#include "unwind/unwinder.h"

#include "unwind/rule.h"
#include "unwind/signature.h"

struct unwinder {
    struct binary_set *binaries;
    struct rule_cache rules;
    struct unwind_state state;
    struct unwinding result;
};

struct unwinder *unwinder_create(struct binary_set *binaries)
{
    struct unwinder *unwinder = NEW(struct unwinder);
    unwinder->binaries = binaries;
    unwinder->rules.architecture = architecture_named(binaries->architecture);
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
    rule_cache_deinit(&unwinder->rules);
    vector_deinit(&unwinder->result.eval_calls);
    vector_deinit(&unwinder->result);
    free(unwinder);
}

static bool start_state(struct unwind_state *state, const struct architecture *architecture,
                        const struct sample_tail *sample)
{
    const struct registers *sampled = &sample->user_registers;
    state->known = 0;
    u64 unread = sampled->mask;
    for (size_t i = 0; i < sampled->values.count; i++) {
        size_t perf_number = (size_t)__builtin_ctzll(unread);
        unread &= ~BIT(perf_number);
        u8 number = perf_number < architecture->perf_count ? architecture->from_perf[perf_number] : UINT8_MAX;
        if (number < REGISTER_COUNT) {
            state->registers[number] = words_at(sampled->values, i);
            state->known |= BIT(number);
        }
    }
    state->stack = sample->user_stack;
    state->stack_start = state->registers[architecture->sp];
    return sampled->abi == PERF_SAMPLE_REGS_ABI_64 && unwind_state_knows(state, architecture->sp) &&
           unwind_state_knows(state, architecture->pc);
}

static inline bool recover(const struct recovery *recovery, struct unwind_state *state, u64 cfa, u64 *value)
{
    if (LIKELY(recovery->kind == SAVED_AT_OFFSET)) {
        u64 address = cfa + (u64)(i64)recovery->operand;
        *value = state->registers[recovery->target];
        /* An epilogue has popped it already, although the table still says where it was. */
        if (address < state->stack_start)
            return unwind_state_knows(state, recovery->target);
        return unwind_state_read(state, address, value);
    }
    if (recovery->kind == IN_REGISTER) {
        /* REGISTER_COUNT stands for any that is not followed, and is never known. */
        *value = state->registers[recovery->operand % REGISTER_COUNT];
        return unwind_state_knows(state, (unsigned)recovery->operand);
    }
    if (!expression_evaluate(recovery->expression, state, cfa, value))
        return false;
    return recovery->kind == IS_EXPRESSION || unwind_state_read(state, *value, value);
}

static inline bool find_cfa(struct unwind_state *state, const struct rule *rule, u64 *cfa)
{
    if (rule->cfa_expression.operations)
        return expression_evaluate(rule->cfa_expression, state, 0, cfa);
    *cfa = state->registers[rule->cfa_register] + (u64)(i64)rule->cfa_offset;
    return unwind_state_knows(state, rule->cfa_register);
}

/* Each way of stepping leaves the caller's registers, with the return address as the pc. */
static inline bool step_by_table(struct unwind_state *state, const struct architecture *architecture,
                                 const struct rule *rule)
{
    u64 cfa;
    if (!find_cfa(state, rule, &cfa))
        return false;
    u64 return_bit = BIT(architecture->return_address);
    u64 link_register = return_bit & ~BIT(architecture->pc);
    u64 known = state->known & (architecture->preserved | link_register);

    /* Every rule speaks of the callee's registers, so none is changed until all values are found. */
    u64 values[REGISTER_COUNT];
    for (size_t i = 0; i < rule->count; i++) {
        u64 bit = BIT(rule->recoveries[i].target);
        if (recover(&rule->recoveries[i], state, cfa, &values[i]))
            known |= bit;
        else
            known &= ~bit;
    }
    state->registers[architecture->sp] = cfa;
    for (size_t i = 0; i < rule->count; i++)
        state->registers[rule->recoveries[i].target] = values[i];
    state->registers[architecture->pc] = state->registers[architecture->return_address];
    state->known = (known & ~return_bit) | BIT(architecture->sp) | BIT(architecture->pc);
    return known & return_bit;
}

/* Both architectures keep the caller's frame pointer, and then the return address, where their own points. */
static bool step_by_frame_pointer(struct unwind_state *state, const struct architecture *architecture)
{
    enum { LARGEST_FRAME = 1 << 20 };
    u64 *registers = state->registers;
    u64 frame = registers[architecture->fp];
    bool is_plausible = frame - registers[architecture->sp] <= LARGEST_FRAME && frame % sizeof(u64) == 0;
    if (!unwind_state_knows(state, architecture->fp) || !is_plausible)
        return false;
    registers[architecture->sp] = frame + 2 * sizeof(u64);
    state->known = BIT(architecture->sp) | BIT(architecture->fp) | BIT(architecture->pc);
    return unwind_state_read(state, frame, &registers[architecture->fp]) &&
           unwind_state_read(state, frame + sizeof(u64), &registers[architecture->pc]);
}

static bool step_from_stub(struct unwind_state *state, const struct architecture *architecture)
{
    u64 *registers = state->registers;
    if (architecture->return_address != architecture->pc) {
        registers[architecture->pc] = registers[architecture->return_address];
        return unwind_state_knows(state, architecture->return_address);
    }
    registers[architecture->sp] += sizeof(u64);
    return unwind_state_read(state, registers[architecture->sp] - sizeof(u64), &registers[architecture->pc]);
}

/* CPython's trampoline for x86-64 takes one word of the stack before it calls. Later versions put the frame
 * pointer there, as that for AArch64 always has. */
static bool step_from_trampoline(struct unwind_state *state, const struct architecture *architecture)
{
    u64 *registers = state->registers;
    u64 sp = registers[architecture->sp];
    if (registers[architecture->fp] == sp && !unwind_state_read(state, sp, &registers[architecture->fp]))
        return false;
    registers[architecture->sp] += 2 * sizeof(u64);
    return unwind_state_read(state, sp + sizeof(u64), &registers[architecture->pc]);
}

static bool step_from_signal(struct unwind_state *state, const struct architecture *architecture)
{
    u64 saved = state->registers[architecture->sp] + architecture->signal_registers_offset;
    state->known = BIT(REGISTER_COUNT) - 1;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        if (!unwind_state_read(state, saved + i * sizeof(u64), &state->registers[i]))
            return false;
    return true;
}

static inline bool step(struct unwind_state *state, const struct architecture *architecture,
                        const struct rule *rule)
{
    if (LIKELY(rule->kind == RULE_TABLE))
        return step_by_table(state, architecture, rule);
    if (rule->kind == RULE_SIGNAL_RETURN)
        return step_from_signal(state, architecture);
    if (rule->kind == RULE_TRAMPOLINE)
        return step_from_trampoline(state, architecture);
    return rule->kind == RULE_STUB ? step_from_stub(state, architecture)
                                   : step_by_frame_pointer(state, architecture);
}

/* The kernel cannot fault while it copies, so it stops at a page that has never been touched. */
static enum stack_end why_copy_ends(const struct unwind_state *state)
{
    enum { SMALLEST_PAGE = 4096, USUAL_STEP = 1024 };
    bool ends_at_page = (state->stack_start + state->stack.size) % SMALLEST_PAGE == 0;
    bool has_size_asked_for = state->stack.size % USUAL_STEP == 0;
    if (!state->stack.size || (ends_at_page && !has_size_asked_for))
        return STACK_PAGE_ABSENT;
    return STACK_COPY_TOO_SHORT;
}

/* Each frame tells where the next one lies, so the CPU would wait for the lines of the copy one by one. */
static ALWAYS_INLINE void prefetch_stack(const struct unwind_state *state, u64 sp, size_t *fetched)
{
    enum { AHEAD = 1024, LINE = 64 };
    size_t end = MIN(sp - state->stack_start + AHEAD, state->stack.size);
    size_t start = end - MIN(end, AHEAD);
    for (*fetched = MAX(*fetched, start); *fetched < end; *fetched += LINE)
        __builtin_prefetch(state->stack.bytes + *fetched);
}

static ALWAYS_INLINE const struct rule *rule_at(struct unwinder *unwinder, const struct mapping *mapping,
                                                u64 address)
{
    struct binary *binary = unwinder->binaries->items[mapping ? mapping->binary : UNKNOWN_BINARY];
    u64 offset = mapping ? mapping_offset_of(mapping, address) : 0;
    return rule_cache_find(&unwinder->rules, binary, offset);
}

/* Python */

static bool is_in_jit_code(const struct unwinder *unwinder, const struct mapping *mapping)
{
    enum binary_kind kind = mapping ? unwinder->binaries->items[mapping->binary]->kind : BINARY_MEMORY;
    return kind == BINARY_JIT || kind == BINARY_JIT_DUMP;
}

static bool is_in_cpython(const struct unwinder *unwinder, const struct address_space *space, u64 address)
{
    const struct mapping *mapping = address_space_find(space, address);
    const struct binary *binary = unwinder->binaries->items[mapping ? mapping->binary : UNKNOWN_BINARY];
    return binary->is_loaded && binary->cpython.eval_loop.count;
}

/* A trampoline has no table. It is the JIT code that calls the eval loop; or where the sample is in it, JIT
 * code that is about to return to CPython. NULL for other code. */
static const struct rule *rule_of_trampoline(struct unwinder *unwinder, const struct address_space *space,
                                             u64 address)
{
    static const struct rule with_frame = {.kind = RULE_TRAMPOLINE};
    static const struct rule without_frame = {.kind = RULE_STUB};
    struct unwinding *result = &unwinder->result;
    if (result->eval_calls.count && vector_last(&result->eval_calls)->depth + 1 == result->count) {
        vector_last(&result->eval_calls)->trampoline = address;
        return &with_frame;
    }
    const struct architecture *architecture = unwinder->rules.architecture;
    struct unwind_state *state = &unwinder->state;
    u64 sp = state->registers[architecture->sp];
    u64 word;
    if (result->count || architecture != &x86_64_architecture)
        return NULL;
    if (unwind_state_read(state, sp, &word) && is_in_cpython(unwinder, space, word))
        return &without_frame;
    if (unwind_state_read(state, sp + sizeof word, &word) && is_in_cpython(unwinder, space, word))
        return &with_frame;
    return NULL;
}

static u128 saved_words_of(const struct rule *rule)
{
    u128 words = 0;
    for (size_t i = 0; i < rule->count; i++) {
        u64 word = (u64) - (i64)rule->recoveries[i].operand / sizeof(u64) - 1;
        if (rule->recoveries[i].kind == SAVED_AT_OFFSET && word < 8 * sizeof words)
            words |= (u128)1 << word;
    }
    return words;
}

static enum stack_end walk(struct unwinder *unwinder, const struct address_space *space)
{
    const struct architecture *architecture = unwinder->rules.architecture;
    struct unwind_state *state = &unwinder->state;
    struct unwinding *result = &unwinder->result;
    const struct mapping *mapping = NULL;
    enum stack_end failure = STACK_NO_RULE; /* what a step that fails is put down to */
    bool was_interrupted = true;            /* by the sample or a signal, and so is not in a call */
    size_t fetched = 0;
    u64 return_mask = architecture->signs_return_addresses ? unsigned_address_mask(space) : UINT64_MAX;

    while (result->count < UNWIND_DEPTH_LIMIT) {
        u64 pc = state->registers[architecture->pc] & (was_interrupted ? UINT64_MAX : return_mask);
        u64 sp = state->registers[architecture->sp];
        u64 address = was_interrupted ? pc : pc - 1;
        prefetch_stack(state, sp, &fetched);
        if (!mapping || !mapping_holds(mapping, address))
            mapping = address_space_find(space, address);
        /* A frame pointer that was none has led nowhere. */
        if (!mapping && result->count)
            return failure;

        const struct rule *rule = rule_at(unwinder, mapping, address);
        if (UNLIKELY(rule->kind == RULE_NONE) && is_in_jit_code(unwinder, mapping))
            rule = rule_of_trampoline(unwinder, space, address) ?: rule;
        if (rule->runs_python)
            vector_push(&result->eval_calls, (struct eval_call){.depth = result->count,
                                                                .state = *state,
                                                                .saved_words = saved_words_of(rule)});
        vector_push(result, address);
        if (rule->kind == RULE_OUTERMOST)
            return STACK_WHOLE;
        if (rule->kind == RULE_NO_BINARY || !mapping)
            failure = STACK_NO_BINARY;
        /* A handler returns to the start of this code, which has made no call. */
        bool is_signal = rule->is_signal_frame || rule->kind == RULE_SIGNAL_RETURN;
        if (is_signal)
            *vector_last(result) = pc;

        state->ran_past_stack = false;
        if (!step(state, architecture, rule))
            return state->ran_past_stack && failure != STACK_NO_BINARY ? why_copy_ends(state) : failure;
        if (rule->runs_python)
            vector_last(&result->eval_calls)->frame_end = state->registers[architecture->sp];
        if (!state->registers[architecture->pc] && rule->kind == RULE_TABLE)
            return STACK_WHOLE;
        /* A function that calls has a frame, so the stack must unwind. A handler may have another stack. */
        u64 lowest_caller_sp = was_interrupted ? sp : sp + 1;
        if (!is_signal && state->registers[architecture->sp] < lowest_caller_sp)
            return failure;
        was_interrupted = is_signal;
    }
    return STACK_TOO_DEEP;
}

const struct unwinding *unwinder_run(struct unwinder *unwinder, const struct address_space *space,
                                     const struct sample_tail *sample)
{
    const struct architecture *architecture = unwinder->rules.architecture;
    bool can_start = architecture && start_state(&unwinder->state, architecture, sample);
    unwinder->result.count = 0;
    unwinder->result.eval_calls.count = 0;
    unwinder->result.end = can_start ? walk(unwinder, space) : STACK_NO_RULE;
    return &unwinder->result;
}
