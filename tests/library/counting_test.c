/* Counting through the shared library. The truth is a number of writes to a variable, or of page faults. */
#include "support.h"

#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* A sanitizer takes page faults of its own. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { SPARE_FAULTS = 2000 };
#else
enum { SPARE_FAULTS = 0 };
#endif

static _Alignas(8) volatile long watched;

__attribute__((no_sanitize("thread"))) static NOINLINE void write_watched(long count)
{
    for (long i = 0; i < count; i++)
        watched = i;
}

static NOINLINE void touch(volatile char *pages, long count)
{
    for (long i = 0; i < count; i++)
        pages[i * getpagesize()] = 1;
}

/* Its first event counts the writes to `watched`. */
static struct cohort_set *make_watching_set(const char *more)
{
    AUTO_FREE char *list = text_format("mem:%p/8:w:u%s", (void *)&watched, more);
    return make_set(list);
}

static void write_in(struct cohort_set *set, const char *name, long count)
{
    cohort_begin(set, name);
    write_watched(count);
    cohort_end(set, name);
}

static void assert_writes(const struct cohort_result *result, const char *name, u64 calls, u64 writes)
{
    const struct cohort_region *region = cohort_find_region(result, name);
    assert_non_null(region);
    assert_int_equal(region->calls, calls);
    assert_null(region->counts[0]->missing);
    assert_int_equal(region->counts[0]->value, writes);
}

static bool is_of_perf_event(int fd)
{
    char target[64] = "";
    AUTO_FREE char *link = text_format("/proc/self/fd/%d", fd);
    return readlink(link, target, sizeof target - 1) >= 0 && strstr(target, "perf_event");
}

/* Counts those of perf events, and checks that each closes on exec. */
static int count_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 1024; fd++) {
        if (!is_of_perf_event(fd))
            continue;
        assert_true(fcntl(fd, F_GETFD) & FD_CLOEXEC);
        count++;
    }
    return count;
}

TEST(page_faults_are_exact_and_so_is_their_ratio)
{
    struct cohort_set *set = make_set("page-faults, minor = minor-faults / page-faults");
    touch(fresh_pages(1), 1);
    for (int call = 0; call < 3; call++) {
        volatile char *pages = fresh_pages(100);
        cohort_begin(set, "touch");
        touch(pages, 100);
        cohort_end(set, "touch");
        touch(fresh_pages(7), 7);
    }
    struct cohort_result *result = finish(set);
    const struct cohort_region *region = cohort_find_region(result, "touch");
    assert_in_range(cohort_find_count(region, "page-faults")->value, 300, 300 + SPARE_FAULTS);
    assert_true(fabs(cohort_find_metric(region, "minor")->value - 1) < 1e-9);
    assert_true(result->pair_cost > 0);
    assert_contains(result->text, "touch");
    cohort_result_free(result);
}

TEST(regions_nest_repeat_overlap_and_recurse)
{
    struct cohort_set *set = make_watching_set("");
    cohort_begin(set, "outer");
    write_watched(1);
    write_in(set, "inner", 10);
    write_in(set, "inner", 10);
    write_in(set, "outer", 100);
    cohort_begin(set, "late");
    write_watched(1000);
    cohort_end(set, "outer");
    write_watched(2000);
    cohort_end(set, "late");
    write_watched(5);
    struct cohort_result *result = finish(set);
    assert_int_equal(result->region_count, 3);
    assert_null(result->regions[3]);
    assert_string_equal(result->regions[0]->name, "outer");
    assert_writes(result, "outer", 1, 1121);
    assert_writes(result, "inner", 2, 20);
    assert_writes(result, "late", 1, 3000);
    assert_null(note_of(result, "regions-unpaired"));
    cohort_result_free(result);
}

TEST(a_name_is_known_by_its_text_and_not_its_address)
{
    struct cohort_set *set = make_watching_set("");
    char name[16];
    for (int i = 0; i < 3000; i++) {
        snprintf(name, sizeof name, "r%d", i % 1000);
        write_in(set, name, i % 1000 == 7);
    }
    struct cohort_result *result = finish(set);
    assert_int_equal(result->region_count, 1000);
    assert_writes(result, "r7", 3, 3);
    assert_writes(result, "r999", 3, 0);
    cohort_result_free(result);
}

TEST(a_result_is_of_its_moment_and_counting_goes_on)
{
    struct cohort_set *set = make_watching_set("");
    write_in(set, "work", 4);
    cohort_begin(set, "work");
    write_watched(3);
    struct cohort_result *early;
    assert_succeeds(cohort_set_result(set, &early));
    cohort_end(set, "work");
    struct cohort_result *late = finish(set);
    assert_writes(early, "work", 1, 4);
    assert_contains(note_of(early, "regions-unpaired"), "work");
    assert_writes(late, "work", 2, 7);
    cohort_result_free(early);
    cohort_result_free(late);
}

static void *work_on_thread(void *set)
{
    for (int call = 0; call < 20; call++)
        write_in(set, "shared", 3);
    write_watched(1);
    return NULL;
}

