#include "render/export/flame_svg.h"

#include "base/io/escape.h"
#include "render/flame/page_files.h"
#include "views/change.h"

#include <math.h>

enum { WIDTH = 1200, MARGIN = 10, TOP = 56, ROW = 16, LETTER_WIDTH = 7 };
#define NARROWEST 0.1

struct binary_weight {
    double period;
    const char *colour;
};

const char **flame_colours(const struct flame *flame, const struct sampled *weights)
{
    /* Okabe and Ito's colours, made lighter so that black text can be read on them. */
    static const char *const palette[] = {"#f0b64d", "#7cc5ee", "#59c0a4", "#f3ea6e",
                                          "#dba1c1", "#e48e4d", "#6d9fd1"};
    MAP(struct binary_weight) binaries = {0};
    for (u32 node = 0; node < flame->tree.count; node++)
        if (flame_function_of(flame, node)->binary)
            map_entry(&binaries, 0, flame_function_of(flame, node)->binary_name)->period +=
                weights[node].period;
    for (size_t i = 0; i < MIN(COUNT_OF(palette), binaries.count); i++) {
        struct binary_weight *heaviest = NULL;
        FOR_EACH (binary, &binaries)
            heaviest =
                !binary->colour && (!heaviest || binary->period > heaviest->period) ? binary : heaviest;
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
    struct sampled total, old_total;
    const char **colours;
    const u32 *depths;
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
    double own = share(picture->weights[node], drawing->total);
    return (WIDTH - 2 * MARGIN) *
           (picture->old_weights ? (own + share(picture->old_weights[node], drawing->old_total)) / 2 : own);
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

/* Writes the numbers of a frame, and returns its colour. */
static const char *write_numbers(const struct drawing *drawing, u32 node, struct output *output)
{
    static const char *const blues[] = {"#c9dff0", "#93c0e2", "#5c9fd3"}, *const oranges[] = {"#fddcb8",
                                                                                              "#f9b26e",
                                                                                              "#ee8433"};
    const struct flame_picture *picture = drawing->picture;
    if (picture->old_weights) {
        write_amount(output, picture->event, picture->old_weights[node], drawing->old_total);
        output_text(output, " before; now ");
    }
    write_amount(output, picture->event, picture->weights[node], drawing->total);
    if (!picture->old_weights)
        return drawing->colours[picture->flame->tree.items[node].item];
    struct change change = change_of_part(pair_of(drawing, node), picture->is_absolute, drawing->tolerance);
    output_text(output, change.is_clear ? "" : "; within noise");
    double size = fabs(change.after - change.before) / fmax(change.after, change.before);
    return !change.is_clear ? "#e2e2e2"
                            : (change.after > change.before ? oranges : blues)[(size > 0.15) + (size > 0.5)];
}

static void write_label(const char *name, double width, struct output *output)
{
    size_t room = (size_t)(width / LETTER_WIDTH), length = 0;
    if (room < 3)
        return;
    bool is_cut = strlen(name) >= room;
    for (u32 letter; name[length] && length + 2 < room + !is_cut;)
        length += MAX(text_decode_utf8(name + length, &letter), 1);
    AUTO_FREE char *shown = text_format("%.*s%s", (int)length, name, name[length] ? "\u2026" : "");
    output_markup(output, shown);
}

static void write_frame(const struct drawing *drawing, u32 node, double left, struct output *output)
{
    const struct flame_function *function = flame_function_of(drawing->picture->flame, node);
    u32 top = TOP + (drawing->rows - 1 - drawing->depths[node]) * ROW;
    double width = width_of(drawing, node);
    output_text(output, "<g><title>");
    output_markup(output, function->name);
    output_text(output, " (");
    const char *colour = write_numbers(drawing, node, output);
    output_format(output,
                  ")</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"%s\"/><text "
                  "x=\"%.2f\" y=\"%u\">",
                  left, top, width, ROW - 1, colour, left + 3, top + ROW - 4);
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

void flame_svg_write(const struct flame_picture *picture, struct output *output)
{
    const struct flame *flame = picture->flame;
    AUTO_FREE const char **colours = flame_colours(flame, picture->weights);
    struct drawing drawing = {picture, .total = flame_add_up(flame, picture->weights), .colours = colours};
    if (picture->old_weights)
        drawing.old_total = flame_add_up(flame, picture->old_weights);
    SCOPED(flame_walk) walk;
    flame_walk_init(&walk, flame);
    drawing.depths = walk.depths;
    AUTO_VECTOR(struct part_pair) pairs = {0};
    for (u32 node = 0; node < flame->tree.count; node++) {
        if (width_of(&drawing, node) >= NARROWEST) {
            drawing.rows = MAX(drawing.rows, walk.depths[node] + 1);
            if (picture->old_weights)
                vector_push(&pairs, pair_of(&drawing, node));
        }
    }
    drawing.tolerance = tolerance_for(picture->event, pairs.items, pairs.count, 1);
    write_heading(&drawing, output);
    AUTO_VECTOR(double) lefts = {0}; /* where the next frame of each depth starts */
    vector_push(&lefts, MARGIN);
    for (size_t i = 0; i < flame->tree.count; i++) {
        u32 node = walk.nodes[i];
        lefts.count = walk.depths[node] + 1;
        double left = *vector_last(&lefts), width = width_of(&drawing, node);
        if (width >= NARROWEST)
            write_frame(&drawing, node, left, output);
        *vector_last(&lefts) += width;
        vector_push(&lefts, left);
    }
    output_format(output, "<script><![CDATA[\n%s]]></script>\n</svg>\n", page_svg_script);
}
