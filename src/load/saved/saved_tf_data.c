/* Saved tf.data statistics. Each pipeline lists its calls, slowest first. */
#include "base/text.h"
#include "load/saved/saved.h"

static struct iterator_row *row_for(struct saved_reader *reader, const Saved__TfData__Host *stats, size_t head,
                                    int64_t id)
{
    struct stored *stored = &reader->host->stored;
    const char *name = "Iterator::(unnamed)";

    for (size_t i = 0; i < stats->n_iterator_metadata; i++)
        if (stats->iterator_metadata[i]->key == id && stats->iterator_metadata[i]->value)
            name = stats->iterator_metadata[i]->value->long_name;
    for (size_t i = head + 1; i < stored->iterators.count; i++)
        if (equals(stored->iterators.items[i].long_name, name))
            return &stored->iterators.items[i];
    vec_push(&stored->iterators,
             (struct iterator_row){
                 .tree.depth = 1, .long_name = name, .mean_ps = UNKNOWN, .min_ps = UNKNOWN, .max_ps = UNKNOWN});
    return vec_last(&stored->iterators);
}

static void take_pipeline(struct saved_reader *reader, const char *host, const Saved__TfData__Host *stats,
                          const Saved__TfData__Pipeline *pipeline)
{
    struct stored *stored = &reader->host->stored;
    size_t head = stored->iterators.count;

    vec_push(&stored->iterators, (struct iterator_row){.host_name = host,
                                                       .name = pipeline->metadata ? pipeline->metadata->name : "Host",
                                                       .calls = (int64_t)pipeline->n_stats,
                                                       .total_ps = multiply_capped(MAX(pipeline->avg_latency_ps, 0),
                                                                                   (int64_t)pipeline->n_stats),
                                                       .mean_ps = pipeline->avg_latency_ps,
                                                       .min_ps = pipeline->min_latency_ps,
                                                       .max_ps = pipeline->max_latency_ps,
                                                       .slow_calls = pipeline->num_slow_calls});
    for (size_t i = 0; i < pipeline->n_stats; i++) {
        const Saved__TfData__Call *call = pipeline->stats[i];

        for (size_t j = 0; j < call->n_iterator_stats; j++) {
            const Saved__TfData__Stat *stat = call->iterator_stats[j]->value;
            struct iterator_row *row = stat ? row_for(reader, stats, head, call->iterator_stats[j]->key) : NULL;
            bool holds_up =
                call->iterator_stats[j]->key == call->bottleneck_iterator_id && (int64_t)i < pipeline->num_slow_calls;

            if (!row)
                continue;
            row->calls = add_capped(row->calls, stat->num_calls);
            row->total_ps = add_capped(row->total_ps, stat->duration_ps);
            row->self_ps = add_capped(row->self_ps, stat->self_time_ps);
            row->slowest_self_ps = !i && stat->is_blocking ? stat->self_time_ps : row->slowest_self_ps;
            row->is_bottleneck |= !i && holds_up;
            row->slow_calls += holds_up;
        }
    }
}

void saved_take_tf_data(struct saved_reader *reader, const void *message)
{
    const Saved__TfData *all = message;

    for (size_t i = 0; !reader->has_events && i < all->n_tf_data_stats; i++) {
        const Saved__TfData__Host *stats = all->tf_data_stats[i]->value;

        for (size_t j = 0; stats && j < stats->n_input_pipelines; j++)
            if (stats->input_pipelines[j]->value)
                take_pipeline(reader, all->tf_data_stats[i]->key, stats, stats->input_pipelines[j]->value);
    }
}
