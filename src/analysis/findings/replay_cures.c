/* A rule claims all the time that its fault takes. Curing it saves less where other work then decides the step. */
#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "analysis/findings/finder.h"
#include "analysis/path/replay.h"

/* The overview waits for this, so it is of a few steps, and of none if one step is huge. */
enum { REPLAYED_EVENTS = 50000, LARGEST_REPLAYED_STEP = 1000000 };
/* With more of a step unexplained on its new path, the replay would hold too much of the step fixed. */
#define MOST_UNEXPLAINED 0.1
/* A longer stretch of a thread with no event may as well be a wait that the trace does not show. */
#define LONGEST_UNTRACED_PS (500 * MICROSECOND_PS)
/* Steps that have less of a fault than this part of its mean say too little of it. */
#define SMALLEST_SAMPLE 0.25
/* A replay is no more exact than this, so a claim that it so nearly bears out stands. */
#define NEARLY_ALL 0.99
#define UNTRACED_HOST "part:overhead=2"

struct replayer {
    struct finder *finder;
    struct step_graph steps;
    double counted; /* steps */
};

#define PART(part) (1U << STEP_##part)

struct remedy usual_remedy(const char *kind)
{
    static const char overhead[] = "part:overhead";
    static const struct {
        const char *kinds;
        struct remedy remedy;
    } usual[] = {
        {"input", {"part:input", .parts = PART(INPUT) | PART(TRANSFER)}},
        {"collective", {"part:collective", .parts = PART(COLLECTIVE)}},
        {"transfer", {"part:transfer", .parts = PART(TRANSFER)}},
        {"checkpoint sync dispatch launch host", {overhead, .parts = PART(LAUNCH) | PART(HOST) | PART(OTHER)}},
    };

    for (size_t i = 0; i < COUNT(usual); i++)
        if (is_one_of(kind, usual[i].kinds))
            return usual[i].remedy;
    return (struct remedy){0};
}

struct remedy remedy_in_ops(struct savings savings, enum step_part part, struct arena *arena)
{
    return (struct remedy){NULL, arena_adopt(arena, savings.all.items), savings.all.count, 1U << part};
}

static bool is_counted(const struct replayer *in, const struct graphed_step *step)
{
    return !step->step || !step->step->partial || in->finder->counts_partial;
}

static double mean_step_ps(const struct replayer *in, const struct replay *replay)
{
    double sum_ps = 0;

    for (size_t i = 0; i < in->steps.steps.count; i++)
        if (is_counted(in, &in->steps.steps.items[i]))
            sum_ps += (double)replay_step_ps(replay, &in->steps.steps.items[i]);
    return sum_ps / in->counted;
}

static bool is_in_doubt(const struct path_stretch *stretch)
{
    return stretch->kind == PATH_IDLE ||
           (stretch->kind == PATH_HOST && !doing_is_named(stretch->doing) && stretch->length_ps > LONGEST_UNTRACED_PS);
}

static bool is_explained(const struct replayer *in, const struct replay *cured)
{
    double unexplained_ps = 0;

    for (size_t i = 0; i < in->steps.steps.count; i++) {
        if (!is_counted(in, &in->steps.steps.items[i]))
            continue;

        struct path path = replay_path(cured, &in->steps.steps.items[i]);

        for (size_t j = 0; j < path.stretches.count; j++)
            unexplained_ps += is_in_doubt(&path.stretches.items[j]) ? (double)path.stretches.items[j].length_ps : 0;
        free(path.stretches.items);
    }
    return unexplained_ps / in->counted <= MOST_UNEXPLAINED * in->finder->mean.whole_ps;
}

/* The time of those parts in the replayed steps, over that in all steps. */
static double sample_ratio(const struct replayer *in, unsigned parts)
{
    double sample_ps = 0, mean_ps = 0;

    if (!in->steps.is_sample)
        return 1;
    for (size_t part = 0; part < STEP_PARTS; part++) {
        if (!(parts >> part & 1))
            continue;
        mean_ps += in->finder->mean.parts_ps[part];
        for (size_t i = 0; i < in->steps.steps.count; i++)
            if (is_counted(in, &in->steps.steps.items[i]))
                sample_ps += (double)in->steps.steps.items[i].step->parts_ps[part] / in->counted;
    }
    return ratio(sample_ps, mean_ps);
}

static struct scale *scales_for(const struct graph *graph, const char *lines)
{
    struct speedups speedups;
    struct error they_are_ours;

    speedups_parse(&speedups, lines, &they_are_ours);

    struct scale *scales = scales_of(&speedups, graph);

    speedups_close(&speedups, &they_are_ours);
    return scales;
}

