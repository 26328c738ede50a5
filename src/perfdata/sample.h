/* Samples, and the sample id that ends the kernel's other records. Where each field lies is worked out once
 * for each event, and records are decoded in place: a sample borrows from its record. */
#pragma once

#include "perfdata/record.h"

/* Distances in bytes to fields of fixed place; 0 where a field is absent. */
struct field_places {
    u8 id;
    u8 tid;
    u8 time;
    u8 cpu;
    u8 stream_id;
};

struct sample_layout {
    u64 fields; /* PERF_SAMPLE_* */
    u64 read_format;
    u64 branch_format;
    u64 user_register_mask;
    u64 interrupt_register_mask;
    u64 fixed_period; /* for samples that state none */

    struct field_places head; /* from the start of a sample */
    u8 ip;
    u8 address;
    u8 period;
    u8 head_size;
    bool has_tail;
    struct field_places trailer; /* back from the end of any other record */
    u8 trailer_size;
};

/* Refuses a sample_type or read_format with bits that we do not know, as nothing after them can be found. */
MUST_CHECK struct error *sample_layout_init(struct sample_layout *layout, const struct perf_event_attr *attr);

/* 64-bit numbers of any alignment. */
struct words {
    const u8 *bytes;
    size_t count;
};

static inline u64 words_at(struct words words, size_t index)
{
    return load_u64(words.bytes + index * sizeof(u64));
}

/* Counter values, as in a sample, a READ record, or read(2). */
struct read_values {
    u64 format; /* PERF_FORMAT_* */
    u64 enabled;
    u64 running;
    size_t count;
    struct words words;
};

struct read_value {
    u64 value;
    u64 id;
    u64 lost;
};

struct read_values read_values_decode(struct cursor *cursor, u64 format);
struct read_value read_values_at(const struct read_values *values, size_t index);

struct registers {
    u64 abi;  /* PERF_SAMPLE_REGS_ABI_*; there are no values for NONE */
    u64 mask; /* which registers the values are, lowest first */
    struct words values;
};

enum { BRANCH_WORDS = 3 }; /* from, to, and the flags of a perf_branch_entry */

struct branch {
    u64 from;
    u64 to;
    char prediction; /* 'M' if it was mispredicted, 'P' if predicted, and else '-' */
    bool in_transaction;
    bool is_abort;
    u32 cycles;
    u32 type; /* PERF_BR_*; the PERF_BR_NEW_* follow from BRANCH_FIRST_NEW_TYPE on */
};

enum { BRANCH_FIRST_NEW_TYPE = 15 };

static inline char branch_prediction(u64 flags)
{
    enum { MISPREDICTED = 1, PREDICTED = 2 };
    if (flags & MISPREDICTED)
        return 'M';
    return flags & PREDICTED ? 'P' : '-';
}

static inline struct branch branch_at(struct words branches, size_t index)
{
    size_t first = index * BRANCH_WORDS;
    u64 flags = words_at(branches, first + 2);
    u64 type = bit_field(flags, 20, 4);
    if (type == BRANCH_FIRST_NEW_TYPE)
        type += bit_field(flags, 26, 4);
    return (struct branch){.from = words_at(branches, first),
                           .to = words_at(branches, first + 1),
                           .prediction = branch_prediction(flags),
                           .in_transaction = flags & BIT(2),
                           .is_abort = flags & BIT(3),
                           .cycles = (u32)bit_field(flags, 4, 16),
                           .type = (u32)type};
}

/* The fields of no fixed place. */
struct sample_tail {
    struct read_values values;
    struct words callchain;
    struct span raw;
    struct words branches; /* BRANCH_WORDS for each, newest first */
    u64 branch_hardware_index;
    struct words branch_counters;
    struct registers user_registers;
    struct registers interrupt_registers;
    struct span user_stack; /* the bytes that were in use, from the stack pointer up */
    struct span user_state; /* the registers and the stack, as they lie in the record */
    u64 user_stack_room;    /* the bytes that the sample had room for */
    u64 weight;
    u64 data_source;
    u64 transaction;
    u64 physical_address;
    u64 cgroup;
    u64 data_page_size;
    u64 code_page_size;
    struct span aux;
};

/* Absent fields are 0, except that pid, tid and cpu are NO_ID. Zero it before its first use. */
struct sample {
    u64 fields; /* the PERF_SAMPLE_* that were there */
    u64 id;
    u64 stream_id;
    u64 time;
    u64 ip;
    u64 address;
    u64 period;
    u32 pid;
    u32 tid;
    u32 cpu;
    u32 cpu_mode;    /* PERF_RECORD_MISC_KERNEL, _USER... */
    u64 parallelism; /* how many threads were on a CPU; set only by a replay that counts them */
    struct sample_tail tail;
};

