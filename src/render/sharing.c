#include "render/sharing.h"

#include "base/io/escape.h"
#include "render/grid/text.h"
#include "render/table_json.h"

static const char *kind_of_sharing(const struct contended_line *line)
{
    if (line->has_true_sharing)
        return line->has_false_sharing ? "both" : "true";
    return line->has_false_sharing ? "false" : "unknown";
}

/* Text. */

static void add_count_columns(struct grid *grid)
{
    static const char *const headings[] = {"HITM", "Loads", "Stores", "Locked", "Cycles/load", "Threads"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        grid_add_column(grid, headings[i], GRID_NUMBERS);
}

static void add_count_cells(struct grid *grid, struct access_counts counts, size_t thread_count)
{
    grid_add_cell(grid, counts.transfers ? TONE_HOT : TONE_PLAIN, "%llu", counts.transfers);
    grid_add_cell(grid, TONE_PLAIN, "%llu", counts.loads);
    grid_add_cell(grid, TONE_PLAIN, "%llu", counts.stores);
    grid_add_cell(grid, TONE_PLAIN, "%llu", counts.locked);
    if (counts.loads)
        grid_add_cell(grid, TONE_PLAIN, "%.0f", (double)counts.load_latency / (double)counts.loads);
    else
        grid_add_cell(grid, TONE_QUIET, "-");
    grid_add_cell(grid, TONE_PLAIN, "%zu", thread_count);
}

static void write_overview(const struct sharing *sharing, struct output *output)
{
    SCOPED(grid) grid = {0};
    grid_add_column(&grid, "Cache line", GRID_TEXTS);
    grid_add_column(&grid, "Sharing", GRID_TEXTS);
    add_count_columns(&grid);
    grid_add_column(&grid, "Data Object", GRID_TEXTS);
    FOR_EACH (line, sharing) {
        grid_add_cell(&grid, TONE_PLAIN, "0x%llx", line->address);
        grid_add_cell(&grid, TONE_PLAIN, "%s", kind_of_sharing(line));
        add_count_cells(&grid, line->counts, line->thread_count);
        grid_add_cell(&grid, TONE_PLAIN, "%s", line->data_object);
    }
    grid_fit(&grid);
    grid_write_text(&grid, "#", output);
}

static void write_uses(const struct contended_line *line, struct output *output)
{
    static const char *const headings[] = {"Data Symbol", "Source:Line", "Shared Object", "Symbol"};
    SCOPED(grid) grid = {0};
    grid_add_column(&grid, "Offset", GRID_NUMBERS);
    add_count_columns(&grid);
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        grid_add_column(&grid, headings[i], GRID_TEXTS);
    FOR_EACH (use, &line->uses) {
        grid_add_cell(&grid, TONE_PLAIN, "0x%x", use->offset);
        add_count_cells(&grid, use->counts, use->tids.count);
        grid_add_cell(&grid, TONE_PLAIN, "%s", use->data);
        grid_add_cell(&grid, TONE_PLAIN, "%s", use->source_line);
        grid_add_cell(&grid, TONE_PLAIN, "%s", use->dso);
        grid_add_cell(&grid, TONE_PLAIN, "%s", use->symbol);
    }
    grid_fit(&grid);
    grid_write_text(&grid, "#", output);
}

void sharing_write_text(const struct sharing *sharing, struct output *output)
{
    struct access_counts totals = sharing->totals;
    output_format(output,
                  "# Samples: %s loads and %s stores; %s found their line in another core's cache (HITM)\n",
                  group_digits(totals.loads).text, group_digits(totals.stores).text,
                  group_digits(totals.transfers).text);
    output_format(output, "# Contended cache lines: %s", group_digits(sharing->contended_count).text);
    if (sharing->count < sharing->contended_count)
        output_format(output, "; the first %zu are shown, and --top 0 shows all", sharing->count);
    output_char(output, '\n');
    if (!sharing->count)
        return;
    output_text(output, "#\n");
    write_overview(sharing, output);
    FOR_EACH (line, sharing) {
        output_format(output, "\n# Cache line 0x%llx in ", line->address);
        output_escaped(output, line->data_object);
        output_format(output, "; sharing: %s\n", kind_of_sharing(line));
        write_uses(line, output);
    }
}

/* JSON. */

static void json_counts(struct json *json, struct access_counts counts)
{
    json_u64(json, "hitm", counts.transfers);
    json_u64(json, "loads", counts.loads);
    json_u64(json, "stores", counts.stores);
    json_u64(json, "locked", counts.locked);
    json_u64(json, "load_latency", counts.load_latency);
}

static void json_use(struct json *json, const struct offset_use *use)
{
    json_begin_object(json, NULL);
    json_u64(json, "offset", use->offset);
    json_counts(json, use->counts);
    json_text(json, "symbol_daddr", use->data);
    json_text(json, "symbol", use->symbol);
    json_text(json, "dso", use->dso);
    json_text(json, "srcline", use->source_line);
    json_begin_array(json, "tids");
    FOR_EACH (tid, &use->tids)
        json_id(json, NULL, *tid);
    json_end_array(json);
    json_end_object(json);
}

static void json_line(struct json *json, const struct contended_line *line)
{
    json_begin_object(json, NULL);
    json_address(json, "address", line->address);
    json_text(json, "dso_daddr", line->data_object);
    json_text(json, "sharing", kind_of_sharing(line));
    json_u64(json, "threads", line->thread_count);
    json_counts(json, line->counts);
    json_begin_array(json, "uses");
    FOR_EACH (use, &line->uses)
        json_use(json, use);
    json_end_array(json);
    json_end_object(json);
}

void sharing_write_json(const struct sharing *sharing, const struct profile *profile,
                        const struct notes *notes, struct output *output)
{
    struct json json = json_begin_document(output, 4);
    json_health(&json, profile, notes);
    json_counts(&json, sharing->totals);
    json_u64(&json, "contended_lines", sharing->contended_count);
    json_begin_array(&json, "lines");
    FOR_EACH (line, sharing)
        json_line(&json, line);
    json_end_array(&json);
    json_end_object(&json);
}
