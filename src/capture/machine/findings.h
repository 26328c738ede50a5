/* What can be measured on this machine by this user, and how to get the rest. It changes no setting. */
#pragma once

#include "base/containers/vector.h"

struct finding {
    const char *topic;
    bool is_limit;
    char *text; /* a clause in lower case */
    char *cure; /* whole sentences, or NULL */
};

struct finding_list {
    VECTOR_OF(struct finding);
};

void finding_list_init(struct finding_list *findings);
void finding_list_deinit(struct finding_list *findings);
