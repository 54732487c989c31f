#include "analysis/steps/functions.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/device/host_activity.h"
#include "analysis/trace/steps.h"
#include "base/text.h"
#include "model/walk.h"

enum { MOST_STEPS_NAMED = 8 };

static const struct {
    const char *name, *advice;
} frameworks[] = {
    [CALLER_TENSORFLOW] = {"TensorFlow", "pretty_printed_concrete_signatures() shows how the traces differ; pass "
                                         "tensors, or set reduce_retracing=True"},
    [CALLER_JAX] =
        {"JAX",
         "JAX_EXPLAIN_CACHE_MISSES=1 says why it compiled again; usually a shape, a type or a static argument changed"},
    [CALLER_PYTORCH] = {"PyTorch", "TORCH_LOGS=recompiles says which guard failed"},
    [CALLER_NONE] = {NULL, NULL},
};

struct call {
    struct function_row row; /* of this call alone */
    enum caller framework;
    enum call_mode mode;
    struct range span;
    int64_t compile_inside_ps;
};

struct tabulator {
    struct request *request;
    struct intern names; /* in step with rows */
    VEC(struct function_row) rows;
    struct intern jax_names;
    const struct host *host;
    struct classifier classifier;
    VEC(struct call) open;
    struct call ahead; /* compilation that no call encloses; the next call is what it was for */
};

static const char *step_at(const struct tabulator *in, int64_t at_ps)
{
    const struct steps *steps = host_steps(in->host);
    const struct step *found = NULL;
    struct range moment = {at_ps, at_ps + 1};

    for (const struct step *step = steps->all.items; step && step < steps->all.items + steps->all.count; step++)
        if (range_encloses(step->marker, moment) || (!found && range_encloses(step_window(steps, step, NULL), moment)))
            found = step;
    return found ? arena_printf(in->request->arena, "%" PRId64, found->number + step_shift(in->request->run, in->host))
                 : NULL;
}

static const char *join_steps(const struct function_row *row, const char *step, struct arena *arena)
{
    const char *last = row->compile_steps ? strrchr(row->compile_steps, ' ') : NULL;

    if (!step || !row->compile_steps)
        return step ? step : row->compile_steps;
    if (row->compiles > MOST_STEPS_NAMED || equals(last ? last + 1 : row->compile_steps, step))
        return row->compile_steps;
    return arena_printf(arena, "%s, %s", row->compile_steps, row->compiles == MOST_STEPS_NAMED ? "..." : step);
}

static void merge(struct tabulator *in, const struct function_row *part)
{
    uint32_t index = intern_add(&in->names, part->name, strlen(part->name));

    if (index == in->rows.count) {
        vec_push(&in->rows, *part);
        return;
    }

    struct function_row *row = &in->rows.items[index];

    for (size_t mode = 0; mode < CALL_MODES; mode++) {
        row->calls_by_mode[mode] = add_capped(row->calls_by_mode[mode], part->calls_by_mode[mode]);
        row->self_ps_by_mode[mode] = add_capped(row->self_ps_by_mode[mode], part->self_ps_by_mode[mode]);
    }
    row->compile_steps = join_steps(row, part->compile_steps, in->request->arena);
    row->compiles = add_capped(row->compiles, part->compiles);
    row->compile_ps = add_capped(row->compile_ps, part->compile_ps);
    row->tracing_count = MAX(row->tracing_count, part->tracing_count);
    row->compiler |= part->compiler;
    row->advice = row->advice ? row->advice : part->advice;
    if (part->longest_ps > row->longest_ps) {
        row->longest_ps = part->longest_ps;
        row->host = part->host;
        row->track = part->track;
        row->lane = part->lane;
        row->index = part->index;
    }
}

/* Finding a moment's step takes a pass over the steps. */
static bool names_more_steps(const struct tabulator *in, const char *function)
{
    uint32_t index = intern_find(&in->names, function, strlen(function));

    return index == NONE || !in->rows.items[index].compile_steps || in->rows.items[index].compiles <= MOST_STEPS_NAMED;
}

