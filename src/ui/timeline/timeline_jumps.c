/* Moves that cross tracks: to a match, along a flow, and to the evidence of another pane. */
#include <stdlib.h>

#include "analysis/layers/layer_track.h"
#include "analysis/links/links.h"
#include "ui/timeline/timeline.h"

/* How many times the event's length a window is, after a jump that zooms. */
enum { CONTEXT = 8 };

struct search_input {
    struct search search;
    struct run_track tracks[];
};

static const void *compute_search(struct request *request, const void *input, size_t size, struct error *err)
{
    const struct search_input *in = input;

    return matches_compute(request, &in->search, in->tracks, (size - sizeof *in) / sizeof *in->tracks, err);
}

/* Matches are ordered by time, then by track and lane. */
struct spot {
    int64_t at_ps;
    uint64_t track;
    struct event_ref ref;
};

static bool precedes(struct spot a, struct spot b)
{
    if (a.at_ps != b.at_ps)
        return a.at_ps < b.at_ps;
    if (a.track != b.track)
        return a.track < b.track;
    return a.ref.lane != b.ref.lane ? a.ref.lane < b.ref.lane : a.ref.index < b.ref.index;
}

struct candidate {
    struct spot spot;
    const struct track_matches *in;
};

static struct candidate candidate_of(const struct app *app, const struct track_matches *in, uint32_t lane,
                                     uint32_t match)
{
    struct event_ref ref = {lane, matches_event(&in->lanes[lane], match)};
    int64_t offset_ps = app->run->hosts.items[in->at.host]->offset_ps;

    return (struct candidate){{track_start(in->track, ref) + offset_ps, track_key(in->at), ref}, in};
}

struct neighbours {
    struct candidate last_before, first_from;
    size_t before;
};

static struct neighbours neighbours_of(const struct app *app, const struct matches *matches, struct spot spot)
{
    struct neighbours found = {0};

    for (const struct track_matches *in = matches->tracks; in < matches->tracks + matches->track_count; in++) {
        for (uint32_t lane = 0; lane < in->track->shown_lanes; lane++) {
            uint32_t low = 0;

            for (uint32_t high = in->lanes[lane].count; low < high;) {
                uint32_t middle = low + (high - low) / 2;

                if (precedes(candidate_of(app, in, lane, middle).spot, spot))
                    low = middle + 1;
                else
                    high = middle;
            }
            found.before += low;
            if (low &&
                (!found.last_before.in || precedes(found.last_before.spot, candidate_of(app, in, lane, low - 1).spot)))
                found.last_before = candidate_of(app, in, lane, low - 1);
            if (low < in->lanes[lane].count &&
                (!found.first_from.in || precedes(candidate_of(app, in, lane, low).spot, found.first_from.spot)))
                found.first_from = candidate_of(app, in, lane, low);
        }
    }
    return found;
}

static struct spot selected_spot(const struct timeline *self)
{
    return (struct spot){
        timeline_selection(self).from_ps, track_key(self->place.row.at), {self->place.row.lane, self->place.event}};
}

static void zoom_to_selection(struct app *app, struct timeline *self)
{
    struct range span = timeline_selection(self);
    int64_t length_ps = MIN(range_length(span), TIME_LIMIT / CONTEXT) * CONTEXT;

    if (length_ps)
        timeline_set_window(app, self, span.from_ps - (length_ps - range_length(span)) / 2, length_ps);
    timeline_select_event(app, self, self->place.event);
}

static void move_to_match(struct app *app, struct timeline *self)
{
    bool backward = app->search_move == SEARCH_PREVIOUS;
    struct spot from = selected_spot(self);

    /* A new search prefers what is on screen already, and an op's events those in scope. */
    if (app->search_move == SEARCH_HERE)
        from = (struct spot){
            self->fits_match && self->range ? self->range->range.from_ps : self->place.from_ps, 0, {0, 0}};
    else if (!backward)
        from.ref.index += from.ref.index != NONE;
    struct neighbours near = neighbours_of(app, self->found, from);
    if (!(backward ? near.last_before : near.first_from).in)
        near = neighbours_of(app, self->found, (struct spot){backward ? INT64_MAX : INT64_MIN, 0, {0, 0}});
    struct candidate target = backward ? near.last_before : near.first_from;
    timeline_go_to(app, self, target.in->at, target.spot.ref);
    if (self->fits_match && self->place.event != NONE)
        zoom_to_selection(app, self);
}

static void ask_for_matches(struct app *app, struct timeline *self)
{
    struct query query = timeline_filter_query(app);
    size_t size = sizeof(struct search_input) + self->searched.count * sizeof(struct run_track);
    struct search_input *input = xcalloc(size, 1);

    input->search = app->search;
    for (size_t i = 0; i < self->searched.count; i++)
        input->tracks[i] = self->searched.items[i];
    self->found = slot_get(app, &self->search_slot, (struct recipe){compute_search, &query, input, size});
    free(input);
}

void timeline_update_search(struct app *app, struct timeline *self)
{
    if (!filter_is_set(&app->matcher.filter)) {
        slot_clear(&self->search_slot);
        self->found = NULL;
        return;
    }
    ask_for_matches(app, self);
    if (slot_is_current(&self->search_slot))
        self->found_serial = app->search_serial;
    /* A match may unfold another device. Its derived tracks can take a while, and the matches so far stand meanwhile.
     */
    self->pane.matches_known = slot_is_current(&self->search_slot) ||
                               (self->found && self->found_serial == app->search_serial && !self->is_filtered);
    if (!self->pane.matches_known)
        return;
    if (self->found->count && app->search_move != SEARCH_STAY) {
        move_to_match(app, self);
        /* The move may have unfolded more tracks to search. */
        ask_for_matches(app, self);
    }
    app->search_move = SEARCH_STAY;
    self->fits_match = false;
    self->pane.match_count = self->found->count;
    self->pane.match_number = 0;
    if (self->found->count) {
        struct neighbours near = neighbours_of(app, self->found, selected_spot(self));

        if (near.first_from.in && !precedes(selected_spot(self), near.first_from.spot))
            self->pane.match_number = near.before + 1;
    }
}

