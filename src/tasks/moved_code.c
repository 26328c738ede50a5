#include "tasks/moved_code.h"

enum { HUGE_PAGE = 2 << 20 };

static bool is_anonymous(const struct binary_set *binaries, const struct mapping *mapping)
{
    enum binary_kind kind = binaries->items[mapping->binary]->kind;
    return kind == BINARY_JIT || kind == BINARY_MEMORY;
}

static bool is_of_huge_pages(const struct mapping *mapping)
{
    return mapping->start % HUGE_PAGE == 0 && mapping->end % HUGE_PAGE == 0;
}

/* The kernel reports no unmapping, so a library may have gone, and a JIT compiler taken its place. A program
 * cannot have. */
static bool keeps_its_code(const struct process *process, const struct mapping *old,
                           const struct mapping *anonymous)
{
    if (!old->is_code_of_file)
        return false;
    if (old->binary == process->program)
        return true;
    return is_of_huge_pages(anonymous) && old->start <= anonymous->start && anonymous->end <= old->end;
}

static void map_around_code(struct process *process, struct mapping anonymous)
{
    struct address_space *space = &process->space;
    AUTO_VECTOR(struct mapping) kept = {0};
    const struct mapping *old = address_space_last_up_to(space, anonymous.end - 1);
    for (; old && old->end > anonymous.start; old = address_space_before(space, old))
        if (keeps_its_code(process, old, &anonymous))
            vector_push(&kept, *old);
    address_space_map(space, anonymous);
    FOR_EACH (code, &kept)
        address_space_map(space, *code);
}

/* In the list of a process that was already running, the file's mapping is only what follows the huge pages.
 */
static void extend_over_moved_code(const struct process *process, const struct binary_set *binaries,
                                   struct mapping *code)
{
    const struct mapping *before = address_space_find(&process->space, code->start - 1);
    if (!before || before->end != code->start || binaries->items[before->binary]->kind != BINARY_JIT)
        return;
    u64 size = before->end - before->start;
    if (is_of_huge_pages(before) && size <= code->offset) {
        code->start -= size;
        code->offset -= size;
    }
}

void process_map(struct process *process, const struct binary_set *binaries, struct mapping mapping)
{
    if (mapping.start >= mapping.end)
        return;
    if (is_anonymous(binaries, &mapping)) {
        map_around_code(process, mapping);
        return;
    }
    if (mapping.is_code_of_file) {
        extend_over_moved_code(process, binaries, &mapping);
        if (process->program == UNKNOWN_BINARY)
            process->program = mapping.binary;
    }
    address_space_map(&process->space, mapping);
}
