#include "analysis/op_spans.h"

#include <stdlib.h>

#include "analysis/groups.h"
#include "analysis/op_facts.h"
#include "base/text.h"
#include "model/walk.h"

enum { DEEPEST_PATH = 64 };

/* The derived labels that one stored label stands under, outermost first. */
struct path {
    uint32_t first, count;
    uint32_t op; /* NONE for an event that takes no part */
    bool known, in_program;
    uint64_t program;
};

struct level {
    uint32_t label;
    struct range span;
};

struct joiner {
    const struct track *base;
    const struct op *ops;
    enum track_kind kind;
    struct arena *arena;
    struct track_builder *builder;

    struct path *paths; /* by stored label */
    VEC(uint32_t) parts;
    struct intern identities; /* in step with labels */
    VEC(struct label) labels;

    struct level open[DEEPEST_PATH];
    uint32_t depth;
    struct group_cursor groups;
    struct {
        uint32_t group, first_label, op, op_first_label;
        uint64_t program, scope_range;
        int64_t until_ps;
    } last;
};

static void add_part(struct joiner *joiner, struct slice identity, struct slice name, uint32_t op)
{
    uint32_t index = intern_add(&joiner->identities, identity.start, identity.length);

    if (index == joiner->labels.count) {
        const char *text = arena_text(joiner->arena, identity.start, identity.length);
        bool is_short = name.length != identity.length;

        vec_push(&joiner->labels,
                 (struct label){.name = is_short ? arena_text(joiner->arena, name.start, name.length) : text,
                                .long_name = is_short ? text : NULL,
                                .op = op,
                                .locator = NONE,
                                .flags = LABEL_SUMMARY});
    }
    vec_push(&joiner->parts, index);
}

static void add_xla_ops(struct joiner *joiner, const struct label *label)
{
    struct arena scratch = {0};
    const struct op *op = &joiner->ops[label->op];

    for (const char *at = label->outer_ops; at;) {
        const char *end = strstr(at, "::");
        struct slice name = {at, end ? (size_t)(end - at) : strlen(at)};

        add_part(joiner, name, name, label->op);
        at = end ? end + 2 : NULL;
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

static const struct path *path_of(struct joiner *joiner, uint32_t label)
{
    struct path *path = &joiner->paths[label];

    if (path->known)
        return path;
    const struct label *stored = &joiner->base->labels[label];
    *path = (struct path){
        .first = (uint32_t)joiner->parts.count, .op = stored->flags & LABEL_ASYNC ? NONE : stored->op, .known = true};
    if (path->op != NONE) {
        add_path(joiner, stored);
        path->count = MIN((uint32_t)joiner->parts.count - path->first, DEEPEST_PATH);
        path->in_program = *joiner->ops[path->op].program;
        path->program = joiner->ops[path->op].program_id;
    }
    return path;
}

static void close_from(struct joiner *joiner, uint32_t depth)
{
    for (uint32_t level = depth; level < joiner->depth; level++)
        track_builder_append(joiner->builder, level, joiner->open[level].span, joiner->open[level].label);
    joiner->depth = MIN(joiner->depth, depth);
}

/* Closes what a new step, a new run of the program or a new run of the op ends. Nothing marks a run on a stream,
 * but within one its first kernel does not come round again, loops aside. */
static void close_at_boundary(struct joiner *joiner, const struct walk_step *step, uint32_t label)
{
    uint32_t group = group_of(&joiner->groups, step->ref, step->span);
    bool on_stream = joiner->base->role == TRACK_STREAM;
    uint64_t program = joiner->paths[label].program;
    uint32_t op = joiner->paths[label].op;

    if (group != joiner->last.group || program != joiner->last.program || joiner->last.first_label == NONE ||
        (on_stream && joiner->paths[label].in_program && label == joiner->last.first_label)) {
        close_from(joiner, 0);
        joiner->last.group = group;
        joiner->last.program = program;
        joiner->last.first_label = label;
    }
    if (joiner->kind != DERIVED_XLA_OPS)
        return;
    const struct tag *tag = track_find_tag(joiner->base, step->ref, TAG_SCOPE_RANGE);
    bool runs_again = tag ? tag->value != joiner->last.scope_range : label == joiner->last.op_first_label;
    if (op == joiner->last.op && runs_again && joiner->depth)
        close_from(joiner, joiner->depth - 1);
    if (op != joiner->last.op || runs_again)
        joiner->last.op_first_label = label;
    joiner->last.op = op;
    joiner->last.scope_range = tag ? tag->value : 0;
}

static void join(struct joiner *joiner, const struct walk_step *step)
{
    uint32_t label = track_label_id(joiner->base, step->ref), same = 0;
    const struct path *path = &joiner->paths[label];
    struct range span = {MAX(step->span.from_ps, joiner->last.until_ps), step->span.until_ps};

    close_at_boundary(joiner, step, label);
    /* A scope may hold ops of the compiler's own, such as copies. One op or line may not. */
    if (!path->count && joiner->kind != DERIVED_SCOPES && joiner->kind != DERIVED_MODULES)
        close_from(joiner, 0);
    if (!path->count || !range_length(span))
        return;
    const uint32_t *parts = &joiner->parts.items[path->first];
    /* Where no step holds ops together, or a thread does other work between them, a long gap parts them. */
    bool minds_gaps =
        joiner->base->role == TRACK_THREAD || (joiner->base->role == TRACK_OPS && joiner->last.group == NONE);
    for (; same < MIN(path->count, joiner->depth) && joiner->open[same].label == parts[same]; same++) {
        struct range *open = &joiner->open[same].span;

        if (minds_gaps && span.from_ps - open->until_ps > 2 * range_length(*open))
            break;
        open->until_ps = span.until_ps;
    }
    close_from(joiner, same);
    for (; joiner->depth < path->count; joiner->depth++)
        joiner->open[joiner->depth] = (struct level){parts[joiner->depth], span};
    joiner->last.until_ps = span.until_ps;
}

void derive_op_spans(const struct host *host, struct track_id id, struct track *track, struct track_builder *builder,
                     struct arena *arena)
{
    const struct track *base = &host->tracks.items[id.base];
    struct joiner joiner = {
        .base = base,
        .ops = id.kind <= DERIVED_XLA_OPS ? host->ops.items : host_ops(host),
        .kind = (enum track_kind)id.kind,
        .arena = arena,
        .builder = builder,
        .paths = xcalloc(base->label_count, sizeof *joiner.paths),
        .groups = group_cursor(host, base),
        .last = {.first_label = NONE, .op = NONE, .until_ps = ALL_TIME.from_ps},
    };
    struct walk walk = {.only_ops = true};
    struct walk_step step, held = {0};

    /* An op is held back until the next shows that it is not a loop or call around others. */
    for (walk_add(&walk, base, ALL_TIME); walk_next(&walk, &step);) {
        if (path_of(&joiner, track_label_id(base, step.ref))->op == NONE || !range_length(step.span))
            continue;
        if (held.track && !range_encloses(held.span, step.span))
            join(&joiner, &held);
        held = step;
    }
    if (held.track)
        join(&joiner, &held);
    close_from(&joiner, 0);
    track->labels = arena_adopt(arena, joiner.labels.items);
    track->label_count = joiner.labels.count;
    free(joiner.paths);
    free(joiner.parts.items);
    intern_free(&joiner.identities);
}
