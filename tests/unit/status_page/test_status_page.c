#include "base/text.h"
#include "sample.h"
#include "status_page/status_page.h"
#include "support/allocation.h"
#include "support/suite.h"

/* What a reader sees: tags and runs of white space become one space. */
static void append_visible_text(Buffer *out, const char *page) {
    const char *rest = strstr(page, "<body>");
    assert_non_null(rest);
    for (; *rest; rest++) {
        bool blank =
            *rest == '<' || *rest == ' ' || *rest == '\n' || text_starts_with(rest, "\u00a0");
        if (*rest == '<')
            rest = strchr(rest, '>');
        else if (text_starts_with(rest, "\u00a0"))
            rest++;
        if (!blank)
            buffer_append(out, rest, 1);
        else if (out->length > 0 && out->data[out->length - 1] != ' ')
            buffer_append_text(out, " ");
    }
}

static void as_it_is(UNUSED Sample *sample) {
}

static void idle(Sample *sample) {
    for (size_t node = 0; node < N_NODES; node++)
        for (size_t total = 0; total < 2; total++)
            sample->node_values[REMOTE_SHARE][node].rates[total] /= 1000;
}

static void no_traffic(Sample *sample) {
    for (size_t node = 0; node < N_NODES; node++)
        sample->node_values[REMOTE_SHARE][node] = (MetricValue){NAN, NAN, .coverage = 0.5};
}

static void no_pmu(Sample *sample) {
    for (size_t metric = 0; metric < N_METRICS; metric++) {
        sample_leave_unmeasured(sample, metric, STATUS_NO_PMU);
        sample->metrics[metric].cause = "there is no PMU";
    }
    for (size_t event = 0; event < N_EVENTS; event++)
        sample->events[event].status = STATUS_NO_PMU;
    sample_add_problem(sample, STATUS_NO_PMU, "there is no PMU", "get one");
}

static void one_node_starved(Sample *sample) {
    sample->metrics[REMOTE_SHARE].status = STATUS_PARTIAL;
    sample->node_values[REMOTE_SHARE][1] = UNMEASURED;
}

static void paused_with_old_values(Sample *sample) {
    sample->snapshot.paused = true;
    for (size_t metric = 0; metric < N_METRICS; metric++)
        sample->metrics[metric].status = STATUS_PAUSED;
}

static void pending(Sample *sample) {
    sample_leave_unmeasured(sample, REMOTE_SHARE, STATUS_PENDING);
}

static void not_configured(Sample *sample) {
    sample->metrics[REMOTE_SHARE].name = "custom_other_ratio";
}

static void nothing_at_all(Sample *sample) {
    sample->snapshot.n_domains = 0;
}

static void steady(Sample *sample) {
    sample->node_values[REMOTE_SHARE][0].standard_error = 0;
    sample->node_values[REMOTE_SHARE][1].standard_error = 0;
}

static void noisy(Sample *sample) {
    sample->node_values[REMOTE_SHARE][0].standard_error = 0.06;
}

static void too_few_rounds(Sample *sample) {
    sample->node_values[REMOTE_SHARE][0].standard_error = NAN;
}

static void lower_bound(Sample *sample) {
    sample->metrics[REMOTE_SHARE].bound = BOUND_LOWER;
    sample->metrics[REMOTE_SHARE].caveat = "Mind the gap.";
}

static void confirmed(Sample *sample) {
    sample->snapshot.checked = "hardware";
}

static void known_from_files(Sample *sample) {
    sample->snapshot.checked = "vendor files only";
}

static void old_numbers(Sample *sample) {
    sample->snapshot.age_seconds = 42.7;
}

static void no_round_and_no_name(Sample *sample) {
    sample->snapshot.age_seconds = NAN;
    sample->snapshot.host_name = "";
}

static void tiny_share(Sample *sample) {
    sample->node_values[REMOTE_SHARE][0].value = 1e-5;
    sample->node_values[REMOTE_SHARE][0].standard_error = 1e-7;
    sample->node_values[IPC][0].standard_error = 1e-7;
}

static void remote_share_of_other_reads(Sample *sample) {
    sample->metrics[REMOTE_SHARE].total_ids[1] = READS;
}

