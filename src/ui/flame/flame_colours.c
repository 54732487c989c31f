/* What the colour of a box says. Grey is always "mixed, unknown or unchanged". */
#include "names/classes.h"
#include "ui/flame/flame.h"
#include "ui/widgets/class_bar.h"

#define LEAST_UNSURE_CHANGE 0.05

enum {
    STYLE_LESS = STYLE_EVENT + 10,
    STYLE_MAYBE_LESS = STYLE_HEAT,
    STYLE_MAYBE_MORE = STYLE_HEAT + 2,
    STYLE_MORE = STYLE_HEAT + 4
};

static struct cell cell_at(const struct flame *flame, const char *key, size_t row)
{
    const struct column *column = table_column(flame->table, key);

    return column ? column_cell(column, table_row(flame->table, row, NULL)) : (struct cell){0};
}

/* Of the resource that is nearer its peak. */
static double utilization_at(const struct flame *flame, size_t row, const char **resource)
{
    struct cell flops = cell_at(flame, "flops_util", row), hbm = cell_at(flame, "hbm_util", row);
    bool is_flops = flops.known && (!hbm.known || flops.real >= hbm.real);

    *resource = is_flops ? "FLOPS" : "HBM";
    return is_flops ? flops.real : hbm.known ? hbm.real : NAN;
}

static int64_t amount_at(const struct flame *flame, const struct column *column, size_t row)
{
    return cell_extent(column_cell(column, table_row(flame->table, row, NULL)));
}

static int64_t change_at(const struct flame *flame, size_t row)
{
    return add_capped(amount_at(flame, flame->size, row), -amount_at(flame, flame->before, row));
}

static int style_of_change(const struct flame *flame, size_t row)
{
    struct cell verdict = cell_at(flame, "verdict", row);
    int64_t change = change_at(flame, row);
    bool is_unsure = verdict.known && equals(verdict.text, "unsure");
    double least = is_unsure ? LEAST_UNSURE_CHANGE * (double)amount_at(flame, flame->before, row) : 0;

    if (fabs((double)change) <= least || (verdict.known && equals(verdict.text, "same")))
        return STYLE_MUTED;
    return change > 0 ? (is_unsure ? STYLE_MAYBE_MORE : STYLE_MORE) : is_unsure ? STYLE_MAYBE_LESS : STYLE_LESS;
}

static int style_of_utilization(double share)
{
    return isnan(share) ? STYLE_MUTED
                        : STYLE_HEAT + HEAT_LEVELS - 1 - (int)CLAMP(share * HEAT_LEVELS, 0, HEAT_LEVELS - 1);
}

static bool has_class(uint8_t op_class)
{
    return op_class != CLASS_OTHER && op_class < CLASS_UNKNOWN;
}

static unsigned colourings_of(const struct flame *flame)
{
    unsigned colourings = 1U << COLOUR_BY_NAME | (flame->before ? 1U << COLOUR_BY_CHANGE : 0);
    const char *resource;

    for (size_t row = 0; flame->size->unit != UNIT_BYTES && row < flame->nodes.count; row++)
        colourings |= has_class(flame->nodes.items[row].op_class) ? 1U << COLOUR_BY_CLASS : 0;
    if (flame->nodes.count && !isnan(utilization_at(flame, 0, &resource)))
        colourings |= 1U << COLOUR_BY_UTILIZATION;
    return colourings;
}

/* Most frames of a stack call ops of every class, so those trees start with colours by name. */
void flame_settle_colouring(struct flame *flame)
{
    bool is_of_ops = table_column(flame->table, "flops_util");

    flame->colourings = colourings_of(flame);
    if (!(flame->colourings & 1U << flame->colouring))
        flame->colouring = is_of_ops && flame->colourings & 1U << COLOUR_BY_CLASS ? COLOUR_BY_CLASS : COLOUR_BY_NAME;
}

void flame_next_colouring(struct flame *flame)
{
    do
        flame->colouring = (flame->colouring + 1) % COLOURINGS;
    while (!(flame->colourings & 1U << flame->colouring));
}

