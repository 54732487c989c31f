/* One allocator at run time: its use over time, and what is allocated at the cursor. */
#include <inttypes.h>

#include "analysis/memory/allocators.h"
#include "base/builder.h"
#include "ui/app/list.h"
#include "ui/panes/pane_parts.h"
#include "ui/widgets/allocator_plot.h"
#include "ui/widgets/series_plot.h"

struct allocations_place {
    uint64_t allocator;  /* its key; 0 for the fullest */
    int64_t position;    /* UNKNOWN for the peak */
    struct range window; /* empty for all that is in scope */
    enum grouping rollup;
    bool shows_segments;
    bool has_started; /* at its last failure, if it has one */
};

struct strata_choice {
    uint64_t allocator, by_source;
};

struct allocator_strata {
    struct strata_choice of;
    struct strata strata;
};

struct allocations_pane {
    struct pane pane;
    struct list list;
    struct allocations_place place;
    struct slot slot, strata_slot;
    const struct strata *strata; /* NULL until they are there */
    const struct allocators *allocators;
    const struct allocator *allocator;
    struct rect plot_area;
};

static const void *compute(struct request *request, const void *input, size_t size, struct error *err)
{
    struct allocators *allocators = arena_new(request->arena, struct allocators, 1);

    *allocators = allocators_compute(request);
    return allocators;
}

static uint64_t key_of(const char *host, const char *allocator)
{
    return hash_mix(hash_text(host), hash_text(allocator));
}

static int64_t cursor_of(const struct allocations_pane *self)
{
    const struct allocator *allocator = self->allocator;

    return self->place.position == UNKNOWN ? allocator->peak_position
                                           : CLAMP(self->place.position, allocator->first, allocator->end - 1);
}

static struct range whole_window(const struct allocator *allocator)
{
    return (struct range){time_of(allocator, allocator->first), time_of(allocator, allocator->end - 1) + 1};
}

static struct range window_of(const struct allocations_pane *self)
{
    return range_length(self->place.window) ? self->place.window : whole_window(self->allocator);
}

static const void *compute_strata(struct request *request, const void *input, size_t size, struct error *err)
{
    struct allocator_strata *out = arena_new(request->arena, struct allocator_strata, 1);
    struct allocators allocators = allocators_compute(request);

    memcpy(&out->of, input, size);
    for (size_t i = 0; i < allocators.count; i++)
        if (key_of(allocators.items[i].host_name, allocators.items[i].name) == out->of.allocator)
            out->strata = strata_of_allocator(&allocators.items[i], out->of.by_source, request->arena);
    return out;
}

/* The nearest in this direction, going round; UNKNOWN if there is none. */
static int64_t next_failure(const struct allocator *allocator, int64_t position, int direction)
{
    for (int64_t i = 1; allocator->host->failures.count && i <= allocator->in_scope; i++) {
        int64_t at = allocator->first +
                     (position - allocator->first + allocator->in_scope + direction * i) % allocator->in_scope;

        if (allocator->snapshots[at].kind == SNAPSHOT_FAILURE)
            return at;
    }
    return UNKNOWN;
}

/* One that failed is the one that people come for. */
static const struct allocator *first_allocator(const struct allocators *allocators)
{
    for (size_t i = 0; i < allocators->count; i++)
        if (next_failure(&allocators->items[i], allocators->items[i].first, 1) != UNKNOWN)
            return &allocators->items[i];
    return fullest_allocator(allocators);
}

const struct allocator_plot *peak_memory_plot(struct request *request)
{
    struct allocator_plot *plot = arena_new(request->arena, struct allocator_plot, 1);
    struct strata *strata = arena_new(request->arena, struct strata, 1);
    struct allocators allocators = allocators_compute(request);
    const struct allocator *allocator = first_allocator(&allocators);

    if (allocator && range_length(whole_window(allocator)) > 1) {
        *strata = strata_of_allocator(allocator, false, request->arena);
        *plot = (struct allocator_plot){allocator, strata->marks ? strata : NULL, whole_window(allocator),
                                        allocator->peak_position};
    }
    return plot;
}

static const struct allocator *wanted_allocator(const struct allocators *allocators, uint64_t key)
{
    for (size_t i = 0; i < allocators->count; i++)
        if (key_of(allocators->items[i].host_name, allocators->items[i].name) == key)
            return &allocators->items[i];
    return first_allocator(allocators);
}