static void with_mcdram(Sample *sample) {
    remote_share_of_other_reads(sample);
    sample->metrics[IPC].name = "mcdram_read_ratio";
    sample->node_values[IPC][0].value = 0.75;
}

static void one_node_on_two_sockets(Sample *sample) {
    sample->nodes[1].numa_node = 0;
}

static void by_socket(Sample *sample) {
    sample->nodes[0].numa_node = sample->nodes[1].numa_node = -1;
}

static void hybrid(Sample *sample) {
    MetricSnapshot *lacking = ARENA_NEW(&sample->arena, MetricSnapshot, N_METRICS);
    memcpy(lacking, sample->metrics, sizeof(sample->metrics));
    lacking[DRAM_SHARE].status = lacking[REMOTE_SHARE].status = STATUS_UNSUPPORTED;
    sample->domains[1] = sample->domains[0];
    sample->domains[1].core_type = "performance";
    sample->domains[0].core_type = "efficiency";
    sample->domains[0].metrics = lacking;
    sample->snapshot.n_domains = 2;
}

static void four_cpus(Sample *sample) {
    sample_aggregate_by_cpu(sample, 4);
    sample->cpu_values[REMOTE_SHARE * 4 + 1] = UNMEASURED;
}

static void all_cpus_at_zero(Sample *sample) {
    sample->node_values[IPC][0].value = sample->node_values[IPC][1].value = 0;
    sample_aggregate_by_cpu(sample, 2);
}

static void most_cpus(Sample *sample) {
    sample_aggregate_by_cpu(sample, MAX_SAMPLE_CPUS);
}

static void extreme_values(Sample *sample) {
    sample->node_values[IPC][0].value = -2500;
    sample->node_values[IPC][1].value = 1e300;
    sample_aggregate_by_cpu(sample, 2);
}

static void services(Sample *sample) {
    sample_add_cgroup(sample, "/system.slice/cron.service", 10, 10);
    sample_add_cgroup(sample, "/system.slice/idle.service", 0, 0);
    sample_add_cgroup(sample, "/system.slice/db.service", 6e6, 20e6);
    sample_add_cgroup(sample, "other", 2e6, 10e6);
    sample->cgroups.n_overflow = 3;
}

static void services_without_counters(Sample *sample) {
    for (int i = 1; i <= 2; i++) {
        Placement *it = sample_add_cgroup(sample, i == 1 ? "/near" : "/far", NAN, NAN);
        it->verdict = i == 1 ? VERDICT_LOCAL : VERDICT_MEMORY_ELSEWHERE;
        it->cpus = 3 - i;
        it->expected_remote_ratio = i == 1 ? 0.05 : 0.9;
    }
    sample->cgroups.n_metrics = 0;
}

static void misplaced_service(Sample *sample) {
    static const NodeMemory nodes[N_NODES] = {{.number = 0}, {.number = 1}};
    Placement *it = sample_add_cgroup(sample, "/far", 9e6, 10e6);
    it->verdict = VERDICT_MEMORY_ELSEWHERE;
    it->cpu_node = 0;
    it->page_node = 1;
    it->page_share = 0.9;
    sample->workloads.n_nodes = N_NODES;
    sample->workloads.nodes = nodes;
}

static void services_without_placement(Sample *sample) {
    for (int i = 0; i < 2; i++) {
        Placement *it = sample_add_cgroup(sample, i ? "/busy" : "/asleep", i * 1e6, i * 2e6);
        it->verdict = VERDICT_NONE;
        it->cpus = NAN;
    }
    sample->cgroups.n_metrics = 2;
}

static void mostly_untracked(Sample *sample) {
    sample_add_cgroup(sample, "/system.slice/other", 1e6, 10e6);
    sample_add_cgroup(sample, "other", 3e6, 10e6);
}

static void mostly_lost(Sample *sample) {
    mostly_untracked(sample);
    sample->cgroups.coverage = 0.3;
}

static void mostly_past_max(Sample *sample) {
    mostly_untracked(sample);
    sample->cgroups.n_overflow = 1;
}

static void partly_lost(Sample *sample) {
    services(sample);
    sample->cgroups.coverage = 0.9;
}

static void many_services(Sample *sample) {
    for (int i = 1; i <= MAX_SAMPLE_CGROUPS; i++)
        sample_add_cgroup(sample, arena_printf(&sample->arena, "/s%d", i), i * 1e3, 1e6);
}

