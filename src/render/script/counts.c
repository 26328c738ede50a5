/* The counts of a stat file, line by line. */
#include "base/io/escape.h"
#include "perfdata/stat/stat_file.h"
#include "render/json.h"
#include "render/script/script.h"

struct count_lines {
    struct stat_setup setup;
    struct reading before;
    struct output *output;
    bool is_json;
};

static void count_lines_deinit(struct count_lines *lines)
{
    stat_setup_deinit(&lines->setup);
    reading_deinit(&lines->before);
}

static void write_json_count(struct output *output, const char *name, const struct counter_value *counter,
                             u64 time)
{
    struct json json = {.output = output};
    json_begin_object(&json, NULL);
    json_u64(&json, "version", JSON_VERSION);
    json_text(&json, "event", name);
    json_id(&json, "cpu", (u32)counter->cpu);
    json_id(&json, "tid", (u32)counter->tid);
    json_u64(&json, "time", time);
    json_u64(&json, "count", counter->count.value);
    json_u64(&json, "enabled", counter->count.enabled);
    json_u64(&json, "running", counter->count.running);
    json_end_object(&json);
}

static struct error *write_reading(void *context, const struct reading *reading, bool is_final)
{
    struct count_lines *lines = context;
    if (is_final && lines->before.count && reading->time == lines->before.time)
        return NULL;
    SCOPED(reading) difference;
    reading_init_difference(&difference, reading, &lines->before, lines->setup.events);
    reading_deinit(&lines->before);
    reading_init_difference(&lines->before, reading, &(struct reading){0}, lines->setup.events);
    FOR_EACH (counter, &difference) {
        const char *name = lines->setup.events->events.items[counter->event].name;
        if (lines->is_json) {
            write_json_count(lines->output, name, counter, reading->time);
            continue;
        }
        output_format(lines->output, "%3d %8d %15llu %15llu %15llu %15llu ", counter->cpu, counter->tid,
                      counter->count.value, counter->count.enabled, counter->count.running, reading->time);
        output_escaped(lines->output, name);
        output_char(lines->output, '\n');
    }
    return NULL;
}

struct error *script_write_counts(const struct recording *recording, bool is_json, struct output *output)
{
    SCOPED(count_lines) lines = {.output = output, .is_json = is_json};
    if (!is_json)
        output_format(output, "%3s %8s %15s %15s %15s %15s %s\n", "CPU", "THREAD", "VAL", "ENA", "RUN",
                      "TIME", "EVENT");
    return stat_file_read(recording, &lines.setup, (struct stat_listener){&lines, write_reading});
}
