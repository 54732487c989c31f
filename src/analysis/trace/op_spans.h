/* op_spans.h - the derived tracks that join neighbouring ops with the same module, scope, framework op or line. */
#ifndef OP_SPANS_H
#define OP_SPANS_H
#include "analysis/trace/track_id.h"
#include "model/host.h"

/* Gives events and labels to those of the tracks that are not NULL, in one walk. */
void derive_op_spans(const struct host *host, const struct track *base, struct track *const tracks[SHOWN_KINDS],
                     struct arena *arena);
#endif
