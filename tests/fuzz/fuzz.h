/* fuzz.h - what libFuzzer calls, and replay.c in its place. */
#ifndef FUZZ_H
#define FUZZ_H
#include <stddef.h>
#include <stdint.h>

#include "base/idmap.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The one parser that reads no file. */
void fuzz_reply(const uint8_t *data, size_t size);
/* Packs the data, and aborts unless that reads like the data itself. Writes to the path. */
void fuzz_stream(const uint8_t *data, size_t size, const char *path);

/* The choices follow from the input, so that a fault comes again. */
static inline uint64_t pick(uint64_t *dice, uint64_t choices)
{
    *dice = hash_mix(*dice, 1);
    return *dice % choices;
}

/* Dated long ago, since the loader waits for a file that is damaged and fresh: it may still be growing. */
void write_input(const char *path, const void *data, size_t size);

#endif
