#include "analysis/steps/gaps.h"

#include <stdlib.h>

#include "analysis/device/device_time.h"
#include "analysis/device/host_activity.h"
#include "analysis/steps/step_table.h"
#include "analysis/trace/steps.h"
#include "base/text.h"
#include "base/units.h"
#include "model/span_index.h"
#include "model/track_time.h"
#include "model/walk.h"
#include "names/calls.h"

enum { IDLE_PARTS = STEP_PARTS - STEP_INPUT, DEEPEST_CALL = 48, CAUSES_A_STEP = 4, SMALLEST_ROW = 2000 };

struct call_node {
    struct gap_row row;
    uint32_t parent, own_caller; /* own_caller: the nearest above it that is not built in */
    uint32_t latest_callee;
    bool is_built_in, is_checkpoint;
};

struct call_tree {
    struct idmap by_key, by_address; /* by_address spares hashing the same name again */
    VEC(struct call_node) nodes;
    bool seeks_causes; /* so it skips calls that together are too short to be one, and those that save a checkpoint */
};

struct open_call {
    struct range span;
    int64_t free_from_ps; /* where the last call inside it ended */
    const char *name;
    unsigned parts;   /* a bit for each in which it has time */
    bool is_all_idle; /* and in one part */
    uint32_t nodes[IDLE_PARTS];
};

struct call {
    const char *name;
    enum step_part part;
    int64_t idle_ps;
    const struct host *host;
    const struct track *track;
    struct event_ref event;
    struct range span;
};

static uint32_t find_node(struct call_tree *tree, uint32_t parent, const char *name, enum step_part part)
{
    const struct call_node *above = parent == NONE ? NULL : &tree->nodes.items[parent];
    uint64_t key = hash_mix(above ? above->row.tree.key : 1, hash_text(name));

    if (idmap_get(&tree->by_key, key) == NONE) {
        struct call_node node = {{.name = name, .part = part, .inferred = true},
                                 parent,
                                 above && above->is_built_in ? above->own_caller : parent,
                                 NONE,
                                 above && call_is_built_in(name),
                                 above && call_saves_checkpoint(name)};

        node.row.tree.key = key;
        node.row.tree.depth = above ? above->row.tree.depth + 1 : 0;
        idmap_put(&tree->by_key, key, (uint32_t)tree->nodes.count);
        vec_push(&tree->nodes, node);
    }
    return idmap_get(&tree->by_key, key);
}

static uint32_t node_for(struct call_tree *tree, uint32_t parent, const char *name, enum step_part part)
{
    uint64_t address = hash_mix((uintptr_t)name, parent);
    uint32_t index = idmap_get(&tree->by_address, address);

    if (index == NONE)
        idmap_put(&tree->by_address, address, index = find_node(tree, parent, name, part));
    if (parent != NONE)
        tree->nodes.items[parent].latest_callee = index;
    return index;
}

__attribute__((always_inline)) static inline uint32_t add_call(struct call_tree *tree, uint32_t parent,
                                                               struct call call)
{
    uint32_t index = parent == NONE ? NONE : tree->nodes.items[parent].latest_callee;

    if (index == NONE || tree->nodes.items[index].row.name != call.name)
        index = node_for(tree, parent, call.name, call.part);

    struct call_node *node = &tree->nodes.items[index];
    struct gap_row *row = &node->row;

    row->count++;
    row->total_ps = add_capped(row->total_ps, call.idle_ps);
    if (!node->is_built_in)
        row->self_ps = add_capped(row->self_ps, call.idle_ps);
    if (!node->is_built_in && node->own_caller != NONE)
        tree->nodes.items[node->own_caller].row.self_ps =
            add_capped(tree->nodes.items[node->own_caller].row.self_ps, -call.idle_ps);
    if (call.idle_ps > row->longest_ps) {
        row->longest_ps = call.idle_ps;
        row->host = call.host;
        row->track = call.track;
        row->event = call.event;
        row->longest = call.span;
    }
    return index;
}

