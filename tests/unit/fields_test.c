/* Text from a recording stays text in each output format. */
#include "base/io/escape.h"
#include "render/csv.h"
#include "render/json.h"
#include "support/test.h"

TEST(no_csv_field_is_a_formula_or_two_fields)
{
    static const char *const cases[][2] = {{"=1", "'=1"},      {"+1", "'+1"},         {"-1", "'-1"},
                                           {"@a", "'@a"},      {"a=1", "a=1"},        {" =1", "' =1"},
                                           {"a,b", "\"a,b\""}, {"a\"b", "\"a\"\"b\""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(output) output = {0};
        csv_text(&output, cases[i][0], ",");
        assert_string_equal(output_peek(&output), cases[i][1]);
    }
}

TEST(no_json_string_ends_a_script_or_opens_a_comment)
{
    SCOPED(output) output = {0};
    json_write_string(&output, "</script><!--a<b\xe2\x80\xa8");
    assert_string_equal(output_peek(&output), "\"\\u003c/script>\\u003c!--a<b\\u2028\"");
}

TEST(marks_that_reorder_or_break_a_line_are_escaped)
{
    static const u8 marks[] = {0xe2, 0x80, 0xa8, 0xe2, 0x80, 0xae, 0xe2, 0x81, 0xa6, 0};
    SCOPED(output) output = {0};
    output_escaped(&output, (const char *)marks);
    assert_string_equal(output_peek(&output), "\\xe2\\x80\\xa8\\xe2\\x80\\xae\\xe2\\x81\\xa6");
}
