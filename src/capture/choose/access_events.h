/* The events with which this machine samples memory accesses: Intel's loads and stores on each kind of core,
 * or AMD's IBS. Read from sysfs; any thread may call. */
#pragma once

#include "base/text.h"

enum access_type { ACCESS_LOAD = 1, ACCESS_STORE = 2, ACCESS_ANY = ACCESS_LOAD | ACCESS_STORE };

enum { USUAL_LEAST_LATENCY = 30 };

struct access_event {
    const char *name; /* perf's, for mem record -e */
    char *spelling;   /* in the syntax of events; owned */
    unsigned types;   /* of enum access_type */
    bool has_least_latency;
    bool measures_all_levels; /* it cannot leave out the kernel or user space */
};

struct access_event_list {
    VECTOR_OF(struct access_event);
};

/* `least_latency` is in cycles, or 0 for the usual. With no such events, the error says why. */
MUST_CHECK struct error *access_event_list_init(struct access_event_list *list, u32 least_latency);
void access_event_list_deinit(struct access_event_list *list);

/* The types that one of perf's names stands for, on any machine; or 0. */
unsigned access_types_named(const char *name);
