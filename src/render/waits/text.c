#include "render/grid/text.h"
#include "base/io/escape.h"
#include "render/duration.h"
#include "render/waits/waits.h"
#include "symbols/demangle.h"
#include "views/waits/places.h"

enum { LINE_WIDTH = 118, MOST_WAKERS = 2 };

struct writer {
    const struct wait_summary *summary;
    const struct schedule *schedule;
    size_t limit;
    struct output *output;
};

static double percent_of(u64 part, u64 whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void write_table(const struct writer *writer, struct grid *grid)
{
    grid_fit(grid);
    grid_write_text(grid, "", writer->output);
}

/* The whole */

static void write_parallelism(const struct writer *writer)
{
    enum { MOST_RANGES = 8 };
    const struct schedule *schedule = writer->schedule;
    size_t count = schedule->time_by_running.count;
    size_t width = count / MOST_RANGES + 1;
    output_text(writer->output, "Running at once:");
    for (size_t first = 0, end = 1; first < count; first = end, end = MIN(end + width, count)) {
        u64 time = 0;
        for (size_t running = first; running < end; running++)
            time += schedule->time_by_running.items[running];
        output_format(writer->output, "%s %zu", first ? "," : "", first);
        if (end > first + 1)
            output_format(writer->output, "-%zu", end - 1);
        output_format(writer->output, " for %.0f%%", percent_of(time, schedule->wall_time));
    }
    output_format(writer->output, " of the time; %.2f on average.\n",
                  percent_of(writer->summary->times[STATE_RUNNING], schedule->wall_time) / 100);
}

/* Said only where the totals leave no doubt. Otherwise the answer is among the waits. */
static void write_verdict(const struct writer *writer)
{
    u64 running = writer->summary->times[STATE_RUNNING];
    u64 runnable = writer->summary->times[STATE_RUNNABLE];
    u64 wall_time = writer->schedule->wall_time;
    if (runnable > running / 2 && runnable > wall_time / 4)
        output_format(writer->output,
                      "CPUs were scarce: threads ran for %s, and waited %s for a CPU that other threads or "
                      "programs held.\n",
                      duration_text(running).text, duration_text(runnable).text);
    if (running > wall_time / 10 * 9)
        output_text(writer->output, "To see what the threads did on the CPU, use 'cohort record'.\n");
}

static void write_overview(const struct writer *writer)
{
    const struct wait_summary *summary = writer->summary;
    output_format(writer->output, "%s of wall time, %zu thread%s in %zu process%s, %s switches.\n",
                  duration_text(writer->schedule->wall_time).text, summary->thread_count,
                  plural(summary->thread_count), summary->process_count,
                  summary->process_count == 1 ? "" : "es", group_digits(writer->schedule->switches).text);
    write_parallelism(writer);
    write_verdict(writer);
}

/* Threads */

static bool is_state_shown(const struct writer *writer, enum thread_state state)
{
    return state != STATE_UNKNOWN || writer->summary->times[STATE_UNKNOWN];
}

static void add_state_cells(const struct writer *writer, struct grid *grid, const u64 *times)
{
    u64 lifetime = lifetime_in(times);
    for (enum thread_state state = 0; state < STATE_COUNT; state++) {
        if (state == STATE_DISK && !writer->schedule->knows_disk)
            grid_add_cell(grid, TONE_QUIET, "?");
        else if (is_state_shown(writer, state))
            grid_add_cell(grid, TONE_PLAIN, "%s %3.0f%%", duration_text(times[state]).text,
                          percent_of(times[state], lifetime));
    }
    grid_add_cell(grid, TONE_PLAIN, "%s", duration_text(lifetime).text);
}

static void add_thread_rows(const struct writer *writer, struct grid *grid)
{
    FOR_EACH (entry, &writer->summary->group_order) {
        FOR_EACH (index, &writer->summary->groups.items[entry->id].threads) {
            const struct scheduled_thread *thread = &writer->schedule->threads.items[*index];
            add_state_cells(writer, grid, thread->times);
            grid_add_cell(grid, TONE_PLAIN, "%s", group_digits(thread->waits).text);
            grid_add_cell(grid, TONE_PLAIN, "%s %u", schedule_text(writer->schedule, thread->name),
                          thread->tid);
        }
    }
}

static void add_group_rows(const struct writer *writer, struct grid *grid)
{
    const struct wait_summary *summary = writer->summary;
    for (size_t i = 0; i < MIN(summary->group_order.count, writer->limit); i++) {
        const struct thread_group *group = &summary->groups.items[summary->group_order.items[i].id];
        const char *name = schedule_text(writer->schedule, group->name);
        add_state_cells(writer, grid, group->times);
        grid_add_cell(grid, TONE_PLAIN, "%s", group_digits(group->waits).text);
        if (group->count == 1)
            grid_add_cell(grid, TONE_PLAIN, "%s %u", name, group->first_tid);
        else
            grid_add_cell(grid, TONE_PLAIN, "%s (%u threads)", name, group->count);
    }
}

static void write_threads(const struct writer *writer)
{
    static const char *const headings[STATE_COUNT] = {"Running", "Runnable", "Sleeping", "Disk", "Unknown"};
    SCOPED(grid) grid = {0};
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        if (is_state_shown(writer, state))
            grid_add_column(&grid, headings[state], GRID_NUMBERS);
    grid_add_column(&grid, "Lifetime", GRID_NUMBERS);
    grid_add_column(&grid, "Waits", GRID_NUMBERS);
    grid_add_column(&grid, "Thread", GRID_TEXTS);
    if (writer->summary->thread_count <= writer->limit)
        add_thread_rows(writer, &grid);
    else
        add_group_rows(writer, &grid);
    output_char(writer->output, '\n');
    write_table(writer, &grid);
    size_t left_out = writer->summary->groups.count - MIN(writer->summary->groups.count, writer->limit);
    if (left_out)
        output_format(writer->output, "  and %zu more thread name%s; --top 0 shows all\n", left_out,
                      plural(left_out));
}

/* The critical path */

/* A long command line keeps the words that are neither options nor their values, which are mostly its inputs.
 */
static char *describe_process(const struct schedule *schedule, const struct scheduled_process *process)
{
    enum { LONGEST = 56 };
    const char *line = schedule_text(schedule, process->command_line);
    if (!line)
        return text_copy(schedule_text(schedule, process->name));
    SCOPED(text_list) words = {0};
    text_list_split(&words, line, WHITE_SPACE);
    SCOPED(output) text = {0};
    bool is_long = strlen(line) > LONGEST;
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        const char *earlier = i ? words.items[i - 1] : "";
        bool is_value = *earlier == '-' && !strchr(earlier, '=') && !text_equal(earlier, "-c");
        if (!is_long || (*word != '-' && !is_value))
            output_format(&text, "%s%s", text.size ? " " : "", is_long || !i ? text_base_name(word) : word);
    }
    return text_format("%.*s%s", LONGEST, output_peek(&text), text.size > LONGEST ? "..." : "");
}

