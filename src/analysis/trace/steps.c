#include "analysis/trace/steps.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/links/cohorts.h"
#include "analysis/trace/step_census.h"
#include "analysis/trace/step_windows.h"
#include "base/builder.h"
#include "base/text.h"
#include "names/markers.h"

/* A program tells kinds of step apart if it takes at least this part of the programs' time in some step. */
enum { TELLING_WITHIN = 5, MOST_TELLING = 64 };

static void list_devices(const struct host *host, struct steps *steps)
{
    for (size_t i = 0; i < host->processes.count; i++) {
        const struct process *process = &host->processes.items[i];

        if (is_device(process) ? process->runs_ops
                               : !steps->devices.count && process->kind == PROCESS_HOST && process->track_count)
            vec_push(&steps->devices, process);
    }
}

/* A call of a function stands for a step only where the user marked none. */
static void take_marked(const struct host *host, struct steps *steps, struct arena *arena)
{
    const struct cohorts *cohorts = host_cohorts(host);
    bool any_explicit = false;

    for (size_t i = 0; i < cohorts->all.count; i++)
        any_explicit |= cohorts->all.items[i].name && !cohorts->all.items[i].implicit;
    for (size_t i = 0; i < cohorts->all.count; i++) {
        const struct cohort *cohort = &cohorts->all.items[i];

        if (!cohort->name || cohort->implicit == any_explicit)
            continue;

        struct step *step =
            steps_add(steps, cohort->title ? cohort->title : step_title_in(cohort->name, arena), cohort->number, arena);

        step->inferred = cohort->implicit;
        step->marker = cohort->root;
        step->cohort = (uint32_t)i;
        step->load = cohort->load;
        if (step->load.is_served)
            step->programs = arena_printf(arena, "batch %" PRId64, step->load.batch_size);
        for (size_t device = 0; device < steps->devices.count; device++)
            step->on[device].work = cohort_spans(host, steps->devices.items[device])[i];
        if (!range_length(step_whole_work(steps, step)) &&
            (!range_length(step->marker) || (step->inferred && is_device(*steps->devices.items))))
            steps->all.count--;
    }
}

static int by_start(const void *left, const void *right, void *steps)
{
    const struct step *a = left, *b = right;
    int64_t a_ps = range_union(a->marker, step_whole_work(steps, a)).from_ps;
    int64_t b_ps = range_union(b->marker, step_whole_work(steps, b)).from_ps;

    return a_ps != b_ps ? COMPARE(a_ps, b_ps) : COMPARE(a->number, b->number);
}

/* Whether each step can have as many of the runs, none of them before its marker. */
static bool can_share(const struct step *steps, size_t count, const struct program_run *next, size_t runs)
{
    for (size_t i = 0; i < count && runs >= count; i++)
        if (!range_length(steps[i].marker) || next[i * (runs / count)].span.from_ps < steps[i].marker.from_ps)
            return false;
    return count > 1 && runs >= count && runs % count == 0;
}

/* On the CPU, a run that is launched before the last has ended is started by that one, so all of them seem to belong to
 * the first step. They run in the order of their launches. */
static void share_queued_runs(const struct host *host, struct steps *steps)
{
    struct step *end = steps->all.items + steps->all.count;
    struct program_runs runs = {0};
    size_t next = 0;

    for (struct step *first = steps->all.items, *after; first < end; first = after) {
        struct range work = first->on->work;
        size_t run_count = 0;

        for (after = first + 1; after < end && !range_length(after->on->work) && after->marker.from_ps < work.until_ps;)
            after++;
        if (after > first + 1 && !runs.all.count)
            runs = program_runs_on(host, *steps->devices.items);
        while (next < runs.all.count && runs.all.items[next].span.from_ps < work.from_ps)
            next++;
        while (next + run_count < runs.all.count && runs.all.items[next + run_count].span.from_ps < work.until_ps)
            run_count++;
        if (!run_count || !can_share(first, (size_t)(after - first), runs.all.items + next, run_count))
            continue;
        first->on->work = NO_TIME;
        for (size_t i = 0; i < run_count; i++) {
            struct step_place *place = first[i * (size_t)(after - first) / run_count].on;

            place->work = range_union(place->work, runs.all.items[next + i].span);
        }
    }
    free(runs.all.items);
}

struct run_cursor {
    const struct program_run *first, *end, *last_end;
};

/* Moves on to the runs whose middles are in a step's window. */
static void runs_in(struct run_cursor *runs, struct range window)
{
    for (runs->first = runs->end; runs->first < runs->last_end && range_middle(runs->first->span) < window.from_ps;)
        runs->first++;
    for (runs->end = runs->first; runs->end < runs->last_end && range_middle(runs->end->span) < window.until_ps;)
        runs->end++;
}

static void find_telling(struct intern *telling, const struct run_cursor *runs)
{
    struct intern seen = {0};
    VEC(int64_t) times = {0};
    int64_t whole_ps = 0;

    for (const struct program_run *run = runs->first; run < runs->end; run++) {
        uint32_t program = intern_add(&seen, run->program, strlen(run->program));

        while (program >= times.count)
            vec_push(&times, 0);
        times.items[program] = add_capped(times.items[program], range_length(run->span));
        whole_ps = add_capped(whole_ps, range_length(run->span));
    }
    for (size_t i = 0; i < times.count && telling->all.count < MOST_TELLING; i++)
        if (times.items[i] >= whole_ps / TELLING_WITHIN)
            intern_add(telling, seen.all.items[i].bytes, seen.all.items[i].length);
    free(times.items);
    intern_free(&seen);
}

