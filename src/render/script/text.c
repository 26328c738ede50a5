#include "render/script/text.h"

#include "base/io/escape.h"
#include "perfdata/access.h"
#include "render/script/branches.h"
#include "render/script/registers.h"

#define HAS(field) (fields & BIT(FIELD_##field))

enum {
    COMM_WIDTH = 16,
    NARROW_COMM_WIDTH = 8,
    MISC_WIDTH = 6,
    ID_WIDTH = 7,
    SECONDS_WIDTH = 5,
    PERIOD_WIDTH = 10,
    ADDRESS_WIDTH = 16,
    LATENCY_WIDTH = 16
};
enum { WIDEST_EVENT = 256, PRINTED_STACKS = 8 };

/* Text that is made once and printed many times. */
struct snippet {
    const char *bytes; /* NULL until it has been made */
    size_t size;
};

struct printed_frame {
    struct stack_address address;
    size_t length; /* of its lines and those of all its callers */
};

/* A stack that has been printed in this turn. The next of its thread mostly ends in the same lines. */
struct printed_stack {
    VECTOR_OF(struct printed_frame); /* outermost first */
    u64 turn;
    u64 fields;
    u32 process_version;
    u32 kernel_version;
    size_t end; /* of its text */
};

struct text_printer {
    struct script_setup setup;
    const struct code_table *code; /* the finder's */
    u64 turn;
    u64 origin;                                   /* of relative times; 0 until a line has had a time */
    struct printed_stack printed[PRINTED_STACKS]; /* by the slot of the thread */
    struct snippet *names;                        /* of each event */
    MAP(struct snippet) snippets;                 /* by fields and location */
    struct arena storage;
    struct output scratch;
};

/* Keeps what has been written to the scratch output. */
static struct snippet keep_scratch(struct text_printer *printer)
{
    struct output *text = &printer->scratch;
    return (struct snippet){arena_copy(&printer->storage, output_peek(text), text->size), text->size};
}

static void name_events(struct text_printer *printer, const struct event_list *list)
{
    size_t width = 0;
    FOR_EACH (event, &list->events)
        width = MAX(width, escaped_width(event->name));
    printer->names = NEW_ARRAY(struct snippet, list->events.count);
    for (size_t i = 0; i < list->events.count; i++) {
        printer->scratch.size = 0;
        output_padded(&printer->scratch, list->events.items[i].name, (int)MIN(width, WIDEST_EVENT));
        output_text(&printer->scratch, ": ");
        printer->names[i] = keep_scratch(printer);
    }
}

struct text_printer *text_printer_create(const struct script_setup *setup)
{
    struct text_printer *printer = NEW(struct text_printer);
    printer->setup = *setup;
    printer->code = code_finder_table(setup->finder);
    name_events(printer, &setup->schema->list);
    return printer;
}

void text_printer_destroy(struct text_printer *printer)
{
    for (size_t i = 0; i < PRINTED_STACKS; i++)
        vector_deinit(&printer->printed[i]);
    free(printer->names);
    map_deinit(&printer->snippets);
    arena_deinit(&printer->storage);
    output_deinit(&printer->scratch);
    free(printer);
}

/* The start of a line. */

/* A negative width puts it on the left. */
static void write_id(struct output *output, u32 id, int width)
{
    if (LIKELY((i32)id >= 0 && width > 0))
        output_decimal(output, id, (size_t)width);
    else
        output_format(output, "%*d", width, (i32)id);
}

static void write_time(struct output *output, u64 time, bool in_nanoseconds)
{
    output_decimal(output, time / NS_PER_SECOND, SECONDS_WIDTH);

    /* With a 1 before it, which then becomes the point, the fraction keeps its leading zeros. */
    u64 one_and_fraction = NS_PER_SECOND + time % NS_PER_SECOND;
    size_t point = output->size;
    output_decimal(output, in_nanoseconds ? one_and_fraction : one_and_fraction / NS_PER_US, 0);
    output->bytes[point] = '.';
    output_text(output, ": ");
}

