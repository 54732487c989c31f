#include "analysis/findings/overview.h"

#include "analysis/device/host_activity.h"
#include "analysis/events/diagnostics.h"
#include "analysis/findings/findings_by_kind.h"
#include "analysis/links/links.h"
#include "analysis/memory/holdings.h"
#include "analysis/ops/op_table.h"
#include "analysis/ops/programs.h"
#include "analysis/steps/input.h"
#include "base/text.h"
#include "base/units.h"
#include "model/completeness.h"

#define NOTABLE_SKEW 0.02

enum { MOST_KINDS = 3 };

struct figure *figure_add(struct figures *out, const char *item, const char *key, const char *label, const char *value)
{
    vec_push(&out->all, (struct figure){item, key, label, arena_text(out->arena, value, strlen(value)), .amount = NAN});
    return vec_last(&out->all);
}

struct figure *figure_add_time(struct figures *out, const char *item, const char *key, const char *label, int64_t ps)
{
    figure_add(out, item, key, label, format_time(ps).text)->amount = ps == UNKNOWN ? NAN : (double)ps;
    return vec_last(&out->all);
}

struct figure *figure_add_share(struct figures *out, const char *item, const char *key, const char *label, double share)
{
    figure_add(out, item, key, label, isnan(share) ? "unknown" : format_share(share).text)->amount = share;
    return vec_last(&out->all);
}

void figures_lead_to(struct figures *out, size_t first, const char *pane)
{
    for (size_t i = first; i < out->all.count; i++)
        out->all.items[i].pane = pane;
}

enum preparation { PREPARE_ACTIVITY, PREPARE_STEPS, PREPARE_OPS, PREPARATIONS };

/* A request serves one thread, so the ops get one of their own. */
struct requests {
    struct request *for_steps, for_ops;
};

static void prepare(void *address, size_t what)
{
    struct requests *requests = address;
    const struct host *host = requests->for_ops.run->hosts.items[0];

    if (is_cancelled(requests->for_ops.progress))
        return;
    if (what == PREPARE_ACTIVITY) {
        /* Splitting a GPU's steps asks for its launches first, and for the activity last. */
        if (host->processes.items->kind == PROCESS_GPU)
            links_prepare(host, TAG_PRODUCER);
        host_activity(host);
    } else if (what == PREPARE_STEPS) {
        request_steps(requests->for_steps);
    } else {
        request_ops(&requests->for_ops);
        programs_in_scope(&requests->for_ops); /* decodes them, for the planned memory */
    }
}

void overview_prepare(struct request *request)
{
    struct requests requests = {.for_steps = request};
    struct arena arena = {0};
    struct error told_later;

    /* Many hosts keep the cores busy by themselves. */
    if (request->ops || request->run->hosts.count != 1 || !request->run->hosts.items[0]->tracks.count)
        return;
    if (request_open(&requests.for_ops, request->run, &request->query, &arena, request->progress, &told_later))
        parallel_for(PREPARATIONS, prepare, &requests);
    if (request_close(&requests.for_ops, &told_later))
        request->ops = requests.for_ops.ops;
    arena_merge(request->arena, &arena);
}

/* It is about memory, and so is among the cures of a run that has nothing else. */
static void describe_untimed(struct request *request, struct figures *out, const struct finding *finding)
{
    if (!run_is_of_memory(request->run))
        figure_add(out, "Findings", "finding_ps", "", finding->message)->pane = finding->pane;
}

static void describe_findings(struct request *request, struct figures *out)
{
    overview_prepare(request);

    struct findings findings = findings_by_kind(request);

    for (size_t i = 0; i < findings.count; i++) {
        if (findings.rows[i].recoverable_ps == UNKNOWN) {
            describe_untimed(request, out, &findings.rows[i]);
            continue;
        }

        struct figure *figure =
            figure_add(out, "Findings", "finding_ps",
                       arena_printf(out->arena, "%s%s%s", findings.rows[i].is_replayed ? "" : glyph("≤", "<"),
                                    format_time(findings.rows[i].recoverable_ps).text,
                                    request_steps(request)->step_count ? "/step" : ""),
                       findings.rows[i].message);

        figure->amount = (double)findings.rows[i].recoverable_ps;
        figure->finding = &findings.rows[i];
    }
    if (!findings.count && request_steps(request)->step_count)
        figure_add(out, "Findings", "findings", "", findings.note);
}

