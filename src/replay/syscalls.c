#include "replay/syscalls.h"

#include "base/io/output.h"

/* Both tracepoints have these bytes of common fields, the call's number, and its arguments or its result. */
enum { COMMON_FIELDS_SIZE = 8 };

enum role { ROLE_NONE, ROLE_ENTRY, ROLE_RETURN, ROLE_STRINGS };

struct event_role {
    enum role role;
    i32 number; /* of the call whose strings it carries */
};

struct traced_thread {
    bool is_known;
    u32 first_version;
    bool is_in_call;
    struct syscall call;

    /* The sample with a call's strings comes just before its entry, or just after. */
    struct output strings;
    i32 number_of_strings;
    u32 string_offsets[SYSCALL_ARGUMENTS]; /* NO_ID for an argument that has none */
};

struct syscall_matcher {
    const struct syscall_set *set;
    const struct syscall_signatures *signatures;
    u32 own_pid;
    struct syscall_listener listener;
    VECTOR(struct event_role) roles;      /* by event */
    VECTOR(struct traced_thread) threads; /* by slot */
    u32 thread_count;
    u32 last_to_enter; /* a slot, or NO_ID */
    bool saw_32_bit;
    bool saw_other_namespace;
};

static struct event_role role_of(const char *tracepoint, const struct syscall_signatures *signatures)
{
    if (!tracepoint)
        return (struct event_role){.role = ROLE_NONE};
    if (text_equal(tracepoint, "raw_syscalls:sys_enter"))
        return (struct event_role){.role = ROLE_ENTRY};
    if (text_equal(tracepoint, "raw_syscalls:sys_exit"))
        return (struct event_role){.role = ROLE_RETURN};
    FOR_EACH (signature, signatures)
        if (signature->has_strings && text_equal(tracepoint, signature->tracepoint))
            return (struct event_role){ROLE_STRINGS, (i32)(signature - signatures->items)};
    return (struct event_role){.role = ROLE_NONE};
}

struct syscall_matcher *syscall_matcher_create(const struct schema *schema, const struct syscall_set *set,
                                               const struct syscall_signatures *signatures, u32 own_pid,
                                               struct syscall_listener listener)
{
    struct syscall_matcher *matcher = NEW(struct syscall_matcher);
    *matcher = (struct syscall_matcher){.set = set,
                                        .signatures = signatures,
                                        .own_pid = own_pid,
                                        .listener = listener,
                                        .last_to_enter = NO_ID};
    FOR_EACH (event, &schema->list.events)
        vector_push(&matcher->roles, role_of(event->tracepoint, signatures));
    return matcher;
}

void syscall_matcher_destroy(struct syscall_matcher *matcher)
{
    FOR_EACH (thread, &matcher->threads)
        output_deinit(&thread->strings);
    vector_deinit(&matcher->threads);
    vector_deinit(&matcher->roles);
    free(matcher);
}

/* The set goes by the numbers of 64-bit programs. */
static bool is_wanted(const struct syscall_matcher *matcher, const struct syscall *call)
{
    return call->is_32_bit ? !matcher->set->is_partial : syscall_set_has(matcher->set, call->number);
}

static void tell(const struct syscall_matcher *matcher, struct traced_thread *thread,
                 enum syscall_state state)
{
    struct syscall *call = &thread->call;
    if (!is_wanted(matcher, call))
        return;
    bool has_strings = thread->strings.size && call->has_entry && thread->number_of_strings == call->number;
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        u32 offset = thread->string_offsets[i];
        call->strings[i] = has_strings && offset != NO_ID ? thread->strings.bytes + offset : NULL;
    }
    call->state = state;
    matcher->listener.take_call(matcher->listener.context, call);
}

static void end_call(const struct syscall_matcher *matcher, struct traced_thread *thread,
                     enum syscall_state state)
{
    tell(matcher, thread, state);
    thread->is_in_call = false;
    thread->strings.size = 0;
}

static void give_up_call(const struct syscall_matcher *matcher, struct traced_thread *thread)
{
    if (thread->is_in_call)
        end_call(matcher, thread, SYSCALL_UNFINISHED);
}

static void give_up_all_calls(struct syscall_matcher *matcher)
{
    FOR_EACH (thread, &matcher->threads) {
        give_up_call(matcher, thread);
        thread->strings.size = 0;
    }
}

static struct traced_thread *thread_of(struct syscall_matcher *matcher, const struct thread *task)
{
    vector_cover(&matcher->threads, task->slot);
    struct traced_thread *thread = &matcher->threads.items[task->slot];
    if (LIKELY(thread->is_known && thread->first_version == task->first_version))
        return thread;
    give_up_call(matcher, thread);
    thread->is_known = true;
    thread->first_version = task->first_version;
    thread->strings.size = 0;
    thread->call =
        (struct syscall){.thread = matcher->thread_count++, .pid = task->process->pid, .tid = task->tid};
    return thread;
}

static bool is_of_32_bit_program(const struct stream_sample *sample)
{
    return sample->data->tail.user_registers.abi == PERF_SAMPLE_REGS_ABI_32;
}

static void begin_call(struct syscall *call, const struct stream_sample *sample, i32 number, bool has_entry)
{
    call->number = number;
    call->is_32_bit = is_of_32_bit_program(sample);
    call->has_entry = has_entry;
    call->was_overtaken = false;
    call->start = sample->data->time;
}

