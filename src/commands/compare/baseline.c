#include "commands/compare/baseline.h"

#include "host/cpu_identity.h"
#include "host/cpus.h"
#include "host/system.h"

#include <sys/utsname.h>

const char *const machine_fact_keys[FACT_COUNT] = {"architecture", "cpu", "cpu_id", "cpus", "kernel"};

void circumstances_init(struct circumstances *circumstances, bool has_shell)
{
    *circumstances = (struct circumstances){.has_shell = has_shell};
    char **machine = circumstances->machine;
    struct utsname system;
    if (uname(&system) == 0) {
        machine[FACT_ARCHITECTURE] = text_copy(system.machine);
        machine[FACT_KERNEL] = text_copy(system.release);
    }
    machine[FACT_CPU] = proc_field("/proc/cpuinfo", "model name");
    struct cpu_identity identity = cpu_identity_of_machine();
    machine[FACT_CPU_ID] = cpu_identity_name(&identity);
    SCOPED(id_list) cpus = {0};
    if (succeeded(cpus_online(&cpus)))
        machine[FACT_CPU_COUNT] = text_format("%zu", cpus.count);
}

void circumstances_deinit(struct circumstances *circumstances)
{
    for (size_t fact = 0; fact < FACT_COUNT; fact++)
        free(TAKE(circumstances->machine[fact]));
}

void baseline_deinit(struct baseline *baseline)
{
    circumstances_deinit(&baseline->circumstances);
    comparison_deinit(&baseline->runs);
    id_list_deinit(&baseline->used);
}

static const char *or_unknown(const char *text)
{
    return text && *text ? text : "unknown";
}

bool baseline_explain_circumstances(const struct baseline *baseline, const struct circumstances *today,
                                    struct notes *notes)
{
    static const char *const subjects[FACT_COUNT] = {"the architecture", "the CPU", "the CPU's identity",
                                                     "the number of CPUs", "the kernel"};
    SCOPED(text_list) changes = {0};
    bool has_other_cpus = false;
    for (enum machine_fact fact = 0; fact < FACT_COUNT; fact++) {
        const char *then = or_unknown(baseline->circumstances.machine[fact]);
        const char *now = or_unknown(today->machine[fact]);
        if (text_equal(then, now))
            continue;
        vector_push(&changes, text_format("%s was %s, and is %s", subjects[fact], then, now));
        has_other_cpus |= fact != FACT_KERNEL;
    }
    AUTO_FREE char *all = text_list_join(&changes, "; ");
    if (changes.count)
        notes_add(notes, NOTE_MAY_MISLEAD, "The machine differs from that of %s: %s.", baseline->path, all);
    if (today->has_shell && !baseline->circumstances.has_shell)
        notes_add(notes, NOTE_MAY_MISLEAD,
                  "The commands need a shell and those of %s had none, so its cost counts as a change.",
                  baseline->path);
    return has_other_cpus;
}

static u32 find_stored(const struct baseline *baseline, const char *text)
{
    for (u32 i = 0; i < baseline->runs.commands.count; i++)
        if (text_equal(baseline->runs.commands.items[i].text, text))
            return i;
    return NO_ID;
}

/* The stored command for each benchmark: the only one, or else the one of the same text, or else the one in
 * the same place. */
static struct error *find_partners(const struct baseline *baseline, const struct benchmark_list *benchmarks,
                                   struct id_list *partners)
{
    size_t stored = baseline->runs.commands.count;
    const char *stranger = NULL;
    for (u32 i = 0; i < benchmarks->count; i++) {
        const char *label = benchmarks->items[i].label;
        bool is_in_place = i < stored && text_equal(baseline->runs.commands.items[i].text, label);
        u32 partner = is_in_place ? i : find_stored(baseline, label);
        vector_push(partners, stored == 1 ? 0 : partner);
        if (*vector_last(partners) == NO_ID && !stranger)
            stranger = label;
    }
    if (!stranger)
        return NULL;
    if (stored != benchmarks->count)
        return error_hint(error_new(ERROR_NOTHING_IN_COMMON, "none of the %zu commands in %s is '%s'", stored,
                                    baseline->path, stranger),
                          "Give the commands as they were, or as many as there were, in the same order.");
    for (u32 i = 0; i < stored; i++)
        partners->items[i] = i;
    return NULL;
}