static u64 shown_time(struct text_printer *printer, u64 time)
{
    enum time_origin kind = printer->setup.style->time_origin;
    if (LIKELY(kind == TIME_AS_RECORDED) || !time)
        return time;
    u64 origin = printer->origin ? printer->origin : time;
    printer->origin = kind == TIME_SINCE_LAST_LINE ? time : origin;
    return time - MIN(origin, time);
}

static void write_narrow_comm(struct output *output, const char *comm)
{
    AUTO_FREE char *start = text_format("%.*s", NARROW_COMM_WIDTH, comm);
    output_padded(output, start, NARROW_COMM_WIDTH);
}

/* The letter for the bit of `misc` that each type of record has its own use for. */
static const char *misc_flag(u32 type, u16 misc)
{
    if (!(misc & PERF_RECORD_MISC_MMAP_DATA))
        return "";
    if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
        return "M";
    if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE)
        return misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S";
    return type == PERF_RECORD_COMM ? "E" : "";
}

static void write_misc(struct output *output, u32 type, u16 misc)
{
    static const char *const modes[] = {"", "K", "U", "H", "G", "g", "", ""};
    const char *mode = modes[misc & PERF_RECORD_MISC_CPUMODE_MASK];
    output_format(output, "%s%-*s", mode, MISC_WIDTH - (int)strlen(mode), misc_flag(type, misc));
}

/* What a line says of the record that it is for. */
struct line_source {
    u32 event;
    u32 type;
    u16 misc;
};

/* The task, the CPU and the time. */
static void write_identity(struct text_printer *printer, struct line_source source,
                           const struct sample *sample, const char *comm)
{
    struct output *output = printer->setup.output;
    bool is_narrow = printer->setup.style->is_narrow;
    struct event_style style = printer->setup.events[source.event];
    u64 fields = style.fields;
    if (HAS(COMM)) {
        if (is_narrow)
            write_narrow_comm(output, comm);
        else
            output_padded(output, comm, style.shows_stack ? 0 : COMM_WIDTH);
        output_char(output, ' ');
    }
    if (HAS(PID)) {
        write_id(output, sample->pid, ID_WIDTH);
        output_char(output, HAS(TID) ? '/' : ' ');
    }
    if (HAS(TID)) {
        write_id(output, sample->tid, HAS(PID) ? -ID_WIDTH : ID_WIDTH);
        output_char(output, ' ');
    }
    if (HAS(CPU))
        output_format(output, is_narrow ? "%3d " : "[%03d] ", (i32)sample->cpu);
    if (HAS(MISC))
        write_misc(output, source.type, source.misc);
    if (HAS(TIME))
        write_time(output, shown_time(printer, sample->time), printer->setup.style->shows_nanoseconds);
}

/* Locations. */

static const char *shown_path(const struct script_style *style, struct binary *binary)
{
    if (!style->shows_kernel_path || !binary_is_of_kernel(binary))
        return binary->path;
    binary_load(binary);
    return binary->file ? binary->file->path : binary->path;
}

static void write_offset(struct output *text, u64 offset)
{
    output_text(text, "+0x");
    output_hex(text, offset, 0);
}

