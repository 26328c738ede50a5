#include "commands/compare/benchmarks.h"

static SETTER(add_hook, struct text_list)
{
    text_list_add(field, value);
    return NULL;
}

const struct option benchmark_options[] = {
    OPTION_HEADING("Setup and parameters"),
    OPTION_WITH('p', "prepare", "COMMAND", struct benchmark_settings, preparations,
                "Run this before each run, unmeasured; give one for all commands, or one for each", add_hook),
    OPTION_WITH('s', "setup", "COMMAND", struct benchmark_settings, setups,
                "Run this once before the runs of each command; the commands are then not interleaved",
                add_hook),
    OPTION_WITH('c', "cleanup", "COMMAND", struct benchmark_settings, cleanups,
                "Run this once after the runs of each command", add_hook),
    OPTION(0, "input", "FILE", struct benchmark_settings, input,
           "Give each run this file as its standard input; null gives it nothing"),
    OPTION_TABLE(struct benchmark_settings, parameters, parameter_options),
    OPTION_END,
};

void benchmark_settings_deinit(struct benchmark_settings *settings)
{
    parameter_list_deinit(&settings->parameters);
    text_list_deinit(&settings->setups);
    text_list_deinit(&settings->preparations);
    text_list_deinit(&settings->cleanups);
}

/* With parameters, "one for each" may be for each operand or for each command that they make. */
static struct error *check_hooks(const char *option, const struct text_list *hooks, size_t operands,
                                 size_t combinations)
{
    if (hooks->count <= 1 || hooks->count == operands || hooks->count == operands * combinations)
        return NULL;
    return error_hint(error_new(ERROR_CONFLICTING_OPTIONS,
                                "%s is given %zu times, but there are %zu commands", option, hooks->count,
                                operands * combinations),
                      "Give it once for all of them, or once for each.");
}

static const char *hook_for(const struct text_list *hooks, size_t benchmark)
{
    return hooks->count ? hooks->items[benchmark % hooks->count] : NULL;
}

static struct error *add_benchmark(struct benchmark_list *list, const struct benchmark_settings *settings,
                                   const struct operands *operands, size_t index)
{
    const struct parameter_list *parameters = &settings->parameters;
    size_t combination = index / operands->count;
    size_t operand = index % operands->count;
    const char *input =
        settings->input && text_equal(settings->input, "null") ? "/dev/null" : settings->input;
    struct benchmark benchmark = {
        .command = parameters_fill_in(parameters, combination, operands->items[operand]),
        .label = parameters_label(parameters, combination, operands->items[operand]),
        .setup = parameters_fill_in(parameters, combination, hook_for(&settings->setups, index)),
        .preparation = parameters_fill_in(parameters, combination, hook_for(&settings->preparations, index)),
        .cleanup = parameters_fill_in(parameters, combination, hook_for(&settings->cleanups, index)),
        .input = parameters_fill_in(parameters, combination, input),
        .reference = operands->count > 1 ? index - operand : 0,
    };
    vector_push(list, benchmark);
    if (!benchmark.command[strspn(benchmark.command, WHITE_SPACE)])
        return error_new(ERROR_WRONG_OPERANDS, "command %zu is empty", index + 1);
    list->needs_shell |= strpbrk(benchmark.command, "|&;<>()$`\\\"'*?[#~={!\n") != NULL;
    return NULL;
}

struct error *benchmark_list_init(struct benchmark_list *list, struct benchmark_settings *settings,
                                  struct invocation *invocation)
{
    *list = (struct benchmark_list){0};
    TRY(parameter_list_finish(&settings->parameters, invocation->operands.count));
    const struct operands *operands = &invocation->operands;
    size_t combinations = settings->parameters.combinations;
    TRY(check_hooks("--setup", &settings->setups, operands->count, combinations));
    TRY(check_hooks("--prepare", &settings->preparations, operands->count, combinations));
    TRY(check_hooks("--cleanup", &settings->cleanups, operands->count, combinations));
    for (size_t index = 0; index < operands->count * combinations; index++)
        TRY(add_benchmark(list, settings, operands, index));
    return NULL;
}

void benchmark_list_deinit(struct benchmark_list *list)
{
    FOR_EACH (benchmark, list) {
        free(benchmark->command);
        free(benchmark->label);
        free(benchmark->setup);
        free(benchmark->preparation);
        free(benchmark->cleanup);
        free(benchmark->input);
    }
    vector_deinit(list);
}
