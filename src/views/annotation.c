#include "views/annotation.h"

#include "base/containers/sort.h"
#include "profile/code/symbolizer.h"
#include "symbols/code/code.h"
#include "symbols/demangle.h"
#include "symbols/interpreted.h"
#include "symbols/source/source.h"

/* The function that holds an address: its symbol, or one with no name that the unwind tables give. Its size
 * is 0 if there is neither. */
static struct symbol extent_holding(const struct binary *binary, u64 address)
{
    const struct symbol *symbol = binary_symbol_holding(binary, address);
    return symbol ? *symbol : binary_unnamed_function_holding(binary, address);
}

/* A binary from a database has only names. */
static bool has_function_at(const struct binary *binary, u64 address)
{
    if (binary->named_code)
        return false;
    return binary_symbol_holding(binary, address) || binary_unnamed_function_holding(binary, address).size;
}

static bool extents_are_same(struct symbol one, struct symbol other)
{
    return one.start == other.start && one.size == other.size;
}

static void *allocate(struct annotation *annotation, size_t size)
{
    return arena_zeroed(&annotation->storage, size);
}

static const char *keep(struct annotation *annotation, const char *text)
{
    return arena_copy(&annotation->storage, text, strlen(text));
}

static const char *keep_name(struct annotation *annotation, const char *name)
{
    AUTO_FREE char *readable =
        annotation->table->code->naming.demangles ? binary_demangle(annotation->binary, name) : NULL;
    return keep(annotation, readable ? readable : name);
}

static void add_target_name(const struct annotation *annotation, const char *name, struct output *text)
{
    enum { LONGEST_TARGET = 60 };
    AUTO_FREE char *readable =
        annotation->table->code->naming.demangles ? binary_demangle(annotation->binary, name) : NULL;
    AUTO_FREE char *shorter = name_shortened(readable ? readable : name, LONGEST_TARGET);
    output_text(text, shorter);
}

static struct code_samples make_samples(struct annotation *annotation)
{
    const struct table *table = annotation->table;
    return (struct code_samples){
        .weights = allocate(annotation, table->events.count * sizeof(struct weight)),
        .metrics = allocate(annotation, table->metrics.count * sizeof(struct estimate)),
        .evidence.events = allocate(annotation, table->events.count * sizeof(struct sampled)),
    };
}

static void write_target(const struct annotation *annotation, const struct instruction *instruction,
                         bool goes_there, struct output *text)
{
    const char *slot = goes_there ? NULL : binary_slot_name(annotation->binary, instruction->target);
    if (slot) {
        output_text(text, "  # <");
        add_target_name(annotation, slot, text);
        output_text(text, "@got>");
        return;
    }
    const struct symbol *symbol = binary_symbol_holding(annotation->binary, instruction->target);
    if (!symbol)
        return;
    output_text(text, goes_there ? " <" : "  # <");
    add_target_name(annotation, binary_symbol_name(annotation->binary, symbol), text);
    if (instruction->target != symbol->start)
        output_format(text, "+0x%llx", instruction->target - symbol->start);
    output_char(text, '>');
}

/* `bytes` are NULL for an instruction of no size. */
static void add_instruction(struct annotation *annotation, const struct instruction *instruction,
                            const char *bytes)
{
    const char *kept_bytes = bytes ? arena_copy(&annotation->storage, bytes, instruction->size) : NULL;
    bool goes_there = instruction->kind == INSTRUCTION_JUMP || instruction->kind == INSTRUCTION_CALL;
    SCOPED(output) text = {0};
    output_text(&text, instruction->text);
    if (instruction->target)
        write_target(annotation, instruction, goes_there, &text);
    vector_push(&annotation->instructions,
                (struct annotated_instruction){.address = instruction->address,
                                               .bytes = {(const u8 *)kept_bytes, instruction->size},
                                               .text = keep(annotation, output_peek(&text)),
                                               .is_jump = instruction->kind == INSTRUCTION_JUMP,
                                               .target = goes_there ? instruction->target : 0,
                                               .line = NO_ID,
                                               .samples = make_samples(annotation)});
}

