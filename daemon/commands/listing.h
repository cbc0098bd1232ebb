/* What the commands `events` and `metrics` share. */
#pragma once

#include "arguments.h"
#include "base/json_writer.h"
#include "catalog/catalog.h"
#include "config/config.h"
#include "host/host.h"

/* Starts as {0}. */
typedef struct Listing {
    Config *config; /* Its event sources end with those of the command line. */
    Host *host;     /* NULL if --cpu names another CPU. */
    CpuId cpu_id;
    Catalog *catalog; /* The command loads it, with the sources that it needs. */
} Listing;

/* Call listing_done() either way. */
int listing_open(const Arguments *arguments, Listing *listing, Error *error);
void listing_done(Listing *listing);

UNUSED static inline void listing_donep(Listing *listing) {
    listing_done(listing);
}

/* A line that names the CPU. */
void listing_append_heading(const Listing *listing, Buffer *out);
/* @label and @text as an indented paragraph that fits a terminal. Nothing if @text is NULL. */
void listing_append_paragraph(Buffer *out, const char *label, const char *text);

/* Starts with an object that names the CPU. */
JsonWriter listing_json_start(const Listing *listing);
/* As "0x...", because JSON's numbers do not hold 64 bits. */
void listing_json_hex(JsonWriter *json, cJSON *parent, const char *key, uint64_t value);
/* Appends the document to @out, and frees it. */
void listing_json_finish(JsonWriter *json, Buffer *out);
