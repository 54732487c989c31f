#include "analysis/diff/step_changes.h"

#include <stdlib.h>

#include "analysis/diff/verdict.h"
#include "analysis/trace/steps.h"
#include "base/order.h"
#include "base/text.h"

/* For normal noise: the deviation over the median distance from the median, and a median's variance over a mean's. */
#define DEVIATIONS_A_DISTANCE 1.4826
#define VARIANCE_OF_MEDIANS (M_PI / 2)

struct estimate {
    int64_t time_ps;
    double variance; /* of the estimate; NAN from one step */
    size_t steps;
};

struct kind {
    const struct step_kind *is;
    const char *title, *programs; /* NULL if it has no whole step */
    VEC(int64_t) times;
    struct estimate mean;
    struct kind *partner;
};

struct side {
    struct kind *kinds; /* in the table's order, so the main one is first */
    size_t count;
    struct estimate mean;
};

enum trait { TITLE = 1, PROGRAMS = 2 };

double growth_of(int64_t before, int64_t after)
{
    return before > 0 ? (double)after / (double)before - 1 : after > 0 ? INFINITY : 0;
}

static double growth(const struct step_change *change)
{
    return growth_of(change->before_ps, change->after_ps);
}

static struct estimate mean_of(const int64_t *times_ps, size_t count)
{
    double mean_ps = 0, squares = 0;

    for (size_t i = 0; i < count; i++) {
        double distance_ps = (double)times_ps[i] - mean_ps;

        mean_ps += distance_ps / (double)(i + 1);
        squares += distance_ps * ((double)times_ps[i] - mean_ps);
    }
    return (struct estimate){round_capped(mean_ps), ratio(squares, (double)count * ((double)count - 1)), count};
}

static struct side sort_into_kinds(struct timed_steps steps, struct arena *arena)
{
    const struct step_table *table = steps.table;
    struct side side = {arena_new(arena, struct kind, table->kind_count), .count = table->kind_count};
    struct idmap by_name = {0};
    VEC(int64_t) all = {0};

    for (uint32_t i = 0; i < side.count; i++) {
        side.kinds[i].is = &table->kinds[i];
        idmap_put(&by_name, hash_text(table->kinds[i].name), i);
    }
    for (size_t i = 0; i < table->step_count; i++) {
        const struct step_row *row = table->steps[i].rows;
        struct kind *kind = &side.kinds[idmap_get(&by_name, hash_text(table->steps[i].kind))];
        int64_t time_ps = steps.times_ps ? steps.times_ps[i] : table->steps[i].duration_ps;

        if (table->steps[i].partial)
            continue;
        kind->title = row->title;
        kind->programs = row->process ? host_steps(row->host)->all.items[row->index].programs : "";
        vec_push(&kind->times, time_ps);
        vec_push(&all, time_ps);
    }
    for (struct kind *kind = side.kinds; kind < side.kinds + side.count; kind++)
        kind->mean = mean_of(arena_adopt(arena, kind->times.items), kind->times.count);
    side.mean = mean_of(all.items, all.count);
    idmap_free(&by_name);
    free(all.items);
    return side;
}

/* 0 if the kind lacks a trait. A server's steps compare only in both phase and batch size. */
static uint64_t key_of(const struct kind *kind, unsigned traits)
{
    if (!kind->title || (traits == PROGRAMS && !*kind->programs) ||
        (kind_is_served(kind->is) && traits != (TITLE | PROGRAMS)))
        return 0;
    return hash_mix(traits & TITLE ? hash_text(kind->title) : 1, traits & PROGRAMS ? hash_text(kind->programs) : 1);
}

static struct idmap foremost_by_key(const struct side *side, unsigned traits)
{
    struct idmap foremost = {0};

    for (uint32_t i = (uint32_t)side->count; i-- > 0;)
        idmap_put(&foremost, key_of(&side->kinds[i], traits), i);
    return foremost;
}

/* Not by name, since one step that recompiles adds its programs to the names of all with its title. Of the kinds that
 * share a key only the foremost pair, so that two unrelated rare ones do not. */
static void pair_by(struct side *before, struct side *after, unsigned traits)
{
    struct idmap earlier = foremost_by_key(before, traits), later = foremost_by_key(after, traits);

    for (size_t i = 0; i < after->count; i++) {
        struct kind *kind = &after->kinds[i];
        uint64_t key = key_of(kind, traits);
        uint32_t found = key && idmap_get(&later, key) == i ? idmap_get(&earlier, key) : NONE;

        if (found != NONE && !kind->partner && !before->kinds[found].partner) {
            kind->partner = &before->kinds[found];
            kind->partner->partner = kind;
        }
    }
    idmap_free(&earlier);
    idmap_free(&later);
}

/* Uses up the kind's times. */
static struct estimate median_time(struct kind *kind)
{
    size_t count = kind->times.count;
    int64_t *times = kind->times.items, median_ps = median_of(times, count);

    for (size_t i = 0; i < count; i++)
        times[i] = MAX(times[i], median_ps) - MIN(times[i], median_ps);

    double deviation_ps = DEVIATIONS_A_DISTANCE * (double)select_rank(times, count, count / 2);

    return (struct estimate){median_ps, count > 1 ? VARIANCE_OF_MEDIANS * pow(deviation_ps, 2) / (double)count : NAN,
                             count};
}

static struct step_change change_of(const char *subject, struct estimate before, struct estimate after)
{
    double noise_ps =
        critical_value(1, (double)(before.steps + after.steps) - 2) * sqrt(before.variance + after.variance);

