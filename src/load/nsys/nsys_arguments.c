/* An event's arguments are the rest of its row, which is read again when somebody asks. */
#include <stdlib.h>

#include "load/nsys/nsys.h"

/* The host has them in better form, or they are ids of what we do not read. */
#define LEFT_OUT                                                                                                       \
    "start end globalPid globalTid eventClass eventType nameId textId jsonTextId demangledName shortName "             \
    "mangledName callchainId argumentsId binaryData deprecatedSrcId"

struct nsys_file {
    uint64_t *offsets; /* by locator */
    pthread_mutex_t lock;
    struct database *database; /* NULL until it is needed */
    struct rows tables[TABLE_COUNT];
};

uint64_t nsys_row_offset(enum nsys_table table, int64_t row)
{
    return (uint64_t)row * TABLE_COUNT + table;
}

/* gridX, gridY and gridZ are one argument. */
static bool has_three_sides(const struct rows *rows, int column)
{
    return column + 2 < rows->count && ends_with(row_column_name(rows, column), "X") &&
           ends_with(row_column_name(rows, column + 1), "Y") && ends_with(row_column_name(rows, column + 2), "Z");
}

static void add_row(const struct rows *rows, struct arguments *out)
{
    for (int i = 0; i < rows->count; i++) {
        const char *name = row_column_name(rows, i);
        struct slice value = is_one_of(name, LEFT_OUT) ? slice_of("") : row_text(rows, i);

        if (!value.length)
            continue;
        if (has_three_sides(rows, i)) {
            vec_push(&out->list,
                     (struct argument){arena_text(&out->arena, name, strlen(name) - 1),
                                       arena_printf(&out->arena, "%s,%s,%s", value.start, row_text(rows, i + 1).start,
                                                    row_text(rows, i + 2).start)});
            i += 2;
        } else {
            vec_push(&out->list, (struct argument){arena_text(&out->arena, name, strlen(name)),
                                                   arena_text(&out->arena, value.start, value.length)});
        }
    }
}

static bool read_arguments(const struct host *host, const struct track *track, struct event_ref ref,
                           struct arguments *out)
{
    struct nsys_file *file = host->reader;
    uint64_t offset = file->offsets[track_locator(track, ref)];
    struct rows *rows = &file->tables[offset % TABLE_COUNT];

    pthread_mutex_lock(&file->lock);
    if (!file->database)
        file->database = database_open(&host->source, NULL);
    if (!rows->database)
        *rows = database_index(file->database, nsys_tables[offset % TABLE_COUNT]);

    bool found = rows_seek(rows, (int64_t)(offset / TABLE_COUNT));

    if (found)
        add_row(rows, out);
    pthread_mutex_unlock(&file->lock);
    return found;
}

static void close_file(void *reader)
{
    struct nsys_file *file = reader;

    for (size_t i = 0; i < TABLE_COUNT; i++)
        rows_close(&file->tables[i]);
    if (file->database)
        database_close(file->database);
}

void nsys_keep_rows(const struct trace *trace)
{
    struct host *host = trace->host;
    struct nsys_file *file = arena_new(&host->arena, struct nsys_file, 1);

    *file = (struct nsys_file){.offsets = arena_new(&host->arena, uint64_t, trace->records.all.count),
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < trace->records.all.count; i++)
        file->offsets[i] = trace->records.all.items[i].offset;
    host->reader = file;
    host->read_arguments = read_arguments;
    host->close_reader = close_file;
}
