/* highway_hash.h - the 64-bit HighwayHash under Riegeli's key. */
#ifndef HIGHWAY_HASH_H
#define HIGHWAY_HASH_H
#include <stddef.h>
#include <stdint.h>

uint64_t highway_hash(const uint8_t *bytes, size_t size);
#endif
