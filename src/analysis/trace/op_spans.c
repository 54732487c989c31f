#include "analysis/trace/op_spans.h"

#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "analysis/links/cohorts.h"
#include "analysis/links/program_calls.h"
#include "analysis/trace/op_runs.h"
#include "base/text.h"
#include "model/track_builder.h"
#include "model/walk.h"
#include "names/scopes.h"

enum { DEEPEST_PATH = 64, SMALLEST_BATCH = 1 << 12, LARGEST_BATCH = 1 << 16 };

/* The derived labels that one stored label stands under, outermost first. */
struct path {
    uint32_t first, count;
    bool known;
};

struct level {
    uint32_t label;
    struct range span;
};

/* Makes one of the tracks. */
struct joiner {
    const struct track *base;
    const struct op *ops;
    enum track_kind kind;
    struct arena arena;
    struct track_builder builder;

    struct path *paths; /* by stored label */
    VEC(uint32_t) parts;
    struct intern identities; /* in step with labels */
    VEC(struct label) labels;

    struct level open[DEEPEST_PATH];
    uint32_t depth;
    int64_t until_ps;
};

/* An op with none inside it. */
struct leaf {
    struct range span;
    uint32_t label;
    bool starts_run; /* of its program, or a step */
    bool runs_again; /* its op is that of the leaf before, in a new run */
    bool minds_gaps;
};

struct batch {
    struct leaf *leaves;
    size_t count;
};

/* Finds the leaves once, for all the joiners, which work on one batch while the next is found. */
struct leaves {
    const struct host *host;
    struct walk walk;
    struct walk_step held;        /* until the next shows that it is not a loop or call around others */
    struct cohort_cursor cohorts; /* once an op needs them */
    struct op_runs runs;
    struct op_run next_run;
    bool parts_runs; /* some joiner does */
    bool has_calls;  /* that launch the runs of programs on this track */
    struct {
        uint32_t first_label, op;
        uint64_t occasion, program;
        int64_t from_ps;
        struct kernel_launch launch, first_launch;
    } last;
    struct batch found, joined;
    size_t batch_size;
    VEC(struct joiner) joiners;
};

static void add_part(struct joiner *joiner, struct slice identity, struct slice name, uint32_t op)
{
    uint32_t index = intern_add(&joiner->identities, identity.start, identity.length);

    if (index == joiner->labels.count) {
        const char *text = arena_text(&joiner->arena, identity.start, identity.length);
        bool is_short = name.length != identity.length;

        vec_push(&joiner->labels,
                 (struct label){.name = is_short ? arena_text(&joiner->arena, name.start, name.length) : text,
                                .long_name = is_short ? text : NULL,
                                .op = op,
                                .locator = NONE,
                                .flags = LABEL_MERGED});
    }
    vec_push(&joiner->parts, index);
}

static void add_xla_ops(struct joiner *joiner, const struct label *label)
{
    struct arena scratch = {0};
    const struct op *op = &joiner->ops[label->op];

    for (const char *at = label->outer_ops; at;) {
        struct slice name;

        at = chain_next(at, &name);
        add_part(joiner, name, name, label->op);
    }
    add_part(joiner, slice_of(arena_printf(&scratch, "%s in %s", op->name, op->program)), slice_of(op->name),
             label->op);
    arena_free(&scratch);
}

static void add_scopes(struct joiner *joiner, const struct framework_op *parsed, uint32_t op)
{
    struct slice rest = parsed->name, part, next;

    if (parsed->kind != FRAMEWORK_JAX && parsed->kind != FRAMEWORK_TENSORFLOW)
        return;
    for (path_next(&rest, &part); path_next(&rest, &next); part = next)
        add_part(joiner, (struct slice){parsed->name.start, (size_t)(part.start + part.length - parsed->name.start)},
                 part, op);
}

static void add_path(struct joiner *joiner, const struct label *label)
{
    const struct op *op = &joiner->ops[label->op];
    struct framework_op parsed = framework_op_parse(op->provenance);

    /* On a thread, the events of a framework's own ops already carry these names. */
    bool is_named_so = joiner->base->role == TRACK_THREAD && !*op->program;
    if (joiner->kind == DERIVED_MODULES && *op->program)
        add_part(joiner, slice_of(op->program), slice_of(op->program), label->op);
    else if (joiner->kind == DERIVED_XLA_OPS && *op->program)
        add_xla_ops(joiner, label);
    else if (joiner->kind == DERIVED_SCOPES)
        add_scopes(joiner, &parsed, label->op);
    else if (joiner->kind == DERIVED_FRAMEWORK_OPS && *op->provenance && !is_named_so)
        add_part(joiner, slice_of(op->provenance), parsed.type.length ? parsed.type : parsed.name, label->op);
    else if (joiner->kind == DERIVED_SOURCE && *op->source)
        add_part(joiner, slice_of(op->source), slice_of(base_name(op->source)), label->op);
}

