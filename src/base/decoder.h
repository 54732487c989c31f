/* decoder.h - a file's or a pipe's bytes from start to end, unpacked if they are gzip or zstd. */
#ifndef DECODER_H
#define DECODER_H
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct decoder;

/* Reads from where the descriptor stands, and never closes it. */
struct decoder *decoder_new(int fd);
void decoder_free(struct decoder *decoder);

/* Gives all the bytes that there is room for, unless they end first. Those before any damage are counted too. */
bool decoder_read(struct decoder *decoder, void *out, size_t room, size_t *size, struct error *err);

/* Whether the input ended inside a gzip member or a zstd frame. */
bool decoder_is_cut_off(const struct decoder *decoder);
/* After damage: how many of the bytes given can be trusted. They are those of the members and frames that ended well,
 * or those before a tail of zeros: other damage may show only far beyond its place. 0 after any other failure. */
uint64_t decoder_sound_size(const struct decoder *decoder);
/* How many bytes of the input have been used. */
uint64_t decoder_taken(const struct decoder *decoder);

bool is_compressed(int fd);
/* The length of a file's name without a suffix such as ".gz". */
size_t length_less_compression(const char *name);
#endif