static struct error *add_code(struct annotation *annotation, const struct symbol *symbol, enum syntax syntax)
{
    SCOPED(output) code = {0};
    SCOPED(disassembly) disassembly = {0};
    u16 machine = 0;
    TRY(binary_read_code(annotation->binary, symbol, &code, &machine));
    TRY(disassemble(&disassembly, machine, syntax, (struct span){(const u8 *)code.bytes, code.size},
                    symbol->start));
    FOR_EACH (instruction, &disassembly)
        add_instruction(annotation, instruction, code.bytes + (instruction->address - symbol->start));
    return NULL;
}

/* The address of a location, if it lies in the function; or else 0. */
static u64 address_in(const struct annotation *annotation, u32 location)
{
    const struct code_table *code = annotation->table->code;
    if (code_binary_at(code, location) != annotation->binary)
        return 0;
    u64 address = code_address_at(code, location);
    return annotation_holds(annotation, address) ? address : 0;
}

/* Without the code, the addresses that have samples are still worth showing. */
static void add_sampled_addresses(struct annotation *annotation, const u64 *addresses, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!i || addresses[i] != addresses[i - 1])
            add_instruction(annotation, &(struct instruction){.address = addresses[i], .text = "(no code)"},
                            NULL);
}

/* `sampled` are the addresses in that range that have samples, in order. */
static void add_range(struct annotation *annotation, const struct symbol *range, const u64 *sampled,
                      size_t count, enum syntax syntax)
{
    AUTO(error) error = add_code(annotation, range, syntax);
    if (!error) {
        annotation->has_code = true;
        return;
    }
    notes_add(&annotation->notes, NOTE_NO_CODE, "No disassembly: %s.", error->message);
    add_sampled_addresses(annotation, sampled, count);
}

/* Of a function that a JIT has compiled several times, each compilation with samples is shown. */
static void add_machine_code(struct annotation *annotation, const struct id_list *entries, enum syntax syntax)
{
    const struct entry *all = profile_entries(annotation->table->profile)->items;
    AUTO_VECTOR(u64) sampled = {0};
    vector_reserve(&sampled, entries->count + 1);
    FOR_EACH (id, entries) {
        u64 address = address_in(annotation, all[*id].location);
        if (address)
            vector_push(&sampled, address);
    }
    sort_numbers(sampled.items, sampled.count);
    const struct jit_code *jit = annotation->binary->jit;
    if (!sampled.count || !jit_function_at(jit, annotation->extent.start)) {
        add_range(annotation, &annotation->extent, sampled.items, sampled.count, syntax);
        return;
    }
    for (size_t first = 0; first < sampled.count;) {
        const struct jit_part *part = jit_part_at(jit, sampled.items[first]);
        size_t end = first + 1;
        while (end < sampled.count && sampled.items[end] - part->offset < part->size)
            end++;
        struct symbol range = {.start = part->offset, .size = part->size};
        add_range(annotation, &range, sampled.items + first, end - first, syntax);
        first = end;
    }
}

/* An interpreted function's lines stand for its instructions: those from the first with a sample to the last.
 */
static void add_interpreted_lines(struct annotation *annotation, const struct id_list *entries,
                                  struct source_texts *texts)
{
    enum { LONGEST_GAP = 50 };
    const struct entry *all = profile_entries(annotation->table->profile)->items;
    SCOPED(id_list) lines = {0};
    FOR_EACH (id, entries) {
        u64 address = address_in(annotation, all[*id].location);
        if (address)
            vector_push(&lines, interpreted_line_at(address));
    }
    id_list_sort_unique(&lines);
    FOR_EACH (sampled, &lines) {
        bool follows_closely = sampled != lines.items && *sampled - sampled[-1] <= LONGEST_GAP;
        for (u32 line = follows_closely ? sampled[-1] + 1 : *sampled; line <= *sampled; line++) {
            const char *text = texts ? source_texts_line(texts, annotation->binary->path, line) : NULL;
            vector_push(&annotation->instructions,
                        (struct annotated_instruction){.address = interpreted_offset_of_line(line),
                                                       .text = keep(annotation, text ? text : ""),
                                                       .line = NO_ID,
                                                       .samples = make_samples(annotation)});
        }
    }
}

