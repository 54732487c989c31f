#include "analysis/findings/findings_by_kind.h"

#include "analysis/steps/step_samples.h"
#include "base/text.h"

/* Of a step; a share that is off by less agrees with the overview's. */
#define TOLERANCE 0.01

#define PART(part) (1U << STEP_##part)
#define IDLE_PARTS (PART(LAUNCH) | PART(HOST) | PART(OTHER))

/* Those that are not listed name their step, or are about ops. */
static const struct {
    const char *finding;
    unsigned parts;
} sources[] = {
    {"input", PART(INPUT) | PART(TRANSFER)},
    {"collective", PART(COLLECTIVE)},
    {"checkpoint", IDLE_PARTS | PART(TRANSFER)},
    {"sync", IDLE_PARTS},
    {"dispatch", IDLE_PARTS},
    {"launch", PART(LAUNCH)},
    {"host", PART(HOST)},
    {"unexplained", PART(OTHER)},
};

static double time_in(const struct step_kind *kind, unsigned parts)
{
    double time_ps = 0;

    for (size_t part = 0; part < STEP_PARTS; part++)
        time_ps += parts >> part & 1 ? (double)kind->parts_ps[part] : 0;
    return time_ps;
}

static void name_steps(struct finding *finding, const struct step_table *steps, unsigned parts, struct arena *arena)
{
    const struct step_kind *most = steps->kinds;
    double all_ps = 0, most_ps = 0;

    if (finding->step_share <= ratio(time_in(steps->kinds, parts), (double)steps->kinds->whole_ps) + TOLERANCE)
        return;
    for (const struct step_kind *kind = steps->kinds; kind < steps->kinds + steps->kind_count; kind++) {
        double time_ps = time_in(kind, parts) * (double)kind->count;

        most = time_ps > most_ps ? kind : most;
        most_ps = fmax(most_ps, time_ps);
        all_ps += time_ps;
    }
    finding->message = most != steps->kinds && most_ps > all_ps / 2
                           ? arena_printf(arena, "Mostly in %.60s: %s", most->name, finding->message)
                           : arena_printf(arena, "Over all kinds of step: %s", finding->message);
}

/* Its ops are those of its median step. A summary's are of all phases, so they are not judged. */
static struct findings findings_of_kind(struct request *request, const struct step_kind *kind)
{
    struct step_table *steps = arena_new(request->arena, struct step_table, 1);
    const struct run_step *median = kind_median_step(kind);
    struct query query = request->query;
    struct findings findings = {0};
    struct request narrowed;
    struct error checked_before;

    *steps = step_table_of_kind(request_steps(request), kind, request->arena);
    query.scope.step = median->number;
    if (request_open(&narrowed, request->run, &query, request->arena, request->progress, &checked_before)) {
        struct request own = *request;

        own.steps = steps;
        own.ops = steps_have_events(steps) ? request_ops(&narrowed) : arena_new(request->arena, struct op_table, 1);
        findings = findings_compute(&own);
    }
    request_close(&narrowed, &checked_before);
    return findings;
}

/* Each phase's foremost kind stands for it. */
static struct findings findings_by_phase(struct request *request, const struct step_table *steps)
{
    VEC(struct finding) all = {0};
    const char *note = NULL;
    unsigned judged = 0;

    for (const struct step_kind *kind = steps->kinds; kind < steps->kinds + steps->kind_count; kind++) {
        enum serving_phase phase = kind->first->rows->load.phase;

        if ((judged >> phase & 1) || (phase == SERVING_UNKNOWN && kind != steps->kinds))
            continue;
        judged |= 1U << phase;

        struct findings own = findings_of_kind(request, kind);

        note = own.note;
        for (size_t i = 0; i < own.count; i++) {
            own.rows[i].message = arena_printf(request->arena, "In %.60s: %s", kind->name, own.rows[i].message);
            own.rows[i].rank = (int64_t)all.count + 1;
            vec_push(&all, own.rows[i]);
        }
    }
    return (struct findings){arena_adopt(request->arena, all.items), all.count,
                             all.count ? "each phase is judged apart, at the batch size that takes most time" : note};
}

struct findings findings_by_kind(struct request *request)
{
    const struct step_table *steps = request_steps(request);

    if (steps->kind_count > 1 && kind_is_served(steps->kinds))
        return findings_by_phase(request, steps);

    struct findings findings = findings_compute(request);

    for (size_t i = 0; steps->kind_count > 1 && i < findings.count; i++)
        for (size_t j = 0; j < COUNT(sources); j++)
            if (equals(findings.rows[i].kind, sources[j].finding))
                name_steps(&findings.rows[i], steps, sources[j].parts, request->arena);
    return findings;
}
