#include "replay/stacks/stack_judge.h"

#include "unwind/entry_points.h"

/* The C library keeps no frame pointer, so a whole chain ends where it calls the program. */
static bool starts_whole_chain(const char *name)
{
    static const char *const first_callers[] = {"main",
                                                "__libc_start_call_main",
                                                "__libc_start_main",
                                                "__libc_start_main_impl",
                                                "__libc_init",
                                                "start_thread",
                                                "__start_thread",
                                                "start",
                                                "start_c11",
                                                "runtime.goexit.abi0",
                                                "runtime.goexit",
                                                "ret_from_fork",
                                                "ret_from_fork_asm",
                                                "common_startup_64",
                                                "secondary_startup_64_no_verify",
                                                "__primary_switched",
                                                "__secondary_switched"};
    /* Most names can be told from all of those by their first letter, and mangled ones by their second. */
    if (!strchr("_clmrst", name[0]) || (name[0] == '_' && (name[1] == 'Z' || name[1] == 'R')))
        return false;
    return is_entry_point(name) || text_is_among(name, first_callers, COUNT_OF(first_callers));
}

static bool is_c_library(const struct binary *binary)
{
    return text_after(binary->name, "libc.so") || text_after(binary->name, "libc-") ||
           text_after(binary->name, "libpthread") || text_after(binary->name, "ld-musl-");
}

/* In a stripped glibc, the caller of main has no name, but lies just before a function that has. */
static bool is_caller_of_main(struct binary *libc, u64 offset)
{
    enum { INTO_NEXT_FUNCTION = 128 };
    const struct symbol *next = binary_symbol_at(libc, offset + INTO_NEXT_FUNCTION);
    return next && text_after(next->name, "__libc_start_main");
}

bool stack_judge_needs_offset(const struct binary *binary)
{
    return binary->go.function_count || is_c_library(binary);
}

enum stack_end stack_judge(struct binary *binary, u64 offset)
{
    return stack_judge_in(binary, offset, binary_symbol_at(binary, offset));
}

enum stack_end stack_judge_in(struct binary *binary, u64 offset, const struct symbol *symbol)
{
    bool is_of_go = binary->go.function_count;
    if (is_of_go && go_table_frame_at(&binary->go, binary_address_of(binary, offset)).role == GO_OUTERMOST)
        return STACK_WHOLE;
    if (symbol)
        return starts_whole_chain(symbol->name) ? STACK_WHOLE : STACK_NO_FRAME_POINTER;
    if (is_c_library(binary))
        return is_caller_of_main(binary, offset) ? STACK_WHOLE : STACK_UNJUDGED;
    bool lacks_symbols = binary->problem && binary->kind != BINARY_JIT;
    return lacks_symbols ? STACK_UNJUDGED : STACK_NO_FRAME_POINTER;
}
