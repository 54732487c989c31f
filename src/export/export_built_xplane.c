/* An xplane of a PyTorch or other Chrome trace. XProf's stats cannot hold such an op, so each has one of our own. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/builder.h"
#include "export/export.h"
#include "export/exported_events.h"
#include "load/xplane/xplane.h"
#include "load/xplane/xspace.h"
#include "model/op_message.h"
#include "names/memory/buffers.h"

struct builder_state {
    const struct host *host;
    struct xspace space;
    struct wire_out op;
    size_t kept;
    bool is_unreadable;
};

static void add_number(struct arguments *arguments, const char *name, int64_t value)
{
    vec_push(&arguments->list, (struct argument){name, arena_printf(&arguments->arena, "%" PRId64, value)});
}

static const char *launch_text(const struct launch *launch, struct arena *arena)
{
    struct builder text = {0};

    if (launch->registers != UNKNOWN)
        builder_printf(&text, "regs:%" PRId64 " ", launch->registers);
    if (launch->shared_bytes != UNKNOWN)
        builder_printf(&text, "static_shared:%" PRId64 " ", launch->shared_bytes);
    if (launch->grid)
        builder_printf(&text, "grid:%s ", launch->grid);
    if (launch->block)
        builder_printf(&text, "block:%s ", launch->block);
    builder_printf(&text, "occ_pct:%.15g", fmax(100 * launch->occupancy_share, 0));
    return builder_finish(&text, arena);
}

/* An argument that has the name of a stat would be taken for one. */
static void restate(struct arguments *arguments, const struct walk_step *step)
{
    const struct label *label = track_label(step->track, step->ref);
    size_t kept = 0;

    for (size_t i = 0; i < arguments->list.count; i++)
        if (xplane_stat_id(arguments->list.items[i].name) == STAT_OTHER)
            arguments->list.items[kept++] = arguments->list.items[i];
    arguments->list.count = kept;
    if (track_column(step->track, step->ref, COLUMN_STEP_ID))
        add_number(arguments, "group_id", track_column(step->track, step->ref, COLUMN_STEP_ID) - 1);
    if (label->flags & LABEL_STEP_MARKER)
        vec_push(&arguments->list, (struct argument){"step_name", label->name});
    if (label->flags & LABEL_ASYNC)
        add_number(arguments, "_a", 1);
    if (label->launch)
        vec_push(&arguments->list, (struct argument){"kernel_details", launch_text(label->launch, &arguments->arena)});
    for (const struct tag *tag = track_tags(step->track, step->ref); tag; tag = tag_next(tag)) {
        bool is_launch = (label->flags & LABEL_LAUNCH) || step->track->role == TRACK_STREAM;

        if (tag->kind == TAG_PRODUCER || tag->kind == TAG_CONSUMER)
            add_number(arguments,
                       is_launch                   ? "correlation_id"
                       : tag->kind == TAG_PRODUCER ? "_p"
                                                   : "_c",
                       (int64_t)(tag->value & INT64_MAX));
        else if (tag->kind == TAG_SCOPE_RANGE)
            add_number(arguments, "scope_range_id", tag->type);
        else if (tag->kind == TAG_COPIED)
            vec_push(&arguments->list,
                     (struct argument){"memcpy_details", arena_printf(&arguments->arena, "size:%" PRIu64, tag->value)});
    }
}

static uint64_t metadata_for(struct builder_state *in, struct xspace_plane *plane, const struct walk_step *step)
{
    const struct label *label = track_label(step->track, step->ref);
    uint64_t key = track_label_id(step->track, step->ref), id = xspace_find(plane, key);

    if (id)
        return id;
    in->op.count = 0;
    if (label->op != NONE)
        op_put(&in->op, &in->host->ops.items[label->op]);
    return xspace_declare(&in->space, plane, key, label->name, "",
                          (struct stat_list){.packed_name = in->op.count ? OWN_OP_STAT : NULL, .packed = &in->op});
}

static struct xspace_plane *plane_for(struct builder_state *in, const struct process *process)
{
    struct xspace_plane *plane = xspace_plane(&in->space, process->name);
    struct arguments facts = {0};

    if (plane->stats.count)
        return plane;
    add_number(&facts, OWN_OPS_STAT, 1);
    if (in->host->epoch_ns != UNKNOWN)
        add_number(&facts, "profile_start_time", in->host->epoch_ns);
    if (*process->chip)
        vec_push(&facts.list,
                 (struct argument){"gpu_device_name", process->model ? process->model->name_match : process->chip});
    if (in->host->has_step_ids)
        xspace_stat_id(plane, "group_id");
    xspace_describe(&in->space, plane, (struct stat_list){facts.list.items, facts.list.count, .packed = NULL});
    arguments_free(&facts);
    return plane;
}

