/* op_table.h - a row for each of the totals in op_totals.h, with all its figures. */
#ifndef OP_TABLE_H
#define OP_TABLE_H
#include "analysis/ops/op_totals.h"

struct op_row {
    struct op op;
    const struct host *host; /* the first that ran it */
    struct peaks peaks;      /* of the first device that did */
    const char *program_id, *class_name, *bound_by, *cost_basis;
    int64_t occurrences, total_ps, self_ps, mean_ps, eager_ps, flops, bytes;
    int64_t batch, m, n, k; /* of a matmul */
    double time_share, flops_util, hbm_util;
    double path_share;  /* only after op_table_add_path() */
    bool is_impossible; /* its cost would pass a peak, and is not believed */
    struct usage usage; /* over total_ps */
};

/* As in struct op_totals. */
struct op_table {
    struct op_row *rows;
    size_t count;
    int64_t op_ps, idle_ps;
    size_t devices;
    bool has_only_shares, on_host;
};

/* All but its program_id. */
struct op_row op_row_of(const struct op_total *total, const struct op_totals *totals, const struct scope *scope);

/* Obeys the scope but for its filter, which op_row_passes() applies: the tree also matches the names above an op. */
struct op_table op_table_compute(struct request *request);
/* The same, computed once for the request. */
const struct op_table *request_ops(struct request *request);
/* The same, of the devices or of the hosts' threads, whichever others there are. */
struct op_table op_table_of(struct request *request, bool on_host);
bool op_row_passes(struct request *request, const struct op_row *row);

/* Why there are no rows, or what a reader of them should know; else NULL. */
const char *op_table_note(const struct op_table *table, struct request *request);
const char *op_totals_note(const struct op_totals *totals, struct request *request);

/* A loop or call: its cost is its contents', which have rows of their own. */
static inline bool op_row_encloses_others(const struct op_row *row)
{
    return row->total_ps > row->self_ps;
}

/* Adds the work that goes with its self time. */
void op_row_add_usage(const struct op_row *row, struct usage *sum);
#endif
