/* The public functions that belong to neither counting nor reading. */
#include "library/guard.h"

const char *cohort_version(void)
{
    return COHORT_VERSION;
}

void cohort_error_free(struct cohort_error *error)
{
    if (error && !public_error_is_of_memory(error))
        free(error);
}
