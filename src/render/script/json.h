/* Samples and side-band records as JSON, with one object on one line for each. A printer is for one thread.
 */
#pragma once

#include "render/script/records.h"
#include "render/script/setup.h"

struct json_printer;

struct json_printer *json_printer_create(const struct script_setup *setup);
void json_printer_destroy(struct json_printer *printer);

void json_printer_write_sample(struct json_printer *printer, const struct stream_sample *sample);
void json_printer_write_record(struct json_printer *printer, const struct side_band_line *line);
