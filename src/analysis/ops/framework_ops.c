#include "analysis/ops/framework_ops.h"

#include <stdlib.h>

#include "base/text.h"
#include "names/calls.h"
#include "names/ops.h"
#include "names/scopes.h"

struct side {
    struct request *request;
    const char *name;
    struct intern keys; /* in step with rows */
    VEC(struct framework_row) rows;
    int64_t whole_ps;
};

/* The instructions of one framework op all run each time that it does, so it has run as often as the most of them. */
static void merge(struct side *side, const struct framework_row *part, bool runs_add)
{
    uint32_t index = intern_add(&side->keys, part->name, strlen(part->name));

    if (index == side->rows.count) {
        vec_push(&side->rows, *part);
        return;
    }

    struct framework_row *row = &side->rows.items[index];

    row->occurrences =
        runs_add ? add_known(row->occurrences, part->occurrences) : MAX(row->occurrences, part->occurrences);
    row->total_ps = add_capped(row->total_ps, part->total_ps);
    row->self_ps = add_capped(row->self_ps, part->self_ps);
    row->eager_ps = add_capped(row->eager_ps, part->eager_ps);
    row->flops = add_known(row->flops, part->flops);
    row->bytes = add_known(row->bytes, part->bytes);
}

static bool passes(struct request *request, const struct framework_row *row, const struct op_row *op)
{
    if (request->filter.field != FIELD_NAME)
        return op && op_row_passes(request, op);
    return filter_matches(&request->filter.filter, row->name) || filter_matches(&request->filter.filter, row->type) ||
           (op && op_row_passes(request, op));
}

static void add_op(struct side *side, const struct op_row *op)
{
    struct arena *arena = side->request->arena;
    struct framework_op parsed = framework_op_parse(op->op.provenance_is_loose ? "" : op->op.provenance);
    bool has_own_cost = !op_row_encloses_others(op);
    struct framework_row row = {
        .side = side->name,
        .name = parsed.name.length ? arena_text(arena, parsed.name.start, parsed.name.length) : op->op.name,
        .type = parsed.type.length ? arena_text(arena, parsed.type.start, parsed.type.length)
                : !(op->host->has & HAS_CLOCK) && !*op->op.program && op_has_category(&op->op) ? op->op.category
                                                                                               : "Unknown",
        .occurrences = op->occurrences,
        .total_ps = op->total_ps,
        .self_ps = op->self_ps,
        .eager_ps = MIN(op->eager_ps, op->self_ps),
        .flops = has_own_cost ? op->flops : UNKNOWN,
        .bytes = has_own_cost ? op->bytes : UNKNOWN,
        .host = op->host,
        .op = &op->op};

    if (passes(side->request, &row, op))
        merge(side, &row, false);
}

static void add_idle(struct side *side, int64_t idle_ps)
{
    struct framework_row idle = {side->name, "IDLE",  "IDLE",           UNKNOWN,
                                 idle_ps,    idle_ps, .flops = UNKNOWN, .bytes = UNKNOWN};

    side->whole_ps = add_capped(side->whole_ps, idle_ps);
    if (passes(side->request, &idle, NULL) && !filter_is_set(&side->request->programs))
        merge(side, &idle, true);
}

static void merge_types(struct side *side)
{
    struct side types = {.request = side->request, .name = side->name, .whole_ps = side->whole_ps};

    for (size_t i = 0; i < side->rows.count; i++) {
        side->rows.items[i].name = side->rows.items[i].type;
        merge(&types, &side->rows.items[i], true);
    }
    free(side->rows.items);
    intern_free(&side->keys);
    *side = types;
}

static int by_self_time(const void *left, const void *right)
{
    const struct framework_row *a = left, *b = right;

    return a->self_ps != b->self_ps ? COMPARE(b->self_ps, a->self_ps) : strcmp(a->name, b->name);
}

static struct side tabulate(struct request *request, bool on_host)
{
    struct op_table ops = op_table_of(request, on_host);
    struct side side = {.request = request, .name = on_host ? "host" : "device", .whole_ps = ops.op_ps};
    int64_t so_far_ps = 0;

    for (size_t i = 0; i < ops.count; i++)
        add_op(&side, &ops.rows[i]);
    if (request->query.with_idle && ops.count)
        add_idle(&side, ops.idle_ps);
    if (request->query.by_type)
        merge_types(&side);
    vec_sort(&side.rows, by_self_time);
    for (struct framework_row *row = side.rows.items; row && row < side.rows.items + side.rows.count; row++) {
        so_far_ps = add_capped(so_far_ps, row->self_ps);
        row->mean_ps = row->occurrences > 0 ? row->total_ps / row->occurrences : UNKNOWN;
        row->time_share = ratio((double)row->self_ps, (double)side.whole_ps);
        row->cumulative_share = ratio((double)so_far_ps, (double)side.whole_ps);
        /* PyTorch's traces do not mark what ran eagerly. */
        row->eager_ps = row->op && op_caller(row->op) == CALLER_PYTORCH ? UNKNOWN : row->eager_ps;
        row->eager_share = row->occurrences == UNKNOWN || row->eager_ps == UNKNOWN
                               ? NAN
                               : ratio((double)row->eager_ps, (double)row->self_ps);
        if (ops.has_only_shares)
            row->total_ps = row->self_ps = row->mean_ps = row->eager_ps = UNKNOWN;
    }
    intern_free(&side.keys);
    return side;
}

struct framework_table framework_ops_compute(struct request *request)
{
    struct side both = tabulate(request, false), host = tabulate(request, true);

    for (size_t i = 0; i < host.rows.count; i++)
        vec_push(&both.rows, host.rows.items[i]);
    free(host.rows.items);
    return (struct framework_table){arena_adopt(request->arena, both.rows.items), both.rows.count,
                                    both.rows.count ? NULL : op_table_note(&(struct op_table){0}, request)};
}
