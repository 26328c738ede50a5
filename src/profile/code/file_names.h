/* Names source files by as little of their paths as tells them apart: "parser.c", but "lexer/mod.rs" beside
 * "parser/mod.rs". */
#pragma once

#include "profile/code/code_table.h"

/* Gives the frames of finished tables their `file_name` and `place`. A name stands for one file in each
 * table, and the tables agree, also where they have the same sources in different folders. No other thread
 * may be reading them. */
void code_tables_name_files(struct code_table *const *tables, size_t count);
