#include "symbols/symbol_notes.h"

#include "base/containers/sort.h"
#include "symbols/binary_set.h"
#include "symbols/jit/load.h"
#include "symbols/jit/missing_dump.h"

struct ranked_binary {
    u64 rank; /* lowest for the most samples */
    const struct binary *binary;
    double percent;
};

struct ranked_binaries {
    VECTOR_OF(struct ranked_binary);
};

/* Merged recordings each have their own binary for a file that was not found. */
static void join_repeats(struct ranked_binaries *missing)
{
    SCOPED(string_table) seen = {0};
    size_t kept = 0;
    FOR_EACH (ranked, missing) {
        AUTO_FREE char *key = text_format("%s: %s", ranked->binary->name, ranked->binary->problem->message);
        u32 place = string_table_intern(&seen, key);
        if (place == kept) {
            missing->items[kept++] = *ranked;
            continue;
        }
        missing->items[place].rank -= UINT64_MAX - ranked->rank;
        missing->items[place].percent += ranked->percent;
    }
    missing->count = kept;
}

static void explain_missing_symbols(struct ranked_binaries *missing, struct notes *notes)
{
    enum { MOST_NAMED = 8 };
    vector_sort_by(missing, rank);
    for (size_t i = 0; i < MIN(missing->count, MOST_NAMED); i++) {
        const struct ranked_binary *ranked = &missing->items[i];
        const struct error *problem = jit_dump_problem(ranked->binary) ?: ranked->binary->problem;
        notes_add(notes, NOTE_NO_SYMBOLS, "No symbols for %s (%.2f%% of samples): %s.", ranked->binary->name,
                  ranked->percent, problem->message);
    }
    if (missing->count <= MOST_NAMED)
        return;
    double other_percent = 0;
    for (size_t i = MOST_NAMED; i < missing->count; i++)
        other_percent += missing->items[i].percent;
    notes_add(notes, NOTE_NO_SYMBOLS, "No symbols for %zu more binaries (%.2f%% of samples).",
              missing->count - MOST_NAMED, other_percent);
}

/* The note about its runtime says why it has no names. */
static void drop_jit_code(struct ranked_binaries *missing)
{
    size_t kept = 0;
    FOR_EACH (ranked, missing)
        if (!binary_is_of_jit(ranked->binary))
            missing->items[kept++] = *ranked;
    missing->count = kept;
}

static void explain_missing_debug_parts(struct binary *const *binaries, size_t count, struct notes *notes)
{
    for (size_t i = 0; i < count; i++) {
        const char *path = binaries[i] ? binary_missing_debug_part(binaries[i]) : NULL;
        if (!path)
            continue;
        notes_add(notes, NOTE_DEBUG_PART_MISSING,
                  "Inlined calls are missing or unnamed: %s keeps part of its DWARF in %s, which was not "
                  "found or is from another build.",
                  binaries[i]->name, path);
        return;
    }
}

void binaries_explain(struct binary *const *binaries, const u64 *samples, size_t count, struct notes *notes)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += (double)samples[i];

    AUTO_FREE struct ranked_binaries missing = {0};
    bool has_doubted_jit = false;
    bool download_failed = false;
    for (size_t i = 0; i < count; i++) {
        struct binary *binary = binaries[i];
        if (!samples[i] || binary->kind == BINARY_MEMORY)
            continue;
        binary_load(binary);
        if (!has_doubted_jit)
            has_doubted_jit = jit_explain(binary, notes);
        if (binary->search->downloader.has_failed)
            download_failed = true;
        if (binary->problem)
            vector_push(&missing, (struct ranked_binary){UINT64_MAX - samples[i], binary,
                                                         100 * (double)samples[i] / total});
    }
    if (runtime_explain(binaries, samples, count, notes))
        drop_jit_code(&missing);
    join_repeats(&missing);
    explain_missing_symbols(&missing, notes);
    explain_missing_debug_parts(binaries, count, notes);
    mapped_files_explain(notes);
    if (download_failed)
        notes_add(notes, NOTE_DEBUGINFOD_FAILED,
                  "A debuginfod server in DEBUGINFOD_URLS did not answer, so debug files may be missing.");
    if (count && samples[UNKNOWN_BINARY])
        notes_add(notes, NOTE_NO_MAPPING,
                  "%.2f%% of samples are at addresses for which the recording has no mapping.",
                  100 * (double)samples[UNKNOWN_BINARY] / total);
}

void binary_explain_stripped(const struct binary *binary, double percent, struct notes *notes)
{
    enum { LEAST_PERCENT = 5 };
    if (percent < LEAST_PERCENT || binary->kind != BINARY_FILE || !binary->file || binary->problem)
        return;
    if (binary->symbol_file || elf_file_section_bytes(binary->file, ".symtab").size)
        return;
    notes_add(notes, NOTE_STRIPPED,
              "%s is stripped, so %.2f%% of samples are in functions that go by their offsets. For their "
              "names, install its debug package or set DEBUGINFOD_URLS.",
              binary->name, percent);
}