/* `direction` is 1 for places that count on from `base`, and -1 for those that count back. */
static inline void sample_decode_identity(const struct field_places *places, const u8 *base,
                                          ptrdiff_t direction, struct sample *sample)
{
    sample->id = places->id ? load_u64(base + direction * places->id) : 0;
    sample->stream_id = places->stream_id ? load_u64(base + direction * places->stream_id) : 0;
    sample->time = places->time ? load_u64(base + direction * places->time) : 0;
    sample->pid = places->tid ? load_u32(base + direction * places->tid) : NO_ID;
    sample->tid = places->tid ? load_u32(base + direction * places->tid + sizeof(u32)) : NO_ID;
    sample->cpu = places->cpu ? load_u32(base + direction * places->cpu) : NO_ID;
}

MUST_CHECK struct error *sample_decode_tail(const struct sample_layout *layout, const struct record *record,
                                            struct sample *sample);

static ALWAYS_INLINE MUST_CHECK struct error *
sample_decode(const struct sample_layout *layout, const struct record *record, struct sample *sample)
{
    if (layout->has_tail || sample->fields != layout->fields || record->size < layout->head_size)
        TRY(sample_decode_tail(layout, record, sample));
    const u8 *bytes = record->bytes;
    sample_decode_identity(&layout->head, bytes, 1, sample);
    sample->ip = layout->ip ? load_u64(bytes + layout->ip) : 0;
    sample->address = layout->address ? load_u64(bytes + layout->address) : 0;
    sample->period = layout->period ? load_u64(bytes + layout->period) : layout->fixed_period;
    sample->cpu_mode = record_cpu_mode(record);
    return NULL;
}

/* The same for the sample id of another record from the kernel. That has no tail, so the sample's is left as
 * it is. */
void sample_decode_trailer(const struct sample_layout *layout, const struct record *record,
                           struct sample *sample);

/* One field alone, given its place in a sample and in a trailer; 0 if the record does not have it. */
static inline u64 record_field(const struct record *record, u8 in_head, u8 in_trailer)
{
    if (record->type == PERF_RECORD_SAMPLE)
        return in_head && in_head + sizeof(u64) <= record->size ? load_u64(record->bytes + in_head) : 0;
    if (record->type >= RECORD_FIRST_OF_TOOLS || !in_trailer ||
        record->size < RECORD_HEADER_SIZE + (u64)in_trailer)
        return 0;
    return load_u64(record->bytes + record->size - in_trailer);
}

/* The PERF_RECORD_MISC_* mode of the addresses that follow a PERF_CONTEXT_* marker in a call chain. */
static inline u32 cpu_mode_of_context(u64 marker)
{
    switch (marker) {
    case PERF_CONTEXT_KERNEL:
        return PERF_RECORD_MISC_KERNEL;
    case PERF_CONTEXT_USER:
        return PERF_RECORD_MISC_USER;
    case PERF_CONTEXT_HV:
        return PERF_RECORD_MISC_HYPERVISOR;
    case PERF_CONTEXT_GUEST_KERNEL:
        return PERF_RECORD_MISC_GUEST_KERNEL;
    case PERF_CONTEXT_GUEST_USER:
        return PERF_RECORD_MISC_GUEST_USER;
    default:
        return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
    }
}

static inline bool chain_is_deferred(struct words chain)
{
    return chain.count >= 2 && words_at(chain, chain.count - 2) == CONTEXT_USER_DEFERRED;
}

/* The kernel's usual limit on a call chain. */
enum { KERNEL_CHAIN_LIMIT = 127 };

/* Whether a chain has that many frames, and no recorder has said more of its end. Whatever follows the mark
 * of user space is a frame to the kernel, even rubbish that looks like a mark. */
static inline bool chain_reaches_limit(struct words chain)
{
    if (chain.count < KERNEL_CHAIN_LIMIT || words_at(chain, chain.count - 1) == PERF_CONTEXT_USER)
        return false;
    size_t marks = 0;
    for (size_t i = 0; i < chain.count; i++) {
        marks += words_at(chain, i) >= PERF_CONTEXT_MAX ? 1 : 0;
        if (words_at(chain, i) == PERF_CONTEXT_USER)
            break;
    }
    return chain.count - marks >= KERNEL_CHAIN_LIMIT;
}

/* All that comes before the mark of user space. */
static inline struct words chain_kernel_part(struct words chain)
{
    size_t count = 0;
    while (count < chain.count && words_at(chain, count) != PERF_CONTEXT_USER)
        count++;
    return (struct words){chain.bytes, count};
}

/* All that comes after it. */
static inline struct words chain_user_part(struct words chain)
{
    size_t skipped = chain_kernel_part(chain).count + 1;
    if (skipped > chain.count)
        return (struct words){0};
    return (struct words){chain.bytes + skipped * sizeof(u64), chain.count - skipped};
}
