#include "replay/stages/introduction.h"

#include "perfdata/write/encode.h"
#include "symbols/interpreted.h"

#include <sys/mman.h>

struct error *introduce_function(const struct stage_context *context, const struct stream_sample *sample,
                                 u32 number, const char *name)
{
    u64 start = interpreted_function_start(number);
    if (address_space_find(&sample->thread->process->space, start))
        return NULL;
    struct mmap_record mmap = {.pid = sample->data->pid,
                               .tid = sample->data->tid,
                               .start = start,
                               .length = INTERPRETED_FUNCTION_SIZE,
                               .protection = PROT_READ | PROT_EXEC,
                               .flags = MAP_PRIVATE,
                               .path = name};
    SCOPED(output) record = {0};
    encode_mmap_at(&record, &context->schema->formats.items[0].layout, &mmap, PERF_RECORD_MISC_USER,
                   sample->data->time);
    return records_visit(&record, context->side_band);
}
