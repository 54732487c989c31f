/* A message starts with its size, and a line's is known only after the last piece. So events are first stored as they
 * come, and then copied into place. */
#include "load/riegeli/pieces.h"

#include <stdlib.h>

#include "base/limits.h"
#include "load/riegeli/plane_names.h"

enum { COPY_AT_ONCE = 256 << 10 };

struct merged_line {
    struct wire_out fields; /* all but its events and their time base */
    int64_t timestamp_ns;
    VEC(struct extent) events;
    uint64_t event_bytes;
};

struct merged_plane {
    struct wire_out fields; /* its id and name */
    struct plane_names names;
    struct intern line_keys; /* in step with the lines */
    VEC(struct merged_line) lines;
};

struct pieces {
    struct progress *progress;
    struct source events;
    struct wire_out waiting;  /* bytes on their way to a source */
    struct intern plane_keys; /* in step with the planes */
    VEC(struct merged_plane) planes;
    struct intern notes; /* errors, warnings and hosts' names, as whole fields */
    size_t line_count, name_count;
};

static bool fail_damaged(struct error *err)
{
    return error_set(err, ERROR_IO, "a Riegeli file whose records are not profiles (XSpaces)");
}

struct pieces *pieces_new(struct progress *progress, struct error *err)
{
    struct pieces *pieces = xcalloc(1, sizeof *pieces);

    pieces->progress = progress;
    if (source_start_made(&pieces->events, err))
        return pieces;
    pieces_free(pieces);
    return NULL;
}

static bool flush(struct pieces *pieces, struct source *to, struct error *err)
{
    size_t size = pieces->waiting.count;

    pieces->waiting.count = 0;
    if (is_cancelled(pieces->progress))
        return error_set(err, ERROR_IO, "cancelled");
    return source_append(to, pieces->waiting.items, size, err);
}

/* Tells a plane by its name, and a line by its id and name. Lines with one id become one track later in any case. */
static uint32_t index_by_key(struct intern *keys, struct wire message, bool has_id)
{
    struct wire_field field, name = {0};
    struct wire_out key = {0};
    uint64_t id = 0;

    while (wire_next(&message, &field)) {
        id = has_id && field.tag == TAG(1, VARINT) ? field.value : id;
        name = field.tag == TAG(2, BYTES) ? field : name;
    }
    wire_put_varint(&key, id);
    wire_put_raw(&key, name.bytes, name.value);

    uint32_t index = intern_add(keys, key.items, key.count);

    free(key.items);
    return index;
}

/* Both a plane and a line have their id and name first. Only a line has those to display. */
static struct wire_out naming_fields(struct wire message)
{
    struct wire_out out = {0};
    struct wire_field field;

    for (const uint8_t *start = message.at; wire_next(&message, &field); start = message.at)
        if (field.tag == TAG(1, VARINT) || field.tag == TAG(2, BYTES) || field.tag == TAG(10, VARINT) ||
            field.tag == TAG(11, BYTES))
            wire_put_raw(&out, start, (size_t)(message.at - start));
    return out;
}

static int64_t timestamp_of(struct wire line)
{
    int64_t ns = 0;

    for (struct wire_field field; wire_next(&line, &field);)
        ns = field.tag == TAG(3, VARINT) ? (int64_t)field.value : ns;
    return ns;
}

static int64_t ps_between(int64_t from_ns, int64_t to_ns)
{
    __int128 ps = 1000 * ((__int128)to_ns - from_ns);

    return (int64_t)CLAMP(ps, INT64_MIN / 2, INT64_MAX / 2);
}

static bool add_line(struct pieces *pieces, struct merged_plane *plane, struct wire line, struct error *err)
{
    uint32_t index = index_by_key(&plane->line_keys, line, true);

    if (index == plane->lines.count) {
        vec_push(&plane->lines, (struct merged_line){.fields = naming_fields(line)});
        if (!limit_check(LIMIT_TRACKS, ++pieces->line_count, err))
            return false;
    }

    struct merged_line *merged = &plane->lines.items[index];
    struct extent events = {.offset = pieces->events.size + pieces->waiting.count};
    int64_t timestamp_ns = timestamp_of(line);

    /* A line with no events may have no time either. */
    if (!merged->event_bytes)
        merged->timestamp_ns = timestamp_ns;

    int64_t shift_ps = ps_between(merged->timestamp_ns, timestamp_ns);

    for (struct wire_field field; !line.bad && wire_next(&line, &field);) {
        if (field.tag == TAG(4, BYTES))
            line.bad = !plane_names_put_event(&plane->names, wire_inside(&field), shift_ps, &pieces->waiting);
        if (pieces->waiting.count >= COPY_AT_ONCE && !flush(pieces, &pieces->events, err))
            return false;
    }
    events.size = pieces->events.size + pieces->waiting.count - events.offset;
    merged->event_bytes += events.size;
    if (events.size)
        vec_push(&merged->events, events);
    return !line.bad || fail_damaged(err);
}

