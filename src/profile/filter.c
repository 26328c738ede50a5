#include "profile/filter.h"

#include "replay/stacks/stack.h"

static bool is_wanted(const struct wanted_values *values)
{
    return values->texts.count || values->numbers.count;
}

void filter_request_deinit(struct filter_request *request)
{
    for (enum dimension_id id = 0; id < DIMENSION_ID_COUNT; id++) {
        text_list_deinit(&request->of[id].texts);
        id_list_deinit(&request->of[id].numbers);
    }
    time_ranges_deinit(&request->times);
    stack_patterns_deinit(&request->stacks);
}

bool filter_request_is_empty(const struct filter_request *request)
{
    for (enum dimension_id id = 0; id < DIMENSION_ID_COUNT; id++)
        if (is_wanted(&request->of[id]))
            return false;
    return !request->times.count && !request->needs_symbol && stack_patterns_are_empty(&request->stacks);
}

const struct wanted_values *filter_request_for(const struct filter_request *request,
                                               const struct dimension *dimension)
{
    for (enum dimension_id id = 0; id < DIMENSION_ID_COUNT; id++)
        if (dimension_of(id) == dimension && is_wanted(&request->of[id]))
            return &request->of[id];
    return NULL;
}

struct naming filter_request_naming(const struct filter_request *request, struct naming naming,
                                    bool stacks_show_inlines)
{
    naming.hidden = request ? request->stacks.hide : NULL;
    if (naming.hidden && stacks_show_inlines)
        naming.with_inlines = true;
    return naming;
}

struct condition {
    const struct dimension *dimension;
    const struct wanted_values *wanted;
    struct string_table texts; /* this and the next are the wanted values, for finding */
    struct id_map numbers;
};

static void condition_index(struct condition *condition)
{
    FOR_EACH (text, &condition->wanted->texts)
        string_table_intern(&condition->texts, *text);
    FOR_EACH (number, &condition->wanted->numbers)
        id_map_set(&condition->numbers, 0, *number, 0);
}

static void condition_deinit(struct condition *condition)
{
    string_table_deinit(&condition->texts);
    id_map_deinit(&condition->numbers);
}

static bool wants_text(const struct condition *condition, const char *text)
{
    return string_table_find(&condition->texts, text) != NO_ID;
}

struct filter {
    const struct time_ranges *times;
    bool needs_symbol;
    VECTOR(struct condition) on_sample;
    VECTOR(struct condition) on_code;
    struct code_finder finder;
    VECTOR(bool) location_passes; /* by its id in the finder */
    const struct stack_patterns *patterns;
    struct stack_matcher *matcher; /* NULL if there are none */
    struct moved_sample moved;
};

struct filter *filter_create(const struct filter_request *request, struct binary_set *binaries,
                             struct naming shown)
{
    if (!request)
        return NULL;
    struct filter *filter = NEW(struct filter);
    filter->times = &request->times;
    filter->needs_symbol = request->needs_symbol;
    filter->patterns = &request->stacks;
    if (!stack_patterns_are_empty(filter->patterns))
        filter->matcher = stack_matcher_create(filter->patterns, binaries, shown);
    struct naming naming =
        filter_request_naming(request, (struct naming){.demangles = shown.demangles}, shown.with_inlines);
    for (enum dimension_id id = 0; id < DIMENSION_ID_COUNT; id++) {
        struct condition condition = {.dimension = dimension_of(id), .wanted = &request->of[id]};
        if (!is_wanted(condition.wanted))
            continue;
        condition_index(&condition);
        if (dimension_is_taken(condition.dimension))
            vector_push(&filter->on_sample, condition);
        else
            vector_push(&filter->on_code, condition);
        if (condition.dimension->source == FROM_LINE)
            naming.with_lines = true;
    }
    code_finder_init(&filter->finder, binaries, naming);
    return filter;
}

void filter_destroy(struct filter *filter)
{
    FOR_EACH (condition, &filter->on_sample)
        condition_deinit(condition);
    FOR_EACH (condition, &filter->on_code)
        condition_deinit(condition);
    vector_deinit(&filter->on_sample);
    vector_deinit(&filter->on_code);
    code_finder_deinit(&filter->finder);
    vector_deinit(&filter->location_passes);
    stack_matcher_cleanup(&filter->matcher);
    free(filter);
}

