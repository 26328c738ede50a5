#include "runtimes/environment.h"

static const struct runtime_setting {
    const char *runtime;
    const char *variable;
    const char *value;
    bool is_list_of_options; /* of which the last wins; any other value of the user's replaces ours */
    const char *value_without_memory; /* for a run that reads no process's memory, if that needs another */
} settings[] = {
    {.runtime = "CPython 3.12 and later", .variable = "PYTHONPERFSUPPORT", .value = "1"},
    /* The jitdump has lines and code, but V8 holds it back in a buffer. The map has each name at once. */
    {.runtime = "Node",
     .variable = "NODE_OPTIONS",
     .value = "--perf-prof --perf-basic-prof --interpreted-frames-native-stack",
     .is_list_of_options = true},
    /* Otherwise the JVM knows the line and the inlined calls only of the places where it can stop. */
    {.runtime = "Java",
     .variable = "JAVA_TOOL_OPTIONS",
     .value = "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints",
     .is_list_of_options = true,
     /* A JVM before 17 would refuse to start with the last. */
     .value_without_memory = "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions "
                             "-XX:+PreserveFramePointer -XX:+DumpPerfMapAtExit"},
};

void runtime_environment(struct text_list *assignments, bool reads_memory, struct notes *notes)
{
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const struct runtime_setting *setting = &settings[i];
        const char *own = getenv(setting->variable);
        bool has_own = own && *own;
        if (has_own && !setting->is_list_of_options)
            continue;
        bool needs_other = !reads_memory && setting->value_without_memory;
        const char *value = needs_other ? setting->value_without_memory : setting->value;
        char *assignment = has_own ? text_format("%s=%s %s", setting->variable, value, own)
                                   : text_format("%s=%s", setting->variable, value);
        vector_push(assignments, assignment);
        notes_add(notes, NOTE_RUNTIME_SETTING, "For %s, the command gets %s", setting->runtime, assignment);
    }
}
