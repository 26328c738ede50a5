#include "runtimes/python/reader.h"

#include "runtimes/python/clues.h"
#include "runtimes/python/frame.h"

enum { MOST_FRAMES = 2048 };

struct eval_habits {
    struct habit frame;
    struct habit instruction;
    u64 calls; /* that have been read */
};

void python_reader_deinit(struct python_reader *reader)
{
    python_codes_deinit(&reader->codes);
    map_deinit(&reader->habits);
    map_deinit(&reader->trampolines);
    call_history_deinit(&reader->history);
    vector_deinit(&reader->frames);
}

/* The reading of one call. */
struct reading {
    struct python_reader *reader;
    const struct python_call *call;
    struct eval_habits *habits;
    struct clues clues;
};

static bool frame_at(const struct reading *reading, u64 address, struct interpreter_frame *frame)
{
    return interpreter_frame_at(&reading->reader->codes, &reading->call->process, address, frame);
}

/* What the sample says */

static u64 usual_frame_address(const struct reading *reading)
{
    const struct habit *habit = &reading->habits->frame;
    return habit->place_count ? reading->clues.words[habit->order[0]] : 0;
}

static bool clues_point_into(const struct clues *clues, const struct python_code *code)
{
    for (size_t place = 0; place < CLUE_PLACES; place++)
        if (python_code_holds(code, clues->words[place]))
            return true;
    return false;
}

/* Many places hold a frame or an instruction that is left over from earlier work, but only the true ones hold
 * one every time. */
static void learn_places(struct reading *reading)
{
    struct interpreter_frame frame;
    for (size_t place = 0; place < CLUE_PLACES; place++)
        if (frame_at(reading, reading->clues.words[place], &frame) &&
            clues_point_into(&reading->clues, &frame.code))
            habit_count(&reading->habits->frame, place);
    if (!frame_at(reading, usual_frame_address(reading), &frame))
        return;
    for (size_t place = 0; place < CLUE_PLACES; place++)
        if (python_code_holds(&frame.code, reading->clues.words[place]))
            habit_count(&reading->habits->instruction, place);
}

/* Whether the usual place still has what the outer call left in it. */
static bool is_inherited(const struct reading *reading, const struct habit *habit)
{
    if (!reading->call->outer || !habit->place_count)
        return false;
    struct clues outer;
    clues_init(&outer, reading->reader->architecture, reading->call->outer);
    return outer.words[habit->order[0]] == reading->clues.words[habit->order[0]];
}

enum certainty { CODE_IS_CERTAIN, CODE_IS_LIKELY, CODE_IS_UNKNOWN };

/* While the eval loop enters or leaves a function, it has no use for an instruction and may keep none. */
static enum certainty find_running_code(const struct reading *reading, struct python_code *code)
{
    const struct habit *habit = &reading->habits->instruction;
    u64 instruction = habit->place_count ? reading->clues.words[habit->order[0]] : 0;
    struct interpreter_frame frame;
    bool has_frame = frame_at(reading, usual_frame_address(reading), &frame);
    if (has_frame && is_inherited(reading, habit))
        instruction = 0;
    bool is_in_frame = has_frame && python_code_holds(&frame.code, instruction);
    if (!is_in_frame &&
        python_code_around(&reading->reader->codes, &reading->call->process, instruction, code))
        return CODE_IS_CERTAIN;
    if (!has_frame)
        return CODE_IS_UNKNOWN;
    *code = frame.code;
    return clues_point_into(&reading->clues, code) ? CODE_IS_CERTAIN : CODE_IS_LIKELY;
}

static bool is_next_instruction(const struct python_code *code, u64 word)
{
    return python_code_holds(code, word) && word != code->bytecode.start;
}

/* The eval loop points past the instruction that it runs. It may also keep the start of the bytecode, and on
 * the stack, instructions that it has left behind. So a register is believed first. Of the stack's words, one
 * that is often reused for other values is less likely to be stale than one that always has an instruction.
 */
