/* perf's command for its cache, over ours. */
#include "base/io/escape.h"
#include "capture/record/preserver.h"
#include "commands/analysis/input.h"
#include "commands/command.h"
#include "commands/process/messages.h"
#include "symbols/find/locate.h"

#include <errno.h>

struct buildid_cache_settings {
    struct input_settings input;
    struct text_list added;
    struct text_list updated;
    struct text_list removed;
    struct text_list purged;
    bool purges_all;
    bool lists;
    u32 verbosity;
};

static const struct option buildid_cache_options[] = {
    OPTION('a', "add", "FILES", struct buildid_cache_settings, added,
           "Copy these binaries or debug files in, unless their builds are there"),
    OPTION('u', "update", "FILES", struct buildid_cache_settings, updated,
           "The same, replacing the copies of their builds"),
    OPTION('r', "remove", "FILES", struct buildid_cache_settings, removed,
           "Remove the copies of these files' builds"),
    OPTION('p', "purge", "FILES", struct buildid_cache_settings, purged,
           "Remove the copies of every build that came from these paths"),
    OPTION('P', "purge-all", NULL, struct buildid_cache_settings, purges_all, "Remove everything"),
    OPTION('l', "list", NULL, struct buildid_cache_settings, lists,
           "Print the build id and the path of each"),
    OPTION('M', "missing", "FILE", struct buildid_cache_settings, input.path,
           "Print the binaries of this recording that are not in the cache"),
    OPTION_WITH('v', "verbose", NULL, struct buildid_cache_settings, verbosity,
                "Say what is added and removed", option_count_uses),
    OPTION_TABLE(struct buildid_cache_settings, input, force_options),
    OPTION_END,
};

/* A build of which the cache has a binary, a debug file or the kernel's symbols. */
struct cached_build {
    struct build_id id;
    char *path; /* where it came from; or that of the copy, if that is not known */
};

struct build_list {
    VECTOR_OF(struct cached_build);
};

static void build_list_deinit(struct build_list *builds)
{
    FOR_EACH (build, builds)
        free(build->path);
    vector_deinit(builds);
}

static struct error *list_builds(struct build_list *builds)
{
    SCOPED(cache_listing) listing;
    TRY(cache_listing_init(&listing));
    AUTO_FREE char *folder = cache_folder();
    SCOPED(string_table) seen = {0};
    FOR_EACH (file, &listing) {
        struct cached_build build = {0};
        enum cache_kind kind;
        if (!cache_name_parse(file->name, &build.id, &kind) || kind == CACHED_PACKAGE ||
            string_table_intern(&seen, build_id_format(&build.id).text) < builds->count)
            continue;
        build.path = cache_origin(&build.id);
        if (!build.path)
            build.path = text_format("%s/%s", folder, file->name);
        vector_push(builds, build);
    }
    return NULL;
}

static void write_build(struct output *output, const struct build_id *id, const char *path)
{
    output_format(output, "%s ", build_id_format(id).text);
    output_escaped(output, path);
    output_char(output, '\n');
}

static struct error *write_list(struct output *output)
{
    SCOPED(build_list) builds = {0};
    TRY(list_builds(&builds));
    FOR_EACH (build, &builds)
        write_build(output, &build->id, build->path);
    return NULL;
}

static bool is_cached(const struct build_id *id)
{
    return cache_size_of(id, CACHED_BINARY) || cache_size_of(id, CACHED_DEBUG_FILE) ||
           cache_size_of(id, CACHED_KALLSYMS);
}

static struct error *write_missing(struct input_settings *settings, struct output *output,
                                   struct notes *notes)
{
    SCOPED(input) input = {0};
    TRY(input_open(&input, settings, notes));
    SCOPED(string_table) seen = {0};
    FOR_EACH (entry, &input.recording->build_ids) {
        size_t known = seen.count;
        bool is_new = string_table_intern(&seen, build_id_format(&entry->build_id).text) == known;
        if (is_new && !is_cached(&entry->build_id))
            write_build(output, &entry->build_id, entry->path);
    }
    return NULL;
}

static struct error *open_build(const char *path, struct elf_file **file)
{
    TRY(elf_file_open(path, file));
    if ((*file)->build_id.size)
        return NULL;
    return error_hint(error_new(ERROR_UNVERIFIED_BUILD, "%s has no build id to be kept by", path), "%s",
                      advice_for_build_id(*file));
}

/* A debug file keeps the headers of the sections of code, without their bytes. */
static enum cache_kind kind_of(const struct elf_file *file)
{
    FOR_EACH_SECTION (section, file) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            return header.sh_type == SHT_NOBITS ? CACHED_DEBUG_FILE : CACHED_BINARY;
    }
    return CACHED_BINARY;
}

