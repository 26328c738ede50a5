#include "support/samples.h"

#include "base/containers/string_table.h"
#include "base/io/file.h"
#include "commands/help/help.h"
#include "support/recordings.h"
#include "support/test.h"

#include <elf.h>
#include <sys/mman.h>

enum { PID = 100, CODE_START = 0x10000, FUNCTION_SIZE = 0x100, CODE_SIZE = 1 << 20 };

#define FIELDS (MADE_UP_FIELDS | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN)

/* Functions are those of a JIT compiler: its map names them, and its dump holds their code. */
struct samples {
    struct schema schema;
    struct output records;
    struct string_table functions;
    struct output jit_dump;
    u64 time;
    u64 totals[MOST_MEMBERS];
    struct output shown;
};

static const struct sample_layout *layout_of(const struct samples *samples)
{
    return &samples->schema.formats.items[0].layout;
}

static void add_mapping(struct samples *samples, const char *path, u64 start)
{
    struct mmap_record mmap = {
        .pid = PID, .tid = PID, .start = start, .length = CODE_SIZE, .protection = PROT_EXEC, .path = path};
    encode_mmap(&samples->records, layout_of(samples), &mmap, PERF_RECORD_MISC_USER);
}

struct samples *samples_create(const char *events)
{
    SCOPED(event_list) list = {0};
    made_up_events(&list, events);
    bool is_leader_sampled = text_ends_with(events, ":S");
    FOR_EACH (event, &list.events) {
        event->attr.sample_type = FIELDS | (is_leader_sampled ? PERF_SAMPLE_READ : 0);
        event->attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED |
                                  PERF_FORMAT_TOTAL_TIME_RUNNING;
        event->attr.sample_period = 1;
        event->attr.sample_id_all = 1;
    }
    struct samples *samples = NEW(struct samples);
    samples->time = NS_PER_SECOND - NS_PER_US;
    assert_ok(schema_init_from(&samples->schema, &list));
    for (u32 event = 0; event < list.events.count; event++)
        schema_add_id(&samples->schema, event, event + 1);
    encode_comm(&samples->records, layout_of(samples), &(struct comm_record){PID, PID, "app", false});
    add_mapping(samples, "//anon", CODE_START);
    return samples;
}

void samples_destroy(struct samples *samples)
{
    schema_deinit(&samples->schema);
    output_deinit(&samples->records);
    string_table_deinit(&samples->functions);
    output_deinit(&samples->jit_dump);
    output_deinit(&samples->shown);
    free(samples);
}

static u64 start_of(struct samples *samples, const char *function)
{
    return CODE_START + (u64)string_table_intern(&samples->functions, function) * FUNCTION_SIZE;
}

static u64 address_of(struct samples *samples, char *frame)
{
    char *plus = strchr(frame, '+');
    u64 offset = 0;
    if (plus) {
        *plus = '\0';
        assert_ok(text_to_u64(plus + 1, &offset));
    }
    return start_of(samples, frame) + offset;
}

static void put_totals(struct samples *samples, const struct told_sample *sample)
{
    size_t count = schema_event_count(&samples->schema);
    assert_in_range(count, 1, MOST_MEMBERS);
    const u64 head[] = {count, samples->time, samples->time};
    output_bytes(&samples->records, head, sizeof head);
    for (size_t i = 0; i < count; i++) {
        samples->totals[i] += sample->members[i];
        put_u64(&samples->records, samples->totals[i]);
        put_u64(&samples->records, i + 1);
    }
}

