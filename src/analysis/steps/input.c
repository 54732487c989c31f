#include "analysis/steps/input.h"

#include <stdlib.h>

#include "analysis/device/device_time.h"
#include "analysis/device/host_activity.h"
#include "base/text.h"
#include "base/units.h"
#include "model/span_index.h"
#include "names/iterators.h"

static const char *const class_names[] = {"enqueue", "file reads on demand", "file reads in advance", "preprocessing",
                                          "unclassified"};

struct tabulator {
    struct request *request;
    VEC(struct input_row) rows;
    struct intern causes; /* of the kind of step at hand; in step with the last rows */
};

static const double BOUND_SHARE = 0.05, HIGHLY_BOUND_SHARE = 0.2, SUSPECT_UNTRACED_SHARE = 0.03;

bool input_may_be_untraced(const struct step_kind *kind)
{
    return (double)input_wait_ps(kind) < BOUND_SHARE * (double)kind->whole_ps &&
           (double)kind->untraced_ps >= SUSPECT_UNTRACED_SHARE * (double)kind->whole_ps;
}

const char *input_verdict(const struct step_kind *kind)
{
    double share = ratio((double)input_wait_ps(kind), (double)kind->whole_ps);

    if (isnan(share))
        return NULL;
    if (share >= BOUND_SHARE)
        return share >= HIGHLY_BOUND_SHARE ? "highly input-bound" : "moderately input-bound";
    return input_may_be_untraced(kind) ? "possibly input-bound" : "not input-bound";
}

static struct input_row *add_row(struct tabulator *in, const char *section, const char *name, int64_t depth,
                                 uint64_t above)
{
    vec_push(&in->rows, (struct input_row){{depth, hash_mix(above, hash_text(name)), false},
                                           section,
                                           name,
                                           NULL,
                                           UNKNOWN,
                                           UNKNOWN,
                                           UNKNOWN,
                                           UNKNOWN,
                                           .share = NAN});
    return vec_last(&in->rows);
}

static struct input_row *cause_named(struct tabulator *in, size_t head, const char *name)
{
    size_t index = head + 1 + intern_add(&in->causes, name, strlen(name));

    if (index == in->rows.count)
        add_row(in, "wait", name, 1, in->rows.items[head].tree.key)->total_ps = 0;
    return &in->rows.items[index];
}

static const void *index_inputs(const void *host, uint64_t key, struct arena *arena)
{
    const struct host_activity *activity = host_activity(host);
    struct span_index *index = arena_new(arena, struct span_index, 1);

    for (uint32_t i = 0; i < activity->inputs.count; i++)
        vec_push(&index->all, (struct indexed_span){
                                  track_span(activity->inputs.items[i].track, activity->inputs.items[i].ref), .id = i});
    span_index_finish(index, arena);
    return index;
}

/* Calls on several threads may overlap, so each takes only what the earlier ones left. */
static void blame_calls(struct tabulator *in, size_t head, const struct host *host, struct spans *waits)
{
    const struct host_activity *activity = host_activity(host);
    int64_t left_ps = spans_time_in(waits, ALL_TIME);
    struct span_ids calls =
        span_index_touching(memo_get(host->results, index_inputs, host, 0), waits->items, waits->count);

    for (size_t i = 0; i < calls.all.count; i++) {
        const struct host_call *call = &activity->inputs.items[calls.all.items[i]];
        int64_t time_ps = MIN(spans_time_in(waits, track_span(call->track, call->ref)), left_ps);
        struct input_row *row = time_ps ? cause_named(in, head, track_label(call->track, call->ref)->name) : NULL;

        if (row) {
            row->total_ps = add_capped(row->total_ps, time_ps);
            row->inferred = call->activity == ACTIVITY_LOADER;
            row->event_name = row->name;
            left_ps -= time_ps;
        }
    }
    free(calls.all.items);
}

static int by_total(const void *left, const void *right)
{
    const struct input_row *a = left, *b = right;

    return a->total_ps != b->total_ps ? COMPARE(b->total_ps, a->total_ps) : strcmp(a->name, b->name);
}

struct device_windows {
    const struct step_row *first;
    struct spans windows;
};

/* Returns how many rows of steps it went through. */
static int64_t blame_devices(struct tabulator *in, size_t head, const struct step_kind *kind)
{
    VEC(struct device_windows) devices = {0};
    struct idmap by_process = {0};
    int64_t count = 0;

    for (const struct run_step *step = kind->first; step; step = step->next_of_kind) {
        for (const struct step_row *row = step->rows; step_counts(kind, step) && row < step->rows + step->row_count;
             row++, count++) {
            if (!row->process)
                continue;
            if (idmap_get(&by_process, (uintptr_t)row->process) == NONE) {
                idmap_put(&by_process, (uintptr_t)row->process, (uint32_t)devices.count);
                vec_push(&devices, (struct device_windows){row, {0}});
            }
            spans_add(&devices.items[idmap_get(&by_process, (uintptr_t)row->process)].windows, step_row_window(row));
        }
    }
    for (struct device_windows *device = devices.items; device && device < devices.items + devices.count; device++) {
        const struct device_time *time = device_time(device->first->host, device->first->process);

        spans_settle(&device->windows);

        struct spans waits = spans_common(&time->parts[STEP_INPUT], &device->windows);

        spans_subtract(&waits, &time->stalls);
        blame_calls(in, head, device->first->host, &waits);
        free(waits.items);
        free(device->windows.items);
    }
    free(devices.items);
    idmap_free(&by_process);
    return count;
}

