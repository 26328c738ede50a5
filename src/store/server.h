/* A ClickHouse server, through its HTTP interface. Credentials and the time limit come from the environment,
 * as docs/fleet.md says. A server is for one thread at a time.
 *
 * In every statement, {db} stands for the database of the address. */
#pragma once

#include "store/address.h"
#include "store/rows.h"

#include <stdatomic.h>

#define PASSWORD_VARIABLE "COHORT_CLICKHOUSE_PASSWORD"

struct server;

/* Nothing is sent yet. */
MUST_CHECK struct error *server_open(const char *address, struct server **server);
void server_destroy(struct server *server);
DEFINE_AUTO(server)

const struct address *server_address(const struct server *server);

/* Any thread may call it. Requests, also one that is under way, fail once monotonic_ns has passed it. */
void server_set_deadline(struct server *server, u64 deadline);

/* A statement as it is sent, for the caller to free. */
ALLOCATES char *server_complete(const struct server *server, const char *statement);

/* For a statement that returns nothing. */
MUST_CHECK struct error *server_execute(struct server *server, const char *statement);

/* `statement` is an INSERT up to its FORMAT. */
MUST_CHECK struct error *server_insert(struct server *server, const char *statement,
                                       const struct output *rows);

struct query {
    const char *columns;
    const char *rest;   /* from FROM on */
    struct span wanted; /* of UInt64: a table `wanted` that is sent along; or empty */
    void *context;

    /* Takes one row's columns. They may be anything, as they are checked only afterwards. */
    void (*take_row)(void *context, struct cursor *row);
};

/* Unless it succeeds, what take_row has been given means nothing. */
MUST_CHECK struct error *server_select(struct server *server, struct query query);

/* The same for a query of one UInt64, or of none, which gives 0. */
MUST_CHECK struct error *server_select_number(struct server *server, const char *column, const char *rest,
                                              u64 *number);

/* Appends text as a literal that can be nothing but text. */
void sql_write_text(struct output *sql, const char *text);
