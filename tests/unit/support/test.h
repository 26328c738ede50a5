/* What every unit test includes: cmocka, checks for our errors, seeded randomness and scratch files. */
#pragma once

#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Defines a test and registers it with the main function in test.c, so that none can be forgotten. */
#define TEST(name) TEST_NEEDING(name, NULL)

/* A test that is skipped where a file is missing. Under CI=true, where everything is installed, it fails. */
#define TEST_NEEDING(name, path)                                   \
    static void name(void **state);                                \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        test_register(#name, name, path);                          \
    }                                                              \
    static void name(void **state)

/* That is the only way to skip, so no test skips after it has begun to assert. */
#undef skip

void test_register(const char *name, CMUnitTestFunction run, const char *needed_path);

#define assert_ok(call) check_ok(call, __FILE__, __LINE__)

/* The call fails with that code, and its message or its hint gives the fact: a name or a number, or "". */
#define assert_fails(call, code, fact) check_fails(call, code, fact, __FILE__, __LINE__)

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

void check_ok(struct error *error, const char *file, int line);
void check_fails(struct error *error, enum error_code code, const char *fact, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

/* The next number of the sequence that *seed stands in. */
u64 random_next(u64 *seed);

static inline u64 random_below(u64 *seed, u64 limit)
{
    return random_next(seed) % limit;
}

/* A path inside a folder that is removed when the test program ends. Valid until then. */
const char *scratch_path(const char *name);

/* Writes a file there, making the folders on the way, and returns its path. */
const char *scratch_write(const char *name, const void *bytes, size_t size);
const char *scratch_write_text(const char *name, const char *text);
