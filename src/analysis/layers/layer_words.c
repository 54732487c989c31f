#include "analysis/layers/layer_words.h"

#include <inttypes.h>

#include "base/builder.h"
#include "base/text.h"
#include "base/units.h"

enum { MOST_NAMED = 2 };

const char *block_words(const struct block_row *block, struct arena *arena)
{
    struct builder out = {0};

    if (block->is.rounds > 1)
        builder_printf(&out, "%" PRIu32 " x ", block->is.rounds);
    builder_printf(&out, "%" PRIu32 " layers of %s%s%s", block->is.layers, format_time(block->mean_ps).text,
                   *block->is.pass ? " " : "", block->is.pass);
    return builder_finish(&out, arena);
}

static void add_slow_layers(struct builder *out, const struct layer_table *table, struct arena *arena)
{
    const struct slow_layer *slow = table->slow.items;
    const struct layer_block *block = &slow->of->is;

    builder_printf(out, " Slower than its peers: %s%s%s (by %s, most in %s)", layer_name(block, slow->layer, arena),
                   *block->pass ? " " : "", block->pass,
                   format_share((double)slow->extra_ps / (double)slow->usual_ps).text,
                   layer_op_short_name(slow->cause, arena));
    if (table->slow.count > 1)
        builder_printf(out, " and %zu more", table->slow.count - 1);
    builder_add(out, ".");
}

static void add_blocks(struct builder *out, const struct layer_table *table, struct arena *arena)
{
    const struct block_row *blocks = table->blocks.items;
    size_t named = MIN(table->blocks.count, MOST_NAMED);
    bool kinds_differ = !equals(blocks[0].is.kind, blocks[named - 1].is.kind);

    for (size_t i = 0; i < named; i++)
        builder_printf(out, "%s%s%s%s take %s%s", i ? "; " : "", block_words(&blocks[i], arena),
                       kinds_differ ? " in " : "", kinds_differ ? blocks[i].is.kind : "",
                       format_share(blocks[i].time_share).text, i ? "" : " of the op time");
    if (table->blocks.count > named)
        builder_printf(out, "; %zu blocks in all", table->blocks.count);
    builder_add(out, ".");
}

const char *layers_headline(const struct layer_table *table, struct arena *arena)
{
    struct builder out = {0};
    const struct block_row *first = table->blocks.items;
    double whole = (double)table->whole_ps;

    if (!table->blocks.count)
        return NULL;
    add_blocks(&out, table, arena);
    builder_printf(&out, " Longest op: %s (%s).", layer_op_short_name(first->longest, arena),
                   format_time(layer_mean_ps(&first->is, first->longest->total_ps) / first->is.layers).text);
    if (table->slow.count)
        add_slow_layers(&out, table, arena);
    if (!table->outside_ps)
        return builder_finish(&out, arena);
    builder_printf(&out, " Outside: %s", format_share((double)table->outside_ps / whole).text);
    for (size_t i = 0; i < MIN(table->outside.count, MOST_NAMED); i++)
        builder_printf(&out, "%s %s (%s)", i ? " and" : ", led by",
                       layer_op_short_name(&table->outside.items[i], arena),
                       format_share((double)table->outside.items[i].total_ps / whole).text);
    builder_add(&out, ".");
    return builder_finish(&out, arena);
}
