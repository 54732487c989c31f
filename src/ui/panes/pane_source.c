/* Source lines by time and memory, with the text around the selected one and the stack of its op. */
#include <ctype.h>
#include <inttypes.h>

#include "analysis/memory/source_lines.h"
#include "ui/app/list.h"
#include "ui/panes/pane_parts.h"

enum { SIDE_BY_SIDE = 150, TABLE_WIDTH = 76, NOTICE_LINES = 5 };

struct source_pane {
    struct pane pane;
    struct list list;
    struct source_file file;
    uint64_t shown_key;
    int frame;        /* of the stack, outwards from the op's source */
    int64_t scrolled; /* lines from the frame's own */
    bool seeking;
};

/* The op that the user came from, if it is one of this line's; else the line's longest. */
static const struct op *shown_op(const struct app *app, const struct source_line *line)
{
    return app->focus.is.op && equals(app->focus.op.source, line->source) ? &app->focus.op : line->op;
}

/* An op with no stack has its own line for one. An empty slice is past the end. */
static struct slice frame_text(const struct op *op, int frame)
{
    const char *at = *op->stack ? op->stack : op->source;

    for (; frame > 0 && *at; frame--)
        at += strcspn(at, "\n") + (at[strcspn(at, "\n")] != '\0');
    return (struct slice){at, strcspn(at, "\n")};
}

static int frame_count(const struct op *op)
{
    int count = 0;

    while (frame_text(op, count).length)
        count++;
    return count;
}

/* Where the op's source is in its stack, from the innermost: the frames of libraries come before it. */
static int source_frame(const struct op *op)
{
    size_t length = strlen(op->source);
    int frame = 0;

    for (const char *at = op->stack; *at; at += strcspn(at, "\n"), at += *at == '\n', frame++)
        if (starts_with(at, op->source) && !isdigit((unsigned char)at[length]))
            return frame;
    return 0;
}

/* Opens the file of the chosen frame, and returns its line. */
static int64_t open_frame(const struct app *app, struct source_pane *self, const struct source_line *line)
{
    struct arena scratch = {0};
    int64_t number = line->line;
    const struct op *op = shown_op(app, line);
    struct slice file =
        self->frame ? source_split(frame_text(op, source_frame(op) + self->frame), &number) : slice_of(line->file);

    source_file_open(&self->file, arena_text(&scratch, file.start, file.length), &app->sources);
    arena_free(&scratch);
    return CLAMP(number, 0, INT32_MAX);
}

static void seek_focus(struct app *app, struct source_pane *self)
{
    const struct table *table = self->list.table;
    const char *wanted = app->focus.is.source ? app->focus.is.source : app->focus.op.source;

    self->seeking = false;
    for (size_t row = 0; row < table->row_count; row++) {
        if (equals(table_name(table, row), wanted)) {
            list_select_row(&self->list, row);
            return;
        }
    }
    app_say(app, "No op or buffer in this scope is charged to %s", wanted);
}

static void update(struct app *app, struct pane *pane)
{
    struct source_pane *self = (struct source_pane *)pane;
    struct query query = query_for_scope(&app->query);

    list_show_report(app, &self->list, &source_report, &query);
    if (self->seeking && slot_is_current(&self->list.slot))
        seek_focus(app, self);
    list_update(app, pane);
    if (self->shown_key != self->list.place.key)
        self->scrolled = self->frame = 0;
    self->shown_key = self->list.place.key;
}

static void draw_margin(const struct source_pane *self, int64_t number, struct pen *pen)
{
    const struct source_line *lines = self->list.table->rows, *found = NULL;

    for (size_t i = 0; i < self->list.table->row_count && !found; i++)
        if (lines[i].line == number && equals(lines[i].file, self->file.name))
            found = &lines[i];
    pen_field(pen, STYLE_ACCENT, -8, found && found->self_ps != UNKNOWN ? format_time(found->self_ps).text : "");
    pen_field(pen, STYLE_ORANGE, -10,
              found && found->peak_bytes != UNKNOWN ? format_bytes(found->peak_bytes).text : "");
    pen_printf(pen, STYLE_DIM, " %5" PRId64 " ", number);
}

static bool has_text(const struct source_pane *self, int64_t number)
{
    return !self->file.problem && number <= (int64_t)self->file.lines.count;
}

static void draw_text(const struct app *app, struct source_pane *self, const struct source_line *line, struct rect area)
{
    int64_t number = open_frame(app, self, line), count = (int64_t)self->file.lines.count;
    char text[1024];

    snprintf(text, sizeof text, "%.900s:%" PRId64, self->file.name, number);
    draw_rule(take_top(&area, 1), text);
    if (!has_text(self, number)) {
        snprintf(text, sizeof text, "%.800s: %s. --source-prefix OLD=NEW says where the files are on this machine.",
                 self->file.path ? self->file.path : self->file.name,
                 self->file.problem ? self->file.problem : "it has no such line");
        draw_notice(area, text);
        return;
    }
    int64_t centred = CLAMP(number - area.height / 2, 1, count - area.height + 1);
    int64_t first = CLAMP(centred + self->scrolled, 1, count - area.height + 1);
    self->scrolled = first - centred;
    for (int y = 0; y < area.height && first + y <= count; y++) {
        struct pen pen = pen_in(area, y);
        int style = first + y == number ? STYLE_SELECTED : STYLE_PLAIN;

        draw_margin(self, first + y, &pen);
        pen_text(&pen, style, self->file.lines.items[first + y - 1]);
        pen_fill(&pen, style, " ");
    }
}

