#include "render/diff/formats.h"

#include "render/diff/page.h"
#include "render/diff/stacks.h"

const char *const difference_format_names[] = {"text", "json", "markdown", "svg", "folded", "html", NULL};

void difference_format_prepare(enum difference_format format, struct profile_settings *settings)
{
    bool shows_stacks = format == DIFFERENCE_SVG || format == DIFFERENCE_FOLDED || format == DIFFERENCE_HTML;
    settings->stacks = shows_stacks ? STACKS_KEPT : STACKS_IGNORED;
    if (format == DIFFERENCE_HTML) {
        settings->follows_intervals = true;
        profile_settings_want(settings, DIMENSION_COMM);
    }
}

void difference_write(enum difference_format format, const struct difference_report *report,
                      struct output *output)
{
    static void (*const writers[])(const struct difference_report *, struct output *) = {
        [DIFFERENCE_TEXT] = difference_write_text,         [DIFFERENCE_JSON] = difference_write_json,
        [DIFFERENCE_MARKDOWN] = difference_write_markdown, [DIFFERENCE_SVG] = difference_write_svg,
        [DIFFERENCE_FOLDED] = difference_write_folded,     [DIFFERENCE_HTML] = difference_write_page,
    };
    writers[format](report, output);
}
