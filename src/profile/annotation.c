#include "profile/annotation.h"

#include "base/sort.h"
#include "symbols/code.h"
#include "symbols/demangle.h"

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
    AUTO_FREE char *readable = annotation->binary->set->settings.demangle ? demangle(name) : NULL;
    return keep(annotation, readable ? readable : name);
}

static void add_target_name(const struct annotation *annotation, const char *name, struct output *text)
{
    enum { LONGEST_TARGET = 60 };
    AUTO_FREE char *readable = annotation->binary->set->settings.demangle ? demangle(name) : NULL;
    AUTO_FREE char *shorter = name_shortened(readable ? readable : name, LONGEST_TARGET);
    output_text(text, shorter);
}

static struct cells make_cells(struct annotation *annotation)
{
    const struct table *table = annotation->table;
    return (struct cells){allocate(annotation, table->events.count * sizeof(struct weight)),
                          allocate(annotation, table->metrics.count * sizeof(struct estimate)),
                          {.events = allocate(annotation, table->events.count * sizeof(struct sampled))}};
}

static void add_instruction(struct annotation *annotation, const struct instruction *instruction)
{
    const struct symbol *target =
        instruction->target ? symbol_table_find(&annotation->binary->symbols, instruction->target) : NULL;
    bool goes_there = instruction->kind == INSTRUCTION_JUMP || instruction->kind == INSTRUCTION_CALL;
    SCOPED(output) text = {0};
    output_text(&text, instruction->text);
    const char *slot =
        instruction->target && !goes_there ? binary_slot_name(annotation->binary, instruction->target) : NULL;
    if (slot) {
        output_text(&text, "  # <");
        add_target_name(annotation, slot, &text);
        output_text(&text, "@got>");
    } else if (target) {
        output_text(&text, goes_there ? " <" : "  # <");
        add_target_name(annotation, binary_symbol_name(annotation->binary, target), &text);
        output_format(&text, instruction->target == target->start ? ">" : "+0x%llx>",
                      instruction->target - target->start);
    }
    vector_push(&annotation->instructions,
                (struct annotated_instruction){instruction->address, keep(annotation, output_peek(&text)),
                                               goes_there ? instruction->target : 0, NO_ID,
                                               make_cells(annotation)});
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
        add_instruction(annotation, instruction);
    return NULL;
}

/* The address of a location, if it lies in the symbol; or else 0. */
static u64 address_in(struct annotation *annotation, const struct symbol *symbol, u32 location)
{
    struct places *places = &annotation->table->profile->places;
    if (places_binary_of(places, location) != annotation->binary)
        return 0;
    u32 function = places_function_of(places, location);
    return places->functions.items[function].symbol == symbol
               ? binary_address_of(annotation->binary, places->locations.items[location].offset)
               : 0;
}

/* Without the code, the addresses that have samples are still worth showing. */
static void add_sampled_addresses(struct annotation *annotation, const struct symbol *symbol,
                                  const struct id_list *entries)
{
    AUTO_VECTOR(u64) addresses = {0};
    FOR_EACH (id, entries)
        vector_push(&addresses,
                    address_in(annotation, symbol, annotation->table->entries->items[*id].location));
    vector_sort_by_key(&addresses);
    FOR_EACH (address, &addresses)
        if (*address && (address == addresses.items || address[-1] != *address))
            add_instruction(annotation, &(struct instruction){.address = *address, .text = "(no code)"});
}

