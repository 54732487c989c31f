#include "ui/widgets/class_bar.h"

#include "base/text.h"
#include "base/units.h"

int class_colour(enum op_class op_class)
{
    return (int)(op_class + EVENT_COLOURS - CLASS_MATMUL) % EVENT_COLOURS;
}

/* A stub of a name says nothing, so a part has its name whole or not at all. */
static void draw_part(const struct figure *figure, struct pen pen)
{
    int style = STYLE_EVENT + class_colour(figure->op_class);

    pen_text(&pen, style, glyph("▏", "|"));
    if (text_width(figure->label) <= pen.end - pen.x) {
        pen_text(&pen, style, figure->label);
        if (figure->remark && text_width(figure->remark) < pen.end - pen.x)
            pen_printf(&pen, style, " %s", figure->remark);
    }
    pen_fill(&pen, style, draw_has_colour() ? " " : "_");
}

static void draw_bar(const struct figure *classes, size_t count, struct pen pen)
{
    double so_far = 0;

    for (int start = pen.x, width = pen.end - pen.x; count--; classes++) {
        so_far += classes->amount;
        pen.end = start + (int)lround(fmin(so_far, 1) * width);
        draw_part(classes, pen);
        pen.x = pen.end;
    }
}

void class_bar_draw(const struct figure *classes, size_t count, struct rect area)
{
    struct pen pen = pen_in(area, area.height - 1);

    if (area.height > 1)
        draw_bar(classes, count, pen_in(area, 0));
    for (const struct figure *figure = classes; figure < classes + count; figure++) {
        struct formatted share = format_share(figure->amount);

        if (text_width(figure->label) + text_width(share.text) + 1 > pen.end - pen.x)
            return;
        pen_printf(&pen, STYLE_EVENT_INK + class_colour(figure->op_class), "%s ", figure->label);
        pen_text(&pen, STYLE_PLAIN, share.text);
        pen.x += 2;
    }
}