static void add_instructions(struct annotation *annotation, const struct id_list *entries,
                             const struct annotation_settings *settings)
{
    if (annotation->binary->kind == BINARY_INTERPRETED)
        add_interpreted_lines(annotation, entries, settings->with_source ? settings->texts : NULL);
    else
        add_machine_code(annotation, entries, settings->syntax);
}

/* When the binary was built at the latest; or 0. */
static time_t time_of_build(const struct annotation *annotation, const struct annotation_settings *settings)
{
    if (annotation->binary->kind == BINARY_INTERPRETED || binary_is_of_jit(annotation->binary))
        return settings->recorded_at;
    time_t changed = annotation->binary->file ? annotation->binary->file->status.st_mtime : 0;
    return settings->recorded_at ? MIN(changed, settings->recorded_at) : changed;
}

static bool is_newer_than(const struct source_file *file, const char *path, time_t built)
{
    if (!file->changed)
        return file->is_newer;
    /* Headers of packages get the date of their installation. */
    return built && file->changed > built && !text_after(path, "/usr/");
}

static void explain_newer_sources(struct annotation *annotation, const struct annotation_settings *settings,
                                  const struct id_list *files)
{
    struct source_texts *texts = settings->texts;
    time_t built = time_of_build(annotation, settings);
    FOR_EACH (id, files) {
        struct source_file *file = &texts->files.items[*id];
        const char *path = string_table_text(&texts->paths, *id);
        if (!is_newer_than(file, path, built))
            continue;
        file->is_newer = true;
        notes_add(&annotation->notes, NOTE_SOURCE_NEWER,
                  "%s is newer than %s, so its lines may not match the code.", path,
                  annotation->binary->name);
    }
}

static void explain_missing_sources(struct annotation *annotation, const struct source_texts *texts,
                                    const struct id_list *files)
{
    const char *first_problem = NULL;
    size_t others = 0;
    FOR_EACH (id, files) {
        const char *problem = texts->files.items[*id].problem;
        if (problem && first_problem)
            others++;
        else if (problem)
            first_problem = problem;
    }
    AUTO_FREE char *more = others ? text_format(", and %zu more", others) : text_copy("");
    if (first_problem)
        notes_add(&annotation->notes, NOTE_NO_SOURCE,
                  "No source: %s%s. If it has moved, see --prefix and --prefix-strip.", first_problem, more);
    if (!files->count)
        notes_add(&annotation->notes, NOTE_NO_SOURCE, "No source: %s has no debug information for it.",
                  annotation->binary->name);
}

/* Returns the line's place in annotation.lines, and adds its file to `files` if that is new. */
static u32 intern_line(struct annotation *annotation, struct source_texts *texts,
                       const struct source_call *call, struct id_list *files)
{
    const struct source_file *source = source_texts_open(texts, call->file);
    u32 file = (u32)(source - texts->files.items);
    if (!id_list_contains(files, file))
        vector_push(files, file);
    return map_intern(
        &annotation->lines, file, call->line,
        (struct annotated_line){.file = call->file,
                                .number = call->line,
                                .text = source_texts_line(texts, call->file, call->line),
                                .inlined = call->name ? keep_name(annotation, call->name) : NULL,
                                .samples = make_samples(annotation)});
}

static void add_source(struct annotation *annotation, const struct annotation_settings *settings)
{
    SCOPED(id_list) files = {0};
    struct source_calls calls = {0};
    FOR_EACH (instruction, &annotation->instructions) {
        binary_calls_at(annotation->binary, instruction->address, true, true, &calls);
        const struct source_call *innermost = &calls.items[0];
        if (innermost->file)
            instruction->line = intern_line(annotation, settings->texts, innermost, &files);
    }
    vector_deinit(&calls);
    explain_newer_sources(annotation, settings, &files);
    explain_missing_sources(annotation, settings->texts, &files);
}

/* The instruction of a location, or NULL. Without the code, only the addresses that have samples are known to
 * be instructions. */
