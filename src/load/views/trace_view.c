#include "load/views/trace_view.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

#include "load/xplane/xplane.h"
#include "load/xplane/xspace.h"
#include "names/ops.h"

struct module_run {
    struct range span;
    uint64_t program;
};

/* TensorFlow 1 has a process for each stream, one for all streams together, and one for each executor. */
struct view_process {
    struct xspace_plane *plane;
    const char *line; /* NULL unless the process is only a line of its plane */
    enum { IS_PLANE, IS_STREAM, IS_ALL_STREAMS, IS_EXECUTOR } form;
    VEC(struct module_run) modules;
};

struct trace_view {
    struct xspace space;
    struct intern names; /* in step with processes */
    VEC(struct view_process) processes;
    bool is_surveying, has_streams, has_groups;
    VEC(struct argument) own, shared;
};

bool view_knows_process(const char *name)
{
    return strstr(name, "/device:") || strstr(name, "/host:") || strstr(name, "/job:") || strstr(name, "/stream:");
}

static struct view_process describe_process(struct trace_view *view, const char *name)
{
    struct arena *arena = &view->space.arena;
    const char *gpu = strcasestr(name, "gpu:"), *stream = strstr(name, "/stream:"), *path = strstr(name, " /");

    name = path ? path + 1 : name;
    name = arena_text(arena, name, strlen(name) - (ends_with(name, " Compute") ? strlen(" Compute") : 0));
    if (gpu && (stream || strstr(name, "/memcpy"))) {
        bool is_one = stream && !starts_with(stream, "/stream:all");

        return (struct view_process){
            xspace_plane(&view->space, arena_printf(arena, "/device:GPU:%ld", strtol(gpu + 4, NULL, 10))),
            is_one ? arena_printf(arena, "Stream #%ld", strtol(stream + strlen("/stream:"), NULL, 10))
                   : base_name(name),
            is_one ? IS_STREAM : IS_ALL_STREAMS,
            {0}};
    }
    if (strstr(name, "/job:"))
        return (struct view_process){xspace_plane(&view->space, "/host:CPU"),
                                     arena_printf(arena, "%s executor", base_name(name)),
                                     IS_EXECUTOR,
                                     {0}};
    return (struct view_process){xspace_plane(&view->space, name), NULL, IS_PLANE, {0}};
}

static struct view_process *process_named(struct trace_view *view, const char *name)
{
    uint32_t index = intern_add(&view->names, name, strlen(name));

    if (index == view->processes.count)
        vec_push(&view->processes, describe_process(view, name));
    return &view->processes.items[index];
}

void view_add_process(struct trace_view *view, const char *name)
{
    if (view_knows_process(name) && !ends_with(name, " Tensors"))
        process_named(view, name);
}

static void survey(struct trace_view *view, struct view_process *process, const struct view_event *event)
{
    struct module_run run = {event->span, 0};

    view->has_streams |= process->form == IS_STREAM;
    if (equals(event->thread, "XLA Modules") && program_id_in_name(event->name, &run.program))
        vec_push(&process->modules, run);
}

static struct xspace_line *line_for(struct trace_view *view, const struct view_process *process,
                                    const struct view_event *event)
{
    int64_t hashed = (int64_t)(hash_text(process->line               ? process->line
                                         : event->kind == VIEW_ASYNC ? event->name
                                                                     : "") >>
                               34);

    if (event->kind == VIEW_SAMPLE)
        return xspace_line(&view->space, process->plane, INT64_MAX, "_counters_");
    if (equals(event->thread, "_counters_"))
        return xspace_line(&view->space, process->plane, INT64_MAX - 1, "Counter samples");
    if (event->kind == VIEW_ASYNC && !*event->thread)
        return xspace_line(&view->space, process->plane, starts_with(process->plane->name, "/device:TPU") ? 4 : hashed,
                           starts_with(process->plane->name, "/device:TPU") ? "Async XLA Ops" : event->name);
    if (process->form == IS_ALL_STREAMS && view->has_streams)
        return xspace_line(&view->space, process->plane, FIRST_DERIVED_LINE + 290 + hashed % 100, process->line);
    if (process->form == IS_EXECUTOR)
        return xspace_line(&view->space, process->plane, hashed ^ (event->thread_id & INT32_MAX), process->line);
    return xspace_line(&view->space, process->plane, process->line ? hashed : event->thread_id,
                       process->line ? process->line : event->thread);
}

static const char *argument_named(const struct view_event *event, const char *name)
{
    for (size_t i = 0; i < event->arguments->list.count; i++)
        if (equals(event->arguments->list.items[i].name, name))
            return event->arguments->list.items[i].value;
    return NULL;
}

