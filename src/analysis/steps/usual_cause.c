/* Explaining a step is costly, so the idlest go first, and the rest are left once they cannot change the answer. */
#include "analysis/steps/usual_cause.h"

#include <stdlib.h>

#include "analysis/device/device_time.h"
#include "analysis/steps/gaps.h"
#include "analysis/trace/steps.h"

enum { STEPS_AT_ONCE = 64 };

struct idle_step {
    const struct host *host;
    const struct step *step;
    int64_t idle_ps;
    struct causes causes;
};

struct tally {
    enum step_part part;
    int64_t only_step; /* or UNKNOWN */
    VEC(struct idle_step) steps;
    double untold_ps; /* in the steps that are not explained yet */

    struct intern names;
    VEC(int64_t) times;
    const char *leader;
    uint32_t leader_index;
    int64_t leader_ps, second_ps;
};

static void count_causes(struct tally *tally, const struct causes *causes)
{
    for (size_t i = 0; i < causes->all.count; i++) {
        const struct cause *cause = &causes->all.items[i];

        if (cause->part != tally->part || (tally->only_step != UNKNOWN && cause->step != tally->only_step))
            continue;

        uint32_t index = intern_add(&tally->names, cause->name, strlen(cause->name));

        while (index >= tally->times.count)
            vec_push(&tally->times, 0);

        int64_t time_ps = tally->times.items[index] = add_capped(tally->times.items[index], cause->time_ps);

        if (index != tally->leader_index)
            tally->second_ps = MAX(tally->second_ps, MIN(time_ps, tally->leader_ps));
        if (time_ps > tally->leader_ps) {
            tally->leader = cause->name;
            tally->leader_index = index;
            tally->leader_ps = time_ps;
        }
    }
}

static void add_host(struct tally *tally, const struct host *host)
{
    const struct steps *steps = host_steps(host);

    if (!(host->has & HAS_EVENTS) || !steps->all.count || !steps->devices.count) {
        count_causes(tally, host_causes(host));
        return;
    }

    const struct process *first = steps->devices.items[0];
    const struct spans *idle = &device_time(host, first)->parts[tally->part];
    size_t near = 0;

    for (const struct step *step = steps->all.items; step < steps->all.items + steps->all.count; step++) {
        int64_t idle_ps = spans_time_near(idle, step_window(steps, step, first), &near);

        if (idle_ps && (tally->only_step == UNKNOWN || step->number == tally->only_step)) {
            vec_push(&tally->steps, (struct idle_step){host, step, .idle_ps = idle_ps});
            tally->untold_ps += (double)idle_ps;
        }
    }
}

static int by_idle_time(const void *left, const void *right)
{
    const struct idle_step *a = left, *b = right;

    if (a->idle_ps != b->idle_ps)
        return COMPARE(b->idle_ps, a->idle_ps);
    return a->host != b->host ? strcmp(a->host->name, b->host->name) : COMPARE(a->step, b->step);
}

static void explain_one(void *steps, size_t i)
{
    struct idle_step *idle = (struct idle_step *)steps + i;

    idle->causes = step_causes(idle->host, idle->step);
}

static bool is_decided(const struct tally *tally, double least_ps)
{
    double leader_ps = (double)tally->leader_ps;

    return leader_ps + tally->untold_ps < least_ps ||
           (leader_ps >= least_ps && leader_ps > (double)tally->second_ps + tally->untold_ps);
}

const char *usual_cause(struct request *request, enum step_part part, double least_ps)
{
    struct tally tally = {part, request->query.scope.step, .leader_index = NONE};

    for (size_t h = 0; h < request->run->hosts.count; h++)
        if (request_has_host(request, request->run->hosts.items[h]))
            add_host(&tally, request->run->hosts.items[h]);
    vec_sort(&tally.steps, by_idle_time);
    for (size_t first = 0;
         first < tally.steps.count && !is_decided(&tally, least_ps) && !is_cancelled(request->progress);
         first += STEPS_AT_ONCE) {
        struct idle_step *steps = tally.steps.items + first;
        size_t count = MIN(tally.steps.count - first, STEPS_AT_ONCE);

        parallel_for(count, explain_one, steps);
        for (size_t i = 0; i < count; i++) {
            count_causes(&tally, &steps[i].causes);
            tally.untold_ps -= (double)steps[i].idle_ps;
            free(steps[i].causes.all.items);
        }
    }
    free(tally.steps.items);
    free(tally.times.items);
    intern_free(&tally.names);
    return (double)tally.leader_ps >= least_ps ? tally.leader : NULL;
}
