#include "report/write.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

enum { WIDEST_TEXT = 72, MEASURED_ROWS = 10000 };

static void write_number(FILE *out, const struct column *column, struct cell cell)
{
    if (column->unit == UNIT_BOOL)
        fputs(cell.integer ? "true" : "false", out);
    else if (column->unit < UNIT_INDEX)
        fprintf(out, "%.15g", cell.real);
    else
        fprintf(out, "%" PRId64, cell.integer);
}

void write_json_text(FILE *out, const char *text)
{
    putc_unlocked('"', out);
    while (*text) {
        const char *start = text;
        int32_t code = text_decode(&text);

        if (text_is_control(code)) {
            fprintf(out, "\\u%04x", code == TEXT_INVALID ? 0xfffdU : (unsigned)code);
            continue;
        }
        if (code == '"' || code == '\\')
            putc_unlocked('\\', out);
        while (start < text)
            putc_unlocked(*start++, out);
    }
    putc_unlocked('"', out);
}

static void write_json_row(FILE *out, const struct table *table, const void *row)
{
    for (const struct column *column = table->columns; column < table->columns + table->column_count; column++) {
        struct cell cell = column_cell(column, row);

        fputs(column == table->columns ? "{\"" : ", \"", out);
        fputs(column->key, out);
        fputs("\": ", out);
        if (!cell.known)
            fputs("null", out);
        else if (column->unit == UNIT_TEXT)
            write_json_text(out, cell.text);
        else
            write_number(out, column, cell);
    }
    fputs("}", out);
}

/* A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
static void write_csv_text(FILE *out, const char *text)
{
    bool quoted = strpbrk(text, ",;\"");
    char first = text[strspn(text, " ")];

    fputs(quoted ? "\"" : "", out);
    fputs(first && strchr("=+-@", first) ? "'" : "", out);
    while (*text) {
        const char *start = text;
        int32_t code = text_decode(&text);

        if (text_is_control(code)) {
            char character[8] = "";

            text_print(out, memcpy(character, start, (size_t)(text - start)));
            continue;
        }
        if (code == '"')
            putc_unlocked('"', out);
        while (start < text)
            putc_unlocked(*start++, out);
    }
    fputs(quoted ? "\"" : "", out);
}

/* A NULL row is the header. */
static void write_csv_row(FILE *out, const struct table *table, const void *row)
{
    for (const struct column *column = table->columns; column < table->columns + table->column_count; column++) {
        struct cell cell = row ? column_cell(column, row) : (struct cell){true, .text = column->key};

        fputs(column == table->columns ? "" : ",", out);
        if (cell.known && (!row || column->unit == UNIT_TEXT))
            write_csv_text(out, cell.text);
        else if (cell.known)
            write_number(out, column, cell);
    }
    fputs("\n", out);
}

static int indent_of(const struct table *table, const struct column *column, size_t index)
{
    return column->showing == SHOW_NAME ? 2 * (int)table_depth(table, index) : 0;
}

static size_t row_at(const struct output *output, size_t place)
{
    return output->order ? output->order[place] : place;
}

/* 0 for a column that text leaves out: one for programs only, or one with nothing in it. */
static int *measure_columns(const struct table *table, const struct output *output, size_t count)
{
    int *widths = xcalloc(table->column_count, sizeof *widths);
    size_t stride = count / MEASURED_ROWS + 1;
    struct row_buffer buffer;
    struct formatted text;

    for (size_t place = 0; place < count; place += stride) {
        const void *row = table_row(table, row_at(output, place), &buffer);
        struct arena scratch = {0};

        for (size_t i = 0; i < table->column_count; i++) {
            const struct column *column = &table->columns[i];
            struct cell cell = column_cell(column, row);
            int width = indent_of(table, column, row_at(output, place)) +
                        text_width(cell_shown(table, column, row, &text, &scratch));

            if (column->showing != SHOW_NEVER && (cell.known || column->showing <= SHOW_ALWAYS || stride > 1))
                widths[i] = MAX(MAX(widths[i], MIN(width, WIDEST_TEXT)), MAX((int)strlen(column->title), 1));
        }
        arena_free(&scratch);
    }
    return widths;
}

/* Only kernels' names are shortened. Other long text pushes the rest of its line to the right. A NULL row is the
 * header. */
static void write_text_row(FILE *out, const struct table *table, const int *widths, const void *row, size_t index)
{
    struct formatted buffer;
    struct arena scratch = {0};
    int owed = 0;

    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];

        if (!widths[i])
            continue;
        const char *text = row ? cell_shown(table, column, row, &buffer, &scratch) : column->title;
        int indent = row ? indent_of(table, column, index) : 0, slack = MAX(widths[i] - indent - text_width(text), 0);
        owed += indent + (column->unit == UNIT_TEXT ? 0 : slack);
        if (*text) {
            for (; owed; owed--)
                putc_unlocked(' ', out);
            text_print(out, text);
        }
        owed += 2 + (column->unit == UNIT_TEXT ? slack : 0);
    }
    arena_free(&scratch);
    fputs("\n", out);
}

void table_write(const struct table *table, const struct output *output, FILE *out)
{
    size_t count = MIN(table->row_count, output->limit);
    int *widths = output->format == OUTPUT_TEXT ? measure_columns(table, output, count) : NULL;
    struct row_buffer buffer;

    if (widths && count && table->headline) {
        text_print(out, table->headline);
        fputs("\n\n", out);
    }
    if (widths && count)
        write_text_row(out, table, widths, NULL, 0);
    if (output->format == OUTPUT_CSV)
        write_csv_row(out, table, NULL);
    for (size_t place = 0; place < count && !ferror(out); place++) {
        const void *row = table_row(table, row_at(output, place), &buffer);

        if (widths) {
            write_text_row(out, table, widths, row, row_at(output, place));
        } else if (output->format == OUTPUT_CSV) {
            write_csv_row(out, table, row);
        } else {
            fputs(place ? ",\n" : "[\n", out);
            write_json_row(out, table, row);
        }
    }
    if (output->format == OUTPUT_JSON)
        fputs(count ? "\n]\n" : "[]\n", out);
    free(widths);
}
