/* kineto_waits.h - what PyTorch's sync records say that a call waits for. */
#ifndef KINETO_WAITS_H
#define KINETO_WAITS_H
#include "load/chrome/chrome.h"

/* Links of launches, as in TAG_AWAITS and TAG_HOLDS. */
struct kineto_wait {
    uint64_t awaits, holds;
};

struct kineto_waits {
    struct idmap by_link; /* of the call */
    VEC(struct kineto_wait) all;
};

struct kineto_waits kineto_find_waits(struct trace *trace);
void kineto_tag_wait(const struct kineto_waits *waits, uint64_t link, uint16_t link_type, struct track_builder *events,
                     struct raw_event *raw);
void kineto_waits_free(struct kineto_waits *waits);
#endif
