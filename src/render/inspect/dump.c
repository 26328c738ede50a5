#include "render/inspect/dump.h"

#include "base/io/escape.h"
#include "perfdata/stat/stat_file.h"
#include "render/inspect/dump_sample.h"
#include "render/inspect/header.h"

/* A record's fields as NAME:KIND. The kinds are h, w and q for 16, 32 and 64 bits; x for 64 bits in
 * hexadecimal; s for text; and a number for so many bytes. The fields after a * repeat as often as the one
 * before it says. */
#define TASK "pid:w tid:w "
#define MAPPING TASK "addr:x len:x pgoff:x "
#define FORK "pid:w ppid:w tid:w ptid:w time:q"
#define THROTTLE "time:q id:q stream_id:q"

static const struct {
    u32 type;
    const char *fields;
} layouts[] = {
    {PERF_RECORD_MMAP, MAPPING "filename:s"},
    {PERF_RECORD_LOST, "id:q lost:q"},
    {PERF_RECORD_COMM, TASK "comm:s"},
    {PERF_RECORD_EXIT, FORK},
    {PERF_RECORD_THROTTLE, THROTTLE},
    {PERF_RECORD_UNTHROTTLE, THROTTLE},
    {PERF_RECORD_FORK, FORK},
    {PERF_RECORD_READ, TASK},
    {PERF_RECORD_MMAP2, MAPPING "maj:w min:w ino:q ino_generation:q prot:w flags:w filename:s"},
    {PERF_RECORD_AUX, "aux_offset:x aux_size:x flags:x"},
    {PERF_RECORD_ITRACE_START, TASK},
    {PERF_RECORD_LOST_SAMPLES, "lost:q"},
    {PERF_RECORD_SWITCH_CPU_WIDE, "next_prev_pid:w next_prev_tid:w"},
    {PERF_RECORD_NAMESPACES, TASK "nr:q * dev:q inode:x"},
    {PERF_RECORD_KSYMBOL, "addr:x len:w type:h flags:h name:s"},
    {PERF_RECORD_BPF_EVENT, "type:h flags:h id:w tag:8"},
    {PERF_RECORD_CGROUP, "id:q path:s"},
    {PERF_RECORD_TEXT_POKE, "addr:x old_len:h new_len:h"},
    {PERF_RECORD_AUX_OUTPUT_HW_ID, "hw_id:x"},
    {RECORD_CALLCHAIN_DEFERRED, "cookie:x nr:q * ip:x"},
    {RECORD_HEADER_ATTR, "type:w size:w config:x period:q sample_type:x read_format:x flags:x"},
    {RECORD_HEADER_EVENT_TYPE, "id:q name:s"},
    {RECORD_HEADER_TRACING_DATA, "size:w"},
    {RECORD_HEADER_BUILD_ID, "pid:w build_id:20 size:w filename:s"},
    {RECORD_ID_INDEX, "nr:q * id:q idx:q cpu:q tid:q"},
    {RECORD_AUXTRACE_INFO, "type:w reserved:w"},
    {RECORD_AUXTRACE, "size:x offset:x reference:x idx:w tid:w cpu:w reserved:w"},
    {RECORD_AUXTRACE_ERROR, "type:w code:w cpu:w " TASK "fmt:w ip:x time:q message:s"},
    {RECORD_THREAD_MAP, "nr:q * thread:q comm:16"},
    {RECORD_EVENT_UPDATE, "type:q id:q"},
    {RECORD_TIME_CONV, "time_shift:q time_mult:q time_zero:q"},
    {RECORD_HEADER_FEATURE, "feature:q"},
    {RECORD_COMPRESSED2, "size:q"},
    {RECORD_BPF_METADATA, "prog_name:16 nr:q"},
    {RECORD_SCHEDSTAT_CPU, "time:q cpu:w version:h"},
    {RECORD_SCHEDSTAT_DOMAIN, "time:q cpu:w version:h domain:h"},
    {RECORD_SIMPLEPERF_KERNEL_SYMBOLS, "size:w"},
    {RECORD_SIMPLEPERF_BINARY, "dso_type:q dso_id:q min_vaddr:x name:s"},
    {RECORD_SIMPLEPERF_SYMBOL, "addr:x len:x dso_id:q name:s"},
    {RECORD_SIMPLEPERF_EVENT_ID, "nr:q * attr:q id:q"},
    {RECORD_SIMPLEPERF_CALLCHAIN, TASK "chain_type:q time:q nr:q * ip_or_sp:x"},
    {RECORD_SIMPLEPERF_UNWINDING_RESULT,
     "time:q used_time:q error_code:q error_addr:x stack_start:x stack_end:x"},
    {RECORD_SIMPLEPERF_TRACING_DATA, "size:w"},
    {RECORD_SIMPLEPERF_DEBUG, "time:q text:s"},
};

