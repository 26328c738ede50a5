#include "render/diff/stacks.h"

#include "render/export/flame_svg.h"
#include "render/export/folded.h"
#include "views/diff/flame_difference.h"

static const char *mean_mark(const struct difference *difference, enum side side)
{
    return difference->runs[side]->count > 1 ? ", their mean" : "";
}

void difference_write_svg(const struct difference_report *report, struct output *output)
{
    const struct difference *first = &report->tables->items[0];
    SCOPED(flame_difference) flames;
    flame_difference_init(&flames, first, report->aliases);
    AUTO_FREE char *title =
        text_format("from %s (old%s) to %s (new%s)", report->names[SIDE_OLD], mean_mark(first, SIDE_OLD),
                    report->names[SIDE_NEW], mean_mark(first, SIDE_NEW));
    struct flame_picture picture = {.flame = &flames.flame,
                                    .title = title,
                                    .event = difference_event(first, first->sort_member),
                                    .weights = flames.weights[SIDE_NEW],
                                    .old_weights = flames.weights[SIDE_OLD],
                                    .is_absolute = first->is_absolute};
    flame_svg_write(&picture, output);
}

void difference_write_folded(const struct difference_report *report, struct output *output)
{
    SCOPED(flame_difference) flames;
    flame_difference_init(&flames, &report->tables->items[0], report->aliases);
    folded_write(&flames.flame, flames.weights, SIDE_COUNT, output);
}
