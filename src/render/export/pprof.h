/* pprof's profile.proto, gzipped. Addresses are offsets in their binaries, so that they mean the same in
 * every process. */
#pragma once

#include "render/export/source.h"

void pprof_write(const struct export_source *export, struct output *output);
