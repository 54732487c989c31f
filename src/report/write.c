#include "report/write.h"

#include <inttypes.h>

#include "base/text.h"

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

static void write_csv(const struct table *table, const struct output *output, FILE *out)
{
    struct row_buffer buffer;

    write_csv_row(out, table, NULL);
    for (size_t place = 0; place < output_row_count(output, table) && !ferror(out); place++)
        write_csv_row(out, table, table_row(table, output_row_at(output, place), &buffer));
}

static void write_json(const struct table *table, const struct output *output, FILE *out)
{
    size_t count = output_row_count(output, table);
    struct row_buffer buffer;

    for (size_t place = 0; place < count && !ferror(out); place++) {
        fputs(place ? ",\n" : "[\n", out);
        write_json_row(out, table, table_row(table, output_row_at(output, place), &buffer));
    }
    fputs(count ? "\n]\n" : "[]\n", out);
}

void table_write(const struct table *table, const struct output *output, FILE *out)
{
    static void (*const writers[])(const struct table *, const struct output *,
                                   FILE *) = {[OUTPUT_TEXT] = table_write_text,
                                              [OUTPUT_CSV] = write_csv,
                                              [OUTPUT_JSON] = write_json,
                                              [OUTPUT_MARKDOWN] = table_write_markdown};

    writers[output->format](table, output, out);
}