/* Tracing has no event of its own, so a call that compiles is charged whole, unless TensorFlow says it did not trace.
 */
static void close_call(struct tabulator *in, struct call *call)
{
    struct function_row *row = &call->row;

    if (call->framework != CALLER_TENSORFLOW && (call->compile_inside_ps || row->compile_ps))
        call->mode = CALL_TRACED;
    row->calls_by_mode[call->mode] = call->framework != CALLER_NONE;
    row->self_ps_by_mode[call->mode] = row->self_ps + row->compile_ps;
    if (call->framework == CALLER_TENSORFLOW ? call->mode == CALL_TRACED : call->compile_inside_ps > 0)
        row->compile_ps += row->self_ps;
    else
        row->compile_ps += call->compile_inside_ps;
    if (row->compile_ps) {
        row->compiles = 1;
        row->longest_ps = row->compile_ps;
        row->compile_steps = names_more_steps(in, row->name) ? step_at(in, call->span.from_ps) : NULL;
        row->advice = frameworks[call->framework].advice;
    }
    merge(in, row);
}

/* After a graph break, the rest of a PyTorch function is compiled, and then called, inside its first region. */
static bool is_in_region(const struct tabulator *in)
{
    return in->open.count && vec_last(&in->open)->framework == CALLER_PYTORCH;
}

static void close_calls(struct tabulator *in, const struct range *next)
{
    while (in->open.count && !(next && range_encloses(vec_last(&in->open)->span, *next))) {
        /* No later region took it, so it was for this one. */
        if (is_in_region(in)) {
            vec_last(&in->open)->compile_inside_ps += in->ahead.row.compile_ps;
            in->ahead.row.compile_ps = 0;
        }
        close_call(in, &in->open.items[--in->open.count]);
    }
}

static struct call call_at(const struct tabulator *in, const struct walk_step *step, const char *name,
                           enum caller framework)
{
    return (struct call){.row = {.name = name,
                                 .framework = frameworks[framework].name,
                                 .tracing_count = UNKNOWN,
                                 .host = in->host,
                                 .track = step->track,
                                 .lane = step->ref.lane,
                                 .index = step->ref.index},
                         .framework = framework,
                         .mode = CALL_CACHED,
                         .span = step->span};
}

static void open_call(struct tabulator *in, const struct walk_step *step)
{
    const struct tag *tag = track_find_tag(step->track, step->ref, TAG_FUNCTION_CALL);
    const char *name = walk_label(step)->name;
    struct slice function;
    enum caller framework = tag ? CALLER_TENSORFLOW : compiled_function_in(name, &function);

    /* Inside a JAX function, others are only being traced. */
    if (!tag && (framework == CALLER_NONE || (in->open.count && !is_in_region(in))))
        return;
    if (framework == CALLER_JAX)
        name = intern_text(&in->jax_names, function.start, function.length);

    struct call call = call_at(in, step, name, framework);

    call.row.self_ps = range_length(step->span);
    call.row.compiler = tag ? tag->type / CALL_MODES : framework == CALLER_JAX ? COMPILER_XLA : COMPILER_OTHER;
    if (tag) {
        call.mode = tag->type % CALL_MODES;
        call.row.tracing_count = tag->value ? (int64_t)(tag->value & INT64_MAX) : UNKNOWN;
    }
    if (in->ahead.row.compile_ps) {
        call.row.compile_ps = in->ahead.row.compile_ps;
        call.row.lane = in->ahead.row.lane;
        call.row.index = in->ahead.row.index;
        in->ahead.row.compile_ps = 0;
    }
    if (in->open.count)
        vec_last(&in->open)->row.self_ps -= call.row.self_ps + call.row.compile_ps;
    vec_push(&in->open, call);
}

static void note_compilation(struct tabulator *in, const struct walk_step *step)
{
    if (in->open.count && !is_in_region(in)) {
        vec_last(&in->open)->compile_inside_ps += range_length(step->span);
        return;
    }
    if (!in->ahead.row.compile_ps)
        in->ahead = call_at(in, step, "(outside any function)", CALLER_NONE);
    in->ahead.row.compile_ps += range_length(step->span);
}

