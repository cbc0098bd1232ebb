/* Reads a tree of event files that has a mapfile at its top, or one folder or file in it. */
#pragma once

#include "catalog/sources/reader.h"

#define MAPFILE_NAME "mapfile.csv"

/* Reads what the mapfile at @mapfile_path selects for the CPU. */
int tree_read(Reader *reader, const char *mapfile_path);

/* Reads the folder @path by the mapfile above it. The folder of one model is read even if it is for
 * another CPU, with a warning. Returns 1, 0 if no mapfile knows the folder, or a negative errno. */
int tree_read_folder(Reader *reader, const char *path);

/* Returns false if the name @path shows that the file has nothing for @reader. */
bool tree_wants_file(const Reader *reader, const char *path);

/* Reads the JSON @text of the file at @path, with whatever a mapfile above it says of that file. */
int tree_read_file(Reader *reader, const Buffer *text, const char *path);
