#include "symbols/find/download.h"

#include "base/features.h"

#include <errno.h>

typedef int find_function(void *client, const u8 *id, int size, char **path);

/* As debuginfod_find_debuginfo(3) gives them, in the order of DEBUGINFOD_FUNCTIONS. */
struct libdebuginfod {
    void *(*begin)(void);
    void (*end)(void *client);
    find_function *find_debug_file;
    find_function *find_binary;
    void (*set_progress)(void *client, int (*tell)(void *client, long done, long total));
    const char *(*get_url)(void *client);
};

/* The library's callback has only the client to go by, and asking that takes the library. */
static _Thread_local struct download {
    const struct downloader *downloader;
    const char *(*get_url)(void *client);
    const char *name;
} current;

static bool has_servers(void)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    return urls && *urls;
}

void downloader_init(struct downloader *downloader, download_reporter *report)
{
    *downloader = (struct downloader){.is_available = report && has_servers(), .report = report};
    pthread_mutex_init(&downloader->lock, NULL);
}

void downloader_deinit(struct downloader *downloader)
{
    pthread_mutex_destroy(&downloader->lock);
}

static int tell_progress(void *client, long done, long total)
{
    if (current.get_url(client) && done > 0 && done < total)
        current.downloader->report(current.name, (u64)done, (u64)total);
    return 0;
}

static char *fetch(struct downloader *downloader, const struct build_id *id, bool debug_file,
                   const char *name)
{
    struct libdebuginfod library;
    downloader->is_available = succeeded(optional_part_load(OPTIONAL_DEBUGINFOD, &library, sizeof library));
    if (!downloader->is_available)
        optional_part_miss(OPTIONAL_DEBUGINFOD, NOTE_DEBUGINFOD_FAILED);
    void *client = downloader->is_available ? library.begin() : NULL;
    if (!client)
        return NULL;
    current = (struct download){downloader, library.get_url, name};
    library.set_progress(client, tell_progress);
    char *path = NULL;
    find_function *find = debug_file ? library.find_debug_file : library.find_binary;
    /* A failure is a negative errno. */
    AUTO_CLOSE int fd = find(client, id->bytes, id->size, &path);
    if (fd >= 0 && library.get_url(client))
        downloader->report(name, 1, 1);
    library.end(client);
    downloader->is_available = fd >= 0 || fd == -ENOENT;
    downloader->has_failed = !downloader->is_available;
    return fd >= 0 ? path : NULL;
}

char *downloader_fetch(struct downloader *downloader, const struct build_id *id, bool debug_file,
                       const char *name)
{
    pthread_mutex_lock(&downloader->lock);
    char *path = downloader->is_available && id->size ? fetch(downloader, id, debug_file, name) : NULL;
    pthread_mutex_unlock(&downloader->lock);
    return path;
}
