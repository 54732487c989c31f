/* A saved op profile. Its leaves are the ops. XProf keeps only a node's first hundred children and gives loops no
 * node, so what a node has beyond its children is one more op. */
#include <inttypes.h>

#include "base/text.h"
#include "load/saved/saved.h"
#include "names/ops.h"

typedef Saved__OpProfile__Node node;

struct tree_reader {
    struct saved_reader *reader;
    bool has_only_shares, has_arrays; /* with arrays of bytes, an op that lacks one has no known cost */
    int category_depth;               /* 0 where the levels are name scopes */
};

static struct saved_op measured(const struct tree_reader *in, const node *of, struct op op)
{
    static const Saved__OpProfile__Metrics none = SAVED__OP_PROFILE__METRICS__INIT;
    const Saved__OpProfile__Metrics *metrics = of->metrics ? of->metrics : &none;
    int64_t time_ps = in->has_only_shares ? saved_ps(metrics->time, NOMINAL_PS) : saved_ps(metrics->raw_time, 1);
    double bytes = metrics->raw_bytes_accessed;

    for (size_t i = 0; i < metrics->n_raw_bytes_accessed_array; i++)
        bytes += metrics->raw_bytes_accessed_array[i];
    op.cost = in->has_only_shares
                  ? saved_cost(metrics->flops * NOMINAL_PS, 0, 0, 0)
                  : saved_cost(metrics->raw_flops, metrics->bf16_flops, bytes,
                               metrics->n_raw_bytes_accessed_array ? metrics->raw_bytes_accessed_array[0] : NAN);
    /* Here a zero is a figure: without it, sums would leave out the time of ops that do no arithmetic. */
    op.cost.basis = op.cost.basis || in->has_only_shares || metrics->n_raw_bytes_accessed_array || !in->has_arrays
                        ? COST_PROFILE
                        : COST_UNKNOWN;
    return (struct saved_op){op, metrics->occurrences, time_ps, time_ps, false};
}

static struct op described(const struct tree_reader *in, const node *of, struct op op)
{
    op.name = of->name;
    op.category = of->xla && *of->xla->category ? of->xla->category : op.category;
    if (of->xla) {
        op.expression = of->xla->expression;
        op.provenance = of->xla->provenance;
        saved_take_source(in->reader, &op, of->xla->source_info);
    }
    return op;
}

static void add_leaf(const struct tree_reader *in, const node *leaf, struct op around)
{
    struct saved_op op = measured(in, leaf, described(in, leaf, around));
    struct op *fused = arena_new(&in->reader->host->arena, struct op, leaf->n_children);

    for (size_t i = 0; i < leaf->n_children; i++)
        fused[i] = described(in, leaf->children[i], op_blank(""));
    op.op.children = fused;
    op.op.child_count = leaf->n_children;
    saved_add_op(&in->reader->device_ops, op);
}

/* Recurses no deeper than a message may nest. */
static void add_node(const struct tree_reader *in, const node *of, struct op around, int depth)
{
    bool has_duplicates = ends_with(of->name, "duplicate(s)");

    if (!of->n_children || (of->xla && !has_duplicates)) {
        add_leaf(in, of, around);
        return;
    }
    if (depth == 1 && in->category_depth != 1) {
        around.program = of->name;
        around.program_id = hash_text(of->name) >> 32;
        program_id_in_name(of->name, &around.program_id);
    }
    around.category = depth && depth == in->category_depth ? of->name : around.category;
    around.duplicate_of = has_duplicates ? of->children[0]->name : "";
    around.name = arena_printf(&in->reader->host->arena, "(not listed under %s)", of->name);

    struct saved_op rest = measured(in, of, around);

    if (!*rest.op.category)
        rest.op.op_class = CLASS_UNKNOWN;
    for (size_t i = 0; i < of->n_children; i++) {
        struct saved_op child = measured(in, of->children[i], around);

        add_node(in, of->children[i], around, depth + 1);
        rest.total_ps = rest.self_ps = MAX(rest.self_ps - child.self_ps, 0);
        cost_add(&rest.op.cost, &child.op.cost, -1);
    }
    rest.runs = 0;
    rest.op.cost = saved_cost(rest.op.cost.flops, rest.op.cost.scaled_flops, rest.op.cost.bytes,
                              cost_traffic(&rest.op.cost, MEMORY_HBM));
    /* Less than this is rounding. */
    if (rest.self_ps > (in->has_only_shares ? 1000 : 0))
        saved_add_op(&in->reader->device_ops, rest);
}

/* The profile has no peaks, but its root has both an amount and that amount's share of the peak. */
static void infer_peaks(struct saved_reader *reader, const Saved__OpProfile__Metrics *root)
{
    double seconds = root->raw_time / 1e12, used = root->uncapped_flops > 0 ? root->uncapped_flops : root->flops;

    if (reader->peak_flops == 0 && used > 0 && seconds > 0)
        reader->peak_flops = (root->bf16_flops > 0 ? root->bf16_flops : root->raw_flops) / seconds / used;
    if (reader->peak_bandwidth == 0 && root->n_bandwidth_utils && root->n_raw_bytes_accessed_array &&
        root->bandwidth_utils[0] > 0 && root->bandwidth_utils[0] < 1 && seconds > 0)
        reader->peak_bandwidth = root->raw_bytes_accessed_array[0] / seconds / root->bandwidth_utils[0];
}

void saved_take_op_profile(struct saved_reader *reader, const void *message)
{
    const Saved__OpProfile *profile = message;
    const node *const roots[] = {profile->by_program,    profile->by_program_exclude_idle,
                                 profile->by_category,   profile->by_category_exclude_idle,
                                 profile->by_provenance, profile->by_provenance_exclude_idle};
    size_t found = 0;

    while (found < COUNT(roots) && !(roots[found] && roots[found]->metrics && roots[found]->n_children))
        found++;
    saved_note_device(reader, profile->device_type, 0);
    if (found == COUNT(roots))
        return;

    struct tree_reader in = {reader, !(roots[found]->metrics->raw_time > 0),
                             roots[found]->metrics->n_raw_bytes_accessed_array ||
                                 !(roots[found]->metrics->raw_flops > 0),
                             2 - (int)found / 2};

    infer_peaks(reader, roots[found]->metrics);
    if (!saved_prefers_ops(&reader->device_ops, in.has_only_shares ? DETAIL_INPUT : DETAIL_TREE))
        return;
    reader->device_ops.has_only_shares = in.has_only_shares;
    add_node(&in, roots[found], op_blank(""), 0);
}
