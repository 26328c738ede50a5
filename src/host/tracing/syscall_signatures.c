#include "host/tracing/syscall_signatures.h"

#include "base/features.h"
#include "base/io/file.h"
#include "host/tracing/tracefs.h"

#if HAVE_LIBTRACEEVENT

#include <event-parse.h>

/* Calls whose functions in the kernel, and so whose tracepoints, may have another name. */
static const struct {
    const char *name;
    const char *in_kernel;
} other_names[] = {
    {"stat", "newstat"},   {"fstat", "newfstat"},      {"lstat", "newlstat"},         {"uname", "newuname"},
    {"umount2", "umount"}, {"sendfile", "sendfile64"}, {"fadvise64", "fadvise64_64"},
};

/* NULL if there is no such tracepoint. */
static char *read_format(const char *root, const char *name, char **tracepoint)
{
    AUTO_FREE char *wanted = text_format("syscalls:sys_enter_%s", name);
    AUTO_FREE char *path = tracefs_path(root, wanted, "format");
    char *text = NULL;
    if (!succeeded(file_read(path, &text, NULL)))
        return NULL;
    *tracepoint = TAKE(wanted);
    return text;
}

static char *find_format(const char *root, const char *name, char **tracepoint)
{
    char *text = NULL;
    for (size_t i = 0; i < COUNT_OF(other_names) && !text; i++)
        if (text_equal(name, other_names[i].name))
            text = read_format(root, other_names[i].in_kernel, tracepoint);
    return text ? text : read_format(root, name, tracepoint);
}

/* The kernel also copies bytes that are no string, and what some buffers hold before the call fills them. */
static u32 find_string_field(struct tep_event *event, const char *print_format, const char *parameter)
{
    if (text_equal(parameter, "buf") || text_equal(parameter, "shmaddr"))
        return 0;
    AUTO_FREE char *name = text_format("__%s_val", parameter);
    AUTO_FREE char *use = text_format("__get_str(%s)", name);
    const struct tep_format_field *field = tep_find_field(event, name);
    return field && strstr(print_format, use) ? (u32)field->offset : 0;
}

static void take_fields(struct syscall_signature *signature, struct tep_event *event,
                        const char *print_format)
{
    for (const struct tep_format_field *field = event->format.fields; field; field = field->next) {
        bool is_parameter = !text_after(field->name, "__") && !(field->flags & TEP_FIELD_IS_DYNAMIC);
        if (!is_parameter || signature->count == SYSCALL_ARGUMENTS)
            continue;
        struct syscall_parameter *parameter = &signature->parameters[signature->count++];
        text_replace(&parameter->name, field->name);
        text_replace(&parameter->type, field->type);
        parameter->string_field = find_string_field(event, print_format, field->name);
        signature->has_strings |= parameter->string_field != 0;
    }
}

static void read_signature(struct syscall_signature *signature, struct tep_handle *handle, const char *root,
                           const char *name)
{
    static const char heading[] = "\nprint fmt:";
    AUTO_FREE char *tracepoint = NULL;
    AUTO_FREE char *text = find_format(root, name, &tracepoint);
    const char *print_format = text ? strstr(text, heading) : NULL;
    if (!print_format)
        return;
    /* The print format may be newer than the library. */
    AUTO_FREE char *fields_only = text_format("%.*s%s \"\"\n", (int)(print_format - text), text, heading);
    struct tep_event *event = NULL;
    if (tep_parse_format(handle, &event, fields_only, strlen(fields_only), "syscalls") != 0 || !event)
        return;
    signature->tracepoint = TAKE(tracepoint);
    take_fields(signature, event, print_format);
}

void syscall_signatures_read(struct syscall_signatures *signatures, const char *root,
                             const struct syscall_set *set)
{
    struct tep_handle *handle = UNLESS_EXHAUSTED(tep_alloc());
    tep_set_loglevel(TEP_LOG_NONE);
    vector_extend(signatures, SYSCALL_LIMIT);
    for (i32 number = 0; number < SYSCALL_LIMIT; number++)
        if (syscall_set_has(set, number))
            read_signature(&signatures->items[number], handle, root, syscall_name(number, false).text);
    tep_free(handle);
}

#else

void syscall_signatures_read(struct syscall_signatures *signatures, const char *root,
                             const struct syscall_set *set)
{
    optional_part_miss(OPTIONAL_LIBTRACEEVENT, NOTE_MISSING_FIELD);
}

#endif

void syscall_signatures_deinit(struct syscall_signatures *signatures)
{
    FOR_EACH (signature, signatures) {
        free(signature->tracepoint);
        for (size_t i = 0; i < signature->count; i++) {
            free(signature->parameters[i].name);
            free(signature->parameters[i].type);
        }
    }
    vector_deinit(signatures);
}
