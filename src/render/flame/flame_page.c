#include "render/flame/flame_page.h"

#include "base/io/escape.h"
#include "render/flame/lanes.h"
#include "render/flame/packed_stacks.h"
#include "render/flame/page_files.h"
#include "render/flame/page_tables.h"
#include "render/flame/sources.h"
#include "render/table_json.h"

struct profile_settings flame_page_merged_settings(void)
{
    struct profile_settings settings = {.stacks = STACKS_KEPT, .follows_intervals = true};
    profile_settings_want(&settings, DIMENSION_COMM);
    return settings;
}

struct profile_settings flame_page_profile_settings(u64 first_time, u64 last_time)
{
    struct profile_settings settings = flame_page_merged_settings();
    settings.time_steps = (struct time_steps){first_time, (last_time - first_time) / FLAME_PAGE_SLOTS + 1};
    profile_settings_want(&settings, DIMENSION_TID);
    profile_settings_want(&settings, DIMENSION_TIME);
    return settings;
}

/* Writes the markup up to the next of its places, which are written {{name}}, and returns what follows. */
static const char *write_up_to_place(const char *markup, struct output *output)
{
    const char *place = strstr(markup, "{{");
    output_bytes(output, markup, (size_t)(place - markup));
    return strstr(place, "}}") + 2;
}

void flame_page_begin(struct json *json, const char *title, const struct notes *notes)
{
    const char *rest = write_up_to_place(page_markup, json->output);
    output_markup(json->output, title);
    rest = write_up_to_place(rest, json->output);
    output_format(json->output, "<style>\n%s</style>", page_style);
    write_up_to_place(rest, json->output);
    json_begin_object(json, NULL);
    json_shown_text(json, "title", title);
    json_notes(json, notes);
    page_rule_write(json);
}

void flame_page_end(struct json *json)
{
    static const char data_place[] = "{{data}}";
    json_end_object(json);
    const char *after_data = strstr(page_markup, data_place) + strlen(data_place);
    const char *rest = write_up_to_place(after_data, json->output);
    output_format(json->output, "<script>\n%s</script>%s", page_script, rest);
}

void flame_page_write_health(struct json *json, const char *name, const struct profile *profile)
{
    json_begin_object(json, NULL);
    json_shown_text(json, "name", name);
    json_health(json, profile, &(struct notes){0});
    json_end_object(json);
}

static void write_tables(const struct flame_page *page, struct json *json)
{
    json_begin_array(json, "tables");
    FOR_EACH (table, page->tables) {
        json_begin_object(json, NULL);
        page_table_write(table, 0, json);
        flame_sources_write(table, &page->annotation, json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_stacks(const struct profile *profile, struct json *json)
{
    SCOPED(flame) flame = {.with_commands = true};
    AUTO_FREE u32 *node_of_entry = flame_add_profile(&flame, profile, NULL);
    struct packed_side side = {profile, node_of_entry};
    packed_functions_write(&flame, side, profile_first_event(profile), json);
    packed_stacks_write(&flame, &side, 1, json);
}

void flame_page_write(const struct flame_page *page, struct output *output)
{
    const struct profile *profile = page->profile;
    struct json json = {.output = output};
    flame_page_begin(&json, page->title, page->notes);
    json_u64(&json, "slots", profile_setups(profile)->count ? 1 : FLAME_PAGE_SLOTS);
    json_u64(&json, "slotTime", profile_settings(profile)->time_steps.length);
    json_begin_array(&json, "recordings");
    flame_page_write_health(&json, page->title, profile);
    json_end_array(&json);
    write_tables(page, &json);
    json_u64(&json, "firstEvent", profile_first_event(profile));
    flame_lanes_write(page->schedule, &json);
    write_stacks(profile, &json);
    flame_page_end(&json);
}
