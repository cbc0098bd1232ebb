#include "status_json/status_json.h"

#include <math.h>

#include <errno.h>

#include "status_json/parts.h"
#include "summary/answers.h"
#include "summary/metric_view.h"
#include "summary/own_problems.h"
#include "summary/sockets.h"

static void add_host(Node root, const Snapshot *snapshot) {
    node_add_text(root, "host", snapshot->host_name);
    node_add_text(root, "version", PMU_EXPORTER_VERSION);
    Node cpu = node_add_object(root, "cpu");
    node_add_text(cpu, "id", snapshot->cpu_id);
    node_add_text(cpu, "microarchitecture", snapshot->microarchitecture);
    node_add_text(cpu, "model_name", snapshot->model_name);
    node_add_number(cpu, "count", (double)snapshot_count_cpus(snapshot));
    node_add_number(root, "age_seconds", snapshot->age_seconds);
    json_add(root.json, root.item, "paused", cJSON_CreateBool(snapshot->paused));
}

static void add_answers(Node list, const Snapshot *snapshot) {
    Answer answers[MAX_ANSWERS];
    size_t n_answers = answers_of(snapshot, answers);
    for (const Answer *it = answers; it < answers + n_answers; it++) {
        Node row = node_add_object(list, NULL);
        node_add_text(row, "id", it->id);
        node_add_text(row, "question", it->question);
        node_add_text(row, "answer", it->text);
        node_add_text(row, "tone", it->tone);
        node_add_text(row, "status", status_name(it->status));
        node_add_text(row, "detail", it->detail);
    }
}

static void add_problem(Node list, Status status, const char *cause, const char *remedy) {
    Node row = node_add_object(list, NULL);
    node_add_text(row, "status", status == STATUS_OK ? "warning" : status_name(status));
    node_add_text(row, "cause", cause);
    node_add_text(row, "remedy", remedy);
}

static void add_problems(Node list, const Snapshot *snapshot, const ReloadStats *reloads) {
    OwnProblems own = own_problems_of(snapshot, reloads);
    for (const Unavailable *it = own.rows; it < own.rows + own.n_rows; it++)
        add_problem(list, it->status, it->cause, it->remedy);
    for (size_t i = 0; i < snapshot->n_problems; i++) {
        const Problem *problem = &snapshot->problems[i];
        add_problem(list, problem->status, problem->cause, problem->remedy);
    }
}

static void add_sockets(Node list, const Snapshot *snapshot) {
    Sockets sockets = sockets_of(snapshot);
    for (const Scope *it = NULL; (it = sockets_next(&sockets, it));) {
        Node row = node_add_object(list, NULL);
        node_add_number(row, "socket", it->socket >= 0 ? (double)it->socket : NAN);
        for (size_t i = 0; i < N_SOCKET_FIGURES; i++)
            node_add_number(row, socket_figures[i].key, sockets_value(&sockets, i, it));
    }
}

static void add_sampling(Node sampling, const Snapshot *snapshot) {
    const SamplingStats *stats = &snapshot->stats;
    node_add_number(sampling, "rounds", (double)stats->n_rounds);
    node_add_number(sampling, "read_errors", (double)stats->n_read_errors);
    node_add_number(sampling, "descriptors", (double)stats->n_descriptors);
    node_add_number(sampling, "sweep_seconds", ns_to_seconds(stats->sweep_ns));
    node_add_number(sampling, "duty", snapshot->duty);
}

int status_json_write(const Snapshot *snapshot, const ReloadStats *reloads, Buffer *out) {
    JsonWriter json = {.root = cJSON_CreateObject()};
    Node root = {&json, json.root};
    add_host(root, snapshot);
    add_answers(node_add_array(root, "answers"), snapshot);
    add_problems(node_add_array(root, "problems"), snapshot, reloads);
    status_json_add_domains(root, snapshot);
    add_sockets(node_add_array(root, "sockets"), snapshot);
    status_json_add_workloads(root, snapshot);
    add_sampling(node_add_object(root, "sampling"), snapshot);

    char *text = json.failed ? NULL : cJSON_PrintUnformatted(json.root);
    cJSON_Delete(json.root);
    if (!text)
        return -ENOMEM;
    buffer_append_text(out, text);
    buffer_append_text(out, "\n");
    cJSON_free(text);
    return out->failed ? -ENOMEM : 0;
}