static struct annotated_instruction *instruction_at(struct annotation *annotation, u32 location)
{
    u64 address = address_in(annotation, location);
    u32 index = address ? annotation_find(annotation, address) : NO_ID;
    if (index == NO_ID)
        return NULL;
    struct annotated_instruction *instruction = &annotation->instructions.items[index];
    return annotation->has_code || instruction->address == address ? instruction : NULL;
}

static void add_to_samples(const struct table *table, struct code_samples *samples, const struct entry *entry,
                           u32 member, bool began_there)
{
    weight_add(&samples->weights[member], entry->weight);
    table_add_evidence(table, &samples->evidence, entry, member, began_there);
}

static void add_entry(struct annotation *annotation, const struct entry *entry)
{
    const struct table *table = annotation->table;
    u32 member = table_member_of_entry(table, entry);
    if (member == NO_ID)
        return;
    struct annotated_instruction *own = instruction_at(annotation, entry->location);
    if (!own)
        return;
    const struct far_end *start = profile_far_end(table->profile, entry);
    const struct annotated_instruction *began = start ? instruction_at(annotation, start->location) : NULL;
    weight_add(&annotation->totals[member], entry->weight);
    add_to_samples(table, &own->samples, entry, member, began == own);
    if (own->line == NO_ID)
        return;
    bool began_in_line = began && began->line == own->line;
    add_to_samples(table, &annotation->lines.items[own->line].samples, entry, member, began_in_line);
}

/* As a report names it. */
static const char *name_at(struct annotation *annotation, u64 address, u32 function)
{
    struct binary *binary = annotation->binary;
    const struct symbol *symbol = binary_symbol_holding(binary, address);
    if (symbol)
        return keep_name(annotation, binary_symbol_name(binary, symbol));
    if (function != NO_ID)
        return code_function(annotation->table->code, function)->name;
    u64 offset = 0;
    elf_file_offset_of(binary->file, extent_holding(binary, address).start, &offset);
    return name_by_offset(&annotation->storage, offset);
}

/* `function` is the profile's real function at the address, or NO_ID if it has none there. */
static void init_at(struct annotation *annotation, struct table *table, struct binary *binary, u64 address,
                    u32 function, const struct annotation_settings *settings)
{
    *annotation = (struct annotation){.table = table, .binary = binary};
    annotation->name = name_at(annotation, address, function);
    annotation->totals = allocate(annotation, table->events.count * sizeof(struct weight));
    annotation->extent = extent_holding(binary, address);
    SCOPED(id_list) entries = {0};
    table_entries_in(table, function, &entries);
    add_instructions(annotation, &entries, settings);
    if (settings->with_source)
        add_source(annotation, settings);

    FOR_EACH (id, &entries)
        add_entry(annotation, &profile_entries(table->profile)->items[*id]);
    FOR_EACH (instruction, &annotation->instructions)
        table_estimate(table, &instruction->samples.evidence, instruction->samples.metrics);
    FOR_EACH (line, &annotation->lines)
        table_estimate(table, &line->samples.evidence, line->samples.metrics);
}

static u32 find_function(const struct code_table *code, const struct binary *binary, struct symbol extent)
{
    for (u32 location = 0; location < code->function_of.count; location++)
        if (code_binary_at(code, location) == binary &&
            extents_are_same(extent_holding(binary, code_address_at(code, location)), extent))
            return code_function_at(code, location);
    return NO_ID;
}

bool annotation_init_at(struct annotation *annotation, struct table *table, struct binary *binary,
                        u64 address, const struct annotation_settings *settings)
{
    *annotation = (struct annotation){0};
    if (!has_function_at(binary, address))
        return false;
    u32 function = find_function(table->code, binary, extent_holding(binary, address));
    init_at(annotation, table, binary, address, function, settings);
    return true;
}

static bool is_within_function(const struct code_table *code, u32 location, u32 function)
{
    struct frame_list frames = code_frames_at(code, location);
    for (u32 i = 0; i < frames.count; i++)
        if (code_frame(code, frames.items[i]).function == function)
            return true;
    return false;
}

