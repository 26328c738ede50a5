#include "render/export/flame_svg.h"

#include "base/io/escape.h"
#include "render/flame/page_files.h"
#include "symbols/demangle.h"
#include "views/change.h"

#include <math.h>

enum { WIDTH = 1200, MARGIN = 10, TOP = 56, ROW = 16, LETTER_WIDTH = 7 };
#define NARROWEST 0.1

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
    /* Okabe and Ito's colours, made lighter so that black text can be read on them. */
    static const char *const palette[] = {"#f0b64d", "#7cc5ee", "#59c0a4", "#f3ea6e",
                                          "#dba1c1", "#e48e4d", "#6d9fd1"};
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
        colours[i] = weight && weight->colour ? weight->colour : "#cccccc";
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

static double share(struct sampled part, struct sampled whole)
{
    return whole.period > 0 ? part.period / whole.period : 0;
}

/* In a comparison a frame is as wide as the mean of its two shares, so that what has vanished shows too. */
static double width_of(const struct drawing *drawing, u32 node)
{
    const struct flame_picture *picture = drawing->picture;
    double fraction = share(picture->weights[node], drawing->total);
    if (picture->old_weights)
        fraction = (fraction + share(picture->old_weights[node], drawing->old_total)) / 2;
    return (WIDTH - 2 * MARGIN) * fraction;
}

static struct part_pair pair_of(const struct drawing *drawing, u32 node)
{
    return (struct part_pair){{drawing->picture->old_weights[node], drawing->old_total},
                              {drawing->picture->weights[node], drawing->total}};
}

static void write_amount(struct output *output, const struct event *event, struct sampled part,
                         struct sampled whole)
{
    output_format(output, "%s %s, %.2f%%", group_decimals(part.period, 0).text,
                  event_counts_time(event) ? "ns" : "events", 100 * share(part, whole));
}

static struct change change_of(const struct drawing *drawing, u32 node)
{
    return change_of_part(pair_of(drawing, node), drawing->picture->is_absolute, drawing->tolerance);
}

/* The greater the change, the darker. */
static const char *colour_of_change(struct change change)
{
    if (!change.is_clear)
        return "#e2e2e2";
    bool has_grown = change.after > change.before;
    double size = fabs(change.after - change.before) / fmax(change.after, change.before);
    if (size > 0.5)
        return has_grown ? "#ee8433" : "#5c9fd3";
    if (size > 0.15)
        return has_grown ? "#f9b26e" : "#93c0e2";
    return has_grown ? "#fddcb8" : "#c9dff0";
}

static const char *colour_of(const struct drawing *drawing, u32 node)
{
    if (drawing->picture->old_weights)
        return colour_of_change(change_of(drawing, node));
    return drawing->colours[drawing->picture->flame->tree.items[node].item];
}

static void write_numbers(const struct drawing *drawing, u32 node, struct output *output)
{
    const struct flame_picture *picture = drawing->picture;
    if (picture->old_weights) {
        write_amount(output, picture->event, picture->old_weights[node], drawing->old_total);
        output_text(output, " before; now ");
    }
    write_amount(output, picture->event, picture->weights[node], drawing->total);
    if (picture->old_weights && !change_of(drawing, node).is_clear)
        output_text(output, "; within noise");
}

/* As much of the name as fits, with a letter's width to spare. */
static void write_label(const char *whole_name, double width, struct output *output)
{
    enum { LEAST_ROOM = 3 };
    size_t room = (size_t)(width / LETTER_WIDTH);
    if (room < LEAST_ROOM)
        return;
    AUTO_FREE char *name = name_shortened(whole_name, room - 1);
    if (strlen(name) < room) {
        output_markup(output, name);
        return;
    }
    size_t room_before_ellipsis = room - 2;
    size_t length = 0;
    while (length < room_before_ellipsis) {
        u32 letter;
        size_t letter_length = text_decode_utf8(name + length, &letter);
        length += MAX(letter_length, 1);
    }
    AUTO_FREE char *shown = text_format("%.*s%s", (int)length, name, name[length] ? "\u2026" : "");
    output_markup(output, shown);
}

