/* The table of build ids for a copy of a recording. Zero is the empty table. It owns its paths. */
#pragma once

#include "perfdata/write/writer.h"
#include "symbols/binary.h"

struct build_id_table {
    struct build_id_list entries;
    struct string_table texts;
    struct string_table listed; /* each pair of an id and a path */
    struct string_table overridden_paths;
};

/* Gives a path its id, whatever is added for it later. */
void build_id_table_override(struct build_id_table *table, const char *path, struct build_id id);

/* Leaves out an entry that has no id, or is there already. */
void build_id_table_add(struct build_id_table *table, struct build_id_record entry);

/* Takes the id from the recording, or from the file if that is known to be the one that ran. */
void build_id_table_add_binary(struct build_id_table *table, struct binary *binary, struct notes *notes);

/* As a feature, and for a pipe as records too. */
void build_id_table_write(const struct build_id_table *table, struct description *description,
                          struct writer *writer);
void build_id_table_deinit(struct build_id_table *table);
