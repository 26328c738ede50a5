#include "perfdata/record.h"

#include <sys/mman.h>

static const char *const type_names[] = {
    [PERF_RECORD_MMAP] = "MMAP",
    [PERF_RECORD_LOST] = "LOST",
    [PERF_RECORD_COMM] = "COMM",
    [PERF_RECORD_EXIT] = "EXIT",
    [PERF_RECORD_THROTTLE] = "THROTTLE",
    [PERF_RECORD_UNTHROTTLE] = "UNTHROTTLE",
    [PERF_RECORD_FORK] = "FORK",
    [PERF_RECORD_READ] = "READ",
    [PERF_RECORD_SAMPLE] = "SAMPLE",
    [PERF_RECORD_MMAP2] = "MMAP2",
    [PERF_RECORD_AUX] = "AUX",
    [PERF_RECORD_ITRACE_START] = "ITRACE_START",
    [PERF_RECORD_LOST_SAMPLES] = "LOST_SAMPLES",
    [PERF_RECORD_SWITCH] = "SWITCH",
    [PERF_RECORD_SWITCH_CPU_WIDE] = "SWITCH_CPU_WIDE",
    [PERF_RECORD_NAMESPACES] = "NAMESPACES",
    [PERF_RECORD_KSYMBOL] = "KSYMBOL",
    [PERF_RECORD_BPF_EVENT] = "BPF_EVENT",
    [PERF_RECORD_CGROUP] = "CGROUP",
    [PERF_RECORD_TEXT_POKE] = "TEXT_POKE",
    [PERF_RECORD_AUX_OUTPUT_HW_ID] = "AUX_OUTPUT_HW_ID",
    [RECORD_CALLCHAIN_DEFERRED] = "CALLCHAIN_DEFERRED",
    [RECORD_HEADER_ATTR] = "ATTR",
    [RECORD_HEADER_EVENT_TYPE] = "EVENT_TYPE",
    [RECORD_HEADER_TRACING_DATA] = "TRACING_DATA",
    [RECORD_HEADER_BUILD_ID] = "BUILD_ID",
    [RECORD_FINISHED_ROUND] = "FINISHED_ROUND",
    [RECORD_ID_INDEX] = "ID_INDEX",
    [RECORD_AUXTRACE_INFO] = "AUXTRACE_INFO",
    [RECORD_AUXTRACE] = "AUXTRACE",
    [RECORD_AUXTRACE_ERROR] = "AUXTRACE_ERROR",
    [RECORD_THREAD_MAP] = "THREAD_MAP",
    [RECORD_CPU_MAP] = "CPU_MAP",
    [RECORD_STAT_CONFIG] = "STAT_CONFIG",
    [RECORD_STAT] = "STAT",
    [RECORD_STAT_ROUND] = "STAT_ROUND",
    [RECORD_EVENT_UPDATE] = "EVENT_UPDATE",
    [RECORD_TIME_CONV] = "TIME_CONV",
    [RECORD_HEADER_FEATURE] = "FEATURE",
    [RECORD_COMPRESSED] = "COMPRESSED",
    [RECORD_FINISHED_INIT] = "FINISHED_INIT",
    [RECORD_COMPRESSED2] = "COMPRESSED2",
    [RECORD_BPF_METADATA] = "BPF_METADATA",
    [RECORD_SCHEDSTAT_CPU] = "SCHEDSTAT_CPU",
    [RECORD_SCHEDSTAT_DOMAIN] = "SCHEDSTAT_DOMAIN",
};

static const char *const simpleperf_type_names[] = {
    NULL,
    "SIMPLEPERF_KERNEL_SYMBOL",
    "SIMPLEPERF_DSO",
    "SIMPLEPERF_SYMBOL",
    "SIMPLEPERF_SPLIT",
    "SIMPLEPERF_SPLIT_END",
    "SIMPLEPERF_EVENT_ID",
    "SIMPLEPERF_CALLCHAIN",
    "SIMPLEPERF_UNWINDING_RESULT",
    "SIMPLEPERF_TRACING_DATA",
    "SIMPLEPERF_DEBUG",
};

const char *record_type_name(u32 type)
{
    if (type < COUNT_OF(type_names))
        return type_names[type];
    type -= RECORD_FIRST_OF_SIMPLEPERF;
    return type < COUNT_OF(simpleperf_type_names) ? simpleperf_type_names[type] : NULL;
}

/* The size of the payload that follows a few types of record, outside the size that their header states. */
static u64 take_payload_size(u32 type, u64 stated_size, struct cursor *body)
{
    /* Old simpleperf keeps tracing data inside the record, which is then longer than its one field. */
    if (type == RECORD_HEADER_TRACING_DATA && stated_size <= PADDED_TRACING_RECORD_SIZE)
        return cursor_u32(body);
    return type == RECORD_AUXTRACE ? cursor_u64(body) : 0;
}

