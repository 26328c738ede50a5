#include "render/export.h"

#include "render/flame_svg.h"

static void write_folded(const struct export *export, struct output *output)
{
    SCOPED(flame) flame = {.with_commands = true};
    AUTO_FREE u32 *nodes = flame_add_profile(&flame, export->profile);
    AUTO_FREE struct sampled *weights = flame_weigh(&flame, export->profile, nodes, export->event);
    folded_write(&flame, &weights, 1, output);
}

static void write_svg(const struct export *export, struct output *output)
{
    SCOPED(flame) flame = {.with_commands = true};
    AUTO_FREE u32 *nodes = flame_add_profile(&flame, export->profile);
    AUTO_FREE struct sampled *weights = flame_weigh(&flame, export->profile, nodes, export->event);
    flame_svg_write(&(struct flame_picture){&flame, export->recording->name,
                                            &export->profile->events.events.items[export->event],
                                            .weights = weights},
                    output);
}

const struct export_format export_formats[] = {
    {"folded", ".folded", .write = write_folded},
    {"svg", ".svg", .write = write_svg},
    {"pprof", ".gz", DETAIL_THREAD | DETAIL_LINE, .is_binary = true, .write = pprof_write},
    {"firefox", ".json", DETAIL_THREAD | DETAIL_MOMENTS, .write = firefox_write},
    {0},
};
