#include "render/export/export.h"

#include "render/export/firefox.h"
#include "render/export/flame_svg.h"
#include "render/export/folded.h"
#include "render/export/pprof.h"

static void write_folded(const struct export_source *export, struct output *output)
{
    SCOPED(flame) flame = {.with_commands = true};
    AUTO_FREE u32 *nodes = flame_add_profile(&flame, export->profile, NULL);
    AUTO_FREE struct sampled *weights = flame_weigh(&flame, export->profile, nodes, export->event);
    folded_write(&flame, &weights, 1, output);
}

static void write_svg(const struct export_source *export, struct output *output)
{
    SCOPED(flame) flame = {.with_commands = true};
    AUTO_FREE u32 *nodes = flame_add_profile(&flame, export->profile, NULL);
    AUTO_FREE struct sampled *weights = flame_weigh(&flame, export->profile, nodes, export->event);
    struct flame_picture picture = {
        .flame = &flame,
        .title = export->name,
        .event = profile_event(export->profile, export->event),
        .weights = weights,
    };
    flame_svg_write(&picture, output);
}

const struct export_format export_formats[] = {
    {"folded", ".folded", .write = write_folded},
    {"svg", ".svg", .write = write_svg},
    {"pprof", ".gz", .is_binary = true, .has_all_events = true, .has_labels = true, .needs_threads = true,
     .needs_lines = true, .write = pprof_write},
    {"firefox", ".json", .needs_threads = true, .needs_samples = true, .write = firefox_write},
    {0},
};

struct profile_settings export_profile_settings(const struct export_format *format)
{
    struct profile_settings settings = {.stacks = STACKS_KEPT, .lists_samples = format->needs_samples};
    profile_settings_want(&settings, DIMENSION_COMM);
    if (format->needs_threads)
        profile_settings_want(&settings, DIMENSION_TID);
    if (format->needs_lines)
        profile_settings_want(&settings, DIMENSION_SRCLINE);
    return settings;
}
