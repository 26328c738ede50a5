#include "base/name_list.h"
#include "commands/options/options.h"
#include "support/test.h"

struct shared {
    u32 verbosity;
};

struct settings {
    bool all;
    bool inherit;
    const char *output;
    const char *group;
    u64 count;
    struct text_list names;
    enum { TEXT, JSON } format;
    struct shared shared;
};

static bool has_comma(const char *word)
{
    return strchr(word, ',');
}

static const char *const formats[] = {"text", "json", NULL};

OPTIONS(shared_options, struct shared) = {
    OPTION_WITH('v', "verbose", NULL, struct shared, verbosity, "help", option_count_uses),
    OPTION_END,
};

static const struct option options[] = {
    OPTION('a', "all", NULL, struct settings, all, "help"),
    OPTION('i', "no-inherit", NULL, struct settings, inherit, "help"),
    OPTION('o', "output|out", "FILE", struct settings, output, "help"),
    OPTION('c', "count", "N", struct settings, count, "help"),
    OPTION(0, "names", "LIST", struct settings, names, "help"),
    OPTION_WITH(0, "group", "LIST", struct settings, group, "help", option_set_text, .claims = has_comma),
    OPTION_CHOICE(0, "format", "FORMAT", struct settings, format, formats, "help"),
    OPTION_TABLE(struct settings, shared, shared_options),
    OPTION_END,
};

struct parsed {
    struct text_list words;
    struct settings settings;
    struct operands operands;
};

static void parsed_deinit(struct parsed *parsed)
{
    text_list_deinit(&parsed->settings.names);
    operands_deinit(&parsed->operands);
    text_list_deinit(&parsed->words);
}

static struct error *parse(struct parsed *parsed, const char *line)
{
    parsed_deinit(parsed);
    parsed->settings = (struct settings){.inherit = true};
    text_list_split(&parsed->words, line, " ");
    vector_push(&parsed->words, NULL);
    return options_parse(options, parsed->words.items, true, &parsed->settings, &parsed->operands);
}

TEST(every_spelling_sets_its_field)
{
    SCOPED(parsed) parsed = {0};
    assert_ok(parse(&parsed, "-aivvc7 --out f --names=a,b --names c --format JSON ls -l"));
    assert_true(parsed.settings.all);
    assert_false(parsed.settings.inherit);
    assert_int_equal(parsed.settings.shared.verbosity, 2);
    assert_int_equal(parsed.settings.count, 7);
    assert_string_equal(parsed.settings.output, "f");
    assert_int_equal(parsed.settings.names.count, 3);
    assert_int_equal(parsed.settings.format, JSON);
    assert_int_equal(parsed.operands.count, 2);
    assert_string_equal(parsed.operands.items[1], "-l");
    assert_null(parsed.operands.items[2]);
}

TEST(flags_can_be_turned_round)
{
    SCOPED(parsed) parsed = {0};
    assert_ok(parse(&parsed, "-ai --no-all --inherit"));
    assert_false(parsed.settings.all);
    assert_true(parsed.settings.inherit);
}

TEST(an_optional_value_takes_only_what_it_claims)
{
    SCOPED(parsed) parsed = {0};
    assert_ok(parse(&parsed, "--group a,b ls"));
    assert_string_equal(parsed.settings.group, "a,b");
    assert_ok(parse(&parsed, "--group ls"));
    assert_null(parsed.settings.group);
    assert_ok(parse(&parsed, "--group=ls"));
    assert_string_equal(parsed.settings.group, "ls");
}

TEST(mistakes_are_named)
{
    SCOPED(parsed) parsed = {0};
    assert_fails(parse(&parsed, "--outptu f"), ERROR_UNKNOWN_OPTION, "Did you mean --output?");
    assert_fails(parse(&parsed, "-az"), ERROR_UNKNOWN_OPTION, "-z");
    assert_fails(parse(&parsed, "-c"), ERROR_MISSING_VALUE, "-c");
    assert_fails(parse(&parsed, "--count x"), ERROR_BAD_VALUE, "--count: 'x'");
    assert_fails(parse(&parsed, "--all=1"), ERROR_BAD_VALUE, "--all");
    assert_fails(parse(&parsed, "--format xml"), ERROR_BAD_VALUE, "text, json");
}

TEST(any_two_names_come_apart_whatever_their_language)
{
    static const char *const names[] = {
        "plain",
        "P::operator->",
        "operator<",
        "operator>",
        "operator<<",
        "operator>>=",
        "operator<=>",
        "A::operator,",
        "A::operator,(int, int)",
        "A::operator()(int, char)",
        "operator< <int, char>",
        "two<int, char>",
        "f<(a>b), c>",
        "g<-1, 2>",
        "main::{lambda(int, int)#1}",
        "<fn(u8, u8) -> u8 as T<A, B>>::f",
        "main.F[go.shape.int,<-chan int]",
        "[kernel.kallsyms]",
        "cut (short",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        for (size_t j = 0; j < COUNT_OF(names); j++) {
            AUTO_FREE char *text = text_format("%s,%s", names[i], names[j]);
            SCOPED(text_list) split = {0};
            name_list_split(&split, text);
            assert_string_equal(split.items[0], names[i]);
            assert_int_equal(split.count, 2);
            assert_string_equal(split.items[1], names[j]);
        }
    }
}
