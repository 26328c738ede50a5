#include "symbols/probing/sealed.h"

#include "symbols/elf/elf_symbols.h"
#include "symbols/probing/borders.h"

/* The kernel also leaves out return probes that are nested more than 64 deep. */
enum { MOST_FUNCTIONS = 48 };

struct inspection {
    const struct body_reader *reader;
    struct address_list begun;
    struct address_list passed;
};

static void inspection_deinit(struct inspection *inspection)
{
    vector_deinit(&inspection->begun);
    vector_deinit(&inspection->passed);
}

/* The return address is the word below the frame's base, and a saved frame pointer, which leads to the
 * callers' return addresses, the word below that. */
static bool may_see_return_address(const struct body_reader *reader, const struct code_step *step)
{
    if (step->base_register == NO_REGISTER && !step->copies_frame_pointer)
        return false;
    struct frame_base frame = frame_base_at(reader, step->address);
    if (frame.base_register == NO_REGISTER)
        return true;
    bool has_frame_pointer = frame.base_register == X86_64_RBP;
    if (step->copies_frame_pointer && has_frame_pointer)
        return true;
    i64 below_base = frame.offset - step->displacement;
    i64 guarded_bytes = has_frame_pointer ? 16 : 8;
    return step->base_register == frame.base_register && below_base > 0 && below_base <= guarded_bytes;
}

static bool passes(struct inspection *inspection, u64 address);

static bool step_passes(struct inspection *inspection, const struct body *body, const struct code_step *step)
{
    if (step->may_leave_stack || may_see_return_address(inspection->reader, step))
        return false;
    if (step->flow == FLOW_INDIRECT_JUMP)
        return step->jumps_by_table || (step > body->steps.items && step[-1].adds_registers);
    if (step->flow == FLOW_CALL || (step_is_direct_jump(step) && !body_holds(body, step->target)))
        return passes(inspection, step->target);
    return step->flow != FLOW_INDIRECT_CALL;
}

/* These call nothing back. The check of a stack protector ends the program. */
static bool is_known_to_pass(struct binary *binary, u64 address)
{
    static const char *const names[] = {"memchr",  "memcmp",  "memcpy",          "memmove", "memset",
                                        "bcmp",    "strchr",  "strcmp",          "strcpy",  "strlen",
                                        "strncmp", "strrchr", "__stack_chk_fail"};
    const struct symbol *symbol = binary_symbol_holding(binary, address);
    const char *name = symbol ? binary_symbol_name(binary, symbol) : "";
    AUTO_FREE char *stem = memory_copy(name, strcspn(name, "@"));
    return text_ends_with(name, "@plt") && text_is_among(stem, names, COUNT_OF(names));
}

/* Recursion fails, as its depth is not known. */
static bool passes(struct inspection *inspection, u64 address)
{
    if (address_list_contains(&inspection->passed, address) ||
        is_known_to_pass(inspection->reader->binary, address))
        return true;
    if (address_list_contains(&inspection->begun, address) || inspection->begun.count == MOST_FUNCTIONS)
        return false;
    vector_push(&inspection->begun, address);
    SCOPED(body) body;
    body_init(&body, inspection->reader, address);
    if (!body.steps.count || body.is_stub ||
        frame_base_at(inspection->reader, address).base_register == NO_REGISTER)
        return false;
    FOR_EACH (step, &body.steps)
        if (!step_passes(inspection, &body, step))
            return false;
    vector_push(&inspection->passed, address);
    return true;
}

/* Go moves stacks, and reads them from its signal handlers. */
bool function_is_sealed(const struct body_reader *reader, u64 start)
{
    if (reader->binary->file->header.e_machine != EM_X86_64 || reader->binary->go.function_count)
        return false;
    SCOPED(inspection) inspection = {.reader = reader};
    return passes(&inspection, start);
}

/* Only a program that is linked dynamically shows what it takes from libc. */
bool is_program_without_handlers(const struct binary *binary)
{
    static const char *const setters[] = {"sigaction",  "signal",      "sigset",
                                          "bsd_signal", "sysv_signal", "__sysv_signal"};
    GElf_Shdr header;
    struct elf_symbols symbols =
        elf_symbols_in(binary->file, elf_file_section_of_type(binary->file, SHT_DYNSYM, &header));
    bool is_program = false;
    for (size_t i = 0; i < symbols.count; i++) {
        GElf_Sym entry;
        const char *name = elf_symbols_at(&symbols, i, &entry);
        if (text_is_among(name, setters, COUNT_OF(setters)))
            return false;
        is_program = is_program || text_equal(name, "__libc_start_main");
    }
    return is_program;
}