/* A view gives an op no program: that is the module around it, or else the latest before it. */
static uint64_t program_at(const struct view_process *process, int64_t at_ps)
{
    size_t low = 0;

    for (size_t high = process->modules.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (process->modules.items[middle].span.from_ps <= at_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? process->modules.items[low - 1].program : 0;
}

/* TensorFlow 1 names an event by its type, and has its node among the arguments; or in TensorFlow 2.0, in a label. */
static const char *full_name(const struct view_event *event)
{
    const char *node = argument_named(event, "name"), *type = argument_named(event, "op"),
               *label = argument_named(event, "label");
    const char *call = label ? strstr(label, " = ") : NULL;

    if (argument_named(event, "long_name"))
        return argument_named(event, "long_name");
    if (argument_named(event, "long name"))
        return argument_named(event, "long name");
    if (node && type)
        return strchr(node, ':') ? node : arena_printf(&event->arguments->arena, "%s:%s", node, type);
    if (call && !strchr(event->name, ':'))
        return arena_printf(&event->arguments->arena, "%.*s:%.*s", (int)strcspn(event->name, " "), event->name,
                            (int)strcspn(call + 3, "("), call + 3);
    return event->name;
}

/* An xplane has what all runs of a TPU op share in its metadata. */
static void sort_arguments(struct trace_view *view, const struct view_event *event, bool is_op)
{
    view->own.count = view->shared.count = 0;
    for (size_t i = 0; i < event->arguments->list.count; i++) {
        struct argument argument = event->arguments->list.items[i];

        view->has_groups |= equals(argument.name, "group_id");
        if (is_op && is_one_of(argument.name, "hlo_category tf_op source source_stack shape_with_layout "
                                              "deduplicated_name flops model_flops bytes_accessed program_id"))
            vec_push(&view->shared, argument);
        else if (!equals(argument.name, "long_name"))
            vec_push(&view->own, argument);
    }
}

static uint64_t declare(struct trace_view *view, const struct view_process *process, const struct view_event *event,
                        const char *name, bool is_op)
{
    uint64_t program = is_op ? program_at(process, event->span.from_ps) : 0;
    uint64_t key = hash_mix(hash_mix(hash_text(name), hash_text(event->name)), program + is_op),
             id = xspace_find(process->plane, key);

    if (id)
        return id;
    if (is_op && !argument_named(event, "program_id"))
        vec_push(&view->shared,
                 (struct argument){"program_id", arena_printf(&event->arguments->arena, "%" PRIu64, program)});
    if (is_op && !argument_named(event, "flops") && argument_named(event, "model_flops"))
        vec_push(&view->shared, (struct argument){"flops", argument_named(event, "model_flops")});
    if (is_op)
        vec_push(&view->shared, (struct argument){"symbol_id", "1"});
    return xspace_declare(&view->space, process->plane, key, name, equals(name, event->name) ? "" : event->name,
                          (struct stat_list){view->shared.items, view->shared.count, .packed = NULL});
}

void view_add(struct trace_view *view, const struct view_event *event)
{
    struct view_process *process = process_named(view, event->process);

    if (view->is_surveying) {
        survey(view, process, event);
        return;
    }

    const char *name = full_name(event);
    bool is_op = argument_named(event, "hlo_category") && starts_with(process->plane->name, "/device:TPU");

    sort_arguments(view, event, is_op);
    if (process->form == IS_STREAM || process->form == IS_ALL_STREAMS)
        vec_push(&view->own, (struct argument){"tf_op", name});
    if (event->kind == VIEW_ASYNC)
        vec_push(&view->own, (struct argument){"_a", "1"});
    /* Views hide what makes an event a root. */
    if (argument_named(event, "step_num") && !argument_named(event, "_r"))
        vec_push(&view->own, (struct argument){"_r", "1"});

    uint64_t metadata = declare(view, process, event, name, is_op);

    struct stat_list stats = {view->own.items, view->own.count, .packed = NULL};

    xspace_event(&view->space, process->plane, line_for(view, process, event), metadata, event->span, stats);
    /* XLA's view makes events of a counter's samples. Here they are both. */
    if (event->kind != VIEW_SAMPLE && equals(event->thread, "_counters_"))
        xspace_event(&view->space, process->plane,
                     line_for(view, process, &(struct view_event){.name = "", .kind = VIEW_SAMPLE}), metadata,
                     event->span, stats);
}

static int by_start(const void *left, const void *right)
{
    return COMPARE(((const struct module_run *)left)->span.from_ps, ((const struct module_run *)right)->span.from_ps);
}

bool view_load(struct host *host, view_feed *feed, void *context, struct progress *progress, struct error *err)
{
    struct trace_view view = {.is_surveying = true};

    feed(context, &view, false);
    view.is_surveying = false;
    for (size_t i = 0; i < view.processes.count; i++)
        vec_sort(&view.processes.items[i].modules, by_start);
    feed(context, &view, true);
    xspace_plane(&view.space, "/host:CPU");
    for (size_t i = 0; view.has_groups && i < view.space.planes.count; i++)
        xspace_stat_id(view.space.planes.items[i], "group_id");
    for (size_t i = 0; i < view.processes.count; i++)
        free(view.processes.items[i].modules.items);
    free(view.processes.items);
    free(view.own.items);
    free(view.shared.items);
    intern_free(&view.names);

    struct wire_out bytes = xspace_finish(&view.space);

    source_close(&host->source);

    bool ok = source_keep_bytes(&host->source, bytes.items, bytes.count, progress, err);

    free(bytes.items);
    return ok && xplane_read(host, true, progress, err);
}
