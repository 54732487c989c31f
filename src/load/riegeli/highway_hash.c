#include "load/riegeli/highway_hash.h"

#include "base/wire.h"

enum { LANES = 4, PACKET = 8 * LANES };

struct state {
    uint64_t v0[LANES], v1[LANES], mul0[LANES], mul1[LANES];
};

static uint64_t swap_halves(uint64_t word)
{
    return word << 32 | word >> 32;
}

static uint64_t rotate_halves(uint64_t word, size_t bits)
{
    uint32_t low = (uint32_t)word, high = (uint32_t)(word >> 32);

    return (uint64_t)(high << bits | high >> (32 - bits)) << 32 | (low << bits | low >> (32 - bits));
}

/* Each pair of lanes adds the 16 bytes of the other's pair, shuffled. */
static void add_shuffled(uint64_t *to, const uint64_t *from)
{
    static const uint8_t order[] = {3, 12, 2, 5, 14, 1, 15, 0, 11, 4, 10, 13, 9, 6, 8, 7};

    for (size_t pair = 0; pair < LANES; pair += 2)
#pragma GCC unroll 16
        for (size_t i = 0; i < sizeof order; i++)
            to[pair + i / 8] += (from[pair + order[i] / 8] >> order[i] % 8 * 8 & 255) << i % 8 * 8;
}

static void add_words(struct state *state, const uint64_t *words)
{
    for (size_t i = 0; i < LANES; i++) {
        state->v1[i] += state->mul0[i] + words[i];
        state->mul0[i] ^= (uint32_t)state->v1[i] * (state->v0[i] >> 32);
        state->v0[i] += state->mul1[i];
        state->mul1[i] ^= (uint32_t)state->v0[i] * (state->v1[i] >> 32);
    }
    add_shuffled(state->v0, state->v1);
    add_shuffled(state->v1, state->v0);
}

static void add_packet(struct state *state, const uint8_t *at)
{
    add_words(state, (const uint64_t[]){wire_word(at), wire_word(at + 8), wire_word(at + 16), wire_word(at + 24)});
}

static void add_remainder(struct state *state, const uint8_t *bytes, size_t size)
{
    uint8_t packet[PACKET] = {0};
    size_t odd = size % 4;

    for (size_t i = 0; i < LANES; i++) {
        state->v0[i] += (uint64_t)size << 32 | size;
        state->v1[i] = rotate_halves(state->v1[i], size);
    }
    memcpy(packet, bytes, size - odd);
    if (size >= PACKET / 2) {
        memcpy(packet + PACKET - 4, bytes + size - 4, 4);
    } else if (odd) {
        packet[PACKET / 2] = bytes[size - odd];
        packet[PACKET / 2 + 1] = bytes[size - odd + odd / 2];
        packet[PACKET / 2 + 2] = bytes[size - 1];
    }
    add_packet(state, packet);
}

uint64_t highway_hash(const uint8_t *bytes, size_t size)
{
    static const uint8_t key[] = "Riegeli/records\nRiegeli/records\n";
    struct state state = {
        .mul0 = {0xdbe6d5d5fe4cce2f, 0xa4093822299f31d0, 0x13198a2e03707344, 0x243f6a8885a308d3},
        .mul1 = {0x3bd39e10cb0ef593, 0xc0acf169b5f18a8c, 0xbe5466cf34e90c6c, 0x452821e638d01377},
    };

    for (size_t i = 0; i < LANES; i++) {
        state.v0[i] = state.mul0[i] ^ wire_word(key + 8 * i);
        state.v1[i] = state.mul1[i] ^ swap_halves(wire_word(key + 8 * i));
    }
    for (; size >= PACKET; size -= PACKET, bytes += PACKET)
        add_packet(&state, bytes);
    if (size)
        add_remainder(&state, bytes, size);
    for (int round = 0; round < 4; round++)
        add_words(&state, (const uint64_t[]){swap_halves(state.v0[2]), swap_halves(state.v0[3]),
                                             swap_halves(state.v0[0]), swap_halves(state.v0[1])});
    return state.v0[0] + state.v1[0] + state.mul0[0] + state.mul1[0];
}
