/* Samples in the layout of perf script. The text of each location is made once. */
#include "base/escape.h"
#include "render/script_state.h"

#define HAS(field) (fields & BIT(FIELD_##field))

static void write_id(struct output *output, u32 id, int width)
{
    if (LIKELY((i32)id >= 0 && width > 0))
        output_decimal(output, id, (size_t)width);
    else
        output_format(output, "%*d", width, (i32)id);
}

static void write_time(struct output *output, u64 time, bool in_nanoseconds)
{
    /* With a 1 before it, which then becomes the point, the fraction keeps its leading zeros. */
    u64 fraction = in_nanoseconds ? NS_PER_SECOND + time % NS_PER_SECOND
                                  : (NS_PER_SECOND + time % NS_PER_SECOND) / NS_PER_US;
    output_decimal(output, time / NS_PER_SECOND, 5);
    output_decimal(output, fraction, 0);
    output->bytes[output->size - (in_nanoseconds ? 10 : 7)] = '.';
    output_text(output, ": ");
}

void script_write_identity(struct script *script, u32 event, const struct sample *sample,
                           const struct thread *thread)
{
    struct output *output = script->output;
    u64 fields = script->fields[event];
    if (HAS(COMM)) {
        output_padded(output, tasks_name_of(&script->replay.tasks, thread),
                      script_shows_stack(script, event) ? 0 : 16);
        output_char(output, ' ');
    }
    if (HAS(PID)) {
        write_id(output, sample->pid, 7);
        output_char(output, HAS(TID) ? '/' : ' ');
    }
    if (HAS(TID)) {
        write_id(output, sample->tid, HAS(PID) ? -7 : 7);
        output_char(output, ' ');
    }
    if (HAS(CPU))
        output_format(output, "[%03d] ", (i32)sample->cpu);
    if (HAS(TIME))
        write_time(output, sample->time, script->style->shows_nanoseconds);
}

/* The offset is from the start of the real function, also for one that was inlined into it. */
static void write_names(struct script *script, struct output *text, u64 fields, u32 location, u32 function)
{
    struct places *places = &script->places;
    struct binary *binary = places_binary_of(places, location);
    bool is_inlined = function != NO_ID && places->functions.items[function].kind == FUNCTION_INLINED;
    if (HAS(SYM)) {
        u32 real = places_function_of(places, location);
        const struct symbol *symbol = places->functions.items[real].symbol;
        output_char(text, ' ');
        output_escaped(text,
                       symbol ? places_function_name(places, is_inlined ? function : real) : "[unknown]");
        if (symbol && HAS(SYMOFF))
            output_format(text, "+0x%llx",
                          binary_address_of(binary, places->locations.items[location].offset) -
                              symbol->start);
    }
    if (HAS(DSO) && !is_inlined) {
        output_text(text, " (");
        output_escaped(text, binary->path);
        output_char(text, ')');
    }
}

static void write_source(struct script *script, struct output *text, u32 location, u32 frame)
{
    struct places *places = &script->places;
    SCOPED(output) line = {0};
    if (places->frames.items[frame].file != NO_ID)
        places_write_line(places, frame, &line);
    else
        output_format(&line, "%s[%llx]", places_binary_of(places, location)->name,
                      places->locations.items[location].offset);
    output_text(text, "\n  ");
    output_escaped(text, output_peek(&line));
}

static void write_frames(struct script *script, struct output *text, u64 fields, u32 location)
{
    struct places *places = &script->places;
    struct frame_span span = places_frames_of(places, location);
    /* As in perf 6.1: the address in the kernel, and the offset in any file. */
    const struct binary *binary = places_binary_of(places, location);
    u64 shown = places->locations.items[location].offset +
                (binary_is_of_kernel(binary) && binary->kind != BINARY_KERNEL ? binary->mapped_start : 0);
    for (u32 i = 0; i < span.count; i++) {
        u32 frame = places->frame_lists.items[span.first + i];
        output_char(text, '\t');
        output_hex(text, shown, 16);
        write_names(script, text, fields, location, places->frames.items[frame].function);
        if (HAS(SRCLINE))
            write_source(script, text, location, frame);
        output_text(text, i + 1 < span.count ? " (inlined)\n" : "\n");
    }
}

/* Where in a line a location's text goes. */
enum use { AS_FRAME, AS_PLACE, AS_DATA, USES };

static void make_snippet(struct script *script, struct snippet *snippet, u64 fields, enum use use,
                         struct location place)
{
    struct output *text = &script->scratch;
    u32 location = places_intern(&script->places, place);
    text->size = 0;
    if (use == AS_FRAME)
        write_frames(script, text, fields, location);
    else
        write_names(script, text, fields, location, NO_ID);
    if (use == AS_PLACE && HAS(SRCLINE))
        write_source(script, text, location, places_frames_of(&script->places, location).own);
    *snippet = (struct snippet){arena_copy(&script->storage, output_peek(text), text->size), text->size};
}

static ALWAYS_INLINE void write_location(struct script *script, u64 fields, enum use use,
                                         struct location place)
{
    enum { STYLE_BITS = FIELD_SRCLINE - FIELD_SYM + 1 };
    u32 style = (u32)(fields >> FIELD_SYM & (BIT(STYLE_BITS) - 1)) * USES + use;
    struct snippet *snippet =
        map_entry(&script->snippets, (location_scope(place) << STYLE_BITS) * USES + style, place.offset);
    if (UNLIKELY(!snippet->bytes))
        make_snippet(script, snippet, fields, use, place);
    output_bytes(script->output, snippet->bytes, snippet->size);
}

