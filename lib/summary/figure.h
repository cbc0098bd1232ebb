/* How numbers are spelled for people. A no-break space keeps each with its unit. */
#pragma once

#include "snapshot/snapshot.h"

#define NBSP "\u00a0"

/* Returned by value, so that several can be arguments of one call. */
typedef struct Figure {
    char text[48];
} Figure;

Figure figure_count(uint64_t count);   /* "1024" */
Figure figure_percent(double ratio);   /* "36.5 %"; "<0.1 %" for what would round to zero. */
Figure figure_number(double value);    /* Three digits and an SI prefix: "0.532", "12.3 M". */
Figure figure_duration(uint64_t ns);   /* "100 ms", "30.2 s" */
Figure figure_seconds(double seconds); /* "98.5 ns" */
/* What a total in @unit, which may be NULL, grows by: "12.3 GB/s", "205 W", "1.2 M/s". */
Figure figure_rate(const char *unit, double rate);

/* A percentage if the name says that it is a ratio. */
Figure figure_metric(const char *name, double value);
/* Rounded up to the last digit that figure_metric() shows of @value. */
Figure figure_margin(const char *name, double value, double margin);
/* "Node 1", "Socket 0" or "Host"; "Node 0, socket 1" where a node spans sockets. */
Figure figure_scope(const DomainSnapshot *domain, const Scope *scope);
