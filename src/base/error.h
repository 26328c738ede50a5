/* The one error convention. A function that can fail returns a struct error, or NULL for success, and its
 * results leave through pointers. Callers add context on the way up, and only commands print.
 * Whoever holds an error owns it. */
#pragma once

#include "base/codes.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/scope.h"

struct error {
    enum error_code code;
    char *message; /* what failed, on what, and why: one line, in lower case, with no full stop */
    char *hint;    /* what to do about it: whole sentences on one or more lines, or NULL */
    char *subject; /* the name that is unknown, where the top may know more of it; or NULL */
    int errnum;    /* the errno behind it, or 0 */
};

#define MUST_CHECK __attribute__((warn_unused_result))

ALLOCATES PRINTF(2) struct error *error_new(enum error_code code, const char *format, ...);

/* "FORMAT: the text for errnum", with the code ERROR_SYSTEM. */
ALLOCATES PRINTF(2) struct error *error_from_errno(int errnum, const char *format, ...);

/* Gives it a code that says more than the one that it has. Passes NULL through. */
MUST_CHECK struct error *error_as(enum error_code code, struct error *error);

/* Puts "FORMAT: " before the message. Passes NULL through. */
MUST_CHECK PRINTF(2) struct error *error_wrap(struct error *error, const char *format, ...);

/* Sets the subject. Passes NULL through. */
MUST_CHECK struct error *error_about(struct error *error, const char *subject);

/* Adds a line to the hint. Passes NULL through. */
MUST_CHECK PRINTF(2) struct error *error_hint(struct error *error, const char *format, ...);

void error_destroy(struct error *error);
DEFINE_AUTO(error)

/* For a failure whose cause does not matter: drops the error, and says whether there was none. */
bool succeeded(struct error *error);

#define TRY(call)                              \
    do {                                       \
        struct error *try_error_ = (call);     \
        if (__builtin_expect(!!try_error_, 0)) \
            return try_error_;                 \
    } while (0)
