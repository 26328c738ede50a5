/* The shortcuts of profile/build change no figure: rounding to functions, landmarks, folding chains that
 * loop, the fast path of a flat profile, and cutting into parts. Each seed makes a recording, and adds up the
 * truth from the names that it chose. */
#include "base/threads/parallel.h"
#include "profile/build/parts.h"
#include "support/recordings.h"
#include "support/test.h"
#include "views/table/build.h"

#include <elf.h>
#include <stdio.h>
#include <sys/mman.h>

/* Periods by name. */

struct tally {
    struct string_table names;
    VECTOR(u64) periods;
};

static void tally_deinit(struct tally *tally)
{
    string_table_deinit(&tally->names);
    vector_deinit(&tally->periods);
}

static void tally_add(struct tally *tally, const char *name, u64 period)
{
    if (!period)
        return;
    u32 id = string_table_intern(&tally->names, name);
    vector_cover(&tally->periods, id);
    tally->periods.items[id] += period;
}

static void assert_same_tally(const struct tally *found, const struct tally *truth, const char *what)
{
    assert_true(truth->names.count > 0);
    for (u32 id = 0; id < truth->names.count; id++) {
        const char *name = string_table_text(&truth->names, id);
        u32 place = string_table_find(&found->names, name);
        u64 period = place < found->periods.count ? found->periods.items[place] : 0;
        if (period != truth->periods.items[id])
            fail_msg("%s: %s has %llu, and should have %llu", what, name, period, truth->periods.items[id]);
    }
    assert_int_equal(found->names.count, truth->names.count);
}

/* A row is named "PID BINARY FUNCTION", and a stack by its rows, innermost first. */
struct figures {
    struct tally self;
    struct tally children;
    struct tally stacks;
};

static void figures_deinit(struct figures *figures)
{
    tally_deinit(&figures->self);
    tally_deinit(&figures->children);
    tally_deinit(&figures->stacks);
}

/* Code. Its functions are of any size, so that some share a slot of the rounder, and some have gaps. */

enum { CODE_SIZE = 4096, FIRST_PID = 100, LARGEST_FUNCTION = 300 };

enum code_id { LIBRARY_A, LIBRARY_B, JIT_CODE, KERNEL_CODE, CODE_COUNT };

#define KERNEL_START 0xffffffff81000000ULL

struct made_function {
    u64 start;
    u64 size;
    char name[8];
};

struct code {
    VECTOR_OF(struct made_function);
};

/* The kernel's symbols have no sizes, and so no gaps. */
static void make_code(struct code *code, enum code_id id, u64 *seed)
{
    for (u64 start = 0; start < CODE_SIZE;) {
        u64 size = 1 + random_below(seed, random_below(seed, 2) ? LARGEST_FUNCTION : 16);
        struct made_function function = {start, MIN(size, CODE_SIZE - start), "main"};
        if (code->count)
            snprintf(function.name, sizeof function.name, "%c%u", 'a' + id, (u8)code->count);
        if (!code->count || id == KERNEL_CODE || random_below(seed, 8))
            vector_push(code, function);
        start += size;
    }
}

static const char *function_at(const struct code *code, u64 offset)
{
    FOR_EACH (function, code)
        if (offset - function->start < function->size)
            return function->name;
    return NULL;
}

struct elf_headers {
    Elf64_Ehdr file;
    Elf64_Phdr segment;
    Elf64_Shdr sections[3];
};

