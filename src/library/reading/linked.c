/* In the static library the linker takes the module, for a program that reads. */
#include "library/reading/module.h"

struct cohort_error *reader_module_load(void)
{
    return NULL;
}

const struct reader_module *reader_module(void)
{
    return &cohort_reader_module;
}
