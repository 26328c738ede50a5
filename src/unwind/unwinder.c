#include "unwind/unwinder.h"

#include "unwind/rule.h"

struct unwinder {
    struct binary_set *binaries;
    struct rule_book book;
    struct machine machine;
    struct unwinding result;
};

struct unwinder *unwinder_create(struct binary_set *binaries)
{
    struct unwinder *unwinder = NEW(struct unwinder);
    unwinder->binaries = binaries;
    unwinder->book.architecture = architecture_named(binaries->architecture);
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
    rule_book_deinit(&unwinder->book);
    vector_deinit(&unwinder->result);
    free(unwinder);
}

static bool start_machine(struct machine *machine, const struct architecture *architecture,
                          const struct sample_tail *sample)
{
    const struct registers *sampled = &sample->user_registers;
    machine->known = 0;
    u64 mask = sampled->mask;
    for (size_t i = 0; i < sampled->values.count; i++, mask &= mask - 1) {
        size_t number = (size_t)__builtin_ctzll(mask);
        if (number < architecture->perf_count && architecture->from_perf[number] < REGISTER_COUNT) {
            machine->registers[architecture->from_perf[number]] = words_at(sampled->values, i);
            machine->known |= BIT(architecture->from_perf[number]);
        }
    }
    machine->stack = sample->user_stack;
    machine->stack_start = machine->registers[architecture->sp];
    return sampled->abi == PERF_SAMPLE_REGS_ABI_64 && (machine->known & BIT(architecture->sp)) &&
           (machine->known & BIT(architecture->pc));
}

static inline bool recover(const struct recovery *recovery, struct machine *machine, u64 cfa, u64 *value)
{
    if (LIKELY(recovery->kind == SAVED_AT_OFFSET)) {
        /* An epilogue has popped it already, although the table still says where it was. */
        u64 address = cfa + (u64)(i64)recovery->operand;
        *value = machine->registers[recovery->target];
        return address < machine->stack_start ? machine->known & BIT(recovery->target)
                                              : machine_read(machine, address, value);
    }
    if (recovery->kind == IN_REGISTER) {
        *value = machine->registers[recovery->operand % REGISTER_COUNT];
        return machine->known & BIT(recovery->operand);
    }
    return expression_evaluate(recovery->expression, machine, cfa, value) &&
           (recovery->kind == IS_EXPRESSION || machine_read(machine, *value, value));
}

/* Each way of stepping leaves the caller's registers, with the return address as the pc. */
static inline bool step_by_table(struct machine *machine, const struct architecture *architecture,
                                 const struct rule *rule)
{
    u64 cfa = machine->registers[rule->cfa_register] + (u64)(i64)rule->cfa_offset, values[REGISTER_COUNT];
    if (rule->cfa_expression.operations ? !expression_evaluate(rule->cfa_expression, machine, 0, &cfa)
                                        : !(machine->known & BIT(rule->cfa_register)))
        return false;
    u64 known = machine->known &
                (architecture->preserved | (BIT(architecture->return_address) & ~BIT(architecture->pc)));
    for (size_t i = 0; i < rule->count; i++) {
        u64 bit = BIT(rule->recoveries[i].target);
        known = recover(&rule->recoveries[i], machine, cfa, &values[i]) ? known | bit : known & ~bit;
    }
    machine->registers[architecture->sp] = cfa;
    for (size_t i = 0; i < rule->count; i++)
        machine->registers[rule->recoveries[i].target] = values[i];
    machine->registers[architecture->pc] = machine->registers[architecture->return_address];
    machine->known =
        (known & ~BIT(architecture->return_address)) | BIT(architecture->sp) | BIT(architecture->pc);
    return known & BIT(architecture->return_address);
}

/* Both architectures keep the caller's frame pointer, and then the return address, where their own points. */
static bool step_by_frame_pointer(struct machine *machine, const struct architecture *architecture)
{
    enum { LARGEST_FRAME = 1 << 20 };
    u64 *registers = machine->registers, frame = registers[architecture->fp];
    if (!(machine->known & BIT(architecture->fp)) || frame - registers[architecture->sp] > LARGEST_FRAME ||
        frame % sizeof(u64))
        return false;
    registers[architecture->sp] = frame + 2 * sizeof(u64);
    machine->known = BIT(architecture->sp) | BIT(architecture->fp) | BIT(architecture->pc);
    return machine_read(machine, frame, &registers[architecture->fp]) &&
           machine_read(machine, frame + sizeof(u64), &registers[architecture->pc]);
}

