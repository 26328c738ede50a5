/* Holds samples' stacks against patterns. A pattern is tried once on each distinct function. A matcher
 * borrows the patterns and the binaries. Not for use by two threads. */
#pragma once

#include "profile/code/name_pattern.h"
#include "replay/stream.h"

/* Any may be NULL. */
struct stack_patterns {
    struct name_pattern *focus;  /* a stack passes only with a frame that matches */
    struct name_pattern *ignore; /* and with none that matches this */
    struct name_pattern *hide;   /* those two also see the frames that this hides */
    struct name_pattern
        *leaf; /* the outermost function that matches takes the samples of all that it calls */
    struct name_pattern *parent;
};

/* For the owner of the patterns. */
void stack_patterns_deinit(struct stack_patterns *patterns);

static inline bool stack_patterns_are_empty(const struct stack_patterns *patterns)
{
    return !patterns->focus && !patterns->ignore && !patterns->hide && !patterns->leaf && !patterns->parent;
}

/* Notes those that have matched nothing so far, and a lack of stacks. */
void stack_patterns_explain(const struct stack_patterns *patterns, bool has_stacks, struct notes *notes);

/* What the patterns say of a function. The marks of a stack are those of all its frames together. */
enum frame_mark {
    MARK_FOCUSED = 1 << 0,
    MARK_IGNORED = 1 << 1,
    MARK_SHOWN = 1 << 2,
    MARK_PARENT = 1 << 3, /* as in perf, never of an inlined call */
    MARK_LEAF = 1 << 4,   /* likewise */
};

u8 stack_patterns_mark(const struct stack_patterns *patterns, const struct code_table *code, u32 function);

/* Whether a stack with these marks is kept. */
static inline bool stack_patterns_admit(const struct stack_patterns *patterns, u8 marks)
{
    bool is_in_focus = !patterns->focus || (marks & MARK_FOCUSED);
    bool has_frames_left = !patterns->hide || (marks & MARK_SHOWN);
    return is_in_focus && has_frames_left && !(marks & MARK_IGNORED);
}

struct stack_matcher;

/* Of `naming`, only `demangles` and `with_inlines` count. */
struct stack_matcher *stack_matcher_create(const struct stack_patterns *patterns, struct binary_set *binaries,
                                           struct naming naming);
void stack_matcher_destroy(struct stack_matcher *matcher);
DEFINE_AUTO(stack_matcher)

struct stack_match {
    u8 marks;
    u32 heir; /* where all at the sample's own address is hidden: the place in its stack of the innermost
                 caller that is not; or that of the caller with MARK_LEAF. Or else NO_ID. */

    /* The names of functions with MARK_PARENT, which last until the matcher forgets; or NULL. */
    const char *innermost_parent;
    const char *outermost_parent;
};

/* A sample with no stack has only the frames at its own address. */
struct stack_match stack_matcher_match(struct stack_matcher *matcher, const struct stream_sample *sample);

/* Forgets what it has looked up, as some binary's symbols have changed. */
void stack_matcher_forget(struct stack_matcher *matcher);
