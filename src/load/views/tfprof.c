#include "load/views/tfprof.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/builder.h"
#include "base/message.h"
#include "base/text.h"
#include "load/views/trace_proto.h"
#include "load/views/trace_view.h"
#include "proto/trace.pb-c.h"

struct node_run {
    const Trace__Tfprof__Node *node;
    const char *device;
    int64_t step, start_us, duration_us;
    bool counts_flops;
};

struct tfprof_reader {
    struct host *host;
    const Trace__Tfprof *profile;
    struct idmap texts;
    VEC(struct node_run) runs; /* by start */
    struct arena arena;
};

static const char *text_of(const struct tfprof_reader *in, const char *own, int64_t id)
{
    uint32_t index = idmap_get(&in->texts, (uint64_t)id);

    return *own || index == NONE ? own : in->profile->id_to_string[index]->value;
}

static const char *stack_of(struct tfprof_reader *in, const Trace__Tfprof__Code *code)
{
    struct builder stack = {0};

    for (size_t i = code ? code->n_frames : 0; i-- > 0;) {
        const Trace__Tfprof__Frame *frame = code->frames[i];

        builder_printf(&stack, "%s:%d %s%s", text_of(in, frame->file, frame->file_id), frame->line,
                       text_of(in, frame->function, frame->function_id), i ? "\n" : "");
    }
    return host_text(in->host, builder_finish(&stack, &in->arena));
}

static void add_runs(struct tfprof_reader *in, struct node_run run, Trace__Tfprof__DeviceTimes *const *devices,
                     size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; devices[i]->value && j < devices[i]->value->n_times; j++) {
            const Trace__Tfprof__Tuple *times = devices[i]->value->times[j];

            if (times->n_values < 2 || times->values[0] <= 0 || times->values[0] > INT64_MAX / 1000)
                continue;
            run.device = devices[i]->key;
            run.start_us = times->values[0];
            run.duration_us = CLAMP(times->values[1], 0, TIME_LIMIT / 4000000);
            vec_push(&in->runs, run);
            run.counts_flops &= !strstr(run.device, "stream");
        }
    }
}

/* Memory is the mean over the steps that the node ran in. */
static void add_node(struct tfprof_reader *in, const Trace__Tfprof__Node *message)
{
    struct graph_node node = {host_text(in->host, message->name),
                              host_text(in->host, message->op),
                              stack_of(in, message->trace),
                              MAX(message->float_ops, 0),
                              0,
                              UNKNOWN};
    double bytes = 0;

    for (size_t i = 0; i < message->n_op_types; i++)
        node.parameters |= equals(message->op_types[i], "_trainable_variables");
    for (size_t i = 0; i < message->n_shape; i++)
        node.parameters = multiply_capped(node.parameters, MAX(message->shape[i], 0));
    for (size_t i = 0; i < message->n_execs; i++) {
        const Trace__Tfprof__Exec *exec = message->execs[i]->value;
        struct node_run run = {.node = message, .step = message->execs[i]->key & INT32_MAX, .counts_flops = true};

        if (!exec)
            continue;
        add_runs(in, run, exec->accelerator_execs, exec->n_accelerator_execs);
        run.counts_flops = !exec->n_accelerator_execs;
        add_runs(in, run, exec->cpu_execs, exec->n_cpu_execs);
        for (size_t j = 0; j < exec->n_memory_execs; j++)
            bytes += (double)exec->memory_execs[j]->requested_bytes;
    }
    node.bytes = round_capped(ratio(bytes, (double)message->n_execs));
    vec_push(&in->host->stored.nodes, node);
}

static struct range span_of(const struct tfprof_reader *in, const struct node_run *run)
{
    int64_t start_ps = MIN(run->start_us - in->runs.items->start_us, TIME_LIMIT / 1000000) * 1000000;

    return (struct range){start_ps, start_ps + run->duration_us * 1000000};
}

static void add_event(struct trace_view *view, struct view_event event, const char *const (*pairs)[2], size_t count)
{
    struct arguments arguments = {0};

    for (size_t i = 0; i < count; i++)
        if (pairs[i][1])
            vec_push(&arguments.list, (struct argument){pairs[i][0], pairs[i][1]});
    event.arguments = &arguments;
    view_add(view, &event);
    arguments_free(&arguments);
}

struct step_span {
    int64_t number;
    struct range span;
};