static int by_address(const void *left, const void *right)
{
    return COMPARE(*(const struct track *const *)left, *(const struct track *const *)right);
}

/* Those threads are listed in the order of the host's tracks. */
static bool launches_work(const struct tabulator *in, const struct track *track)
{
    const struct host_activity *activity = host_activity(in->host);

    return activity->threads.count &&
           bsearch(&track, activity->threads.items, activity->threads.count, sizeof(const struct track *), by_address);
}

static void tabulate_thread(struct tabulator *in, const struct track *track)
{
    struct range compiling = NO_TIME;
    struct walk walk = {0};
    struct walk_step step;

    for (walk_add(&walk, track, request_range(in->request, in->host)); walk_next(&walk, &step);) {
        close_calls(in, &step.span);
        if (classify(&in->classifier, step.label) != ACTIVITY_COMPILE) {
            open_call(in, &step);
        } else if (step.span.from_ps >= compiling.until_ps) {
            compiling = step.span;
            note_compilation(in, &step);
        }
    }
    close_calls(in, NULL);
    /* The compiler's own threads only do what another has asked for. */
    if (in->ahead.row.compile_ps && launches_work(in, track))
        close_call(in, &in->ahead);
    in->ahead.row.compile_ps = 0;
}

static void tabulate_host(struct tabulator *in, const struct host *host)
{
    in->host = host;
    in->classifier = classifier_open(host);
    for (size_t i = 0; i < host->tracks.count && !is_cancelled(in->request->progress); i++)
        if (host->tracks.items[i].role == TRACK_THREAD)
            tabulate_thread(in, &host->tracks.items[i]);
    classifier_close(&in->classifier);
    for (size_t i = 0; i < host->stored.functions.count && !request_has_range(in->request); i++)
        merge(in, &host->stored.functions.items[i]);
}

static void finish_row(struct function_row *row)
{
    static const char *const compilers[] = {NULL, "other", "XLA", "mixed"};

    row->calls = row->self_ps = 0;
    for (size_t mode = 0; mode < CALL_MODES; mode++) {
        row->calls = add_capped(row->calls, row->calls_by_mode[mode]);
        row->self_ps = add_capped(row->self_ps, row->self_ps_by_mode[mode]);
    }
    row->compiler_name = compilers[row->compiler];
    row->expensive_share = ratio((double)row->self_ps_by_mode[CALL_EAGER] + (double)row->self_ps_by_mode[CALL_TRACED],
                                 (double)row->self_ps);
}

static int by_cost(const void *left, const void *right)
{
    const struct function_row *a = left, *b = right;

    if (a->compile_ps != b->compile_ps)
        return COMPARE(b->compile_ps, a->compile_ps);
    return a->self_ps != b->self_ps ? COMPARE(b->self_ps, a->self_ps) : strcmp(a->name, b->name);
}

struct function_table functions_compute(struct request *request)
{
    struct tabulator in = {.request = request};
    size_t kept = 0;

    for (size_t h = 0; h < request->run->hosts.count; h++)
        if (request_has_host(request, request->run->hosts.items[h]))
            tabulate_host(&in, request->run->hosts.items[h]);
    for (size_t i = 0; i < in.rows.count; i++) {
        struct function_row *row = &in.rows.items[i];

        row->name = arena_text(request->arena, row->name, strlen(row->name));
        finish_row(row);
        if (filter_matches(&request->filter.filter, row->name))
            in.rows.items[kept++] = *row;
    }
    sort(in.rows.items, kept, sizeof *in.rows.items, by_cost);
    intern_free(&in.names);
    intern_free(&in.jax_names);
    free(in.open.items);
    return (struct function_table){
        arena_adopt(request->arena, in.rows.items), kept,
        kept || request_is_narrowed(request)
            ? NULL
            : "no tf.function, jax.jit or torch.compile function was called during this capture"};
}
