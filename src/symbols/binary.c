#include "symbols/binary.h"

#include "symbols/demangle.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/got.h"
#include "symbols/elf/guessed_sizes.h"
#include "symbols/elf/plt.h"
#include "symbols/find/locate.h"
#include "symbols/go/go_program.h"
#include "symbols/interpreted.h"
#include "symbols/jit/load.h"
#include "symbols/kernel/kernel.h"

struct error *binary_open_file(struct binary *binary)
{
    return binary->file ? NULL : locate_file(binary, &binary->file);
}

void binary_reject_file(struct binary *binary, struct error *reason)
{
    elf_file_destroy(TAKE(binary->file));
    binary->problem = reason;
    binary->is_loaded = true;
}

void binary_identify(struct binary *binary, struct build_id build_id)
{
    binary->build_id = build_id;
}

/* A stripped file may have a debug file, or MiniDebugInfo inside it. */
static void add_symbols_from_debug_file(struct binary *binary)
{
    binary->sought_debug_file = true;
    binary->debug_file = locate_debug_file(binary);
    if (!binary->debug_file)
        binary->debug_file = elf_file_open_mini_debug_info(binary->file);
    binary->symbol_file = binary->debug_file;
    if (binary->debug_file)
        elf_symbols_add(binary->debug_file, SHT_SYMTAB, &binary->symbols);
}

static struct error *load_elf(struct binary *binary)
{
    TRY(binary_open_file(binary));
    struct symbol_table *symbols = &binary->symbols;
    bool has_full_table = elf_symbols_add(binary->file, SHT_SYMTAB, symbols);
    if (!has_full_table)
        add_symbols_from_debug_file(binary);
    go_program_find_table(binary->file, &binary->go);
    if (!symbols->count)
        go_table_add_symbols(&binary->go, symbols);
    elf_symbols_add(binary->file, SHT_DYNSYM, symbols);
    symbol_table_finish(symbols);
    function_starts_init(&binary->function_starts, binary->file);
    guessed_sizes_bound(symbols, binary->file, &binary->function_starts);
    plt_add_symbols(binary->file, symbols);
    cpython_init(&binary->cpython, binary->file);
    /* Of the tables that have just been read, only a few names are wanted again. */
    elf_file_release(binary->file);
    if (binary->debug_file)
        elf_file_release(binary->debug_file);
    return NULL;
}

static u64 bias_of_embedded(const struct binary *binary, const struct embedded_binary *embedded)
{
    if (binary->has_absolute_offsets)
        return 0;
    if (embedded->has_offset && (embedded->kind == EMBEDDED_ELF || embedded->kind == EMBEDDED_MODULE))
        return embedded->lowest_address - embedded->lowest_offset;
    if (embedded->kind == EMBEDDED_ELF)
        return embedded->lowest_address - binary->mapped_offset;
    if (embedded->kind == EMBEDDED_MODULE)
        return binary->load_address;
    if (embedded->kind == EMBEDDED_SYMBOL_MAP && binary->kind == BINARY_FILE)
        return binary->mapped_start - binary->mapped_offset;
    return binary->bias;
}

/* Says whether simpleperf has left any in the recording. */
static bool load_embedded(struct binary *binary)
{
    const struct embedded_binary *embedded = embedded_find(binary->search->embedded, binary->recorded_path);
    if (!embedded || !embedded->symbols.count)
        return false;
    FOR_EACH (symbol, &embedded->symbols) {
        const char *name = arena_copy(&binary->symbols.names, symbol->name.bytes, symbol->name.size);
        symbol_table_add(&binary->symbols, symbol->address, symbol->size, name, BINDING_GLOBAL);
    }
    symbol_table_finish(&binary->symbols);
    binary->bias = bias_of_embedded(binary, embedded);
    return true;
}

static void add_interpreted_function(struct binary *binary)
{
    struct span title = interpreted_title_in(binary->recorded_path);
    const char *name = arena_copy(&binary->symbols.names, title.bytes, title.size);
    symbol_table_add(&binary->symbols, 0, INTERPRETED_FUNCTION_SIZE, name, BINDING_GLOBAL);
}

static struct error *load_own_symbols(struct binary *binary)
{
    switch (binary->kind) {
    case BINARY_FILE:
    case BINARY_VDSO:
        return load_elf(binary);
    case BINARY_KERNEL:
        return kernel_load(binary);
    case BINARY_MODULE:
        return kernel_load_module(binary);
    case BINARY_JIT:
    case BINARY_JIT_DUMP:
        return jit_load(binary);
    case BINARY_KERNEL_PROGRAM:
        symbol_table_add(&binary->symbols, 0, binary->mapped_end - binary->mapped_start, binary->path,
                         BINDING_GLOBAL);
        break;
    case BINARY_INTERPRETED:
        add_interpreted_function(binary);
        break;
    case BINARY_MEMORY:
        break;
    }
    return NULL;
}

