/* Samples in the layout of perf script. The text of each location is made once. */
#include "base/io/escape.h"
#include "render/script/state.h"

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
        output_padded(output, tasks_name_of(replay_tasks(script->replay), thread),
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
static void write_names(const struct code_table *code, struct output *text, u64 fields, u32 location,
                        const struct function *function)
{
    if (HAS(SYM)) {
        const struct symbol *symbol = code_symbol_at(code, location);
        output_char(text, ' ');
        output_escaped(text, symbol ? function->name : "[unknown]");
        if (symbol && HAS(SYMOFF))
            output_format(text, "+0x%llx", code_address_at(code, location) - symbol->start);
    }
    if (HAS(DSO) && function->kind != FUNCTION_INLINED) {
        output_text(text, " (");
        output_escaped(text, code_binary_at(code, location)->path);
        output_char(text, ')');
    }
}

static void write_source(const struct code_table *code, struct output *text, u32 location, struct frame frame)
{
    output_text(text, "\n  ");
    if (frame.path != NO_ID) {
        output_escaped(text, code_text(code, frame.place));
        return;
    }
    output_escaped(text, code_binary_at(code, location)->name);
    output_format(text, "[%llx]", code_location(code, location).offset);
}

/* As in perf 6.1: the address in the kernel, and the offset in any file. */
static u64 shown_address(const struct code_table *code, u32 location)
{
    const struct binary *binary = code_binary_at(code, location);
    bool counts_from_mapping = binary_is_of_kernel(binary) && binary->kind != BINARY_KERNEL;
    return code_location(code, location).offset + (counts_from_mapping ? binary->mapped_start : 0);
}

static void write_frames(const struct code_table *code, struct output *text, u64 fields, u32 location)
{
    struct frame_list frames = code_frames_at(code, location);
    for (u32 i = 0; i < frames.count; i++) {
        struct frame frame = code_frame(code, frames.items[i]);
        output_char(text, '\t');
        output_hex(text, shown_address(code, location), 16);
        write_names(code, text, fields, location, code_function(code, frame.function));
        if (HAS(SRCLINE))
            write_source(code, text, location, frame);
        output_text(text, i + 1 < frames.count ? " (inlined)\n" : "\n");
    }
}

/* Where in a line a location's text goes. */
enum use { AS_FRAME, AS_PLACE, AS_DATA, USES };

static void make_snippet(struct script *script, struct snippet *snippet, u64 fields, enum use use,
                         struct location place)
{
    struct output *text = &script->scratch;
    const struct code_table *code = script->code;
    u32 location = code_finder_look_up(&script->finder, place);
    text->size = 0;
    if (use == AS_FRAME)
        write_frames(code, text, fields, location);
    else
        write_names(code, text, fields, location, code_function(code, code_function_at(code, location)));
    if (use == AS_PLACE && HAS(SRCLINE))
        write_source(code, text, location, code_frame(code, code_own_frame(code, location)));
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
static ALWAYS_INLINE void write_frame(struct script *script, u64 fields, struct location place)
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

/* The last stack of the sample's thread; or an empty one, if its text is not at hand or would now differ. */
static struct printed_stack *printed_stack_of(struct script *script, const struct stream_sample *sample,
                                              u64 fields)
{
    struct printed_stack *printed = &script->printed[sample->thread->slot % PRINTED_STACKS];
    u64 turn = script->runner->steps / STEPS_IN_TURN;
    u32 process_version = sample->thread->process->version;
    u32 kernel_version = sample->tasks->kernel_version;
    if (printed->turn != turn || printed->fields != fields || printed->process_version != process_version ||
        printed->kernel_version != kernel_version)
        printed->count = 0;
    printed->turn = turn;
    printed->fields = fields;
    printed->process_version = process_version;
    printed->kernel_version = kernel_version;
    return printed;
}

static size_t count_shared_frames(const struct printed_stack *printed, const struct stack *stack)
{
    size_t most = MIN(printed->count, stack->count);
    size_t shared = 0;
    while (shared < most &&
           stack_address_equal(printed->items[shared].address, stack->items[stack->count - 1 - shared]))
        shared++;
    return shared;
}

static void repeat_text(struct output *output, size_t end, size_t length)
{
    char *place = output_reserve(output, length);
    memcpy(place, output->bytes + end - length, length);
    output->size += length;
}

static void write_stack(struct script *script, const struct stream_sample *sample, u64 fields)
{
    struct output *output = script->output;
    const struct stack *stack = sample_stack(sample);
    struct printed_stack *printed = printed_stack_of(script, sample, fields);
    size_t shared = count_shared_frames(printed, stack);
    vector_reserve(printed, stack->count);

    /* A new frame's `length` holds where its lines start, until the end of the stack is known. */
    struct mapping_cache cache = {0};
    for (size_t i = 0; i < stack->count - shared; i++) {
        struct stack_address address = stack->items[i];
        printed->items[stack->count - 1 - i] = (struct printed_frame){address, output->size};
        write_frame(script, fields,
                    location_near(&cache, sample->tasks, sample->thread, address.mode, address.address));
    }
    if (shared)
        repeat_text(output, printed->end, printed->items[shared - 1].length);
    for (size_t depth = shared; depth < stack->count; depth++)
        printed->items[depth].length = output->size - printed->items[depth].length;
    printed->count = stack->count;
    printed->end = output->size;
}

static void write_trace(struct script *script, u32 event, struct span raw)
{
    script->scratch.size = 0;
    if (!tracepoints_print(script->tracepoints, script->schema->list.events.items[event].attr.config, raw,
                           &script->scratch))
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

/* Only the addresses of software events, such as faults, are named. */
static void write_data_address(struct script *script, const struct stream_sample *sample, u64 fields)
{
    const struct perf_event_attr *attr = &script->schema->list.events.items[sample->event].attr;
    u64 address = sample->data->address;
    output_hex(script->output, address, 16);
    if (attr->type == PERF_TYPE_SOFTWARE && !event_is_clock(attr))
        write_location(script, fields, AS_DATA,
                       location_at(sample->tasks, sample->thread, PERF_RECORD_MISC_USER, address));
}

static void write_charge(struct script *script, const struct stream_sample *sample, struct charge charge)
{
    const struct sample *data = sample->data;
    struct output *output = script->output;
    u64 fields = script->fields[sample->event];
    script_write_identity(script, sample->event, data, sample->thread);
    if (HAS(PERIOD)) {
        output_decimal(output, charge.period, 10);
        output_char(output, ' ');
    }
    if (HAS(EVENT))
        output_bytes(output, script->names[charge.event].bytes, script->names[charge.event].size);
    if (HAS(TRACE))
        write_trace(script, sample->event, data->tail.raw);
    if (HAS(ADDR))
        write_data_address(script, sample, fields);
    if (script_shows_stack(script, sample->event)) {
        output_char(output, '\n');
        write_stack(script, sample, fields);
    } else if (HAS(IP)) {
        output_char(output, ' ');
        output_hex(output, data->ip, 16);
        write_location(script, fields, AS_PLACE, sample_location(sample));
    }
    if (HAS(BRSTACK))
        write_branches(output, data->tail.branches);
    output_char(output, '\n');
}

void script_write_text(struct script *script, const struct stream_sample *sample)
{
    for (size_t i = 0; i < sample->charge_count; i++)
        if (charge_counts(sample, sample->charges[i]))
            write_charge(script, sample, sample->charges[i]);
}
