#include "load/nsys/database.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <strings.h>

#include "base/builder.h"
#include "base/text.h"
#include "base/units.h"

enum { FIRST_TABLES_SIZE = 1 << 20, HEADER_SIZE = 100, SMALLEST_ROW = 4, FREE_TEXT = 64 << 20, TEXT_COPIES = 4 };

/* SQLite reads through a file system of one file, so that a pipe or a compressed file will do. */
struct database {
    sqlite3_vfs system;
    char system_name[32];
    sqlite3 *connection;
    const struct source *source;
    struct progress *progress;
    /* Damaged pages can lead to the same rows again and again. */
    uint64_t rows_left, text_left, bytes_read;
    struct error failure;
};

struct file {
    sqlite3_file base;
    struct database *database;
};

bool database_mentions(const struct head *head, const char *word)
{
    if (!equals(head->bytes, "SQLite format 3"))
        return false;

    size_t size = MIN(head->source->size, FIRST_TABLES_SIZE);
    char *start = xcalloc(size, 1);
    bool found = source_read(head->source, 0, start, size) && memmem(start, size, word, strlen(word));

    free(start);
    return found;
}

static int file_read(sqlite3_file *file, void *out, int size, sqlite3_int64 offset)
{
    struct database *database = ((struct file *)file)->database;

    if ((uint64_t)offset + (uint64_t)size > database->source->size)
        return SQLITE_CORRUPT;
    database->bytes_read += (uint64_t)size;
    if (database->progress && database->bytes_read <= database->source->size)
        database->progress->done += (uint64_t)size;
    if (database->progress && is_cancelled(database->progress))
        return SQLITE_INTERRUPT;
    return source_read(database->source, (uint64_t)offset, out, (size_t)size) ? SQLITE_OK : SQLITE_IOERR_READ;
}

static int file_size(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = (sqlite3_int64)((struct file *)file)->database->source->size;
    return SQLITE_OK;
}

static int file_close(sqlite3_file *file)
{
    return SQLITE_OK;
}

static int file_lock(sqlite3_file *file, int level)
{
    return SQLITE_OK;
}

static int file_control(sqlite3_file *file, int operation, void *argument)
{
    return SQLITE_NOTFOUND;
}

/* SQLite then looks for no journal. */
static int file_traits(sqlite3_file *file)
{
    return SQLITE_IOCAP_IMMUTABLE;
}

static int system_open(sqlite3_vfs *system, const char *name, sqlite3_file *file, int flags, int *granted)
{
    static const sqlite3_io_methods methods = {.iVersion = 1,
                                               .xClose = file_close,
                                               .xRead = file_read,
                                               .xFileSize = file_size,
                                               .xLock = file_lock,
                                               .xUnlock = file_lock,
                                               .xFileControl = file_control,
                                               .xDeviceCharacteristics = file_traits};

    *(struct file *)file = (struct file){{flags & SQLITE_OPEN_MAIN_DB ? &methods : NULL}, system->pAppData};
    if (granted)
        *granted = SQLITE_OPEN_READONLY;
    return file->pMethods ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int system_path(sqlite3_vfs *system, const char *name, int size, char *out)
{
    snprintf(out, (size_t)size, "%s", name);
    return SQLITE_OK;
}

void database_fail(struct database *database, const struct error *cause)
{
    if (!database->failure.kind)
        database->failure = *cause;
}

static bool fail_as_damaged(struct database *database, const char *sign)
{
    return !database->failure.kind &&
           error_set(&database->failure, ERROR_IO, "a damaged SQLite database (%s); export or copy it again", sign);
}

static bool succeeds(struct database *database, int status)
{
    /* A damaged file can make SQLite ask for more memory than it allows itself. */
    if (status == SQLITE_NOMEM)
        database_fail(database, &(struct error){ERROR_IO, "a damaged SQLite database, or else out of memory"});
    else if (status == SQLITE_IOERR)
        database_fail(database, &(struct error){ERROR_IO, "cannot be read to its end"});
    else if (status == SQLITE_INTERRUPT)
        database_fail(database, &(struct error){ERROR_IO, "cancelled"});
    return status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE ||
           fail_as_damaged(database, sqlite3_errmsg(database->connection));
}

/* SQLite would only call it malformed. */
static bool is_whole(struct database *database)
{
    uint8_t header[HEADER_SIZE] = {0};
    bool has_header = source_read(database->source, 0, header, sizeof header);
    int64_t page_size = header[16] << 8 | header[17] << 16;
    int64_t pages = (int64_t)header[28] << 24 | header[29] << 16 | header[30] << 8 | header[31];

    return (has_header && (uint64_t)(pages * page_size) <= database->source->size) ||
           error_set(&database->failure, ERROR_IO, "cut off at %s of %s; export or copy it again",
                     format_bytes((int64_t)database->source->size).text, format_bytes(pages * page_size).text);
}

static void distrust(struct database *database)
{
    sqlite3 *connection = database->connection;

    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_drop_modules(connection, NULL);
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, (int)MIN(2 * database->source->size, INT32_MAX));
    sqlite3_limit(connection, SQLITE_LIMIT_SQL_LENGTH, 1 << 20);
    sqlite3_limit(connection, SQLITE_LIMIT_EXPR_DEPTH, 20);
    /* The file may ask for a cache of any size. */
    succeeds(database,
             sqlite3_exec(connection, "PRAGMA cell_size_check=ON; PRAGMA cache_size=-2000", NULL, NULL, NULL));
}

struct database *database_open(const struct source *source, struct progress *progress)
{
    struct database *database = xcalloc(1, sizeof *database);

