#include "profile/stack_matcher.h"

#include "profile/code/code_finder.h"
#include "replay/marker.h"
#include "replay/stacks/stack.h"

void stack_patterns_deinit(struct stack_patterns *patterns)
{
    name_pattern_cleanup(&patterns->focus);
    name_pattern_cleanup(&patterns->ignore);
    name_pattern_cleanup(&patterns->hide);
    name_pattern_cleanup(&patterns->leaf);
    name_pattern_cleanup(&patterns->parent);
}

void stack_patterns_explain(const struct stack_patterns *patterns, bool has_stacks, struct notes *notes)
{
    if (!has_stacks && !stack_patterns_are_empty(patterns))
        notes_add(notes, NOTE_NO_STACKS,
                  "The samples have no stacks, so --focus, --ignore and --hide see only the sampled "
                  "function. Record with -g to get its callers.");
    name_pattern_explain(patterns->focus, "--focus", notes);
    name_pattern_explain(patterns->ignore, "--ignore", notes);
    name_pattern_explain(patterns->hide, "--hide", notes);
    name_pattern_explain(patterns->leaf, "--ignore-callees", notes);
    name_pattern_explain(patterns->parent, "--parent", notes);
}

u8 stack_patterns_mark(const struct stack_patterns *patterns, const struct code_table *code, u32 function)
{
    u8 marks = 0;
    if (name_pattern_matches(patterns->focus, code, function))
        marks |= MARK_FOCUSED;
    if (name_pattern_matches(patterns->ignore, code, function))
        marks |= MARK_IGNORED;
    if (name_pattern_matches(patterns->hide, code, function))
        return marks;
    bool is_real = code_function(code, function)->kind != FUNCTION_INLINED;
    if (is_real && name_pattern_matches(patterns->parent, code, function))
        marks |= MARK_PARENT;
    if (is_real && name_pattern_matches(patterns->leaf, code, function))
        marks |= MARK_LEAF;
    return marks | MARK_SHOWN;
}

/* One address of a stack, with what is known of it and all its callers. */
struct matched_frame {
    struct stack_address address;
    u8 marks;
    u32 shown_depth; /* of the innermost of them with MARK_SHOWN; or NO_ID */
    const char *innermost_parent;
    const char *outermost_parent;
};

/* A thread's last stack, outermost first. The next one nearly always starts in the same way. */
struct matched_stack {
    VECTOR_OF(struct matched_frame);
    u32 process_version;
    u32 kernel_version;
};

struct stack_matcher {
    struct stack_patterns patterns;
    struct code_finder finder;
    VECTOR(u8) function_marks;           /* by its id in the finder */
    VECTOR(u8) location_marks;           /* the same */
    VECTOR(struct matched_stack) recent; /* by the slot of the thread */
};

struct stack_matcher *stack_matcher_create(const struct stack_patterns *patterns, struct binary_set *binaries,
                                           struct naming naming)
{
    struct stack_matcher *matcher = NEW(struct stack_matcher);
    matcher->patterns = *patterns;
    code_finder_init(&matcher->finder, binaries,
                     (struct naming){.demangles = naming.demangles, .with_inlines = naming.with_inlines});
    return matcher;
}

static void drop_marks(struct stack_matcher *matcher)
{
    vector_deinit(&matcher->function_marks);
    vector_deinit(&matcher->location_marks);
    FOR_EACH (recent, &matcher->recent)
        vector_deinit(recent);
    vector_deinit(&matcher->recent);
}

void stack_matcher_destroy(struct stack_matcher *matcher)
{
    drop_marks(matcher);
    code_finder_deinit(&matcher->finder);
    free(matcher);
}

void stack_matcher_forget(struct stack_matcher *matcher)
{
    drop_marks(matcher);
    code_finder_forget(&matcher->finder);
}

