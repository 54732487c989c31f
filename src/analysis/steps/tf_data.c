#include "analysis/steps/tf_data.h"

#include <stdlib.h>

#include "analysis/links/iterator_calls.h"
#include "base/text.h"
#include "base/units.h"
#include "names/iterators.h"
#include "names/scopes.h"

struct pipeline {
    struct iterator_row head;
    struct intern names; /* in step with iterators */
    VEC(struct iterator_row) iterators;
    bool feeds_device; /* it only moves another pipeline's elements to a device */
};

struct tabulator {
    struct request *request;
    VEC(struct pipeline) pipelines;
};

static void count_call(struct iterator_row *row, const struct iterator_call *call)
{
    int64_t time_ps = range_length(call->span);

    row->min_ps = row->calls++ ? MIN(row->min_ps, time_ps) : time_ps;
    row->total_ps = add_capped(row->total_ps, time_ps);
    row->self_ps = add_capped(row->self_ps, call->self_ps);
    row->mean_ps = row->total_ps / row->calls;
    if (time_ps >= row->max_ps) {
        row->max_ps = time_ps;
        row->track = call->track;
        row->event = call->ref;
    }
}

static uint32_t iterator_named(struct pipeline *pipeline, const char *name)
{
    uint32_t index = intern_add(&pipeline->names, name, strlen(name));

    if (index == pipeline->iterators.count)
        vec_push(&pipeline->iterators,
                 (struct iterator_row){
                     .tree = {iterator_depth(name) + 1, hash_mix(pipeline->head.tree.key, hash_text(name)), false},
                     .host_name = pipeline->head.host_name,
                     .name = chain_last(name),
                     .long_name = name,
                     .is_async = iterator_kind_of(chain_last(name))->is_async,
                     .host = pipeline->head.host});
    return index;
}

/* The calls are one root call and all that served it. */
static void count_root_call(struct pipeline *pipeline, const struct iterator_call *root,
                            const struct iterator_call *const *calls, size_t count)
{
    bool is_slowest = range_length(root->span) >= pipeline->head.max_ps;
    size_t bottleneck = 0;

    count_call(&pipeline->head, root);
    for (size_t i = 0; i < count; i++) {
        uint32_t index = iterator_named(pipeline, iterator_name(calls[i]));

        count_call(&pipeline->iterators.items[index], calls[i]);
    }

    int64_t *blocking_ps = xcalloc(pipeline->iterators.count, sizeof *blocking_ps);

    for (size_t i = 0; i < count; i++) {
        uint32_t index = iterator_named(pipeline, iterator_name(calls[i]));

        blocking_ps[index] = add_capped(blocking_ps[index], calls[i]->blocks ? calls[i]->self_ps : 0);
        bottleneck = blocking_ps[index] > blocking_ps[bottleneck] ? index : bottleneck;
    }
    for (size_t i = 0; is_slowest && i < pipeline->iterators.count; i++) {
        pipeline->iterators.items[i].slowest_self_ps = blocking_ps[i];
        pipeline->iterators.items[i].is_bottleneck = i == bottleneck && range_length(root->span) > SLOW_CALL_PS;
    }
    pipeline->head.slow_calls += range_length(root->span) > SLOW_CALL_PS;
    pipeline->iterators.items[bottleneck].slow_calls += range_length(root->span) > SLOW_CALL_PS;
    free(blocking_ps);
}

static int by_root(const void *left, const void *right)
{
    const struct iterator_call *a = *(const struct iterator_call *const *)left,
                               *b = *(const struct iterator_call *const *)right;

    return a->root != b->root ? COMPARE(a->root, b->root) : COMPARE(a, b);
}

static void take_saved(struct tabulator *in, const struct host *host)
{
    for (size_t i = 0; i < host->stored.iterators.count && !request_has_range(in->request); i++) {
        struct iterator_row saved = host->stored.iterators.items[i];

        saved.host = host;
        if (!saved.tree.depth) {
            saved.tree.key = hash_mix(hash_text(saved.host_name), i);
            vec_push(&in->pipelines,
                     (struct pipeline){.head = saved, .feeds_device = pipeline_feeds_device(saved.name)});
            continue;
        }

        struct pipeline *pipeline = vec_last(&in->pipelines);
        uint32_t index = iterator_named(pipeline, saved.long_name);
        struct iterator_row *row = &pipeline->iterators.items[index];

        *row = (struct iterator_row){row->tree,        row->host_name,
                                     row->name,        row->long_name,
                                     saved.calls,      saved.total_ps,
                                     saved.self_ps,    saved.calls > 0 ? saved.total_ps / saved.calls : UNKNOWN,
                                     UNKNOWN,          UNKNOWN,
                                     saved.slow_calls, saved.slowest_self_ps,
                                     row->is_async,    saved.is_bottleneck,
                                     .host = host};
    }
}

