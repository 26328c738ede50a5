/* Guides the unwinder through a JVM's code, and puts the methods into the stack in place of that code. It
 * reads the memory of the process, so it is only for samples that have just been taken. */
#include "base/clock.h"
#include "replay/stacks/stack.h"
#include "replay/stages/introduction.h"
#include "runtimes/java/walker.h"
#include "symbols/interpreted.h"

#include <errno.h>

/* Python's functions have the numbers below, in case one process has both. */
enum { FIRST_NUMBER = 1 << 23 };

/* What is known of a process that has run JIT code. */
struct jvm {
    u32 sought_version; /* of the process, when it was last found to have no JVM */
    u64 started_at;
    struct mapping library; /* empty if it has none */
    enum { LAYOUT_UNREAD, LAYOUT_KNOWN, LAYOUT_UNKNOWN } state;
    u64 used_at;
    struct java_layout *layout;
    struct java_code_cache cache;
};

struct java_stage {
    struct stage_context context;
    MAP(struct jvm) jvms; /* by pid */
    u64 swept_at;
    struct string_table names;
    struct process_memory memory;
    struct java_walker walker;
    struct unwind_guide guide;

    const struct stream_sample *sample; /* this and the rest are of the sample at hand */
    bool has_sought_jvm;
    struct stack mixed;
};

static void forget_jvm(struct jvm *jvm)
{
    java_code_cache_deinit(&jvm->cache);
    free(jvm->layout);
    *jvm = (struct jvm){0};
}

/* Those that have not been sampled for long have mostly ended. */
static void sweep_jvms(struct java_stage *stage, u64 now)
{
    const u64 longest_idleness = 30 * NS_PER_SECOND;
    if (now - stage->swept_at < longest_idleness)
        return;
    stage->swept_at = now;
    FOR_EACH (jvm, &stage->jvms)
        if (now - jvm->used_at > longest_idleness)
            forget_jvm(jvm);
}

/* Says whether the process has one. */
static bool find_library(struct jvm *jvm, const struct stream_sample *sample)
{
    const struct process *process = sample->thread->process;
    if (jvm->started_at != process->jit.started_at)
        forget_jvm(jvm);
    jvm->started_at = process->jit.started_at;
    if (jvm->library.end || jvm->sought_version == process->version)
        return jvm->library.end;
    jvm->sought_version = process->version;
    FOR_EACH_MAPPING (mapping, &process->space) {
        const struct binary *binary = sample->tasks->binaries->items[mapping->binary];
        if (binary->runtime == RUNTIME_JVM && mapping->is_code_of_file)
            jvm->library = *mapping;
    }
    return jvm->library.end;
}

static void explain_failure(const struct jvm *jvm, const struct binary *library, int errnum,
                            struct notes *notes)
{
    if (errnum == EPERM)
        notes_add(notes, NOTE_RUNTIME_NOT_READ,
                  "Java's methods are named from the JVM's memory, which needs permission to ptrace it. Let "
                  "cohort start the program, or run cohort as root or with CAP_SYS_PTRACE.");
    else if (errnum && errnum != ESRCH)
        notes_add(notes, NOTE_RUNTIME_NOT_READ, "Java's methods cannot be read from the JVM's memory: %s.",
                  strerror(errnum));
    else if (!errnum && jvm->layout->major_version)
        notes_add(
            notes, NOTE_UNKNOWN_RUNTIME,
            "%s is from Java %u, whose methods cohort cannot read; it knows 64-bit HotSpot from %d to 25.",
            library->path, jvm->layout->major_version, OLDEST_JAVA);
    else if (!errnum)
        notes_add(notes, NOTE_UNKNOWN_RUNTIME,
                  "%s is not a 64-bit HotSpot JVM, so cohort cannot read its methods.", library->path);
}

static void read_layout(struct java_stage *stage, struct jvm *jvm)
{
    struct binary *library = stage->sample->tasks->binaries->items[jvm->library.binary];
    u64 load_bias = jvm->library.start - binary_address_of(library, jvm->library.offset);
    jvm->layout = NEW(struct java_layout);
    jvm->cache.methods.names = &stage->names;
    bool is_known = java_layout_read(jvm->layout, library, load_bias, &stage->memory);
    jvm->state = is_known ? LAYOUT_KNOWN : LAYOUT_UNKNOWN;
    if (!is_known)
        explain_failure(jvm, library, stage->memory.errnum, stage->context.notes);
    process_memory_begin(&stage->memory, stage->memory.pid);
}

