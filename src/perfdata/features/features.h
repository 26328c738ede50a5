/* The building blocks of the feature sections that describe a recording. */
#pragma once

#include "host/cpus.h"
#include "perfdata/recording.h"

/* A string with its length before it, borrowed. */
const char *feature_take_text(struct cursor *cursor);

/* A feature that is one such string, or NULL if it is absent or damaged. */
const char *feature_text(const struct recording *recording, enum feature feature);

/* A value from simpleperf's meta information, or NULL. */
const char *feature_meta_info(const struct recording *recording, const char *key);

/* A value from cohort's own feature, or NULL. */
const char *feature_own_value(const struct recording *recording, const char *key);

/* A pair of cohort's own feature such as "event.3.cgroup" and "web". The texts are borrowed. */
struct event_property {
    u32 event;
    const char *key; /* "cgroup" */
    const char *value;
};

/* Steps to the next pair that is about one of so many events, and says whether there was one. */
bool feature_next_event_property(struct cursor *pairs, size_t event_count, struct event_property *property);

/* Adds the words that the recorder was started with. */
void feature_command_line(const struct recording *recording, struct text_list *words);

/* How many CPUs the machine has, online or not; or 0. */
u32 feature_cpu_count(const struct recording *recording);

/* Leaves the topology empty where the recording has none. */
void feature_topology(const struct recording *recording, struct topology *topology);
