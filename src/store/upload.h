/* One recording's profile as the rows that a database is to get, and the sending of those.
 *
 * No server promises that an insert is whole, or happens once. So each attempt has a random number, `push`,
 * which its samples carry, and its one row of `profiles` goes last. Readers take only the samples of pushes
 * that have such a row, and of one push for each `id`. An upload owns its rows, and any thread may read it.
 */
#pragma once

#include "profile/profile.h"
#include "store/tables.h"

enum { UPLOAD_ID_LENGTH = 32 };

/* Zero is the empty one. */
struct upload {
    char id[UPLOAD_ID_LENGTH + 1]; /* follows from the recording's bytes and its labels */
    u64 setup;
    u64 records; /* sample records */

    /* Those of samples and profiles lack the columns that an attempt adds, and each has its size before it.
     */
    struct output rows[TABLE_COUNT];
};

/* What the profile must be built with; but shows_inlined_calls is the caller's choice. */
struct profile_settings upload_profile_settings(void);

/* `labels` are all those of the recording. */
void upload_init(struct upload *upload, const struct recording *recording, const struct profile *profile,
                 const struct labels *labels);
void upload_deinit(struct upload *upload);

/* The tables must be there. `dropped` is how many earlier profiles will never come. */
MUST_CHECK struct error *upload_send(const struct upload *upload, struct server *server, u64 dropped,
                                     bool *was_there);