    return (struct step_change){subject, before.time_ps, after.time_ps,
                                .verdict = verdict_on_steps(before.time_ps, after.time_ps, noise_ps)};
}

static void add_medians(struct step_changes *out, struct side *after, bool names_kinds, struct arena *arena)
{
    for (struct kind *kind = after->kinds; kind < after->kinds + after->count; kind++) {
        if (!kind->partner)
            continue;

        struct step_change change = change_of("median step", median_time(kind->partner), median_time(kind));

        change.before = kind->partner->is;
        change.after = kind->is;
        if (names_kinds)
            change.subject = arena_printf(arena, "median step of %.60s", kind->is->name);
        if (!out->after) {
            out->before = change.before;
            out->after = change.after;
        }
        if (!out->count && (change.before_ps || change.after_ps))
            out->figures[out->count++] = change;
        else if (out->count && growth(&change) > fmax(0, growth(&out->figures[out->count - 1])))
            out->figures[(out->count = 2) - 1] = change;
    }
}

/* The main kind leads, unless another figure grew over twice as much. */
static void choose_lead(struct step_changes *out)
{
    struct step_change *figures = out->figures;
    size_t shown = out->count > 1 && figures[1].after && equals(figures[1].verdict, "slower") &&
                   !equals(figures[0].verdict, "slower");

    if (out->count && figures[shown].after) {
        out->before = figures[shown].before;
        out->after = figures[shown].after;
    }
    for (size_t i = 1; i < out->count; i++) {
        struct step_change other = figures[i];

        if (growth(&other) > 2 * fmax(0, growth(figures)) + SMALLEST_CHANGE) {
            other.verdict = other.after ? other.verdict : "slower in a few steps, or in the mix of their kinds";
            figures[i] = figures[0];
            figures[0] = other;
        }
    }
}

static const char *lone_kind(const struct side *side)
{
    for (size_t i = 0; i < side->count; i++)
        if (!side->kinds[i].partner && side->kinds[i].times.count > 1)
            return side->kinds[i].is->name;
    return NULL;
}

/* Its steps, whatever their batch size, and how many of them are of kinds that the other run has too. */
static struct estimate mean_of_phase(const struct side *side, enum serving_phase phase, size_t *paired)
{
    double sum_ps = 0;
    size_t steps = 0;

    *paired = 0;
    for (const struct kind *kind = side->kinds; kind < side->kinds + side->count; kind++) {
        if (kind->is->first->rows->load.phase != phase)
            continue;
        sum_ps += (double)kind->mean.time_ps * (double)kind->mean.steps;
        steps += kind->mean.steps;
        *paired += kind->partner ? kind->mean.steps : 0;
    }
    return (struct estimate){round_capped(ratio(sum_ps, (double)steps)), NAN, steps};
}

/* Where most steps of a phase have a batch size that the other run lacks, the medians would pass over them. */
static struct step_change worst_unpaired_phase(const struct side *before, const struct side *after, struct arena *arena)
{
    struct step_change worst = {0};
    unsigned seen = 0;

    for (const struct kind *kind = after->kinds; kind < after->kinds + after->count; kind++) {
        const struct step_row *row = kind->is->first->rows;
        size_t paired_before, paired_after;

        if (seen >> row->load.phase & 1)
            continue;
        seen |= 1U << row->load.phase;

        struct estimate earlier = mean_of_phase(before, row->load.phase, &paired_before),
                        later = mean_of_phase(after, row->load.phase, &paired_after);

        if (earlier.steps && later.steps && (2 * paired_before < earlier.steps || 2 * paired_after < later.steps) &&
            growth_of(earlier.time_ps, later.time_ps) > growth(&worst))
            worst = change_of(arena_printf(arena, "mean %s step of any batch size", row->phase ? row->phase : "served"),
                              earlier, later);
    }
    return worst;
}

/* A server's mix of phases is its requests', not its speed, so its mean is of the foremost kind that both runs have. */
static struct step_change change_of_mean(const struct side *before, const struct side *after, struct arena *arena)
{
    if (!kind_is_served(before->kinds->is) && !kind_is_served(after->kinds->is))
        return change_of("mean of all steps", before->mean, after->mean);

    struct step_change unpaired = worst_unpaired_phase(before, after, arena), paired = {0};

    for (const struct kind *kind = after->kinds; !paired.subject && kind < after->kinds + after->count; kind++)
        if (kind->partner)
            paired =
                change_of(arena_printf(arena, "mean step of %.60s", kind->is->name), kind->partner->mean, kind->mean);
    return unpaired.subject && growth(&unpaired) > growth(&paired) ? unpaired : paired;
}

struct step_changes step_changes_compute(struct timed_steps before, struct timed_steps after, struct arena *arena)
{
    struct side earlier = sort_into_kinds(before, arena), later = sort_into_kinds(after, arena);
    struct step_changes out = {0};

    if (!earlier.mean.steps || !later.mean.steps)
        return out;
    pair_by(&earlier, &later, TITLE | PROGRAMS);
    pair_by(&earlier, &later, TITLE);
    pair_by(&earlier, &later, PROGRAMS);
    add_medians(&out, &later, earlier.count + later.count > 2, arena);

    struct step_change mean = change_of_mean(&earlier, &later, arena);

    /* Where it only repeats the median, or is nothing too, it is left out. */
    if (mean.before_ps != out.figures->before_ps || mean.after_ps != out.figures->after_ps)
        out.figures[out.count++] = mean;
    choose_lead(&out);
    out.lone_kind = lone_kind(&earlier) ? lone_kind(&earlier) : lone_kind(&later);
    return out;
}
