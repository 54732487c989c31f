#include "ui/app/op_card.h"

#include "base/builder.h"
#include "model/tiling.h"
#include "names/classes.h"
#include "names/scopes.h"
#include "ui/app/app.h"

/* Ops of several precisions share the peak at which their FLOPs would take as long as at their own peaks. */
static double flops_peak(const struct usage *usage, const struct peaks *peaks)
{
    return usage->compute_ps > 0 ? usage->cost.scaled_flops / usage->compute_ps * 1e12 : peaks->flops;
}

/* "1.30 TFLOP / 1.92 ms = 679 TFLOP/s of 918 TFLOP/s" */
static const char *working(const struct usage *usage, const struct peaks *peaks, bool compute, struct arena *arena)
{
    double amount = compute ? usage->cost.scaled_flops : cost_traffic(&usage->cost, MEMORY_HBM);
    double time_ps = compute ? usage->nominal_ps : usage->traffic_ps;
    const char *rate_unit = compute ? "FLOP/s" : "B/s";
    const char *against =
        arena_printf(arena, " of %s", format_decimal(compute ? flops_peak(usage, peaks) : peaks->hbm, rate_unit).text);

    if (time_ps <= usage->empty_ps)
        return usage->doubt ? usage->doubt : "its estimate has no bytes";
    if (time_ps - usage->empty_ps < LEAST_COVER * usage->work_ps)
        return arena_printf(arena, "known for only %s of its time",
                            format_share((time_ps - usage->empty_ps) / usage->work_ps).text);
    if (isnan(compute ? usage_flops(usage) : usage_hbm(usage)))
        against = compute ? "; no --peak-flops" : "; no --peak-bandwidth";
    return arena_printf(arena, "%s / %s = %s%s", format_decimal(amount, compute ? "FLOP" : "B").text,
                        format_time(round_capped(time_ps)).text,
                        format_decimal(ratio(amount, time_ps) * 1e12, rate_unit).text, against);
}

static bool has_cost(const struct usage *usage)
{
    return usage->cost.basis != COST_UNKNOWN && usage->elapsed_ps > 0;
}

void op_draw_working(struct rect area, const struct usage *usage, const struct peaks *peaks)
{
    struct arena scratch = {0};
    double ideal_ps;
    const char *bound = usage_bound(usage, &ideal_ps);

    for (int line = 0; line < OP_WORKING_LINES; line++) {
        struct pen pen = pen_in(area, line);
        double share = line ? usage_hbm(usage) : usage_flops(usage);

        pen_text(&pen, STYLE_DIM, line ? " HBM   " : " FLOPS ");
        if (!has_cost(usage)) {
            pen_text(&pen, STYLE_DIM, line ? "unknown" : "unknown: neither the profile nor its shapes give a cost");
            continue;
        }
        pen_bar(&pen, line ? STYLE_ORANGE : STYLE_GREEN, area.width >= 110 ? 16 : area.width >= 90 ? 8 : 3, share);
        pen_field(&pen, share > 1.0005 ? STYLE_WARNING : STYLE_STRONG, -6, format_share(share).text);
        pen_printf(&pen, STYLE_PLAIN, " %s", working(usage, peaks, !line, &scratch));
        pen.end = MIN(pen.end, area.x + 100);
        const char *verdict = line ? arena_printf(&scratch, "ideal %s", format_time(round_capped(ideal_ps)).text)
                                   : arena_printf(&scratch, "%s bound", bound ? bound : "");
        verdict = bound && !line && text_width(verdict) >= pen.end - pen.x ? bound : verdict;
        if (bound && text_width(verdict) < pen.end - pen.x)
            pen_right(&pen, STYLE_ACCENT, verdict);
    }
    arena_free(&scratch);
}

void op_describe_working(struct card *card, const struct usage *usage, const struct peaks *peaks)
{
    double ideal_ps;
    const char *bound = usage_bound(usage, &ideal_ps);

    if (!has_cost(usage))
        return;
    card_printf(card, "FLOPS", "%s: %s", format_share(usage_flops(usage)).text,
                working(usage, peaks, true, &card->arena));
    card_printf(card, "HBM", "%s: %s", format_share(usage_hbm(usage)).text, working(usage, peaks, false, &card->arena));
    card_add(card, "bound by", bound);
    card_add(card, "ideal time", bound ? format_time(round_capped(ideal_ps)).text : NULL);
    card_add(card, "cost from",
             usage->cost.basis == COST_COMPUTED  ? "its shapes"
             : usage->cost.basis == COST_PROFILE ? "the profile"
                                                 : NULL);
    card_add(card, "vendor's figures", peaks->reference);
}

static void describe_peaks(struct card *card, const struct usage *usage, const struct peaks *peaks)
{
    bool mixed = fabs(flops_peak(usage, peaks) / peaks->flops - 1) > 0.001;

    if (peaks->flops_origin)
        card_printf(card, "peak", "%s, %s%s", mixed ? "each op's precision" : peaks->precision, peaks->flops_origin,
                    usage->cost.scaled_flops != usage->cost.flops ? "; FLOPs are scaled to it" : "");
    if (peaks->hbm_origin && !(peaks->flops_origin && equals(peaks->hbm_origin, peaks->flops_origin)))
        card_add(card, "bandwidth", peaks->hbm_origin);
}

