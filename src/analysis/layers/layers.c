#include "analysis/layers/layers.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/layers/block_sums.h"
#include "analysis/layers/device_layers.h"
#include "base/text.h"
#include "names/classes.h"
#include "names/short_names.h"

/* A layer is slow if it takes a tenth more than three quarters of its peers do. So where two kinds of layer take turns,
 * neither is. Where few take that usual time, as in a network whose shapes change with depth, they are no peers. */
enum { FEWEST_LAYERS = 4, SLOW_BY = 10, USUAL_WITHIN = 20 };
enum { NEGLIGIBLE = 10 }; /* one part in so many */

const char *layer_title(const char *own_name, uint32_t layer, uint32_t layers, bool is_backward, struct arena *arena)
{
    return *own_name ? own_name : arena_printf(arena, "layer %" PRIu32, is_backward ? layers - 1 - layer : layer);
}

const char *layer_name(const struct layer_block *block, uint32_t layer, struct arena *arena)
{
    return layer_title(block->names[layer], layer, block->layers, equals(block->pass, "backward"), arena);
}

const char *layer_op_short_name(const struct layer_op *op, struct arena *arena)
{
    return op->is_kernel ? kernel_short_name(op->name, arena) : op_short_name(op->name, arena);
}

int64_t layer_mean_ps(const struct layer_block *block, int64_t total_ps)
{
    return total_ps / multiply_capped(block->steps, block->rounds);
}

struct device {
    const struct host *host;
    const struct process *process;
    struct layer_sums sums;
    struct arena arena;
};

struct devices {
    VEC(struct device) all;
    const struct request *request;
};

static void sum_device(void *context, size_t index)
{
    const struct devices *devices = context;
    struct device *device = &devices->all.items[index];

    device->sums = device_layers(device->host, device->process,
                                 request_device_range(devices->request, device->host, device->process), &device->arena,
                                 devices->request->progress);
}

/* Also counts the hosts that cannot tell. */
static struct layer_sums sum_devices(struct request *request, size_t *lacking)
{
    struct devices devices = {.request = request};
    struct block_sums sums = {.arena = request->arena};

    for (size_t h = 0; h < request->run->hosts.count; h++) {
        const struct host *host = request->run->hosts.items[h];
        size_t first = devices.all.count;

        for (size_t i = 0; request_has_host(request, host) && i < host->processes.count; i++)
            if (host->processes.items[i].runs_ops && request_has_process(request, &host->processes.items[i]))
                vec_push(&devices.all, (struct device){.host = host, .process = &host->processes.items[i]});
        if (!(host->has & HAS_EVENTS) && (!host->stored.unpack.layers || request_has_range(request))) {
            *lacking += devices.all.count > first;
            devices.all.count = first;
        }
    }
    parallel_for(devices.all.count, sum_device, &devices);
    for (size_t i = 0; i < devices.all.count; i++) {
        block_sums_add(&sums, &devices.all.items[i].sums);
        arena_merge(request->arena, &devices.all.items[i].arena);
    }
    free(devices.all.items);
    return block_sums_finish(&sums);
}

static struct block_row block_row_of(const struct layer_block *block, struct arena *arena)
{
    struct block_row row = {*block, (int64_t)block->layers * block->rounds,
                            .layer_ps = arena_new(arena, int64_t, block->layers)};

    for (const struct layer_op *op = block->ops.items; op < block->ops.items + block->ops.count; op++) {
        row.total_ps = add_capped(row.total_ps, op->total_ps);
        row.longest = row.longest && row.longest->total_ps >= op->total_ps ? row.longest : op;
        for (size_t layer = 0; layer < block->layers; layer++)
            row.layer_ps[layer] = add_capped(row.layer_ps[layer], op->layer_ps[layer]);
    }
    for (size_t layer = 0; layer < block->layers; layer++)
        row.layer_ps[layer] = layer_mean_ps(block, row.layer_ps[layer]);
    assert(block->layers);
    row.mean_ps = layer_mean_ps(block, row.total_ps) / block->layers;
    return row;
}

