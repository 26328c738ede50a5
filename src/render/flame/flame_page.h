/* One self-contained page: the files of the folder `page`, and a profile for them to show. page/data.js
 * describes the data, which is no interface: page and data always travel together. */
#pragma once

#include "profile/schedule/schedule.h"
#include "render/json.h"
#include "views/annotation.h"
#include "views/stacks/flame.h"

/* The steps of the timeline. */
enum { FLAME_PAGE_SLOTS = LANE_STEPS };

/* What a profile must keep for the page, given the times of its first and last samples. */
struct profile_settings flame_page_profile_settings(u64 first_time, u64 last_time);

/* The same for merged recordings, which share no clock and no threads, and so have no timeline. */
struct profile_settings flame_page_merged_settings(void);

struct flame_page {
    const char *title;
    const struct profile *profile;
    struct table_list *tables; /* by binary and symbol */
    struct annotation_settings annotation;
    const struct notes *notes;
    const struct schedule *schedule; /* with lanes in the profile's steps of time; or NULL */
};

void flame_page_write(const struct flame_page *page, struct output *output);

/* For a page with other data, as diff's is. The caller writes the rest of the data's keys between these two.
 */
void flame_page_begin(struct json *json, const char *title, const struct notes *notes);
void flame_page_end(struct json *json);

/* One item of the array "recordings". */
void flame_page_write_health(struct json *json, const char *name, const struct profile *profile);