static void services_unsupported(Sample *sample) {
    services(sample);
    sample->cgroups.status = STATUS_UNSUPPORTED;
}

static void one_socket_without_bandwidth(Sample *sample) {
    sample_add_bandwidth(sample);
    sample->bandwidth.status = STATUS_PARTIAL;
    sample->memory_values[1] = UNMEASURED;
}

static void failed_reload(Sample *sample) {
    sample->reloads.last_error = "config.json:3: unknown key";
    sample->reloads.restart_note = "listen needs a restart";
}

static void sharing(Sample *sample) {
    sample->snapshot.duty = 0.25;
    sample->domains[0].plan.n_reserved = 2;
}

static void markup(Sample *sample) {
    sample_put_text_everywhere(sample, "<x a='1' b=\"2\">&%s\n\xff");
    sample_aggregate_by_cpu(sample, 2);
}

static void commands(Sample *sample) {
    sample_leave_unmeasured(sample, IPC, STATUS_ERROR);
    sample->metrics[IPC].cause = "see `a`";
    sample->metrics[REMOTE_SHARE].caveat = "See `b`.";
    sample_add_problem(sample, STATUS_ERROR, "`c` failed", "run `d <e` or `f`");
}

static void lone_backtick(Sample *sample) {
    sample_add_problem(sample, STATUS_ERROR, "no cgroup matches /a`b", "");
}

static void with_topdown(Sample *sample) {
    sample->metrics[DRAM_SHARE].name = "topdown_memory_bound_ratio";
    sample->metrics[REMOTE_SHARE].name = "topdown_retiring_ratio";
    sample->metrics[IPC].name = "topdown_backend_bound_ratio";
    sample->node_values[IPC][0].value = 0.9;
    sample->node_values[REMOTE_SHARE][1] = UNMEASURED;
}

