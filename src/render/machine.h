/* What list and doctor found out about this machine. */
#pragma once

#include "base/io/output.h"
#include "capture/catalogue.h"
#include "capture/checkup.h"

void catalogue_write_text(const struct catalogue *catalogue, struct output *output);
void catalogue_write_names(const struct catalogue *catalogue, struct output *output);
void catalogue_write_json(const struct catalogue *catalogue, struct output *output);

void checkup_write_text(const struct checkup *checkup, struct output *output);
void checkup_write_json(const struct checkup *checkup, struct output *output);