/* Its one segment is the first CODE_SIZE bytes. The symbols and their names follow. */
static void write_library(const char *path, const struct code *code)
{
    enum { SYMBOLS = 1, NAMES = 2, LINKED_AT = 0x7000 };
    SCOPED(output) names = {0};
    SCOPED(output) symbols = {0};
    output_char(&names, '\0');
    FOR_EACH (function, code) {
        Elf64_Sym symbol = {.st_name = (u32)names.size,
                            .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                            .st_shndx = SYMBOLS,
                            .st_value = LINKED_AT + function->start,
                            .st_size = function->size};
        output_bytes(&symbols, &symbol, sizeof symbol);
        put_text(&names, function->name, 1);
    }
    struct elf_headers headers = {
        .file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                 .e_type = ET_DYN,
                 .e_version = EV_CURRENT,
                 .e_phoff = offsetof(struct elf_headers, segment),
                 .e_shoff = offsetof(struct elf_headers, sections),
                 .e_ehsize = sizeof(Elf64_Ehdr),
                 .e_phentsize = sizeof(Elf64_Phdr),
                 .e_phnum = 1,
                 .e_shentsize = sizeof(Elf64_Shdr),
                 .e_shnum = COUNT_OF(headers.sections)},
        .segment = {.p_type = PT_LOAD, .p_flags = PF_X, .p_vaddr = LINKED_AT, .p_filesz = CODE_SIZE},
        .sections[SYMBOLS] = {.sh_type = SHT_SYMTAB,
                              .sh_offset = CODE_SIZE,
                              .sh_size = symbols.size,
                              .sh_link = NAMES,
                              .sh_entsize = sizeof(Elf64_Sym)},
        .sections[NAMES] = {.sh_type = SHT_STRTAB,
                            .sh_offset = CODE_SIZE + symbols.size,
                            .sh_size = names.size},
    };
    SCOPED(output) file = {0};
    output_bytes(&file, &headers, sizeof headers);
    while (file.size < CODE_SIZE)
        output_char(&file, '\0');
    output_bytes(&file, symbols.bytes, symbols.size);
    output_bytes(&file, names.bytes, names.size);
    scratch_write(path, file.bytes, file.size);
}

/* A process has a place for each kind of user code, and the libraries may be mapped at either of theirs. */
static u64 start_of_place(u64 place)
{
    return 0x400000 + place * 0x10000;
}

static void write_symbol_files(const struct code *codes)
{
    write_library("root/liba.so", &codes[LIBRARY_A]);
    write_library("root/libb.so", &codes[LIBRARY_B]);
    SCOPED(output) map = {0};
    FOR_EACH (function, &codes[JIT_CODE])
        output_format(&map, "%llx %llx %s\n", start_of_place(JIT_CODE) + function->start, function->size,
                      function->name);
    scratch_write_text("root/tmp/perf-100.map", output_peek(&map));
    SCOPED(output) kallsyms = {0};
    FOR_EACH (function, &codes[KERNEL_CODE])
        output_format(&kallsyms, "%llx T %s\n", KERNEL_START + function->start, function->name);
    scratch_write_text("kallsyms", output_peek(&kallsyms));
}

/* A run: processes that fork and map libraries anew, and threads whose stacks wander. */

enum { MOST_PROCESSES = 6, THREADS_EACH = 3, DEEPEST = 100, STEPS = 1500 };

struct addresses {
    VECTOR_OF(u64);
};

struct made_process {
    enum code_id mapped[KERNEL_CODE];      /* by place */
    struct addresses stacks[THREADS_EACH]; /* outermost first */
};

struct run {
    u64 seed;
    struct code codes[CODE_COUNT];
    struct made_process processes[MOST_PROCESSES];
    u32 process_count;
    u64 time;
    struct schema schema;
    struct output records;
    struct figures truth;
};

static void run_deinit(struct run *run)
{
    for (size_t i = 0; i < CODE_COUNT; i++)
        vector_deinit(&run->codes[i]);
    for (size_t i = 0; i < MOST_PROCESSES; i++)
        for (size_t thread = 0; thread < THREADS_EACH; thread++)
            vector_deinit(&run->processes[i].stacks[thread]);
    schema_deinit(&run->schema);
    output_deinit(&run->records);
    figures_deinit(&run->truth);
}

static u32 pick(struct run *run, u64 limit)
{
    return (u32)random_below(&run->seed, limit);
}

/* No record introduces a thread but the first of each process, as when records have been lost. */
static u32 tid_of(u32 process, u32 thread)
{
    return FIRST_PID + process * THREADS_EACH + thread;
}

