#include "views/calls/call_summary.h"

#include "base/io/output.h"

static struct function_calls *function_of(struct call_summary *summary, u32 number)
{
    while (summary->functions.count <= number)
        vector_push(&summary->functions,
                    (struct function_calls){
                        .function = (u32)summary->functions.count,
                        .spreads = NEW_ARRAY(struct spread, call_quantity_count(summary->setup))});
    return &summary->functions.items[number];
}

static void slow_call_deinit(struct slow_call *slow)
{
    free(slow->thread_name);
    free(slow->caller_name);
    free(slow->caller_line);
}

static void keep_if_slow(const struct call_summary *summary, struct function_calls *function,
                         const struct call *call)
{
    u64 duration = call->amounts[QUANTITY_TIME];
    size_t place = function->slowest.count;
    while (place && function->slowest.items[place - 1].duration < duration)
        place--;
    if (place >= summary->slowest_kept)
        return;
    if (function->slowest.count == summary->slowest_kept)
        slow_call_deinit(&function->slowest.items[--function->slowest.count]);

    struct slow_call slow = {
        .duration = duration, .start = call_start(call), .pid = call->pid, .tid = call->tid};
    memcpy(slow.amounts, call->amounts, sizeof slow.amounts);
    const struct thread *thread = tasks_find_thread(summary->tasks, call->tid);
    slow.thread_name = text_copy(thread ? tasks_name_of(summary->tasks, thread) : "");
    if (thread)
        slow.caller = location_at(summary->tasks, thread, PERF_RECORD_MISC_USER, call->return_address - 1);
    *vector_splice(&function->slowest, place, 0, 1) = slow;
}

void call_summary_add(struct call_summary *summary, const struct call *call)
{
    struct function_calls *function = function_of(summary, call->function);
    function->calls++;
    function->outcomes[call->outcome]++;
    if (!call_is_measured(call))
        return;
    if (!summary->first_time || call_start(call) < summary->first_time)
        summary->first_time = call_start(call);
    function->probe_time += call->probe_time;
    function->time_of_all += call->amounts[QUANTITY_TIME];

    size_t count = call_quantity_count(summary->setup);
    bool knows_all = true;
    for (size_t i = 0; i < count; i++) {
        if (call->amounts[i] == UNKNOWN_AMOUNT) {
            knows_all = false;
            continue;
        }
        spread_add(&function->spreads[i], call->amounts[i]);
        function->spreads[i].total -= call->amounts[i] - call->own_amounts[i];
    }
    if (knows_all)
        function->known_calls++;
    for (size_t i = 0; knows_all && i < count; i++)
        function->together[i] += call->own_amounts[i];
    keep_if_slow(summary, function, call);
}

/* The cost of a probe varies by a third or so, which then is a tenth of what is left. */
bool function_is_swamped(const struct function_calls *function)
{
    return function->probe_time > function->time_of_all / 3;
}

static void name_caller(const struct call_summary *summary, struct slow_call *slow)
{
    struct binary *binary = summary->tasks->binaries->items[slow->caller.binary];
    u64 address = binary_address_of(binary, slow->caller.offset);
    const struct symbol *symbol = binary_symbol_holding(binary, address);
    if (!symbol) {
        slow->caller_name = text_format("%s+%#llx", binary->name, address + 1);
        return;
    }
    const char *name = binary_symbol_name(binary, symbol);
    char *readable = binary_demangle(binary, name);
    slow->caller_name = readable ? readable : text_copy(name);
    AUTO_FREE struct source_calls places = {0};
    binary_calls_at(binary, address, false, true, &places);
    if (places.items[0].file)
        slow->caller_line = text_format("%s:%u", text_base_name(places.items[0].file), places.items[0].line);
}

/* The counters were one pinned group and the other events never stop, so all ran for the whole of each call.
 */
static void evaluate_metrics(const struct call_summary *summary, struct function_calls *function,
                             const struct metric_list *metrics)
{
    const struct event_list *events = &summary->setup->events;
    u64 duration = function->together[QUANTITY_TIME];
    struct count counts[CALL_EVENT_LIMIT];
    for (size_t i = 0; i < events->events.count; i++)
        counts[i] =
            (struct count){function->together[FIRST_EVENT_QUANTITY + i], MAX(duration, 1), MAX(duration, 1)};
    struct evidence evidence = {.events = events, .counts = counts, .runs = 1, .duration = duration};
    binding_list_init(&function->bindings, metrics, &evidence);
    binding_list_judge_calls(&function->bindings,
                             (struct call_evidence){function->known_calls, function_is_swamped(function)});
    binding_list_evaluate(&function->bindings, &evidence);
}

