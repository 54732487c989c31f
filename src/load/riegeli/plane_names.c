#include "load/riegeli/plane_names.h"

#include <stdlib.h>

#include "base/limits.h"

/* What a piece does not declare must not take a name from another. No entry gets this id. */
#define UNDECLARED ((uint64_t)INT64_MAX)

static uint64_t merged_id(const struct numbering *numbering, uint64_t piece_id)
{
    uint32_t index = idmap_get(&numbering->by_piece_id, piece_id);

    return index == NONE ? UNDECLARED : numbering->entries.items[index].id;
}

/* An id may mean something, as a program's does, so it is kept if it is free. Empties the key. */
static struct merged_entry *declare(struct numbering *numbering, uint64_t piece_id, struct wire_out *key)
{
    uint32_t index = intern_add(&numbering->keys, key->count ? key->items : (const uint8_t *)"", key->count);

    if (index == numbering->entries.count) {
        uint64_t id = piece_id;

        while (id == UNDECLARED || idmap_get(&numbering->by_id, id) != NONE)
            id = ++numbering->last_filled_id;
        idmap_put(&numbering->by_id, id, index);
        vec_push(&numbering->entries, (struct merged_entry){.id = id});
    }
    idmap_put(&numbering->by_piece_id, piece_id, index);
    key->count = 0;
    return &numbering->entries.items[index];
}

/* An event and a stat both start with the id of their metadata, and leave it out if it is 0. */
static uint64_t metadata_id(struct wire message)
{
    for (struct wire_field field; wire_next(&message, &field);)
        if (field.tag == TAG(1, VARINT))
            return field.value;
    return 0;
}

static bool put_stat(struct plane_names *names, struct wire stat, unsigned number, struct wire_out *out)
{
    struct wire_field field;

    wire_put_integer(&names->stat, 1, merged_id(&names->stats, metadata_id(stat)));
    for (const uint8_t *start = stat.at; wire_next(&stat, &field); start = stat.at) {
        if (field.tag == TAG(7, VARINT))
            wire_put_integer(&names->stat, 7, merged_id(&names->stats, field.value));
        else if (field.tag != TAG(1, VARINT))
            wire_put_raw(&names->stat, start, (size_t)(stat.at - start));
    }
    wire_put_message(out, number, &names->stat);
    return !stat.bad;
}

static bool add_stat_name(struct plane_names *names, uint64_t id, struct wire metadata)
{
    struct wire_field field, description = {0};

    while (wire_next(&metadata, &field)) {
        if (field.tag == TAG(2, BYTES))
            wire_put_bytes(&names->message, 2, field.bytes, field.value);
        else if (field.tag == TAG(3, BYTES))
            description = field;
    }

    struct merged_entry *entry = declare(&names->stats, id, &names->message);

    if (description.value && !entry->more.count)
        wire_put_bytes(&entry->more, 3, description.bytes, description.value);
    return !metadata.bad;
}

/* Two programs can have an op of one name, so its stats count too. */
static bool add_event_name(struct plane_names *names, uint64_t id, struct wire metadata)
{
    struct wire_field field;

    while (!metadata.bad && wire_next(&metadata, &field)) {
        if (field.tag == TAG(5, BYTES))
            metadata.bad = !put_stat(names, wire_inside(&field), 5, &names->message);
        else if (field.tag == TAG(2, BYTES) || field.tag == TAG(3, BYTES) || field.tag == TAG(4, BYTES))
            wire_put_bytes(&names->message, (unsigned)(field.tag >> 3), field.bytes, field.value);
    }
    declare(&names->events, id, &names->message);
    return !metadata.bad;
}

static bool add_children(struct plane_names *names, uint64_t id, struct wire metadata)
{
    struct wire_out *children = &names->events.entries.items[idmap_get(&names->events.by_piece_id, id)].more;
    struct wire_field field;

    if (children->count)
        return true;
    while (wire_next(&metadata, &field)) {
        if (field.tag == TAG(6, VARINT))
            wire_put_integer(children, 6, merged_id(&names->events, field.value));
        else if (field.tag == TAG(6, BYTES))
            for (struct wire packed = wire_inside(&field); wire_varint(&packed, &field.value);)
                wire_put_integer(children, 6, merged_id(&names->events, field.value));
    }
    return true;
}

