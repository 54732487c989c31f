/* An xplane is copied, less what is out of scope, so that what xpview does not understand survives for XProf. */
#include <stdlib.h>

#include "base/wire_out.h"
#include "export/export.h"
#include "export/exported_events.h"
#include "load/xplane/xplane.h"
#include "model/completeness.h"
#include "model/export_mark.h"

/* How an event that crosses an end of the range changes, on either clock. */
struct cut {
    int64_t later_ps, duration_ps, device_later_ps, device_duration_ps;
};

struct copier {
    struct request *request;
    const struct host *host;
    const struct plane *plane;
    struct idmap changes; /* by offset in the file: 0 if the event goes, else 1 + its cut */
    VEC(struct cut) cuts;
    struct wire_out line, event, stat;
    size_t kept;
};

static struct cut cut_of(const struct walk_step *step)
{
    struct range whole = lane_span(step->lane, step->ref.index);
    double scale =
        ratio((double)range_length(lane_device_span(step->lane, step->ref.index)), (double)range_length(whole));

    return (struct cut){step->span.from_ps - whole.from_ps, range_length(step->span),
                        llround(scale * (double)(step->span.from_ps - whole.from_ps)),
                        llround(scale * (double)range_length(step->span))};
}

static void plan_track(struct copier *in, const struct track *track, struct sieve *sieve)
{
    struct exported_events events = exported_events_of(in->request, (struct scoped_track){in->host, track}, sieve);
    uint32_t *next = xcalloc(track->lane_count, sizeof *next);

    for (struct walk_step step; exported_next(&events, &step); in->kept += !events.keeps_all) {
        for (; next[step.ref.lane] < step.ref.index; next[step.ref.lane]++)
            idmap_put(&in->changes, track->file_offset + lane_locator(step.lane, next[step.ref.lane]), 0);
        next[step.ref.lane]++;
        if (range_length(step.span) != lane_duration(step.lane, step.ref.index)) {
            vec_push(&in->cuts, cut_of(&step));
            idmap_put(&in->changes, track->file_offset + track_locator(track, step.ref), (uint32_t)in->cuts.count);
        }
    }
    for (uint32_t lane = 0; lane < track->lane_count; lane++)
        for (; next[lane] < track->lanes[lane].count; next[lane]++)
            idmap_put(&in->changes, track->file_offset + lane_locator(&track->lanes[lane], next[lane]), 0);
    free(next);
}

static void cut_event(struct copier *in, struct wire wire, const struct cut *cut)
{
    const uint8_t *start = wire.at;
    uint64_t offset_ps = 0;

    for (struct wire_field field; wire_next(&wire, &field); start = wire.at) {
        struct xstat stat;
        enum stat_id id = field.tag == TAG(4, BYTES) && xstat_decode(wire_inside(&field), &stat)
                              ? plane_stat_name(in->plane, stat.id).id
                              : STAT_OTHER;

        if (id == STAT_DEVICE_OFFSET || id == STAT_DEVICE_DURATION) {
            wire_put_integer(&in->stat, 1, stat.id);
            wire_put_integer(&in->stat, stat.type == VALUE_INTEGER ? VALUE_INTEGER : VALUE_NATURAL,
                             id == STAT_DEVICE_OFFSET ? stat.value + (uint64_t)cut->device_later_ps
                                                      : (uint64_t)cut->device_duration_ps);
            wire_put_message(&in->event, 4, &in->stat);
        } else if (field.tag == TAG(2, VARINT)) {
            offset_ps = field.value;
        } else if (field.tag != TAG(3, VARINT)) {
            wire_put_raw(&in->event, start, (size_t)(wire.at - start));
        }
    }
    wire_put_integer(&in->event, 2, offset_ps + (uint64_t)cut->later_ps);
    wire_put_integer(&in->event, 3, (uint64_t)cut->duration_ps);
    wire_put_message(&in->line, 4, &in->event);
}

static bool is_sum(struct wire event)
{
    for (struct wire_field field; wire_next(&event, &field);)
        if (field.tag == TAG(5, VARINT))
            return true;
    return false;
}