u64 record_unusual_size(const u8 *bytes, size_t available)
{
    struct cursor cursor = cursor_over(bytes, available, 0);
    u32 type = cursor_u32(&cursor);
    u64 misc = cursor_u16(&cursor);
    u64 size = cursor_u16(&cursor);
    if (type > RECORD_FIRST_OF_SIMPLEPERF)
        return misc << 16 | size;
    /* perf can pad a full COMPRESSED2 up to 65,536 bytes, which its size field holds as 0. */
    if (!size)
        return type == RECORD_COMPRESSED2 ? BIT(16) : 0;
    u64 payload_size = take_payload_size(type, size, &cursor);
    return size + MIN(payload_size, UINT64_MAX - size);
}

struct error *record_check(const struct record *record, const struct cursor *body)
{
    if (LIKELY(!body->overrun))
        return NULL;
    const char *name = record_type_name(record->type);
    return error_new(ERROR_DAMAGED,
                     "the %s record at offset %#llx is damaged: its fields need more than its %llu bytes",
                     name ? name : "unknown", record->offset, record->size);
}

static void decode_file_identity(const struct record *record, struct cursor *body, struct mmap_record *mmap)
{
    if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        u8 size = (u8)cursor_u32(body);
        const u8 *id = cursor_take(body, BUILD_ID_MAX_SIZE);
        mmap->build_id = build_id_from(id, id ? size : 0);
    } else {
        mmap->major = cursor_u32(body);
        mmap->minor = cursor_u32(body);
        mmap->inode = cursor_u64(body);
        mmap->generation = cursor_u64(body);
    }
}

struct error *record_decode_mmap(const struct record *record, struct mmap_record *mmap)
{
    struct cursor body = record_body(record);
    *mmap = (struct mmap_record){0};
    mmap->pid = cursor_u32(&body);
    mmap->tid = cursor_u32(&body);
    mmap->start = cursor_u64(&body);
    mmap->length = cursor_u64(&body);
    mmap->offset = cursor_u64(&body);
    if (record->type == PERF_RECORD_MMAP2) {
        decode_file_identity(record, &body, mmap);
        mmap->protection = cursor_u32(&body);
        mmap->flags = cursor_u32(&body);
    } else {
        mmap->protection = record->misc & PERF_RECORD_MISC_MMAP_DATA ? PROT_READ : PROT_READ | PROT_EXEC;
    }
    mmap->path = cursor_text(&body);
    return record_check(record, &body);
}

struct error *record_decode_comm(const struct record *record, struct comm_record *comm)
{
    struct cursor body = record_body(record);
    comm->pid = cursor_u32(&body);
    comm->tid = cursor_u32(&body);
    comm->name = cursor_text(&body);
    comm->is_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
    return record_check(record, &body);
}

struct error *record_decode_task(const struct record *record, struct task_record *task)
{
    struct cursor body = record_body(record);
    task->pid = cursor_u32(&body);
    task->parent_pid = cursor_u32(&body);
    task->tid = cursor_u32(&body);
    task->parent_tid = cursor_u32(&body);
    task->time = cursor_u64(&body);
    return record_check(record, &body);
}

struct error *record_decode_lost(const struct record *record, struct lost_record *lost)
{
    struct cursor body = record_body(record);
    lost->id = record->type == PERF_RECORD_LOST ? cursor_u64(&body) : 0;
    lost->count = cursor_u64(&body);
    return record_check(record, &body);
}

struct error *record_decode_throttle(const struct record *record, struct throttle_record *throttle)
{
    struct cursor body = record_body(record);
    throttle->time = cursor_u64(&body);
    throttle->id = cursor_u64(&body);
    throttle->stream_id = cursor_u64(&body);
    return record_check(record, &body);
}

struct error *record_decode_ksymbol(const struct record *record, struct ksymbol_record *ksymbol)
{
    struct cursor body = record_body(record);
    ksymbol->address = cursor_u64(&body);
    ksymbol->length = cursor_u32(&body);
    ksymbol->type = cursor_u16(&body);
    ksymbol->flags = cursor_u16(&body);
    ksymbol->name = cursor_text(&body);
    return record_check(record, &body);
}

struct error *record_decode_build_id(const struct record *record, struct build_id_record *entry)
{
    struct cursor body = record_body(record);
    entry->pid = cursor_u32(&body);
    const u8 *id = cursor_take(&body, BUILD_ID_MAX_SIZE);
    u8 size = (u8)cursor_u32(&body);
    if (!(record->misc & BUILD_ID_MISC_HAS_SIZE))
        size = BUILD_ID_MAX_SIZE;
    entry->build_id = build_id_from(id, id ? size : 0);
    entry->cpu_mode = (u16)record_cpu_mode(record);
    entry->path = cursor_text(&body);
    return record_check(record, &body);
}
