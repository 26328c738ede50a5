/* What lies at an address of a JVM's code cache: the interpreter, a stub, or a compiled method with those
 * that are inlined there. It is read from the JVM's memory, and checked again after a while. A cache starts
 * as zero, but for `methods.names`. Not for use by two threads. */
#pragma once

#include "runtimes/java/methods.h"

struct java_code {
    enum { JAVA_INTERPRETER, JAVA_STUB, JAVA_CALL_STUB, JAVA_COMPILED } kind;
    u64 frame_size;    /* 0 for code that keeps a frame pointer, or has no frame */
    bool has_frame;    /* the address is past the instructions that build it */
    bool follows_call; /* the next address can be one that a call returns to */
    u32 first_frame;   /* of the cache's; innermost first */
    u32 frame_count;

    u64 blob;
    u32 compile_id;
    u64 checked_at;
};

struct java_code_cache {
    struct java_methods methods;
    VECTOR(struct code_heap) heaps;
    MAP(struct java_code) by_address;
    struct java_frames frames;
};

void java_code_cache_deinit(struct java_code_cache *cache);

/* Says whether the address is in the code cache. The frames of `code` are valid until the next call. */
bool java_code_cache_find(struct java_code_cache *cache, const struct java_process *java, u64 address,
                          struct java_code *code);