/* A call that fills its thread, with most of the device's work inside it, only wraps the program. */
static bool is_wrapper(const struct walk_step *step, const struct device_time *time)
{
    return step->ref.lane + 1 < step->track->shown_lanes &&
           range_length(step->span) > range_length(step->track->span) / 10 * 9 &&
           device_busy_ps(time, step->span) >= device_busy_ps(time, time->span) / 2;
}

/* A step's marker and a wrapper are around every gap, and explain none. */
static bool says_nothing(const struct walk_step *step, const struct device_time *time)
{
    return (walk_label(step)->flags & (LABEL_STEP_MARKER | LABEL_ASYNC)) ||
           (track_has_tag(step->track, TAG_ROOT) && track_find_tag(step->track, step->ref, TAG_STEP_NUMBER)) ||
           is_wrapper(step, time);
}

/* Only a long call is worth the question. */
static bool holds_only_trifles(const struct walk_step *call, struct range range)
{
    int64_t length_ps = range_length(range_clip(call->span, range));

    return length_ps > range_length(range) / 64 &&
           length_ps - track_self_ps(call->track, call->ref, range) < length_ps / SMALLEST_ROW;
}

/* Takes the time that the thread's calls cover out of the idle spans. */
static void explain_with(struct call_tree *tree, const struct host *host, const struct device_time *time,
                         const struct track *track, struct range range, struct spans idle[IDLE_PARTS],
                         const uint32_t roots[IDLE_PARTS])
{
    size_t next_idle[IDLE_PARTS] = {0};
    struct open_call stack[DEEPEST_CALL] = {{.span = ALL_TIME, .free_from_ps = ALL_TIME.from_ps}}, *top = stack;
    struct spans covered = {0};
    struct walk walk = {0};
    struct walk_step step;

    for (size_t i = 0; i < IDLE_PARTS; i++) {
        top->nodes[i] = roots[i];
        top->parts |= (unsigned)(idle[i].count > 0) << i;
    }
    if (!top->parts)
        return;
    for (walk_add(&walk, track, range); walk_next(&walk, &step);) {
        if (says_nothing(&step, time))
            continue;
        while (top > stack && step.span.until_ps > top->span.until_ps)
            top--;

        struct range span = {MAX(step.span.from_ps, top->free_from_ps), step.span.until_ps};

        const char *name = walk_label(&step)->name;

        /* JAX records a call twice, one inside the other. */
        if (!range_length(span) || top + 1 == stack + DEEPEST_CALL || name == top->name)
            continue;
        top->free_from_ps = span.until_ps;
        top[1] = (struct open_call){span, span.from_ps, name, .parts = 0};

        bool is_checkpoint = false;

        for (unsigned parts = top->parts; parts; parts &= parts - 1) {
            unsigned i = (unsigned)__builtin_ctz(parts);
            int64_t time_ps = top->is_all_idle ? range_length(span) : spans_time_near(&idle[i], span, &next_idle[i]);

            if (!time_ps)
                continue;
            top[1].parts |= 1U << i;
            top[1].is_all_idle = time_ps == range_length(span);
            top[1].nodes[i] = add_call(tree, top->nodes[i],
                                       (struct call){name, STEP_INPUT + i, time_ps, host, track, step.ref, span});
            is_checkpoint = tree->nodes.items[top[1].nodes[i]].is_checkpoint;
        }
        if (top++ == stack)
            spans_add(&covered, span);
        if (!top->parts ||
            (tree->seeks_causes && (is_checkpoint || (top->is_all_idle && holds_only_trifles(&step, range)))))
            walk_skip_inside(&walk, step.span);
    }
    for (size_t i = 0; i < IDLE_PARTS; i++)
        spans_subtract(&idle[i], &covered);
    free(covered.items);
}

static struct spans spans_within(const struct spans *spans, struct range range)
{
    struct spans inside = {0};

    for (size_t i = spans_first_after(spans, range.from_ps);
         i < spans->count && spans->items[i].from_ps < range.until_ps; i++)
        spans_add(&inside, range_clip(spans->items[i], range));
    return inside;
}

