/* The order of a load: find the planes, index them, read their labels and all lines side by side, then make tracks. */
#include "load/xplane/xplane.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/text.h"
#include "load/common/host_builder.h"
#include "model/export_mark.h"

/* A timestamp from here on counts from 1970, and would overflow in picoseconds. */
#define FIRST_EPOCH_NS INT64_C(9200000000000000)
enum { DERIVED_LINES = 390 };

static bool fail_damaged(uint64_t offset, struct error *err)
{
    return error_set(err, ERROR_IO, "damaged at byte %" PRIu64 ", or not an xplane file", offset);
}

static void read_note(struct host *host, const struct wire_field *field, bool *named)
{
    const char *text = intern_text(&host->strings, field->bytes, field->value);

    if (field->tag == TAG(2, BYTES)) {
        host_diagnose(host, SEVERITY_ERROR, "profiler-error", 1, text);
    } else if (field->tag == TAG(3, BYTES)) {
        host_diagnose(host, SEVERITY_WARNING, equals(text, DAMAGED_SOURCE) ? "damaged-source" : "profiler-warning", 1,
                      text);
    } else if (*text && !*named) {
        host->name = text;
        *named = true;
    }
}

static bool find_planes(struct xplane_reader *reader, struct error *err)
{
    struct host *host = reader->host;
    struct stream stream = stream_open(&host->source, (struct extent){0, host->source.size});
    struct wire_field field;
    bool named = false;

    while (reader->file->planes.count <= limit_of(LIMIT_TRACKS) && stream_next(&stream, &field)) {
        if (field.tag == TAG(1, BYTES))
            vec_push(&reader->file->planes, (struct plane){.bytes = stream_extent(&stream, &field)});
        else if ((field.tag == TAG(2, BYTES) || field.tag == TAG(3, BYTES) || field.tag == TAG(4, BYTES)) &&
                 stream_load(&stream, &field))
            read_note(host, &field, &named);
    }
    stream_close(&stream);
    size_t planes = reader->file->planes.count;
    if (!limit_check(LIMIT_TRACKS, planes, err))
        return false;
    if (stream.bad && !stream.overran)
        return fail_damaged(stream.field_start, err);
    if (!planes && stream.bad)
        return error_set(err, ERROR_IO, "cut off inside its first plane, so nothing is left to show");
    if (!planes && host->diagnostics.count)
        return error_set(err, ERROR_IO, "it has no planes, and says: %s", host->diagnostics.items[0].message);
    if (!planes)
        return error_set(err, ERROR_IO, "not a profile or an HLO program");
    if (stream.bad || host->source.cut_off)
        host_diagnose(host, SEVERITY_WARNING, "cut-off", 1,
                      arena_printf(&host->arena, "%s is cut off; showing its %zu complete plane%s",
                                   base_name(host->path), planes, planes == 1 ? "" : "s"));
    return true;
}

static bool is_plausible_name(const char *name)
{
    for (const char *at = name; *at;)
        if (text_is_control(text_decode(&at)))
            return false;
    return *name;
}

static bool read_planes(struct xplane_reader *reader, struct error *err)
{
    bool plausible = false;
    int64_t host_planes = 0;
    uint32_t labels = (uint32_t)reader->host->labels.count;

    for (size_t i = 0; i < reader->file->planes.count; i++) {
        struct plane *plane = &reader->file->planes.items[i];

        bool is_sound = xplane_read_plane(reader, plane);

        plane->first_label = labels;
        labels += (uint32_t)plane->event_kinds.count;

        if (!limit_check(LIMIT_TRACKS, reader->lines.count, err) || !limit_check(LIMIT_NAMES, reader->name_count, err))
            return false;
        if (!is_sound)
            return fail_damaged(reader->damage_at, err);
        if (plane->kind == PROCESS_HOST)
            reader->main_process_id = plane->process_id;
        host_planes += plane->kind == PROCESS_HOST;
        plausible |= is_plausible_name(plane->name);
    }
    host_diagnose(
        reader->host, SEVERITY_WARNING, "joined", host_planes > 1,
        "this looks like several hosts' files joined into one, so steps may count twice; open them as separate files");
    /* Protobuf has no magic number, and other messages can pass for planes. They have no names. */
    return plausible || error_set(err, ERROR_IO, "not a profile or an HLO program");
}

static int64_t row_id(const struct line *line)
{
    return line->display_id ? line->display_id : line->id;
}

static bool is_counters(const struct line *line)
{
    return equals(line->name, "_counters_") || equals(line->plane->name, "/host:tfstreamz");
}

/* Lines with one id are one track. A writer that leaves ids out means them to be told apart by name. */
static int by_row(const struct line *a, const struct line *b)
{
    if (a->plane != b->plane)
        return COMPARE(a->plane, b->plane);
    if (row_id(a) != row_id(b))
        return COMPARE(row_id(a), row_id(b));
    return row_id(a) ? COMPARE(is_counters(a), is_counters(b)) : strcmp(a->name, b->name);
}

