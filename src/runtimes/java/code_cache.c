#include "runtimes/java/code_cache.h"

/* Code that has just run is freed only after a collection has found it on no stack. */
#define TRUSTED_TIME (100 * NS_PER_MS)

enum { MOST_HEAPS = 8, MOST_INLINED = 128, MOST_FRAMES_KEPT = 1 << 22, LARGEST_FRAME_IN_WORDS = 1 << 17 };

/* It is cut into segments. For each, a map has the way back to the first of its block. */
struct code_heap {
    u64 start;
    u64 end;
    u64 segment_map;
    u32 segment_bits;
};

void java_code_cache_deinit(struct java_code_cache *cache)
{
    java_methods_deinit(&cache->methods);
    vector_deinit(&cache->heaps);
    map_deinit(&cache->by_address);
    vector_deinit(&cache->frames);
}

/* Blobs. */

static void read_heaps(struct java_code_cache *cache, const struct java_process *java)
{
    const struct java_layout *layout = java->layout;
    struct process_memory *memory = java->memory;
    u64 array = java_read(memory, 0, layout->heaps);
    u64 count = java_read(memory, array, layout->array_length);
    u64 items = java_read(memory, array, layout->array_items);
    for (u64 i = 0; i < MIN(count, MOST_HEAPS); i++) {
        u64 heap = process_memory_word(memory, items + i * sizeof(u64));
        u64 space = heap + layout->heap_memory.offset;
        u64 map_space = heap + layout->heap_segment_map.offset;
        vector_push(
            &cache->heaps,
            (struct code_heap){.start = java_read(memory, space, layout->space_start),
                               .end = java_read(memory, space, layout->space_end),
                               .segment_map = java_read(memory, map_space, layout->space_start),
                               .segment_bits = java_read(memory, heap, layout->heap_segment_bits) % 32});
    }
}

static const struct code_heap *heap_at(struct java_code_cache *cache, const struct java_process *java,
                                       u64 address)
{
    if (!cache->heaps.count)
        read_heaps(cache, java);
    FOR_EACH (heap, &cache->heaps)
        if (heap->start <= address && address < heap->end)
            return heap;
    return NULL;
}

/* The CodeBlob that holds an address, or 0. */
static u64 find_blob(const struct code_heap *heap, const struct java_process *java, u64 address)
{
    enum { FREE = 0xff, MOST_HOPS = 4096 };
    u64 segment = (address - heap->start) >> heap->segment_bits;
    for (int hops = 0; hops < MOST_HOPS; hops++) {
        u8 back;
        if (!process_memory_read(java->memory, heap->segment_map + segment, &back, 1))
            return 0;
        if (back == FREE || back > segment)
            return 0;
        if (!back)
            break;
        segment -= back;
    }
    u64 block = heap->start + (segment << heap->segment_bits);
    u64 blob = block + java->layout->block_size;
    bool is_used = java_read(java->memory, block, java->layout->block_is_used);
    return is_used && address - blob < java_read(java->memory, blob, java->layout->blob_size) ? blob : 0;
}

/* Compiled methods. */

/* A compiled method's tables. Each place is the end of some instructions, and has a scope: a method, an index
 * in its bytecode, and the scope into which that is inlined. */
struct scope_tables {
    u64 places;
    u64 place_count;
    u64 scopes;
    u64 methods;
};

/* Java 23 moved the places and the scopes out of the blob, and Java 25 the methods. */
static struct scope_tables tables_of(const struct java_process *java, u64 blob)
{
    const struct java_layout *layout = java->layout;
    struct process_memory *memory = java->memory;
    bool is_outside = layout->compiled_immutable_data.size;
    u64 base = is_outside ? java_read(memory, blob, layout->compiled_immutable_data) : blob;
    u64 start = java_read(memory, blob, layout->compiled_places_offset);
    u64 end =
        java_read(memory, blob, is_outside ? layout->compiled_scopes_offset : layout->compiled_places_end);
    struct scope_tables tables = {.places = base + start,
                                  .place_count = (end - MIN(start, end)) / layout->place_size};
    if (layout->compiled_scopes.size)
        tables.scopes = java_read(memory, blob, layout->compiled_scopes);
    else
        tables.scopes = base + java_read(memory, blob, layout->compiled_scopes_offset);

    tables.methods = blob + java_read(memory, blob, layout->compiled_metadata_offset);
    if (layout->blob_mutable_data.size)
        tables.methods = java_read(memory, blob, layout->blob_mutable_data) +
                         java_read(memory, blob, layout->blob_relocation_size);
    else if (is_outside)
        tables.methods += java_read(memory, blob, layout->blob_data_offset);
    return tables;
}

static i64 end_of_place(const struct java_process *java, u64 place)
{
    return (i32)java_read(java->memory, place, java->layout->place_code_offset);
}

