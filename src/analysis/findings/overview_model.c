/* A step in the terms of the model: by class, by layer, and its top ops. */
#include "analysis/findings/overview.h"
#include "analysis/layers/layer_words.h"
#include "analysis/ops/op_families.h"
#include "base/text.h"
#include "base/units.h"
#include "names/classes.h"
#include "names/scopes.h"
#include "names/short_names.h"

#define NOTABLE_IN_POOL 0.1
/* A few small ops that happen to repeat are not the model's layers. */
#define MOST_OUTSIDE_LAYERS 0.9

enum { TOP_OPS = 10, MOST_EVENTS_FOR_ALL_LAYERS = 20000 };

static void describe_classes(struct figures *out, const char *item, struct op_families families,
                             const struct step_ops *ops, double whole_ps)
{
    double class_ps[CLASS_COUNT] = {0};

    for (size_t i = 0; i < families.count; i++)
        class_ps[families.items[i].longest->op.op_class] += (double)families.items[i].self_ps;
    for (;;) {
        enum op_class most = CLASS_OTHER;

        for (enum op_class each = 0; each < CLASS_COUNT; each++)
            most = class_ps[each] > class_ps[most] ? each : most;
        if (class_ps[most] <= 0)
            return;

        struct figure *figure =
            figure_add_share(out, item, arena_printf(out->arena, "%s_class_share", class_names[most]),
                             class_names[most], class_ps[most] / whole_ps);

        if (ops->device_steps > 0) {
            figure->remark =
                arena_printf(out->arena, "%s", format_time(round_capped(class_ps[most] / ops->device_steps)).text);
            figure->value = arena_printf(out->arena, "%s  %s a step", figure->value, figure->remark);
        }
        figure->op_class = most;
        figure->pane = "ops";
        figure->grouping = GROUP_BY_CLASS;
        class_ps[most] = 0;
    }
}

/* Finding layers walks every op, so of a large capture one device's median step stands for all. So it does of a
 * server, whose layers take longer with a larger batch. */
static struct layer_table sample_layers(struct request *request, const struct step_table *steps)
{
    const struct step_row *row = steps->kind_count ? kind_median_step(steps->kinds)->rows : NULL;
    struct query query = request->query;
    struct layer_table layers = {0};
    struct request narrowed;
    struct error err;
    int64_t events = 0;

    for (size_t i = 0; i < request->run->hosts.count; i++)
        if (request->run->hosts.items[i]->has & HAS_EVENTS)
            events += host_event_count(request->run->hosts.items[i]);
    if (events <= MOST_EVENTS_FOR_ALL_LAYERS && !(steps->kind_count > 1 && kind_is_served(steps->kinds)))
        return layers_compute(request);
    if (!row || !row->process)
        return layers;
    pattern_set_exact(query.scope.host, row->host->name);
    pattern_set_exact(query.scope.device, row->process->name);
    if (row->host->has & HAS_EVENTS)
        query.scope.range = range_clip(range_shift(step_row_window(row), row->host->offset_ps), query.scope.range);
    if (request_open(&narrowed, request->run, &query, request->arena, request->progress, &err))
        layers = layers_compute(&narrowed);
    request_close(&narrowed, &err);
    return layers;
}

static void describe_layers(struct request *request, struct figures *out, const struct step_table *steps)
{
    struct layer_table layers = sample_layers(request, steps);
    const struct layer_row *slowest = NULL;

    /* The blocks with most time come first. */
    for (size_t i = 0; i < layers.rows.count; i++) {
        const struct layer_row *row = &layers.rows.items[i];
        bool is_main = steps->kind_count < 2 || strstr(steps->kinds->name, row->kind);

        if (is_main && (!slowest || (row->of == slowest->of && row->mean_ps > slowest->mean_ps)))
            slowest = row;
    }
    if (!slowest || (double)layers.outside_ps > MOST_OUTSIDE_LAYERS * (double)layers.whole_ps)
        return;
    figure_add(out, "Layers", "layer_ps", "", block_words(slowest->of, out->arena))->amount =
        (double)slowest->of->mean_ps;

    /* People know an operator by its name, and seldom its kernel. */
    const char *name = slowest->is.op && op_is_operator(slowest->is.op)
                           ? op_short_name(slowest->is.op->category, out->arena)
                           : slowest->short_name;
    struct figure *op =
        figure_add(out, "Layers", "layer_op_ps", "slowest op",
                   arena_printf(out->arena, "%s %s %s", format_time(slowest->mean_ps).text, slowest->class_name, name));

    op->amount = (double)slowest->mean_ps;
    op->remark = op->value + strlen(op->value) - strlen(name);
    figures_lead_to(out, out->all.count - 2, "layers");
}

