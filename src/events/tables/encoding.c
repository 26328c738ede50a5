#include "events/tables/encoding.h"

#include "base/io/output.h"

#include <fnmatch.h>
#include <math.h>
#include <strings.h>

const char *entry_text(const struct table_entry *entry, const char *key)
{
    const char *text = json_member_text(entry->own, key);
    return text ? text : json_member_text(entry->standard, key);
}

const char *entry_description(const struct table_entry *entry)
{
    const char *brief = entry_text(entry, "BriefDescription");
    const char *full = entry_text(entry, "PublicDescription");
    return full && (!brief || strlen(full) > strlen(brief)) ? full : brief;
}

const char *arena_text(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

const char *arena_description(struct arena *arena, const char *text)
{
    char *copy = text ? arena_copy(arena, text, strlen(text)) : NULL;
    for (char *space = copy; space && (space = strpbrk(space, "\t\r\n"));)
        *space = ' ';
    return copy;
}

struct error *scale_unit_parse(const char *text, double *scale, const char **unit)
{
    char *end;
    *scale = strtod(text, &end);
    *unit = end + strspn(end, WHITE_SPACE);
    if (!isfinite(*scale) || *scale <= 0)
        return error_new(ERROR_BAD_TABLE, "ScaleUnit is '%s', which starts with no positive number", text);
    return NULL;
}

bool unit_is_percent(const char *unit)
{
    const char *start = unit ? unit + strspn(unit, WHITE_SPACE) : "";
    return *start == '%' || strncasecmp(start, "percent", strlen("percent")) == 0;
}

static bool field_is(const struct table_entry *entry, const char *key, const char *value)
{
    const char *text = entry_text(entry, key);
    return text && strcasecmp(text, value) == 0;
}

/* 0 if it is absent. An offcore event has two codes, for two registers, and the kernel takes the first. */
static struct error *read_number(const struct table_entry *entry, const char *key, u64 *number)
{
    const char *text = entry_text(entry, key);
    *number = 0;
    if (!text || strcasecmp(text, "null") == 0 || strcasecmp(text, "na") == 0)
        return NULL;
    AUTO_FREE char *first = memory_copy(text, strcspn(text, ","));
    if (!succeeded(text_to_u64(first, number)))
        return error_new(ERROR_BAD_TABLE, "%s is '%s', which is not a number", key, text);
    return NULL;
}

/* PMUs */

/* Units that the kernel does not simply call by their names in lower case. */
static const struct {
    const char *unit;
    const char *pmus;
} renamed_units[] = {
    {"cbo", "cbox"},         {"sbo", "sbox"},        {"qpi ll", "qpi"},
    {"upi ll", "upi"},       {"imph-u", "arb"},      {"hac_cbo", "hac_cbox hac_cbo"},
    {"imc_dclk", "imc"},     {"mdf", "mdf mdf_sbo"}, {"ncu", "clock cncu cbox_0"},
    {"clock", "clock cncu"}, {"l3pmc", "amd_l3"},    {"dfpmc", "amd_df"},
    {"umcpmc", "amd_umc"},
};

void table_event_set_pmu(struct table_event *event, const struct table_entry *entry, struct arena *arena)
{
    event->device = arena_text(arena, entry_text(entry, "Compat"));
    AUTO_FREE char *unit = text_copy(entry_text(entry, "Unit"));
    if (!unit)
        return;
    text_to_lower(unit);
    if (text_equal(unit, "cpu") || text_equal(unit, "core"))
        return;
    if (text_after(unit, "cpu_")) {
        event->core_kind = arena_text(arena, unit);
        return;
    }
    event->core_kind = NULL;
    event->unit_pmus = arena_text(arena, unit);
    for (size_t i = 0; i < COUNT_OF(renamed_units); i++)
        if (text_equal(unit, renamed_units[i].unit))
            event->unit_pmus = renamed_units[i].pmus;
}

/* "imx8_ddr" stands for imx8_ddr0, and "hisi_sccl,l3c" for hisi_sccl1_l3c0. */
static bool is_numbered_device(const struct pmu *pmu, const char *name)
{
    const char *comma = strchr(name, ',');
    if (comma) {
        AUTO_FREE char *pattern = text_format("%.*s[0-9]*_%s[0-9]*", (int)(comma - name), name, comma + 1);
        return fnmatch(pattern, pmu->name, 0) == 0;
    }
    const char *number = text_after(pmu->name, name);
    return number && !number[strspn(number, "0123456789")];
}

static bool is_unit(const struct pmu *pmu, const char *name, const char *device)
{
    if (pmu->is_core || !(pmu_is_instance_of(pmu, name) || is_numbered_device(pmu, name)))
        return false;
    if (!device)
        return true;
    AUTO_FREE char *identifier = pmu_read(pmu, ".", "identifier", "");
    return identifier && table_pattern_matches(device, identifier);
}

static void find_units(const struct table_event *event, const struct pmu_list *pmus, struct id_list *places)
{
    SCOPED(text_list) names = {0};
    text_list_split(&names, event->unit_pmus, " ");
    size_t earlier_count = places->count;
    for (size_t name = 0; name < names.count && places->count == earlier_count; name++)
        for (u32 i = 0; i < pmus->count; i++)
            if (is_unit(&pmus->items[i], names.items[name], event->device))
                vector_push(places, i);
}

bool pmus_have_only_larger_cores(const struct pmu_list *pmus)
{
    return !pmu_list_find(pmus, "cpu_core") && pmu_list_find(pmus, "cpu");
}

void table_event_find_pmus(const struct table_event *event, const struct pmu_list *pmus,
                           struct id_list *places)
{
    if (event->unit_pmus) {
        find_units(event, pmus, places);
        return;
    }
    for (u32 i = 0; i < pmus->core_count; i++) {
        const char *kind = pmus_have_only_larger_cores(pmus) ? "cpu_core" : pmus->items[i].name;
        if (!event->core_kind || text_equal(event->core_kind, kind))
            vector_push(places, i);
    }
}

const char *kernel_name_of_topdown_event(const char *name)
{
    static const char *const names[][2] = {
        {"PERF_METRICS.RETIRING", "topdown-retiring"},
        {"PERF_METRICS.BAD_SPECULATION", "topdown-bad-spec"},
        {"PERF_METRICS.FRONTEND_BOUND", "topdown-fe-bound"},
        {"PERF_METRICS.BACKEND_BOUND", "topdown-be-bound"},
        {"PERF_METRICS.HEAVY_OPERATIONS", "topdown-heavy-ops"},
        {"PERF_METRICS.BRANCH_MISPREDICTS", "topdown-br-mispredict"},
        {"PERF_METRICS.FETCH_LATENCY", "topdown-fetch-lat"},
        {"PERF_METRICS.MEMORY_BOUND", "topdown-mem-bound"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i][0]) == 0)
            return names[i][1];
    return NULL;
}