static void explain_sources(struct annotation *annotation, struct source_texts *texts,
                            const struct id_list *files)
{
    const struct recording *recording = annotation->binary->set->recording;
    time_t built = annotation->binary->file ? annotation->binary->file->status.st_mtime : 0;
    if (recording && recording->origin.written.tv_sec)
        built = MIN(built, recording->origin.written.tv_sec);
    const char *problem = NULL;
    size_t missing = 0;
    FOR_EACH (id, files) {
        struct source_file *file = &texts->files.items[*id];
        problem = problem ? problem : file->problem;
        missing += file->problem != NULL;
        /* Headers of packages get the date of their installation. */
        bool is_newer = file->changed ? built && file->changed > built &&
                                            !text_after(string_table_text(&texts->paths, *id), "/usr/")
                                      : file->is_newer;
        file->is_newer |= is_newer;
        if (is_newer)
            vector_push(&annotation->problems,
                        text_format("%s is newer than %s, so its lines may not match the code.",
                                    string_table_text(&texts->paths, *id), annotation->binary->name));
    }
    AUTO_FREE char *more = missing > 1 ? text_format(", and %zu more", missing - 1) : text_copy("");
    if (problem)
        vector_push(
            &annotation->problems,
            text_format("No source: %s%s. If it has moved, see --prefix and --prefix-strip.", problem, more));
    if (!files->count)
        vector_push(&annotation->problems,
                    text_format("No source: %s has no debug information for it.", annotation->binary->name));
}

static void add_source(struct annotation *annotation, struct source_texts *texts)
{
    SCOPED(id_list) files = {0};
    AUTO_FREE struct source_calls calls = {0};
    FOR_EACH (instruction, &annotation->instructions) {
        source_look_up(annotation->binary, instruction->address, true, true, &calls);
        const struct source_call *innermost = calls.items;
        if (!innermost->file)
            continue;
        const struct source_file *file = source_texts_open(texts, innermost->file);
        struct annotated_line *line =
            map_entry(&annotation->lines, (u32)(file - texts->files.items), innermost->line);
        instruction->line = (u32)(line - annotation->lines.items);
        if (line->file)
            continue;
        if (!id_list_contains(&files, (u32)(file - texts->files.items)))
            vector_push(&files, (u32)(file - texts->files.items));
        *line = (struct annotated_line){
            innermost->file, innermost->line, source_texts_line(texts, innermost->file, innermost->line),
            innermost->name ? keep_name(annotation, innermost->name) : NULL, make_cells(annotation)};
    }
    explain_sources(annotation, texts, &files);
}

/* Without the code, only the addresses that have samples are known to be instructions. */
static const struct annotated_instruction *instruction_at(const struct annotation *annotation, u64 address)
{
    u32 index = annotation_find(annotation, address);
    if (index == NO_ID)
        return NULL;
    const struct annotated_instruction *instruction = &annotation->instructions.items[index];
    return annotation->has_code || instruction->address == address ? instruction : NULL;
}

static void add_entry(struct annotation *annotation, const struct symbol *symbol, const struct entry *entry,
                      u32 member, u64 address)
{
    const struct table *table = annotation->table;
    const struct annotated_instruction *own = instruction_at(annotation, address);
    if (!own)
        return;
    u64 start = entry->other == NO_ID
                    ? 0
                    : address_in(annotation, symbol, table->profile->others.items[entry->other].location);
    const struct annotated_instruction *began = start ? instruction_at(annotation, start) : NULL;
    struct cells *places[] = {(struct cells *)&own->cells,
                              own->line == NO_ID ? NULL : &annotation->lines.items[own->line].cells};
    const bool began_there[] = {began == own, began && began->line == own->line};
    weight_add(&annotation->totals[member], entry->weight);
    for (size_t i = 0; i < COUNT_OF(places) && places[i]; i++) {
        weight_add(&places[i]->weights[member], entry->weight);
        table_add_evidence(table, &places[i]->evidence, entry, member, began_there[i]);
    }
}

