/* The tables in which a database keeps profiles: making them, checking their version, and dropping old days.
 * docs/database.md describes each column, and they stay as they are within a version. The SQL is what both
 * ClickHouse 18.16 and current versions document. */
#pragma once

#include "store/server.h"

enum { TABLES_VERSION = 1 };

/* In the order in which a push fills them. */
enum table_id { TABLE_EVENTS, TABLE_FRAMES, TABLE_STACKS, TABLE_SAMPLES, TABLE_PROFILES, TABLE_COUNT };

/* Adds the statements that make the database and its tables on one server. With a cluster, that server is one
 * shard: it gets tables NAME_local, and Distributed ones over them. */
void tables_list_statements(const char *cluster, struct text_list *statements);

/* Runs those, unless the database is whole already. */
MUST_CHECK struct error *tables_create(struct server *server, const char *cluster);

/* An error unless the database is whole, and of a version that is known. */
MUST_CHECK struct error *tables_check(struct server *server);

/* The rows have all the table's columns, in order. */
MUST_CHECK struct error *tables_insert(struct server *server, enum table_id table, const struct output *rows);

/* Drops the days before that of a time, in seconds since 1970, from the shards of one database. Counts the
 * profiles that went. */
MUST_CHECK struct error *tables_prune(struct server *const *shards, size_t count, u64 time, u64 *dropped);
