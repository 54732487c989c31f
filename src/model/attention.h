/* attention.h - the work of fused attention, whichever framework calls it. A size that is unknown is NAN. */
#ifndef ATTENTION_H
#define ATTENTION_H
#include <stdbool.h>

struct attention {
    double batch, heads, queries, keys, key_width, value_width;
    double left, right; /* how far a query sees from its own place; INFINITY for no limit. Causal has 0 on the right */
    bool ends_align;    /* the last query's place is the last key; else the first query's is the first key */
    bool is_backward;
};

/* Two matmuls forward and five backward, over the pairs of a query and a key that the mask leaves. */
double attention_flops(const struct attention *is);
/* How many keys of a sequence any query sees. */
double attention_keys_seen(const struct attention *is);
#endif
