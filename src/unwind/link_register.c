#include "unwind/link_register.h"

#include "tasks/location.h"
#include "unwind/rule.h"
#include "unwind/signature.h"

/* Whether the function at some place has a frame record that the frame pointer points to. */
enum frame_record { RECORD_NOT_SOUGHT, RECORD_MADE, RECORD_ABSENT, RECORD_UNKNOWN };

struct leaf_finder {
    const struct tasks *tasks;
    struct rule_cache rules;
    MAP(enum frame_record) records; /* by binary and offset */
};

u64 link_register_of(const struct registers *registers, const struct thread *thread)
{
    u64 bit = aarch64_architecture.sampled_with_chain;
    if (registers->abi != PERF_SAMPLE_REGS_ABI_64 || !(registers->mask & bit))
        return 0;
    size_t index = (size_t)__builtin_popcountll(registers->mask & (bit - 1));
    return words_at(registers->values, index) & unsigned_address_mask(&thread->process->space);
}

struct leaf_finder *leaf_finder_create(const struct tasks *tasks)
{
    struct leaf_finder *finder = NEW(struct leaf_finder);
    finder->tasks = tasks;
    finder->rules.architecture = &aarch64_architecture;
    return finder;
}

void leaf_finder_destroy(struct leaf_finder *finder)
{
    rule_cache_deinit(&finder->rules);
    map_deinit(&finder->records);
    free(finder);
}

/* add x29, sp, #N, of which mov x29, sp is one. */
static bool sets_frame_pointer(u32 instruction)
{
    return (instruction & 0xffc003ff) == 0x910003fd;
}

/* The class also has the system instructions. */
static bool is_branch(u32 instruction)
{
    return bit_field(instruction, 26, 3) == 5;
}

/* A prologue stores the record a few instructions before it points to it, and tables tell only of the store.
 */
static bool is_about_to_set_frame_pointer(const struct elf_file *file, u64 address)
{
    enum { LONGEST_PROLOGUE = 16 };
    for (size_t i = 0; i < LONGEST_PROLOGUE; i++) {
        struct span code = elf_file_bytes_at(file, address + i * sizeof(u32), sizeof(u32));
        if (!code.size || is_branch(load_u32(code.bytes)))
            return false;
        if (sets_frame_pointer(load_u32(code.bytes)))
            return true;
    }
    return false;
}

static bool moves_return_address(const struct rule *rule)
{
    return rule->count && rule->recoveries[0].target == aarch64_architecture.return_address;
}

static enum frame_record seek_record(struct leaf_finder *finder, struct binary *binary, u64 offset)
{
    const struct rule *rule = rule_cache_find(&finder->rules, binary, offset);
    if (rule->kind == RULE_NONE || rule->kind == RULE_NO_BINARY)
        return RECORD_UNKNOWN;
    if (rule->kind == RULE_STUB)
        return RECORD_ABSENT;
    /* The start of a thread and the return from a signal have no caller to add. */
    if (rule->kind != RULE_TABLE)
        return RECORD_MADE;
    if (!moves_return_address(rule))
        return RECORD_ABSENT;

    u64 address = binary_address_of(binary, offset);
    pthread_mutex_lock(&binary->lock);
    bool is_in_prologue = is_about_to_set_frame_pointer(binary->file, address);
    pthread_mutex_unlock(&binary->lock);
    return is_in_prologue ? RECORD_ABSENT : RECORD_MADE;
}

static struct binary *binary_at(const struct leaf_finder *finder, struct location location)
{
    return finder->tasks->binaries->items[location.binary];
}

static enum frame_record record_at(struct leaf_finder *finder, struct location pc)
{
    enum frame_record *record = map_entry(&finder->records, pc.binary, pc.offset);
    if (*record == RECORD_NOT_SOUGHT)
        *record = seek_record(finder, binary_at(finder, pc), pc.offset);
    return *record;
}

enum kinship { SAME_FUNCTION, OTHER_FUNCTION, FUNCTION_NOT_KNOWN };

static enum kinship compare_functions(const struct leaf_finder *finder, struct location a, struct location b)
{
    if (a.binary != b.binary)
        return OTHER_FUNCTION;
    const struct symbol *of_a = binary_symbol_at(binary_at(finder, a), a.offset);
    const struct symbol *of_b = binary_symbol_at(binary_at(finder, b), b.offset);
    if (!of_a && !of_b)
        return FUNCTION_NOT_KNOWN;
    return of_a == of_b ? SAME_FUNCTION : OTHER_FUNCTION;
}

bool leaf_finder_chain_skips(struct leaf_finder *finder, const struct thread *thread,
                             struct chain_start chain, u64 link_register)
{
    struct location pc = location_at(finder->tasks, thread, PERF_RECORD_MISC_USER, chain.pc);
    struct location call = location_at(finder->tasks, thread, PERF_RECORD_MISC_USER, link_register - 1);
    if (pc.binary == UNKNOWN_BINARY || call.binary == UNKNOWN_BINARY)
        return false;
    enum frame_record record = record_at(finder, pc);
    if (record == RECORD_MADE)
        return false;

    /* Some compilers' tables lag behind the prologue, so only recursion is believed to repeat an address. */
    if (link_register == chain.first_return)
        return record == RECORD_ABSENT && compare_functions(finder, pc, call) == SAME_FUNCTION;

    /* Once a function has made a call, the register points back into that function itself. */
    return record == RECORD_ABSENT || compare_functions(finder, pc, call) == OTHER_FUNCTION;
}
