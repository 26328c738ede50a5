#include "capture/probes/uprobes.h"

#include "base/io/file.h"
#include "symbols/probing/steps.h"
#include "unwind/architecture.h"

void uprobe_list_deinit(struct uprobe_list *probes)
{
    FOR_EACH (probe, probes)
        free(probe->arguments);
    vector_deinit(probes);
}

/* The kernel looks at an instruction only when a process maps it, and then tells nobody that it has refused.
 */
static struct error *check_instruction(const struct uprobe *probe)
{
    enum { LONGEST_INSTRUCTION = 16 };
    TRY(steps_require_decoder(architecture_named(NULL)->machine));
    u8 bytes[LONGEST_INSTRUCTION];
    AUTO_CLOSE int fd = -1;
    TRY(file_open_regular(probe->path, &fd));
    ssize_t size = pread(fd, bytes, sizeof bytes, (off_t)probe->offset);
    SCOPED(step_list) steps;
    step_list_init(&steps, architecture_named(NULL)->machine, (struct span){bytes, (size_t)MAX(size, 0)}, 0);
    if (steps.count && !steps.items[0].refuses_uprobe)
        return NULL;
    return error_hint(error_new(ERROR_CANNOT_PROBE,
                                "the kernel refuses a uprobe on the instruction at offset %#llx of %s",
                                probe->offset, probe->path),
                      "'cohort calls --means breakpoints' can stop at any instruction.");
}

struct error *uprobes_register(const struct uprobe_list *probes, bool at_return,
                               struct probe_registry *registry, struct probe_tracepoint *tracepoint)
{
    if (probes->count > UPROBE_LIMIT)
        return error_new(ERROR_PAST_LIMIT, "that takes %zu probes, past the limit of %d", probes->count,
                         UPROBE_LIMIT);
    SCOPED(text_list) offsets = {0};
    AUTO_VECTOR(struct probe_place) places = {0};
    FOR_EACH (probe, probes) {
        TRY(check_instruction(probe));
        char *offset = probe->semaphore_offset
                           ? text_format("%#llx(%#llx)", probe->offset, probe->semaphore_offset)
                           : text_format("0x%llx", probe->offset);
        vector_push(&offsets, offset);
        vector_push(&places,
                    (struct probe_place){probe->path, offset, probe->arguments ? probe->arguments : ""});
    }
    return probe_registry_add(registry, places.items, places.count, at_return, tracepoint);
}
