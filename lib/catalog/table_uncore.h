/* The statements that describe PMUs outside the cores. */
#pragma once

#include "catalog/statement.h"
#include "catalog/uncore.h"

/* Starts with only its arena. The latest definition of a name comes first in its list. */
typedef struct UncoreDraft {
    Arena *arena;
    UncoreModel *models, *layouts;
} UncoreDraft;

/* Reads @statement if it is one of these, and returns whether it was. */
bool table_read_uncore(UncoreDraft *draft, Statement *statement);
