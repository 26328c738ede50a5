#include "events/tables/table.h"

#include "base/io/file.h"
#include "events/tables/json_file.h"

#include <regex.h>
#include <strings.h>
#include <sys/stat.h>

enum { DEEPEST_FOLDER = 6, MOST_NAMES = 20000, MOST_ROWS = 4000 };

/* Arm's main ID register. The variant and the revision together number the versions of a part. */
enum { MIDR_IMPLEMENTER_SHIFT = 24, MIDR_VARIANT_SHIFT = 20, MIDR_PART_SHIFT = 4 };
#define MIDR_VERSION_BITS 0x00f0000fULL
#define MIDR_ARCHITECTURE_BITS 0x000f0000ULL

const char *table_format_name(enum table_format format)
{
    static const char *const names[] = {"intel", "arm", "perf"};
    return names[format];
}

/* Matching */

/* regcomp's cost is exponential in nested repetitions, of which a CPU's pattern needs none. */
static bool is_modest_pattern(const char *pattern)
{
    enum { LONGEST = 200, MOST_REPETITIONS = 4 };
    size_t repetitions = 0;
    for (const char *each = pattern; *each; each++)
        if (strchr("*+?", *each))
            repetitions++;
    return strlen(pattern) <= LONGEST && repetitions <= MOST_REPETITIONS && !strpbrk(pattern, "{\\");
}

