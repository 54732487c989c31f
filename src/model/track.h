/* track.h - a thread, a stream or a counter: lanes of events, and how they nest. Read-only once built.
 * B is inside A when it starts no earlier and ends no later; instants and async events enclose nothing. */
#ifndef TRACK_H
#define TRACK_H
#include "model/lane.h"
#include "model/records.h"

enum label_flag {
    LABEL_ASYNC = 1 << 0,        /* takes no part in nesting */
    LABEL_OPEN_ENDED = 1 << 1,   /* its end is unknown, so it is stored as an instant */
    LABEL_STEP_MARKER = 1 << 2,  /* it stands for a whole step */
    LABEL_REGION_START = 1 << 3, /* an instant that, with the next stop, brackets a thread pool's task */
    LABEL_REGION_STOP = 1 << 4,
    LABEL_EXECUTOR = 1 << 5,      /* takes its step from its own links, never from a region around it */
    LABEL_OP_END = 1 << 6,        /* its producer is an op, whose work went on until here */
    LABEL_MERGED = 1 << 7,        /* derived from several ops; its op is only the first of them */
    LABEL_LAUNCH = 1 << 8,        /* a host's call that puts work on a device */
    LABEL_EAGER = 1 << 9,         /* it, and the ops that it encloses or launches, ran one by one and not in a graph */
    LABEL_INPUT = 1 << 10,        /* the file itself calls it a stage of the input pipeline */
    LABEL_NAMED_MARKER = 1 << 11, /* a step marker by --step-pattern, or a server's; any such replace the others */
};

/* What a kind of event has in common. */
struct label {
    const char *name;
    const char *long_name;       /* NULL if the name is all there is */
    const char *outer_ops;       /* the ops around its op, outermost first and joined by "::"; or NULL */
    const char *step_name;       /* of a step marker */
    const char *step_title;      /* what a step that starts here is called, before its number; or NULL */
    const struct launch *launch; /* NULL unless it is a kernel */

    uint32_t op;      /* index into the host's ops, or NONE */
    uint32_t locator; /* the reader's own, for the arguments that these events share */
    uint32_t flags;
    enum direction copy;
};

enum tag_kind {
    TAG_PRODUCER, /* links to the consumers with the same type and value */
    TAG_CONSUMER,
    TAG_ROOT,       /* starts a step; type is its level, value the call that it belongs to */
    TAG_NOT_A_STEP, /* roots of this call are the input pipeline's own work */
    TAG_STEP_NUMBER,
    TAG_SCOPE_RANGE, /* tells one run of an op from the next */
    TAG_FLOPS,       /* what a kernel declares for this run */
    TAG_MODEL_FLOPS,
    TAG_BYTES,
    TAG_COPIED,   /* bytes; on a host's thread, type is 1 + the ordinal of the device */
    TAG_ITERATOR, /* the id of a tf.data iterator, and of its parent */
    TAG_ITERATOR_PARENT,
    TAG_ELEMENT,       /* joins the thread that produces an element to the one that consumes it */
    TAG_FUNCTION_CALL, /* type is the call's mode + CALL_MODES x its compiler; value, the tracings so far */
    TAG_AWAITS,        /* the link of the last launch that a call waits for, or makes a stream wait for; 0 for none */
    TAG_HOLDS,         /* the link of the first launch on that stream afterwards */
};

/* The type of a scope range, where the reader knows which kernel starts a run. */
enum { RUN_STARTS = 1, RUN_GOES_ON };

/* A kernel and its launch have one each, so they take 12 bytes and not 16. */
struct __attribute__((packed, aligned(4))) tag {
    uint64_t value;
    uint16_t type;
    uint8_t kind;
    bool last; /* of its event */
};

/* Runs that a file records only as a sum, with no start. */
struct aggregate {
    uint32_t label;
    int64_t runs, total_ps, self_ps;
};

/* In the order that they are shown. */
enum track_role { TRACK_STEPS, TRACK_MODULES, TRACK_OPS, TRACK_STREAM, TRACK_THREAD, TRACK_OTHER, TRACK_COUNTER };

/* So many are quicker to try one by one than to look up. */
enum { NEAR_LANES = 32 };

struct track {
    const char *name;
    uint32_t process;
    enum track_role role;
    bool runs_ops;  /* its ops count in the op table */
    bool leads_ops; /* of its process's tracks that run ops, the one to show first */
    bool repeats;   /* it sums up other tracks, which would count their time twice */
    bool derived;

