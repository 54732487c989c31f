/* A plane's name, its two metadata maps and its stats. The maps follow the lines in the file, so they are read
 * first, stepping over the lines. */
#include <stdlib.h>

#include "base/limits.h"
#include "base/message.h"
#include "base/text.h"
#include "load/xplane.h"

enum { DEEPEST_FUSION = 8 };

struct plane_reader {
    struct xplane_reader *reader;
    struct plane *plane;
    struct stream stream;
    VEC(struct extent) event_entries, stats;
    VEC(uint32_t) parents; /* labels whose metadata lists children */
    size_t children_left;  /* child ids may form a cycle, or fan out without end */
};

static bool view(struct plane_reader *in, struct extent extent, struct wire *wire)
{
    const uint8_t *bytes = stream_view(&in->stream, extent);

    in->stream.field_start = extent.offset;
    *wire = (struct wire){bytes, bytes ? bytes + extent.size : NULL, false};
    return bytes;
}

static const char *field_text(struct plane_reader *in, const struct wire_field *field)
{
    return intern_text(&in->reader->host->strings, field->bytes, field->value);
}

static bool read_map_entry(struct wire wire, uint64_t *key, struct wire *value)
{
    struct wire_field field;

    *key = 0;
    *value = (struct wire){wire.at, wire.at, false};
    while (wire_next(&wire, &field)) {
        if (field.tag == TAG(1, VARINT))
            *key = field.value;
        else if (field.tag == TAG(2, BYTES))
            *value = wire_inside(&field);
    }
    return !wire.bad;
}

static bool read_stat_name(struct plane_reader *in, struct wire entry)
{
    struct wire_field field;
    struct wire value;
    const char *name = "", *description = NULL;
    uint64_t key;

    if (!read_map_entry(entry, &key, &value))
        return false;
    while (wire_next(&value, &field))
        if (field.tag == TAG(2, BYTES))
            name = field_text(in, &field);
        else if (field.tag == TAG(3, BYTES))
            description = field_text(in, &field);
    idmap_put(&in->plane->stat_by_id, key, (uint32_t)in->plane->stat_names.count);
    vec_push(&in->plane->stat_names, (struct stat_name){name, xplane_stat_id(name), description});

    in->plane->names_groups |= vec_last(&in->plane->stat_names)->id == STAT_GROUP;
    return !value.bad;
}

static bool scan_fields(struct plane_reader *in)
{
    struct wire_field field;

    while (stream_next(&in->stream, &field)) {
        in->reader->name_count += field.tag == TAG(4, BYTES) || field.tag == TAG(5, BYTES);
        if (in->reader->lines.count > limit_of(LIMIT_TRACKS) || in->reader->name_count > limit_of(LIMIT_NAMES))
            return false;
        if (field.tag == TAG(2, BYTES) && stream_load(&in->stream, &field))
            in->plane->name = field_text(in, &field);
        else if (field.tag == TAG(3, BYTES))
            vec_push(&in->reader->lines,
                     (struct line){.plane = in->plane, .bytes = stream_extent(&in->stream, &field)});
        else if (field.tag == TAG(4, BYTES))
            vec_push(&in->event_entries, stream_extent(&in->stream, &field));
        else if (field.tag == TAG(6, BYTES))
            vec_push(&in->stats, stream_extent(&in->stream, &field));
        else if (field.tag == TAG(5, BYTES) &&
                 !(stream_load(&in->stream, &field) && read_stat_name(in, wire_inside(&field))))
            return false;
    }
    return !in->stream.bad;
}

static void index_small_stat_ids(struct plane *plane, enum needs needs)
{
    for (uint64_t id = 0; id <= MAX(2 * plane->stat_names.count, INT8_MAX); id++) {
        struct stat_name name = plane_stat_name(plane, id);
        bool is_needed = needs != NEEDS_NAMES || name.id == STAT_STEP_NAME || name.id == STAT_ASYNC;

        vec_push(&plane->event_stat_ids, (uint8_t)(is_needed ? name.id : STAT_OTHER));
    }
}

static void classify(struct plane *plane)
{
    const char *name = plane->name;
    char *after = NULL;

    if (starts_with(name, "/device:TPU:") || starts_with(name, "/device:GPU:"))
        plane->ordinal = strtoull(name + strlen("/device:TPU:"), &after, 10);
    if (after && !*after)
        plane->kind = starts_with(name, "/device:TPU:") ? PROCESS_TPU : PROCESS_GPU;
    else if (starts_with(name, "/device:") || starts_with(name, "/custom:") || starts_with(name, "#Chip"))
        plane->kind = PROCESS_OTHER_DEVICE;
    else
        plane->kind = equals(name, "/host:CPU") ? PROCESS_HOST : PROCESS_OTHER;
    plane->is_subprocess = starts_with(name, "/host:CPU [");
}

