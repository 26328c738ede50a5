#include "symbols/jit/dump.h"

#include "base/text.h"

enum { DUMP_MAGIC = 0x4a695444, USES_CYCLE_COUNTER = 1, RECORD_HEAD_SIZE = 16 };

struct error *dump_take_header(struct cursor *cursor, struct dump_header *header)
{
    struct cursor fields = *cursor;
    if (cursor_u32(&fields) != DUMP_MAGIC)
        return error_new(ERROR_UNSUPPORTED_FORMAT, "it is not a little-endian jitdump");
    cursor_u32(&fields); /* the version */
    u32 size = cursor_u32(&fields);
    header->machine = (u16)cursor_u32(&fields);
    cursor_take(&fields, 2 * sizeof(u32)); /* padding and the pid */
    header->time = cursor_u64(&fields);
    header->counts_cycles = cursor_u64(&fields) & USES_CYCLE_COUNTER;
    TRY(cursor_check(&fields, "the jitdump's header"));
    cursor_take(cursor, size);
    return cursor_check(cursor, "the jitdump's header");
}

static void skip_task_and_mapping(struct cursor *body)
{
    cursor_u32(body); /* pid */
    cursor_u32(body); /* tid */
    cursor_u64(body); /* vma */
}

static void take_load(struct cursor *body, struct dump_record *record)
{
    skip_task_and_mapping(body);
    record->address = cursor_u64(body);
    u64 size = cursor_u64(body);
    record->number = cursor_u64(body);
    record->name = cursor_text(body);
    record->bytes = cursor_span(body, size);
}

static void take_move(struct cursor *body, struct dump_record *record)
{
    skip_task_and_mapping(body);
    cursor_u64(body); /* the old address */
    record->address = cursor_u64(body);
    cursor_u64(body); /* the size, which stays as it was */
    record->number = cursor_u64(body);
    if (body->overrun)
        record->number = UINT64_MAX;
}

static void take_lines(struct cursor *body, struct dump_record *record)
{
    record->address = cursor_u64(body);
    record->number = cursor_u64(body);
    record->bytes = cursor_span(body, cursor_left(body));
}

static void take_unwinding(struct cursor *body, struct dump_record *record)
{
    u64 size = cursor_u64(body);
    u64 size_of_index = cursor_u64(body); /* the .eh_frame_hdr, which comes last */
    u64 mapped_size = cursor_u64(body);
    record->bytes = cursor_span(body, size - size_of_index);
    record->index = cursor_span(body, size_of_index);
    record->is_mapped = mapped_size > 0;
}

bool dump_take_record(struct cursor *cursor, struct dump_record *record)
{
    struct cursor rest = *cursor;
    *record = (struct dump_record){.kind = cursor_u32(&rest)};
    u64 size = cursor_u32(&rest);
    record->time = cursor_u64(&rest);
    struct cursor body = cursor_split(&rest, size - RECORD_HEAD_SIZE);
    if (rest.overrun)
        return false;
    *cursor = rest;
    if (record->kind == DUMP_LOAD)
        take_load(&body, record);
    else if (record->kind == DUMP_MOVE)
        take_move(&body, record);
    else if (record->kind == DUMP_LINES)
        take_lines(&body, record);
    else if (record->kind == DUMP_UNWINDING)
        take_unwinding(&body, record);
    return true;
}

bool jit_is_dump_path(const char *path)
{
    const char *number = text_after(text_base_name(path), "jit-");
    return number && text_after(number + strspn(number, "0123456789"), ".dump");
}
