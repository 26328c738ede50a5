/* Names of functions in C++, Rust, D, OCaml and Ada, as their programmers wrote them. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

/* The readable name, without parameters as perf shows it, for the caller to free; or NULL if the name is
 * not mangled. A suffix such as @plt is kept. */
char *demangle(const char *name);

/* For C++ alone, with the parameters that tell overloads apart. */
char *demangle_with_parameters(const char *name);

/* As demangle, for Ada, whose names C could have too: only their binary can tell. */
bool name_may_be_of_ada(const char *name);
char *demangle_ada(const char *name);

/* The length of a name without what a compiler adds to its copies of a function, such as ".constprop.0". */
size_t name_stem_length(const char *name);

/* A copy for a place of so many bytes. The arguments of templates become an ellipsis, the deepest first, and
 * then the outer scopes or packages do. The class and the method stay, even if they do not fit. A name of
 * Python or JavaScript loses its file's folders. A report's mark, such as "[.] ", stays. */
ALLOCATES char *name_shortened(const char *name, size_t length);

/* GCC tags a function that returns a std::string, as in "label[abi:cxx11]". No programmer writes the tag. */
#define ABI_TAG_START "[abi:"
ALLOCATES char *name_without_abi_tags(const char *name);

/* Whether a user has given the whole name, perhaps with parameters, or without what a compiler has added. */
bool name_is_whole_of(const char *given, const char *name);

/* Whether the part is the name's last few scopes without their templates: "b::c" for "a::b<int>::c<T>". ABI
 * tags count only if the part has any. */
bool name_is_short_for(const char *part, const char *name);
