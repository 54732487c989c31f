/* A table for a pull request: a headline, the columns that matter, and sentences as a list. */
#include <stdlib.h>

#include "analysis/findings/overview.h"
#include "names/classes.h"
#include "report/markdown.h"
#include "report/write.h"

enum { WIDEST_NAME = 96, DEEPEST_INDENT = 16, LARGEST_CHANGES = 10, OPS_IN_OVERVIEW = 5 };

struct page {
    FILE *out;
    const struct table *table;
    const struct output *output;
    VEC(const struct column *) columns;
    size_t roots_written;
    bool has_block;
};

static void start_block(struct page *page)
{
    fputs(page->has_block ? "\n" : "", page->out);
    page->has_block = true;
}

static void write_paragraph(struct page *page, const char *opening, const char *text)
{
    start_block(page);
    fputs(opening, page->out);
    markdown_prose(page->out, text, false);
    fputs("\n", page->out);
}

static void choose_columns(struct page *page)
{
    const struct table *table = page->table;

    for (const struct column *column = table->columns; column < table->columns + table->column_count; column++)
        if ((column->showing <= SHOW_USUALLY || column_tells_change(column)) &&
            !table_column_is_empty_in(table, column, page->output->order, output_row_count(page->output, table)))
            vec_push(&page->columns, column);
}

static void write_cell(struct page *page, const struct column *column, const void *row, bool in_table)
{
    struct formatted buffer;
    struct arena scratch = {0};
    const char *text = cell_shown(page->table, column, row, &buffer, &scratch);

    if (column->unit != UNIT_TEXT) {
        fputs(text, page->out);
    } else if (column->showing != SHOW_NAME) {
        markdown_prose(page->out, in_table ? text_with_both_ends(text, WIDEST_NAME, &scratch) : text, in_table);
    } else {
        markdown_code(page->out,
                      page->table->form == FORM_LINES ? text : text_with_both_ends(text, WIDEST_NAME, &scratch), true);
    }
    arena_free(&scratch);
}

static void write_header(struct page *page)
{
    start_block(page);
    for (size_t i = 0; i < page->columns.count; i++)
        fprintf(page->out, "| %s ", page->columns.items[i]->title);
    fputs("|\n", page->out);
    for (size_t i = 0; i < page->columns.count; i++)
        fputs(page->columns.items[i]->unit == UNIT_TEXT ? "|---" : "|--:", page->out);
    fputs("|\n", page->out);
}

static void write_row(struct page *page, size_t index)
{
    struct row_buffer buffer;
    const void *row = table_row(page->table, index, &buffer);

    for (size_t i = 0; i < page->columns.count; i++) {
        const struct column *column = page->columns.items[i];

        fputs("| ", page->out);
        for (int64_t depth = column->showing == SHOW_NAME ? MIN(table_depth(page->table, index), DEEPEST_INDENT) : 0;
             depth > 0; depth--)
            fputs("&emsp;", page->out);
        write_cell(page, column, row, true);
        fputs(" ", page->out);
    }
    fputs("|\n", page->out);
    page->roots_written += !table_depth(page->table, index);
}

/* A diff has a row for every op. A reviewer wants the first few at the top, and under each if it starts unfolded. */
static size_t write_largest_changes(struct page *page)
{
    size_t written = 0, tops = 0, children = 0;
    bool is_open = false;

    for (size_t place = 0; place < page->table->row_count; place++) {
        size_t index = output_row_at(page->output, place);
        const struct tree_row *node = table_row(page->table, index, NULL);

        if (node->depth == 0) {
            is_open = !node->starts_folded;
            children = 0;
            if (++tops > LARGEST_CHANGES)
                break;
        } else if (!is_open || node->depth > 1 || ++children > LARGEST_CHANGES) {
            continue;
        }
        write_row(page, index);
        written++;
    }
    return written;
}

/* Of a tree with several; a single root says nothing of how much is shown. */
static size_t root_count(const struct table *table)
{
    size_t count = 0;

    for (size_t row = 0; table->is_tree && row < table->row_count; row++)
        count += !table_depth(table, row);
    return count > 1 ? count : SIZE_MAX;
}

static void write_rows(struct page *page)
{
    size_t count = output_row_count(page->output, page->table);

    write_header(page);
    if (page->table->before_key && page->output->limit == SIZE_MAX)
        count = write_largest_changes(page);
    else
        for (size_t place = 0; place < count && !ferror(page->out); place++)
            write_row(page, output_row_at(page->output, place));
    if (count < page->table->row_count && page->roots_written == root_count(page->table))
        fputs("\nSmaller parts of these rows are left out.\n", page->out);
    else if (count < page->table->row_count)
        fprintf(page->out, "\n%s of %s rows.\n", format_count((int64_t)count).text,
                format_count((int64_t)page->table->row_count).text);
}

static void write_sentences(struct page *page)
{
    struct row_buffer buffer;

    start_block(page);
    for (size_t place = 0; place < output_row_count(page->output, page->table); place++) {
        size_t index = output_row_at(page->output, place);
        const void *row = table_row(page->table, index, &buffer);
        const char *separator = "\n  - ";

        fputs("- ", page->out);
        markdown_prose(page->out, table_name(page->table, index), false);
        for (size_t i = 0; i < page->columns.count; i++) {
            const struct column *column = page->columns.items[i];

            if (column->showing == SHOW_NAME || !column_cell(column, row).known)
                continue;
            fprintf(page->out, "%s%s: ", separator, column->title);
            write_cell(page, column, row, false);
            separator = glyph(" · ", "; ");
        }
        fputs("\n", page->out);
    }
}