static void add_kind(struct tabulator *in, const struct step_table *steps, const struct step_kind *kind)
{
    size_t head = in->rows.count;
    struct input_row *row = add_row(in, "verdict", kind->name, 0, 0);
    int64_t infeed_ps = kind->parts_ps[STEP_INPUT];

    row->verdict = input_verdict(kind);
    row->step_ps = input_wait_ps(kind);
    row->count = kind->count ? kind->count : kind->partial_count;
    row->inferred = kind->inferred_input_ps > 0;

    if (!kind->whole_ps && kind->mean_ps > 0) {
        row->step_ps = UNKNOWN;
        return;
    }

    int64_t rows = blame_devices(in, head, kind);

    for (size_t i = head + 1; i < in->rows.count; i++)
        infeed_ps -= in->rows.items[i].total_ps / rows;
    /* Each mean was rounded. */
    if (infeed_ps > (int64_t)(in->rows.count - head))
        cause_named(in, head, host_is_summary(steps->rows[steps->row_count - 1].host) ? "(in summaries)" : "infeed")
            ->total_ps = multiply_capped(infeed_ps, rows);
    if (kind->to_device_ps)
        cause_named(in, head, "copies to the device")->total_ps = multiply_capped(kind->to_device_ps, rows);
    sort(in->rows.items + head + 1, in->rows.count - head - 1, sizeof *row, by_total);
    for (row = &in->rows.items[head]; row < in->rows.items + in->rows.count; row++) {
        row->step_ps = row->tree.depth ? row->total_ps / rows : row->step_ps;
        row->share = ratio((double)row->step_ps, (double)kind->whole_ps);
    }
    intern_free(&in->causes);
}

static void add_class(struct tabulator *in, const struct op_table *ops, enum input_class group, int64_t whole_ps)
{
    size_t head = in->rows.count;

    add_row(in, "host", class_names[group], 0, 1)->self_ps = 0;
    for (const struct op_row *op = ops->rows; op && op < ops->rows + ops->count; op++) {
        if (input_class_of(&op->op) != group || !op_row_passes(in->request, op))
            continue;

        struct input_row *row = add_row(in, "op", op->op.name, 1, group);

        row->count = op->occurrences;
        row->total_ps = op->total_ps;
        row->self_ps = op->self_ps;
        row->host = op->host;
        row->op = &op->op;
        in->rows.items[head].self_ps = add_capped(in->rows.items[head].self_ps, op->self_ps);
    }
    in->rows.count -= in->rows.count == head + 1;
    for (size_t i = head; i < in->rows.count; i++)
        in->rows.items[i].share = ratio((double)in->rows.items[i].self_ps, (double)whole_ps);
}

static const char *headline_of(const struct step_kind *kind, bool is_alone, struct arena *arena)
{
    const char *verdict = input_verdict(kind);
    int64_t unexplained_ps = kind->untraced_ps + kind->parts_ps[STEP_HOST];

    if (!verdict)
        return NULL;
    return arena_printf(
        arena, "Steps%s%s are %s: each waits %s for input%s, %s of its time.%s%s", is_alone ? "" : " of ",
        is_alone ? "" : kind->name, verdict, format_time(input_wait_ps(kind)).text,
        input_wait_ps(kind) > kind->parts_ps[STEP_INPUT] ? " and its copies" : "",
        format_share(ratio((double)input_wait_ps(kind), (double)kind->whole_ps)).text,
        kind->inferred_input_ps
            ? arena_printf(
                  arena,
                  " Of that, %s is inferred: the device was idle while the launching thread was in a data loader.",
                  format_time(kind->inferred_input_ps).text)
            : "",
        !strchr("hm", *verdict) && unexplained_ps > kind->whole_ps / 33
            ? arena_printf(arena,
                           " The device waits for the host for another %s; if a loader is the cause, "
                           "name it with --input-pattern.",
                           format_time(unexplained_ps).text)
            : "");
}

struct input_table input_compute(struct request *request)
{
    struct input_table table = {.steps = step_table_compute(request, false)};
    struct op_table ops = op_table_of(request, true);
    struct tabulator in = {.request = request};
    int64_t whole_ps = 0;

    for (size_t i = 0; i < table.steps.kind_count; i++)
        add_kind(&in, &table.steps, &table.steps.kinds[i]);
    for (size_t i = 0; i < in.rows.count; i++)
        if (!in.rows.items[i].tree.depth || filter_matches(&request->filter.filter, in.rows.items[i].name))
            in.rows.items[table.count++] = in.rows.items[i];
    in.rows.count = table.count;
    for (size_t i = 0; i < ops.count; i++)
        whole_ps = add_capped(whole_ps, input_class_of(&ops.rows[i].op) < INPUT_CLASSES ? ops.rows[i].self_ps : 0);
    for (enum input_class group = 0; group < INPUT_CLASSES; group++)
        add_class(&in, &ops, group, whole_ps);
    table.rows = arena_adopt(request->arena, in.rows.items);
    table.count = in.rows.count;
    table.headline =
        table.steps.kind_count ? headline_of(table.steps.kinds, table.steps.kind_count == 1, request->arena) : NULL;
    table.note = table.steps.note;
    return table;
}