/* A process that -p or -t has left out has no times. */
static void add_share_of_life(struct grid *grid, const struct scheduled_process *process,
                              enum thread_state state)
{
    u64 lifetime = lifetime_in(process->times);
    if (lifetime)
        grid_add_cell(grid, TONE_PLAIN, "%.0f%%", percent_of(process->times[state], lifetime));
    else
        grid_add_cell(grid, TONE_PLAIN, "?");
}

static void add_step_row(const struct writer *writer, struct grid *grid, const struct path_step *step)
{
    const struct scheduled_process *process = &writer->schedule->processes.items[step->process];
    AUTO_FREE char *title = describe_process(writer->schedule, process);
    grid_add_cell(grid, TONE_PLAIN, "%s",
                  duration_text(step->start - MIN(writer->schedule->start, step->start)).text);
    grid_add_cell(grid, TONE_PLAIN, "%s", duration_text(step->end - step->start).text);
    add_share_of_life(grid, process, STATE_RUNNING);
    add_share_of_life(grid, process, STATE_RUNNABLE);
    grid_add_cell(grid, TONE_PLAIN, "%u", process->pid);
    grid_add_cell(grid, TONE_PLAIN, "%s", title);
}

static void write_critical_path(const struct writer *writer)
{
    static const char *const headings[] = {"From", "For", "Running", "Runnable", "Pid"};
    const struct critical_path *path = &writer->summary->path;
    if (!path->count)
        return;
    AUTO_FREE struct ranking longest = {0};
    for (u32 i = 0; i < path->count; i++)
        vector_push(&longest, (struct keyed_id){UINT64_MAX - (path->items[i].end - path->items[i].start), i});
    vector_sort_by(&longest, key);
    u64 whole = 0;
    FOR_EACH (step, path)
        whole += step->end - step->start;
    u64 least = writer->limit == SIZE_MAX ? 0 : whole / 200;
    u64 shown_time = 0;
    SCOPED(id_list) shown = {0};
    for (size_t i = 0;
         i < MIN(longest.count, writer->limit) && (!i || ranked_time(longest.items[i]) >= least); i++) {
        vector_push(&shown, longest.items[i].id);
        shown_time += ranked_time(longest.items[i]);
    }
    id_list_sort_unique(&shown);

    SCOPED(grid) grid = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        grid_add_column(&grid, headings[i], GRID_NUMBERS);
    grid_add_column(&grid, "Process", GRID_TEXTS);
    FOR_EACH (index, &shown)
        add_step_row(writer, &grid, &path->items[*index]);
    output_format(writer->output,
                  "\nThe critical path, the chain of processes that set the wall time (%s):\n",
                  duration_text(whole).text);
    write_table(writer, &grid);
    if (shown.count < path->count)
        output_format(writer->output, "  and %zu shorter step%s, of %s in all\n", path->count - shown.count,
                      plural(path->count - shown.count), duration_text(whole - shown_time).text);
}

