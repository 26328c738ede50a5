/* Samples and side-band records in the layout of perf script. A printer remembers the text of each location,
 * so it is for one thread. */
#pragma once

#include "render/script/records.h"
#include "render/script/setup.h"

struct text_printer;

struct text_printer *text_printer_create(const struct script_setup *setup);
void text_printer_destroy(struct text_printer *printer);

/* The output must keep what was printed until `turn` changes, as stacks are copied from earlier ones there.
 */
void text_printer_write_sample(struct text_printer *printer, const struct stream_sample *sample, u64 turn);
void text_printer_write_record(struct text_printer *printer, const struct side_band_line *line);
