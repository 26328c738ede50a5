/* The binary interface of libcohort.so.1, as programs have been compiled against it. Lines may be added here,
 * and none may change. If this compiles, cohort.h keeps to it. tests/e2e/library.bats checks the symbols. */
#include <cohort.h>

#define MEMBER(name, offset, type, member)                                                                  \
    _Static_assert(offsetof(struct cohort_##name, member) == (offset) &&                                    \
                       __builtin_types_compatible_p(__typeof__(((struct cohort_##name *)0)->member), type), \
                   #name "." #member)

#define FUNCTION(name, result, ...) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(cohort_##name), result(__VA_ARGS__)), #name)

MEMBER(error, 0, const char *, code);
MEMBER(error, 8, const char *, message);
MEMBER(error, 16, const char *, hint);
MEMBER(error, 24, int, errnum);

MEMBER(note, 0, const char *, code);
MEMBER(note, 8, const char *, text);

MEMBER(count, 0, const char *, name);
MEMBER(count, 8, const char *, missing);
MEMBER(count, 16, uint64_t, value);
MEMBER(count, 24, uint64_t, raw);
MEMBER(count, 32, uint64_t, overhead);
MEMBER(count, 40, uint64_t, enabled);
MEMBER(count, 48, uint64_t, running);
MEMBER(count, 56, const char *, unit);
MEMBER(count, 64, double, unit_scale);
MEMBER(count, 72, const char *, core_kind);

MEMBER(metric, 0, const char *, name);
MEMBER(metric, 8, const char *, withheld);
MEMBER(metric, 16, double, value);
MEMBER(metric, 24, int, is_estimate);
MEMBER(metric, 32, const char *, core_kind);

MEMBER(region, 0, const char *, name);
MEMBER(region, 8, uint64_t, calls);
MEMBER(region, 16, size_t, count_count);
MEMBER(region, 24, const struct cohort_count *const *, counts);
MEMBER(region, 32, size_t, metric_count);
MEMBER(region, 40, const struct cohort_metric *const *, metrics);

MEMBER(result, 0, size_t, region_count);
MEMBER(result, 8, const struct cohort_region *const *, regions);
MEMBER(result, 16, size_t, note_count);
MEMBER(result, 24, const struct cohort_note *const *, notes);
MEMBER(result, 32, const char *, text);
MEMBER(result, 40, double, pair_cost);
MEMBER(result, 48, int, uses_rdpmc);

MEMBER(reader_options, 0, size_t, size);
MEMBER(reader_options, 8, uint64_t, flags);
MEMBER(reader_options, 16, const char *, symfs);

MEMBER(frame, 0, const char *, symbol);
MEMBER(frame, 8, const char *, dso);
MEMBER(frame, 16, uint64_t, address);
MEMBER(frame, 24, const char *, file);
MEMBER(frame, 32, uint32_t, line);
MEMBER(frame, 36, int, is_inlined);

MEMBER(value, 0, const char *, event);
MEMBER(value, 8, uint64_t, period);

MEMBER(sample, 0, const char *, event);
MEMBER(sample, 8, uint64_t, time);
MEMBER(sample, 16, int32_t, pid);
MEMBER(sample, 20, int32_t, tid);
MEMBER(sample, 24, int32_t, cpu);
MEMBER(sample, 32, const char *, comm);
MEMBER(sample, 40, const char *, region);
MEMBER(sample, 48, uint64_t, ip);
MEMBER(sample, 56, uint64_t, data_address);
MEMBER(sample, 64, const struct cohort_frame *, frame);
MEMBER(sample, 72, size_t, stack_depth);
MEMBER(sample, 80, const struct cohort_frame *const *, stack);
MEMBER(sample, 88, const char *, stack_cut);
MEMBER(sample, 96, size_t, value_count);
MEMBER(sample, 104, const struct cohort_value *const *, values);

_Static_assert(COHORT_WITH_LINES == 1 && COHORT_MANGLED_NAMES == 2 && COHORT_MAP_FILES == 4, "flags");

FUNCTION(version, const char *, void);
FUNCTION(error_free, void, struct cohort_error *);
FUNCTION(set_create, struct cohort_error *, const char *, struct cohort_set **);
FUNCTION(set_free, void, struct cohort_set *);
FUNCTION(begin, void, struct cohort_set *, const char *);
FUNCTION(end, void, struct cohort_set *, const char *);
FUNCTION(set_result, struct cohort_error *, struct cohort_set *, struct cohort_result **);
FUNCTION(result_free, void, struct cohort_result *);
FUNCTION(find_region, const struct cohort_region *, const struct cohort_result *, const char *);
FUNCTION(find_count, const struct cohort_count *, const struct cohort_region *, const char *);
FUNCTION(find_metric, const struct cohort_metric *, const struct cohort_region *, const char *);
FUNCTION(reader_open, struct cohort_error *, const char *, const struct cohort_reader_options *,
         struct cohort_reader **);
FUNCTION(reader_next, struct cohort_error *, struct cohort_reader *, const struct cohort_sample **);
FUNCTION(reader_notes, const struct cohort_note *const *, const struct cohort_reader *);
FUNCTION(reader_close, void, struct cohort_reader *);
