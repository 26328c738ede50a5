#include "render/export/flame_svg.h"

#include "base/io/escape.h"
#include "render/duration.h"
#include "render/flame/page_files.h"
#include "symbols/demangle.h"
#include "views/diff/change.h"

#include <math.h>

/* In pixels. svg.js has some of these too. */
enum { WIDTH = 1200, MARGIN = 10, GRAPH_WIDTH = WIDTH - 2 * MARGIN, ROW = 16, LINE = 20, LETTER_WIDTH = 7 };
enum { TITLE_BASELINE = 24, HEADING_HEIGHT = TITLE_BASELINE + 2 * LINE + 12 };
#define NARROWEST 0.1

/* Okabe and Ito's colours, made lighter so that black text can be read on them. */
static const char *const palette[] = {"#f0b64d", "#7cc5ee", "#59c0a4", "#f3ea6e",
                                      "#dba1c1", "#e48e4d", "#6d9fd1"};
static const char other_colour[] = "#cccccc";

struct binary_weight {
    double period;
    const char *colour;
};

/* The heaviest that has no colour yet, or NULL. */
static struct binary_weight *heaviest_without_colour(struct binary_weight *binaries, size_t count)
{
    struct binary_weight *heaviest = NULL;
    for (size_t i = 0; i < count; i++)
        if (!binaries[i].colour && (!heaviest || binaries[i].period > heaviest->period))
            heaviest = &binaries[i];
    return heaviest;
}

const char **flame_colours(const struct flame *flame, const struct sampled *weights)
{
    MAP(struct binary_weight) binaries = {0};
    for (u32 node = 0; node < flame->tree.count; node++) {
        const struct flame_function *function = flame_function_of(flame, node);
        if (function->binary)
            map_entry(&binaries, 0, function->binary_name)->period += weights[node].period;
    }
    for (size_t i = 0; i < COUNT_OF(palette); i++) {
        struct binary_weight *heaviest = heaviest_without_colour(binaries.items, binaries.count);
        if (heaviest)
            heaviest->colour = palette[i];
    }
    const char **colours = NEW_ARRAY(const char *, flame->functions.count);
    for (size_t i = 0; i < flame->functions.count; i++) {
        const struct binary_weight *weight = map_find(&binaries, 0, flame->functions.items[i].binary_name);
        colours[i] = weight && weight->colour ? weight->colour : other_colour;
    }
    map_deinit(&binaries);
    return colours;
}

struct drawing {
    const struct flame_picture *picture;
    const struct flame_walk *walk;
    const char **colours; /* of each function */
    struct sampled total;
    struct sampled old_total;
    struct tolerance tolerance;
    u32 rows;
};

static bool is_comparison(const struct drawing *drawing)
{
    return drawing->picture->old_weights != NULL;
}

static double share(struct sampled part, struct sampled whole)
{
    return whole.period > 0 ? part.period / whole.period : 0;
}

/* In a comparison a frame is as wide as the mean of its two sides, so that what has vanished shows too. */
static double width_of(const struct drawing *drawing, u32 node)
{
    const struct flame_picture *picture = drawing->picture;
    double new_share = share(picture->weights[node], drawing->total);
    if (!is_comparison(drawing))
        return GRAPH_WIDTH * new_share;
    double old_share = share(picture->old_weights[node], drawing->old_total);

    /* A side with no samples has no shares. */
    bool has_shares = drawing->old_total.period > 0 && drawing->total.period > 0;
    if (!picture->is_absolute && has_shares)
        return GRAPH_WIDTH * (old_share + new_share) / 2;
    double both = picture->old_weights[node].period + picture->weights[node].period;
    return GRAPH_WIDTH * both / fmax(drawing->old_total.period + drawing->total.period, 1);
}

static bool is_drawn(const struct drawing *drawing, u32 node)
{
    return width_of(drawing, node) >= NARROWEST;
}

static struct part_pair pair_of(const struct drawing *drawing, u32 node)
{
    return (struct part_pair){{drawing->picture->old_weights[node], drawing->old_total},
                              {drawing->picture->weights[node], drawing->total}};
}

/* How far the two runs drift, from each function's own samples. Frames would overstate it, since one change
 * shows in all its callers. The weights must not have been added up. */
