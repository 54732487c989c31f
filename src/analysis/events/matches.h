/* matches.h - the events of some tracks that the scope's filter and a search let through, over the whole capture. */
#ifndef MATCHES_H
#define MATCHES_H
#include "analysis/trace/derived.h"
#include "analysis/trace/request.h"

struct run_track {
    uint32_t host; /* index into the run's hosts */
    struct track_id id;
};

/* A bit for each event of a lane, in words of 64, with the number of matches before each word. */
struct lane_matches {
    uint64_t *bits;
    uint32_t *before;
    uint32_t words, count;
    struct lane only; /* those events as a lane of their own, if asked for */
};

struct track_matches {
    struct run_track at;
    const struct track *track;
    struct lane_matches *lanes; /* NULL for a track that the filter names, and so shows whole */
    size_t count;
};

struct matches {
    struct track_matches *tracks; /* those with any */
    size_t track_count, count;
    struct idmap by_track;
};

struct search {
    char pattern[PATTERN_SIZE];
    char program[PATTERN_SIZE]; /* if set, only runs of this program's ops match */
    uint32_t ops_only;
};

/* With a search, lists what both it and the filter match. Without, makes lanes of what the filter matches. */
const struct matches *matches_compute(struct request *request, const struct search *search,
                                      const struct run_track *tracks, size_t count, struct error *err);
const struct track_matches *matches_in(const struct matches *matches, const struct track *track);

/* How many of them come before this event of the lane. */
uint32_t matches_before(const struct lane_matches *matches, uint32_t index);

/* The index in the lane of the match with this many before it. */
uint32_t matches_event(const struct lane_matches *matches, uint32_t match);
#endif
