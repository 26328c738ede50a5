#include "unwind/entry_points.h"

#include "base/text.h"

bool is_entry_point(const char *name)
{
    static const char *const names[] = {"_start",        "_dl_start_user",  "clone",
                                        "__clone",       "clone3",          "__clone3",
                                        "thread_start",  "__start_context", "__startcontext",
                                        "make_fcontext", "_start_c",        "libc_start_main_stage2"};
    return text_is_among(name, names, COUNT_OF(names));
}

/* The length of an indirect call without its prefixes, from the bytes after its opcode. */
static size_t x86_indirect_call_size(u8 operand, u8 index)
{
    enum { IN_MEMORY, SHORT_DISPLACEMENT, LONG_DISPLACEMENT, IN_REGISTER, HAS_INDEX = 4, HAS_NO_BASE = 5 };
    u64 mode = bit_field(operand, 6, 2);
    u64 base = bit_field(operand, 0, 3);
    size_t size = 2;
    if (mode != IN_REGISTER && base == HAS_INDEX) {
        size++;
        base = bit_field(index, 0, 3);
    }
    if (mode == SHORT_DISPLACEMENT)
        return size + 1;
    return mode == LONG_DISPLACEMENT || (mode == IN_MEMORY && base == HAS_NO_BASE) ? size + sizeof(u32)
                                                                                   : size;
}

static bool x86_may_follow_call(const struct elf_file *file, u64 address)
{
    enum { LONGEST = 7, DIRECT_SIZE = 5, DIRECT = 0xe8, INDIRECT = 0xff, IS_CALL = 2 };
    struct span code = elf_file_bytes_at(file, address - LONGEST, LONGEST + 1);
    if (!code.size || code.bytes[LONGEST - DIRECT_SIZE] == DIRECT)
        return true;
    for (size_t size = 2; size <= LONGEST; size++) {
        const u8 *start = code.bytes + LONGEST - size;
        if (start[0] == INDIRECT && bit_field(start[1], 3, 3) == IS_CALL &&
            x86_indirect_call_size(start[1], start[2]) == size)
            return true;
    }
    return false;
}

static bool aarch64_may_follow_call(const struct elf_file *file, u64 address)
{
    struct span code = elf_file_bytes_at(file, address - sizeof(u32), sizeof(u32));
    if (!code.size)
        return true;
    u32 instruction = load_u32(code.bytes);
    bool is_direct = (instruction & 0xfc000000) == 0x94000000;
    bool is_indirect = (instruction & 0xfeff0000) == 0xd63f0000; /* also with authentication */
    return is_direct || is_indirect;
}

bool code_may_follow_call(const struct elf_file *file, u64 address)
{
    return file->header.e_machine == EM_AARCH64 ? aarch64_may_follow_call(file, address)
                                                : x86_may_follow_call(file, address);
}

bool code_exits_thread(const struct elf_file *file, u64 address)
{
    enum { SOON = 16 };
    static const struct {
        u16 machine;
        u8 size;
        u8 bytes[8];
    } exits[] = {
        {EM_X86_64, 4, {0xb0, 60, 0x0f, 0x05}},                            /* mov $60, %al; syscall */
        {EM_X86_64, 7, {0xb8, 60, 0, 0, 0, 0x0f, 0x05}},                   /* the same with %eax */
        {EM_AARCH64, 8, {0xa8, 0x0b, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4}}, /* mov x8, #93; svc #0 */
    };
    struct cursor cursor = elf_file_cursor_at(file, address);
    struct span code = cursor_span(&cursor, MIN(cursor_left(&cursor), SOON));
    for (size_t i = 0; code.size && i < COUNT_OF(exits); i++)
        if (exits[i].machine == file->header.e_machine &&
            memmem(code.bytes, code.size, exits[i].bytes, exits[i].size))
            return true;
    return false;
}
