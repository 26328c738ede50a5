/* A report is the same however its stacks and rows are cut into ranges, and on any number of threads. */
#include "base/containers/sort.h"
#include "base/threads/parallel.h"
#include "render/grid/grid.h"
#include "support/samples.h"
#include "support/test.h"
#include "views/stacks/stack_order.h"

#include <stdlib.h>

static const char *const thread_counts[] = {"1", "2", "7", "32"};

static u32 pick(u64 *seed, u32 limit)
{
    return (u32)random_below(seed, limit);
}

/* Most begin alike, some recur, and many weigh the same. */
static struct samples *random_samples(void)
{
    enum { STACKS = 400, LONGEST = 9, FUNCTIONS = 40 };
    u64 seed = 1;
    struct samples *samples = samples_create("{page-faults,minor-faults}");
    samples_name_thread(samples, 101, "aide");
    for (int i = 0; i < STACKS; i++) {
        SCOPED(output) stack = {0};
        output_text(&stack, pick(&seed, 8) ? "start;main" : "thread");
        u32 depth = pick(&seed, LONGEST);
        for (u32 level = 0; level < depth; level++) {
            u32 function = pick(&seed, level < 3 ? 2 : FUNCTIONS);
            output_format(&stack, ";f%u+%u", function, pick(&seed, 2));
        }
        struct told_sample sample = {.stack = output_peek(&stack)};
        sample.event = pick(&seed, 2);
        sample.period = 1 + pick(&seed, 2);
        sample.tid = 100 + pick(&seed, 2);
        samples_tell(samples, sample);
    }
    return samples;
}

TEST(a_report_is_the_same_in_any_number_of_ranges_and_threads)
{
    static const char *const commands[] = {
        "report --group",
        "report -g callee --sort sym",
        "report -g folded,0,caller,count --no-children",
        "report --hierarchy -g none",
        "report --peek f1",
        "report -F sym,overhead -g none --no-children",
        "report --format csv",
        "report -g none",
        "report --group --format json -g graph",
    };
    AUTO(samples) samples = random_samples();
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        parallel_set_smallest_to_cut(BIT(30));
        AUTO_FREE char *whole = text_copy(samples_show(samples, commands[i]));
        assert_non_null(strstr(whole, "f1"));
        for (size_t k = 0; k < COUNT_OF(thread_counts); k++) {
            parallel_set_smallest_to_cut(k % 2 ? 1 : 8192);
            setenv("COHORT_THREADS", thread_counts[k], true);
            assert_string_equal(samples_show(samples, commands[i]), whole);
        }
    }
    unsetenv("COHORT_THREADS");
}

enum { STACK_COUNT = 300, DEEPEST = 40 };

/* The first of the stacks that begin with those frames. */
static u32 first_to_begin_with(const struct listed_stack *stacks, const u32 *frames, u32 depth)
{
    u32 first = 0;
    while (stacks[first].depth < depth || memcmp(stacks[first].frames, frames, depth * sizeof *frames) != 0)
        first++;
    return first;
}

static bool belongs_before(const struct listed_stack *given, struct listed_stack a, struct listed_stack b)
{
    for (u32 depth = 0; depth < MIN(a.depth, b.depth); depth++)
        if (a.frames[depth] != b.frames[depth])
            return first_to_begin_with(given, a.frames, depth + 1) <
                   first_to_begin_with(given, b.frames, depth + 1);
    return a.depth == b.depth ? a.id < b.id : a.depth < b.depth;
}

TEST(stacks_are_sorted_as_in_a_walk_that_takes_callees_as_they_first_appear)
{
    static u32 frames[STACK_COUNT][DEEPEST];
    u64 seed = 2;
    for (u32 rarity = 1; rarity <= 64; rarity *= 4) {
        struct listed_stack given[STACK_COUNT];
        for (u32 i = 0; i < STACK_COUNT; i++) {
            given[i] = (struct listed_stack){0, frames[i], pick(&seed, DEEPEST + 1), i};
            for (u32 depth = 0; depth < DEEPEST; depth++)
                frames[i][depth] = pick(&seed, rarity) ? 1 : pick(&seed, 3);
        }
        struct listed_stack sorted[STACK_COUNT];
        memcpy(sorted, given, sizeof given);
        parallel_set_smallest_to_cut(rarity * rarity * 16ULL);
        stack_order_sort(sorted, STACK_COUNT);
        for (u32 i = 1; i < STACK_COUNT; i++)
            assert_true(belongs_before(given, sorted[i - 1], sorted[i]));
    }
}

TEST(a_sort_in_ranges_keeps_the_order_of_equals)
{
    enum { COUNT = 1000 };
    struct keyed_id items[COUNT];
    u64 seed = 3;
    for (u32 i = 0; i < COUNT; i++)
        items[i] = (struct keyed_id){pick(&seed, 50) * 0x40100401ULL, i};
    parallel_set_smallest_to_cut(1);
    parallel_sort_by(items, COUNT, key);
    for (u32 i = 1; i < COUNT; i++)
        assert_true(items[i - 1].key < items[i].key ||
                    (items[i - 1].key == items[i].key && items[i - 1].id < items[i].id));
}

TEST(a_cell_is_plain_only_if_every_byte_is_printable_ascii)
{
    enum { LONGEST = 19 };
    for (size_t size = 1; size <= LONGEST; size++) {
        for (size_t place = 0; place < size; place++) {
            for (int byte = 0; byte <= UINT8_MAX; byte++) {
                char text[LONGEST];
                memset(text, place % 2 ? ' ' : '~', size);
                text[place] = (char)byte;
                assert_int_equal(grid_cell_is_plain((struct grid_cell){text, size, TONE_PLAIN}),
                                 byte >= ' ' && byte <= '~');
            }
        }
    }
}

TEST(children_count_once_in_a_stack_that_loops_to_the_limit)
{
    enum { TURNS = 63 };
    AUTO(samples) samples = samples_create("page-faults");
    SCOPED(output) stack = {0};
    for (int i = 0; i < TURNS; i++)
        output_text(&stack, "ping;pong;");
    output_text(&stack, "leaf+2");
    samples_add(samples, output_peek(&stack), .times = 3);
    samples_add(samples, "main;pong+1");
    const char *rows = samples_rows(samples, "report -g none --sort sym");
    assert_contains(rows, "100.00% 25.00% [.] pong");
    assert_contains(rows, "75.00% 0.00% [.] ping");
    assert_contains(rows, "75.00% 75.00% [.] leaf");
    assert_contains(samples_show(samples, "export"), "[cut: too deep];ping;pong;ping;pong;");
}

TEST(a_function_that_is_sampled_and_then_calls_from_the_same_address_is_one_frame)
{
    AUTO(samples) samples = samples_create("page-faults");
    samples_add(samples, "main;parse+4");
    samples_add(samples, "main;parse+4;lex+3");
    samples_add(samples, "main;parse+8", .times = 2);
    const char *rows = samples_rows(samples, "report --no-inline -g none --sort sym");
    assert_contains(rows, "100.00% 75.00% [.] parse");
    assert_contains(rows, "25.00% 25.00% [.] lex");
}