    *database = (struct database){.system = {.iVersion = 1,
                                             .szOsFile = sizeof(struct file),
                                             .mxPathname = sizeof database->system_name,
                                             .zName = database->system_name,
                                             .pAppData = database,
                                             .xOpen = system_open,
                                             .xFullPathname = system_path},
                                  .source = source,
                                  .progress = progress,
                                  .rows_left = source->size / SMALLEST_ROW,
                                  .text_left = FREE_TEXT + TEXT_COPIES * source->size};
    snprintf(database->system_name, sizeof database->system_name, "source-%p", (void *)database);
    if (is_whole(database) && succeeds(database, sqlite3_vfs_register(&database->system, false)) &&
        succeeds(database, sqlite3_open_v2("source", &database->connection, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
                                           database->system_name)))
        distrust(database);
    return database;
}

void database_close(struct database *database)
{
    sqlite3_close(database->connection);
    sqlite3_vfs_unregister(&database->system);
    free(database);
}

bool database_check(const struct database *database, struct error *err)
{
    return !database->failure.kind || error_set(err, ERROR_IO, "%s", database->failure.message);
}

bool database_spend(struct database *database, size_t bytes)
{
    if (bytes > database->text_left)
        return fail_as_damaged(database, "it gives far more text than it holds");
    database->text_left -= bytes;
    return true;
}

static struct rows prepare(struct database *database, const char *query)
{
    struct rows rows = {.database = database};

    if (!database->failure.kind)
        succeeds(database, sqlite3_prepare_v2(database->connection, query, -1, &rows.statement, NULL));
    rows.count = sqlite3_column_count(rows.statement) - 1;
    return rows;
}

/* A column that is computed would run the file's own SQL, and one named as the row's id would make each seek a scan. */
static void list_columns(struct database *database, const char *table, struct intern *names, struct arena *arena)
{
    enum { NAME, IS_COMPUTED = 5 };

    for (struct rows rows = prepare(database, arena_printf(arena, "PRAGMA table_xinfo(%s)", table));
         rows_next(&rows);) {
        struct slice name = row_text(&rows, NAME);

        intern_add(names, name.start, name.length);
        if (row_integer(&rows, IS_COMPUTED) || strcasecmp(name.start, "_rowid_") == 0)
            fail_as_damaged(database, arena_printf(arena, "%s is not a plain table", table));
    }
}

/* With no columns, all of them. */
static struct rows select_from(struct database *database, const char *table, const char *columns, const char *condition)
{
    struct arena scratch = {0};
    struct intern present = {0};
    struct builder query = {0};
    struct rows rows = {.database = database};

    list_columns(database, table, &present, &scratch);
    builder_add(&query, *columns ? "SELECT _rowid_" : "SELECT _rowid_, *");
    for (const char *at = columns; *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");

        if (intern_find(&present, at, length) != NONE)
            builder_printf(&query, ", [%.*s]", (int)length, at);
        else
            builder_add(&query, ", NULL");
        at += length;
    }
    builder_printf(&query, " FROM %s NOT INDEXED %s", table, condition);

    const char *text = builder_finish(&query, &scratch);

    if (present.all.count)
        rows = prepare(database, text);
    intern_free(&present);
    arena_free(&scratch);
    return rows;
}

struct rows database_scan(struct database *database, const char *table, const char *columns)
{
    return select_from(database, table, columns, "");
}

struct rows database_index(struct database *database, const char *table)
{
    return select_from(database, table, "", "WHERE _rowid_ = ?");
}

bool rows_next(struct rows *rows)
{
    struct database *database = rows->database;
    int status = rows->statement && !database->failure.kind ? sqlite3_step(rows->statement) : SQLITE_DONE;

    if (status == SQLITE_ROW && database->rows_left) {
        database->rows_left--;
        return true;
    }
    if (status == SQLITE_ROW)
        fail_as_damaged(database, "it gives more rows than it can hold");
    succeeds(database, status);
    rows_close(rows);
    return false;
}

bool rows_seek(struct rows *rows, int64_t id)
{
    if (!rows->statement)
        return false;
    rows->database->text_left = MAX(rows->database->text_left, TEXT_COPIES * rows->database->source->size);
    sqlite3_reset(rows->statement);
    sqlite3_bind_int64(rows->statement, 1, id);

    int status = sqlite3_step(rows->statement);

    return succeeds(rows->database, status) && status == SQLITE_ROW;
}

void rows_close(struct rows *rows)
{
    sqlite3_finalize(rows->statement);
    rows->statement = NULL;
}

int64_t row_id(const struct rows *rows)
{
    return sqlite3_column_int64(rows->statement, 0);
}

int64_t row_integer(const struct rows *rows, int column)
{
    sqlite3_value *value = sqlite3_column_value(rows->statement, column + 1);

    return sqlite3_value_type(value) == SQLITE_INTEGER ? sqlite3_value_int64(value) : UNKNOWN;
}

struct slice row_text(const struct rows *rows, int column)
{
    int type = sqlite3_column_type(rows->statement, column + 1);

    if (type == SQLITE_NULL || type == SQLITE_BLOB)
        return slice_of("");

    const char *text = (const char *)sqlite3_column_text(rows->statement, column + 1);
    size_t length = (size_t)sqlite3_column_bytes(rows->statement, column + 1);

    if (!text)
        succeeds(rows->database, SQLITE_NOMEM);
    return text && database_spend(rows->database, length) ? (struct slice){text, length} : slice_of("");
}

const char *row_column_name(const struct rows *rows, int column)
{
    const char *name = sqlite3_column_name(rows->statement, column + 1);

    if (!name)
        fatal("out of memory");
    return name;
}