static bool add_each(struct plane_names *names, struct wire plane, uint64_t tag,
                     bool (*add)(struct plane_names *names, uint64_t id, struct wire metadata))
{
    struct wire_field field;
    struct wire metadata;
    uint64_t id;

    while (wire_next(&plane, &field))
        if (field.tag == tag && (!wire_map_entry(wire_inside(&field), &id, &metadata) || !add(names, id, metadata) ||
                                 plane_names_count(names) > limit_of(LIMIT_NAMES)))
            return false;
    return !plane.bad;
}

/* Every piece repeats them, and the last counts. */
static bool add_plane_stats(struct plane_names *names, struct wire plane)
{
    for (struct wire_field field; wire_next(&plane, &field);) {
        uint32_t index =
            field.tag == TAG(6, BYTES) ? idmap_get(&names->stats.by_piece_id, metadata_id(wire_inside(&field))) : NONE;

        if (index == NONE)
            continue;
        names->stats.entries.items[index].value.count = 0;
        if (!put_stat(names, wire_inside(&field), 6, &names->stats.entries.items[index].value))
            return false;
    }
    return true;
}

bool plane_names_add(struct plane_names *names, struct wire plane)
{
    idmap_free(&names->stats.by_piece_id);
    idmap_free(&names->events.by_piece_id);
    return add_each(names, plane, TAG(5, BYTES), add_stat_name) &&
           add_each(names, plane, TAG(4, BYTES), add_event_name) &&
           add_each(names, plane, TAG(4, BYTES), add_children) && add_plane_stats(names, plane);
}

bool plane_names_put_event(struct plane_names *names, struct wire event, int64_t shift_ps, struct wire_out *line)
{
    struct wire_out *out = &names->message;
    struct wire_field field;
    uint64_t id = 0;
    int64_t offset_ps = 0;
    bool is_sum = false;

    for (struct wire fields = event; wire_next(&fields, &field);) {
        id = field.tag == TAG(1, VARINT) ? field.value : id;
        offset_ps = field.tag == TAG(2, VARINT) ? (int64_t)field.value : offset_ps;
        is_sum |= field.tag == TAG(5, VARINT);
    }
    wire_put_integer(out, 1, merged_id(&names->events, id));
    if (!is_sum)
        wire_put_integer(out, 2, (uint64_t)add_capped(offset_ps, shift_ps));
    for (const uint8_t *start = event.at; !event.bad && wire_next(&event, &field); start = event.at) {
        if (field.tag == TAG(4, BYTES))
            event.bad = !put_stat(names, wire_inside(&field), 4, out);
        else if (field.tag != TAG(1, VARINT) && field.tag != TAG(2, VARINT))
            wire_put_raw(out, start, (size_t)(event.at - start));
    }
    wire_put_message(line, 4, out);
    return !event.bad;
}

static void put_map(struct plane_names *names, const struct numbering *numbering, unsigned number,
                    struct wire_out *plane)
{
    struct wire_out *entry = &names->stat, *metadata = &names->message;

    for (size_t i = 0; i < numbering->entries.count; i++) {
        const struct merged_entry *it = &numbering->entries.items[i];

        wire_put_integer(metadata, 1, it->id);
        wire_put_raw(metadata, numbering->keys.all.items[i].bytes, numbering->keys.all.items[i].length);
        wire_put_raw(metadata, it->more.items, it->more.count);
        wire_put_integer(entry, 1, it->id);
        wire_put_message(entry, 2, metadata);
        wire_put_message(plane, number, entry);
        wire_put_raw(plane, it->value.items, it->value.count);
    }
}

void plane_names_put(struct plane_names *names, struct wire_out *plane)
{
    put_map(names, &names->events, 4, plane);
    put_map(names, &names->stats, 5, plane);
}

size_t plane_names_count(const struct plane_names *names)
{
    return names->events.entries.count + names->stats.entries.count;
}

static void numbering_free(struct numbering *numbering)
{
    for (size_t i = 0; i < numbering->entries.count; i++) {
        free(numbering->entries.items[i].more.items);
        free(numbering->entries.items[i].value.items);
    }
    free(numbering->entries.items);
    intern_free(&numbering->keys);
    idmap_free(&numbering->by_id);
    idmap_free(&numbering->by_piece_id);
}

void plane_names_free(struct plane_names *names)
{
    numbering_free(&names->events);
    numbering_free(&names->stats);
    free(names->message.items);
    free(names->stat.items);
}
