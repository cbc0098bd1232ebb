/* Puts the parts together: a screen of a given height, or everything at once. */
#pragma once

#include "view.h"

/* Draws the view's page in at most @height lines, and scrolls the view so that its cursor shows. */
void pages_draw_screen(Canvas *canvas, View *view, int height, uint64_t now_ns);
/* The view has a document. With @is_for_pipe, the table is as wide as its names need. */
void pages_draw_all(Canvas *canvas, const View *view, bool is_for_pipe);
