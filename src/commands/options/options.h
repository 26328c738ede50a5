/* Command-line options as tables. One row names an option, the field that it sets and its help; the parser
 * and --help both read those rows. Values borrow from argv.
 *
 * Spellings follow perf: -abc, -eVALUE, -e VALUE, --name VALUE, --name=VALUE, and --no-name for any flag.
 * An optional value may also be given as -z=VALUE.
 * Long names are never abbreviated, so that a new option cannot change what a script means. */
#pragma once

#include "base/text.h"

struct option;

/* `field` is the row's field. `value` is NULL for a flag, or for an optional value that was left out. */
typedef struct error *option_setter(const struct option *option, void *field, const char *value);

struct option {
    char letter;            /* or 0 */
    const char *name;       /* or NULL; other spellings follow after a bar, as in "symbols|symbol" */
    const char *value_name; /* NULL for a flag */
    const char *help;
    void (*list_words)(struct text_list *words); /* gives what stands for the {} in the help; or NULL */
    size_t offset;                               /* of the field in the struct that the table describes */
    option_setter *set;
    /* Makes the value optional. One that is attached is always taken, and the next word if this accepts it.
     */
    bool (*claims)(const char *next_word);
    const char *const *choices; /* for OPTION_CHOICE */
    const struct option *table; /* for OPTION_TABLE */
};

/* Sets a field according to its type. A bool is a flag, which clears the field if its name starts with
 * "no-". A text_list grows by each use, split at commas. */
#define OPTION(letter_, name_, value_name_, type, field, help_) \
    OPTION_WITH(letter_, name_, value_name_, type, field, help_,                                          \
                .set = _Generic(((type *)0)->field, bool: option_set_flag, const char *: option_set_text, \
                                u32: option_set_u32, u64: option_set_u64, double: option_set_double,      \
                                struct text_list: option_add_texts))

/* A row with its own .set, and perhaps .claims. */
#define OPTION_WITH(letter_, name_, value_name_, type, field, help_, ...)                   \
    {                                                                                       \
        .letter = (letter_), .name = (name_), .value_name = (value_name_), .help = (help_), \
        .offset = offsetof(type, field), __VA_ARGS__                                        \
    }

/* Sets an enum to the index of a word in a NULL-ended array, in any letter case. */
#define OPTION_CHOICE(letter_, name_, value_name_, type, field, choices_, help_)           \
    OPTION_WITH(letter_, name_, value_name_, type, field, help_, .set = option_set_choice, \
                .choices = (choices_))

/* Takes in the rows of a table that several commands share, which describes the struct in `field`. */
#define OPTION_TABLE(type, field, table_)                  \
    {                                                      \
        .offset = offsetof(type, field), .table = (table_) \
    }

#define OPTION_HEADING(text) \
    {                        \
        .help = (text)       \
    }

#define OPTION_END \
    {              \
        0          \
    }

option_setter option_set_flag, option_set_text, option_set_u32, option_set_u64, option_set_double;
option_setter option_add_texts, option_set_choice;
option_setter option_count_uses;       /* a u32 that a repeated flag raises, as in -vv */
option_setter option_set_seconds;      /* a u64 of nanoseconds, from a time whose usual unit is seconds */
option_setter option_set_milliseconds; /* the same for milliseconds */

/* Choices for the commonest --format. */
extern const char *const text_or_json[];

/* As in "-e, --event EVENTS". */
ALLOCATES char *option_label(const struct option *option);

/* Its help, with any list of words filled in. */
ALLOCATES char *option_help(const struct option *option);

struct option_list {
    VECTOR_OF(struct option);
};

/* A table's rows and headings in order, with shared tables taken in and offsets made relative to the top. */
void option_list_init(struct option_list *list, const struct option *table);
void option_list_deinit(struct option_list *list);

/* The words that are not options. `items` ends in NULL, as exec needs; the words belong to argv. */
struct operands {
    VECTOR_OF(char *);
    struct option_list given; /* the options that came with them */
    bool wants_help;          /* -h or --help came, and parsing stopped there */
};

void operands_deinit(struct operands *operands);

/* Parses NULL-ended words into `settings`. With `stop_at_operand`, the first operand ends the options, as it
 * starts a command with options of its own. */
MUST_CHECK struct error *options_parse(const struct option *table, char **words, bool stop_at_operand,
                                       void *settings, struct operands *operands);

/* An error if an option of the table was given, which says that it "has no effect" and then `where`. */
MUST_CHECK struct error *options_refuse(const struct operands *operands, const struct option *table,
                                        const char *where);

/* Frees the text lists that option_add_texts filled. */
void options_release(const struct option *table, void *settings);