static u64 find_next_instruction(const struct reading *reading, const struct python_code *code)
{
    const struct habit *habit = &reading->habits->instruction;
    const u64 *words = reading->clues.words;
    for (size_t i = 0; i < habit->place_count; i++)
        if (habit->order[i] < REGISTER_COUNT && is_next_instruction(code, words[habit->order[i]]))
            return words[habit->order[i]];
    for (size_t i = habit_usual_places(habit); i--;)
        if (is_next_instruction(code, words[habit->order[i]]))
            return words[habit->order[i]];
    return 0;
}

static u32 find_running_line(const struct reading *reading, const struct python_code *code)
{
    u64 next = find_next_instruction(reading, code);
    return next ? python_code_line(&reading->reader->codes, code, next - CODE_UNIT) : code->first_line;
}

/* Before it has set itself up, and after it has finished, the eval loop has the registers of its caller. */
static bool has_own_frame(const struct reading *reading)
{
    const struct eval_call *eval = reading->call->eval;
    const struct architecture *architecture = reading->reader->architecture;
    enum { LEAST_FRAME_SIZE = 128 };
    if (eval->frame_end && eval->frame_end - eval->state.registers[architecture->sp] < LEAST_FRAME_SIZE)
        return false;
    return !is_inherited(reading, &reading->habits->frame);
}

/* What the memory says */

enum link { LINK_TO_CALLER, LINK_TO_C, LINK_BROKEN };

static bool is_in_c_frame(const struct reading *reading, u64 address)
{
    const struct eval_call *eval = reading->call->eval;
    u64 start = eval->state.registers[reading->reader->architecture->sp];
    enum { LARGEST_FRAME = 4096 };
    return start <= address && address < (eval->frame_end ? eval->frame_end : start + LARGEST_FRAME);
}

/* A frame that has returned still points at its caller's place, where another function may be by now. */
static bool is_believable_call(const struct reading *reading, const struct interpreter_frame *frame,
                               const struct interpreter_frame *caller)
{
    struct call_history *history = &reading->reader->history;
    bool has_rival = call_history_add_occupant(history, caller->code.function, caller->address,
                                               (u32)caller->code.frame_size);
    if (interpreter_frame_has_returned(&reading->call->process, frame))
        return !has_rival || call_history_has_call(history, frame->code.function, caller->code.function);
    call_history_add_call(history, frame->code.function, caller->code.function);
    return true;
}

static enum link follow(const struct reading *reading, const struct interpreter_frame *frame,
                        struct interpreter_frame *caller)
{
    if (frame->is_entry || is_in_c_frame(reading, frame->previous))
        return LINK_TO_C;
    if (!frame_at(reading, frame->previous, caller))
        return LINK_BROKEN;
    bool fits = !frame->is_on_data_stack || interpreter_frame_is_followed_at(caller, frame->address);
    return fits && is_believable_call(reading, frame, caller) ? LINK_TO_CALLER : LINK_BROKEN;
}

static struct python_frame shown_as(const struct reading *reading, const struct interpreter_frame *frame)
{
    u32 line = python_code_line(&reading->reader->codes, &frame->code, frame->instruction);
    return (struct python_frame){frame->code.function, line, frame->address};
}

/* Adds the callers of a frame as far as C, and says whether it got there. If not, it adds none. */
static bool add_callers(const struct reading *reading, struct interpreter_frame frame)
{
    struct python_frames *frames = &reading->reader->frames;
    size_t count = frames->count;
    struct interpreter_frame caller;
    enum link link;
    while ((link = follow(reading, &frame, &caller)) == LINK_TO_CALLER && frames->count < MOST_FRAMES) {
        vector_push(frames, shown_as(reading, &caller));
        frame = caller;
    }
    if (link == LINK_BROKEN)
        frames->count = count;
    return link != LINK_BROKEN;
}

