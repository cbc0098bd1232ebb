/* Renders and compresses each form of a snapshot at most once, and only when it is asked for. */
#pragma once

#include "base/buffer.h"
#include "snapshot/snapshot.h"

/* What is served. The results need only last until the server returns to the event loop. */
typedef struct HttpContent {
    const Snapshot *(*snapshot)(void *userdata, bool with_nodes);
    bool (*is_ready)(void *userdata);
    const ReloadStats *reloads;
    void *userdata;
} HttpContent;

typedef enum Document {
    DOCUMENT_TEXT,
    DOCUMENT_OPENMETRICS,
    DOCUMENT_STATUS_PAGE,
    DOCUMENT_STILL_PAGE,
    DOCUMENT_STATUS_JSON,
    N_DOCUMENTS,
} Document;

/* Shared by all responses that send it. It does not change while one of them holds it. */
typedef struct Body {
    Buffer bytes;
    unsigned n_references;
    bool is_current; /* The cache would still serve it. */
} Body;

Body *body_ref(Body *body);
Body *body_unref(Body *body); /* Accepts NULL, returns NULL. */

/* Starts as {0}, or with the first two members set. */
typedef struct BodyCache {
    void (*on_outdated)(void *userdata); /* Called before the new bodies take memory. */
    void *userdata;

    uint64_t generation, n_reloads;
    unsigned age_seconds; /* Whole ones, of the numbers in the status page and its JSON. */
    size_t last_length[N_DOCUMENTS];
    Body *bodies[N_DOCUMENTS][2]; /* Plain and gzip. */
    struct libdeflate_compressor *compressor;
} BodyCache;

void body_cache_done(BodyCache *cache);

/* The result is borrowed until the next call. NULL when out of memory. */
Body *body_cache_get(BodyCache *cache, const HttpContent *content, Document document, bool gzip);