static void tabulate_host(struct tabulator *in, const struct host *host)
{
    const struct iterator_calls *calls = host_iterator_calls(host);
    struct range range = request_range(in->request, host);
    VEC(const struct iterator_call *) served = {0};
    struct idmap by_root_id = {0}, feeders = {0};
    size_t numbers[2] = {0};

    for (const struct iterator_call *call = calls->all.items; call && call < calls->all.items + calls->all.count;
         call++) {
        if (iterator_feeds_device(iterator_name(call)))
            idmap_put(&feeders, call->parent_iterator, 0);
        if (call->root != NONE && calls->all.items[call->root].span.from_ps < range.until_ps &&
            calls->all.items[call->root].span.until_ps > range.from_ps)
            vec_push(&served, call);
    }
    vec_sort(&served, by_root);
    for (size_t first = 0, end = 0; first < served.count; first = end) {
        const struct iterator_call *root = &calls->all.items[served.items[first]->root];
        bool feeds = idmap_get(&feeders, root->iterator) != NONE;

        while (end < served.count && served.items[end]->root == served.items[first]->root)
            end++;
        if (idmap_get(&by_root_id, root->iterator) == NONE) {
            idmap_put(&by_root_id, root->iterator, (uint32_t)in->pipelines.count);
            vec_push(&in->pipelines,
                     (struct pipeline){.head = {.tree.key = hash_mix(hash_text(host->name), root->iterator),
                                                .host_name = host->name,
                                                .name = arena_printf(in->request->arena, "%s:%zu",
                                                                     feeds ? "Device" : "Host", numbers[feeds]++),
                                                .host = host},
                                       .feeds_device = feeds});
        }
        count_root_call(&in->pipelines.items[idmap_get(&by_root_id, root->iterator)], root, &served.items[first],
                        end - first);
    }
    free(served.items);
    idmap_free(&by_root_id);
    idmap_free(&feeders);
    take_saved(in, host);
}

static int by_long_name(const void *left, const void *right)
{
    return strcmp(((const struct iterator_row *)left)->long_name, ((const struct iterator_row *)right)->long_name);
}

static void conclude(struct pipeline *pipeline, struct arena *arena)
{
    struct iterator_row *head = &pipeline->head;
    bool works_ahead = false;

    vec_sort(&pipeline->iterators, by_long_name);
    head->self_ps = head->slowest_self_ps = UNKNOWN;
    for (size_t i = 0; i < pipeline->iterators.count; i++) {
        struct iterator_row *row = &pipeline->iterators.items[i];

        /* An iterator whose calls the capture missed leaves a level out. */
        row->tree.depth = CLAMP(row->tree.depth, 1, i ? row[-1].tree.depth + 1 : 1);
        works_ahead |= iterator_kind_of(row->name)->prefetches;
        if (row->is_bottleneck) {
            head->bottleneck = row->name;
            head->advice = row->advice = iterator_kind_of(row->name)->advice;
        }
    }

    if (head->bottleneck && !works_ahead)
        head->advice = arena_printf(
            arena, "end the pipeline with prefetch(tf.data.AUTOTUNE), so that it works during the step%s%s",
            head->advice ? "; then " : "", head->advice ? head->advice : "");
}

static int by_slowest_call(const void *left, const void *right)
{
    const struct pipeline *a = left, *b = right;

    if (a->feeds_device != b->feeds_device)
        return COMPARE(a->feeds_device, b->feeds_device);
    return a->head.max_ps != b->head.max_ps ? COMPARE(b->head.max_ps, a->head.max_ps)
                                            : COMPARE(a->head.tree.key, b->head.tree.key);
}

static const char *verdict_on(const struct iterator_row *head, struct arena *arena)
{
    if (head->bottleneck && iterator_kind_of(head->bottleneck)->only_hands_over)
        return arena_printf(arena,
                            "%s keeps up: its slowest call took %s, only to hand over an element that was ready.",
                            head->name, format_time(head->max_ps).text);
    if (!head->bottleneck)
        return arena_printf(arena, "No call of a pipeline took over %s.", format_time(SLOW_CALL_PS).text);
    return arena_printf(arena, "%s of the %s calls of %s took over %s. The slowest took %s, most of it in %s%s%s.",
                        format_count(head->slow_calls).text, format_count(head->calls).text, head->name,
                        format_time(SLOW_CALL_PS).text, format_time(head->max_ps).text, head->bottleneck,
                        head->advice ? ". To try: " : "", head->advice ? head->advice : "");
}

static bool passes(struct request *request, const struct pipeline *pipeline)
{
    bool any = filter_matches(&request->filter.filter, pipeline->head.name);

    for (size_t i = 0; i < pipeline->iterators.count; i++)
        any |= filter_matches(&request->filter.filter, pipeline->iterators.items[i].long_name);
    return any;
}

struct pipelines pipelines_compute(struct request *request)
{
    struct tabulator in = {.request = request};
    VEC(struct iterator_row) rows = {0};

    for (size_t h = 0; h < request->run->hosts.count && !is_cancelled(request->progress); h++)
        if (request_has_host(request, request->run->hosts.items[h]))
            tabulate_host(&in, request->run->hosts.items[h]);
    vec_sort(&in.pipelines, by_slowest_call);
    for (struct pipeline *pipeline = in.pipelines.items; pipeline && pipeline < in.pipelines.items + in.pipelines.count;
         pipeline++) {
        bool is_shown = passes(request, pipeline);

        conclude(pipeline, request->arena);
        for (size_t i = 0; is_shown && i <= pipeline->iterators.count; i++)
            vec_push(&rows, i ? pipeline->iterators.items[i - 1] : pipeline->head);
        free(pipeline->iterators.items);
        intern_free(&pipeline->names);
    }
    free(in.pipelines.items);
    return (struct pipelines){
        arena_adopt(request->arena, rows.items), rows.count, rows.count ? verdict_on(rows.items, request->arena) : NULL,
        rows.count || request_is_narrowed(request) ? NULL : "no tf.data pipeline was called during this capture"};
}
