#include "perfdata/access.h"

/* The parts of union perf_mem_data_src that older headers lack: where each starts, and some values. */
enum { LEVEL_NUMBER_AT = 33, REMOTE_AT = 37, MORE_SNOOPS_AT = 38, BLOCKING_AT = 40, HOPS_AT = 43 };
enum { SNOOP_OF_PEER = 2, BLOCKING_UNKNOWN = 1 };

static const char unknown[] = "N/A";

bool source_is_other_core(u64 source)
{
    return (source & PERF_MEM_S(SNOOP, HITM)) || (bit_field(source, MORE_SNOOPS_AT, 2) & SNOOP_OF_PEER);
}

const char *source_operation_name(u64 source)
{
    static const char *const names[] = {unknown, "LOAD", "STORE", "PFETCH", "EXEC"};
    u64 flags = bit_field(source, PERF_MEM_OP_SHIFT, COUNT_OF(names));
    return flags ? names[__builtin_ctzll(flags)] : "No";
}

const char *source_lock_name(u64 source)
{
    if (source & PERF_MEM_S(LOCK, NA))
        return unknown;
    return source_is_locked(source) ? "Yes" : "No";
}

/* `names` has one for each bit of the flags, or NULL for a bit that is passed over. */
static void write_flags(u64 flags, const char *const *names, size_t count, const char *between,
                        struct output *text)
{
    bool has_any = false;
    for (size_t bit = 0; bit < count; bit++) {
        if (!(flags & BIT(bit)) || !names[bit])
            continue;
        if (has_any)
            output_text(text, between);
        output_text(text, names[bit]);
        has_any = true;
    }
    if (!has_any)
        output_text(text, unknown);
}

/* The flags of levels and of TLBs have these two in the same places. */
static void write_outcome(u64 flags, struct output *text)
{
    if (flags & PERF_MEM_LVL_HIT)
        output_text(text, " hit");
    if (flags & PERF_MEM_LVL_MISS)
        output_text(text, " miss");
}

/* NULL where the kernel gives no number. */
static const char *numbered_level_name(u64 source)
{
    static const char *const names[16] = {
        NULL,  "L1",  "L2",        "L3",      "L4",  "L2 MHB", "Memory-side Cache", "L0", "Uncached",
        "CXL", "I/O", "Any cache", "LFB/MAB", "RAM", "PMEM"};
    return names[bit_field(source, LEVEL_NUMBER_AT, 4)];
}

static void write_distance(u64 source, struct output *text)
{
    static const char *const hops[8] = {NULL, "core, same node", "node, same socket", "socket, same board",
                                        "board"};
    const char *hop = hops[bit_field(source, HOPS_AT, 3)];
    if (source & BIT(REMOTE_AT))
        output_text(text, "Remote ");
    if (hop)
        output_format(text, "%s ", hop);
}

/* Kernels since 4.14 give a level's number and its distance. The flags say the same less exactly. */
void source_write_level(u64 source, struct output *text)
{
    static const char *const flag_names[] = {NULL,
                                             NULL,
                                             NULL,
                                             "L1",
                                             "LFB/MAB",
                                             "L2",
                                             "L3",
                                             "Local RAM",
                                             "Remote RAM (1 hop)",
                                             "Remote RAM (2 hops)",
                                             "Remote Cache (1 hop)",
                                             "Remote Cache (2 hops)",
                                             "I/O",
                                             "Uncached"};
    u64 flags = bit_field(source, PERF_MEM_LVL_SHIFT, COUNT_OF(flag_names));
    const char *numbered = numbered_level_name(source);
    if (numbered) {
        write_distance(source, text);
        output_text(text, numbered);
    } else {
        write_flags(flags, flag_names, COUNT_OF(flag_names), " or ", text);
    }
    if (numbered || flags >= PERF_MEM_LVL_L1)
        write_outcome(flags, text);
}

void source_write_snoop(u64 source, struct output *text)
{
    enum { FIRST_SNOOPS = 5 };
    static const char *const names[] = {unknown, "None", "Hit", "Miss", "HitM", "Fwd", "Peer"};
    u64 first = bit_field(source, PERF_MEM_SNOOP_SHIFT, FIRST_SNOOPS);
    u64 more = bit_field(source, MORE_SNOOPS_AT, 2);
    write_flags(first | more << FIRST_SNOOPS, names, COUNT_OF(names), " or ", text);
}

void source_write_tlb(u64 source, struct output *text)
{
    static const char *const names[] = {unknown, NULL, NULL, "L1", "L2", "Walker", "Fault"};
    u64 flags = bit_field(source, PERF_MEM_TLB_SHIFT, COUNT_OF(names));
    write_flags(flags, names, COUNT_OF(names), " or ", text);
    write_outcome(flags, text);
}

void source_write_blocking(u64 source, struct output *text)
{
    static const char *const names[] = {NULL, "Data", "Addr"};
    u64 flags = bit_field(source, BLOCKING_AT, COUNT_OF(names));
    write_flags(flags & BLOCKING_UNKNOWN ? 0 : flags, names, COUNT_OF(names), " ", text);
}

void page_size_write(u64 bytes, struct output *text)
{
    if (!bytes) {
        output_text(text, unknown);
        return;
    }
    const char *unit = "BKMG";
    for (; bytes > 1024 && unit[1]; unit++)
        bytes /= 1024;
    output_format(text, "%llu%c", bytes, *unit);
}