static bool add_frame_and_callers(const struct reading *reading, const struct interpreter_frame *frame)
{
    struct python_frames *frames = &reading->reader->frames;
    vector_push(frames, shown_as(reading, frame));
    if (add_callers(reading, *frame))
        return true;
    frames->count--;
    return false;
}

static bool add_frames_below(const struct reading *reading, u64 address)
{
    struct interpreter_frame below;
    return interpreter_frame_below(&reading->reader->codes, &reading->call->process, address, &below) &&
           add_frame_and_callers(reading, &below);
}

/* Beyond a native stack that was cut, the frames of the outer calls are too old to have changed. */
static void add_frames_of_outer_calls(const struct reading *reading)
{
    const struct python_process *process = &reading->call->process;
    struct python_frames *frames = &reading->reader->frames;
    u64 address = vector_last(frames)->address;
    for (size_t steps = 0; address && steps < MOST_FRAMES && frames->count < MOST_FRAMES; steps++) {
        address = process_memory_word(process->memory, address + process->layout->frame.previous);
        struct interpreter_frame frame;
        if (frame_at(reading, address, &frame))
            vector_push(frames, shown_as(reading, &frame));
    }
}

/* What earlier samples said */

/* The frame that now ends where the last one began will do, if it is known to make such a call. */
static bool add_caller_that_fits(const struct reading *reading)
{
    struct python_reader *reader = reading->reader;
    struct python_frame last = *vector_last(&reader->frames);
    struct interpreter_frame caller;
    return interpreter_frame_below(&reader->codes, &reading->call->process, last.address, &caller) &&
           caller.address + caller.code.frame_size == last.address &&
           call_history_has_call(&reader->history, last.function, caller.code.function) &&
           add_frame_and_callers(reading, &caller);
}

/* Takes the callers that the innermost function has had before, until they meet frames that are still there.
 */
static void add_likely_callers(const struct reading *reading)
{
    enum { MOST_REMEMBERED = 64 };
    struct python_reader *reader = reading->reader;
    while (reader->frames.count < MOST_REMEMBERED) {
        struct python_frame last = *vector_last(&reader->frames);
        const struct python_frame *known = call_history_caller(&reader->history, last.function, last.address);
        if (!known && add_frames_below(reading, last.address))
            return;
        if (!known)
            known = call_history_caller(&reader->history, last.function, 0);
        if (!known || !known->address)
            return;
        vector_push(&reader->frames, *known);
        if (add_caller_that_fits(reading))
            return;
    }
}

/* All of it together */

static bool add_checked_callers(const struct reading *reading, const struct python_code *code)
{
    struct python_reader *reader = reading->reader;
    u64 address = reader->frames.items[0].address;
    struct interpreter_frame frame;
    if (frame_at(reading, address, &frame) && frame.code.address == code->address &&
        add_callers(reading, frame)) {
        call_history_add_stack(&reader->history, reader->frames.items, reader->frames.count);
        return true;
    }
    if (add_caller_that_fits(reading))
        return true;
    /* A function that C has called before with its frame at this very address needs no caller. */
    const struct python_frame *known = call_history_caller(&reader->history, code->function, address);
    return known && !known->address;
}

/* For a moment in each call and return, the eval loop has the frame of one function and the instruction of
 * the other. This gives the frame that goes with the instruction. */
static u64 frame_address_of(const struct reading *reading, const struct python_code *code)
{
    struct python_reader *reader = reading->reader;
    u64 address = usual_frame_address(reading);
    struct interpreter_frame frame;
    bool has_frame = frame_at(reading, address, &frame);
    if ((has_frame && frame.code.address == code->address) ||
        call_history_caller(&reader->history, code->function, address))
        return address;
    if (has_frame && call_history_has_call(&reader->history, code->function, frame.code.function))
        return address + frame.code.frame_size;
    u64 before = address - code->frame_size;
    return frame_at(reading, before, &frame) && frame.code.address == code->address ? before : address;
}

