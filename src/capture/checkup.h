/* What can be measured on this machine by this user, and how to get the rest. It only looks. */
#pragma once

#include "base/containers/vector.h"

struct finding {
    const char *topic;
    bool is_limit;
    char *text; /* a clause in lower case */
    char *cure; /* whole sentences, or NULL */
};

struct checkup {
    VECTOR_OF(struct finding);
};

void checkup_init(struct checkup *checkup);
void checkup_deinit(struct checkup *checkup);
