#include "targets.h"

#include "base/isolation.h"
#include "base/threads/parallel.h"
#include "capture/regions/pool.h"
#include "commands.h"
#include "commands/compare/baseline_file.h"
#include "commands/process/child_isolation.h"
#include "events/metrics/formula_parser.h"
#include "events/syntax/parser.h"
#include "events/tables/check.h"
#include "events/tables/reader.h"
#include "perfdata/stat/stat_file.h"
#include "profile/build/parts.h"
#include "profile/code/expression.h"
#include "profile/merge/merger.h"
#include "render/comparison.h"
#include "render/export/export.h"
#include "render/flame/flame_page.h"
#include "render/inspect/dump.h"
#include "render/report/report.h"
#include "render/script/script.h"
#include "render/stat/stat.h"
#include "runtimes/python/lines.h"
#include "store/http.h"
#include "store/rebuild.h"
#include "store/spool.h"
#include "symbols/go/go_table.h"
#include "symbols/jit/map.h"
#include "symbols/kernel/kallsyms.h"
#include "symbols/probing/in_source.h"
#include "symbols/probing/markers.h"
#include "symbols/probing/sealed.h"
#include "symbols/source/address_index.h"
#include "symbols/source/line_table.h"
#include "symbols/source/package_index.h"
#include "symbols/source/range_lists.h"
#include "unwind/rule.h"
#include "views/table/build.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static char *text_of(struct span bytes)
{
    return memory_copy(bytes.size ? bytes.bytes : (const u8 *)"", bytes.size);
}

static void fuzz_events(struct span bytes)
{
    AUTO_FREE char *text = text_of(bytes);
    SCOPED(request_list) events = {0};
    succeeded(request_list_parse(&events, text));
    succeeded(request_list_parse_group(&events, text));
}

static void fuzz_formula(struct span bytes)
{
    AUTO_FREE char *text = text_of(bytes);
    SCOPED(formula) formula = {0};
    /* Half of all inputs are read in the tables' spelling. */
    struct metric_definition definition = {"x", text, .origin = bytes.size % 2 ? "table" : NULL};
    if (succeeded(formula_parse(&formula, &definition, &(struct formula_scope){0})))
        formula_evaluate(&formula, (const double[FORMULA_OPERAND_LIMIT]){1, 0, 2}, NULL);
}

static void read_tables(const char *folder)
{
    SCOPED(table_problems) problems = {0};
    SCOPED(table_set) set = {0};
    succeeded(table_set_search(&set, folder, NULL, &problems));
    SCOPED(id_list) chosen = {0};
    struct cpu_identity cpu = cpu_identity_parse("GenuineIntel-6-F0-1");
    table_set_choose(&set, &cpu, &chosen);
    SCOPED(table_checks) checks = {0};
    table_set_check(&set, &checks);
    FOR_EACH (table, &set) {
        AUTO(table_reader) reader = table_reader_create(table, &problems);
        SCOPED(table_events) events = {0};
        table_reader_find_events(reader, "faults.minor", &events);
    }
}

/* The bytes are at once a mapfile, and each kind of JSON file of each format. */
static void fuzz_tables(struct span bytes)
{
    static const struct {
        const char *path; /* of a folder, if it ends in a slash */
        const char *text; /* NULL for the bytes */
    } files[] = {
        {"arm.json", NULL},
        {"any/", NULL},
        {"any/mapfile.csv", NULL},
        {"fixed/", NULL},
        {"fixed/mapfile.csv", "intel,1,/t.json,core\nintel,1,/t.json,metrics\nperf,1,perf,core\n"},
        {"fixed/t.json", NULL},
        {"fixed/perf/", NULL},
        {"fixed/perf/t.json", NULL},
    };
    char folder[] = "/tmp/cohort-fuzz-XXXXXX";
    AUTO_CLOSE int folder_fd = open(mkdtemp(folder) ? folder : "", O_DIRECTORY | O_CLOEXEC);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *text = files[i].text;
        if (text_ends_with(files[i].path, "/")) {
            mkdirat(folder_fd, files[i].path, 0700);
            continue;
        }
        AUTO_CLOSE int fd = openat(folder_fd, files[i].path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        struct span content = text ? (struct span){(const u8 *)text, strlen(text)} : bytes;
        if (file_write_all(fd, content.bytes, content.size))
            abort();
    }
    read_tables(folder);
    for (size_t i = COUNT_OF(files); i--;)
        unlinkat(folder_fd, files[i].path, text_ends_with(files[i].path, "/") ? AT_REMOVEDIR : 0);
    rmdir(folder);
}

