#include "commands/measure/count/repetition.h"

struct error *repetition_init(struct repetition *repetition)
{
    *repetition = (struct repetition){0};
    TRY(same_input_create(&repetition->input));
    return signals_init(&repetition->signals);
}

void repetition_deinit(struct repetition *repetition)
{
    same_input_cleanup(&repetition->input);
    signals_deinit(&repetition->signals);
    *repetition = (struct repetition){0};
}

struct error *repetition_begin_run(struct repetition *repetition, struct redirection *redirection)
{
    repetition->is_giving_input = !redirection->input;
    return repetition->is_giving_input ? same_input_begin_run(repetition->input, &redirection->input) : NULL;
}

struct error *repetition_end_run(struct repetition *repetition)
{
    return TAKE(repetition->is_giving_input) ? same_input_end_run(repetition->input) : NULL;
}

struct error *repetition_count(struct repetition *repetition, struct counting_request request,
                               struct counting_result *result, struct notes *notes)
{
    *result = (struct counting_result){0};
    TRY(repetition_begin_run(repetition, &request.redirection));
    struct error *error = counting_run(&request, result, notes);
    AUTO(error) input_error = repetition_end_run(repetition);
    TRY(error);
    if (input_error) {
        /* Whatever became of the workload, the failure is ours. */
        result->exit_status = 0;
        return TAKE(input_error);
    }
    /* A signal to the whole process group may end the workload before we have had ours. */
    result->was_interrupted |= repetition_stop_status(repetition) != 0;
    return NULL;
}

int repetition_stop_status(struct repetition *repetition)
{
    int signal = signals_stop_so_far(&repetition->signals);
    return signal ? EXIT_SIGNAL_BASE + signal : 0;
}