static void save_in_ops(struct scale *scales, const struct graph *graph, const struct remedy *remedy)
{
    struct idmap by_key = {0};

    for (uint32_t i = 0; i < remedy->saving_count; i++)
        idmap_put(&by_key, remedy->savings[i].key, i);
    for (size_t i = 0; remedy->saving_count && i < graph->doings.count; i++) {
        const struct doing *doing = &graph->doings.items[i];
        uint32_t saving = doing->op ? idmap_get(&by_key, op_hash(doing->op)) : NONE;

        if (saving == NONE && (doing->traits & TRAIT_WORK))
            saving = idmap_get(&by_key, hash_text(doing->name));
        if (saving != NONE)
            scales[i].own = 1 - CLAMP(remedy->savings[saving].share, 0, 1);
    }
    idmap_free(&by_key);
}

/* In the mean step, given those speedups; NAN if the replayed steps cannot tell. */
static double saved_ps(const struct replayer *in, const struct remedy *remedy, const char *given)
{
    const struct graph *graph = &in->steps.graph;
    struct arena *arena = in->finder->request->arena;
    struct scale *scales =
        scales_for(graph, remedy->removed ? arena_printf(arena, "%s=inf\n%s", remedy->removed, given) : given);

    save_in_ops(scales, graph, remedy);

    struct replay before = replay_scaled(&in->steps, scales_for(graph, given)),
                  cured = replay_scaled(&in->steps, scales);
    double sampled = sample_ratio(in, remedy->parts);
    double time_ps = sampled >= SMALLEST_SAMPLE && is_explained(in, &cured)
                         ? (mean_step_ps(in, &before) - mean_step_ps(in, &cured)) / sampled
                         : NAN;

    replay_free(&before);
    replay_free(&cured);
    return time_ps;
}

/* The tracer slows the host. A fault that only so slow a host would hide may well show in the untraced job. */
static double sure_saving_ps(const struct replayer *in, const struct remedy *remedy)
{
    double time_ps = saved_ps(in, remedy, "");

    return isnan(time_ps) || finder_matters(in->finder, time_ps) ||
                   !finder_matters(in->finder, saved_ps(in, remedy, UNTRACED_HOST))
               ? time_ps
               : NAN;
}

static bool is_replayable(const struct finding *finding)
{
    return finding->remedy.removed || finding->remedy.saving_count;
}

/* Findings with one remedy share what it saves, so that no time is claimed twice. */
static void replay_each(struct replayer *in)
{
    struct finding *all = in->finder->found.items, *end = all + in->finder->found.count;

    for (struct finding *finding = all; finding < end; finding++) {
        const char *removed = finding->remedy.removed;
        double time_ps = is_replayable(finding) && !finding->is_replayed ? sure_saving_ps(in, &finding->remedy) : NAN;
        double claimed_ps = (double)finding->recoverable_ps;

        for (const struct finding *other = finding + 1; other < end; other++)
            claimed_ps += removed && other->remedy.removed == removed ? (double)other->recoverable_ps : 0;
        for (struct finding *other = finding; !isnan(time_ps) && other < end; other++) {
            if (other == finding || (removed && other->remedy.removed == removed)) {
                other->recoverable_ps =
                    round_capped((double)other->recoverable_ps *
                                 (time_ps > NEARLY_ALL * claimed_ps ? 1 : fmax(time_ps / claimed_ps, 0)));
                other->step_share = ratio((double)other->recoverable_ps, in->finder->mean.whole_ps);
                other->is_replayed = true;
            }
        }
    }
}

static bool is_worth_a_graph(const struct finder *in)
{
    bool is_wanted = false;

    for (size_t i = 0; i < in->found.count; i++)
        is_wanted |= is_replayable(&in->found.items[i]);
    for (size_t i = 0; i < in->request->run->hosts.count; i++)
        is_wanted &= (in->request->run->hosts.items[i]->has & HAS_EVENTS) != 0;
    return is_wanted && events_per_step(in->request) <= LARGEST_REPLAYED_STEP;
}

void replay_cures(struct finder *finder)
{
    if (!is_worth_a_graph(finder))
        return;

    struct replayer in = {finder, .steps = step_graph_build(finder->request, REPLAYED_EVENTS, UNKNOWN)};
    size_t kept = 0;

    for (size_t i = 0; i < in.steps.steps.count; i++)
        in.counted += is_counted(&in, &in.steps.steps.items[i]);
    if (in.counted > 0)
        replay_each(&in);
    for (size_t i = 0; i < finder->found.count; i++)
        if (!finder->found.items[i].is_replayed ||
            finder_matters(finder, (double)finder->found.items[i].recoverable_ps))
            finder->found.items[kept++] = finder->found.items[i];
    finder->found.count = kept;
    step_graph_free(&in.steps);
}