static void fuzz_jit(struct span bytes)
{
    SCOPED(symbol_table) map = {0};
    jit_map_parse(bytes, &map);
    AUTO_FREE struct jit_history history = {0};
    succeeded(jit_history_read(bytes, &history));
    vector_push(&history, (struct jit_piece){.bytes = bytes});
    vector_push(&history, (struct jit_piece){.flags = PIECE_IS_OF_DUMP | PIECE_STARTS_FILE, .bytes = bytes});
    AUTO(jit_code) code = NEW(struct jit_code);
    code->tidies_names = true;
    FOR_EACH (piece, &history)
        succeeded(jit_code_add(code, piece));
    FOR_EACH (load, &code->dumped) {
        const struct jit_load *last = jit_code_before(code, jit_code_moment(code, load->time), load->address);
        jit_line_at(code, last->offset, &(u32){0});
    }
}

static void fuzz_kallsyms(struct span bytes)
{
    SCOPED(symbol_table) table = {0};
    kallsyms_parse(bytes, NULL, &table);
    kallsyms_parse(bytes, "[ext4]", &table);
    symbol_table_finish(&table);
}

static void fuzz_lines(struct span bytes)
{
    SCOPED(line_table) table;
    line_table_init(&table, &(struct line_sections){bytes, bytes, bytes}, 0, "folder");
    FOR_EACH (row, &table.rows) {
        line_table_find(&table, row->address + 1);
        line_table_path(&table, row->file);
    }
}

/* The bytes are a table of Go's, in a file that has nothing else. */
static void fuzz_go(struct span bytes)
{
    enum { TRIES = 64 };
    struct elf_segment segment = {.size = bytes.size};
    struct elf_file file = {.header.e_ident[EI_CLASS] = bytes.size % 4 == 1 ? ELFCLASS32 : ELFCLASS64,
                            .segments = {.items = &segment, .count = 1},
                            .bytes = bytes};
    struct go_table table;
    go_table_init(&table, &file, 0);
    go_table_try_data_start(&table, 0);
    SCOPED(symbol_table) symbols = {0};
    go_table_add_symbols(&table, &symbols);
    AUTO_FREE struct source_calls calls = {0};
    for (size_t i = 0; i < MIN(symbols.count, TRIES); i++) {
        u64 address = symbols.items[i].start + symbols.items[i].size / 2;
        go_table_find_calls(&table, address, true, true, &calls);
        go_table_frame_at(&table, address);
    }
}

/* The bytes are an index of addresses, a package's index, each of its sections, and the lists of ranges of
 * both versions. */
static void fuzz_split(struct span bytes)
{
    enum { FIRST_ID = 16 };
    SCOPED(address_index) index;
    address_index_init(&index, bytes);
    struct split_sections sections = {{bytes, bytes, bytes, bytes, bytes}};
    struct cursor ids = cursor_over(bytes.bytes, bytes.size, 0);
    cursor_take(&ids, FIRST_ID);
    package_index_narrow(bytes, cursor_u64(&ids), &sections);
    for (u16 version = 4; version <= 5; version++) {
        struct range_context context = {version, bytes.size % 2 ? 4 : 8,         1,
                                        bytes,   sections.of[SPLIT_RANGE_LISTS], bytes.size % 7};
        struct range_reader reader = range_reader_at(&context, bytes.size % 3, bytes.size % 5 > 1);
        u64 start;
        u64 end;
        while (range_reader_next(&reader, &start, &end))
            continue;
    }
}

/* `keys` are sort keys that the profile has. */
static void show_profile(struct export_source source, const char *keys, struct output *output)
{
    const struct profile *profile = source.profile;
    SCOPED(text_list) names = {0};
    SCOPED(metric_list) metrics = {0};
    text_list_split(&names, keys, ",");
    metric_list_add_builtins(&metrics);
    struct table_settings settings = {.with_children = true, .metrics = &metrics};
    succeeded(sort_key_list_parse(&settings.keys, &names, (struct recorded_keys){0}));
    SCOPED(weighted_stacks) stacks;
    weighted_stacks_init(&stacks, profile);
    SCOPED(table_list) tables;
    table_list_init(&tables, profile, &stacks, &settings);
    SCOPED(report_layout) layout = {
        .graph = {GRAPH_ABSOLUTE, FROM_THE_ROOT, COLUMN_OVERHEAD, .threshold = 5}};
    vector_push(&layout.columns, (struct column){.kind = COLUMN_METRICS});
    for (size_t key = 0; key < settings.keys.count; key++)
        vector_push(&layout.columns, (struct column){COLUMN_KEY, .key = key});
    report_write_text(&(struct report){&tables, &layout, profile, NULL}, output);
    for (const struct export_format *format = export_formats; format->name && tables.count; format++)
        format->write(&source, output);
    if (tables.count)
        flame_page_write(&(struct flame_page){"", profile, &tables, .notes = &(struct notes){.shown = 0}},
                         output);
}

