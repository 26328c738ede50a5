#include "support/test.h"

#include "base/io/output.h"
#include "base/text.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static VECTOR(struct CMUnitTest) tests;

static void skip_for_missing_file(void **path)
{
    print_message("%s is not installed\n", (const char *)*path);
    const char *ci = getenv("CI");
    if (ci && text_equal(ci, "true"))
        fail_msg("no unit test may skip under %s", "CI");
    _skip(__FILE__, __LINE__);
}

void test_register(const char *name, CMUnitTestFunction run, const char *needed_path)
{
    struct CMUnitTest test = {.name = name, .test_func = run};
    if (needed_path && access(needed_path, F_OK) != 0) {
        test.test_func = skip_for_missing_file;
        test.initial_state = (void *)needed_path;
    }
    vector_push(&tests, test);
}

/* An argument is a pattern for the names of the tests to run. */
int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests(argv[0], tests.items, tests.count, NULL, NULL) != 0;
}

void check_ok(struct error *error, const char *file, int line)
{
    if (error) {
        print_error("unexpected error: %s\n", error->message);
        error_destroy(error);
        _fail(file, line);
    }
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (!text || !strstr(text, part)) {
        print_error("\"%s\" is not in \"%s\"\n", part, text ? text : "(null)");
        _fail(file, line);
    }
}

void check_fails(struct error *error, enum error_code code, const char *fact, const char *file, int line)
{
    AUTO(error) owned = error;
    _assert_string_equal(owned ? error_code_name(owned->code) : "no error", error_code_name(code), file,
                         line);
    if (!owned || !*fact)
        return;
    AUTO_FREE char *text = text_format("%s\n%s", owned->message, owned->hint ? owned->hint : "");
    check_contains(text, fact, file, line);
}

u64 random_next(u64 *seed)
{
    u64 value = *seed += 0x9e3779b97f4a7c15ULL;
    value = (value ^ (value >> 32)) * 0xd6e8feb86659fd93ULL;
    value = (value ^ (value >> 32)) * 0xd6e8feb86659fd93ULL;
    return value ^ (value >> 32);
}

static char *scratch_folder;
static struct text_list scratch_paths;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(scratch_folder);
    text_list_deinit(&scratch_paths);
}

const char *scratch_path(const char *name)
{
    if (!scratch_folder) {
        const char *parent = getenv("TMPDIR");
        scratch_folder = text_format("%s/cohort-test-XXXXXX", parent ? parent : "/tmp");
        assert_non_null(mkdtemp(scratch_folder));
        assert_int_equal(atexit(remove_scratch), 0);
    }
    return *vector_push(&scratch_paths, text_format("%s/%s", scratch_folder, name));
}

const char *scratch_write(const char *name, const void *bytes, size_t size)
{
    const char *path = scratch_path(name);
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        AUTO_FREE char *folder = memory_copy(path, (size_t)(slash - path));
        mkdir(folder, 0755);
    }
    SCOPED(output) output = {0};
    assert_ok(output_open(&output, path, OUTPUT_TRUNCATE));
    output_bytes(&output, bytes, size);
    assert_ok(output_finish(&output));
    return path;
}

const char *scratch_write_text(const char *name, const char *text)
{
    return scratch_write(name, text, strlen(text));
}
