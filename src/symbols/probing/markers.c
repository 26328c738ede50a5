#include "symbols/probing/markers.h"

#include "symbols/elf/elf_symbols.h"

#include <ctype.h>

/* A tool that moves the code after linking also moves the section .stapsdt.base, but leaves the notes. */
static void add_marker(struct usdt_markers *markers, struct cursor note, const GElf_Shdr *base_section)
{
    struct usdt_marker marker = {.address = cursor_u64(&note)};
    u64 base = cursor_u64(&note);
    marker.semaphore = cursor_u64(&note);
    marker.provider = cursor_text(&note);
    marker.name = cursor_text(&note);
    marker.arguments = cursor_text(&note);
    u64 shift = base_section && base ? base_section->sh_addr - base : 0;
    marker.address += shift;
    if (marker.semaphore)
        marker.semaphore += shift;
    if (!note.overrun)
        vector_push(markers, marker);
}

void usdt_markers_init(struct usdt_markers *markers, const struct elf_file *file)
{
    enum { NT_STAPSDT = 3, ALIGNMENT = 4 };
    *markers = (struct usdt_markers){0};
    GElf_Shdr base;
    bool has_base = elf_file_section_named(file, ".stapsdt.base", &base);
    struct span bytes = elf_file_section_bytes(file, ".note.stapsdt");
    struct cursor notes = cursor_over(bytes.bytes, elf_file_is_64_bit(file) ? bytes.size : 0, 0);
    while (cursor_left(&notes)) {
        u32 owner_size = cursor_u32(&notes);
        u32 size = cursor_u32(&notes);
        u32 type = cursor_u32(&notes);
        cursor_take(&notes, round_up(owner_size, ALIGNMENT));
        struct cursor note = cursor_split(&notes, round_up(size, ALIGNMENT));
        if (type == NT_STAPSDT)
            add_marker(markers, note, has_base ? &base : NULL);
    }
}

char *usdt_marker_event_name(const struct usdt_marker *marker)
{
    return text_format("sdt_%s:%s", marker->provider, marker->name);
}

/* Arguments. Each function returns a fetch for the caller to free, or NULL. */

/* The kernel knows a register by one name, whichever part of it is meant. */
static char *x86_register(const char *name)
{
    static const char *const families[][5] = {
        {"ax", "rax", "eax", "al"},  {"bx", "rbx", "ebx", "bl"},  {"cx", "rcx", "ecx", "cl"},
        {"dx", "rdx", "edx", "dl"},  {"si", "rsi", "esi", "sil"}, {"di", "rdi", "edi", "dil"},
        {"bp", "rbp", "ebp", "bpl"}, {"sp", "rsp", "esp", "spl"},
    };
    if (name[0] == 'r' && isdigit((u8)name[1]))
        return text_format("%%r%ld", strtol(name + 1, NULL, 10));
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (text_is_among(name, families[i], 4))
            return text_format("%%%s", families[i][0]);
    return NULL;
}

/* "4+counter" or "counter+4". The kernel counts from the start of the file, as it is mapped at the marker. */
static char *x86_variable(const char *sum, const struct usdt_marker *marker, const struct elf_file *file)
{
    SCOPED(text_list) terms = {0};
    text_list_split(&terms, sum, "+");
    u64 address = 0;
    FOR_EACH (term, &terms) {
        u64 value = 0;
        if (!succeeded(text_to_u64(*term, &value)) && !(value = elf_symbols_address_of(file, *term)))
            return NULL;
        address += value;
    }
    u64 offset;
    if (!elf_file_offset_of(file, marker->address, &offset))
        return NULL;
    return text_format("@+%#llx", address - marker->address + offset);
}

/* %rax, $5, -20(%rbp) or counter(%rip) */
static char *x86_operand(const char *operand, const struct usdt_marker *marker, const struct elf_file *file)
{
    if (operand[0] == '%')
        return x86_register(operand + 1);
    char *end;
    long long number = strtoll(operand + (operand[0] == '$'), &end, 0);
    if (operand[0] == '$')
        return *end ? NULL : text_format("\\%lld", number);
    const char *bracket = strstr(operand, "(%");
    if (!bracket || !text_ends_with(operand, ")"))
        return NULL;
    AUTO_FREE char *base = memory_copy(bracket + 2, strlen(bracket + 2) - 1);
    AUTO_FREE char *displacement = memory_copy(operand, (size_t)(bracket - operand));
    if (text_equal(base, "rip"))
        return x86_variable(displacement, marker, file);
    AUTO_FREE char *base_register = strchr(base, ',') ? NULL : x86_register(base);
    return base_register && end == bracket ? text_format("%+lld(%s)", number, base_register) : NULL;
}

static char *aarch64_register(const char *name)
{
    if (text_after(name, "sp"))
        return text_copy("%sp");
    bool is_numbered = (name[0] == 'x' || name[0] == 'w') && isdigit((u8)name[1]);
    return is_numbered ? text_format("%%x%ld", strtol(name + 1, NULL, 10)) : NULL;
}

/* x0, 5, [x1] or [sp, 12] */
static char *aarch64_operand(const char *operand)
{
    char *end;
    if (operand[0] != '[') {
        long long number = strtoll(operand, &end, 0);
        return *end ? aarch64_register(operand) : text_format("\\%lld", number);
    }
    AUTO_FREE char *base = aarch64_register(operand + 1);
    const char *after_base = operand + strcspn(operand, ",]");
    long long displacement = strtoll(after_base + strspn(after_base, ", #"), &end, 0);
    return base && *end == ']' ? text_format("%+lld(%s)", displacement, base) : NULL;
}

/* A negative size says that the value is signed. */
static char *fetch_of(const char *argument, const struct usdt_marker *marker, const struct elf_file *file)
{
    char *at;
    long size = strtol(argument, &at, 10);
    if (*at != '@' || size < -8 || size > 8 || __builtin_popcountl((unsigned long)labs(size)) != 1)
        return NULL;
    AUTO_FREE char *place =
        file->header.e_machine == EM_X86_64 ? x86_operand(at + 1, marker, file) : aarch64_operand(at + 1);
    return place ? text_format("%s:%c%ld", place, size < 0 ? 's' : 'u', 8 * labs(size)) : NULL;
}

void usdt_marker_fetch_arguments(const struct usdt_marker *marker, const struct elf_file *file,
                                 struct text_list *fetches)
{
    for (const char *next = marker->arguments; *next; next += strspn(next, " ")) {
        size_t length = strcspn(next, " ");
        if (memchr(next, '[', length))
            length = strcspn(next, "]") + (strchr(next, ']') ? 1 : 0);
        AUTO_FREE char *argument = memory_copy(next, length);
        AUTO_FREE char *fetch = fetch_of(argument, marker, file);
        text_list_add(fetches, fetch ? fetch : "");
        next += length;
    }
}
