/* Private to this folder: libpfm4's EVENT:UMASK[:UMASK]..., from the vendor's EVENT.UMASK. */
#pragma once

#include "event/event_parse.h"

/* Returns the entry of the catalog's core number @core for the first umask in @name, or NULL. */
const CatalogEvent *umasks_find_first(const Catalog *catalog, size_t core, const char *name);
/* Returns whether the catalog of @kind has all umasks in @name, and each is one bit. */
bool umasks_are_flags(const CoreKind *kind, const char *name);
/* Encodes the event with all umasks in @name. Returns 1, 0 if the catalog lacks one of them, or
 * -EINVAL if they differ in more than the umask. */
int umasks_combine(EventParse *parse, const char *name);
