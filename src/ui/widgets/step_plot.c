#include "ui/widgets/step_plot.h"

#include <inttypes.h>

#include "base/units.h"

enum { AXIS_WIDTH = 9, WIDEST_STEP = 6, PLAIN_OUTLIER = 2 };

static const char *part_glyph(size_t part, int eighths)
{
    static const char *const letters[STEP_PARTS] = {"#", "=", "t", "i", "C", "L", "h", "."};

    return draw_has_colour() && !text_is_ascii() ? glyph_rising(eighths) : letters[part];
}

static double sum_of(const int64_t parts_ps[STEP_PARTS])
{
    double sum = 0;

    for (size_t part = 0; part < STEP_PARTS; part++)
        sum += (double)parts_ps[part];
    return sum;
}

/* The part that covers most of a stretch of the stack. */
static size_t part_between(const int64_t parts_ps[STEP_PARTS], double from, double until)
{
    double below = 0, most = 0;
    size_t found = STEP_OTHER;

    for (size_t part = 0; part < STEP_PARTS; below += (double)parts_ps[part++]) {
        double covered = fmin(below + (double)parts_ps[part], until) - fmax(below, from);

        found = covered > most ? part : found;
        most = fmax(most, covered);
    }
    return found;
}

static void draw_bar(struct pen pen, const int64_t parts_ps[STEP_PARTS], size_t muted_part)
{
    int width = pen.end - pen.x;
    double cell_ps = sum_of(parts_ps) / MAX(width, 1);

    if (cell_ps <= 0)
        pen_text(&pen, STYLE_DIM, "unknown");
    for (int i = 0; i < width && cell_ps > 0; i++) {
        size_t part = part_between(parts_ps, i * cell_ps, (i + 1) * cell_ps);

        if (part == muted_part)
            draw_glyph(pen.y, pen.x + i, STYLE_DIM, glyph("░", "?"));
        else
            draw_glyph(pen.y, pen.x + i, STYLE_PART + (int)part, part_glyph(part, 7));
    }
}

void part_draw_name(struct pen *pen, size_t part)
{
    pen_text(pen, STYLE_PART + (int)part, draw_has_colour() ? glyph("■", part_glyph(part, 8)) : part_glyph(part, 8));
    pen_printf(pen, STYLE_DIM, " %s ", step_part_names[part]);
}

static void draw_legend(struct pen pen, const int64_t parts_ps[STEP_PARTS], size_t muted_part, const char *muted_name)
{
    int64_t left_ps[STEP_PARTS];

    memcpy(left_ps, parts_ps, sizeof left_ps);
    while (sum_of(left_ps) > 0) {
        size_t part = part_between(left_ps, 0, INFINITY);
        const char *name = part == muted_part ? muted_name : step_part_names[part];
        struct formatted share = format_share((double)parts_ps[part] / sum_of(parts_ps));

        if ((int)(strlen(name) + strlen(share.text)) + 3 > pen.end - pen.x || left_ps[part] <= 0)
            return;
        if (part == muted_part)
            pen_printf(&pen, STYLE_DIM, "%s %s ", glyph("░", "?"), name);
        else
            part_draw_name(&pen, part);
        pen_text(&pen, STYLE_PLAIN, share.text);
        pen.x += 2;
        left_ps[part] = 0;
    }
}

/* Compute is unknown whenever any part is, so its place stands for them all. */
void parts_draw(struct rect area, const int64_t parts_ps[STEP_PARTS], int64_t whole_ps)
{
    size_t muted_part = parts_ps[STEP_COMPUTE] == UNKNOWN ? STEP_COMPUTE : STEP_PARTS;
    int64_t known_ps[STEP_PARTS];

    for (size_t part = 0; part < STEP_PARTS; part++)
        known_ps[part] = parts_ps[part] == UNKNOWN ? 0 : parts_ps[part];
    if (muted_part == STEP_COMPUTE)
        known_ps[STEP_COMPUTE] = round_capped(fmax((double)whole_ps - sum_of(known_ps), 0));
    draw_bar(pen_in(area, 0), known_ps, muted_part);
    draw_legend(pen_in(area, 1), known_ps, muted_part,
                parts_ps[STEP_OTHER] == UNKNOWN ? "unknown" : "compute or collective");
}

/* Few steps get several columns each, the last of them a gap. */
static int columns_of_a_step(const struct step_table *steps, int width)
{
    return (int)CLAMP((size_t)MAX(width, 0) / MAX(steps->step_count, 1), 1, (size_t)MAX(width / 12, WIDEST_STEP));
}

struct column_steps {
    const struct run_step *first, *end, *longest;
};

static struct column_steps steps_in_column(const struct step_table *steps, int width, int column)
{
    size_t each = (size_t)columns_of_a_step(steps, width), at = (size_t)column, count = steps->step_count;
    size_t first = count > (size_t)width ? at * count / (size_t)width : at / each;
    size_t end = count > (size_t)width ? (at + 1) * count / (size_t)width : first + 1;
    struct column_steps found = {0};

    if (end > count || (each > 1 && at % each == each - 1))
        return found;
    found = (struct column_steps){steps->steps + first, steps->steps + end, steps->steps + first};
    for (const struct run_step *step = found.first; step < found.end; step++)
        found.longest = step->duration_ps > found.longest->duration_ps ? step : found.longest;
    return found;
}