int flame_style(const struct flame *flame, size_t row)
{
    uint8_t op_class = flame->nodes.items[row].op_class;
    const char *resource;

    switch (flame->colouring) {
    case COLOUR_BY_CHANGE:
        return style_of_change(flame, row);
    case COLOUR_BY_CLASS:
        return has_class(op_class) ? STYLE_EVENT + class_colour(op_class) : STYLE_MUTED;
    case COLOUR_BY_UTILIZATION:
        return style_of_utilization(utilization_at(flame, row, &resource));
    default:
        return STYLE_EVENT + (int)(hash_text(table_name(flame->table, row)) % EVENT_COLOURS);
    }
}

const char *flame_remark(const struct flame *flame, size_t row, struct arena *arena)
{
    struct formatted buffer;
    const char *resource;
    double utilization = utilization_at(flame, row, &resource);

    if (flame->colouring == COLOUR_BY_UTILIZATION)
        return isnan(utilization) ? "" : arena_printf(arena, "%s %s", resource, format_share(utilization).text);
    if (!flame->before)
        return arena_printf(arena, "%s", format_share(flame->nodes.items[row].width / flame->total_width).text);

    int64_t change = change_at(flame, row);

    return arena_printf(arena, "%s%s", change > 0 ? "+" : "",
                        cell_format(flame->size, (struct cell){true, .integer = change}, &buffer));
}

static void draw_key(struct pen *pen, int style, const char *label)
{
    if (text_width(label) + 3 > pen->end - pen->x)
        return;
    pen->x++;
    pen_printf(pen, style, " %s ", label);
}

/* In the order in which they first appear in the picture. */
static void draw_class_keys(const struct flame *flame, struct pen *pen)
{
    unsigned drawn = 0;

    for (const struct flame_box *box = flame->boxes.items; box < flame->boxes.items + flame->boxes.count; box++) {
        uint8_t op_class = flame->nodes.items[box->row].op_class;

        if (!box->more && has_class(op_class) && !(drawn & 1U << op_class)) {
            drawn |= 1U << op_class;
            draw_key(pen, flame_style(flame, box->row), class_names[op_class]);
        }
    }
    draw_key(pen, STYLE_MUTED, "mixed or other");
}

static void draw_keys(const struct flame *flame, struct pen *pen)
{
    if (flame->colouring == COLOUR_BY_CLASS) {
        draw_class_keys(flame, pen);
    } else if (flame->colouring == COLOUR_BY_UTILIZATION) {
        static const char *const fifths[HEAT_LEVELS] = {"0-20%", "20-40%", "40-60%", "60-80%", "80%+"};

        pen_text(pen, STYLE_DIM, " Of the nearer peak:");
        for (int i = 0; i < HEAT_LEVELS; i++)
            draw_key(pen, style_of_utilization((i + 0.5) / HEAT_LEVELS), fifths[i]);
        draw_key(pen, STYLE_MUTED, "unknown");
    } else if (flame->colouring == COLOUR_BY_CHANGE && flame->size->unit == UNIT_BYTES) {
        draw_key(pen, STYLE_MORE, "larger");
        draw_key(pen, STYLE_MUTED, "same");
        draw_key(pen, STYLE_LESS, "smaller");
    } else if (flame->colouring == COLOUR_BY_CHANGE) {
        draw_key(pen, STYLE_MORE, "slower");
        draw_key(pen, STYLE_MAYBE_MORE, "may be slower");
        draw_key(pen, STYLE_MUTED, "same");
        draw_key(pen, STYLE_MAYBE_LESS, "may be faster");
        draw_key(pen, STYLE_LESS, "faster");
    }
}

void flame_draw_legend(const struct flame *flame, struct pen pen)
{
    const char *width = flame->before                     ? "the larger of before and after"
                        : flame->size->unit == UNIT_BYTES ? "bytes"
                                                          : "time";

    if (flame->has_search && !flame->before)
        pen_printf(&pen, STYLE_MATCH_INK, " Matches hold %s.", format_share(flame->matched_share).text);
    else if (!flame->has_search && draw_has_colour())
        draw_keys(flame, &pen);
    if (text_width(width) + (int)strlen(" Width is .") <= pen.end - pen.x)
        pen_printf(&pen, STYLE_DIM, " Width is %s.", width);
}
