#include "perfdata/features/ending.h"

#include "perfdata/features/features.h"

static const char *const kind_names[] = {
    [ENDING_EXIT] = "exit",
    [ENDING_SIGNAL] = "signal",
    [ENDING_STOPPED] = "stopped",
    [ENDING_FULL] = "full",
};

void describe_ending(struct description *description, struct ending ending)
{
    if (ending.kind != ENDING_UNKNOWN)
        description_set(description, "ending", "%s %d", kind_names[ending.kind], ending.number);
}

struct ending feature_ending(const struct recording *recording)
{
    const char *text = feature_own_value(recording, "ending");
    for (enum ending_kind kind = ENDING_EXIT; text && kind < COUNT_OF(kind_names); kind++) {
        const char *rest = text_after(text, kind_names[kind]);
        u64 number;
        if (rest && succeeded(text_to_u64(rest, &number)) && number <= UINT8_MAX)
            return (struct ending){kind, (int)number};
    }
    return (struct ending){ENDING_UNKNOWN, 0};
}