static void describe_main_kind(struct figures *out, const struct step_kind *kind)
{
    bool inferred = out->steps.rows->inferred;

    figure_add_time(out, "Step", "step_mean_ps", "mean", kind->mean_ps);
    if (kind->deviation_ps != UNKNOWN) {
        figure_add_time(out, "Step", "step_deviation_ps", glyph("±", "+-"), kind->deviation_ps);
        figure_add_time(out, "Step", "step_min_ps", "min", kind->min_ps);
        figure_add_time(out, "Step", "step_median_ps", "median", kind->median_ps);
        figure_add_time(out, "Step", "step_max_ps", "max", kind->max_ps);
    }
    figure_add(
        out, "Steps", "steps", "",
        arena_printf(out->arena, "%s %s %s%s%s", format_count(kind->count ? kind->count : kind->partial_count).text,
                     glyph("×", "x"), kind->name, inferred ? ", inferred" : "",
                     !kind->partial_count ? ""
                     : kind->count
                         ? arena_printf(out->arena, "; %s partial left out", format_count(kind->partial_count).text)
                         : ", all partial"))
        ->amount = (double)kind->count;
    /* The parts, classes and findings are of the average device, so they need its time to add up to. */
    if (kind->whole_ps > 0 && (double)kind->whole_ps < (1 - NOTABLE_SKEW) * (double)kind->mean_ps)
        figure_add_time(out, "Steps", "step_device_mean_ps", "on the average device", kind->whole_ps);
}

static void describe_other_kinds(struct figures *out)
{
    const struct step_kind *kind = out->steps.kinds;

    for (const struct step_kind *other = kind + 1; other < kind + MIN(out->steps.kind_count, MOST_KINDS); other++)
        figure_add(out, "Other steps", "other_step_mean_ps", "",
                   arena_printf(out->arena, "%s: %s %s %s", other->name,
                                format_count(other->count ? other->count : other->partial_count).text, glyph("×", "x"),
                                format_time(other->mean_ps).text))
            ->amount = (double)other->mean_ps;
    if (out->steps.kind_count > MOST_KINDS)
        figure_add(out, "Other steps", "more_kinds", "",
                   arena_printf(out->arena, "and %zu more", out->steps.kind_count - MOST_KINDS));
}

static void describe_steps(struct request *request, struct figures *out)
{
    out->steps = *request_steps(request);

    const struct step_kind *kind = out->steps.kinds;

    if (!out->steps.kind_count) {
        if (range_length(request->run->span))
            figure_add(out, "Steps", "steps", "", out->steps.note);
        return;
    }
    describe_main_kind(out, kind);
    if (!kind_is_served(kind))
        describe_other_kinds(out);
    for (size_t part = 0; part < STEP_PARTS; part++)
        figure_add_share(out, "Goes to", arena_printf(out->arena, "%s_share", step_part_names[part]),
                         step_part_names[part],
                         step_part_is_known(request->run, out->steps.rows->host, (enum step_part)part)
                             ? ratio((double)kind->parts_ps[part], (double)kind->whole_ps)
                             : NAN);
    figures_lead_to(out, 0, "steps");
    describe_serving(out);
    if (input_verdict(kind)) {
        size_t first = out->all.count;

        figure_add(out, "Input", "input_verdict", "", input_verdict(kind))->warns = strchr("hm", *input_verdict(kind));
        figure_add_time(out, "Input", "input_ps", kind->inferred_input_ps ? "inferred wait a step" : "wait a step",
                        input_wait_ps(kind));
        if (input_may_be_untraced(kind))
            figure_add_time(out, "Input", "untraced_ps", "untraced idle", kind->untraced_ps);
        figures_lead_to(out, first, "input");
    }
}

static void describe_warnings(struct request *request, struct figures *out)
{
    struct diagnostic_rows diagnostics = diagnostics_compute(request->run, out->arena);

    for (size_t i = 0; i < diagnostics.count; i++) {
        if (diagnostics.items[i].is.severity != SEVERITY_NOTE)
            figure_add(out, "Warning", "warning", "", diagnostics.items[i].is.message)->warns = true;
        else if (tells_of_other_files(&diagnostics.items[i].is))
            figure_add(out, "Note", "note", "", diagnostics.items[i].is.message);
    }
    figures_lead_to(out, 0, "diagnostics");
}

struct figures overview_section(struct request *request, enum section section)
{
    static void (*const describe[SECTION_COUNT])(struct request *, struct figures *) = {
        describe_failure, describe_steps,   describe_ops,     describe_findings,
        describe_memory,  describe_capture, describe_warnings};
    struct figures out = {.arena = request->arena};

    describe[section](request, &out);
    arena_adopt(out.arena, out.all.items);
    return out;
}
