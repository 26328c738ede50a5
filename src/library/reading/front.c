/* The public functions of reading, which pass each call on to the module. */
#include "library/reading/module.h"

struct cohort_error *cohort_reader_open(const char *path, const struct cohort_reader_options *options,
                                        struct cohort_reader **reader)
{
    if (!reader)
        return public_error_of_no_place();
    *reader = NULL;
    struct cohort_error *error = reader_module_load();
    return error ? error : reader_module()->open(path, options, reader);
}

struct cohort_error *cohort_reader_next(struct cohort_reader *reader, const struct cohort_sample **sample)
{
    if (!sample)
        return public_error_of_no_place();
    *sample = NULL;
    return reader ? reader_module()->next(reader, sample) : NULL;
}

const struct cohort_note *const *cohort_reader_notes(const struct cohort_reader *reader)
{
    static const struct cohort_note *const none[] = {NULL};
    return reader ? reader_module()->notes(reader) : none;
}

void cohort_reader_close(struct cohort_reader *reader)
{
    if (reader)
        reader_module()->close(reader);
}
