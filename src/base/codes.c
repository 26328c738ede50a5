#include "base/codes.h"

#define CODE_NAME(constant, name) [constant] = (name),

const char *error_code_name(enum error_code code)
{
    static const char *const names[] = {EACH_ERROR_CODE(CODE_NAME)};
    return names[code];
}

const char *note_code_name(enum note_code code)
{
    static const char *const names[] = {EACH_NOTE_CODE(CODE_NAME)};
    return names[code];
}
