#include "analysis/path/scales.h"

#include <stdlib.h>

#include "analysis/ops/op_path.h"
#include "base/text.h"

struct picker {
    struct speedup *speedup;
    struct idmap answers; /* a label is met under many callers */
    struct model_terms terms;
    struct arena scratch;
};

/* Takes the part, and the slash after it, off the text. False if the text goes on otherwise. */
static bool take_part(const char **text, struct slice part)
{
    if (strncmp(*text, part.start, part.length) != 0 || ((*text)[part.length] && (*text)[part.length] != '/'))
        return false;
    *text += part.length + ((*text)[part.length] == '/');
    return true;
}

/* Under its groups, an op stands with its duplicates. */
static bool is_under_node(struct picker *in, const struct op *op)
{
    struct op_path path = op_path(&in->terms, op, in->speedup->grouping, &in->scratch);
    const char *rest = in->speedup->subject;

    for (size_t i = 0; *rest && i < path.count; i++)
        if (!take_part(&rest, path.parts[i]))
            return false;
    return !*rest || equals(rest, *op->duplicate_of ? op->duplicate_of : op->name);
}

static bool is_op(const char *text, const struct op *op)
{
    return equals(text, op->name) ||
           (*op->program && take_part(&text, slice_of(op->program)) && equals(text, op->name));
}

static bool is_named(struct picker *in, const struct doing *doing)
{
    struct speedup *speedup = in->speedup;

    if (speedup->target == TARGET_OP)
        return doing->op && is_op(speedup->subject, doing->op);
    if (speedup->target == TARGET_NODE)
        return doing->op && is_under_node(in, doing->op);
    if (speedup->matcher.field == FIELD_CLASS && doing->op && !doing->label->launch)
        return matcher_op(&speedup->matcher, doing->op);
    if (doing->traits & TRAIT_WORK)
        return matcher_kernel(&speedup->matcher, doing->label->name, doing->op);
    return speedup->target == TARGET_MATCHES && matcher_name(&speedup->matcher, doing->label->name);
}

static bool is_picked(struct picker *in, const struct doing *doing)
{
    uint64_t key = hash_mix((uintptr_t)doing->label, (uintptr_t)doing->op + (doing->traits & TRAIT_WORK));

    switch (in->speedup->target) {
    case TARGET_HOST:
        return doing->traits & TRAIT_ON_HOST;
    case TARGET_DEVICE:
        return doing->traits & TRAIT_WORK;
    case TARGET_OVERHEAD:
        return (doing->traits & (TRAIT_ON_HOST | TRAIT_INPUT | TRAIT_COMPILE)) == TRAIT_ON_HOST;
    case TARGET_INPUT:
        return doing->traits & TRAIT_INPUT;
    case TARGET_COMPILE:
        return doing->traits & TRAIT_COMPILE;
    case TARGET_LAUNCH:
        return doing->kind == PATH_LAUNCH;
    case TARGET_COMPUTE:
        return doing->kind == PATH_COMPUTE;
    case TARGET_COLLECTIVE:
        return doing->kind == PATH_COLLECTIVE;
    case TARGET_TRANSFER:
        return doing->kind == PATH_TRANSFER;
    case TARGET_SYNC:
        return false;
    default:
        if (doing->label && idmap_get(&in->answers, key) == NONE)
            idmap_put(&in->answers, key, is_named(in, doing));
        return doing->label && idmap_get(&in->answers, key);
    }
}

static void learn_terms(struct picker *in, const struct graph *graph)
{
    for (size_t i = 0; i < graph->doings.count; i++) {
        if (graph->doings.items[i].op) {
            model_terms_learn(&in->terms, graph->doings.items[i].op);
            in->terms.has_programs |= *graph->doings.items[i].op->program;
        }
    }
}

/* A call that matches is faster with all that is inside it. What nothing explains is not known to be the host's own
 * work, so it shrinks only with a call around it. */
static void apply(struct speedup *speedup, const struct graph *graph, struct scale *scales)
{
    enum target target = speedup->target;
    bool *is_faster = xcalloc(graph->doings.count, sizeof *is_faster);
    bool names_no_call = target == TARGET_HOST || target == TARGET_OVERHEAD || target == TARGET_LAUNCH;
    struct picker picker = {.speedup = speedup};

    if (target == TARGET_NODE)
        learn_terms(&picker, graph);
    for (size_t i = 0; i < graph->doings.count; i++) {
        const struct doing *doing = &graph->doings.items[i];

        is_faster[i] =
            (target == TARGET_MATCHES && doing->outer != NONE && is_faster[doing->outer]) || is_picked(&picker, doing);
        if (is_faster[i]) {
            scales[i].own /= speedup->factor;
            scales[i].unexplained /= names_no_call ? 1 : speedup->factor;
            speedup->has_matched = true;
        }
    }
    for (size_t i = 0; target == TARGET_SYNC && i < graph->edges.count; i++)
        speedup->has_matched |= (graph->edges.items[i].flags & EDGE_SYNC) != 0;
    idmap_free(&picker.answers);
    model_terms_free(&picker.terms);
    arena_free(&picker.scratch);
    free(is_faster);
}

struct scale *scales_of(struct speedups *speedups, const struct graph *graph)
{
    struct scale *scales = xcalloc(graph->doings.count, sizeof *scales);

    for (size_t i = 0; i < graph->doings.count; i++)
        scales[i] = (struct scale){1, 1};
    for (size_t i = 0; speedups && i < speedups->count; i++)
        apply(&speedups->all[i], graph, scales);
    return scales;
}
