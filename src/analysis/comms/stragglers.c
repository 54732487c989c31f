#include "analysis/comms/stragglers.h"

#include <stdlib.h>

#include "analysis/comms/meetings.h"
#include "analysis/steps/gaps.h"
#include "analysis/trace/steps.h"
#include "base/order.h"
#include "base/text.h"
#include "base/units.h"
#include "names/calls.h"

/* Equal devices differ by up to this part of the work between two collectives. */
#define JITTER 0.03

/* A host's causes by the run's number of their step. Those of one step keep their order. */
struct step_causes {
    const struct cause **causes;
    int64_t *steps;
    size_t count;
};

struct first_arrival {
    const struct host *host; /* the first to arrive */
    const struct arrival *arrival;
    int64_t at_ps;
};

struct tabulator {
    struct request *request;
    struct meetings meetings;
    struct first_arrival *firsts; /* by meeting */
    struct idmap step_places;
    VEC(int64_t) steps;
    struct lateness *cells;     /* by step, then by every host of the run */
    struct step_causes *causes; /* by host */
    struct idmap host_places;   /* by its address */
};

static int64_t aligned_offset_ps(const struct tabulator *in, size_t h)
{
    return in->request->run->hosts.items[h]->offset_ps + in->meetings.guests[h].correction_ps;
}

static void find_firsts(struct tabulator *in)
{
    in->firsts = arena_new(in->request->arena, struct first_arrival, in->meetings.count);
    for (size_t h = 0; h < in->request->run->hosts.count; h++) {
        const struct guest *guest = &in->meetings.guests[h];

        for (size_t i = 0; guest->correction_ps != UNKNOWN && i < guest->arrivals.count; i++) {
            const struct arrival *arrival = &guest->arrivals.items[i];
            struct first_arrival *first = &in->firsts[arrival->meeting];
            int64_t at_ps = arrival->span.from_ps + aligned_offset_ps(in, h);

            if (in->meetings.all[arrival->meeting].hosts > 1 && (!first->host || at_ps < first->at_ps))
                *first = (struct first_arrival){in->request->run->hosts.items[h], arrival, at_ps};
        }
    }
}

static void list_steps(struct tabulator *in)
{
    const struct scope *scope = &in->request->query.scope;

    for (size_t i = 0; i < in->meetings.count; i++) {
        struct first_arrival *first = &in->firsts[i];
        int64_t step = in->meetings.all[i].step;

        if (first->host &&
            ((scope->step != UNKNOWN && step != scope->step) ||
             !range_length(range_clip(range_shift(first->arrival->span, first->host->offset_ps), scope->range))))
            first->host = NULL;
        if (first->host && idmap_get(&in->step_places, (uint64_t)step) == NONE) {
            idmap_put(&in->step_places, (uint64_t)step, 0);
            vec_push(&in->steps, step);
        }
    }
    vec_sort(&in->steps, by_value);
    for (uint32_t i = 0; i < in->steps.count; i++)
        idmap_put(&in->step_places, (uint64_t)in->steps.items[i], i);
}

static void keep_worst(struct lateness *into, const struct lateness *other)
{
    if (!into->first || other->worst_ps > into->worst_ps) {
        into->collective = other->collective;
        into->worst_ps = other->worst_ps;
        into->worst_step = other->worst_step;
        into->first = other->first;
        into->meeting = other->meeting;
    }
}

struct delay {
    struct range span;
    struct lateness *cell;
};

static int by_start(const void *left, const void *right)
{
    return COMPARE(((const struct delay *)left)->span.from_ps, ((const struct delay *)right)->span.from_ps);
}

/* A host's devices may keep several groups waiting at once, and that is one delay. */
static void add_up(struct delay *delays, size_t count)
{
    struct range uncounted = ALL_TIME;

    sort(delays, count, sizeof *delays, by_start);
    for (size_t i = 0; i < count; i++) {
        delays[i].cell->late_ps += range_length(range_clip(delays[i].span, uncounted));
        delays[i].cell->late_steps = delays[i].cell->late_ps > 0;
        uncounted.from_ps = MAX(uncounted.from_ps, delays[i].span.until_ps);
    }
}

