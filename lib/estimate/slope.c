#include "estimate/slope.h"

/* The rounds that a sum remembers. The fit needs many, so that chance relations stay small. It is
 * used only as far as it has foretold those, and also the latest few: so a slope is soon dropped
 * once the workload has changed. */
#define FIT_ROUNDS 32
#define LATEST_ROUNDS 4
/* The fit also assumes one step of this share of each always-on rate that moved nothing. So a slope
 * that was found in tiny steps is not applied to a large one. */
#define DAMPING 0.1

static double fade(double sum, double rounds, double added) {
    return sum * (1 - 1 / rounds) + added;
}

/* Gaussian elimination, which needs no pivots since @matrix is positive definite. */
static void solve(double matrix[][MAX_ALWAYS_ON], size_t size, double *a, double *b) {
    for (size_t pivot = 0; pivot < size; pivot++)
        for (size_t row = 0; row < size; row++) {
            double factor = row == pivot ? 0 : matrix[row][pivot] / matrix[pivot][pivot];
            for (size_t column = 0; column < size; column++)
                matrix[row][column] -= factor * matrix[pivot][column];
            a[row] -= factor * a[pivot];
            b[row] -= factor * b[pivot];
        }
    for (size_t row = 0; row < size; row++) {
        a[row] /= matrix[row][row];
        b[row] /= matrix[row][row];
    }
}

SlopeRound slope_begin_round(SlopeInputs *inputs, size_t n_inputs, const double *seen,
                             const double *gaps, double seconds) {
    SlopeRound round = {n_inputs, inputs->has_round, .seconds = seconds};
    double matrix[MAX_ALWAYS_ON][MAX_ALWAYS_ON];
    for (size_t i = 0; i < n_inputs; i++) {
        double rate = seen[i] / seconds;
        round.steps[i] = round.solved_steps[i] = round.has_step ? rate - inputs->last[i] : 0;
        round.solved_gaps[i] = gaps[i];
        /* The true count does not depend on the turns, so it may be used without bias. */
        double damping = DAMPING * MAX((seen[i] + gaps[i]) / seconds, inputs->mean[i]);
        for (size_t k = 0; k < n_inputs; k++)
            matrix[i][k] = inputs->products[i][k] + (i == k ? damping * damping + 1 : 0);
        inputs->last[i] = rate;
        inputs->mean[i] = fade(inputs->mean[i], FIT_ROUNDS, rate / FIT_ROUNDS);
    }
    solve(matrix, n_inputs, round.solved_steps, round.solved_gaps);

    for (size_t i = 0; i < n_inputs; i++)
        for (size_t k = 0; k < n_inputs; k++)
            inputs->products[i][k] =
                fade(inputs->products[i][k], FIT_ROUNDS, round.steps[i] * round.steps[k]);
    inputs->has_round = true;
    return round;
}

/* Returns how much of the earlier forecasts came true, from 0 to 1, and adds this one. */
static double score(SlopeScore *sums, double rounds, double forecast, double step) {
    double share = sums->hits >= sums->forecasts ? 1 : MAX(sums->hits, 0) / sums->forecasts;
    sums->hits = fade(sums->hits, rounds, forecast * step);
    sums->forecasts = fade(sums->forecasts, rounds, forecast * forecast);
    return share;
}

double slope_correct(Slope *slope, const SlopeRound *round, double count) {
    double rate = count / round->seconds, step = round->has_step ? rate - slope->last : 0;
    double correction = 0, forecast = 0;
    for (size_t i = 0; i < round->n_inputs; i++) {
        correction += slope->products[i] * round->solved_gaps[i];
        forecast += slope->products[i] * round->solved_steps[i];
        slope->products[i] = fade(slope->products[i], FIT_ROUNDS, step * round->steps[i]);
    }
    double lately = score(&slope->scores[0], LATEST_ROUNDS, forecast, step);
    double usually = score(&slope->scores[1], FIT_ROUNDS, forecast, step);
    slope->last = rate;
    slope->mean = fade(slope->mean, FIT_ROUNDS, rate / FIT_ROUNDS);
    return MIN(lately, usually) * correction;
}