static const char *layout_of(const struct record *record)
{
    if (record->type == PERF_RECORD_MMAP2 && (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
        return MAPPING "build_id_size:w build_id:20 prot:w flags:w filename:s";
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].type == record->type)
            return layouts[i].fields;
    return "";
}

static u64 read_number(char kind, struct cursor *body)
{
    if (kind == 'h')
        return cursor_u16(body);
    if (kind == 'w')
        return (u64)(i32)cursor_u32(body); /* so that an id that is not known shows as -1 */
    return cursor_u64(body);
}

/* Those of a name's size are one, and the rest are written in hexadecimal. */
static void write_fixed_bytes(struct span bytes, struct output *output)
{
    if (bytes.size == THREAD_MAP_NAME_SIZE) {
        AUTO_FREE char *name = memory_copy(bytes.bytes, bytes.size);
        output_escaped(output, name);
        return;
    }
    for (size_t i = 0; i < bytes.size; i++)
        output_format(output, "%02x", bytes.bytes[i]);
}

/* Returns its value if it is a number, and else 0. */
static u64 write_field(const char *field, struct cursor *body, struct output *output)
{
    const char *kind = strchr(field, ':') + 1;
    u64 value = 0;
    output_format(output, "... %.*s ", (int)(kind - field), field);
    if (*kind == 's') {
        output_escaped(output, cursor_text(body));
    } else if (strchr("hwqx", *kind)) {
        value = read_number(*kind, body);
        output_format(output, *kind == 'x' ? "%#llx" : "%lld", value);
    } else {
        size_t size = strtoul(kind, NULL, 10);
        write_fixed_bytes(cursor_span(body, size), output);
    }
    output_char(output, '\n');
    return value;
}

static void write_fields(const char *layout, struct cursor *body, struct output *output)
{
    SCOPED(text_list) fields = {0};
    text_list_split(&fields, layout, " ");
    size_t star = 0;
    while (star < fields.count && !text_equal(fields.items[star], "*"))
        star++;

    u64 last_value = 0;
    for (size_t i = 0; i < star; i++)
        last_value = write_field(fields.items[i], body, output);
    u64 repeats = star < fields.count ? last_value : 0;
    for (u64 repeat = 0; repeat < repeats && cursor_left(body); repeat++)
        for (size_t i = star + 1; i < fields.count; i++)
            write_field(fields.items[i], body, output);
}

static void write_stat_config(struct cursor *body, struct output *output)
{
    static const char *const names[] = {[STAT_CONFIG_AGGREGATION] = "aggr_mode",
                                        [STAT_CONFIG_INTERVAL] = "interval",
                                        [STAT_CONFIG_SCALE] = "scale"};
    static const int order[] = {STAT_CONFIG_AGGREGATION, STAT_CONFIG_SCALE, STAT_CONFIG_INTERVAL};
    u64 values[COUNT_OF(names)] = {0};
    for (u64 count = cursor_u64(body); count && !body->overrun; count--) {
        u64 term = cursor_u64(body);
        u64 value = cursor_u64(body);
        if (term < COUNT_OF(values))
            values[term] = value;
    }
    for (size_t i = 0; i < COUNT_OF(order); i++)
        output_format(output, "... %-9s %llu\n", names[order[i]], values[order[i]]);
}

static void write_stat(struct cursor *body, struct output *output)
{
    struct stat_record stat = stat_record_decode(body);
    output_format(output, "... id %llu, cpu %d, thread %d\n", stat.id, stat.cpu, stat.thread);
    output_format(output, "... value %llu, enabled %llu, running %llu\n", stat.count.value,
                  stat.count.enabled, stat.count.running);
}

static void write_stat_round(struct cursor *body, struct output *output)
{
    u64 type = cursor_u64(body);
    u64 time = cursor_u64(body);
    output_format(output, "... time %llu, type %s\n", time, type == STAT_ROUND_FINAL ? "FINAL" : "INTERVAL");
}

static void write_cpu_map(struct cursor *body, struct output *output)
{
    SCOPED(id_list) cpus = {0};
    cpu_map_decode(body, &cpus);
    bool is_any_cpu = cpus.count == 1 && cpus.items[0] == NO_ID;
    AUTO_FREE char *text = is_any_cpu ? text_copy("-1") : cpu_list_format(&cpus);
    output_format(output, "... cpus: %s\n", text);
}