static bool is_in_recording(const struct binary *binary)
{
    return (binary->jit_bytes.size || binary->jit) && !binary->jit_file.size;
}

bool binary_has_changed(const struct binary *binary)
{
    if (is_in_recording(binary))
        return mapped_file_has_changed(&binary->search->enclosures.file);
    /* A debug file that was found later, for its lines alone, is left to the reader of those. */
    return elf_file_has_changed(binary->file) || mapped_file_has_changed(&binary->jit_file) ||
           elf_file_has_changed(binary->symbol_file);
}

static void drop_symbols(struct binary *binary)
{
    binary->symbols.count = 0;
    binary->function_starts.count = 0;
    binary->go.function_count = 0;
    jit_code_cleanup(&binary->jit);
    binary->jit = NULL;
    error_cleanup(&binary->problem);
    binary->problem = error_new(ERROR_FILE_CHANGED, "%s changed while it was being read", binary->path);
}

static bool has_dwarf(const struct elf_file *file)
{
    return elf_file_section_bytes(file, ".debug_info").size ||
           elf_file_section_bytes(file, ".zdebug_info").size;
}

static void load_under_lock(struct binary *binary)
{
    binary->problem = load_own_symbols(binary);
    if (binary_has_changed(binary))
        drop_symbols(binary);
    bool lacks_symbols = binary->problem || binary->kind == BINARY_MEMORY;
    if (lacks_symbols && load_embedded(binary))
        succeeded(TAKE(binary->problem));
    if (!binary_is_of_jit(binary))
        symbol_table_add_guide(&binary->symbols);
    binary->has_own_dwarf = binary->file && has_dwarf(binary->file);
    binary->is_loaded = true;
}

void binary_load(struct binary *binary)
{
    if (atomic_load_explicit(&binary->is_loaded, memory_order_acquire))
        return;
    pthread_mutex_lock(&binary->lock);
    if (!binary->is_loaded)
        load_under_lock(binary);
    pthread_mutex_unlock(&binary->lock);
}

bool binary_try_to_load(struct binary *binary)
{
    if (atomic_load_explicit(&binary->is_loaded, memory_order_acquire))
        return true;
    if (pthread_mutex_trylock(&binary->lock) != 0)
        return false;
    binary_load(binary);
    pthread_mutex_unlock(&binary->lock);
    return true;
}

/* A binary that has symbols of its own needs a debug file only for its lines. */
static void seek_debug_file_for_lines(struct binary *binary)
{
    pthread_mutex_lock(&binary->lock);
    if (binary->file && !binary->has_own_dwarf && !binary->sought_debug_file) {
        binary->debug_file = locate_debug_file(binary);
        binary->sought_debug_file = true;
    }
    pthread_mutex_unlock(&binary->lock);
}

void binary_load_source(struct binary *binary)
{
    if (atomic_load_explicit(&binary->has_source, memory_order_acquire))
        return;
    binary_load(binary);
    seek_debug_file_for_lines(binary);

    /* Inflating takes long, and the binary's unwind tables stay free for other threads meanwhile. */
    pthread_mutex_lock(&binary->source_lock);
    if (!binary->has_source && binary->file) {
        bool is_in_debug_file = binary->debug_file && !binary->has_own_dwarf;
        binary->source = source_create(binary, is_in_debug_file ? binary->debug_file : binary->file);
    }
    binary->has_source = true;
    pthread_mutex_unlock(&binary->source_lock);
}

static bool is_in_shared_file(const struct elf_file *file, const char *name)
{
    return file && !file->is_private && (uintptr_t)name - (uintptr_t)file->bytes.bytes < file->bytes.size;
}

/* Most names are never read, so they stay in their files until they are wanted. */
static const char *lasting_name(struct binary *binary, const char *name)
{
    if (!is_in_shared_file(binary->file, name) && !is_in_shared_file(binary->symbol_file, name))
        return name;
    if (binary_has_changed(binary))
        return NULL;
    AUTO_FREE char *copy = text_copy(name);
    if (binary_has_changed(binary))
        return NULL;
    pthread_mutex_lock(&binary->names_lock);
    u32 id = string_table_intern(&binary->copied_names, copy);
    const char *kept = string_table_text(&binary->copied_names, id);
    pthread_mutex_unlock(&binary->names_lock);
    return kept;
}

