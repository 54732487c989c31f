/* plane_names.h - one plane's metadata and stats over all pieces. Each piece numbers its metadata anew, so what refers
 * to it is renumbered. */
#ifndef PLANE_NAMES_H
#define PLANE_NAMES_H
#include "base/intern.h"
#include "base/wire.h"
#include "base/wire_out.h"

struct merged_entry {
    uint64_t id;
    /* Of an event, its children. Of a stat, its description, and then the plane's own stat of that name. */
    struct wire_out more, value;
};

/* The metadata of events or of stats. */
struct numbering {
    struct intern keys; /* the fields that tell entries apart, in step with them */
    VEC(struct merged_entry) entries;
    struct idmap by_id, by_piece_id;
    uint64_t last_filled_id;
};

/* Starts zeroed. */
struct plane_names {
    struct numbering events, stats;
    struct wire_out message, stat;
};

/* Takes the names of a piece's plane. Those below are all false if the message is damaged. */
bool plane_names_add(struct plane_names *names, struct wire plane);

/* Appends an event of the last piece that was added, as a field of its line, and moves it in time. */
bool plane_names_put_event(struct plane_names *names, struct wire event, int64_t shift_ps, struct wire_out *line);

/* Appends the merged plane's metadata and stats. */
void plane_names_put(struct plane_names *names, struct wire_out *plane);
size_t plane_names_count(const struct plane_names *names);
void plane_names_free(struct plane_names *names);
#endif
