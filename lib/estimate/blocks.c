#include "estimate/blocks.h"

/* Where the columns of a run of subjects are. */
typedef struct Columns {
    const Window *window;
    size_t first, stride, n_subjects;
} Columns;

/* Time passes once for the subjects, however many they are. */
static void gather(Columns columns, bool is_seconds, size_t n_blocks, BlockRow ret) {
    size_t n_rows = columns.window->n_rows;
    float values[WINDOW_MAX_ROWS], more[WINDOW_MAX_ROWS];
    window_read(columns.window, columns.first, values);
    for (size_t subject = 1; subject < columns.n_subjects; subject++) {
        window_read(columns.window, columns.first + subject * columns.stride, more);
        for (size_t i = 0; i < n_rows; i++)
            values[i] = is_seconds ? MAX(values[i], more[i]) : values[i] + more[i];
    }
    ret[MAX_BLOCKS] = 0;
    /* A row goes to the block in which it ends. */
    for (size_t block = 0, row = 0; block < n_blocks; block++) {
        double sum = 0;
        for (; (row + 1) * n_blocks <= (block + 1) * n_rows; row++)
            sum += values[row];
        ret[block] = sum;
        ret[MAX_BLOCKS] += sum;
    }
}

void input_blocks_gather(InputBlocks *blocks, const Metric *metric, const PartSource *sources,
                         size_t n_blocks) {
    blocks->n_blocks = n_blocks;
    for (size_t part = 0; part < metric->n_parts; part++) {
        const PartSource *source = &sources[part];
        const Totals *totals = source->totals;
        Columns columns = {
            &totals->window,
            totals_window_column(totals, source->first_subject, metric->parts[part].set),
            totals->n_window_columns, source->end_subject - source->first_subject};
        for (size_t i = 0; i < metric->n_inputs; i++)
            if (metric->inputs[i].part == part) {
                gather(columns, false, n_blocks, blocks->inputs[i]);
                columns.first++;
            }
        gather(columns, true, n_blocks, blocks->seconds[part]);
    }
}

static double sum_without(const BlockRow row, size_t left_out) {
    return row[MAX_BLOCKS] - (left_out == PLAN_NONE ? 0 : row[left_out]);
}

void input_blocks_sum(const InputBlocks *blocks, const Metric *metric, size_t left_out,
                      double *inputs) {
    for (size_t i = 0; i < metric->n_inputs; i++) {
        size_t part = metric->inputs[i].part;
        inputs[i] = sum_without(blocks->inputs[i], left_out);
        if (part > 0 || left_out != PLAN_NONE)
            inputs[i] *=
                blocks->seconds[0][MAX_BLOCKS] / sum_without(blocks->seconds[part], left_out);
    }
}

void always_on_blocks_gather(const PartSource *source, size_t column, size_t n_blocks,
                             BlockRow ret) {
    size_t width = always_on_window_width(source->totals->planned);
    gather((Columns){source->always_on, source->first_subject * width + column, width,
                     source->end_subject - source->first_subject},
           false, n_blocks, ret);
}