static void name_programs(struct step *step, const struct intern *telling, const struct run_cursor *runs,
                          struct arena *arena)
{
    struct builder names = {0};

    for (const struct program_run *run = runs->first; run < runs->end; run++) {
        uint32_t program = intern_find(telling, run->program, strlen(run->program));

        step->program_set |= program == NONE ? 0 : UINT64_C(1) << program;
    }
    for (size_t i = 0; i < telling->all.count; i++)
        if (step->program_set >> i & 1)
            builder_printf(&names, "%s%s", names.text.count ? " + " : "", telling->all.items[i].bytes);
    step->programs = builder_finish(&names, arena);
}

static void tell_kinds(const struct host *host, struct steps *steps, size_t leader, struct arena *arena)
{
    struct program_runs runs = program_runs_on(host, steps->devices.items[leader]);
    struct intern telling = {0};

    for (int naming = 0; runs.all.count && naming < 2; naming++) {
        struct run_cursor cursor = {runs.all.items, runs.all.items, runs.all.items + runs.all.count};

        for (struct step *step = steps->all.items; step < steps->all.items + steps->all.count; step++) {
            runs_in(&cursor, step->on[leader].window);
            if (naming)
                name_programs(step, &telling, &cursor, arena);
            else
                find_telling(&telling, &cursor);
        }
    }
    free(runs.all.items);
    intern_free(&telling);
}

static void steps_from_events(const struct host *host, struct steps *steps, struct arena *arena)
{
    list_devices(host, steps);
    if (steps->devices.count)
        take_marked(host, steps, arena);
    if (steps->devices.count && !steps->all.count && !*host->hints.step)
        infer_steps(host, steps, arena);
    if (steps->all.count) {
        sort_with(steps->all.items, steps->all.count, sizeof *steps->all.items, by_start, steps);
        if (!is_device(*steps->devices.items))
            share_queued_runs(host, steps);

        size_t leader = place_steps(host, steps);

        /* A server's kinds are its phases and batch sizes. */
        if (!steps->all.items->load.is_served)
            tell_kinds(host, steps, leader, arena);
        mark_partial_steps(host, steps);
    }
}

static const void *find_steps(const void *owner, uint64_t key, struct arena *arena)
{
    const struct host *host = owner;
    struct steps *steps = arena_new(arena, struct steps, 1);

    if (host->stored.unpack.steps)
        host->stored.unpack.steps(host, steps, arena);
    else
        steps_from_events(host, steps, arena);
    arena_adopt(arena, steps->all.items);
    arena_adopt(arena, steps->devices.items);
    return steps;
}

const struct steps *host_steps(const struct host *host)
{
    return memo_get(host->results, find_steps, host, 0);
}

const struct steps *host_steps_peek(const struct host *host)
{
    return memo_peek(host->results, find_steps, 0);
}

struct range step_window(const struct steps *steps, const struct step *step, const struct process *process)
{
    struct range window = NO_TIME;

    for (size_t i = 0; i < steps->devices.count; i++) {
        if (steps->devices.items[i] == process && step->on[i].window.from_ps <= step->on[i].window.until_ps)
            return step->on[i].window;
        window = range_union(window, step->on[i].window);
    }
    return window;
}

static struct range run_window(const struct host *host, const struct step *step)
{
    return range_shift(step_window(host_steps(host), step, NULL), host->offset_ps);
}

/* The host whose first step ends first. Aligning moves the clocks, so that is the key. */
static const void *find_first_host(const void *owner, uint64_t is_aligned, struct arena *arena)
{
    const struct run *run = owner;
    const struct host *first = run->hosts.items[0];
    int64_t first_ps = INT64_MAX;

    for (size_t i = 0; i < run->hosts.count; i++) {
        const struct host *host = run->hosts.items[i];

        if (host_steps(host)->all.count && run_window(host, host_steps(host)->all.items).until_ps < first_ps) {
            first = host;
            first_ps = run_window(host, host_steps(host)->all.items).until_ps;
        }
    }
    return first;
}

int64_t step_shift(const struct run *run, const struct host *host)
{
    const struct steps *own = host_steps(host);

    if (run->hosts.count == 1 || !own->all.count || !(own->all.items->inferred || own->all.items->load.is_served))
        return 0;

    const struct host *first = memo_get(run->hosts.items[0]->results, find_first_host, run, run->is_aligned);

    /* A server's ranks start to profile at the same step, which is surer than their clocks. */
    if (!own->all.items->inferred && own->all.count == host_steps(first)->all.count)
        return 0;

    /* Not its first step, which the capture may have cut. */
    const struct step *probe = own->all.items + (own->all.count > 1);
    int64_t middle_ps = range_middle(run_window(host, probe));

    for (size_t i = 0; first != host && i < host_steps(first)->all.count; i++)
        if (range_encloses(run_window(first, &host_steps(first)->all.items[i]), (struct range){middle_ps, middle_ps}))
            return host_steps(first)->all.items[i].number - probe->number;
    return 0;
}

const struct step *step_numbered(const struct run *run, const struct host *host, int64_t number)
{
    const struct steps *steps = host_steps(host);
    int64_t shift = step_shift(run, host);

    for (size_t i = 0; i < steps->all.count; i++)
        if (steps->all.items[i].number + shift == number)
            return &steps->all.items[i];
    return NULL;
}
