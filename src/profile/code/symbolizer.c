#include "profile/code/symbolizer.h"

#include "base/threads/distinct.h"
#include "base/threads/parallel.h"
#include "profile/code/name_pattern.h"
#include "replay/marker.h"
#include "replay/stacks/stack_health.h"

/* So many locations or functions are one piece of work for a core. */
enum { BATCH_SIZE = 4096 };

void symbolizer_init(struct symbolizer *symbolizer, const struct location_table *locations,
                     struct naming naming)
{
    *symbolizer = (struct symbolizer){.code = {.locations = locations, .naming = naming}};
    for (enum stack_end end = 0; end < STACK_END_COUNT; end++)
        symbolizer->code.cut_frames[end] = NO_ID;
}

void symbolizer_deinit(struct symbolizer *symbolizer)
{
    code_table_deinit(&symbolizer->code);
    id_map_deinit(&symbolizer->function_index);
    id_map_deinit(&symbolizer->frame_index);
    id_map_deinit(&symbolizer->located_frame_index);
    vector_deinit(&symbolizer->calls);
    vector_deinit(&symbolizer->is_hidden);
}

void symbolizer_forget(struct symbolizer *symbolizer)
{
    const struct location_table *locations = symbolizer->code.locations;
    struct naming naming = symbolizer->code.naming;
    symbolizer_deinit(symbolizer);
    symbolizer_init(symbolizer, locations, naming);
}

static size_t batch_count(size_t items)
{
    return round_up(items, BATCH_SIZE) / BATCH_SIZE;
}

static const char *keep_name(struct code_table *code, const char *name)
{
    return arena_copy(&code->names, name, strlen(name));
}

/* Binaries. */

/* The last first, as the prefetcher started from the other end. */
static void load_binary(void *context, size_t index)
{
    const struct code_table *code = context;
    const struct id_list *used = &code->locations->used_binaries;
    struct binary *binary = code->locations->binaries.items[used->items[used->count - 1 - index]];
    if (naming_needs_debug_information(code->naming))
        binary_load_source(binary);
    else
        binary_load(binary);
}

/* Returns the text of its name. */
static u32 name_binary(struct code_table *code, u32 number)
{
    while (code->binary_names.count <= number)
        vector_push(&code->binary_names, (struct binary_names){NO_ID, NO_ID});
    struct binary_names *names = &code->binary_names.items[number];
    if (names->name != NO_ID)
        return names->name;
    const struct binary *binary = code->locations->binaries.items[number];
    AUTO_FREE char *title = code_title_of_binary(binary->kind, binary->name);
    const char *name = code->naming.goes_by_name ? binary_name_in_any_process(binary) : binary->name;
    names->name = string_table_intern(&code->texts, name);
    names->title = string_table_intern(&code->texts, title);
    return names->name;
}

/* Real functions. */

/* What a function is known by in its binary. */
enum key_kind { KEY_SYMBOL, KEY_OFFSET, KEY_MARKER, KEY_NAME, KEY_KINDS };

static u32 intern_function(struct symbolizer *symbolizer, enum key_kind kind, u64 key,
                           struct function function)
{
    struct code_table *code = &symbolizer->code;
    u32 name_of_binary = name_binary(code, function.binary);
    u32 home = code->naming.goes_by_name ? name_of_binary : function.binary;
    u32 fresh = (u32)code->functions.count;
    u32 id = id_map_intern(&symbolizer->function_index, home * KEY_KINDS + kind, key, fresh);
    if (id == fresh)
        vector_push(&code->functions, function);
    return id;
}

/* For code with no symbol. */
static u64 start_of_unnamed(const struct code_table *code, u32 location)
{
    struct binary *binary = code_binary_at(code, location);
    u64 offset = code_location(code, location).offset;
    return code->naming.goes_by_name ? binary_function_start_in_any_process(binary, offset)
                                     : binary_function_start(binary, offset);
}

/* What is found at a location, which tells its real function from any other. */
struct finding {
    union {
        const struct symbol
            *symbol; /* which is known by where it lies in memory, as that saves fetching it */
        u64 offset;  /* of a marker, or of the start of code with no symbol */
    };
    u32 binary;
    enum key_kind kind;
};

static struct finding find_at(const struct code_table *code, u32 location_id)
{
    struct location location = code_location(code, location_id);
    const struct symbol *symbol = binary_symbol_at(code_binary_at(code, location_id), location.offset);
    if (symbol)
        return (struct finding){.symbol = symbol, .binary = location.binary, .kind = KEY_SYMBOL};
    if (marker_at(location))
        return (struct finding){.offset = location.offset, .binary = location.binary, .kind = KEY_MARKER};
    return (struct finding){
        .offset = start_of_unnamed(code, location_id), .binary = location.binary, .kind = KEY_OFFSET};
}

