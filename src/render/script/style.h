/* What script is to print, as its options say, and which fields that makes for each event. Any thread may
 * read a style. */
#pragma once

#include "base/text.h"
#include "perfdata/schema.h"

enum script_field {
    FIELD_COMM,
    FIELD_PID,
    FIELD_TID,
    FIELD_CPU,
    FIELD_TIME,
    FIELD_PERIOD,
    FIELD_EVENT,
    FIELD_TRACE,
    FIELD_ADDR,
    FIELD_IP,
    FIELD_SYM,
    FIELD_SYMOFF,
    FIELD_DSO,
    FIELD_DSOFF,
    FIELD_SRCLINE,
    FIELD_BRSTACK,
    FIELD_BRSTACKSYM,
    FIELD_BRSTACKOFF,
    FIELD_DATA_SRC,
    FIELD_WEIGHT,
    FIELD_INS_LAT,
    FIELD_RETIRE_LAT,
    FIELD_PHYS_ADDR,
    FIELD_DATA_PAGE_SIZE,
    FIELD_CODE_PAGE_SIZE,
    FIELD_IREGS,
    FIELD_UREGS,
    FIELD_MISC,
    FIELD_COUNT,
};

/* -F may speak for one kind of event, as in trace:comm,time. */
enum event_kind { KIND_OF_HARDWARE, KIND_OF_SOFTWARE, KIND_OF_TRACEPOINT, EVENT_KINDS };

/* Sets of BIT(field). */
struct field_choice {
    bool replaces; /* the defaults */
    u64 added;
    u64 removed;
};

enum time_origin { TIME_AS_RECORDED, TIME_SINCE_FIRST_LINE, TIME_SINCE_LAST_LINE };

struct script_style {
    struct field_choice choices[EVENT_KINDS];
    bool is_json;
    bool hides_stacks;
    bool shows_nanoseconds;
    bool shows_tasks;
    bool shows_mappings;
    bool shows_switches;
    bool shows_losses;
    bool shows_namespaces;
    bool shows_cgroups;
    bool shows_bpf;
    bool shows_text_pokes;
    bool shows_kernel_path;
    bool is_narrow; /* the name and the CPU are as in ftrace's latency format */
    enum time_origin time_origin;
    u32 max_stack;
    struct text_list last_functions; /* a stack ends at the innermost of these */
};

/* Takes in one -F. */
MUST_CHECK struct error *script_style_choose(struct script_style *style, const char *text);

/* Refuses a field that was asked for and that no event has. */
MUST_CHECK struct error *script_style_check(const struct script_style *style, const struct schema *schema);

/* How one event's samples are printed. */
struct event_style {
    u64 fields; /* a set of BIT(field) */
    bool shows_stack;
};

struct event_style script_style_of_event(const struct script_style *style, const struct schema *schema,
                                         u32 event);