static int by_amount(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static void find_slow_layers(struct layer_table *table, const struct block_row *row, struct arena *arena)
{
    const struct layer_block *block = &row->is;
    int64_t *sorted = memcpy(arena_new(arena, int64_t, block->layers), row->layer_ps, block->layers * sizeof *sorted);

    sort(sorted, block->layers, sizeof *sorted, by_amount);

    int64_t usual_ps = sorted[(block->layers - 1) * 3 / 4];
    size_t peers = 0;

    for (size_t i = 0; i < block->layers; i++)
        peers += llabs(sorted[i] - usual_ps) <= usual_ps / USUAL_WITHIN;
    if (block->layers < FEWEST_LAYERS || 2 * peers < block->layers || !usual_ps)
        return;
    for (uint32_t layer = 0; layer < block->layers; layer++) {
        struct slow_layer slow = {row, layer, row->layer_ps[layer] - usual_ps, usual_ps, block->ops.items};

        if (slow.extra_ps <= usual_ps / SLOW_BY)
            continue;
        for (const struct layer_op *op = block->ops.items; op < block->ops.items + block->ops.count; op++)
            if (op->layer_ps[layer] - op->total_ps / block->layers >
                slow.cause->layer_ps[layer] - slow.cause->total_ps / block->layers)
                slow.cause = op;
        vec_push(&table->slow, slow);
    }
}

static bool passes(struct request *request, const struct layer_op *op)
{
    struct matcher *matcher = &request->filter;

    if (!filter_matches(&request->programs, op->op->program))
        return false;
    if (matcher->field == FIELD_CLASS)
        return filter_matches(&matcher->filter, class_names[op->is.op_class]);
    return matcher_op(matcher, op->op) || (matcher->field == FIELD_NAME && filter_matches(&matcher->filter, op->name));
}

static struct layer_row row_of(const struct layer_table *table, const struct block_row *of, size_t position,
                               struct arena *arena)
{
    const struct layer_block *block = &of->is;
    const struct layer_op *op = &block->ops.items[position];
    uint32_t slowest = 0;

    assert(block->layers);
    for (uint32_t layer = 0; layer < block->layers; layer++)
        slowest = op->layer_ps[layer] > op->layer_ps[slowest] ? layer : slowest;
    return (struct layer_row){.of = of,
                              .is = *op,
                              .block = of - table->blocks.items,
                              .position = (int64_t)position,
                              .class_name = class_names[op->is.op_class],
                              .short_name = layer_op_short_name(op, arena),
                              .kind = block->kind,
                              .pass = block->pass,
                              .repeats = of->repeats,
                              .op_name = equals(op->name, op->op->name) ? NULL : op->op->name,
                              .mean_ps = layer_mean_ps(block, op->total_ps) / block->layers,
                              .time_share = ratio((double)op->total_ps, (double)table->whole_ps),
                              .layer_share = ratio((double)op->total_ps, (double)of->total_ps),
                              .runs = (double)op->runs / (double)block->steps / (double)of->repeats,
                              .slowest_layer = layer_name(block, slowest, arena),
                              .slowest_ps = layer_mean_ps(block, op->layer_ps[slowest])};
}

static int blocks_by_time(const void *left, const void *right)
{
    const struct block_row *a = left, *b = right;

    return a->total_ps != b->total_ps ? COMPARE(b->total_ps, a->total_ps) : strcmp(b->is.pass, a->is.pass);
}

static int ops_by_time(const void *left, const void *right)
{
    const struct layer_op *a = left, *b = right;

    return a->total_ps != b->total_ps ? COMPARE(b->total_ps, a->total_ps) : strcmp(a->name, b->name);
}

static int by_time_lost(const void *left, const void *right)
{
    const struct slow_layer *a = left, *b = right;
    int order = COMPARE((double)b->extra_ps * (double)b->of->is.steps, (double)a->extra_ps * (double)a->of->is.steps);

    return order ? order : a->of != b->of ? COMPARE(a->of, b->of) : COMPARE(a->layer, b->layer);
}

static int64_t time_less_collectives(const struct layer_ops *ops)
{
    int64_t time_ps = 0;

    for (size_t i = 0; i < ops->count; i++)
        time_ps = add_capped(time_ps, ops->items[i].is.op_class == CLASS_COLLECTIVE ? 0 : ops->items[i].total_ps);
    return time_ps;
}

/* Where few steps seem to have layers, that is chance. */
static bool are_negligible(const struct layer_sums *sums)
{
    int64_t inside_ps = 0;

    for (size_t i = 0; i < sums->blocks.count; i++)
        inside_ps = add_capped(inside_ps, time_less_collectives(&sums->blocks.items[i].ops));
    return inside_ps < time_less_collectives(&sums->outside) / NEGLIGIBLE;
}

static const char *note_on(const struct layer_table *table, size_t lacking, bool too_long, struct arena *arena)
{
    if (lacking)
        return arena_printf(arena,
                            "layers are unknown for %zu of the hosts in scope: saved results lack them, and so do "
                            "summaries made by 0.1.0; open the original capture",
                            lacking);
    if (too_long)
        return arena_printf(arena, "a step of over %d ops is not searched for layers; choose a shorter range",
                            LONGEST_SEQUENCE);
    if (!table->blocks.count)
        return table->outside.count ? "no block of ops that repeats within a step looks like a model's layers"
                                    : "no op ran in a step in this scope";
    return NULL;
}

struct layer_table layers_compute(struct request *request)
{
    size_t lacking = 0;
    struct layer_sums sums = sum_devices(request, &lacking);
    struct layer_table table = {.outside = sums.outside};

    sums.blocks.count = are_negligible(&sums) ? 0 : sums.blocks.count;
    vec_sort(&table.outside, ops_by_time);
    for (size_t i = 0; i < table.outside.count; i++)
        table.whole_ps = table.outside_ps = add_capped(table.outside_ps, table.outside.items[i].total_ps);
    for (size_t i = 0; i < sums.blocks.count; i++) {
        vec_push(&table.blocks, block_row_of(&sums.blocks.items[i], request->arena));
        table.whole_ps = add_capped(table.whole_ps, vec_last(&table.blocks)->total_ps);
    }
    vec_sort(&table.blocks, blocks_by_time);
    for (struct block_row *block = table.blocks.items; block && block <= vec_last(&table.blocks); block++) {
        block->time_share = ratio((double)block->total_ps, (double)table.whole_ps);
        find_slow_layers(&table, block, request->arena);
        for (size_t i = 0; i < block->is.ops.count; i++)
            if (passes(request, &block->is.ops.items[i]))
                vec_push(&table.rows, row_of(&table, block, i, request->arena));
    }
    vec_sort(&table.slow, by_time_lost);
    arena_adopt(request->arena, table.blocks.items);
    arena_adopt(request->arena, table.rows.items);
    arena_adopt(request->arena, table.slow.items);
    table.note = note_on(&table, lacking, sums.too_long, request->arena);
    return table;
}