TEST(threads_add_up_and_leave_no_descriptors)
{
    enum { ROUNDS = 5, THREADS = 8 };
    struct cohort_set *set = make_watching_set(",task-clock");
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, work_on_thread, set), 0);
        struct cohort_result *meanwhile;
        assert_succeeds(cohort_set_result(set, &meanwhile));
        const struct cohort_region *region = cohort_find_region(meanwhile, "shared");
        assert_true(!region || region->counts[0]->raw == 3 * region->calls);
        cohort_result_free(meanwhile);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    assert_int_equal(count_descriptors(), 0);
    struct cohort_result *result = finish(set);
    assert_writes(result, "shared", ROUNDS * THREADS * 20, ROUNDS * THREADS * 60);
    cohort_result_free(result);
}

TEST(descriptors_close_on_exec_and_with_their_set)
{
    struct cohort_set *set = make_watching_set(",page-faults");
    write_in(set, "work", 1);
    assert_int_equal(count_descriptors(), 2);
    cohort_set_free(set);
    assert_int_equal(count_descriptors(), 0);
}

TEST(two_sets_count_apart)
{
    struct cohort_set *one = make_watching_set("");
    struct cohort_set *other = make_watching_set("");
    cohort_begin(one, "work");
    write_in(other, "work", 5);
    write_watched(2);
    cohort_end(one, "work");
    struct cohort_result *results[] = {finish(one), finish(other)};
    assert_writes(results[0], "work", 1, 7);
    assert_writes(results[1], "work", 1, 5);
    cohort_result_free(results[0]);
    cohort_result_free(results[1]);
}

TEST(a_child_starts_anew_and_leaves_its_parent_alone)
{
    struct cohort_set *set = make_watching_set("");
    write_in(set, "work", 100);
    pid_t child = fork();
    if (child == 0) {
        write_in(set, "work", 9);
        struct cohort_result *result = finish(set);
        _exit((int)cohort_find_region(result, "work")->counts[0]->value);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WEXITSTATUS(status), 9);
    write_in(set, "work", 1);
    struct cohort_result *result = finish(set);
    assert_writes(result, "work", 2, 101);
    cohort_result_free(result);
}

static void *begin_and_leave(void *set)
{
    cohort_begin(set, "abandoned");
    return NULL;
}

TEST(misuse_is_noted_and_keeps_errno)
{
    struct cohort_set *set = make_watching_set("");
    char long_name[2000] = "";
    memset(long_name, 'x', sizeof long_name - 1);
    errno = EDOM;
    cohort_end(set, "never");
    write_in(set, NULL, 1);
    write_in(set, "", 1);
    write_in(set, long_name, 1);
    write_in(NULL, "unheard", 1);
    write_in(set, "good", 1);
    assert_int_equal(errno, EDOM);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, begin_and_leave, set), 0);
    pthread_join(thread, NULL);
    struct cohort_result *result = finish(set);
    assert_writes(result, "good", 1, 1);
    assert_null(cohort_find_region(result, "unheard"));
    assert_contains(note_of(result, "regions-missed"), "3 calls");
    assert_contains(result->text, "not open on its thread");
    assert_contains(result->text, "without cohort_end");
    cohort_result_free(result);
}

TEST(a_region_that_has_never_ended_says_so)
{
    struct cohort_set *set = make_watching_set("");
    cohort_begin(set, "open");
    struct cohort_result *result = finish(set);
    assert_int_equal(result->regions[0]->calls, 0);
    assert_contains(result->regions[0]->counts[0]->missing, "has ended");
    cohort_result_free(result);
}

/* Puts a descriptor that cannot be read in the place of each counter. */
static void spoil_descriptors(void)
{
    int unreadable = open("/dev/null", O_WRONLY | O_CLOEXEC);
    for (int fd = 0; fd < 1024; fd++)
        if (is_of_perf_event(fd))
            assert_int_equal(dup3(unreadable, fd, O_CLOEXEC), fd);
    close(unreadable);
}

TEST(a_call_whose_counters_cannot_be_read_is_noted_and_keeps_errno)
{
    struct cohort_set *set = make_watching_set("");
    write_in(set, "work", 3);
    spoil_descriptors();
    errno = EDOM;
    write_in(set, "work", 5);
    assert_int_equal(errno, EDOM);
    struct cohort_result *result = finish(set);
    assert_writes(result, "work", 1, 3);
    assert_contains(note_of(result, "regions-missed"), "could not be read");
    cohort_result_free(result);
}

TEST(a_thread_without_descriptors_is_noted_with_the_cure)
{
    struct cohort_set *set = make_watching_set("");
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, limit.rlim_max}), 0);
    write_in(set, "work", 1);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
    struct cohort_result *result = finish(set);
    assert_null(cohort_find_region(result, "work"));
    assert_contains(note_of(result, "regions-missed"), "ulimit -n");
    cohort_result_free(result);
}