static enum python_reading read_plain_call(const struct reading *reading)
{
    if (!has_own_frame(reading))
        return PYTHON_IDLE;
    struct python_code code;
    enum certainty certainty = find_running_code(reading, &code);
    if (certainty == CODE_IS_UNKNOWN) {
        add_frames_below(reading, usual_frame_address(reading));
        return PYTHON_NOT_READ;
    }
    vector_push(&reading->reader->frames,
                (struct python_frame){code.function, find_running_line(reading, &code),
                                      frame_address_of(reading, &code)});
    if (add_checked_callers(reading, &code))
        return certainty == CODE_IS_CERTAIN ? PYTHON_CHECKED : PYTHON_APPROXIMATE;
    add_likely_callers(reading);
    return PYTHON_APPROXIMATE;
}

/* What was found for a trampoline serves even when its process has gone. */
static bool find_code_of_trampoline(const struct reading *reading, struct python_code *code)
{
    enum { MOST_TRAMPOLINES = 1 << 18 };
    struct python_reader *reader = reading->reader;
    const struct python_process *process = &reading->call->process;
    u64 trampoline = reading->call->eval->trampoline;
    const struct python_code *known = map_find(&reader->trampolines, process->memory->pid, trampoline);
    if (known && (python_code_has_trampoline(process, known, trampoline) || process->memory->errnum)) {
        *code = *known;
        return true;
    }
    if (find_running_code(reading, code) == CODE_IS_UNKNOWN ||
        !python_code_has_trampoline(process, code, trampoline))
        return false;
    if (reader->trampolines.count == MOST_TRAMPOLINES)
        map_deinit(&reader->trampolines);
    *map_entry(&reader->trampolines, process->memory->pid, trampoline) = *code;
    return true;
}

/* CPython 3.13 runs an __init__ in its caller's eval loop, even where each function has a trampoline. */
static bool add_calls_within_trampoline(const struct reading *reading)
{
    const struct python_process *process = &reading->call->process;
    u64 trampoline = reading->call->eval->trampoline;
    struct interpreter_frame frame;
    if (!frame_at(reading, usual_frame_address(reading), &frame) || is_in_c_frame(reading, frame.previous))
        return false;
    struct python_frames *frames = &reading->reader->frames;
    if (read_plain_call(reading) == PYTHON_CHECKED &&
        frame_at(reading, vector_last(frames)->address, &frame) &&
        python_code_has_trampoline(process, &frame.code, trampoline))
        return true;
    frames->count = 0;
    return false;
}

static enum python_reading read_call_of_trampoline(const struct reading *reading)
{
    if (add_calls_within_trampoline(reading))
        return PYTHON_CHECKED;
    struct python_code code;
    if (!find_code_of_trampoline(reading, &code))
        return PYTHON_IDLE;
    vector_push(&reading->reader->frames,
                (struct python_frame){code.function, find_running_line(reading, &code),
                                      usual_frame_address(reading)});
    return PYTHON_CHECKED;
}

enum python_reading python_reader_read(struct python_reader *reader, const struct python_call *call)
{
    enum { CALLS_TO_LEARN_FROM = 256, LATER_ONE_IN = 13 };
    struct reading reading = {
        .reader = reader, .call = call, .habits = map_entry(&reader->habits, 0, call->binary)};
    clues_init(&reading.clues, reader->architecture, call->eval);
    u64 calls = reading.habits->calls++;
    if (calls < CALLS_TO_LEARN_FROM || calls % LATER_ONE_IN == 0)
        learn_places(&reading);

    reader->frames.count = 0;
    enum python_reading result =
        call->eval->trampoline ? read_call_of_trampoline(&reading) : read_plain_call(&reading);
    if (call->goes_on_to_root && reader->frames.count)
        add_frames_of_outer_calls(&reading);
    return result;
}
