/* diff on made-up recordings of a program whose runs differ far more than sampling explains. bench/gates.py
 * measures the same on real programs. */
#include "base/statistics.h"
#include "commands/diff/model.h"
#include "support/samples.h"
#include "support/test.h"

#include <math.h>
#include <stdio.h>

enum { FUNCTIONS = 20, DOUBLED_FUNCTION = 1, PERIOD = 250000, RECORDINGS = 30, TRIALS = 100 };

static double random_normal(u64 *seed)
{
    double sum = 0;
    for (int i = 0; i < 12; i++)
        sum += (double)random_below(seed, 1000001) / 1e6;
    return sum - 6;
}

/* The machine's speed differs by 15% from run to run. Each function feels that in its own measure, has 3% of
 * its own, and is then sampled. */
static void make_up_run(u64 *seed, double slowing, const char *path, const char **symfs)
{
    AUTO(samples) samples = samples_create("cpu-clock");
    double log_speed = 0.15 * random_normal(seed);
    for (int i = 0; i < FUNCTIONS; i++) {
        double sensitivity = 0.5 + 0.25 * (i % 5);
        double usual = (i == DOUBLED_FUNCTION ? slowing : 1) * 600 / (i + 1);
        double expected = usual * exp(sensitivity * log_speed + 0.03 * random_normal(seed));
        double seen = fmax(expected + sqrt(expected) * random_normal(seed), 1);
        AUTO_FREE char *name = text_format("f%d", i);
        samples_add(samples, name, .period = PERIOD, .times = (u32)seen);
    }
    assert_int_equal(rename(samples_write(samples, symfs), path), 0);
}

struct pool {
    const char *paths[RECORDINGS];
    const char *symfs;
};

static struct pool make_up_pool(u64 seed, const char *name, double slowing)
{
    struct pool pool;
    for (int i = 0; i < RECORDINGS; i++) {
        AUTO_FREE char *file = text_format("%s-%d.data", name, i);
        pool.paths[i] = scratch_path(file);
        make_up_run(&seed, slowing, pool.paths[i], &pool.symfs);
    }
    return pool;
}

/* Moves a random one of the later paths to that place. */
static const char *draw(struct pool *pool, u64 *seed, size_t place)
{
    size_t chosen = place + random_below(seed, RECORDINGS - place);
    const char *path = pool->paths[chosen];
    pool->paths[chosen] = pool->paths[place];
    pool->paths[place] = path;
    return path;
}

static bool has_clear_change(const struct diff_model *model)
{
    const struct difference *difference = &model->differences.items[0];
    assert_int_equal(difference->rows.count, FUNCTIONS);
    FOR_EACH (row, &difference->rows)
        if (row->events[0].is_clear)
            return true;
    return difference->totals[0].is_clear;
}

static bool gate_names_doubled_function(const struct diff_model *model)
{
    SCOPED(difference_gate) gate;
    difference_gate_init(&gate, &model->differences, &model->doubts,
                         (struct regression_limits){.growth = 25});
    FOR_EACH (regression, &gate.regressions)
        if (regression->row && text_equal(regression->row, "f1"))
            return true;
    return false;
}

struct experiment {
    struct pool *old;
    struct pool *new; /* may be the same, and no run is then on both sides */
    size_t runs;
    bool is_absolute;
};

static int count_trials(struct experiment experiment, bool (*holds)(const struct diff_model *))
{
    u64 seed = 3;
    int count = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        SCOPED(diff_request) request = DIFF_REQUEST_DEFAULTS;
        request.input.symbols.symfs = experiment.old->symfs;
        request.terms = experiment.is_absolute ? IN_COUNTS : IN_SHARES;
        for (size_t i = 0; i < experiment.runs; i++)
            text_list_add(&request.paths[SIDE_OLD], draw(experiment.old, &seed, i));
        for (size_t i = 0; i < experiment.runs; i++)
            text_list_add(&request.paths[SIDE_NEW], draw(experiment.new, &seed, experiment.runs + i));
        SCOPED(notes) notes = {0};
        SCOPED(diff_model) model = {0};
        assert_ok(diff_model_init(&model, &request, &notes));
        if (holds(&model))
            count++;
    }
    return count;
}

TEST(three_runs_a_side_raise_one_false_alarm_in_a_hundred_at_most_where_one_run_raises_many)
{
    struct pool pool = make_up_pool(1, "plain", 1);
    assert_in_range(count_trials((struct experiment){&pool, &pool, 3, false}, has_clear_change), 0,
                    TRIALS / 100);
    assert_in_range(count_trials((struct experiment){&pool, &pool, 3, true}, has_clear_change), 0,
                    TRIALS / 100);
    assert_in_range(count_trials((struct experiment){&pool, &pool, 1, true}, has_clear_change), TRIALS / 5,
                    TRIALS);
}

TEST(a_function_that_doubles_fails_the_gate)
{
    struct pool plain = make_up_pool(1, "plain", 1);
    struct pool doubled = make_up_pool(2, "doubled", 2);
    int in_shares =
        count_trials((struct experiment){&plain, &doubled, 3, false}, gate_names_doubled_function);
    int in_counts = count_trials((struct experiment){&plain, &doubled, 3, true}, gate_names_doubled_function);
    int with_five =
        count_trials((struct experiment){&plain, &doubled, 5, false}, gate_names_doubled_function);
    assert_in_range(in_shares, TRIALS * 95 / 100, TRIALS);
    assert_in_range(in_counts, TRIALS * 95 / 100, TRIALS);
    assert_int_equal(with_five, TRIALS);
}

/* Within each group y = 2x, give or take residuals of 1, -2 and 1; and the second lies 5 higher. */
TEST(differences_of_means_are_those_worked_out_by_hand)
{
    const double residuals[] = {1, -2, 1};
    struct paired_moments first = {0};
    struct paired_moments second = {0};
    for (int x = 0; x < 3; x++) {
        paired_moments_add(&first, x, 2 * x + residuals[x]);
        paired_moments_add(&second, x + 1, 2 * (x + 1) + 5 + residuals[x]);
    }
    struct mean_difference plain = pooled_difference(&first.y, &second.y);
    assert_float_equal(plain.value, 7, 1e-6);
    assert_float_equal(plain.error, sqrt(28.0 / 4 * 2 / 3), 1e-6);
    struct mean_difference adjusted = adjusted_difference(&first, &second, 0);
    assert_float_equal(adjusted.value, 5, 1e-6);
    assert_float_equal(adjusted.error, sqrt(12.0 / 3 * (2.0 / 3 + 1.0 / 4)), 1e-6);
}
