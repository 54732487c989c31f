/* database.h - the tables of an SQLite file that nobody vouches for. Nothing in the file is run, nothing is written,
 * and the work is bounded by its size. One thread uses a database at a time. */
#ifndef DATABASE_H
#define DATABASE_H
#include "load/common/reader.h"

struct database;
struct sqlite3_stmt;

/* Whether the file is a database that has the word near its start, where the first tables are declared. */
bool database_mentions(const struct head *head, const char *word);

/* The source and the progress, which may be NULL, must outlast it. Close it even if it has failed. */
struct database *database_open(const struct source *source, struct progress *progress);
void database_close(struct database *database);

/* After the first failure no table has any more rows. */
void database_fail(struct database *database, const struct error *cause);
bool database_check(const struct database *database, struct error *err);
/* Counts text that the caller keeps, and fails if that is far more than the file could hold. */
bool database_spend(struct database *database, size_t bytes);

struct rows {
    struct database *database;
    struct sqlite3_stmt *statement; /* NULL if there are none */
    int count;                      /* of columns */
};

/* The columns are separated by spaces. One that the table lacks is unknown in every row; a missing table has no rows.
 * for (struct rows rows = database_scan(...); rows_next(&rows);) must run to the end, which closes them. */
struct rows database_scan(struct database *database, const char *table, const char *columns);
bool rows_next(struct rows *rows);

/* Every column, for rows_seek(). End with rows_close(). */
struct rows database_index(struct database *database, const char *table);
bool rows_seek(struct rows *rows, int64_t id);
void rows_close(struct rows *rows);

int64_t row_id(const struct rows *rows);
/* UNKNOWN unless it is an integer. */
int64_t row_integer(const struct rows *rows, int column);
/* Of any value but a blob; else "". It ends in a zero, and lasts until the next row. */
struct slice row_text(const struct rows *rows, int column);
const char *row_column_name(const struct rows *rows, int column);
#endif
