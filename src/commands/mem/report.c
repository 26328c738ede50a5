#include "commands/report.h"
#include "commands/analysis/input.h"
#include "commands/mem/choice.h"
#include "render/script/accesses.h"

struct mem_report_settings {
    struct access_choice choice;
    bool lists_samples;
    struct report_settings report;
};

static const struct option mem_report_options[] = {
    OPTION_TABLE(struct mem_report_settings, choice, access_choice_options),
    OPTION('D', "dump-raw-samples", NULL, struct mem_report_settings, lists_samples,
           "Print a line for each sample, in place of the tables"),
    OPTION('x', "field-separator", "SEPARATOR", struct mem_report_settings, report.separator,
           "Put this between the columns of the text"),
    OPTION(0, "children", NULL, struct mem_report_settings, report.view.children,
           "With stacks, add the Children column: a function's samples together with its callees'"),
    OPTION_TABLE(struct mem_report_settings, report, report_options),
    OPTION_END,
};

static void mem_report_settings_deinit(void *options)
{
    struct mem_report_settings *settings = options;
    report_settings_deinit(&settings->report);
}

static struct error *check_list_options(const struct report_settings *report, const struct operands *operands)
{
    bool wants_other_output = report->format != FORMAT_TEXT || report->header || report->header_only ||
                              report->dump || report->statistics || report->view.children ||
                              report->is_hierarchy || report->peeked;
    if (wants_other_output)
        return error_hint(error_new(ERROR_CONFLICTING_OPTIONS,
                                    "-D prints a line of text for each sample, and nothing else"),
                          "For JSON, use 'cohort script --format jsonl'.");
    if (report->separator && !*report->separator)
        return error_new(ERROR_BAD_VALUE, "-x needs a separator, such as -x,");
    const struct option *const only_for_rows[] = {
        view_options,       recorded_view_options,  code_options,       syntax_options,
        report_row_options, report_listing_options, empty_event_options};
    for (size_t i = 0; i < COUNT_OF(only_for_rows); i++)
        TRY(options_refuse(operands, only_for_rows[i], "with -D"));
    return NULL;
}

static struct error *check_has_field(const struct schema *schema, bool is_wanted, u64 field,
                                     const char *option)
{
    if (!is_wanted || (schema_sample_fields(schema) & field))
        return NULL;
    return error_hint(error_new(ERROR_MISSING_FIELD, "%s: the samples do not have that", option),
                      "Record with %s.", option);
}

static struct error *list_samples(struct mem_report_settings *settings, struct invocation *invocation)
{
    struct report_settings *report = &settings->report;
    TRY(check_list_options(report, &invocation->operands));
    TRY(options_refuse(&invocation->operands, merge_options, "with -D"));
    SCOPED(input) input = {0};
    TRY(input_open(&input, &report->input, &invocation->notes));
    const struct schema *schema = &input.recording->schema;
    TRY(schema_check_accesses(schema));
    TRY(check_has_field(schema, settings->choice.with_physical_addresses, PERF_SAMPLE_PHYS_ADDR,
                        "--phys-data"));
    TRY(check_has_field(schema, settings->choice.with_page_sizes, PERF_SAMPLE_DATA_PAGE_SIZE,
                        "--data-page-size"));
    struct access_list_request request = {.recording = input.recording,
                                          .binaries = input.binaries,
                                          .filter = input.filter,
                                          .naming = input.naming,
                                          .separator = report->separator ? report->separator : " ",
                                          .with_heading = !report->quiet,
                                          .with_physical_addresses = settings->choice.with_physical_addresses,
                                          .with_page_sizes = settings->choice.with_page_sizes};
    SCOPED(output) output = {0};
    TRY(input_open_output(&input, report->path, &output));
    TRY(output_finish_after(&output, access_list_write(&request, &output, &invocation->notes)));
    input_explain_filter(&input, &invocation->notes);
    return NULL;
}

static struct error *run_mem_report(void *options, struct invocation *invocation)
{
    struct mem_report_settings *settings = options;
    struct report_settings *report = &settings->report;
    struct text_list *operations = &report->input.filter.of[DIMENSION_OPERATION].texts;
    if (settings->choice.types & ACCESS_LOAD)
        text_list_add(operations, "LOAD");
    if (settings->choice.types & ACCESS_STORE)
        text_list_add(operations, "STORE");
    if (settings->lists_samples)
        return list_samples(settings, invocation);
    if (settings->choice.with_physical_addresses)
        text_list_add(&report->view.added_keys, "phys_daddr");
    if (settings->choice.with_page_sizes)
        text_list_add(&report->view.added_keys, "data_page_size");
    return run_report(report, invocation);
}

const struct command mem_report_command = {
    .name = "mem report",
    .summary = "Show loads and stores by cache level, latency and variable",
    .usage = "[OPTIONS]",
    .description = "Runs 'cohort report' with each sample weighted by its latency. It implies --mem-mode, -n "
                   "and --no-children. The sort keys for accesses include mem, tlb, local_weight, variable, "
                   "symbol_daddr, dcacheline and page.",
    .examples = "# The share of the waiting that each level of memory causes\n"
                "cohort mem report --sort mem --stdio\n"
                "# The variables that loads wait for, and the lines that load them\n"
                "cohort mem report -t load --sort variable,srcline --stdio",
    .options = mem_report_options,
    .settings_size = sizeof(struct mem_report_settings),
    .defaults =
        &(const struct mem_report_settings){
            .report = {.input = INPUT_DEFAULTS, .view = MEMORY_VIEW_DEFAULTS, .code = CODE_DEFAULTS}},
    .settings_deinit = mem_report_settings_deinit,
    .run = run_mem_report,
};
