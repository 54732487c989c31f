/* Steps from the order of launches alone. Some op runs once a step, so the rarest ops are tried in turn as anchors. A
 * layer repeats too, so a unit must also look like a whole pass through a model. */
#include <assert.h>
#include <stdlib.h>

#include "analysis/links/program_calls.h"
#include "analysis/links/step_marks.h"
#include "base/order.h"
#include "model/walk.h"

/* Two units are alike if they share this part of their ops. */
#define ALIKE 0.8

enum {
    SHORTEST_UNIT = 3,
    NOW_AND_THEN = 2, /* ops that a unit may have beyond another, and not be a longer kind of unit */
    MOST_ANCHORS = 48,
    ANCHORS_OF_A_COUNT = 3,
    MOST_PERIODS = 8,
    LONGEST_LAYER = 400,
    LAYERS_WITHIN = 3, /* layers are at least this part of a pass */
};

struct launch_item {
    uint32_t name;
    bool is_outer;     /* it is of a sort that stands outside layers */
    struct range span; /* on the host */
};

struct name_tally {
    uint32_t count, first;
};

struct sequence {
    VEC(struct launch_item) items;
    VEC(struct name_tally) names;
    int64_t *scratch; /* by name; all 0 between uses */
};

struct unit {
    size_t first, end;
};

struct units {
    VEC(struct unit) all;
    struct unit usual;
};

static size_t length_of(struct unit unit)
{
    return unit.end - unit.first;
}

/* The stream with the most kernels, or with no device the thread with the most events. */
static const struct track *leading_track(const struct host *host)
{
    const struct track *lead = NULL;

    for (const struct track *track = host->tracks.items; track < host->tracks.items + host->tracks.count; track++)
        if (track->runs_ops &&
            (!lead || (track->role == lead->role ? track->event_count > lead->event_count : track->role < lead->role)))
            lead = track;
    return lead;
}

static bool is_outer(const struct host *host, const struct label *label)
{
    enum op_class op_class = host->ops.items[label->op].op_class;

    return label->copy == DIRECTION_TO_DEVICE || label->copy == DIRECTION_TO_HOST || op_class == CLASS_EMBEDDING ||
           op_class == CLASS_OPTIMIZER;
}

static void read_sequence(struct sequence *in, const struct host *host, const struct track *track)
{
    uint32_t *name_of = xcalloc(host->labels.count, sizeof *name_of); /* 1 + it, by label */
    struct intern names = {0};
    struct walk walk = {.skipped = host->is_no_op};
    struct walk_step step;

    for (walk_add(&walk, track, ALL_TIME); walk_next(&walk, &step);) {
        const struct label *label = walk_label(&step);
        struct kernel_launch launch = kernel_launch(host, track, step.ref);

        if (track->role == TRACK_STREAM && launch.track == NONE)
            continue;
        if (!name_of[step.label])
            name_of[step.label] = 1 + intern_add(&names, label->name, strlen(label->name));
        if (name_of[step.label] > in->names.count)
            vec_push(&in->names, (struct name_tally){0, (uint32_t)in->items.count});
        in->names.items[name_of[step.label] - 1].count++;
        vec_push(&in->items, (struct launch_item){
                                 name_of[step.label] - 1, is_outer(host, label),
                                 launch.track == NONE ? step.span : (struct range){launch.at_ps, launch.at_ps + 1}});
    }
    in->scratch = xcalloc(in->names.count, sizeof *in->scratch);
    intern_free(&names);
    free(name_of);
}

static void tally(struct sequence *in, struct unit unit, int by)
{
    for (size_t i = unit.first; i < unit.end; i++)
        in->scratch[in->items.items[i].name] += by;
}

/* With the ops that are tallied. */
static size_t ops_shared(struct sequence *in, struct unit unit)
{
    size_t shared = 0;

    for (size_t i = unit.first; i < unit.end; i++)
        shared += in->scratch[in->items.items[i].name]-- > 0;
    tally(in, unit, 1);
    return shared;
}

/* How far before each anchor its step starts. A capture of whole steps starts with one; any other is cut where the host
 * always pauses longest. */
