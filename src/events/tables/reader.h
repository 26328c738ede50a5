/* Reads the entries of one table, as they are wanted. What a reader returns lasts as long as it does. It
 * borrows its table and its list of problems, to which it adds the damage that it meets. Use it from one
 * thread. */
#pragma once

#include "events/tables/encoding.h"

struct table_reader;

ALLOCATES struct table_reader *table_reader_create(const struct vendor_table *table,
                                                   struct table_problems *problems);
void table_reader_destroy(struct table_reader *reader);
DEFINE_AUTO(table_reader)

/* Adds the events of that name, in any letter case: one, or one for each kind of core. Only those are parsed.
 */
void table_reader_find_events(struct table_reader *reader, const char *name, struct table_events *events);
void table_reader_all_events(struct table_reader *reader, struct table_events *events);

/* The file that seems to have an event or a metric of that name, or NULL. Nothing is parsed. */
const char *table_reader_file_naming(struct table_reader *reader, const char *name);

/* The entry is borrowed for the call. In Arm's format it is the whole file. */
typedef void metric_entry_visitor(void *context, const struct table_entry *entry,
                                  const struct table_file *file);
void table_reader_visit_metrics(struct table_reader *reader, metric_entry_visitor *visit, void *context);

const struct vendor_table *table_reader_table(const struct table_reader *reader);
struct table_problems *table_reader_problems(const struct table_reader *reader);
struct arena *table_reader_arena(struct table_reader *reader);

/* Whether the architecture defines an event of that name, whether or not the table lists it. */
bool table_reader_has_standard(struct table_reader *reader, const char *name);
