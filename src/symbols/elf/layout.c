#include "symbols/elf/layout.h"

/* The smallest that Linux has. */
enum { PAGE = 4096 };

static u64 page_start(u64 place)
{
    return place - place % PAGE;
}

/* A program that is not position-independent runs at the addresses that the linker gave. */
static bool shift_by_address(const struct elf_file *file, const struct code_mapping *mapping, u64 *shift)
{
    u64 last_page = mapping->start + mapping->length - PAGE;
    FOR_EACH (segment, &file->segments) {
        if (segment->is_code && last_page >= page_start(segment->address) &&
            last_page < segment->address + segment->size) {
            *shift = (mapping->start - segment->address + segment->offset) - mapping->offset;
            return true;
        }
    }
    return false;
}

/* A mapping that fits nowhere as it is, but is just as long as a segment of code, is of that segment. */
static u64 shift_by_length(const struct elf_file *file, const struct code_mapping *mapping)
{
    u64 shift = 0;
    FOR_EACH (segment, &file->segments) {
        u64 start = page_start(segment->offset);
        u64 end = round_up(segment->offset + segment->size, PAGE);
        if (!segment->is_code)
            continue;
        if (mapping->offset >= start && mapping->offset + mapping->length <= end)
            return 0;
        if (mapping->length == end - start)
            shift = start - mapping->offset;
    }
    return shift;
}

u64 layout_shift(const struct elf_file *file, const struct code_mapping *mapping)
{
    u64 shift;
    if (file->header.e_type == ET_EXEC && shift_by_address(file, mapping, &shift))
        return shift;
    return shift_by_length(file, mapping);
}

u64 layout_offset_like(const struct code_mapping *first, const struct code_mapping *other)
{
    /* Programs with fixed addresses are linked low, and the loader puts all else high. */
    bool has_fixed_address = other->start <= UINT32_MAX;
    bool is_same_segment = first->start + first->length == other->start + other->length;
    return has_fixed_address && is_same_segment ? first->offset + (other->start - first->start)
                                                : other->offset;
}

static bool pieces_agree(struct span a, struct span b)
{
    enum { PIECES = 8, PIECE_SIZE = 8 * PAGE };
    if (a.size != b.size || !a.size)
        return a.size == b.size;
    if (a.size <= (size_t)PIECES * PIECE_SIZE)
        return memcmp(a.bytes, b.bytes, a.size) == 0;
    for (size_t i = 0; i < PIECES; i++) {
        size_t offset = (a.size - PIECE_SIZE) * i / (PIECES - 1);
        if (memcmp(a.bytes + offset, b.bytes + offset, PIECE_SIZE) != 0)
            return false;
    }
    return true;
}

static bool agree_and_release(const struct elf_file *a, struct span in_a, const struct elf_file *b,
                              struct span in_b)
{
    bool agree = pieces_agree(in_a, in_b);
    elf_file_release(a);
    elf_file_release(b);
    return agree;
}

bool layout_has_same_code(const struct elf_file *a, const struct elf_file *b, bool needs_same_offset)
{
    struct span in_a = elf_file_section_bytes(a, ".text");
    struct span in_b = elf_file_section_bytes(b, ".text");
    /* A file that has lost its table of sections leaves only the build id to go by. */
    if (!in_b.size)
        return true;
    if (!in_a.size || (needs_same_offset && in_a.bytes - a->bytes.bytes != in_b.bytes - b->bytes.bytes))
        return false;
    return agree_and_release(a, in_a, b, in_b);
}

bool layout_is_copy(const struct elf_file *a, const struct elf_file *b)
{
    return agree_and_release(a, a->bytes, b, b->bytes);
}
