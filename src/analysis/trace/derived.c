#include "analysis/trace/derived.h"

#include <stdlib.h>

#include "analysis/links/cohorts.h"
#include "analysis/trace/op_spans.h"
#include "analysis/trace/queues.h"
#include "analysis/trace/sweep.h"
#include "model/track_builder.h"
#include "model/walk.h"

bool track_exists(const struct host *host, struct track_id id)
{
    const struct track *base = &host->tracks.items[id.base];
    const struct process *process = track_process(host, base);

    if (id.kind == TRACK_STORED || id.kind >= SHOWN_KINDS)
        return true;
    if (id.kind == DERIVED_STEPS)
        return id.base == process->first_track && base->role != TRACK_STEPS &&
               (process->runs_ops || (process->kind == PROCESS_HOST && track_has_tag(base, TAG_ROOT)));
    if (id.kind == DERIVED_LAYERS)
        return id.base == process->first_track && process->runs_ops;
    if (id.kind == DERIVED_QUEUE)
        return track_is_queue(host, base);
    if (id.kind == DERIVED_EXPOSED)
        return base->leads_ops && host->has_collectives;
    /* Old files store these tracks. */
    if (!base->runs_ops || (is_device(process) && process->stores_derived))
        return false;
    if (id.kind == DERIVED_MODULES)
        return base->role != TRACK_OPS || !process->stores_modules;
    return id.kind != DERIVED_XLA_OPS || base->role == TRACK_STREAM;
}

const char *track_title(const struct host *host, struct track_id id)
{
    static const char *const titles[] = {
        [DERIVED_STEPS] = "Steps",
        [DERIVED_MODULES] = "XLA Modules",
        [DERIVED_XLA_OPS] = "XLA Ops",
        [DERIVED_SCOPES] = "Name scope",
        [DERIVED_FRAMEWORK_OPS] = "Framework ops",
        [DERIVED_SOURCE] = "Source",
        [DERIVED_EXPOSED] = "Exposed comms",
        [DERIVED_QUEUE] = "Queued",
        [DERIVED_LAYERS] = "Layers",
    };

    return id.kind < COUNT(titles) && titles[id.kind] ? titles[id.kind] : host->tracks.items[id.base].name;
}

static void derive_steps(const struct host *host, struct track *track, struct track_builder *builder,
                         struct arena *arena)
{
    const struct cohorts *cohorts = host_cohorts(host);
    const struct range *spans = cohort_spans(host, track_process(host, track));
    struct label *labels = arena_new(arena, struct label, cohorts->all.count);

    for (uint32_t i = 0; i < cohorts->all.count; i++) {
        const char *name = cohorts->all.items[i].name;
        struct range span =
            is_device(track_process(host, track)) ? spans[i] : range_union(spans[i], cohorts->all.items[i].root);

        labels[i] = (struct label){.name = name ? name : "", .op = NONE, .locator = NONE, .flags = LABEL_STEP_MARKER};
        if (name && range_length(span))
            track_builder_add(builder, &(struct raw_event){span.from_ps, range_length(span), i, NONE, .async = true});
    }
    track->labels = labels;
    track->label_count = cohorts->all.count;
    track->role = TRACK_STEPS;
}

/* A device is busy when its ops run. Any other process is busy when anything does. */
static bool counts_as_busy(const struct host *host, const struct track *track)
{
    const struct process *process = track_process(host, track);

    return is_device(process) && process->runs_ops ? track->runs_ops : track->role != TRACK_COUNTER && !track->repeats;
}

static void derive_busy(const struct host *host, struct track_id id, struct track *track, struct track_builder *builder)
{
    static const struct label busy = {.name = "busy", .op = NONE, .locator = NONE};
    const struct process *process = track_process(host, track);
    struct range open = NO_TIME;
    struct walk walk = {0};
    struct walk_step step;

    for (uint32_t i = process->first_track; i < process->first_track + process->track_count; i++) {
        const struct track *part = &host->tracks.items[i];
        uint32_t lanes = part->stray_count ? part->shown_lanes : MIN(part->shown_lanes, 1);

        for (uint32_t lane = 0; lane < lanes; lane++)
            if (id.kind == DERIVED_BUSY ? i == id.base : counts_as_busy(host, part))
                walk_add_lane(&walk, part, lane, ALL_TIME);
    }
    while (walk_next(&walk, &step)) {
        if (step.span.from_ps > open.until_ps && open.from_ps <= open.until_ps) {
            track_builder_append(builder, 0, open, 0);
            open = NO_TIME;
        }
        open = range_union(open, step.span);
        walk_skip_inside(&walk, open);
    }
    if (open.from_ps <= open.until_ps)
        track_builder_append(builder, 0, open, 0);
    track->labels = &busy;
    track->label_count = 1;
}

static void derive_queue(const struct host *host, const struct track *base, struct track *track,
                         struct track_builder *builder, struct arena *arena)
{
    static const struct label queued = {.name = "queued", .op = NONE, .locator = NONE};
    struct queue queue = queue_of(host, base);
    VEC(double) depths = {0};

