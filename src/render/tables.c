#include "render/tables.h"

#include "base/io/escape.h"
#include "events/tables/kept.h"
#include "render/json.h"

enum { NAME_WIDTH = 26, FORMAT_WIDTH = 7 };

static void write_folder(const struct vendor_table *table, struct output *output)
{
    const char *kept_name = table_kept_name(table);
    output_text(output, kept_name ? "\nKept as " : "\nIn ");
    output_escaped(output, kept_name ? kept_name : table->folder);
    output_text(output, ":\n");
}

void table_overview_write_text(const struct table_overview *overview, struct output *output)
{
    output_text(output, "This CPU is ");
    output_escaped(output, overview->cpu ? overview->cpu : "unidentified");
    output_text(output, overview->chosen->count ? ". Its tables are marked with *.\n" : ".\n");
    const char *folder = "";
    for (u32 i = 0; i < overview->set->count; i++) {
        const struct vendor_table *table = &overview->set->items[i];
        if (!table->files.count)
            continue;
        if (!text_equal(table->folder, folder))
            write_folder(table, output);
        folder = table->folder;
        output_text(output, id_list_contains(overview->chosen, i) ? "* " : "  ");
        output_padded(output, table->name, -NAME_WIDTH);
        output_format(output, " %-*s", FORMAT_WIDTH, table_format_name(table->format));
        AUTO_FREE char *cpus = text_list_join(&table->cpus, " ");
        output_escaped(output, table->cpus.count ? cpus : "devices");
        output_char(output, '\n');
    }
}

static void write_table_members(struct json *json, const struct vendor_table *table)
{
    json_text(json, "name", table->name);
    json_text(json, "format", table_format_name(table->format));
    json_text(json, "folder", table->folder);
    json_text(json, "kept_as", table_kept_name(table));
    json_texts(json, "cpus", &table->cpus);
}

void table_overview_write_json(const struct table_overview *overview, const struct notes *notes,
                               struct output *output)
{
    struct json json = json_begin_document(output, 2);
    json_text(&json, "cpu", overview->cpu);
    json_begin_array(&json, "tables");
    for (u32 i = 0; i < overview->set->count; i++) {
        const struct vendor_table *table = &overview->set->items[i];
        if (!table->files.count)
            continue;
        json_begin_object(&json, NULL);
        write_table_members(&json, table);
        json_bool(&json, "matches", id_list_contains(overview->chosen, i));
        json_begin_array(&json, "files");
        FOR_EACH (file, &table->files)
            json_text(&json, NULL, file->path);
        json_end_array(&json);
        json_texts(&json, "absent_files", &table->absent_files);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_notes(&json, notes);
    json_end_object(&json);
}

static void write_problem_lines(const struct table_problems *problems, const char *indent,
                                struct output *output)
{
    FOR_EACH (problem, problems) {
        AUTO_FREE char *text = table_problem_text(problem);
        output_text(output, indent);
        output_escaped(output, text);
        output_char(output, '\n');
    }
}

void table_checks_write_text(const struct table_checks *checks, const struct table_problems *of_search,
                             struct output *output)
{
    write_problem_lines(of_search, "", output);
    FOR_EACH (check, checks) {
        output_padded(output, check->table->name, -NAME_WIDTH);
        output_format(output, " %-*s%5zu events, %3zu metrics, %zu with problems\n", FORMAT_WIDTH,
                      table_format_name(check->table->format), check->event_count, check->metric_count,
                      check->problems.count);
        write_problem_lines(&check->problems, "  ", output);
    }
}

static void write_problems(struct json *json, const struct table_problems *problems)
{
    json_begin_array(json, "problems");
    FOR_EACH (problem, problems) {
        json_begin_object(json, NULL);
        json_text(json, "file", problem->file);
        json_text(json, "entry", problem->entry);
        json_text(json, "reason", problem->reason);
        json_end_object(json);
    }
    json_end_array(json);
}

void table_checks_write_json(const struct table_checks *checks, const struct table_problems *of_search,
                             const struct notes *notes, struct output *output)
{
    struct json json = json_begin_document(output, 4);
    json_begin_array(&json, "tables");
    FOR_EACH (check, checks) {
        json_begin_object(&json, NULL);
        write_table_members(&json, check->table);
        json_u64(&json, "events", check->event_count);
        json_u64(&json, "metrics", check->metric_count);
        write_problems(&json, &check->problems);
        json_end_object(&json);
    }
    json_end_array(&json);
    write_problems(&json, of_search);
    json_notes(&json, notes);
    json_end_object(&json);
}