static void update_strata(struct app *app, struct allocations_pane *self, const struct query *query)
{
    struct strata_choice choice = {self->place.allocator, self->place.rollup == GROUP_BY_STACK};
    const struct allocator_strata *found =
        slot_get(app, &self->strata_slot, (struct recipe){compute_strata, query, &choice, sizeof choice});

    self->strata = found && found->of.allocator == choice.allocator && found->strata.marks ? &found->strata : NULL;
}

static void update(struct app *app, struct pane *pane)
{
    struct allocations_pane *self = (struct allocations_pane *)pane;
    struct query query = query_for_scope(&app->query);

    /* The options only say where to start. */
    if (!self->allocators) {
        self->place.position = app->query.position;
        pattern_set(query.allocator, app->query.allocator);
    }
    self->allocators = slot_get(app, &self->slot, (struct recipe){compute, &query, NULL, 0});
    self->allocator = self->allocators ? wanted_allocator(self->allocators, self->place.allocator) : NULL;
    if (!self->allocator)
        return;
    if (!self->place.has_started && self->place.position == UNKNOWN)
        self->place.position = next_failure(self->allocator, self->allocator->first, -1);
    self->place.has_started = true;
    self->place.allocator = key_of(self->allocator->host_name, self->allocator->name);
    update_strata(app, self, &query);
    pattern_set_exact(app->query.allocator, self->allocator->name);
    app->query.position = self->place.position == UNKNOWN ? UNKNOWN : cursor_of(self);
    query = app->query;
    pattern_set_exact(query.scope.host, self->allocator->host_name);
    query.grouping = self->place.rollup;
    list_show_report(app, pane->list,
                     self->place.shows_segments ? &segments_report
                     : self->place.rollup       ? &memory_tree_report
                                                : &allocations_report,
                     &query);
    list_update(app, pane);
}

static void draw_heading(const struct app *app, const struct allocator *allocator, struct pen pen)
{
    pen_printf(&pen, STYLE_DIM, " At run time: allocator ");
    pen_printf(&pen, STYLE_STRONG, "%s%s%s", allocator->name, app->run->hosts.count > 1 ? " on " : "",
               app->run->hosts.count > 1 ? allocator->host_name : "");
    pen_text(&pen, STYLE_DIM, "  peak ");
    pen_text(&pen, STYLE_PLAIN, format_bytes(allocator->peak_bytes).text);
    if (allocator->capacity_bytes != UNKNOWN)
        pen_printf(&pen, STYLE_DIM, " of %s", format_bytes(allocator->capacity_bytes).text);
    if (allocator->reserved_peak_bytes != UNKNOWN && pen.end - pen.x >= 24)
        pen_printf(&pen, STYLE_DIM, "  most reserved %s", format_bytes(allocator->reserved_peak_bytes).text);
    if (allocator->lifetime_peak_bytes > allocator->peak_bytes && pen.end - pen.x > 30)
        pen_printf(&pen, STYLE_DIM, "  outside the capture %s", format_bytes(allocator->lifetime_peak_bytes).text);
}

static const char *cursor_title(const struct allocations_pane *self, struct arena *arena)
{
    int64_t position = cursor_of(self);
    const struct snapshot *now = &self->allocator->snapshots[position];
    struct builder out = {0};

    if (now->kind == SNAPSHOT_FAILURE)
        builder_printf(&out, "Failed to get %s", format_bytes(now->bytes).text);
    else
        builder_add(&out, position == self->allocator->peak_position ? "Peak" : "At");
    if (range_length(whole_window(self->allocator)) > 1)
        builder_printf(&out, "%s %s",
                       position == self->allocator->peak_position || now->kind == SNAPSHOT_FAILURE ? ", at" : "",
                       format_moment(time_of(self->allocator, position), range_length(window_of(self)) / 1000).text);
    builder_printf(&out, ": %s in use", format_bytes(snapshot_used_bytes(now)).text);
    if (self->place.rollup && !self->place.shows_segments)
        builder_printf(&out, ", %s", rollup_title(self->place.rollup));
    else if (now->reserved_bytes)
        builder_printf(&out, " of %s reserved", format_bytes(now->reserved_bytes).text);
    else if (!isnan(now->fragmentation_share))
        builder_printf(&out, ", fragmentation %s", format_share(now->fragmentation_share).text);
    return builder_finish(&out, arena);
}

