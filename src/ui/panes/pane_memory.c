/* The heap of one program: its plot, and the buffers that are live at the cursor. */
#include <inttypes.h>
#include <stdlib.h>

#include "report/memory_tables.h"
#include "ui/app/list.h"
#include "ui/panes/pane_parts.h"
#include "ui/widgets/heap_plot.h"

enum { FEWEST_POSITIONS = 8 };

struct memory_place {
    uint64_t program; /* the hash of its name */
    struct heap_view view;
    enum grouping rollup;
};

/* What the list of buffers was made from. */
struct live_list {
    const struct heap *heap;
    int64_t position;
    struct list_sort sort;
    int64_t rollup;
};

struct memory_pane {
    struct pane pane;
    struct list list;
    struct memory_place place;

    struct slot slot;
    uint64_t slot_serial;
    const struct heaps *heaps;
    const struct heap *heap;

    char filter[PATTERN_SIZE];
    bool *passes;      /* by buffer */
    int64_t *matching; /* by position; NULL without a filter */
    struct arena filter_arena;
    struct strata strata[2]; /* by role, and by source */

    struct live_list listed;
    struct table table;
    struct arena table_arena;
    struct rect plot_area;
    bool seeking;
};

static const void *compute_heaps(struct request *request, const void *input, size_t size, struct error *err)
{
    struct heaps *heaps = arena_new(request->arena, struct heaps, 1);

    *heaps = heaps_compute(request, true);
    return heaps;
}

static int64_t length_of(const struct heap *heap)
{
    return MAX((int64_t)heap->point_count, 1);
}

/* The wanted program in the wanted space; else the largest in that space; else the largest. */
static const struct heap *find_heap(const struct heaps *heaps, uint64_t program, int64_t space)
{
    const struct heap *best = NULL;
    int best_score = -1;

    for (size_t i = 0; heaps && i < heaps->count; i++) {
        int score = 2 * (hash_text(heaps->items[i].program) == program) + (heaps->items[i].memory_space == space);

        if (score > best_score) {
            best = &heaps->items[i];
            best_score = score;
        }
    }
    return best;
}

static void apply_filter(struct app *app, struct memory_pane *self)
{
    const struct heap *heap = self->heap;
    struct matcher matcher;
    struct error err;

    arena_free(&self->filter_arena);
    pattern_set(self->filter, app->query.scope.filter);
    matcher_compile(&matcher, self->filter, &err);
    self->passes = arena_new(&self->filter_arena, bool, heap->buffer_count);
    int64_t *curve = arena_new(&self->filter_arena, int64_t, heap->point_count + 2);
    for (size_t i = 0; i < heap->buffer_count; i++) {
        const struct buffer *buffer = &heap->buffers[i];

        self->passes[i] = buffer_passes(&matcher, buffer);
        curve[buffer->first] = add_capped(curve[buffer->first], self->passes[i] * buffer->bytes);
        curve[buffer->last + 1] = add_capped(curve[buffer->last + 1], -self->passes[i] * buffer->bytes);
    }
    for (size_t i = 1; i < heap->point_count; i++)
        curve[i] = add_capped(curve[i], curve[i - 1]);
    self->matching = filter_is_set(&matcher.filter) ? curve : NULL;
    for (size_t by_source = 0; by_source < COUNT(self->strata); by_source++)
        self->strata[by_source] = strata_of_heap(heap, by_source, &self->filter_arena);
    self->listed.heap = NULL;
    if (!filter_check(&matcher.filter, &err))
        app_warn(app, "%s", err.message);
    filter_free(&matcher.filter);
}

static void move_cursor(struct memory_pane *self, int64_t position)
{
    struct heap_view *view = &self->place.view;
    int64_t whole = length_of(self->heap);

    view->cursor = CLAMP(position, 0, whole - 1);
    view->length = CLAMP(view->length, MIN(FEWEST_POSITIONS, whole), whole);
    view->from = CLAMP(view->from, view->cursor - view->length + 1, view->cursor);
    view->from = CLAMP(view->from, 0, whole - view->length);
}

