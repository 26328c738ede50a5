#include "base/features.h"

#include "base/library.h"

#include <stdatomic.h>

/* These bring TLS with them, and cannot be linked statically. */
#ifdef COHORT_STANDALONE
#undef HAVE_DEBUGINFOD
#define HAVE_DEBUGINFOD 0
#undef HAVE_CURL
#define HAVE_CURL 0
#endif

#define AS_WORD(name) #name " "

const struct build_feature build_features[OPTIONAL_PART_COUNT] = {
    [OPTIONAL_ZYDIS] = {.name = "Zydis",
                        .option = "COHORT_WITH_ZYDIS",
                        .purpose = "disassembling x86 code, and placing probes in it",
                        .is_built = HAVE_ZYDIS},
    [OPTIONAL_CAPSTONE] = {.name = "capstone",
                           .option = "COHORT_WITH_CAPSTONE",
                           .purpose = "disassembling AArch64 code",
                           .is_built = HAVE_CAPSTONE,
                           .file = CAPSTONE_FILE,
                           .functions = CAPSTONE_FUNCTIONS(AS_WORD)},
    [OPTIONAL_LIBPFM] = {.name = "libpfm4",
                         .option = "COHORT_WITH_LIBPFM",
                         .purpose = "a CPU's own event names, where no vendor's table has them",
                         .is_built = HAVE_LIBPFM,
                         .file = LIBPFM_FILE,
                         .functions = LIBPFM_FUNCTIONS(AS_WORD)},
    [OPTIONAL_LIBTRACEEVENT] = {.name = "libtraceevent",
                                .option = "COHORT_WITH_LIBTRACEEVENT",
                                .purpose = "the fields of tracepoints, and the parameters of system calls",
                                .is_built = HAVE_LIBTRACEEVENT},
    [OPTIONAL_JSON_C] = {.name = "json-c",

                         .purpose = "reading vendors' tables and baselines",
                         .is_built = true,
                         .file = JSON_C_FILE,
                         .functions = JSON_C_FUNCTIONS(AS_WORD)},
    [OPTIONAL_DEBUGINFOD] = {.name = "debuginfod",
                             .option = "COHORT_WITH_DEBUGINFOD",
                             .purpose = "fetching debug files from the servers in DEBUGINFOD_URLS",
                             .is_built = HAVE_DEBUGINFOD,
                             .file = DEBUGINFOD_FILE,
                             .functions = DEBUGINFOD_FUNCTIONS(AS_WORD)},
    [OPTIONAL_CURL] = {.name = "libcurl",
                       .option = "COHORT_WITH_CURL",
                       .purpose = "sending profiles to ClickHouse, and reading them from there",
                       .is_built = HAVE_CURL,
                       .file = CURL_FILE,
                       .functions = CURL_FUNCTIONS(AS_WORD)},
};

static struct {
    atomic_bool was_missed;
    _Atomic(enum note_code) code;
} misses[OPTIONAL_PART_COUNT];

static struct error *refuse_unbuilt(const struct build_feature *feature)
{
    struct error *error = error_new(ERROR_MISSING_LIBRARY, "this build lacks %s, which is needed for %s",
                                    feature->name, feature->purpose);
    return error_hint(error, "Use a cohort that was built with -D%s=ON.", feature->option);
}

struct error *optional_part_load(enum optional_part part, void *table, size_t table_size)
{
    const struct build_feature *feature = &build_features[part];
    if (!feature->is_built)
        return refuse_unbuilt(feature);
    if (!feature->file)
        return NULL;
    struct error *error = library_load(feature->file, feature->functions, table, table_size);
    return error_hint(error_wrap(error, "%s is needed for %s", feature->name, feature->purpose),
                      "Install the package that has %s.", feature->file);
}

struct error *optional_part_require(enum optional_part part)
{
    return optional_part_load(part, NULL, 0);
}

void optional_part_miss(enum optional_part part, enum note_code code)
{
    misses[part].code = code;
    misses[part].was_missed = true;
}

void optional_parts_explain(struct notes *notes)
{
    for (enum optional_part part = 0; part < OPTIONAL_PART_COUNT; part++) {
        AUTO(error) error = misses[part].was_missed ? optional_part_require(part) : NULL;
        if (error)
            notes_add(notes, misses[part].code, "Something is left out: %s. %s", error->message, error->hint);
    }
}
