/* A small recording told sample by sample, with functions by name, and what a command makes of it. Tests
 * that use only this know nothing of how a profile is built. */
#pragma once

#include "base/error.h"
#include "events/count.h"

#include <linux/perf_event.h>

struct samples;

/* `events` are as -e takes them; a group marked :S is leader-sampled. Process 100 is named "app". */
struct samples *samples_create(const char *events);
void samples_destroy(struct samples *samples);
DEFINE_AUTO(samples)

enum { MOST_MEMBERS = 4 };

/* Every field but the stack may be left out. */
struct told_sample {
    const char *stack; /* outermost first, as "main;parse+4": each function with an offset into it, or 0 */
    u32 event;
    u64 period;                /* 1 */
    u64 members[MOST_MEMBERS]; /* with leader sampling, how much each member has counted since the last */
    u32 times;                 /* 1 */
    u32 tid;                   /* 100 */
    u32 cpu;
    u64 address; /* of the data */
};

/* Each sample and each other record comes a microsecond after the last, and the first at 1 second. */
void samples_tell(struct samples *samples, struct told_sample sample);
#define samples_add(samples, ...) samples_tell(samples, (struct told_sample){.stack = __VA_ARGS__})

void samples_name_thread(struct samples *samples, u32 tid, const char *name);
void samples_lose(struct samples *samples, u64 count);

/* Calls the events by these names, as another recorder would. They are separated by spaces. */
void samples_rename_events(struct samples *samples, const char *names);

/* For changes to an event's attr that do not touch the layout of its samples. */
struct perf_event_attr *samples_attr(struct samples *samples, u32 event);

/* Says what an event has counted, as cohort's recorder does at the end. */
void samples_count(struct samples *samples, u32 event, struct count count);

/* Gives a function x86-64 code, before its first sample. The others have only their names. */
void samples_give_code(struct samples *samples, const char *function, const void *code, size_t size);

/* Writes the samples so far as a recording, and returns its path; with `symfs` their functions are found.
 * Both paths are the same for all samples, so open one recording before writing the next. */
const char *samples_write(struct samples *samples, const char **symfs);

/* Runs a command such as "report --sort sym" on the samples so far. The result is its output without empty
 * lines, and with one space for each run of them; it lasts until the next call. */
const char *samples_show(struct samples *samples, const char *command_line);

/* The same without the lines that start with #. */
const char *samples_rows(struct samples *samples, const char *command_line);