const struct run_step *step_strip_at(const struct step_table *steps, int width, int column)
{
    return column >= 0 && column < width ? steps_in_column(steps, width, column).longest : NULL;
}

static double height_of(const struct step_plot *plot, const struct run_step *step)
{
    return (double)(plot->only_input ? step->parts_ps[STEP_INPUT] : step->duration_ps);
}

/* One long compilation must not flatten every other step, so the scale ends at twice the longest median. */
static double scale_of(const struct step_plot *plot)
{
    double highest = 1, usual = 0;

    for (size_t i = 0; i < plot->steps->step_count; i++)
        highest = fmax(highest, height_of(plot, &plot->steps->steps[i]));
    for (size_t i = 0; i < plot->steps->kind_count; i++)
        if (plot->steps->kinds[i].count > 2 || i == 0)
            usual = fmax(usual, (double)plot->steps->kinds[i].median_ps);
    return usual > 0 ? fmin(highest, PLAIN_OUTLIER * usual) : highest;
}

static bool holds(struct column_steps column, const struct run_step *step)
{
    return step && step >= column.first && step < column.end;
}

static void draw_stack(const struct step_plot *plot, const struct run_step *step, struct rect column, double scale)
{
    double height = height_of(plot, step), shown = fmin(height, scale), cell_ps = scale / column.height;
    /* A column that is cut short keeps the proportions of its parts. */
    double stretch = sum_of(step->parts_ps) / shown;

    for (int row = 0; row < column.height && row * cell_ps < shown; row++) {
        size_t part = plot->only_input
                          ? STEP_INPUT
                          : part_between(step->parts_ps, row * cell_ps * stretch, (row + 1) * cell_ps * stretch);
        int eighths = (int)CLAMP(lround(8 * fmin(shown / cell_ps - row, 1)), row ? 0 : 1, 8);
        bool is_cut = height > scale && row + 1 == column.height;

        if (eighths)
            draw_glyph(column.y + column.height - 1 - row, column.x, step->partial ? STYLE_DIM : STYLE_PART + (int)part,
                       is_cut          ? glyph("▲", "^")
                       : step->partial ? glyph("░", "?")
                                       : part_glyph(part, eighths));
    }
}

/* Under the steps, if each has room for its own. */
static void draw_numbers(const struct step_plot *plot, struct pen line, int width)
{
    int each = columns_of_a_step(plot->steps, width);
    char number[32];

    for (size_t i = 0; each >= WIDEST_STEP && i < plot->steps->step_count; i++) {
        const struct run_step *step = &plot->steps->steps[i];
        int length = snprintf(number, sizeof number, "%" PRId64, step->number);
        struct pen pen = {line.y, line.x + (int)i * each + (each - 1 - length) / 2, line.end};

        if (length + 2 < each)
            pen_text(&pen, step == plot->selected ? STYLE_STRONG : STYLE_DIM, number);
    }
}

void step_plot_draw(const struct step_plot *plot, struct rect area)
{
    struct pen marks = pen_in(take_bottom(&area, 1), 0), top = pen_in(area, 0), bottom = pen_in(area, area.height - 1);
    int width = area.width - AXIS_WIDTH - 1;
    double scale = scale_of(plot);

    if (area.height < 1 || width < 1)
        return;
    pen_field(&bottom, STYLE_DIM, -(AXIS_WIDTH - 1), "0");
    pen_field(&top, STYLE_DIM, -(AXIS_WIDTH - 1), format_time(round_capped(scale)).text);
    for (int column = 0; column < width; column++) {
        struct column_steps steps = steps_in_column(plot->steps, width, column);
        int x = area.x + AXIS_WIDTH + column;

        if (!steps.longest)
            continue;
        draw_stack(plot, holds(steps, plot->selected) ? plot->selected : steps.longest,
                   (struct rect){area.y, x, area.height, 1}, scale);
        if (holds(steps, plot->selected))
            draw_glyph(marks.y, x, STYLE_STRONG, glyph("━", "^"));
    }
    marks.x += AXIS_WIDTH;
    draw_numbers(plot, marks, width);
}

void step_strip_draw(const struct step_plot *plot, struct pen pen)
{
    double scale = scale_of(plot);

    for (int column = 0; column < pen.end - pen.x; column++) {
        struct column_steps steps = steps_in_column(plot->steps, pen.end - pen.x, column);

        if (!steps.longest)
            continue;

        bool is_in_view = steps.first->window.from_ps < plot->in_view.until_ps &&
                          steps.end[-1].window.until_ps > plot->in_view.from_ps;
        int eighths = (int)CLAMP(lround(7 * fmin(height_of(plot, steps.longest) / scale, 1)), 1, 7);
        int style = holds(steps, plot->selected) ? STYLE_SELECTED
                    : is_in_view                 ? STYLE_PART + (int)part_between(steps.longest->parts_ps, 0, INFINITY)
                                                 : STYLE_DIM;

        draw_glyph(pen.y, pen.x + column, style, steps.longest->partial ? glyph("░", "?") : glyph_rising(eighths));
    }
}
