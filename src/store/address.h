/* The address of a database, and of some profiles in it: clickhouse://HOST:PORT/DB?service=api&since=1h. It
 * owns its texts, and any thread may read it. */
#pragma once

#include "perfdata/features/labels.h"

struct address {
    char *name; /* for messages: all but what follows the ? */
    char *url;  /* of the server's HTTP interface, ending in a slash */
    char *database;
    bool is_loopback;
    struct labels labels;
    u64 since; /* in seconds since 1970; or 0, like the next */
    u64 until;
};

/* Whether a word that could be a path is meant as an address. `word` may be NULL. */
bool is_address(const char *word);

/* No error repeats the text, which may hold a password. The address is to be deinitialised even so. */
MUST_CHECK struct error *address_parse(struct address *address, const char *text);
void address_deinit(struct address *address);

/* A time so long ago, as "1h"; or a date in UTC, as "2026-03-01" or "2026-03-01T12:30:00". */
MUST_CHECK struct error *date_parse(const char *text, u64 *seconds);

struct date_text {
    char text[sizeof "2026-03-01T12:30:00Z"];
};

struct date_text date_text(u64 seconds);