static void apply_plane_stat(struct plane_reader *in, struct process *process, const struct xstat *stat)
{
    const char *name = plane_stat_name(in->plane, stat->id).text;
    const struct {
        const char *name;
        double *rate, unit;
    } peaks[] = {
        {"peak_teraflops_per_second", &process->peaks.flops, 1e12},
        {"peak_hbm_bw_gigabytes_per_second", &process->peaks.hbm, 1e9},
        {"memory_bandwidth", &process->bus_bandwidth, 1},
        {"peak_cmem_rd_bw_gigabytes_per_second", &process->peaks.on_chip[MEMORY_CMEM][ACCESS_READ], 1e9},
        {"peak_cmem_wr_bw_gigabytes_per_second", &process->peaks.on_chip[MEMORY_CMEM][ACCESS_WRITE], 1e9},
        {"peak_vmem_rd_bw_gigabytes_per_second", &process->peaks.on_chip[MEMORY_VMEM][ACCESS_READ], 1e9},
        {"peak_vmem_wr_bw_gigabytes_per_second", &process->peaks.on_chip[MEMORY_VMEM][ACCESS_WRITE], 1e9},
    };
    struct host *host = in->reader->host;
    bool is_integer = stat->type == VALUE_NATURAL || stat->type == VALUE_INTEGER;

    for (size_t i = 0; i < COUNT(peaks); i++)
        if (equals(name, peaks[i].name) && xstat_real(stat) > 0)
            *peaks[i].rate = xstat_real(stat) * peaks[i].unit;
    if (is_one_of(name, "device_type_string gpu_device_name"))
        process->chip = xstat_text(in->plane, stat, &host->strings);
    else if (equals(name, "profile_start_time") && is_integer && (int64_t)stat->value > 0)
        host->epoch_ns = (int64_t)stat->value;
    else if (equals(name, OWN_OPS_STAT))
        in->plane->has_own_ops = true;
    else if (equals(name, "process_id") && is_integer)
        in->plane->process_id = stat->value;
    else if (equals(name, "core_details") && stat->type == VALUE_BYTES)
        xplane_read_core(stat, &process->position);
    else if (ends_with(name, "topology") && stat->type == VALUE_BYTES)
        in->reader->topology = message_decode(&xplane__topology__descriptor, stat->bytes, stat->value, &host->arena);
    else if (stat->type != VALUE_BYTES && !starts_with(name, "profile_") &&
             (ends_with(name, "_version") || ends_with(name, "_utilization_percent") ||
              equals(in->plane->name, "Task Environment")))
        host_note_fact(host, name, xstat_text(in->plane, stat, &host->strings));
}

static void note_chip_fact(const struct plane *plane, const struct xstat *stat, struct chip_facts *facts)
{
    const struct {
        const char *name;
        int64_t *fact;
    } known[] = {{"compute_cap_major", &facts->major},
                 {"compute_cap_minor", &facts->minor},
                 {"core_count", &facts->cores},
                 {"memory_size", &facts->memory_bytes},
                 {"clock_rate", &facts->clock_khz}};

    for (size_t i = 0; i < COUNT(known); i++)
        if (equals(plane_stat_name(plane, stat->id).text, known[i].name) && xstat_real(stat) > 0)
            *known[i].fact = round_capped(xstat_real(stat));
}

static bool add_process(struct plane_reader *in)
{
    struct host *host = in->reader->host;
    struct process process = process_blank(in->plane->name, in->plane->kind);
    struct chip_facts facts = {0};
    struct xstat stat;
    struct wire wire;

    for (size_t i = 0; i < in->stats.count; i++) {
        if (!view(in, in->stats.items[i], &wire) || !xstat_decode(wire, &stat))
            return false;
        apply_plane_stat(in, &process, &stat);
        note_chip_fact(in->plane, &stat, &facts);
    }
    process.position.ordinal = process.kind <= PROCESS_GPU ? (int64_t)(in->plane->ordinal & INT32_MAX) : UNKNOWN;
    process.locator = (uint32_t)(in->plane - in->reader->file->planes.items);
    facts.name = process.chip;
    process.model = process.kind == PROCESS_GPU ? chip_identify(&facts) : NULL;
    process.chip = process.model ? process.model->name : process.chip;
    in->plane->process = (uint32_t)host->processes.count;
    vec_push(&host->processes, process);
    return true;
}

struct child_ids {
    VEC(uint64_t) ids;
};