static void list_live_buffers(struct memory_pane *self)
{
    struct live_list wanted = {self->heap, self->place.view.cursor, self->list.sort, self->place.rollup};

    if (memcmp(&wanted, &self->listed, sizeof wanted) == 0)
        return;
    self->listed = wanted;
    arena_free(&self->table_arena);
    if (self->place.rollup) {
        struct holdings holdings = holdings_of_heap(self->heap, wanted.position, self->passes, &self->table_arena);

        self->table = memory_tree_table(&holdings, self->place.rollup, &self->table_arena);
    } else {
        self->table = live_buffers_table(self->heap, wanted.position, self->passes, &self->table_arena);
    }
    list_set_table(&self->list, &self->table, list_sort_table(&self->table, wanted.sort, &self->table_arena));
}

static const struct buffer *selected_buffer(const struct memory_pane *self)
{
    return self->table.is_tree ? NULL : list_selected_row(&self->list);
}

static void show_buffer(struct memory_pane *self, const struct buffer *buffer)
{
    self->place.rollup = NO_ROLLUP;
    if (!buffer_is_live(buffer, self->place.view.cursor))
        move_cursor(self,
                    buffer_is_live(buffer, self->heap->peak_position) ? self->heap->peak_position : buffer->first);
    list_live_buffers(self);
    for (size_t row = 0; row < self->table.row_count; row++)
        if (((const struct buffer *)self->table.rows)[row].name == buffer->name)
            list_select_row(&self->list, row);
}

/* The op's own largest buffer, or else the largest from the source line that the user came by. */
static void seek_focus(struct app *app, struct memory_pane *self)
{
    const struct evidence *focus = &app->focus.is;
    const struct buffer *own = NULL, *of_line = NULL;

    self->seeking = false;
    for (size_t i = self->heap->buffer_count; focus->op && i-- > 0;) {
        const struct buffer *buffer = &self->heap->buffers[i];

        own = equals(buffer->op.name, focus->op->name) && equals(buffer->op.program, focus->op->program) ? buffer : own;
        of_line = focus->source && equals(buffer->op.source, focus->source) ? buffer : of_line;
    }
    if (own || of_line)
        show_buffer(self, own ? own : of_line);
    else if (focus->op)
        app_say(app, "%s has no buffer of its own here: it writes into another's, or is fused", focus->op->name);
}

/* Searches every buffer of the program, largest first, and moves the cursor to where the match is live. */
static void search_buffers(struct app *app, struct memory_pane *self)
{
    const struct buffer *selected = selected_buffer(self);
    VEC(const struct buffer *) found = {0};
    size_t current = SIZE_MAX;

    for (size_t i = 0; filter_is_set(&app->matcher.filter) && i < self->heap->buffer_count; i++) {
        const struct buffer *buffer = &self->heap->buffers[i];

        if (!self->passes[i] || !buffer_passes(&app->matcher, buffer))
            continue;
        if (selected && selected->name == buffer->name && selected->first == buffer->first)
            current = found.count;
        vec_push(&found, buffer);
    }
    if (found.count && app->search_move != SEARCH_STAY) {
        size_t step = app->search_move == SEARCH_HERE ? 0 : app->search_move == SEARCH_NEXT ? 1 : found.count - 1;

        current = current == SIZE_MAX ? 0 : (current + step) % found.count;
        show_buffer(self, found.items[current]);
    }
    app->search_move = SEARCH_STAY;
    list_update(app, &self->pane);
    self->pane.match_count = found.count;
    self->pane.match_number = current + 1;
    free(found.items);
}

static void take_heap(struct app *app, struct memory_pane *self, const struct heap *heap)
{
    bool is_first = !self->place.view.length;
    bool is_other = self->place.program != hash_text(heap->program) || is_first;

    self->heap = heap;
    self->place.program = hash_text(heap->program);
    if (is_other) {
        self->place.view = (struct heap_view){0, length_of(heap), heap->peak_position};
        self->list.wants_top = true;
    }
    move_cursor(self, is_first && app->query.position != UNKNOWN ? app->query.position : self->place.view.cursor);
    apply_filter(app, self);
}

