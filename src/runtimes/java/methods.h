/* The names and the lines of a JVM's methods, read from its memory and kept for a while. Zero knows none. Not
 * for use by two threads. */
#pragma once

#include "runtimes/java/layout.h"

/* Beyond so many names, no more are taken. */
enum { MOST_JAVA_FUNCTIONS = 1 << 22 };

/* One Java frame of a stack. */
struct java_frame {
    u32 function; /* in the table of names */
    u32 line;     /* or 0 */
};

struct java_frames {
    VECTOR_OF(struct java_frame);
};

struct java_method {
    u32 function;
    u64 bytecode; /* its address */
    u32 bytecode_size;
    u64 read_at;
    VECTOR(struct java_line) lines;
};

struct java_methods {
    MAP(struct java_method) by_address;
    struct string_table *names; /* borrowed; they are as symbols/interpreted.h has them */
};

void java_methods_deinit(struct java_methods *methods);

/* The Method at an address, valid until the next call; or NULL if what is there makes no sense. */
const struct java_method *java_methods_find(struct java_methods *methods, const struct java_process *java,
                                            u64 address);

/* An index outside its bytecode has no line. */
struct java_frame java_method_frame(const struct java_method *method, u64 bytecode_index);

/* For code of the JVM's own, which is no method. */
struct java_frame java_methods_stub(struct java_methods *methods, const char *name);
