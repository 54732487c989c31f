/* iterator_calls.h - a host's calls of tf.data iterators, each tied to the call that it served, on any thread. */
#ifndef ITERATOR_CALLS_H
#define ITERATOR_CALLS_H
#include "model/host.h"

struct iterator_call {
    const struct track *track;
    struct event_ref ref;
    struct range span;
    uint64_t iterator, parent_iterator;
    uint32_t parent, root; /* NONE for work done ahead that nothing consumed */
    int64_t self_ps;
    bool blocks; /* its root waited for it */
};

struct iterator_calls {
    VEC(struct iterator_call) all;
};

/* Built when first asked for, so call this from a job. */
const struct iterator_calls *host_iterator_calls(const struct host *host);

/* The file shows "Iterator::Map" for "Iterator::Root::Batch::Map"; this is the second. */
static inline const char *iterator_name(const struct iterator_call *call)
{
    const struct label *label = track_label(call->track, call->ref);

    return label->long_name ? label->long_name : label->name;
}

#endif
