/* Stacks that go into the tree one after another, each of which must come out with all its callers. */
#include "profile/build/stack_interner.h"
#include "support/test.h"
#include "symbols/binary_set.h"

enum { PID = 100, FIRST_FUNCTION = 0x1000, FUNCTION_SIZE = ROUNDER_GRAIN, DEEPEST = 40 };

static u64 start_of_function(size_t depth)
{
    return FIRST_FUNCTION + depth * FUNCTION_SIZE;
}

/* It knows the functions without any binary. */
static struct rounder *create_rounder(const struct binary_set *binaries)
{
    struct rounder *rounder = rounder_create(binaries);
    for (size_t depth = 0; depth < DEEPEST; depth++) {
        u64 start = start_of_function(depth);
        *rounder_slot(rounder, UNKNOWN_BINARY, start) =
            (struct rounding){start, FUNCTION_SIZE, .binary = UNKNOWN_BINARY};
    }
    return rounder;
}

/* Adds the stack of the first `depth` functions, and returns how many frames the tree gives it. */
static size_t add_stack(struct stack_interner *interner, struct sums *sums, struct tasks *tasks, size_t depth)
{
    SCOPED(stack_reader) reader = {.has_read = true};
    for (size_t i = depth; i--;)
        vector_push(&reader.stack, (struct stack_address){start_of_function(i) + 1, PERF_RECORD_MISC_USER});
    struct sample data = {.fields = PERF_SAMPLE_CALLCHAIN,
                          .ip = reader.stack.items[0].address,
                          .cpu_mode = PERF_RECORD_MISC_USER};
    struct stream_sample sample = {
        .data = &data, .tasks = tasks, .thread = tasks_thread(tasks, PID, PID), .stack_reader = &reader};

    struct noted_stack noted = stack_interner_note(interner, &sample);
    u32 node =
        stack_interner_add(interner, sums, &(struct location_source){.binaries = tasks->binaries}, &noted);
    size_t frames = 0;
    for (; is_stack_node(node); node = sums->stacks.items[node].caller)
        frames++;
    return frames;
}

/* As when a sample in a system call is followed by one at the instruction that the call returns to. */
TEST(a_stack_that_is_the_outer_part_of_the_last_keeps_its_callers)
{
    AUTO(binary_set) binaries = binary_set_create(&(struct symbol_settings){0}, NULL);
    SCOPED(tasks) tasks;
    tasks_init(&tasks, binaries);
    AUTO_FREE struct rounder *rounder = create_rounder(binaries);
    SCOPED(stack_interner) interner = {.rounder = rounder};
    SCOPED(sums) sums;
    sums_init(&sums, &(struct dimension_list){0}, 1);
    for (size_t depth = DEEPEST; depth > 0; depth--) {
        assert_int_equal(add_stack(&interner, &sums, &tasks, DEEPEST), DEEPEST);
        assert_int_equal(add_stack(&interner, &sums, &tasks, depth), depth);
    }
}
