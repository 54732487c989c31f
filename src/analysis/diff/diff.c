#include "analysis/diff/diff.h"

#include <ctype.h>
#include <inttypes.h>

#include "analysis/diff/verdict.h"
#include "analysis/findings/overview.h"
#include "base/builder.h"
#include "base/text.h"

enum { MOST_CUT_STEPS = 3 };

struct comparer {
    struct request *request;
    struct step_samples before, after;
    struct op_selection selection;
    struct diff_row whole; /* set by compare() */
    struct builder warnings;
    bool doubts;
};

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
    struct diff_rows rows = diff_rows_compute(in->request, in->before, in->after, in->selection);
    struct arena *arena = in->request->arena;

    in->whole = rows.whole;
    doubt(in, rows.is_mostly_unpaired,
          "most of their time is in ops that only one has, so try --group-by class or --pane diff-layers");
    warn(in, rows.count && isnan(rows.items->variance),
         "with one step, or with no events, change cannot be told from noise");
    return (struct diff){
        rows.items, rows.count, .freedom = in->before.freedom + in->after.freedom,
        .headline =
            arena_printf(arena, "%s%s: %s.", subject, request_selects_ops(in->request) ? ", in the ops selected" : "",
                         change_text(rows.whole.before_ps, rows.whole.after_ps, rows.whole.verdict, arena))};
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

/* The foremost kind in the same phase. Outside serving there is only one phase. NULL if there is none. */
static const struct step_kind *kind_in_phase(const struct step_table *steps, const struct step_kind *like)
{
    for (size_t i = 0; i < steps->kind_count; i++)
        if (steps->kinds[i].first->rows->load.phase == like->first->rows->load.phase)
            return &steps->kinds[i];
    return NULL;
}

/* A summary's ops are sums over the capture, which cannot be shared out among a server's kinds of step. */
static bool mixes_ops(const struct step_table *steps)
{
    return steps->kind_count > 1 && kind_is_served(steps->kinds) && !steps_have_events(steps);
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

/* Of any one device. A host that runs ahead of it leaves short ones, which do not count. */
static uint32_t most_partial_steps(const struct step_table *steps)
{
    struct idmap counts = {0};
    uint32_t most = 0;

    for (const struct step_row *row = steps->rows; row < steps->rows + steps->row_count; row++) {
        if (!row->partial || row->duration_ps <= steps->kinds->median_ps / 2)
            continue;

        uint32_t known = idmap_get(&counts, (uintptr_t)row->process), count = known == NONE ? 1 : known + 1;

        idmap_put(&counts, (uintptr_t)row->process, count);
        most = MAX(most, count);
    }
    idmap_free(&counts);
    return most;
}

/* A capture cuts a step at each end. More is work that went unrecorded. */
static const char *why_too_partial(const struct step_table *before, const struct step_table *after, struct arena *arena)
{
    uint32_t earlier = most_partial_steps(before), later = most_partial_steps(after);

    if (MAX(earlier, later) <= MOST_CUT_STEPS)
        return NULL;
    return arena_printf(arena, "%u steps of the %s one lack some or all of a device's events, and are left out",
                        MAX(earlier, later), earlier > later ? "earlier" : "later");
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

    *has_only_mean =
        request_selects_ops(after) && !(steps_have_events(earlier.table) && steps_have_events(later.table));
    if (request_selects_ops(after) && !*has_only_mean) {
        earlier.times_ps = step_times_of_ops(before, in->selection.before);
        later.times_ps = step_times_of_ops(after, in->selection.after);
    }

    struct step_changes changes = step_changes_compute(earlier, later, after->arena);

    for (size_t i = 0; request_selects_ops(after) && i < changes.count; i++)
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
    return !request_selects_ops(in->request) && (double)(later->mean_ps - earlier->mean_ps - in->whole.delta_ps) >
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
    in.selection = op_selection_find(after, request_ops(before), request_ops(after));

    struct step_changes changes = compare_steps(&in, before, &has_only_mean);

    if (has_steps && !changes.after && kind_is_served(old_steps->kinds) && kind_is_served(steps->kinds))
        return nothing(arena_printf(after->arena, "the two have no phase and batch size in common: %.60s, then %.60s",
                                    old_steps->kinds->name, steps->kinds->name));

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
    if (mixes_ops(old_steps) || mixes_ops(steps)) {
        changes.count = has_only_mean ? 0 : changes.count;
        diff.count = 0;
        warn(&in, true,
             arena_printf(after->arena, "a summary's ops are of all phases together, so there are no rows. %s",
                          headline_of(&changes, after->arena)));
    }
    diff.changes = changes;
    diff.headline = changes.count ? headline_of(&changes, after->arena) : diff.headline;
    diff.why_unjudged = (changes.count ? why_too_partial : why_unjudged)(old_steps, steps, after->arena);
    warn(&in, changes.count && diff.why_unjudged, diff.why_unjudged);
    diff.note = finish_warnings(&in);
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
        median = median_besides(steps, kind = kind_in_phase(steps, kind), step);
        doubt(&in, median,
              kind_is_served(kind) ? "the two steps have different batch sizes"
                                   : "the two steps run different programs");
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
    in.selection = op_selection_find(whole, usual.ops, usual.ops);

    struct diff diff = compare(&in, arena_printf(whole->arena, "From the median, %s, to %s", median->name, step->name));

    diff.note = finish_warnings(&in);
    return diff;
}

/* Of the main kind. */
static const struct run_step *slowest_step(const struct step_table *steps)
{
    const struct run_step *step = steps->kinds->first;

    while (step->next_of_kind && !(step_counts(steps->kinds, step) && step->duration_ps == steps->kinds->max_ps))
        step = step->next_of_kind;
    return step;
}

static bool lacks_events(struct request *request, const struct run *run)
{
    for (size_t i = 0; run && i < run->hosts.count; i++)
        if (!(run->hosts.items[i]->has & HAS_EVENTS) && request_has_host(request, run->hosts.items[i]))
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
    int64_t number = request->query.scope.step;
    struct request other;
    struct error err;
    struct diff diff;

    unstepped.scope.step = UNKNOWN;
    if (!request->run->baseline && number == UNKNOWN) {
        const struct step_table *steps = request_steps(request);

        if (steps->step_count < 2)
            return nothing(
                "there are no two steps to compare; xpview diff BEFORE AFTER, or C in the viewer, compares two runs");
        if (lacks_events(request, request->run))
            return nothing(
                "a summary or a saved result has no ops of one step; narrow the scope to a host that has events");
        number = slowest_step(steps)->number;
    }
    if (diff_why_uncut(request))
        return nothing(diff_why_uncut(request));
    if (request->run->baseline
            ? request_open_baseline(&other, request, &err)
            : request_open(&other, request->run, &unstepped, request->arena, request->progress, &err))
        diff = request->run->baseline ? compare_runs(&other, request) : compare_with_median(&other, number);
    else
        diff = nothing(arena_printf(request->arena, "before: %s", err.message));
    request_close(&other, &err);
    return diff;
}
