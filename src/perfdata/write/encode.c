#include "perfdata/write/encode.h"

#include <assert.h>
#include <limits.h>

void put_text(struct output *output, const char *text, size_t alignment)
{
    size_t length = strlen(text);
    output_bytes(output, text, length);
    output_repeat(output, '\0', round_up(length + 1, alignment) - length);
}

size_t record_begin(struct output *output, u32 type, u16 misc)
{
    output_bytes(output, &(struct perf_event_header){.type = type, .misc = misc}, RECORD_HEADER_SIZE);
    return output->size - RECORD_HEADER_SIZE;
}

void record_end_unpadded(struct output *output, size_t start)
{
    assert(output->size - start <= UINT16_MAX);
    u16 size = (u16)(output->size - start);
    memcpy(output->bytes + start + offsetof(struct perf_event_header, size), &size, sizeof size);
}

void record_end(struct output *output, size_t start)
{
    output_repeat(output, '\0', padding_to(output->size - start, sizeof(u64)));
    record_end_unpadded(output, start);
}

void record_end_with_id(struct output *output, size_t start, const struct sample_layout *layout,
                        const struct sample *identity)
{
    record_end(output, start);
    u64 fields = layout->trailer_size ? layout->fields : 0;
    if (fields & PERF_SAMPLE_TID) {
        put_u32(output, identity->pid);
        put_u32(output, identity->tid);
    }
    if (fields & PERF_SAMPLE_TIME)
        put_u64(output, identity->time);
    if (fields & PERF_SAMPLE_ID)
        put_u64(output, identity->id);
    if (fields & PERF_SAMPLE_STREAM_ID)
        put_u64(output, identity->stream_id);
    if (fields & PERF_SAMPLE_CPU)
        put_u64(output, identity->cpu);
    if (fields & PERF_SAMPLE_IDENTIFIER)
        put_u64(output, identity->id);
    record_end_unpadded(output, start);
}

static void put_path(struct output *output, const char *path)
{
    AUTO_FREE char *cut = memory_copy(path, strnlen(path, PATH_MAX - 1));
    put_text(output, cut, sizeof(u64));
}

static void put_file_identity(struct output *output, const struct mmap_record *mmap)
{
    if (mmap->build_id.size) {
        put_u32(output, mmap->build_id.size);
        output_bytes(output, mmap->build_id.bytes, sizeof mmap->build_id.bytes);
    } else {
        put_u32(output, mmap->major);
        put_u32(output, mmap->minor);
        put_u64(output, mmap->inode);
        put_u64(output, mmap->generation);
    }
    put_u32(output, mmap->protection);
    put_u32(output, mmap->flags);
}

void encode_mmap(struct output *output, const struct sample_layout *layout, const struct mmap_record *mmap,
                 u16 misc)
{
    encode_mmap_at(output, layout, mmap, misc, 0);
}

void encode_mmap_at(struct output *output, const struct sample_layout *layout, const struct mmap_record *mmap,
                    u16 misc, u64 time)
{
    bool in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    if (!in_kernel && mmap->build_id.size)
        misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
    size_t start = record_begin(output, in_kernel ? PERF_RECORD_MMAP : PERF_RECORD_MMAP2, misc);
    put_u32(output, mmap->pid);
    put_u32(output, mmap->tid);
    put_u64(output, mmap->start);
    put_u64(output, mmap->length);
    put_u64(output, mmap->offset);
    if (!in_kernel)
        put_file_identity(output, mmap);
    put_path(output, mmap->path);
    record_end_with_id(output, start, layout,
                       &(struct sample){.pid = mmap->pid, .tid = mmap->tid, .time = time});
}

void encode_comm(struct output *output, const struct sample_layout *layout, const struct comm_record *comm)
{
    size_t start = record_begin(output, PERF_RECORD_COMM, comm->is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
    put_u32(output, comm->pid);
    put_u32(output, comm->tid);
    put_path(output, comm->name);
    record_end_with_id(output, start, layout, &(struct sample){.pid = comm->pid, .tid = comm->tid});
}

void encode_fork(struct output *output, const struct sample_layout *layout, const struct task_record *task,
                 u16 misc)
{
    size_t start = record_begin(output, PERF_RECORD_FORK, misc);
    put_u32(output, task->pid);
    put_u32(output, task->parent_pid);
    put_u32(output, task->tid);
    put_u32(output, task->parent_tid);
    put_u64(output, task->time);
    record_end_with_id(output, start, layout,
                       &(struct sample){.pid = task->pid, .tid = task->tid, .time = task->time});
}

void encode_ksymbol(struct output *output, const struct sample_layout *layout,
                    const struct ksymbol_record *ksymbol)
{
    size_t start = record_begin(output, PERF_RECORD_KSYMBOL, 0);
    put_u64(output, ksymbol->address);
    put_u32(output, ksymbol->length);
    put_u16(output, ksymbol->type);
    put_u16(output, ksymbol->flags);
    put_path(output, ksymbol->name);
    record_end_with_id(output, start, layout, &(struct sample){0});
}

void encode_trimmed_sample(struct output *output, const struct record *record, const struct sample *sample)
{
    struct span stack = sample->tail.user_stack;
    u64 old_room = sample->tail.user_stack_room;
    u64 new_room = MAX(round_up(stack.size, sizeof(u64)), sizeof(u64));
    if (new_room >= old_room) {
        output_bytes(output, record->bytes, record->size);
        return;
    }
    const u8 *room_field = stack.bytes - sizeof(u64);
    const u8 *after_stack = stack.bytes + old_room;
    const u8 *end = record->bytes + record->size;

    size_t start = output->size;
    output_bytes(output, record->bytes, (size_t)(room_field - record->bytes));
    put_u64(output, new_room);
    output_bytes(output, stack.bytes, stack.size);
    output_repeat(output, '\0', new_room - stack.size);
    output_bytes(output, after_stack, (size_t)(end - after_stack));
    record_end_unpadded(output, start);
}

void encode_sample_without_stack(struct output *output, const struct record *record,
                                 const struct sample *sample)
{
    if (!sample->tail.user_stack_room) {
        output_bytes(output, record->bytes, record->size);
        return;
    }
    const u8 *room_field = sample->tail.user_stack.bytes - sizeof(u64);
    const u8 *after_stack = sample->tail.user_state.bytes + sample->tail.user_state.size;
    size_t start = output->size;
    output_bytes(output, record->bytes, (size_t)(room_field - record->bytes));
    put_u64(output, 0);
    output_bytes(output, after_stack, (size_t)(record->bytes + record->size - after_stack));
    record_end_unpadded(output, start);
}

void encode_build_id(struct output *output, u32 type, const struct build_id_record *entry, u16 cpu_mode)
{
    size_t start = record_begin(output, type, cpu_mode | BUILD_ID_MISC_HAS_SIZE);
    put_u32(output, entry->pid);
    output_bytes(output, entry->build_id.bytes, sizeof entry->build_id.bytes);
    put_u32(output, entry->build_id.size);
    put_path(output, entry->path);
    record_end(output, start);
}
