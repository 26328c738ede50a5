/* Command-line options as tables. One row names an option, the field that it sets and its help; the parser
 * and --help both read those rows. Values borrow from argv.
 *
 * Spellings follow perf: -abc, -eVALUE, -e VALUE, --name VALUE, --name=VALUE, and --no-name for any flag.
 * An optional value may also be given as -z=VALUE.
 * Long names are never abbreviated, so that a new option cannot change what a script means. */
#pragma once

#include "base/notes.h"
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
    unsigned more_words;        /* that follow the value, and are given to the setter in turn */
    const char *const *choices; /* for OPTION_CHOICE */
    unsigned constant;          /* for OPTION_CONSTANT, and for setters that serve several rows */
    const struct option *table; /* for OPTION_TABLE */
    bool can_be_negated;        /* for a setter that reads is_negated; a plain flag always can be */

    /* Only in an option_list. */
    const struct option *row; /* in its table, which is its identity */
    bool is_negated;          /* a flag that was given with "no-" put before its name, or taken away */
};

/* A setter and a table each say which type they fill, and a row that gives them a field of another type does
 * not compile.
 *
 *     static SETTER(set_size, u64) { return text_to_size(value, 1, field); }
 *
 * defines a setter whose body has `option`, `u64 *field` and `value`. */
#define SETTER(name, type)                                                                                  \
    option_setter name;                                                                                     \
    typedef type name##_fills;                                                                              \
    static struct error *name##_typed(const struct option *option, name##_fills *field, const char *value); \
    struct error *name(const struct option *option, void *field, const char *value)                         \
    {                                                                                                       \
        return name##_typed(option, field, value);                                                          \
    }                                                                                                       \
    static struct error *name##_typed(const struct option *option, name##_fills *field, const char *value)

#define DECLARE_SETTER(name, type) \
    typedef type name##_fills;     \
    option_setter name

/* Opens the definition of a table that others in its own file take in. */
#define OPTIONS(name, type)    \
    typedef type name##_fills; \
    static const struct option name[]

/* Stands in a header for a table that other files take in. */
#define DECLARE_OPTIONS(name, type) \
    typedef type name##_fills;      \
    extern const struct option name[]

#define IF_IT_FILLS(filler, pointer) _Generic((pointer), filler##_fills * : (filler))

#define OPTION_ROW(letter_, name_, value_name_, help_, ...)                                             \
    {                                                                                                   \
        .letter = (letter_), .name = (name_), .value_name = (value_name_), .help = (help_), __VA_ARGS__ \
    }

/* Sets a field according to its type. A bool is a flag, which clears the field if its name starts with
 * "no-". A text_list grows by each use, split at commas. */
#define OPTION(letter, name, value_name, type, field, help) \
    OPTION_ROW(letter, name, value_name, help, .offset = offsetof(type, field),                        \
               .set = _Generic(((type *)0)->field, bool: option_set_flag, const char *: option_set_text, \
                               u32: option_set_u32, u64: option_set_u64, double: option_set_double,    \
                               struct text_list: option_add_texts))

/* A row with its own setter. More fields of struct option may follow, such as .claims. */
#define OPTION_WITH(letter, name, value_name, type, field, help, setter, ...)   \
    OPTION_ROW(letter, name, value_name, help, .offset = offsetof(type, field), \
               .set = IF_IT_FILLS(setter, &((type *)0)->field), __VA_ARGS__)

/* The same for a setter that fills several fields, and so gets the whole struct. */
#define OPTION_WITH_ALL(letter, name, value_name, type, help, setter, ...) \
    OPTION_ROW(letter, name, value_name, help, .set = IF_IT_FILLS(setter, (type *)0), __VA_ARGS__)

/* Sets an enum to the index of a word in a NULL-ended array, in any letter case. */
#define OPTION_CHOICE(letter, name, value_name, type, field, choices_, help) \
    OPTION_WITH(letter, name, value_name, type, field, help, option_set_choice, .choices = (choices_))

/* A flag that sets an enum. */
#define OPTION_CONSTANT(letter, name, type, field, constant_, help) \
    OPTION_WITH(letter, name, NULL, type, field, help, option_set_constant, .constant = (constant_))

/* Takes in the rows of a table that several commands share, which describes the struct in `field`. */
#define OPTION_TABLE(type, field, table_)                                                  \
    {                                                                                      \
        .offset = offsetof(type, field), .table = IF_IT_FILLS(table_, &((type *)0)->field) \
    }

/* The same for a table that describes the very same struct. */
#define OPTION_ROWS_OF(type, table_)            \
    {                                           \
        .table = IF_IT_FILLS(table_, (type *)0) \
    }

#define OPTION_HEADING(text) \
    {                        \
        .help = (text)       \
    }

#define OPTION_END \
    {              \
        0          \
    }

DECLARE_SETTER(option_set_flag, bool);
DECLARE_SETTER(option_set_text, const char *);
DECLARE_SETTER(option_set_u32, u32);
DECLARE_SETTER(option_set_u64, u64);
DECLARE_SETTER(option_set_double, double);
DECLARE_SETTER(option_set_percentage, double); /* 0 or more, with or without a % */
DECLARE_SETTER(option_add_texts, struct text_list);
DECLARE_SETTER(option_set_choice, unsigned);
DECLARE_SETTER(option_set_constant, unsigned);
DECLARE_SETTER(option_count_uses, u32);       /* a repeated flag raises it, as in -vv */
DECLARE_SETTER(option_set_seconds, u64);      /* nanoseconds, from a time whose usual unit is seconds */
DECLARE_SETTER(option_set_milliseconds, u64); /* the same for milliseconds */

/* For setters: a number up to 2^31 - 1, and the index of a word among NULL-ended choices. */
MUST_CHECK struct error *value_to_u32(const char *value, u32 *number);
MUST_CHECK struct error *value_to_choice(const char *value, const char *const *choices, unsigned *index);

/* Choices for the commonest --format. */
extern const char *const text_or_json[];

/* As in "-e, --event EVENTS". */
ALLOCATES char *option_label(const struct option *option);

/* As in "-e, --event". */
ALLOCATES char *option_spellings(const struct option *option);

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
    size_t count_after_dashes; /* the last so many followed -- */
    struct option_list given;  /* the options that came with them */
    bool wants_help;           /* -h or --help came, and parsing stopped there */
    char *unknown; /* the option, with its dashes, that ended the parsing with an error; or NULL */
};

void operands_deinit(struct operands *operands);

/* Parses NULL-ended words into `settings`. With `stop_at_operand`, the first operand ends the options, as it
 * starts a command with options of its own. */
MUST_CHECK struct error *options_parse(const struct option *table, char **words, bool stop_at_operand,
                                       void *settings, struct operands *operands);

/* For one of `operands.given`. */
bool option_is_in_table(const struct option *given, const struct option *table);

/* An error if an option of the table was given, which says that it "has no effect" and then `where`. */
MUST_CHECK struct error *options_refuse(const struct operands *operands, const struct option *table,
                                        const char *where);

/* The same as a note for each option, for a command line that a release or perf accepts. */
void options_note_unused(const struct operands *operands, const struct option *table, const char *where,
                         struct notes *notes);
void note_unused_option(const char *spelling, const char *where, struct notes *notes);

/* Whether the option of that long name was given, or its opposite. */
bool operands_have_option(const struct operands *operands, const char *name);
