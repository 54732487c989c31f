/* write.h - a table as text, CSV or JSON. Text from a profile stays text in each. The caller checks ferror(). */
#ifndef WRITE_H
#define WRITE_H
#include <stdio.h>

#include "report/table.h"

enum output_format { OUTPUT_TEXT, OUTPUT_CSV, OUTPUT_JSON };

struct output {
    enum output_format format;
    const uint32_t *order; /* NULL for the table's own */
    size_t limit;
};

/* With its quotes; always valid. */
void write_json_text(FILE *out, const char *text);
void table_write(const struct table *table, const struct output *output, FILE *out);
#endif
