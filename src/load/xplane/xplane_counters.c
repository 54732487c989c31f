/* On a line of counters, an event's name is the counter and each of its numeric stats is a series. In a
 * tfstreamz plane the stat alone is the name, and a dump of hardware counters has one value an event. */
#include <stdlib.h>

#include "load/common/host_builder.h"
#include "load/xplane/xplane.h"

struct sample {
    uint32_t series;
    int64_t at_ps;
    uint64_t order;
    double value;
};

struct counters {
    struct host *host;
    const struct line *line;
    bool is_streamz, is_dump;
    struct idmap metrics; /* by stat id, to the host's */
    struct intern series; /* keyed by metadata id and stat id */
    VEC(struct sample) samples;
};

static void read_metric(struct counters *in, const struct xstat *stat)
{
    struct metric metric = xplane_metric(in->host, in->line->plane, stat);

    if (idmap_get(&in->metrics, stat->id) == NONE) {
        idmap_put(&in->metrics, stat->id, (uint32_t)in->host->metrics.count);
        vec_push(&in->host->metrics, metric);
    }
    in->host->metrics.items[idmap_get(&in->metrics, stat->id)] = metric;
}

static void read_samples(struct counters *in, const struct wire_field *event)
{
    struct wire_field field;
    struct xstat stat;
    uint64_t key[2] = {0};
    int64_t offset_ps = 0;

    for (struct wire wire = wire_inside(event); wire_next(&wire, &field);) {
        if (field.tag == TAG(1, VARINT))
            key[0] = field.value;
        else if (field.tag == TAG(2, VARINT))
            offset_ps = CLAMP((int64_t)field.value, -TIME_LIMIT / 4, TIME_LIMIT / 4);
    }
    for (struct wire wire = wire_inside(event); wire_next(&wire, &field);) {
        if (field.tag != TAG(4, BYTES) || !xstat_decode(wire_inside(&field), &stat))
            continue;
        if (in->is_streamz && stat.type >= VALUE_TEXT)
            read_metric(in, &stat);

        struct stat_name name = plane_stat_name(in->line->plane, stat.id);
        bool is_series =
            in->is_dump ? equals(name.text, "counter_value") : name.id < STAT_DEVICE_OFFSET || name.id > STAT_GROUP;

        key[1] = stat.id;
        if (is_series && !isnan(xstat_real(&stat)))
            vec_push(&in->samples,
                     (struct sample){intern_add(&in->series, key, sizeof key), in->line->shift_ps + offset_ps,
                                     in->samples.count, xstat_real(&stat)});
    }
}

static int by_series_then_time(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;

    if (a->series != b->series)
        return COMPARE(a->series, b->series);
    return a->at_ps != b->at_ps ? COMPARE(a->at_ps, b->at_ps) : COMPARE(a->order, b->order);
}

static void add_counter(struct host *host, const struct counters *in, const struct sample *samples, size_t count)
{
    const struct plane *plane = in->line->plane;
    const uint64_t *key = (const uint64_t *)in->series.all.items[samples->series].bytes;
    uint32_t label =
        plane->first_label + (uint32_t)MIN(idmap_get(&plane->event_by_id, key[0]), plane->event_kinds.count - 1);
    struct track track = {.process = plane->process, .role = TRACK_COUNTER, .file_offset = in->line->bytes.offset};
    struct track_builder builder = {0};
    double *values = arena_new(&host->arena, double, count);

    struct stat_name stat = plane_stat_name(plane, key[1]);
    const char *event = host->labels.items[label].name;

    track.name = in->is_streamz ? stat.text
                 : in->is_dump  ? event
                                : arena_printf(&host->arena, "%s %s", event, stat.text);
    track.description = stat.description;
    for (size_t i = 0; i < count; i++) {
        track_builder_append(&builder, 0, (struct range){samples[i].at_ps, samples[i].at_ps}, label);
        values[i] = samples[i].value;
    }
    track_builder_finish(&builder, &track, &host->arena);
    track.values = values;
    counter_build_index(&track, &host->arena);
    host_add_track(host, track);
}

void xplane_read_counters(struct host *host, const struct line *line)
{
    struct counters in = {.host = host,
                          .line = line,
                          .is_streamz = equals(line->plane->name, "/host:tfstreamz"),
                          .is_dump = starts_with(line->name, "counters_")};
    struct stream stream = stream_open(&host->source, line->bytes);
    struct wire_field field;

    while (stream_next(&stream, &field))
        if (field.tag == TAG(4, BYTES) && stream_load(&stream, &field))
            read_samples(&in, &field);
    stream_close(&stream);
    vec_sort(&in.samples, by_series_then_time);
    for (size_t first = 0, end = 0; first < in.samples.count; first = end) {
        while (end < in.samples.count && in.samples.items[end].series == in.samples.items[first].series)
            end++;
        add_counter(host, &in, &in.samples.items[first], end - first);
    }
    free(in.samples.items);
    intern_free(&in.series);
    idmap_free(&in.metrics);
}
