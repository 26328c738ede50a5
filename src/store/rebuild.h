/* Profiles from a database. Each row that the server has added up goes to a builder as a sample of a made-up
 * process, in which every frame has an address. So filters and dimensions mean what they mean for a
 * recording. */
#pragma once

#include "store/selection.h"
#include "symbols/binary_set.h"

/* Makes a profile of each batch of the selection, in `profiles`, which has room for them. They borrow the
 * binaries, which are given the names of their code. */
MUST_CHECK struct error *rebuild_profiles(const struct stored_selection *selection,
                                          struct binary_set *binaries,
                                          const struct profile_settings *settings, struct profile **profiles);

/* The error for asking a database for what it does not keep, such as "branch stacks". */
MUST_CHECK struct error *rebuild_refuse(const char *what);
