/* With pointer authentication, AArch64 keeps a signature in the bits of a return address that lie above the
 * kernel's size of virtual addresses. That is 36, 39, 42, 47, 48 or 52 bits, and no recording says which. */
#pragma once

#include "tasks/address_space.h"

/* The bits of a return address that are not its signature. Those that the highest mapping needs are enough
 * for all code, and are never more than the kernel has. */
static inline u64 unsigned_address_mask(const struct address_space *space)
{
    const u64 widest = BIT(52) - 1;
    const struct mapping *mapping = address_space_last_up_to(space, widest);
    for (; mapping; mapping = address_space_before(space, mapping)) {
        u64 last_address = mapping->end - 1;
        if (last_address && last_address <= widest)
            return UINT64_MAX >> __builtin_clzll(last_address);
    }
    return widest;
}