static u64 key_of(struct finding finding)
{
    return finding.kind == KEY_SYMBOL ? (uintptr_t)finding.symbol : finding.offset;
}

/* It has no name yet. */
static struct function function_found(const struct code_table *code, u32 location, struct finding finding)
{
    static const enum function_kind kinds[KEY_KINDS] = {
        [KEY_SYMBOL] = FUNCTION_NAMED, [KEY_OFFSET] = FUNCTION_UNNAMED, [KEY_MARKER] = FUNCTION_MARKER};
    return (struct function){.symbol = finding.kind == KEY_SYMBOL ? finding.symbol : NULL,
                             .location = location,
                             .binary = finding.binary,
                             .cpu_mode = cpu_mode_of(code_location(code, location).mode),
                             .kind = kinds[finding.kind]};
}

struct search {
    const struct code_table *code;
    size_t first;             /* of the locations that are sought */
    struct finding *findings; /* of each of them */
};

static void search_batch(void *context, size_t batch)
{
    const struct search *search = context;
    size_t start = search->first + batch * BATCH_SIZE;
    size_t end = MIN(start + BATCH_SIZE, search->code->locations->count);
    for (size_t i = start; i < end; i++)
        search->findings[i - search->first] = find_at(search->code, (u32)i);
}

/* Returns what is at each location that has no function yet, for the caller to free. */
static struct finding *search_new_locations(struct code_table *code)
{
    size_t first = code->function_of.count;
    size_t count = code->locations->count - first;
    if (count > 1)
        parallel_for(code->locations->used_binaries.count, load_binary, code);
    struct search search = {code, first, memory_resize(NULL, count, sizeof *search.findings)};
    parallel_for(batch_count(count), search_batch, &search);
    return search.findings;
}

static u32 intern_real_function(struct symbolizer *symbolizer, u32 location, struct finding finding)
{
    struct code_table *code = &symbolizer->code;
    struct function function = function_found(code, location, finding);
    u64 key = key_of(finding);
    if (function.symbol && code->naming.goes_by_name)
        key = string_table_intern(&code->texts, code_mangled_name(code, &function));
    return intern_function(symbolizer, finding.kind, key, function);
}

static void intern_new_functions(struct symbolizer *symbolizer)
{
    struct code_table *code = &symbolizer->code;
    size_t first = code->function_of.count;
    AUTO_FREE struct finding *findings = search_new_locations(code);
    vector_reserve(&code->function_of, code->locations->count);
    for (size_t i = first; i < code->locations->count; i++)
        vector_push(&code->function_of, intern_real_function(symbolizer, (u32)i, findings[i - first]));
}

/* The same for all locations at once, with no index. Each core numbers a stretch of them. */

struct numbering {
    struct code_table *code;
    const struct finding *findings;
    struct key_list *stretches;
};

static struct distinct_key distinct_key_of(const void *items, size_t index)
{
    struct finding finding = ((const struct finding *)items)[index];
    return (struct distinct_key){key_of(finding), finding.binary * KEY_KINDS + finding.kind};
}

static void fill_stretch(void *context, size_t index)
{
    const struct numbering *job = context;
    struct code_table *code = job->code;
    struct key_list *stretch = &job->stretches[index];
    size_t start = (size_t)((const struct finding *)stretch->items - job->findings);
    u32 next_new = stretch->first_new;
    for (size_t i = 0; i < stretch->count; i++) {
        u32 location = (u32)(start + i);
        code->function_of.items[location] = stretch->ids[i];
        if (stretch->ids[i] == next_new)
            code->functions.items[next_new++] = function_found(code, location, job->findings[location]);
    }
    free(stretch->ids);
}

static void number_all_functions(struct code_table *code)
{
    size_t locations = code->locations->count;
    size_t count = parallel_width();
    AUTO_FREE struct finding *findings = search_new_locations(code);
    AUTO_FREE struct key_list *stretches = NEW_ARRAY(struct key_list, count);
    for (size_t i = 0; i < count; i++) {
        size_t start = locations * i / count;
        stretches[i] = (struct key_list){findings + start, .count = locations * (i + 1) / count - start};
    }
    u32 functions = number_distinct_keys(stretches, count, distinct_key_of);
    /* The frames that mark cuts come next, and should not make it move. */
    vector_reserve(&code->functions, (size_t)functions + STACK_END_COUNT);
    vector_set_count(&code->functions, functions);
    vector_set_count(&code->function_of, locations);
    parallel_for_items(locations, count, fill_stretch, &(struct numbering){code, findings, stretches});
    FOR_EACH (binary, &code->locations->used_binaries)
        name_binary(code, *binary);
}

