/* Each target takes any bytes and must neither crash, hang nor leak. libFuzzer drives them under ./dev fuzz,
 * and a unit test drives them with seeded mutations. */
#pragma once

#include "base/cursor.h"

struct fuzz_target {
    const char *name;
    void (*run)(struct span bytes);
};

/* Ends in a row with no name. */
extern const struct fuzz_target fuzz_targets[];

const struct fuzz_target *fuzz_target_named(const char *name);
