#include "analysis/diff/diff_rows.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/diff/verdict.h"
#include "analysis/ops/op_path.h"
#include "base/text.h"
#include "names/classes.h"

#define SMALLEST_OF_STEP 0.0005
#define MOST_UNEXPLAINED 0.25

struct branch {
    struct diff_row row;
    VEC(uint32_t) children;
};

struct comparer {
    struct request *request;
    struct step_samples before, after;
    struct op_selection selection;
    double critical; /* how many standard errors noise may reach */
    int64_t step_ps;
    struct model_terms terms;
    struct idmap by_key;
    VEC(struct branch) branches; /* the first is the whole */
    VEC(struct diff_row) rows;
};

static void judge(const struct comparer *in, struct diff_row *row)
{
    double noise_ps = in->critical * sqrt(row->variance);

    row->delta_ps = row->after_ps - row->before_ps;
    row->noise_ps = round_capped(noise_ps);
    row->change_share = ratio((double)row->delta_ps, (double)row->before_ps);
    if (!row->verdict)
        row->verdict = verdict_on(row->before_ps, row->after_ps, noise_ps, SMALLEST_OF_STEP * (double)in->step_ps);
    if (is_one_of(row->verdict, "slower faster unsure") &&
        fabs((double)row->delta_ps - row->by_count_ps) <= MOST_UNEXPLAINED * fabs((double)row->delta_ps))
        row->verdict = row->delta_ps > 0 ? "more often" : "less often";
}

/* Such a pair would move its earlier time into the later class. */
static void part_unlike_classes(struct op_pairs *pairs, const struct op_table *before, const struct op_table *after)
{
    for (size_t i = 0; i < after->count; i++) {
        uint32_t partner = pairs->before_of[i];

        if (partner != NONE && before->rows[partner].op.op_class != after->rows[i].op.op_class) {
            pairs->before_of[i] = NONE;
            pairs->is_paired[partner] = false;
        }
    }
}

struct op_selection op_selection_find(struct request *request, const struct op_table *before,
                                      const struct op_table *after)
{
    struct op_selection out = {op_pairs_find(before, after, request->arena),
                               arena_new(request->arena, bool, before->count),
                               arena_new(request->arena, bool, after->count)};

    if (request->query.grouping == GROUP_BY_CLASS || request->filter.field == FIELD_CLASS)
        part_unlike_classes(&out.pairs, before, after);
    for (size_t i = 0; i < before->count; i++)
        out.before[i] = op_row_passes(request, &before->rows[i]);
    for (size_t i = 0; i < after->count; i++) {
        uint32_t partner = out.pairs.before_of[i];

        out.after[i] = op_row_passes(request, &after->rows[i]) || (partner != NONE && out.before[partner]);
        if (partner != NONE)
            out.before[partner] = out.after[i];
    }
    return out;
}

static uint32_t branch_under(struct comparer *in, uint32_t parent, struct diff_row row, uint64_t salt)
{
    row.tree.key = hash_mix(hash_mix(in->branches.items[parent].row.tree.key, hash_text(row.name)), salt);
    if (idmap_get(&in->by_key, row.tree.key) == NONE) {
        idmap_put(&in->by_key, row.tree.key, (uint32_t)in->branches.count);
        vec_push(&in->branches.items[parent].children, (uint32_t)in->branches.count);
        vec_push(&in->branches, (struct branch){.row = row});
    }
    return idmap_get(&in->by_key, row.tree.key);
}

static void add_up(struct diff_row *sum, const struct diff_row *row)
{
    sum->before_ps = add_capped(sum->before_ps, row->before_ps);
    sum->after_ps = add_capped(sum->after_ps, row->after_ps);
    sum->variance += row->variance;
    sum->by_count_ps += row->by_count_ps;
}

static void add_leaf(struct comparer *in, struct diff_row row, const struct op *op)
{
    enum grouping grouping = in->request->query.grouping;
    struct op_path path = op && grouping != GROUP_BY_PROGRAM ? op_path(&in->terms, op, grouping, in->request->arena)
                                                             : (struct op_path){.count = 0};
    uint32_t at = 0;

    add_up(&in->branches.items->row, &row);
    for (size_t i = 0; i < path.count; i++) {
        at = branch_under(
            in, at,
            (struct diff_row){.name = arena_text(in->request->arena, path.parts[i].start, path.parts[i].length),
                              .before_runs = NAN,
                              .after_runs = NAN},
            0);
        add_up(&in->branches.items[at].row, &row);
    }
    branch_under(in, at, row, op ? hash_mix(hash_text(op->program), row.op ? 1 : 2) : 0);
}

/* Either column may be NULL. */
static struct diff_row compared(const struct comparer *in, const struct sample *before, const struct sample *after)
{
    bool counts = before && after && before->runs > 0 && after->runs > 0;

    return (struct diff_row){.by_count_ps = counts ? (after->runs / before->runs - 1) * before->mean_ps : 0,
                             .before_runs = before ? before->runs : 0,
                             .after_runs = after ? after->runs : 0,
                             .before_ps = before ? round_capped(before->mean_ps) : 0,
                             .after_ps = after ? round_capped(after->mean_ps) : 0,
                             .variance = (before ? before->variance / fmax(in->before.steps, 1) : 0) +
                                         (after ? after->variance / fmax(in->after.steps, 1) : 0)};
}

