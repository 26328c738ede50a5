#include "capture/probes/events.h"

#include "capture/probes/files.h"
#include "capture/probes/jumps.h"
#include "capture/probes/uprobes.h"
#include "symbols/probing/in_source.h"
#include "symbols/probing/markers.h"

struct resolver {
    const struct target *target;
    struct probe_files files; /* zero until one is needed */
    struct probe_registry *registry;
    struct notes *notes;
};

static void resolver_deinit(struct resolver *resolver)
{
    probe_files_deinit(&resolver->files);
}

static struct error *add_address(struct uprobe_list *probes, const struct probe_file *file, u64 address)
{
    u64 offset;
    TRY(probe_file_offset_of(file, address, &offset));
    FOR_EACH (probe, probes)
        if (probe->offset == offset && probe->path == file->elf->path)
            return NULL;
    vector_push(probes, (struct uprobe){.path = file->elf->path, .offset = offset});
    return NULL;
}

/* Functions */

static struct error *add_jump(struct uprobe_list *probes, const struct probe_file *file,
                              const struct code_step *jump)
{
    size_t known = probes->count;
    TRY(add_address(probes, file, jump->address));
    if (probes->count > known)
        vector_last(probes)->jump_condition = jump_condition_of(jump);
    return NULL;
}

static struct error *add_function(struct resolver *resolver, struct uprobe_list *probes,
                                  struct probe_file *file, const struct found_function *function,
                                  bool at_return)
{
    TRY(steps_require_decoder(file->binary->file->header.e_machine));
    SCOPED(body_reader) reader;
    body_reader_init(&reader, file->binary);
    SCOPED(borders) borders;
    if (!borders_init(&borders, &reader, function->address, TAIL_CALLS_ESCAPE))
        return error_new(ERROR_NO_CODE, "the code of %s cannot be read", function->name);
    if (!at_return && borders_loop_to_entry(&borders))
        notes_add(resolver->notes, NOTE_ENTRY_IN_LOOP,
                  "%s starts with a loop, so its probe counts each pass of that loop. 'cohort calls' counts "
                  "its calls.",
                  function->name);
    if (!at_return)
        return add_address(probes, file, borders.entry.address);
    FOR_EACH (step, &borders.returns)
        TRY(add_address(probes, file, step->address));
    FOR_EACH (step, &borders.escapes)
        TRY(add_jump(probes, file, step));
    if (borders.escapes.count)
        notes_add(resolver->notes, NOTE_TAIL_CALLS,
                  "%s can end in a jump to other code. That jump counts as its return.", function->name);
    return NULL;
}

static struct error *add_functions(struct resolver *resolver, struct uprobe_list *probes, const char *place,
                                   bool at_return)
{
    SCOPED(function_name) name;
    function_name_init(&name, place);
    struct probe_file *file = NULL;
    if (name.file)
        TRY(probe_files_seek(&resolver->files, name.file, &file));
    SCOPED(found_functions) functions = {0};
    TRY(probe_files_find_functions(&resolver->files, name.function, &file, &functions, resolver->notes));
    FOR_EACH (function, &functions)
        TRY(add_function(resolver, probes, file, function, at_return));
    return probes->count ? NULL
                         : error_new(ERROR_CANNOT_PROBE, "%s has no return instruction", name.function);
}

/* Lines */

/* The line of "[BINARY:]SOURCE:LINE"; or 0. */
static u32 line_in(const char *place)
{
    const char *colon = strrchr(place, ':');
    u64 line = 0;
    bool is_number =
        colon && !colon[1 + strspn(colon + 1, "0123456789")] && succeeded(text_to_u64(colon + 1, &line));
    return is_number ? (u32)MIN(line, UINT32_MAX) : 0;
}

