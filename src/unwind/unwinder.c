#include "unwind/unwinder.h"

#include "unwind/rule.h"
#include "unwind/signature.h"

struct unwinder {
    struct binary_set *binaries;
    struct rule_cache own_rules;
    struct rule_cache rules_of_32_bits;
    struct rule_cache *rules; /* one of those, for the sample at hand */
    struct unwind_state state;
    struct unwinding result;
    struct jit_view *jit_view;
    const struct unwind_guide *guide;
};

struct unwinder *unwinder_create(struct binary_set *binaries)
{
    struct unwinder *unwinder = NEW(struct unwinder);
    unwinder->binaries = binaries;
    unwinder->own_rules.architecture = architecture_named(binaries->architecture);
    if (unwinder->own_rules.architecture == &x86_64_architecture)
        unwinder->rules_of_32_bits.architecture = &i386_architecture;
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
    rule_cache_deinit(&unwinder->own_rules);
    rule_cache_deinit(&unwinder->rules_of_32_bits);
    vector_deinit(&unwinder->result.eval_calls);
    vector_deinit(&unwinder->result);
    free(unwinder);
}

static bool start_state(struct unwind_state *state, const struct architecture *architecture,
                        const struct sample_tail *sample)
{
    const struct registers *sampled = &sample->user_registers;
    state->known = 0;
    state->has_short_words = architecture->has_short_words;
    u64 word_mask = architecture->has_short_words ? UINT32_MAX : UINT64_MAX;
    u64 unread = sampled->mask;
    for (size_t i = 0; i < sampled->values.count; i++) {
        size_t perf_number = (size_t)__builtin_ctzll(unread);
        unread &= ~BIT(perf_number);
        u8 number = perf_number < architecture->perf_count ? architecture->from_perf[perf_number] : UINT8_MAX;
        if (number < REGISTER_COUNT) {
            state->registers[number] = words_at(sampled->values, i) & word_mask;
            state->known |= BIT(number);
        }
    }
    state->stack = sample->user_stack;
    state->stack_start = state->registers[architecture->sp];
    return unwind_state_knows(state, architecture->sp) && unwind_state_knows(state, architecture->pc);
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

enum { LARGEST_FRAME = 1 << 20 };

/* All architectures keep the caller's frame pointer, and then the return address, where their own points. */
static bool step_by_frame_pointer(struct unwind_state *state, const struct architecture *architecture)
{
    u64 *registers = state->registers;
    size_t word = word_size(state->has_short_words);
    u64 frame = registers[architecture->fp];
    bool is_plausible = frame - registers[architecture->sp] <= LARGEST_FRAME && frame % word == 0;
    if (!unwind_state_knows(state, architecture->fp) || !is_plausible)
        return false;
    registers[architecture->sp] = frame + 2 * word;
    state->known = BIT(architecture->sp) | BIT(architecture->fp) | BIT(architecture->pc);
    return unwind_state_read(state, frame, &registers[architecture->fp]) &&
           unwind_state_read(state, frame + word, &registers[architecture->pc]);
}

/* On AArch64 a frame record may lie anywhere in its frame, so a step by frame pointer gives only a lower
 * bound for the caller's stack pointer. The caller's table says how far its own record is from the true one.
 */
static void correct_stack_pointer(struct unwind_state *state, const struct architecture *architecture,
                                  const struct rule *rule)
{
    if (architecture != &aarch64_architecture || rule->kind != RULE_TABLE ||
        rule->cfa_expression.operations || rule->cfa_register != architecture->sp)
        return;
    for (size_t i = 0; i < rule->count; i++) {
        const struct recovery *saved = &rule->recoveries[i];
        if (saved->target != architecture->fp || saved->kind != SAVED_AT_OFFSET)
            continue;
        u64 cfa = state->registers[architecture->fp] - (u64)(i64)saved->operand;
        u64 sp = cfa - (u64)(i64)rule->cfa_offset;
        if (sp - state->registers[architecture->sp] <= LARGEST_FRAME)
            state->registers[architecture->sp] = sp;
    }
}

static bool step_from_stub(struct unwind_state *state, const struct architecture *architecture)
{
    u64 *registers = state->registers;
    size_t word = word_size(state->has_short_words);
    if (architecture->return_address != architecture->pc) {
        registers[architecture->pc] = registers[architecture->return_address];
        return unwind_state_knows(state, architecture->return_address);
    }
    registers[architecture->sp] += word;
    return unwind_state_read(state, registers[architecture->sp] - word, &registers[architecture->pc]);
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

static bool step_from_signal(struct unwind_state *state, const struct architecture *architecture,
                             const struct rule *rule)
{
    u64 saved = state->registers[architecture->sp] + (u64)rule->cfa_offset;
    for (size_t i = 0; i < architecture->signal_register_count; i++) {
        u8 number = architecture->signal_registers[i];
        if (number >= REGISTER_COUNT)
            continue;
        if (!unwind_state_read(state, saved + i * word_size(state->has_short_words),
                               &state->registers[number]))
            return false;
        state->known |= BIT(number);
    }
    return true;
}

static inline bool step(struct unwind_state *state, const struct architecture *architecture,
                        const struct rule *rule)
{
    if (LIKELY(rule->kind == RULE_TABLE))
        return step_by_table(state, architecture, rule);
    if (rule->kind == RULE_SIGNAL_RETURN)
        return step_from_signal(state, architecture, rule);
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
    return rule_cache_find(unwinder->rules, binary, offset);
}

static u64 return_mask_of(const struct unwinder *unwinder, const struct address_space *space)
{
    return unwinder->rules->architecture->signs_return_addresses ? unsigned_address_mask(space) : UINT64_MAX;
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
    const struct architecture *architecture = unwinder->rules->architecture;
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

static void add_eval_call(struct unwinder *unwinder, const struct rule *rule)
{
    struct unwinding *result = &unwinder->result;
    vector_reserve(&result->eval_calls, result->eval_calls.count + 1);
    struct eval_call *call = &result->eval_calls.items[result->eval_calls.count++];
    call->depth = result->count;
    call->state = unwinder->state;
    call->frame_end = 0;
    call->rule = rule;
    call->trampoline = 0;
}

u128 eval_call_saved_words(const struct eval_call *call)
{
    const struct rule *rule = call->rule;
    u128 words = 0;
    for (size_t i = 0; i < rule->count; i++) {
        u64 word = (u64) - (i64)rule->recoveries[i].operand / sizeof(u64) - 1;
        if (rule->recoveries[i].kind == SAVED_AT_OFFSET && word < 8 * sizeof words)
            words |= (u128)1 << word;
    }
    return words;
}

/* JIT code */

void unwinder_know_jit_code(struct unwinder *unwinder, struct jit_view *view,
                            const struct unwind_guide *guide)
{
    unwinder->jit_view = view;
    unwinder->guide = guide;
}

/* NULL unless a jitdump has a table for the address. */
static const struct rule *rule_from_jit_dump(struct unwinder *unwinder, const struct mapping *memory,
                                             u64 address)
{
    struct jit_view *view = unwinder->jit_view;
    const struct mapping *code =
        view && view->has_code ? jit_view_find(view, address, memory->is_shared) : NULL;
    if (!code)
        return NULL;
    const struct jit_part *part = jit_part_at(unwinder->binaries->items[code->binary]->jit, code->offset);
    const struct rule *rule = part->eh_frame.size ? rule_at(unwinder, code, address) : NULL;
    return rule && rule->kind == RULE_TABLE ? rule : NULL;
}

/* V8's built-in code has no tables, and most of it no frame, as it is with the handlers of its interpreter.
 * Then the top of the stack returns to JIT code, and the frame is a JavaScript function's, which starts with
 * a tagged pointer. NULL for other code. */
static const struct rule *rule_of_v8_builtin(struct unwinder *unwinder, const struct address_space *space)
{
    static const struct rule without_frame = {.kind = RULE_STUB};
    struct unwind_state *state = &unwinder->state;
    const struct architecture *architecture = unwinder->rules->architecture;
    u64 top;
    u64 first_in_frame;
    if (architecture != &x86_64_architecture ||
        !unwind_state_read(state, state->registers[architecture->sp], &top) ||
        !unwind_state_read(state, state->registers[architecture->fp] - sizeof(u64), &first_in_frame))
        return NULL;
    return (first_in_frame & 1) && is_in_jit_code(unwinder, address_space_find(space, top)) ? &without_frame
                                                                                            : NULL;
}

static bool step_by_guide(struct unwinder *unwinder, u64 address, bool was_interrupted)
{
    const struct unwind_guide *guide = unwinder->guide;
    return guide && guide->step(guide->context, &unwinder->state, unwinder->result.count - 1, address,
                                was_interrupted);
}

/* Go */

/* Where the frames that have been found end in the kernel's chain, which lacks some of them. */
static size_t first_frame_beyond(const struct unwinding *found, struct words chain, u64 return_mask)
{
    size_t place = 1;
    for (size_t i = 1; i < found->count && place < chain.count; i++)
        if (found->items[i] == (words_at(chain, place) & return_mask) - 1)
            place++;
    return place;
}

/* Go keeps frame pointers, and they lead from a thread's own stack back to the goroutine's. C may have used
 * the register for something else, so the chain is believed only while it stays in Go. */
static enum stack_end follow_to_goroutine(struct unwinder *unwinder, const struct address_space *space,
                                          struct words sample_chain)
{
    struct words chain = chain_user_part(sample_chain);
    struct unwinding *result = &unwinder->result;
    u64 return_mask = return_mask_of(unwinder, space);
    size_t found = result->count;
    for (size_t i = first_frame_beyond(result, chain, return_mask); i < chain.count; i++) {
        u64 address = (words_at(chain, i) & return_mask) - 1;
        const struct mapping *mapping = address_space_find(space, address);
        const struct rule *rule = rule_at(unwinder, mapping, address);
        if (!mapping || !unwinder->binaries->items[mapping->binary]->go.function_count ||
            rule->kind == RULE_NONE) {
            result->count = found;
            return STACK_LEFT_GOROUTINE;
        }
        vector_push(result, address);
        if (rule->kind == RULE_OUTERMOST)
            return STACK_WHOLE;
    }
    return sample_chain.count >= KERNEL_CHAIN_LIMIT && result->count > found ? STACK_TOO_DEEP
                                                                             : STACK_LEFT_GOROUTINE;
}

/* Stacks that end where no table says so */

/* The outermost frame so far. */
struct last_frame {
    const struct rule *rule;
    u64 sp;
    bool is_caller; /* and so its address is that of a call */
};

static bool is_in_main(const struct unwinder *unwinder, const struct address_space *space, u64 address)
{
    const struct mapping *mapping = address_space_find(space, address);
    if (!mapping || !mapping->is_code_of_file)
        return false;
    struct binary *binary = unwinder->binaries->items[mapping->binary];
    const struct symbol *symbol = binary_symbol_at(binary, mapping_offset_of(mapping, address));
    return symbol && text_equal(symbol->name, "main");
}

/* musl has no tables. Its function that calls a thread's first, or main, has so small a frame that no other
 * fits between that and the return to the outermost code. This adds that code if it is there. */
static bool add_nearby_root(struct unwinder *unwinder, const struct address_space *space, u64 sp)
{
    enum { SMALL_FRAME_WORDS = 6 };
    struct unwind_state *state = &unwinder->state;
    u64 word;
    for (size_t i = 0; i < SMALL_FRAME_WORDS; i++) {
        if (!unwind_state_read(state, sp + i * word_size(state->has_short_words), &word))
            return false;
        u64 address = (word & return_mask_of(unwinder, space)) - 1;
        const struct mapping *mapping = address_space_find(space, address);
        if (!mapping || !mapping->is_code_of_file)
            continue;
        const struct rule *rule = rule_at(unwinder, mapping, address);
        if (rule->kind == RULE_OUTERMOST || rule->may_be_root) {
            vector_push(&unwinder->result, address);
            return true;
        }
    }
    return false;
}

static bool ends_at_root(struct unwinder *unwinder, const struct address_space *space, struct last_frame last)
{
    if (!last.is_caller)
        return false;
    if (last.rule->may_be_root)
        return true;
    if (last.rule->kind != RULE_NONE)
        return false;
    u64 callee = unwinder->result.items[unwinder->result.count - 2];
    return add_nearby_root(unwinder, space, last.sp) || is_in_main(unwinder, space, callee);
}

static enum stack_end walk(struct unwinder *unwinder, const struct address_space *space,
                           struct last_frame *last)
{
    const struct architecture *architecture = unwinder->rules->architecture;
    struct unwind_state *state = &unwinder->state;
    struct unwinding *result = &unwinder->result;
    const struct mapping *mapping = NULL;
    enum stack_end failure = STACK_NO_RULE; /* what a step that fails is put down to */
    bool was_interrupted = true;            /* by the sample or a signal, and so is not in a call */
    size_t fetched = 0;
    u64 return_mask = return_mask_of(unwinder, space);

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
        bool is_jit_code = UNLIKELY(rule->kind == RULE_NONE) && is_in_jit_code(unwinder, mapping);
        if (is_jit_code)
            rule = rule_of_trampoline(unwinder, space, address) ?: rule_from_jit_dump(unwinder, mapping, address) ?: rule;
        else if (UNLIKELY(rule->kind == RULE_NONE) && !result->count)
            rule = rule_of_v8_builtin(unwinder, space) ?: rule;
        if (is_jit_code && failure == STACK_NO_RULE)
            failure = STACK_IN_JIT_CODE;
        if (UNLIKELY(last->rule->kind == RULE_NONE) && result->count)
            correct_stack_pointer(state, architecture, rule);
        if (rule->runs_python)
            add_eval_call(unwinder, rule);
        /* What a frame pointer has led to may be any pointer to code. */
        if (UNLIKELY(rule->is_planted) && !was_interrupted && last->rule->kind == RULE_TABLE) {
            vector_push(result, pc);
            return STACK_WHOLE;
        }
        vector_push(result, address);
        *last = (struct last_frame){rule, sp, !was_interrupted};
        if (rule->kind == RULE_OUTERMOST)
            return STACK_WHOLE;
        if (UNLIKELY(rule->kind == RULE_GO_SWITCH))
            return STACK_LEFT_GOROUTINE;
        if (rule->kind == RULE_NO_BINARY || !mapping)
            failure = STACK_NO_BINARY;
        /* A handler returns to the start of this code, which has made no call. */
        bool is_signal = rule->is_signal_frame || rule->kind == RULE_SIGNAL_RETURN;
        if (is_signal || rule->is_stand_in)
            *vector_last(result) = pc;

        state->ran_past_stack = false;
        bool is_guided = is_jit_code && step_by_guide(unwinder, address, was_interrupted);
        if (!is_guided && !step(state, architecture, rule))
            return state->ran_past_stack && failure != STACK_NO_BINARY ? why_copy_ends(state) : failure;
        if (failure == STACK_IN_JIT_CODE && !is_jit_code && rule->kind == RULE_TABLE)
            failure = STACK_NO_RULE;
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

static enum stack_end unwind(struct unwinder *unwinder, const struct address_space *space,
                             const struct sample_tail *sample)
{
    static const struct rule no_rule = {.kind = RULE_NONE};
    struct last_frame last = {.rule = &no_rule};
    enum stack_end end = walk(unwinder, space, &last);
    if (end == STACK_LEFT_GOROUTINE)
        return follow_to_goroutine(unwinder, space, sample->callchain);
    return end != STACK_WHOLE && ends_at_root(unwinder, space, last) ? STACK_WHOLE : end;
}

const struct unwinding *unwinder_run(struct unwinder *unwinder, const struct address_space *space,
                                     const struct sample_tail *sample)
{
    bool has_32_bits = sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_32;
    unwinder->rules = has_32_bits ? &unwinder->rules_of_32_bits : &unwinder->own_rules;
    const struct architecture *architecture = unwinder->rules->architecture;
    bool can_start = architecture && start_state(&unwinder->state, architecture, sample);
    unwinder->result.count = 0;
    unwinder->result.eval_calls.count = 0;
    unwinder->result.end = can_start ? unwind(unwinder, space, sample) : STACK_NO_RULE;
    return &unwinder->result;
}
