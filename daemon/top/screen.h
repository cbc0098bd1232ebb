/* The full-screen view: curses, the keyboard and the timing of requests. */
#pragma once

#include "client.h"
#include "view.h"

/* Runs until the user quits or the terminal is gone. Returns 0 or a negative errno. */
int screen_run(View *view, Client *client, uint64_t interval_ns, bool is_utf8, Error *error);
