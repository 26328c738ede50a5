/* The kernel's tracepoints, as tracefs lists them. cohort never mounts it where a path leads. */
#pragma once

#include "base/text.h"

/* The folder where it is mounted, for the caller to free. The error says why it cannot be used. Where it is
 * not mounted, root gets a mount that only this process can reach, and that ends with it. Any thread may
 * call. */
MUST_CHECK struct error *tracefs_find(char **root);

/* Whether tracefs_find has made such a mount. */
bool tracefs_is_private(void);

/* Adds "system:event" for each tracepoint that the two shell patterns match, in sorted order. */
void tracefs_match(const char *root, const char *system_pattern, const char *event_pattern,
                   struct text_list *names);

/* The path of a file of the tracepoint "system:event", for the caller to free. */
ALLOCATES char *tracefs_path(const char *root, const char *name, const char *file);

MUST_CHECK struct error *tracefs_id(const char *root, const char *name, u64 *id);