static double measure_drift(const struct flame_picture *picture)
{
    const struct flame *flame = picture->flame;
    AUTO_FREE struct part_pair *pairs = NEW_ARRAY(struct part_pair, flame->functions.count);
    for (u32 node = 0; node < flame->tree.count; node++) {
        struct part_pair *pair = &pairs[flame->tree.items[node].item];
        sampled_add(&pair->before.own, picture->old_weights[node]);
        sampled_add(&pair->after.own, picture->weights[node]);
    }
    return tolerance_for(picture->event, pairs, flame->functions.count, 1).drift;
}

/* For a comparison: what is noise among the frames that are drawn. */
static struct tolerance find_tolerance(const struct drawing *drawing, double drift)
{
    AUTO_VECTOR(struct part_pair) pairs = {0};
    for (u32 node = 0; node < drawing->picture->flame->tree.count; node++)
        if (is_drawn(drawing, node))
            vector_push(&pairs, pair_of(drawing, node));
    struct tolerance tolerance = tolerance_for(drawing->picture->event, pairs.items, pairs.count, 1);
    tolerance.drift = drift;
    return tolerance;
}

/* What became of a frame, in the order of the legend. */
enum verdict {
    FELL_MUCH,
    FELL,
    FELL_A_LITTLE,
    WITHIN_NOISE,
    ROSE_A_LITTLE,
    ROSE,
    ROSE_MUCH,

    /* Its count is within noise, so it may be only the other frames that changed. */
    ONLY_SHARE_FELL,
    ONLY_SHARE_ROSE,
};

static const struct {
    const char *fill;
    const char *legend;
} verdicts[] = {
    [FELL_MUCH] = {"#5c9fd3", "\u2212100 to \u221250%"},
    [FELL] = {"#93c0e2", "\u221250 to \u221215%"},
    [FELL_A_LITTLE] = {"#c9dff0", "\u221215 to 0%"},
    [WITHIN_NOISE] = {"#e2e2e2", "within noise"},
    [ROSE_A_LITTLE] = {"#fddcb8", "0 to +15%"},
    [ROSE] = {"#f9b26e", "+15 to +100%"},
    [ROSE_MUCH] = {"#ee8433", "over +100%"},
    [ONLY_SHARE_FELL] = {"url(#fell)", ""},
    [ONLY_SHARE_ROSE] = {"url(#rose)", "only the share moved"},
};

static struct change change_of(const struct drawing *drawing, u32 node)
{
    return change_of_part(pair_of(drawing, node), drawing->picture->is_absolute, drawing->tolerance);
}

static enum verdict verdict_of(const struct drawing *drawing, u32 node)
{
    struct change change = change_of(drawing, node);
    if (!change.is_clear)
        return WITHIN_NOISE;
    bool has_risen = change.after > change.before;
    struct change of_count = change_of_part(pair_of(drawing, node), true, drawing->tolerance);
    if (!of_count.is_clear)
        return has_risen ? ONLY_SHARE_ROSE : ONLY_SHARE_FELL;
    if (change.after > 2 * change.before)
        return ROSE_MUCH;
    if (has_risen)
        return change.after > 1.15 * change.before ? ROSE : ROSE_A_LITTLE;
    if (change.after < 0.5 * change.before)
        return FELL_MUCH;
    return change.after < 0.85 * change.before ? FELL : FELL_A_LITTLE;
}

static const char *fill_of(const struct drawing *drawing, u32 node)
{
    if (is_comparison(drawing))
        return verdicts[verdict_of(drawing, node)].fill;
    return drawing->colours[drawing->picture->flame->tree.items[node].item];
}

/* What the event's weights are. */
static const char *quantity_of(const struct drawing *drawing)
{
    return event_counts_time(drawing->picture->event) ? "time" : "count";
}

static void write_amount(const struct drawing *drawing, double period, struct output *output)
{
    if (event_counts_time(drawing->picture->event))
        output_text(output, duration_text(u64_from_double(period)).text);
    else
        output_format(output, "%s events", group_decimals(period, 0).text);
}

static void write_part(const struct drawing *drawing, struct part part, struct output *output)
{
    write_amount(drawing, part.own.period, output);
    output_format(output, ", %.2f%% of all", 100 * share(part.own, part.whole));
}

static void write_growth(double before, double after, struct output *output)
{
    if (before > 0)
        output_format(output, "%s%.1f%%", after < before ? "\u2212" : "+",
                      100 * fabs(after - before) / before);
    else
        output_text(output, after > 0 ? "new" : "+0.0%");
}