    for (size_t launched = 0, started = 0, count = queue.starts_ps.count; started < count;) {
        int64_t at_ps =
            MIN(queue.starts_ps.items[started], launched < count ? queue.launches_ps.items[launched] : INT64_MAX);

        while (launched < count && queue.launches_ps.items[launched] <= at_ps)
            launched++;
        while (started < count && queue.starts_ps.items[started] <= at_ps)
            started++;
        track_builder_append(builder, 0, (struct range){at_ps, at_ps}, 0);
        vec_push(&depths, (double)(launched - started));
    }
    queue_free(&queue);
    track->name = arena_printf(arena, "%s - from %s", track->name, base->name);
    track->role = TRACK_COUNTER;
    track->values = arena_adopt(arena, depths.items);
    track->labels = &queued;
    track->label_count = 1;
}

static void derive_exposed(const struct host *host, struct track *track, struct track_builder *builder)
{
    static const struct label exposed = {.name = "exposed collective", .op = NONE, .locator = NONE};
    struct spans spans = exposed_collectives(host, track_process(host, track));

    for (size_t i = 0; i < spans.count; i++)
        track_builder_append(builder, 0, spans.items[i], 0);
    free(spans.items);
    track->labels = &exposed;
    track->label_count = 1;
}

struct track *track_blank(const struct host *host, struct track_id id, struct arena *arena)
{
    struct track *track = arena_new(arena, struct track, 1);

    *track = (struct track){.name = track_title(host, id),
                            .process = host->tracks.items[id.base].process,
                            .role = TRACK_OTHER,
                            .repeats = true,
                            .derived = true};
    return track;
}

static const void *derive(const void *owner, uint64_t key, struct arena *arena)
{
    const struct host *host = owner;
    struct track_id id = {(uint32_t)key, (uint32_t)(key >> 32)};
    struct track *track = track_blank(host, id, arena);
    struct track_builder builder = {0};

    if (id.kind == DERIVED_STEPS)
        derive_steps(host, track, &builder, arena);
    else if (id.kind == DERIVED_EXPOSED)
        derive_exposed(host, track, &builder);
    else if (id.kind == DERIVED_QUEUE)
        derive_queue(host, &host->tracks.items[id.base], track, &builder, arena);
    else
        derive_busy(host, id, track, &builder);
    track_builder_finish(&builder, track, arena);
    if (track->role == TRACK_COUNTER)
        counter_build_index(track, arena);
    return track;
}

static bool joins_ops(uint32_t kind)
{
    return kind == DERIVED_MODULES || (kind >= DERIVED_XLA_OPS && kind <= DERIVED_SOURCE);
}

/* A stream's modules also stand for its runs of programs, which reports ask for alone. */
struct track_id track_family(const struct host *host, struct track_id id)
{
    if (joins_ops(id.kind) && (id.kind != DERIVED_MODULES || host->tracks.items[id.base].role == TRACK_THREAD))
        id.kind = DERIVED_SCOPES;
    return id;
}

static uint64_t family_key(const struct host *host, struct track_id id)
{
    return (uint64_t)track_family(host, id).kind << 32 | id.base;
}

static const void *derive_family(const void *owner, uint64_t key, struct arena *arena)
{
    const struct host *host = owner;
    const struct track *base = &host->tracks.items[(uint32_t)key];
    struct track **tracks = arena_new(arena, struct track *, SHOWN_KINDS);

    for (struct track_id id = {(uint32_t)key, 0}; id.kind < SHOWN_KINDS; id.kind++) {
        if (family_key(host, id) != key || (id.kind == DERIVED_XLA_OPS && base->role != TRACK_STREAM))
            continue;
        tracks[id.kind] = track_blank(host, id, arena);
        if (base->role != TRACK_OPS)
            tracks[id.kind]->name = arena_printf(arena, "%s - from %s", track_title(host, id), base->name);
    }
    derive_op_spans(host, base, tracks, arena);
    return tracks;
}

/* Where events nest cleanly, the top lane already says when the track is busy. */
static const struct track *stored_equivalent(const struct host *host, struct track_id id)
{
    const struct track *base = &host->tracks.items[id.base], *only = NULL;
    const struct process *process = track_process(host, base);

    if (id.kind == TRACK_STORED || (id.kind == DERIVED_BUSY && !base->stray_count))
        return base;
    for (uint32_t i = 0; id.kind == DERIVED_PROCESS_BUSY && i < process->track_count; i++) {
        const struct track *track = &host->tracks.items[process->first_track + i];

        if (!counts_as_busy(host, track))
            continue;
        if (only || track->stray_count)
            return NULL;
        only = track;
    }
    return only;
}

const struct track *track_get(const struct host *host, struct track_id id)
{
    const struct track *stored = stored_equivalent(host, id);

    if (joins_ops(id.kind))
        return ((struct track *const *)memo_get(host->results, derive_family, host, family_key(host, id)))[id.kind];
    return stored ? stored : memo_get(host->results, derive, host, family_key(host, id));
}

const struct track *track_peek(const struct host *host, struct track_id id)
{
    const struct track *stored = stored_equivalent(host, id);

    if (joins_ops(id.kind))
        return memo_peek(host->results, derive_family, family_key(host, id)) ? track_get(host, id) : NULL;
    return stored ? stored : memo_peek(host->results, derive, family_key(host, id));
}
