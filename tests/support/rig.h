/* A collector on a simulated kernel and a matching fake sysfs. Whatever is not under test aborts on
 * failure. */
#pragma once

#include "collector/collector.h"
#include "support/fake_host.h"
#include "support/sim_kernel.h"

/* Eight different offcore values, e0 to e7, that every Intel preset takes: four slots. */
/* clang-format off */
#define RIG_OFFCORE(n, value) \
    "{\"name\": \"e" #n "\", \"event\": \"cpu/event=0xb7,umask=1,offcore_rsp=" #value "/\"},"
#define RIG_EIGHT_OFFCORE_EVENTS \
    RIG_OFFCORE(0, 0x201) RIG_OFFCORE(1, 0x202) RIG_OFFCORE(2, 0x204) RIG_OFFCORE(3, 0x220) \
    RIG_OFFCORE(4, 0x401) RIG_OFFCORE(5, 0x402) RIG_OFFCORE(6, 0x404) RIG_OFFCORE(7, 0x420)
/* clang-format on */

typedef struct Rig {
    FakeHost *host;
    SimKernel *sim;
    CollectorOptions options; /* May be changed before rig_start(). */
    Collector *collector;
    uint64_t due_ns;
    uint64_t start_ns, round_end_ns; /* When it was started; when the last round ended. */
} Rig;

/* @machine names a preset of sim_machine(), and @shape may be NULL. What @shape leaves out of the
 * CPU's ID, sockets, threads and cores is as in the preset. @tweak, unless NULL, may change the
 * simulated hardware. */
Rig *rig_new(const char *machine, const FakeMachine *shape, void (*tweak)(SimMachine *machine));
Rig *rig_free(Rig *rig);
DEFINE_CLEANUP(Rig, rig_free);

/* Steps @collector until it has reloaded @config, which it frees. Returns 0, -ENOMEM or -EINVAL. */
int reload_collector(Collector *collector, SimKernel *sim, Config *config, Error *error);

/* Starts the collector on the text of a config, or reloads it. */
int rig_try_config(Rig *rig, const char *config, Error *error);
void rig_start(Rig *rig, const char *config);

void rig_run(Rig *rig, uint64_t duration_ns);
/* Runs for at least @duration_ns and then to the end of a round, where totals are current. */
void rig_run_rounds(Rig *rig, uint64_t duration_ns);

void rig_set_online(Rig *rig, int cpu, bool online);
void rig_set_paused(Rig *rig, bool paused);

/* Adds the sampling calls that the simulated kernel lacks. An event's ID is its descriptor. */
void rig_offer_rings(Rig *rig, typeof(rig->sim->kernel.map_ring) map_ring);

/* The plan of the snapshot's domain with that index. */
const DomainPlan *rig_plan(Rig *rig, size_t domain);

/* An event or metric in the present snapshot, from the first domain that has it. */
typedef struct RigEvent {
    Status status;
    size_t n_scopes;
    const Scope *scopes;
    const EventValue *values;
    const Event *definition;
} RigEvent;

typedef struct RigMetric {
    Status status;
    size_t n_scopes;
    const MetricValue *values;
    const Metric *definition;
    const Domain *domain;
} RigMetric;

RigEvent rig_event(Rig *rig, const char *label);
RigMetric rig_metric(Rig *rig, const char *name);

/* The event's true count between two times, on all CPUs that have the labels of @scope. */
double rig_truth(Rig *rig, const Event *event, Scope scope, uint64_t from_ns, uint64_t to_ns);

/* The first problem whose cause has @part; NULL if there is none. */
const Problem *rig_problem(Rig *rig, const char *part);