/* The real function that holds most of an inlined one's own samples. */
static u32 hottest_container(const struct table *table, u32 inlined)
{
    const struct code_table *code = table->code;
    const struct entry_list *entries = profile_entries(table->profile);
    u32 hottest = code_function_at(code, code_function(code, inlined)->location);
    u64 highest_period = 0;
    MAP(u64) periods = {0};
    FOR_EACH (entry, entries) {
        if (table_member_of_entry(table, entry) != table->ordering.member ||
            !is_within_function(code, entry->location, inlined))
            continue;
        u32 container = code_function_at(code, entry->location);
        u64 *period = map_entry(&periods, 0, container);
        *period += entry->weight.period;
        if (*period > highest_period) {
            highest_period = *period;
            hottest = container;
        }
    }
    map_deinit(&periods);
    return hottest;
}

/* One build of a function. Merged recordings may have several, whose instructions have nothing in common. */
struct build {
    u64 rank; /* the hotter, the lower */
    struct binary *binary;
    u64 address; /* any that lies in it */
    u32 function;
};

static struct build build_at(const struct code_table *code, u32 location)
{
    return (struct build){UINT64_MAX, code_binary_at(code, location), code_address_at(code, location),
                          code_function_at(code, location)};
}

static void list_builds(struct table *table, u32 function, struct build_list *builds)
{
    const struct code_table *code = table->code;
    SCOPED(id_list) entries = {0};
    if (code->naming.goes_by_name)
        table_entries_in(table, function, &entries);
    SCOPED(id_map) places = {0};
    FOR_EACH (id, &entries) {
        const struct entry *entry = &profile_entries(table->profile)->items[*id];
        u32 member = table_member_of_entry(table, entry);
        if (member == NO_ID)
            continue;
        struct build build = build_at(code, entry->location);
        u32 place = id_map_intern(&places, code_location(code, entry->location).binary,
                                  extent_holding(build.binary, build.address).start, (u32)builds->count);
        if (place == builds->count)
            vector_push(builds, build);
        ASSUME(builds->items);
        if (member == table->ordering.member)
            builds->items[place].rank -= entry->weight.period;
    }
    if (!builds->count)
        vector_push(builds, build_at(code, code_function(code, function)->location));
    vector_sort_by(builds, rank);
}

/* Lists none for code whose function is not known, or of which only the name is. */
static void find_builds(struct table *table, u32 function, struct build_list *builds)
{
    builds->count = 0;
    if (code_function(table->code, function)->kind == FUNCTION_INLINED)
        function = hottest_container(table, function);
    enum function_kind kind = code_function(table->code, function)->kind;
    if (kind == FUNCTION_NAMED || kind == FUNCTION_UNNAMED)
        list_builds(table, function, builds);
    size_t kept = 0;
    FOR_EACH (build, builds)
        if (has_function_at(build->binary, build->address))
            builds->items[kept++] = *build;
    builds->count = kept;
}

static void init_for_build(struct annotation *annotation, struct table *table,
                           const struct build_list *builds, size_t index,
                           const struct annotation_settings *settings)
{
    const struct build *build = &builds->items[index];
    init_at(annotation, table, build->binary, build->address, build->function, settings);
    if (builds->count < 2)
        return;
    const struct build_id *id = &build->binary->build_id;
    notes_add(&annotation->notes, NOTE_SEVERAL_BUILDS,
              "The function has samples in %zu builds. These are the samples of number %zu alone: %s%s%s.",
              builds->count, index + 1, build->binary->path, id->size ? ", with the build id " : "",
              build_id_format(id).text);
}

bool annotation_init_for_function(struct annotation *annotation, struct table *table, u32 function,
                                  const struct annotation_settings *settings)
{
    *annotation = (struct annotation){0};
    AUTO_FREE struct build_list builds = {0};
    find_builds(table, function, &builds);
    if (builds.count)
        init_for_build(annotation, table, &builds, 0, settings);
    return builds.count > 0;
}

