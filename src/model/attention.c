#include "model/attention.h"

#include <math.h>

/* The sum of min(x, most) for x from 1 to last. */
static double capped_sum(double last, double most)
{
    double rising = fmin(fmax(last, 0), most);

    return rising * (rising + 1) / 2 + fmax(last - most, 0) * most;
}

/* The pairs in which the key's index is at most the query's plus the lead. */
static double pairs_up_to(const struct attention *is, double lead)
{
    lead = fmin(fmax(lead, -is->queries), is->keys);
    return capped_sum(is->queries + lead, is->keys) - capped_sum(lead, is->keys);
}

static double first_place(const struct attention *is)
{
    return is->ends_align ? is->keys - is->queries : 0;
}

double attention_flops(const struct attention *is)
{
    double pairs = pairs_up_to(is, first_place(is) + is->right) - pairs_up_to(is, first_place(is) - is->left - 1);

    if (isnan(is->queries + is->keys + is->left + is->right))
        return NAN;
    return 2 * is->batch * is->heads * pairs *
           (is->is_backward ? 3 * is->key_width + 2 * is->value_width : is->key_width + is->value_width);
}

double attention_keys_seen(const struct attention *is)
{
    return fmin(first_place(is) + is->queries + is->right, is->keys) - fmax(first_place(is) - is->left, 0);
}