/* Go's table says what its DWARF would, and is quicker to ask. Says whether it has the address. */
static bool find_go_calls(struct binary *binary, u64 address, bool with_inlines, bool with_lines,
                          struct source_calls *calls)
{
    if (!binary->go.has_inlined_calls && (binary->has_own_dwarf || binary->symbol_file))
        return false;
    go_table_find_calls(&binary->go, address, with_inlines, with_lines, calls);
    FOR_EACH (call, calls) {
        call->name = lasting_name(binary, call->name);
        call->file = lasting_name(binary, call->file);
    }
    if (calls->count && binary_has_changed(binary))
        calls->count = 0;
    return calls->count > 0;
}

static void find_calls(struct binary *binary, u64 address, bool with_inlines, bool with_lines,
                       struct source_calls *calls)
{
    binary_load_source(binary);
    if (!binary->source || find_go_calls(binary, address, with_inlines, with_lines, calls))
        return;
    pthread_mutex_lock(&binary->source_lock);
    source_find_calls(binary->source, address, with_inlines, with_lines, calls);
    pthread_mutex_unlock(&binary->source_lock);
}

static struct source_call call_in_jit_code(const struct binary *binary, u64 address)
{
    struct source_call call = {0};
    call.file = jit_line_at(binary->jit, address, &call.line);
    return call;
}

void binary_calls_at(struct binary *binary, u64 address, bool with_inlines, bool with_lines,
                     struct source_calls *calls)
{
    calls->count = 0;
    if (binary->named_code) {
        if (with_inlines)
            named_code_inlined_at(binary->named_code, address, calls);
        vector_push(calls, (struct source_call){0});
    } else if (binary->kind == BINARY_INTERPRETED && with_lines) {
        vector_push(calls, (struct source_call){.file = binary->path, .line = interpreted_line_at(address)});
    } else if (binary->jit && with_lines) {
        vector_push(calls, call_in_jit_code(binary, address));
    } else if (with_inlines || with_lines) {
        find_calls(binary, address, with_inlines, with_lines, calls);
    }
    if (!calls->count)
        vector_push(calls, (struct source_call){0});
}

const char *binary_missing_debug_part(struct binary *binary)
{
    if (!atomic_load_explicit(&binary->has_source, memory_order_acquire) || !binary->source)
        return NULL;
    pthread_mutex_lock(&binary->source_lock);
    const char *path = source_missing_part(binary->source);
    pthread_mutex_unlock(&binary->source_lock);
    return path;
}

/* In a live session a sample may come before the line that names its code. */
static u64 offset_told_since(const struct jit_code *code, u64 address)
{
    const struct jit_load *load = jit_code_after(code, (struct jit_moment){0}, address);
    return load ? load->offset + (address - load->address) : address;
}

u64 binary_address_of(struct binary *binary, u64 offset)
{
    binary_load(binary);
    if (binary->jit && binary->search->is_live)
        return offset_told_since(binary->jit, offset);
    if (binary_is_of_kernel(binary) || !binary->file)
        return offset + binary->bias;
    if (binary->build_id.size && atomic_load_explicit(&binary->has_code_mapping, memory_order_acquire))
        offset += layout_shift(binary->file, &binary->code_mapping);
    return elf_file_address_of(binary->file, offset);
}

const struct symbol *binary_symbol_holding(const struct binary *binary, u64 address)
{
    const struct jit_function *function = jit_function_at(binary->jit, address);
    return function ? &function->symbol : symbol_table_find(&binary->symbols, address);
}

const struct symbol *binary_symbol_at(struct binary *binary, u64 offset)
{
    return binary_symbol_holding(binary, binary_address_of(binary, offset));
}

u64 binary_function_start(struct binary *binary, u64 offset)
{
    u64 address = binary_address_of(binary, offset);
    u64 distance = address - function_start_before(&binary->function_starts, address);
    return distance <= offset ? offset - distance : offset;
}

static struct stretch stretch_of_address(const struct binary *binary, u64 address)
{
    struct stretch between_symbols = symbol_table_stretch(&binary->symbols, address);
    if (symbol_table_find(&binary->symbols, address))
        return between_symbols;
    const struct function_starts *starts = &binary->function_starts;
    size_t index = function_starts_find(starts, address);
    if (index == starts->count)
        return (struct stretch){0};
    u64 start = function_start_at(starts, index);
    u64 end = start + function_size_at(starts, index);
    if (index + 1 < starts->count)
        end = MIN(end, function_start_at(starts, index + 1));
    return (struct stretch){MAX(start, between_symbols.start), MIN(end, between_symbols.end)};
}

