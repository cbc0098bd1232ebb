/* The table of workloads, with those first that read most remote DRAM. */
#include <math.h>
#include <stddef.h>

#include "status_page/parts.h"
#include "summary/cgroup_ranking.h"

#define MOST_IDLE_NAMES 500

typedef struct Column {
    const char *title;
    size_t offset; /* Of a double in Placement. */
    Figure (*spell)(double value);
} Column;

static Figure figure_cpus(double cpus) {
    return figure_number(round(100 * cpus) / 100);
}

static const Column columns[] = {
    {"CPUs", offsetof(Placement, cpus), figure_cpus},
    {"DRAM reads/s", offsetof(Placement, dram_reads_per_second), figure_number},
    {"Remote reads/s", offsetof(Placement, remote_reads_per_second), figure_number},
    {"Measured share", offsetof(Placement, measured_remote_ratio), figure_percent},
    {"Expected share", offsetof(Placement, expected_remote_ratio), figure_percent},
    {"Estimated cost", offsetof(Placement, estimated_stall_ratio), figure_percent},
};

typedef struct Table {
    const CgroupsSnapshot *cgroups;
    CgroupRanking ranking;
    size_t n_columns;
    const Column *columns[ARRAY_SIZE(columns)]; /* Those in which some row has a number. */
} Table;

static double value_in(const Column *column, const WorkloadSnapshot *workload) {
    return *(const double *)((const char *)&workload->placement + column->offset);
}

static Table table_of(const Snapshot *snapshot) {
    Table table = {snapshot->cgroups, .ranking = cgroup_ranking_of(snapshot)};
    for (const Column *column = columns; column < columns + ARRAY_SIZE(columns); column++) {
        bool has_number = false;
        for (size_t row = 0; row < table.ranking.n_rows; row++)
            has_number |= !isnan(value_in(column, table.ranking.rows[row]));
        if (has_number)
            table.columns[table.n_columns++] = column;
    }
    return table;
}

static void write_name(Buffer *out, const WorkloadSnapshot *workload) {
    if (!workload->name) {
        html_printf(out, "<th scope='row'>%s</th>", workload->path);
        return;
    }
    Verdict verdict = workload->placement.verdict;
    html_printf(out, "<th scope='row'><b>%s</b>", workload->name->name);
    if (verdict != VERDICT_NONE)
        html_printf(out, " <span class='tag %s'>%s</span>",
                    verdict == VERDICT_LOCAL ? "good" : "warn", verdict_name(verdict));
    html_printf(out, "<small>%s</small></th>", workload->path);
}

static void write_cell(Buffer *out, const Table *table, const Column *column,
                       const WorkloadSnapshot *workload) {
    double value = value_in(column, workload), all = table->ranking.remote_reads_per_second;
    if (isnan(value)) {
        bool has_few_reads = column->offset == offsetof(Placement, measured_remote_ratio) &&
                             !isnan(workload->placement.dram_reads_per_second);
        html_printf(out, "<td class='gap' data-title='%s'>%s</td>", column->title,
                    has_few_reads ? "few reads" : "–");
        return;
    }
    html_printf(out, "<td data-title='%s'>%s", column->title, column->spell(value).text);
    if (column->offset == offsetof(Placement, remote_reads_per_second) && all > 0)
        html_printf(out,
                    "<span class='track' title='%s of all remote reads'>"
                    "<i class='remote' style='width:%s'></i></span>",
                    figure_percent(value / all).text, figure_width(value / all).text);
    html_printf(out, "</td>");
}

/* They can be any number, so they wrap below the row instead of widening it. */
static void write_ratios(Buffer *out, const Table *table, const CgroupValues *values) {
    const CgroupsSnapshot *cgroups = table->cgroups;
    if (!values || cgroups->n_metrics == 0)
        return;
    html_printf(out, "<tr class='ratios'><td colspan='%s'><ul>",
                figure_count(1 + table->n_columns).text);
    for (size_t i = 0; i < cgroups->n_metrics; i++) {
        const char *name = cgroups->metric_names[i];
        if (!isnan(values->metric_values[i]))
            html_printf(out, "<li>%s <b>%s</b></li>", name,
                        figure_metric(name, values->metric_values[i]).text);
        else
            html_printf(out, "<li>%s <i>%s</i></li>", name,
                        isnan(values->metric_rates[2 * i + 1]) ? "not counted" : "no traffic");
    }
    html_printf(out, "</ul></td></tr>");
}

