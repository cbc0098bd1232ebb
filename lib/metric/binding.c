#include "metric/binding.h"

#include "metric/builtin_metric.h"

typedef struct Binding {
    Builder *builder;
    size_t kind;
    bool is_vendors;
    Metric metric;
    const Input *inputs[FORMULA_MAX_INPUTS];
} Binding;

static bool is_on_kind(const Binding *binding) {
    for (size_t i = 0; i < binding->metric.n_inputs; i++)
        if (binding->inputs[i]->events &&
            binding->inputs[i]->events[binding->kind].is_for_other_kind)
            return false;
    return true;
}

static bool has_uncore_input(const Binding *binding) {
    for (size_t i = 0; i < binding->metric.n_inputs; i++)
        if (binding->inputs[i]->events && binding->inputs[i]->events->uncore)
            return true;
    return false;
}

/* With @only_unplaced it passes over hardware events. Any other that is missing may be of any PMU.
 */
static const Unavailable *find_missing_input(const Binding *binding, bool only_unplaced) {
    for (size_t i = 0; i < binding->metric.n_inputs; i++) {
        const ResolvedEvent *resolved = input_event(binding->inputs[i], binding->kind);
        const Event *event = resolved ? &resolved->event : NULL;
        if (event && event->unavailable.status != STATUS_OK &&
            !(only_unplaced && event->needs_counter))
            return &event->unavailable;
    }
    return NULL;
}

static Metric without_definition(const Metric *metric, Unavailable unavailable) {
    return (Metric){.name = metric->name,
                    .origin = metric->origin,
                    .help = metric->help,
                    .unavailable = unavailable};
}

int binding_add_unavailable(Builder *builder, const Metric *metric, Unavailable unavailable) {
    Metric bare = without_definition(metric, unavailable);
    int r = 0;
    for (size_t kind = 0; r == 0 && kind < builder->target->n_kinds; kind++)
        r = builder_add_metric(builder, kind, &bare);
    return r;
}

int binding_mark_unsupported(Builder *builder, Metric *metric) {
    const char *cause = arena_strdup(&builder->target->arena, builder->error->message);
    *metric =
        without_definition(metric, (Unavailable){STATUS_UNSUPPORTED, cause,
                                                 "'pmu_exporter metrics' lists what this host "
                                                 "can measure"});
    return cause ? 0 : error_out_of_memory(builder->error);
}

static int add_input(const Binding *binding, const Input *input, MetricInput *ret) {
    Origin origin = binding->metric.origin;
    if (input->builtin)
        return builtin_metric_add_input(binding->builder, binding->kind, input->builtin,
                                        input->label, origin, ret);
    const ResolvedEvent *own = input_event(input, binding->kind);
    ResolvedEvent resolved = *own;
    if (binding->is_vendors) { /* The vendor has chosen it, and the user can do nothing about it. */
        resolved.warning = NULL;
        if (resolved.event.counts_siblings || (resolved.named && resolved.named->deprecated))
            resolved.named = NULL;
    }
    return builder_add_event(binding->builder, (size_t)(own - input->events), &resolved,
                             input->label, origin, ret);
}

static int add_on_kind(const Binding *binding) {
    MetricInput inputs[FORMULA_MAX_INPUTS];
    Metric metric = binding->metric;
    const Unavailable *missing = binding->is_vendors ? find_missing_input(binding, false) : NULL;
    if (missing)
        metric = without_definition(&metric, *missing);
    metric.inputs = inputs;
    int r = 0;
    for (size_t i = 0; r == 0 && i < metric.n_inputs; i++)
        r = add_input(binding, binding->inputs[i], &inputs[i]);
    return r < 0 ? r : builder_add_metric(binding->builder, binding->kind, &metric);
}

static size_t count_kinds(const Binding *binding, const Input *input) {
    size_t n_kinds = 0;
    for (size_t kind = 0; kind < binding->builder->target->n_kinds; kind++)
        n_kinds += !input->events || !input->events[kind].is_for_other_kind;
    return n_kinds;
}

static int add_for_sockets(const Binding *binding) {
    const Unavailable *unplaced = find_missing_input(binding, true);
    if (unplaced)
        return binding_add_unavailable(binding->builder, &binding->metric, *unplaced);
    for (size_t i = 0; i < binding->metric.n_inputs; i++) {
        const Input *input = binding->inputs[i];
        if (count_kinds(binding, input) > 1 && !(input->events && input->events->uncore))
            return error_set(binding->builder->error, -E2BIG, NO_ORIGIN,
                             "each kind of core counts '%s' apart, and an uncore event is for all "
                             "of them; name each PMU, as in {cpu_core/cycles/} + "
                             "{cpu_atom/cycles/}, or combine the events in PromQL",
                             input->label);
    }
    return add_on_kind(binding);
}

static void bind(Binding *binding, const Inputs *inputs, const Metric *metrics, size_t kind) {
    const Formula *formula = metrics[kind].formula;
    binding->kind = kind;
    binding->metric = metrics[kind];
    binding->metric.n_inputs = formula ? formula_n_inputs(formula) : 0;
    for (size_t i = 0; i < binding->metric.n_inputs; i++)
        binding->inputs[i] = inputs_get(inputs, formula_input(formula, i));
}

int binding_add(Inputs *inputs, const Metric *metrics, bool is_vendors) {
    Binding binding = {.builder = inputs->builder, .is_vendors = is_vendors};
    size_t n_kinds = inputs->builder->target->n_kinds, last = 0;
    for (size_t kind = 0; kind < n_kinds; kind++) {
        bind(&binding, inputs, metrics, kind);
        if (has_uncore_input(&binding))
            return add_for_sockets(&binding);
    }
    bool is_added = false;
    for (size_t kind = 0; kind < n_kinds; kind++) {
        bind(&binding, inputs, metrics, kind);
        last = metrics[kind].name ? kind : last;
        if (!metrics[kind].name || !is_on_kind(&binding))
            continue;
        int r = add_on_kind(&binding);
        if (r < 0)
            return r;
        is_added = true;
    }
    if (is_added)
        return 0;
    bind(&binding, inputs, metrics, last);
    const Unavailable *unplaced = find_missing_input(&binding, true);
    if (unplaced)
        return binding_add_unavailable(binding.builder, &binding.metric, *unplaced);
    return error_set(binding.builder->error, -E2BIG, NO_ORIGIN,
                     "its events are on different kinds of core, so no group holds them; write "
                     "one metric for each kind");
}
