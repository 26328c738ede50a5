#include "commands/options/rare_sampling.h"

bool option_claims_no_word(const char *word)
{
    return false;
}

/* In the order of the kernel's numbers for them. */
#if defined(__x86_64__)
static const char *const register_names[] = {"ax",    "bx",  "cx",  "dx",  "si",  "di",  "bp", "sp", "ip",
                                             "flags", "cs",  "ss",  "ds",  "es",  "fs",  "gs", "r8", "r9",
                                             "r10",   "r11", "r12", "r13", "r14", "r15", NULL};
#define WITHHELD_REGISTERS (BIT(12) | BIT(13) | BIT(14) | BIT(15)) /* ds to gs, by a 64-bit kernel */
#elif defined(__aarch64__)
static const char *const register_names[] = {"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",
                                             "x9",  "x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17",
                                             "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26",
                                             "x27", "x28", "x29", "lr",  "sp",  "pc",  NULL};
#define WITHHELD_REGISTERS 0ULL
#else
static const char *const register_names[] = {NULL};
#define WITHHELD_REGISTERS 0ULL
#endif

static SETTER(add_registers, u64)
{
    u64 all = (BIT(COUNT_OF(register_names) - 1) - 1) & ~WITHHELD_REGISTERS;
    if (!all)
        return error_new(ERROR_UNSUPPORTED_ARCHITECTURE, "it works on x86-64 and AArch64 only");
    if (!value) {
        *field = all;
        return NULL;
    }
    SCOPED(text_list) names = {0};
    text_list_split(&names, value, ",");
    FOR_EACH (name, &names) {
        unsigned number;
        TRY(value_to_choice(*name, register_names, &number));
        if (!(all & BIT(number)))
            return error_new(ERROR_BAD_VALUE, "the kernel does not sample %s", *name);
        *field |= BIT(number);
    }
    return names.count ? NULL : error_new(ERROR_BAD_VALUE, "the list is empty");
}

static SETTER(set_synthesis, unsigned)
{
    static const char *const names[] = {"no", "task", "mmap", "cgroup", "all", NULL};
    static const unsigned parts[] = {0, SYNTHESIS_TASKS, SYNTHESIS_TASKS | SYNTHESIS_MAPPINGS,
                                     SYNTHESIS_CGROUPS, SYNTHESIS_ALL};
    SCOPED(text_list) words = {0};
    text_list_split(&words, value, ",");
    *field = SYNTHESIS_ALL;
    FOR_EACH (word, &words) {
        unsigned choice;
        TRY(value_to_choice(*word, names, &choice));
        *field &= ~parts[choice];
    }
    return words.count ? NULL : error_new(ERROR_BAD_VALUE, "the list is empty");
}

/* For a flag whose name starts with "no-", and whose field says the same. */
static SETTER(set_true, bool)
{
    *field = true;
    return NULL;
}

const struct option rare_sampling_options[] = {
    OPTION(0, "user-callchains", NULL, struct sampling_request, only_user_frames,
           "Leave the kernel's frames out of the stacks"),
    OPTION(0, "kernel-callchains", NULL, struct sampling_request, only_kernel_frames,
           "Leave the frames of user space out of the stacks"),
    OPTION(0, "strict-freq", NULL, struct sampling_request, insists_on_frequency,
           "Fail if the kernel's limit is below the frequency, instead of lowering that"),
    OPTION('P', "period", NULL, struct sampling_request, with_periods,
           "Keep the period in each sample even with -c, where that does not change the rate"),
    OPTION('R', "raw-samples", NULL, struct sampling_request, with_raw_data,
           "Keep the raw data and the CPU of every event's samples, and not only of tracepoints'"),
    OPTION(0, "sample-identifier", NULL, struct sampling_request, with_identifiers,
           "Keep the event's id in each sample, even if there is one event"),
    OPTION(0, "transaction", NULL, struct sampling_request, with_transactions,
           "Keep each sample's flags of transactional memory, on CPUs that give them"),
    OPTION_WITH('I', "intr-regs", "NAMES", struct sampling_request, interrupt_registers,
                "Keep the registers at each sample: all, or as in --intr-regs=ax,sp", add_registers,
                .claims = option_claims_no_word),
    OPTION_WITH(0, "user-regs", "NAMES", struct sampling_request, user_registers,
                "The same for the registers that the thread last had in user space", add_registers,
                .claims = option_claims_no_word),
    OPTION('s', "stat", NULL, struct sampling_request, with_thread_counts,
           "Keep the counts of each thread and child that ends"),
    OPTION_WITH('n', "no-samples", NULL, struct sampling_request, only_counts,
                "Take no samples, and keep only counts, tasks and mappings", set_true),
    OPTION(0, "namespaces", NULL, struct sampling_request, with_namespaces, "Keep each thread's namespaces"),
    OPTION(0, "all-cgroups", NULL, struct sampling_request, with_cgroups,
           "Keep each sample's cgroup, and the paths of all cgroups"),
    OPTION_WITH(
        0, "synth", "KINDS", struct sampling_request, unsynthesized,
        "Which records to synthesize for what existed at the start: all (default), task, mmap, cgroup or no",
        set_synthesis),
    OPTION(0, "buildid-mmap", NULL, struct sampling_request, insists_on_build_ids,
           "Put build ids into the records of mappings, as is the default, and fail if the kernel cannot"),
    OPTION_WITH(0, "no-buffering", NULL, struct sampling_request, is_unbuffered,
                "Write each sample as soon as it is taken", set_true),
    OPTION_END,
};

/* A value must still be a number. */
static SETTER(change_nothing, struct sampling_request)
{
    return value ? value_to_u32(value, &(u32){0}) : NULL;
}

const struct option needless_sampling_options[] = {
    OPTION_WITH_ALL(0, "no-bpf-event", NULL, struct sampling_request,
                    "Always so: only the names of BPF programs are kept", change_nothing),
    OPTION_WITH_ALL(0, "proc-map-timeout", "MS", struct sampling_request,
                    "Never needed: a process's mappings are read to their end", change_nothing),
    OPTION_END,
};

const struct option needless_recording_options[] = {
    OPTION_WITH_ALL('T', "timestamp", NULL, struct sampling_request, "Always so: each sample has its time",
                    change_nothing),
    OPTION_WITH_ALL(0, "timestamp-boundary", NULL, struct sampling_request,
                    "Always so: the header has the times of the first and the last sample", change_nothing),
    OPTION_WITH_ALL(0, "running-time", NULL, struct sampling_request,
                    "Always so: counts that are read with :S have their enabled and running times",
                    change_nothing),
    OPTION_WITH_ALL(0, "tail-synthesize", NULL, struct sampling_request,
                    "Never needed: each file describes its tasks and mappings from its start to its end",
                    change_nothing),
    OPTION_WITH_ALL(0, "aio", "N", struct sampling_request,
                    "Always so: another thread writes while the ring buffers are drained", change_nothing,
                    .claims = option_claims_no_word),
    OPTION_ROWS_OF(struct sampling_request, needless_sampling_options),
    OPTION_END,
};