static void write_frame(const struct drawing *drawing, u32 node, double left, struct output *output)
{
    const struct flame_function *function = flame_function_of(drawing->picture->flame, node);
    u32 top = TOP + (drawing->rows - 1 - drawing->walk->depths[node]) * ROW;
    double width = width_of(drawing, node);
    output_text(output, "<g><title>");
    output_markup(output, function->name);
    output_text(output, " (");
    write_numbers(drawing, node, output);
    output_text(output, ")</title>");
    output_format(output, "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"%s\"/>", left, top,
                  width, ROW - 1, colour_of(drawing, node));
    output_format(output, "<text x=\"%.2f\" y=\"%u\">", left + 3, top + ROW - 4);
    write_label(function->name, width, output);
    output_text(output, "</text></g>\n");
}

static void write_heading(const struct drawing *drawing, struct output *output)
{
    const struct flame_picture *picture = drawing->picture;
    u32 height = TOP + drawing->rows * ROW + MARGIN;
    output_format(
        output,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" "
        "height=\"%u\" viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"11.5\">\n"
        "<style>g { cursor: pointer } g rect { stroke: #fff; stroke-width: 0.3 } g:hover rect { stroke: "
        "#000; stroke-width: 1 }</style>\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n<text x=\"%d\" y=\"22\" font-size=\"15\">",
        WIDTH, height, WIDTH, height, MARGIN);
    AUTO_FREE char *title = text_format("%s: %s", picture->title, picture->event->name);
    output_markup(output, title);
    output_format(output, "</text>\n<text x=\"%d\" y=\"42\" fill=\"#555\">All: ", MARGIN);
    write_amount(output, picture->event, drawing->total, drawing->total);
    output_format(output, ". %s Click a frame to zoom, and the background to go back.</text>\n",
                  picture->old_weights ? "Orange grew, blue shrank, and grey is within noise."
                                       : "Colour is the binary.");
}

static bool is_drawn(const struct drawing *drawing, u32 node)
{
    return width_of(drawing, node) >= NARROWEST;
}

static u32 count_rows(const struct drawing *drawing)
{
    u32 rows = 0;
    for (u32 node = 0; node < drawing->picture->flame->tree.count; node++)
        if (is_drawn(drawing, node))
            rows = MAX(rows, drawing->walk->depths[node] + 1);
    return rows;
}

/* For a comparison: what is noise among the frames that are drawn. */
static struct tolerance find_tolerance(const struct drawing *drawing)
{
    AUTO_VECTOR(struct part_pair) pairs = {0};
    for (u32 node = 0; node < drawing->picture->flame->tree.count; node++)
        if (is_drawn(drawing, node))
            vector_push(&pairs, pair_of(drawing, node));
    return tolerance_for(drawing->picture->event, pairs.items, pairs.count, 1);
}

static void write_frames(const struct drawing *drawing, struct output *output)
{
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
}

void flame_svg_write(const struct flame_picture *picture, struct output *output)
{
    const struct flame *flame = picture->flame;
    AUTO_FREE const char **colours = flame_colours(flame, picture->weights);
    SCOPED(flame_walk) walk;
    flame_walk_init(&walk, flame);
    struct drawing drawing = {.picture = picture, .walk = &walk, .colours = colours};
    drawing.total = flame_add_up(flame, picture->weights);
    if (picture->old_weights) {
        drawing.old_total = flame_add_up(flame, picture->old_weights);
        drawing.tolerance = find_tolerance(&drawing);
    }
    drawing.rows = count_rows(&drawing);
    write_heading(&drawing, output);
    write_frames(&drawing, output);
    output_format(output, "<script><![CDATA[\n%s]]></script>\n</svg>\n", page_svg_script);
}
