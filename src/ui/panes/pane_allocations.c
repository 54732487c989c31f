/* One allocator at run time: its use over time, and what is allocated at the cursor. */
#include <inttypes.h>

#include "analysis/memory/allocators.h"
#include "ui/app/list.h"
#include "ui/panes/pane_parts.h"
#include "ui/widgets/series_plot.h"

struct allocations_place {
    uint64_t allocator;  /* its key; 0 for the fullest */
    int64_t position;    /* UNKNOWN for the peak */
    struct range window; /* empty for all that is in scope */
};

struct allocations_pane {
    struct pane pane;
    struct list list;
    struct allocations_place place;
    struct slot slot;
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

static int64_t time_of(const struct allocator *allocator, int64_t position)
{
    return allocator->snapshots[position].at_ps + allocator->host->offset_ps;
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

/* The first snapshot in scope at or after the time; the end if there is none. */
static int64_t first_from(const struct allocator *allocator, int64_t at_ps)
{
    int64_t low = allocator->first;

    for (int64_t high = allocator->end; low < high;) {
        int64_t middle = low + (high - low) / 2;

        if (time_of(allocator, middle) < at_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The fullest snapshot in the range; with none there, the one before it; else UNKNOWN. */
static int64_t fullest_in(const struct allocator *allocator, struct range range)
{
    int64_t first = first_from(allocator, range.from_ps), end = first_from(allocator, range.until_ps), fullest = first;

    for (int64_t i = first; i < end; i++)
        fullest = snapshot_used_bytes(&allocator->snapshots[i]) > snapshot_used_bytes(&allocator->snapshots[fullest])
                      ? i
                      : fullest;
    return first < end ? fullest : first > allocator->first ? first - 1 : UNKNOWN;
}

/* What was in use when a range began counts too. */
static double highest_use(const void *series, struct range range)
{
    const struct allocator *allocator = series;
    const int64_t positions[] = {fullest_in(allocator, range),
                                 fullest_in(allocator, (struct range){range.from_ps, range.from_ps})};
    double highest = NAN;

    for (size_t i = 0; i < COUNT(positions); i++)
        if (positions[i] != UNKNOWN)
            highest = fmax(highest, (double)snapshot_used_bytes(&allocator->snapshots[positions[i]]));
    return highest;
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
    self->allocator = self->allocators ? fullest_allocator(self->allocators) : NULL;
    for (size_t i = 0; self->allocator && i < self->allocators->count; i++) {
        const struct allocator *one = &self->allocators->items[i];

        if (key_of(one->host_name, one->name) == self->place.allocator)
            self->allocator = one;
    }
    if (!self->allocator)
        return;
    self->place.allocator = key_of(self->allocator->host_name, self->allocator->name);
    pattern_set_exact(app->query.allocator, self->allocator->name);
    app->query.position = self->place.position == UNKNOWN ? UNKNOWN : cursor_of(self);
    query = app->query;
    pattern_set_exact(query.scope.host, self->allocator->host_name);
    list_show_report(app, pane->list, &allocations_report, &query);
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
    if (allocator->lifetime_peak_bytes > allocator->peak_bytes && pen.end - pen.x > 30)
        pen_printf(&pen, STYLE_DIM, "  outside the capture %s", format_bytes(allocator->lifetime_peak_bytes).text);
}

static const char *cursor_title(const struct allocations_pane *self, struct arena *arena)
{
    int64_t position = cursor_of(self);
    const struct snapshot *now = &self->allocator->snapshots[position];

    return arena_printf(arena, "%s %s: %s in use%s%s", position == self->allocator->peak_position ? "Peak, at" : "At",
                        format_moment(time_of(self->allocator, position), range_length(window_of(self)) / 1000).text,
                        format_bytes(snapshot_used_bytes(now)).text,
                        isnan(now->fragmentation_share) ? "" : ", fragmentation ",
                        isnan(now->fragmentation_share) ? "" : format_share(now->fragmentation_share).text);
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
    struct series_plot plot = {window_of(self),
                               0,
                               (double)allocator->peak_bytes,
                               true,
                               time_of(allocator, cursor_of(self)),
                               allocator->peak_at_ps,
                               highest_use,
                               allocator};

    draw_heading(app, allocator, pen_in(take_top(&area, 1), 0));
    self->plot_area = series_plot_draw(&plot, take_top(&area, area.height / 2));
    draw_rule(take_top(&area, 1), cursor_title(self, &card.arena));
    list_draw(&self->list, area);
    list_describe(&self->list, &card);
    if (card.title) {
        draw_rule(take_top(&panel, 1), card.title);
        card_draw_flowed(&card, panel);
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

    self->place = (struct allocations_place){(uint64_t)key, UNKNOWN, {0, 0}};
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
}

/* clang-format off */
static const struct binding bindings[] = {
    {{KEY_LEFT, 'h'},  step_column,   -1, "Move the cursor to the snapshots on the left", "h/l cursor"},
    {{KEY_RIGHT, 'l'}, step_column,   1,  "Move the cursor to those on the right", NULL},
    {{','},            step_snapshot, -1, "Previous snapshot", NULL},
    {{'.'},            step_snapshot, 1,  "Next snapshot", NULL},
    {{'*', 'x'},       step_snapshot, 0,  "Go to the peak", NULL},
    {{'t'},            tab_switch,    0,  "Switch to the compiler's plan", "t plan"},
    {{'w', '+', '='},  zoom,          1,  "Zoom in on the cursor", "w/s zoom"},
    {{'s', '-'},       zoom,          -1, "Zoom out", NULL},
    {{'a'},            pan,           -1, "Pan to earlier", NULL},
    {{'d'},            pan,           1,  "Pan to later", NULL},
    {{'0'},            zoom,          0,  "Show the whole capture", NULL},
    {{'p'},            pick,          0,  "Pick an allocator", "p allocator"},
};
/* clang-format on */

const struct keymap allocations_keymap = KEYMAP("Memory at run time", bindings);

bool has_only_snapshots(const struct run *run)
{
    size_t snapshots = 0, programs = 0;

    for (size_t i = 0; i < run->hosts.count; i++) {
        snapshots += host_has_snapshots(run->hosts.items[i]);
        programs += run->hosts.items[i]->programs.count + run->hosts.items[i]->stored.heaps.count;
    }
    return snapshots && !programs;
}

struct pane *allocations_pane_new(const struct pane_kind *kind)
{
    static const struct pane_type type = {
        .update = update, .draw = draw, .destroy = destroy, .click = click, .reveal = reveal};
    struct allocations_pane *self = xcalloc(1, sizeof *self);

    self->pane = list_pane(&type, "allocations", "Memory", &self->list);
    self->pane.place = &self->place;
    self->pane.place_size = sizeof self->place;
    return &self->pane;
}
