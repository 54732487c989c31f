#include "analysis/diff/layer_diff.h"

#include "analysis/diff/diff.h"
#include "analysis/diff/verdict.h"
#include "analysis/layers/align.h"
#include "analysis/layers/layer_words.h"
#include "base/text.h"
#include "names/classes.h"

#define SMALLEST_OF_LAYER 0.002

/* One run's part in a pair of blocks. */
struct side {
    const struct block_row *block;
    bool *is_selected; /* by position */
};

struct comparer {
    struct arena *arena;
    struct side before, after;
    VEC(struct layer_change) rows;
};

/* The layers of a block are its samples. */
struct estimate {
    int64_t mean_ps;
    double variance; /* of the mean */
};

static struct estimate estimate_of(const struct block_row *block, const struct layer_op *op)
{
    const struct layer_block *is = &block->is;
    struct estimate out = {op ? layer_mean_ps(is, op->total_ps) / is->layers : block->mean_ps, 0};

    for (size_t i = 0; i < is->layers; i++)
        out.variance += pow((double)((op ? layer_mean_ps(is, op->layer_ps[i]) : block->layer_ps[i]) - out.mean_ps), 2);
    out.variance = ratio(out.variance, (double)is->layers * (is->layers - 1));
    return out;
}

static struct layer_change compared(const struct comparer *in, struct estimate before, struct estimate after)
{
    const struct block_row *earlier = in->before.block, *later = in->after.block;
    double critical = critical_value((double)later->is.ops.count, (double)earlier->is.layers + later->is.layers - 2);

    return (struct layer_change){
        .verdict = verdict_on(before.mean_ps, after.mean_ps, critical * sqrt(before.variance + after.variance),
                              SMALLEST_OF_LAYER * (double)later->mean_ps),
        .position = UNKNOWN,
        .before_ps = before.mean_ps,
        .after_ps = after.mean_ps,
        .delta_ps = after.mean_ps - before.mean_ps,
        .step_delta_ps =
            multiply_capped(after.mean_ps, later->repeats) - multiply_capped(before.mean_ps, earlier->repeats),
        .change_share = ratio((double)(after.mean_ps - before.mean_ps), (double)before.mean_ps)};
}

static void add_row(struct comparer *in, struct layer_change row, int64_t depth)
{
    row.tree = (struct tree_row){.depth = depth, .key = hash_mix(hash_text(row.name), in->rows.count)};
    vec_push(&in->rows, row);
}

/* Either position may be NONE. */
static void add_place(struct comparer *in, uint32_t earlier, uint32_t later)
{
    const struct layer_op *old = earlier != NONE ? &in->before.block->is.ops.items[earlier] : NULL,
                          *op = later != NONE ? &in->after.block->is.ops.items[later] : NULL, *shown = op ? op : old;

    if (!shown || (!(old && in->before.is_selected[earlier]) && !(op && in->after.is_selected[later])))
        return;

    struct layer_change row = compared(in, old ? estimate_of(in->before.block, old) : (struct estimate){0},
                                       op ? estimate_of(in->after.block, op) : (struct estimate){0});

    row.name = shown->name;
    row.class_name = class_names[shown->is.op_class];
    row.before_name = old ? old->name : NULL;
    if (op) {
        row.position = later;
        row.host = op->host;
        row.op = op->op;
    }
    if (!old || !op)
        row.verdict = op ? "appeared" : "vanished";
    add_row(in, row, 1);
}

static struct strip strip_of(const struct layer_block *block, struct arena *arena)
{
    struct likeness *all = arena_new(arena, struct likeness, block->ops.count);

    for (size_t i = 0; i < block->ops.count; i++)
        all[i] = block->ops.items[i].is;
    return (struct strip){all, block->ops.count, 1};
}

static void add_block(struct comparer *in)
{
    const struct block_row *earlier = in->before.block, *later = in->after.block;
    struct layer_change whole = compared(in, estimate_of(earlier, NULL), estimate_of(later, NULL));
    uint32_t *places = arena_new(in->arena, uint32_t, later->is.ops.count), passed = 0;
    bool *is_paired = arena_new(in->arena, bool, earlier->is.ops.count);

    whole.name = block_words(later, in->arena);
    whole.before_name = block_words(earlier, in->arena);
    add_row(in, whole, 0);
    align_whole(strip_of(&later->is, in->arena), strip_of(&earlier->is, in->arena), places);
    for (size_t i = 0; i < later->is.ops.count; i++)
        if (places[i] != NONE)
            is_paired[places[i]] = true;
    /* What vanished is listed where it stood. */
    for (uint32_t i = 0; i <= later->is.ops.count; i++) {
        size_t until = i == later->is.ops.count ? earlier->is.ops.count : places[i] == NONE ? 0 : places[i];

        for (; passed < until; passed++)
            if (!is_paired[passed])
                add_place(in, passed, NONE);
        if (i < later->is.ops.count)
            add_place(in, places[i], i);
    }
}

