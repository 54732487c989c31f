#include "analysis/steps/usual_cause.h"

#include <stdlib.h>

#include "analysis/steps/gaps.h"
#include "analysis/trace/steps.h"

struct tally {
    struct intern names; /* in step with the causes */
    VEC(struct usual_cause) causes;
    struct idmap counted;               /* by a host and its own number for a step */
    VEC(const struct step_row *) hosts; /* the first row of each */
    double host_steps;
};

static uint64_t step_key(const struct host *host, int64_t number)
{
    return hash_mix((uintptr_t)host, (uint64_t)number);
}

/* A host with no steps has one row for the whole capture. */
static bool has_steps(const struct host *host)
{
    return host_steps(host)->all.count > 0;
}

/* Causes are those of a host's first device, so only its first row in the step counts. */
static void note_step(struct tally *tally, const struct run_step *step, struct idmap *seen)
{
    for (const struct step_row *row = step->rows; row < step->rows + step->row_count; row++) {
        if (!row->process || (row > step->rows && row->host == row[-1].host))
            continue;
        if (idmap_get(seen, (uintptr_t)row->host) == NONE) {
            idmap_put(seen, (uintptr_t)row->host, 0);
            vec_push(&tally->hosts, row);
        }
        idmap_put(
            &tally->counted,
            step_key(row->host, has_steps(row->host) ? host_steps(row->host)->all.items[row->index].number : UNKNOWN),
            0);
        tally->host_steps++;
    }
}

static void count_host(struct tally *tally, const struct step_row *first, struct arena *arena)
{
    const struct host *host = first->host;
    struct causes causes =
        has_steps(host) ? *host_causes(host) : causes_within(host, first->process, step_row_window(first), arena);

    for (size_t i = 0; i < causes.all.count; i++) {
        const struct cause *cause = &causes.all.items[i];

        if (idmap_get(&tally->counted, step_key(host, cause->step)) == NONE)
            continue;

        uint32_t index = intern_add(&tally->names, cause->name, strlen(cause->name));

        if (index == tally->causes.count)
            vec_push(&tally->causes, (struct usual_cause){.name = cause->name});
        tally->causes.items[index].parts_ps[cause->part] += (double)cause->time_ps / tally->host_steps;
    }
}

struct usual_causes usual_causes(struct request *request, const struct step_table *steps, bool counts_partial)
{
    struct tally tally = {0};
    struct idmap seen = {0};

    for (size_t i = 0; i < steps->step_count; i++)
        if (counts_partial || !steps->steps[i].partial)
            note_step(&tally, &steps->steps[i], &seen);
    for (size_t i = 0; i < tally.hosts.count && !is_cancelled(request->progress); i++)
        count_host(&tally, tally.hosts.items[i], request->arena);
    idmap_free(&seen);
    idmap_free(&tally.counted);
    intern_free(&tally.names);
    free(tally.hosts.items);
    return (struct usual_causes){arena_adopt(request->arena, tally.causes.items), tally.causes.count};
}
