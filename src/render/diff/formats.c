#include "render/diff/formats.h"

#include "render/diff/stacks.h"

const char *const difference_format_names[] = {"text", "json", "markdown", "svg", "folded", NULL};

void difference_format_prepare(enum difference_format format, struct profile_settings *settings)
{
    bool shows_stacks = format == DIFFERENCE_SVG || format == DIFFERENCE_FOLDED;
    settings->stacks = shows_stacks ? STACKS_KEPT : STACKS_IGNORED;
}

void difference_write(enum difference_format format, const struct difference_report *report,
                      struct output *output)
{
    static void (*const writers[])(const struct difference_report *, struct output *) = {
        [DIFFERENCE_TEXT] = difference_write_text,         [DIFFERENCE_JSON] = difference_write_json,
        [DIFFERENCE_MARKDOWN] = difference_write_markdown, [DIFFERENCE_SVG] = difference_write_svg,
        [DIFFERENCE_FOLDED] = difference_write_folded,
    };
    writers[format](report, output);
}