void op_describe_basis(struct card *card, const struct usage *usage, const struct peaks *peaks, const struct op *op)
{
    static const char *const names[MEMORY_COUNT][ACCESS_COUNT] = {
        {0}, {"CMEM read", "CMEM write"}, {"VMEM read", "VMEM write"}};

    if (!has_cost(usage))
        return;
    card_add(card, "over 100%:", usage_excess_cause(usage, op));
    card_add(card, "estimate:",
             usage->cost.basis == COST_ESTIMATE ? "a kernel's own figure, or a bound, is in the cost" : NULL);
    if (usage->elapsed_ps > 1.05 * (usage->work_ps + usage->empty_ps))
        card_printf(card, "rates include", "%s until other threads ended its work",
                    format_time(round_capped(usage->elapsed_ps - usage->work_ps - usage->empty_ps)).text);
    describe_peaks(card, usage, peaks);
    for (enum memory memory = MEMORY_CMEM; memory < MEMORY_COUNT; memory++)
        for (enum access access = 0; access < ACCESS_COUNT; access++)
            if (usage->cost.traffic[memory][access] > 0)
                card_printf(card, names[memory][access], "%s, %s of its peak",
                            format_decimal(usage->cost.traffic[memory][access], "B").text,
                            format_share(usage_on_chip(usage, memory, access)).text);
}

static void describe_matmul(struct card *card, struct matmul_sizes is)
{
    if (is.batch > 1)
        card_printf(card, "matmul", "%u of M %u, N %u, K %u", is.batch, is.m, is.n, is.k);
    else if (is.batch)
        card_printf(card, "matmul", "M %u, N %u, K %u", is.m, is.n, is.k);
}

void op_describe(struct card *card, const struct op *op, bool whole)
{
    struct slice provenance = framework_op_parse(op->provenance).name;
    struct tiled_size size = tiled_size(op->shape);

    /* An operator's name begins with its category. */
    card_add(card, "category", op_is_operator(op) && starts_with(op->name, op->category) ? NULL : op->category);
    describe_matmul(card, op->cost.matmul);
    if (size.padded_bytes > size.bytes)
        card_printf(card, "padding", "%s, %s of its result",
                    format_bytes(round_capped(size.padded_bytes - size.bytes)).text,
                    format_share(1 - size.bytes / size.padded_bytes).text);
    card_add(card, "source", whole ? op->source : base_name(op->source));
    card_printf(card, "from", "%.*s", (int)provenance.length, provenance.start);
    card_add(card, "shape", op->shape);
    card_add(card, "class", op->op_class && (whole || op_is_operator(op)) ? class_names[op->op_class] : NULL);
    card_add(card, "program", op->program);
    card_add(card, "HLO", whole ? op->expression : NULL);
    card_add_stack(card, "stack", op->stack);
}

static const void *compute_spread(struct request *request, const void *input, size_t size, struct error *err)
{
    struct op_spread *spread = arena_new(request->arena, struct op_spread, 1);

    *spread = op_spread_compute(request, *(const struct op_key *)input);
    return spread;
}

const struct op_spread *op_spread_of(struct app *app, struct slot *slot, const struct op *op)
{
    struct query query = query_for_scope(&app->query);

    if (!op) {
        slot_clear(slot);
        return NULL;
    }
    struct op_key key = op_key_of(op);
    slot->is_quiet = true;
    const struct op_spread *spread = slot_get(app, slot, (struct recipe){compute_spread, &query, &key, sizeof key});
    return slot_is_current(slot) ? spread : NULL;
}

void op_await_spread(struct card *card)
{
    const int time_width = (int)strlen("123 ms");

    card_printf(card, "spread", "%*s", time_width + 1 + SPREAD_BINS + 1 + time_width, "");
    card_printf(card, "median", "%*s", time_width, "");
}

void op_describe_spread(struct card *card, const struct op_spread *spread)
{
    struct builder bars = {0};
    int64_t fullest = 1;

    if (!spread || spread->runs < 2 || spread->min_ps == spread->max_ps)
        return;
    for (size_t i = 0; i < SPREAD_BINS; i++)
        fullest = MAX(fullest, spread->bins[i]);
    int64_t apart_ps = (spread->max_ps - spread->min_ps) / 2;
    /* Rounded up, so that a single slow run shows. */
    for (size_t i = 0; i < SPREAD_BINS; i++)
        builder_add(&bars, glyph_rising((int)((7 * spread->bins[i] + fullest - 1) / fullest)));
    card_printf(card, "spread", "%s %s %s", format_moment(spread->min_ps, MIN(spread->min_ps / 100, apart_ps)).text,
                builder_finish(&bars, &card->arena),
                format_moment(spread->max_ps, MIN(spread->max_ps / 100, apart_ps)).text);
    card_add(card, "median", format_time(spread->median_ps).text);
}