static const struct PageCase {
    const char *name;
    void (*change)(Sample *sample);
    const char *shown[4], *not_shown[3]; /* In the visible text. */
    const char *markup, *no_markup;
} cases[] = {
    {"the host's share weighs the nodes by their traffic", as_it_is,
     .shown = {"Remote share of DRAM reads 25.0 % 10 M of 40 M DRAM reads a second",
               "Node 1 is highest, at 70.0 %", "Can I trust it? Not confirmed",
               "within 1.5 points"},
     .not_shown = {"Problems", "CPUs remote"}, .markup = "big warn"},
    {"each node has a bar with two standard errors", as_it_is,
     .shown = {"Node 0 10.0 % ±&nbsp;0.2 Node 1 70.0 % ±&nbsp;1.5", "Node 0 1.5 Node 1 0.625"},
     .markup = "<i style='width:70.00%'></i><u style='left:68.50%;width:3.00%'>"},
    {"the reads' sources multiply out", as_it_is,
     .shown = {"Node 0 Caches and other 60.0 % Local DRAM 36.0 % Remote DRAM 4.0 % 75 M reads"}},
    {"top-down has a bar per node, with the parts that are measured", with_topdown,
     .shown = {"Node 0 Retiring 10.0 % Backend bound 90.0 % memory 40.0 % Node 1 not counted",
               "part by part topdown_memory_bound_ratio"},
     .not_shown = {"Frontend bound"}, .markup = "<i class='remote' style='width:90.00%'>"},
    {"the plan shows counters and MSRs by slot", as_it_is,
     .shown = {"Slot 1 Slot 2 Counter 0", "Offcore MSR 1 0x", "0x730000001",
               "Always on: page-faults ."}},
    {"an idle host's share is not an alarm", idle, .shown = {"too little traffic to matter"},
     .no_markup = "big warn"},
    {"no traffic is not a share of zero", no_traffic,
     .shown = {"No traffic", "Node 0 no traffic", "DRAM 40.0 %"}, .not_shown = {"Remote DRAM"}},
    {"without a PMU there is a remedy and no number", no_pmu,
     .shown = {"Not measured no_pmu There is no PMU.", "Remedy: get one", "0 of 6 counted"},
     .not_shown = {"%", "Where reads come from"}, .no_markup = "class='track"},
    {"a node that was not counted says so", one_node_starved,
     .shown = {"DRAM reads 10.0 %", "For some CPUs", "Node 1 not counted"}},
    {"a pause hides the last values", paused_with_old_values, .shown = {"SIGUSR2"},
     .not_shown = {"70.0", "25.0"}},
    {"the first round is pending", pending, .shown = {"Not measured pending"}},
    {"the remote share is not configured", not_configured, .shown = {"Not configured"}},
    {"nothing is configured", nothing_at_all, .shown = {"Not configured"}, .not_shown = {"Plan"}},
    {"a wide error is only roughly right", noisy, .shown = {"Roughly", "within 12 points"}},
    {"rounds that agree do not claim to be exact", steady, .shown = {"within 0.1 points"}},
    {"an unknown error is not zero", too_few_rounds,
     .shown = {"Too early to say", "10.0 % ±&nbsp;?"}},
    {"a bound is named", lower_bound,
     .shown = {"As a lower bound", "may be higher. This CPU&#39;s events were checked",
               "ok lower bound", "rests on a bound"}},
    {"a table that no hardware has confirmed says what was checked", as_it_is,
     .shown = {"list and on emulated counters, not on hardware. sudo pmu_exporter verify"},
     .not_shown = {"Yes"}},
    {"a table from the vendor's files says so", known_from_files,
     .shown = {"Not confirmed", "only against the vendor&#39;s list, not on hardware"}},
    {"a caveat is given", lower_bound, .shown = {"on this host. Mind the gap."}},
    {"only hardware earns a yes", confirmed, .shown = {"Can I trust it? Yes"},
     .not_shown = {"verify"}},
    {"the header has the host, the age and a refresh", as_it_is,
     .shown = {"db-17 pmu_exporter", "under a second old", "Hold still"},
     .markup = "<meta http-equiv='refresh' content='15'><title>db-17 · "},
    {"old numbers say so", old_numbers, .shown = {"were 42 s old"}},
    {"before the first round there is no age", no_round_and_no_name,
     .shown = {"No round has ended yet"}, .markup = "<title>pmu_exporter<"},
    {"a tiny share or error does not round to zero", tiny_share,
     .shown = {"Node 0 &lt;0.1 % ±&nbsp;0.1", "Node 0 1.5 ±&nbsp;0.01"}},
    {"a remote share of other reads does not split DRAM", remote_share_of_other_reads,
     .shown = {"other 60.0 % DRAM 40.0 %"}, .not_shown = {"Remote DRAM"}},
    {"with MCDRAM, the remote share splits the rest", with_mcdram,
     .shown = {"MCDRAM 30.0 % Local DRAM 9.0 % Remote DRAM 1.0 %"}},
    {"a node that spans sockets names them", one_node_on_two_sockets,
     .shown = {"Node 0, socket 1 70.0 %"}},
    {"aggregation by socket", by_socket, .shown = {"Socket 1 70.0 %"}, .not_shown = {"Node"}},
    {"a hybrid CPU leads with the cores that measure", hybrid,
     .shown = {"at 70.0 %. This is for the performance cores.", "unsupported efficiency cores"}},
    {"a heat map has a cell per CPU", four_cpus,
     .shown = {"CPUs remote_dram_read_ratio Node 0 0 10.0 % 1 not counted Node 1 2 70.0 %"},
     .markup = "<li class='h5' title='CPU 3: 70.0"},
    {"a heat map of zeros is pale", all_cpus_at_zero, .markup = "<li class='h0' title='CPU 1: 0'"},
    {"heat maps of a huge host are cut", most_cpus, .shown = {"8191", "Left out for size: 1."}},
    {"bars stay on their tracks", extreme_values, .shown = {"Node 0 -2.5 k"},
     .no_markup = "width:-"},
    {"the top service is the one with most remote reads, not the highest share", services,
     .shown = {"Which service? db.service It makes 75.0 % of the remote reads; 30.0 %",
               "db.service 2.5 20 M 6 M 30.0 % dram_read_ratio 25.0 %",
               "instructions_per_cycle 0.75 other 2.5 10 M 2 M 20.0 %", "3 more count as other"}},
    {"idle services are folded away, and few reads give no share", services,
     .shown = {"cron.service 2.5 10 10 few reads", "1 idle idle.service"},
     .not_shown = {"Expected", "/system.slice/idle"}, .markup = "<details class='idle'>"},
    {"without counters, the expected share ranks the services", services_without_counters,
     .shown = {"Workload CPUs Expected share far memory_elsewhere /far 1 90.0 % near local"},
     .not_shown = {"Measured share"}},
    {"without CPU time, what counts nothing is idle", services_without_placement,
     .shown = {"busy /busy 2 M 1 M 50.0 %", "1 idle asleep"}},
    {"the rest is not named as a service", mostly_untracked,
     .shown = {"Which service? No tracked one 75.0 % of the remote reads"}},
    {"lost records clear no service", mostly_lost,
     .shown = {"Which service? Not known", "known for only 30.0 % of the counts"}},
    {"services past the limit are not cleared", mostly_past_max,
     .shown = {"Which service? Not known", "more services match than"}},
    {"with lost records a service's part is a bound", partly_lost,
     .shown = {"db.service It makes at least 75.0 %"}},
    {"many services are cut to the top ones", many_services,
     .shown = {"share s40 ", "/s21 ", "The top 20 of 40"}, .not_shown = {"/s20 "}},
    {"unmeasured services show their status", services_unsupported,
     .shown = {"Which service? Not measured unsupported"}, .not_shown = {"db.service"}},
    {"bandwidth is per socket", one_socket_without_bandwidth,
     .shown = {"Socket 0 reads 42.5 GB/s Socket 0 writes 11 GB/s Socket 1 reads not counted",
               "uncore_imc Counted on 12 units", "· 8&nbsp;CPUs"}},
    {"a failed reload is a problem", failed_reload,
     .shown = {"Problems error config.json:3: unknown key Remedy:", "warning listen needs"}},
    {"sharing the PMU shows in the plan", sharing,
     .shown = {"left to others for 75.0 %", "Reserved for others: 2"}},
    {"commands are code", commands, .not_shown = {"`"},
     .markup = "run <code>d &lt;e</code> or <code>f</code></p>"},
    {"so are those of a workload's remedy", misplaced_service, .not_shown = {"`"},
     .markup = "<code>migratepages PID 1 0</code>"},
    {"a lone backtick is text", lone_backtick, .shown = {"matches /a`b"}, .not_shown = {"Remedy"}},
    {"users' text stays text", markup,
     .shown = {"&lt;x a=&#39;1&#39; b=&quot;2&quot;&gt;&amp;%s\\n\\xff"}, .no_markup = "<x"},
};

