/* layer_words.h - what a table of layers comes to, in sentences. */
#ifndef LAYER_WORDS_H
#define LAYER_WORDS_H
#include "analysis/layers/layers.h"

/* "36 layers of 257 µs", with the pass and the rounds if there are any. */
const char *block_words(const struct block_row *block, struct arena *arena);
/* The largest blocks, the slowest layers and what lies outside; NULL if there is no block. */
const char *layers_headline(const struct layer_table *table, struct arena *arena);
#endif
