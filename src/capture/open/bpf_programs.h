/* The BPF programs that are loaded now. Those that come later are reported by the kernel. */
#pragma once

#include "perfdata/write/encode.h"

/* Appends a KSYMBOL record for each of their functions. It takes privilege; without that there are none. */
void synthesize_bpf_programs(struct output *records, const struct sample_layout *layout);
