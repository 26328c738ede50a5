#include "capture/open/waiters.h"

#include "host/system.h"
#include "perfdata/write/encode.h"
#include "unwind/architecture.h"

void waiters_deinit(struct waiters *waiters)
{
    map_deinit(&waiters->sampled_at);
    process_memory_deinit(&waiters->memory);
}

/* 0 if it has gone. */
static u64 times_blocked(const struct target_thread *thread)
{
    AUTO_FREE char *path = text_format("/proc/%d/task/%d/status", thread->pid, thread->tid);
    AUTO_FREE char *text = proc_field(path, "voluntary_ctxt_switches");
    u64 count;
    return text && succeeded(text_to_u64(text, &count)) ? count : 0;
}

struct blocked_thread {
    struct sample identity;
    u64 sp;
    u64 pc;
};

/* The file ends in the stack pointer and the program counter, unless it says "running". */
static bool read_place(const struct target_thread *thread, struct blocked_thread *blocked)
{
    AUTO_FREE char *text = file_read_value("/proc/%d/task/%d/syscall", thread->pid, thread->tid);
    SCOPED(text_list) words = {0};
    text_list_split(&words, text ? text : "", " ");
    return words.count >= 3 && succeeded(text_to_u64(words.items[words.count - 2], &blocked->sp)) &&
           succeeded(text_to_u64(words.items[words.count - 1], &blocked->pc)) && blocked->sp;
}

static void put_registers(struct output *records, u64 mask, const struct blocked_thread *blocked)
{
    const struct architecture *architecture = architecture_named(NULL);
    put_u64(records, PERF_SAMPLE_REGS_ABI_64);
    for (size_t number = 0; number < architecture->perf_count; number++) {
        u64 value = 0;
        if (architecture->from_perf[number] == architecture->sp)
            value = blocked->sp;
        if (architecture->from_perf[number] == architecture->pc)
            value = blocked->pc;
        if (mask & BIT(number))
            put_u64(records, value);
    }
}

static void put_stack(struct output *records, struct process_memory *memory, u64 sp, size_t most)
{
    size_t place_of_size = records->size;
    put_u64(records, 0);
    u64 size = 0;
    for (u64 word; size < most && process_memory_read(memory, sp + size, &word, sizeof word);
         size += sizeof word)
        put_u64(records, word);
    memcpy(records->bytes + place_of_size, &size, sizeof size);
    if (size)
        put_u64(records, size);
}

static bool can_fill_in(const struct perf_event_attr *attr)
{
    u64 needed = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN |
                 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    return (attr->sample_type & ~(u64)(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CPU)) == needed &&
           !(attr->read_format & PERF_FORMAT_GROUP);
}

static void put_sample(struct waiters *waiters, const struct perf_event_attr *attr,
                       const struct blocked_thread *blocked, struct output *records)
{
    enum { ROOM_FOR_OTHER_FIELDS = 1024 };
    size_t start = record_begin(records, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
    if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
        put_u64(records, blocked->identity.id);
    put_u64(records, blocked->pc);
    put_u32(records, blocked->identity.pid);
    put_u32(records, blocked->identity.tid);
    put_u64(records, blocked->identity.time);
    if (attr->sample_type & PERF_SAMPLE_CPU)
        put_u64(records, NO_ID);
    put_u64(records, 0); /* the kernel's part of the chain */
    put_registers(records, attr->sample_regs_user, blocked);
    process_memory_begin(&waiters->memory, blocked->identity.pid);
    put_stack(records, &waiters->memory, blocked->sp,
              MIN(attr->sample_stack_user, RECORD_SIZE_LIMIT - ROOM_FOR_OTHER_FIELDS));
    record_end(records, start);
}

void waiters_sample(struct waiters *waiters, const struct sampler *sampler, const struct thread_list *threads,
                    struct output *records)
{
    const struct schema *schema = sampler_schema(sampler);
    u32 event = event_list_find_off_cpu(&schema->list);
    if (!can_fill_in(&schema->list.events.items[event].attr))
        return;
    FOR_EACH (thread, threads) {
        u64 count = times_blocked(thread);
        u64 *sampled_at = map_entry(&waiters->sampled_at, 0, (u32)thread->tid);
        struct blocked_thread blocked;
        if (count == *sampled_at || !read_place(thread, &blocked))
            continue;
        blocked.identity = (struct sample){.id = schema->formats.items[event].ids.items[0],
                                           .pid = (u32)thread->pid,
                                           .tid = (u32)thread->tid,
                                           .time = sampler_now(sampler)};
        size_t size = records->size;
        put_sample(waiters, &schema->list.events.items[event].attr, &blocked, records);
        /* A thread that has woken meanwhile has changed its stack. */
        struct blocked_thread later;
        if (!read_place(thread, &later) || times_blocked(thread) != count)
            records->size = size;
        else
            *sampled_at = count;
    }
}
