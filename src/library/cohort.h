/* libcohort: count events in regions of your own program, and read recordings. See libcohort(3).
 *
 *     struct cohort_set *set;
 *     struct cohort_error *error = cohort_set_create("ipc,branch-miss-rate,page-faults", &set);
 *     cohort_begin(set, "parse");
 *     ...
 *     cohort_end(set, "parse");
 *     struct cohort_result *result;
 *     error = cohort_set_result(set, &result);
 *
 * A function that can fail returns an error, or NULL. What it makes leaves through its last argument, which
 * is NULL after an error. Each function that frees accepts NULL.
 *
 * The library makes every struct but cohort_reader_options, and later releases may add members at their ends.
 * That is why lists are arrays of pointers. Each list also has a NULL after its last item. Times are in
 * nanoseconds. */
#ifndef COHORT_H
#define COHORT_H

#include <stddef.h>
#include <stdint.h>

#if defined(__has_attribute)
#if __has_attribute(noplt)
/* Or the first region would count the dynamic linker's search for cohort_end. */
#define COHORT_BOUND_EARLY __attribute__((noplt))
#endif
#endif
#ifndef COHORT_BOUND_EARLY
#define COHORT_BOUND_EARLY
#endif

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#pragma GCC visibility push(default)
#endif

/* That of the library that is loaded, such as "0.1.0". */
const char *cohort_version(void);

/* Errors and notes. Their codes are those of the cohort command, and stay the same in every release. */

struct cohort_error {
    const char *code;    /* such as "unknown-event" */
    const char *message; /* what failed, and why */
    const char *hint;    /* what to do about it, or "" */
    int errnum;          /* the errno behind it, or 0 */
};

void cohort_error_free(struct cohort_error *error);

/* What you should know although the work went on. */
struct cohort_note {
    const char *code;
    const char *text;
};

/* Counting. Any thread may call these at any time, but not from a signal handler. */

struct cohort_set;

/* `list` has events, groups, metrics and NAME=FORMULA with commas between, as for stat's -e and -M. With NULL
 * or "" they are stat's default ones. An event that this machine cannot count is no error: the result says
 * why it is missing. As for stat, an unknown name is an error, and so is a lack of permission for all events
 * or for one with :k. */
struct cohort_error *cohort_set_create(const char *list, struct cohort_set **set);

/* No thread may use the set meanwhile. */
void cohort_set_free(struct cohort_set *set);

/* These mark a region on the calling thread. The calls of one name are added up over all threads, and a
 * region takes in those within it. With a set of NULL they only mark it for `cohort stat` and `cohort
 * record`. They do not fail, and keep errno: a call that cannot be measured gets a note in the result. */
COHORT_BOUND_EARLY void cohort_begin(struct cohort_set *set, const char *name);
COHORT_BOUND_EARLY void cohort_end(struct cohort_set *set, const char *name);

struct cohort_count {
    const char *name;
    const char *missing; /* why it was not counted; or NULL */
    uint64_t value;      /* scaled up if `running` is less than `enabled`; 0 if it is missing */
    uint64_t raw;        /* the count as it was read */
    uint64_t overhead;   /* about so much of `raw` is the measuring itself */
    uint64_t enabled;    /* for how long it was wanted */
    uint64_t running;    /* and for how long it had a counter */
    const char *unit;    /* of value * unit_scale, such as "msec"; or "" */
    double unit_scale;
    const char *core_kind; /* on a hybrid CPU, such as "cpu_atom"; NULL for the sum of all kinds */
};

struct cohort_metric {
    const char *name;
    const char *withheld; /* why it has no value, and the cure; or NULL */
    double value;         /* NaN if it is withheld. Shares run from 0 to 1 */
    int is_estimate;      /* it needs more events than one group holds */
    const char *core_kind;
};

struct cohort_region {
    const char *name;
    uint64_t calls; /* that have ended; it may be 0 */
    size_t count_count;
    const struct cohort_count *const *counts;
    size_t metric_count;
    const struct cohort_metric *const *metrics;
};

struct cohort_result {
    size_t region_count;
    const struct cohort_region *const *regions; /* in the order in which they first began */
    size_t note_count;
    const struct cohort_note *const *notes;
    const char *text; /* all of it for people, as `cohort stat --per-region` has it */
    double pair_cost; /* the time that one begin and one end take */
    int uses_rdpmc;   /* hardware counters are read with no system call */
};