struct error *baseline_pair(struct baseline *baseline, const struct benchmark_list *benchmarks,
                            struct comparison *comparison)
{
    SCOPED(id_list) partners = {0};
    TRY(find_partners(baseline, benchmarks, &partners));
    vector_assign(&baseline->used, &partners);
    id_list_sort_unique(&baseline->used);

    AUTO_FREE size_t *places = NEW_ARRAY(size_t, baseline->runs.commands.count);
    FOR_EACH (index, &baseline->used) {
        const struct compared_command *stored = &baseline->runs.commands.items[*index];
        places[*index] = comparison->commands.count;
        struct compared_command *command = comparison_add_command(comparison, stored->text, places[*index]);
        command->is_stored = true;
        command->has_dropped_events = stored->has_dropped_events;
        vector_assign(&command->exit_statuses, &stored->exit_statuses);
    }
    for (size_t i = 0; i < partners.count; i++)
        comparison_add_command(comparison, benchmarks->items[i].label, places[partners.items[i]]);
    return NULL;
}

static bool have_one_name(const struct quantity *one, const struct quantity *other)
{
    return one->kind == other->kind && text_equal(one->name, other->name);
}

static bool have_one_meaning(const struct quantity *one, const struct quantity *other)
{
    return text_equal(or_unknown(one->definition), or_unknown(other->definition)) &&
           text_equal(or_unknown(one->unit), or_unknown(other->unit));
}

/* The first stored quantity that is the same as today's and not yet taken; or NULL, and why there is none. */
static const struct quantity *take_counterpart(const struct baseline *baseline, const struct quantity *today,
                                               bool *is_taken, const char **absence)
{
    *absence = "not in the baseline";
    for (size_t i = 0; i < baseline->runs.quantities.count; i++) {
        const struct quantity *stored = &baseline->runs.quantities.items[i];
        if (is_taken[i] || !have_one_name(stored, today))
            continue;
        if (have_one_meaning(stored, today)) {
            is_taken[i] = true;
            return stored;
        }
        *absence = "defined otherwise in the baseline";
    }
    return NULL;
}

static void copy_series(struct series *copy, const struct series *series)
{
    vector_assign(&copy->runs, &series->runs);
    copy->moments = series->moments;
    copy->is_estimate = series->is_estimate;
    copy->withheld = text_copy(series->withheld);
    copy->awaits_visit = series->awaits_visit;
}

static void note_unmatched(const struct baseline *baseline, const struct text_list *names, const char *which,
                           struct notes *notes)
{
    AUTO_FREE char *all = text_list_join(names, ", ");
    if (names->count)
        notes_add(notes, NOTE_EVENT_UNMATCHED, "The events are not those of %s. %s: %s.", baseline->path,
                  which, all);
}

void baseline_add_runs(const struct baseline *baseline, struct comparison *comparison, struct notes *notes)
{
    AUTO_FREE bool *is_taken = NEW_ARRAY(bool, baseline->runs.quantities.count);
    SCOPED(text_list) only_today = {0};
    FOR_EACH (quantity, &comparison->quantities) {
        const char *absence;
        const struct quantity *stored = take_counterpart(baseline, quantity, is_taken, &absence);
        for (size_t place = 0; place < baseline->used.count; place++) {
            if (stored)
                copy_series(&quantity->series[place], &stored->series[baseline->used.items[place]]);
            else
                quantity->series[place].withheld = text_copy(absence);
        }
        if (!stored)
            text_list_add(&only_today, quantity->name);
    }
    SCOPED(text_list) only_stored = {0};
    for (size_t i = 0; i < baseline->runs.quantities.count; i++)
        if (!is_taken[i])
            text_list_add(&only_stored, baseline->runs.quantities.items[i].name);
    note_unmatched(baseline, &only_today, "It lacks these, or defines them otherwise", notes);
    note_unmatched(baseline, &only_stored, "It has these, which are left out", notes);
}