    struct lane *lanes;
    uint32_t lane_count;
    uint32_t shown_lanes; /* one lane more may follow, of instants that would only clutter the timeline */
    size_t event_count;
    struct range span;

    const struct label *labels;
    size_t label_count;
    const struct tag *tags;
    uint32_t tag_kinds; /* a bit for each kind among them */
    size_t tag_count;
    const struct aggregate *aggregates;
    size_t aggregate_count;
    const int64_t *strays; /* starts of the events that are not in the lane right under their parent */
    size_t stray_count;
    const struct span_index *crowd; /* its shown events, by lane and place, if many overlap at once; else NULL */
    uint64_t file_offset;

    /* A counter has one lane of instants, with a value each. */
    const char *description; /* or NULL */
    const double *values, *block_highs;
    double lowest, highest;
};

struct event_ref {
    uint32_t lane, index;
};
#define NO_EVENT ((struct event_ref){NONE, NONE})

static inline int64_t track_start(const struct track *track, struct event_ref ref)
{
    return lane_start(&track->lanes[ref.lane], ref.index);
}

static inline uint32_t track_label_id(const struct track *track, struct event_ref ref)
{
    return lane_label(&track->lanes[ref.lane], ref.index);
}

static inline uint32_t track_locator(const struct track *track, struct event_ref ref)
{
    return lane_locator(&track->lanes[ref.lane], ref.index);
}

static inline const struct label *track_label(const struct track *track, struct event_ref ref)
{
    return &track->labels[track_label_id(track, ref)];
}

static inline bool track_is_async(const struct track *track, struct event_ref ref)
{
    return track_label(track, ref)->flags & LABEL_ASYNC;
}

/* Whether the file may have any: its own, or those that its label shares. */
static inline bool track_has_arguments(const struct track *track, struct event_ref ref)
{
    return track_locator(track, ref) != NONE ||
           (track->role != TRACK_COUNTER && track_label(track, ref)->locator != NONE);
}

static inline struct range track_span(const struct track *track, struct event_ref ref)
{
    return lane_span(&track->lanes[ref.lane], ref.index);
}

static inline int64_t track_column(const struct track *track, struct event_ref ref, enum column_id column)
{
    return packed_get(track->lanes[ref.lane].columns[column], ref.index);
}

/* for (tag = track_tags(...); tag; tag = tag_next(tag)) */
static inline const struct tag *track_tags(const struct track *track, struct event_ref ref)
{
    int64_t first = track_column(track, ref, COLUMN_TAGS);

    return first ? &track->tags[first - 1] : NULL;
}

static inline const struct tag *tag_next(const struct tag *tag)
{
    return tag->last ? NULL : tag + 1;
}

/* Moves on to the first event of its lane that has tags; false if none is left. */
static inline bool track_next_tagged(const struct track *track, struct event_ref *ref)
{
    const struct lane *lane = &track->lanes[ref->lane];

    ref->index = packed_next_set(lane->columns[COLUMN_TAGS], ref->index, lane->count);
    return ref->index < lane->count;
}

/* Its ops are timed by the device's own clock, and last longer or shorter there than on the timeline. */
static inline bool track_has_two_clocks(const struct track *track)
{
    for (uint32_t lane = 0; lane < track->lane_count; lane++)
        if (track->lanes[lane].columns[COLUMN_DEVICE_STRETCH].blocks)
            return true;
    return false;
}

static inline bool track_has_tag(const struct track *track, enum tag_kind kind)
{
    return track->tag_kinds >> kind & 1;
}

static inline const struct tag *track_find_tag(const struct track *track, struct event_ref ref, enum tag_kind kind)
{
    const struct tag *tag = track_has_tag(track, kind) ? track_tags(track, ref) : NULL;

    while (tag && tag->kind != kind)
        tag = tag_next(tag);
    return tag;
}

/* Both give NO_EVENT if there is none. */
struct event_ref track_parent(const struct track *track, struct event_ref ref);
struct event_ref track_first_child(const struct track *track, struct event_ref ref);
uint32_t track_depth(const struct track *track, struct event_ref ref);

/* A counter holds its value until the next sample. NAN before the first. */
void counter_build_index(struct track *counter, struct arena *arena);
double counter_highest(const struct track *counter, struct range within);
#endif
