#include "commands/options/events.h"

#include "capture/record/own_samples.h"
#include "events/syntax/parser.h"

static SETTER(add_events, struct event_settings)
{
    field->last_option_start = field->requests.count;
    return request_list_parse(&field->requests, value);
}

static bool is_event_list(const char *word)
{
    SCOPED(request_list) requests = {0};
    return word[0] != '-' && (strchr(word, ',') || succeeded(request_list_parse_group(&requests, word)));
}

static SETTER(add_group, struct event_settings)
{
    if (!value) {
        field->groups_all = true;
        return NULL;
    }
    field->last_option_start = field->requests.count;
    return request_list_parse_group(&field->requests, value);
}

static void narrow_filter(struct event *event, const char *filter)
{
    AUTO_FREE char *earlier = TAKE(event->filter);
    event->filter = earlier ? text_format("(%s) && (%s)", earlier, filter) : text_copy(filter);
}

static struct error *filter_last_events(struct event_settings *settings, const char *filter)
{
    bool has_tracepoint = false;
    for (size_t group = settings->last_option_start; group < settings->requests.count; group++) {
        FOR_EACH (request, &settings->requests.items[group]) {
            if (request->event.attr.type == PERF_TYPE_TRACEPOINT) {
                narrow_filter(&request->event, filter);
                has_tracepoint = true;
            }
        }
    }
    return has_tracepoint ? NULL : error_new(ERROR_NEEDS_OPTION, "it must follow the -e of a tracepoint");
}

static SETTER(add_filter, struct event_settings)
{
    return filter_last_events(field, value);
}

static SETTER(exclude_recorder, struct event_settings)
{
    AUTO_FREE char *filter = own_samples_filter();
    return filter_last_events(field, filter);
}

/* An empty name keeps its place. */
static SETTER(add_cgroups, struct text_list)
{
    AUTO_FREE char *copy = text_copy(value);
    for (char *rest = copy; rest;)
        text_list_add(field, text_trim(strsep(&rest, ",")));
    return NULL;
}

SETTER(option_add_metric, struct metric_list)
{
    return metric_list_ask(field, value);
}

static SETTER(ask_for_topdown, struct topdown_request)
{
    field->standing = TOPDOWN_ASKED;
    return NULL;
}

static SETTER(set_topdown_level, struct topdown_request)
{
    TRY(value_to_u32(value, &field->level));
    if (field->level > TOPDOWN_LEVEL_LIMIT)
        return error_new(ERROR_BAD_VALUE, "it must be from 0 to %d", TOPDOWN_LEVEL_LIMIT);
    if (!field->level)
        field->level = TOPDOWN_DEEPEST_BUILT_IN;
    field->standing = TOPDOWN_ASKED;
    return NULL;
}

const struct option topdown_options[] = {
    OPTION_WITH(0, "topdown", NULL, struct metric_list, topdown,
                "Show what the CPU's time goes to: retiring, bad speculation, the front end or the back end",
                ask_for_topdown),
    OPTION_WITH(0, "td-level", "N", struct metric_list, topdown,
                "The same to level N; 0 is the deepest that needs no vendor's table", set_topdown_level),
    OPTION_END,
};

const struct option event_options[] = {
    OPTION_HEADING("Events"),
    OPTION_WITH_ALL('e', "event", "EVENTS", struct event_settings,
                    "Events such as cycles:u, sched:sched_switch or mem:0x4010:w; {a,b} is a group",
                    add_events),
    OPTION_WITH_ALL(0, "group", "EVENTS", struct event_settings,
                    "Measure these events together, as -e '{EVENTS}' does; with no list, all the events",
                    add_group, .claims = is_event_list),
    OPTION_WITH_ALL(0, "pfm-events", "EVENTS", struct event_settings,
                    "The same as -e, which also takes libpfm4's names", add_events),
    METRIC_OPTION('M', struct event_settings, metrics),
    OPTION_TABLE(struct event_settings, metrics, topdown_options),
    OPTION_WITH_ALL(0, "filter", "FILTER", struct event_settings,
                    "A kernel filter for the tracepoints of the preceding -e", add_filter),
    OPTION(0, "all-user", NULL, struct event_settings, all_user,
           "Measure user space only, as :u on every event does"),
    OPTION(0, "all-kernel", NULL, struct event_settings, all_kernel,
           "Measure the kernel only, as :k on every event does"),
    OPTION_END,
};

const struct option cgroup_options[] = {
    OPTION_WITH('G', "cgroup", "CGROUPS", struct event_settings, cgroups,
                "Measure a cgroup on all CPUs: one for all events, or one for each in order", add_cgroups),
    OPTION_END,
};

const struct option rare_event_options[] = {
    OPTION_WITH_ALL(0, "exclude-perf", NULL, struct event_settings,
                    "Leave out the events that cohort itself causes, for the tracepoints of the preceding -e",
                    exclude_recorder),
    OPTION_END,
};
