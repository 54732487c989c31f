#include "analysis/findings/finder.h"

#include "base/builder.h"
#include "base/text.h"
#include "base/units.h"
#include "names/ops.h"
#include "names/scopes.h"
#include "names/short_names.h"

/* A shorter wait for the host may be the tracer's own cost, unless it is much of a short step. */
#define SHORTEST_WAIT_PS 2.5e8
#define SHORTEST_LARGE_WAIT_PS 1e8
#define LARGE_SHARE 0.2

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
            for (size_t i = 0; i < COUNT(row->short_gaps_ps); i++)
                sum.short_gaps_ps[STEP_LAUNCH + i] += (double)row->short_gaps_ps[i];
            sum.short_gaps += (double)row->short_gaps;
            sum.to_device_ps += (double)row->to_device_ps;
            sum.untraced_ps += (double)row->untraced_ps;
            sum.rows++;
        }
    }

    double rows = fmax(sum.rows, 1);

    for (size_t part = 0; part < STEP_PARTS; part++) {
        sum.whole_ps += sum.parts_ps[part] /= rows;
        sum.after_sync_ps[part] /= rows;
        sum.short_gaps_ps[part] /= rows;
    }
    sum.to_device_ps /= rows;
    sum.short_gaps /= rows;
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
    return finder_matters(in, time_ps) &&
           time_ps >= CLAMP(LARGE_SHARE * in->mean.whole_ps, SHORTEST_LARGE_WAIT_PS, SHORTEST_WAIT_PS);
}

struct finding *finder_add(struct finder *in, const char *kind, double time_ps, const char *pane, const char *message)
{
    vec_push(&in->found, (struct finding){kind, message, arena_printf(in->request->arena, "--pane %s", pane), 0,
                                          round_capped(time_ps), ratio(time_ps, in->left.whole_ps), pane,
                                          .step = UNKNOWN, .remedy = usual_remedy(kind)});
    return vec_last(&in->found);
}

const char *finder_share(const struct finder *in, double time_ps)
{
    static const char *const wholes[] = {"the ops' span", "a step", "all steps' time"};

    return arena_printf(in->request->arena, "%s of %s", format_share(ratio(time_ps, in->left.whole_ps)).text,
                        wholes[MIN(in->steps->kind_count, 2)]);
}

const char *name_in_sentence(struct slice name, struct arena *arena)
{
    size_t length = LONGEST_NAME;

    if (name.length <= LONGEST_NAME)
        return arena_text(arena, name.start, name.length);
    while (length > LONGEST_NAME / 2 && !strchr(" _/.:,<([", name.start[length]))
        length--;
    /* One long word is cut at the start of a character. */
    if (length == LONGEST_NAME / 2)
        for (length = LONGEST_NAME; length && (name.start[length] & 0xc0) == 0x80;)
            length--;
    return arena_printf(arena, "%.*s%s", (int)length, name.start, glyph("…", "..."));
}

const char *finder_op_name(const struct finder *in, const struct op *op)
{
    struct arena *arena = in->request->arena;
    const char *name = op_short_name(op->name, arena), *source = base_name(op->source);

    /* An operator's shapes and module are one key away. */
    if (strlen(name) > LONGEST_NAME && op_is_operator(op))
        name = op->category;
    name = name_in_sentence(slice_of(name), arena);
    return *source && !strstr(name, source) ? arena_printf(arena, "%s (%s)", name, source) : name;
}

void finder_point_at(const struct finder *in, struct finding *finding, const struct op_row *row)
{
    struct builder options = {0};

    builder_add(&options, "--pane ops --select");
    builder_add_word(&options, row->op.name);
    finding->evidence = builder_finish(&options, in->request->arena);
    finding->pane = "ops";
    finding->host = row->host;
    finding->op = &row->op;
}

double finder_op_scale(const struct finder *in, enum step_part part)
{
    double time_ps = 0;

    for (const struct op_row *row = in->ops->rows; row < in->ops->rows + in->ops->count; row++) {
        enum step_part own = op_part(&row->op);

        if (own == STEP_COLLECTIVE && row->host->stored.compute_has_collectives)
            own = STEP_COMPUTE;
        time_ps += own == part ? (double)row->self_ps : 0;
    }
    return time_ps > 0 ? in->mean.parts_ps[part] / time_ps : 0;
}
