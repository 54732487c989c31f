#include "ui/widgets/strata_plot.h"

#include "base/units.h"

struct stratum_look {
    int style;
    const char *letter; /* for a terminal with no colours or no blocks */
};

/* clang-format off */
static const struct stratum_look role_looks[MOST_STRATA] = {
    [BUFFER_UNKNOWN]    = {STYLE_PART + 7,      "."},
    [BUFFER_PARAMETER]  = {STYLE_PART + 0,      "p"},
    [BUFFER_OPTIMIZER]  = {STYLE_PART + 1,      "m"},
    [BUFFER_CACHE]      = {STYLE_EVENT_INK + 4, "k"},
    [BUFFER_CONSTANT]   = {STYLE_EVENT_INK + 8, "c"},
    [BUFFER_INPUT]      = {STYLE_PART + 6,      "i"},
    [BUFFER_OUTPUT]     = {STYLE_EVENT_INK + 7, "r"},
    [BUFFER_GRADIENT]   = {STYLE_PART + 4,      "g"},
    [BUFFER_ACTIVATION] = {STYLE_PART + 5,      "a"},
    [BUFFER_TEMPORARY]  = {STYLE_PART + 2,      "t"},
    [STRATUM_PADDING]   = {STYLE_ORANGE,        "/"},
};

static const struct stratum_look source_looks[] = {
    {STYLE_PART + 7, "."}, {STYLE_PART + 0, "1"}, {STYLE_PART + 5, "2"}, {STYLE_PART + 1, "3"},
    {STYLE_PART + 2, "4"}, {STYLE_PART + 4, "5"}, {STYLE_PART + 6, "6"},
};
/* clang-format on */

/* With nothing to tell apart, a stratum is drawn solid, and has no letter. */
static struct stratum_look look_of(const struct strata *strata, size_t stratum)
{
    if (!strata || (!strata->is_by_role && !strata->names[1] && stratum == 0))
        return (struct stratum_look){STYLE_BLUE, NULL};
    return strata->is_by_role || stratum >= COUNT(source_looks) ? role_looks[stratum] : source_looks[stratum];
}

static bool uses_letters(void)
{
    return !draw_has_colour() || text_is_ascii();
}

int strata_eighths(const struct strata_plot *plot, int64_t bytes)
{
    if (bytes <= 0 || plot->top_bytes <= 0)
        return 0;
    return (int)fmax(fmin((double)bytes / (double)plot->top_bytes, 1) * plot->area.height * 8 + 0.5, 1);
}

/* A cell has one colour: that of the stratum with the most in it. */
static size_t stratum_in(const struct strata_levels *levels, double from_bytes, double until_bytes)
{
    double bottom = 0, most = 0;
    size_t best = 0;

    for (size_t i = 0; i < MOST_STRATA; i++) {
        double top = bottom + (double)levels->bytes[i], overlap = fmin(top, until_bytes) - fmax(bottom, from_bytes);

        best = overlap > most ? i : best;
        most = fmax(most, overlap);
        bottom = top;
    }
    return best;
}

void strata_draw_column(struct strata_plot *plot, int column, int64_t position, int64_t whole_bytes)
{
    struct strata_levels levels =
        plot->strata ? strata_at(plot->strata, position, whole_bytes) : (struct strata_levels){{whole_bytes}};
    double row_bytes = (double)plot->top_bytes / plot->area.height;
    int eighths = strata_eighths(plot, whole_bytes);

    for (size_t i = 0; i < MOST_STRATA; i++)
        plot->most.bytes[i] = MAX(plot->most.bytes[i], levels.bytes[i]);
    for (int row = 0; 8 * row < eighths; row++) {
        struct stratum_look look = look_of(plot->strata, stratum_in(&levels, row * row_bytes, (row + 1) * row_bytes));

        draw_glyph(plot->area.y + plot->area.height - 1 - row, plot->area.x + column, look.style,
                   look.letter && uses_letters() ? look.letter : glyph_rising(eighths - 8 * row));
    }
}

void strata_draw_cursor(const struct strata_plot *plot, int column, int64_t whole_bytes)
{
    for (int row = 0; row < plot->area.height; row++) {
        int eighths = strata_eighths(plot, whole_bytes) - 8 * row;

        draw_glyph(plot->area.y + plot->area.height - 1 - row, plot->area.x + column,
                   eighths > 0 ? STYLE_STRONG : STYLE_DIM,
                   eighths > 0 && draw_has_colour() ? glyph(glyph_rising(eighths), "|") : glyph("│", "|"));
    }
}

/* Powers of two, a few rows apart, each on the row that it falls in. */
void strata_draw_axis(const struct strata_plot *plot)
{
    struct rect area = {plot->area.y, plot->area.x - BYTES_AXIS_WIDTH, plot->area.height, BYTES_AXIS_WIDTH};
    int64_t top = plot->top_bytes, spacing = 1;

    while (spacing < INT64_MAX / 2 && (double)spacing * area.height < 2.0 * (double)top)
        spacing *= 2;
    for (int64_t bytes = 0; bytes <= top && top > 0 && bytes < INT64_MAX - spacing; bytes += spacing) {
        double height = fmin((double)bytes / (double)top * area.height, area.height - 0.01);
        const char *const ticks[] = {glyph("▁", "_"), glyph("─", "-"), glyph("▔", "-")};
        struct pen pen = pen_in(area, area.height - 1 - (int)height);

        pen_field(&pen, STYLE_DIM, -(BYTES_AXIS_WIDTH - 1), bytes ? format_bytes(bytes).text : "0");
        pen_text(&pen, STYLE_DIM, ticks[(int)(height * 3) % 3]);
    }
}

struct pen pen_beside(struct pen line, int from, int until)
{
    if (from - line.x > line.end - until)
        line.end = MAX(MIN(from - 1, line.end), line.x);
    else
        line.x = CLAMP(until + 2, line.x, line.end);
    return line;
}

void legend_add(struct legend *legend, int style, const char *mark, const char *name)
{
    for (struct pen *pen = legend->pens; pen < legend->pens + COUNT(legend->pens); pen++) {
        if (text_width(name) + 2 <= pen->end - pen->x) {
            pen_text(pen, style, mark);
            pen_printf(pen, STYLE_DIM, " %s", name);
            pen->x = MIN(pen->x + 2, pen->end);
            return;
        }
    }
}

void legend_add_strata(struct legend *legend, const struct strata_plot *plot)
{
    struct strata_levels left = plot->most;

    for (size_t drawn = 0; plot->strata && drawn < MOST_STRATA; drawn++) {
        size_t largest = 0;

        for (size_t i = 1; i < MOST_STRATA; i++)
            largest = left.bytes[i] > left.bytes[largest] ? i : largest;
        if (left.bytes[largest] <= plot->top_bytes / 100)
            return;

        struct stratum_look look = look_of(plot->strata, largest);
        const char *plain = look.letter ? look.letter : glyph("█", "#");

        legend_add(legend, look.style, uses_letters() ? plain : "■", plot->strata->names[largest]);
        left.bytes[largest] = 0;
    }
}