static int by_row_then_offset(const void *left, const void *right)
{
    const struct line *a = left, *b = right;

    return by_row(a, b) ? by_row(a, b) : COMPARE(a->bytes.offset, b->bytes.offset);
}

static bool is_derived(const struct line *line)
{
    return (uint32_t)line->id - FIRST_DERIVED_LINE < DERIVED_LINES && line->plane->kind <= PROCESS_OTHER_DEVICE;
}

static enum track_role role_of(const struct line *line)
{
    enum process_kind kind = line->plane->kind;

    if (kind > PROCESS_OTHER_DEVICE)
        return TRACK_THREAD;
    if (equals(line->name, "Steps") || equals(line->name, "Sparse Core Steps"))
        return TRACK_STEPS;
    if (equals(line->name, "XLA Modules") || equals(line->name, "Sparse Core Modules"))
        return TRACK_MODULES;
    if (kind != PROCESS_GPU && (equals(line->name, "XLA Ops") || equals(line->name, "Sparse Core Ops")))
        return TRACK_OPS;
    return kind == PROCESS_GPU && !is_derived(line) && !strstr(line->name, "overhead") ? TRACK_STREAM : TRACK_OTHER;
}

struct line_batch {
    struct xplane_reader *reader;
    VEC(struct line *) lines; /* NULL stands for the labels */
};

static void read_line_or_labels(void *context, size_t i)
{
    const struct line_batch *batch = context;
    struct xplane_reader *reader = batch->reader;

    if (batch->lines.items[i]) {
        xplane_read_line(reader, batch->lines.items[i]);
        return;
    }
    for (size_t plane = 0; plane < reader->file->planes.count; plane++)
        if (!xplane_read_labels(reader, &reader->file->planes.items[plane]))
            break;
}

static int by_size(const void *left, const void *right)
{
    const struct line *a = *(struct line *const *)left, *b = *(struct line *const *)right;

    return a && b ? COMPARE(b->bytes.size, a->bytes.size) : COMPARE(!b, !a);
}

/* The labels and the longest lines go first, so that the threads finish together. */
static void read_lines_between(struct xplane_reader *reader, size_t first, size_t end)
{
    struct line_batch batch = {.reader = reader};

    if (!reader->has_read_labels)
        vec_push(&batch.lines, NULL);
    for (size_t i = first; i < end; i++)
        vec_push(&batch.lines, &reader->lines.items[i]);
    vec_sort(&batch.lines, by_size);
    parallel_for(batch.lines.count, read_line_or_labels, &batch);
    reader->has_read_labels = true;
    free(batch.lines.items);
}

static bool surely_runs_ops(const struct host *host, const struct line *line)
{
    if (!line->events.lanes.count || line->plane->has_own_ops || is_counters(line))
        return false;

    uint32_t label = lane_label(&line->events.lanes.items->events.lane, 0);

    return role_of(line) == TRACK_STREAM || (role_of(line) == TRACK_OPS && label < line->plane->event_kinds.count &&
                                             host->labels.items[line->plane->first_label + label].op != NONE);
}

/* Most of a GPU capture is the host's. Returns how many lines it read, and drops the rest if they are not needed. */
static size_t read_device_lines(struct xplane_reader *reader)
{
    struct line *lines = reader->lines.items;
    size_t count = 0;

    for (size_t i = 0; i < reader->lines.count; i++) {
        struct line line = lines[i];

        if (line.plane->kind <= PROCESS_GPU) {
            lines[i] = lines[count];
            lines[count++] = line;
        }
    }
    read_lines_between(reader, 0, count);
    for (size_t i = 0; i < count && !reader->damage_at; i++)
        if (surely_runs_ops(reader->host, &lines[i]))
            reader->lines.count = count;
    return count;
}

static bool read_lines(struct xplane_reader *reader, struct error *err)
{
    size_t done = reader->host->needs == NEEDS_OPS ? read_device_lines(reader) : 0;

    read_lines_between(reader, done, reader->lines.count);
    if (is_cancelled(reader->progress))
        return error_set(err, ERROR_IO, "cancelled");
    if (reader->damage_at)
        return fail_damaged(reader->damage_at, err);
    vec_sort(&reader->lines, by_row_then_offset);
    for (size_t i = 0; i < reader->lines.count; i++) {
        const struct line *line = &reader->lines.items[i];

        if (line->damage_at)
            return fail_damaged(line->damage_at, err);
        host_diagnose(reader->host, SEVERITY_WARNING, "open-ended", line->open_ended,
                      "events with no usable end are drawn at their start and left out of statistics");
        host_diagnose(reader->host, SEVERITY_WARNING, "untimed", line->out_of_range,
                      "events that start days away from their thread are left out");
        host_diagnose(reader->host, SEVERITY_WARNING, "unnamed", line->unnamed,
                      "events whose metadata is missing are shown as (unnamed)");
    }
    return true;
}

