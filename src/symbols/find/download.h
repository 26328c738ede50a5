/* Files from the debuginfod servers in DEBUGINFOD_URLS. Without that variable nothing is ever asked for, and
 * the library is not even loaded. Any thread may use it; one download runs at a time. */
#pragma once

#include "base/build_id.h"

#include <pthread.h>

/* Is told how far a download has come, on any thread. */
typedef void download_reporter(const char *name, u64 done, u64 total);

struct downloader {
    pthread_mutex_t lock;
    bool is_available;
    bool has_failed; /* a server did not answer, so none is asked again */
    download_reporter *report;
};

/* Without `report` nothing is fetched. How long a server is waited for is up to the environment. */
void downloader_init(struct downloader *downloader, download_reporter *report);
void downloader_deinit(struct downloader *downloader);

/* The path of the file in debuginfod's own cache, for the caller to free; or NULL. */
char *downloader_fetch(struct downloader *downloader, const struct build_id *id, bool debug_file,
                       const char *name);