/* Where the overview puts a figure, in this order. */
enum part { PART_TITLE, PART_WARNINGS, PART_FIGURES, PART_OPS, PART_ADVICE, PART_NONE };

static enum part part_of(const struct figure *figure)
{
    if (equals(figure->key, "profile"))
        return PART_TITLE;
    if (is_one_of(figure->key, "warning note"))
        return PART_WARNINGS;
    if (equals(figure->key, "top_op_share"))
        return PART_OPS;
    if (is_one_of(figure->key, "finding_ps findings cure_bytes"))
        return PART_ADVICE;
    /* A part of the step that takes no time, and a count of the warnings, which stand above. */
    return (figure->amount == 0 && ends_with(figure->key, "_share")) || equals(figure->key, "warnings") ? PART_NONE
                                                                                                        : PART_FIGURES;
}

static const struct figure *figure_with(const struct table *table, const char *key)
{
    const struct figure *figures = table->rows;

    for (size_t i = 0; i < table->row_count; i++)
        if (equals(figures[i].key, key))
            return &figures[i];
    return NULL;
}

static void write_title(struct page *page, const struct figure *profile)
{
    const struct figure *step = figure_with(page->table, "step_mean_ps"),
                        *devices = figure_with(page->table, "devices");

    start_block(page);
    fputs("### ", page->out);
    markdown_code(page->out, profile->value, false);
    if (step)
        fprintf(page->out, ": %s a step", step->value);
    if (step && devices) {
        fputs(" on ", page->out);
        markdown_prose(page->out, devices->value, false);
    }
    fputs("\n", page->out);
}

/* Neighbours with one item share a row, which the next item or the end of the part closes. A share needs no remark. */
static void write_figure(FILE *out, const struct figure *figure, const struct figure *before)
{
    const char *remark =
        figure->remark && ends_with(figure->key, "_share") ? strstr(figure->value, figure->remark) : NULL;
    struct arena scratch = {0};

    if (before && equals(before->item, figure->item)) {
        fputs(glyph(" · ", "; "), out);
    } else {
        fputs(before ? " |\n| " : "| | |\n|---|---|\n| ", out);
        markdown_prose(out, figure->item, true);
        fputs(" | ", out);
    }
    markdown_prose(out, figure->label, true);
    fputs(*figure->label ? " " : "", out);
    markdown_prose(out, remark ? arena_text(&scratch, figure->value, (size_t)(remark - figure->value)) : figure->value,
                   true);
    arena_free(&scratch);
}

static void write_top_op(FILE *out, const struct figure *figure, bool is_first)
{
    struct arena scratch = {0};
    const char *name = arena_text(&scratch, figure->value, strlen(figure->value) - strlen(figure->remark));

    fputs(is_first ? "| Share | Class | Top ops |\n|--:|---|---|\n" : "", out);
    fprintf(out, "| %s | %s | ", figure->label, class_names[figure->op_class]);
    markdown_code(out, text_with_both_ends(name, WIDEST_NAME, &scratch), true);
    fputs(" |\n", out);
    arena_free(&scratch);
}

static void write_advice(FILE *out, const struct figure *figure, bool is_first)
{
    if (is_first)
        fprintf(out, "**%s**\n\n", figure->item);
    fputs("- ", out);
    if (*figure->label)
        fprintf(out, "**%s**: ", figure->label);
    markdown_prose(out, figure->value, false);
    fputs("\n", out);
}

static void write_part(struct page *page, enum part part)
{
    const struct figure *figures = page->table->rows, *before = NULL;
    size_t written = 0;

    for (size_t i = 0; i < output_row_count(page->output, page->table); i++) {
        const struct figure *figure = &figures[i];

        if (part_of(figure) != part || (part == PART_OPS && written == OPS_IN_OVERVIEW))
            continue;
        if (!before && part > PART_WARNINGS)
            start_block(page);
        if (part == PART_TITLE)
            write_title(page, figure);
        else if (part == PART_WARNINGS)
            write_paragraph(page, figure->warns ? "> **Warning:** " : "> **Note:** ", figure->value);
        else if (part == PART_FIGURES)
            write_figure(page->out, figure, before);
        else if (part == PART_OPS)
            write_top_op(page->out, figure, !before);
        else
            write_advice(page->out, figure, !before || !equals(before->item, figure->item));
        before = figure;
        written++;
    }
    fputs(before && part == PART_FIGURES ? " |\n" : "", page->out);
}

void table_write_markdown(const struct table *table, const struct output *output, FILE *out)
{
    struct page page = {out, table, output, .has_block = false};

    if (table->compared) {
        start_block(&page);
        fputs("### ", out);
        markdown_code(out, table->compared, false);
        fputs("\n", out);
    }
    if (table->headline && table->row_count)
        write_paragraph(&page, "", table->headline);
    /* Standard error does not reach the reader of a pull request. */
    if (table->note)
        write_paragraph(&page, table->row_count ? "> **Warning:** " : "> **No rows:** ", table->note);
    if (!output_row_count(output, table))
        return;
    choose_columns(&page);
    if (table->form == FORM_FIGURES)
        for (enum part part = PART_TITLE; part < PART_NONE; part++)
            write_part(&page, part);
    else if (table->form == FORM_SENTENCES)
        write_sentences(&page);
    else
        write_rows(&page);
    free(page.columns.items);
}