/* Their names. */

const char *name_by_offset(struct arena *names, u64 offset)
{
    if (!offset)
        return "0000000000000000";
    /* By hand, as a profile may have millions of these and printf is slow. */
    enum { DIGITS = 16, PREFIX_LENGTH = 2 };
    char name[PREFIX_LENGTH + DIGITS] = {'0', 'x'};
    for (unsigned i = 0; i < DIGITS; i++)
        name[sizeof name - 1 - i] = "0123456789abcdef"[bit_field(offset, 4 * i, 4)];
    return arena_copy(names, name, sizeof name);
}

static const char *readable_name(struct arena *names, const struct code_table *code,
                                 const struct function *function, const char *name)
{
    AUTO_FREE char *demangled =
        code->naming.demangles ? binary_demangle(code_binary_of(code, function), name) : NULL;
    return demangled ? arena_copy(names, demangled, strlen(demangled)) : name;
}

static void name_function(const struct code_table *code, struct function *function, struct arena *names)
{
    if (function->kind == FUNCTION_NAMED)
        function->name = readable_name(names, code, function, code_mangled_name(code, function));
    else if (function->kind == FUNCTION_MARKER)
        function->name = marker_at(code_location(code, function->location))->name;
    else
        function->name = name_by_offset(names, start_of_unnamed(code, function->location));
}

struct naming_job {
    struct code_table *code;
    size_t first;         /* of the functions that have no name */
    struct arena *arenas; /* one for each batch */
};

static void name_batch(void *context, size_t batch)
{
    const struct naming_job *job = context;
    struct code_table *code = job->code;
    size_t start = job->first + batch * BATCH_SIZE;
    size_t end = MIN(start + BATCH_SIZE, code->functions.count);
    for (size_t i = start; i < end; i++)
        name_function(code, &code->functions.items[i], &job->arenas[batch]);
}

static void name_functions_from(struct code_table *code, size_t first)
{
    size_t batches = batch_count(code->functions.count - first);
    if (batches == 1) {
        name_batch(&(struct naming_job){code, first, &code->names}, 0);
        return;
    }
    AUTO_FREE struct arena *arenas = NEW_ARRAY(struct arena, batches);
    parallel_for(batches, name_batch, &(struct naming_job){code, first, arenas});
    for (size_t i = 0; i < batches; i++)
        arena_take_over(&code->names, &arenas[i]);
}

/* Inlined calls and lines. */

static u32 intern_inlined_function(struct symbolizer *symbolizer, u32 location_id, const char *name)
{
    struct code_table *code = &symbolizer->code;
    struct location location = code_location(code, location_id);
    u32 text = string_table_intern(&code->texts, name);
    u32 id = intern_function(symbolizer, KEY_NAME, text,
                             (struct function){.location = location_id,
                                               .binary = location.binary,
                                               .cpu_mode = cpu_mode_of(location.mode),
                                               .kind = FUNCTION_INLINED});
    struct function *function = &code->functions.items[id];
    if (!function->name)
        function->name = readable_name(&code->names, code, function, code_text(code, text));
    return id;
}

static char *describe_place(const struct code_table *code, struct frame frame)
{
    const struct function *function = code_function(code, frame.function);
    if (frame.path != NO_ID)
        return text_format("%s:%u", code_text(code, frame.file_name), frame.line);
    if (function->kind != FUNCTION_UNNAMED && function->kind != FUNCTION_MARKER)
        return text_format("%s+%u", function->name, frame.line);
    return text_format("%s[%llx]", code_binary_of(code, function)->name,
                       start_of_unnamed(code, function->location) + frame.line);
}

static const char *name_of_file(const struct code_table *code, const char *path)
{
    if (!path)
        return "[unknown]";
    return code->naming.has_full_paths ? path : text_base_name(path);
}

/* Without a path, the line is the distance from the start of the real function. */
static u32 intern_frame(struct symbolizer *symbolizer, u32 function, const char *path, u32 line)
{
    struct code_table *code = &symbolizer->code;
    if (!code->naming.with_lines)
        return function;
    struct frame frame = {.function = function, .path = NO_ID, .line = line};
    if (path)
        frame.path = string_table_intern(&code->texts, path);
    u32 fresh = (u32)code->frames.count;
    u32 id = id_map_intern(&symbolizer->frame_index, function, (u64)frame.path << 32 | line, fresh);
    if (id == fresh) {
        frame.file_name = string_table_intern(&code->texts, name_of_file(code, path));
        AUTO_FREE char *place = describe_place(code, frame);
        frame.place = string_table_intern(&code->texts, place);
        vector_push(&code->frames, frame);
    }
    return id;
}

