/* What list and doctor found out about this machine. */
#pragma once

#include "base/io/output.h"
#include "capture/machine/catalogue.h"
#include "capture/machine/findings.h"

void catalogue_write_text(const struct catalogue *catalogue, struct output *output);
void catalogue_write_names(const struct catalogue *catalogue, struct output *output);
void catalogue_write_json(const struct catalogue *catalogue, struct output *output);

void findings_write_text(const struct finding_list *findings, struct output *output);
void findings_write_json(const struct finding_list *findings, struct output *output);