/* Code without frame pointers yields unmapped addresses without end, which are not worth remembering. */
static ALWAYS_INLINE void write_step(struct script *script, u64 fields, struct location place)
{
    if (LIKELY(place.binary != UNKNOWN_BINARY) || HAS(SRCLINE)) {
        write_location(script, fields, AS_FRAME, place);
        return;
    }
    output_char(script->output, '\t');
    output_hex(script->output, place.offset, 16);
    write_location(script, fields, AS_DATA, (struct location){.binary = UNKNOWN_BINARY});
    output_char(script->output, '\n');
}

/* How many outermost frames are those of the thread's last stack, whose text is still at hand. */
static size_t count_printed(const struct script *script, struct printed_stack *printed, const struct hit *hit,
                            u64 fields)
{
    struct printed_stack now = {printed->items,
                                0,
                                printed->capacity,
                                script->runner->steps / STEPS_IN_TURN,
                                fields,
                                hit->thread->process->version,
                                script->replay.tasks.kernel_version,
                                0};
    if (printed->turn != now.turn || printed->fields != fields ||
        printed->process_version != now.process_version || printed->kernel_version != now.kernel_version)
        *printed = now;
    const struct step *end = script->stack.items + script->stack.count;
    size_t shared = 0, most = MIN(printed->count, script->stack.count);
    while (shared < most && printed->items[shared].step.address == (end - 1 - shared)->address &&
           printed->items[shared].step.mode == (end - 1 - shared)->mode)
        shared++;
    return shared;
}

static void write_stack(struct script *script, const struct hit *hit, u64 fields)
{
    struct output *output = script->output;
    struct printed_stack *printed = &script->printed[hit->thread->slot % PRINTED_STACKS];
    size_t count = script->stack.count, shared = count ? count_printed(script, printed, hit, fields) : 0;
    vector_reserve(printed, count);
    struct mapping_memo memo = {0};
    for (size_t i = 0; i < count - shared; i++) {
        struct step step = script->stack.items[i];
        printed->items[count - 1 - i] = (struct printed_step){step, output->size};
        write_step(script, fields,
                   location_near(&memo, &script->replay.tasks, hit->thread, (u32)step.mode, step.address));
    }
    if (shared) {
        size_t length = printed->items[shared - 1].length;
        char *place = output_reserve(output, length);
        memcpy(place, output->bytes + printed->end - length, length);
        output->size += length;
    }
    for (size_t level = shared; level < count; level++)
        printed->items[level].length = output->size - printed->items[level].length;
    printed->count = count;
    printed->end = output->size;
}

static void write_trace(struct script *script, u32 event, struct span raw)
{
    script->scratch.size = 0;
    if (!tracepoints_print(script->tracepoints, script->replay.schema->list.events.items[event].attr.config,
                           raw, &script->scratch))
        output_format(&script->scratch, "[%zu bytes with no format]", raw.size);
    output_peek(&script->scratch);
    output_escaped(script->output, text_trim(script->scratch.bytes));
}

static void write_branches(struct output *output, struct words branches)
{
    static const char *const types[16] = {"",    "COND",    "UNCOND", "IND",       "CALL",     "IND_CALL",
                                          "RET", "SYSCALL", "SYSRET", "COND_CALL", "COND_RET", "ERET",
                                          "IRQ", "SERROR",  "NO_TX",  ""};
    for (size_t i = 0; i < branches.count / BRANCH_WORDS; i++) {
        struct branch branch = branch_at(branches, i);
        output_format(output, " 0x%llx/0x%llx/%c/%c/%c/%u/%s ", branch.from, branch.to, branch.prediction,
                      branch.in_transaction ? 'X' : '-', branch.is_abort ? 'A' : '-', branch.cycles,
                      types[branch.type]);
    }
}

static void write_charge(struct script *script, const struct hit *hit, struct charge charge)
{
    const struct tasks *tasks = &script->replay.tasks;
    const struct sample *sample = hit->sample;
    struct output *output = script->output;
    u64 fields = script->fields[hit->event];
    script_write_identity(script, hit->event, sample, hit->thread);
    if (HAS(PERIOD)) {
        output_decimal(output, charge.period, 10);
        output_char(output, ' ');
    }
    if (HAS(EVENT))
        output_bytes(output, script->names[charge.event].bytes, script->names[charge.event].size);
    if (HAS(TRACE))
        write_trace(script, hit->event, sample->tail.raw);
    if (HAS(ADDR)) {
        output_hex(output, sample->address, 16);
        if (script->replay.schema->list.events.items[hit->event].attr.type == PERF_TYPE_SOFTWARE &&
            !event_is_clock(&script->replay.schema->list.events.items[hit->event].attr))
            write_location(script, fields, AS_DATA,
                           location_at(tasks, hit->thread, PERF_RECORD_MISC_USER, sample->address));
    }
    if (script_shows_stack(script, hit->event)) {
        output_char(output, '\n');
        write_stack(script, hit, fields);
    } else if (HAS(IP)) {
        output_char(output, ' ');
        output_hex(output, sample->ip, 16);
        write_location(script, fields, AS_PLACE,
                       location_at(tasks, hit->thread, sample->cpu_mode, sample->ip));
    }
    if (HAS(BRSTACK))
        write_branches(output, sample->tail.branches);
    output_char(output, '\n');
}

void script_write_text(struct script *script, const struct hit *hit)
{
    for (size_t i = 0; i < hit->charge_count; i++)
        if (hit->charges[i].period || !hit->is_leader_sampled)
            write_charge(script, hit, hit->charges[i]);
}