void samples_tell(struct samples *samples, struct told_sample sample)
{
    SCOPED(text_list) frames = {0};
    text_list_split(&frames, sample.stack, ";");
    AUTO_VECTOR(u64) chain = {0};
    vector_push(&chain, PERF_CONTEXT_USER);
    for (size_t i = frames.count; i--;)
        vector_push(&chain, address_of(samples, frames.items[i]));

    struct output *records = &samples->records;
    for (u32 i = 0; i < MAX(sample.times, 1); i++) {
        samples->time += NS_PER_US;
        size_t start = record_begin(records, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
        put_u64(records, sample.event + 1);
        put_u64(records, chain.items[1]);
        put_u32(records, PID);
        put_u32(records, sample.tid ? sample.tid : PID);
        put_u64(records, samples->time);
        put_u64(records, sample.address);
        put_u64(records, sample.cpu);
        put_u64(records, MAX(sample.period, 1));
        if (layout_of(samples)->fields & PERF_SAMPLE_READ)
            put_totals(samples, &sample);
        put_u64(records, chain.count);
        output_bytes(records, chain.items, chain.count * sizeof *chain.items);
        record_end(records, start);
    }
}

static void end_record(struct samples *samples, size_t start, u32 tid)
{
    samples->time += NS_PER_US;
    record_end_with_id(&samples->records, start, layout_of(samples),
                       &(struct sample){.id = 1, .pid = PID, .tid = tid, .time = samples->time});
}

void samples_name_thread(struct samples *samples, u32 tid, const char *name)
{
    size_t start = record_begin(&samples->records, PERF_RECORD_COMM, 0);
    put_u32(&samples->records, PID);
    put_u32(&samples->records, tid);
    put_text(&samples->records, name, sizeof(u64));
    end_record(samples, start, tid);
}

void samples_lose(struct samples *samples, u64 count)
{
    size_t start = record_begin(&samples->records, PERF_RECORD_LOST, 0);
    put_u64(&samples->records, 1);
    put_u64(&samples->records, count);
    end_record(samples, start, PID);
}

void samples_rename_events(struct samples *samples, const char *names)
{
    SCOPED(text_list) each = {0};
    text_list_split(&each, names, " ");
    assert_int_equal(each.count, schema_event_count(&samples->schema));
    for (size_t i = 0; i < each.count; i++)
        text_replace(&samples->schema.list.events.items[i].name, each.items[i]);
}

struct perf_event_attr *samples_attr(struct samples *samples, u32 event)
{
    return &samples->schema.list.events.items[event].attr;
}

void samples_count(struct samples *samples, u32 event, struct count count)
{
    size_t start = record_begin(&samples->records, PERF_RECORD_READ, 0);
    const u64 body[] = {TASK_OF_TOTALS, 1, count.enabled, count.running, count.value, event + 1};
    output_bytes(&samples->records, body, sizeof body);
    end_record(samples, start, NO_ID);
}

void samples_give_code(struct samples *samples, const char *function, const void *code, size_t size)
{
    enum { MAGIC = 0x4a695444, HEADER_SIZE = 40, CODE_LOAD = 0, LOAD_SIZE = 56 };
    struct output *dump = &samples->jit_dump;
    if (!dump->size) {
        const u32 header[HEADER_SIZE / sizeof(u32)] = {MAGIC, 1, HEADER_SIZE, EM_X86_64, 0, PID};
        output_bytes(dump, header, sizeof header);
        add_mapping(samples, "/jit-100.dump", CODE_START + CODE_SIZE);
    }
    u64 start = start_of(samples, function);
    put_u32(dump, CODE_LOAD);
    put_u32(dump, (u32)(LOAD_SIZE + strlen(function) + 1 + size));
    const u64 load[] = {0, (u64)PID << 32 | PID, start, start, size, start};
    output_bytes(dump, load, sizeof load);
    put_text(dump, function, 1);
    output_bytes(dump, code, size);
}

static void write_jit_files(struct samples *samples)
{
    SCOPED(output) map = {0};
    for (u32 i = 0; i < samples->functions.count; i++) {
        const char *name = string_table_text(&samples->functions, i);
        output_format(&map, "%llx %x %s\n", start_of(samples, name), FUNCTION_SIZE, name);
    }
    scratch_write("root/tmp/perf-100.map", output_peek(&map), map.size);
    scratch_write("root/jit-100.dump", output_peek(&samples->jit_dump), samples->jit_dump.size);
}

const char *samples_write(struct samples *samples, const char **symfs)
{
    write_jit_files(samples);
    *symfs = scratch_path("root");
    return made_up_recording(&samples->schema, &samples->records, false, 0);
}

static void run_command(char **words)
{
    const struct command *command = NULL;
    assert_ok(command_find(&words, &command));
    AUTO_FREE void *settings = memory_copy(command->defaults, command->settings_size);
    struct invocation invocation = {.command_line = words};
    assert_ok(options_parse(command->options, words, false, settings, &invocation.operands));
    assert_ok(command->run(settings, &invocation));
    command->settings_deinit(settings);
    notes_deinit(&invocation.notes);
    operands_deinit(&invocation.operands);
}

static const char *show(struct samples *samples, const char *command_line, bool with_comments)
{
    const char *symfs;
    const char *recording = samples_write(samples, &symfs);
    const char *result = scratch_path("shown");
    const char *more[] = {"-i", recording, "--symfs", symfs, "-o", result};
    SCOPED(text_list) words = {0};
    text_list_split(&words, command_line, " ");
    for (size_t i = 0; i < COUNT_OF(more); i++)
        text_list_add(&words, more[i]);
    vector_push(&words, NULL);
    run_command(words.items);

    AUTO_FREE char *text = NULL;
    assert_ok(file_read(result, &text, NULL));
    SCOPED(text_list) lines = {0};
    text_list_split(&lines, text, "\n");
    samples->shown.size = 0;
    FOR_EACH (line, &lines) {
        SCOPED(text_list) parts = {0};
        text_list_split(&parts, *line, " ");
        AUTO_FREE char *squeezed = text_list_join(&parts, " ");
        if (with_comments || *squeezed != '#')
            output_format(&samples->shown, "%s\n", squeezed);
    }
    return output_peek(&samples->shown);
}

const char *samples_show(struct samples *samples, const char *command_line)
{
    return show(samples, command_line, true);
}

const char *samples_rows(struct samples *samples, const char *command_line)
{
    return show(samples, command_line, false);
}