/* The offset is from the start of the real function, also for one that was inlined into it. */
static void write_names(const struct text_printer *printer, struct output *text, u64 fields, u32 location,
                        const struct function *function)
{
    const struct code_table *code = printer->code;
    if (HAS(SYM)) {
        const struct symbol *symbol = code_symbol_at(code, location);
        output_char(text, ' ');
        output_escaped(text, symbol ? function->name : "[unknown]");
        if (symbol && HAS(SYMOFF))
            write_offset(text, code_address_at(code, location) - symbol->start);
    }
    if (HAS(DSO)) {
        output_text(text, " (");
        output_escaped(text, shown_path(printer->setup.style, code_binary_at(code, location)));
        if (HAS(DSOFF) && code_location(code, location).binary != UNKNOWN_BINARY)
            write_offset(text, code_address_at(code, location));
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

/* As in perf 6.1: the address in the kernel and in JIT code, and the offset in any file. */
static u64 shown_address(const struct code_table *code, u32 location)
{
    const struct binary *binary = code_binary_at(code, location);
    u64 offset = code_location(code, location).offset;
    const struct jit_part *part = jit_part_at(binary->jit, offset);
    if (part)
        return part->address + (offset - part->offset);
    bool counts_from_mapping = binary_is_of_kernel(binary) && binary->kind != BINARY_KERNEL;
    return offset + (counts_from_mapping ? binary->mapped_start : 0);
}

static void write_frames(const struct text_printer *printer, struct output *text, u64 fields, u32 location)
{
    const struct code_table *code = printer->code;
    struct frame_list frames = code_frames_at(code, location);
    for (u32 i = 0; i < frames.count; i++) {
        struct frame frame = code_frame(code, frames.items[i]);
        const struct function *function = code_function(code, frame.function);
        output_char(text, '\t');
        output_hex(text, shown_address(code, location), ADDRESS_WIDTH);
        bool is_inlined = function->kind == FUNCTION_INLINED;
        write_names(printer, text, is_inlined ? fields & ~BIT(FIELD_DSO) : fields, location, function);
        if (HAS(SRCLINE))
            write_source(code, text, location, frame);
        output_text(text, is_inlined ? " (inlined)\n" : "\n");
    }
}

/* Where in a line a location's text goes. */
enum use { AS_FRAME, AS_PLACE, AS_DATA, USES };

static void make_snippet(struct text_printer *printer, struct snippet *snippet, u64 fields, enum use use,
                         struct location place)
{
    struct output *text = &printer->scratch;
    const struct code_table *code = printer->code;
    u32 location = code_finder_look_up(printer->setup.finder, place);
    text->size = 0;
    if (use == AS_FRAME)
        write_frames(printer, text, fields, location);
    else
        write_names(printer, text, fields, location, code_function_in(code, code_own_frame(code, location)));
    if (use == AS_PLACE && HAS(SRCLINE))
        write_source(code, text, location, code_frame(code, code_own_frame(code, location)));
    *snippet = keep_scratch(printer);
}

/* The fields from FIELD_SYM to FIELD_SRCLINE are all that a location's text depends on. */
static ALWAYS_INLINE u32 snippet_scope(u64 fields, enum use use, struct location place)
{
    enum { NAME_FIELDS = FIELD_SRCLINE - FIELD_SYM + 1 };
    u32 name_fields = (u32)(fields >> FIELD_SYM & (BIT(NAME_FIELDS) - 1));
    u32 scope_and_fields = location_scope(place) << NAME_FIELDS | name_fields;
    return scope_and_fields * USES + use;
}

static ALWAYS_INLINE void write_location(struct text_printer *printer, u64 fields, enum use use,
                                         struct location place)
{
    struct snippet *snippet = map_entry(&printer->snippets, snippet_scope(fields, use, place), place.offset);
    if (UNLIKELY(!snippet->bytes))
        make_snippet(printer, snippet, fields, use, place);
    output_bytes(printer->setup.output, snippet->bytes, snippet->size);
}

/* Stacks. */

static bool hides_unmapped_code(struct text_printer *printer)
{
    u32 location = code_finder_look_up(printer->setup.finder, (struct location){.binary = UNKNOWN_BINARY});
    return !code_frames_at(printer->code, location).count;
}

/* Code without frame pointers yields unmapped addresses without end, which are not worth remembering. */
static ALWAYS_INLINE void write_frame(struct text_printer *printer, u64 fields, struct location place)
{
    if (LIKELY(place.binary != UNKNOWN_BINARY) || HAS(SRCLINE)) {
        write_location(printer, fields, AS_FRAME, place);
        return;
    }
    if (UNLIKELY(printer->code->naming.hidden) && hides_unmapped_code(printer))
        return;
    output_char(printer->setup.output, '\t');
    output_hex(printer->setup.output, place.offset, ADDRESS_WIDTH);
    write_location(printer, fields, AS_DATA, (struct location){.binary = UNKNOWN_BINARY});
    output_char(printer->setup.output, '\n');
}

/* The last stack of the sample's thread; or an empty one, if its text is not at hand or would now differ. */
static struct printed_stack *printed_stack_of(struct text_printer *printer,
                                              const struct stream_sample *sample, u64 fields)
{
    struct printed_stack *printed = &printer->printed[sample->thread->slot % PRINTED_STACKS];
    u64 turn = printer->turn;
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

static bool is_last_function(struct text_printer *printer, struct location place)
{
    u32 location = code_finder_look_up(printer->setup.finder, place);
    struct frame_list frames = code_frames_at(printer->code, location);
    for (u32 i = 0; i < frames.count; i++)
        if (text_list_contains(&printer->setup.style->last_functions,
                               code_function_in(printer->code, frames.items[i])->name))
            return true;
    return false;
}

/* It borrows the addresses of the sample's own. */
static struct stack shown_stack(struct text_printer *printer, const struct stream_sample *sample)
{
    struct stack stack = *sample_stack(sample);
    for (size_t i = 0; printer->setup.style->last_functions.count && i < stack.count; i++) {
        struct stack_address address = stack.items[i];
        if (is_last_function(printer,
                             location_at(sample->tasks, sample->thread, address.mode, address.address)))
            stack.count = i + 1;
    }
    return stack;
}

static void write_stack(struct text_printer *printer, const struct stream_sample *sample, u64 fields)
{
    struct output *output = printer->setup.output;
    const struct stack shown = shown_stack(printer, sample);
    const struct stack *stack = &shown;
    struct printed_stack *printed = printed_stack_of(printer, sample, fields);
    size_t shared = count_shared_frames(printed, stack);
    vector_reserve(printed, stack->count);

    /* A new frame's `length` holds where its lines start, until the end of the stack is known. */
    struct mapping_cache cache = {0};
    for (size_t i = 0; i < stack->count - shared; i++) {
        struct stack_address address = stack->items[i];
        printed->items[stack->count - 1 - i] = (struct printed_frame){address, output->size};
        write_frame(printer, fields,
                    location_near(&cache, sample->tasks, sample->thread, address.mode, address.address));
    }
    if (shared)
        repeat_text(output, printed->end, printed->items[shared - 1].length);
    for (size_t depth = shared; depth < stack->count; depth++)
        printed->items[depth].length = output->size - printed->items[depth].length;
    printed->count = stack->count;
    printed->end = output->size;
}

/* Whole lines. */

static void write_trace(struct text_printer *printer, u32 event, struct span raw)
{
    u64 tracepoint = printer->setup.schema->list.events.items[event].attr.config;
    struct output *text = &printer->scratch;
    text->size = 0;
    if (!tracepoints_print(printer->setup.tracepoints, tracepoint, raw, text))
        output_format(text, "[%zu bytes with no format]", raw.size);
    output_char(text, '\0');
    output_escaped(printer->setup.output, text_trim(text->bytes));
}

/* Only the addresses of software events, such as faults, are named. */
static void write_data_address(struct text_printer *printer, const struct stream_sample *sample, u64 fields)
{
    const struct perf_event_attr *attr = &printer->setup.schema->list.events.items[sample->event].attr;
    u64 address = sample->data->address;
    output_hex(printer->setup.output, address, ADDRESS_WIDTH);
    if (attr->type == PERF_TYPE_SOFTWARE && !event_is_clock(attr))
        write_location(printer, fields, AS_DATA,
                       location_at(sample->tasks, sample->thread, PERF_RECORD_MISC_USER, address));
}

static void write_data_source(struct output *output, u64 source)
{
    output_hex(output, source, ADDRESS_WIDTH);
    output_format(output, " |OP %s|LVL ", source_operation_name(source));
    source_write_level(source, output);
    output_text(output, "|SNP ");
    source_write_snoop(source, output);
    output_text(output, "|TLB ");
    source_write_tlb(source, output);
    output_format(output, "|LCK %s|BLK  ", source_lock_name(source));
    source_write_blocking(source, output);
}

static void write_access(struct output *output, const struct sample *sample, u64 fields)
{
    if (HAS(DATA_SRC))
        write_data_source(output, sample->tail.data_source);
    if (HAS(WEIGHT))
        output_decimal(output, sample_latencies(sample).access, LATENCY_WIDTH);
    if (HAS(INS_LAT))
        output_decimal(output, sample_latencies(sample).instruction, LATENCY_WIDTH);
    if (HAS(RETIRE_LAT))
        output_decimal(output, sample_latencies(sample).retirement, LATENCY_WIDTH);
}

static void write_pages(struct output *output, const struct sample_tail *tail, u64 fields)
{
    if (HAS(PHYS_ADDR))
        output_hex(output, tail->physical_address, ADDRESS_WIDTH);
    if (HAS(DATA_PAGE_SIZE)) {
        output_char(output, ' ');
        page_size_write(tail->data_page_size, output);
    }
    if (HAS(CODE_PAGE_SIZE)) {
        output_char(output, ' ');
        page_size_write(tail->code_page_size, output);
    }
}

static void write_charge(struct text_printer *printer, const struct stream_sample *sample,
                         struct charge charge)
{
    const struct sample *data = sample->data;
    struct output *output = printer->setup.output;
    u64 fields = printer->setup.events[sample->event].fields;
    struct line_source source = {sample->event, PERF_RECORD_SAMPLE, (u16)data->cpu_mode};
    write_identity(printer, source, data, tasks_name_of(sample->tasks, sample->thread));
    if (HAS(PERIOD)) {
        output_decimal(output, charge.period, PERIOD_WIDTH);
        output_char(output, ' ');
    }
    if (HAS(EVENT))
        output_bytes(output, printer->names[charge.event].bytes, printer->names[charge.event].size);
    if (HAS(TRACE))
        write_trace(printer, sample->event, data->tail.raw);
    if (HAS(ADDR))
        write_data_address(printer, sample, fields);
    write_access(output, data, fields);
    if (printer->setup.events[sample->event].shows_stack) {
        output_char(output, '\n');
        write_stack(printer, sample, fields);
    } else if (HAS(IP)) {
        output_char(output, ' ');
        output_hex(output, data->ip, ADDRESS_WIDTH);
        write_location(printer, fields, AS_PLACE, sample_location(sample));
    }
    if (HAS(IREGS))
        script_write_registers(&data->tail.interrupt_registers, printer->setup.architecture, output);
    if (HAS(UREGS))
        script_write_registers(&data->tail.user_registers, printer->setup.architecture, output);
    if (HAS(BRSTACK) || HAS(BRSTACKSYM) || HAS(BRSTACKOFF))
        script_write_branches(&printer->setup, sample, fields);
    write_pages(output, &data->tail, fields);
    output_char(output, '\n');
}

static void write_charge_to_its_file(struct text_printer *printer, const struct stream_sample *sample,
                                     struct charge charge)
{
    struct output *output = printer->setup.output;
    size_t start = output->size;
    write_charge(printer, sample, charge);
    event_files_write(printer->setup.event_files, charge.event, output->bytes + start, output->size - start);
    output->size = start;
    /* The text of its stack is gone, so the next cannot be copied from it. */
    printer->printed[sample->thread->slot % PRINTED_STACKS].count = 0;
}

void text_printer_write_sample(struct text_printer *printer, const struct stream_sample *sample, u64 turn)
{
    printer->turn = turn;
    for (size_t i = 0; i < sample->charge_count; i++) {
        if (!charge_counts(sample, sample->charges[i]))
            continue;
        if (UNLIKELY(printer->setup.event_files))
            write_charge_to_its_file(printer, sample, sample->charges[i]);
        else
            write_charge(printer, sample, sample->charges[i]);
    }
}

void text_printer_write_record(struct text_printer *printer, const struct side_band_line *line)
{
    struct output *output = printer->setup.output;
    write_identity(printer, (struct line_source){line->event, line->type, line->misc}, &line->identity,
                   line->comm);
    output_format(output, "PERF_RECORD_%s", record_type_name(line->type));
    if (line->type == PERF_RECORD_NAMESPACES)
        output_text(output, line->description);
    else
        output_escaped(output, line->description);
    output_char(output, '\n');
}