static void write_table(Buffer *out, const Table *table) {
    html_printf(out, "<table class='list workloads'><thead><tr><th>Workload</th>");
    for (size_t i = 0; i < table->n_columns; i++)
        html_printf(out, "<th>%s</th>", table->columns[i]->title);
    html_printf(out, "</tr></thead>\n");
    for (size_t row = 0; row < table->ranking.n_rows; row++) {
        const WorkloadSnapshot *workload = table->ranking.rows[row];
        html_printf(out, "<tbody><tr>");
        write_name(out, workload);
        for (size_t i = 0; i < table->n_columns; i++)
            write_cell(out, table, table->columns[i], workload);
        html_printf(out, "</tr>");
        write_ratios(out, table, workload->values);
        html_printf(out, "</tbody>\n");
    }
    html_printf(out, "</table>");
}

static void write_idle(Buffer *out, const Snapshot *snapshot, size_t n_idle) {
    const WorkloadsSnapshot *all = snapshot->workloads;
    html_printf(out, "<details class='idle'><summary>%s idle</summary><ul>",
                figure_count(n_idle).text);
    for (size_t i = 0, n_named = 0; i < all->n_workloads && n_named < MOST_IDLE_NAMES; i++) {
        const WorkloadSnapshot *workload = &all->workloads[i];
        if (!workload_is_idle(snapshot->cgroups, workload))
            continue;
        html_printf(out, "<li title='%s'>%s</li>", workload->path, workload->name->name);
        n_named++;
    }
    if (n_idle > MOST_IDLE_NAMES)
        html_printf(out, "<li class='gap'>and %s more</li>",
                    figure_count(n_idle - MOST_IDLE_NAMES).text);
    html_printf(out, "</ul></details>\n");
}

static void write_counted(Buffer *out, const Snapshot *snapshot) {
    const CgroupsSnapshot *cgroups = snapshot->cgroups;
    Table table = table_of(snapshot);
    const CgroupRanking *ranking = &table.ranking;
    if (ranking->n_rows > 0)
        write_table(out, &table);
    if (ranking->n_idle > 0)
        write_idle(out, snapshot, ranking->n_idle);

    html_printf(out, "<p class='note'>");
    page_write_status(out, cgroups->status);
    if (ranking->n_busy > ranking->n_rows)
        html_printf(out, " The top %s of %s; <a href='api/v1/status'>the JSON</a> has all.",
                    figure_count(ranking->n_rows).text, figure_count(ranking->n_busy).text);
    if (cgroups->n_metrics == 0)
        html_printf(out, " No ratio is measured; the counts per cgroup are in /metrics.");
    if (!isnan(cgroups->coverage))
        html_printf(out, " The cgroup is known for %s of the counts.",
                    figure_percent(cgroups->coverage).text);
}

void page_write_services(Buffer *out, const Snapshot *snapshot) {
    const CgroupsSnapshot *cgroups = snapshot->cgroups;
    if (!cgroups)
        return;

    html_printf(out, "<section id='services'><h2>Workloads <small>The remote share is measured by "
                     "the PMU, and expected from CPU time and pages.</small></h2>"
                     "<div class='card'>");
    if (status_is_measured(cgroups->status)) {
        write_counted(out, snapshot);
    } else {
        html_printf(out, "<p class='note'>");
        page_write_status(out, cgroups->status);
    }
    if (cgroups->n_overflow > 0)
        html_printf(out, " %s more count as <code>other</code>: raise <code>cgroups.max</code>.",
                    figure_count(cgroups->n_overflow).text);
    html_printf(out, "</p></div></section>\n");
}
