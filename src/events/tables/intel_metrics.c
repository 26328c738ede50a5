#include "events/tables/intel_metrics.h"

#include "events/tables/spelling.h"

#include <ctype.h>
#include <strings.h>

/* An alias may be used many times, so a short formula can grow. */
enum { LONGEST_FORMULA = 256 << 10 };

/* The words of one formula that stand for something else. */
struct aliases {
    struct string_table names;
    struct text_list meanings;
};

static void aliases_deinit(struct aliases *aliases)
{
    string_table_deinit(&aliases->names);
    text_list_deinit(&aliases->meanings);
}

static void aliases_add(struct aliases *aliases, const char *alias, const char *meaning)
{
    if (string_table_intern(&aliases->names, alias) == aliases->meanings.count)
        text_list_add(&aliases->meanings, meaning);
}

static const char *aliases_find(const struct aliases *aliases, struct token word)
{
    u32 id =
        word.kind == TOKEN_WORD ? string_table_find_bytes(&aliases->names, word.start, word.length) : NO_ID;
    return id < aliases->meanings.count ? aliases->meanings.items[id] : NULL;
}

/* A threshold may name metrics that come later in the file, so it waits until all are read. */
struct waiting_threshold {
    size_t definition;
    char *formula;
    struct aliases legacy_names;
};

struct intel_reading {
    struct table_reader *reader;
    struct metric_definitions *definitions;
    struct string_table legacy_names;
    struct id_list by_legacy_name;
    VECTOR(struct waiting_threshold) thresholds;
};

static void intel_reading_deinit(struct intel_reading *reading)
{
    FOR_EACH (threshold, &reading->thresholds) {
        free(threshold->formula);
        aliases_deinit(&threshold->legacy_names);
    }
    vector_deinit(&reading->thresholds);
    string_table_deinit(&reading->legacy_names);
    id_list_deinit(&reading->by_legacy_name);
}

static const char *look_up(const char *const (*pairs)[2], size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(name, pairs[i][0]) == 0)
            return pairs[i][1];
    return NULL;
}

/* Events */

/* Registers that the kernel has as events of other PMUs. It gives energy in joules, and formulas expect the
 * registers' own units. */
static const char *const register_events[][2] = {
    {"TSC", "msr@tsc@"},
    {"UNC_PKG_ENERGY_STATUS", "(power@energy\\-pkg@ * 1000000 / 61)"},
    {"FREERUN_PKG_ENERGY_STATUS", "(power@energy\\-pkg@ * 1000000 / 61)"},
    {"FREERUN_DRAM_ENERGY_STATUS", "(power@energy\\-ram@ * 1000000 / 15.6)"},
};

/* What the suffixes of an event's name come to. */
struct suffixes {
    struct output terms; /* each after a comma */
    const char *modifier;
    bool is_of_one_unit;
};

static void suffixes_deinit(struct suffixes *suffixes)
{
    output_deinit(&suffixes->terms);
}

/* If the suffix is the prefix and a number, gives the number. */
static bool has_number_after(const char *suffix, const char *prefix, u64 *number)
{
    const char *rest = text_after(suffix, prefix);
    return rest && isdigit((u8)*rest) && succeeded(text_to_u64(rest, number));
}

/* One that is unknown stays as a term, so that the PMU refuses it by name when the metric is used. */
static void add_suffix(struct suffixes *suffixes, const char *suffix)
{
    static const struct {
        const char *prefix;
        const char *term;
        int shift;
    } numbered[] = {
        {"c", "cmask", 0},
        {"e", "edge", 0},
        {"i", "inv", 0},
        {"u", "umask", 0},
        {"eq", "eq", 0},
        {"amt", "any", 0},
        {"filter0=", "config1", 0},
        {"filter1=", "config1", 32},
        {"ocr_msr_val=", "offcore_rsp", 0},
        {"opc=", "filter_opc", 0},
        {"tid=", "filter_tid", 0},
    };
    u64 number;
    for (size_t i = 0; i < COUNT_OF(numbered); i++) {
        if (has_number_after(suffix, numbered[i].prefix, &number)) {
            output_format(&suffixes->terms, number < 10 ? ",%s=%llu" : ",%s=%#llx", numbered[i].term,
                          number << numbered[i].shift);
            return;
        }
    }
    if (text_equal(suffix, "sup"))
        suffixes->modifier = "k";
    else if (text_equal(suffix, "user"))
        suffixes->modifier = "u";
    else if (text_equal(suffix, "one_unit"))
        suffixes->is_of_one_unit = true;
    else if (!text_equal(suffix, "perf_metrics"))
        output_format(&suffixes->terms, ",%s%s", suffix, strchr(suffix, '=') ? "" : "=1");
}

