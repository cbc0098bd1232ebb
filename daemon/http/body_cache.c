#include "http/body_cache.h"

#include <libdeflate.h>
#include <malloc.h>
#include <math.h>

#include "process_stats.h"
#include "prometheus/exposition.h"
#include "status_json/status_json.h"
#include "status_page/status_page.h"

#define COMPRESSION_LEVEL 1 /* The fastest. */

Body *body_ref(Body *body) {
    body->n_references++;
    return body;
}

Body *body_unref(Body *body) {
    if (body && --body->n_references == 0) {
        buffer_done(&body->bytes);
        free(body);
        malloc_trim(0); /* Otherwise its megabytes would stay resident. */
    }
    return NULL;
}

/* The unshared bodies of @wanted stay, to be overwritten: fresh pages cost as much as rendering. */
static void retire_bodies(BodyCache *cache, Document first, Document wanted) {
    for (Document document = first; document < N_DOCUMENTS; document++)
        for (size_t gzip = 0; gzip < 2; gzip++) {
            Body **body = &cache->bodies[document][gzip];
            if (!*body)
                continue;
            (*body)->is_current = false;
            if (document != wanted || (*body)->n_references > 1)
                *body = body_unref(*body);
        }
}

void body_cache_done(BodyCache *cache) {
    retire_bodies(cache, DOCUMENT_TEXT, N_DOCUMENTS);
    libdeflate_free_compressor(cache->compressor);
    *cache = (BodyCache){0};
}

/* Makes *body an empty one. Room for @length saves it from growing, which litters the heap. */
static bool prepare(Body **body, size_t length) {
    if (!*body)
        *body = calloc(1, sizeof(**body));
    if (!*body)
        return false;
    (*body)->n_references = 1;
    buffer_clear(&(*body)->bytes);
    return (*body)->bytes.data || buffer_reserve(&(*body)->bytes, length + length / 8);
}

static bool render(const Snapshot *snapshot, const ReloadStats *reloads, Document document,
                   Buffer *out) {
    if (document == DOCUMENT_STATUS_PAGE)
        return status_page_write(snapshot, reloads, out) == 0;
    if (document == DOCUMENT_STILL_PAGE)
        return status_page_write_still(snapshot, reloads, out) == 0;
    if (document == DOCUMENT_STATUS_JSON)
        return status_json_write(snapshot, reloads, out) == 0;
    ProcessStats process = process_stats_read();
    Exposition exposition = {.snapshot = snapshot, .reloads = reloads, .process = &process};
    return exposition_write(&exposition,
                            document == DOCUMENT_TEXT ? EXPOSITION_TEXT : EXPOSITION_OPENMETRICS,
                            out) == 0;
}

static bool compress(BodyCache *cache, const Buffer *plain, Buffer *out) {
    if (!cache->compressor)
        cache->compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (!cache->compressor)
        return false;
    size_t bound = libdeflate_gzip_compress_bound(cache->compressor, plain->length);
    char *room = buffer_reserve(out, bound);
    if (!room)
        return false;
    buffer_advance(
        out, libdeflate_gzip_compress(cache->compressor, plain->data, plain->length, room, bound));
    return out->length > 0;
}

static bool is_current(const Body *body) {
    return body && body->is_current;
}

Body *body_cache_get(BodyCache *cache, const HttpContent *content, Document document, bool gzip) {
    bool is_status = document >= DOCUMENT_STATUS_PAGE;
    const Snapshot *snapshot = content->snapshot(content->userdata, is_status);
    /* A failed reload changes the documents but not the snapshot. */
    uint64_t n_reloads = content->reloads->n_succeeded + content->reloads->n_failed;
    if (snapshot->generation != cache->generation || n_reloads != cache->n_reloads) {
        retire_bodies(cache, DOCUMENT_TEXT, document);
        cache->generation = snapshot->generation;
        cache->n_reloads = n_reloads;
        if (cache->on_outdated)
            cache->on_outdated(cache->userdata);
    }
    /* Those say how old their numbers are, and a round can take minutes. */
    unsigned age_seconds = (unsigned)fmax(snapshot->age_seconds, 0);
    if (is_status && age_seconds != cache->age_seconds) {
        retire_bodies(cache, DOCUMENT_STATUS_PAGE, document);
        cache->age_seconds = age_seconds;
        if (cache->on_outdated)
            cache->on_outdated(cache->userdata);
    }

    Body **plain = &cache->bodies[document][false], **packed = &cache->bodies[document][true];
    if (!is_current(*plain)) {
        if (!prepare(plain, cache->last_length[document]) ||
            !render(snapshot, content->reloads, document, &(*plain)->bytes))
            return NULL;
        (*plain)->is_current = true;
        cache->last_length[document] = (*plain)->bytes.length;
    }
    if (gzip && !is_current(*packed)) {
        if (!prepare(packed, 0) || !compress(cache, &(*plain)->bytes, &(*packed)->bytes))
            return NULL;
        (*packed)->is_current = true;
    }
    return gzip ? *packed : *plain;
}