static void update(struct app *app, struct pane *pane)
{
    struct memory_pane *self = (struct memory_pane *)pane;
    struct query query = query_for_scope(&app->query);

    pattern_set(query.scope.filter, "");
    self->heaps = slot_get(app, &self->slot, (struct recipe){compute_heaps, &query, NULL, 0});
    const struct heap *heap = find_heap(self->heaps, self->place.program, app->query.memory_space);
    if (!heap || self->slot_serial != self->slot.serial) {
        self->heap = NULL;
        list_set_table(&self->list, NULL, NULL);
    }
    self->slot_serial = self->slot.serial;
    if (!heap)
        return;
    if (heap != self->heap || !self->place.view.length)
        take_heap(app, self, heap);
    else if (!equals(self->filter, app->query.scope.filter))
        apply_filter(app, self);
    move_cursor(self, self->place.view.cursor);
    list_live_buffers(self);
    if (self->seeking && slot_is_current(&self->slot))
        seek_focus(app, self);
    if (self->place.rollup)
        list_update(app, pane);
    else
        search_buffers(app, self);

    app->query.position = self->place.view.cursor == MAX(heap->peak_position, 0) ? UNKNOWN : self->place.view.cursor;
}

static void draw_heading(const struct memory_pane *self, struct pen pen)
{
    const struct heap *heap = self->heap;

    pen_text(&pen, STYLE_DIM, " Plan of");
    pen_printf(&pen, STYLE_STRONG, " %s", heap->program);
    if (heap->memory_space)
        pen_printf(&pen, STYLE_ACCENT, "  space %" PRId64, heap->memory_space);
    pen_printf(&pen, STYLE_DIM, "  peak ");
    pen_text(&pen, STYLE_PLAIN, format_bytes(heap->peak_bytes).text);
    if (heap_padding_bytes(heap) != UNKNOWN) {
        pen_printf(&pen, STYLE_DIM, "  padding ");
        pen_text(&pen, STYLE_PLAIN, format_bytes(heap_padding_bytes(heap)).text);
    }
    if (heap->total_bytes > 0 && pen.end - pen.x >= 16) {
        pen_printf(&pen, STYLE_DIM, "  total ");
        pen_text(&pen, STYLE_PLAIN, format_bytes(heap->total_bytes).text);
    }
    if (pen.end - pen.x >= 20) {
        pen_printf(&pen, STYLE_DIM, "  arguments ");
        pen_text(&pen, STYLE_PLAIN, format_bytes(heap->arguments_bytes).text);
    }
    if (heap->flaw && heap->point_count)
        pen_printf(&pen, STYLE_WARNING, "  %s", heap->flaw);
    else if (pen.end - pen.x >= 50)
        pen_right(&pen, STYLE_DIM, "the compiler's plan, in program order, not time ");
}

static const char *cursor_title(const struct memory_pane *self, struct arena *arena)
{
    const struct heap *heap = self->heap;
    int64_t position = self->place.view.cursor;

    if (self->place.rollup)
        return arena_printf(arena, "%s %" PRId64 ", %s", position == MAX(heap->peak_position, 0) ? "Peak, at" : "At",
                            position, rollup_title(self->place.rollup));
    if (!heap->point_count && heap->flaw)
        return arena_printf(arena, "No curve: %s", heap->flaw);
    if (!heap->point_count)
        return "No temporaries, so no curve: these buffers are live throughout";
    const struct heap_point *point = &heap->points[position];
    return arena_printf(arena, "%s %" PRId64 ": %s in %s buffer%s%s%s",
                        position == heap->peak_position ? "Peak, at" : "At", position,
                        format_bytes(self->matching ? self->matching[position] : point->bytes).text,
                        format_count((int64_t)self->table.row_count).text, self->table.row_count == 1 ? "" : "s",
                        *point->instruction ? ", before " : "", point->instruction);
}