static void map_code(struct run *run, u32 process, u32 place, enum code_id code)
{
    static const char *const paths[] = {"/liba.so", "/libb.so", "//anon"};
    struct mmap_record mmap = {.pid = tid_of(process, 0),
                               .tid = tid_of(process, 0),
                               .start = start_of_place(place),
                               .length = CODE_SIZE,
                               .protection = PROT_EXEC,
                               .path = paths[code]};
    encode_mmap_at(&run->records, &run->schema.formats.items[0].layout, &mmap, PERF_RECORD_MISC_USER,
                   ++run->time);
    run->processes[process].mapped[place] = code;
}

static void fork_process(struct run *run, u32 parent, u32 thread)
{
    u32 child = run->process_count++;
    struct task_record fork = {.pid = tid_of(child, 0),
                               .parent_pid = tid_of(parent, 0),
                               .tid = tid_of(child, 0),
                               .parent_tid = tid_of(parent, thread),
                               .time = ++run->time};
    encode_fork(&run->records, &run->schema.formats.items[0].layout, &fork, 0);
    memcpy(run->processes[child].mapped, run->processes[parent].mapped, sizeof run->processes[child].mapped);
}

/* Callers are among a few addresses, so that stacks meet again and functions recurse. */
static u64 pick_caller(struct run *run)
{
    enum { CALL_SITES = 8 };
    u64 start = start_of_place(pick(run, KERNEL_CODE));
    return start + (u64)pick(run, CALL_SITES) * (CODE_SIZE / CALL_SITES);
}

/* What a chain yields in code without frame pointers: any address, mapped or not. */
static u64 pick_rubbish(struct run *run)
{
    u64 start = start_of_place(pick(run, KERNEL_CODE));
    return start + pick(run, 2 * CODE_SIZE);
}

/* It often stays as it is, as when a sample in a system call is followed by one where that returns. */
static void wander(struct run *run, struct addresses *stack)
{
    enum { FEW = 4, MANY = 40 };
    if (stack->count && !pick(run, 3))
        return;
    size_t returns = pick(run, pick(run, 10) ? FEW : DEEPEST);
    stack->count -= MIN(returns, stack->count);
    bool is_broken = !pick(run, 20);
    size_t calls = pick(run, is_broken || !pick(run, 20) ? MANY : FEW);
    for (size_t i = 0; (i < calls && stack->count < DEEPEST) || !stack->count; i++)
        vector_push(stack, is_broken ? pick_rubbish(run) : pick_caller(run));
}

static void write_row_name(const struct run *run, u32 process, u64 address, struct output *name)
{
    static const char *const binaries[] = {"liba.so", "libb.so", "[JIT] tid 100", "[kernel.kallsyms]"};
    enum code_id code = KERNEL_CODE;
    u64 offset = address - KERNEL_START;
    if (address < KERNEL_START) {
        u64 place = (address - start_of_place(0)) / (start_of_place(1) - start_of_place(0));
        code = run->processes[process].mapped[place];
        offset = address - start_of_place(place);
    }
    const char *function = function_at(&run->codes[code], offset);
    bool is_mapped = offset < CODE_SIZE;
    output_format(name, "%u %s ", tid_of(process, 0), is_mapped ? binaries[code] : "[unknown]");
    if (function)
        output_text(name, function);
    else
        output_format(name, "0x%016llx", is_mapped && code != JIT_CODE ? offset : address);
}

static void add_to_truth(struct run *run, u32 process, const struct addresses *chain, u64 period)
{
    SCOPED(string_table) rows = {0};
    SCOPED(output) stack = {0};
    FOR_EACH (address, chain) {
        if (*address >= PERF_CONTEXT_MAX)
            continue;
        size_t start = stack.size;
        write_row_name(run, process, *address, &stack);
        string_table_intern(&rows, output_peek(&stack) + start);
        bool is_innermost = start == 0;
        if (is_innermost)
            tally_add(&run->truth.self, output_peek(&stack), period);
        output_char(&stack, ';');
    }
    FOR_EACH (row, &rows)
        tally_add(&run->truth.children, row->bytes, period);
    tally_add(&run->truth.stacks, output_peek(&stack), period);
}

/* The sample is in the kernel, or in the last function of the stack, or in a function that this calls. Some
 * chains then go round a loop of false frame pointers until the kernel stops. */