/* The calls that have ended so far. Counting goes on. A result never changes, and may outlive its set. */
struct cohort_error *cohort_set_result(struct cohort_set *set, struct cohort_result **result);
void cohort_result_free(struct cohort_result *result);

/* These give NULL if there is none of that name, and for NULL. "cycles" also finds "cycles:u". On a hybrid
 * CPU, they find the sum of a count, and the metric of the kind of core that the region ran on for longest.
 */
const struct cohort_region *cohort_find_region(const struct cohort_result *result, const char *name);
const struct cohort_count *cohort_find_count(const struct cohort_region *region, const char *name);
const struct cohort_metric *cohort_find_metric(const struct cohort_region *region, const char *name);

/* Reading a recording. One thread at a time may use a reader. */

struct cohort_reader;

enum {
    COHORT_WITH_LINES = 1,    /* gives frames their file and line */
    COHORT_MANGLED_NAMES = 2, /* leaves the names of C++ and Rust as the linker has them */
    COHORT_MAP_FILES = 4      /* saves memory, but a file that is cut short while it is read raises SIGBUS */
};

/* Zero it, and set `size` to its sizeof. */
struct cohort_reader_options {
    size_t size;
    uint64_t flags;
    const char *symfs; /* a folder to look for binaries under, or NULL */
};

struct cohort_frame {
    const char *symbol; /* NULL if it has none */
    const char *dso;    /* the binary's path */
    uint64_t address;   /* in the binary, as addr2line takes it */
    const char *file;   /* or NULL */
    uint32_t line;
    int is_inlined; /* into the frame after it */
};

/* How much of one event a sample stands for. */
struct cohort_value {
    const char *event;
    uint64_t period;
};

/* A number that was not recorded is 0, and an id -1. */
struct cohort_sample {
    const char *event; /* the one that took it */
    uint64_t time;
    int32_t pid;
    int32_t tid;
    int32_t cpu;
    const char *comm;
    const char *region; /* such as "steady/parse"; or NULL */
    uint64_t ip;
    uint64_t data_address;
    const struct cohort_frame *frame; /* of `ip`: the real function, with the innermost line */
    size_t stack_depth;
    const struct cohort_frame *const *stack; /* innermost first */
    const char *stack_cut;                   /* why it lacks its outer frames or is in doubt; or NULL */
    size_t value_count;
    const struct cohort_value *const *values; /* one; or with leader sampling, one for each member */
};

/* `options` may be NULL. */
struct cohort_error *cohort_reader_open(const char *path, const struct cohort_reader_options *options,
                                        struct cohort_reader **reader);

/* The samples come in the order of `cohort script`, and then NULL. A sample and its lists last until the next
 * call; frames and texts last until the reader is closed. */
struct cohort_error *cohort_reader_next(struct cohort_reader *reader, const struct cohort_sample **sample);

/* What the recording lacks, such as lost samples and symbols. The list is whole after the last sample, and
 * lasts until the reader is closed. */
const struct cohort_note *const *cohort_reader_notes(const struct cohort_reader *reader);
void cohort_reader_close(struct cohort_reader *reader);

#if defined(__GNUC__)
#pragma GCC visibility pop
#endif

#undef COHORT_BOUND_EARLY

#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && __cplusplus >= 201103L

/* A scope that is not given a variable ends at once. */
#if __cplusplus >= 201703L && (defined(__clang__) || __GNUC__ >= 10)
#define COHORT_NEEDS_VARIABLE [[nodiscard]]
#else
#define COHORT_NEEDS_VARIABLE
#endif

namespace cohort
{

/* A region that ends with its block. The name must last as long. */
class scope
{
  public:
    COHORT_NEEDS_VARIABLE scope(cohort_set *set, const char *name) noexcept : set_(set), name_(name)
    {
        cohort_begin(set_, name_);
    }
    COHORT_NEEDS_VARIABLE explicit scope(const char *name) noexcept : scope(nullptr, name)
    {
    }
    ~scope()
    {
        cohort_end(set_, name_);
    }
    scope(const scope &) = delete;
    scope &operator=(const scope &) = delete;

  private:
    cohort_set *set_;
    const char *name_;
};

} /* namespace cohort */

#undef COHORT_NEEDS_VARIABLE
#endif

#endif
