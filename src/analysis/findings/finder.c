#include "analysis/findings/finder.h"

#include "base/units.h"

#define SMALLEST_SHARE 0.05
/* A shorter wait for the host may be the tracer's own cost. */
#define SHORTEST_WAIT_PS 2.5e8

static bool is_counted(const struct finder *in, const struct run_step *step)
{
    return !step->partial || in->counts_partial;
}

struct budget finder_mean_step(const struct finder *in, const struct host *host)
{
    struct budget sum = {0};

    for (const struct run_step *step = in->steps->steps; step < in->steps->steps + in->steps->step_count; step++) {
        for (const struct step_row *row = step->rows; is_counted(in, step) && row < step->rows + step->row_count;
             row++) {
            if (host && row->host != host)
                continue;
            for (size_t part = 0; part < STEP_PARTS; part++)
                sum.parts_ps[part] += (double)row->parts_ps[part];
            for (size_t i = 0; i < COUNT(row->after_sync_ps); i++)
                sum.after_sync_ps[STEP_LAUNCH + i] += (double)row->after_sync_ps[i];
            for (size_t direction = DIRECTION_TO_DEVICE; direction < DIRECTION_COUNT; direction++)
                sum.copies_ps += (double)MAX(row->copies[direction].time_ps, 0);
            sum.to_device_ps += (double)row->to_device_ps;
            sum.untraced_ps += (double)row->untraced_ps;
            sum.rows++;
        }
    }

    double rows = fmax(sum.rows, 1);

    for (size_t part = 0; part < STEP_PARTS; part++) {
        sum.whole_ps += sum.parts_ps[part] /= rows;
        sum.after_sync_ps[part] /= rows;
    }
    sum.to_device_ps /= rows;
    sum.copies_ps /= rows;
    sum.untraced_ps /= rows;
    return sum;
}

double finder_take(struct finder *in, enum step_part part, double wanted_ps)
{
    double taken_ps = CLAMP(wanted_ps, 0, in->left.parts_ps[part]);

    in->left.parts_ps[part] -= taken_ps;
    return taken_ps;
}

bool finder_matters(const struct finder *in, double time_ps)
{
    /* One long compilation must not hide all else. */
    double usual_ps =
        in->steps->kind_count ? fmin(in->left.whole_ps, (double)in->steps->kinds->median_ps) : in->left.whole_ps;

    return time_ps > 0 && time_ps >= SMALLEST_SHARE * usual_ps;
}

bool finder_wait_matters(const struct finder *in, double time_ps)
{
    return finder_matters(in, time_ps) && time_ps >= SHORTEST_WAIT_PS;
}

struct finding *finder_add(struct finder *in, const char *kind, double time_ps, const char *pane, const char *message)
{
    vec_push(&in->found,
             (struct finding){kind, message, arena_printf(in->request->arena, "--pane %s", pane), 0,
                              round_capped(time_ps), ratio(time_ps, in->left.whole_ps), pane, .step = UNKNOWN});
    return vec_last(&in->found);
}
