/* The parts of which pages.c makes its pages. Each draws whole lines, or none if it has nothing. */
#pragma once

#include "view.h"

/* The page's first three answers, on one line if they fit, or each with its explanation. */
void draw_answers(Canvas *canvas, const cJSON *document, bool in_full);
/* A row with a bar for each node, in at most @max_lines. The most remote ones are kept. */
void draw_nodes(Canvas *canvas, const cJSON *document, int max_lines);
/* Top-down, bandwidth, latency, links and power, for the whole host. */
void draw_host_totals(Canvas *canvas, const cJSON *document);
void draw_problem(Canvas *canvas, const cJSON *problem);
/* The remedy of a problem or of a workload, if it has one. */
void draw_remedy(Canvas *canvas, const cJSON *owner);
/* Every metric on every node, then those that are not measured, and the events. */
void draw_metrics(Canvas *canvas, const cJSON *document);
/* What the daemon says of a workload, and its remedy. */
void draw_finding(Canvas *canvas, const Row *row);
void draw_detail(Canvas *canvas, const cJSON *document, const Row *row);
