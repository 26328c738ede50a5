/* Names of C++ and Rust functions as their programmers wrote them. */
#pragma once

/* The readable name, without parameters as perf shows it, for the caller to free; or NULL if the name is
 * not mangled. A suffix such as @plt is kept. */
char *demangle(const char *name);