/* Terms */

/* Fields that are simply a term of the kernel's. */
static const struct {
    const char *key;
    const char *term;
} plain_fields[] = {
    {"CounterMask", "cmask"},       {"Invert", "inv"},        {"EdgeDetect", "edge"},
    {"AnyThread", "any"},           {"Equal", "eq"},          {"PortMask", "ch_mask"},
    {"FCMask", "fc_mask"},          {"SliceId", "sliceid"},   {"EnAllCores", "enallcores"},
    {"EnAllSlices", "enallslices"}, {"RdWrMask", "rdwrmask"}, {"ThreadMask", "threadmask"},
    {"EventidCode", "eventid"},     {"NodeType", "type"},
};

static const char *const code_fields[] = {"EventCode", "ConfigCode", "UMask", "UMaskExt", "ExtSel"};

static void add_term(struct output *terms, const char *term, u64 value)
{
    output_format(terms, "%s%s=%#llx", terms->size ? "," : "", term, value);
}

/* Tables give the events of fixed counters made-up codes. These are the kernel's, with which a general
 * counter can stand in. */
static const char *terms_of_fixed_event(const char *name)
{
    static const char *const fixed[][2] = {
        {"INST_RETIRED.ANY", "event=0xc0"},
        {"CPU_CLK_UNHALTED.THREAD", "event=0x3c"},
        {"CPU_CLK_UNHALTED.CORE", "event=0x3c"},
        {"CPU_CLK_UNHALTED.THREAD_ANY", "event=0x3c,any=0x1"},
        {"CPU_CLK_UNHALTED.REF", "event=0,umask=0x3"},
    };
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (strcasecmp(name, fixed[i][0]) == 0)
            return fixed[i][1];
    return NULL;
}

/* Intel gives no code for a counter that always runs. The kernel has PMUs of their own for them, with the
 * event 0xff and a mask that numbers the counter. A # stands for a digit: of the PMU, or to add to the mask.
 */
