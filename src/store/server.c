#include "store/server.h"

#include "base/io/file.h"
#include "store/http.h"

#include <ctype.h>

#define USUAL_TIME_LIMIT (30 * NS_PER_SECOND)

/* The last column of every row that is asked for. A server that fails after it has sent its status just
 * writes the error into its reply, and no text has these bytes. */
#define END_OF_ROW 0xc000fffeU

struct server {
    struct address address;
    char *user;
    char *password;
    _Atomic(u64) deadline;
    struct http_client *client;
};

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* A file's password is its first line. */
static struct error *read_credentials(struct server *server)
{
    const char *path = setting(PASSWORD_VARIABLE "_FILE");
    if (path && setting(PASSWORD_VARIABLE))
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "both " PASSWORD_VARIABLE " and " PASSWORD_VARIABLE "_FILE are set");
    server->password = text_copy(setting(PASSWORD_VARIABLE));
    if (path) {
        AUTO_FREE char *text = NULL;
        TRY(error_wrap(file_read(path, &text, NULL), PASSWORD_VARIABLE "_FILE"));
        const char *line = text_without_mark(text);
        server->password = memory_copy(line, strcspn(line, "\r\n"));
    }
    const char *usual_user = server->password ? "default" : NULL;
    server->user = text_copy(setting("COHORT_CLICKHOUSE_USER") ?: usual_user);
    return NULL;
}

static struct error *read_time_limit(u64 *limit)
{
    const char *text = setting("COHORT_CLICKHOUSE_TIMEOUT");
    *limit = USUAL_TIME_LIMIT;
    if (text)
        TRY(text_to_duration(text, NS_PER_SECOND, limit));
    return *limit < NS_PER_MS ? error_new(ERROR_BAD_VALUE, "it must be at least 1ms") : NULL;
}

struct error *server_open(const char *address, struct server **server)
{
    AUTO(server) opened = NEW(struct server);
    TRY(address_parse(&opened->address, address));
    TRY(read_credentials(opened));
    struct http_settings settings = {.user = opened->user,
                                     .password = opened->password,
                                     .ca_file = setting("COHORT_CLICKHOUSE_CA_FILE"),
                                     .skips_proxy = opened->address.is_loopback,
                                     .deadline = &opened->deadline};
    TRY(error_wrap(read_time_limit(&settings.time_limit), "COHORT_CLICKHOUSE_TIMEOUT"));
    TRY(http_client_create(settings, &opened->client));
    *server = TAKE(opened);
    return NULL;
}

void server_destroy(struct server *server)
{
    http_client_cleanup(&server->client);
    address_deinit(&server->address);
    free(server->user);
    free(server->password);
    free(server);
}

const struct address *server_address(const struct server *server)
{
    return &server->address;
}

void server_set_deadline(struct server *server, u64 deadline)
{
    server->deadline = deadline;
}

void sql_write_text(struct output *sql, const char *text)
{
    output_char(sql, '\'');
    for (const u8 *next = (const u8 *)text; *next; next++) {
        if (isalnum(*next) || strchr(" ._-", *next))
            output_char(sql, (char)*next);
        else
            output_format(sql, "\\x%02X", *next);
    }
    output_char(sql, '\'');
}

/* No literal has a brace, so every {db} is ours. */
char *server_complete(const struct server *server, const char *statement)
{
    static const char mark[] = "{db}";
    SCOPED(output) sql = {0};
    for (const char *place = strstr(statement, mark); place; place = strstr(statement, mark)) {
        output_format(&sql, "%.*s`%s`", (int)(place - statement), statement, server->address.database);
        statement = place + strlen(mark);
    }
    output_text(&sql, statement);
    return output_take(&sql);
}

/* Errors. */

static struct span exception_in(struct span reply)
{
    static const char start[] = "Code: ";
    enum { SOUGHT_IN_LAST = 1 << 16 };
    size_t skipped = reply.size - MIN(reply.size, SOUGHT_IN_LAST);
    const u8 *found =
        reply.size ? memmem(reply.bytes + skipped, reply.size - skipped, start, strlen(start)) : NULL;
    return (struct span){found, found ? (size_t)(reply.bytes + reply.size - found) : 0};
}

/* The first line of what the server said, without the password, which a proxy might repeat. */
static char *words_of(const struct server *server, struct span said)
{
    enum { LONGEST = 400 };
    char *words = memory_copy(said.bytes, said.size);
    const char *password = server->password;
    if (password && *password)
        for (char *place = strstr(words, password); place; place = strstr(place + strlen(password), password))
            memset(place, '*', strlen(password));
    size_t line = strcspn(words, "\r\n");
    words[MIN(line, LONGEST)] = '\0';
    return words;
}