/* When each launching thread may have a call. One with fewer events than there are steps is listed event by event, so
 * that a step need not ask every thread. */
static const void *index_threads(const void *host, uint64_t key, struct arena *arena)
{
    const struct host_activity *activity = host_activity(host);
    struct span_index *index = arena_new(arena, struct span_index, 1);

    for (uint32_t i = 0; i < activity->threads.count; i++) {
        const struct track *track = activity->threads.items[i];
        struct walk walk = {0};
        struct walk_step step;

        if (track->event_count >= host_steps(host)->all.count)
            vec_push(&index->all, (struct indexed_span){track->span, .id = i});
        else
            walk_add(&walk, track, ALL_TIME);
        while (walk_next(&walk, &step))
            vec_push(&index->all, (struct indexed_span){step.span, .id = i});
    }
    span_index_finish(index, arena);
    return index;
}

static void explain(struct call_tree *tree, const struct host *host, const struct process *process, struct range range)
{
    static const char *const headings[IDLE_PARTS] = {"getting input", "compiling", "launching", "other work",
                                                     "waiting, or untraced"};
    const struct device_time *time = device_time(host, process);
    const struct host_activity *activity = host_activity(host);
    struct spans waits = spans_within(&time->waits, range), idle[IDLE_PARTS];
    struct span_ids threads = span_index_touching(memo_get(host->results, index_threads, host, 0), &range, 1);
    uint32_t roots[IDLE_PARTS];

    for (size_t i = 0; i < IDLE_PARTS; i++) {
        struct spans part =
            spans_within(STEP_INPUT + i == STEP_OTHER ? &time->untraced : &time->parts[STEP_INPUT + i], range);

        idle[i] = spans_common(&part, &waits);
        roots[i] = NONE;
        for (const struct range *gap = idle[i].items; gap && gap < idle[i].items + idle[i].count; gap++)
            roots[i] = add_call(
                tree, NONE,
                (struct call){headings[i], (enum step_part)(STEP_INPUT + i), range_length(*gap), host, .span = *gap});
        free(part.items);
    }
    /* The main thread is first, and only waits while another, such as autograd's, has a call open. */
    for (size_t i = threads.all.count; i-- > 0;)
        explain_with(tree, host, time, activity->threads.items[threads.all.items[i]], range, idle, roots);
    for (size_t i = 0; i < IDLE_PARTS; i++)
        free(idle[i].items);
    free(waits.items);
    free(threads.all.items);
}

static void call_tree_free(struct call_tree *tree)
{
    idmap_free(&tree->by_key);
    idmap_free(&tree->by_address);
    free(tree->nodes.items);
}

/* From its first op or step to its last. */
static struct range on_duty(const struct host *host, const struct process *process)
{
    const struct steps *steps = host_steps(host);
    struct range range = device_time(host, process)->span;

    if (steps->all.count)
        range = range_union(range, range_union(step_window(steps, steps->all.items, process),
                                               step_window(steps, vec_last(&steps->all), process)));
    return range;
}

static int by_parent_then_time(const void *left, const void *right, void *nodes)
{
    const struct call_node *a = (struct call_node *)nodes + *(const uint32_t *)left,
                           *b = (struct call_node *)nodes + *(const uint32_t *)right;

    if (a->parent != b->parent)
        return COMPARE(a->parent, b->parent);
    return a->row.total_ps != b->row.total_ps ? COMPARE(b->row.total_ps, a->row.total_ps)
                                              : strcmp(a->row.name, b->row.name);
}

struct lister {
    const struct call_tree *tree;
    struct filter *filter;
    uint32_t *order;
    struct idmap first_child;
    int64_t idle_ps;
    struct gap_table table;
};

