/* What each key does to the view. */
#pragma once

#include "view.h"

/* Takes a key as getch() gives it. Returns false if the user quits. */
bool keys_apply(View *view, int key);