struct symbol binary_unnamed_function_holding(const struct binary *binary, u64 address)
{
    if (binary_symbol_holding(binary, address))
        return (struct symbol){0};
    struct stretch stretch = stretch_of_address(binary, address);
    if (address < stretch.start || address >= stretch.end)
        return (struct symbol){0};
    return (struct symbol){.start = stretch.start, .size = (u32)MIN(stretch.end - stretch.start, UINT32_MAX)};
}

struct stretch binary_stretch_of_function(struct binary *binary, u64 offset)
{
    struct stretch alone = {offset, offset + 1};
    u64 address = binary_address_of(binary, offset);
    struct stretch addresses = binary->jit ? (struct stretch){0} : stretch_of_address(binary, address);
    if (address < addresses.start || address >= addresses.end)
        return alone;
    struct stretch offsets = {offset - (address - addresses.start), offset + (addresses.end - address)};
    bool is_in_one_segment = offsets.start <= offset && offset < offsets.end &&
                             binary_address_of(binary, offsets.start) == addresses.start &&
                             binary_address_of(binary, offsets.end - 1) == addresses.end - 1;
    return is_in_one_segment ? offsets : alone;
}

/* Code that GNAT has compiled defines or calls functions of its runtime. */
static bool names_gnat(const struct elf_file *file)
{
    static const char *const tables[] = {".dynstr", ".strtab"};
    for (size_t i = 0; file && i < COUNT_OF(tables); i++) {
        struct span names = elf_file_section_bytes(file, tables[i]);
        if (names.size && memmem(names.bytes, names.size, "__gnat_", strlen("__gnat_")))
            return true;
    }
    return false;
}

static bool has_ada(struct binary *binary)
{
    if (binary->ada == ADA_NOT_SOUGHT) {
        pthread_mutex_lock(&binary->lock);
        binary->ada = names_gnat(binary->file) || names_gnat(binary->symbol_file) ? ADA_PRESENT : ADA_ABSENT;
        pthread_mutex_unlock(&binary->lock);
    }
    return binary->ada == ADA_PRESENT;
}

char *binary_demangle(struct binary *binary, const char *name)
{
    if (binary_is_of_kernel(binary) && binary->search->settings.keeps_kernel_mangled)
        return NULL;
    char *readable = demangle(name);
    if (!readable && binary->kind == BINARY_FILE && name_may_be_of_ada(name) && has_ada(binary))
        return demangle_ada(name);
    return readable;
}

const char *binary_symbol_name(struct binary *binary, const struct symbol *symbol)
{
    const char *name = lasting_name(binary, symbol->name);
    return name ? name : "[unknown]";
}

static bool is_in_got(const struct elf_file *file, u64 address)
{
    GElf_Shdr got;
    return elf_file_section_named(file, ".got", &got) && address - got.sh_addr < got.sh_size;
}

const char *binary_slot_name(struct binary *binary, u64 address)
{
    if (!binary->file || binary_has_changed(binary) || !is_in_got(binary->file, address))
        return NULL;
    if (!binary->slots) {
        binary->slots = NEW(struct slot_names);
        slot_names_read(binary->slots, binary->file, &binary->symbols, true);
    }
    const char *name = slot_names_find(binary->slots, address);
    return name ? lasting_name(binary, name) : NULL;
}

void binary_destroy(struct binary *binary)
{
    if (binary->slots)
        slot_names_deinit(binary->slots);
    free(binary->slots);
    source_cleanup(&binary->source);
    symbol_table_deinit(&binary->symbols);
    function_starts_deinit(&binary->function_starts);
    cpython_deinit(&binary->cpython);
    named_code_cleanup(&binary->named_code);
    jit_code_cleanup(&binary->jit);
    mapped_file_deinit(&binary->jit_file);
    elf_file_cleanup(&binary->file);
    elf_file_cleanup(&binary->debug_file);
    error_cleanup(&binary->problem);
    string_table_deinit(&binary->copied_names);
    pthread_mutex_destroy(&binary->names_lock);
    pthread_mutex_destroy(&binary->lock);
    pthread_mutex_destroy(&binary->source_lock);
    free(binary->anchor);
    free(binary->name);
    free(binary->path);
    free(binary->recorded_path);
    free(binary);
}
