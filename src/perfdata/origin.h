/* Where and when a recording was made. The texts borrow from the recording, and are NULL where it does not
 * say. */
#pragma once

#include <time.h>

struct origin {
    const char *hostname;
    const char *kernel_release;
    const char *architecture;
    struct timespec written; /* when the file was last changed; 0 for a pipe */
};
