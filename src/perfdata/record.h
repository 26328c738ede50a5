/* One record of a recording or a ring buffer, and the fields of those that describe tasks and losses.
 * Everything decoded here borrows from the record's bytes. */
#pragma once

#include "base/build_id.h"
#include "base/containers/vector.h"
#include "base/cursor.h"
#include "perfdata/format.h"

enum {
    RECORD_HEADER_SIZE = sizeof(struct perf_event_header),
    PADDED_TRACING_RECORD_SIZE = RECORD_HEADER_SIZE + sizeof(u64), /* without the data that follows it */
};

struct record {
    const u8 *bytes; /* from the header on */
    u64 size;        /* with the header, and with any payload that follows outside the record */
    u64 offset;      /* in its file */
    u32 type;
    u16 misc;
};

struct record_sink {
    void *context;
    struct error *(*take)(void *context, const struct record *record);
};

u64 record_unusual_size(const u8 *bytes, size_t available);

/* Reads the header at the start of `available` bytes. False if they do not hold a whole record; its size
 * is then either more than is there, or too small to be one. */
static inline bool record_frame(struct record *record, const u8 *bytes, size_t available, u64 offset)
{
    *record = (struct record){.bytes = bytes, .offset = offset, .size = RECORD_HEADER_SIZE};
    if (UNLIKELY(available < RECORD_HEADER_SIZE))
        return false;
    record->type = load_u32(bytes);
    record->misc = load_u16(bytes + offsetof(struct perf_event_header, misc));
    record->size = load_u16(bytes + offsetof(struct perf_event_header, size));
    if (UNLIKELY(record->type >= RECORD_FIRST_OF_TOOLS))
        record->size = record_unusual_size(bytes, available);
    return record->size >= RECORD_HEADER_SIZE && record->size <= available;
}

/* Each record tells where the next one starts, so the CPU cannot see for itself what to fetch. Past the end
 * of the bytes this does no harm. */
static ALWAYS_INLINE void record_prefetch_following(const struct record *record)
{
    enum { AHEAD = 4096, LINE = 64, LARGEST = 2048 };
    uintptr_t ahead = (uintptr_t)record->bytes + (record->size > LARGEST ? 2 * record->size : AHEAD);
    __builtin_prefetch((const void *)ahead);
    for (size_t i = LINE; UNLIKELY(i < record->size) && record->size <= LARGEST; i += LINE)
        __builtin_prefetch((const void *)(ahead + i));
}

static inline struct cursor record_body(const struct record *record)
{
    return cursor_over(record->bytes + RECORD_HEADER_SIZE, record->size - RECORD_HEADER_SIZE,
                       record->offset + RECORD_HEADER_SIZE);
}

static inline unsigned record_cpu_mode(const struct record *record)
{
    return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* perf's name for a type, without PERF_RECORD_, or NULL for one that we do not know. */
const char *record_type_name(u32 type);

/* NULL, or if the cursor over its body is overrun, an error that names the record and its offset. */
MUST_CHECK struct error *record_check(const struct record *record, const struct cursor *body);

/* MMAP and MMAP2 */
struct mmap_record {
    u32 pid;
    u32 tid;
    u64 start;
    u64 length;
    u64 offset;
    u32 major; /* this and the next three are 0 in MMAP, and where a build id takes their place */
    u32 minor;
    u64 inode;
    u64 generation;
    struct build_id build_id;
    u32 protection;
    u32 flags;
    const char *path;
};

struct comm_record {
    u32 pid;
    u32 tid;
    const char *name;
    bool is_exec;
};

/* FORK and EXIT */
struct task_record {
    u32 pid;
    u32 parent_pid;
    u32 tid;
    u32 parent_tid;
    u64 time;
};

/* LOST and LOST_SAMPLES; only the first has an id */
struct lost_record {
    u64 id;
    u64 count;
};

/* THROTTLE and UNTHROTTLE */
struct throttle_record {
    u64 time;
    u64 id;
    u64 stream_id;
};

struct ksymbol_record {
    u64 address;
    u32 length;
    u16 type;
    u16 flags;
    const char *name;
};

/* HEADER_BUILD_ID, and an entry of the build-id feature */
struct build_id_record {
    u32 pid;
    u16 cpu_mode; /* as it was read */
    struct build_id build_id;
    const char *path;
};

struct build_id_list {
    VECTOR_OF(struct build_id_record);
};

MUST_CHECK struct error *record_decode_mmap(const struct record *record, struct mmap_record *mmap);
MUST_CHECK struct error *record_decode_comm(const struct record *record, struct comm_record *comm);
MUST_CHECK struct error *record_decode_task(const struct record *record, struct task_record *task);
MUST_CHECK struct error *record_decode_lost(const struct record *record, struct lost_record *lost);
MUST_CHECK struct error *record_decode_throttle(const struct record *record,
                                                struct throttle_record *throttle);
MUST_CHECK struct error *record_decode_ksymbol(const struct record *record, struct ksymbol_record *ksymbol);
MUST_CHECK struct error *record_decode_build_id(const struct record *record, struct build_id_record *entry);

static inline bool record_is_switch(const struct record *record)
{
    return record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
}
