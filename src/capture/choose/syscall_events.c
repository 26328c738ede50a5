#include "capture/choose/syscall_events.h"

#include "base/io/output.h"
#include "events/syntax/parser.h"

#include <asm/unistd.h>

/* An exec can return under another call's number, so all of them pass, and are told apart later. */
static bool must_pass(const struct syscall_set *set, i32 number)
{
    return syscall_set_has(set, number) || syscall_execs(number, false);
}

/* Runs of numbers keep the longest filter within the page that the kernel takes. */
static void write_runs(struct output *filter, const struct syscall_set *set)
{
    for (i32 first = 0; first < SYSCALL_LIMIT; first++) {
        if (!must_pass(set, first))
            continue;
        i32 last = first;
        while (last + 1 < SYSCALL_LIMIT && must_pass(set, last + 1))
            last++;
        output_text(filter, filter->size ? "||" : "");
        if (last == first)
            output_format(filter, "id==%d", first);
        else
            output_format(filter, "(id>=%d&&id<=%d)", first, last);
        first = last;
    }
    if (!set->lacks_unlisted)
        output_format(filter, "||id<0||id>=%d", SYSCALL_LIMIT);
}

static char *make_filter(const struct syscall_set *set, bool is_for_returns)
{
    if (!set->is_partial)
        return NULL;
    SCOPED(output) filter = {0};
    write_runs(&filter, set);
    if (is_for_returns)
        output_format(&filter, "||(id==%d&&ret==0)", SYSCALL_32_BIT_EXECVE);
    if (is_for_returns && syscall_set_has(set, __NR_rt_sigreturn))
        output_format(&filter, "||id==%d", SYSCALL_FORGOTTEN);
    return output_take(&filter);
}

static struct error *request_edge(struct request_list *requests, const struct syscall_set *set,
                                  bool is_for_returns)
{
    TRY(request_list_parse(requests, is_for_returns ? "raw_syscalls:sys_exit" : "raw_syscalls:sys_enter"));
    struct event *event = &vector_last(requests)->items[0].event;
    event->filter = make_filter(set, is_for_returns);
    /* With any register comes whether the program is a 32-bit one. */
    event->attr.sample_regs_user = BIT(0);
    return NULL;
}

struct error *syscall_events_request(struct request_list *requests, const struct syscall_set *set,
                                     const struct syscall_signatures *signatures, const struct target *target,
                                     struct notes *notes)
{
    TRY(request_edge(requests, set, false));
    TRY(request_edge(requests, set, true));
    size_t with_strings = 0;
    FOR_EACH (signature, signatures)
        if (signature->has_strings)
            with_strings++;
    if (!target_has_descriptors_to_spare(target, with_strings)) {
        notes_add(notes, NOTE_EVENTS_LEFT_OUT,
                  "Paths are shown as pointers: reading them for %zu calls on each thread and CPU takes too "
                  "many descriptors. Name fewer calls with -e, or raise ulimit -n.",
                  with_strings);
        return NULL;
    }
    FOR_EACH (signature, signatures)
        if (signature->has_strings)
            TRY(request_list_parse(requests, signature->tracepoint));
    return NULL;
}
