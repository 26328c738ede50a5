#include "events/syntax/sampling_terms.h"

#include "base/text.h"

static struct error *apply_call_graph(struct event_request *request, const char *method)
{
    struct perf_event_attr *attr = &request->event.attr;
    attr->sample_type &= ~(u64)(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
    attr->branch_sample_type = 0;
    request->takes_no_stack = text_equal(method, "no");
    if (request->takes_no_stack)
        return NULL;
    attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (text_equal(method, "dwarf"))
        attr->sample_type |= PERF_SAMPLE_STACK_USER;
    else if (text_equal(method, "lbr"))
        attr->branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK;
    else if (!text_equal(method, "fp"))
        return error_new(ERROR_BAD_VALUE, "call-graph is fp, dwarf, lbr or no, and not '%s'", method);
    return NULL;
}

static struct error *apply_max_stack(struct event_request *request, const char *value)
{
    u64 frames;
    TRY(text_to_u64(value, &frames));
    if (!frames || frames > UINT16_MAX)
        return error_new(ERROR_BAD_VALUE, "max-stack must be from 1 to %d", UINT16_MAX);
    request->event.attr.sample_max_stack = (u16)frames;
    return NULL;
}

static struct error *apply_stack_size(struct event_request *request, const char *value)
{
    enum { LARGEST = UINT16_MAX & ~7 };
    u64 bytes;
    TRY(text_to_size(value, 1, &bytes));
    if (!bytes || bytes > LARGEST)
        return error_new(ERROR_BAD_VALUE, "stack-size must be from 8 to %d", LARGEST);
    request->event.attr.sample_stack_user = (u32)round_up(bytes, sizeof(u64));
    return NULL;
}

static struct error *apply_time(struct event_request *request, const char *value)
{
    if (text_equal(value, "1"))
        return NULL;
    return error_new(ERROR_BAD_VALUE, "time can only be 1, as cohort orders samples by their times");
}

static const struct sampling_term {
    const char *name;
    const char *example;
    struct error *(*apply)(struct event_request *request, const char *value);
} terms[] = {
    {"call-graph", "fp", apply_call_graph},
    {"max-stack", "16", apply_max_stack},
    {"stack-size", "8192", apply_stack_size},
    {"time", "1", apply_time},
};

static const struct sampling_term *find_term(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        if (text_equal(terms[i].name, name))
            return &terms[i];
    return NULL;
}

bool is_sampling_term(const char *term)
{
    return find_term(term) != NULL;
}

struct error *request_apply_sampling_term(struct event_request *request, const char *term, const char *value)
{
    const struct sampling_term *found = find_term(term);
    ASSUME(found);
    if (!value)
        return error_new(ERROR_MISSING_VALUE, "%s needs a value, as in %s=%s", term, term, found->example);
    return found->apply(request, value);
}
