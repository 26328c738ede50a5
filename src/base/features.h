/* The optional parts of a build: libraries that some systems lack. cmake/optional.cmake decides which of them
 * a build has. Any thread may call. */
#pragma once

#include "base/error.h"
#include "base/notes.h"

enum optional_part {
    OPTIONAL_ZYDIS,
    OPTIONAL_CAPSTONE,
    OPTIONAL_LIBPFM,
    OPTIONAL_LIBTRACEEVENT,
    OPTIONAL_JSON_C,
    OPTIONAL_DEBUGINFOD,
    OPTIONAL_CURL,
    OPTIONAL_PART_COUNT,
};

struct build_feature {
    const char *name;    /* the library's: "libpfm4" */
    const char *option;  /* CMake's: "COHORT_WITH_LIBPFM"; NULL if every build has it */
    const char *purpose; /* what is lost without it, as it would follow "is needed for" */
    bool is_built;
    const char *file;      /* what is loaded at the first use; NULL if it is linked */
    const char *functions; /* that are taken from that file, with spaces between */
};

extern const struct build_feature build_features[OPTIONAL_PART_COUNT];

/* Fails, saying what to do, if the build lacks the part or its library cannot be loaded. */
MUST_CHECK struct error *optional_part_require(enum optional_part part);

/* The same, and fills a struct that has a LIBRARY_FUNCTION for each function of the part's list below. */
MUST_CHECK struct error *optional_part_load(enum optional_part part, void *table, size_t table_size);

/* For work that goes on without a part. optional_parts_explain then has a note on it, with this code. */
void optional_part_miss(enum optional_part part, enum note_code code);
void optional_parts_explain(struct notes *notes);

/* clang-format off */
#define CAPSTONE_FUNCTIONS(X) X(cs_open) X(cs_disasm) X(cs_free) X(cs_close)

#define LIBPFM_FUNCTIONS(X) \
    X(pfm_initialize) X(pfm_get_os_event_encoding) X(pfm_get_pmu_info) X(pfm_get_event_info) \
    X(pfm_get_event_attr_info) X(pfm_get_event_next)

#define JSON_C_FUNCTIONS(X) \
    X(json_tokener_new) X(json_tokener_free) X(json_tokener_parse_ex) X(json_tokener_get_error) \
    X(json_tokener_error_desc) X(json_object_put) X(json_object_is_type) X(json_object_get_string) \
    X(json_object_object_get_ex) X(json_object_array_length) X(json_object_array_get_idx) \
    X(json_object_iter_begin) X(json_object_iter_end) X(json_object_iter_equal) X(json_object_iter_next) \
    X(json_object_iter_peek_name) X(json_object_iter_peek_value)

#define DEBUGINFOD_FUNCTIONS(X) \
    X(debuginfod_begin) X(debuginfod_end) X(debuginfod_find_debuginfo) X(debuginfod_find_executable) \
    X(debuginfod_set_progressfn) X(debuginfod_get_url)

#define CURL_FUNCTIONS(X) \
    X(curl_global_init) X(curl_easy_init) X(curl_easy_reset) X(curl_easy_setopt) X(curl_easy_perform) \
    X(curl_easy_getinfo) X(curl_easy_strerror) X(curl_easy_cleanup) X(curl_easy_escape) X(curl_easy_unescape) \
    X(curl_free) X(curl_slist_append) X(curl_slist_free_all) X(curl_mime_init) X(curl_mime_addpart) \
    X(curl_mime_name) X(curl_mime_filename) X(curl_mime_data) X(curl_mime_free)
/* clang-format on */