static const struct {
    const char *name;
    const char *pmu;
    u64 mask;
    bool digit_is_of_pmu;
} free_running_events[] = {
    {"UNC_IIO_CLOCKTICKS_FREERUN", "iio_free_running", 0x10, false},
    {"UNC_IIO_BANDWIDTH_IN.PART#_FREERUN", "iio_free_running", 0x20, false},
    {"UNC_IIO_BANDWIDTH_OUT.PART#_FREERUN", "iio_free_running", 0x30, false},
    {"UNC_M_CLOCKTICKS_FREERUN", "imc_free_running", 0x10, false},
    {"UNC_MC#_TOTAL_REQCOUNT_FREERUN", "imc_free_running", 0x10, true},
    {"UNC_MC#_RDCAS_COUNT_FREERUN", "imc_free_running", 0x20, true},
    {"UNC_MC#_WRCAS_COUNT_FREERUN", "imc_free_running", 0x30, true},
};

static struct error *encode_free_running(struct table_event *event, struct output *terms, struct arena *arena)
{
    AUTO_FREE char *general_name = text_copy(event->name);
    char *digit = strpbrk(general_name, "0123456789");
    u64 number = digit ? (u64)(*digit - '0') : 0;
    if (digit)
        *digit = '#';
    for (size_t i = 0; i < COUNT_OF(free_running_events); i++) {
        if (strcasecmp(general_name, free_running_events[i].name) != 0)
            continue;
        bool is_of_pmu = free_running_events[i].digit_is_of_pmu;
        AUTO_FREE char *numbered = text_format("%s_%llu", free_running_events[i].pmu, number);
        event->unit_pmus = is_of_pmu ? arena_text(arena, numbered) : free_running_events[i].pmu;
        add_term(terms, "event", 0xff);
        add_term(terms, "umask", free_running_events[i].mask + (is_of_pmu ? 0 : number));
        return NULL;
    }
    return error_new(ERROR_BAD_TABLE, "the table has no code for this free-running counter");
}

static struct error *encode_code(const struct table_entry *entry, bool is_fixed, struct output *terms)
{
    u64 code;
    if (entry_text(entry, "ConfigCode")) {
        TRY(read_number(entry, "ConfigCode", &code));
        add_term(terms, "config", code);
        return NULL;
    }
    u64 ninth_bit;
    TRY(read_number(entry, "EventCode", &code));
    TRY(read_number(entry, "ExtSel", &ninth_bit));
    if (entry_text(entry, "EventidCode") || entry_text(entry, "NodeType"))
        return NULL;
    /* perf's tables leave out a field that is 0. */
    if (!is_fixed && !entry_text(entry, "EventCode") && !entry_text(entry, "UMask") &&
        !entry_text(entry, "Unit"))
        return error_new(ERROR_BAD_TABLE, "it has no EventCode");
    add_term(terms, "event", code | ninth_bit << 8);
    return NULL;
}

static struct error *encode_mask(const struct table_entry *entry, struct output *terms)
{
    u64 mask;
    u64 extension;
    u64 ports;
    u64 classes;
    TRY(read_number(entry, "UMask", &mask));
    TRY(read_number(entry, "UMaskExt", &extension));
    TRY(read_number(entry, "PortMask", &ports));
    TRY(read_number(entry, "FCMask", &classes));
    if (extension >> 56)
        return error_new(ERROR_BAD_TABLE, "UMaskExt is %#llx, which is too large", extension);
    /* Those two masks lie in the bits of the extension, which then only repeats them. */
    if (!ports && !classes)
        mask |= extension << 8;
    if (mask)
        add_term(terms, "umask", mask);
    return NULL;
}

static struct error *encode_register(const struct table_entry *entry, struct output *terms)
{
    static const struct {
        u64 address;
        const char *term;
    } registers[] = {{0x1a6, "offcore_rsp"}, {0x1a7, "offcore_rsp"}, {0x3f6, "ldlat"}, {0x3f7, "frontend"}};
    u64 address;
    u64 value;
    TRY(read_number(entry, "MSRIndex", &address));
    TRY(read_number(entry, "MSRValue", &value));
    if (!value)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(registers); i++) {
        if (address == registers[i].address) {
            add_term(terms, registers[i].term, value);
            return NULL;
        }
    }
    return error_new(ERROR_BAD_TABLE, "it sets the register %#llx, for which cohort knows no term", address);
}

/* perf's Filter is terms. Intel's says which of two registers takes FILTER_VALUE: the halves of config1. */
static struct error *encode_filter(const struct table_entry *entry, enum table_format format,
                                   struct output *terms)
{
    const char *filter = entry_text(entry, "Filter");
    if (format == TABLE_PERF) {
        if (filter)
            output_format(terms, ",%s", filter);
        return NULL;
    }
    u64 value;
    TRY(read_number(entry, "FILTER_VALUE", &value));
    if (!value)
        return NULL;
    bool is_second = field_is(entry, "Filter", "Filter1");
    if (value > UINT32_MAX || (!is_second && !field_is(entry, "Filter", "Filter0")))
        return error_new(ERROR_BAD_TABLE, "cohort knows no term for its filter '%s'", filter ? filter : "");
    add_term(terms, "config1", is_second ? value << 32 : value);
    return NULL;
}

