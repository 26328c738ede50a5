#include "commands/options/options.h"

#include "base/io/output.h"

#include <strings.h>

const char *const text_or_json[] = {"text", "json", NULL};

static bool is_negative(const char *name)
{
    return name && text_after(name, "no-");
}

struct error *value_to_u32(const char *value, u32 *number)
{
    u64 wide;
    TRY(text_to_u64(value, &wide));
    if (wide > INT32_MAX)
        return error_new(ERROR_BAD_VALUE, "'%s' is too large", value);
    *number = (u32)wide;
    return NULL;
}

struct error *value_to_choice(const char *value, const char *const *choices, unsigned *index)
{
    SCOPED(text_list) known = {0};
    for (unsigned i = 0; choices[i]; i++) {
        if (strcasecmp(value, choices[i]) == 0) {
            *index = i;
            return NULL;
        }
        text_list_add(&known, choices[i]);
    }
    AUTO_FREE char *all = text_list_join(&known, ", ");
    return error_new(ERROR_BAD_VALUE, "'%s' is not one of %s", value, all);
}

SETTER(option_set_flag, bool)
{
    bool usual = !is_negative(option->name);
    *field = option->is_negated ? !usual : usual;
    return NULL;
}

SETTER(option_set_text, const char *)
{
    *field = value;
    return NULL;
}

SETTER(option_set_u32, u32)
{
    return value_to_u32(value, field);
}

SETTER(option_set_u64, u64)
{
    return text_to_u64(value, field);
}

SETTER(option_set_double, double)
{
    return text_to_double(value, field);
}

SETTER(option_set_percentage, double)
{
    size_t length = strlen(value);
    AUTO_FREE char *number = memory_copy(value, text_ends_with(value, "%") ? length - 1 : length);
    TRY(text_to_double(number, field));
    return *field < 0 ? error_new(ERROR_BAD_VALUE, "it cannot be less than 0") : NULL;
}

SETTER(option_add_texts, struct text_list)
{
    size_t before = field->count;
    text_list_split(field, value, ",");
    return field->count == before ? error_new(ERROR_BAD_VALUE, "the list is empty") : NULL;
}

SETTER(option_set_choice, unsigned)
{
    return value_to_choice(value, option->choices, field);
}

SETTER(option_set_constant, unsigned)
{
    *field = option->constant;
    return NULL;
}

SETTER(option_count_uses, u32)
{
    ++*field;
    return NULL;
}

SETTER(option_set_seconds, u64)
{
    return text_to_duration(value, NS_PER_SECOND, field);
}

SETTER(option_set_milliseconds, u64)
{
    return text_to_duration(value, NS_PER_MS, field);
}

char *option_help(const struct option *option)
{
    if (!option->list_words)
        return text_copy(option->help);
    SCOPED(text_list) words = {0};
    option->list_words(&words);
    AUTO_FREE char *list = text_list_join(&words, ", ");
    const char *place = strstr(option->help, "{}");
    return text_format("%.*s%s%s", (int)(place - option->help), option->help, list, place + strlen("{}"));
}

char *option_label(const struct option *option)
{
    SCOPED(output) label = {0};
    SCOPED(text_list) names = {0};
    text_list_split(&names, option->name ? option->name : "", "|");
    if (option->letter)
        output_format(&label, "-%c", option->letter);
    FOR_EACH (name, &names)
        output_format(&label, "%s--%s", label.size ? ", " : "", *name);
    if (option->value_name)
        output_format(&label, option->claims ? " [%s]" : " %s", option->value_name);
    return output_take(&label);
}

/* Where two tables that a command takes in want one spelling, the first has it. */
static void add_row(struct option_list *list, struct option row)
{
    FOR_EACH (earlier, list) {
        if (row.name && earlier->name && text_equal(row.name, earlier->name))
            return;
        if (row.letter == earlier->letter)
            row.letter = 0;
    }
    vector_push(list, row);
}

static void add_rows(struct option_list *list, const struct option *table, size_t offset)
{
    for (const struct option *row = table; row && (row->help || row->table); row++) {
        struct option own = *row;
        own.row = row;
        own.offset += offset;
        if (own.table)
            add_rows(list, own.table, own.offset);
        else
            add_row(list, own);
    }
}

void option_list_init(struct option_list *list, const struct option *table)
{
    *list = (struct option_list){0};
    add_rows(list, table, 0);
}

void option_list_deinit(struct option_list *list)
{
    vector_deinit(list);
}

void operands_deinit(struct operands *operands)
{
    vector_deinit(operands);
    option_list_deinit(&operands->given);
    free(TAKE(operands->unknown));
}

char *option_spellings(const struct option *option)
{
    return option_label(&(struct option){.letter = option->letter, .name = option->name});
}

bool option_is_in_table(const struct option *given, const struct option *table)
{
    SCOPED(option_list) rows;
    option_list_init(&rows, table);
    FOR_EACH (option, &rows)
        if (option->row == given->row)
            return true;
    return false;
}

struct error *options_refuse(const struct operands *operands, const struct option *table, const char *where)
{
    FOR_EACH (given, &operands->given) {
        if (!option_is_in_table(given, table))
            continue;
        AUTO_FREE char *spellings = option_spellings(given);
        return error_new(ERROR_NO_EFFECT, "%s has no effect %s", spellings, where);
    }
    return NULL;
}

void options_note_unused(const struct operands *operands, const struct option *table, const char *where,
                         struct notes *notes)
{
    FOR_EACH (given, &operands->given) {
        if (!option_is_in_table(given, table))
            continue;
        AUTO_FREE char *spellings = option_spellings(given);
        note_unused_option(spellings, where, notes);
    }
}

