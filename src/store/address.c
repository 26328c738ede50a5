#include "store/address.h"

#include "base/clock.h"
#include "store/http.h"

#include <ctype.h>
#include <strings.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

enum { LONGEST_ADDRESS = 1 << 16 };

static const struct scheme {
    const char *start;
    const char *protocol;
    u64 usual_port;
} schemes[] = {{"clickhouse://", "http", 8123}, {"clickhouses://", "https", 8443}};

static const struct scheme *scheme_of(const char *word)
{
    word += strspn(word, WHITE_SPACE);
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (strncasecmp(word, schemes[i].start, strlen(schemes[i].start)) == 0)
            return &schemes[i];
    return NULL;
}

bool is_address(const char *word)
{
    return word && scheme_of(word);
}

void address_deinit(struct address *address)
{
    free(address->name);
    free(address->url);
    free(address->database);
    labels_deinit(&address->labels);
}

struct error *date_parse(const char *text, u64 *seconds)
{
    static const char *const layouts[] = {"%F", "%FT%R", "%FT%T", "%F %R", "%F %T"};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        struct tm date = {0};
        const char *rest = strptime(text, layouts[i], &date);
        if (rest && (!*rest || text_equal(rest, "Z"))) {
            time_t since_1970 = timegm(&date);
            *seconds = (u64)MAX(since_1970, 1);
            return NULL;
        }
    }
    u64 age;
    bool has_unit = *text && isalpha((u8)text[strlen(text) - 1]);
    if (!has_unit || !succeeded(text_to_duration(text, NS_PER_SECOND, &age)))
        return error_new(ERROR_BAD_VALUE,
                         "give a time ago such as 30m, 12h or 7d, or a date in UTC such as 2026-03-01T12:30");
    u64 now = clock_ns(CLOCK_REALTIME);
    *seconds = MAX((now - MIN(now, age)) / NS_PER_SECOND, 1);
    return NULL;
}

struct date_text date_text(u64 seconds)
{
    struct date_text date = {0};
    strftime(date.text, sizeof date.text, "%FT%TZ", gmtime_r(&(time_t){(time_t)seconds}, &(struct tm){0}));
    return date;
}

static struct error *refuse_credentials(void)
{
    return error_hint(error_new(ERROR_BAD_ADDRESS,
                                "it has a user or a password, which every user of the machine could see"),
                      "Set COHORT_CLICKHOUSE_USER, and COHORT_CLICKHOUSE_PASSWORD or "
                      "COHORT_CLICKHOUSE_PASSWORD_FILE. In a label, write @ as %%40.");
}

static struct error *parse_pair(struct address *address, char *pair)
{
    char *escaped_value = pair;
    const char *escaped_key = strsep(&escaped_value, "=");
    if (!escaped_value || !*escaped_key)
        return error_new(ERROR_BAD_ADDRESS, "what follows the ? must be KEY=VALUE, with & between the pairs");
    AUTO_FREE char *key = NULL;
    AUTO_FREE char *value = NULL;
    TRY(http_unescape(escaped_key, &key));
    TRY(http_unescape(escaped_value, &value));
    if (strcasecmp(key, "password") == 0)
        return refuse_credentials();
    if (text_equal(key, "since") || text_equal(key, "until"))
        return error_wrap(date_parse(value, *key == 's' ? &address->since : &address->until), "%s", key);
    AUTO_FREE char *label = text_format("%s=%s", text_after(key, LABEL_PREFIX) ?: key, value);
    return labels_add_text(&address->labels, label);
}

static bool is_made_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

static bool is_host(const char *host)
{
    if (*host != '[' || !text_ends_with(host, "]"))
        return is_made_of(host, NAME_CHARACTERS ".");
    return strspn(host + 1, "0123456789abcdefABCDEF:.") == strlen(host) - strlen("[]");
}

static struct error *parse_server(struct address *address, const struct scheme *scheme, char *host)
{
    u64 port = scheme->usual_port;
    char *colon = strrchr(host, ':');
    if (colon && !strchr(colon, ']')) {
        *colon = '\0';
        bool is_number = is_made_of(colon + 1, "0123456789") && succeeded(text_to_u64(colon + 1, &port));
        if (!is_number || !port || port > UINT16_MAX)
            return error_new(ERROR_BAD_ADDRESS, "its port must be a number from 1 to %d", UINT16_MAX);
    }
    if (!is_host(host))
        return error_new(ERROR_BAD_ADDRESS, "it must name a host");
    address->url = text_format("%s://%s:%llu/", scheme->protocol, host, port);
    address->name = text_format("%s%s:%llu/%s", scheme->start, host, port, address->database);
    address->is_loopback = text_equal(host, "localhost") || text_equal(host, "[::1]") ||
                           (text_after(host, "127.") && is_made_of(host, "0123456789."));
    return NULL;
}

static struct error *parse(struct address *address, char *text)
{
    const struct scheme *scheme = scheme_of(text);
    if (!scheme)
        return error_new(ERROR_BAD_ADDRESS,
                         "it must start with clickhouse://, or for HTTPS with clickhouses://");
    if (strlen(text) > LONGEST_ADDRESS)
        return error_new(ERROR_PAST_LIMIT, "it is longer than the limit of 64 KiB");
    /* A password may itself have a / or a ?, so no @ is allowed anywhere. */
    if (strchr(text, '@'))
        return refuse_credentials();
    char *pairs = text + strlen(scheme->start);
    char *database = strsep(&pairs, "?");
    char *server = strsep(&database, "/");
    if (database && text_ends_with(database, "/"))
        database[strlen(database) - 1] = '\0';
    if (!database || !is_made_of(database, NAME_CHARACTERS))
        return error_new(ERROR_BAD_ADDRESS, "it must name a database, in letters, digits, _ and -");
    address->database = text_copy(database);
    TRY(parse_server(address, scheme, server));
    while (pairs) {
        char *pair = strsep(&pairs, "&");
        if (*pair)
            TRY(parse_pair(address, pair));
    }
    return NULL;
}

struct error *address_parse(struct address *address, const char *text)
{
    *address = (struct address){0};
    AUTO_FREE char *copy = text_copy(text);
    struct error *error = error_wrap(parse(address, text_trim(copy)), "cannot use the address");
    if (!error || error->hint)
        return error;
    return error_hint(error, "An address is like clickhouse://HOST:8123/DATABASE?service=api&since=1h.");
}
