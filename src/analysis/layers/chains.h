/* chains.h - where a sequence may repeat. The places at which one op, or a few in a row, come again cut it into links.
 * A chain is a run of links of which each is much like the one before. All are found in linear time, and then sorted.
 */
#ifndef CHAINS_H
#define CHAINS_H
#include "analysis/layers/sequence.h"

struct chain {
    uint32_t first, end; /* the start of its first link and the end of its last */
    uint32_t links;
    const uint32_t *next; /* from the start of each link to that of the next */
    bool follows_scopes;  /* its links are the model's own numbered scopes */
};

struct chains {
    struct chain *items; /* those that follow scopes first; then the longest first */
    size_t count, capacity;
    uint32_t *grain; /* by op: the mean link of the finest chain that has it, or NONE */
};

static inline uint32_t chain_period(const struct chain *chain)
{
    return (chain->end - chain->first) / chain->links;
}

struct chains chains_find(const struct sequence *sequence, struct arena *arena);
#endif
