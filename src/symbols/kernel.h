/* Symbols of the kernel and its modules: from a file that the user names, or else from the running kernel
 * if it is the one that was recorded. */
#pragma once

#include "symbols/binary.h"

MUST_CHECK struct error *kernel_load(struct binary *kernel);
MUST_CHECK struct error *kernel_load_module(struct binary *module);