static void draw(struct app *app, struct pane *pane, struct rect area)
{
    struct allocations_pane *self = (struct allocations_pane *)pane;
    const struct allocator *allocator = self->allocator;
    struct card card = {0};

    if (!allocator) {
        draw_notice(area, self->allocators ? self->allocators->note : COMPUTING);
        return;
    }

    struct rect panel = take_details(app, &area, area.height >= 18 ? 2 + area.height / 20 : 0);
    struct allocator_plot plot = {allocator, self->strata, window_of(self), cursor_of(self)};
    bool is_one_moment = range_length(whole_window(allocator)) == 1;

    draw_heading(app, allocator, pen_in(take_top(&area, 1), 0));
    self->plot_area = allocator_plot_draw(&plot, take_top(&area, is_one_moment ? 0 : area.height / 2));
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

/* Keeps the window in the capture, and the cursor in the window. */
static void show(struct allocations_pane *self, int64_t position, int64_t from_ps, int64_t length_ps)
{
    struct range whole = whole_window(self->allocator);

    self->place.position = CLAMP(position, self->allocator->first, self->allocator->end - 1);
    self->list.wants_top = true;
    length_ps = CLAMP(length_ps, 1, range_length(whole));

    int64_t cursor_ps = time_of(self->allocator, self->place.position);

    from_ps = CLAMP(from_ps, cursor_ps - length_ps + 1, cursor_ps);
    from_ps = CLAMP(from_ps, whole.from_ps, whole.until_ps - length_ps);
    self->place.window =
        length_ps < range_length(whole) ? (struct range){from_ps, from_ps + length_ps} : (struct range){0, 0};
}

static void move_to(struct allocations_pane *self, int64_t position)
{
    show(self, position, window_of(self).from_ps, range_length(window_of(self)));
}

static void step_snapshot(struct app *app, void *pane, int direction)
{
    struct allocations_pane *self = pane;

    if (self->allocator)
        move_to(self, direction ? cursor_of(self) + direction : self->allocator->peak_position);
}

static void go_to_failure(struct app *app, void *pane, int argument)
{
    struct allocations_pane *self = pane;
    int64_t position = self->allocator ? next_failure(self->allocator, cursor_of(self), 1) : UNKNOWN;

    if (position != UNKNOWN)
        move_to(self, position);
    else
        app_say(app, "No allocation failed here");
}

static void roll_up(struct app *app, void *pane, int argument)
{
    struct allocations_pane *self = pane;

    self->place.shows_segments = false;
    rollup_advance(&self->place.rollup, &self->list);
}

static void toggle_segments(struct app *app, void *pane, int argument)
{
    struct allocations_pane *self = pane;

    self->place.shows_segments = !self->place.shows_segments;
    self->list.sort = (struct list_sort){0};
    self->list.wants_top = true;
}

static void step_column(struct app *app, void *pane, int direction)
{
    struct allocations_pane *self = pane;

    if (!self->allocator)
        return;

    const struct allocator *allocator = self->allocator;
    struct range window = window_of(self);
    int width = self->plot_area.width ? self->plot_area.width : COLS;
    struct range here =
        series_column_range(window, width, series_column_of(window, width, time_of(allocator, cursor_of(self))));
    int64_t next = direction > 0 ? first_from(allocator, here.until_ps) : first_from(allocator, here.from_ps) - 1;
    int column = next >= allocator->first && next < allocator->end
                     ? series_column_of(window, width, time_of(allocator, next))
                     : -1;

    move_to(self,
            column >= 0 && column < width ? fullest_in(allocator, series_column_range(window, width, column)) : next);
}

static void zoom(struct app *app, void *pane, int direction)
{
    struct allocations_pane *self = pane;

    if (!self->allocator)
        return;

    int64_t length_ps = !direction      ? INT64_MAX
                        : direction > 0 ? range_length(window_of(self)) / 2
                                        : range_length(window_of(self)) * 2;

    show(self, cursor_of(self), time_of(self->allocator, cursor_of(self)) - length_ps / 2, length_ps);
}

static void pan(struct app *app, void *pane, int direction)
{
    struct allocations_pane *self = pane;

    if (!self->allocator)
        return;

    int64_t length_ps = range_length(window_of(self)), distance_ps = direction * (length_ps / 4);
    int64_t position =
        first_from(self->allocator, time_of(self->allocator, cursor_of(self)) + distance_ps) - (direction < 0);

    show(self, position, window_of(self).from_ps + distance_ps, length_ps);
}

static void choose(struct app *app, int64_t key, const char *name)
{
    struct allocations_pane *self = (struct allocations_pane *)app->pane;

    self->place = (struct allocations_place){(uint64_t)key, UNKNOWN, .rollup = self->place.rollup};
    self->list.wants_top = true;
    app->query.position = UNKNOWN;
}

static void pick(struct app *app, void *pane, int argument)
{
    struct allocations_pane *self = pane;
    char remark[128];

    if (!self->allocator)
        return;
    menu_open(&app->overlay, "Allocator", choose);
    for (const struct allocator *one = self->allocators->items; one < self->allocators->items + self->allocators->count;
         one++) {
        snprintf(remark, sizeof remark, "%9s  %.60s", format_bytes(one->peak_bytes).text, one->host_name);
        menu_add(&app->overlay, one->name, remark, (int64_t)key_of(one->host_name, one->name), one == self->allocator);
    }
}

static void click(struct app *app, struct pane *pane, int y, int x)
{
    struct allocations_pane *self = (struct allocations_pane *)pane;
    struct rect area = self->plot_area;

    if (self->allocator && x >= area.x && x < area.x + area.width)
        move_to(self, fullest_in(self->allocator, series_column_range(window_of(self), area.width, x - area.x)));
}

static void reveal(struct app *app, struct pane *pane)
{
    const struct evidence *focus = &app->focus.is;

    pattern_set(app->query.allocator, "");
    choose(app, focus->event_name ? (int64_t)key_of(focus->host->name, focus->event_name) : 0, NULL);
}

static void destroy(struct pane *pane)
{
    slot_clear(&((struct allocations_pane *)pane)->slot);
    slot_clear(&((struct allocations_pane *)pane)->strata_slot);
}

/* clang-format off */
static const struct binding bindings[] = {
    {{KEY_LEFT, 'h'},  step_column,   -1, "Move the cursor to the snapshots on the left", "h/l cursor"},
    {{KEY_RIGHT, 'l'}, step_column,   1,  "Move the cursor to those on the right", NULL},
    {{','},            step_snapshot, -1, "Previous snapshot", NULL},
    {{'.'},            step_snapshot, 1,  "Next snapshot", NULL},
    {{'*', 'x'},       step_snapshot, 0,  "Go to the peak", NULL},
    {{'f'},            go_to_failure, 0,  "Go to the next failed allocation", NULL},
    {{'u'},            roll_up,       0,  "Roll the blocks up by role, stack or shape", "u roll up"},
    {{'m'},            toggle_segments, 0, "Map the segments and their holes, or list the blocks", NULL},
    {{'t'},            tab_switch,    0,  "Switch to the compiler's plan", NULL},
    {{'w', '+', '='},  zoom,          1,  "Zoom in on the cursor", "w/s zoom"},
    {{'s', '-'},       zoom,          -1, "Zoom out", NULL},
    {{'a'},            pan,           -1, "Pan to earlier", NULL},
    {{'d'},            pan,           1,  "Pan to later", NULL},
    {{'0'},            zoom,          0,  "Show the whole capture", NULL},
    {{'p'},            pick,          0,  "Pick an allocator", "p allocator"},
};
/* clang-format on */

const struct keymap allocations_keymap = KEYMAP("Memory at run time", bindings);

struct pane *allocations_pane_new(const struct pane_kind *kind)
{
    static const struct pane_type type = {
        .update = update, .draw = draw, .destroy = destroy, .click = click, .reveal = reveal};
    struct allocations_pane *self = xcalloc(1, sizeof *self);

    self->pane = list_pane(&type, "allocations", "Memory", &self->list);
    self->list.open_depth = INT64_MAX;
    self->pane.place = &self->place;
    self->pane.place_size = sizeof self->place;
    return &self->pane;
}