static bool decode_metadata(struct plane_reader *in, struct wire wire, struct event_metadata *out,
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

static uint64_t offset_of(const struct plane_reader *in, const uint8_t *bytes)
{
    return in->stream.held.offset + (uint64_t)(bytes - in->stream.window);
}

static void add_program(struct plane_reader *in, uint64_t key, const struct event_metadata *metadata)
{
    struct xstat proto = known_stat(&metadata->stats, STAT_HLO_PROTO);
    struct program program = {key, metadata->name, {offset_of(in, proto.bytes), proto.value}, NULL};

    if (has_stat(&metadata->stats, STAT_PROGRAM))
        program.id = stat_bits(in->plane, &metadata->stats, STAT_PROGRAM);
    else
        program_id_in_name(metadata->name, &program.id);
    vec_push(&in->reader->host->programs, program);
}

static bool read_event_metadata(struct plane_reader *in, struct extent entry)
{
    struct xplane_reader *reader = in->reader;
    struct event_metadata metadata;
    struct child_ids children = {0};
    struct wire wire, value;
    uint64_t key;

    bool ok = view(in, entry, &wire) && read_map_entry(wire, &key, &value) &&
              decode_metadata(in, value, &metadata, &children);
    free(children.ids.items);
    if (!ok)
        return false;
    if (known_stat(&metadata.stats, STAT_HLO_PROTO).type == VALUE_BYTES)
        add_program(in, key, &metadata);
    metadata.kind =
        is_device(&reader->host->processes.items[in->plane->process]) ? EVENT_PLAIN : xplane_event_kind(metadata.name);
    size_t known_ops = reader->host->ops.count;
    struct label label = xplane_base_label(reader, in->plane, &metadata);
    if (children.ids.count && reader->host->ops.count > known_ops)
        vec_push(&in->parents, (uint32_t)reader->host->labels.count);
    label.locator = (uint32_t)reader->file->metadata.count;
    vec_push(&reader->file->metadata, (struct extent){offset_of(in, value.at), (uint64_t)(value.end - value.at)});
    vec_push(&reader->host->labels, label);
    idmap_put(&in->plane->event_by_id, key, (uint32_t)in->plane->event_kinds.count);
    vec_push(&in->plane->event_kinds, (uint8_t)metadata.kind);
    return true;
}

/* The op that a label's metadata describes, with those fused into it. */
static struct op read_op_with_children(struct plane_reader *in, uint32_t label, int depth)
{
    struct host *host = in->reader->host;
    struct event_metadata metadata;
    struct child_ids children = {0};
    struct op op = op_blank(host->labels.items[label].name);
    struct wire wire;

    if (view(in, in->reader->file->metadata.items[host->labels.items[label].locator], &wire) &&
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

static bool read_labels(struct plane_reader *in)
{
    struct host *host = in->reader->host;

    in->plane->first_label = (uint32_t)host->labels.count;
    for (size_t i = 0; i < in->event_entries.count; i++)
        if (is_cancelled(in->reader->progress) || !read_event_metadata(in, in->event_entries.items[i]))
            return false;
    /* The last label is for events whose metadata is missing. */
    vec_push(&host->labels, (struct label){.name = "(unnamed)", .op = NONE, .locator = NONE});
    vec_push(&in->plane->event_kinds, EVENT_PLAIN);
    for (uint64_t id = 0; id <= 2 * in->event_entries.count; id++)
        vec_push(&in->plane->small_event_ids, idmap_get(&in->plane->event_by_id, id));
    in->children_left = 4 * in->event_entries.count;
    in->stream.read_ahead = 0;
    for (size_t i = 0; i < in->parents.count; i++) {
        struct op whole = read_op_with_children(in, in->parents.items[i], 0);
        struct op *op = &host->ops.items[host->labels.items[in->parents.items[i]].op];

        op->children = whole.children;
        op->child_count = whole.child_count;
    }
    return true;
}

bool xplane_read_plane(struct xplane_reader *reader, struct plane *plane)
{
    struct plane_reader in = {.reader = reader, .plane = plane};

    in.stream = stream_open(&reader->host->source, plane->bytes);
    plane->name = "";
    bool ok = scan_fields(&in);
    classify(plane);
    index_small_stat_ids(plane, reader->host->needs);
    ok = ok && add_process(&in) && read_labels(&in);
    if (!ok)
        reader->damage_at = in.stream.field_start;
    arena_adopt(&reader->host->arena, plane->stat_by_id.slots);
    arena_adopt(&reader->host->arena, plane->stat_names.items);

    arena_adopt(&reader->host->arena, plane->event_stat_ids.items);
    arena_adopt(&reader->host->arena, plane->event_by_id.slots);
    arena_adopt(&reader->host->arena, plane->event_kinds.items);
    arena_adopt(&reader->host->arena, plane->small_event_ids.items);
    free(in.event_entries.items);
    free(in.stats.items);
    free(in.parents.items);
    stream_close(&in.stream);
    return ok;
}