static struct profile_settings settings_for_all_outputs(u64 first_time, u64 last_time)
{
    struct profile_settings settings = flame_page_profile_settings(first_time, last_time);
    settings.lists_samples = true;
    settings.demangles = true;
    settings.shows_inlined_calls = true;
    return settings;
}

static void report_on(const struct recording *recording, struct binary_set *binaries, struct output *output)
{
    SCOPED(labels) labels = {0};
    feature_labels(recording, &labels);
    struct profile_settings wanted = settings_for_all_outputs(recording->first_time, recording->last_time);
    AUTO(profile) profile = NULL;
    if (succeeded(profile_build(recording, binaries, &wanted, (struct watcher){0}, &profile)))
        show_profile((struct export_source){.profile = profile,
                                            .name = recording->name,
                                            .first_time = recording->first_time,
                                            .last_time = recording->last_time},
                     "comm,tid,dso,sym", output);
}

struct counts {
    struct stat_setup setup;
    struct output *output;
};

static struct error *print_counts(void *context, const struct reading *reading, bool is_final)
{
    struct counts *counts = context;
    SCOPED(metric_list) metrics = {0};
    metric_list_add_builtins(&metrics);
    SCOPED(count_table) table;
    count_table_init(&table, &counts->setup, &metrics, reading, 1);
    stat_print_interval(&(struct stat_printer){.output = counts->output}, &table);
    return NULL;
}

/* Archives are recordings, so this covers them too. */
static void fuzz_recording(struct span bytes)
{
    /* Inputs are small, and would otherwise never be indexed or built in parts. */
    enum { A_FEW_RECORDS = 256 };
    parallel_set_smallest_to_cut(A_FEW_RECORDS);
    isolation_provide(survives_in_child);
    AUTO_CLOSE int fd = memfd_create("recording", MFD_CLOEXEC);
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", fd);
    AUTO(recording) recording = NULL;
    if (file_write_all(fd, bytes.bytes, bytes.size) ||
        !succeeded(recording_open(path, (struct watcher){0}, NULL, &recording)))
        return;
    SCOPED(output) output = {0};
    succeeded(output_open(&output, "/dev/null", OUTPUT_APPEND));
    succeeded(dump_write(recording, &output));
    if (recording_is_of_counts(recording)) {
        struct counts counts = {.output = &output};
        succeeded(stat_file_read(recording, &counts.setup, (struct stat_listener){&counts, print_counts}));
        stat_setup_deinit(&counts.setup);
    }
    /* This machine's own files would only slow it down. */
    AUTO(binary_set) binaries = binary_set_create(
        &(struct symbol_settings){.symfs = "/dev/null", .kallsyms = "/dev/null"}, &recording->binaries);
    report_on(recording, binaries, &output);
    const struct script_style style = {.shows_tasks = true,
                                       .shows_mappings = true,
                                       .shows_switches = true,
                                       .shows_losses = true,
                                       .is_json = bytes.size % 4 == 1};
    succeeded(script_write(&(struct script_request){&style, recording, binaries,
                                                    .naming = {.demangles = true, .with_inlines = true}},
                           &output, NULL));
}

/* The bytes are an ELF file, and also the stack that is unwound by its rules. */
static void fuzz_unwind(struct span bytes)
{
    enum { START = 0x10000, TRIES = 24 };
    AUTO(binary_set) binaries = binary_set_create(&(struct symbol_settings){0}, NULL);
    struct mapping mapping = {.start = START, .end = START + bytes.size};
    struct binary *binary =
        binary_set_add(binaries, &(struct mmap_record){.start = START, .path = "/made/up"}, MAPPED_BY_PROCESS,
                       &mapping.offset);
    mapping.binary = binary->id;
    if (!succeeded(elf_file_open_image("/made/up", text_of(bytes), bytes.size, &binary->file)))
        return;
    SCOPED(address_space) space = {0};
    address_space_map(&space, mapping);
    AUTO(unwinder) unwinder = unwinder_create(binaries);
    binary_load(binary);
    for (size_t i = 0; i < binary->function_starts.count; i++)
        function_size_at(&binary->function_starts, i);
    for (size_t i = 0; i < MIN(binary->symbols.count, TRIES); i++) {
        u64 registers[REGISTER_COUNT];
        for (size_t each = 0; each < REGISTER_COUNT; each++)
            registers[each] = START + (binary->symbols.items[i].start + i) % bytes.size;
        u64 mask = architecture_named(NULL)->sampled;
        struct registers sampled = {
            PERF_SAMPLE_REGS_ABI_64, mask, {(const u8 *)registers, (size_t)__builtin_popcountll(mask)}};
        unwinder_run(unwinder, &space, &(struct sample_tail){.user_registers = sampled, .user_stack = bytes});
    }
}

