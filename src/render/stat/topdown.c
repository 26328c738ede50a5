#include "render/stat/topdown.h"

#include "base/io/escape.h"
#include "events/metrics/topdown/tree.h"
#include "render/bottleneck.h"
#include "render/grid/text.h"
#include "render/metric.h"

enum { INDENT_STEP = 4, NAME_WIDTH = 32 };

struct tree_writer {
    struct stat_printer *printer;
    struct output *output;
    const struct count_table *table;
    const struct topdown_tree *tree;
    const struct topdown_node *bottleneck;
};

static const struct binding *binding_of(const struct tree_writer *writer, const struct topdown_node *node)
{
    return &writer->table->whole.metrics.items[node->binding];
}

static const struct event *first_event_of(const struct tree_writer *writer)
{
    u32 event = binding_first_event(binding_of(writer, writer->tree->items));
    return event == NO_ID ? NULL : &writer->table->setup->events->events.items[event];
}

static void write_title(const struct tree_writer *writer)
{
    SCOPED(output) title = {0};
    const char *kind = binding_of(writer, writer->tree->items)->metric->core_kind;
    const struct event *event = first_event_of(writer);
    output_text(&title, " Top-down");
    if (kind)
        output_format(&title, " on %s", kind);
    if (event && event->cgroup)
        output_format(&title, " in %s", event->cgroup);
    if (event && event->attr.exclude_user != event->attr.exclude_kernel)
        output_text(&title, event->attr.exclude_kernel ? ", of user space" : ", of the kernel");
    output_char(writer->output, '\n');
    output_escaped(writer->output, output_peek(&title));
    output_char(writer->output, ':');
}

/* As on a kind of core that the command never ran on. */
static bool is_all_withheld(const struct tree_writer *writer)
{
    FOR_EACH (node, writer->tree)
        if (!binding_of(writer, node)->withheld)
            return false;
    return true;
}

static void write_value(struct output *output, const struct binding *binding)
{
    if (binding->withheld) {
        output_text(output, "withheld: ");
        output_escaped(output, binding->withheld);
        return;
    }
    output_format(output, "%5.1f%%", 100 * binding->value);
    if (binding_is_estimate(binding))
        output_text(output, " (estimate)");
}

static void write_node(const struct tree_writer *writer, const struct topdown_node *node)
{
    struct output *output = writer->output;
    const struct binding *binding = binding_of(writer, node);
    bool is_on_the_way = topdown_leads_to(writer->tree, node->binding, writer->bottleneck);
    enum tone tone =
        is_on_the_way && output_wants_colour(output) ? tone_of_bottleneck(node->kind) : TONE_PLAIN;
    output_repeat(output, ' ', (size_t)INDENT_STEP * binding->metric->topdown_level);
    tone_begin(tone, output);
    output_padded(output, binding->metric->name, -NAME_WIDTH);
    output_char(output, ' ');
    write_value(output, binding);
    if (node == writer->bottleneck)
        output_text(output, "  <== bottleneck");
    tone_end(tone, output);
    output_char(output, '\n');
}

static void write_command(const struct tree_writer *writer, const char *purpose, const char *command,
                          const char *options)
{
    const char *target = writer->printer->style.target_words;
    AUTO_FREE char *line =
        text_format(" %-9s cohort %s %s %s", purpose, command, options, target ? target : "-- COMMAND");
    output_escaped(writer->output, line);
    output_char(writer->output, '\n');
}

static void write_advice(const struct tree_writer *writer)
{
    struct output *output = writer->output;
    const struct metric *metric = binding_of(writer, writer->bottleneck)->metric;
    AUTO_FREE char *gist = metric_gist(metric);
    output_text(output, "\n ");
    output_escaped(output, metric->name);
    output_text(output, ": ");
    output_escaped(output, gist);
    output_char(output, '\n');
    if (metric->deeper)
        write_command(writer, "Deeper:", "stat", metric->deeper);
    if (metric->deeper && !metric_is_of_vendor(metric) && text_after(metric->deeper, "-M"))
        output_text(output,
                    "           That needs the vendor's tables; 'cohort tables' says how to get them.\n");
    if (metric_is_of_vendor(metric))
        return;
    write_command(writer, "Where:", "record", metric->topdown_level > 1 ? "--td-level 2" : "--topdown");
    output_text(output,
                "           Then 'cohort report' shows each function, and 'cohort annotate -l' each line.\n");
}

static void write_tree(const struct tree_writer *writer)
{
    write_title(writer);
    if (is_all_withheld(writer)) {
        output_char(writer->output, ' ');
        write_value(writer->output, binding_of(writer, writer->tree->items));
        output_char(writer->output, '\n');
        return;
    }
    output_text(writer->output, "\n\n");
    FOR_EACH (node, writer->tree)
        write_node(writer, node);
    if (writer->bottleneck)
        write_advice(writer);
}

void stat_write_topdown(struct stat_printer *printer, const struct count_table *table)
{
    const struct binding_list *bindings = &table->whole.metrics;
    SCOPED(topdown_forest) forest;
    topdown_forest_init(&forest, bindings, table->setup->events);
    FOR_EACH (tree, &forest)
        write_tree(&(struct tree_writer){printer, printer->output, table, tree,
                                         topdown_bottleneck_of_counts(tree, bindings)});
}
