#include "capture/regions/channel.h"
#include "support/test.h"

/* A program's libcohort may be of another release than the tool. A change here needs a new CHANNEL_VERSION.
 */
TEST(the_channel_keeps_the_layout_of_its_version)
{
    assert_int_equal(CHANNEL_VERSION, 1);
    assert_int_equal(offsetof(struct channel_head, answers), 12);
    assert_int_equal(offsetof(struct channel_head, clock), 20);
    assert_int_equal(offsetof(struct channel_memory, wanted), 64);
    assert_int_equal(offsetof(struct channel_memory, layout), 32832);
    assert_int_equal(offsetof(struct channel_memory, pool), 110592);
    assert_int_equal(offsetof(struct channel_memory, log), 67219456);
    assert_int_equal(offsetof(struct counter_layout, items), 1032);
    assert_int_equal(offsetof(struct layout_event, config3), 128);
    assert_int_equal(offsetof(struct layout_event, needs_counter), 142);
    assert_int_equal(offsetof(struct region_pool, next), 72);
    assert_int_equal(offsetof(struct region_log, tail), 64);
    assert_int_equal(offsetof(struct region_log, entries), 128);
    assert_int_equal(sizeof(struct channel_memory), 100777984);
}
