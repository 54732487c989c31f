/* With no markers, each run of a main program opens a step, unless it takes turns with one that does. */
#include <stdlib.h>

#include "analysis/trace/steps.h"
#include "base/text.h"
#include "names/ops.h"

/* A main program takes at least this part of the time of all runs. */
enum { MAIN_WITHIN = 50 };

struct tally {
    int64_t time_ps, runs;
    bool is_main, opens;
};

struct inference {
    struct program_runs runs;
    struct intern programs; /* in step with tallies, and in order of first run */
    VEC(struct tally) tallies;
};

static uint32_t program_of(const struct inference *in, const struct program_run *run)
{
    return intern_find(&in->programs, run->program, strlen(run->program));
}

/* As a forward pass and its update do: neither runs twice without the other in between. */
static bool take_turns(const struct inference *in, uint32_t a, uint32_t b)
{
    uint32_t last = NONE;

    for (size_t i = 0; i < in->runs.all.count; i++) {
        uint32_t program = program_of(in, &in->runs.all.items[i]);

        if (program == last)
            return false;
        last = program == a || program == b ? program : last;
    }
    return in->tallies.items[a].runs > 1;
}

/* False if no main program repeats. */
static bool choose_openers(struct inference *in)
{
    int64_t whole_ps = 0;
    bool repeats = false;

    for (size_t i = 0; i < in->runs.all.count; i++) {
        const struct program_run *run = &in->runs.all.items[i];
        uint32_t program = intern_add(&in->programs, run->program, strlen(run->program));

        if (program == in->tallies.count)
            vec_push(&in->tallies, (struct tally){0});
        in->tallies.items[program].time_ps = add_capped(in->tallies.items[program].time_ps, range_length(run->span));
        in->tallies.items[program].runs++;
        whole_ps = add_capped(whole_ps, range_length(run->span));
    }
    for (uint32_t program = 0; program < in->tallies.count; program++) {
        struct tally *tally = &in->tallies.items[program];

        tally->opens = tally->is_main = tally->time_ps > whole_ps / MAIN_WITHIN;
        repeats |= tally->is_main && tally->runs > 1;
        for (uint32_t earlier = 0; tally->opens && earlier < program; earlier++)
            tally->opens = !(in->tallies.items[earlier].opens && take_turns(in, earlier, program));
    }
    return repeats;
}

static void open_steps(const struct inference *in, struct steps *steps, size_t device, struct arena *arena)
{
    for (size_t i = 0; i < in->runs.all.count; i++) {
        const struct program_run *run = &in->runs.all.items[i];
        const struct tally *tally = &in->tallies.items[program_of(in, run)];

        if (tally->opens)
            steps_add(steps, program_stem(run->program, arena), (int64_t)steps->all.count, arena)->inferred = true;
        if (tally->is_main && steps->all.count)
            vec_last(&steps->all)->on[device].work = range_union(vec_last(&steps->all)->on[device].work, run->span);
    }
}

/* A run on another device belongs to the step that is nearest to its middle. */
static void follow(const struct inference *in, struct steps *steps, size_t leader, size_t device,
                   const struct program_runs *runs)
{
    struct step *step = steps->all.items;

    for (size_t i = 0; i < runs->all.count; i++) {
        const struct program_run *run = &runs->all.items[i];
        int64_t middle_ps = range_middle(run->span);

        if (program_of(in, run) == NONE || !in->tallies.items[program_of(in, run)].is_main)
            continue;
        while (step < vec_last(&steps->all) &&
               middle_ps - step->on[leader].work.until_ps > step[1].on[leader].work.from_ps - middle_ps)
            step++;
        step->on[device].work = range_union(step->on[device].work, run->span);
    }
}

void infer_steps(const struct host *host, struct steps *steps, struct arena *arena)
{
    struct program_runs *runs = xcalloc(steps->devices.count, sizeof *runs);
    struct inference in = {0};
    size_t leader = 0;

    for (size_t i = 0; i < steps->devices.count; i++) {
        runs[i] = program_runs_on(host, steps->devices.items[i]);
        leader = runs[i].all.count > runs[leader].all.count ? i : leader;
    }
    in.runs = runs[leader];
    if (choose_openers(&in))
        open_steps(&in, steps, leader, arena);
    for (size_t i = 0; steps->all.count && i < steps->devices.count; i++)
        if (i != leader)
            follow(&in, steps, leader, i, &runs[i]);
    for (size_t i = 0; i < steps->devices.count; i++)
        free(runs[i].all.items);
    free(runs);
    free(in.tallies.items);
    intern_free(&in.programs);
}