/* Returns the time of both runs that found no partner. */
static int64_t add_ops(struct comparer *in)
{
    const struct op_table *before = in->before.ops, *after = in->after.ops;
    struct op_pairs pairs = in->selection.pairs;
    int64_t unpaired_ps = 0;

    for (size_t i = 0; i < after->count + before->count; i++) {
        const struct op_row *later = i < after->count ? &after->rows[i] : NULL;
        size_t earlier = later ? pairs.before_of[i] : i - after->count;
        const struct op_row *old = earlier < before->count ? &before->rows[earlier] : NULL,
                            *shown = later ? later : old;
        struct diff_row row =
            compared(in, old ? &in->before.columns[earlier] : NULL, later ? &in->after.columns[i] : NULL);

        if (!shown || (!later && pairs.is_paired[earlier]) || (!row.before_ps && !row.after_ps))
            continue;
        row.name = shown->op.name;
        row.op_class = shown->op.op_class;
        row.class_name = class_names[row.op_class];
        row.category = shown->op.category;
        row.provenance = shown->op.provenance;
        row.before_name = old ? old->op.name : NULL;
        row.after_name = later ? later->op.name : NULL;
        row.verdict = !old ? "appeared" : !later ? "vanished" : NULL;
        row.match = row.verdict ? "none" : pairs.how[i];
        row.host = later ? later->host : NULL;
        row.op = later ? &later->op : NULL;
        unpaired_ps = add_capped(unpaired_ps, row.verdict ? row.before_ps + row.after_ps : 0);
        if (later ? in->selection.after[i] : in->selection.before[earlier])
            add_leaf(in, row, &shown->op);
    }
    return unpaired_ps;
}

static struct diff_row extra(const struct comparer *in, size_t column)
{
    return compared(in, &in->before.columns[in->before.ops->count + column],
                    &in->after.columns[in->after.ops->count + column]);
}

static void add_idle_time(struct comparer *in)
{
    static const char *const names[] = {"(idle: input)",
                                        "(idle: compile)",
                                        "(idle: launch)",
                                        "(idle: host)",
                                        "(drift of the device's clock)",
                                        "(other idle time, less overlap)"};
    struct diff_row step = extra(in, SAMPLE_STEP);

    for (size_t i = 0; i <= SAMPLE_REST; i++) {
        struct diff_row row = extra(in, i);

        if (i == SAMPLE_REST) {
            row.before_ps = step.before_ps - in->branches.items->row.before_ps;
            row.after_ps = step.after_ps - in->branches.items->row.after_ps;
        }
        row.name =
            i == SAMPLE_REST && !in->before.ops->count && !in->after.ops->count ? "(no ops account for it)" : names[i];
        row.match = row.category = i == SAMPLE_DRIFT ? "clock" : "idle";
        row.before_runs = row.after_runs = NAN;
        if (row.before_ps || row.after_ps)
            add_leaf(in, row, NULL);
    }
    in->branches.items->row.variance = step.variance;
}

static int by_change(const void *left, const void *right, void *branches)
{
    const struct diff_row *a = &((struct branch *)branches)[*(const uint32_t *)left].row,
                          *b = &((struct branch *)branches)[*(const uint32_t *)right].row;
    int order = COMPARE(imaxabs(b->delta_ps), imaxabs(a->delta_ps));

    return order ? order : COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* Recurses no deeper than an op_path is long. */
static void emit_children(struct comparer *in, struct branch *branch, int64_t depth)
{
    sort_with(branch->children.items, branch->children.count, sizeof(uint32_t), by_change, in->branches.items);
    for (size_t i = 0; i < branch->children.count; i++) {
        struct branch *child = &in->branches.items[branch->children.items[i]];

        child->row.tree.depth = depth;
        child->row.tree.starts_folded = true;
        vec_push(&in->rows, child->row);
        emit_children(in, child, depth + 1);
    }
    free(branch->children.items);
}

struct diff_rows diff_rows_compute(struct request *request, struct step_samples before, struct step_samples after,
                                   struct op_selection selection)
{
    struct comparer in = {request, before, after, .selection = selection};
    struct diff_row step = extra(&in, SAMPLE_STEP);
    struct diff_rows out = {0};

    in.step_ps = MAX(step.before_ps, step.after_ps);
    in.critical = critical_value((double)(after.ops->count + SAMPLE_EXTRAS), before.freedom + after.freedom);
    vec_push(&in.branches, (struct branch){.row.name = ""});
    for (size_t i = 0; i < before.ops->count + after.ops->count; i++)
        model_terms_learn(&in.terms,
                          i < before.ops->count ? &before.ops->rows[i].op : &after.ops->rows[i - before.ops->count].op);
    out.is_mostly_unpaired = add_ops(&in) > in.step_ps && request->query.grouping != GROUP_BY_CLASS;
    if (!request_selects_ops(request))
        add_idle_time(&in);
    for (size_t i = 1; i < in.branches.count; i++)
        judge(&in, &in.branches.items[i].row);
    in.critical = critical_value(1, before.freedom + after.freedom);
    out.whole = in.branches.items->row;
    out.whole.by_count_ps = NAN; /* a step runs once */
    out.whole.verdict =
        verdict_on_steps(out.whole.before_ps, out.whole.after_ps, in.critical * sqrt(out.whole.variance));
    judge(&in, &out.whole);
    emit_children(&in, in.branches.items, 0);
    out.items = arena_adopt(request->arena, in.rows.items);
    out.count = in.rows.count;
    idmap_free(&in.by_key);
    model_terms_free(&in.terms);
    free(in.branches.items);
    return out;
}