/* What is read is then judged and shown, with each stored command held against the first. */
static void fuzz_baseline(struct span bytes)
{
    AUTO_CLOSE int fd = memfd_create("baseline", MFD_CLOEXEC);
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", fd);
    SCOPED(baseline) baseline = {0};
    if (file_write_all(fd, bytes.bytes, bytes.size) || !succeeded(baseline_read(path, &baseline)))
        return;
    struct comparison *runs = &baseline.runs;
    runs->confidence = 0.95;
    FOR_EACH (command, &runs->commands)
        command->reference = 0;
    FOR_EACH (quantity, &runs->quantities)
        quantity->base_name = text_copy("any");
    SCOPED(gate) gate = {.limit = 5};
    text_list_add(&gate.names, "any");
    SCOPED(gate_verdict) verdict;
    gate_verdict_init(&verdict, &gate, runs);
    SCOPED(output) output = {0};
    struct comparison_report report = {
        .comparison = runs, .verdict = &verdict, .notes = &(struct notes){.shown = 0}};
    comparison_write_text(&report, &output);
    comparison_write_markdown(&report, &output);
    succeeded(baseline_write(runs, &baseline.circumstances, &output));
}

/* NULL if the bytes are no ELF file. */
static struct binary *load_binary(struct binary_set *binaries, struct span bytes)
{
    u64 offset;
    struct binary *binary =
        binary_set_add(binaries, &(struct mmap_record){.path = "/made/up"}, MAPPED_BY_PROCESS, &offset);
    if (!succeeded(elf_file_open_image("/made/up", text_of(bytes), bytes.size, &binary->file)))
        return NULL;
    binary_load(binary);
    return binary;
}

static void fuzz_inlines(struct span bytes)
{
    enum { TRIES = 16, STEP = 12 };
    AUTO(binary_set) binaries = binary_set_create(&(struct symbol_settings){.symfs = "/dev/null"}, NULL);
    struct binary *binary = load_binary(binaries, bytes);
    if (!binary)
        return;
    AUTO_FREE struct source_calls calls = {0};
    for (size_t i = 0; i < MIN(binary->symbols.count, TRIES); i++)
        for (u64 step = 0; step < 4; step++)
            binary_calls_at(binary, binary->symbols.items[i].start + step * STEP, true, true, &calls);
}

/* The bytes are an ELF file in which places for probes are looked for. */
static void fuzz_probes(struct span bytes)
{
    enum { TRIES = 12 };
    AUTO(binary_set) binaries = binary_set_create(&(struct symbol_settings){.symfs = "/dev/null"}, NULL);
    struct binary *binary = load_binary(binaries, bytes);
    if (!binary)
        return;
    SCOPED(usdt_markers) markers;
    usdt_markers_init(&markers, binary->file);
    SCOPED(text_list) fetches = {0};
    FOR_EACH (marker, &markers)
        usdt_marker_fetch_arguments(marker, binary->file, &fetches);

    SCOPED(body_reader) reader;
    body_reader_init(&reader, binary);
    for (size_t i = 0; i < MIN(binary->symbols.count, TRIES); i++) {
        u64 start = binary->symbols.items[binary->symbols.count - 1 - i].start;
        SCOPED(borders) borders = {0};
        borders_init(&borders, &reader, start, TAIL_CALLS_FOLLOWED);
        function_is_sealed(&reader, start);
    }
    is_program_without_handlers(binary);
    function_is_inlined(binary, "main");
    AUTO_FREE struct address_list addresses = {0};
    find_line(binary, "called.c", 20, &addresses, &(u32){0});
}

/* The bytes are what a program that is measured can write: a Python function's table of lines, and the start
 * of the pool of regions. */
