#include "base/library.h"

#include "base/text.h"

#include <assert.h>
#include <dlfcn.h>

struct error *library_load(const char *file, const char *names, void *table, size_t table_size)
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return error_new(ERROR_MISSING_LIBRARY, "cannot load %s", dlerror());
    SCOPED(text_list) wanted = {0};
    text_list_split(&wanted, names, " ");
    assert(!table || wanted.count * sizeof(void *) == table_size);
    for (size_t i = 0; i < wanted.count; i++) {
        void *function = dlsym(library, wanted.items[i]);
        if (!function)
            return error_new(ERROR_MISSING_LIBRARY, "%s has no function %s", file, wanted.items[i]);
        if (table)
            memcpy((char *)table + i * sizeof function, &function, sizeof function);
    }
    return NULL;
}