static u64 count_outcomes(const struct call_summary *summary, enum call_outcome outcome)
{
    u64 count = 0;
    FOR_EACH (function, &summary->functions)
        count += function->outcomes[outcome];
    return count;
}

static void explain_ends(const struct call_summary *summary, struct notes *notes)
{
    u64 lost = count_outcomes(summary, CALL_END_LOST);
    u64 jumped = count_outcomes(summary, CALL_JUMPED_AWAY);
    u64 unseen = count_outcomes(summary, CALL_END_UNSEEN);
    if (summary->setup->lost_records)
        notes_add(notes, NOTE_SAMPLES_LOST,
                  "The kernel lost %s records, so calls are missing and the counts are too low. The %s calls "
                  "around those gaps are not measured. A larger buffer (-m) helps.",
                  group_digits(summary->setup->lost_records).text, group_digits(lost).text);
    else if (lost)
        notes_add(notes, NOTE_SAMPLES_LOST,
                  "A ring buffer was full, so %s calls are not measured, and others may be missing. A larger "
                  "buffer (-m) helps.",
                  group_digits(lost).text);
    if (jumped)
        notes_add(notes, NOTE_TAIL_CALLS,
                  "%s calls ended in a jump to code that cohort could not follow, and are measured up to "
                  "that jump.",
                  group_digits(jumped).text);
    if (unseen)
        notes_add(notes, NOTE_CALLS_NOT_COUNTED,
                  "%s calls came through a pointer, a jump or another file, and there were too few "
                  "breakpoints to see them return. As root, cohort uses uprobes, which have no such limit.",
                  group_digits(unseen).text);
}

static void explain_counters(const struct call_summary *summary, struct notes *notes)
{
    u64 uncounted = 0;
    FOR_EACH (function, &summary->functions)
        uncounted += function->spreads[QUANTITY_TIME].count - function->known_calls;
    if (uncounted)
        notes_add(notes, NOTE_CALLS_NOT_COUNTED,
                  "%s calls moved to another CPU or thread, so their counters are not known and the metrics "
                  "leave them out. Root can follow a thread between CPUs, and taskset keeps it on one.",
                  group_digits(uncounted).text);
}

static void explain_swamping(const struct call_summary *summary, struct notes *notes)
{
    enum { MOST_NAMED = 5 };
    SCOPED(text_list) swamped = {0};
    FOR_EACH (function, &summary->functions) {
        const char *name = summary->setup->functions.items[function->function].name;
        if (function_is_swamped(function) && swamped.count <= MOST_NAMED)
            text_list_add(&swamped, swamped.count < MOST_NAMED ? name : "others");
    }
    AUTO_FREE char *names = text_list_join(&swamped, ", ");
    if (swamped.count)
        notes_add(notes, NOTE_PROBE_COST,
                  "The cost of the probes would swamp %s: it is over a quarter of what was measured. It has "
                  "been taken out, but the times and counters that are left are rough, and metrics are "
                  "withheld. The numbers of calls, faults and other single events are exact.",
                  names);
}

static int compare_totals(const void *a, const void *b)
{
    const struct function_calls *first = a;
    const struct function_calls *second = b;
    int order = COMPARE(second->spreads[QUANTITY_TIME].total, first->spreads[QUANTITY_TIME].total);
    if (!order)
        order = COMPARE(second->calls, first->calls);
    return order ? order : COMPARE(first->function, second->function);
}

void call_summary_finish(struct call_summary *summary, const struct metric_list *metrics, struct notes *notes)
{
    if (summary->setup->functions.count)
        function_of(summary, (u32)summary->setup->functions.count - 1);
    vector_sort(&summary->functions, compare_totals);
    FOR_EACH (function, &summary->functions) {
        FOR_EACH (slow, &function->slowest)
            name_caller(summary, slow);
        evaluate_metrics(summary, function, metrics);
    }
    explain_ends(summary, notes);
    explain_counters(summary, notes);
    explain_swamping(summary, notes);
}

void call_summary_deinit(struct call_summary *summary)
{
    FOR_EACH (function, &summary->functions) {
        for (size_t i = 0; i < call_quantity_count(summary->setup); i++)
            spread_deinit(&function->spreads[i]);
        free(function->spreads);
        FOR_EACH (slow, &function->slowest)
            slow_call_deinit(slow);
        vector_deinit(&function->slowest);
        binding_list_deinit(&function->bindings);
    }
    vector_deinit(&summary->functions);
}
