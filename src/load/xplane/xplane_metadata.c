/* A plane's event metadata, read into the host's labels and programs. Lines need none of it, and are read meanwhile. */
#include <stdlib.h>

#include "load/common/host_builder.h"
#include "load/xplane/xplane.h"
#include "names/ops.h"

enum { DEEPEST_FUSION = 8 };

struct metadata_reader {
    struct xplane_reader *reader;
    const struct plane *plane;
    struct stream stream;
    VEC(uint32_t) parents; /* labels whose metadata lists children */
    size_t children_left;  /* child ids may form a cycle, or fan out without end */
};

static const char *field_text(struct metadata_reader *in, const struct wire_field *field)
{
    return intern_text(&in->reader->host->strings, field->bytes, field->value);
}

struct child_ids {
    VEC(uint64_t) ids;
};

static bool decode_metadata(struct metadata_reader *in, struct wire wire, struct event_metadata *out,
                            struct child_ids *children)
{
    struct wire_field field;

    out->name = out->display_name = "";
    out->stats.present = 0;
    for (const uint8_t *start = wire.at; wire_next(&wire, &field); start = wire.at) {
        if (field.tag == TAG(2, BYTES))
            out->name = field_text(in, &field);
        else if (field.tag == TAG(4, BYTES))
            out->display_name = field_text(in, &field);
        else if (field.tag == TAG(5, BYTES) && !known_stats_add(&out->stats, in->plane, start, &field))
            return false;
        else if (field.tag == TAG(6, VARINT))
            vec_push(&children->ids, field.value);
        else if (field.tag == TAG(6, BYTES))
            for (struct wire packed = wire_inside(&field); wire_varint(&packed, &field.value);)
                vec_push(&children->ids, field.value);
    }
    return !wire.bad;
}

static uint64_t offset_of(const struct metadata_reader *in, const uint8_t *bytes)
{
    return in->stream.held.offset + (uint64_t)(bytes - in->stream.window);
}

static void add_program(struct metadata_reader *in, uint64_t key, const struct event_metadata *metadata)
{
    struct xstat proto = known_stat(&metadata->stats, STAT_HLO_PROTO);
    struct program program = {key, metadata->name, {offset_of(in, proto.bytes), proto.value}, NULL};

    if (has_stat(&metadata->stats, STAT_PROGRAM))
        program.id = stat_bits(in->plane, &metadata->stats, STAT_PROGRAM);
    else
        program_id_in_name(metadata->name, &program.id);
    host_add_program(in->reader->host, program);
}

static bool read_event_metadata(struct metadata_reader *in, size_t index)
{
    struct xplane_reader *reader = in->reader;
    struct event_metadata metadata;
    struct child_ids children = {0};
    struct wire wire, value;
    uint64_t key;

    bool ok = stream_message(&in->stream, in->plane->event_entries.items[index], &wire) &&
              wire_map_entry(wire, &key, &value) && decode_metadata(in, value, &metadata, &children);
    free(children.ids.items);
    if (!ok)
        return false;
    if (known_stat(&metadata.stats, STAT_HLO_PROTO).type == VALUE_BYTES)
        add_program(in, key, &metadata);
    metadata.kind = in->plane->event_kinds.items[index];
    size_t known_ops = reader->host->ops.count;
    struct label label = xplane_base_label(reader, in->plane, &metadata);
    if (children.ids.count && reader->host->ops.count > known_ops)
        vec_push(&in->parents, (uint32_t)reader->host->labels.count);
    label.locator = (uint32_t)reader->file->metadata.count;
    vec_push(&reader->file->metadata, (struct extent){offset_of(in, value.at), (uint64_t)(value.end - value.at)});
    host_add_label(reader->host, label);
    return true;
}

/* The op that a label's metadata describes, with those fused into it. */
static struct op read_op_with_children(struct metadata_reader *in, uint32_t label, int depth)
{
    struct host *host = in->reader->host;
    struct event_metadata metadata;
    struct child_ids children = {0};
    struct op op = op_blank(host->labels.items[label].name);
    struct wire wire;

    if (stream_message(&in->stream, in->reader->file->metadata.items[host->labels.items[label].locator], &wire) &&
        decode_metadata(in, wire, &metadata, &children))
        op = xplane_described_op(host, in->plane, &metadata);
    size_t count = depth < DEEPEST_FUSION ? MIN(children.ids.count, in->children_left) : 0;
    struct op *fused = arena_new(&host->arena, struct op, count);
    in->children_left -= count;
    op.children = fused;
    for (size_t i = 0; i < count; i++) {
        uint32_t child = idmap_get(&in->plane->event_by_id, children.ids.items[i]);

        if (child != NONE && in->plane->first_label + child != label)
            fused[op.child_count++] = read_op_with_children(in, in->plane->first_label + child, depth + 1);
    }
    free(children.ids.items);
    return op;
}

static bool read_labels(struct metadata_reader *in)
{
    struct host *host = in->reader->host;

    for (size_t i = 0; i < in->plane->event_entries.count; i++)
        if (is_cancelled(in->reader->progress) || !read_event_metadata(in, i))
            return false;
    host_add_label(host, (struct label){.name = "(unnamed)", .op = NONE, .locator = NONE});
    in->children_left = 4 * in->plane->event_entries.count;
    in->stream.read_ahead = 0;
    for (size_t i = 0; i < in->parents.count; i++) {
        struct op whole = read_op_with_children(in, in->parents.items[i], 0);
        struct op *op = &host->ops.items[host->labels.items[in->parents.items[i]].op];

        op->children = whole.children;
        op->child_count = whole.child_count;
    }
    return true;
}

bool xplane_read_labels(struct xplane_reader *reader, const struct plane *plane)
{
    struct metadata_reader in = {
        .reader = reader, .plane = plane, .stream = stream_open(&reader->host->source, plane->bytes)};
    bool ok = read_labels(&in);

    if (!ok)
        reader->damage_at = in.stream.field_start;
    free(in.parents.items);
    stream_close(&in.stream);
    return ok;
}