/* Waits */

/* On one line, from the innermost function. The kernel's part is shown only if there is no other. */
static void write_stack(const struct writer *writer, u32 stack, size_t column)
{
    enum { LONGEST_NAME = 48 };
    const struct schedule *schedule = writer->schedule;
    const char *last = NULL;
    FOR_EACH_NODE (node, schedule, stack_in_program(schedule, stack)) {
        const struct function *function = schedule_function(schedule, node);
        const char *title = code_function_title(code_finder_table(&schedule->finder), function);
        if (last && text_equal(title, last))
            continue;
        AUTO_FREE char *name = name_shortened(title, LONGEST_NAME);
        name[strcspn(name, "@")] = '\0';
        output_text(writer->output, last ? " < " : "");
        column += strlen(name) + strlen(" < ");
        if (last && column > LINE_WIDTH && writer->limit != SIZE_MAX) {
            output_text(writer->output, "...");
            break;
        }
        output_escaped(writer->output, name);
        last = title;
    }
    output_text(writer->output, last ? "\n" : "(no stack)\n");
}

static void write_wakings(const struct writer *writer, const struct ranking *wakings, u64 whole)
{
    for (size_t i = 0; i < MIN(wakings->count, MOST_WAKERS); i++) {
        const struct waking *waking = &writer->schedule->wakings.items[wakings->items[i].id];
        u64 time = ranked_time(wakings->items[i]);
        if (time < whole / (i ? 10 : 100))
            break;
        SCOPED(output) start = {0};
        output_format(&start, "      %.0f%% ended by %s", percent_of(time, whole),
                      waking->is_exit ? "the exit of " : "");
        output_escaped(&start, waking->name == NO_ID ? "an interrupt"
                                                     : schedule_text(writer->schedule, waking->name));
        output_format(writer->output, "%s%s", output_peek(&start), waking->is_exit ? "\n" : ": ");
        if (!waking->is_exit)
            write_stack(writer, waking->stack, start.size);
    }
}

static void write_place(const struct writer *writer, const struct wait_place *place)
{
    const struct wait_row *row = &writer->schedule->rows.items[place->row];
    const struct judged_row *judged = &writer->summary->rows.items[place->row];
    const struct spread *lengths = &place->lengths;
    struct output *output = writer->output;
    output_format(output, "  %-7s  %s: ", duration_text(lengths->total).text,
                  wait_reason_name(judged->reason));
    output_escaped(output, schedule_text(writer->schedule, row->name));
    if (place->may_have_more_threads)
        output_format(output, " (%u or more threads)", place->thread_count);
    else if (place->thread_count > 1)
        output_format(output, " (%u threads)", place->thread_count);
    output_format(output, ", %s wait%s", group_digits(lengths->count).text, plural(lengths->count));
    if (lengths->count > 1)
        output_format(output, ": median %s, 99%% %s, longest %s",
                      duration_text(spread_quantile(lengths, 0.5)).text,
                      duration_text(spread_quantile(lengths, 0.99)).text, duration_text(lengths->most).text);
    output_text(output, "\n      in ");
    write_stack(writer, row->stack, strlen("      in "));
    if (!judged->is_idle)
        write_wakings(writer, &place->wakings, lengths->total);
}