static void write_comparison(const struct drawing *drawing, u32 node, struct output *output)
{
    struct part_pair pair = pair_of(drawing, node);
    output_text(output, "Old: ");
    write_part(drawing, pair.before, output);
    output_text(output, "&#10;New: ");
    write_part(drawing, pair.after, output);
    output_format(output, "&#10;Change in %s: ", quantity_of(drawing));
    write_growth(pair.before.own.period, pair.after.own.period, output);
    if (!change_of_part(pair, true, drawing->tolerance).is_clear)
        output_text(output, ", within noise");
    if (drawing->picture->is_absolute)
        return;
    struct change change = change_of(drawing, node);
    output_format(output, "&#10;Change in share: %s%.2f points%s",
                  change.after < change.before ? "\u2212" : "+", fabs(change.after - change.before),
                  change.is_clear ? "" : ", within noise");
}

/* The name is its first line. */
static void write_tooltip(const struct drawing *drawing, u32 node, struct output *output)
{
    output_text(output, "<title>");
    output_markup(output, flame_function_of(drawing->picture->flame, node)->name);
    output_text(output, "&#10;");
    if (is_comparison(drawing))
        write_comparison(drawing, node, output);
    else
        write_part(drawing, (struct part){drawing->picture->weights[node], drawing->total}, output);
    output_text(output, "</title>");
}

/* What follows a frame's name where there is room; empty unless it has clearly changed. */
static char *remark_on(const struct drawing *drawing, u32 node)
{
    if (!is_comparison(drawing) || verdict_of(drawing, node) == WITHIN_NOISE)
        return text_copy("");
    enum verdict verdict = verdict_of(drawing, node);
    if (verdict == ONLY_SHARE_FELL || verdict == ONLY_SHARE_ROSE)
        return text_format(" (%s within noise)", quantity_of(drawing));
    struct change change = change_of(drawing, node);
    if (change.before <= 0)
        return text_copy(" (new)");
    if (change.after <= 0)
        return text_copy(" (vanished)");
    if (!drawing->picture->is_absolute)
        return text_format(" (share %.1f%% \u2192 %.1f%%)", change.before, change.after);
    SCOPED(output) growth = {0};
    output_text(&growth, " (");
    write_growth(change.before, change.after, &growth);
    output_char(&growth, ')');
    return output_take(&growth);
}

/* In so many letters at most, of which the last may be an ellipsis. */
static void write_cut(const char *text, size_t room, struct output *output)
{
    if (escaped_width(text) <= room) {
        output_markup(output, text);
        return;
    }
    for (size_t used = 1; *text;) {
        u32 code_point;
        size_t length = text_decode_utf8(text, &code_point);
        char letter[5] = {0};
        memcpy(letter, text, MAX(length, 1));
        used += escaped_width(letter);
        if (used > room)
            break;
        output_markup(output, letter);
        text += strlen(letter);
    }
    output_text(output, "\u2026");
}

static void write_label(const char *whole_name, const char *remark, double width, struct output *output)
{
    enum { LEAST_LETTERS = 3 };
    size_t letters = (size_t)(width / LETTER_WIDTH);
    if (letters < LEAST_LETTERS)
        return;
    size_t room = letters - 1;
    size_t remark_width = escaped_width(remark);
    AUTO_FREE char *name = name_shortened(whole_name, room > remark_width ? room - remark_width : room);
    write_cut(name, room, output);
    if (escaped_width(name) + remark_width <= room)
        output_markup(output, remark);
}

static void write_attribute(const char *name, const char *text, struct output *output)
{
    output_format(output, " data-%s=\"", name);
    output_markup(output, text);
    output_char(output, '"');
}

/* What the script needs to label a frame again, and to add up matches. */
static void write_data(const struct drawing *drawing, u32 node, const char *remark, struct output *output)
{
    const struct flame_picture *picture = drawing->picture;
    output_format(output, " data-weight=\"%.0f\"", picture->weights[node].period);
    if (is_comparison(drawing))
        output_format(output, " data-old=\"%.0f\"", picture->old_weights[node].period);
    const char *name = flame_function_of(picture->flame, node)->name;
    AUTO_FREE char *shortest = name_shortened(name, 1);
    if (!text_equal(shortest, name))
        write_attribute("short", shortest, output);
    if (*remark)
        write_attribute("remark", remark, output);
}

