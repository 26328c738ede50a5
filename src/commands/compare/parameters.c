#include "commands/compare/parameters.h"

#include "base/io/output.h"

#include <math.h>

/* The name begins a parameter, and the option's further words are its arguments. */
static SETTER(add_word, struct parameter_list)
{
    struct parameter *last = field->count ? &field->items[field->count - 1] : NULL;
    if (last && last->argument_count < (last->is_scan ? 2 : 1))
        last->arguments[last->argument_count++] = value;
    else
        vector_push(field, (struct parameter){.name = value, .is_scan = option->more_words == 2});
    return NULL;
}

const struct option parameter_options[] = {
    OPTION_WITH_ALL('L', "parameter-list", "NAME VALUES", struct parameter_list,
                    "Run the commands with each of these comma-separated values in place of {NAME}", add_word,
                    .more_words = 1),
    OPTION_WITH_ALL('P', "parameter-scan", "NAME MIN MAX", struct parameter_list,
                    "The same with each number from MIN to MAX", add_word, .more_words = 2),
    OPTION('D', "parameter-step-size", "STEP", struct parameter_list, step,
           "The step between those numbers (default: 1)"),
    OPTION_END,
};

void parameter_list_deinit(struct parameter_list *list)
{
    FOR_EACH (parameter, list)
        text_list_deinit(&parameter->values);
    vector_deinit(list);
}

/* A value may be empty, and a backslash keeps a comma or another backslash in it. */
static void split_values(struct text_list *values, const char *text)
{
    SCOPED(output) value = {0};
    for (; *text; text++) {
        if (*text == ',') {
            vector_push(values, output_take(&value));
            continue;
        }
        if (text[0] == '\\' && (text[1] == ',' || text[1] == '\\'))
            text++;
        output_char(&value, *text);
    }
    vector_push(values, output_take(&value));
}

enum { MOST_DIGITS = 15 }; /* that a double keeps */

struct decimal {
    double value;
    int places;
};

static struct error *parse_decimal(const char *text, struct decimal *number)
{
    TRY(text_to_double(text, &number->value));
    if (text[strspn(text, "+-.0123456789" WHITE_SPACE)])
        return error_new(ERROR_BAD_VALUE, "'%s' must be written in plain decimal digits", text);
    const char *point = strchr(text, '.');
    number->places = point ? (int)strspn(point + 1, "0123456789") : 0;
    return NULL;
}

static struct error *too_many_commands(void)
{
    return error_new(ERROR_PAST_LIMIT, "it makes more than the limit of %d commands", COMMAND_LIMIT);
}

/* It counts in units of the last decimal place, so that 0.1 and 0.2 make 0.3. */
static struct error *scan_values(struct text_list *values, const char *const bounds[2], const char *step_text)
{
    struct decimal min;
    struct decimal max;
    struct decimal step;
    TRY(parse_decimal(bounds[0], &min));
    TRY(parse_decimal(bounds[1], &max));
    TRY(error_wrap(parse_decimal(step_text ? step_text : "1", &step), "-D"));
    if (!step_text && (min.places || max.places))
        return error_new(ERROR_NEEDS_OPTION, "bounds with decimals need a step, which -D gives");
    if (step.value <= 0)
        return error_new(ERROR_BAD_VALUE, "the step of -D must be more than 0");
    if (max.value < min.value)
        return error_new(ERROR_BAD_VALUE, "MAX is less than MIN");

    int shown_places = MAX(min.places, step.places);
    double units_in_one = pow(10, MAX(shown_places, max.places));
    double largest = fmax(fmax(fabs(min.value), fabs(max.value)), step.value);
    if (largest * units_in_one >= pow(10, MOST_DIGITS))
        return error_new(ERROR_PAST_LIMIT, "its numbers have more than %d digits", MOST_DIGITS);
    i64 last = llround(max.value * units_in_one);
    i64 stride = llround(step.value * units_in_one);
    for (i64 units = llround(min.value * units_in_one); units <= last; units += stride) {
        if (values->count == COMMAND_LIMIT)
            return too_many_commands();
        vector_push(values, text_format("%.*f", shown_places, (double)units / units_in_one));
    }
    return NULL;
}

static struct error *finish_parameter(struct parameter_list *list, struct parameter *parameter)
{
    if (!*parameter->name || strpbrk(parameter->name, "{}"))
        return error_new(ERROR_BAD_VALUE, "a name can neither be empty nor hold braces");
    for (const struct parameter *earlier = list->items; earlier < parameter; earlier++)
        if (text_equal(earlier->name, parameter->name))
            return error_new(ERROR_CONFLICTING_OPTIONS, "another parameter has that name");

    if (parameter->is_scan)
        TRY(scan_values(&parameter->values, parameter->arguments, list->step));
    else
        split_values(&parameter->values, parameter->arguments[0]);
    list->combinations *= parameter->values.count;
    return list->combinations > COMMAND_LIMIT ? too_many_commands() : NULL;
}

struct error *parameter_list_finish(struct parameter_list *list, size_t command_count)
{
    bool has_scan = false;
    list->combinations = 1;
    FOR_EACH (parameter, list) {
        TRY(error_wrap(finish_parameter(list, parameter), "%s %s",
                       parameter->is_scan ? "--parameter-scan" : "--parameter-list", parameter->name));
        has_scan |= parameter->is_scan;
    }
    if (list->step && !has_scan)
        return error_new(ERROR_NEEDS_OPTION, "--parameter-step-size needs --parameter-scan");
    if (list->combinations * command_count > COMMAND_LIMIT)
        return error_wrap(too_many_commands(), "the command line");
    return NULL;
}

static const char *value_of(const struct parameter_list *list, size_t combination,
                            const struct parameter *parameter)
{
    for (const struct parameter *faster = list->items; faster < parameter; faster++)
        combination /= faster->values.count;
    return parameter->values.items[combination % parameter->values.count];
}

/* The one whose {NAME} the text starts with, or NULL. */
static const struct parameter *parameter_at(const struct parameter_list *list, const char *text)
{
    if (*text != '{')
        return NULL;
    FOR_EACH (parameter, list) {
        const char *rest = text_after(text + 1, parameter->name);
        if (rest && *rest == '}')
            return parameter;
    }
    return NULL;
}

char *parameters_fill_in(const struct parameter_list *list, size_t combination, const char *text)
{
    if (!text)
        return NULL;
    SCOPED(output) filled = {0};
    while (*text) {
        const struct parameter *parameter = parameter_at(list, text);
        if (parameter) {
            output_text(&filled, value_of(list, combination, parameter));
            text += strlen(parameter->name) + strlen("{}");
        } else {
            output_char(&filled, *text++);
        }
    }
    return output_take(&filled);
}

char *parameters_label(const struct parameter_list *list, size_t combination, const char *text)
{
    SCOPED(text_list) unshown = {0};
    FOR_EACH (parameter, list) {
        AUTO_FREE char *place = text_format("{%s}", parameter->name);
        if (!strstr(text, place))
            vector_push(&unshown,
                        text_format("%s = %s", parameter->name, value_of(list, combination, parameter)));
    }
    AUTO_FREE char *filled = parameters_fill_in(list, combination, text);
    AUTO_FREE char *values = text_list_join(&unshown, ", ");
    return unshown.count ? text_format("%s (%s)", filled, values) : text_copy(filled);
}
