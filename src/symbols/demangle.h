/* Names of functions in C++, Rust, D, OCaml and Ada, as their programmers wrote them. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

/* The readable name, without parameters as perf shows it, for the caller to free; or NULL if the name is
 * not mangled. A suffix such as @plt is kept. */
char *demangle(const char *name);

/* The same for Ada, whose names C could have too: only their binary can tell. */
bool name_may_be_of_ada(const char *name);
char *demangle_ada(const char *name);

/* The length of a name without what a compiler adds to its copies of a function, such as ".constprop.0". */
size_t name_stem_length(const char *name);

/* A copy in which the arguments of templates, the deepest first, are an ellipsis until it has at most so many
 * bytes or there are none left. */
ALLOCATES char *name_shortened(const char *name, size_t length);

/* Whether the part is the name's last few scopes without their templates: "b::c" for "a::b<int>::c<T>". */
bool name_is_short_for(const char *part, const char *name);