static struct path path_of(struct joiner *joiner, uint32_t label)
{
    uint32_t first = (uint32_t)joiner->parts.count;

    if (!joiner->paths[label].known) {
        add_path(joiner, &joiner->base->labels[label]);
        joiner->paths[label] = (struct path){first, MIN((uint32_t)joiner->parts.count - first, DEEPEST_PATH), true};
    }
    return joiner->paths[label];
}

static inline void close_from(struct joiner *joiner, uint32_t depth)
{
    for (; joiner->depth > depth; joiner->depth--) {
        const struct level *level = &joiner->open[joiner->depth - 1];

        track_builder_append(&joiner->builder, joiner->depth - 1, level->span, level->label);
    }
}

static inline void join(struct joiner *joiner, const struct leaf *leaf)
{
    struct path path = path_of(joiner, leaf->label);
    struct range span = {MAX(leaf->span.from_ps, joiner->until_ps), leaf->span.until_ps};
    uint32_t same = 0;

    /* A scope may hold ops of the compiler's own, such as copies. One op or line may not. */
    if (leaf->starts_run || (!path.count && joiner->kind != DERIVED_SCOPES && joiner->kind != DERIVED_MODULES))
        close_from(joiner, 0);
    else if (leaf->runs_again && joiner->kind == DERIVED_XLA_OPS && joiner->depth)
        close_from(joiner, joiner->depth - 1);
    if (!path.count || !range_length(span))
        return;

    const uint32_t *parts = &joiner->parts.items[path.first];

    for (; same < MIN(path.count, joiner->depth) && joiner->open[same].label == parts[same]; same++) {
        struct range *open = &joiner->open[same].span;

        if (leaf->minds_gaps && span.from_ps - open->until_ps > 2 * (open->until_ps - open->from_ps))
            break;
        open->until_ps = span.until_ps;
    }
    close_from(joiner, same);
    for (; same < path.count; same++)
        joiner->open[same] = (struct level){parts[same], span};
    joiner->depth = same;
    joiner->until_ps = span.until_ps;
}

/* Whether a run has begun since the leaf before. The runs are read only as far as this is asked. */
static bool runs_again(struct leaves *leaves, const struct walk_step *step)
{
    bool has_begun = false;

    while (leaves->next_run.span.from_ps <= step->span.from_ps) {
        has_begun = leaves->next_run.span.from_ps > leaves->last.from_ps;
        if (!op_runs_next(&leaves->runs, &leaves->next_run))
            leaves->next_run.span.from_ps = INT64_MAX;
    }
    return has_begun;
}

/* The run of its program where the file tells it, and else its step; NONE if it has neither. */
static inline uint64_t occasion_of(struct leaves *leaves, const struct walk_step *step)
{
    uint64_t run = (uint64_t)packed_get(step->lane->columns[COLUMN_PROGRAM_RUN], step->ref.index);

    if (run)
        return NONE + run;
    if (!leaves->cohorts.of)
        leaves->cohorts = cohort_cursor(leaves->host, step->track);
    return cohort_of(&leaves->cohorts, step->ref, step->span);
}

/* The host's calls know best. A kernel may lose its program, and equal fusions share one kernel. */
static enum answer starts_call(const struct leaves *leaves, struct kernel_launch launch, bool comes_round)
{
    if (launch.track == NONE || !launched_together(leaves->host, launch, launch))
        return ANSWER_UNSURE;
    return launched_together(leaves->host, comes_round ? leaves->last.first_launch : leaves->last.launch, launch)
               ? ANSWER_NO
               : ANSWER_YES;
}

