#include "profile/places.h"

#include "base/parallel.h"
#include "profile/replay.h"
#include "symbols/demangle.h"

/* In the scope of a function's key, beside its binary. */
enum { KEY_SYMBOL, KEY_ADDRESS, KEY_NAME, KEY_KINDS };

void places_init(struct places *places, struct binary_set *binaries, bool with_inlines, bool with_lines)
{
    *places = (struct places){.binaries = binaries, .with_inlines = with_inlines, .with_lines = with_lines};
}

void places_deinit(struct places *places)
{
    map_deinit(&places->locations);
    map_deinit(&places->functions);
    map_deinit(&places->frames);
    id_list_deinit(&places->frame_lists);
    string_table_deinit(&places->texts);
    id_list_deinit(&places->used);
    id_list_deinit(&places->function_of);
    vector_deinit(&places->spans);
    id_map_deinit(&places->used_binaries);
    vector_deinit(&places->calls);
    arena_deinit(&places->names);
}

void places_add_location(struct places *places, struct location location)
{
    vector_push(&places->locations, location);
    vector_push(&places->function_of, NO_ID);
    if (id_map_intern(&places->used_binaries, 0, location.binary, (u32)places->used.count) ==
        places->used.count) {
        vector_push(&places->used, location.binary);
        binary_set_expect(places->binaries, places->binaries->items[location.binary],
                          places->with_inlines || places->with_lines);
    }
}

u32 *places_intern_all(struct places *places, const struct places *other)
{
    enum { AHEAD = 16 };
    const struct location *locations = other->locations.items;
    u32 *ids = NEW_ARRAY(u32, other->locations.count);
    for (size_t i = 0; i < other->locations.count; i++) {
        if (i + AHEAD < other->locations.count)
            id_map_prefetch(&places->locations.index, location_scope(locations[i + AHEAD]),
                            locations[i + AHEAD].offset);
        ids[i] = places_intern(places, locations[i]);
    }
    return ids;
}

/* Last first, as the prefetcher started from the other end. */
static void load_used_binary(void *context, size_t index)
{
    const struct places *places = context;
    struct binary *binary = places->binaries->items[places->used.items[places->used.count - 1 - index]];
    (places->with_inlines || places->with_lines ? binary_load_source : binary_load)(binary);
}

static u32 intern_function(struct places *places, u32 scope, u64 key, struct function function)
{
    u32 id = id_map_intern(&places->functions.index, scope, key, (u32)places->functions.count);
    if (id == places->functions.count)
        vector_push(&places->functions, function);
    return id;
}

static u32 function_with(struct places *places, u32 location_id, const struct symbol *symbol)
{
    const struct location *location = &places->locations.items[location_id];
    /* A symbol is told by where it lies in memory, which saves fetching it. */
    return intern_function(places, location->binary * KEY_KINDS + (symbol ? KEY_SYMBOL : KEY_ADDRESS),
                           symbol ? (uintptr_t)symbol : location->offset,
                           (struct function){.symbol = symbol, .location = location_id});
}

enum { LOCATIONS_AT_ONCE = 4096 };

struct search {
    const struct places *places;
    const struct symbol **symbols;
};

static void find_symbols(void *context, size_t index)
{
    const struct search *search = context;
    const struct places *places = search->places;
    for (size_t i = index * LOCATIONS_AT_ONCE;
         i < MIN((index + 1) * LOCATIONS_AT_ONCE, places->locations.count); i++)
        if (places->function_of.items[i] == NO_ID)
            search->symbols[i] =
                binary_symbol_at(places_binary_of(places, (u32)i), places->locations.items[i].offset);
}

void places_load_binaries(struct places *places)
{
    parallel_for(places->used.count, load_used_binary, places);
    AUTO_FREE const struct symbol **symbols = NEW_ARRAY(const struct symbol *, places->locations.count);
    parallel_for(round_up(places->locations.count, LOCATIONS_AT_ONCE) / LOCATIONS_AT_ONCE, find_symbols,
                 &(struct search){places, symbols});
    for (u32 i = 0; i < places->locations.count; i++)
        if (places->function_of.items[i] == NO_ID)
            places->function_of.items[i] = function_with(places, i, symbols[i]);
}

void places_forget_functions(struct places *places)
{
    map_deinit(&places->functions);
    map_deinit(&places->frames);
    arena_deinit(&places->names);
    places->frame_lists.count = places->spans.count = 0;
    FOR_EACH (function, &places->function_of)
        *function = NO_ID;
}

u32 places_function_of(struct places *places, u32 location)
{
    u32 *function = &places->function_of.items[location];
    if (*function == NO_ID)
        *function = function_with(
            places, location,
            binary_symbol_at(places_binary_of(places, location), places->locations.items[location].offset));
    return *function;
}

static const char *readable_name(struct places *places, const char *name)
{
    AUTO_FREE char *made = places->binaries->settings.demangle ? demangle(name) : NULL;
    return made ? arena_copy(&places->names, made, strlen(made)) : name;
}

static u32 named_function(struct places *places, u32 binary, const char *name, struct function function)
{
    u32 text = string_table_intern(&places->texts, name), known = (u32)places->functions.count;
    u32 id = intern_function(places, binary * KEY_KINDS + KEY_NAME, text, function);
    if (id == known)
        places->functions.items[id].name = readable_name(places, string_table_text(&places->texts, text));
    return id;
}