/* Only the wait that the first host could not hide counts, or one delay would count at every overlapped collective. */
static void measure_host(void *context, size_t h)
{
    struct tabulator *in = context;
    const struct run *run = in->request->run;
    const struct host *host = run->hosts.items[h];
    const struct guest *guest = &in->meetings.guests[h];
    VEC(struct delay) delays = {0};

    for (size_t i = 0; i < in->steps.count; i++)
        in->cells[i * run->hosts.count + h] =
            (struct lateness){host->name,
                              NULL,
                              in->steps.items[i],
                              UNKNOWN,
                              0,
                              guest->correction_ps == UNKNOWN ? UNKNOWN : host->correction_ps + guest->correction_ps,
                              .host = host,
                              .worst_step = UNKNOWN};
    for (size_t i = 0; guest->correction_ps != UNKNOWN && i < guest->arrivals.count; i++) {
        const struct arrival *arrival = &guest->arrivals.items[i];
        const struct first_arrival *first = &in->firsts[arrival->meeting];
        const struct meeting *meeting = &in->meetings.all[arrival->meeting];

        if (!first->host)
            continue;

        struct lateness *cell = &in->cells[idmap_get(&in->step_places, (uint64_t)meeting->step) * run->hosts.count + h];
        struct range span = range_shift(arrival->span, aligned_offset_ps(in, h));
        int64_t late_ps = MIN(span.from_ps - first->at_ps, first->arrival->exposed_ps);

        late_ps = (double)late_ps > JITTER * (double)first->arrival->work_ps ? late_ps : 0;
        cell->late_ps = 0;
        if (late_ps)
            vec_push(&delays, (struct delay){{span.from_ps - late_ps, span.from_ps}, cell});
        keep_worst(cell, &(struct lateness){.collective = late_ps ? meeting->name : NULL,
                                            .worst_ps = late_ps,
                                            .worst_step = late_ps ? meeting->step : UNKNOWN,
                                            .first = first->host,
                                            .meeting = {first->at_ps - late_ps, span.until_ps}});
    }
    add_up(delays.items, delays.count);
    free(delays.items);
    host_causes(host);
}

static int by_step(const void *left, const void *right)
{
    const struct cause *a = *(const struct cause *const *)left, *b = *(const struct cause *const *)right;

    return a->step != b->step ? COMPARE(a->step, b->step) : COMPARE(a, b);
}

static void sort_causes(struct tabulator *in, uint32_t h)
{
    const struct host *host = in->request->run->hosts.items[h];
    const struct causes *all = host_causes(host);
    int64_t shift = step_shift(in->request->run, host);
    struct step_causes sorted = {arena_new(in->request->arena, const struct cause *, all->all.count),
                                 arena_new(in->request->arena, int64_t, all->all.count), all->all.count};

    for (size_t i = 0; i < sorted.count; i++)
        sorted.causes[i] = &all->all.items[i];
    sort(sorted.causes, sorted.count, sizeof(const struct cause *), by_step);
    for (size_t i = 0; i < sorted.count; i++)
        sorted.steps[i] = sorted.causes[i]->step == UNKNOWN ? UNKNOWN : sorted.causes[i]->step + shift;
    in->causes[h] = sorted;
    idmap_put(&in->host_places, (uintptr_t)host, h);
}

static struct step_causes causes_in(const struct tabulator *in, const struct host *host, int64_t step)
{
    const struct step_causes *all = &in->causes[idmap_get(&in->host_places, (uintptr_t)host)];
    size_t first = count_below(all->steps, all->count, step), end = first;

    while (end < all->count && all->steps[end] == step)
        end++;
    return end > first ? (struct step_causes){all->causes + first, all->steps + first, end - first}
                       : (struct step_causes){0};
}

static int64_t time_in(struct step_causes step, const char *name)
{
    int64_t time_ps = 0;

    for (size_t i = 0; i < step.count; i++)
        if (equals(step.causes[i]->name, name))
            time_ps = add_capped(time_ps, step.causes[i]->time_ps);
    return time_ps;
}

/* On the aligned clock; UNKNOWN if it has no such step. */
static int64_t step_start_ps(const struct tabulator *in, const struct host *host, int64_t number)
{
    const struct step *step = number == UNKNOWN ? NULL : step_numbered(in->request->run, host, number);
    struct range window = step ? step_window(host_steps(host), step, NULL) : NO_TIME;

    return range_length(window) ? window.from_ps + aligned_offset_ps(in, idmap_get(&in->host_places, (uintptr_t)host))
                                : UNKNOWN;
}

static bool starts_late(const struct tabulator *in, const struct lateness *cell)
{
    int64_t own_ps = step_start_ps(in, cell->host, cell->step), first_ps = step_start_ps(in, cell->first, cell->step);

    return own_ps != UNKNOWN && first_ps != UNKNOWN && own_ps - first_ps > cell->late_ps / 2;
}

/* The call that keeps its devices idle for longest beyond what it does to the first host's. */
static const char *what_it_did(const struct tabulator *in, const struct lateness *cell)
{
    struct step_causes own = causes_in(in, cell->host, cell->step), others = causes_in(in, cell->first, cell->step);
    int64_t most_ps = cell->late_ps / 3;
    const char *doing = starts_late(in, cell) ? STEP_BEFORE : OWN_OPS;

    for (size_t i = 0; i < own.count; i++) {
        int64_t excess_ps = own.causes[i]->time_ps - time_in(others, own.causes[i]->name);

        doing = excess_ps > most_ps ? own.causes[i]->name : doing;
        most_ps = MAX(most_ps, excess_ps);
    }
    return doing;
}

