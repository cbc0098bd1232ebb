/* The setup that is to follow the one in force. Making it and freeing the old one are the slow
 * parts of a reload, so they run on a thread, and share nothing that changes with the caller's. */
#pragma once

#include <pthread.h>

#include "collector/options.h"
#include "collector/publish.h"

/* What is kept of a config. */
typedef struct Wanted {
    Settings settings;
    Resolution *resolution;
    Config *config; /* Only if the resolution rests on the topology, to make it again. */
    Arena arena;
} Wanted;

/* Returns the facts of the topology that @wanted rests on, and that differ on @host. */
unsigned wanted_stale_facts(const Wanted *wanted, const Host *host);

/* All that a reload replaces. */
typedef struct Edition {
    Wanted *wanted; /* NULL in one that borrows it. */
    Host *host;     /* NULL for a CPU elsewhere. */
    Setup *setup;
    Published published;
} Edition;

void edition_done(Edition *edition);

/* Set the first five fields, and leave the rest zero. */
typedef struct Successor {
    const CollectorOptions *options;
    Context *context;
    Context probing; /* A copy of that one. */
    const Edition *in_force;
    ReloadRequest request; /* Without a loader, it plans the same config for the host as it is. */

    int result;
    Error error;
    Edition edition;

    pthread_t thread;
    bool has_thread;
} Successor;

/* Makes the edition for @config, which may be NULL as the loader may. Sets the result. */
void successor_make(Successor *successor, const Config *config);

/* These two use a thread if the options allow it and the host gives one. */
void successor_start_making(Successor *successor);
/* Frees its edition, in which no group may be open. */
void successor_start_freeing(Successor *successor);
/* Until either has ended, the successor must be left alone. */
bool successor_is_busy(Successor *successor);
void successor_wait(Successor *successor);
