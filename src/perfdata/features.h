/* The building blocks of the feature sections that describe a recording. */
#pragma once

#include "perfdata/recording.h"

/* A string with its length before it, borrowed. */
const char *feature_take_text(struct cursor *cursor);

/* A feature that is one such string, or NULL if it is absent or damaged. */
const char *feature_text(const struct recording *recording, enum feature feature);

/* A value from simpleperf's meta information, or NULL. */
const char *feature_meta_info(const struct recording *recording, const char *key);