void annotation_init(struct annotation *annotation, struct table *table, struct binary *binary,
                     const struct symbol *symbol, const struct annotation_settings *settings)
{
    *annotation = (struct annotation){.table = table, .binary = binary};
    annotation->name = keep_name(annotation, binary_symbol_name(annotation->binary, symbol));
    annotation->totals = allocate(annotation, table->events.count * sizeof(struct weight));
    SCOPED(id_list) entries = {0};
    table_entries_in(table, symbol, &entries);
    AUTO(error) error = add_code(annotation, symbol, settings->syntax);
    annotation->has_code = !error;
    if (error) {
        vector_push(&annotation->problems, text_format("No disassembly: %s.", error->message));
        add_sampled_addresses(annotation, symbol, &entries);
    }
    if (settings->with_source)
        add_source(annotation, settings->texts);

    FOR_EACH (id, &entries) {
        const struct entry *entry = &table->entries->items[*id];
        u64 address = entry->weight.samples ? address_in(annotation, symbol, entry->location) : 0;
        u32 member = address ? table_member_of_entry(table, entry) : NO_ID;
        if (member != NO_ID)
            add_entry(annotation, symbol, entry, member, address);
    }
    FOR_EACH (instruction, &annotation->instructions)
        table_estimate(table, &instruction->cells.evidence, instruction->cells.metrics);
    FOR_EACH (line, &annotation->lines)
        table_estimate(table, &line->cells.evidence, line->cells.metrics);
}

/* A location in the real function that holds most of an inlined one's own samples. */
static u32 hottest_host(struct table *table, u32 inlined)
{
    struct places *places = &table->profile->places;
    u32 best = places->functions.items[inlined].location;
    MAP(u64) periods = {0};
    u64 most = 0;
    FOR_EACH (entry, table->entries) {
        bool is_inside = false;
        struct frame_span span = table_member_of_entry(table, entry) == table->ordering.member
                                     ? places_frames_of(places, entry->location)
                                     : (struct frame_span){0};
        for (u32 i = span.first; i < span.first + span.count; i++)
            is_inside |= places->frames.items[places->frame_lists.items[i]].function == inlined;
        u64 period = is_inside ? *map_entry(&periods, 0, places_function_of(places, entry->location)) +=
                                 entry->weight.period
                               : 0;
        best = period > most ? entry->location : best;
        most = MAX(most, period);
    }
    map_deinit(&periods);
    return best;
}

bool annotation_init_from_row(struct annotation *annotation, struct table *table, const struct row *row,
                              const struct annotation_settings *settings)
{
    struct places *places = &table->profile->places;
    *annotation = (struct annotation){0};
    if (row->frame == NO_ID)
        return false;
    const struct function *own = places_function_in(places, row->frame);
    u32 location = own->kind == FUNCTION_INLINED
                       ? hottest_host(table, places->frames.items[row->frame].function)
                       : own->location;
    u32 function = places_function_of(places, location);
    const struct symbol *symbol = places->functions.items[function].symbol;
    if (symbol)
        annotation_init(annotation, table, places_binary_of(places, location), symbol, settings);
    return symbol;
}

void annotation_deinit(struct annotation *annotation)
{
    vector_deinit(&annotation->instructions);
    map_deinit(&annotation->lines);
    text_list_deinit(&annotation->problems);
    arena_deinit(&annotation->storage);
}

u32 annotation_find(const struct annotation *annotation, u64 address)
{
    return (u32)vector_count_up_to_key(&annotation->instructions, address) - 1;
}

static int compare_lines(const void *left, const void *right, void *context)
{
    const struct annotation *annotation = context;
    u32 a = *(const u32 *)left, b = *(const u32 *)right, member = annotation->table->ordering.member;
    int order = COMPARE(annotation->lines.items[b].cells.weights[member].period,
                        annotation->lines.items[a].cells.weights[member].period);
    return order ? order : COMPARE(a, b);
}

void annotation_rank_lines(const struct annotation *annotation, struct id_list *lines)
{
    for (u32 line = 0; line < annotation->lines.count; line++)
        if (weights_have_samples(annotation->lines.items[line].cells.weights,
                                 annotation->table->events.count))
            vector_push(lines, line);
    vector_sort_with(lines, compare_lines, (void *)annotation);
}

double annotation_percent(const struct annotation *annotation, struct percent_type type, size_t member,
                          struct weight weight)
{
    struct weight total = (type.is_global ? annotation->table->totals : annotation->totals)[member];
    u64 part = type.by_samples ? weight.samples : weight.period,
        whole = type.by_samples ? total.samples : total.period;
    return whole ? 100.0 * (double)part / (double)whole : 0;
}
