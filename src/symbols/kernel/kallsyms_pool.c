#include "symbols/kernel/kallsyms_pool.h"

#include "base/text.h"
#include "symbols/kernel/kallsyms.h"

#include <pthread.h>
#include <stdatomic.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct shelf {
    pthread_mutex_t lock; /* for all the rest; it is held while a table is made */
    struct string_table keys;
    VECTOR(struct kallsyms_table) tables; /* by key */
    struct string_table paths;
    VECTOR(struct module_lines) files; /* by path */
};

/* Two shelves, so that the kernel and its modules can be read at once. */
struct kallsyms_pool {
    atomic_uint owners;
    struct shelf kernels;
    struct shelf modules;
};

struct kallsyms_pool *kallsyms_pool_create(void)
{
    struct kallsyms_pool *pool = NEW(struct kallsyms_pool);
    atomic_init(&pool->owners, 1);
    pthread_mutex_init(&pool->kernels.lock, NULL);
    pthread_mutex_init(&pool->modules.lock, NULL);
    return pool;
}

struct kallsyms_pool *kallsyms_pool_share(struct kallsyms_pool *pool)
{
    atomic_fetch_add(&pool->owners, 1);
    return pool;
}

static void shelf_deinit(struct shelf *shelf)
{
    FOR_EACH (table, &shelf->tables)
        symbol_table_deinit(&table->symbols);
    vector_deinit(&shelf->tables);
    string_table_deinit(&shelf->keys);
    FOR_EACH (file, &shelf->files)
        module_lines_deinit(file);
    vector_deinit(&shelf->files);
    string_table_deinit(&shelf->paths);
    pthread_mutex_destroy(&shelf->lock);
}

void kallsyms_pool_destroy(struct kallsyms_pool *pool)
{
    if (atomic_fetch_sub(&pool->owners, 1) > 1)
        return;
    shelf_deinit(&pool->kernels);
    shelf_deinit(&pool->modules);
    free(pool);
}

static u64 address_of(const struct symbol_table *symbols, const char *name)
{
    FOR_EACH (symbol, symbols)
        if (text_equal(symbol->name, name))
            return symbol->start;
    return 0;
}

static struct error *make_table(const struct kallsyms_request *request, struct kallsyms_table *table)
{
    SCOPED(symbol_table) symbols = {0};
    if (request->path)
        TRY(kallsyms_read(request->path, request->module, request->code_only, &symbols));
    else
        kallsyms_parse(request->text, request->module, &symbols);
    table->anchor = address_of(&symbols, request->anchor);
    symbol_table_finish(&symbols);
    symbol_table_add_guide(&symbols);
    table->symbols = TAKE(symbols);
    return NULL;
}

/* Puts the module's own lines in the place of the file. */
static struct error *narrow_to_module(struct shelf *shelf, struct kallsyms_request *request)
{
    u32 file = string_table_find(&shelf->paths, request->path);
    if (file == NO_ID) {
        SCOPED(module_lines) lines = {0};
        TRY(module_lines_read(&lines, request->path));
        file = string_table_intern(&shelf->paths, request->path);
        vector_push(&shelf->files, TAKE(lines));
    }
    request->path = NULL;
    request->text = module_lines_of(&shelf->files.items[file], request->module);
    return NULL;
}

static char *key_of(const struct kallsyms_request *request)
{
    XXH128_hash_t text = XXH3_128bits(request->text.bytes, request->text.size);
    return text_format("%016llx%016llx\n%d\n%s\n%s\n%s", (u64)text.high64, (u64)text.low64,
                       request->code_only, request->anchor, request->module ? request->module : "",
                       request->path ? request->path : "");
}

static struct error *find_under_lock(struct shelf *shelf, const char *key, struct kallsyms_request request,
                                     struct kallsyms_table *table)
{
    u32 id = string_table_find(&shelf->keys, key);
    if (id == NO_ID) {
        if (request.module && request.path)
            TRY(narrow_to_module(shelf, &request));
        TRY(make_table(&request, table));
        id = string_table_intern(&shelf->keys, key);
        vector_push(&shelf->tables, *table);
    }
    *table = shelf->tables.items[id];
    table->symbols.is_borrowed = true;
    return NULL;
}

struct error *kallsyms_pool_find(struct kallsyms_pool *pool, const struct kallsyms_request *request,
                                 struct kallsyms_table *table)
{
    if (!pool)
        return make_table(request, table);
    AUTO_FREE char *key = key_of(request);
    struct shelf *shelf = request->module ? &pool->modules : &pool->kernels;
    pthread_mutex_lock(&shelf->lock);
    struct error *error = find_under_lock(shelf, key, *request, table);
    pthread_mutex_unlock(&shelf->lock);
    return error;
}
