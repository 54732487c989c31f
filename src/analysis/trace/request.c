#include "analysis/trace/request.h"

#include <inttypes.h>

#include "analysis/trace/derived.h"
#include "analysis/trace/steps.h"

static bool narrow_to_step(struct request *request, struct error *err)
{
    struct range step = NO_TIME;

    for (size_t i = 0; i < request->run->hosts.count; i++) {
        const struct host *host = request->run->hosts.items[i];
        const struct step *own =
            request_has_host(request, host) ? step_numbered(request->run, host, request->query.scope.step) : NULL;

        if (own)
            step = range_union(step, range_shift(step_window(host_steps(host), own, NULL), host->offset_ps));
        for (size_t j = 0; j < host->stored.steps.count; j++)
            if (host->stored.steps.items[j].step == request->query.scope.step)
                step = range_union(step, (struct range){0, 0});
    }
    request->range = range_clip(request->range, step);
    return step.from_ps <= step.until_ps ||
           error_set(err, ERROR_USAGE, "this profile has no step %" PRId64, request->query.scope.step);
}

bool request_open(struct request *request, const struct run *run, const struct query *query, struct arena *arena,
                  const struct progress *progress, struct error *err)
{
    const struct scope *scope = &query->scope;

    *request = (struct request){
        .run = run, .query = *query, .range = range_clip(scope->range, ALL_TIME), .arena = arena, .progress = progress};
    return (filter_compile(&request->hosts, scope->host, err) || error_prefix(err, "--host")) &&
           (filter_compile(&request->devices, scope->device, err) || error_prefix(err, "--device")) &&
           (filter_compile(&request->programs, scope->program, err) || error_prefix(err, "--program")) &&
           (filter_compile(&request->allocators, query->allocator, err) || error_prefix(err, "--allocator")) &&
           (matcher_compile(&request->filter, scope->filter, err) || error_prefix(err, "--filter")) &&
           (!run || scope->step == UNKNOWN || narrow_to_step(request, err));
}

bool request_close(struct request *request, struct error *err)
{
    struct filter *filters[] = {&request->hosts, &request->devices, &request->programs, &request->allocators,
                                &request->filter.filter};
    bool ok = true;

    for (size_t i = 0; i < COUNT(filters); i++) {
        ok = ok && filter_check(filters[i], err);
        filter_free(filters[i]);
    }
    return ok;
}

bool request_has_host(struct request *request, const struct host *host)
{
    return filter_matches(&request->hosts, host->name);
}

bool request_has_process(struct request *request, const struct process *process)
{
    bool is_listed = !request->only_on_count;

    for (size_t i = 0; !is_listed && i < request->only_on_count; i++)
        is_listed = request->only_on[i].process == process;
    return is_listed &&
           (filter_matches(&request->devices, process->name) || filter_matches(&request->devices, process->short_name));
}

struct range request_device_range(const struct request *request, const struct host *host, const struct process *process)
{
    const struct step *step =
        request->query.scope.step != UNKNOWN ? step_numbered(request->run, host, request->query.scope.step) : NULL;

    return range_clip(request_range(request, host), step ? step_window(host_steps(host), step, process) : ALL_TIME);
}

bool request_is_narrowed(const struct request *request)
{
    const struct scope *scope = &request->query.scope;

    return request_has_range(request) || *scope->host || *scope->device || *scope->program || *scope->filter;
}

struct listed {
    const struct host *host;
    struct track_id id;
};

struct track_list {
    VEC(struct listed) tracks;
    const struct progress *progress;
};

static void build_listed(void *context, size_t i)
{
    const struct track_list *list = context;

    if (!is_cancelled(list->progress))
        track_get(list->tracks.items[i].host, list->tracks.items[i].id);
}

struct scoped_tracks request_tracks(struct request *request, bool with_derived)
{
    struct track_list list = {.progress = request->progress};

    for (size_t h = 0; h < request->run->hosts.count; h++) {
        const struct host *host = request->run->hosts.items[h];

        for (uint32_t i = 0; request_has_host(request, host) && i < host->tracks.count; i++) {
            if (!request_has_process(request, track_process(host, &host->tracks.items[i])))
                continue;
            for (struct track_id id = {i, 0}; id.kind < SHOWN_KINDS; id.kind++)
                if (id.kind == TRACK_STORED || (with_derived && id.kind != DERIVED_LAYERS && track_exists(host, id)))
                    vec_push(&list.tracks, (struct listed){host, id});
        }
    }
    if (with_derived)
        parallel_for(list.tracks.count, build_listed, &list);
    arena_adopt(request->arena, list.tracks.items);
    struct scoped_tracks out = {arena_new(request->arena, struct scoped_track, list.tracks.count), 0};
    for (size_t i = 0; i < list.tracks.count; i++) {
        const struct track *track = track_peek(list.tracks.items[i].host, list.tracks.items[i].id);

        if (track && track->event_count)
            out.items[out.count++] = (struct scoped_track){list.tracks.items[i].host, track};
    }
    return out;
}

void request_sieve(struct request *request, struct sieve *sieve, struct scoped_track of)
{
    sieve_set(sieve, of.host, of.track, &request->filter, &request->programs, request->arena);
}