static void write_event(struct output *text, const char *name, const char *core_kind,
                        struct suffixes *suffixes)
{
    const char *terms = output_peek(&suffixes->terms);
    bool is_uncore = strncasecmp(name, "UNC_", strlen("UNC_")) == 0;
    bool names_pmu = !is_uncore && (core_kind || *terms);
    if (names_pmu)
        output_format(text, "%s@", core_kind ? core_kind : "cpu");
    output_formula_name(text, name);
    if (!names_pmu && *terms) {
        output_char(text, '@');
        terms++;
    }
    output_formula_name(text, terms);
    bool has_brackets = names_pmu || suffixes->terms.size;
    if (has_brackets)
        output_char(text, '@');
    if (suffixes->modifier)
        output_format(text, "%s%s", has_brackets ? "" : ":", suffixes->modifier);
}

/* For the caller to free. */
static char *spell_event(const char *written, const char *core_kind)
{
    AUTO_FREE char *copy = text_copy(written);
    char *rest = copy;
    const char *name = text_trim(strsep(&rest, ":"));
    const char *of_register = look_up(register_events, COUNT_OF(register_events), name);
    if (of_register)
        return text_copy(of_register);
    SCOPED(suffixes) suffixes = {0};
    if (rest)
        text_to_lower(rest);
    while (rest)
        add_suffix(&suffixes, text_trim(strsep(&rest, ":")));

    const char *kernel_name =
        strcasecmp(name, "TOPDOWN.SLOTS") == 0 ? "slots" : kernel_name_of_topdown_event(name);
    SCOPED(output) text = {0};
    write_event(&text, kernel_name ? kernel_name : name, core_kind, &suffixes);
    if (!suffixes.is_of_one_unit)
        return output_take(&text);
    const char *event = output_peek(&text);
    return text_format("(%s / (source_count(%s) * #num_packages))", event, event);
}

/* Constants */

static const char *const renamed_constants[][2] = {
    {"HYPERTHREADING_ON", "#smt_on"},
    {"SOCKET_COUNT", "#num_packages"},
    {"DURATIONTIMEINSECONDS", "duration_time"},
    {"DURATIONTIMEINMILLISECONDS", "(duration_time * 1000)"},
    {"system.sockets[0].cpus.count * system.socket_count", "#num_cpus_online"},
};

/* For the caller to free. */
static char *spell_constant(const char *name, bool is_topdown)
{
    /* The top-down formulas divide this by the duration, or divide a count of ticks by it. */
    if (is_topdown && strcasecmp(name, "SYSTEM_TSC_FREQ") == 0)
        return text_copy("(#system_tsc_freq * duration_time)");
    const char *renamed = look_up(renamed_constants, COUNT_OF(renamed_constants), name);
    double number;
    if (renamed || succeeded(text_to_double(name, &number)))
        return text_copy(renamed ? renamed : name);
    SCOPED(output) text = {0};
    output_char(&text, '#');
    output_formula_name(&text, name);
    char *constant = output_take(&text);
    text_to_lower(constant);
    return constant;
}

/* Formulas */

/* Intel also writes && and ||, and puts a space inside >= and <=. */
static void write_sign(struct output *text, struct token sign, const char **rest)
{
    output_token(text, sign);
    const char *after = *rest;
    struct token next = token_take_solid(&after);
    if (strchr("&|", *sign.start) && *next.start == *sign.start)
        *rest = after;
    else if (strchr("<>", *sign.start) && token_is(next, "="))
        *rest = next.start;
}