static void add_track(struct builder_state *in, struct exported_events events, const struct track *track)
{
    struct xspace_plane *plane = plane_for(in, track_process(in->host, track));
    bool is_counter = track->role == TRACK_COUNTER;
    /* XProf keeps a range of ids for lines that are not work. */
    int64_t id = (track - in->host->tracks.items) + (track->role == TRACK_OTHER ? FIRST_DERIVED_LINE + 290 : 1);

    for (struct walk_step step; exported_next(&events, &step); in->kept++) {
        struct arguments arguments;

        in->is_unreadable |= !host_event_arguments(in->host, track, step.ref, &arguments);
        restate(&arguments, &step);
        if (is_counter)
            vec_push(&arguments.list, (struct argument){"value", arena_printf(&arguments.arena, "%.17g",
                                                                              track->values[step.ref.index])});

        uint64_t metadata = metadata_for(in, plane, &step);

        xspace_event(&in->space, plane, xspace_line(&in->space, plane, id, is_counter ? "_counters_" : track->name),
                     metadata, step.span,
                     (struct stat_list){arguments.list.items, arguments.list.count, .packed = NULL});
        arguments_free(&arguments);
    }
}

static void add_snapshot(struct builder_state *in, struct xspace_plane *plane, const struct snapshot *snapshot)
{
    /* No label has such a number, and no track such an id. */
    uint64_t key = (uint64_t)UINT32_MAX + 1 + snapshot->frees, metadata = xspace_find(plane, key);
    struct arguments stats = {0};

    if (!metadata)
        metadata = xspace_declare(&in->space, plane, key, snapshot->frees ? "MemoryDeallocation" : "MemoryAllocation",
                                  "", (struct stat_list){0});
    vec_push(&stats.list, (struct argument){"allocator_name", snapshot->allocator});
    add_number(&stats, "bytes_allocated", snapshot->heap_bytes);
    add_number(&stats, "allocation_bytes", snapshot->bytes);
    add_number(&stats, "addr", (int64_t)snapshot->address);
    if (snapshot->free_bytes != UNKNOWN)
        add_number(&stats, "bytes_available", snapshot->free_bytes);
    if (snapshot->owner)
        vec_push(&stats.list, (struct argument){"tf_op", snapshot->owner});
    if (snapshot->stack)
        vec_push(&stats.list, (struct argument){"source_stack", snapshot->stack});
    if (snapshot->role != BUFFER_UNKNOWN)
        vec_push(&stats.list, (struct argument){"buffer_role", buffer_role_names[snapshot->role]});
    xspace_event(&in->space, plane, xspace_line(&in->space, plane, 0, "Allocators"), metadata,
                 (struct range){snapshot->at_ps, snapshot->at_ps},
                 (struct stat_list){stats.list.items, stats.list.count, .packed = NULL});
    arguments_free(&stats);
}

/* All of them, as a copied xplane keeps: what is live in a range was allocated before it. */
static void add_snapshots(struct builder_state *in, struct request *request)
{
    const struct snapshots *snapshots = host_snapshots(in->host);

    for (size_t p = 0; snapshots->count && p < in->host->processes.count; p++) {
        const struct process *process = &in->host->processes.items[p];

        if (process->kind != PROCESS_HOST || !request_has_process(request, process))
            continue;
        for (size_t i = 0; i < snapshots->count; i++)
            if (snapshots->items[i].kind == SNAPSHOT_BLOCK)
                add_snapshot(in, plane_for(in, process), &snapshots->items[i]);
        return;
    }
}

bool export_built_xplane(struct request *request, const struct host *host, FILE *out, struct error *err)
{
    struct builder_state in = {.host = host};
    struct sieve sieve = {0};

    for (const struct track *track = host->tracks.items; track < host->tracks.items + host->tracks.count; track++)
        if (request_has_process(request, track_process(host, track)))
            add_track(&in, exported_events_of(request, (struct scoped_track){host, track}, &sieve), track);
    add_snapshots(&in, request);

    struct wire_out bytes = xspace_finish(&in.space);

    fwrite(bytes.items, 1, bytes.count, out);
    free(bytes.items);
    free(in.op.items);
    return (!in.is_unreadable || error_set(err, ERROR_IO, "%s changed while it was exported", host->path)) &&
           (in.kept || error_set(err, ERROR_IO, "no event of %s is in this scope", host->name));
}