static struct lateness sum_up_host(struct tabulator *in, size_t h)
{
    const struct run *run = in->request->run;
    struct lateness row = in->cells[h];
    double sum_ps = 0, steps = 0;

    row.late_steps = 0;
    for (size_t i = 0; i < in->steps.count; i++) {
        struct lateness *cell = &in->cells[i * run->hosts.count + h];

        if (cell->late_ps == UNKNOWN)
            continue;
        cell->doing = cell->late_steps ? what_it_did(in, cell) : NULL;
        keep_worst(&row, cell);
        row.doing = cell->late_steps && row.worst_step == cell->step ? cell->doing : row.doing;
        row.late_steps += cell->late_steps;
        sum_ps += (double)cell->late_ps;
        steps++;
    }
    row.late_ps = round_capped(ratio(sum_ps, steps));
    row.late_steps = steps > 0 ? row.late_steps : UNKNOWN;
    row.step = UNKNOWN;
    return row;
}

static int by_lateness(const void *left, const void *right)
{
    const struct lateness *a = left, *b = right;

    return a->late_ps != b->late_ps ? COMPARE(b->late_ps, a->late_ps) : strverscmp(a->host_name, b->host_name);
}

static void conclude(struct stragglers *out, const struct tabulator *in, size_t known)
{
    const struct lateness *latest = out->hosts;
    const char *unit = in->steps.items[0] == UNKNOWN ? "over the capture, which has no steps" : "a step";
    const char *clocks =
        in->meetings.keeps_clocks ? "The hosts' clocks agree." : "Clocks are aligned on the ends of collectives.";

    out->steady_ps = latest->late_ps - out->hosts[known / 2].late_ps;
    const char *doing = latest->doing ? latest->doing : OWN_OPS;

    out->headline = !latest->late_ps
                        ? arena_printf(in->request->arena, "No host keeps the others waiting. %s", clocks)
                        : arena_printf(in->request->arena, "%s is the latest, by %s %s; %s %s. %s", latest->host_name,
                                       format_time(latest->late_ps).text, unit,
                                       equals(doing, STEP_BEFORE) ? "it starts late, held up in" : "meanwhile it is in",
                                       call_short_name(doing), clocks);
}

static void keep_in_scope(struct stragglers *out, struct request *request)
{
    size_t hosts = 0, cells = 0;

    for (size_t i = 0; i < out->host_count * out->step_count; i++)
        if (request_has_host(request, out->cells[i].host) &&
            filter_matches(&request->filter.filter, out->cells[i].host_name))
            out->cells[cells++] = out->cells[i];
    for (size_t i = 0; i < out->host_count; i++)
        if (request_has_host(request, out->hosts[i].host) &&
            filter_matches(&request->filter.filter, out->hosts[i].host_name))
            out->hosts[hosts++] = out->hosts[i];
    out->host_count = hosts;
}

struct stragglers stragglers_compute(struct request *request)
{
    size_t hosts = request->run->hosts.count, known = 0;
    struct tabulator in = {request, meetings_compute(request->run, request->arena, request->progress), .cells = NULL};
    struct stragglers out = {0};

    find_firsts(&in);
    list_steps(&in);
    if (in.steps.count && !is_cancelled(request->progress)) {
        out = (struct stragglers){arena_new(request->arena, struct lateness, hosts),
                                  in.cells = arena_new(request->arena, struct lateness, hosts * in.steps.count), hosts,
                                  .step_count = in.steps.count};
        parallel_for(hosts, measure_host, &in);
        in.causes = arena_new(request->arena, struct step_causes, hosts);
        for (uint32_t h = 0; h < hosts; h++)
            sort_causes(&in, h);
        for (size_t h = 0; h < hosts; h++) {
            out.hosts[h] = sum_up_host(&in, h);
            known += out.hosts[h].late_ps != UNKNOWN;
        }
        sort(out.hosts, hosts, sizeof *out.hosts, by_lateness);
        conclude(&out, &in, known);
        keep_in_scope(&out, request);
    }
    out.note =
        hosts < 2         ? "there is one host; open the files or summaries of several together"
        : !out.step_count ? "no all-reduce, all-gather or reduce-scatter of a known group joins the hosts in this "
                            "scope, so they keep their wall clocks and none can be called late"
        : known < hosts
            ? arena_printf(request->arena, "%zu of the hosts meet no other, and keep their wall clocks", hosts - known)
            : NULL;
    free(in.steps.items);
    idmap_free(&in.step_places);
    idmap_free(&in.host_places);
    return out;
}
