/* Deals a recording's records to runners, a short stretch of time to each turn, so that they are put in order
 * only once. A turn goes to the runner that asks first. With it come those records of other runners' turns
 * that every replay must see. It borrows the recording. Any thread may ask. */
#pragma once

#include "perfdata/recording.h"

struct dealt_records {
    VECTOR_OF(struct record);
};

struct read_range {
    u64 start;
    u64 end;
};

/* What one runner holds. Zero, with the runner's number, is ready for use. */
struct hand {
    size_t runner;
    u64 turn;
    bool is_last;
    u64 bytes_dealt; /* in this turn and all before */
    struct dealt_records missed;
    struct dealt_records own;

    VECTOR(struct read_range) read; /* by segment: the part that it has read since `bytes_at_release` */
    u64 bytes_at_release;
};

void hand_deinit(struct hand *hand);

struct dealer;

/* Every replay must see the side-band records, and a sample that may bring a new thread. It sees the other
 * samples too if the dealer `shares_samples`. */
struct dealer *dealer_create(const struct recording *recording, size_t runners, bool shares_samples);
void dealer_destroy(struct dealer *dealer);
DEFINE_AUTO(dealer)

/* Replaces the hand's turn, which must be done with, by the next. False once the last has been dealt. */
bool dealer_deal(struct dealer *dealer, struct hand *hand);