static void feed_steps(struct tfprof_reader *in, struct trace_view *view)
{
    struct idmap by_step = {0};
    VEC(struct step_span) steps = {0};

    for (const struct node_run *run = in->runs.items; run < in->runs.items + in->runs.count; run++) {
        uint32_t known = idmap_get(&by_step, (uint64_t)run->step);

        if (known < steps.count) {
            steps.items[known].span = range_union(steps.items[known].span, span_of(in, run));
        } else {
            idmap_put(&by_step, (uint64_t)run->step, (uint32_t)steps.count);
            vec_push(&steps, (struct step_span){run->step, span_of(in, run)});
        }
    }
    for (size_t i = 0; i < steps.count; i++) {
        const char *name = arena_printf(&in->arena, "step %" PRId64, steps.items[i].number);

        add_event(view,
                  (struct view_event){
                      .process = "/host:CPU", .thread = "Session.run", .name = name, .span = steps.items[i].span},
                  (const char *const[][2]){{"group_id", name + strlen("step ")}, {"step_name", name}}, 2);
    }
    idmap_free(&by_step);
    free(steps.items);
}

/* The profile does not say which thread ran an op, so each takes the first that is free. */
static void feed(void *context, struct trace_view *view, bool with_arguments)
{
    struct tfprof_reader *in = context;
    VEC(int64_t) busy_until = {0};
    char step[24], flops[24];

    for (const struct node_run *run = in->runs.items; run < in->runs.items + in->runs.count; run++) {
        struct view_event event = {
            .process = run->device, .thread = "", .name = run->node->op, .span = span_of(in, run)};
        size_t thread = 0;

        while (thread < busy_until.count && busy_until.items[thread] > event.span.from_ps)
            thread++;
        if (thread == busy_until.count)
            vec_push(&busy_until, 0);
        busy_until.items[thread] = strstr(run->device, "stream") ? busy_until.items[thread] : event.span.until_ps;
        event.thread_id = (int64_t)thread;
        event.process = view_knows_process(run->device) ? run->device : "/job:localhost/cpu:0";
        snprintf(step, sizeof step, "%" PRId64, run->step);
        snprintf(flops, sizeof flops, "%" PRId64, run->node->float_ops);
        add_event(view, event,
                  (const char *const[][2]){{"name", run->node->name},
                                           {"op", run->node->op},
                                           {"group_id", step},
                                           {"flops", run->counts_flops && run->node->float_ops > 0 ? flops : NULL}},
                  4);
    }
    free(busy_until.items);
    feed_steps(in, view);
}

static int by_start(const void *left, const void *right)
{
    const struct node_run *a = left, *b = right;

    return a->start_us != b->start_us ? COMPARE(a->start_us, b->start_us) : strcmp(a->node->name, b->node->name);
}

static bool read_profile(struct tfprof_reader *in, struct progress *progress, struct error *err)
{
    const Trace__Tfprof *profile = in->profile;
    struct host *host = in->host;

    for (uint32_t i = 0; i < profile->n_id_to_string; i++)
        idmap_put(&in->texts, (uint64_t)profile->id_to_string[i]->key, i);
    for (size_t i = 0; i < profile->n_nodes; i++)
        if (profile->nodes[i]->value)
            add_node(in, profile->nodes[i]->value);
    vec_sort(&in->runs, by_start);
    host_diagnose(host, SEVERITY_WARNING, "no-stacks", !profile->has_trace,
                  "the profile has no Python stacks: give the profiler the graph, or an op_log");
    host_diagnose(host, SEVERITY_WARNING, "no-trace", !in->runs.count,
                  "the profile has no trace, only the graph: run the steps with trace_level=FULL_TRACE, and pass their "
                  "RunMetadata to add_step()");
    host_diagnose(
        host, SEVERITY_WARNING, "no-device-events", profile->miss_accelerator_stream,
        "the GPU's streams were not traced, so its ops' times are only those of their launches (is CUPTI installed?)");
    if (in->runs.count)
        host->epoch_ns = 1000 * in->runs.items->start_us;
    return !in->runs.count || view_load(host, feed, in, progress, err);
}

static bool read_file(struct reading *file, struct error *err)
{
    struct host *host = file->host;
    struct tfprof_reader in = {.host = host};
    struct wire bytes = source_whole(&host->source, &in.arena);

    in.profile = message_decode(&trace__tfprof__descriptor, bytes.at, (size_t)(bytes.end - bytes.at), &in.arena);

    bool ok = in.profile && !bytes.bad ? read_profile(&in, file->progress, err)
                                       : error_set(err, ERROR_IO, "a tfprof profile that is cut off or damaged");

    idmap_free(&in.texts);
    free(in.runs.items);
    arena_free(&in.arena);
    return ok;
}

static bool resembles_profile(const struct head *head)
{
    return what_head_maps(head) == MAPS_NODES;
}

const struct reader tfprof_format = {
    .name = "tfprof",
    .yields = YIELDS_EVENTS,
    .rank = RANK_EVENTS,
    .pattern = "profile_[0-9]*",
    .resembles = resembles_profile,
    .read = read_file,
};