static void write_frame(const struct drawing *drawing, u32 node, double left, struct output *output)
{
    u32 top = HEADING_HEIGHT + drawing->walk->depths[node] * ROW;
    double width = width_of(drawing, node);
    AUTO_FREE char *remark = remark_on(drawing, node);
    output_text(output, "<g");
    write_data(drawing, node, remark, output);
    output_char(output, '>');
    write_tooltip(drawing, node, output);

    /* The digits are for zooming. */
    output_format(output, "<rect x=\"%.4f\" y=\"%u\" width=\"%.4f\" height=\"%d\" fill=\"%s\"/>", left, top,
                  width, ROW - 1, fill_of(drawing, node));
    output_format(output, "<text x=\"%.1f\" y=\"%u\">", left + 3, top + ROW - 4);
    write_label(flame_function_of(drawing->picture->flame, node)->name, remark, width, output);
    output_text(output, "</text></g>\n");
}

static bool leaves_frames_out(const struct drawing *drawing)
{
    for (u32 node = 0; node < drawing->picture->flame->tree.count; node++)
        if (width_of(drawing, node) > 0 && !is_drawn(drawing, node))
            return true;
    return false;
}

/* Each frame comes just before its callees. */
static void write_frames(const struct drawing *drawing, struct output *output)
{
    output_format(output, "<g id=\"frames\" data-weight=\"%.0f\"", drawing->total.period);
    if (is_comparison(drawing))
        output_format(output, " data-old=\"%.0f\"", drawing->old_total.period);
    if (leaves_frames_out(drawing))
        output_text(output, " data-partial=\"\"");
    output_text(output, ">\n");

    AUTO_VECTOR(double) lefts = {0}; /* where the next frame of each depth starts */
    vector_push(&lefts, MARGIN);
    for (size_t i = 0; i < drawing->picture->flame->tree.count; i++) {
        u32 node = drawing->walk->nodes[i];
        u32 depth = drawing->walk->depths[node];
        double left = lefts.items[depth];
        if (is_drawn(drawing, node))
            write_frame(drawing, node, left, output);

        /* Its next sibling starts where it ends, and its first callee where it starts. */
        lefts.items[depth] += width_of(drawing, node);
        lefts.count = depth + 1;
        vector_push(&lefts, left);
    }
    output_text(output, "</g>\n");
}

/* One line of the heading, which is filled from the left. */
struct legend {
    struct output *output;
    u32 left;
    u32 baseline;
    size_t longest; /* the letters of one entry */
};

static void legend_add_text(struct legend *legend, const char *text)
{
    enum { GAP = 10 };
    if (!*text)
        return;
    output_format(legend->output, "<text x=\"%u\" y=\"%u\" class=\"note\">", legend->left, legend->baseline);
    write_cut(text, legend->longest, legend->output);
    output_text(legend->output, "</text>\n");
    legend->left += (u32)MIN(escaped_width(text), legend->longest) * LETTER_WIDTH + GAP;
}

static void legend_add(struct legend *legend, const char *fill, const char *text)
{
    output_format(legend->output, "<rect x=\"%u\" y=\"%u\" width=\"14\" height=\"12\" rx=\"2\" fill=\"%s\"/>",
                  legend->left, legend->baseline - 10, fill);
    legend->left += 18;
    legend_add_text(legend, text);
}

static void write_legend_of_changes(const struct drawing *drawing, struct legend *legend)
{
    bool is_absolute = drawing->picture->is_absolute;
    AUTO_FREE char *caption = text_format("Change in %s:", is_absolute ? quantity_of(drawing) : "share");
    legend_add_text(legend, caption);
    enum verdict last = is_absolute ? ROSE_MUCH : ONLY_SHARE_ROSE;
    for (enum verdict verdict = FELL_MUCH; verdict <= last; verdict++)
        legend_add(legend, verdicts[verdict].fill, verdicts[verdict].legend);
}

/* The name of the binary that has a colour of the palette, or NULL if none that is drawn has it. */
static const char *binary_coloured(const struct drawing *drawing, const char *colour)
{
    const struct flame *flame = drawing->picture->flame;
    for (u32 node = 0; node < flame->tree.count; node++)
        if (text_equal(fill_of(drawing, node), colour) && is_drawn(drawing, node))
            return string_table_text(&flame->names, flame_function_of(flame, node)->binary_name);
    return NULL;
}

static void write_legend_of_binaries(const struct drawing *drawing, struct legend *legend)
{
    for (size_t i = 0; i < COUNT_OF(palette); i++) {
        const char *name = binary_coloured(drawing, palette[i]);
        if (name)
            legend_add(legend, palette[i], text_base_name(name));
    }
    legend_add(legend, other_colour, "other");
}

