#include "symbols/kernel/kernel.h"

#include "host/system.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/find/cache.h"
#include "symbols/find/locate.h"
#include "symbols/kernel/kallsyms_pool.h"

/* Without the brackets; for the caller to free. */
static char *bare_module_name(const struct binary *module)
{
    const char *name = module->name[0] == '[' ? module->name + 1 : module->name;
    return memory_copy(name, strcspn(name, "]/"));
}

struct build_id kernel_running_build_id(const struct binary *binary)
{
    AUTO_FREE char *name = bare_module_name(binary);
    AUTO_FREE char *path = binary->kind == BINARY_KERNEL
                               ? text_copy("/sys/kernel/notes")
                               : text_format("/sys/module/%s/notes/.note.gnu.build-id", name);
    AUTO_FREE char *notes = NULL;
    size_t size = 0;
    return succeeded(file_read(path, &notes, &size)) ? build_id_from_notes(notes, size)
                                                     : (struct build_id){0};
}

static struct error *check_running(const struct binary *binary, const char *what)
{
    struct build_id running = kernel_running_build_id(binary);
    if (binary->build_id.size && running.size)
        return check_build_id(binary, &running, what);
    if (binary->search->provenance == FROM_ELSEWHERE)
        return error_new(ERROR_OTHER_BUILD, "the recording is from another machine or kernel");
    return NULL;
}

/* From a file, or else from a text. It also gives the address that they have for the binary's anchor, or 0.
 */
static struct error *take_symbols(struct binary *binary, const char *path, struct span text, u64 *anchor)
{
    const struct symbol_search *search = binary->search;
    bool is_kernel = binary->kind == BINARY_KERNEL;
    struct kallsyms_request request = {.path = path,
                                       .text = text,
                                       .module = is_kernel ? NULL : binary->name,
                                       .anchor = binary->anchor,
                                       .code_only = is_kernel && !search->settings.kallsyms};
    /* While the machine is watched, modules come and go. */
    struct kallsyms_pool *pool = search->is_live ? NULL : search->kallsyms_pool;
    struct kallsyms_table table = {0};
    TRY(kallsyms_pool_find(pool, &request, &table));
    if (table.symbols.count)
        binary->symbols = table.symbols;
    *anchor = table.anchor;
    return NULL;
}

static struct error *add_kallsyms(struct binary *binary, const char *path, u64 *anchor)
{
    TRY(take_symbols(binary, path, (struct span){0}, anchor));
    if (binary->symbols.count)
        return NULL;
    if (binary->kind != BINARY_KERNEL || !text_equal(path, LIVE_KALLSYMS))
        return error_new(ERROR_NO_SYMBOLS, "%s has no symbol of it with an address", path);
    return error_new(ERROR_HIDDEN_ADDRESSES,
                     "%s hides its addresses from this user (run as root, or see kernel.kptr_restrict)",
                     path);
}

/* Those that the recording itself holds, or that were cached when it was made. Says whether there are any. */
static bool add_kept_symbols(struct binary *binary, u64 *anchor)
{
    struct span text = locate_enclosure(binary, ENCLOSED_KALLSYMS);
    if (!text.size)
        text = binary->search->embedded->kallsyms;
    if (text.size && succeeded(take_symbols(binary, NULL, text, anchor)) && binary->symbols.count)
        return true;
    AUTO_FREE char *cached = cache_find(&binary->build_id, CACHED_KALLSYMS);
    if (!cached && binary->kind == BINARY_KERNEL)
        cached = locate_in_perf_cache(&binary->build_id, "kallsyms");
    return cached && succeeded(add_kallsyms(binary, cached, anchor));
}

/* Takes over the file. */
static struct error *add_vmlinux(struct binary *kernel, struct elf_file *vmlinux, u64 *anchor)
{
    AUTO(elf_file) file = vmlinux;
    TRY(check_build_id(kernel, &file->build_id, file->path));
    if (!elf_symbols_add(file, SHT_SYMTAB, &kernel->symbols))
        return error_new(ERROR_NO_SYMBOLS, "%s has no symbols", file->path);
    symbol_table_finish(&kernel->symbols);
    *anchor = elf_symbols_address_of(file, kernel->anchor);
    kernel->file = TAKE(file);
    return NULL;
}