/* To pass over a new mask would count some other event under this one's name. */
static void find_unknown_encoding(void *context, struct json_object *value, const char *key)
{
    static const char *const endings[] = {"Mask", "Code", "Sel", "Ext"};
    bool encodes = false;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        encodes |= text_ends_with(key, endings[i]);
    if (!encodes || text_is_among(key, code_fields, COUNT_OF(code_fields)))
        return;
    for (size_t i = 0; i < COUNT_OF(plain_fields); i++)
        if (text_equal(key, plain_fields[i].key))
            return;
    const char *text = json_as_text(value);
    u64 number;
    if (text && succeeded(text_to_u64(text, &number)) && number)
        *(const char **)context = key;
}

static struct error *encode_fields(const struct table_entry *entry, enum table_format format, bool is_fixed,
                                   struct output *terms)
{
    const char *unknown = NULL;
    json_visit_members(entry->own, find_unknown_encoding, &unknown);
    if (unknown)
        return error_new(ERROR_BAD_TABLE, "cohort knows no term for its field %s", unknown);
    TRY(encode_code(entry, is_fixed, terms));
    TRY(encode_mask(entry, terms));
    for (size_t i = 0; i < COUNT_OF(plain_fields); i++) {
        u64 value;
        TRY(read_number(entry, plain_fields[i].key, &value));
        if (value)
            add_term(terms, plain_fields[i].term, value);
    }
    TRY(encode_register(entry, terms));
    return encode_filter(entry, format, terms);
}

static struct error *encode(struct table_event *event, const struct table_entry *entry,
                            enum table_format format, struct arena *arena)
{
    SCOPED(output) terms = {0};
    bool is_fixed = event->counters && strncasecmp(event->counters, "fixed", strlen("fixed")) == 0;
    ASSUME(event->name);
    if (field_is(entry, "CounterType", "FREERUN"))
        TRY(encode_free_running(event, &terms, arena));
    else if (is_fixed && event->unit_pmus)
        add_term(&terms, "event", 0xff);
    else if (!event->unit_pmus && terms_of_fixed_event(event->name))
        output_text(&terms, terms_of_fixed_event(event->name));
    else
        TRY(encode_fields(entry, format, is_fixed, &terms));
    event->terms = arena_text(arena, output_peek(&terms));

    TRY(read_number(entry, "SampleAfterValue", &event->period));
    if (event->period > INT64_MAX)
        return error_new(ERROR_BAD_TABLE, "SampleAfterValue is too large");
    const char *scale_unit = arena_text(arena, entry_text(entry, "ScaleUnit"));
    return scale_unit ? scale_unit_parse(scale_unit, &event->scale, &event->unit) : NULL;
}

struct table_event table_event_from_entry(const struct table_entry *entry, enum table_format format,
                                          const struct table_file *file, struct arena *arena)
{
    struct table_event event = {
        .name = arena_text(arena, entry_text(entry, "EventName")),
        .origin = file->path,
        .description = arena_description(arena, entry_description(entry)),
        .core_kind = file->core_kind,
        .scale = 1,
        .counters = arena_text(arena, entry_text(entry, "Counter")),
        .is_taken_alone = field_is(entry, "TakenAlone", "1"),
        .needs_precise = field_is(entry, "PEBS", "2") || field_is(entry, "CollectPEBSRecord", "3"),
        .is_deprecated = field_is(entry, "Deprecated", "1"),
    };
    table_event_set_pmu(&event, entry, arena);
    AUTO(error) error = encode(&event, entry, format, arena);
    if (error)
        event.flaw = arena_text(arena, error->message);
    return event;
}

struct table_event table_event_from_arm(struct json_object *entry, const char *name,
                                        const struct table_file *file, struct arena *arena)
{
    const char *description = json_member_text(entry, "description");
    struct table_event event = {
        .name = arena_text(arena, name),
        .origin = file->path,
        .description = arena_description(arena, description ? description : json_member_text(entry, "title")),
        .scale = 1,
    };
    u64 code;
    AUTO(error) error = read_number(&(struct table_entry){.own = entry}, "code", &code);
    AUTO_FREE char *terms = text_format("event=%#llx", code);
    if (error)
        event.flaw = arena_text(arena, error->message);
    else if (!json_member_text(entry, "code"))
        event.flaw = "it has no code";
    else
        event.terms = arena_text(arena, terms);
    return event;
}