void note_unused_option(const char *spelling, const char *where, struct notes *notes)
{
    notes_add(notes, NOTE_NO_EFFECT, "%s has no effect %s.", spelling, where);
}

struct parser {
    struct option_list options;
    char **words; /* those not yet taken */
    char *settings;
    struct operands *operands;
    bool wants_help;
};

static void parser_deinit(struct parser *parser)
{
    option_list_deinit(&parser->options);
}

static const struct option *find_name(const struct parser *parser, const char *name)
{
    FOR_EACH (option, &parser->options) {
        SCOPED(text_list) spellings = {0};
        text_list_split(&spellings, option->name ? option->name : "", "|");
        if (text_list_contains(&spellings, name))
            return option;
    }
    return NULL;
}

static const struct option *find_letter(const struct parser *parser, char letter)
{
    FOR_EACH (option, &parser->options)
        if (option->letter == letter)
            return option;
    return NULL;
}

static struct error *lacks_value(const struct option *option, const char *spelling)
{
    return error_new(ERROR_MISSING_VALUE, "%s needs a value: %s %s", spelling, spelling, option->value_name);
}

/* `attached` is the value that came in the option's own word, or NULL. */
static struct error *apply(struct parser *parser, const struct option *option, const char *spelling,
                           const char *attached)
{
    const char *value = attached;
    const char *next = *parser->words;
    if (!option->value_name && value)
        return error_new(ERROR_BAD_VALUE, "%s takes no value", spelling);
    if (option->value_name && !value && next && (!option->claims || option->claims(next)))
        value = *parser->words++;
    if (option->value_name && !value && !option->claims)
        return lacks_value(option, spelling);
    vector_push(&parser->operands->given, *option);
    void *field = parser->settings + option->offset;
    TRY(error_wrap(option->set(option, field, value), "%s", spelling));
    for (unsigned i = 0; i < option->more_words; i++) {
        if (!*parser->words)
            return lacks_value(option, spelling);
        TRY(error_wrap(option->set(option, field, *parser->words++), "%s", spelling));
    }
    return NULL;
}

static struct error *refuse_name(const struct parser *parser, const char *spelling)
{
    parser->operands->unknown = text_copy(spelling);
    SCOPED(text_list) known = {0};
    FOR_EACH (option, &parser->options)
        if (option->name)
            vector_push(&known, text_format("--%.*s", (int)strcspn(option->name, "|"), option->name));
    return error_suggest(error_new(ERROR_UNKNOWN_OPTION, "there is no option %s", spelling), spelling,
                         &known);
}

static struct error *parse_long(struct parser *parser, const char *word)
{
    const char *equals = strchr(word, '=');
    AUTO_FREE char *spelling = memory_copy(word, strcspn(word, "="));
    const char *name = spelling + strlen("--");

    const struct option *option = find_name(parser, name);
    if (option)
        return apply(parser, option, spelling, equals ? equals + 1 : NULL);

    AUTO_FREE char *opposite =
        is_negative(name) ? text_copy(name + strlen("no-")) : text_format("no-%s", name);
    option = find_name(parser, opposite);
    if (option && (option->set == option_set_flag || option->can_be_negated)) {
        struct option negated = *option;
        negated.is_negated = true;
        return apply(parser, &negated, spelling, equals ? equals + 1 : NULL);
    }
    parser->wants_help = text_equal(name, "help");
    return parser->wants_help ? NULL : refuse_name(parser, spelling);
}

static struct error *refuse_letter(const struct parser *parser, char letter)
{
    parser->operands->unknown = text_format("-%c", letter);
    struct error *error = error_new(ERROR_UNKNOWN_OPTION, "there is no option -%c", letter);
    FOR_EACH (option, &parser->options)
        if (option->name && !option->letter && option->name[0] == letter && !is_negative(option->name))
            return error_hint(error, "Did you mean --%.*s?", (int)strcspn(option->name, "|"), option->name);
    return error;
}

/* An optional value may follow an equals sign, as in -z=3. A required one may itself be that sign, as in -x=.
 */
static const char *value_after_letter(const struct option *option, const char *rest)
{
    if (option->claims && *rest == '=')
        return rest + 1;
    return *rest ? rest : NULL;
}

static struct error *parse_letters(struct parser *parser, const char *word)
{
    for (const char *letter = word + 1; *letter; letter++) {
        const char spelling[] = {'-', *letter, '\0'};
        const struct option *option = find_letter(parser, *letter);
        if (!option) {
            parser->wants_help = *letter == 'h';
            return parser->wants_help ? NULL : refuse_letter(parser, *letter);
        }
        if (option->value_name)
            return apply(parser, option, spelling, value_after_letter(option, letter + 1));
        TRY(apply(parser, option, spelling, NULL));
    }
    return NULL;
}

struct error *options_parse(const struct option *table, char **words, bool stop_at_operand, void *settings,
                            struct operands *operands)
{
    SCOPED(parser) parser = {.words = words, .settings = settings, .operands = operands};
    option_list_init(&parser.options, table);

    bool has_dashes = false;
    for (bool ended = false; *parser.words && !parser.wants_help;) {
        char *word = *parser.words++;
        if (ended || word[0] != '-' || !word[1]) {
            vector_push(operands, word);
            operands->count_after_dashes += has_dashes ? 1 : 0;
            ended |= stop_at_operand;
        } else if (text_equal(word, "--")) {
            ended = has_dashes = true;
        } else {
            TRY(word[1] == '-' ? parse_long(&parser, word) : parse_letters(&parser, word));
        }
    }
    vector_push(operands, NULL);
    operands->count--;
    operands->wants_help = parser.wants_help;
    return NULL;
}

bool operands_have_option(const struct operands *operands, const char *name)
{
    FOR_EACH (given, &operands->given)
        if (given->name && text_equal(given->name, name))
            return true;
    return false;
}
