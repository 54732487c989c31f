/* A plane's name, its stats, and the ids in its two metadata maps. The maps follow the lines in the file, so they are
 * read first, stepping over the lines. */
#include <stdlib.h>

#include "base/limits.h"
#include "base/message.h"
#include "base/text.h"
#include "load/common/host_builder.h"
#include "load/xplane/xplane.h"

struct plane_reader {
    struct xplane_reader *reader;
    struct plane *plane;
    struct stream stream;
    VEC(struct extent) stats;
};

static const char *field_text(struct plane_reader *in, const struct wire_field *field)
{
    return intern_text(&in->reader->host->strings, field->bytes, field->value);
}

static bool read_stat_name(struct plane_reader *in, struct wire entry)
{
    struct wire_field field;
    struct wire value;
    const char *name = "", *description = NULL;
    uint64_t key;

    if (!wire_map_entry(entry, &key, &value))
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
            vec_push(&in->plane->event_entries, stream_extent(&in->stream, &field));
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
    /* The last three are what varies from one run of an op on the CPU to the next. */
    const uint64_t for_names = STAT_BIT(STAT_STEP_NAME) | STAT_BIT(STAT_ASYNC) | STAT_BIT(STAT_RUN) |
                               STAT_BIT(STAT_PRODUCER) | STAT_BIT(STAT_CONSUMER);

    for (uint64_t id = 0; id <= MAX(2 * plane->stat_names.count, INT8_MAX); id++) {
        struct stat_name name = plane_stat_name(plane, id);
        bool is_needed = needs != NEEDS_NAMES || (STAT_BIT(name.id) & for_names);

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
        if (!stream_message(&in->stream, in->stats.items[i], &wire) || !xstat_decode(wire, &stat))
            return false;
        apply_plane_stat(in, &process, &stat);
        note_chip_fact(in->plane, &stat, &facts);
    }
    process.position.ordinal = process.kind <= PROCESS_GPU ? (int64_t)(in->plane->ordinal & INT32_MAX) : UNKNOWN;
    process.locator = (uint32_t)(in->plane - in->reader->file->planes.items);
    facts.name = process.chip;
    process.model = process.kind == PROCESS_GPU ? chip_identify(&facts) : NULL;
    process.chip = process.model ? process.model->name : process.chip;
    in->plane->process = host_add_process(host, process);
    return true;
}

static enum event_kind kind_in(struct plane_reader *in, struct wire metadata)
{
    struct wire_field field;
    const char *name = "";

    while (wire_next(&metadata, &field))
        if (field.tag == TAG(2, BYTES))
            name = field_text(in, &field);
    return xplane_event_kind(name);
}

/* What a line needs to know of the event metadata. A plane with no lines may hold large programs, which stay unread. */
static bool index_events(struct plane_reader *in, bool has_lines)
{
    struct plane *plane = in->plane;
    bool has_kinds = !is_device(&in->reader->host->processes.items[plane->process]);

    for (uint32_t i = 0; i < plane->event_entries.count; i++) {
        struct wire entry, metadata = {0};
        uint64_t key;

        if (has_lines || !has_kinds) {
            if (!stream_message(&in->stream, plane->event_entries.items[i], &entry) ||
                !wire_map_entry(entry, &key, &metadata))
                return false;
            idmap_put(&plane->event_by_id, key, i);
        }
        vec_push(&plane->event_kinds, (uint8_t)(has_kinds ? kind_in(in, metadata) : EVENT_PLAIN));
    }
    /* The last label is for events whose metadata is missing. */
    vec_push(&plane->event_kinds, EVENT_PLAIN);
    for (uint64_t id = 0; id <= 2 * plane->event_entries.count; id++)
        vec_push(&plane->small_event_ids, idmap_get(&plane->event_by_id, id));
    return true;
}

bool xplane_read_plane(struct xplane_reader *reader, struct plane *plane)
{
    struct plane_reader in = {.reader = reader, .plane = plane};
    size_t earlier_lines = reader->lines.count;

    in.stream = stream_open(&reader->host->source, plane->bytes);
    plane->name = "";
    bool ok = scan_fields(&in);
    classify(plane);
    index_small_stat_ids(plane, reader->host->needs);
    ok = ok && add_process(&in) && index_events(&in, reader->lines.count > earlier_lines);
    if (!ok)
        reader->damage_at = in.stream.field_start;
    arena_adopt(&reader->host->arena, plane->stat_by_id.slots);
    arena_adopt(&reader->host->arena, plane->stat_names.items);
    arena_adopt(&reader->host->arena, plane->event_stat_ids.items);
    arena_adopt(&reader->host->arena, plane->event_by_id.slots);
    arena_adopt(&reader->host->arena, plane->event_kinds.items);
    arena_adopt(&reader->host->arena, plane->small_event_ids.items);
    free(in.stats.items);
    stream_close(&in.stream);
    return ok;
}