/* With no link in it. The file itself need not be there. */
static struct error *find_absolute_path(const char *path, char **absolute)
{
    *absolute = realpath(path, NULL);
    if (*absolute)
        return NULL;
    const char *name = text_base_name(path);
    AUTO_FREE char *folder = text_format("%.*s.", (int)(name - path), path);
    AUTO_FREE char *real_folder = realpath(folder, NULL);
    if (!real_folder && path[0] != '/')
        return error_from_errno(errno, "cannot find %s", path);
    *absolute = real_folder ? text_format("%s/%s", real_folder, name) : text_copy(path);
    return NULL;
}

static struct error *add_file(const char *path, bool replaces, bool is_verbose)
{
    AUTO(elf_file) file = NULL;
    TRY(open_build(path, &file));
    AUTO_FREE char *origin = NULL;
    TRY(find_absolute_path(path, &origin));
    const struct build_id *id = &file->build_id;
    enum cache_kind kind = kind_of(file);
    AUTO(elf_file) kept = replaces ? NULL : locate_cached_file(id, kind);
    if (!kept)
        TRY(error_wrap(cache_add(id, kind, file->bytes, &file->mapping), "cannot keep %s", path));
    if (kind == CACHED_BINARY || !cache_size_of(id, CACHED_BINARY))
        cache_set_origin(id, origin);
    if (is_verbose)
        show_status("%s %s %s", kept ? "already had" : "added", build_id_format(id).text, origin);
    return NULL;
}

static struct error *remove_build(const struct build_id *id, const char *path, bool is_verbose)
{
    TRY(cache_remove(id));
    if (is_verbose)
        show_status("removed %s %s", build_id_format(id).text, path);
    return NULL;
}

static struct error *remove_file(const char *path, bool with_earlier, bool is_verbose, struct notes *notes)
{
    AUTO(elf_file) file = NULL;
    AUTO(error) error = open_build(path, &file);
    if (error && !with_earlier)
        return TAKE(error);
    AUTO_FREE char *origin = NULL;
    TRY(find_absolute_path(path, &origin));
    SCOPED(build_list) builds = {0};
    TRY(list_builds(&builds));
    bool has_found = false;
    FOR_EACH (build, &builds) {
        bool is_present_build = file && build_id_matches(&build->id, &file->build_id);
        if (!is_present_build && !(with_earlier && text_equal(build->path, origin)))
            continue;
        has_found = true;
        TRY(remove_build(&build->id, build->path, is_verbose));
    }
    if (!has_found)
        notes_add(notes, NOTE_NO_MATCH, "%s was not in the cache.", path);
    return NULL;
}

static struct error *change_cache(const struct buildid_cache_settings *settings, struct notes *notes)
{
    bool is_verbose = settings->verbosity > 0;
    if (settings->purges_all)
        TRY(cache_shrink(0));
    FOR_EACH (path, &settings->purged)
        TRY(remove_file(*path, true, is_verbose, notes));
    FOR_EACH (path, &settings->removed)
        TRY(remove_file(*path, false, is_verbose, notes));
    FOR_EACH (path, &settings->added)
        TRY(add_file(*path, false, is_verbose));
    FOR_EACH (path, &settings->updated)
        TRY(add_file(*path, true, is_verbose));
    return NULL;
}

static struct error *run_buildid_cache(void *options, struct invocation *invocation)
{
    struct buildid_cache_settings *settings = options;
    bool names_files =
        settings->added.count || settings->updated.count || settings->removed.count || settings->purged.count;
    if (!names_files && !settings->purges_all && !settings->lists && !settings->input.path)
        return error_new(ERROR_NEEDS_OPTION, "buildid-cache needs one of -a, -u, -r, -p, -P, -l and -M");
    TRY(change_cache(settings, &invocation->notes));
    SCOPED(output) output;
    output_init(&output, STDOUT_FILENO, "standard output");
    if (settings->lists)
        TRY(write_list(&output));
    if (settings->input.path)
        TRY(write_missing(&settings->input, &output, &invocation->notes));
    return output_finish(&output);
}

static void buildid_cache_settings_deinit(void *options)
{
    struct buildid_cache_settings *settings = options;
    text_list_deinit(&settings->added);
    text_list_deinit(&settings->updated);
    text_list_deinit(&settings->removed);
    text_list_deinit(&settings->purged);
}

const struct command buildid_cache_command = {
    .name = "buildid-cache",
    .summary = "Add binaries to the cache, or remove some",
    .usage = "OPTIONS",
    .description = "Changes the cache in which every command looks for binaries by build id. perf's own "
                   "cache, ~/.debug, is left alone. Files are separated by commas. Removals come first, then "
                   "additions, then lists.",
    .examples = "# Name the samples of a stripped program by its unstripped build\n"
                "cohort buildid-cache --update build/program",
    .options = buildid_cache_options,
    .settings_size = sizeof(struct buildid_cache_settings),
    .settings_deinit = buildid_cache_settings_deinit,
    .run = run_buildid_cache,
};
