/* POST requests through libcurl, which is loaded at the first use. A client keeps its connection, and is for
 * one thread at a time. */
#pragma once

#include "base/cursor.h"
#include "base/io/output.h"

#include <stdatomic.h>

/* All is borrowed, for as long as the client lasts. */
struct http_settings {
    const char *user; /* or NULL, like the next two */
    const char *password;
    const char *ca_file;
    bool skips_proxy;
    u64 time_limit;               /* of each request, in nanoseconds */
    const _Atomic(u64) *deadline; /* by monotonic_ns, for another thread to set; 0 or NULL for none */
};

struct http_client;

MUST_CHECK struct error *http_client_create(struct http_settings settings, struct http_client **client);
void http_client_destroy(struct http_client *client);
DEFINE_AUTO(http_client)

struct http_request {
    const char *url;
    struct span body;
    bool is_gzipped;
    bool is_never_repeated;
    const char *form_field; /* to send the body as a file of that name in a form; or NULL */
};

/* Fails unless a whole reply came, with any status. What came of its body is in `reply` even so. */
MUST_CHECK struct error *http_post(struct http_client *client, struct http_request request,
                                   struct output *reply, long *status);

/* Appends text as a part of a URL. */
void http_write_escaped(struct http_client *client, const char *text, struct output *url);

/* The opposite. The caller frees the text. */
MUST_CHECK struct error *http_unescape(const char *escaped, char **text);