static void draw(struct app *app, struct pane *pane, struct rect area)
{
    struct memory_pane *self = (struct memory_pane *)pane;
    struct card card = {0};

    if (!self->heap) {
        draw_notice(area, self->heaps ? self->heaps->note : COMPUTING);
        return;
    }
    struct heap_plot plot = {self->heap, &self->strata[self->place.rollup == GROUP_BY_STACK], self->place.view,
                             self->matching, selected_buffer(self)};
    struct rect panel = take_details(app, &area, area.height >= 18 ? 2 + area.height / 20 : 0);
    draw_heading(self, pen_in(take_top(&area, 1), 0));
    self->plot_area = heap_plot_draw(&plot, take_top(&area, self->heap->point_count ? area.height / 2 : 0));
    draw_rule(take_top(&area, 1), cursor_title(self, &card.arena));
    list_give_spare_lines(&self->list, &area, &panel);
    list_draw(&self->list, area);
    list_describe_briefly(&self->list, &card);
    if (card.title) {
        draw_rule(take_top(&panel, 1), card.title);
        card_draw(&card, panel);
    }
    card_free(&card);
}

static void step_position(struct app *app, void *pane, int direction)
{
    struct memory_pane *self = pane;

    if (self->heap)
        move_cursor(self, self->place.view.cursor + direction);
}

static void step_column(struct app *app, void *pane, int direction)
{
    struct memory_pane *self = pane;
    struct heap_view view = self->place.view;
    int width = self->plot_area.width ? self->plot_area.width : COLS;

    if (!self->heap || view.length <= width) {
        step_position(app, pane, direction);
        return;
    }
    int column = heap_column_of(view, width, view.cursor) + direction;
    move_cursor(self, column >= 0 && column < width ? heap_position_in(self->heap, view, width, column)
                                                    : view.cursor + direction * (view.length / width));
}

static void zoom(struct app *app, void *pane, int direction)
{
    struct memory_pane *self = pane;
    struct heap_view *view = &self->place.view;

    if (!self->heap)
        return;
    int64_t length = !direction      ? length_of(self->heap)
                     : direction > 0 ? MAX(view->length / 2, FEWEST_POSITIONS)
                                     : view->length * 2;
    view->from = view->cursor - (view->cursor - view->from) * length / view->length;
    view->length = length;
    move_cursor(self, view->cursor);
}

static void pan(struct app *app, void *pane, int direction)
{
    struct memory_pane *self = pane;
    int64_t distance = direction * MAX(self->place.view.length / 4, 1);

    if (self->heap) {
        self->place.view.from += distance;
        move_cursor(self, self->place.view.cursor + distance);
    }
}

static void go_to_peak(struct app *app, void *pane, int argument)
{
    struct memory_pane *self = pane;

    if (self->heap)
        move_cursor(self, self->heap->peak_position);
}

static void fit_buffer(struct app *app, void *pane, int argument)
{
    struct memory_pane *self = pane;
    const struct buffer *buffer = selected_buffer(self);

    if (buffer && buffer->lifetime != UNKNOWN) {
        self->place.view.length = MAX(buffer->lifetime * 5 / 4, FEWEST_POSITIONS);
        self->place.view.from = buffer->first - (self->place.view.length - buffer->lifetime) / 2;
        move_cursor(self, self->place.view.cursor);
    }
}

static void roll_up(struct app *app, void *pane, int argument)
{
    struct memory_pane *self = pane;

    rollup_advance(&self->place.rollup, &self->list);
}

static void show_program(struct memory_pane *self, const char *program)
{
    self->place.program = hash_text(program);
    self->place.view.length = 0;
}

static void choose_program(struct app *app, int64_t space, const char *name)
{
    app->query.memory_space = space;
    app->query.position = UNKNOWN;
    show_program((struct memory_pane *)app->pane, name);
}

static void choose_space(struct app *app, int64_t space, const char *name)
{
    const struct heap *heap = ((struct memory_pane *)app->pane)->heap;

    if (heap)
        choose_program(app, space, heap->program);
}