static bool add_plane(struct pieces *pieces, struct wire plane, struct error *err)
{
    uint32_t index = index_by_key(&pieces->plane_keys, plane, false);

    if (index == pieces->planes.count)
        vec_push(&pieces->planes, (struct merged_plane){.fields = naming_fields(plane)});

    struct merged_plane *merged = &pieces->planes.items[index];
    size_t known_names = plane_names_count(&merged->names);
    bool is_sound = plane_names_add(&merged->names, plane);

    pieces->name_count += plane_names_count(&merged->names) - known_names;
    if (!limit_check(LIMIT_TRACKS, pieces->planes.count, err) || !limit_check(LIMIT_NAMES, pieces->name_count, err))
        return false;
    if (!is_sound)
        return fail_damaged(err);
    for (struct wire_field field; wire_next(&plane, &field);)
        if (field.tag == TAG(3, BYTES) && !add_line(pieces, merged, wire_inside(&field), err))
            return false;
    return true;
}

bool pieces_add(struct pieces *pieces, struct wire xspace, struct error *err)
{
    struct wire_field field;

    for (const uint8_t *start = xspace.at; wire_next(&xspace, &field); start = xspace.at) {
        if (field.tag == TAG(1, BYTES) && !add_plane(pieces, wire_inside(&field), err))
            return false;
        if (field.tag == TAG(2, BYTES) || field.tag == TAG(3, BYTES) || field.tag == TAG(4, BYTES))
            intern_add(&pieces->notes, start, (size_t)(xspace.at - start));
        if (!limit_check(LIMIT_NAMES, pieces->notes.all.count, err))
            return false;
    }
    return !xspace.bad || fail_damaged(err);
}

/* Puts the start of a message before its first fields. So many bytes are yet to follow them. */
static void put_head(struct wire_out *out, unsigned number, const struct wire_out *fields, uint64_t more)
{
    wire_put_varint(out, TAG(number, BYTES));
    wire_put_varint(out, fields->count + more);
    wire_put_raw(out, fields->items, fields->count);
}

static bool copy_events(struct pieces *pieces, struct extent events, struct source *to, struct error *err)
{
    struct wire_out *waiting = &pieces->waiting;

    for (size_t size; events.size; events.offset += size, events.size -= size) {
        size = MIN(events.size, COPY_AT_ONCE);
        vec_reserve(waiting, size);
        if (!source_read(&pieces->events, events.offset, waiting->items + waiting->count, size))
            return error_set(err, ERROR_IO, "its events cannot be read back");
        waiting->count += size;
        if (waiting->count >= COPY_AT_ONCE && !flush(pieces, to, err))
            return false;
    }
    return true;
}

static bool write_plane(struct pieces *pieces, struct merged_plane *plane, struct source *to, struct error *err)
{
    uint64_t line_bytes = 0;

    for (size_t i = 0; i < plane->lines.count; i++) {
        struct merged_line *line = &plane->lines.items[i];
        struct wire_out head = {0};

        wire_put_integer(&line->fields, 3, (uint64_t)line->timestamp_ns);
        put_head(&head, 3, &line->fields, line->event_bytes);
        free(line->fields.items);
        line->fields = head;
        line_bytes += head.count + line->event_bytes;
    }
    plane_names_put(&plane->names, &plane->fields);
    put_head(&pieces->waiting, 1, &plane->fields, line_bytes);
    for (size_t i = 0; i < plane->lines.count; i++) {
        const struct merged_line *line = &plane->lines.items[i];

        wire_put_raw(&pieces->waiting, line->fields.items, line->fields.count);
        for (size_t part = 0; part < line->events.count; part++)
            if (!copy_events(pieces, line->events.items[part], to, err))
                return false;
    }
    return true;
}

bool pieces_write(struct pieces *pieces, struct source *xspace, struct error *err)
{
    bool ok =
        source_start_made(xspace, err) && flush(pieces, &pieces->events, err) && source_finish(&pieces->events, err);

    for (size_t i = 0; ok && i < pieces->planes.count; i++)
        ok = write_plane(pieces, &pieces->planes.items[i], xspace, err);
    for (size_t i = 0; i < pieces->notes.all.count; i++)
        wire_put_raw(&pieces->waiting, pieces->notes.all.items[i].bytes, pieces->notes.all.items[i].length);
    return ok && flush(pieces, xspace, err) && source_finish(xspace, err);
}

static void plane_free(struct merged_plane *plane)
{
    for (size_t i = 0; i < plane->lines.count; i++) {
        free(plane->lines.items[i].fields.items);
        free(plane->lines.items[i].events.items);
    }
    free(plane->lines.items);
    free(plane->fields.items);
    intern_free(&plane->line_keys);
    plane_names_free(&plane->names);
}

void pieces_free(struct pieces *pieces)
{
    for (size_t i = 0; i < pieces->planes.count; i++)
        plane_free(&pieces->planes.items[i]);
    free(pieces->planes.items);
    free(pieces->waiting.items);
    intern_free(&pieces->plane_keys);
    intern_free(&pieces->notes);
    source_close(&pieces->events);
    free(pieces);
}
