/* The names of the events that every Linux machine spells alike: hardware, cache and software events, and the
 * times that cohort measures itself. */
#pragma once

#include "base/text.h"
#include "events/event.h"

struct event_code {
    u32 type;
    u64 config;
};

struct named_event {
    const char *name;
    const char *alias;
    struct event_code code;
    const char *description;
};

/* All but the cache events, ending in a row with no name. */
extern const struct named_event named_events[];

/* Any name or alias, in any letter case, or rNNN. */
bool event_code_find(const char *name, struct event_code *code);

/* Adds the usual spelling of each cache event. */
void cache_event_names(struct text_list *names);

/* What perf would call an event that a recording leaves unnamed, for the caller to free. */
ALLOCATES char *event_name_from_attr(const struct perf_event_attr *attr);

/* Whether the text starts as a probe that cohort makes does: "uprobe:parse", or "sdt_python:gc__start". */
bool event_name_is_of_own_probe(const char *name);

/* Where the modifiers of a name begin, as the "u" of "cycles:u" and "cpu/cycles/u"; or its end. */
const char *event_name_modifiers(const char *name);

/* A name with one more modifier, for the caller to free. */
ALLOCATES char *event_name_with_modifier(const char *name, char modifier);

/* A name without its modifiers, and for one kind of core's event without the PMU; for the caller to free. */
ALLOCATES char *event_base_name(const struct event *event);

#define MODIFIER_LETTERS "ukhIGHpPSDWe"

/* Those that may follow a probe's place with no terms between. */
#define PROBE_MODIFIER_LETTERS "ukS"
