#include "symbols/find/search.h"

#include "symbols/kernel/kallsyms_pool.h"

#include <sys/utsname.h>

static bool contradicts(const char *recorded, const char *here)
{
    return recorded && !text_equal(recorded, here);
}

static enum provenance provenance_of(const struct origin *origin)
{
    struct utsname here;
    if (uname(&here) < 0)
        return FROM_UNKNOWN;
    if (contradicts(origin->hostname, here.nodename) || contradicts(origin->kernel_release, here.release))
        return FROM_ELSEWHERE;
    return origin->kernel_release ? FROM_THIS_MACHINE : FROM_UNKNOWN;
}

void symbol_search_init(struct symbol_search *search, const struct symbol_settings *settings,
                        const struct recorded_binaries *recorded)
{
    static const struct embedded no_symbols;
    *search = (struct symbol_search){.settings = *settings,
                                     .is_live = !recorded,
                                     .provenance = FROM_THIS_MACHINE,
                                     .embedded = &no_symbols};
    struct kallsyms_pool *shared = settings->kallsyms_pool;
    search->kallsyms_pool = shared ? kallsyms_pool_share(shared) : kallsyms_pool_create();
    downloader_init(&search->downloader, settings->on_download);
    if (!recorded)
        return;
    search->provenance = provenance_of(&recorded->origin);
    search->recorded_at = recorded->origin.written;
    search->has_monotonic_times = recorded->has_monotonic_times;
    search->enclosures = recorded->enclosures;
    search->embedded = recorded->embedded;
    search->settings.for_runtimes = enclosure_find(&recorded->enclosures, ENCLOSED_OPTION, "runtimes").size;
}

void symbol_search_deinit(struct symbol_search *search)
{
    downloader_deinit(&search->downloader);
    kallsyms_pool_destroy(search->kallsyms_pool);
    id_map_deinit(&search->runtime_of_pid);
    map_deinit(&search->dump_of_pid);
}