static void pick(struct app *app, void *pane, int picks_space)
{
    struct memory_pane *self = pane;
    char text[64];

    if (!self->heap)
        return;
    menu_open(&app->overlay, picks_space ? "Memory space" : "Program, largest peak first",
              picks_space ? choose_space : choose_program);
    for (const struct heap *heap = self->heaps->items; heap < self->heaps->items + self->heaps->count; heap++) {
        snprintf(text, sizeof text, "%" PRId64 " (%s)", heap->memory_space, memory_space_name(heap->memory_space));
        if (picks_space ? heap->program == self->heap->program : heap->memory_space == self->heap->memory_space)
            menu_add(&app->overlay, picks_space ? text : heap->program, format_bytes(heap->peak_bytes).text,
                     heap->memory_space, heap == self->heap);
    }
}

static void click(struct app *app, struct pane *pane, int y, int x)
{
    struct memory_pane *self = (struct memory_pane *)pane;
    struct rect area = self->plot_area;

    if (self->heap && self->heap->point_count && x >= area.x && x < area.x + area.width)
        move_cursor(self, heap_position_in(self->heap, self->place.view, area.width, x - area.x));
}

static void reveal(struct app *app, struct pane *pane)
{
    struct memory_pane *self = (struct memory_pane *)pane;

    self->seeking = true;
    app->query.position = UNKNOWN;
    show_program(self, app->focus.is.program ? app->focus.is.program : app->focus.op.program);
}

static const char *shown_program(const struct pane *pane)
{
    const struct memory_pane *self = (const struct memory_pane *)pane;

    return self->heap && self->heap != find_heap(self->heaps, 0, self->heap->memory_space) ? self->heap->program : NULL;
}

static void destroy(struct pane *pane)
{
    struct memory_pane *self = (struct memory_pane *)pane;

    slot_clear(&self->slot);
    arena_free(&self->filter_arena);
    arena_free(&self->table_arena);
}

/* clang-format off */
static const struct binding bindings[] = {
    {{KEY_LEFT, 'h'},  step_column,   -1, "Move the cursor a column left", "h/l cursor"},
    {{KEY_RIGHT, 'l'}, step_column,   1,  "Move the cursor a column right", NULL},
    {{','},            step_position, -1, "Previous position in the plan", NULL},
    {{'.'},            step_position, 1,  "Next position in the plan", NULL},
    {{'*', 'x'},       go_to_peak,    0,  "Go to the peak", NULL},
    {{'u'},            roll_up,       0,  "Roll the buffers up by role, stack or shape", "u roll up"},
    {{'t'},            tab_switch,    0,  "Switch to the allocators at run time", NULL},
    {{'w', '+', '='},  zoom,          1,  "Zoom in on the cursor", "w/s zoom"},
    {{'s', '-'},       zoom,          -1, "Zoom out", NULL},
    {{'a'},            pan,           -1, "Pan left", NULL},
    {{'d'},            pan,           1,  "Pan right", NULL},
    {{'f'},            fit_buffer,    0,  "Fit the selected buffer's span", NULL},
    {{'0'},            zoom,          0,  "Show the whole program", NULL},
    {{'p'},            pick,          0,  "Pick a program", "p program"},
    {{'m'},            pick,          1,  "Pick a memory space", NULL},
};
/* clang-format on */
const struct keymap memory_keymap = KEYMAP("Memory plan", bindings);

struct pane *memory_pane_new(const struct pane_kind *kind)
{
    static const struct pane_type type = {.update = update,
                                          .draw = draw,
                                          .destroy = destroy,
                                          .click = click,
                                          .reveal = reveal,
                                          .shown_program = shown_program};
    struct memory_pane *self = xcalloc(1, sizeof *self);

    _Static_assert(sizeof self->place <= LARGEST_PLACE, "a visit must hold the place");
    self->pane = list_pane(&type, "memory", "Memory", &self->list);
    self->list.open_depth = INT64_MAX;
    self->pane.place = &self->place;
    self->pane.place_size = sizeof self->place;
    return &self->pane;
}
