/* The processed format of the Firefox Profiler, in its version 49, which every later one upgrades. Each
 * thread has tables of its own, and in them a function is also its only frame. */
#pragma once

#include "render/export/source.h"

void firefox_write(const struct export_source *export, struct output *output);