static bool has_namesake_on_top(struct op_families families, const struct op *op)
{
    for (size_t i = 0; i < MIN(families.count, TOP_OPS); i++)
        if (&families.items[i].longest->op != op && equals(families.items[i].longest->op.name, op->name))
            return true;
    return false;
}

static void describe_top_ops(struct figures *out, struct op_families families, double whole_ps)
{
    for (size_t i = 0; i < MIN(families.count, TOP_OPS); i++) {
        const struct op_family *family = &families.items[i];
        const struct op *op = &family->longest->op;
        const char *name = *op->program ? op_short_name(op->name, out->arena) : family->pattern;
        struct slice from = !*op->program                       ? slice_of("")
                            : has_namesake_on_top(families, op) ? slice_of(op->program)
                                                                : framework_op_parse(family->pattern).name;
        double share = ratio((double)family->self_ps, whole_ps);

        if (family->members > 1 && (*op->provenance || *op->program))
            name = arena_printf(out->arena, "%s %s%zu", name, glyph("×", "x"), family->members);

        struct figure *figure = figure_add(
            out, "Top ops", "top_op_share", arena_printf(out->arena, "%s", format_share(share).text),
            arena_printf(out->arena, "%s%s%.*s", name, from.length ? "  " : "", (int)from.length, from.start));

        figure->amount = share;
        figure->remark = figure->value + strlen(name);
        figure->op_class = op->op_class;
        figure->host = family->longest->host;
        figure->op = op;
    }
}

/* XLA's ops on the CPU may end long after their events do, and the steps count that as compute. */
static void describe_thread_pool(struct figures *out, const struct step_ops *ops, double whole_ps)
{
    double later_ps = 0;

    for (const struct op_table *table = ops->tables; table < ops->tables + ops->count; table++)
        for (size_t i = 0; i < table->count; i++)
            later_ps += fmax(table->rows[i].usage.elapsed_ps - (double)table->rows[i].total_ps, 0);
    if (later_ps <= NOTABLE_IN_POOL * whole_ps)
        return;

    int64_t time_ps = round_capped(later_ps / fmax(ops->device_steps, 1));

    figure_add(out, "Thread pool", "thread_pool_ps", "",
               arena_printf(out->arena, "the ops' times leave out up to %s%s, in which they wait or run there",
                            format_time(time_ps).text, ops->device_steps > 0 ? " a step" : ""))
        ->amount = (double)time_ps;
}

static const char *classes_item(struct request *request, const struct step_ops *ops)
{
    /* The devices' ops were not recorded, and these are not to be taken for them. */
    if (ops->tables->on_host && !equals(run_hardware(request->run, request->arena), "CPU"))
        return "Host ops";
    /* A summary has only the sums of all kinds of step. */
    return ops->device_steps > 0 || request_steps(request)->kind_count < 2 ? "By class" : "All steps";
}

void describe_model(struct request *request, struct figures *out, const struct step_ops *ops)
{
    struct op_families families = op_families_of(request, ops->tables, ops->count);
    double whole_ps = 0;

    for (size_t i = 0; i < ops->count; i++)
        whole_ps += (double)ops->tables[i].op_ps;
    describe_classes(out, classes_item(request, ops), families, ops, whole_ps);
    /* A host's threads run their ops in no fixed order. */
    if (ops->tables->on_host)
        describe_thread_pool(out, ops, whole_ps);
    else
        describe_layers(request, out, request_steps(request));
    describe_top_ops(out, families, whole_ps);
}
