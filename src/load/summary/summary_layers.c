#include "load/summary/summary_layers.h"

#include "proto/summary.pb-c.h"

static const char *text_of(const struct host *host, uint32_t index)
{
    return index < host->stored.summary->n_texts ? host->stored.summary->texts[index] : "";
}

static struct layer_op op_of(const struct host *host, const Summary__LayerOp *message, struct arena *arena)
{
    struct layer_op op = {.name = text_of(host, message->name),
                          .host = host,
                          .op = &host->ops.items[message->op],
                          .is_kernel = message->is_kernel,
                          .varies = message->varies,
                          .runs = MAX(message->runs, 0),
                          .total_ps = CLAMP(message->total_ps, 0, TIME_LIMIT),
                          .layer_ps = message->n_layer_ps ? arena_new(arena, int64_t, message->n_layer_ps) : NULL};

    for (size_t i = 0; i < message->n_layer_ps; i++)
        op.layer_ps[i] = CLAMP(message->layer_ps[i], 0, op.total_ps);
    return op;
}

static bool holds_together(const struct host *host, const Summary__LayerBlock *block)
{
    for (size_t i = 0; i < block->n_ops; i++)
        if (block->ops[i]->op >= host->ops.count || block->ops[i]->n_layer_ps != block->n_names)
            return false;
    return block->n_ops && block->n_names && block->rounds && block->steps > 0;
}

void unpack_layers(const struct host *host, const struct process *process, struct layer_sums *sums, struct arena *arena)
{
    const Summary__Layers *layers = host->stored.summary->processes[process->locator]->layers;

    for (size_t i = 0; layers && i < layers->n_blocks; i++) {
        const Summary__LayerBlock *message = layers->blocks[i];
        struct layer_block block = {
            message->kind,   message->pass,  (uint32_t)message->n_names,
            message->rounds, message->steps, .names = arena_new(arena, const char *, message->n_names)};

        if (!holds_together(host, message))
            continue;
        for (size_t layer = 0; layer < block.layers; layer++)
            block.names[layer] = text_of(host, message->names[layer]);
        for (size_t position = 0; position < message->n_ops; position++)
            vec_push(&block.ops, op_of(host, message->ops[position], arena));
        vec_push(&sums->blocks, block);
    }
    for (size_t i = 0; layers && i < layers->n_outside; i++)
        if (layers->outside[i]->op < host->ops.count)
            vec_push(&sums->outside, op_of(host, layers->outside[i], arena));
    sums->too_long = layers && layers->too_long;
}
