#include "load/xplane/xspace.h"

#include <errno.h>
#include <stdlib.h>

#include "base/units.h"

struct xspace_plane *xspace_plane(struct xspace *space, const char *name)
{
    uint32_t index = intern_add(&space->names, name, strlen(name));

    if (index == space->planes.count) {
        vec_push(&space->planes, arena_new(&space->arena, struct xspace_plane, 1));
        space->planes.items[index]->name = space->names.all.items[index].bytes;
    }
    return space->planes.items[index];
}

uint64_t xspace_stat_id(struct xspace_plane *plane, const char *name)
{
    return intern_add(&plane->stat_names, name, strlen(name)) + 1;
}

struct xspace_line *xspace_line(struct xspace *space, struct xspace_plane *plane, int64_t id, const char *name)
{
    if (idmap_get(&plane->line_by_id, (uint64_t)id) == NONE) {
        idmap_put(&plane->line_by_id, (uint64_t)id, (uint32_t)plane->lines.count);
        vec_push(&plane->lines, (struct xspace_line){id, arena_text(&space->arena, name, strlen(name)), {0}});
    }
    return &plane->lines.items[idmap_get(&plane->line_by_id, (uint64_t)id)];
}

static void put_value(struct wire_out *stat, const char *text)
{
    const char *digits = text + (*text == '-');
    /* A number's text would not come back the same with a leading zero. */
    bool is_number = *digits >= '0' && *digits <= '9' && (*digits != '0' || !digits[1] || digits[1] == '.');
    char *end;

    errno = 0;

    uint64_t integer = *text == '-' ? (uint64_t)strtoll(text, &end, 10) : strtoull(text, &end, 10);

    if (is_number && !*end && !errno) {
        wire_put_integer(stat, *text == '-' ? 4 : 3, integer);
        return;
    }

    double real = strtod(text, &end);

    if (is_number && !*end && strpbrk(text, ".-+") && isfinite(real))
        wire_put_real(stat, 2, real);
    else
        wire_put_text(stat, 5, text);
}

static void put_stats(struct xspace *space, struct xspace_plane *plane, unsigned field, struct stat_list stats)
{
    for (size_t i = 0; i < stats.count; i++) {
        wire_put_integer(&space->stat, 1, xspace_stat_id(plane, stats.items[i].name));
        put_value(&space->stat, stats.items[i].value);
        wire_put_message(&space->event, field, &space->stat);
    }
    if (stats.packed_name) {
        wire_put_integer(&space->stat, 1, xspace_stat_id(plane, stats.packed_name));
        wire_put_bytes(&space->stat, 6, stats.packed->items, stats.packed->count);
        wire_put_message(&space->event, field, &space->stat);
    }
}

void xspace_describe(struct xspace *space, struct xspace_plane *plane, struct stat_list stats)
{
    put_stats(space, plane, 6, stats);
    wire_put_raw(&plane->stats, space->event.items, space->event.count);
    space->event.count = 0;
}

uint64_t xspace_find(struct xspace_plane *plane, uint64_t key)
{
    return (uint32_t)(intern_find(&plane->event_keys, &key, sizeof key) + 1);
}

uint64_t xspace_declare(struct xspace *space, struct xspace_plane *plane, uint64_t key, const char *name,
                        const char *display_name, struct stat_list stats)
{
    uint64_t id = intern_add(&plane->event_keys, &key, sizeof key) + 1;

    wire_put_integer(&space->event, 1, id);
    wire_put_text(&space->event, 2, name);
    wire_put_text(&space->event, 4, display_name);
    put_stats(space, plane, 5, stats);
    wire_put_integer(&space->stat, 1, id);
    wire_put_message(&space->stat, 2, &space->event);
    wire_put_message(&plane->metadata, 4, &space->stat);
    return id;
}

void xspace_event(struct xspace *space, struct xspace_plane *plane, struct xspace_line *line, uint64_t metadata,
                  struct range span, struct stat_list stats)
{
    wire_put_integer(&space->event, 1, metadata);
    wire_put_integer(&space->event, 2, (uint64_t)span.from_ps);
    wire_put_integer(&space->event, 3, (uint64_t)(span.until_ps - span.from_ps));
    put_stats(space, plane, 4, stats);
    wire_put_message(&line->events, 4, &space->event);
}

static void put_plane(struct xspace *space, struct xspace_plane *plane, struct wire_out *out)
{
    wire_put_text(out, 2, plane->name);
    for (struct xspace_line *line = plane->lines.items; line && line < plane->lines.items + plane->lines.count;
         line++) {
        wire_put_integer(&line->events, 1, (uint64_t)line->id);
        wire_put_text(&line->events, 2, line->name);
        wire_put_message(out, 3, &line->events);
        free(line->events.items);
    }
    wire_put_raw(out, plane->metadata.items, plane->metadata.count);
    wire_put_raw(out, plane->stats.items, plane->stats.count);
    free(plane->stats.items);
    for (size_t i = 0; i < plane->stat_names.all.count; i++) {
        wire_put_integer(&space->stat, 1, i + 1);
        wire_put_text(&space->stat, 2, plane->stat_names.all.items[i].bytes);
        wire_put_integer(&space->event, 1, i + 1);
        wire_put_message(&space->event, 2, &space->stat);
        wire_put_message(out, 5, &space->event);
    }
    free(plane->lines.items);
    free(plane->metadata.items);
    idmap_free(&plane->line_by_id);
    intern_free(&plane->stat_names);
    intern_free(&plane->event_keys);
}

struct wire_out xspace_finish(struct xspace *space)
{
    struct wire_out out = {0}, plane = {0};

    for (size_t i = 0; i < space->planes.count; i++) {
        put_plane(space, space->planes.items[i], &plane);
        wire_put_message(&out, 1, &plane);
    }
    free(plane.items);
    free(space->planes.items);
    free(space->event.items);
    free(space->stat.items);
    intern_free(&space->names);
    arena_free(&space->arena);
    return out;
}
