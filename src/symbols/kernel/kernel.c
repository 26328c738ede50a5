#include "symbols/kernel/kernel.h"

#include "host/system.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/find/cache.h"
#include "symbols/find/locate.h"
#include "symbols/kernel/kallsyms.h"

/* Without the brackets; for the caller to free. */
static char *bare_module_name(const struct binary *module)
{
    const char *name = module->name + (module->name[0] == '[');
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

static struct error *add_kallsyms(struct binary *binary, const char *path)
{
    bool is_live = text_equal(path, LIVE_KALLSYMS), is_kernel = binary->kind == BINARY_KERNEL;
    TRY(kallsyms_read(path, is_kernel ? NULL : binary->name, is_kernel && !binary->search->settings.kallsyms,
                      &binary->symbols));
    if (binary->symbols.count)
        return NULL;
    if (!is_live || !is_kernel)
        return error_new(ERROR_NO_SYMBOLS, "%s has no symbol of it with an address", path);
    return error_new(ERROR_HIDDEN_ADDRESSES,
                     "%s hides its addresses from this user (run as root, or see kernel.kptr_restrict)",
                     path);
}

/* Those that the recording itself holds, or that were cached when it was made. Says whether there are any. */
static bool add_kept_symbols(struct binary *binary)
{
    bool is_kernel = binary->kind == BINARY_KERNEL;
    struct span text = locate_enclosure(binary, ENCLOSED_KALLSYMS);
    if (!text.size)
        text = binary->search->embedded->kallsyms;
    kallsyms_parse(text, is_kernel ? NULL : binary->name, &binary->symbols);
    AUTO_FREE char *cached = binary->symbols.count ? NULL : cache_find(&binary->build_id, CACHED_KALLSYMS);
    if (!cached && !binary->symbols.count && is_kernel)
        cached = locate_in_perf_cache(&binary->build_id, "kallsyms");
    return cached ? succeeded(add_kallsyms(binary, cached)) : binary->symbols.count;
}

/* Must come before the table is finished, which may drop the anchor for an alias. */
static u64 address_of_anchor(const struct binary *kernel)
{
    FOR_EACH (symbol, &kernel->symbols)
        if (text_equal(symbol->name, kernel->anchor))
            return symbol->start;
    return 0;
}

static struct error *add_kernel_symbols(struct binary *kernel, u64 *anchor)
{
    const struct symbol_settings *settings = &kernel->search->settings;
    AUTO(elf_file) file =
        settings->vmlinux || settings->kallsyms ? NULL : locate_enclosed_file(kernel, ENCLOSED_BINARY);
    if (file || (settings->vmlinux && !settings->kallsyms)) {
        TRY(file ? NULL : elf_file_open(settings->vmlinux, &file));
        TRY(check_build_id(kernel, &file->build_id, file->path));
        if (!elf_symbols_add(file, SHT_SYMTAB, &kernel->symbols))
            return error_new(ERROR_NO_SYMBOLS, "%s has no symbols", file->path);
        *anchor = elf_symbols_address_of(file, kernel->anchor);
        kernel->file = TAKE(file);
        return NULL;
    }
    if (!settings->kallsyms && add_kept_symbols(kernel)) {
        *anchor = address_of_anchor(kernel);
        return NULL;
    }
    if (!settings->kallsyms)
        TRY(check_running(kernel, "the running kernel"));
    TRY(add_kallsyms(kernel, settings->kallsyms ? settings->kallsyms : LIVE_KALLSYMS));
    *anchor = address_of_anchor(kernel);

    /* With no build id, only the same place in memory shows that this is the same boot. */
    if (!settings->kallsyms && !kernel->build_id.size && (!*anchor || *anchor != kernel->load_address)) {
        symbol_table_deinit(&kernel->symbols);
        return error_new(ERROR_UNVERIFIED_BUILD,
                         "the recording has no build id for the kernel, and may be from another boot");
    }
    return NULL;
}

struct error *kernel_load(struct binary *kernel)
{
    u64 anchor = 0;
    TRY(add_kernel_symbols(kernel, &anchor));
    if (anchor && kernel->load_address)
        kernel->bias = anchor - kernel->load_address;
    symbol_table_finish(&kernel->symbols);
    return NULL;
}

/* From its line in /proc/modules, "NAME SIZE USERS DEPENDENTS STATE ADDRESS"; or 0. */
static u64 running_module_address(const char *name)
{
    AUTO_FREE char *modules = file_read_value("/proc/modules");
    for (char *rest = modules; rest;) {
        SCOPED(text_list) words = {0};
        text_list_split(&words, strsep(&rest, "\n"), " ");
        u64 address;
        if (words.count >= 6 && text_equal(words.items[0], name) &&
            succeeded(text_to_u64(words.items[5], &address)))
            return address;
    }
    return 0;
}

struct error *kernel_load_module(struct binary *module)
{
    const char *kallsyms = module->search->settings.kallsyms;
    module->bias = module->load_address;
    if (!kallsyms && add_kept_symbols(module)) {
        /* A module that was kept by cohort says where it was loaded then. */
        u64 anchor = address_of_anchor(module);
        module->bias = anchor ? anchor : module->bias;
        symbol_table_finish(&module->symbols);
        return NULL;
    }
    if (!kallsyms) {
        AUTO_FREE char *name = bare_module_name(module);
        TRY(check_running(module, "the loaded module"));
        module->bias = running_module_address(name);
        if (!module->bias || (!module->build_id.size && module->bias != module->load_address))
            return error_new(
                ERROR_HIDDEN_ADDRESSES,
                "it is not loaded where it was, or /proc/modules hides its address from this user");
    }
    TRY(add_kallsyms(module, kallsyms ? kallsyms : LIVE_KALLSYMS));
    symbol_table_finish(&module->symbols);
    return NULL;
}

void kernel_write_symbols(const struct binary *binary, struct output *text)
{
    const char *module = binary->kind == BINARY_MODULE ? binary->name : "";
    if (!binary->symbols.count)
        return;
    /* The anchor comes first, so that an alias of it is the name that stays. */
    output_format(text, "%llx t %s %s\n", binary->bias + (*module ? 0 : binary->load_address), binary->anchor,
                  module);
    FOR_EACH (symbol, &binary->symbols) {
        output_hex(text, symbol->start, 0);
        output_format(text, " %c %s %s\n", "wtT"[symbol->binding], symbol -> name, module);
    }
}

u64 kernel_running_address(const struct binary *binary, const struct symbol *symbol)
{
    AUTO_FREE char *name = bare_module_name(binary);
    const char *anchor = binary->anchor;
    u64 start = binary->kind == BINARY_MODULE ? running_module_address(name) : kernel_code_start(&anchor);
    u64 distance = symbol->start - binary->bias - (binary->kind == BINARY_MODULE ? 0 : binary->load_address);
    return start && text_equal(anchor, binary->anchor) ? start + distance : 0;
}