static size_t lead_of(const struct sequence *in, const struct units *anchored)
{
    size_t head = anchored->all.items->first, shortest = SIZE_MAX, longest = 0, lead = 0;
    size_t around = head + in->items.count - vec_last(&anchored->all)->end;
    int64_t longest_ps = -1;

    for (size_t i = 0; i < anchored->all.count; i++) {
        shortest = MIN(shortest, length_of(anchored->all.items[i]));
        longest = MAX(longest, length_of(anchored->all.items[i]));
    }
    if (head < shortest && around >= shortest && around <= longest)
        return head;
    for (size_t back = 0; back < shortest; back++) {
        int64_t pause_ps = INT64_MAX;

        for (size_t i = 0; i < anchored->all.count; i++) {
            const struct launch_item *item = &in->items.items[anchored->all.items[i].end - back];

            pause_ps = MIN(pause_ps, item->span.from_ps - item[-1].span.from_ps);
        }
        lead = pause_ps > longest_ps ? back : lead;
        longest_ps = MAX(longest_ps, pause_ps);
    }
    return lead;
}

static struct unit median_unit(const struct units *units)
{
    int64_t *lengths = xcalloc(units->all.count, sizeof *lengths);
    const struct unit *unit = units->all.items;

    for (size_t i = 0; i < units->all.count; i++)
        lengths[i] = (int64_t)length_of(units->all.items[i]);
    for (int64_t median = median_of(lengths, units->all.count); (int64_t)length_of(*unit) != median;)
        unit++;
    free(lengths);
    return *unit;
}

/* The whole sequence, cut before each run of an anchor that comes at least twice. */
static struct units cut_at(const struct sequence *in, uint32_t anchor)
{
    struct units anchored = {0}, units = {0};

    for (size_t i = in->names.items[anchor].first + 1, last = i - 1; i < in->items.count; i++) {
        if (in->items.items[i].name == anchor) {
            vec_push(&anchored.all, (struct unit){last, i});
            last = i;
        }
    }
    assert(anchored.all.items);

    size_t lead = lead_of(in, &anchored), first = anchored.all.items->first - MIN(lead, anchored.all.items->first);

    units.usual = median_unit(&anchored);
    if (first)
        vec_push(&units.all, (struct unit){0, first});
    for (size_t i = 0; i < anchored.all.count; first = anchored.all.items[i++].end - lead)
        vec_push(&units.all, (struct unit){first, anchored.all.items[i].end - lead});
    /* The capture may end before the next step reaches its anchor. */
    if (in->items.count - first > length_of(units.usual) + NOW_AND_THEN) {
        vec_push(&units.all, (struct unit){first, first + length_of(units.usual)});
        first += length_of(units.usual);
    }
    vec_push(&units.all, (struct unit){first, in->items.count});
    free(anchored.all.items);
    return units;
}

/* Of the unit's ops, those in a stretch that comes again right after itself, at this distance. */
static void mark_repeats(const struct launch_item *items, size_t count, size_t period, bool *repeats)
{
    for (size_t first = 0, end; first + period < count; first = end + 1) {
        for (end = first; end + period < count && items[end].name == items[end + period].name;)
            end++;
        if (end - first >= period)
            memset(repeats + first, true, end + period - first);
    }
}

/* The distances at which ops most often come again are tried as a layer's length. */
static bool has_layers(struct sequence *in, struct unit unit)
{
    const struct launch_item *items = &in->items.items[unit.first];
    size_t count = length_of(unit), repeated = 0;
    size_t *votes = xcalloc(count, sizeof *votes), *last = xcalloc(in->names.count, sizeof *last);
    bool *repeats = xcalloc(count, sizeof *repeats);

    for (size_t i = 0; i < count; last[items[i].name] = i + 1, i++)
        if (last[items[i].name])
            votes[i + 1 - last[items[i].name]]++;
    for (size_t round = 0; round < MOST_PERIODS; round++) {
        size_t period = 0;

        for (size_t i = 2; i < count; i++)
            period = votes[i] > votes[period] ? i : period;
        if (period)
            mark_repeats(items, count, period, repeats);
        votes[period] = 0;
    }
    for (size_t i = 0; i < count; i++)
        repeated += repeats[i];
    free(votes);
    free(last);
    free(repeats);
    return repeated * LAYERS_WITHIN >= count;
}

/* Around the layers of a single pass stand ops that no layer has: its embedding before, and its head after. */
static bool is_framed(const struct sequence *in, uint32_t anchor)
{
    size_t first = in->names.items[anchor].first, last = in->items.count - 1;
    bool *is_inside = xcalloc(in->names.count, sizeof *is_inside), before = false, after = false;

    while (in->items.items[last].name != anchor)
        last--;
    for (size_t i = first; i < last; i++)
        is_inside[in->items.items[i].name] = true;
    for (size_t i = 0; i < in->items.count; i++) {
        before |= i < first && !is_inside[in->items.items[i].name];
        after |= i > last && !is_inside[in->items.items[i].name];
    }
    free(is_inside);
    return before && after;
}

