#include "ui/widgets/vitals_strip.h"

enum { LABEL_CELLS = 6, FIGURE_CELLS = 10 };

enum vital shown_vital(const struct vitals *vitals, size_t place)
{
    bool has_only_plan = isnan(vitals->of[VITAL_PEAK_BYTES]) && !isnan(vitals->of[VITAL_PLAN_BYTES]);

    return place == VITAL_PEAK_BYTES && has_only_plan ? VITAL_PLAN_BYTES : (enum vital)place;
}

const char *vital_label(enum vital vital)
{
    static const char *const labels[VITALS] = {"step", "idle", "peak", "plan"};

    return labels[vital];
}

struct formatted vital_text(const struct vitals *vitals, enum vital vital)
{
    double amount = vitals->of[vital];
    int64_t whole = isnan(amount) ? UNKNOWN : (int64_t)fmin(amount, (double)TIME_LIMIT);

    return vital == VITAL_IDLE_SHARE ? format_share(amount)
           : vital == VITAL_STEP_PS  ? format_time(whole)
                                     : format_bytes(whole);
}

static void draw_cells(struct pen *pen, const struct vitals *captures, size_t count, size_t current, enum vital vital)
{
    double top = vital == VITAL_IDLE_SHARE;

    for (size_t i = 0; i < count; i++)
        top = fmax(top, captures[i].of[vital]);
    for (size_t i = 0; i < count; i++) {
        double amount = captures[i].of[vital];

        pen_text(pen, i == current ? STYLE_ORANGE : STYLE_BLUE,
                 isnan(amount) ? "?" : glyph_rising(amount > 0 ? (int)fmax(1, round(8 * amount / top)) : 1));
    }
}

void vitals_strip_draw(struct pen pen, const struct vitals *captures, size_t count, size_t current)
{
    int width = (pen.end - pen.x) / SHOWN_VITALS;
    size_t cells = MIN(count, (size_t)MAX(width - LABEL_CELLS - FIGURE_CELLS, 0));
    size_t first = MIN(count - cells, current);

    for (size_t place = 0; place < SHOWN_VITALS; place++, pen.x += width) {
        enum vital vital = shown_vital(&captures[current], place);
        struct pen part = {pen.y, pen.x, pen.x + width};

        pen_printf(&part, STYLE_DIM, " %s ", vital_label(vital));
        pen_field(&part, STYLE_STRONG, FIGURE_CELLS - 1, vital_text(&captures[current], vital).text);
        draw_cells(&part, captures + first, cells, current - first, vital);
    }
}
