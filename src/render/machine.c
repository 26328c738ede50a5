#include "render/machine.h"

#include "base/io/escape.h"
#include "render/json.h"

enum { NAME_WIDTH = 44, STATUS_WIDTH = 7, TOPIC_WIDTH = 21 };

static void write_part(struct output *output, const char *before, const char *text, const char *after)
{
    if (!text || !*text)
        return;
    output_text(output, before);
    output_escaped(output, text);
    output_text(output, after);
}

void catalogue_write_text(const struct catalogue *catalogue, struct output *output)
{
    FOR_EACH (entry, catalogue) {
        if (entry == catalogue->items || entry[-1].kind != entry->kind)
            output_format(output, "%s%s:\n", entry == catalogue->items ? "" : "\n",
                          catalogue_kinds[entry->kind]);
        AUTO_FREE char *names = text_format("  %s%s%s", entry->name, entry->alias ? " OR " : "",
                                            entry->alias ? entry->alias : "");
        output_padded(output, names, entry->description ? -NAME_WIDTH : 0);
        write_part(output, " [", entry->core_kind, "]");
        write_part(output, " ", entry->description, "");
        /* A vendor's formula can fill a screen. */
        if (entry->description && !entry->is_from_table)
            write_part(output, ": ", entry->definition, "");
        write_part(output, " (", entry->limits, ")");
        write_part(output, " (Threshold: ", entry->threshold, ")");
        output_char(output, '\n');
    }
}

void catalogue_write_names(const struct catalogue *catalogue, struct output *output)
{
    FOR_EACH (entry, catalogue) {
        output_escaped(output, entry->name);
        output_char(output, '\n');
    }
}

static const char *key_of_kind(enum catalogue_kind kind)
{
    if (kind == KIND_METRIC_GROUP)
        return "metric_groups";
    return kind == KIND_METRIC ? "metrics" : "events";
}

static void write_entry(struct json *json, const struct catalogue_entry *entry)
{
    json_begin_object(json, NULL);
    json_text(json, "name", entry->name);
    json_text(json, "kind", catalogue_kinds[entry->kind]);
    json_text(json, "alias", entry->alias);
    json_text(json, "description", entry->description);
    json_text(json, "definition", entry->definition);
    if (entry->is_from_table)
        json_text(json, "core_kind", entry->core_kind);
    if (entry->is_from_table && entry->kind == KIND_METRIC) {
        json_text(json, "groups", entry->groups);
        json_text(json, "threshold", entry->threshold);
    } else if (entry->is_from_table) {
        json_text(json, "limits", entry->limits);
    }
    json_end_object(json);
}

void catalogue_write_json(const struct catalogue *catalogue, struct output *output)
{
    static const char *const keys[] = {"events", "metrics", "metric_groups"};
    struct json json = json_begin_document(output, 2);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_begin_array(&json, keys[i]);
        FOR_EACH (entry, catalogue)
            if (text_equal(key_of_kind(entry->kind), keys[i]))
                write_entry(&json, entry);
        json_end_array(&json);
    }
    json_end_object(&json);
}

void findings_write_text(const struct finding_list *findings, struct output *output)
{
    bool has_colour = output_wants_colour(output);
    FOR_EACH (finding, findings) {
        if (has_colour)
            output_text(output, finding->is_limit ? "\033[33m" : "\033[32m");
        output_format(output, "%-*s", STATUS_WIDTH, finding->is_limit ? "limit" : "ok");
        if (has_colour)
            output_text(output, "\033[0m");
        output_format(output, "%-*s", TOPIC_WIDTH, finding->topic);
        output_escaped(output, finding->text);
        if (finding->cure)
            output_format(output, "\n%*s%s", STATUS_WIDTH + TOPIC_WIDTH, "", finding->cure);
        output_char(output, '\n');
    }
}

void findings_write_json(const struct finding_list *findings, struct output *output)
{
    struct json json = json_begin_document(output, 2);
    json_begin_array(&json, "findings");
    FOR_EACH (finding, findings) {
        json_begin_object(&json, NULL);
        json_text(&json, "topic", finding->topic);
        json_text(&json, "status", finding->is_limit ? "limit" : "ok");
        json_text(&json, "text", finding->text);
        json_text(&json, "cure", finding->cure);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}
