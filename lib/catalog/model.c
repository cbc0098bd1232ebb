#include "catalog/model.h"

#include <string.h>

const ModelMetric *model_find_metric(const CoreModel *model, const char *name) {
    for (size_t i = 0; i < model->n_metrics; i++)
        if (strcmp(model->metrics[i].name, name) == 0)
            return &model->metrics[i];
    return NULL;
}

bool model_metric_is_in_set(const ModelMetric *metric, const char *name) {
    return metric->set && strcmp(metric->set, name) == 0;
}

bool model_has_set(const CoreModel *model, const char *name) {
    for (size_t i = 0; i < model->n_metrics; i++)
        if (model_metric_is_in_set(&model->metrics[i], name))
            return true;
    return false;
}

unsigned offcore_count_msrs(const uint64_t codes[MAX_OFFCORE_MSRS]) {
    unsigned n_msrs = 2;
    while (n_msrs < MAX_OFFCORE_MSRS && codes[n_msrs] != 0)
        n_msrs++;
    return n_msrs;
}

uint8_t offcore_all_msrs(const uint64_t codes[MAX_OFFCORE_MSRS]) {
    return (uint8_t)((1U << offcore_count_msrs(codes)) - 1);
}

/* Only the bits in which the codes differ choose the MSR. On Diamond Rapids that is the umask, and
 * three event codes share the MSRs. */
uint64_t offcore_select_msr(const uint64_t codes[MAX_OFFCORE_MSRS], uint64_t config, unsigned msr) {
    uint64_t selector = 0;
    for (unsigned i = 1; i < offcore_count_msrs(codes); i++)
        selector |= codes[0] ^ codes[i];
    return (config & ~selector) | (codes[msr] & selector);
}

uint64_t offcore_select_only_msr(const uint64_t codes[MAX_OFFCORE_MSRS], uint64_t config,
                                 uint8_t msrs) {
    bool is_one = __builtin_popcount(msrs) == 1;
    return is_one ? offcore_select_msr(codes, config, (unsigned)__builtin_ctz(msrs)) : config;
}
