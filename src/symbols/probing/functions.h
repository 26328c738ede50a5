/* Finds the functions of a binary that a user means: by a name as annotate takes it, by a shell pattern, or
 * by an address. Not for use by two threads. */
#pragma once

#include "symbols/binary.h"

struct found_function {
    u64 address;
    char *name; /* as a report shows it */
    char *mangled_name;
    bool is_chooser; /* an IFUNC, which only tells the loader which function to use */
};

struct found_functions {
    VECTOR_OF(struct found_function); /* by address, each once */
};

void found_functions_deinit(struct found_functions *functions);

/* The list starts empty, and stays so if nothing matches. A plain name that could mean several functions,
 * other than a compiler's copies of one, is an error. */
MUST_CHECK struct error *find_functions(struct binary *binary, const char *name,
                                        struct found_functions *found);

/* Adds the names of all its functions, for error_suggest. */
void list_function_names(struct binary *binary, struct text_list *names);

/* Whether a function, by its readable name, is the one that the plain name stands for. */
bool function_name_matches(const char *function, const char *name);