static struct error *write_formula(struct output *text, const char *formula, const struct aliases *aliases)
{
    static const char *const keywords[] = {"if", "else", "min", "max", "d_ratio"};
    for (struct token token; (token = token_take(&formula)).kind != TOKEN_END;) {
        const char *meaning = aliases_find(aliases, token);
        if (meaning) {
            output_text(text, meaning);
        } else if (token.kind == TOKEN_WORD) {
            AUTO_FREE char *word = token_name(token);
            bool is_keyword = text_is_among(word, keywords, COUNT_OF(keywords));
            meaning = is_keyword ? word : look_up(renamed_constants, COUNT_OF(renamed_constants), word);
            if (!meaning)
                return error_new(ERROR_BAD_TABLE, "its formula has '%s', which is none of its aliases", word);
            output_text(text, meaning);
        } else if (token.kind == TOKEN_SIGN) {
            write_sign(text, token, &formula);
        } else {
            output_token(text, token);
        }
        if (text->size > LONGEST_FORMULA)
            return error_new(ERROR_PAST_LIMIT, "its formula is past the limit of %d KiB",
                             LONGEST_FORMULA >> 10);
    }
    return NULL;
}

static struct error *read_aliases(struct json_object *entry, const struct metric_definition *definition,
                                  struct aliases *aliases)
{
    static const char *const lists[] = {"Events", "Constants"};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        struct json_object *items = json_member(entry, lists[list]);
        for (size_t i = 0; i < json_item_count(items); i++) {
            const char *name = json_member_text(json_item(items, i), "Name");
            const char *alias = json_member_text(json_item(items, i), "Alias");
            if (!name || !alias)
                return error_new(ERROR_BAD_TABLE, "one of its %s lacks a Name or an Alias", lists[list]);
            bool is_topdown = definition->other_name != NULL;
            AUTO_FREE char *meaning =
                list == 0 ? spell_event(name, definition->core_kind) : spell_constant(name, is_topdown);
            aliases_add(aliases, alias, meaning);
        }
    }
    return NULL;
}

/* Names */

/* For the caller to free. */
static char *perf_name_of(const char *name)
{
    char *lower = text_format("tma_%s", name);
    text_to_lower(lower);
    return lower;
}

/* perf puts each node of the top-down tree in a group for its level, and in one for its parent. */
static const char *read_groups(struct json_object *entry, const struct metric_definition *definition,
                               struct arena *arena)
{
    SCOPED(text_list) groups = {0};
    const char *own = json_member_text(entry, "MetricGroup");
    text_list_split(&groups, own ? own : "", ";");
    const char *level = json_member_text(entry, "Level");
    if (definition->other_name && definition->is_share && level) {
        vector_push(&groups, text_format("TopdownL%s", level));
        vector_push(&groups, text_format("tma_L%s_group", level));
    }
    if (definition->parent) {
        AUTO_FREE char *parent = perf_name_of(definition->parent);
        vector_push(&groups, text_format("%s_group", parent));
    }
    AUTO_FREE char *joined = text_list_join(&groups, ";");
    return groups.count ? arena_text(arena, joined) : NULL;
}

/* Thresholds */

static void keep_threshold(struct intel_reading *reading, struct json_object *entry)
{
    size_t place = reading->definitions->count - 1;
    const char *legacy_name = json_member_text(entry, "LegacyName");
    if (legacy_name) {
        u32 id = string_table_intern(&reading->legacy_names, legacy_name);
        vector_cover(&reading->by_legacy_name, id);
        reading->by_legacy_name.items[id] = (u32)place;
    }
    struct json_object *threshold = json_member(entry, "Threshold");
    struct json_object *metrics = json_member(threshold, "ThresholdMetrics");
    const char *formula = json_member_text(threshold, "Formula");
    if (!formula || !json_item_count(metrics))
        return;
    struct waiting_threshold *waiting = vector_push(
        &reading->thresholds, (struct waiting_threshold){.definition = place, .formula = text_copy(formula)});
    for (size_t i = 0; i < json_item_count(metrics); i++) {
        const char *alias = json_member_text(json_item(metrics, i), "Alias");
        const char *value = json_member_text(json_item(metrics, i), "Value");
        if (alias && value)
            aliases_add(&waiting->legacy_names, alias, value);
    }
}

/* Where a share is simply compared with a percentage, writes that as a share too, and moves past it. */
static bool write_comparison_of_share(struct output *text, const char *name, const char **rest)
{
    const char *after = *rest;
    struct token sign = token_take_solid(&after);
    struct token number = token_take_solid(&after);
    const char *end = after;
    struct token next = token_take_solid(&after);
    bool is_whole_side = next.kind == TOKEN_END || strchr("&|)", *next.start);
    if (!(token_is(sign, "<") || token_is(sign, ">")) || number.kind != TOKEN_NUMBER || !is_whole_side)
        return false;
    output_format(text, "%s %c %.15g", name, *sign.start, strtod(number.start, NULL) / 100);
    *rest = end;
    return true;
}

