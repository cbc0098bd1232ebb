/* How a PMU's events are written: the fields in its format/ folder and the aliases in events/. */
#pragma once

#include "host/host.h"

typedef struct PmuField {
    const char *name;
    unsigned word; /* 0 for config, 1 for config1, and so on. */
    uint64_t mask; /* A value fills these bits from the lowest up. They may have gaps. */
} PmuField;

typedef struct PmuAlias {
    const char *name;
    const char *terms; /* "event=0x04,umask=0x03" */
    double scale;      /* 1 if it has none; NaN if it is no positive number. */
    const char *unit;  /* May be NULL. */
    bool is_snapshot;  /* It reads as a level, not as a count. */
    bool is_per_package;
} PmuAlias;

typedef struct PmuSyntax {
    size_t n_fields, n_aliases;
    const PmuField *fields;
    const PmuAlias *aliases;
} PmuSyntax;

/* Sets the word and mask of @field from a @text such as "config:0-7,32-35", if it is one. */
bool pmu_field_parse(const char *text, PmuField *field);

/* Leaves out files that it does not understand. Returns 0, -ENOMEM or -EIO. */
int pmu_syntax_read(const Host *host, const Pmu *pmu, Arena *arena, PmuSyntax *ret, Error *error);

/* They ignore letter case, and return NULL for an unknown name. */
const PmuField *pmu_syntax_field(const PmuSyntax *syntax, const char *name);
const PmuAlias *pmu_syntax_alias(const PmuSyntax *syntax, const char *name);

/* The bits of @word that some field covers. */
uint64_t pmu_syntax_bits(const PmuSyntax *syntax, unsigned word);
