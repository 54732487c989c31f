#include "ui/app/slot.h"

#include <stdlib.h>

#include "ui/app/app.h"

struct result {
    struct job job;
    const struct run *run;
    struct recipe recipe;
    struct query query;
    struct arena arena;
    struct error err;
    const void *value;
    bool done, reported, is_quiet;
};

static void compute_result(struct job *job)
{
    struct result *result = (struct result *)job;
    const struct recipe *recipe = &result->recipe;
    struct request request;

    if (request_open(&request, result->run, &result->query, &result->arena, &job->progress, &result->err))
        result->value = recipe->compute(&request, recipe->input, recipe->input_size, &result->err);
    if (!request_close(&request, &result->err))
        result->value = NULL;
}

static void free_result(struct result *result)
{
    arena_free(&result->arena);
    free(result);
}

/* A job that is still running frees its result when it is collected. */
static void drop(struct result **result)
{
    if (*result && (*result)->done)
        free_result(*result);
    else if (*result)
        (*result)->job.progress.cancelled = true;
    *result = NULL;
}

static bool follows(const struct result *result, const struct recipe *recipe)
{
    return result && result->recipe.compute == recipe->compute && result->recipe.input_size == recipe->input_size &&
           query_equals(&result->query, recipe->query) &&
           (!recipe->input_size || memcmp(result->recipe.input, recipe->input, recipe->input_size) == 0);
}

static struct result *start(struct app *app, const struct recipe *recipe, bool is_quiet)
{
    struct result *result = xcalloc(1, sizeof *result);

    *result = (struct result){.job.run = compute_result, .run = app->run, .recipe = *recipe, .query = *recipe->query};
    result->recipe.query = &result->query;
    result->recipe.input = arena_text(&result->arena, recipe->input, recipe->input_size);
    job_start(&result->job, app->job_pipe[1]);
    app->jobs_running++;
    app->quiet_jobs += result->is_quiet = is_quiet;
    app->job_started_at = milliseconds_now();
    return result;
}

const void *slot_get(struct app *app, struct slot *slot, struct recipe recipe)
{
    if (!follows(slot->coming, &recipe)) {
        drop(&slot->coming);
        if (!follows(slot->shown, &recipe))
            slot->coming = start(app, &recipe, slot->is_quiet);
    }
    struct result *coming = slot->coming;
    if (coming && coming->done && coming->value) {
        drop(&slot->shown);
        *slot = (struct slot){coming, NULL, slot->is_quiet, slot->serial + 1};
    } else if (coming && coming->done && !coming->reported) {
        coming->reported = true;
        app_warn(app, "%s", coming->err.message);
    }
    return slot->shown ? slot->shown->value : NULL;
}

bool slot_is_working(const struct slot *slot)
{
    return slot->coming && !slot->coming->done;
}

void slot_clear(struct slot *slot)
{
    slot->serial += slot->shown != NULL;
    drop(&slot->shown);
    drop(&slot->coming);
}

bool slots_collect(struct app *app)
{
    bool any = false;

    for (struct job *job; (job = job_reap(app->job_pipe[0])); any = true) {
        app->jobs_running--;
        app->quiet_jobs -= ((struct result *)job)->is_quiet;
        ((struct result *)job)->done = true;
        if (job->progress.cancelled)
            free_result((struct result *)job);
    }
    return any;
}