static void fuzz_shared(struct span bytes)
{
    enum { SUMS = 3 };
    python_line_of_unit(bytes, UINT32_MAX - 1, bytes.size);
    AUTO(region_pool) pool = region_pool_create();
    memcpy(pool, bytes.bytes, bytes.size);
    struct slot_copy copy = {.words = (u64[SLOT_FIRST_SUM + SUMS]){0}, .sums = SUMS};
    for (u64 offset = 0; region_pool_copy_next(pool, &offset, &copy);)
        if (strlen(copy.name) > REGION_NAME_LIMIT)
            abort();
    region_pool_copy_at(pool, bytes.size, &copy);
}

static void fuzz_expression(struct span bytes)
{
    AUTO_FREE char *text = text_of(bytes);
    regex_t compiled;
    if (!succeeded(expression_compile(&compiled, text)))
        return;
    (void)regexec(&compiled, "std::vector<int>::push_back(int const&)", 0, NULL, 0);
    regfree(&compiled);
}

static void fuzz_address(struct span bytes)
{
    AUTO_FREE char *text = text_of(bytes);
    SCOPED(address) address;
    succeeded(address_parse(&address, text));
}

static void fuzz_spool(struct span bytes)
{
    SCOPED(upload) upload = {0};
    succeeded(spool_decode(bytes, &upload));
}

/* What the server has yet to say. In the fuzzer, the next function stands in for http_post. */
static struct span replies;

struct error *__wrap_http_post(struct http_client *client, struct http_request request, struct output *reply,
                               long *status);

struct error *__wrap_http_post(struct http_client *client, struct http_request request, struct output *reply,
                               long *status)
{
    static const char between[] = "\n--\n";
    const u8 *end = replies.size ? memmem(replies.bytes, replies.size, between, strlen(between)) : NULL;
    *status = 200;
    if (!end)
        return error_new(ERROR_SERVER_UNREACHABLE, "there are no more replies");
    size_t size = (size_t)(end - replies.bytes);
    output_bytes(reply, replies.bytes, size);
    replies = (struct span){end + strlen(between), replies.size - size - strlen(between)};
    return NULL;
}

/* All the replies to one reading of an address, as by flame. */
static void fuzz_replies(struct span bytes)
{
    replies = bytes;
    AUTO(binary_set) binaries = binary_set_create(&(struct symbol_settings){0}, NULL);
    SCOPED(stored_selection) selection = {0};
    if (!succeeded(stored_selection_init(&selection, "clickhouse://127.0.0.1:1/made-up", &(struct labels){0},
                                         false)) ||
        !selection.batches.count)
        return;
    struct profile_settings wanted = upload_profile_settings();
    wanted.demangles = true;
    wanted.shows_inlined_calls = true;
    wanted.lists_samples = true;
    profile_settings_want(&wanted, DIMENSION_TID);
    AUTO_FREE struct profile **parts = NEW_ARRAY(struct profile *, selection.batches.count);
    if (!succeeded(rebuild_profiles(&selection, binaries, &wanted, parts)))
        return;
    AUTO(merger) merger = merger_create(NULL);
    for (size_t i = 0; i < selection.batches.count; i++) {
        const struct stored_batch *batch = &selection.batches.items[i];
        merger_add(merger, (struct merged_part){parts[i], batch->recordings, .cpu_model = batch->cpu_model});
        profile_destroy(parts[i]);
    }
    SCOPED(notes) notes = {0};
    AUTO(profile) profile = merger_finish(merger, &notes);
    SCOPED(output) output = {0};
    succeeded(output_open(&output, "/dev/null", OUTPUT_APPEND));
    show_profile((struct export_source){.profile = profile, .name = "made-up"}, "comm,dso,sym", &output);
}

const struct fuzz_target fuzz_targets[] = {
    {"recording", fuzz_recording},
    {"events", fuzz_events},
    {"formula", fuzz_formula},
    {"jit", fuzz_jit},
    {"kallsyms", fuzz_kallsyms},
    {"lines", fuzz_lines},
    {"go", fuzz_go},
    {"split", fuzz_split},
    {"unwind", fuzz_unwind},
    {"tables", fuzz_tables},
    {"baseline", fuzz_baseline},
    {"inlines", fuzz_inlines},
    {"address", fuzz_address},
    {"spool", fuzz_spool},
    {"replies", fuzz_replies},
    {"probes", fuzz_probes},
    {"shared", fuzz_shared},
    {"expression", fuzz_expression},
    {"waits", fuzz_waits},
    {"calls", fuzz_calls},
    {"views", fuzz_views},
    {0},
};

const struct fuzz_target *fuzz_target_named(const char *name)
{
    const struct fuzz_target *target = fuzz_targets;
    while (target->name && !text_equal(target->name, name))
        target++;
    return target->name ? target : NULL;
}
