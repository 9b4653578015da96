/* The kernel: pure functions from bytes to bytes. _kernel.pyi says what each must give. */

#pragma once

#include "bytes.h"

typedef enum { DONE, GAVE_UP, NO_MEMORY } Outcome;

/* As in `Columns` of readers/html/cut.py. */
enum {
    TEXTS, TRAITS, FIRSTS, LASTS, PARENTS, STARTS, STOPS,
    TAG_NUMBERS, TAGS, NAME_NUMBERS, NAMES, COLUMNS
};

Outcome cut(Bytes markup, int32_t blocks, bool parts_links, int64_t room, Buffer out[COLUMNS]);
Outcome gate(Bytes html, Buffer *out);
Outcome word_ids(Bytes texts, Buffer *ids, Buffer *counts);
