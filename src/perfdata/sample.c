#include "perfdata/sample.h"

#define KNOWN_FIELDS (BIT(25) - 1)
#define KNOWN_READ_FORMAT (BIT(5) - 1)
#define BRANCH_FORMAT_COUNTERS BIT(19) /* Linux 6.8 */

#define HEAD_FIELDS                                                                                         \
    (u64)(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | \
          PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

struct placement {
    u64 field;
    u8 *place;
};

/* Gives each field that is present the next 8 bytes from `next` on, and returns where they end. The
 * identifier comes first in either direction, and takes the role of the id. */
static u8 place_fields(u64 fields, const struct placement *order, size_t count, u8 next)
{
    for (size_t i = 0; i < count; i++) {
        if (!(fields & order[i].field))
            continue;
        if (!*order[i].place)
            *order[i].place = next;
        next += sizeof(u64);
    }
    return next;
}

struct error *sample_layout_init(struct sample_layout *layout, const struct perf_event_attr *attr)
{
    if (attr->sample_type & ~KNOWN_FIELDS)
        return error_new(ERROR_UNSUPPORTED_FORMAT,
                         "its sample_type has bit %d set, a field that this version of cohort does not know",
                         __builtin_ctzll(attr->sample_type & ~KNOWN_FIELDS));
    if ((attr->sample_type & PERF_SAMPLE_READ) && (attr->read_format & ~KNOWN_READ_FORMAT))
        return error_new(ERROR_UNSUPPORTED_FORMAT,
                         "its read_format has bit %d set, a field that this version of cohort does not know",
                         __builtin_ctzll(attr->read_format & ~KNOWN_READ_FORMAT));
    *layout = (struct sample_layout){
        .fields = attr->sample_type,
        .has_tail = attr->sample_type & ~HEAD_FIELDS,
        .read_format = attr->read_format,
        .branch_format = attr->branch_sample_type,
        .user_register_mask = attr->sample_regs_user,
        .interrupt_register_mask = attr->sample_regs_intr,
        .fixed_period = attr->freq || !attr->sample_period ? 1 : attr->sample_period,
    };

    const struct placement head[] = {
        {PERF_SAMPLE_IDENTIFIER, &layout->head.id},
        {PERF_SAMPLE_IP, &layout->ip},
        {PERF_SAMPLE_TID, &layout->head.tid},
        {PERF_SAMPLE_TIME, &layout->head.time},
        {PERF_SAMPLE_ADDR, &layout->address},
        {PERF_SAMPLE_ID, &layout->head.id},
        {PERF_SAMPLE_STREAM_ID, &layout->head.stream_id},
        {PERF_SAMPLE_CPU, &layout->head.cpu},
        {PERF_SAMPLE_PERIOD, &layout->period},
    };
    const struct placement trailer[] = {
        {PERF_SAMPLE_IDENTIFIER, &layout->trailer.id},       {PERF_SAMPLE_CPU, &layout->trailer.cpu},
        {PERF_SAMPLE_STREAM_ID, &layout->trailer.stream_id}, {PERF_SAMPLE_ID, &layout->trailer.id},
        {PERF_SAMPLE_TIME, &layout->trailer.time},           {PERF_SAMPLE_TID, &layout->trailer.tid},
    };
    layout->head_size = place_fields(layout->fields, head, COUNT_OF(head), RECORD_HEADER_SIZE);
    if (attr->sample_id_all) {
        /* These count back from the end of a record, whose last word starts 8 bytes before that. */
        u8 next_place = place_fields(layout->fields, trailer, COUNT_OF(trailer), sizeof(u64));
        layout->trailer_size = (u8)(next_place - sizeof(u64));
    }
    return NULL;
}

static struct words take_words(struct cursor *cursor, u64 count, size_t words_each)
{
    const u8 *bytes = cursor_take_array(cursor, count, words_each * sizeof(u64));
    return (struct words){bytes, bytes ? count * words_each : 0};
}

static size_t flag_count(u64 flags)
{
    return (size_t)__builtin_popcountll(flags);
}

static size_t words_per_value(u64 format)
{
    size_t words = 1 + flag_count(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
    if (format & PERF_FORMAT_GROUP)
        return words;
    return words + flag_count(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static void take_times(struct cursor *cursor, struct read_values *values)
{
    if (values->format & PERF_FORMAT_TOTAL_TIME_ENABLED)
        values->enabled = cursor_u64(cursor);
    if (values->format & PERF_FORMAT_TOTAL_TIME_RUNNING)
        values->running = cursor_u64(cursor);
}

/* A group is its count, the times, and then each value with its id and losses. A lone value has the times
 * between it and its id, so they are among its words. */
struct read_values read_values_decode(struct cursor *cursor, u64 format)
{
    struct read_values values = {.format = format};
    u64 count = 1;
    if (format & PERF_FORMAT_GROUP) {
        count = cursor_u64(cursor);
        take_times(cursor, &values);
    } else {
        struct cursor peek = *cursor;
        cursor_u64(&peek);
        take_times(&peek, &values);
    }
    size_t stride = words_per_value(format);
    values.words = take_words(cursor, count, stride);
    values.count = values.words.count / stride;
    return values;
}

struct read_value read_values_at(const struct read_values *values, size_t index)
{
    size_t stride = words_per_value(values->format);
    struct read_value value = {.value = words_at(values->words, index * stride)};
    /* The id and the losses are its last words. */
    size_t end = (index + 1) * stride;
    if (values->format & PERF_FORMAT_LOST)
        value.lost = words_at(values->words, --end);
    if (values->format & PERF_FORMAT_ID)
        value.id = words_at(values->words, --end);
    return value;
}

static struct registers take_registers(struct cursor *cursor, u64 mask)
{
    struct registers registers = {.abi = cursor_u64(cursor)};
    if (registers.abi != PERF_SAMPLE_REGS_ABI_NONE) {
        registers.values = take_words(cursor, flag_count(mask), 1);
        registers.mask = registers.values.count ? mask : 0;
    }
    return registers;
}

static void take_branches(struct cursor *cursor, u64 format, struct sample_tail *tail)
{
    u64 count = cursor_u64(cursor);
    tail->branch_hardware_index = format & PERF_SAMPLE_BRANCH_HW_INDEX ? cursor_u64(cursor) : 0;
    tail->branches = take_words(cursor, count, BRANCH_WORDS);
    tail->branch_counters = take_words(cursor, format & BRANCH_FORMAT_COUNTERS ? count : 0, 1);
}

static void take_user_stack(struct cursor *cursor, struct sample_tail *tail)
{
    tail->user_stack_room = cursor_u64(cursor);
    tail->user_stack = cursor_span(cursor, tail->user_stack_room);
    u64 used = tail->user_stack_room ? cursor_u64(cursor) : 0;
    tail->user_stack.size = MIN(tail->user_stack.size, used);
}

static void decode_tail(const struct sample_layout *layout, struct cursor *cursor, struct sample_tail *tail)
{
    u64 fields = layout->fields;
    if (fields & PERF_SAMPLE_READ)
        tail->values = read_values_decode(cursor, layout->read_format);
    if (fields & PERF_SAMPLE_CALLCHAIN)
        tail->callchain = take_words(cursor, cursor_u64(cursor), 1);
    if (fields & PERF_SAMPLE_RAW)
        tail->raw = cursor_span(cursor, cursor_u32(cursor));
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        take_branches(cursor, layout->branch_format, tail);
    tail->user_state.bytes = cursor->next;
    if (fields & PERF_SAMPLE_REGS_USER)
        tail->user_registers = take_registers(cursor, layout->user_register_mask);
    if (fields & PERF_SAMPLE_STACK_USER)
        take_user_stack(cursor, tail);
    tail->user_state.size = (size_t)(cursor->next - tail->user_state.bytes);
    if (fields & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
        tail->weight = cursor_u64(cursor);
    if (fields & PERF_SAMPLE_DATA_SRC)
        tail->data_source = cursor_u64(cursor);
    if (fields & PERF_SAMPLE_TRANSACTION)
        tail->transaction = cursor_u64(cursor);
    if (fields & PERF_SAMPLE_REGS_INTR)
        tail->interrupt_registers = take_registers(cursor, layout->interrupt_register_mask);
    if (fields & PERF_SAMPLE_PHYS_ADDR)
        tail->physical_address = cursor_u64(cursor);
    if (fields & PERF_SAMPLE_CGROUP)
        tail->cgroup = cursor_u64(cursor);
    if (fields & PERF_SAMPLE_DATA_PAGE_SIZE)
        tail->data_page_size = cursor_u64(cursor);
    if (fields & PERF_SAMPLE_CODE_PAGE_SIZE)
        tail->code_page_size = cursor_u64(cursor);
    if (fields & PERF_SAMPLE_AUX)
        tail->aux = cursor_span(cursor, cursor_u64(cursor));
}

struct error *sample_decode_tail(const struct sample_layout *layout, const struct record *record,
                                 struct sample *sample)
{
    /* Only fields that the last sample had and this one lacks can be stale. */
    if (sample->fields & ~layout->fields & ~HEAD_FIELDS)
        sample->tail = (struct sample_tail){0};
    sample->fields = layout->fields;
    struct cursor body = record_body(record);
    cursor_take(&body, layout->head_size - (u64)RECORD_HEADER_SIZE);
    decode_tail(layout, &body, &sample->tail);
    return record_check(record, &body);
}

void sample_decode_trailer(const struct sample_layout *layout, const struct record *record,
                           struct sample *sample)
{
    static const struct field_places none;
    bool has_trailer = record->type < RECORD_FIRST_OF_TOOLS &&
                       record->size >= RECORD_HEADER_SIZE + (u64)layout->trailer_size;
    memset(sample, 0, offsetof(struct sample, tail));
    sample->cpu_mode = record_cpu_mode(record);
    sample_decode_identity(has_trailer ? &layout->trailer : &none, record->bytes + record->size, -1, sample);
}
