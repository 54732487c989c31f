/* Taking things out of the viewer: the selection, the command that reopens the view, the table. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/builder.h"
#include "base/draft.h"
#include "report/write.h"
#include "ui/app/app.h"
#include "ui/app/list.h"

/* Terminals drop a longer sequence, the strictest at 100,000 bytes of base64. A comment on GitHub holds this much too.
 */
enum { LARGEST_CLIP = 64000, MOST_CLIPPED_ROWS = 1000 };

/* NULL, and the user is told, if it is too long. */
static const char *send(struct app *app, const char *text)
{
    if (strlen(text) <= LARGEST_CLIP)
        return terminal_send_to_clipboard(text);
    app_warn(app, "That is too long for a terminal's clipboard; W saves the table to a file");
    return NULL;
}

static FILE *open_text(char **text, size_t *size)
{
    FILE *out = open_memstream(text, size);

    if (!out)
        fatal("out of memory");
    return out;
}

void share_copy(struct app *app, void *self, int argument)
{
    struct card card = {0};
    char *text = NULL;
    size_t size;

    app_describe(app, &card);
    if (card.title) {
        FILE *out = open_text(&text, &size);

        /* Escaped as on screen: a newline in a name would run a command when pasted. */
        text_print(out, card.whole_title ? card.whole_title : card.title);
        fclose(out);

        const char *place = send(app, text);

        if (place)
            app_say(app, "Sent to %s (W saves a table to a file): %.200s", place, text);
    } else {
        app_say(app, "Nothing is selected");
    }
    free(text);
    card_free(&card);
}

static bool has_table(struct app *app)
{
    if (!app->pane->list)
        app_say(app, "This pane has no table; in the timeline, t opens the statistics of its events");
    else if (!app->pane->list->table || slot_is_working(&app->pane->list->slot))
        app_say(app, "The table is not there yet");
    else
        return true;
    return false;
}

/* The first of the rows that no fold hides, in their order; of a diff, what `--format markdown` prints. The caller
 * frees the text. */
static char *rows_as_text(const struct list *list, size_t count)
{
    uint32_t order[MOST_CLIPPED_ROWS];
    char *text = NULL;
    size_t size;
    FILE *out = open_text(&text, &size);

    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)list_row_at(list, i);
    table_write(list->table,
                list->table->before_key ? &(struct output){OUTPUT_MARKDOWN, list->order, SIZE_MAX}
                                        : &(struct output){OUTPUT_MARKDOWN, order, count},
                out);
    fclose(out);
    return text;
}

void share_table(struct app *app, void *self, int argument)
{
    if (!has_table(app))
        return;

    const struct list *list = app->pane->list;
    size_t count = MIN(list_length(list), MOST_CLIPPED_ROWS);
    char *text = rows_as_text(list, count);

    while (strlen(text) > LARGEST_CLIP && count > 1) {
        count = MAX(MIN(count * LARGEST_CLIP / strlen(text), count * 9 / 10), 1);
        free(text);
        text = rows_as_text(list, count);
    }

    const char *place = count ? send(app, text) : NULL;

    if (!count)
        app_say(app, "The table has no rows");
    else if (place && list->table->before_key)
        app_say(app, "Sent the headline and the first changes to %s, as Markdown; W saves all to a file", place);
    else if (place && count < list_length(list))
        app_warn(app, "Sent the first %zu of %s rows to %s; W saves all to a file", count,
                 format_count((int64_t)list_length(list)).text, place);
    else if (place)
        app_say(app, "Sent %zu row%s to %s, as Markdown", count, count == 1 ? "" : "s", place);
    free(text);
}

static void add_option(struct builder *out, const char *name, const char *value)
{
    if (*value) {
        builder_add_word(out, name);
        builder_add_word(out, value);
    }
}

