/* fuzz.h - what libFuzzer calls, and replay.c in its place. */
#ifndef FUZZ_H
#define FUZZ_H
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The one parser that reads no file. */
void fuzz_reply(const uint8_t *data, size_t size);

#endif
