#include "render/inspect/dump.h"

#include "base/io/escape.h"
#include "perfdata/stat/stat_file.h"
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

/* Returns its value, if it is a number. */
static u64 write_field(const char *field, struct cursor *body, struct output *output)
{
    const char *kind = strchr(field, ':') + 1;
    u64 value = *kind == 'h'          ? cursor_u16(body)
                : *kind == 'w'        ? (u64)(i32)cursor_u32(body)
                : strchr("qx", *kind) ? cursor_u64(body)
                                      : 0;
    output_format(output, "... %.*s ", (int)(kind - field), field);
    if (*kind == 's') {
        output_escaped(output, cursor_text(body));
    } else if (strchr("hwqx", *kind)) {
        output_format(output, *kind == 'x' ? "%#llx" : "%lld", value);
    } else {
        struct span bytes = cursor_span(body, strtoul(kind, NULL, 10));
        AUTO_FREE char *text =
            bytes.size == THREAD_MAP_NAME_SIZE ? memory_copy(bytes.bytes, bytes.size) : NULL;
        output_escaped(output, text ? text : "");
        for (size_t i = 0; !text && i < bytes.size; i++)
            output_format(output, "%02x", bytes.bytes[i]);
    }
    output_char(output, '\n');
    return value;
}

static void write_fields(const char *layout, struct cursor *body, struct output *output)
{
    SCOPED(text_list) fields = {0};
    text_list_split(&fields, layout, " ");
    u64 last = 0;
    size_t next = 0;
    for (; next < fields.count && fields.items[next][0] != '*'; next++)
        last = write_field(fields.items[next], body, output);
    for (; next < fields.count && last && cursor_left(body); last--)
        for (size_t i = next + 1; i < fields.count; i++)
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
        u64 term = cursor_u64(body), value = cursor_u64(body);
        if (term < COUNT_OF(values))
            values[term] = value;
    }
    for (size_t i = 0; i < COUNT_OF(order); i++)
        output_format(output, "... %-9s %llu\n", names[order[i]], values[order[i]]);
}

/* Those that a layout cannot describe, or that perf has words of its own for. */
static void write_special(const struct record *record, struct cursor *body, struct output *output)
{
    if (record->type == RECORD_STAT) {
        struct stat_record stat = stat_record_decode(body);
        output_format(output, "... id %llu, cpu %d, thread %d\n... value %llu, enabled %llu, running %llu\n",
                      stat.id, stat.cpu, stat.thread, stat.count.value, stat.count.enabled,
                      stat.count.running);
    } else if (record->type == RECORD_STAT_ROUND) {
        u64 type = cursor_u64(body);
        output_format(output, "... time %llu, type %s\n", cursor_u64(body),
                      type == STAT_ROUND_FINAL ? "FINAL" : "INTERVAL");
    } else if (record->type == RECORD_STAT_CONFIG) {
        write_stat_config(body, output);
    } else if (record->type == RECORD_CPU_MAP) {
        SCOPED(id_list) cpus = {0};
        cpu_map_decode(body, &cpus);
        AUTO_FREE char *text =
            cpus.count == 1 && cpus.items[0] == NO_ID ? text_copy("-1") : cpu_list_format(&cpus);
        output_format(output, "... cpus: %s\n", text);
    } else if (record->type == RECORD_EVENT_UPDATE && !body->overrun) {
        u64 kind = load_u64(record->bytes + RECORD_HEADER_SIZE);
        if (kind == EVENT_UPDATE_SCALE)
            output_format(output, "... scale: %g\n", cursor_double(body));
        else if (kind == EVENT_UPDATE_UNIT || kind == EVENT_UPDATE_NAME)
            write_field(kind == EVENT_UPDATE_UNIT ? "unit:s" : "name:s", body, output);
    } else if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
        output_format(output, "... direction: %s\n",
                      record->misc & PERF_RECORD_MISC_SWITCH_OUT ? "OUT" : "IN");
    }
}

struct dump {
    const struct schema *schema;
    struct output *output;
};

static struct error *write_other(const struct dump *dump, const struct record *record)
{
    const struct sample_layout *layout = schema_layout_of(dump->schema, record);
    struct cursor whole = record_body(record);
    size_t trailer = record->type < RECORD_FIRST_OF_TOOLS && cursor_left(&whole) >= layout->trailer_size
                         ? layout->trailer_size
                         : 0;
    struct cursor body = cursor_split(&whole, cursor_left(&whole) - trailer);
    write_fields(layout_of(record), &body, dump->output);
    write_special(record, &body, dump->output);
    if (record->type == PERF_RECORD_READ) {
        struct read_values values = read_values_decode(&body, layout->read_format);
        dump_write_values(&values, dump->output);
    }
    struct span rest = cursor_span(&body, cursor_left(&body));
    if (rest.size && (rest.bytes[0] || memcmp(rest.bytes, rest.bytes + 1, rest.size - 1) != 0))
        dump_write_bytes("data", rest, dump->output);
    if (body.overrun)
        output_text(dump->output, "... the record is too short for these fields\n");
    if (trailer) {
        struct sample id;
        sample_decode_trailer(layout, record, &id);
        output_format(dump->output, "... sample_id: pid %d, tid %d, time %llu, cpu %d, id %llu\n",
                      (i32)id.pid, (i32)id.tid, id.time, (i32)id.cpu, id.id);
    }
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
    if (record->type != PERF_RECORD_SAMPLE)
        return write_other(dump, record);

    u32 event = schema_event_of(dump->schema, record);
    output_text(output, "... event: ");
    output_escaped(output, event == NO_ID ? "none that the recording describes"
                                          : dump->schema->list.events.items[event].name);
    output_char(output, '\n');
    struct sample sample = {0};
    if (event != NO_ID)
        TRY(sample_decode(&dump->schema->formats.items[event].layout, record, &sample));
    dump_write_sample(&sample, output);
    return NULL;
}

struct error *dump_write(const struct recording *recording, struct output *output)
{
    header_write(recording, output);
    FOR_EACH (segment, &recording->segments) {
        if (segment->label) {
            output_text(output, "\n# The offsets from here on are of: ");
            output_escaped(output, segment->label);
            output_char(output, '\n');
        }
        TRY(segment_visit(segment,
                          (struct record_sink){&(struct dump){&recording->schema, output}, write_record}));
    }
    header_write_statistics(recording, output);
    return recording_check(recording);
}
