/* One function of a table, instruction by instruction and line by line, with the samples of each of the
 * table's events. It borrows the table, and so is for one thread. */
#pragma once

#include "symbols/code/disassembly.h"
#include "symbols/source/source_text.h"
#include "views/table/table.h"

/* An instruction's or a source line's share of the samples. */
struct code_samples {
    struct weight *weights;   /* one for each event */
    struct estimate *metrics; /* one for each of the table's */
    struct row_evidence evidence;
};

struct annotated_instruction {
    u64 address;
    struct span bytes; /* empty where the code is missing */
    const char *text;  /* with its target named */
    bool is_jump;
    u64 target; /* of a jump or a call; or 0 */
    u32 line;   /* in annotation.lines, or NO_ID */
    struct code_samples samples;
};

struct annotated_line {
    const char *file;
    u32 number;
    const char *text;    /* NULL where the file is missing */
    const char *inlined; /* the function that it belongs to, if that is not the annotated one */
    struct code_samples samples;
};

struct annotation_settings {
    enum syntax syntax;
    bool with_source;
    struct source_texts *texts;
    time_t recorded_at; /* 0 if that is not known */
};

struct annotation {
    struct table *table;
    const char *name;
    struct binary *binary;
    struct symbol extent; /* of the function in the binary */
    bool has_code;        /* or else the instructions are just the addresses that have samples */
    VECTOR(struct annotated_instruction) instructions;
    MAP(struct annotated_line) lines; /* each once */
    struct weight *totals;
    struct notes notes; /* what could not be shown, and why */
    struct arena storage;
};

/* For the function that holds an address, whether it has samples or not. Missing code or source does not stop
 * it. False if neither a symbol nor the unwind tables show a function there; the annotation is then empty. */
bool annotation_init_at(struct annotation *annotation, struct table *table, struct binary *binary,
                        u64 address, const struct annotation_settings *settings);
void annotation_deinit(struct annotation *annotation);

/* The same for a function of the table's profile; for an inlined one, that is the real function which holds
 * most of its samples. Of several builds it takes the hottest. */
bool annotation_init_for_function(struct annotation *annotation, struct table *table, u32 function,
                                  const struct annotation_settings *settings);

/* The same for the function of a row. */
bool annotation_init_for_row(struct annotation *annotation, struct table *table, const struct row *row,
                             const struct annotation_settings *settings);

/* Which functions of some tables are to be annotated. */
struct annotation_request {
    struct table_list *tables;
    const char *name; /* as code_find_functions takes it; NULL for all */
    double percent_limit;
    bool needs_code; /* functions that cannot be disassembled are passed over */
    const struct annotation_settings *settings;
};

struct build_list {
    VECTOR_OF(struct build);
};

/* Those functions one at a time, in the order of the tables' rows, and each build of one apart. It borrows
 * the request. */
struct annotation_walk {
    struct annotation current;
    const struct annotation_request *request;
    struct id_list named; /* the functions that have the name */
    size_t table;
    size_t next_row;
    struct build_list builds; /* of the row before that */
    size_t next_build;
};

void annotation_walk_init(struct annotation_walk *walk, const struct annotation_request *request);
void annotation_walk_deinit(struct annotation_walk *walk);

/* Makes `current` the next function, or the first. False if there is none. */
bool annotation_walk_next(struct annotation_walk *walk);

/* Whether an address lies in the annotated function. */
bool annotation_holds(const struct annotation *annotation, u64 address);

/* The index of the instruction that holds an address, or NO_ID. */
u32 annotation_find(const struct annotation *annotation, u64 address);

static inline bool annotation_has_samples(const struct annotation *annotation,
                                          const struct code_samples *samples)
{
    return weights_have_samples(samples->weights, annotation->table->events.count);
}

/* Its source lines that have samples, the hottest first. */
void annotation_rank_lines(const struct annotation *annotation, struct id_list *lines);

struct percent_type {
    bool is_global;  /* of the whole table, and not of the function */
    bool by_samples; /* and not by period */
};

double annotation_percent(const struct annotation *annotation, struct percent_type type, size_t member,
                          struct weight weight);
