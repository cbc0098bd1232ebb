/* How the command `reload` learns the daemon's result. It queues SIGHUP with a value that asks for
 * an answer, and the daemon queues one back. Both must run as one user, as those of a unit do. */
#pragma once

#include <signal.h>

/* It is ignored by default, so it harms no process that has taken the asker's number. */
#define RELOAD_ANSWER_SIGNAL SIGURG

enum { RELOAD_WANTS_ANSWER = 0x706d75, RELOAD_SUCCEEDED, RELOAD_FAILED };
