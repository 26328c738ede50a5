/* Which name an address gets, and how names are shortened. */
#include "support/test.h"
#include "symbols/demangle.h"
#include "symbols/symbol_table.h"

static const char *name_at(const struct symbol_table *table, u64 address)
{
    const struct symbol *symbol = symbol_table_find(table, address);
    return symbol ? symbol->name : "none";
}

TEST(a_symbol_holds_just_its_own_bytes)
{
    SCOPED(symbol_table) table = {0};
    symbol_table_add(&table, 0x300, 0x10, "last", BINDING_GLOBAL);
    symbol_table_add(&table, 0x100, 0x40, "outer", BINDING_GLOBAL);
    symbol_table_add(&table, 0x108, 0, "label", BINDING_GLOBAL);
    symbol_table_add(&table, 0x110, 0x10, "nested", BINDING_LOCAL);
    symbol_table_add(&table, 0x200, 0, "sizeless", BINDING_GLOBAL);
    symbol_table_finish(&table);
    static const struct {
        u64 address;
        const char *name;
    } cases[] = {{0xff, "none"},   {0x100, "outer"}, {0x108, "outer"},    {0x11f, "nested"}, {0x120, "outer"},
                 {0x13f, "outer"}, {0x140, "none"},  {0x2ff, "sizeless"}, {0x300, "last"},   {0x310, "none"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(name_at(&table, cases[i].address), cases[i].name);
}

TEST(of_two_names_for_one_address_the_public_one_is_kept)
{
    SCOPED(symbol_table) table = {0};
    symbol_table_add(&table, 0x100, 8, "weak", BINDING_WEAK);
    symbol_table_add(&table, 0x100, 8, "global", BINDING_GLOBAL);
    symbol_table_add(&table, 0x100, 8, "local", BINDING_LOCAL);
    symbol_table_add(&table, 0x200, 8, "__read", BINDING_GLOBAL);
    symbol_table_add(&table, 0x200, 8, "read", BINDING_GLOBAL);
    symbol_table_finish(&table);
    assert_string_equal(name_at(&table, 0x100), "global");
    assert_string_equal(name_at(&table, 0x200), "read");
}

TEST(a_long_name_keeps_its_class_and_its_method)
{
    static const char *const names[][2] = {
        {"org.apache.commons.lang3.text.WordUtils.wrap", "\u2026text.WordUtils.wrap"},
        {"org.app.AbstractSingletonProxyFactoryBean.<init>",
         "\u2026AbstractSingletonProxyFactoryBean.<init>"},
        {"v8::internal::compiler::Reducer<int>::Reduce", "\u2026Reducer<\u2026>::Reduce"},
        {"outer::inner::Matrix::operator()::run.part.0", "\u2026Matrix::operator()::run.part.0"},
        {"github.com/a/b/server.(*Conn).Serve", "\u2026b/server.(*Conn).Serve"},
        {"js::parse:/app/node_modules/x/index.js:7", "js::parse:index.js:7"},
        {"[.] py::Parser.parse:/app/parser.py", "[.] py::Parser.parse:parser.py"},
        {"short.Name.stays", "short.Name.stays"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_FREE char *shorter = name_shortened(names[i][0], 24);
        assert_string_equal(shorter, names[i][1]);
    }
}

TEST(arrows_and_operators_are_no_brackets_of_a_template)
{
    assert_true(name_is_short_for("a::run", "a<fn() -> int>::run"));
    assert_true(name_is_short_for("b::operator<", "a::b<c<int> >::operator<"));
    assert_false(name_is_short_for("un", "a<int>::run"));
    AUTO_FREE char *shorter = name_shortened("call<fn(u8) -> bool>::run", 16);
    assert_string_equal(shorter, "call<\u2026>::run");
}