static struct error *add_line(struct resolver *resolver, struct uprobe_list *probes, const char *place)
{
    u32 line = line_in(place);
    AUTO_FREE char *without_line = memory_copy(place, (size_t)(strrchr(place, ':') - place));
    SCOPED(function_name) source;
    function_name_init(&source, without_line);
    struct probe_files *files = &resolver->files;
    if (!source.file && !files->own_count)
        return error_new(ERROR_UNKNOWN_BINARY, "there is no program in which to look for that line");
    struct probe_file *file = NULL;
    TRY(source.file ? probe_files_seek(files, source.file, &file)
                    : probe_file_open(files, file = files->items[0]));

    AUTO_FREE struct address_list addresses = {0};
    u32 next_line;
    find_line(file->binary, source.function, line, &addresses, &next_line);
    FOR_EACH (address, &addresses)
        TRY(add_address(probes, file, *address));
    if (addresses.count)
        return NULL;
    struct error *error = error_new(ERROR_UNKNOWN_LINE, "%s has no code for line %u of %s",
                                    file->binary->name, line, source.function);
    if (next_line)
        return error_hint(error, "The next line that has any is %u.", next_line);
    return error_hint(error, "It needs debug information, as -g gives. For a library, write LIBRARY:%s.",
                      place);
}

/* Markers */

static const char *type_of(const char *fetch)
{
    return strrchr(fetch, ':');
}

/* One tracepoint has one set of fields, so an argument must be fetched alike at every place. */
static bool all_have_argument(const struct text_list *fetches, size_t places, size_t argument)
{
    for (size_t i = 0; i < places; i++)
        if (argument >= fetches[i].count || !*fetches[i].items[argument] ||
            !text_equal(type_of(fetches[i].items[argument]), type_of(fetches[0].items[argument])))
            return false;
    return true;
}

static void give_arguments(struct resolver *resolver, struct uprobe_list *probes,
                           const struct text_list *fetches, const char *name)
{
    for (size_t argument = 0; argument < fetches[0].count; argument++) {
        if (!all_have_argument(fetches, probes->count, argument)) {
            notes_add(resolver->notes, NOTE_ARGUMENT_LEFT_OUT,
                      "arg%zu of %s is left out, as the kernel cannot fetch an argument from that location.",
                      argument + 1, name);
            continue;
        }
        for (size_t i = 0; i < probes->count; i++) {
            AUTO_FREE char *earlier = probes->items[i].arguments;
            probes->items[i].arguments =
                text_format("%s arg%zu=%s", earlier ? earlier : "", argument + 1, fetches[i].items[argument]);
        }
    }
}

static struct error *add_markers_of(struct resolver *resolver, struct uprobe_list *probes,
                                    struct probe_file *file, const char *name, struct text_list *known)
{
    SCOPED(usdt_markers) markers;
    usdt_markers_init(&markers, file->elf);
    AUTO_VECTOR(struct text_list) fetches = {0};
    struct error *error = NULL;
    FOR_EACH (marker, &markers) {
        if (error || !text_equal(*vector_push(known, usdt_marker_event_name(marker)), name))
            continue;
        error = add_address(probes, file, marker->address);
        if (fetches.count == probes->count)
            continue;
        usdt_marker_fetch_arguments(marker, file->binary->file, vector_extend(&fetches, 1));
        if (marker->semaphore)
            error = probe_file_offset_of(file, marker->semaphore, &vector_last(probes)->semaphore_offset);
    }
    if (fetches.count)
        give_arguments(resolver, probes, fetches.items, name);
    FOR_EACH (each, &fetches)
        text_list_deinit(each);
    return error;
}

static struct error *add_markers(struct resolver *resolver, struct uprobe_list *probes, const char *text)
{
    AUTO_FREE char *name = memory_copy(text, strcspn(text, "@"));
    const char *file_name = strchr(text, '@');
    struct probe_files *files = &resolver->files;
    SCOPED(text_list) known = {0};
    if (file_name) {
        struct probe_file *file;
        TRY(probe_files_seek(files, file_name + 1, &file));
        TRY(add_markers_of(resolver, probes, file, name, &known));
    }
    for (size_t i = 0; !file_name && i < files->own_count && !probes->count; i++)
        if (succeeded(probe_file_open(files, files->items[i])))
            TRY(add_markers_of(resolver, probes, files->items[i], name, &known));
    if (probes->count)
        return NULL;
    struct error *error = error_new(ERROR_UNKNOWN_EVENT, "there is no such marker in %s",
                                    file_name ? file_name + 1 : "the program or its libraries");
    return error_hint(error_suggest(error, name, &known),
                      "'cohort list ./FILE' shows the markers of a file, and %s@FILE takes one from there.",
                      name);
}

