#include "symbols/binary.h"

#include "symbols/elf_symbols.h"
#include "symbols/kernel.h"
#include "symbols/locate.h"

static struct error *load_elf(struct binary *binary)
{
    TRY(locate_file(binary, &binary->file));
    struct symbol_table *symbols = &binary->symbols;
    if (!elf_symbols_add(binary->file, SHT_SYMTAB, symbols)) {
        binary->debug_file = locate_debug_file(binary);
        if (binary->debug_file)
            elf_symbols_add(binary->debug_file, SHT_SYMTAB, symbols);
    }
    elf_symbols_add(binary->file, SHT_DYNSYM, symbols);
    symbol_table_finish(symbols);
    elf_symbols_add_stubs(binary->file, symbols);
    return NULL;
}

static struct error *load_symbols(struct binary *binary)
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
    case BINARY_MEMORY:
        break;
    }
    return NULL;
}

void binary_load(struct binary *binary)
{
    if (atomic_load_explicit(&binary->is_loaded, memory_order_acquire))
        return;
    pthread_mutex_lock(&binary->lock);
    if (!binary->is_loaded) {
        binary->problem = load_symbols(binary);
        binary->is_loaded = true;
    }
    pthread_mutex_unlock(&binary->lock);
}

u64 binary_address_of(struct binary *binary, u64 offset)
{
    binary_load(binary);
    if (binary_is_of_kernel(binary) || !binary->file)
        return offset + binary->bias;
    return elf_file_address_of(binary->file, offset);
}

const struct symbol *binary_symbol_at(struct binary *binary, u64 offset)
{
    u64 address = binary_address_of(binary, offset);
    return symbol_table_find(&binary->symbols, address);
}

void binary_destroy(struct binary *binary)
{
    symbol_table_deinit(&binary->symbols);
    elf_file_cleanup(&binary->file);
    elf_file_cleanup(&binary->debug_file);
    error_cleanup(&binary->problem);
    pthread_mutex_destroy(&binary->lock);
    free(binary->anchor);
    free(binary->name);
    free(binary->path);
    free(binary);
}
