/* The running daemon: its collector and its endpoint, kept in line with the config and with
 * systemd. */
#pragma once

#include <systemd/sd-event.h>

#include "arguments.h"

typedef struct Service Service;

/* Borrows both. The errors are those that command_fail() expects. */
int service_new(sd_event *loop, const Arguments *arguments, Service **ret, Error *error);
Service *service_free(Service *service);
DEFINE_CLEANUP(Service, service_free);

/* Starts to apply all of the config file or none of it, after any reload that is under way. In the
 * end it logs which, and answers the process @asker unless that is 0. */
void service_reload(Service *service, pid_t asker);
void service_set_paused(Service *service, bool paused);
/* Answers a pause and a resume whose order is unknown. Only in the order that ends in the present
 * state does each of them change something, so that state stays, with a warning. */
void service_keep_pause_state(const Service *service);
