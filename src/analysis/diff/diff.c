#include "analysis/diff/diff.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/diff/op_pairs.h"
#include "analysis/diff/verdict.h"
#include "analysis/findings/overview.h"
#include "analysis/ops/op_path.h"
#include "analysis/steps/step_samples.h"
#include "base/builder.h"
#include "base/text.h"

#define SMALLEST_OF_STEP 0.0005

struct branch {
    struct diff_row row;
    VEC(uint32_t) children;
};

struct comparer {
    struct request *request;
    struct step_samples before, after;
    struct op_pairs pairs;
    bool *selected_before, *selected_after; /* by row of the ops */
    struct diff_row whole;                  /* the mean step, or what the filter selects of it */
    double critical;                        /* how many standard errors noise may reach */
    int64_t step_ps;
    struct model_terms terms;
    struct idmap by_key;
    VEC(struct branch) branches; /* the first is the whole */
    VEC(struct diff_row) rows;
    struct builder warnings;
    bool doubts;
};

static void judge(const struct comparer *in, struct diff_row *row)
{
    double noise_ps = in->critical * sqrt(row->variance);

    row->delta_ps = row->after_ps - row->before_ps;
    row->noise_ps = round_capped(noise_ps);
    row->change_share = ratio((double)row->delta_ps, (double)row->before_ps);
    if (!row->verdict)
        row->verdict = verdict_on(row->before_ps, row->after_ps, noise_ps, SMALLEST_OF_STEP * (double)in->step_ps);
}

static bool selects_ops(const struct request *request)
{
    return *request->query.scope.filter || *request->query.scope.program;
}

/* The filter selects both of a pair or neither, since a rebuild renames ops. */
static void pair_ops(struct comparer *in, const struct op_table *before, const struct op_table *after)
{
    in->pairs = op_pairs_find(before, after, in->request->arena);
    in->selected_before = arena_new(in->request->arena, bool, before->count);
    in->selected_after = arena_new(in->request->arena, bool, after->count);
    for (size_t i = 0; i < before->count; i++)
        in->selected_before[i] = op_row_passes(in->request, &before->rows[i]);
    for (size_t i = 0; i < after->count; i++) {
        uint32_t partner = in->pairs.before_of[i];

        in->selected_after[i] = op_row_passes(in->request, &after->rows[i]);
        if (partner != NONE)
            in->selected_before[partner] = in->selected_after[i] |= in->selected_before[partner];
    }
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
            (struct diff_row){.name = arena_text(in->request->arena, path.parts[i].start, path.parts[i].length)}, 0);
        add_up(&in->branches.items[at].row, &row);
    }
    branch_under(in, at, row, op ? hash_mix(hash_text(op->program), row.op ? 1 : 2) : 0);
}

/* Either column may be NULL. */
static struct diff_row compared(const struct comparer *in, const struct sample *before, const struct sample *after)
{
    return (struct diff_row){.before_ps = before ? round_capped(before->mean_ps) : 0,
                             .after_ps = after ? round_capped(after->mean_ps) : 0,
                             .variance = (before ? before->variance / fmax(in->before.steps, 1) : 0) +
                                         (after ? after->variance / fmax(in->after.steps, 1) : 0)};
}

