#include "plan/cut.h"

#include "formula/cut.h"
#include "metric/parts.h"
#include "plan/draft.h"

typedef struct Cutting {
    Resolution *resolution;
    Draft *drafts; /* For each domain. */
    const Metric *metric;
    bool has_cut;
} Cutting;

static bool inputs_fit(void *userdata, const size_t *indices, size_t n_indices) {
    const Cutting *cutting = userdata;
    for (size_t domain = 0; domain < cutting->resolution->n_domains; domain++) {
        size_t events[FORMULA_MAX_INPUTS], n_events = 0;
        for (size_t i = 0; i < n_indices; i++)
            if (cutting->metric->inputs[indices[i]].domain == domain)
                events[n_events++] = cutting->metric->inputs[indices[i]].event;
        if (n_events > 0 && !draft_events_fit(&cutting->drafts[domain], events, n_events))
            return false;
    }
    return true;
}

static int cut_metric(Cutting *cutting, Metric *metric) {
    if (!metric->may_take_turns || !metric->formula || metric->unavailable.status != STATUS_OK)
        return 0;
    CutInput cut_inputs[FORMULA_MAX_INPUTS];
    Formula *formula = NULL;
    cutting->metric = metric;
    int r = formula_cut(metric->formula, inputs_fit, cutting, &formula, cut_inputs);
    if (r <= 0)
        return r;
    if (resolution_take_formula(cutting->resolution, formula) < 0)
        return -ENOMEM;

    MetricInput inputs[FORMULA_MAX_INPUTS];
    metric->formula = formula;
    metric->n_inputs = formula_n_inputs(formula);
    for (size_t i = 0; i < metric->n_inputs; i++) {
        inputs[i] = metric->inputs[cut_inputs[i].original];
        inputs[i].part = cut_inputs[i].group;
    }
    cutting->has_cut = true;
    return parts_set_inputs(metric, inputs, &cutting->resolution->arena);
}

int plan_cut_metrics(Resolution *resolution, Error *error) {
    const Domain *domains = resolution->domains;
    size_t n_domains = resolution->n_domains;
    Cutting cutting = {resolution, .drafts = calloc(n_domains, sizeof(Draft))};
    int r = cutting.drafts ? 0 : -ENOMEM;
    for (size_t i = 0; r == 0 && i < n_domains; i++)
        r = draft_gather(&cutting.drafts[i], &domains[i], &domains[i].limits, NULL);
    for (const Domain *domain = domains; domain < domains + n_domains; domain++)
        for (size_t i = 0; r == 0 && i < domain->n_metrics; i++)
            r = cut_metric(&cutting, (Metric *)&domain->metrics[i]);
    for (size_t i = 0; cutting.drafts && i < n_domains; i++)
        draft_done(&cutting.drafts[i]);
    free(cutting.drafts);
    if (r == 0 && cutting.has_cut)
        r = parts_make_sets(resolution);
    return r < 0 ? error_out_of_memory(error) : 0;
}
