/* What the files of the status page share. */
#pragma once

#include "status_page/html.h"
#include "summary/metric_view.h"

#define TOPDOWN_PREFIX "topdown_"

void page_write_status(Buffer *out, Status status);
void page_write_remedy(Buffer *out, const char *remedy);              /* Nothing if it is empty. */
void page_write_core_type(Buffer *out, const DomainSnapshot *domain); /* Nothing unless hybrid. */

/* The sections, in the page's order. Each writes nothing if it has nothing to show. */
void page_write_answers(Buffer *out, const Snapshot *snapshot);
void page_write_sources(Buffer *out, const Snapshot *snapshot);
void page_write_topdown(Buffer *out, const Snapshot *snapshot);
void page_write_sockets(Buffer *out, const Snapshot *snapshot);
void page_write_services(Buffer *out, const Snapshot *snapshot);
void page_write_placement(Buffer *out, const WorkloadsSnapshot *workloads);
void page_write_contributors(Buffer *out, const WorkloadsSnapshot *workloads);
void page_write_metrics(Buffer *out, const Snapshot *snapshot);
void page_write_heat_maps(Buffer *out, const Snapshot *snapshot);
void page_write_plans(Buffer *out, const Snapshot *snapshot);