/* Gives the walker the JVM of the sample's process, if it has one that can be read. */
static void seek_jvm(struct java_stage *stage)
{
    u32 pid = stage->sample->data->pid;
    u64 now = monotonic_ns();
    sweep_jvms(stage, now);
    struct jvm *jvm = map_entry(&stage->jvms, 0, pid);
    if (!find_library(jvm, stage->sample))
        return;
    jvm->used_at = now;
    process_memory_begin(&stage->memory, pid);
    if (jvm->state == LAYOUT_UNREAD)
        read_layout(stage, jvm);
    if (jvm->state != LAYOUT_KNOWN)
        return;
    stage->walker.java = (struct java_process){jvm->layout, &stage->memory, now};
    stage->walker.cache = &jvm->cache;
}

static bool guide_step(void *context, struct unwind_state *state, size_t depth, u64 address,
                       bool was_interrupted)
{
    struct java_stage *stage = context;
    if (!stage->has_sought_jvm)
        seek_jvm(stage);
    stage->has_sought_jvm = true;
    return stage->walker.cache && java_walker_step(&stage->walker, state, depth, address, was_interrupted);
}

static void *create(const struct stage_context *context)
{
    if (!context->settings->reads_interpreters ||
        !(schema_sample_fields(context->schema) & PERF_SAMPLE_STACK_USER))
        return NULL;
    struct java_stage *stage = NEW(struct java_stage);
    stage->context = *context;
    stage->walker.architecture = architecture_named(NULL);
    stage->guide = (struct unwind_guide){stage, guide_step};
    return stage;
}

static void destroy(void *state)
{
    struct java_stage *stage = state;
    FOR_EACH (jvm, &stage->jvms)
        forget_jvm(jvm);
    map_deinit(&stage->jvms);
    string_table_deinit(&stage->names);
    process_memory_deinit(&stage->memory);
    java_walker_deinit(&stage->walker);
    vector_deinit(&stage->mixed);
    free(stage);
}

static struct error *add_methods(struct java_stage *stage, const struct java_call *call)
{
    for (size_t i = 0; i < call->frame_count; i++) {
        struct java_frame frame = stage->walker.frames.items[call->first_frame + i];
        u32 number = FIRST_NUMBER + frame.function;
        TRY(introduce_function(&stage->context, stage->sample, number,
                               string_table_text(&stage->names, frame.function)));
        u64 address = interpreted_function_start(number) + interpreted_offset_of_line(frame.line);
        vector_push(&stage->mixed, (struct stack_address){address, PERF_RECORD_MISC_USER});
    }
    return NULL;
}

static struct error *mix(struct java_stage *stage, const struct stack *native)
{
    stage->mixed.count = 0;
    stage->mixed.end = native->end;
    size_t next_call = 0;
    for (size_t i = 0; i < native->count; i++) {
        const struct java_call *call = &stage->walker.calls.items[next_call];
        if (next_call < stage->walker.calls.count && native->unwinding_start + call->depth == i) {
            TRY(add_methods(stage, call));
            next_call++;
        } else {
            vector_push(&stage->mixed, native->items[i]);
        }
    }
    return NULL;
}

static struct error *take_sample(void *state, const struct stream_sample *sample)
{
    struct java_stage *stage = state;
    stage->sample = sample;
    stage->has_sought_jvm = false;
    stage->walker.cache = NULL;
    stage->walker.calls.count = 0;
    stage->walker.frames.count = 0;
    sample->stack_reader->guide = &stage->guide;
    const struct stack *native = sample_stack(sample);
    if (!stage->walker.calls.count)
        return consumer_take(stage->context.next, sample);
    TRY(mix(stage, native));
    stack_reader_replace(sample->stack_reader, &stage->mixed);

    struct sample data = *sample->data;
    struct stream_sample mixed = *sample;
    mixed.data = &data;
    if (address_is_interpreted(stage->mixed.items[0].address))
        data.ip = stage->mixed.items[0].address;
    return consumer_take(stage->context.next, &mixed);
}

const struct stage java_stage = {
    .create = create,
    .destroy = destroy,
    .take_sample = take_sample,
};
