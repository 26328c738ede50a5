#include "symbols/runtime.h"

#include "symbols/binary.h"
#include "symbols/jit/missing_dump.h"

#include <ctype.h>

static bool is_python(const char *name)
{
    const char *version = text_after(text_after(name, "lib") ?: name, "python");
    return version && (!*version || isdigit((u8)*version));
}

enum runtime runtime_of_file(const char *name)
{
    if (text_equal(name, "libjvm.so"))
        return RUNTIME_JVM;
    if (text_equal(name, "node") || text_equal(name, "nodejs") || text_after(name, "libnode.so"))
        return RUNTIME_NODE;
    return is_python(name) ? RUNTIME_CPYTHON : RUNTIME_NONE;
}

static enum runtime runtime_of_code(const struct binary *binary)
{
    if (binary_is_of_jit(binary)) {
        u32 runtime = id_map_find(&binary->search->runtime_of_pid, 0, binary->pid);
        return runtime == NO_ID ? RUNTIME_NONE : (enum runtime)runtime;
    }
    return binary->is_loaded && binary->cpython.eval_loop.count ? RUNTIME_CPYTHON : binary->runtime;
}

struct runtime_share {
    u64 samples;
    bool has_names;
    bool is_old; /* a CPython that does not tell its version */
};

static const char *cure_for(enum runtime runtime, const struct runtime_share *share)
{
    if (runtime == RUNTIME_JVM)
        return "Most samples are in a JVM. Record with --runtimes to see Java's methods and their callers.";
    if (runtime == RUNTIME_NODE)
        return "Most samples are in Node. Let cohort start it, with --runtimes, to see JavaScript's "
               "functions.";
    if (share->is_old)
        return "Most samples are in a CPython before 3.11. With a later one, --runtimes shows Python's "
               "functions.";
    return "Most samples are in CPython. Record with --runtimes to see Python's functions.";
}

enum runtime runtime_explain(struct binary *const *binaries, const u64 *samples, size_t count,
                             struct notes *notes)
{
    struct runtime_share shares[RUNTIME_COUNT] = {0};
    u64 total = 0;
    for (size_t i = 0; i < count; i++) {
        struct binary *binary = binaries[i];
        if (!binary || binary_is_of_kernel(binary))
            continue;
        if (binary->search->settings.for_runtimes)
            return RUNTIME_NONE;
        struct runtime_share *share = &shares[runtime_of_code(binary)];
        share->samples += samples[i];
        total += samples[i];
        /* Where a jitdump was written and is gone, the cure is to bring it back. */
        if (binary_is_of_jit(binary) && binary->is_loaded && (!binary->problem || jit_dump_problem(binary)))
            share->has_names = true;
        if (binary->runtime == RUNTIME_CPYTHON && binary->is_loaded && binary->file && samples[i])
            share->is_old = !binary->cpython.version;
    }
    for (enum runtime runtime = RUNTIME_NONE + 1; runtime < RUNTIME_COUNT; runtime++) {
        if (shares[runtime].samples <= total / 2 || shares[runtime].has_names)
            continue;
        notes_add(notes, NOTE_RUNTIME_UNNAMED, "%s", cure_for(runtime, &shares[runtime]));
        return runtime;
    }
    return RUNTIME_NONE;
}