const char *places_function_name(struct places *places, u32 function_id)
{
    struct function *function = &places->functions.items[function_id];
    if (function->name)
        return function->name;
    if (function->symbol)
        return function->name =
                   readable_name(places, binary_symbol_name(places_binary_of(places, function->location),
                                                            function->symbol));
    const struct location *location = &places->locations.items[function->location];
    if (location->mode == CPU_MODE_OFF_CPU || !location->offset)
        return function->name = location->mode == CPU_MODE_OFF_CPU ? "[off CPU]" : "0000000000000000";
    char name[] = "0x0123456789abcdef";
    for (size_t i = 0; i < 16; i++)
        name[17 - i] = "0123456789abcdef"[location->offset >> 4 * i & 15];
    return function->name = arena_copy(&places->names, name, sizeof name);
}

const char *places_function_title(struct places *places, u32 function_id)
{
    const struct function *function = &places->functions.items[function_id];
    const struct binary *binary = places_binary_of(places, function->location);
    if (function->symbol || function->kind != FUNCTION_REAL ||
        places->locations.items[function->location].mode == CPU_MODE_OFF_CPU)
        return places_function_name(places, function_id);
    if (binary->kind == BINARY_JIT || binary->name[0] == '[')
        return binary->kind == BINARY_JIT ? "[JIT]" : binary->name;
    AUTO_FREE char *title = text_format("[%s]", binary->name);
    u32 text = string_table_intern(&places->texts, title);
    return string_table_text(&places->texts, text);
}

static bool has_whole_name(struct places *places, u32 function, const char *name)
{
    const struct symbol *symbol = places->functions.items[function].symbol;
    const char *own = places_function_name(places, function), *rest = text_after(name, own);
    size_t stem = name_stem_length(own);
    struct binary *binary = places_binary_of(places, places->functions.items[function].location);
    return (symbol && text_equal(binary_symbol_name(binary, symbol), name)) ||
           (rest && (!*rest || *rest == '(')) || (strncmp(own, name, stem) == 0 && !name[stem]);
}

void places_find_functions(struct places *places, const char *name, struct id_list *functions)
{
    for (u32 i = 0; i < places->functions.count; i++)
        if (has_whole_name(places, i, name))
            vector_push(functions, i);
    if (functions->count)
        return;
    for (u32 i = 0; i < places->functions.count; i++)
        if (name_is_short_for(name, places_function_name(places, i)))
            vector_push(functions, i);
}

static u32 intern_frame(struct places *places, struct frame frame)
{
    u32 id = id_map_intern(&places->frames.index, frame.function, (u64)frame.file << 32 | frame.line,
                           (u32)places->frames.count);
    if (id == places->frames.count)
        vector_push(&places->frames, frame);
    return id;
}

static u32 frame_at(struct places *places, u32 function, const struct source_call *call, u32 distance)
{
    if (!places->with_lines || !call->file)
        return intern_frame(places, (struct frame){function, NO_ID, places->with_lines ? distance : 0});
    return intern_frame(
        places, (struct frame){function, string_table_intern(&places->texts, call->file), call->line});
}

/* With nothing finer to tell apart, all of a function's locations have the same frames. */
static struct frame_span span_of_function(struct places *places, u32 id)
{
    struct function *function = &places->functions.items[id];
    if (!function->span.count) {
        u32 frame = intern_frame(places, (struct frame){id, NO_ID, 0});
        function->span = (struct frame_span){(u32)places->frame_lists.count, 1, frame};
        vector_push(&places->frame_lists, frame);
    }
    return function->span;
}

static struct frame_span expand(struct places *places, u32 location_id)
{
    struct location location = places->locations.items[location_id];
    struct binary *binary = places_binary_of(places, location_id);
    u32 function = places_function_of(places, location_id);
    const struct symbol *symbol = places->functions.items[function].symbol;
    u64 address = binary_address_of(binary, location.offset);
    u32 distance = symbol ? (u32)(address - symbol->start) : 0;
    source_look_up(binary, address - ((location.mode & LOCATION_IS_RETURN) && distance),
                   places->with_inlines && symbol, places->with_lines, &places->calls);

    struct frame_span span = {(u32)places->frame_lists.count, (u32)places->calls.count,
                              frame_at(places, function, places->calls.items, distance)};
    FOR_EACH (call, &places->calls) {
        struct function inlined = {.location = location_id, .kind = FUNCTION_INLINED};
        u32 frame = frame_at(
            places, call->name ? named_function(places, location.binary, call->name, inlined) : function,
            call, distance);
        vector_push(&places->frame_lists, frame);
    }
    return span;
}

struct frame_span places_frames_of(struct places *places, u32 location)
{
    if (!places->with_inlines && !places->with_lines)
        return span_of_function(places, places_function_of(places, location));
    if (location >= places->spans.count)
        vector_extend(&places->spans, places->locations.count - places->spans.count);
    if (!places->spans.items[location].count)
        places->spans.items[location] = expand(places, location);
    return places->spans.items[location];
}

u32 places_frame_of_function(struct places *places, u32 function)
{
    return intern_frame(places, (struct frame){function, NO_ID, 0});
}

u32 places_cut_frame(struct places *places, const char *name)
{
    u32 nowhere = places_intern(places, (struct location){.binary = UNKNOWN_BINARY});
    return intern_frame(
        places, (struct frame){named_function(places, UNKNOWN_BINARY, name,
                                              (struct function){.location = nowhere, .kind = FUNCTION_CUT}),
                               NO_ID, 0});
}

void places_write_line(struct places *places, u32 frame_id, struct output *text)
{
    const struct frame *frame = &places->frames.items[frame_id];
    const struct function *function = &places->functions.items[frame->function];
    if (frame->file != NO_ID)
        output_format(text, "%s:%u", text_base_name(string_table_text(&places->texts, frame->file)),
                      frame->line);
    else if (function->symbol || function->kind != FUNCTION_REAL)
        output_format(text, "%s+%u", places_function_name(places, frame->function), frame->line);
    else
        output_format(text, "%s[%llx]", places_binary_of(places, function->location)->name,
                      places->locations.items[function->location].offset);
}