/* Nothing marks a program's run on a stream, but within one its first op does not come round again, loops aside. */
static inline void add_leaf(struct leaves *leaves, const struct walk_step *step)
{
    uint64_t occasion = occasion_of(leaves, step);
    uint32_t index = walk_label(step)->op;
    const struct op *op = &leaves->host->ops.items[index];
    enum track_role role = step->track->role;
    bool comes_round = role == TRACK_STREAM && *op->program && step->label == leaves->last.first_label;
    bool is_same_op = index == leaves->last.op;
    struct leaf leaf = {step->span, step->label,
                        .runs_again = is_same_op && (leaves->parts_runs || comes_round) && runs_again(leaves, step)};

    struct kernel_launch launch =
        leaves->has_calls ? kernel_launch(leaves->host, step->track, step->ref) : (struct kernel_launch){NONE, 0};
    enum answer is_new_call = starts_call(leaves, launch, comes_round);
    bool is_other_program = op->program_id != leaves->last.program && (*op->program || is_new_call != ANSWER_NO);

    leaves->last.op = index;
    leaves->last.from_ps = step->span.from_ps;
    leaves->last.launch = launch.track == NONE ? leaves->last.launch : launch;
    if (occasion != leaves->last.occasion || is_other_program || leaves->last.first_label == NONE ||
        is_new_call == ANSWER_YES ||
        (is_new_call == ANSWER_UNSURE && comes_round && (!is_same_op || leaf.runs_again))) {
        leaves->last.first_launch = launch;
        leaf.starts_run = true;
        leaves->last.occasion = occasion;
        leaves->last.program = op->program_id;
        leaves->last.first_label = step->label;
    }
    /* Where no step holds ops together, or a thread does other work between them, a long gap parts them. */
    leaf.minds_gaps = role == TRACK_THREAD || (role == TRACK_OPS && occasion == NONE);
    leaves->found.leaves[leaves->found.count++] = leaf;
}

static void find_batch(struct leaves *leaves)
{
    struct walk_step step, held = leaves->held;

    leaves->found.count = 0;
    while (leaves->found.count < leaves->batch_size && walk_next(&leaves->walk, &step)) {
        if ((walk_label(&step)->flags & LABEL_ASYNC) || !range_length(step.span))
            continue;
        if (held.track && !range_encloses(held.span, step.span))
            add_leaf(leaves, &held);
        held = step;
    }
    if (held.track && leaves->found.count < leaves->batch_size) {
        add_leaf(leaves, &held);
        held.track = NULL;
    }
    leaves->held = held;
}

static void find_or_join(void *address, size_t task)
{
    struct leaves *leaves = address;
    struct batch batch = leaves->joined;
    struct joiner *joiners = leaves->joiners.items;

    if (!task) {
        find_batch(leaves);
        return;
    }
    for (size_t i = 0; i < batch.count; i++)
        join(&joiners[task - 1], &batch.leaves[i]);
}

static void join_leaves(struct leaves *leaves, const struct track *base)
{
    /* Large enough to be worth a thread's start, and small beside the events. */
    leaves->batch_size = CLAMP(base->event_count / 16, SMALLEST_BATCH, LARGEST_BATCH);
    leaves->found.leaves = xmalloc(leaves->batch_size * sizeof(struct leaf));
    leaves->joined.leaves = xmalloc(leaves->batch_size * sizeof(struct leaf));
    walk_add(&leaves->walk, base, ALL_TIME);
    for (find_batch(leaves); leaves->found.count;) {
        struct batch spare = leaves->joined;

        leaves->joined = leaves->found;
        leaves->found = spare;
        parallel_for(1 + leaves->joiners.count, find_or_join, leaves);
    }
    free(leaves->found.leaves);
    free(leaves->joined.leaves);
}

static void finish_track(struct joiner *joiner, struct track *track, struct arena *arena)
{
    close_from(joiner, 0);
    track_builder_finish(&joiner->builder, track, arena);
    arena_merge(arena, &joiner->arena);
    track->labels = arena_adopt(arena, joiner->labels.items);
    track->label_count = joiner->labels.count;
    free(joiner->paths);
    free(joiner->parts.items);
    intern_free(&joiner->identities);
}

void derive_op_spans(const struct host *host, const struct track *base, struct track *const tracks[SHOWN_KINDS],
                     struct arena *arena)
{
    struct leaves leaves = {
        .host = host,
        .next_run.span.from_ps = INT64_MIN,
        .parts_runs = tracks[DERIVED_XLA_OPS],
        .walk = {.skipped = host->is_no_op},
        .has_calls = base->role == TRACK_STREAM && has_program_calls(host),
        .last = {.first_label = NONE, .op = NONE, .launch.track = NONE, .first_launch.track = NONE}};

    for (enum track_kind kind = 0; kind < SHOWN_KINDS; kind++)
        if (tracks[kind])
            vec_push(&leaves.joiners, (struct joiner){.base = base,
                                                      .ops = kind <= DERIVED_XLA_OPS ? host->ops.items : host_ops(host),
                                                      .kind = kind,
                                                      .paths = xcalloc(base->label_count, sizeof(struct path)),
                                                      .until_ps = ALL_TIME.from_ps});
    op_runs_open(&leaves.runs, host, base, ALL_TIME, NULL);
    join_leaves(&leaves, base);
    op_runs_close(&leaves.runs);
    for (size_t i = 0; i < leaves.joiners.count; i++)
        finish_track(&leaves.joiners.items[i], tracks[leaves.joiners.items[i].kind], arena);
    free(leaves.joiners.items);
}
