#include "tasks/data_place.h"

/* A file has a mapping for each segment, which mprotect may have cut in pieces. These bound the search. */
enum { MOST_PIECES_OF_BSS = 4, MOST_PIECES_OF_FILE = 32 };

const struct mapping *data_mapping_at(const struct tasks *tasks, const struct thread *thread, u64 address)
{
    const struct mapping *mapping = address_space_find(&thread->process->space, address);
    return mapping ? mapping : address_space_find(&tasks->kernel, address);
}

static struct binary *binary_of(const struct tasks *tasks, const struct mapping *mapping)
{
    return tasks->binaries->items[mapping ? mapping->binary : UNKNOWN_BINARY];
}

/* The mapping of the kernel or of a module holds its code, and its variables come after that. */
static struct data_place place_in_kernel(const struct tasks *tasks, u64 address)
{
    const struct mapping *mapping = address_space_last_up_to(&tasks->kernel, address);
    if (!mapping)
        return (struct data_place){0};
    struct binary *binary = binary_of(tasks, mapping);
    if (binary->kind != BINARY_KERNEL && !mapping_holds(mapping, address))
        return (struct data_place){0};
    u64 offset = mapping_offset_of(mapping, address);
    const struct symbol *symbol = binary_symbol_at(binary, offset);
    if (!symbol)
        return (struct data_place){0};
    return (struct data_place){binary, symbol, binary_address_of(binary, offset) - symbol->start};
}

/* The mapping of a file that holds the address, or that only anonymous memory parts from it; or NULL. */
static const struct mapping *nearest_file_mapping(const struct tasks *tasks,
                                                  const struct address_space *space, u64 address)
{
    const struct mapping *mapping = address_space_last_up_to(space, address);
    for (size_t passed = 0; mapping && passed <= MOST_PIECES_OF_BSS; passed++) {
        enum binary_kind kind = binary_of(tasks, mapping)->kind;
        if (kind != BINARY_MEMORY)
            return kind == BINARY_FILE ? mapping : NULL;
        mapping = address_space_before(space, mapping);
    }
    return NULL;
}

/* The first of the mappings that the loader made together with this one. */
static const struct mapping *first_of_image(const struct address_space *space, const struct mapping *mapping,
                                            const struct elf_file *file)
{
    const struct elf_segment *last = vector_last(&file->segments);
    u64 extent = last->address + last->memory_size - file->segments.items[0].address;
    const struct mapping *first = mapping;
    for (size_t passed = 0; passed < MOST_PIECES_OF_FILE; passed++) {
        const struct mapping *earlier = address_space_before(space, first);
        if (!earlier || earlier->binary != mapping->binary || mapping->start - earlier->start >= extent)
            break;
        first = earlier;
    }
    return first;
}

/* The address that the linker gave. It does not follow from the offset in the file, as that of code does:
 * .bss has none, and neighbouring segments share a page of the file. */
static u64 linked_address(const struct elf_file *file, const struct mapping *first, u64 address)
{
    const struct elf_segment *segment = file->segments.items;
    while (segment != vector_last(&file->segments) && segment->offset + segment->size <= first->offset)
        segment++;
    return mapping_offset_of(first, address) - segment->offset + segment->address;
}

static const struct elf_segment *segment_at(const struct elf_file *file, u64 linked)
{
    FOR_EACH (segment, &file->segments)
        if (linked - segment->address < segment->memory_size)
            return segment;
    return NULL;
}

static struct data_place place_in_file(const struct tasks *tasks, const struct address_space *space,
                                       u64 address)
{
    const struct mapping *mapping = nearest_file_mapping(tasks, space, address);
    if (!mapping)
        return (struct data_place){0};
    struct binary *binary = binary_of(tasks, mapping);
    binary_load(binary);
    const struct elf_file *file = binary->file;
    if (!file || !file->segments.count)
        return (struct data_place){0};
    u64 linked = linked_address(file, first_of_image(space, mapping, file), address);
    const struct elf_segment *segment = segment_at(file, linked);
    if (!segment)
        return (struct data_place){0};
    /* A symbol with no size reaches to the next, which may be in another segment. */
    const struct symbol *symbol = symbol_table_find(&binary->symbols, linked);
    if (!symbol || symbol->start < segment->address)
        return (struct data_place){.binary = binary};
    return (struct data_place){binary, symbol, linked - symbol->start};
}

struct data_place data_place_at(const struct tasks *tasks, const struct thread *thread, u64 address)
{
    struct data_place place = address_is_of_kernel(address)
                                  ? place_in_kernel(tasks, address)
                                  : place_in_file(tasks, &thread->process->space, address);
    if (!place.binary)
        place.binary = binary_of(tasks, data_mapping_at(tasks, thread, address));
    return place;
}