bool annotation_init_for_row(struct annotation *annotation, struct table *table, const struct row *row,
                             const struct annotation_settings *settings)
{
    *annotation = (struct annotation){0};
    if (row->frame == NO_ID)
        return false;
    u32 function = code_frame(table->code, row->frame).function;
    return annotation_init_for_function(annotation, table, function, settings);
}

void annotation_deinit(struct annotation *annotation)
{
    vector_deinit(&annotation->instructions);
    map_deinit(&annotation->lines);
    notes_deinit(&annotation->notes);
    arena_deinit(&annotation->storage);
}

void annotation_walk_init(struct annotation_walk *walk, const struct annotation_request *request)
{
    *walk = (struct annotation_walk){.request = request};
    if (request->name && request->tables->count)
        code_find_functions(request->tables->items[0].code, request->name, &walk->named);
}

void annotation_walk_deinit(struct annotation_walk *walk)
{
    annotation_deinit(&walk->current);
    id_list_deinit(&walk->named);
    vector_deinit(&walk->builds);
}

static bool walk_wants(const struct annotation_walk *walk, const struct table *table, const struct row *row)
{
    if (table_row_percent(table, row) < walk->request->percent_limit)
        return false;
    return !walk->request->name ||
           id_list_contains(&walk->named, code_frame(table->code, row->frame).function);
}

/* Goes on through the builds of the row at hand. */
static bool walk_takes_build(struct annotation_walk *walk)
{
    struct annotation *current = &walk->current;
    while (walk->next_build < walk->builds.count) {
        init_for_build(current, &walk->request->tables->items[walk->table], &walk->builds, walk->next_build++,
                       walk->request->settings);
        if (!walk->request->needs_code || current->has_code || current->binary->kind == BINARY_INTERPRETED)
            return true;
        annotation_deinit(current);
        *current = (struct annotation){0};
    }
    return false;
}

bool annotation_walk_next(struct annotation_walk *walk)
{
    const struct annotation_request *request = walk->request;
    annotation_deinit(&walk->current);
    walk->current = (struct annotation){0};
    if (walk_takes_build(walk))
        return true;
    for (; walk->table < request->tables->count; walk->table++) {
        struct table *table = &request->tables->items[walk->table];
        while (walk->next_row < table->rows.count) {
            const struct row *row = &table->rows.items[walk->next_row++];
            if (row->frame == NO_ID || !walk_wants(walk, table, row))
                continue;
            find_builds(table, code_frame(table->code, row->frame).function, &walk->builds);
            walk->next_build = 0;
            if (walk_takes_build(walk))
                return true;
        }
        walk->next_row = 0;
    }
    return false;
}

bool annotation_holds(const struct annotation *annotation, u64 address)
{
    return extents_are_same(extent_holding(annotation->binary, address), annotation->extent);
}

u32 annotation_find(const struct annotation *annotation, u64 address)
{
    size_t up_to_address = vector_count_up_to(&annotation->instructions, address, address);
    return up_to_address ? (u32)up_to_address - 1 : NO_ID;
}

static int compare_lines(const void *left, const void *right, void *context)
{
    const struct annotation *annotation = context;
    const struct annotated_line *lines = annotation->lines.items;
    u32 member = annotation->table->ordering.member;
    u32 a = load_u32(left);
    u32 b = load_u32(right);
    int order = COMPARE(lines[b].samples.weights[member].period, lines[a].samples.weights[member].period);
    return order ? order : COMPARE(a, b);
}

void annotation_rank_lines(const struct annotation *annotation, struct id_list *lines)
{
    for (u32 line = 0; line < annotation->lines.count; line++)
        if (annotation_has_samples(annotation, &annotation->lines.items[line].samples))
            vector_push(lines, line);
    vector_sort_with(lines, compare_lines, (void *)annotation);
}

double annotation_percent(const struct annotation *annotation, struct percent_type type, size_t member,
                          struct weight weight)
{
    struct weight total = type.is_global ? annotation->table->totals[member] : annotation->totals[member];
    u64 part = type.by_samples ? weight.samples : weight.period;
    u64 whole = type.by_samples ? total.samples : total.period;
    return whole ? 100.0 * (double)part / (double)whole : 0;
}