void filter_forget(struct filter *filter)
{
    if (filter->matcher)
        stack_matcher_forget(filter->matcher);
    code_finder_forget(&filter->finder);
    filter->location_passes.count = 0;
}

static bool text_passes(const struct condition *condition, const char *text)
{
    bool (*matches)(const char *, const char *) = condition->dimension->text_matches;
    if (!matches)
        return wants_text(condition, text);
    FOR_EACH (wanted, &condition->wanted->texts)
        if (matches(text, *wanted))
            return true;
    return false;
}

static bool input_passes(const struct condition *condition, const struct dimension_input *input)
{
    struct taken_value value = dimension_take(condition->dimension, input);
    if (value.text)
        return text_passes(condition, value.text);
    u32 number = (u32)dimension_number(condition->dimension, value.number);
    return id_map_find(&condition->numbers, 0, number) != NO_ID;
}

/* A side-band record is in no region, and is not filtered by them. */
static enum admission admit_input(const struct filter *filter, const struct dimension_input *input,
                                  bool is_sample)
{
    if (filter->times->count && !time_ranges_hold(filter->times, input->sample->time))
        return IGNORED;
    enum admission admission = ADMITTED;
    FOR_EACH (condition, &filter->on_sample) {
        bool applies = is_sample || condition->dimension != dimension_of(DIMENSION_REGION);
        if (!applies || input_passes(condition, input))
            continue;
        if (condition->dimension->narrows_totals)
            return IGNORED;
        admission = SET_ASIDE;
    }
    return admission;
}

enum admission filter_admit_task(const struct filter *filter, const struct dimension_input *input)
{
    return admit_input(filter, input, false);
}

static bool frame_passes(const struct condition *condition, const struct code_table *code, u32 frame)
{
    const struct dimension *dimension = condition->dimension;

    u64 value = dimension->of_frame(code, frame);
    if (wants_text(condition, dimension_text(dimension, &(struct value_names){.code = code}, value)))
        return true;
    return dimension->other_name_of && wants_text(condition, dimension->other_name_of(code, frame));
}

static bool location_passes(const struct filter *filter, u32 location)
{
    const struct code_table *code = code_finder_table(&filter->finder);
    FOR_EACH (condition, &filter->on_code)
        if (!frame_passes(condition, code, code_own_frame(code, location)))
            return false;
    return true;
}

static bool has_symbol(struct filter *filter, const struct stream_sample *sample)
{
    u32 location = code_finder_look_up(&filter->finder, sample_location(sample));
    return code_symbol_at(code_finder_table(&filter->finder), location);
}

static bool code_passes(struct filter *filter, const struct stream_sample *sample)
{
    u32 location = code_finder_look_up(&filter->finder, sample_location(sample));
    while (filter->location_passes.count <= location) {
        bool passes = location_passes(filter, (u32)filter->location_passes.count);
        vector_push(&filter->location_passes, passes);
    }
    return filter->location_passes.items[location];
}

static bool stack_passes(struct filter *filter, const struct stream_sample **sample)
{
    struct stack_match match = stack_matcher_match(filter->matcher, *sample);
    if (match.heir != NO_ID)
        *sample = sample_move_to_caller(*sample, match.heir, &filter->moved);
    return stack_patterns_admit(filter->patterns, match.marks);
}

enum admission filter_admit(struct filter *filter, const struct stream_sample **sample)
{
    const struct stream_sample *taken = *sample;
    struct dimension_input input = {
        .sample = taken->data, .tasks = taken->tasks, .thread = taken->thread, .region = taken->region};
    enum admission admission = admit_input(filter, &input, true);
    if (admission == IGNORED)
        return IGNORED;
    if (filter->matcher && !stack_passes(filter, sample))
        admission = SET_ASIDE;
    if (filter->needs_symbol && !has_symbol(filter, *sample))
        return IGNORED;
    if (filter->on_code.count && admission == ADMITTED && !code_passes(filter, *sample))
        return SET_ASIDE;
    return admission;
}
