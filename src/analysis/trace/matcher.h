/* matcher.h - a search or filter pattern. It matches names, unless it starts with a field: "category:fusion". */
#ifndef MATCHER_H
#define MATCHER_H
#include "base/filter.h"
#include "model/host.h"

enum field {
    FIELD_NAME,
    FIELD_SHAPE,
    FIELD_CATEGORY,
    FIELD_PROVENANCE,
    FIELD_SOURCE,
    FIELD_CLASS,
    FIELD_ARGUMENT,
    FIELD_COUNT
};

struct matcher {
    enum field field;
    struct filter filter;
};

bool matcher_compile(struct matcher *matcher, const char *pattern, struct error *err);
/* Whatever the field: the name, or its short form. */
bool matcher_name(struct matcher *matcher, const char *name);
bool matcher_op(struct matcher *matcher, const struct op *op);
/* By its own name or class, or by its op, which may be NULL. */
bool matcher_kernel(struct matcher *matcher, const char *name, const struct op *op);

/* Which events of a track a matcher, and perhaps a program filter, lets through. */
struct sieve {
    const struct host *host;
    const struct label *labels;
    const bool *label_passes; /* NULL if all do */
    struct filter *arguments; /* set if each event's arguments have to be read as well */
    bool is_on_stream;
};

/* Keeps its answers while the tracks that it is set to share their labels. Starts zeroed. programs may be NULL. */
void sieve_set(struct sieve *sieve, const struct host *host, const struct track *track, struct matcher *matcher,
               struct filter *programs, struct arena *arena);
bool sieve_passes_arguments(const struct sieve *sieve, const struct track *track, struct event_ref ref);

static inline bool sieve_passes(const struct sieve *sieve, const struct track *track, struct event_ref ref)
{
    return (!sieve->label_passes || sieve->label_passes[track_label_id(track, ref)]) &&
           (!sieve->arguments || sieve_passes_arguments(sieve, track, ref));
}
#endif
