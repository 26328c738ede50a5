/* Runs the target that FUZZ_TARGET names. */
#include "targets.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
    const char *name = getenv("FUZZ_TARGET");
    const struct fuzz_target *target = fuzz_target_named(name ? name : "recording");
    if (!target)
        abort();
    target->run((struct span){bytes, size});
    return 0;
}

/* libtraceevent leaks a few bytes on some formats that it refuses. */
const char *
__lsan_default_suppressions(void); // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

const char *
__lsan_default_suppressions(void) // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
{
    return "leak:libtraceevent\n";
}