/* The body has been read past the kind and the id. */
static void write_event_update(const struct record *record, struct cursor *body, struct output *output)
{
    if (body->overrun)
        return;
    struct cursor start = record_body(record);
    u64 kind = cursor_u64(&start);
    if (kind == EVENT_UPDATE_SCALE)
        output_format(output, "... scale: %g\n", cursor_double(body));
    else if (kind == EVENT_UPDATE_UNIT)
        write_field("unit:s", body, output);
    else if (kind == EVENT_UPDATE_NAME)
        write_field("name:s", body, output);
}

/* The fields that a layout cannot describe, or that perf has words of its own for. */
static void write_special(const struct record *record, struct cursor *body, struct output *output)
{
    switch (record->type) {
    case RECORD_STAT:
        write_stat(body, output);
        break;
    case RECORD_STAT_ROUND:
        write_stat_round(body, output);
        break;
    case RECORD_STAT_CONFIG:
        write_stat_config(body, output);
        break;
    case RECORD_CPU_MAP:
        write_cpu_map(body, output);
        break;
    case RECORD_EVENT_UPDATE:
        write_event_update(record, body, output);
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        output_format(output, "... direction: %s\n",
                      record->misc & PERF_RECORD_MISC_SWITCH_OUT ? "OUT" : "IN");
        break;
    default:
        break;
    }
}

struct dump {
    const struct schema *schema;
    struct output *output;
};

static bool is_all_zeros(struct span bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        if (bytes.bytes[i])
            return false;
    return true;
}

static void write_body(const struct record *record, const struct sample_layout *layout, struct cursor body,
                       struct output *output)
{
    write_fields(layout_of(record), &body, output);
    write_special(record, &body, output);
    if (record->type == PERF_RECORD_READ) {
        struct read_values values = read_values_decode(&body, layout->read_format);
        dump_write_values(&values, output);
    }
    struct span rest = cursor_span(&body, cursor_left(&body));
    if (!is_all_zeros(rest))
        dump_write_bytes("data", rest, output);
    if (body.overrun)
        output_text(output, "... the record is too short for these fields\n");
}

static void write_trailer(const struct record *record, const struct sample_layout *layout,
                          struct output *output)
{
    struct sample id;
    sample_decode_trailer(layout, record, &id);
    output_format(output, "... sample_id: pid %d, tid %d, time %llu, cpu %d, id %llu\n", (i32)id.pid,
                  (i32)id.tid, id.time, (i32)id.cpu, id.id);
}

static void write_side_band(const struct dump *dump, const struct record *record)
{
    const struct sample_layout *layout = schema_layout_of(dump->schema, record);
    struct cursor whole = record_body(record);
    bool is_of_kernel = record->type < RECORD_FIRST_OF_TOOLS;
    size_t trailer_size =
        is_of_kernel && cursor_left(&whole) >= layout->trailer_size ? layout->trailer_size : 0;
    struct cursor body = cursor_split(&whole, cursor_left(&whole) - trailer_size);
    write_body(record, layout, body, dump->output);
    if (trailer_size)
        write_trailer(record, layout, dump->output);
}

static struct error *write_sample(const struct dump *dump, const struct record *record)
{
    struct output *output = dump->output;
    u32 event = schema_event_of(dump->schema, record);
    if (event == NO_ID) {
        output_text(output, "... event: none that the recording describes\n");
        return NULL;
    }
    output_text(output, "... event: ");
    output_escaped(output, dump->schema->list.events.items[event].name);
    output_char(output, '\n');
    struct sample sample = {0};
    TRY(sample_decode(&dump->schema->formats.items[event].layout, record, &sample));
    dump_write_sample(&sample, output);
    return NULL;
}

static struct error *write_record(void *context, const struct record *record)
{
    const struct dump *dump = context;
    struct output *output = dump->output;
    const char *name = record_type_name(record->type);
    output_format(output, "\n0x%llx [%#llx]: PERF_RECORD_%s (type %u, misc %#x)\n", record->offset,
                  record->size, name ? name : "UNKNOWN", record->type, record->misc);
    if (output->errnum)
        return output_finish(output);
    if (record->type == PERF_RECORD_SAMPLE)
        return write_sample(dump, record);
    write_side_band(dump, record);
    return NULL;
}

struct error *dump_write(const struct recording *recording, struct output *output)
{
    struct dump dump = {&recording->schema, output};
    header_write(recording, output);
    FOR_EACH (segment, &recording->segments) {
        if (segment->label) {
            output_text(output, "\n# The offsets from here on are of: ");
            output_escaped(output, segment->label);
            output_char(output, '\n');
        }
        TRY(segment_visit(segment, (struct record_sink){&dump, write_record}));
    }
    header_write_statistics(recording, output);
    return recording_check(recording);
}