static void place_lines_in_time(struct xplane_reader *reader)
{
    struct host *host = reader->host;
    int64_t earliest_ns = UNKNOWN;

    for (size_t i = 0; i < reader->lines.count; i++)
        if (reader->lines.items[i].timestamp_ns >= FIRST_EPOCH_NS &&
            (earliest_ns == UNKNOWN || reader->lines.items[i].timestamp_ns < earliest_ns))
            earliest_ns = reader->lines.items[i].timestamp_ns;
    if (host->epoch_ns == UNKNOWN)
        host->epoch_ns = earliest_ns;
    for (size_t i = 0; i < reader->lines.count; i++) {
        struct line *line = &reader->lines.items[i];
        int64_t ns = line->timestamp_ns - (line->timestamp_ns >= FIRST_EPOCH_NS ? host->epoch_ns : 0);

        line->shift_ps = 1000 * CLAMP(ns, -TIME_LIMIT / 2000, TIME_LIMIT / 2000);
        host_diagnose(host, SEVERITY_WARNING, "far-clock", line->shift_ps / 1000 != ns,
                      "tracks whose clocks are over 6 days from the start are drawn at that distance");
    }
}

struct row {
    struct line *lines;
    size_t line_count;
    struct track track;
    struct arena arena;
};

static void build_row(void *rows, size_t index)
{
    struct row *row = (struct row *)rows + index;

    for (struct line *line = row->lines; line < row->lines + row->line_count; line++) {
        struct label_map map = {(uint32_t)line->plane->event_kinds.count, line->plane->first_label, line->label_map};

        track_builder_translate(&line->events, map, line->shift_ps);
        if (line > row->lines)
            track_builder_merge(&row->lines->events, &line->events, line->bytes.offset - row->lines->bytes.offset);
    }
    track_builder_finish(&row->lines->events, &row->track, &row->arena);
}

static struct track describe_track(struct host *host, const struct line *line)
{
    const char *name = *line->display_name ? line->display_name : line->name;

    return (struct track){
        .name = *name ? host_text(host, name) : arena_printf(&host->arena, "Thread %" PRId64, row_id(line)),
        .process = line->plane->process,
        .role = role_of(line),
        .repeats = is_derived(line) && role_of(line) != TRACK_OPS,
        .file_offset = line->bytes.offset,
    };
}

static void make_tracks(struct xplane_reader *reader)
{
    struct host *host = reader->host;
    VEC(struct row) rows = {0};

    for (size_t i = 0; i < reader->lines.count; i++) {
        struct line *line = &reader->lines.items[i];

        xplane_keep_snapshots(reader, line);
        if (is_counters(line) || starts_with(line->name, "counters_"))
            xplane_read_counters(host, line);
        if (is_counters(line))
            continue;
        if (!rows.count || by_row(vec_last(&rows)->lines, line) != 0)
            vec_push(&rows, (struct row){.lines = line, .track = describe_track(host, line)});
        vec_last(&rows)->line_count++;
        xplane_map_labels(reader, line, vec_last(&rows)->track.role);
    }
    parallel_for(rows.count, build_row, rows.items);
    host->has_step_ids = rows.count > 0;
    for (struct row *row = rows.items; row && row < rows.items + rows.count; row++) {
        arena_merge(&host->arena, &row->arena);
        if (!row->track.event_count && !row->track.aggregate_count)
            continue;
        host_add_track(host, row->track);
        host->has_step_ids &= row->lines->plane->names_groups || row->lines->plane->kind == PROCESS_OTHER;
    }
    free(rows.items);
}

static void free_reader(struct xplane_reader *reader)
{
    for (size_t i = 0; i < reader->lines.count; i++) {
        struct line *line = &reader->lines.items[i];

        track_builder_free(&line->events);
        intern_free(&line->variants);
        intern_free(&line->strings);
        free(line->label_map);
        free(line->snapshots.items);
        free(line->peaks.items);
    }
    for (size_t i = 0; i < reader->file->planes.count; i++)
        free(reader->file->planes.items[i].event_entries.items);
    free(reader->lines.items);
    free(reader->label_by_key.items);
    intern_free(&reader->op_keys);
    intern_free(&reader->label_keys);
    idmap_free(&reader->program_names);
    arena_adopt(&reader->host->arena, reader->file->planes.items);
    arena_adopt(&reader->host->arena, reader->file->metadata.items);
    arena_adopt(&reader->host->arena, reader->file->snapshot_lines.items);
}

bool xplane_read(struct host *host, bool keeps_names, struct progress *progress, struct error *err)
{
    struct xplane_reader reader = {.host = host,
                                   .file = arena_new(&host->arena, struct xplane_file, 1),
                                   .progress = progress,
                                   .keeps_names = keeps_names};
    bool ok = find_planes(&reader, err) && read_planes(&reader, err) && read_lines(&reader, err);

    if (ok) {
        place_lines_in_time(&reader);
        make_tracks(&reader);
        xplane_name_programs(&reader);
        if (reader.topology)
            xplane_place_chips(host, reader.topology);
        host->reader = reader.file;
        host->read_arguments = xplane_read_arguments;
    }
    free_reader(&reader);
    return ok;
}