static const void *compute_flow(struct request *request, const void *input, size_t size, struct error *err)
{
    const struct flow_request *flow = input;
    const struct host *host = request->run->hosts.items[flow->from.at.host];
    struct link_ends *ends = arena_new(request->arena, struct link_ends, 1);

    *ends = links_follow(host, shown_track_get(host, flow->from.at.id),
                         (struct event_ref){flow->from.lane, flow->event}, flow->forward, request->arena);
    return ends;
}

static void follow_to(struct app *app, int64_t index, const char *name)
{
    struct timeline *self = (struct timeline *)app->panes.items[PANE_TIMELINE];
    const struct link_end *end = &self->flow_ends->items[index];

    trail_remember(app);
    timeline_go_to(app, self, (struct run_track){self->flow.from.at.host, {end->track, TRACK_STORED}}, end->ref);
}

void timeline_update_flow(struct app *app, struct timeline *self)
{
    struct query query = query_default();

    if (!self->following)
        return;
    self->flow_ends =
        slot_get(app, &self->flow_slot, (struct recipe){compute_flow, &query, &self->flow, sizeof self->flow});
    if (!slot_is_current(&self->flow_slot))
        return;
    self->following = false;
    const struct host *host = app->run->hosts.items[self->flow.from.at.host];
    menu_open(&app->overlay, self->flow.forward ? "This leads to" : "This comes from", follow_to);
    for (size_t i = 0; i < self->flow_ends->count; i++) {
        const struct link_end *end = &self->flow_ends->items[i];
        const struct track *track = &host->tracks.items[end->track];
        char remark[128];

        snprintf(remark, sizeof remark, "%8s  %.12s %.24s", format_time(range_length(track_span(track, end->ref))).text,
                 track_process(host, track)->short_name, track->name);
        menu_add(&app->overlay, track_label(track, end->ref)->name, remark, (int64_t)i, false);
    }
    if (!menu_settle(app, &app->overlay))
        app_say(app, self->flow.forward ? "No flow leaves this event or those inside it"
                                        : "No flow leads to this event or those around it");
}

static void reveal_event(struct app *app, struct timeline *self, const struct evidence *focus)
{
    struct run_track at = {0};

    while (app->run->hosts.items[at.host] != focus->host)
        at.host++;
    for (at.id.base = 0; at.id.base < focus->host->tracks.count; at.id.base++) {
        for (at.id.kind = 0; at.id.kind < SHOWN_KINDS; at.id.kind++) {
            if ((at.id.kind != TRACK_STORED) != focus->track->derived ||
                shown_track_peek(focus->host, at.id) != focus->track)
                continue;
            timeline_go_to(app, self, at, focus->event);
            if (self->place.event != NONE)
                zoom_to_selection(app, self);
            return;
        }
    }
    /* The work of a step, which the timeline draws by its window. */
    timeline_look_at(app, self, range_shift(track_span(focus->track, focus->event), focus->host->offset_ps));
}

/* One device of each host, without its derived tracks, and the threads of the late one. */
static void unfold_for_meeting(struct app *app, struct timeline *self, const struct host *late)
{
    self->seen = NO_TIME;
    for (uint32_t h = 0; h < app->run->hosts.count; h++) {
        const struct host *host = app->run->hosts.items[h];
        bool has_device = false;

        for (uint32_t i = 0; i < host->tracks.count; i++) {
            const struct track *track = &host->tracks.items[i];
            const struct process *process = track_process(host, track);
            bool opens = process->runs_ops ? !has_device : host == late && process->kind == PROCESS_HOST;

            if (i == process->first_track)
                idmap_put(&self->folds, track_key((struct run_track){h, {i, DERIVED_PROCESS_BUSY}}),
                          opens ? FOLD_OPEN : FOLD_CLOSED);
            if (track->leads_ops)
                idmap_put(&self->folds, track_key((struct run_track){h, {i, TRACK_STORED}}), FOLD_PARTLY);
            if (host == late && process->kind == PROCESS_HOST && i == process->first_track)
                self->place.row = (struct row_key){{h, {i, TRACK_STORED}}, 0};
            has_device |= process->runs_ops && i + 1 == process->first_track + process->track_count;
        }
    }
    app_update(app);
}

/* An op's events are shown as a search, so that n and N step through its runs. */
void timeline_reveal(struct app *app, struct pane *pane)
{
    struct timeline *self = (struct timeline *)pane;
    const struct evidence *focus = &app->focus.is;
    const struct op *op = focus->events_first && focus->event_name ? NULL : focus->op;
    struct search search = {.ops_only = op != NULL};

    app_update(app);
    self->opening.awaits_steps = false;
    if (focus->met_host)
        unfold_for_meeting(app, self, focus->host);
    if (focus->track) {
        reveal_event(app, self, focus);
        return;
    }
    if (focus->has_range) {
        timeline_look_at(app, self, focus->range);
        return;
    }
    pattern_set_exact(search.pattern, op ? op->name : focus->event_name);
    if (op && *op->program)
        pattern_set_exact(search.program, op->program);
    search_set(app, &search);
    app->search_move = SEARCH_HERE;
    self->fits_match = true;
}