static struct side side_of(const struct layer_table *table, const struct block_row *block, struct arena *arena)
{
    struct side side = {block, arena_new(arena, bool, block->is.ops.count)};

    for (size_t i = 0; i < table->rows.count; i++)
        if (table->rows.items[i].of == block)
            side.is_selected[table->rows.items[i].position] = true;
    return side;
}

static bool has_kind(const struct layer_table *table, const char *kind)
{
    for (size_t i = 0; i < table->blocks.count; i++)
        if (equals(table->blocks.items[i].is.kind, kind))
            return true;
    return false;
}

/* Of those that are free and in the same pass, the one most like it. Steps of a kind that both runs have, such as
 * decode, are compared only with each other. */
static size_t partner_of(const struct layer_block *block, const struct layer_table *before,
                         const struct layer_table *after, const bool *is_taken, struct arena *arena)
{
    uint32_t *places = arena_new(arena, uint32_t, block->ops.count);
    struct strip strip = strip_of(block, arena);
    bool is_shared = has_kind(before, block->kind);
    size_t best = SIZE_MAX;
    int64_t most = 0;

    for (size_t i = 0; i < before->blocks.count; i++) {
        const struct layer_block *other = &before->blocks.items[i].is;

        if (is_taken[i] || !equals(other->pass, block->pass) ||
            (is_shared ? !equals(other->kind, block->kind) : has_kind(after, other->kind)))
            continue;

        int64_t worth = align_whole(strip, strip_of(other, arena), places);

        best = worth > most ? i : best;
        most = MAX(most, worth);
    }
    return best;
}

static struct layer_diff compare_tables(const struct layer_table *before, const struct layer_table *after,
                                        struct arena *arena)
{
    bool *is_taken = arena_new(arena, bool, before->blocks.count), kinds_differ = false;
    struct comparer in = {.arena = arena};
    size_t pairs = 0;

    for (size_t i = 0; i < after->blocks.count; i++) {
        const struct block_row *block = &after->blocks.items[i];
        size_t partner = partner_of(&block->is, before, after, is_taken, arena);

        if (partner == SIZE_MAX)
            continue;
        is_taken[partner] = true;
        in.before = side_of(before, &before->blocks.items[partner], arena);
        in.after = side_of(after, block, arena);
        kinds_differ |= !equals(in.before.block->is.kind, block->is.kind);
        add_block(&in);
        pairs++;
    }

    struct layer_diff diff = {arena_adopt(arena, in.rows.items), .count = in.rows.count};

    if (!pairs)
        return (struct layer_diff){.note = "no layer of one run is like a layer of the other"};
    diff.headline = arena_printf(arena, "A layer: %s.",
                                 change_text(diff.rows->before_ps, diff.rows->after_ps, diff.rows->verdict, arena));
    if (kinds_differ)
        diff.note = "the runs may not be comparable: their layers are in steps of other kinds";
    else if (2 * pairs < before->blocks.count + after->blocks.count)
        diff.note = "blocks that only one run has are left out; the layers report lists them";
    return diff;
}

struct layer_diff layer_diff_compute(struct request *request)
{
    struct layer_diff diff = {.note = "this compares two runs: xpview diff BEFORE AFTER"};
    struct request baseline;
    struct error err;

    if (!request->run->baseline)
        return diff;
    if (diff_why_uncut(request))
        return (struct layer_diff){.note = diff_why_uncut(request)};
    if (request_open_baseline(&baseline, request, &err)) {
        struct layer_table before = layers_compute(&baseline), after = layers_compute(request);

        if (before.blocks.count && after.blocks.count)
            diff = compare_tables(&before, &after, request->arena);
        else
            diff.note = arena_printf(request->arena, "%s: %s", before.blocks.count ? "after" : "before",
                                     before.blocks.count ? after.note : before.note);
    } else {
        diff.note = arena_printf(request->arena, "before: %s", err.message);
    }
    request_close(&baseline, &err);
    return diff;
}
