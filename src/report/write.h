/* write.h - a table as text, CSV, JSON or Markdown. Text from a profile stays text in each. CSV and JSON have every
 * column and whole names; the other two are for people. The caller checks ferror(). */
#ifndef WRITE_H
#define WRITE_H
#include <stdio.h>

#include "report/table.h"

enum output_format { OUTPUT_TEXT, OUTPUT_CSV, OUTPUT_JSON, OUTPUT_MARKDOWN };

struct output {
    enum output_format format;
    const uint32_t *order; /* NULL for the table's own */
    size_t limit;          /* SIZE_MAX for none, which Markdown takes to mean the largest changes of a diff */
};

/* With its quotes; always valid. */
void write_json_text(FILE *out, const char *text);
/* Text fits the terminal that it goes to, or else 200 columns. */
void table_write(const struct table *table, const struct output *output, FILE *out);

/* The rest is shared by the write_*.c files. */
static inline size_t output_row_at(const struct output *output, size_t place)
{
    return output->order ? output->order[place] : place;
}

static inline size_t output_row_count(const struct output *output, const struct table *table)
{
    return MIN(table->row_count, output->limit);
}

/* The text in so many cells: if it must be cut, both its ends stay, since its neighbours share one of them. */
const char *text_with_both_ends(const char *text, int cells, struct arena *arena);
void table_write_text(const struct table *table, const struct output *output, FILE *out);
void table_write_markdown(const struct table *table, const struct output *output, FILE *out);
#endif