/* No one sign is sure: a loop may have a setup and an end, a layer may hold smaller ones, and a model may have none. */
static bool is_pass(struct sequence *in, struct unit unit, uint32_t anchor)
{
    bool has_outer = false;

    for (size_t i = unit.first; i < unit.end; i++)
        has_outer |= in->items.items[i].is_outer;
    return has_outer + (length_of(unit) > LONGEST_LAYER || has_layers(in, unit)) + !is_framed(in, anchor) >= 2;
}

/* Leaves out a first or last unit that is other work. False unless most of the sequence is in whole units. */
static bool keep_alike(struct sequence *in, struct units *units)
{
    size_t usual = length_of(units->usual), kept = 0, whole = 0, covered = 0, count = units->all.count;

    tally(in, units->usual, 1);
    for (size_t i = 0; i < count; i++) {
        struct unit unit = units->all.items[i];
        double shared = (double)ops_shared(in, unit);
        bool is_whole = shared >= ALIKE * (double)MAX(usual, length_of(unit));

        whole += is_whole;
        covered += is_whole ? length_of(unit) : 0;
        if ((i && i < count - 1) || shared >= ALIKE * (double)length_of(unit))
            units->all.items[kept++] = unit;
    }
    tally(in, units->usual, -1);
    units->all.count = kept;
    return usual >= SHORTEST_UNIT && whole > 1 && 2 * covered >= in->items.count;
}

static bool are_even(const struct units *units)
{
    for (size_t i = 1; i + 1 < units->all.count; i++)
        if (llabs((long long)length_of(units->all.items[i]) - (long long)length_of(units->usual)) > NOW_AND_THEN)
            return false;
    return true;
}

static int by_rarity(const void *left, const void *right)
{
    const struct name_tally *a = left, *b = right;

    return a->count != b->count ? COMPARE(a->count, b->count) : COMPARE(a->first, b->first);
}

/* The longest unit wins, unless it is only several shorter ones and an op that comes now and then. */
static struct units find_units(struct sequence *in)
{
    struct name_tally *names = xcalloc(in->names.count, sizeof *names);
    struct units best = {0};

    memcpy(names, in->names.items, in->names.count * sizeof *names);
    sort(names, in->names.count, sizeof *names, by_rarity);
    for (size_t i = 0, tried = 0; i < in->names.count && tried < MOST_ANCHORS; i++) {
        if (names[i].count < 2 || (i >= ANCHORS_OF_A_COUNT && names[i].count == names[i - ANCHORS_OF_A_COUNT].count))
            continue;
        tried++;

        uint32_t anchor = in->items.items[names[i].first].name;
        struct units units = cut_at(in, anchor);
        bool may_win = !best.all.count || (3 * length_of(units.usual) < 2 * length_of(best.usual) && are_even(&units));

        if (may_win && keep_alike(in, &units) && is_pass(in, units.usual, anchor)) {
            free(best.all.items);
            best = units;
        } else {
            free(units.all.items);
        }
    }
    free(names);
    return best;
}

struct step_marks repeating_marks(const struct host *host)
{
    const struct track *track = leading_track(host);
    struct step_marks marks = {0};
    struct sequence in = {0};

    for (size_t i = 0; i < host->ops.count; i++)
        track = *host->ops.items[i].program ? NULL : track;
    if (!track || (track->role != TRACK_STREAM && track->role != TRACK_THREAD))
        return marks;
    read_sequence(&in, host, track);

    struct units units = in.items.count ? find_units(&in) : (struct units){0};

    for (size_t i = 0; i < units.all.count; i++) {
        struct range span = {in.items.items[units.all.items[i].first].span.from_ps,
                             in.items.items[units.all.items[i].end - 1].span.until_ps};

        /* One launch of a graph may hold both sides of a cut. */
        if (range_length(span) && (!marks.all.count || span.from_ps > vec_last(&marks.all)->span.from_ps))
            vec_push(&marks.all, (struct step_mark){"step", (int64_t)marks.all.count, span, .track = NONE});
    }
    free(units.all.items);
    free(in.items.items);
    free(in.names.items);
    free(in.scratch);
    return marks;
}
