/* xspace.h - writes an XSpace in memory. Starts zeroed. A stat's value is given as text, and stored as the first of
 * integer, real and text that it is exactly. */
#ifndef XSPACE_H
#define XSPACE_H
#include "base/wire_out.h"
#include "model/host.h"

struct xspace_line {
    int64_t id;
    const char *name;
    struct wire_out events;
};

struct xspace_plane {
    const char *name;
    struct intern stat_names, event_keys;
    struct wire_out metadata, stats;
    struct idmap line_by_id;
    VEC(struct xspace_line) lines;
};

struct xspace {
    VEC(struct xspace_plane *) planes;
    struct intern names; /* of the planes, in step with them */
    struct arena arena;
    struct wire_out event, stat;
};

struct stat_list {
    const struct argument *items;
    size_t count;
    const char *packed_name; /* of one more, whose value is bytes; or NULL */
    const struct wire_out *packed;
};

struct xspace_plane *xspace_plane(struct xspace *space, const char *name);
uint64_t xspace_stat_id(struct xspace_plane *plane, const char *name);
void xspace_describe(struct xspace *space, struct xspace_plane *plane, struct stat_list stats);
/* Valid until the plane gets another line. */
struct xspace_line *xspace_line(struct xspace *space, struct xspace_plane *plane, int64_t id, const char *name);

/* The key tells kinds of event apart. Returns 0 if it is new; xspace_declare() then gives it its id. */
uint64_t xspace_find(struct xspace_plane *plane, uint64_t key);
uint64_t xspace_declare(struct xspace *space, struct xspace_plane *plane, uint64_t key, const char *name,
                        const char *display_name, struct stat_list stats);
void xspace_event(struct xspace *space, struct xspace_plane *plane, struct xspace_line *line, uint64_t metadata,
                  struct range span, struct stat_list stats);

/* Frees the space. The caller frees the result's items. */
struct wire_out xspace_finish(struct xspace *space);

#endif