static void make_chain(struct run *run, const struct addresses *stack, struct addresses *chain)
{
    enum { LONGEST_LOOP = 5 };
    size_t kernel_frames = pick(run, 4) ? 0 : 1 + pick(run, 3);
    if (kernel_frames)
        vector_push(chain, PERF_CONTEXT_KERNEL);
    for (size_t i = 0; i < kernel_frames; i++)
        vector_push(chain, KERNEL_START + pick(run, CODE_SIZE));
    vector_push(chain, PERF_CONTEXT_USER);
    size_t markers = chain->count - kernel_frames;
    if (!kernel_frames && pick(run, 2))
        vector_push(chain, pick_rubbish(run));
    for (size_t i = stack->count; i--;)
        vector_push(chain, stack->items[i]);
    if (pick(run, 15))
        return;
    size_t loop = 1 + pick(run, MIN(stack->count, LONGEST_LOOP));
    for (size_t i = 0; chain->count - markers < KERNEL_CHAIN_LIMIT; i++)
        vector_push(chain, stack->items[i % loop]);
}

static void take_sample(struct run *run, u32 process, u32 thread)
{
    struct addresses *stack = &run->processes[process].stacks[thread];
    wander(run, stack);
    AUTO_FREE struct addresses chain = {0};
    make_chain(run, stack, &chain);
    bool is_in_kernel = chain.items[0] == PERF_CONTEXT_KERNEL;
    struct sample sample = {.id = 1,
                            .ip = chain.items[1],
                            .pid = tid_of(process, 0),
                            .tid = tid_of(process, thread),
                            .time = ++run->time,
                            .period = 1 + pick(run, 1000),
                            .cpu_mode = is_in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER};
    made_up_sample(&run->records, &sample, chain.items, chain.count);
    add_to_truth(run, process, &chain, sample.period);
}

static void run_init(struct run *run, u64 seed)
{
    *run = (struct run){.seed = seed, .process_count = 1};
    for (enum code_id id = 0; id < CODE_COUNT; id++)
        make_code(&run->codes[id], id, &run->seed);
    write_symbol_files(run->codes);
    made_up_schema(&run->schema, MADE_UP_FIELDS | PERF_SAMPLE_CALLCHAIN);
    run->schema.list.events.items[0].attr.sample_period = 1;
    struct mmap_record kernel = {
        .pid = NO_ID, .start = KERNEL_START, .length = CODE_SIZE, .path = "[kernel.kallsyms]"};
    encode_mmap(&run->records, &run->schema.formats.items[0].layout, &kernel, PERF_RECORD_MISC_KERNEL);
    for (enum code_id id = 0; id < KERNEL_CODE; id++)
        map_code(run, 0, id, id);

    for (size_t step = 0; step < STEPS; step++) {
        u32 process = pick(run, run->process_count);
        u32 thread = pick(run, THREADS_EACH);
        take_sample(run, process, thread);
        if (!pick(run, STEPS / MOST_PROCESSES) && run->process_count < MOST_PROCESSES)
            fork_process(run, process, thread);
        u32 place = pick(run, JIT_CODE);
        if (!pick(run, 100))
            map_code(run, process, place, pick(run, JIT_CODE));
    }
}

/* What a profile says. */

static void read_rows(const struct profile *profile, struct figures *figures)
{
    enum { PID, BINARY, FUNCTION };
    const struct profile_settings *built = profile_settings(profile);
    struct table_settings settings = {.with_children = built->stacks == STACKS_KEPT};
    for (size_t i = 0; i < built->dimensions.count; i++)
        sort_key_list_add(&settings.keys, built->dimensions.items[i]);
    SCOPED(table_list) tables;
    table_list_init_flat(&tables, profile, &settings);
    const struct table *table = &tables.items[0];
    FOR_EACH (row, &table->rows) {
        AUTO_FREE char *name = text_format("%llu %s %s", row->values[PID], table_text(table, row, BINARY),
                                           table_text(table, row, FUNCTION));
        tally_add(&figures->self, name, row->self[0].period);
        tally_add(&figures->children, name, row_weights(row)[0].period);
    }
}