static void draw_stack(const struct source_pane *self, const struct op *op, struct rect area)
{
    char title[256];
    int chosen = source_frame(op) + self->frame;

    snprintf(title, sizeof title, "Stack of %.200s, frame %d of %d", op->name, chosen + 1, frame_count(op));
    draw_rule(take_top(&area, 1), title);
    for (int y = 0, first = MAX(chosen - area.height + 1, 0); y < area.height; y++) {
        struct slice frame = frame_text(op, first + y);
        struct pen pen = pen_in(area, y);
        char text[1024];

        snprintf(text, sizeof text, "%.*s", (int)MIN(frame.length, sizeof text - 1), frame.start);
        pen.x++;
        pen_text_end(&pen, first + y == chosen ? STYLE_ACCENT : STYLE_DIM, text);
    }
}

static void draw(struct app *app, struct pane *pane, struct rect area)
{
    struct source_pane *self = (struct source_pane *)pane;
    const struct source_line *line = list_selected_row(&self->list);

    if (line) {
        const struct op *op = shown_op(app, line);
        struct rect stack = take_details(app, &area, area.height >= 14 ? 1 + MIN(frame_count(op), area.height / 6) : 0),
                    text = area;

        self->frame = CLAMP(source_frame(op) + self->frame, 0, frame_count(op) - 1) - source_frame(op);
        if (area.width >= SIDE_BY_SIDE) {
            area.width = TABLE_WIDTH;
            text = (struct rect){text.y, text.x + TABLE_WIDTH + 1, text.height, text.width - TABLE_WIDTH - 1};
        } else {
            text = take_bottom(&area, area.height - MIN((int)list_length(&self->list) + 1, area.height * 2 / 5));
        }
        /* With no text to show, the stack gets its lines. */
        if (!has_text(self, open_frame(app, self, line)) && stack.height && text.height > NOTICE_LINES) {
            struct rect spare = take_bottom(&text, text.height - NOTICE_LINES);

            stack = (struct rect){spare.y, spare.x, spare.height + stack.height, spare.width};
        }
        draw_text(app, self, line, text);
        draw_stack(self, op, stack);
    }
    list_draw(&self->list, area);
}

static void draw_name(const struct list *list, size_t row, struct pen *pen, int style)
{
    pen_text_end(pen, style, table_name(list->table, row));
}

static void describe(struct app *app, struct pane *pane, struct card *card)
{
    const struct source_line *line = list_selected_row(pane->list);

    list_describe(pane->list, card);
    if (line) {
        card_add(card, "Op", shown_op(app, line)->name);
        card_add(card, "Stack", shown_op(app, line)->stack);
    }
}

static struct evidence evidence(struct app *app, struct pane *pane)
{
    struct evidence found = list_evidence(pane->list);

    if (found.op)
        found.op = shown_op(app, list_selected_row(pane->list));
    return found;
}

static void step_frame(struct app *app, void *pane, int direction)
{
    struct source_pane *self = pane;
    const struct source_line *line = list_selected_row(&self->list);
    int last = line ? frame_count(shown_op(app, line)) - 1 : 0, own = line ? source_frame(shown_op(app, line)) : 0;

    self->frame = CLAMP(own + self->frame + direction, 0, last) - own;
    self->scrolled = 0;
}

static void scroll_text(struct app *app, void *pane, int lines)
{
    ((struct source_pane *)pane)->scrolled += lines;
}

static void edit(struct app *app, void *pane, int argument)
{
    struct source_pane *self = pane;
    const struct source_line *line = list_selected_row(&self->list);
    struct error err;

    if (!line)
        return;
    int64_t number = open_frame(app, self, line);
    if (!source_file_edit(&self->file, number, &err))
        app_warn(app, "%s", err.message);
    source_file_close(&self->file);
}

static void reveal(struct app *app, struct pane *pane)
{
    ((struct source_pane *)pane)->seeking = true;
}

static void destroy(struct pane *pane)
{
    source_file_close(&((struct source_pane *)pane)->file);
}

/* clang-format off */
static const struct binding bindings[] = {
    {{'u'}, step_frame,  1,  "Up the stack, to the caller", "u/i caller/callee"},
    {{'i'}, step_frame,  -1, "Into the callee again", NULL},
    {{'J'}, scroll_text, 3,  "Scroll the text down", "J/K scroll"},
    {{'K'}, scroll_text, -3, "Scroll the text up", NULL},
    {{'E'}, edit,        0,  "Open $EDITOR at this line", "E edit"},
};
/* clang-format on */
const struct keymap source_keymap = KEYMAP("Source", bindings);

struct pane *source_pane_new(const struct pane_kind *kind)
{
    static const struct pane_type type = {.update = update,
                                          .draw = draw,
                                          .destroy = destroy,
                                          .describe = describe,
                                          .evidence = evidence,
                                          .reveal = reveal};
    struct source_pane *self = xcalloc(1, sizeof *self);

    self->list.draw_name = draw_name;
    self->pane = list_pane(&type, "source", "Source", &self->list);
    return &self->pane;
}
