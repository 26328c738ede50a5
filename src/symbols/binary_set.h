/* All the binaries of one recording or live session, each once however many processes map it.
 * Binaries may load on any thread. Several threads may add to the set of a recording, as its items never
 * move; if each goes through the records in order, the ids are the same as with one. */
#pragma once

#include "symbols/binary.h"

struct binary_set {
    VECTOR_OF(struct binary *);
    struct symbol_search search;
    const char *architecture; /* as uname calls it; NULL for that of this machine */
    bool is_of_simpleperf;

    pthread_mutex_t lock;          /* for adding */
    struct string_table keys;      /* the id of a key is that of its binary */
    struct id_map last_of_file_id; /* the binary last mapped, by inode or by the start of its build id */
    struct string_table listed_paths;
    VECTOR(struct build_id) listed_ids; /* from the recording's table, by the id of the path */
    struct string_table jit_histories;  /* the paths for which the recording has one */
    struct prefetcher *prefetcher;
};

/* The binary of addresses that nothing maps. */
enum { UNKNOWN_BINARY };

/* `recorded` is NULL for a live session. The recording must outlive the set. */
struct binary_set *binary_set_create(const struct symbol_settings *settings,
                                     const struct recorded_binaries *recorded);
void binary_set_destroy(struct binary_set *set);
DEFINE_AUTO(binary_set)

enum mapping_origin { MAPPED_BY_PROCESS, MAPPED_BY_KERNEL, MADE_BY_KERNEL };

/* The binary behind a mapping, and the offset in it at which the mapping starts. */
struct binary *binary_set_add(struct binary_set *set, const struct mmap_record *mmap,
                              enum mapping_origin origin, u64 *offset);

/* The binary of a process's JIT code, if that has a history or may get one; or else NULL. */
struct binary *binary_set_jit_history(struct binary_set *set, u32 pid);

/* A binary of which only names will be known. All is borrowed. */
struct named_binary {
    enum binary_kind kind;
    const char *name;
    const char *path;
    const char *recorded_path; /* which tells those of one name apart */
    const char *problem;       /* why it had no symbols; or "" */
};

/* It counts as loaded. Its functions are added through its `named_code`. */
struct binary *binary_set_add_named(struct binary_set *set, const struct named_binary *named);

/* Says that a binary will be needed, so that another core may start to load it. */
void binary_set_expect(struct binary_set *set, struct binary *binary, bool with_source);

/* Ends the threads that this has started, for a set that is kept among many. */
void binary_set_rest(struct binary_set *set);

/* Destroys one binary of a set at rest, and leaves NULL. The set then only keeps the others alive. */
void binary_set_discard(struct binary_set *set, u32 id);
