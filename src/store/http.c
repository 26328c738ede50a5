#include "store/http.h"

#include "base/clock.h"
#include "base/features.h"
#include "base/library.h"

#if HAVE_CURL

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#define CONNECT_LIMIT (5 * NS_PER_SECOND)
#define LARGEST_REPLY (4ULL << 30)

struct libcurl {
    CURL_FUNCTIONS(LIBRARY_FUNCTION)
};

struct http_client {
    struct libcurl curl;
    struct http_settings settings;
    CURL *handle;
};

struct error *http_client_create(struct http_settings settings, struct http_client **client)
{
    AUTO_FREE struct http_client *created = NEW(struct http_client);
    created->settings = settings;
    TRY(optional_part_load(OPTIONAL_CURL, &created->curl, sizeof created->curl));
    if (created->curl.curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK)
        created->handle = created->curl.curl_easy_init();
    if (!created->handle)
        return error_new(ERROR_MISSING_LIBRARY, "libcurl cannot start");
    *client = TAKE(created);
    return NULL;
}

void http_client_destroy(struct http_client *client)
{
    client->curl.curl_easy_cleanup(client->handle);
    free(client);
}

static void *or_exhausted(void *made)
{
    if (!made)
        memory_exhausted();
    return made;
}

static size_t take_reply(const char *bytes, size_t size, size_t count, void *context)
{
    struct output *reply = context;
    if (reply->size > LARGEST_REPLY)
        return 0;
    output_bytes(reply, bytes, size * count);
    return size * count;
}

static int is_past_deadline(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                            curl_off_t sent)
{
    const struct http_client *client = context;
    u64 deadline = client->settings.deadline ? *client->settings.deadline : 0;
    return deadline && monotonic_ns() > deadline;
}

#define SET(client, option, value) (client)->curl.curl_easy_setopt((client)->handle, option, value)

static void apply_settings(struct http_client *client)
{
    const struct http_settings *settings = &client->settings;
    client->curl.curl_easy_reset(client->handle);
    SET(client, CURLOPT_NOSIGNAL, 1L);
    SET(client, CURLOPT_USERAGENT, "cohort/" COHORT_VERSION);
    SET(client, CURLOPT_CONNECTTIMEOUT_MS, (long)(MIN(settings->time_limit, CONNECT_LIMIT) / NS_PER_MS));
    SET(client, CURLOPT_TIMEOUT_MS, (long)(settings->time_limit / NS_PER_MS));
    SET(client, CURLOPT_NOPROGRESS, 0L);
    SET(client, CURLOPT_XFERINFOFUNCTION, is_past_deadline);
    SET(client, CURLOPT_XFERINFODATA, client);
    if (settings->skips_proxy)
        SET(client, CURLOPT_PROXY, "");
    if (settings->ca_file)
        SET(client, CURLOPT_CAINFO, settings->ca_file);
    if (settings->user) {
        SET(client, CURLOPT_USERNAME, settings->user);
        SET(client, CURLOPT_PASSWORD, settings->password ?: "");
    }
}

/* Returns the form that it has made, or NULL. */
static curl_mime *set_body(struct http_client *client, const struct http_request *request)
{
    const struct libcurl *curl = &client->curl;
    const char *bytes = request->body.size ? (const char *)request->body.bytes : "";
    if (!request->form_field) {
        SET(client, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        SET(client, CURLOPT_POSTFIELDS, bytes);
        return NULL;
    }
    curl_mime *form = or_exhausted(curl->curl_mime_init(client->handle));
    curl_mimepart *part = or_exhausted(curl->curl_mime_addpart(form));
    if (curl->curl_mime_name(part, request->form_field) != CURLE_OK ||
        curl->curl_mime_filename(part, request->form_field) != CURLE_OK ||
        curl->curl_mime_data(part, bytes, request->body.size) != CURLE_OK)
        memory_exhausted();
    SET(client, CURLOPT_MIMEPOST, form);
    return form;
}

static struct curl_slist *make_headers(const struct libcurl *curl, const struct http_request *request)
{
    /* Waiting for leave to send would cost a round trip. */
    struct curl_slist *headers = or_exhausted(curl->curl_slist_append(NULL, "Expect:"));
    if (!request->form_field)
        headers = or_exhausted(curl->curl_slist_append(headers, "Content-Type: application/octet-stream"));
    if (request->is_gzipped)
        headers = or_exhausted(curl->curl_slist_append(headers, "Content-Encoding: gzip"));
    return headers;
}

static struct error *explain_failure(const struct http_client *client, CURLcode result, const char *detail)
{
    if (result == CURLE_WRITE_ERROR)
        return error_new(ERROR_PAST_LIMIT, "the server's reply is larger than the limit of 4 GiB");
    if (result == CURLE_ABORTED_BY_CALLBACK)
        return error_new(ERROR_SERVER_UNREACHABLE, "the server did not answer before the deadline");
    struct error *error =
        error_new(ERROR_SERVER_UNREACHABLE, "%s", *detail ? detail : client->curl.curl_easy_strerror(result));
    error->errnum = result == CURLE_OPERATION_TIMEDOUT ? ETIMEDOUT : 0;
    return error;
}

struct error *http_post(struct http_client *client, struct http_request request, struct output *reply,
                        long *status)
{
    const struct libcurl *curl = &client->curl;
    char detail[CURL_ERROR_SIZE] = "";
    apply_settings(client);
    curl_mime *form = set_body(client, &request);
    struct curl_slist *headers = make_headers(curl, &request);
    SET(client, CURLOPT_URL, request.url);
    /* If a connection that it has used before breaks, libcurl sends the request again. */
    SET(client, CURLOPT_FRESH_CONNECT, (long)request.is_never_repeated);
    SET(client, CURLOPT_HTTPHEADER, headers);
    SET(client, CURLOPT_WRITEFUNCTION, take_reply);
    SET(client, CURLOPT_WRITEDATA, reply);
    SET(client, CURLOPT_ERRORBUFFER, detail);
    CURLcode result = curl->curl_easy_perform(client->handle);
    curl->curl_easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, status);
    curl->curl_easy_reset(client->handle);
    curl->curl_slist_free_all(headers);
    curl->curl_mime_free(form);
    return result == CURLE_OK ? NULL : explain_failure(client, result, detail);
}

void http_write_escaped(struct http_client *client, const char *text, struct output *url)
{
    char *escaped = or_exhausted(client->curl.curl_easy_escape(client->handle, text, 0));
    output_text(url, escaped);
    client->curl.curl_free(escaped);
}

struct error *http_unescape(const char *escaped, char **text)
{
    struct libcurl curl;
    TRY(optional_part_load(OPTIONAL_CURL, &curl, sizeof curl));
    int length = 0;
    char *plain = or_exhausted(curl.curl_easy_unescape(NULL, escaped, 0, &length));
    *text = text_copy(plain);
    curl.curl_free(plain);
    return strlen(*text) == (size_t)length
               ? NULL
               : error_new(ERROR_BAD_ADDRESS, "it has %%00, which no text can hold");
}

#else

struct error *http_client_create(struct http_settings settings, struct http_client **client)
{
    return optional_part_require(OPTIONAL_CURL);
}

void http_client_destroy(struct http_client *client)
{
}

struct error *http_post(struct http_client *client, struct http_request request, struct output *reply,
                        long *status)
{
    return optional_part_require(OPTIONAL_CURL);
}

void http_write_escaped(struct http_client *client, const char *text, struct output *url)
{
}

struct error *http_unescape(const char *escaped, char **text)
{
    return optional_part_require(OPTIONAL_CURL);
}

#endif