/* All kinds */

static struct error *register_in_user_space(struct resolver *resolver, struct event *event,
                                            struct probe_tracepoint *tracepoint)
{
    const char *text = event->probe;
    TRY(error_hint(probe_registry_open(resolver->registry, PROBES_OF_USER),
                   "'cohort calls' counts the calls of a function for any user."));
    if (!resolver->files.binaries)
        probe_files_init(&resolver->files, resolver->target);
    SCOPED(uprobe_list) probes = {0};
    const char *place = strchr(text, ':') + 1;
    if (text_after(text, "uretprobe:") && line_in(place))
        return error_hint(error_new(ERROR_EVENT_SYNTAX, "a line of source has no return"),
                          "Name its function, or probe the line with uprobe:%s.", place);
    if (text_after(text, "sdt_"))
        TRY(add_markers(resolver, &probes, text));
    else if (text_after(text, "uprobe:") && line_in(place))
        TRY(add_line(resolver, &probes, place));
    else
        TRY(add_functions(resolver, &probes, place, text_after(text, "uretprobe:")));
    event->probe_filter = jumps_filter_taken(&probes);
    return uprobes_register(&probes, false, resolver->registry, tracepoint);
}

static struct error *register_in_kernel(struct resolver *resolver, const char *text,
                                        struct probe_tracepoint *tracepoint)
{
    const char *function = strchr(text, ':') + 1;
    if (function[strspn(function, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:+")])
        return error_new(ERROR_EVENT_SYNTAX,
                         "it takes one function of the kernel, as [MODULE:]NAME[+OFFSET]");
    TRY(probe_registry_open(resolver->registry, PROBES_OF_KERNEL));
    bool at_return = text_after(text, "kretprobe:");
    struct probe_place place = {.place = function, .arguments = at_return ? "retval=$retval:s64" : ""};
    return error_hint(probe_registry_add(resolver->registry, &place, 1, at_return, tracepoint),
                      "The function must appear exactly once in /proc/kallsyms, and must not be on the "
                      "kernel's kprobe blacklist.");
}

static struct error *register_event(struct resolver *resolver, struct event *event)
{
    struct probe_tracepoint tracepoint;
    TRY(event_is_of_kernel(event) ? register_in_kernel(resolver, event->probe, &tracepoint)
                                  : register_in_user_space(resolver, event, &tracepoint));
    event->tracepoint = tracepoint.name;
    event->attr.config = tracepoint.id;
    return NULL;
}

/* One probe can be in several groups, as it is on a CPU with two kinds of core. */
static void share_tracepoint(struct request_list *requests, const struct event *made)
{
    FOR_EACH_REQUEST (request, requests) {
        struct event *event = &request->event;
        if (event->probe && !event->tracepoint && text_equal(event->probe, made->probe)) {
            event->tracepoint = text_copy(made->tracepoint);
            event->probe_filter = text_copy(made->probe_filter);
            event->attr.config = made->attr.config;
        }
    }
}

struct error *probe_events_register(struct request_list *requests, const struct target *target,
                                    struct probe_registry *registry, struct notes *notes)
{
    SCOPED(resolver) resolver = {.target = target, .registry = registry, .notes = notes};
    FOR_EACH_REQUEST (request, requests) {
        struct event *event = &request->event;
        if (!event->probe || event->tracepoint)
            continue;
        TRY(error_wrap(register_event(&resolver, event), "%s", event->probe));
        share_tracepoint(requests, event);
    }
    return NULL;
}
