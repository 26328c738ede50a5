/* The shared library finds its module in a folder beside itself. */
#include "library/reading/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>

static _Atomic(const struct reader_module *) loaded;

/* It is dlerror that sets errno. */
static struct error *explain_failure(void)
{
    errno = 0;
    const char *reason = dlerror();
    if (errno == ENOMEM)
        memory_exhausted();
    return error_hint(error_new(ERROR_MISSING_LIBRARY, "cannot load %s", reason),
                      "Reading needs that file, which is installed with libcohort.");
}

static struct error *load(void *unused)
{
    Dl_info symbol;
    void *own_library = NULL;
    char folder[PATH_MAX];
    if (!dladdr1(&loaded, &symbol, &own_library, RTLD_DL_LINKMAP) ||
        dlinfo(own_library, RTLD_DI_ORIGIN, folder) != 0)
        return error_new(ERROR_MISSING_LIBRARY, "cannot tell which folder libcohort is in");
    AUTO_FREE char *path = text_format("%s/cohort/reader-" COHORT_VERSION ".so", folder);
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct reader_module *table = module ? dlsym(module, "cohort_reader_module") : NULL;
    if (!table)
        return explain_failure();
    loaded = table;
    return NULL;
}

struct cohort_error *reader_module_load(void)
{
    return loaded ? NULL : guard_run(load, NULL);
}

const struct reader_module *reader_module(void)
{
    return loaded;
}