static bool compile_pattern(regex_t *compiled, const char *pattern)
{
    AUTO_FREE char *whole = text_format("^(%s)$", pattern);
    return is_modest_pattern(pattern) && regcomp(compiled, whole, REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0;
}

static size_t literal_length(const char *pattern)
{
    return strcspn(pattern, "[(.*+?|^${\\");
}

bool table_pattern_matches(const char *pattern, const char *text)
{
    size_t literal = literal_length(pattern);
    if (!pattern[literal])
        return strcasecmp(pattern, text) == 0;
    regex_t compiled;
    if (!compile_pattern(&compiled, pattern))
        return false;
    bool matches = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return matches;
}

static bool is_valid_pattern(const char *pattern)
{
    regex_t compiled;
    if (!pattern[literal_length(pattern)])
        return true;
    if (!compile_pattern(&compiled, pattern))
        return false;
    regfree(&compiled);
    return true;
}

/* A pattern may leave the stepping out, and may give the model two digits. */
static bool matches_x86(const char *pattern, const struct cpu_identity *cpu)
{
    for (int digits = 1; digits <= (cpu->model < 0x10 ? 2 : 1); digits++) {
        AUTO_FREE char *model = text_format("%s-%u-%0*X", cpu->vendor, cpu->family, digits, cpu->model);
        AUTO_FREE char *stepping = text_format("%s-%X", model, cpu->stepping);
        if (table_pattern_matches(pattern, model) || table_pattern_matches(pattern, stepping))
            return true;
    }
    return false;
}

static bool is_same_part(u64 a, u64 b)
{
    return ((a ^ b) & UINT32_MAX & ~(MIDR_VERSION_BITS | MIDR_ARCHITECTURE_BITS)) == 0;
}

static bool midr_is_at_least(u64 midr, u64 wanted)
{
    return is_same_part(midr, wanted) && (midr & MIDR_VERSION_BITS) >= (wanted & MIDR_VERSION_BITS);
}

/* 0 if the pattern is for another CPU, and otherwise the more the better. Of Arm's tables for one part, the
 * best is for the latest version that the CPU has reached, and failing that for the earliest. */
static u64 fit_of(const char *pattern, const struct cpu_identity *cpu)
{
    if (cpu->kind == CPU_X86)
        return matches_x86(pattern, cpu) ? 1 : 0;
    struct cpu_identity named = cpu_identity_parse(pattern);
    if (cpu->kind != CPU_ARM || named.kind != CPU_ARM || !is_same_part(named.midr, cpu->midr))
        return 0;
    u64 version = named.midr & MIDR_VERSION_BITS;
    u64 middle = MIDR_VERSION_BITS + 1;
    return midr_is_at_least(cpu->midr, named.midr) ? middle + version : middle - version;
}

static u64 fit_of_table(const struct vendor_table *table, const struct cpu_identity *cpu)
{
    u64 best = 0;
    FOR_EACH (pattern, &table->cpus) {
        u64 fit = fit_of(*pattern, cpu);
        best = MAX(best, fit);
    }
    return best;
}

void table_set_choose(const struct table_set *set, const struct cpu_identity *cpu, struct id_list *chosen)
{
    struct choice {
        u32 table;
        u64 fit;
    };
    AUTO_VECTOR(struct choice) choices = {0};
    for (u32 i = 0; i < set->count; i++) {
        struct choice choice = {i, fit_of_table(&set->items[i], cpu)};
        if (!choice.fit)
            continue;
        struct choice *rival = NULL;
        FOR_EACH (earlier, &choices)
            if (text_equal(set->items[earlier->table].family, set->items[i].family))
                rival = earlier;
        if (!rival)
            vector_push(&choices, choice);
        else if (choice.fit > rival->fit)
            *rival = choice;
    }
    FOR_EACH (choice, &choices)
        vector_push(chosen, choice->table);
}

bool table_set_has_files(const struct table_set *set, size_t first)
{
    for (size_t i = first; i < set->count; i++)
        if (set->items[i].files.count)
            return true;
    return false;
}

/* Searching */

struct search {
    struct table_set *set;
    const char *root;
    const struct cpu_identity *only;
    struct table_problems *problems;
    size_t names_seen;
    bool has_found_any; /* also one that was left unread */
};

static enum cpu_kind only_kind(const struct search *search)
{
    return search->only ? search->only->kind : CPU_UNIDENTIFIED;
}

static bool is_of_type(const char *path, mode_t type)
{
    struct stat status;
    return stat(path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

static bool has_mapfile(const char *folder)
{
    AUTO_FREE char *path = text_format("%s/mapfile.csv", folder);
    return access(path, F_OK) == 0;
}

static struct vendor_table *add_table(struct search *search, enum table_format format, const char *name,
                                      const char *family)
{
    return vector_push(search->set, (struct vendor_table){.format = format,
                                                          .name = text_copy(name),
                                                          .folder = text_copy(search->root),
                                                          .family = text_copy(family)});
}

static void table_deinit(struct vendor_table *table)
{
    FOR_EACH (file, &table->files) {
        free(file->path);
        free(file->core_kind);
    }
    vector_deinit(&table->files);
    text_list_deinit(&table->cpus);
    text_list_deinit(&table->absent_files);
    free(table->name);
    free(table->folder);
    free(table->family);
}

/* The names that the folder has, without the hidden ones. */
static void list_folder(struct search *search, const char *folder, struct text_list *names)
{
    SCOPED(text_list) all = {0};
    table_problems_take(search->problems, folder, NULL, file_list_folder(folder, &all));
    search->names_seen += all.count;
    FOR_EACH (name, &all)
        if (**name != '.')
            text_list_add(names, *name);
}

static void add_json_files(struct search *search, struct vendor_table *table, const char *folder,
                           unsigned content)
{
    SCOPED(text_list) names = {0};
    list_folder(search, folder, &names);
    FOR_EACH (name, &names)
        if (text_ends_with(*name, ".json") && !text_equal(*name, "metricgroups.json"))
            vector_push(&table->files,
                        (struct table_file){.path = text_format("%s/%s", folder, *name), .content = content});
}

/* Mapfiles, which Intel's format and perf's have */

struct row {
    const char *pattern;
    const char *path;
    const char *type;
    const char *core_role;
};

struct mapfile {
    const char *folder;
    const char *path;
    size_t first_table; /* in the set */
};

static const char *take_cell(char **line)
{
    char *cell = strsep(line, ",");
    cell = cell ? text_trim(cell) : NULL;
    if (!cell)
        return "";
    size_t length = strlen(cell);
    if (length < 2 || cell[0] != '"' || cell[length - 1] != '"')
        return cell;
    cell[length - 1] = '\0';
    return text_trim(cell + 1);
}

static struct row split_row(char *line)
{
    enum { PATTERN, VERSION, PATH, TYPE, CORE_TYPE, NATIVE_MODEL, CORE_ROLE, COLUMN_COUNT };
    const char *cells[COLUMN_COUNT];
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        cells[i] = take_cell(&line);
    return (struct row){cells[PATTERN], text_without_root(cells[PATH]), cells[TYPE], cells[CORE_ROLE]};
}

/* The kernel's PMU for one of Intel's roles: Core, Atom or LowPower_Atom. */
static char *core_kind_of_role(const char *role)
{
    if (!*role)
        return NULL;
    char *kind = text_format("cpu_%.*s", (int)strcspn(role, "_"), role);
    text_to_lower(kind);
    return kind;
}

/* Other types are lists of bits or of latencies, and name no event. */
static unsigned content_of_intel_type(const char *type)
{
    static const char *const with_events[] = {"core", "hybridcore", "uncore", "uncore experimental"};
    for (size_t i = 0; i < COUNT_OF(with_events); i++)
        if (strcasecmp(type, with_events[i]) == 0)
            return HOLDS_EVENTS;
    return strcasecmp(type, "metrics") == 0 ? HOLDS_METRICS : 0;
}

static void add_intel_row(struct search *search, const struct mapfile *mapfile, const struct row *row)
{
    unsigned content = content_of_intel_type(row->type);
    if (!content)
        return;
    struct vendor_table *table = NULL;
    for (size_t i = mapfile->first_table; i < search->set->count && !table; i++)
        if (text_list_contains(&search->set->items[i].cpus, row->pattern))
            table = &search->set->items[i];
    if (!table) {
        AUTO_FREE char *name = memory_copy(row->path, strcspn(row->path, "/"));
        table = add_table(search, TABLE_INTEL, name, mapfile->path);
        text_list_add(&table->cpus, row->pattern);
    }
    AUTO_FREE char *path = text_format("%s/%s", mapfile->folder, row->path);
    if (access(path, F_OK) == 0)
        vector_push(&table->files,
                    (struct table_file){TAKE(path), core_kind_of_role(row->core_role), content});
    else
        text_list_add(&table->absent_files, path);
}

static struct vendor_table *add_perf_table(struct search *search, const struct mapfile *mapfile,
                                           const char *name)
{
    struct vendor_table *table = add_table(search, TABLE_PERF, name, mapfile->path);
    AUTO_FREE char *folder = text_format("%s/%s", mapfile->folder, name);
    if (is_of_type(folder, S_IFDIR))
        add_json_files(search, table, folder, HOLDS_EVENTS | HOLDS_METRICS);
    if (table->files.count)
        add_json_files(search, table, mapfile->folder, HOLDS_STANDARDS);
    else
        text_list_add(&table->absent_files, folder);
    return table;
}

static void add_perf_row(struct search *search, const struct mapfile *mapfile, const struct row *row)
{
    struct vendor_table *table = NULL;
    for (size_t i = mapfile->first_table; i < search->set->count && !table; i++)
        if (text_equal(search->set->items[i].name, row->path))
            table = &search->set->items[i];
    if (!table)
        table = add_perf_table(search, mapfile, row->path);
    text_list_add(&table->cpus, row->pattern);
}

static bool have_same_files(const struct vendor_table *a, const struct vendor_table *b)
{
    if (!a->files.count || a->files.count != b->files.count)
        return false;
    for (size_t i = 0; i < a->files.count; i++) {
        const char *kind = a->files.items[i].core_kind;
        const char *other_kind = b->files.items[i].core_kind;
        if (!text_equal(a->files.items[i].path, b->files.items[i].path) ||
            !text_equal(kind ? kind : "", other_kind ? other_kind : ""))
            return false;
    }
    return true;
}

/* Intel's mapfile repeats its rows for each model that shares a design. */
static void join_equal_tables(struct table_set *set, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < set->count; i++) {
        struct vendor_table table = set->items[i];
        size_t equal = first;
        while (equal < kept && !have_same_files(&set->items[equal], &table))
            equal++;
        if (equal == kept) {
            set->items[kept++] = table;
            continue;
        }
        FOR_EACH (pattern, &table.cpus)
            text_list_add(&set->items[equal].cpus, *pattern);
        table_deinit(&table);
    }
    set->count = kept;
}

/* perf keeps the tables of devices in MAKER/PRODUCT/sys, which no row names. */
static void add_device_tables(struct search *search, const struct mapfile *mapfile)
{
    SCOPED(text_list) makers = {0};
    list_folder(search, mapfile->folder, &makers);
    FOR_EACH (maker, &makers) {
        AUTO_FREE char *folder = text_format("%s/%s", mapfile->folder, *maker);
        SCOPED(text_list) products = {0};
        if (is_of_type(folder, S_IFDIR))
            list_folder(search, folder, &products);
        FOR_EACH (product, &products) {
            AUTO_FREE char *name = text_format("%s/%s/sys", *maker, *product);
            AUTO_FREE char *path = text_format("%s/%s", mapfile->folder, name);
            if (is_of_type(path, S_IFDIR))
                add_perf_table(search, mapfile, name);
        }
    }
}

/* NULL for a row that can be used. */
static const char *flaw_of_row(const struct row *row)
{
    if (!*row->path || !*row->type)
        return "it needs a CPU, a version, a path and a type, with commas between";
    if (strstr(row->path, ".."))
        return "its path leaves the folder";
    return is_valid_pattern(row->pattern) ? NULL : "its CPU is not a simple regular expression";
}

static void read_mapfile(struct search *search, const char *folder)
{
    AUTO_FREE char *path = text_format("%s/mapfile.csv", folder);
    AUTO_FREE char *text = NULL;
    size_t size;
    search->has_found_any = true;
    if (table_problems_take(search->problems, path, NULL, table_file_read(path, &text, &size)))
        return;
    if (strlen(text) != size) {
        table_problems_add(search->problems, path, NULL, "it is not text in UTF-8");
        return;
    }
    text_list_add(&search->set->mapfiles, path);
    struct mapfile mapfile = {folder, path, search->set->count};
    const char *line_end = strchr(text, '\n') ? "\n" : "\r";
    bool is_for_arm = false;
    char *rest = text;
    for (size_t line = 1; rest && line <= MOST_ROWS; line++) {
        struct row row = split_row(strsep(&rest, line_end));
        if (!*row.pattern || *row.pattern == '#' || strcasecmp(row.pattern, "Family-model") == 0)
            continue;
        const char *flaw = flaw_of_row(&row);
        if (!flaw && only_kind(search) == CPU_X86 && !matches_x86(row.pattern, search->only))
            continue;
        if (flaw)
            table_problems_add(search->problems, path, row.pattern, "on line %zu, %s", line, flaw);
        else if (text_ends_with(row.path, ".json"))
            add_intel_row(search, &mapfile, &row);
        else
            add_perf_row(search, &mapfile, &row);
        is_for_arm |= cpu_identity_parse(row.pattern).kind == CPU_ARM;
    }
    if (rest && *rest)
        table_problems_add(search->problems, path, NULL, "it is past the limit of %d lines", MOST_ROWS);
    join_equal_tables(search->set, mapfile.first_table);
    if (is_for_arm)
        add_device_tables(search, &mapfile);
    if (!search->only && !table_set_has_files(search->set, mapfile.first_table))
        table_problems_add(search->problems, path, NULL, "none of its rows names a table that is there");
}

/* Arm's files, each of which says what it is for */

static struct error *add_midr_field(struct json_object *product, const char *key, u64 most, int shift,
                                    u64 *midr)
{
    const char *text = json_member_text(product, key);
    u64 value = 0;
    if (text && (!succeeded(text_to_u64(text, &value)) || value > most))
        return error_new(ERROR_BAD_TABLE, "%s is '%s', and not a number up to %#llx", key, text, most);
    *midr |= value << shift;
    return NULL;
}

static struct error *read_arm_head(struct search *search, const char *path)
{
    SCOPED(json_file) file = {0};
    TRY(json_file_init(&file, path));
    const char *start = json_file_find_key(&file, file.text, "product_configuration");
    if (!start)
        return NULL;
    search->has_found_any = true;
    AUTO(json_object) product = NULL;
    TRY(json_file_parse(&file, start, &product));
    if (!json_member_text(product, "implementer") || !json_member_text(product, "part_num"))
        return error_new(ERROR_BAD_TABLE, "product_configuration lacks implementer or part_num");
    u64 midr = MIDR_ARCHITECTURE_BITS;
    TRY(add_midr_field(product, "implementer", 0xff, MIDR_IMPLEMENTER_SHIFT, &midr));
    TRY(add_midr_field(product, "part_num", 0xfff, MIDR_PART_SHIFT, &midr));
    TRY(add_midr_field(product, "major_revision", 0xf, MIDR_VARIANT_SHIFT, &midr));
    TRY(add_midr_field(product, "minor_revision", 0xf, 0, &midr));

    const char *name = json_member_text(product, "product_name");
    struct vendor_table *table =
        add_table(search, TABLE_ARM, name ? name : text_base_name(path), search->root);
    vector_push(&table->cpus, cpu_identity_name(&(struct cpu_identity){.kind = CPU_ARM, .midr = midr}));
    vector_push(&table->files,
                (struct table_file){.path = text_copy(path), .content = HOLDS_EVENTS | HOLDS_METRICS});
    return NULL;
}

static void search_file(struct search *search, const char *path)
{
    if (!text_ends_with(path, ".json") || text_ends_with(path, "schema.json"))
        return;
    if (only_kind(search) == CPU_X86)
        search->has_found_any = true;
    else
        table_problems_take(search->problems, path, NULL, read_arm_head(search, path));
}

/* A kernel's source tree, or a folder on the way from its top to the tables. */
static bool search_kernel_tree(struct search *search, const char *folder)
{
    static const struct {
        const char *folder;
        enum cpu_kind kind;
    } architectures[] = {{"x86", CPU_X86}, {"arm64", CPU_ARM}};
    bool is_tree = false;
    for (const char *way = "/tools/perf/pmu-events/arch/"; way && !is_tree; way = strchr(way + 1, '/')) {
        for (size_t i = 0; i < COUNT_OF(architectures); i++) {
            AUTO_FREE char *below = text_format("%s%s%s", folder, way, architectures[i].folder);
            if (!has_mapfile(below))
                continue;
            is_tree = true;
            if (only_kind(search) == CPU_UNIDENTIFIED || only_kind(search) == architectures[i].kind)
                read_mapfile(search, below);
        }
    }
    search->has_found_any |= is_tree;
    return is_tree;
}

static void search_folder(struct search *search, const char *folder, int depth)
{
    if (has_mapfile(folder)) {
        read_mapfile(search, folder);
        return;
    }
    if (search_kernel_tree(search, folder))
        return;
    SCOPED(text_list) names = {0};
    list_folder(search, folder, &names);
    FOR_EACH (name, &names) {
        AUTO_FREE char *path = text_format("%s/%s", folder, *name);
        if (search->names_seen > MOST_NAMES)
            return;
        if (!is_of_type(path, S_IFDIR))
            search_file(search, path);
        else if (depth < DEEPEST_FOLDER)
            search_folder(search, path, depth + 1);
    }
}

struct error *table_set_search(struct table_set *set, const char *path, const struct cpu_identity *only,
                               struct table_problems *problems)
{
    struct search search = {.set = set, .root = path, .only = only, .problems = problems};
    if (access(path, R_OK) != 0)
        return error_from_errno(errno, "cannot read tables in %s", path);
    if (is_of_type(path, S_IFDIR))
        search_folder(&search, path, 0);
    else
        search_file(&search, path);
    if (search.names_seen > MOST_NAMES)
        return error_hint(error_new(ERROR_PAST_LIMIT, "%s is past the limit of %d files to search for tables",
                                    path, MOST_NAMES),
                          "Name the folder that holds the tables.");
    if (!search.has_found_any)
        return error_hint(error_new(ERROR_NO_TABLES, "there are no tables in %s", path),
                          "Name a folder that has Intel's mapfile.csv or Arm's JSON files, or a kernel's "
                          "source tree.");
    return NULL;
}

void table_set_deinit(struct table_set *set)
{
    FOR_EACH (table, set)
        table_deinit(table);
    vector_deinit(set);
    text_list_deinit(&set->mapfiles);
}
