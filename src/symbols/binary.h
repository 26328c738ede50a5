/* One build of one thing that holds code: a program, a library, the kernel, a module, the code of a JIT.
 *
 * Its identity is fixed when its set makes it. The rest is loaded on first use, by whichever thread comes
 * first, and then stays as it is. The set owns it.
 *
 * A place in a binary is an `offset`: into the file, into a module's code, or for the kernel and JIT code
 * the address itself, unless jit/code.h has given that code an offset. Symbols are at `addresses`, those that
 * the linker gave. */
#pragma once

#include "base/containers/string_table.h"
#include "symbols/cpython.h"
#include "symbols/elf/function_starts.h"
#include "symbols/elf/layout.h"
#include "symbols/find/search.h"
#include "symbols/go/go_table.h"
#include "symbols/jit/code.h"
#include "symbols/named_code.h"
#include "symbols/runtime.h"
#include "symbols/source/source.h"

#include <pthread.h>
#include <stdatomic.h>

/* The path of the vDSO of a 32-bit process on x86-64, as perf has it. */
#define NARROW_VDSO "[vdso32]"

enum binary_kind {
    BINARY_FILE,
    BINARY_VDSO,
    BINARY_KERNEL,
    BINARY_MODULE,
    BINARY_KERNEL_PROGRAM, /* one piece of code that the kernel has made, such as a BPF program */
    BINARY_JIT_DUMP,
    BINARY_JIT,         /* anonymous memory of one process that holds code */
    BINARY_INTERPRETED, /* one function that an interpreter runs, named after its source file */
    BINARY_MEMORY,      /* anything else, such as [stack] and [unknown]: it never has symbols */
};

struct binary {
    u32 id;
    enum binary_kind kind;
    char *path;           /* as script shows it */
    char *name;           /* as report shows it */
    enum runtime runtime; /* that it is the program or the library of */
    struct symbol_search *search;

    /* What the recording says of it; 0 where it says nothing. */
    struct build_id build_id;
    u64 inode;
    u64 generation;
    char *recorded_path;
    u32 pid;          /* the first process that mapped it */
    u64 mapped_start; /* in that process */
    u64 mapped_end;
    u64 mapped_offset;
    atomic_bool has_code_mapping;
    struct code_mapping code_mapping; /* the first that could be executed, once there is one */
    bool has_absolute_offsets;
    u64 load_address; /* of a module, or of the kernel's `anchor` */
    char *anchor;     /* the symbol by which a kernel that was moved at boot is found again */

    pthread_mutex_t lock;        /* recursive; for loading, and for any use of libelf or libdw on its files */
    pthread_mutex_t source_lock; /* recursive, and taken second; for `source`, which has handles of its own */
    atomic_bool is_loaded;
    struct elf_file *file;              /* or NULL */
    struct elf_file *debug_file;        /* or NULL */
    const struct elf_file *symbol_file; /* the debug file, if symbols were read from it */
    struct symbol_table symbols;        /* their names are read through binary_symbol_name */
    pthread_mutex_t names_lock;         /* taken last; for the next */
    struct string_table copied_names;
    u64 bias;              /* added to an offset to give an address, where no file's segments do that */
    struct error *problem; /* why it has no symbols, or NULL */
    bool has_own_dwarf;
    bool sought_debug_file;
    struct mapped_file jit_file;
    struct span jit_bytes;
    bool has_late_jit_file;        /* it was written after the recording */
    struct jit_code *jit;          /* NULL for a map that has no history, which is in `symbols` */
    struct named_code *named_code; /* NULL unless only its names are known */
    struct function_starts function_starts;
    _Atomic enum { ADA_NOT_SOUGHT, ADA_ABSENT, ADA_PRESENT } ada;
    struct go_table go;
    struct cpython cpython;
    struct slot_names *slots; /* NULL until binary_slot_name has been asked */

    atomic_bool has_source; /* binary_load_source has been called */
    struct source *source;  /* or NULL */
};

void binary_load(struct binary *binary);

/* The same, unless another thread is doing that. Says whether it is loaded. */
bool binary_try_to_load(struct binary *binary);

/* Loads it, and opens its debug information. */
void binary_load_source(struct binary *binary);

/* These three are for a recorder, which must get hold of a binary while that is still there, but seldom needs
 * its symbols. They must come before it is loaded, while no other thread uses it. */

/* Finds and opens its file, unless that has been done. */
MUST_CHECK struct error *binary_open_file(struct binary *binary);

/* Closes a file that has turned out not to be the one that ran. It takes over the error, which then says why
 * the binary has no symbols. */
void binary_reject_file(struct binary *binary, struct error *reason);

/* Says which build it is, where its mapping did not. */
void binary_identify(struct binary *binary, struct build_id build_id);

/* These load it first. */
u64 binary_address_of(struct binary *binary, u64 offset);
const struct symbol *binary_symbol_at(struct binary *binary, u64 offset);

/* The same by address, in a binary that is loaded. */
const struct symbol *binary_symbol_holding(const struct binary *binary, u64 address);

/* The offset at which the function that holds an offset starts, by the unwind tables; or else that offset. */
u64 binary_function_start(struct binary *binary, u64 offset);

/* The function with no symbol that holds an address, by the unwind tables, as a symbol with no name. Its size
 * is 0 if there is none. The binary is loaded. */
struct symbol binary_unnamed_function_holding(const struct binary *binary, u64 address);

/* Offsets around one that are all in its function, by the symbols or the unwind tables. It is at least that
 * one offset. */
struct stretch binary_stretch_of_function(struct binary *binary, u64 offset);

/* As demangle, for a name in this binary. */
char *binary_demangle(struct binary *binary, const char *name);

/* As source_find_calls, from any thread. The real function is always there, if only with no line. */
void binary_calls_at(struct binary *binary, u64 address, bool with_inlines, bool with_lines,
                     struct source_calls *calls);

/* As source_missing_part. It opens nothing. */
const char *binary_missing_debug_part(struct binary *binary);

/* Whether a file that its symbols or its code come from has changed since it was opened. */
bool binary_has_changed(const struct binary *binary);

/* The mangled name, which lasts as long as the binary; or "[unknown]" if its file has changed. */
const char *binary_symbol_name(struct binary *binary, const struct symbol *symbol);

/* The name of what a slot of its global offset table points to, or NULL. For one thread only. */
const char *binary_slot_name(struct binary *binary, u64 address);

static inline bool binary_is_of_jit(const struct binary *binary)
{
    return binary->kind == BINARY_JIT || binary->kind == BINARY_JIT_DUMP;
}

/* Whether its offsets are addresses, which mean something else in each process. */
static inline bool binary_is_of_one_process(const struct binary *binary)
{
    return binary->kind == BINARY_MEMORY || binary_is_of_jit(binary);
}

/* What binary.name and binary_function_start come to across recordings, in which no process is the same. */
static inline const char *binary_name_in_any_process(const struct binary *binary)
{
    return binary_is_of_jit(binary) ? "[JIT]" : binary->name;
}

static inline u64 binary_function_start_in_any_process(struct binary *binary, u64 offset)
{
    return binary_is_of_one_process(binary) ? 0 : binary_function_start(binary, offset);
}

static inline bool binary_is_of_kernel(const struct binary *binary)
{
    return binary->kind == BINARY_KERNEL || binary->kind == BINARY_MODULE ||
           binary->kind == BINARY_KERNEL_PROGRAM;
}

void binary_destroy(struct binary *binary);