TEST(every_event_has_a_count_or_a_reason_and_so_has_every_metric)
{
    struct cohort_set *set = make_set(" ipc , branch-miss-rate,page-faults,,retiring,\r\n");
    cohort_begin(set, "work");
    spin_for(5);
    cohort_end(set, "work");
    struct cohort_result *result = finish(set);
    const struct cohort_region *region = result->regions[0];
    assert_null(cohort_find_count(region, "page-faults")->missing);
    const struct cohort_count *cycles = cohort_find_count(region, "cycles");
    const struct cohort_metric *ipc = cohort_find_metric(region, "ipc");
    assert_true(cycles->missing ? *cycles->missing : cycles->value > 0);
    assert_true(ipc->withheld ? isnan(ipc->value) && *ipc->withheld : ipc->value > 0 && !cycles->missing);
    const struct cohort_metric *retiring = cohort_find_metric(region, "retiring");
    assert_non_null(retiring);
    assert_true(retiring->withheld ? isnan(retiring->value) && *retiring->withheld : retiring->value >= 0);
    cohort_result_free(result);
}

TEST(a_metric_is_withheld_where_measuring_is_much_of_the_region)
{
    struct cohort_set *set = make_set("rate = page-faults / task-clock");
    for (int call = 0; call < 1000; call++)
        write_in(set, "empty", 0);
    cohort_begin(set, "long");
    spin_for(20);
    cohort_end(set, "long");
    struct cohort_result *result = finish(set);
    assert_null(cohort_find_metric(cohort_find_region(result, "long"), "rate")->withheld);
    const struct cohort_region *empty = cohort_find_region(result, "empty");
    const struct cohort_count *clock = cohort_find_count(empty, "task-clock");
    assert_in_range(clock->overhead, 1, clock->raw);
    assert_int_equal(cohort_find_metric(empty, "rate")->withheld != NULL, clock->overhead > clock->raw / 10);
    cohort_result_free(result);
}

TEST(a_bad_list_gives_the_code_and_the_cure)
{
    static const char *const cases[][3] = {{"page-fautls", "unknown-event", "page-faults"},
                                           {"branch-mis-rate", "unknown-event", "branch-miss-rate"},
                                           {"{page-faults", "event-syntax", "closing brace"},
                                           {"x=page-faults +", "bad-formula", ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct cohort_set *set = (void *)&set;
        struct cohort_error *error = cohort_set_create(cases[i][0], &set);
        assert_non_null(error);
        assert_null(set);
        assert_string_equal(error->code, cases[i][1]);
        AUTO_FREE char *text = text_format("%s %s", error->message, error->hint);
        assert_contains(text, cases[i][2]);
        cohort_error_free(error);
    }
}

TEST(null_is_accepted_where_the_header_says_so)
{
    cohort_set_free(NULL);
    cohort_result_free(NULL);
    cohort_error_free(NULL);
    cohort_reader_close(NULL);
    assert_null(cohort_find_metric(cohort_find_region(NULL, "x"), "ipc"));
    struct cohort_set *set = make_set(NULL);
    write_in(set, "work", 1);
    struct cohort_result *result = finish(set);
    assert_non_null(cohort_find_count(result->regions[0], "task-clock"));
    cohort_result_free(result);
}

static void assert_bad_value(struct cohort_error *error)
{
    assert_non_null(error);
    assert_string_equal(error->code, "bad-value");
    cohort_error_free(error);
}

TEST(a_bad_argument_is_an_error)
{
    struct cohort_set *set = make_set("page-faults");
    assert_bad_value(cohort_set_create("page-faults", NULL));
    assert_bad_value(cohort_set_result(set, NULL));
    cohort_set_free(set);
    struct cohort_reader *reader;
    assert_bad_value(cohort_reader_open("perf.data", NULL, NULL));
    assert_bad_value(cohort_reader_open(NULL, NULL, &reader));
    assert_bad_value(cohort_reader_open("perf.data", &(struct cohort_reader_options){.size = 0}, &reader));
    assert_bad_value(
        cohort_reader_open("perf.data", &(struct cohort_reader_options){.size = SIZE_MAX}, &reader));
    assert_bad_value(cohort_reader_next(NULL, NULL));
}

TEST(the_callers_locale_signals_and_limits_stay)
{
    assert_non_null(setlocale(LC_ALL, "C.UTF-8"));
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
    struct sigaction bus_before;
    assert_int_equal(sigaction(SIGBUS, NULL, &bus_before), 0);
    struct cohort_set *set = make_watching_set(",half=0.5 * task-clock / task-clock");
    write_in(set, "work", 1);
    cohort_result_free(finish(set));
    struct rlimit after;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &after), 0);
    assert_int_equal(after.rlim_cur, before.rlim_cur);
    struct sigaction bus_after;
    assert_int_equal(sigaction(SIGBUS, NULL, &bus_after), 0);
    assert_ptr_equal(bus_after.sa_handler, bus_before.sa_handler);
    assert_ptr_equal(uselocale((locale_t)0), LC_GLOBAL_LOCALE);
    assert_string_equal(setlocale(LC_ALL, NULL), "C.UTF-8");
}