static bool copy_field(struct stream *stream, struct wire_out *out)
{
    struct extent whole = {stream->field_start, stream->at - stream->field_start};
    const uint8_t *bytes = stream_view(stream, whole);

    if (bytes)
        wire_put_raw(out, bytes, whole.size);
    return bytes;
}

static bool copy_line(struct copier *in, struct extent bytes)
{
    struct stream stream = stream_open(&in->host->source, bytes);
    bool ok = true;

    for (struct wire_field field; ok && stream_next(&stream, &field);) {
        uint32_t change = field.tag == TAG(4, BYTES) ? idmap_get(&in->changes, stream.field_start) : NONE;

        if (!change)
            continue;
        ok = field.tag != TAG(4, BYTES) || stream_load(&stream, &field);
        if (ok && change != NONE)
            cut_event(in, wire_inside(&field), &in->cuts.items[change - 1]);
        else if (ok && !(field.tag == TAG(4, BYTES) && request_has_range(in->request) && is_sum(wire_inside(&field))))
            ok = copy_field(&stream, &in->line);
    }
    stream_close(&stream);
    return ok && stream.at == stream.end;
}

static bool copy_plane(struct copier *in, struct wire_out *out)
{
    struct stream stream = stream_open(&in->host->source, in->plane->bytes);
    bool ok = true;

    for (struct wire_field field; ok && stream_next(&stream, &field);) {
        ok = field.tag == TAG(3, BYTES) ? copy_line(in, stream_extent(&stream, &field)) : copy_field(&stream, out);
        if (field.tag == TAG(3, BYTES))
            wire_put_message(out, 3, &in->line);
    }
    stream_close(&stream);
    return ok && stream.at == stream.end;
}

static void write_field(FILE *out, unsigned number, const void *bytes, size_t size)
{
    struct wire_out head = {0};

    wire_put_varint(&head, TAG(number, BYTES));
    wire_put_varint(&head, size);
    fwrite(head.items, 1, head.count, out);
    if (size)
        fwrite(bytes, 1, size, out);
    free(head.items);
}

static void write_start(FILE *out, const struct host *host)
{
    struct wire_out start = {0};

    put_xplane_export_start(&start, host);
    fwrite(start.items, 1, start.count, out);
    free(start.items);
}

bool export_xplane(struct request *request, const struct host *host, FILE *out, struct error *err)
{
    const struct xplane_file *file = host->reader;
    struct copier in = {.request = request, .host = host};
    struct wire_out plane = {0};
    struct sieve sieve = {0};
    bool ok = true;

    write_start(out, host);
    if (host_is_damaged(host))
        write_field(out, 3, DAMAGED_SOURCE, strlen(DAMAGED_SOURCE));
    if (host->read_arguments != xplane_read_arguments)
        return export_built_xplane(request, host, out, err);
    for (const struct process *process = host->processes.items;
         ok && process < host->processes.items + host->processes.count; process++) {
        if (process->track_count && !request_has_process(request, process))
            continue;
        for (uint32_t i = process->first_track; i < process->first_track + process->track_count; i++)
            if (host->tracks.items[i].role != TRACK_COUNTER)
                plan_track(&in, &host->tracks.items[i], &sieve);
        in.plane = &file->planes.items[process->locator];
        plane.count = 0;
        ok = copy_plane(&in, &plane);
        write_field(out, 1, plane.items, plane.count);
        idmap_free(&in.changes);
    }
    for (const struct diagnostic *it = host->diagnostics.items;
         it && it < host->diagnostics.items + host->diagnostics.count; it++)
        if (starts_with(it->code, "profiler-"))
            write_field(out, it->severity == SEVERITY_ERROR ? 2 : 3, it->message, strlen(it->message));
    free(plane.items);
    free(in.cuts.items);
    free(in.line.items);
    free(in.event.items);
    free(in.stat.items);
    return (ok || error_set(err, ERROR_IO, "%s changed while it was exported", host->path)) &&
           (in.kept || error_set(err, ERROR_IO, "no event of %s is in this scope", host->name));
}