static bool step_from_stub(struct machine *machine, const struct architecture *architecture)
{
    u64 *registers = machine->registers;
    if (architecture->return_address != architecture->pc) {
        registers[architecture->pc] = registers[architecture->return_address];
        return machine->known & BIT(architecture->return_address);
    }
    registers[architecture->sp] += sizeof(u64);
    return machine_read(machine, registers[architecture->sp] - sizeof(u64), &registers[architecture->pc]);
}

static bool step_from_signal(struct machine *machine, const struct architecture *architecture)
{
    u64 saved = machine->registers[architecture->sp] + architecture->signal_registers_offset;
    machine->known = BIT(REGISTER_COUNT) - 1;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        if (!machine_read(machine, saved + i * sizeof(u64), &machine->registers[i]))
            return false;
    return true;
}

static inline bool step(struct machine *machine, const struct architecture *architecture,
                        const struct rule *rule)
{
    if (LIKELY(rule->kind == RULE_TABLE))
        return step_by_table(machine, architecture, rule);
    if (rule->kind == RULE_SIGNAL_RETURN)
        return step_from_signal(machine, architecture);
    return rule->kind == RULE_STUB ? step_from_stub(machine, architecture)
                                   : step_by_frame_pointer(machine, architecture);
}

/* The kernel cannot fault while it copies, so it stops at a page that has never been touched. */
static enum stack_end why_copy_ends(const struct machine *machine)
{
    enum { SMALLEST_PAGE = 4096, USUAL_STEP = 1024 };
    bool ends_at_page = (machine->stack_start + machine->stack.size) % SMALLEST_PAGE == 0;
    return !machine->stack.size || (ends_at_page && machine->stack.size % USUAL_STEP) ? STACK_PAGE_ABSENT
                                                                                      : STACK_COPY_TOO_SHORT;
}

/* Each frame tells where the next one lies, so the CPU would wait for the lines of the copy one by one. */
static ALWAYS_INLINE void prefetch_stack(const struct machine *machine, u64 sp, size_t *fetched)
{
    enum { AHEAD = 1024, LINE = 64 };
    size_t wanted = MIN(sp - machine->stack_start + AHEAD, machine->stack.size);
    for (*fetched = MAX(*fetched, wanted - MIN(wanted, AHEAD)); *fetched < wanted; *fetched += LINE)
        __builtin_prefetch(machine->stack.bytes + *fetched);
}

static enum stack_end walk(struct unwinder *unwinder, const struct address_space *space)
{
    const struct architecture *architecture = unwinder->book.architecture;
    struct machine *machine = &unwinder->machine;
    const struct mapping *mapping = NULL;
    enum stack_end failure = STACK_NO_RULE;
    size_t fetched = 0;
    for (bool is_exact = true; unwinder->result.count < UNWIND_DEPTH_LIMIT;) {
        u64 address = (machine->registers[architecture->pc] & architecture->address_mask) - !is_exact,
            sp = machine->registers[architecture->sp];
        prefetch_stack(machine, sp, &fetched);
        if (!mapping || !mapping_holds(mapping, address))
            mapping = address_space_find(space, address);
        /* A frame pointer that was none has led nowhere. */
        if (!mapping && unwinder->result.count)
            return failure;
        vector_push(&unwinder->result, address);
        const struct rule *rule = rule_book_find(
            &unwinder->book, unwinder->binaries->items[mapping ? mapping->binary : UNKNOWN_BINARY],
            mapping ? mapping_offset_of(mapping, address) : 0);
        if (rule->kind == RULE_OUTERMOST)
            return STACK_WHOLE;

        machine->ran_past_stack = false;
        failure = rule->kind == RULE_NO_BINARY || !mapping ? STACK_NO_BINARY : failure;
        bool is_signal = rule->is_signal_frame || rule->kind == RULE_SIGNAL_RETURN;
        if (is_signal && !is_exact)
            ++*vector_last(&unwinder->result);
        if (!step(machine, architecture, rule))
            return machine->ran_past_stack && failure != STACK_NO_BINARY ? why_copy_ends(machine) : failure;
        if (!machine->registers[architecture->pc] && rule->kind == RULE_TABLE)
            return STACK_WHOLE;
        if (!is_signal && machine->registers[architecture->sp] < sp + !is_exact)
            return failure;
        is_exact = is_signal;
    }
    return STACK_TOO_DEEP;
}

const struct unwinding *unwinder_run(struct unwinder *unwinder, const struct address_space *space,
                                     const struct sample_tail *sample)
{
    const struct architecture *architecture = unwinder->book.architecture;
    unwinder->result.count = 0;
    unwinder->result.end = architecture && start_machine(&unwinder->machine, architecture, sample)
                               ? walk(unwinder, space)
                               : STACK_NO_RULE;
    return &unwinder->result;
}