/* Returns the time of both runs that found no partner. */
static int64_t add_ops(struct comparer *in)
{
    const struct op_table *before = in->before.ops, *after = in->after.ops;
    struct op_pairs pairs = in->pairs;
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
        row.category = shown->op.category;
        row.provenance = shown->op.provenance;
        row.before_name = old ? old->op.name : NULL;
        row.after_name = later ? later->op.name : NULL;
        row.verdict = !old ? "appeared" : !later ? "vanished" : NULL;
        row.match = row.verdict ? "none" : pairs.how[i];
        row.host = later ? later->host : NULL;
        row.op = later ? &later->op : NULL;
        unpaired_ps = add_capped(unpaired_ps, row.verdict ? row.before_ps + row.after_ps : 0);
        if (later ? in->selected_after[i] : in->selected_before[earlier])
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
    static const char *const names[] = {"(idle: input)", "(idle: compile)", "(idle: launch)", "(idle: host)",
                                        "(other idle time, less overlap)"};
    struct diff_row step = extra(in, SAMPLE_STEP);

    for (size_t i = 0; i <= SAMPLE_REST; i++) {
        struct diff_row row = extra(in, i);

        if (i == SAMPLE_REST) {
            row.before_ps = step.before_ps - in->branches.items->row.before_ps;
            row.after_ps = step.after_ps - in->branches.items->row.after_ps;
        }
        row.name = names[i];
        row.match = row.category = "idle";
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

static void warn(struct comparer *in, bool applies, const char *warning)
{
    if (applies)
        builder_printf(&in->warnings, "%s%s", in->warnings.text.count ? "; " : "", warning);
}

static void doubt(struct comparer *in, bool applies, const char *reason)
{
    warn(in, applies,
         in->doubts ? reason : arena_printf(in->request->arena, "the runs may not be comparable: %s", reason));
    in->doubts |= applies;
}

static struct diff compare(struct comparer *in, const char *subject)
{
    bool is_whole = !selects_ops(in->request);
    struct diff_row step = extra(in, SAMPLE_STEP);

    in->step_ps = MAX(step.before_ps, step.after_ps);
    in->critical =
        critical_value((double)(in->after.ops->count + SAMPLE_EXTRAS), in->before.freedom + in->after.freedom);
    vec_push(&in->branches, (struct branch){.row.name = subject});
    for (size_t i = 0; i < in->before.ops->count + in->after.ops->count; i++)
        model_terms_learn(&in->terms, i < in->before.ops->count ? &in->before.ops->rows[i].op
                                                                : &in->after.ops->rows[i - in->before.ops->count].op);
    doubt(in, add_ops(in) > in->step_ps, "most of their time is in ops that only one has");
    if (is_whole)
        add_idle_time(in);
    for (size_t i = 1; i < in->branches.count; i++)
        judge(in, &in->branches.items[i].row);
    in->critical = critical_value(1, in->before.freedom + in->after.freedom);
    judge(in, &in->branches.items->row);
    in->whole = in->branches.items->row;
    emit_children(in, in->branches.items, 0);
    warn(in, in->rows.count && isnan(in->rows.items->variance),
         "with one step, or with no events, change cannot be told from noise");
    idmap_free(&in->by_key);
    model_terms_free(&in->terms);
    free(in->branches.items);
    return (struct diff){
        arena_adopt(in->request->arena, in->rows.items), in->rows.count,
        .headline =
            arena_printf(in->request->arena, "%s%s: %s.", subject, is_whole ? "" : ", in the ops selected",
                         change_text(in->whole.before_ps, in->whole.after_ps, in->whole.verdict, in->request->arena))};
}

static const char *finish_warnings(struct comparer *in)
{
    return in->warnings.text.count ? builder_finish(&in->warnings, in->request->arena) : NULL;
}

static struct diff nothing(const char *note)
{
    return (struct diff){.note = note, .why_unjudged = note};
}

static const struct step_kind *kind_like(const struct step_table *steps, const char *name)
{
    for (size_t i = 0; i < steps->kind_count; i++)
        if (equals(steps->kinds[i].name, name))
            return &steps->kinds[i];
    return steps->kind_count ? steps->kinds : NULL;
}

static size_t hosts_with_steps(const struct step_table *steps)
{
    struct intern names = {0};

    for (size_t i = 0; i < steps->row_count; i++)
        intern_add(&names, steps->rows[i].host_name, strlen(steps->rows[i].host_name));

    size_t count = names.all.count;

    intern_free(&names);
    return count;
}

static const char *why_unjudged(const struct step_table *before, const struct step_table *after, struct arena *arena)
{
    const struct step_table *sides[] = {before, after};

    for (size_t i = 0; i < COUNT(sides); i++) {
        bool has_whole_steps = false;

        for (size_t k = 0; k < sides[i]->kind_count; k++)
            has_whole_steps |= sides[i]->kinds[k].count > 0;
        if (!has_whole_steps)
            return arena_printf(arena, "the %s one has no whole step: %s", i ? "later" : "earlier",
                                sides[i]->step_count ? "the capture cut each one short" : sides[i]->note);
    }
    return "none of the ops selected ran in a step";
}

static const char *headline_of(const struct step_changes *changes, struct arena *arena)
{
    struct builder text = {0};

    for (const struct step_change *figure = changes->figures; figure < changes->figures + changes->count; figure++) {
        bool leads = figure == changes->figures;

        builder_printf(
            &text, "%s%c%s: %s.", leads ? "" : " ", toupper(*figure->subject), figure->subject + 1,
            change_text(figure->before_ps, figure->after_ps, leads || figure->after ? figure->verdict : NULL, arena));
    }
    return builder_finish(&text, arena);
}

/* The ops selected are timed step by step if every host has events. Else only their mean is known. */
static struct step_changes compare_steps(struct comparer *in, struct request *before, bool *has_only_mean)
{
    struct request *after = in->request;
    struct timed_steps earlier = {request_steps(before), NULL}, later = {request_steps(after), NULL};

    *has_only_mean = selects_ops(after) && !(steps_have_events(earlier.table) && steps_have_events(later.table));
    if (selects_ops(after) && !*has_only_mean) {
        earlier.times_ps = step_times_of_ops(before, in->selected_before);
        later.times_ps = step_times_of_ops(after, in->selected_after);
    }

    struct step_changes changes = step_changes_compute(earlier, later, after->arena);

    for (size_t i = 0; selects_ops(after) && i < changes.count; i++)
        changes.figures[i].subject =
            arena_printf(after->arena, "time of the ops selected in the %s", changes.figures[i].subject);
    return changes;
}

static void doubt_runs(struct comparer *in, const struct run *before, const struct run *after)
{
    struct arena *arena = in->request->arena;
    const char *old_hardware = run_hardware(before, arena), *hardware = run_hardware(after, arena);

    doubt(in, !equals(old_hardware, hardware) || before->hosts.count != after->hosts.count,
          arena_printf(arena, "%s on %zu host%s, then %s on %zu", old_hardware, before->hosts.count,
                       before->hosts.count > 1 ? "s" : "", hardware, after->hosts.count));
}

/* Whether the steps changed by more than the rows add up to, as when one device of many falls behind. */
static bool hides_a_device(const struct comparer *in, const struct step_kind *earlier, const struct step_kind *later)
{
    return !selects_ops(in->request) && (double)(later->mean_ps - earlier->mean_ps - in->whole.delta_ps) >
                                            SMALLEST_CHANGE * (double)earlier->mean_ps;
}

static struct diff compare_runs(struct request *before, struct request *after)
{
    const struct step_table *old_steps = request_steps(before), *steps = request_steps(after);
    bool has_steps = old_steps->kind_count && steps->kind_count, has_only_mean;
    struct comparer in = {.request = after};

    if (request_ops(before)->has_only_shares || request_ops(after)->has_only_shares)
        return nothing("one of the profiles gives shares and no times");
    if (!has_steps && (!request_ops(before)->count || !request_ops(after)->count))
        return nothing("one of the profiles has neither steps nor ops in this scope");
    pair_ops(&in, request_ops(before), request_ops(after));

    struct step_changes changes = compare_steps(&in, before, &has_only_mean);
    const struct step_kind *later = changes.after ? changes.after
                                    : has_steps   ? steps->kinds
                                                  : NULL,
                           *earlier = changes.before ? changes.before
                                      : has_steps    ? kind_like(old_steps, later->name)
                                                     : NULL;

    doubt_runs(&in, before->run, after->run);
    doubt(&in, !has_steps, "one has no steps, so these times are of the whole captures");
    doubt(&in, has_steps && !changes.after && !equals(earlier->name, later->name),
          "their steps have other names and programs");
    if (changes.after && changes.lone_kind)
        doubt(&in, true, arena_printf(after->arena, "only one has steps of %.60s", changes.lone_kind));
    if (has_steps && old_steps->kind_count + steps->kind_count > 2)
        warn(&in, true,
             arena_printf(after->arena, "the rows are of %.60s, and steps of other kinds are left out", later->name));
    in.before = step_samples_compute(before, earlier, NULL, NULL);
    in.after = step_samples_compute(after, later, NULL, NULL);

    struct diff diff = compare(&in, has_steps ? "A step" : "The capture");

    warn(&in, has_steps && hides_a_device(&in, earlier, later),
         "the rows are means over all devices, and the slowest grew more; narrow the scope to it");
    if (has_only_mean && changes.count) {
        changes.count = diff.count > 0;
        changes.figures[0] = (struct step_change){"time of the ops selected in the mean step", in.whole.before_ps,
                                                  in.whole.after_ps, .verdict = in.whole.verdict};
    }
    diff.changes = changes;
    diff.headline = changes.count ? headline_of(&changes, after->arena) : diff.headline;
    diff.note = finish_warnings(&in);
    diff.why_unjudged = changes.count ? NULL : why_unjudged(old_steps, steps, after->arena);
    diff.hosts_before = hosts_with_steps(old_steps);
    diff.hosts_after = hosts_with_steps(steps);
    return diff;
}

static const struct run_step *median_besides(const struct step_table *steps, const struct step_kind *kind,
                                             const struct run_step *step)
{
    const struct run_step *median = NULL;

    for (const struct run_step *other = steps->steps; other < steps->steps + steps->step_count; other++)
        if (other != step && step_counts(kind, other) &&
            (!median || imaxabs(other->duration_ps - kind->median_ps) < imaxabs(median->duration_ps - kind->median_ps)))
            median = other;
    return median;
}

/* Either step is one draw from the spread of the others. */
static struct diff compare_with_median(struct request *whole, int64_t number)
{
    const struct step_table *steps = request_steps(whole);
    const struct run_step *step = steps->steps, *end = step + steps->step_count;
    struct comparer in = {.request = whole};

    while (step < end && step->number != number)
        step++;

    const struct step_kind *kind = step < end ? kind_like(steps, step->kind) : NULL;

    const struct run_step *median = kind ? median_besides(steps, kind, step) : NULL;

    /* A step that recompiled runs a program of its own, and is the one that people most want to compare. */
    if (kind && !median) {
        median = median_besides(steps, kind = steps->kinds, step);
        doubt(&in, median, "the two steps run different programs");
    }
    if (!median)
        return nothing("there is no other whole step to compare it with");

    struct step_samples usual = step_samples_compute(whole, kind, step, NULL);

    in.before = step_samples_compute(whole, kind, NULL, median);
    in.after = step_samples_compute(whole, kind, NULL, step);
    in.before.freedom = usual.freedom;
    for (size_t i = 0; i < usual.ops->count + SAMPLE_EXTRAS; i++)
        in.before.columns[i].variance = in.after.columns[i].variance = usual.columns[i].variance;
    warn(&in, step->partial, "the capture cut this step short");
    pair_ops(&in, usual.ops, usual.ops);

    struct diff diff = compare(&in, arena_printf(whole->arena, "From the median, %s, to %s", median->name, step->name));

    diff.note = finish_warnings(&in);
    return diff;
}

static bool lacks_events(struct request *request, const struct run *run)
{
    for (size_t i = 0; run && i < run->hosts.count; i++)
        if ((run->hosts.items[i]->summary || run->hosts.items[i]->saved.hardware) &&
            request_has_host(request, run->hosts.items[i]))
            return true;
    return false;
}

const char *diff_why_uncut(struct request *request)
{
    return request_has_range(request) &&
                   (lacks_events(request, request->run) || lacks_events(request, request->run->baseline))
               ? "a summary or a saved result is of a whole capture; for a step or a range, narrow the scope to a host "
                 "that has events"
               : NULL;
}

bool request_open_baseline(struct request *before, const struct request *after, struct error *err)
{
    return request_open(before, after->run->baseline, &after->query, after->arena, after->progress, err);
}

struct diff diff_compute(struct request *request)
{
    struct query unstepped = request->query;
    struct request other;
    struct error err;
    struct diff diff;

    unstepped.scope.step = UNKNOWN;
    if (!request->run->baseline && request->query.scope.step == UNKNOWN)
        return nothing("choose a step to compare with the median one (= or --step), or run xpview diff BEFORE AFTER");
    if (diff_why_uncut(request))
        return nothing(diff_why_uncut(request));
    if (request->run->baseline
            ? request_open_baseline(&other, request, &err)
            : request_open(&other, request->run, &unstepped, request->arena, request->progress, &err))
        diff = request->run->baseline ? compare_runs(&other, request)
                                      : compare_with_median(&other, request->query.scope.step);
    else
        diff = nothing(arena_printf(request->arena, "before: %s", err.message));
    request_close(&other, &err);
    return diff;
}
