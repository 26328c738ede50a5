/* The Python functions that one call of CPython's eval loop was running when a sample was taken.
 *
 * The interpreter's frames are read from its memory a moment after the sample, by when they may have changed.
 * But the sample has the eval loop's own registers and locals, which point at the innermost frame and at its
 * next instruction. The instruction identifies the function and the line. Its callers are believed if
 * each frame lies where its caller's ends, and none that has returned is likely to have had another caller.
 * Otherwise they are approximate. Not for use by two threads. */
#pragma once

#include "runtimes/python/code.h"
#include "runtimes/python/history.h"
#include "unwind/unwinder.h"

struct python_frames {
    VECTOR_OF(struct python_frame); /* innermost first */
};

enum python_reading {
    PYTHON_CHECKED,
    PYTHON_APPROXIMATE,
    PYTHON_IDLE,     /* the call was running no function yet, or no longer; or its trampoline is to name it */
    PYTHON_NOT_READ, /* the innermost function is missing, and any frames are its likely callers */
};

/* Zero, with an architecture, is ready for use. */
struct python_reader {
    const struct architecture *architecture;
    struct python_codes codes;
    MAP(struct eval_habits) habits;      /* by binary */
    MAP(struct python_code) trampolines; /* by pid and address */
    struct call_history history;
    struct python_frames frames; /* of the last call that was read */
};

void python_reader_deinit(struct python_reader *reader);

/* One call, and what is known around it. */
struct python_call {
    struct python_process process;
    u32 binary;
    const struct eval_call *eval;
    const struct eval_call *outer; /* the next call of the eval loop towards the root, or NULL */
    bool goes_on_to_root;          /* the native stack was cut, so the outer calls' frames are wanted too */
};

enum python_reading python_reader_read(struct python_reader *reader, const struct python_call *call);
