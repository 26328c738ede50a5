#include "runtimes/environment.h"

static const struct runtime_setting {
    const char *runtime;
    const char *variable;
    const char *value;
    bool is_list_of_options; /* of which the last wins; any other value of the user's replaces ours */
} settings[] = {
    {"CPython 3.12 and later", "PYTHONPERFSUPPORT", "1", false},
    /* The jitdump has lines and code, but V8 holds it back in a buffer. The map has each name at once. */
    {"Node", "NODE_OPTIONS", "--perf-prof --perf-basic-prof --interpreted-frames-native-stack", true},
};

void runtime_environment(struct text_list *assignments, struct notes *notes)
{
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const struct runtime_setting *setting = &settings[i];
        const char *own = getenv(setting->variable);
        bool has_own = own && *own;
        if (has_own && !setting->is_list_of_options)
            continue;
        char *assignment = has_own ? text_format("%s=%s %s", setting->variable, setting->value, own)
                                   : text_format("%s=%s", setting->variable, setting->value);
        vector_push(assignments, assignment);
        notes_add(notes, NOTE_RUNTIME_SETTING, "For %s, the command gets %s", setting->runtime, assignment);
    }
}
