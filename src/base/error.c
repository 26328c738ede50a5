#include "base/error.h"

#define FORMATTED(format)                                      \
    ({                                                         \
        va_list arguments;                                     \
        va_start(arguments, format);                           \
        char *formatted = text_format_list(format, arguments); \
        va_end(arguments);                                     \
        formatted;                                             \
    })

struct error *error_new(enum error_code code, const char *format, ...)
{
    struct error *error = NEW(struct error);
    error->code = code;
    error->message = FORMATTED(format);
    return error;
}

struct error *error_from_errno(int errnum, const char *format, ...)
{
    AUTO_FREE char *what = FORMATTED(format);
    char buffer[128];
    struct error *error = error_new(ERROR_SYSTEM, "%s: %s", what, strerror_r(errnum, buffer, sizeof buffer));
    error->errnum = errnum;
    return error;
}

struct error *error_as(enum error_code code, struct error *error)
{
    if (error)
        error->code = code;
    return error;
}

struct error *error_wrap(struct error *error, const char *format, ...)
{
    if (error) {
        AUTO_FREE char *context = FORMATTED(format);
        AUTO_FREE char *cause = error->message;
        error->message = text_format("%s: %s", context, cause);
    }
    return error;
}

struct error *error_about(struct error *error, const char *subject)
{
    if (error) {
        free(error->subject);
        error->subject = text_copy(subject);
    }
    return error;
}

struct error *error_hint(struct error *error, const char *format, ...)
{
    if (error) {
        AUTO_FREE char *line = FORMATTED(format);
        AUTO_FREE char *earlier = error->hint;
        error->hint = earlier ? text_format("%s\n%s", earlier, line) : TAKE(line);
    }
    return error;
}

void error_destroy(struct error *error)
{
    free(error->message);
    free(error->hint);
    free(error->subject);
    free(error);
}

bool succeeded(struct error *error)
{
    if (!error)
        return true;
    error_destroy(error);
    return false;
}
