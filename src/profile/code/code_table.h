/* What is known of the code at each location: its function, the calls that were inlined there, and its source
 * line. A symbolizer fills the table, and everything here only reads it, from any thread. It borrows the
 * locations and their binaries. */
#pragma once

#include "base/containers/string_table.h"
#include "profile/code/locations.h"
#include "unwind/unwinder.h"

struct name_pattern;

/* How much a symbolizer looks up. Debug information is opened only for inlined calls and lines. */
struct naming {
    bool demangles;
    bool with_inlines;
    bool with_lines;
    bool keeps_addresses_apart; /* with lines: no two locations share a frame */
    bool has_full_paths;        /* of source files, in place of their names */
    bool goes_by_name; /* functions of one name in binaries of one name are one, as across recordings */
    struct name_pattern *hidden; /* functions that no list of frames has; borrowed, or NULL */
};

static inline bool naming_needs_debug_information(struct naming naming)
{
    return naming.with_inlines || naming.with_lines;
}

/* Whether a location may have other frames than just its real function. */
static inline bool naming_lists_frames(struct naming naming)
{
    return naming_needs_debug_information(naming) || naming.hidden;
}

enum function_kind {
    FUNCTION_NAMED,   /* a symbol */
    FUNCTION_UNNAMED, /* one with no symbol that the unwind tables show; or else a lone address */
    FUNCTION_INLINED,
    FUNCTION_MARKER, /* no code; see replay/marker.h */
    FUNCTION_CUT,    /* no code; it stands at the root of a stack that is not whole */
};

struct function {
    const struct symbol *symbol; /* NULL unless it is FUNCTION_NAMED */
    const char *name;            /* one with no symbol is named by the offset of its start */
    u32 location;                /* the first that was seen in it; NO_ID for FUNCTION_CUT */
    u32 binary;                  /* as in that location */
    u32 cpu_mode;
    enum function_kind kind;
};

/* A function, and where lines are wanted a line in it. Texts are in code_table.texts. */
struct frame {
    u32 function;
    u32 path; /* of the source file; NO_ID if it is not known */
    u32 line;
    u32 file_name; /* the path without its folders, but see file_names.h; or "[unknown]" */
    u32 place;     /* as perf shows it: "file.c:12", or else "function+34" */
};

/* Innermost first: those of inlined calls, and last that of the real function. Those that are hidden are left
 * out, which may be all. */
struct frame_list {
    const u32 *items;
    u32 count;
};

struct located_frames {
    u32 first; /* in code_table.frame_lists */
    u32 count;
    u32 own;
};

struct binary_names {
    u32 name;
    u32 title; /* what code with no symbol in it goes by, as "[libc.so.6]" */
};

struct code_table {
    const struct location_table *locations;
    struct naming naming;
    VECTOR(struct function) functions;
    struct id_list function_of;  /* by location: its real function */
    VECTOR(struct frame) frames; /* none without lines, as the id of a frame is then that of its function */
    VECTOR(struct located_frames) frames_of; /* by location; only if naming_lists_frames */
    struct id_list frame_lists;
    VECTOR(struct binary_names) binary_names; /* by the number of the binary */
    u32 cut_frames[STACK_END_COUNT];          /* see code_cut_frame */
    struct string_table texts;
    struct arena names;
};

/* `locations` are a copy of those of the table. */
void code_table_copy(struct code_table *copy, const struct code_table *code,
                     const struct location_table *locations);
void code_table_deinit(struct code_table *code);

static inline const char *code_text(const struct code_table *code, u32 text)
{
    return string_table_text(&code->texts, text);
}

static inline struct location code_location(const struct code_table *code, u32 location)
{
    return code->locations->items[location];
}

static inline struct binary *code_binary_at(const struct code_table *code, u32 location)
{
    return location_table_binary(code->locations, location);
}

static inline const struct function *code_function(const struct code_table *code, u32 function)
{
    return &code->functions.items[function];
}

/* The id of the real function, and never that of an inlined one. */
static inline u32 code_function_at(const struct code_table *code, u32 location)
{
    return code->function_of.items[location];
}

static inline const struct symbol *code_symbol_at(const struct code_table *code, u32 location)
{
    return code_function(code, code_function_at(code, location))->symbol;
}

/* The same, but where functions go by name it is the symbol in the location's own build. */
static inline const struct symbol *code_own_symbol_at(const struct code_table *code, u32 location)
{
    if (!code->naming.goes_by_name)
        return code_symbol_at(code, location);
    return binary_symbol_at(code_binary_at(code, location), code_location(code, location).offset);
}

/* The address that the linker gave a location. */
static inline u64 code_address_at(const struct code_table *code, u32 location)
{
    return binary_address_of(code_binary_at(code, location), code_location(code, location).offset);
}

static inline struct frame code_frame(const struct code_table *code, u32 frame)
{
    if (code->naming.with_lines)
        return code->frames.items[frame];
    return (struct frame){.function = frame, .path = NO_ID, .file_name = NO_ID, .place = NO_ID};
}

static inline const struct function *code_function_in(const struct code_table *code, u32 frame)
{
    return code_function(code, code_frame(code, frame).function);
}

static inline struct frame_list code_frames_at(const struct code_table *code, u32 location)
{
    if (!naming_lists_frames(code->naming))
        return (struct frame_list){&code->function_of.items[location], 1};
    const struct located_frames *frames = &code->frames_of.items[location];
    return (struct frame_list){&code->frame_lists.items[frames->first], frames->count};
}

/* The frame that a location's samples belong to: its real function, with the innermost line. Where that
 * is hidden, the outermost inlined one that is not takes its place. NO_ID gives NO_ID. */
static inline u32 code_own_frame(const struct code_table *code, u32 location)
{
    if (location == NO_ID)
        return NO_ID;
    bool may_differ = code->naming.with_lines || code->naming.hidden;
    return may_differ ? code->frames_of.items[location].own : code_function_at(code, location);
}

/* The frame at the root of a stack that ended in this way, or NO_ID if that is no cut. Only the table of a
 * profile with stacks has them. */
static inline u32 code_cut_frame(const struct code_table *code, enum stack_end end)
{
    return code->cut_frames[end];
}

/* NULL for FUNCTION_CUT. */
static inline struct binary *code_binary_of(const struct code_table *code, const struct function *function)
{
    return function->kind == FUNCTION_CUT ? NULL : code->locations->binaries.items[function->binary];
}

/* Of a function that has a symbol. */
static inline const char *code_mangled_name(const struct code_table *code, const struct function *function)
{
    return binary_symbol_name(code_binary_of(code, function), function->symbol);
}

/* What code with no symbol goes by in a binary of that kind and name, for the caller to free. */
ALLOCATES char *code_title_of_binary(enum binary_kind kind, const char *name);

/* Its name; but code with no symbol goes by its binary, so that it is one thing in any run. */
const char *code_function_title(const struct code_table *code, const struct function *function);

/* Adds the functions that have the name, mangled or not; parameters, and endings such as .constprop.0, are
 * passed over. If there is none, it adds those for which the name is short. */
void code_find_functions(const struct code_table *code, const char *name, struct id_list *functions);
