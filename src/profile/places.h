/* The distinct places in code that samples fell on, as integers. Each is looked up in its binary once,
 * however many samples and processes share it. Not for use by two threads. */
#pragma once

#include "base/output.h"
#include "symbols/source.h"
#include "tasks/tasks.h"

/* In a mode: the address is one that a call returns to, so its source is that of the byte before. */
enum { LOCATION_IS_RETURN = PERF_RECORD_MISC_CPUMODE_MASK + 1 };

/* One address, in a form that is the same in every process. */
struct location {
    u64 offset; /* in the binary; the address itself where nothing is mapped */
    u32 binary;
    u32 mode; /* PERF_RECORD_MISC_KERNEL, _USER... */
};

enum function_kind {
    FUNCTION_REAL, /* a symbol, or a lone address that has none */
    FUNCTION_INLINED,
    FUNCTION_CUT, /* no code: it stands at the root of a stack that is not whole */
};

/* A location's frames: those of inlined calls, innermost first, and last its real function's. */
struct frame_span {
    u32 first, count; /* in places.frame_lists */
    u32 own;          /* the frame that its samples belong to: the real function, with the innermost line */
};

struct function {
    const struct symbol *symbol; /* or NULL */
    const char *name;            /* for a real one, NULL until places_function_name has been asked */
    u32 location;                /* the first that was seen in it */
    enum function_kind kind;
    struct frame_span span; /* of all its locations, where neither inlined calls nor lines are wanted */
};

/* A function, and where lines are wanted a line in it. */
struct frame {
    u32 function;
    u32 file; /* in places.texts; NO_ID if it is not known */
    u32 line; /* without a file, the distance from the start of the function */
};

struct places {
    struct binary_set *binaries; /* borrowed */
    bool with_inlines, with_lines;
    MAP(struct location) locations;
    MAP(struct function) functions;
    MAP(struct frame) frames;
    struct id_list frame_lists;
    struct string_table texts;
    struct id_list used; /* the binaries that have a location, in order of arrival */

    struct id_list function_of;      /* each location; NO_ID until places_function_of has been asked */
    VECTOR(struct frame_span) spans; /* the same for places_frames_of */
    struct id_map used_binaries;
    struct source_calls calls;
    struct arena names;
};

/* Debug information is opened only for what is asked here. */
void places_init(struct places *places, struct binary_set *binaries, bool with_inlines, bool with_lines);
void places_deinit(struct places *places);

/* The location of an address now, for a thread in some mode. */
static ALWAYS_INLINE struct location location_at(const struct tasks *tasks, const struct thread *thread,
                                                 u32 mode, u64 address)
{
    const struct mapping *mapping =
        tasks_find_mapping(tasks, thread, mode & PERF_RECORD_MISC_CPUMODE_MASK, address);
    if (UNLIKELY(!mapping))
        return (struct location){address, UNKNOWN_BINARY, mode};
    return (struct location){mapping_offset_of(mapping, address), mapping->binary, mode};
}

/* The mapping of a stack's last frame, which is likely to hold its next. Zero knows none. */
struct mapping_memo {
    struct mapping mapping;
    u32 cpu_mode;
};

/* As location_at, for addresses of one thread while its mappings stay as they are. */
static ALWAYS_INLINE struct location location_near(struct mapping_memo *memo, const struct tasks *tasks,
                                                   const struct thread *thread, u32 mode, u64 address)
{
    u32 cpu_mode = mode & PERF_RECORD_MISC_CPUMODE_MASK;
    if (UNLIKELY(memo->cpu_mode != cpu_mode || !mapping_holds(&memo->mapping, address) ||
                 thread->process->jit_space.count)) {
        const struct mapping *mapping = tasks_find_mapping(tasks, thread, cpu_mode, address);
        if (!mapping)
            return (struct location){address, UNKNOWN_BINARY, mode};
        *memo = (struct mapping_memo){*mapping, cpu_mode};
    }
    return (struct location){mapping_offset_of(&memo->mapping, address), memo->mapping.binary, mode};
}

/* All of a location but its offset, as the scope of a key. */
static inline u32 location_scope(struct location location)
{
    return location.binary * 2 * LOCATION_IS_RETURN + location.mode;
}

void places_add_location(struct places *places, struct location location);

static inline u32 places_intern(struct places *places, struct location location)
{
    u32 fresh = (u32)places->locations.count;
    u32 id = id_map_intern(&places->locations.index, location_scope(location), location.offset, fresh);
    if (UNLIKELY(id == fresh))
        places_add_location(places, location);
    return id;
}

/* Takes in the locations of other places of the same binaries. The caller frees the result: the id that each
 * has here. */
ALLOCATES u32 *places_intern_all(struct places *places, const struct places *other);

static inline struct binary *places_binary_of(const struct places *places, u32 location)
{
    return places->binaries->items[places->locations.items[location].binary];
}

/* Loads every binary that has a location, on all cores. Without this they load one by one when needed. */
void places_load_binaries(struct places *places);

/* Forgets every function and frame, after some binary's symbols have changed. Locations stay. */
void places_forget_functions(struct places *places);

u32 places_function_of(struct places *places, u32 location);
struct frame_span places_frames_of(struct places *places, u32 location);

/* A frame that stands for all of a function. */
u32 places_frame_of_function(struct places *places, u32 function);

/* The frame of a FUNCTION_CUT with that name. */
u32 places_cut_frame(struct places *places, const char *name);

static inline const struct function *places_function_in(const struct places *places, u32 frame)
{
    return &places->functions.items[places->frames.items[frame].function];
}

/* Demangled unless the settings say otherwise. A function with no symbol is named by its offset. */
const char *places_function_name(struct places *places, u32 function);

/* The same, but code with no symbol goes by its binary, as "[libc.so.6]", so that it is one thing in any run.
 */
const char *places_function_title(struct places *places, u32 function);

/* Adds the functions met so far that have the name, mangled or not; parameters, and endings such as
 * .constprop.0, are passed over. If there is none, it adds those for which the name is short. */
void places_find_functions(struct places *places, const char *name, struct id_list *functions);

/* As perf shows a frame's source: "file.c:12", or else "function+34". Needs lines. */
void places_write_line(struct places *places, u32 frame, struct output *text);