static void overtake(struct syscall_matcher *matcher, u32 slot)
{
    struct traced_thread *last =
        matcher->last_to_enter == NO_ID ? NULL : &matcher->threads.items[matcher->last_to_enter];
    if (last && last->is_in_call && !last->call.was_overtaken) {
        tell(matcher, last, SYSCALL_OVERTAKEN);
        last->call.was_overtaken = true;
    }
    matcher->last_to_enter = slot;
}

static void take_entry(struct syscall_matcher *matcher, struct traced_thread *thread,
                       const struct stream_sample *sample, struct cursor *fields)
{
    give_up_call(matcher, thread);
    struct syscall *call = &thread->call;
    call->comm = tasks_name_of(sample->tasks, sample->thread);
    begin_call(call, sample, (i32)cursor_u64(fields), true);
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
        call->arguments[i] = cursor_u64(fields);
    if (is_wanted(matcher, call))
        overtake(matcher, sample->thread->slot);
    thread->is_in_call = true;
    if (syscall_exits(call->number, call->is_32_bit))
        end_call(matcher, thread, SYSCALL_EXITS);
}

static bool is_return_of(const struct syscall *call, i32 number, i64 result)
{
    return number == call->number || number == SYSCALL_FORGOTTEN ||
           (!result && syscall_execs(call->number, call->is_32_bit));
}

static void take_return(struct syscall_matcher *matcher, struct traced_thread *thread,
                        const struct stream_sample *sample, struct cursor *fields)
{
    i32 number = (i32)cursor_u64(fields);
    i64 result = (i64)cursor_u64(fields);
    struct syscall *call = &thread->call;
    if (!thread->is_in_call || !is_return_of(call, number, result)) {
        give_up_call(matcher, thread);
        if (number == SYSCALL_FORGOTTEN)
            return;
        begin_call(call, sample, number, false);
    }
    call->comm = tasks_name_of(sample->tasks, sample->thread);
    call->end = MAX(sample->data->time, call->start);
    call->result = result;
    end_call(matcher, thread, SYSCALL_RETURNED);
}

/* Empty where the kernel could not read the string. One that it could has at least its NUL. */
static struct span find_string(struct span raw, u32 field)
{
    struct cursor cursor = cursor_over(raw.bytes, raw.size, 0);
    cursor_take(&cursor, field);
    u16 offset = cursor_u16(&cursor);
    u16 size = cursor_u16(&cursor);
    cursor = cursor_over(raw.bytes, raw.size, 0);
    cursor_take(&cursor, offset);
    struct span string = cursor_span(&cursor, size);
    return cursor.overrun ? (struct span){0} : string;
}

static void take_strings(struct syscall_matcher *matcher, struct traced_thread *thread, i32 number,
                         struct span raw)
{
    const struct syscall_signature *signature = syscall_signature_of(matcher->signatures, number);
    thread->number_of_strings = number;
    thread->strings.size = 0;
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        u32 field = signature->parameters[i].string_field;
        struct span string = field ? find_string(raw, field) : (struct span){0};
        thread->string_offsets[i] = string.size ? (u32)thread->strings.size : NO_ID;
        output_bytes(&thread->strings, string.bytes, string.size);
        output_char(&thread->strings, '\0');
    }
}

static struct error *take_sample(void *context, const struct stream_sample *sample)
{
    struct syscall_matcher *matcher = context;
    struct event_role role = matcher->roles.items[sample->event];
    if (role.role == ROLE_NONE || sample->data->pid == matcher->own_pid)
        return NULL;
    if (!sample->data->tid) {
        matcher->saw_other_namespace = true;
        return NULL;
    }
    matcher->saw_32_bit |= is_of_32_bit_program(sample);
    struct traced_thread *thread = thread_of(matcher, sample->thread);
    struct span raw = sample->data->tail.raw;
    struct cursor fields = cursor_over(raw.bytes, raw.size, 0);
    cursor_take(&fields, COMMON_FIELDS_SIZE);
    if (role.role == ROLE_ENTRY)
        take_entry(matcher, thread, sample, &fields);
    else if (role.role == ROLE_RETURN)
        take_return(matcher, thread, sample, &fields);
    else
        take_strings(matcher, thread, role.number, raw);
    return record_check(sample->record, &fields);
}

/* After a loss, a thread's next return may be that of a later call. */
static struct error *take_record(void *context, struct tasks *tasks, const struct record *record)
{
    struct syscall_matcher *matcher = context;
    if (record->type != PERF_RECORD_LOST)
        return NULL;
    struct lost_record lost;
    TRY(record_decode_lost(record, &lost));
    give_up_all_calls(matcher);
    matcher->listener.take_loss(matcher->listener.context, lost.count);
    return NULL;
}

struct consumer syscall_matcher_consumer(struct syscall_matcher *matcher)
{
    return (struct consumer){.context = matcher, .take_sample = take_sample, .take_record = take_record};
}

void syscall_matcher_finish(struct syscall_matcher *matcher, struct notes *notes)
{
    give_up_all_calls(matcher);
    if (matcher->saw_32_bit)
        notes_add(notes, NOTE_OTHER_ABI, "A 32-bit program ran, whose system calls have other numbers. %s",
                  matcher->set->is_partial ? "With -e they are left out."
                                           : "They are shown as syscall32_NUMBER, with plain arguments.");
    if (matcher->saw_other_namespace)
        notes_add(notes, NOTE_THREADS_MISSED,
                  "Threads outside this pid namespace have no ids here, so their calls are left out.");
}