static void assert_lacks(const char *text, const char *part) {
    if (text && strstr(text, part))
        fail_msg("'%s' is in: %s", part, text);
}

static void test_page(void **state) {
    const struct PageCase *expected = *state;
    CLEANUP(sample_free) Sample *sample = sample_new();
    expected->change(sample);

    CLEANUP(buffer_done) Buffer page = {0};
    CLEANUP(buffer_done) Buffer text = {0};
    assert_int_equal(status_page_write(&sample->snapshot, &sample->reloads, &page), 0);
    append_visible_text(&text, page.data);

    for (size_t i = 0; i < ARRAY_SIZE(expected->shown) && expected->shown[i]; i++)
        assert_contains(text.data, expected->shown[i]);
    for (size_t i = 0; i < ARRAY_SIZE(expected->not_shown) && expected->not_shown[i]; i++)
        assert_lacks(text.data, expected->not_shown[i]);
    if (expected->markup)
        assert_contains(page.data, expected->markup);
    if (expected->no_markup)
        assert_lacks(page.data, expected->no_markup);

    assert_true(utf8_is_valid(page.data));
    assert_true(page.length < 1000000);
    assert_lacks(page.data, "nan");
    assert_lacks(page.data, "inf");
}

static int write_page(const void *snapshot, Error *error) {
    CLEANUP(buffer_done) Buffer page = {0};
    int r = status_page_write(snapshot, NULL, &page);
    return r == -ENOMEM ? error_out_of_memory(error) : r;
}

static void test_out_of_memory(UNUSED void **state) {
    CLEANUP(sample_free) Sample *sample = sample_new();
    sample_aggregate_by_cpu(sample, 512);
    assert_true(fail_each_allocation(write_page, &sample->snapshot) > 1);
}

int main(void) {
    Suite suite = {0};
    ADD_ROWS(&suite, cases, test_page);
    ADD_TEST(&suite, test_out_of_memory);
    return suite_run(&suite);
}
