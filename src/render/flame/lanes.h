/* The states of each thread over time, as page/lanes.js draws them. */
#pragma once

#include "profile/schedule/schedule.h"
#include "render/json.h"

/* The keys "lanes" and "lanesLeftOut". The schedule may be NULL. */
void flame_lanes_write(const struct schedule *schedule, struct json *json);
