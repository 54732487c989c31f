#include "analysis/ops/op_table.h"

#include <inttypes.h>

#include "names/classes.h"
#include "names/short_names.h"

static void finish_row(struct op_row *row, const struct op_totals *totals, const struct scope *scope)
{
    const struct cost *cost = &row->usage.cost;
    struct matmul_sizes sizes = row->op.cost.matmul;
    const char *doubt = row->usage.doubt;
    double ideal_ps;

    usage_drop_impossible(&row->usage, &row->op, scope);
    row->is_impossible = row->usage.doubt != doubt;
    row->batch = sizes.m ? (int64_t)sizes.batch : UNKNOWN;
    row->m = sizes.m ? (int64_t)sizes.m : UNKNOWN;
    row->n = sizes.m ? (int64_t)sizes.n : UNKNOWN;
    row->k = sizes.m ? (int64_t)sizes.k : UNKNOWN;
    row->occurrences = row->op.has_unknown_runs ? UNKNOWN : row->occurrences;
    row->mean_ps = row->occurrences > 0 ? row->total_ps / row->occurrences : UNKNOWN;
    row->time_share = ratio((double)row->self_ps, (double)totals->op_ps);
    row->flops = cost->basis == COST_UNKNOWN || totals->has_only_shares ? UNKNOWN : round_capped(cost->flops);
    row->bytes = row->flops == UNKNOWN || cost_lacks_bytes(cost) ? UNKNOWN : round_capped(cost->bytes);
    if (row->flops == UNKNOWN)
        row->peaks = (struct peaks){.flops = NAN, .hbm = NAN};
    row->class_name = class_names[row->op.op_class];
    row->cost_basis = cost_basis_name(cost->basis);
    row->flops_util = usage_flops(&row->usage);
    row->hbm_util = usage_hbm(&row->usage);
    row->bound_by = usage_bound(&row->usage, &ideal_ps);
}

struct op_row op_row_of(const struct op_total *total, const struct op_totals *totals, const struct scope *scope)
{
    struct op_row row = {.op = *total->op,
                         .host = total->host,
                         .occurrences = total->occurrences,
                         .total_ps = total->total_ps,
                         .self_ps = total->self_ps,
                         .eager_ps = total->eager_ps,
                         .usage = op_total_usage(total)};

    if (total->usage)
        row.peaks = op_total_peaks(total, scope);
    finish_row(&row, totals, scope);
    return row;
}

/* Frees the arena of the totals. */
static struct op_table table_of_totals(struct request *request, struct op_totals totals, struct arena *scratch)
{
    struct op_row *rows = arena_new(request->arena, struct op_row, totals.count);

    for (size_t i = 0; i < totals.count; i++) {
        rows[i] = op_row_of(&totals.items[i], &totals, &request->query.scope);
        if (*rows[i].op.program)
            rows[i].program_id = arena_printf(request->arena, "%" PRIu64, rows[i].op.program_id);
    }
    arena_free(scratch);
    return (struct op_table){rows,           totals.count,           totals.op_ps,  totals.idle_ps,
                             totals.devices, totals.has_only_shares, totals.on_host};
}

struct op_table op_table_of(struct request *request, bool on_host)
{
    struct arena scratch = {0};

    return table_of_totals(request, op_totals_of(request, on_host, &scratch), &scratch);
}

struct op_table op_table_compute(struct request *request)
{
    struct arena scratch = {0};

    return table_of_totals(request, op_totals_compute(request, &scratch), &scratch);
}

void op_row_add_usage(const struct op_row *row, struct usage *sum)
{
    if (op_row_encloses_others(row) && *row->op.program)
        usage_add_empty(sum, (double)row->self_ps);
    else
        usage_add(sum, &row->usage);
}

bool op_row_passes(struct request *request, const struct op_row *row)
{
    return request->filter.field == FIELD_ARGUMENT || matcher_op(&request->filter, &row->op);
}

/* The ops that pass a peak, and the longest of them. */
struct excess {
    size_t count;
    struct op_row worst;
};

static void add_excess(struct excess *excess, const struct op_row *row, struct request *request)
{
    if ((row->is_impossible || row->flops_util > 1 || row->hbm_util > 1) && op_row_passes(request, row) &&
        !excess->count++)
        excess->worst = *row;
}

static const char *note_of(size_t ops, bool has_only_shares, const struct excess *excess, struct request *request)
{
    const struct op_row *worst = &excess->worst;
    size_t over = excess->count;

    if (!ops)
        return request_is_narrowed(request) ? "no op ran in this scope" : "this profile has no op events";
    if (has_only_shares)
        return "this result gives each op's share of the time, but no times";
    if (!over)
        return NULL;
    if (worst->is_impossible)
        return arena_printf(request->arena, "%s%s would pass 100%% of a peak, so that utilization is unknown: %s",
                            op_short_name(worst->op.name, request->arena),
                            over > 1 ? arena_printf(request->arena, " and %zu more", over - 1) : "",
                            worst->usage.doubt);
    return arena_printf(request->arena, "%s%s 100%% of a peak: %s", op_short_name(worst->op.name, request->arena),
                        over > 1 ? arena_printf(request->arena, " and %zu more pass", over - 1) : " passes",
                        usage_excess_cause(&worst->usage, &worst->op));
}

const char *op_table_note(const struct op_table *table, struct request *request)
{
    struct excess excess = {0};

    for (size_t i = 0; i < table->count; i++)
        add_excess(&excess, &table->rows[i], request);
    return note_of(table->count, table->has_only_shares, &excess, request);
}

const char *op_totals_note(const struct op_totals *totals, struct request *request)
{
    struct excess excess = {0};

    for (const struct op_total *total = totals->items; total && total < totals->items + totals->count; total++) {
        if (total->usage) {
            struct op_row row = op_row_of(total, totals, &request->query.scope);

            add_excess(&excess, &row, request);
        }
    }
    return note_of(totals->count, totals->has_only_shares, &excess, request);
}

const struct op_table *request_ops(struct request *request)
{
    if (!request->ops) {
        struct op_table *table = arena_new(request->arena, struct op_table, 1);

        *table = op_table_compute(request);
        request->ops = table;
    }
    return request->ops;
}
