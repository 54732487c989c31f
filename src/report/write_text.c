/* A table as aligned text: which columns fit in a line, and how wide each is. */
#include <stdlib.h>
#include <sys/ioctl.h>

#include "report/write.h"

enum { GAP = 2, PIPE_WIDTH = 200, WIDEST_TEXT = 72, LEAST_TEXT = 20, LEAST_NAME = 48, MEASURED_ROWS = 10000 };

struct text_field {
    const struct column *column;
    int natural, width; /* the width is 0 if it is left out */
    const char *first_text;
    bool varies, is_empty;
    bool runs_on; /* it comes last, and is never cut */
};

struct text_fields {
    struct text_field *items;
    size_t count;
    struct text_field **by_claim; /* in the order in which they get room */
};

const char *text_with_both_ends(const char *text, int cells, struct arena *arena)
{
    if (text_width(text) <= cells)
        return text;

    size_t head = text_prefix(text, cells / 2);
    int room = cells - cells / 2 - 1;
    const char *tail = text + text_prefix(text, text_width(text) - room);

    while (*tail && text_width(tail) > room)
        text_decode(&tail);
    return arena_printf(arena, "%.*s%s%s", (int)head, text, glyph("…", "~"), tail);
}

static int indent_of(const struct table *table, const struct text_field *field, size_t index)
{
    return field->column->showing == SHOW_NAME ? 2 * (int)MIN(table_depth(table, index), WIDEST_TEXT) : 0;
}

static struct text_field **order_by_claim(const struct table *table, struct text_fields fields)
{
    struct text_field **ordered = xcalloc(fields.count, sizeof(struct text_field *));
    size_t *order = xcalloc(table->column_count, sizeof *order), count = 0;

    table_order_columns(table, order);
    for (size_t place = 0; place < table->column_count; place++)
        for (struct text_field *field = fields.items; field < fields.items + fields.count; field++)
            if (field->column == &table->columns[order[place]])
                ordered[count++] = field;
    free(order);
    return ordered;
}

static struct text_fields list_fields(const struct table *table, const struct output *output)
{
    struct text_fields fields = {xcalloc(table->column_count, sizeof *fields.items), .count = 0};
    const struct column *last = table->form == FORM_ROWS ? NULL : table_name_column(table);
    size_t count = output_row_count(output, table);

    for (const struct column *column = table->columns; column < table->columns + table->column_count; column++)
        if (column != last && column->showing != SHOW_NEVER)
            fields.items[fields.count++] =
                (struct text_field){column, .is_empty = table_column_is_empty_in(table, column, output->order, count)};
    if (last)
        fields.items[fields.count++] = (struct text_field){last, .runs_on = true};
    fields.by_claim = order_by_claim(table, fields);
    return fields;
}

static void measure(struct text_fields fields, const struct table *table, const struct output *output)
{
    size_t count = output_row_count(output, table), stride = count / MEASURED_ROWS + 1;
    struct row_buffer buffer;
    struct formatted text;

    for (size_t place = 0; place < count; place += stride) {
        size_t index = output_row_at(output, place);
        const void *row = table_row(table, index, &buffer);
        struct arena scratch = {0};

        for (struct text_field *field = fields.items; field < fields.items + fields.count; field++) {
            const char *own = field->column->unit == UNIT_TEXT ? column_cell(field->column, row).text : "";
            int width = text_width(cell_shown(table, field->column, row, &text, &scratch));

            field->natural = MAX(field->natural, indent_of(table, field, index) + MIN(width, WIDEST_TEXT));
            field->first_text = field->first_text ? field->first_text : own;
            field->varies |= field->column->unit != UNIT_TEXT || count == 1 || !equals(own, field->first_text);
        }
        arena_free(&scratch);
    }
    for (struct text_field *field = fields.items; field < fields.items + fields.count; field++) {
        /* Of many rows, one that was not looked at may fill it. */
        bool is_useless = field->is_empty && field->column->showing > SHOW_ALWAYS && stride == 1;

        field->natural = is_useless ? 0 : MAX(field->natural, MAX(text_width(field->column->title), 1));
    }
}

/* The columns of a higher rank give way first. */
enum rank { RANK_KEPT, RANK_USUAL, RANK_IF_WIDE, RANK_CONSTANT, RANK_EMPTY };