/* In a build, each make, shell and compiler driver waits for as long as its child runs, which would fill the
 * list. */
static bool is_left_to_critical_path(const struct writer *writer, const struct wait_place *place)
{
    return writer->limit != SIZE_MAX && writer->summary->path.count &&
           writer->summary->rows.items[place->row].reason == REASON_CHILD;
}

static void write_places(const struct writer *writer, const struct ranking *rows, size_t limit,
                         const char *title)
{
    if (!rows->count)
        return;
    SCOPED(wait_places) places;
    wait_places_init(&places, writer->summary, rows);
    output_format(writer->output, "\n%s:\n", title);
    u64 least = writer->limit == SIZE_MAX ? 0 : places.items[0].lengths.total / 200;
    size_t shown = 0;
    size_t left_out = 0;
    u64 time_left_out = 0;
    u64 time_for_children = 0;
    FOR_EACH (place, &places) {
        if (is_left_to_critical_path(writer, place)) {
            time_for_children += place->lengths.total;
        } else if (shown < limit && place->lengths.total >= least) {
            write_place(writer, place);
            shown++;
        } else {
            time_left_out += place->lengths.total;
            left_out++;
        }
    }
    if (time_for_children)
        output_format(writer->output, "  %-7s  for children to finish; see the critical path\n",
                      duration_text(time_for_children).text);
    if (left_out)
        output_format(writer->output, "  %-7s  in %zu more place%s; --top 0 shows all\n",
                      duration_text(time_left_out).text, left_out, plural(left_out));
}

static void write_lock(const struct writer *writer, u32 index)
{
    const struct schedule *schedule = writer->schedule;
    const struct futex *futex = &schedule->futexes.items[index];
    const struct contended_lock *lock = &writer->summary->locks.items[index];
    output_format(writer->output, "  %-7s  futex 0x%llx of process %u: %s wait%s of %u thread%s\n",
                  duration_text(futex->time).text, futex->address, futex->pid,
                  group_digits(futex->waits).text, plural(futex->waits), futex->waiter_count,
                  plural(futex->waiter_count));
    for (size_t i = 0; i < MIN(lock->waits.count, MOST_WAKERS); i++) {
        const struct futex_wait *wait = &schedule->futex_waits.items[lock->waits.items[i].id];
        const struct wait_row *row = &schedule->rows.items[wait->row];
        SCOPED(output) start = {0};
        output_format(&start, "      %.0f%% waited by ", percent_of(wait->time, futex->time));
        output_escaped(&start, schedule_text(schedule, row->name));
        output_format(writer->output, "%s: ", output_peek(&start));
        write_stack(writer, row->stack, start.size);
    }
    write_wakings(writer, &lock->wakings, futex->time);
}

static void write_locks(const struct writer *writer, size_t limit)
{
    const struct ranking *contended = &writer->summary->contended;
    u64 least = writer->limit == SIZE_MAX ? 0 : writer->schedule->wall_time / 100;
    for (size_t i = 0; i < MIN(contended->count, limit) && ranked_time(contended->items[i]) >= least; i++) {
        output_text(writer->output, i ? "" : "\nContended locks:\n");
        write_lock(writer, contended->items[i].id);
    }
}

void waits_write_text(const struct wait_summary *summary, size_t limit, struct output *output)
{
    struct writer writer = {summary, summary->schedule, limit ? limit : SIZE_MAX, output};
    size_t half = writer.limit / 2 + 1;
    write_overview(&writer);
    if (summary->thread_count)
        write_threads(&writer);
    write_critical_path(&writer);
    write_places(&writer, &summary->busy_rows, half, "Where they waited");
    write_locks(&writer, half);
    write_places(&writer, &summary->idle_rows, half / 2 + 1, "Where idle threads waited for work");
}