static void mark_new_location(struct stack_matcher *matcher, u32 location)
{
    const struct code_table *code = code_finder_table(&matcher->finder);
    for (u32 function = (u32)matcher->function_marks.count; function < code->functions.count; function++)
        vector_push(&matcher->function_marks, stack_patterns_mark(&matcher->patterns, code, function));
    u8 marks = 0;
    struct frame_list frames = code_frames_at(code, location);
    for (u32 i = 0; i < frames.count; i++)
        marks |= matcher->function_marks.items[code_frame(code, frames.items[i]).function];
    vector_push(&matcher->location_marks, marks);
}

/* Adds a frame to what is known of its callers. */
static void add_frame(struct stack_matcher *matcher, struct matched_frame *frame, struct location place,
                      u32 depth)
{
    /* Code without frame pointers yields unmapped addresses without end, and they all have one name. */
    if (place.binary == UNKNOWN_BINARY && place.mode != CPU_MODE_MARKER)
        place.offset = 0;
    u32 location = code_finder_look_up(&matcher->finder, place);
    if (UNLIKELY(location == matcher->location_marks.count))
        mark_new_location(matcher, location);
    u8 marks = matcher->location_marks.items[location];
    bool is_below_leaf = frame->marks & MARK_LEAF;
    frame->marks |= marks;
    if ((marks & MARK_SHOWN) && !is_below_leaf)
        frame->shown_depth = depth;
    if (!(marks & MARK_PARENT))
        return;
    const struct code_table *code = code_finder_table(&matcher->finder);
    frame->innermost_parent = code_function(code, code_function_at(code, location))->name;
    if (!frame->outermost_parent)
        frame->outermost_parent = frame->innermost_parent;
}

/* It is emptied if the same addresses might now mean something else. */
static struct matched_stack *recent_stack_of(struct stack_matcher *matcher,
                                             const struct stream_sample *sample)
{
    vector_cover(&matcher->recent, sample->thread->slot);
    struct matched_stack *recent = &matcher->recent.items[sample->thread->slot];
    u32 process_version = sample->thread->process->version;
    u32 kernel_version = sample->tasks->kernel_version;
    if (recent->process_version != process_version || recent->kernel_version != kernel_version)
        recent->count = 0;
    recent->process_version = process_version;
    recent->kernel_version = kernel_version;
    return recent;
}

/* Matches the outermost `count` frames of the stack. */
static struct matched_frame match_callers(struct stack_matcher *matcher, const struct stream_sample *sample,
                                          const struct stack *stack, size_t count)
{
    struct matched_stack *recent = recent_stack_of(matcher, sample);
    size_t depth = 0;
    while (depth < MIN(count, recent->count) &&
           stack_address_equal(recent->items[depth].address, stack_address_at_depth(stack, depth)))
        depth++;
    recent->count = depth;

    struct matched_frame frame = {.shown_depth = NO_ID};
    if (depth)
        frame = *vector_last(recent);
    struct mapping_cache cache = {0};
    for (; depth < count; depth++) {
        frame.address = stack_address_at_depth(stack, depth);
        struct location place =
            location_near(&cache, sample->tasks, sample->thread, frame.address.mode, frame.address.address);
        add_frame(matcher, &frame, place, (u32)depth);
        vector_push(recent, frame);
    }
    return frame;
}

struct stack_match stack_matcher_match(struct stack_matcher *matcher, const struct stream_sample *sample)
{
    const struct stack *stack = sample_stack(sample);
    size_t caller_count = stack->count - stack_first_caller(stack, sample);
    struct matched_frame whole = match_callers(matcher, sample, stack, caller_count);
    add_frame(matcher, &whole, sample_location(sample), (u32)caller_count);

    struct stack_match match = {.marks = whole.marks,
                                .heir = NO_ID,
                                .innermost_parent = whole.innermost_parent,
                                .outermost_parent = whole.outermost_parent};
    if (whole.shown_depth < caller_count)
        match.heir = (u32)stack->count - 1 - whole.shown_depth;
    return match;
}