static struct error *add_running_kernel(struct binary *kernel, u64 *anchor)
{
    TRY(check_running(kernel, "the running kernel"));
    TRY(add_kallsyms(kernel, LIVE_KALLSYMS, anchor));
    if (kernel->build_id.size)
        return NULL;
    /* With no build id, only the same place in memory shows that this is the same boot. */
    if (*anchor && *anchor == kernel->load_address)
        return NULL;
    symbol_table_deinit(&kernel->symbols);
    return error_new(ERROR_UNVERIFIED_BUILD,
                     "the recording has no build id for the kernel, and may be from another boot");
}

static struct error *add_kernel_symbols(struct binary *kernel, u64 *anchor)
{
    const struct symbol_settings *settings = &kernel->search->settings;
    if (settings->kallsyms)
        return add_kallsyms(kernel, settings->kallsyms, anchor);
    struct elf_file *vmlinux = NULL;
    if (settings->vmlinux && !settings->ignores_vmlinux)
        TRY(elf_file_open(settings->vmlinux, &vmlinux));
    else if (!settings->ignores_vmlinux)
        vmlinux = locate_enclosed_file(kernel, ENCLOSED_BINARY);
    if (vmlinux)
        return add_vmlinux(kernel, vmlinux, anchor);
    return add_kept_symbols(kernel, anchor) ? NULL : add_running_kernel(kernel, anchor);
}

struct error *kernel_load(struct binary *kernel)
{
    u64 anchor = 0;
    TRY(add_kernel_symbols(kernel, &anchor));
    if (anchor && kernel->load_address)
        kernel->bias = anchor - kernel->load_address;
    return NULL;
}

/* From its line in /proc/modules, "NAME SIZE USERS DEPENDENTS STATE ADDRESS"; or 0. */
static u64 running_module_address(const char *name)
{
    enum { NAME_WORD = 0, ADDRESS_WORD = 5 };
    AUTO_FREE char *modules = file_read_value("/proc/modules");
    char *rest = modules;
    while (rest) {
        SCOPED(text_list) words = {0};
        text_list_split(&words, strsep(&rest, "\n"), " ");
        if (words.count <= ADDRESS_WORD || !text_equal(words.items[NAME_WORD], name))
            continue;
        u64 address;
        if (succeeded(text_to_u64(words.items[ADDRESS_WORD], &address)))
            return address;
    }
    return 0;
}

static struct error *add_running_module(struct binary *module)
{
    TRY(check_running(module, "the loaded module"));
    AUTO_FREE char *name = bare_module_name(module);
    module->bias = running_module_address(name);
    bool is_same = module->build_id.size || module->bias == module->load_address;
    if (!module->bias || !is_same)
        return error_new(ERROR_HIDDEN_ADDRESSES,
                         "it is not loaded where it was, or /proc/modules hides its address from this user");
    u64 anchor = 0;
    return add_kallsyms(module, LIVE_KALLSYMS, &anchor);
}

struct error *kernel_load_module(struct binary *module)
{
    const char *kallsyms = module->search->settings.kallsyms;
    module->bias = module->load_address;
    u64 anchor = 0;
    if (kallsyms)
        return add_kallsyms(module, kallsyms, &anchor);
    if (!add_kept_symbols(module, &anchor))
        return add_running_module(module);
    /* A module that was kept by cohort says where it was loaded then. */
    if (anchor)
        module->bias = anchor;
    return NULL;
}

/* Where the anchor lies among the addresses of its symbols. A module's offsets count from there. */
static u64 anchor_among_symbols(const struct binary *binary)
{
    return binary->kind == BINARY_MODULE ? binary->bias : binary->bias + binary->load_address;
}

void kernel_write_symbols(const struct binary *binary, struct output *text)
{
    static const char types[] = {[BINDING_WEAK] = 'w', [BINDING_LOCAL] = 't', [BINDING_GLOBAL] = 'T'};
    const char *module = binary->kind == BINARY_MODULE ? binary->name : "";
    if (!binary->symbols.count)
        return;
    /* The anchor comes first, so that an alias of it is the name that stays. */
    output_format(text, "%llx t %s %s\n", anchor_among_symbols(binary), binary->anchor, module);
    FOR_EACH (symbol, &binary->symbols) {
        output_hex(text, symbol->start, 0);
        output_format(text, " %c %s %s\n", types[symbol->binding], symbol->name, module);
    }
}

u64 kernel_running_address(const struct binary *binary, const struct symbol *symbol)
{
    AUTO_FREE char *name = bare_module_name(binary);
    const char *anchor = binary->anchor;
    u64 start = binary->kind == BINARY_MODULE ? running_module_address(name) : kernel_code_start(&anchor);
    if (!start || !text_equal(anchor, binary->anchor))
        return 0;
    return start + (symbol->start - anchor_among_symbols(binary));
}