static enum rank rank_of(const struct text_field *field)
{
    if (field->column->showing == SHOW_NAME)
        return RANK_KEPT;
    if (field->is_empty)
        return RANK_EMPTY;
    if (field->column->showing <= SHOW_IF_KNOWN)
        return RANK_KEPT;
    if (field->column->showing == SHOW_USUALLY)
        return field->varies ? RANK_USUAL : RANK_IF_WIDE;
    return field->varies ? RANK_IF_WIDE : RANK_CONSTANT;
}

static int least_width(const struct text_field *field, int line)
{
    int least = field->column->showing == SHOW_NAME ? CLAMP(line * 3 / 10, LEAST_TEXT, LEAST_NAME) : LEAST_TEXT;

    return field->column->unit == UNIT_TEXT ? MIN(field->natural, least) : field->natural;
}

static int admit(struct text_fields fields, enum rank rank, int line, int left)
{
    for (size_t i = 0; i < fields.count; i++) {
        struct text_field *field = fields.by_claim[i];
        int width = least_width(field, line);

        if (field->natural && rank_of(field) == rank && (rank == RANK_KEPT || width + GAP <= left)) {
            field->width = width;
            left -= width + GAP;
        }
    }
    return left;
}

/* Spare room goes to the name, and then evenly to other text. */
static int widen(struct text_fields fields, int left)
{
    for (int names_only = 1; names_only >= 0; names_only--) {
        for (int before = 0; left > 0 && left != before;) {
            before = left;
            for (struct text_field *field = fields.items; left > 0 && field < fields.items + fields.count; field++) {
                if (field->width && field->width < field->natural &&
                    (!names_only || field->column->showing == SHOW_NAME)) {
                    field->width++;
                    left--;
                }
            }
        }
    }
    return left;
}

static int line_width(FILE *out)
{
    struct winsize size;

    return ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : PIPE_WIDTH;
}

static void choose_widths(struct text_fields fields, int line)
{
    int left = line + GAP;

    for (enum rank rank = RANK_KEPT; rank < RANK_EMPTY; rank++)
        left = admit(fields, rank, line, left);
    left = widen(fields, left);
    /* An empty column gets only room that no other could have used. */
    for (const struct text_field *field = fields.items; field < fields.items + fields.count; field++)
        if (!field->width && field->natural && !field->is_empty)
            return;
    admit(fields, RANK_EMPTY, line, left);
}

/* A NULL row is the header. */
static void write_row(FILE *out, const struct table *table, struct text_fields fields, const void *row, size_t index)
{
    struct formatted buffer;
    struct arena scratch = {0};
    int owed = 0;

    for (const struct text_field *field = fields.items; field < fields.items + fields.count; field++) {
        if (!field->width)
            continue;

        bool is_text = field->column->unit == UNIT_TEXT;
        const char *text = row ? cell_shown(table, field->column, row, &buffer, &scratch) : field->column->title;
        int indent =
            row ? MIN(indent_of(table, field, index), field->width - MIN(text_width(text), LEAST_TEXT / 2)) : 0;

        if (is_text && !field->runs_on)
            text = text_with_both_ends(text, field->width - indent, &scratch);

        int slack = MAX(field->width - indent - text_width(text), 0);

        owed += indent + (is_text ? 0 : slack);
        if (*text) {
            for (; owed; owed--)
                putc_unlocked(' ', out);
            text_print(out, text);
        }
        owed += GAP + (is_text ? slack : 0);
    }
    arena_free(&scratch);
    fputs("\n", out);
}

void table_write_text(const struct table *table, const struct output *output, FILE *out)
{
    size_t count = output_row_count(output, table);
    struct row_buffer buffer;

    if (!count)
        return;

    struct text_fields fields = list_fields(table, output);

    measure(fields, table, output);
    choose_widths(fields, line_width(out));
    if (table->headline) {
        text_print(out, table->headline);
        fputs("\n\n", out);
    }
    write_row(out, table, fields, NULL, 0);
    for (size_t place = 0; place < count && !ferror(out); place++)
        write_row(out, table, fields, table_row(table, output_row_at(output, place), &buffer),
                  output_row_at(output, place));
    free(fields.items);
    free(fields.by_claim);
}
