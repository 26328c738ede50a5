#include "symbols/find/cache.h"
#include "base/io/escape.h"
#include "commands/command.h"
#include "commands/options/output.h"
#include "commands/process/messages.h"
#include "render/json.h"

#include <time.h>

static void write_text(const struct cache_listing *listing, const char *folder, u64 limit,
                       struct output *output)
{
    FOR_EACH (file, listing) {
        char date[32];
        strftime(date, sizeof date, "%Y-%m-%d %H:%M",
                 localtime_r(&(time_t){(time_t)(file->last_use / NS_PER_SECOND)}, &(struct tm){0}));
        output_format(output, "%s %10.1f MiB  ", date, (double)file->size / (1 << 20));
        output_escaped(output, file->name);
        output_char(output, '\n');
    }
    output_format(output, "%zu files, %.1f MiB of at most %.1f MiB, in ", listing->count,
                  (double)listing->size / (1 << 20), (double)limit / (1 << 20));
    output_escaped(output, folder);
    output_char(output, '\n');
}

static void write_json(const struct cache_listing *listing, const char *folder, u64 limit,
                       struct output *output)
{
    struct json json = json_begin_document(output, 2);
    json_text(&json, "folder", folder);
    json_u64(&json, "size", listing->size);
    json_u64(&json, "limit", limit);
    json_begin_array(&json, "files");
    FOR_EACH (file, listing) {
        json_begin_object(&json, NULL);
        json_text(&json, "name", file->name);
        json_u64(&json, "size", file->size);
        json_u64(&json, "last_use", file->last_use);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}

static struct error *run_cache(void *options, struct invocation *invocation)
{
    const struct output_settings *settings = options;
    AUTO_FREE char *folder = cache_folder();
    if (!folder)
        return error_new(ERROR_NO_CACHE, "there is no cache, as neither XDG_CACHE_HOME nor HOME is set");
    u64 limit;
    TRY(cache_limit(&limit));
    SCOPED(cache_listing) listing;
    TRY(cache_listing_init(&listing));
    SCOPED(output) output = {0};
    TRY(output_open(&output, settings->path, OUTPUT_REPLACE));
    if (settings->format == OUTPUT_AS_JSON)
        write_json(&listing, folder, limit, &output);
    else
        write_text(&listing, folder, limit, &output);
    return output_finish(&output);
}

const struct command cache_command = {
    .name = "cache",
    .summary = "Show the cache of binaries that recordings rely on",
    .usage = "[OPTIONS]",
    .description =
        "record keeps a copy of each binary that has samples, by its build id, so that a report is still "
        "right after a rebuild. The least recently used copies are removed when the cache exceeds "
        "COHORT_CACHE_LIMIT, which is 2G unless it is set. 'cohort cache clear' removes them all.",
    .examples = "# What is there, the oldest first\n"
                "cohort cache",
    .options = output_options,
    .settings_size = sizeof(struct output_settings),
    .run = run_cache,
};

static struct error *run_cache_clear(void *options, struct invocation *invocation)
{
    SCOPED(cache_listing) listing;
    TRY(cache_listing_init(&listing));
    TRY(cache_shrink(0));
    show_status("removed %zu files, %.1f MiB", listing.count, (double)listing.size / (1 << 20));
    return NULL;
}

const struct command cache_clear_command = {
    .name = "cache clear",
    .summary = "Empty the cache of binaries",
    .usage = "",
    .description = "Empties the cache. A recording whose binaries have changed since then loses their names, "
                   "unless it has been archived.",
    .examples = "# Free the room\n"
                "cohort cache clear",
    .run = run_cache_clear,
};
