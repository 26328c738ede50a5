/* Puts Python's functions into a stack in place of the eval loop that ran them. It reads the memory of the
 * process, so it is only for samples that have just been taken. */
#include "replay/stacks/stack.h"
#include "replay/stages/introduction.h"
#include "runtimes/python/reader.h"
#include "symbols/interpreted.h"

#include <errno.h>

struct interpreters {
    struct stage_context context;
    struct python_reader reader;
    struct process_memory memory;
    struct stack mixed; /* of the sample at hand */
};

static void *create(const struct stage_context *context)
{
    if (!context->settings->reads_interpreters ||
        !(schema_sample_fields(context->schema) & PERF_SAMPLE_STACK_USER))
        return NULL;
    struct interpreters *stage = NEW(struct interpreters);
    stage->context = *context;
    stage->reader.architecture = architecture_named(NULL);
    return stage;
}

static void destroy(void *state)
{
    struct interpreters *stage = state;
    python_reader_deinit(&stage->reader);
    process_memory_deinit(&stage->memory);
    vector_deinit(&stage->mixed);
    free(stage);
}

static struct error *add_python_frames(struct interpreters *stage, const struct stream_sample *sample)
{
    FOR_EACH (frame, &stage->reader.frames) {
        /* From 3.13 on, a frame of the interpreter's own stands before each __init__. */
        if (text_equal(string_table_text(&stage->reader.codes.names, frame->function),
                       "py::__init__:__init__"))
            continue;
        TRY(introduce_function(&stage->context, sample, frame->function,
                               string_table_text(&stage->reader.codes.names, frame->function)));
        u64 address = interpreted_function_start(frame->function) + interpreted_offset_of_line(frame->line);
        vector_push(&stage->mixed, (struct stack_address){address, PERF_RECORD_MISC_USER});
    }
    return NULL;
}

static void explain_unknown_build(const struct binary *binary, struct notes *notes)
{
    u32 version = binary->cpython.version;
    AUTO_FREE char *known_as = version
                                   ? text_format("this build of CPython %u.%u", version >> 8, version & 0xff)
                                   : text_copy("a CPython before 3.11");
    notes_add(notes, NOTE_UNKNOWN_RUNTIME,
              "%s is %s, whose frames cohort cannot read; it knows the usual 64-bit builds of " KNOWN_PYTHONS
              ".",
              binary->path, known_as);
}

static void explain_refusal(int errnum, struct notes *notes)
{
    if (errnum == EPERM)
        notes_add(notes, NOTE_RUNTIME_NOT_READ,
                  "Python's frames are read from the process's memory, which needs permission to ptrace it. "
                  "Let cohort start "
                  "the program, or run cohort as root or with CAP_SYS_PTRACE.");
    else if (errnum && errnum != ESRCH)
        notes_add(notes, NOTE_RUNTIME_NOT_READ,
                  "Python's frames cannot be read from its memory: process_vm_readv: %s.", strerror(errnum));
}

/* The last of a stack that was cut may be only partly in the copy. */
static const struct eval_call *outermost_call(const struct unwinding *unwinding)
{
    const struct eval_call *last = vector_last(&unwinding->eval_calls);
    return unwinding->eval_calls.count > 1 && last->depth + 1 == unwinding->count ? last - 1 : last;
}

static enum python_reading read_call(struct interpreters *stage, const struct stream_sample *sample,
                                     const struct unwinding *unwinding, const struct eval_call *eval)
{
    u64 address = unwinding->items[eval->depth];
    struct location location = location_at(sample->tasks, sample->thread, PERF_RECORD_MISC_USER, address);
    struct binary *binary = sample->tasks->binaries->items[location.binary];
    const struct python_layout *layout = python_layout_of(&binary->cpython);
    if (!layout) {
        explain_unknown_build(binary, stage->context.notes);
        return PYTHON_IDLE;
    }
    u64 load_bias = address - binary_address_of(binary, location.offset);
    bool is_outermost = eval == outermost_call(unwinding);
    struct python_call call = {.process = {layout, binary->cpython.code_type + load_bias, &stage->memory},
                               .binary = binary->id,
                               .eval = eval,
                               .outer = is_outermost ? NULL : eval + 1,
                               .goes_on_to_root = is_outermost && unwinding->end != STACK_WHOLE};
    return python_reader_read(&stage->reader, &call);
}

static void keep_native_frames(struct interpreters *stage, const struct stack *native, size_t from, size_t to)
{
    for (size_t i = from; i < MIN(to, native->count); i++)
        vector_push(&stage->mixed, native->items[i]);
}

static struct error *mix(struct interpreters *stage, const struct stream_sample *sample,
                         const struct stack *native)
{
    const struct unwinding *unwinding = native->unwinding;
    stage->mixed.count = 0;
    stage->mixed.end = native->end;
    process_memory_begin(&stage->memory, sample->data->pid);
    stage->reader.frames.count = 0;
    size_t next = 0;
    FOR_EACH (eval, &unwinding->eval_calls) {
        size_t place = native->unwinding_start + eval->depth;
        if (place >= native->count || eval > outermost_call(unwinding))
            break;
        keep_native_frames(stage, native, next, place);
        next = place;
        enum python_reading reading = read_call(stage, sample, unwinding, eval);
        if (reading == PYTHON_CHECKED || reading == PYTHON_APPROXIMATE) {
            TRY(add_python_frames(stage, sample));
            next += eval->trampoline ? 2 : 1;
        }
        if (reading == PYTHON_NOT_READ) {
            vector_push(&stage->mixed, native->items[next++]);
            TRY(add_python_frames(stage, sample));
            stage->mixed.end = STACK_NOT_READ;
        }
        if (reading == PYTHON_APPROXIMATE && stage->mixed.end != STACK_NOT_READ)
            stage->mixed.end = STACK_APPROXIMATE;
    }
    /* Where Python's frames have gone on past a cut, the last few native ones would stand in the wrong place.
     */
    if (unwinding->end == STACK_WHOLE || !stage->reader.frames.count)
        keep_native_frames(stage, native, next, native->count);
    explain_refusal(stage->memory.errnum, stage->context.notes);
    return NULL;
}

static struct error *take_sample(void *state, const struct stream_sample *sample)
{
    struct interpreters *stage = state;
    const struct stack *native = sample_stack(sample);
    if (!native->unwinding || !native->unwinding->eval_calls.count)
        return consumer_take(stage->context.next, sample);
    TRY(mix(stage, sample, native));
    stack_reader_replace(sample->stack_reader, &stage->mixed);

    /* The eval loop's own time is that of the function which it runs. */
    struct sample data = *sample->data;
    struct stream_sample mixed = *sample;
    mixed.data = &data;
    if (stage->mixed.count && address_is_interpreted(stage->mixed.items[0].address))
        data.ip = stage->mixed.items[0].address;
    return consumer_take(stage->context.next, &mixed);
}

const struct stage interpreters_stage = {
    .create = create,
    .destroy = destroy,
    .take_sample = take_sample,
};
