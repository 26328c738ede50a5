/* A dimension is one way to tell samples apart. Its row in dimension.c says how to take its value from a
 * sample, and how to name and order values. Sort keys, filters and every output use that row. The rows never
 * change, so any thread may use them. */
#pragma once

#include "profile/dimensions/dimension_input.h"

/* The rows that other code refers to. A row that only users name needs no id. */
enum dimension_id {
    DIMENSION_COMM,
    DIMENSION_PID,
    DIMENSION_TID,
    DIMENSION_DSO,
    DIMENSION_SYMBOL,
    DIMENSION_SRCLINE,
    DIMENSION_TIME,
    DIMENSION_CPU,
    DIMENSION_OPERATION,
    DIMENSION_DATA_ADDRESS,
    DIMENSION_DATA_SYMBOL,
    DIMENSION_DATA_OBJECT,
    DIMENSION_PARALLELISM,
    DIMENSION_REGION,
    DIMENSION_PARENT,
    DIMENSION_ID_COUNT,
};

enum dimension_source {
    /* These are taken while a profile is built, and the values make up an entry's context. */
    FROM_RECORDING,
    FROM_THREAD, /* it changes only when the thread is renamed */
    FROM_SAMPLE,
    FROM_BRANCH,

    /* These follow from an entry's location, once that has been looked up. */
    FROM_FUNCTION,
    FROM_LINE,
};

enum value_form {
    VALUE_TEXT,
    VALUE_NUMBER,  /* signed */
    VALUE_ADDRESS, /* in hexadecimal, and in JSON a string */
};

/* The offset of a member of struct sample. It does not compile unless that is a u64. */
#define SAMPLE_WORD(member) _Generic((struct sample){0}.member, u64 : offsetof(struct sample, member))

struct trace_key;

#define NO_FIELD (BIT(63) + 1)

struct dimension {
    const char *name;    /* in JSON and CSV, and for --sort */
    const char *alias;   /* another name for --sort, or NULL */
    const char *heading; /* in text */
    u64 needed_field;    /* the PERF_SAMPLE_* without which it says nothing, or 0 */
    const char *cure;    /* the option of record that adds that field */

    /* It has `take`, `take_text`, `take_field`, `label`, `sample_word` or `of_frame`, according to its
     * source. Samples with equal values share a row. */
    enum dimension_source source;
    struct taken_value (*take)(const struct dimension_input *input);
    void (*take_text)(const struct dimension_input *input,
                      struct output *text); /* for one that is put together */
    /* For a row that trace_keys.c makes. A sample may lack the field, and then has NO_FIELD or an empty text.
     */
    struct taken_value (*take_field)(const struct trace_key *key, const struct dimension_input *input,
                                     struct output *scratch);
    const struct trace_key *trace_key;
    const char
        *label; /* for a row that label_keys.c makes: the key. Its value is empty where it is lacking */
    size_t sample_word; /* SAMPLE_WORD(member), where the value is just that member of the sample; or 0 */
    void (*write_word)(u64 word, struct output *text); /* makes a text of that member; may be NULL */
    u64 (*of_frame)(const struct code_table *code, u32 frame);
    enum { OF_SAMPLE, OF_BRANCH_SOURCE, OF_BRANCH_TARGET } frame;

    /* These three may be NULL. A value is then its own number, or a text that was taken, and its own label.
     */
    enum value_form form;
    const char *(*text_of)(const struct value_names *names, u64 value);
    i64 (*number_of)(u64 value);
    void (*write_label)(const struct value_names *names, u64 value, struct output *label);

    /* A filter takes this as well as the text. May be NULL. */
    const char *(*other_name_of)(const struct code_table *code, u32 frame);

    /* How a filter holds a text against one that it wants, where that is more than being equal. May be NULL.
     */
    bool (*text_matches)(const char *text, const char *wanted);

    bool is_unsigned;      /* its numbers take all 64 bits */
    bool orders_rows;      /* as the first key, it comes before the weights in ordering them */
    bool bounds_counter;   /* no counter's interval spans two of its values, so its rows cannot be smeared */
    bool narrows_totals;   /* what a filter on it drops is left out of the totals too */
    bool is_summed;        /* a row shows the value once for each of its samples, added up */
    bool yields_to_metric; /* it is younger than the first release, whose users may have a metric of its name
                            */
};

const struct dimension *dimension_of(enum dimension_id id);

/* By its name or alias, in any letter case; or NULL. */
const struct dimension *dimension_named(const char *name);
void dimension_list_names(struct text_list *names);

static inline bool dimension_is_taken(const struct dimension *dimension)
{
    return dimension->take || dimension->take_text || dimension->take_field || dimension->label ||
           dimension->sample_word;
}

/* For a dimension that has `take`, `label` or `sample_word`. */
static inline struct taken_value dimension_take(const struct dimension *dimension,
                                                const struct dimension_input *input)
{
    if (dimension->take)
        return dimension->take(input);
    if (dimension->label)
        return (struct taken_value){.text = labels_value(input->labels, dimension->label)};
    return (struct taken_value){.number = load_u64((const u8 *)input->sample + dimension->sample_word)};
}

static inline bool dimension_needs_branches(const struct dimension *dimension)
{
    return dimension->source == FROM_BRANCH || dimension->frame != OF_SAMPLE;
}

/* The first is for VALUE_TEXT, and the second for VALUE_NUMBER. */
const char *dimension_text(const struct dimension *dimension, const struct value_names *names, u64 value);
i64 dimension_number(const struct dimension *dimension, u64 value);

/* Whether the value is that of samples which lack the dimension's field. */
bool dimension_lacks_value(const struct dimension *dimension, const struct value_names *names, u64 value);

/* These append a value, not yet escaped: plainly as in CSV, or as perf shows it in a table. */
void dimension_write_plain(const struct dimension *dimension, const struct value_names *names, u64 value,
                           struct output *output);
void dimension_write_label(const struct dimension *dimension, const struct value_names *names, u64 value,
                           struct output *label);

int dimension_compare(const struct dimension *dimension, const struct value_names *names, u64 a, u64 b);

/* A value of DIMENSION_TID. */
static inline u64 thread_value(u32 pid, u32 tid)
{
    return (u64)pid << 32 | tid;
}

static inline u32 thread_value_pid(u64 value)
{
    return (u32)(value >> 32);
}

static inline u32 thread_value_tid(u64 value)
{
    return (u32)value;
}

/* The last name of a thread that has samples; or NULL. */
const char *thread_value_name(const struct value_names *names, u64 value);

enum { DIMENSION_LIMIT = 64 };

/* Each at most once. Zero is the empty list. */
struct dimension_list {
    const struct dimension *items[DIMENSION_LIMIT];
    size_t count;
};

void dimension_list_add(struct dimension_list *list, const struct dimension *dimension);

/* Its place in the list, or NO_ID. */
static inline u32 dimension_list_find(const struct dimension_list *list, const struct dimension *dimension)
{
    for (u32 i = 0; i < list->count; i++)
        if (list->items[i] == dimension)
            return i;
    return NO_ID;
}

bool dimension_list_has_source(const struct dimension_list *list, enum dimension_source source);