/* A call stays if it, or one around or inside it, matches the filter. Recurses no deeper than calls are followed. */
static void list_children(struct lister *in, uint32_t parent, bool passes)
{
    const struct call_node *nodes = in->tree->nodes.items;

    for (uint32_t at = idmap_get(&in->first_child, parent);
         at < in->tree->nodes.count && nodes[in->order[at]].parent == parent; at++) {
        const struct gap_row *row = &nodes[in->order[at]].row;
        bool matches = passes || filter_matches(in->filter, row->name);
        size_t own = in->table.count;

        if (parent != NONE && row->total_ps < in->idle_ps / SMALLEST_ROW)
            break;
        in->table.rows[in->table.count++] = *row;
        list_children(in, in->order[at], matches);
        in->table.count -= !matches && in->table.count == own + 1;
    }
}

static struct lister list_rows(const struct call_tree *tree, struct request *request)
{
    struct lister in = {tree, &request->filter.filter, arena_new(request->arena, uint32_t, tree->nodes.count),
                        .table.rows = arena_new(request->arena, struct gap_row, tree->nodes.count)};

    for (uint32_t i = 0; i < tree->nodes.count; i++) {
        in.order[i] = i;
        in.idle_ps =
            add_capped(in.idle_ps, tree->nodes.items[i].parent == NONE ? tree->nodes.items[i].row.total_ps : 0);
    }
    sort_with(in.order, tree->nodes.count, sizeof *in.order, by_parent_then_time, tree->nodes.items);
    for (size_t i = tree->nodes.count; i-- > 0;)
        idmap_put(&in.first_child, tree->nodes.items[in.order[i]].parent, (uint32_t)i);
    list_children(&in, NONE, false);
    idmap_free(&in.first_child);
    return in;
}

struct gap_table gaps_compute(struct request *request)
{
    const struct step_table *steps = request_steps(request);
    struct call_tree tree = {0};
    double whole_ps = 0, device_steps = 0, in_steps_ps = 0;

    for (size_t h = 0; h < request->run->hosts.count && !is_cancelled(request->progress); h++) {
        const struct host *host = request->run->hosts.items[h];

        for (size_t i = 0; (host->has & HAS_EVENTS) && request_has_host(request, host) && i < host->processes.count;
             i++) {
            const struct process *process = &host->processes.items[i];

            if (process->runs_ops && request_has_process(request, process)) {
                struct range range = range_clip(on_duty(host, process), request_device_range(request, host, process));

                explain(&tree, host, process, range);
                whole_ps += (double)range_length(range);
            }
        }
    }
    for (size_t i = 0; i < steps->row_count; i++) {
        device_steps += !host_is_summary(steps->rows[i].host);
        in_steps_ps += (double)steps->rows[i].duration_ps;
    }

    struct lister in = list_rows(&tree, request);

    /* More idle time than the steps could hold lies outside them, and is no figure of a step. */
    if ((double)in.idle_ps > in_steps_ps)
        device_steps = 0;
    for (struct gap_row *row = in.table.rows; row < in.table.rows + in.table.count; row++) {
        row->step_ps = round_capped(ratio((double)row->total_ps, device_steps));
        row->idle_share = ratio((double)row->total_ps, (double)in.idle_ps);
    }
    call_tree_free(&tree);
    in.table.headline = arena_printf(request->arena,
                                     "For %s of the time a device has nothing queued. What its host did meanwhile is "
                                     "the likely cause, by inference.",
                                     format_share(ratio((double)in.idle_ps, whole_ps)).text);
    if (!in.idle_ps)
        in.table.note =
            whole_ps > 0 ? "no device was ever without work in this scope" : "no op events are in this scope";
    return in.table;
}

static int by_self_time(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;

    return a->time_ps != b->time_ps ? COMPARE(b->time_ps, a->time_ps)
           : a->part != b->part     ? COMPARE(a->part, b->part)
                                    : strcmp(a->name, b->name);
}

/* A call counts as one, whatever called it. */
static void add_causes(struct causes *causes, const struct host *host, const struct process *process,
                       struct range range, int64_t step)
{
    struct call_tree tree = {.seeks_causes = true};
    struct idmap by_name = {0};
    size_t first = causes->all.count;