static struct error *write_threshold(const struct intel_reading *reading,
                                     const struct waiting_threshold *waiting, struct output *text)
{
    const char *rest = waiting->formula;
    bool starts_operand = true;
    for (struct token token;
         (token = token_take(&rest)).kind != TOKEN_END && text->size <= LONGEST_FORMULA;) {
        const char *legacy_name = aliases_find(&waiting->legacy_names, token);
        if (legacy_name) {
            u32 id = string_table_find(&reading->legacy_names, legacy_name);
            if (id == NO_ID)
                return error_new(ERROR_BAD_TABLE, "its threshold uses %s, which the file lacks", legacy_name);
            const struct metric_definition *used =
                &reading->definitions->items[reading->by_legacy_name.items[id]];
            const char *name = used->other_name ? used->other_name : used->name;
            if (!used->is_share)
                output_text(text, name);
            else if (!starts_operand || !write_comparison_of_share(text, name, &rest))
                output_format(text, "(%s * 100)", name);
        } else if (token.kind == TOKEN_SIGN) {
            write_sign(text, token, &rest);
        } else {
            output_token(text, token);
        }
        if (token.kind != TOKEN_SPACE)
            starts_operand = strchr("&|(", *token.start) != NULL;
    }
    if (text->size > LONGEST_FORMULA)
        return error_new(ERROR_PAST_LIMIT, "its threshold is past the limit of %d KiB",
                         LONGEST_FORMULA >> 10);
    return NULL;
}

static void finish_thresholds(struct intel_reading *reading)
{
    FOR_EACH (waiting, &reading->thresholds) {
        struct metric_definition *definition = &reading->definitions->items[waiting->definition];
        SCOPED(output) text = {0};
        if (!table_problems_take(table_reader_problems(reading->reader), definition->origin, definition->name,
                                 write_threshold(reading, waiting, &text)))
            definition->threshold = arena_text(table_reader_arena(reading->reader), output_peek(&text));
    }
}

/* Metrics */

static struct error *read_metric(struct intel_reading *reading, struct json_object *entry,
                                 const struct table_file *file)
{
    struct arena *arena = table_reader_arena(reading->reader);
    const char *name = json_member_text(entry, "MetricName");
    const char *unit = json_member_text(entry, "UnitOfMeasure");
    const char *category = json_member_text(entry, "Category");
    const char *formula = json_member_text(entry, "Formula");
    if (!formula)
        return error_new(ERROR_BAD_TABLE, "it has no Formula");
    AUTO_FREE char *perf_name = category && strcasecmp(category, "TMA") == 0 ? perf_name_of(name) : NULL;
    bool is_share = unit_is_percent(unit);
    struct metric_definition definition = {
        .name = arena_text(arena, name),
        .label = is_share ? NULL : arena_text(arena, unit),
        .description = arena_description(arena, json_member_text(entry, "BriefDescription")),
        .is_share = is_share,
        .scale = 1,
        .other_name = arena_text(arena, perf_name),
        .parent = arena_text(arena, json_member_text(entry, "ParentCategory")),
        .core_kind = file->core_kind,
        .origin = file->path,
    };
    definition.groups = read_groups(entry, &definition, arena);

    SCOPED(aliases) aliases = {0};
    TRY(read_aliases(entry, &definition, &aliases));
    SCOPED(output) text = {0};
    TRY(write_formula(&text, formula, &aliases));
    AUTO_FREE char *scaled = formula_text_scaled(output_peek(&text), is_share ? 0.01 : 1);
    definition.formula = arena_text(arena, scaled);
    vector_push(reading->definitions, definition);
    keep_threshold(reading, entry);
    return NULL;
}

static void add_metric(void *context, const struct table_entry *entry, const struct table_file *file)
{
    struct intel_reading *reading = context;
    const char *name = entry_text(entry, "MetricName");
    if (name)
        table_problems_take(table_reader_problems(reading->reader), file->path, name,
                            read_metric(reading, entry->own, file));
}

void intel_read_metrics(struct table_reader *reader, struct metric_definitions *definitions)
{
    SCOPED(intel_reading) reading = {.reader = reader, .definitions = definitions};
    table_reader_visit_metrics(reader, add_metric, &reading);
    finish_thresholds(&reading);
}