static struct error *explain_refusal(const struct server *server, long status, struct span reply)
{
    enum { UNAUTHORIZED = 401, FORBIDDEN = 403 };
    AUTO_FREE char *words = words_of(server, reply);
    struct error *error =
        error_new(ERROR_SERVER_FAILED, "the server answered with status %ld: %s", status, words);
    if (status == UNAUTHORIZED || status == FORBIDDEN)
        return error_hint(error, "Set COHORT_CLICKHOUSE_USER, and " PASSWORD_VARIABLE " or " PASSWORD_VARIABLE
                                 "_FILE.");
    return error;
}

/* A reply that has broken off, or has the wrong shape, may say why. It takes over the error. */
static struct error *explain_break(const struct server *server, struct span reply, struct error *error)
{
    struct span exception = exception_in(reply);
    if (error && exception.size) {
        AUTO_FREE char *words = words_of(server, exception);
        error_destroy(error);
        return error_new(ERROR_SERVER_FAILED, "the server failed after it had begun to answer: %s", words);
    }
    if (error && error->errnum == ETIMEDOUT)
        return error_hint(error, "COHORT_CLICKHOUSE_TIMEOUT sets how long a request may take.");
    if (error && error->code == ERROR_SERVER_UNREACHABLE)
        return error_hint(
            error, "The port is ClickHouse's HTTP port, which is usually 8123, or 8443 for clickhouses://.");
    return error;
}

/* Requests. */

static struct span span_of(const struct output *output)
{
    return (struct span){(const u8 *)output->bytes, output->size};
}

static struct error *post(struct server *server, struct http_request request, struct output *reply)
{
    enum { OK = 200 };
    long status = 0;
    struct error *error = http_post(server->client, request, reply, &status);
    if (error)
        return explain_break(server, span_of(reply), error);
    return status == OK ? NULL : explain_refusal(server, status, span_of(reply));
}

static struct error *post_for_nothing(struct server *server, struct http_request request)
{
    SCOPED(output) reply = {0};
    TRY(post(server, request, &reply));
    if (!reply.size)
        return NULL;
    return explain_break(server, span_of(&reply),
                         error_new(ERROR_SERVER_FAILED, "the answer is not that of ClickHouse"));
}

static char *url_with_query(struct server *server, const char *parameters, const char *sql)
{
    SCOPED(output) url = {0};
    output_format(&url, "%s?%s&query=", server->address.url, parameters);
    http_write_escaped(server->client, sql, &url);
    return output_take(&url);
}

struct error *server_execute(struct server *server, const char *statement)
{
    AUTO_FREE char *sql = server_complete(server, statement);
    return post_for_nothing(
        server, (struct http_request){server->address.url, .body = {(const u8 *)sql, strlen(sql)}});
}

/* A Distributed table would otherwise say that it has the rows before the shards do. */
struct error *server_insert(struct server *server, const char *statement, const struct output *rows)
{
    AUTO_FREE char *whole = text_format("%s FORMAT RowBinary", statement);
    AUTO_FREE char *sql = server_complete(server, whole);
    AUTO_FREE char *url = url_with_query(server, "insert_distributed_sync=1", sql);
    SCOPED(output) zipped = {0};
    output_gzipped(&zipped, rows->bytes, rows->size);
    return post_for_nothing(
        server, (struct http_request){url, span_of(&zipped), .is_gzipped = true, .is_never_repeated = true});
}

static struct error *reply_take_rows(struct span reply, struct query query)
{
    struct cursor rows = cursor_over(reply.bytes, reply.size, 0);
    while (cursor_left(&rows)) {
        query.take_row(query.context, &rows);
        if (cursor_u32(&rows) != END_OF_ROW)
            return error_new(ERROR_SERVER_FAILED,
                             "the server's answer is cut short, or is not that of ClickHouse");
    }
    return NULL;
}

struct error *server_select(struct server *server, struct query query)
{
    AUTO_FREE char *whole =
        text_format("SELECT %s, toUInt32(%u) %s FORMAT RowBinary", query.columns, END_OF_ROW, query.rest);
    AUTO_FREE char *sql = server_complete(server, whole);
    struct http_request request = {server->address.url, .body = {(const u8 *)sql, strlen(sql)}};
    AUTO_FREE char *url = NULL;
    if (query.wanted.size) {
        url = url_with_query(server, "wanted_format=RowBinary&wanted_structure=id+UInt64", sql);
        request = (struct http_request){url, query.wanted, .form_field = "wanted"};
    }
    SCOPED(output) reply = {0};
    TRY(post(server, request, &reply));
    return explain_break(server, span_of(&reply), reply_take_rows(span_of(&reply), query));
}

static void take_number(void *number, struct cursor *row)
{
    *(u64 *)number = cursor_u64(row);
}

struct error *server_select_number(struct server *server, const char *column, const char *rest, u64 *number)
{
    AUTO_FREE char *columns = text_format("toUInt64(%s)", column);
    *number = 0;
    return server_select(server, (struct query){columns, rest, .context = number, .take_row = take_number});
}