static u32 frame_of_call(struct symbolizer *symbolizer, u32 function, const struct source_call *call,
                         u32 distance)
{
    return intern_frame(symbolizer, function, call->file, call->file ? call->line : distance);
}

static u32 frame_for_location(struct symbolizer *symbolizer, u32 frame, u32 location)
{
    struct code_table *code = &symbolizer->code;
    if (!code->naming.keeps_addresses_apart)
        return frame;
    struct frame copy = code->frames.items[frame];
    u32 fresh = (u32)code->frames.count;
    u32 id = id_map_intern(&symbolizer->located_frame_index, frame, location, fresh);
    if (id == fresh)
        vector_push(&code->frames, copy);
    return id;
}

static bool is_hidden(struct symbolizer *symbolizer, u32 function)
{
    const struct code_table *code = &symbolizer->code;
    if (!code->naming.hidden)
        return false;
    for (u32 next = (u32)symbolizer->is_hidden.count; next <= function; next++)
        vector_push(&symbolizer->is_hidden, name_pattern_matches(code->naming.hidden, code, next));
    return symbolizer->is_hidden.items[function];
}

/* Lists the frames of the calls that have just been found at a location. */
static struct located_frames list_frames(struct symbolizer *symbolizer, u32 location, u32 distance)
{
    struct code_table *code = &symbolizer->code;
    u32 real = code_function_at(code, location);
    const struct source_call *innermost = &symbolizer->calls.items[0];
    u32 owner = real;
    struct located_frames frames = {.first = (u32)code->frame_lists.count,
                                    .own = frame_of_call(symbolizer, real, innermost, distance)};
    FOR_EACH (call, &symbolizer->calls) {
        u32 function = call->name ? intern_inlined_function(symbolizer, location, call->name) : real;
        if (is_hidden(symbolizer, function))
            continue;
        if (!frames.count)
            innermost = call;
        owner = function;
        frames.count++;
        u32 frame = frame_of_call(symbolizer, function, call, distance);
        vector_push(&code->frame_lists, frame_for_location(symbolizer, frame, location));
    }
    if (frames.count < symbolizer->calls.count)
        frames.own = frame_of_call(symbolizer, owner, innermost, distance);
    return frames;
}

static struct located_frames find_frames(struct symbolizer *symbolizer, u32 location)
{
    struct code_table *code = &symbolizer->code;
    const struct symbol *symbol = code_own_symbol_at(code, location);
    u64 address = code_address_at(code, location);
    struct location place = code_location(code, location);
    u32 distance = (u32)(symbol ? address - symbol->start : place.offset - start_of_unnamed(code, location));
    bool follows_call = (place.mode & LOCATION_IS_RETURN) && distance;
    struct source_calls *calls = &symbolizer->calls;
    binary_calls_at(code_binary_at(code, location), follows_call ? address - 1 : address,
                    code->naming.with_inlines && symbol, code->naming.with_lines, calls);
    return list_frames(symbolizer, location, distance);
}

static void find_new_frames(struct symbolizer *symbolizer)
{
    struct code_table *code = &symbolizer->code;
    if (!naming_lists_frames(code->naming))
        return;
    while (code->frames_of.count < code->locations->count)
        vector_push(&code->frames_of, find_frames(symbolizer, (u32)code->frames_of.count));
}

void symbolizer_catch_up(struct symbolizer *symbolizer)
{
    struct code_table *code = &symbolizer->code;
    if (code->function_of.count == code->locations->count)
        return;
    size_t first_function = code->functions.count;
    intern_new_functions(symbolizer);
    name_functions_from(code, first_function);
    find_new_frames(symbolizer);
}

void symbolizer_look_up_all(struct symbolizer *symbolizer)
{
    struct code_table *code = &symbolizer->code;
    bool needs_index = code->functions.count || code->naming.goes_by_name;
    if (needs_index) {
        symbolizer_catch_up(symbolizer);
        return;
    }
    number_all_functions(code);
    name_functions_from(code, 0);
    find_new_frames(symbolizer);
}

void symbolizer_add_cut_frames(struct symbolizer *symbolizer)
{
    struct code_table *code = &symbolizer->code;
    for (enum stack_end end = 0; end < STACK_END_COUNT; end++) {
        AUTO_FREE char *name = stack_end_marker(end);
        if (!name || code->cut_frames[end] != NO_ID)
            continue;
        vector_push(
            &code->functions,
            (struct function){.name = keep_name(code, name), .location = NO_ID, .kind = FUNCTION_CUT});
        code->cut_frames[end] = intern_frame(symbolizer, (u32)code->functions.count - 1, NULL, 0);
    }
}
