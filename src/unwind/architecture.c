#include "unwind/architecture.h"

#include "base/text.h"

#if defined(__x86_64__)
#define OWN_ARCHITECTURE "x86_64"
#elif defined(__aarch64__)
#define OWN_ARCHITECTURE "aarch64"
#else
#define OWN_ARCHITECTURE "other"
#endif

const struct architecture *architecture_named(const char *name)
{
    if (!name)
        name = OWN_ARCHITECTURE;
    if (text_equal(name, "x86_64"))
        return &x86_64_architecture;
    if (text_equal(name, "aarch64") || text_equal(name, "arm64"))
        return &aarch64_architecture;
    return NULL;
}