static const char *command_line(const struct app *app, struct arena *arena)
{
    const struct query *query = &app->query;
    const struct scope *scope = &query->scope;
    const struct list *list = app->pane->list;
    char program[PATTERN_SIZE];
    struct builder out = {0};

    pattern_set(program, scope->program);
    if (app->pane->type->shown_program && app->pane->type->shown_program(app->pane))
        pattern_set_exact(program, app->pane->type->shown_program(app->pane));
    builder_add(&out, app->run->baseline ? "xpview diff" : "xpview");
    builder_add(&out, app->run->is_aligned ? " --align" : "");
    add_option(&out, "--pane", app->pane->name);
    if (scope->step != UNKNOWN)
        builder_printf(&out, " --step %" PRId64, scope->step);
    if (scope->range.from_ps != ALL_TIME.from_ps)
        builder_printf(&out, " --from %" PRId64 "ps", scope->range.from_ps);
    if (scope->range.until_ps != ALL_TIME.until_ps)
        builder_printf(&out, " --until %" PRId64 "ps", scope->range.until_ps);
    add_option(&out, "--host", scope->host);
    add_option(&out, "--device", scope->device);
    add_option(&out, "--program", program);
    if (app->pane == app->fronts[TAB_TIMELINE])
        builder_printf(&out, " --zoom %" PRId64 "ps,%" PRId64 "ps", app->zoom.from_ps, app->zoom.until_ps);
    if (list && list->table && list->sort.column)
        builder_printf(&out, " --sort=%s%s", list->sort.reversed ? "-" : "",
                       list->table->columns[list->sort.column - 1].key);
    if (list && list->at)
        add_option(&out, "--select", list_row_name(list, list_selected(list)));
    builder_add(&out, list && list_shows_flame(list) ? " --flame" : "");
    for (size_t i = 0; i < app->sources.prefix_count; i++)
        add_option(&out, "--source-prefix", app->sources.prefixes[i]);
    add_option(&out, "--filter", scope->filter);
    add_option(&out, "--group-by", query->grouping ? grouping_names[query->grouping] : "");
    builder_add(&out, query->with_idle ? " --with-idle" : "");
    builder_add(&out, query->by_type ? " --by-type" : "");
    builder_add(&out, query->with_path ? " --with-path" : "");
    for (const char *line = query->speedups; *line; line += *line == '\n') {
        add_option(&out, "--speedup", arena_text(arena, line, strcspn(line, "\n")));
        line += strcspn(line, "\n");
    }
    add_option(&out, "--allocator", query->allocator);
    if (query->memory_space)
        builder_printf(&out, " --memory-space %" PRId64, query->memory_space);
    if (query->position != UNKNOWN)
        builder_printf(&out, " --at %" PRId64, query->position);
    if (scope->peak_flops > 0)
        builder_printf(&out, " --peak-flops %.15g", scope->peak_flops);
    if (scope->peak_bandwidth > 0)
        builder_printf(&out, " --peak-bandwidth %.15g", scope->peak_bandwidth);
    for (const char *const *word = app->arguments; *word; word++)
        builder_add_word(&out, *word);
    return builder_finish(&out, arena);
}

void share_command(struct app *app, void *self, int argument)
{
    struct card card = {0};
    const char *command = command_line(app, &card.arena);

    card_set_title(&card, "The command that reopens this view");
    card_add(&card, NULL, command);
    card_add(&card, "Sent to", send(app, command));
    page_open(&app->overlay, &card);
}

static bool save_table(const struct list *list, const char *path)
{
    drafts_begin(1);

    FILE *out = draft_open(path);

    if (out)
        table_write(list->table, &(struct output){OUTPUT_CSV, list->order, SIZE_MAX}, out);

    bool ok = out && draft_close(out) && draft_publish(0, path);

    drafts_end();
    return ok;
}

static bool on_file_name(struct app *app, enum prompt_event event, const char *path, struct error *err)
{
    const struct list *list = app->pane->list;
    struct stat status;

    if (event != PROMPT_ACCEPTED || !list->table)
        return true;
    /* CSV has no room for a mark, so no earlier table is known to be ours. */
    if (lstat(path, &status) == 0 && (status.st_size || !S_ISREG(status.st_mode)))
        return error_set(err, ERROR_IO, "that file exists; choose another name");
    if (!save_table(list, path))
        return error_set(err, ERROR_IO, "%s", strerror(errno));
    app_say(app, "Saved %s rows in %s", format_count((int64_t)list->table->row_count).text, path);
    return true;
}

void share_save(struct app *app, void *self, int argument)
{
    char name[PATTERN_SIZE];

    if (!has_table(app))
        return;
    snprintf(name, sizeof name, "xpview-%s.csv", app->pane->name);
    prompt_open(&app->prompt, "Save as: ", name, on_file_name);
}
