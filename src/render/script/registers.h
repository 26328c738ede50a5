/* The fields iregs and uregs of script. Any thread may call. */
#pragma once

#include "base/io/output.h"
#include "perfdata/sample.h"

/* `architecture` is as uname has it, or NULL. A register that has no name here goes by its number. */
void script_write_registers(const struct registers *registers, const char *architecture,
                            struct output *output);
