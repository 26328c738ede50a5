/* What the standalone program has in place of base/library.c: the libraries that other builds load are linked
 * into it, and it loads none. */
#include "base/features.h"
#include "base/library.h"
#include "base/text.h"

#include <capstone/capstone.h>
#include <json-c/json.h>
#include <nss.h>
#include <perfmon/pfmlib.h>

typedef void any_function(void);

#define AS_ROW(name) {#name, (any_function *)(name)},

static const struct linked_function {
    const char *name;
    any_function *address;
} linked_functions[] = {CAPSTONE_FUNCTIONS(AS_ROW) LIBPFM_FUNCTIONS(AS_ROW) JSON_C_FUNCTIONS(AS_ROW)};

static any_function *find_function(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(linked_functions); i++)
        if (text_equal(linked_functions[i].name, name))
            return linked_functions[i].address;
    return NULL;
}

struct error *library_load(const char *file, const char *names, void *table, size_t table_size)
{
    SCOPED(text_list) wanted = {0};
    text_list_split(&wanted, names, " ");
    for (size_t i = 0; i < wanted.count; i++) {
        any_function *function = find_function(wanted.items[i]);
        if (!function)
            return error_new(ERROR_MISSING_LIBRARY, "the standalone program cannot load %s", file);
        if (table)
            memcpy((char *)table + i * sizeof function, &function, sizeof function);
    }
    return NULL;
}

/* glibc would otherwise look users up with the machine's modules, which are made for another glibc. */
__attribute__((constructor)) static void look_up_users_in_files(void)
{
    __nss_configure_lookup("passwd", "files");
    __nss_configure_lookup("group", "files");
}