static void read_stacks(const struct profile *profile, struct figures *figures)
{
    const struct code_table *code = profile_code(profile);
    const struct stack_node *nodes = profile_stacks(profile)->items;
    FOR_EACH (entry, profile_entries(profile)) {
        u64 pid = profile_context_value(profile, entry->context, DIMENSION_PID);
        SCOPED(output) stack = {0};
        for (u32 node = entry->stack; is_stack_node(node); node = nodes[node].caller)
            output_format(&stack, "%llu %s %s;", pid, code_binary_at(code, nodes[node].item)->name,
                          code_function(code, code_function_at(code, nodes[node].item))->name);
        tally_add(&figures->stacks, output_peek(&stack), entry->weight.period);
    }
}

/* A way to build a profile is a set of these. */
enum { ROUNDED = 1 << 0, FOLDED = 1 << 1, FLAT = 1 << 2, IN_PARTS = 1 << 3, WAY_COUNT = 1 << 4 };

static struct profile *build(const struct recording *recording, struct binary_set *binaries, unsigned way)
{
    struct profile_settings settings = {.stacks = way & FLAT ? STACKS_JUDGED : STACKS_KEPT,
                                        .shows_only_functions = way & ROUNDED,
                                        .shows_no_call_trees = way & FOLDED};
    profile_settings_want(&settings, DIMENSION_PID);
    profile_settings_want(&settings, DIMENSION_DSO);
    profile_settings_want(&settings, DIMENSION_SYMBOL);
    assert_int_equal(setenv("COHORT_THREADS", way & IN_PARTS ? "7" : "1", true), 0);
    struct profile *profile = NULL;
    assert_ok(profile_build(recording, binaries, &settings, (struct watcher){0}, &profile));
    return profile;
}

/* So that the test does not pass because a shortcut was never taken. */
static void assert_shortcuts_taken(const struct profile *profile, const struct profile *plain, unsigned way)
{
    if (way == ROUNDED)
        assert_true(profile_sums(profile)->locations.count < profile_sums(plain)->locations.count);
    if (way == FOLDED)
        assert_true(profile_stacks(profile)->count < profile_stacks(plain)->count);
    if (way == IN_PARTS)
        assert_true(profile_sums(profile)->tree_ends.count > 1);
}

static void check_run(u64 seed)
{
    SCOPED(run) run;
    run_init(&run, seed);
    AUTO(recording) recording = NULL;
    assert_ok(recording_open(made_up_recording(&run.schema, &run.records, false, 0), (struct watcher){0},
                             NULL, &recording));
    struct symbol_settings symbols = {.symfs = scratch_path("root"), .kallsyms = scratch_path("kallsyms")};
    AUTO(binary_set) binaries = binary_set_create(&symbols, &recording->binaries);
    AUTO(profile) plain = build(recording, binaries, 0);
    struct stack_health plain_health = profile_stack_health(plain);
    assert_true(plain_health.samples[STACK_TOO_DEEP] > 0);

    for (unsigned way = 0; way < WAY_COUNT; way++) {
        AUTO_FREE char *what = text_format("seed %llu, way %u", seed, way);
        AUTO(profile) profile = build(recording, binaries, way);
        assert_shortcuts_taken(profile, plain, way);
        SCOPED(figures) found = {0};
        read_rows(profile, &found);
        assert_same_tally(&found.self, &run.truth.self, what);
        if (!(way & FLAT))
            assert_same_tally(&found.children, &run.truth.children, what);
        if (!(way & (FLAT | FOLDED))) {
            read_stacks(profile, &found);
            assert_same_tally(&found.stacks, &run.truth.stacks, what);
        }
        struct stack_health health = profile_stack_health(profile);
        assert_memory_equal(&health, &plain_health, sizeof health);
    }
}

TEST(every_way_to_build_a_profile_gives_the_true_figures)
{
    enum { SEEDS = 4, SMALL = 1024 };
    parallel_set_smallest_to_cut(SMALL);
    for (u64 seed = 1; seed <= SEEDS; seed++)
        check_run(seed);
}