    explain(&tree, host, process, range);
    for (size_t i = 0; i < tree.nodes.count; i++) {
        const struct gap_row *row = &tree.nodes.items[i].row;
        uint64_t key = hash_mix(hash_text(row->name), row->part);

        if (!row->tree.depth || row->self_ps <= 0)
            continue;
        if (idmap_get(&by_name, key) == NONE) {
            idmap_put(&by_name, key, (uint32_t)causes->all.count);
            vec_push(&causes->all, (struct cause){row->name, step, row->part, 0});
        }
        causes->all.items[idmap_get(&by_name, key)].time_ps += row->self_ps;
    }
    if (causes->all.count > first)
        sort(causes->all.items + first, causes->all.count - first, sizeof *causes->all.items, by_self_time);
    causes->all.count = MIN(causes->all.count, first + CAUSES_A_STEP);
    idmap_free(&by_name);
    call_tree_free(&tree);
}

static struct causes step_causes(const struct host *host, const struct step *step)
{
    const struct steps *steps = host_steps(host);
    const struct process *first = steps->devices.items[0];
    struct causes causes = {0};

    add_causes(&causes, host, first, step_window(steps, step, first), step->number);
    causes.all.items = xrealloc(causes.all.items, causes.all.count, sizeof *causes.all.items);
    causes.all.capacity = causes.all.count;
    return causes;
}

struct all_steps {
    const struct host *host;
    struct causes *of; /* by step */
};

static void explain_step(void *context, size_t i)
{
    const struct all_steps *in = context;

    in->of[i] = step_causes(in->host, &host_steps(in->host)->all.items[i]);
}

static void add_step_causes(struct causes *causes, const struct host *host, const struct steps *steps)
{
    struct all_steps in = {host, xcalloc(steps->all.count, sizeof *in.of)};

    parallel_for(steps->all.count, explain_step, &in);
    for (size_t i = 0; i < steps->all.count; i++) {
        for (size_t j = 0; j < in.of[i].all.count; j++)
            vec_push(&causes->all, in.of[i].all.items[j]);
        free(in.of[i].all.items);
    }
    free(in.of);
}

static const void *find_causes(const void *owner, uint64_t key, struct arena *arena)
{
    const struct host *host = owner;
    const struct steps *steps = host_steps(host);
    const struct process *first = steps->devices.count && !host->stored.unpack.causes ? steps->devices.items[0] : NULL;
    struct causes *causes = arena_new(arena, struct causes, 1);

    if (host->stored.unpack.causes)
        host->stored.unpack.causes(host, causes);
    if (first)
        add_step_causes(causes, host, steps);
    if (first && !steps->all.count)
        add_causes(causes, host, first, on_duty(host, first), UNKNOWN);
    arena_adopt(arena, causes->all.items);
    return causes;
}

const struct causes *host_causes(const struct host *host)
{
    return memo_get(host->results, find_causes, host, 0);
}

struct range gap_beyond(const struct host *host, const struct process *process, int64_t at_ps, int direction,
                        int64_t length_ps)
{
    const struct spans *waits = &device_time(host, process)->waits;
    struct range whole = on_duty(host, process);

    for (size_t i = spans_first_after(waits, at_ps) - (direction < 0); i < waits->count; i += (size_t)direction) {
        struct range gap = range_clip(waits->items[i], whole);

        if (range_length(gap) >= MAX(length_ps, 1) && (direction < 0 || gap.from_ps > at_ps))
            return gap;
    }
    return NO_TIME;
}

struct causes causes_within(const struct host *host, const struct process *process, struct range range,
                            struct arena *arena)
{
    struct causes causes = {0};

    add_causes(&causes, host, process, range, UNKNOWN);
    arena_adopt(arena, causes.all.items);
    return causes;
}

const char *gap_cause(const struct host *host, const struct process *process, struct range gap, struct arena *arena)
{
    struct causes causes = causes_within(host, process, gap, arena);

    return causes.all.count ? causes.all.items->name : NULL;
}
