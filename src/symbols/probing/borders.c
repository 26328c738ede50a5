#include "symbols/probing/borders.h"

enum { MOST_FOLLOWED = 32 };

bool address_list_contains(const struct address_list *list, u64 address)
{
    FOR_EACH (each, list)
        if (*each == address)
            return true;
    return false;
}

struct search {
    struct borders *borders;
    const struct body_reader *reader;
    u64 start;
    enum tail_calls tails;
    struct frame_base frame_at_entry;
};

/* A tail call leaves the stack as it was at the entry. */
static bool may_be_tail_call(const struct search *search, const struct body *body,
                             const struct code_step *jump)
{
    if (jump->jumps_by_table || (jump > body->steps.items && jump[-1].adds_registers))
        return false;
    struct frame_base here = frame_base_at(search->reader, jump->address);
    struct frame_base at_entry = search->frame_at_entry;
    if (here.base_register == NO_REGISTER || at_entry.base_register == NO_REGISTER)
        return !search->borders->is_of_go;
    return here.base_register == at_entry.base_register && here.offset == at_entry.offset;
}

static bool is_cold_part(struct binary *binary, u64 address)
{
    const struct symbol *symbol = binary_symbol_holding(binary, address);
    return symbol && strstr(binary_symbol_name(binary, symbol), ".cold");
}

static void scan(struct search *search, const struct body *body);

static void take_jump_out(struct search *search, const struct code_step *jump)
{
    struct borders *borders = search->borders;
    SCOPED(body) target;
    body_init(&target, search->reader, jump->target);
    if (target.start == search->start || address_list_contains(&borders->followed, target.start))
        return;
    bool is_wanted =
        search->tails == TAIL_CALLS_FOLLOWED || is_cold_part(search->reader->binary, jump->target);
    if (is_wanted && target.steps.count && !target.is_stub && borders->followed.count < MOST_FOLLOWED) {
        vector_push(&borders->followed, target.start);
        scan(search, &target);
    } else {
        vector_push(&borders->escapes, *jump);
    }
}

static void take_jump_to_entry(struct borders *borders, const struct body *body, const struct code_step *jump)
{
    vector_push(&borders->jumps_to_entry, *jump);
    if (jump->flow == FLOW_CONDITIONAL_JUMP && jump != vector_last(&body->steps))
        vector_push(&borders->loop_exits, jump[1]);
}

static void scan(struct search *search, const struct body *body)
{
    struct borders *borders = search->borders;
    FOR_EACH (step, &body->steps) {
        if (step->flow == FLOW_CALL || step->flow == FLOW_INDIRECT_CALL)
            borders->makes_calls = true;
        if (step->flow == FLOW_RETURN)
            vector_push(&borders->returns, *step);
        if (step->flow == FLOW_INDIRECT_JUMP && may_be_tail_call(search, body, step))
            vector_push(&borders->escapes, *step);
        if (!step_is_direct_jump(step))
            continue;
        if (!body_holds(body, step->target))
            take_jump_out(search, step);
        if (step->target != borders->entry.address)
            continue;
        if (body->start == search->start || is_cold_part(search->reader->binary, body->start))
            take_jump_to_entry(borders, body, step);
        else if (!address_list_contains(&borders->followed, search->start))
            vector_push(&borders->followed, search->start);
    }
}

/* Whether the code at the address calls the runtime, and then starts the function again. */
static bool grows_stack_at(const struct body *body, u64 address)
{
    bool has_called = false;
    FOR_EACH (step, &body->steps) {
        if (step->address < address)
            continue;
        if (step->flow == FLOW_CALL)
            has_called = true;
        else if (step->flow != FLOW_PLAIN)
            return has_called && step->flow == FLOW_JUMP && step->target == body->start;
    }
    return false;
}

static void pass_stack_check(struct borders *borders, const struct body *body)
{
    FOR_EACH (step, &body->steps) {
        if (step->flow == FLOW_PLAIN)
            continue;
        if (step->flow != FLOW_CONDITIONAL_JUMP || step == vector_last(&body->steps) ||
            !grows_stack_at(body, step->target))
            break;
        borders->stack_check = step[0];
        borders->entry = step[1];
    }
}

bool borders_init(struct borders *borders, const struct body_reader *reader, u64 start, enum tail_calls tails)
{
    *borders = (struct borders){0};
    SCOPED(body) body;
    body_init(&body, reader, start);
    if (!body.steps.count)
        return false;
    borders->is_of_go = go_table_frame_at(&reader->binary->go, start).role != GO_NOT_KNOWN;
    borders->entry = body.steps.items[0];
    if (borders->is_of_go)
        pass_stack_check(borders, &body);
    /* A second entry, as assembly code can have. */
    FOR_EACH (step, &body.steps)
        if (step->address == start && start != body.start)
            borders->entry = *step;
    struct search search = {borders, reader, body.start, tails, frame_base_at(reader, start)};
    scan(&search, &body);
    return true;
}

void borders_deinit(struct borders *borders)
{
    step_list_deinit(&borders->returns);
    step_list_deinit(&borders->escapes);
    step_list_deinit(&borders->jumps_to_entry);
    step_list_deinit(&borders->loop_exits);
    vector_deinit(&borders->followed);
}

/* Decoding a whole binary would take seconds, so its bytes are searched for what looks like such a call. */
static bool looks_like_call(const u8 *bytes, u16 machine, u64 address, u64 target)
{
    enum { X86_CALL = 0xe8, X86_CALL_SIZE = 5, AARCH64_CALL = 0x25, AARCH64_DISTANCE_BITS = 26 };
    if (machine == EM_X86_64)
        return bytes[0] == X86_CALL &&
               address + X86_CALL_SIZE + sign_extend(load_u32(bytes + 1), 32) == target;
    u32 word = load_u32(bytes);
    u64 distance = sign_extend(bit_field(word, 0, AARCH64_DISTANCE_BITS), AARCH64_DISTANCE_BITS);
    return word >> AARCH64_DISTANCE_BITS == AARCH64_CALL && address + distance * sizeof word == target;
}

/* Returns where the search goes on. */
static u64 add_return_sites_around(const struct body_reader *reader, u64 address, u64 start,
                                   struct step_list *sites)
{
    SCOPED(body) caller;
    body_init(&caller, reader, address);
    for (size_t i = 1; i < caller.steps.count; i++) {
        const struct code_step *before = &caller.steps.items[i - 1];
        if (before->flow == FLOW_CALL && before->target == start)
            vector_push(sites, caller.steps.items[i]);
    }
    return caller.steps.count ? caller.end : address;
}

void find_return_sites(const struct body_reader *reader, u64 start, struct step_list *sites)
{
    enum { LONGEST_CALL = 5 };
    const struct elf_file *file = reader->binary->file;
    u16 machine = file->header.e_machine;
    size_t alignment = machine == EM_X86_64 ? 1 : sizeof(u32);
    FOR_EACH (segment, &file->segments) {
        struct span code = elf_file_bytes_at(file, segment->address, segment->is_code ? segment->size : 0);
        u64 searched = 0;
        for (size_t i = 0; i + LONGEST_CALL <= code.size; i += alignment) {
            u64 address = segment->address + i;
            if (address >= searched && looks_like_call(code.bytes + i, machine, address, start))
                searched = add_return_sites_around(reader, address, start, sites);
        }
    }
}