/* The first place that ends after an offset in the code, or 0. */
static u64 find_place(const struct java_process *java, const struct scope_tables *tables, i64 offset)
{
    u64 low = 0;
    u64 high = tables->place_count;
    while (low < high) {
        u64 middle = (low + high) / 2;
        if (end_of_place(java, tables->places + middle * java->layout->place_size) <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < tables->place_count ? tables->places + low * java->layout->place_size : 0;
}

/* Says whether the scopes have led to the method that was compiled. */
static bool add_scopes(struct java_code_cache *cache, const struct java_process *java,
                       const struct scope_tables *tables, u64 scope, u64 compiled_method)
{
    u64 address = 0;
    for (int depth = 0; scope && depth < MOST_INLINED; depth++) {
        u64 next = tables->scopes + scope;
        scope = java_take_number(java, &next);
        u64 number = java_take_number(java, &next);
        /* One more than the index, as the entry of a method has the index -1. */
        u64 index = java_take_number(java, &next);
        address = process_memory_word(java->memory, tables->methods + (number - 1) * sizeof(u64));
        const struct java_method *method = java_methods_find(&cache->methods, java, address);
        if (!method)
            return false;
        vector_push(&cache->frames, java_method_frame(method, index ? index - 1 : 0));
    }
    return !scope && address == compiled_method;
}

static bool add_compiled_frames(struct java_code_cache *cache, const struct java_process *java, i64 offset,
                                struct java_code *code)
{
    u64 compiled_method = java_read(java->memory, code->blob, java->layout->compiled_method);
    struct scope_tables tables = tables_of(java, code->blob);
    u64 place = find_place(java, &tables, offset);
    code->follows_call = place && end_of_place(java, place) == offset + 1;
    u64 scope =
        place && code->has_frame ? java_read(java->memory, place, java->layout->place_scope_offset) : 0;
    if (scope && add_scopes(cache, java, &tables, scope, compiled_method))
        return true;
    cache->frames.count = code->first_frame;
    const struct java_method *method = java_methods_find(&cache->methods, java, compiled_method);
    if (method)
        vector_push(&cache->frames, java_method_frame(method, 0));
    return method;
}

/* Any code. */

static i64 signed_field(const struct java_process *java, u64 blob, struct java_field field)
{
    u64 value = java_read(java->memory, blob, field);
    return field.size == sizeof(u16) ? (int16_t)value : (i32)value;
}

static bool read_code(struct java_code_cache *cache, const struct java_process *java, u64 address,
                      struct java_code *code)
{
    const struct java_layout *layout = java->layout;
    struct process_memory *memory = java->memory;
    u64 blob = code->blob;
    u64 start = layout->blob_code.size ? java_read(memory, blob, layout->blob_code)
                                       : blob + java_read(memory, blob, layout->blob_code_offset);
    i64 offset = (i64)(address - start);
    i64 frame_words = signed_field(java, blob, layout->blob_frame_words);
    if (0 < frame_words && frame_words < LARGEST_FRAME_IN_WORDS)
        code->frame_size = (u64)frame_words * sizeof(u64);
    code->has_frame = offset >= signed_field(java, blob, layout->blob_frame_complete);
    code->follows_call = true;
    code->first_frame = (u32)cache->frames.count;

    char name[64];
    java_read_text(memory, java_read(memory, blob, layout->blob_name), name, sizeof name);
    if (text_ends_with(name, "nmethod")) {
        code->kind = JAVA_COMPILED;
        code->compile_id = (u32)java_read(memory, blob, layout->compiled_id);
        return add_compiled_frames(cache, java, offset, code);
    }
    if (!*name)
        return false;
    code->kind = text_equal(name, "Interpreter") ? JAVA_INTERPRETER : JAVA_STUB;
    if (address + 1 == java_read(memory, 0, layout->call_stub_return))
        code->kind = JAVA_CALL_STUB;
    vector_push(&cache->frames,
                java_methods_stub(&cache->methods, code->kind == JAVA_CALL_STUB ? "call_stub" : name));
    return true;
}

static bool is_still_there(const struct java_process *java, const struct java_code *known, u64 blob)
{
    /* In a process that has just ended, nothing has taken its place. */
    if (java->memory->errnum)
        return true;
    if (known->blob != blob)
        return false;
    return known->kind != JAVA_COMPILED ||
           known->compile_id == java_read(java->memory, blob, java->layout->compiled_id);
}

bool java_code_cache_find(struct java_code_cache *cache, const struct java_process *java, u64 address,
                          struct java_code *code)
{
    struct java_code *known = map_find(&cache->by_address, 0, address);
    if (known && java->time - known->checked_at < TRUSTED_TIME) {
        *code = *known;
        return true;
    }
    const struct code_heap *heap = heap_at(cache, java, address);
    u64 blob = heap ? find_blob(heap, java, address) : 0;
    if (known && is_still_there(java, known, blob)) {
        known->checked_at = java->time;
        *code = *known;
        return true;
    }
    if (cache->frames.count > MOST_FRAMES_KEPT) {
        map_deinit(&cache->by_address);
        cache->frames.count = 0;
    }
    *code = (struct java_code){.blob = blob, .checked_at = java->time};
    if (!blob || !read_code(cache, java, address, code))
        return false;
    code->frame_count = (u32)cache->frames.count - code->first_frame;
    *map_entry(&cache->by_address, 0, address) = *code;
    return true;
}
