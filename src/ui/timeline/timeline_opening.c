/* The first view: what the command line asks for, or else a typical step, with only the tracks that work in it. */
#include "analysis/steps/typical_step.h"
#include "analysis/trace/steps.h"
#include "names/markers.h"
#include "ui/timeline/timeline.h"

/* The last event may run this many times longer than all that came before it, and still be in the first view. */
enum { LONGEST_TAIL = 20, FEWEST_EVENTS_TO_JUDGE = 8 };

struct bounds {
    struct range on_devices, starts;
    struct range traced; /* between the profiler's own calls */
    size_t events;
};

static void add_lane(struct bounds *bounds, const struct track *track, uint32_t lane, int64_t offset_ps)
{
    struct event_ref first = {lane, 0}, last = {lane, track->lanes[lane].count - 1};
    struct range head = range_shift(track_span(track, first), offset_ps),
                 tail = range_shift(track_span(track, last), offset_ps);

    bounds->starts = range_union(bounds->starts, (struct range){head.from_ps, tail.from_ps});
    if (call_starts_profiler(track_label(track, first)->name))
        bounds->traced.from_ps = MAX(bounds->traced.from_ps, head.until_ps);
    if (call_stops_profiler(track_label(track, last)->name))
        bounds->traced.until_ps = MIN(bounds->traced.until_ps, tail.from_ps);
}

/* The time when the devices work, if any do; and neither the profiler's own calls nor the hours that one broken event
 * may claim. */
static struct range working_time(const struct run *run)
{
    struct bounds is = {NO_TIME, NO_TIME, run->span, 0};

    for (size_t h = 0; h < run->hosts.count; h++) {
        const struct host *host = run->hosts.items[h];

        for (size_t t = 0; t < host->tracks.count; t++) {
            const struct track *track = &host->tracks.items[t];

            is.events += track->event_count;
            if (track->runs_ops && track->event_count && is_device(track_process(host, track)))
                is.on_devices = range_union(is.on_devices, range_shift(track->span, host->offset_ps));
            for (uint32_t lane = 0; lane < track->lane_count; lane++)
                if (track->lanes[lane].count)
                    add_lane(&is, track, lane, host->offset_ps);
        }
    }
    struct range view = range_length(is.traced) ? range_union(is.traced, is.on_devices) : run->span;

    if (range_length(is.on_devices) && range_length(is.on_devices) < range_length(view) / 2)
        view = is.on_devices;
    if (is.events >= FEWEST_EVENTS_TO_JUDGE && range_length(is.starts) &&
        range_length(view) / LONGEST_TAIL > range_length(is.starts))
        return is.starts;
    return is.events ? view : (struct range){0, 0};
}

/* NONE if there is none in the range. */
static uint32_t longest_event(const struct row *row, struct range range)
{
    struct bucket all = range_length(range) ? timeline_sample(row_lane(row), range_shift(range, -row->host->offset_ps))
                                            : (struct bucket){0};

    return all.count ? row_event(row, lane_longest(row_lane(row), all)) : NONE;
}

/* How well a row suits the first selection; 0 if not at all. On a thread, the ops lie inside their executor's calls. */
static int merit_of(const struct row *row, struct range range)
{
    if (!row_has_events(row) || row->key.at.id.kind != TRACK_STORED)
        return 0;
    if (!row->track->runs_ops)
        return row->track->role == TRACK_THREAD;

    struct event_ref longest = {row->key.lane, longest_event(row, range)};

    return 2 + 2 * row->track->leads_ops + (longest.index != NONE && track_label(row->track, longest)->op != NONE);
}

/* The longest op in view on the track that leads the ops. */
static void select_first(struct timeline *self, struct range range)
{
    size_t best = 0;
    int most = 0;

    for (size_t i = 0; i < self->rows.count; i++) {
        int merit = merit_of(&self->rows.items[i], range);

        best = merit > most ? i : best;
        most = MAX(most, merit);
    }
    self->place.cursor_ps = self->place.from_ps + self->place.length_ps / 2;
    self->place.top = 0;
    timeline_select_row(self, best);

    uint32_t event = most ? longest_event(timeline_row(self), range) : NONE;

    if (event != NONE) {
        self->place.event = event;
        self->place.cursor_ps = range_middle(range_clip(timeline_selection(self), range));
    }
}

static void open_on_request(struct app *app, struct timeline *self)
{
    const struct scope *scope = &app->query.scope;
    struct range asked = range_clip(scope->range, app->run->span);
    struct range view = scope_has_range(scope) && range_length(asked) ? asked : working_time(app->run);

    timeline_fit(app, self, view);
    if (range_length(app->zoom)) {
        timeline_set_window(app, self, app->zoom.from_ps, range_length(app->zoom));
        self->shown_step = scope->step;
        view = timeline_window(self);
    }
    select_first(self, view);
    self->opening.awaits_steps = !range_length(app->zoom);
    self->opening.place = self->place;
}

static void open_on_step(struct app *app, struct timeline *self, const struct steps *steps)
{
    const struct host *host = app->run->hosts.items[self->leading_host];
    const struct step *step = typical_step(steps, self->leading_process);

    if (!step)
        return;

    struct range view = range_shift(step_window(steps, step, self->leading_process), host->offset_ps);

    snprintf(self->opening.title, sizeof self->opening.title, "%s step, %s",
             steps->all.count > 1 ? "a typical" : "the only", format_time(range_length(view)).text);
    timeline_fit(app, self, view);
    self->seen = timeline_window(self);
    timeline_list_rows(app, self);
    select_first(self, view);
    self->opening.place = self->place;
}

bool timeline_is_untouched(const struct timeline *self)
{
    const struct timeline_place *now = &self->place, *then = &self->opening.place;

    return now->from_ps == then->from_ps && now->length_ps == then->length_ps && now->cursor_ps == then->cursor_ps &&
           now->event == then->event && !self->marking;
}

static const void *find_steps(struct request *request, const void *input, size_t size, struct error *err)
{
    return host_steps(request->run->hosts.items[*(const uint32_t *)input]);
}

/* The first frame does not wait for the steps. The view moves when they come, unless the user has moved it. */
void timeline_update_opening(struct app *app, struct timeline *self)
{
    const struct scope *scope = &app->query.scope;
    struct query query = query_default();

    if (!self->place.length_ps)
        open_on_request(app, self);
    self->opening.awaits_steps &= timeline_is_untouched(self) && self->leading_host != NONE && !self->is_filtered &&
                                  !scope_has_range(scope) && scope->step == UNKNOWN;

    const struct steps *steps =
        self->opening.awaits_steps ? host_steps_peek(app->run->hosts.items[self->leading_host]) : NULL;

    if (steps) {
        self->opening.awaits_steps = false;
        open_on_step(app, self, steps);
    }
    if (self->opening.awaits_steps)
        slot_get(app, &self->opening.slot,
                 (struct recipe){find_steps, &query, &self->leading_host, sizeof self->leading_host});
    else
        slot_clear(&self->opening.slot);
}