static void write_totals(const struct drawing *drawing, struct output *output)
{
    const struct flame_picture *picture = drawing->picture;
    if (is_comparison(drawing)) {
        output_text(output, "Old: ");
        write_amount(drawing, drawing->old_total.period, output);
        output_text(output, ". New: ");
        write_amount(drawing, drawing->total.period, output);
        output_text(output, " (");
        write_growth(drawing->old_total.period, drawing->total.period, output);
        output_text(output, ").");
        if (picture->is_absolute)
            output_format(output, " Compares each stack's %s, in absolute terms.", quantity_of(drawing));
        else
            output_text(output, " Compares each stack's share of its own side's total.");
        output_text(output, " Width is the mean of old and new.");
        return;
    }
    output_format(output, "All: %s ", group_decimals(drawing->total.period, 0).text);
    if (event_counts_time(picture->event))
        output_format(output, "ns (%s)", duration_text(u64_from_double(drawing->total.period)).text);
    else
        output_text(output, "events");
    output_format(output, " in %s samples. Width is the share of that; callees are below their callers.",
                  group_digits(drawing->total.samples).text);
}

static void write_heading(const struct drawing *drawing, struct output *output)
{
    enum { TITLE_LETTERS = 128, BINARY_LETTERS = 18 };
    AUTO_FREE char *title = text_format("%s: %s", drawing->picture->event->name, drawing->picture->title);
    output_format(output, "<text x=\"%d\" y=\"%d\" font-size=\"15\" font-weight=\"bold\">", MARGIN,
                  TITLE_BASELINE);
    write_cut(title, TITLE_LETTERS, output);
    output_format(output, "</text>\n<text x=\"%d\" y=\"%d\" class=\"note\">", MARGIN, TITLE_BASELINE + LINE);
    write_totals(drawing, output);
    output_text(output, "</text>\n");

    struct legend legend = {.output = output,
                            .left = MARGIN,
                            .baseline = TITLE_BASELINE + 2 * LINE,
                            .longest = is_comparison(drawing) ? SIZE_MAX : BINARY_LETTERS};
    if (is_comparison(drawing))
        write_legend_of_changes(drawing, &legend);
    else
        write_legend_of_binaries(drawing, &legend);
}

/* The grey of noise, with thin stripes. */
static void write_pattern(const char *id, const char *stripe, struct output *output)
{
    output_format(output,
                  "<pattern id=\"%s\" width=\"8\" height=\"8\" patternUnits=\"userSpaceOnUse\" "
                  "patternTransform=\"rotate(45)\"><rect width=\"8\" height=\"8\" fill=\"%s\"/>"
                  "<rect width=\"1.5\" height=\"8\" fill=\"%s\"/></pattern>\n",
                  id, verdicts[WITHIN_NOISE].fill, stripe);
}

static void write_start(const struct drawing *drawing, struct output *output)
{
    u32 height = HEADING_HEIGHT + drawing->rows * ROW + MARGIN;
    output_format(
        output,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\" "
        "font-family=\"monospace\" font-size=\"11.5\">\n"
        "<style>.note { fill: #555 } #frames rect { stroke: #fff; stroke-width: 0.3 }</style>\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
        WIDTH, height, WIDTH, height);
    if (is_comparison(drawing) && !drawing->picture->is_absolute) {
        write_pattern("fell", verdicts[FELL].fill, output);
        write_pattern("rose", verdicts[ROSE].fill, output);
    }
}

static u32 count_rows(const struct drawing *drawing)
{
    u32 rows = 0;
    for (u32 node = 0; node < drawing->picture->flame->tree.count; node++)
        if (is_drawn(drawing, node))
            rows = MAX(rows, drawing->walk->depths[node] + 1);
    return rows;
}

void flame_svg_write(const struct flame_picture *picture, struct output *output)
{
    const struct flame *flame = picture->flame;
    AUTO_FREE const char **colours = flame_colours(flame, picture->weights);
    SCOPED(flame_walk) walk;
    flame_walk_init(&walk, flame);
    struct drawing drawing = {.picture = picture, .walk = &walk, .colours = colours};
    double drift = picture->old_weights ? measure_drift(picture) : 0;
    drawing.total = flame_add_up(flame, picture->weights);
    if (picture->old_weights) {
        drawing.old_total = flame_add_up(flame, picture->old_weights);
        drawing.tolerance = find_tolerance(&drawing, drift);
    }
    drawing.rows = count_rows(&drawing);
    write_start(&drawing, output);
    write_heading(&drawing, output);
    write_frames(&drawing, output);
    output_format(output, "<script><![CDATA[\n%s]]></script>\n</svg>\n", page_svg_script);
}
