/* Under the rows: the details of the selected event, or the measure of the marked range. */
#include <inttypes.h>

#include "analysis/cost/op_facts.h"
#include "analysis/cost/peaks.h"
#include "analysis/events/stats.h"
#include "analysis/links/links.h"
#include "names/expressions.h"
#include "names/ops.h"
#include "names/short_names.h"
#include "ui/app/op_card.h"
#include "ui/timeline/timeline.h"

enum { LONGEST_FOLDED_NAME = 48 };

static const void *measure_range(struct request *request, const void *input, size_t size, struct error *err)
{
    struct range_stats *result = arena_new(request->arena, struct range_stats, 1);

    result->range = request->range;
    if (size) {
        result->stats = report_build(&stats_report, request);
        result->order = table_sort(&result->stats, table_column(&result->stats, "self_ps"), false, request->arena);
    }
    return result;
}

/* While marking, the statistics are those of the process that the cursor is in. */
void timeline_update_range(struct app *app, struct timeline *self)
{
    struct query query = query_for_scope(&app->query);
    const struct row *row = timeline_row(self);

    self->marking &= row != NULL;
    if (self->marking) {
        query.scope.range = timeline_marked(app, self);
        query.scope.step = UNKNOWN;
        pattern_set_exact(query.scope.host, row->host->name);
        pattern_set_exact(query.scope.device, row_process(row)->name);
    }
    self->range = NULL;
    if (scope_has_range(&query.scope) || query.scope.step != UNKNOWN)
        self->range = slot_get(app, &self->range_slot, (struct recipe){measure_range, &query, "", self->marking});
    else
        slot_clear(&self->range_slot);
    if (self->marking || (query.scope.step != UNKNOWN && !slot_is_current(&self->range_slot)))
        return;
    if (query.scope.step != UNKNOWN && query.scope.step != self->shown_step) {
        timeline_look_at(app, self, self->range->range);
    }
    self->shown_step = query.scope.step;
}

static const struct op *selected_op(const struct timeline *self)
{
    const struct row *row = timeline_row(self);

    if (!row || self->place.event == NONE)
        return NULL;
    uint32_t op = track_label(row->track, (struct event_ref){row->key.lane, self->place.event})->op;
    const struct op *ops = host_ops_peek(row->host);
    return op == NONE ? NULL : ops ? &ops[op] : &row->host->ops.items[op];
}

struct evidence timeline_evidence(struct app *app, struct pane *pane)
{
    const struct timeline *self = (struct timeline *)pane;
    const struct row *row = timeline_row(self);

    if (!row || self->place.event == NONE)
        return (struct evidence){0};
    const struct label *label = track_label(row->track, (struct event_ref){row->key.lane, self->place.event});
    return (struct evidence){.host = row->host, .op = selected_op(self), .event_name = label->name};
}

static void describe_row(const struct timeline *self, const struct row *row, struct card *card)
{
    const struct process *process = row_process(row);
    struct range window = timeline_window(self);

    card_set_title(card,
                   row_is_process(row) ? process->name : timeline_track_title(row->host, row->key.at.id, &card->arena));
    card_add(card, "cursor", format_moment(self->place.cursor_ps, timeline_column_ps(self)).text);
    if (row->track && row->track->role != TRACK_COUNTER && !row->filtered)
        card_printf(card, "busy", "%s of the %s in view", format_share(row_busy_share(row, window)).text,
                    format_time(range_length(window)).text);
    if (row_is_process(row)) {
        card_add(card, "chip", process->chip);
        card_add(card, "tracks", format_count(process->track_count).text);
    } else if (row->track && row_has_events(row)) {
        card_add(card, "events", format_count((int64_t)row->track->event_count).text);
    }
    card_add(card, "host", row->host->name);
}

/* JSON as a tracer indented it, with an element on each line. */
static const char *on_one_line(char *text)
{
    char *end = text;

    for (const char *at = text; *at;) {
        if (*at != '\n' && *at != '\r') {
            *end++ = *at++;
            continue;
        }
        at += strspn(at, " \t\r\n");
        if (end[-1] == ',')
            *end++ = ' ';
    }
    *end = '\0';
    return text;
}

static void describe_argument(const char *name, const char *value, struct card *card)
{
    char *copy = arena_text(&card->arena, value, strlen(value));

    for (char *at = copy; argument_is_stack(name) && (at = strchr(at, ';'));)
        *at = '\n';
    if (argument_is_stack(name))
        card_add_stack(card, name, copy);
    else
        card_add(card, name, !*value ? "\"\"" : strchr("[{", *value) ? on_one_line(copy) : value);
}

static void describe_arguments(const struct row *row, struct event_ref ref, bool is_brief, struct card *card)
{
    struct arguments arguments;

    if (!host_event_arguments(row->host, row->track, ref, &arguments))
        card_add(card, "arguments", "cannot be read: the file has changed");
    /* Names that start with an underscore are the tracer's own, and come last. */
    for (int internal = 0; internal < 2; internal++)
        for (size_t i = 0; i < arguments.list.count; i++)
            if ((*arguments.list.items[i].name == '_') == internal &&
                !(is_brief && argument_restates_op(arguments.list.items[i].name)))
                describe_argument(arguments.list.items[i].name, arguments.list.items[i].value, card);
    arguments_free(&arguments);
}

static void describe_flows(const struct track *track, struct event_ref ref, struct card *card)
{
    bool arrives = track_find_tag(track, ref, TAG_CONSUMER), leaves = track_find_tag(track, ref, TAG_PRODUCER);

    card_add(card, "flow", arrives && leaves ? "[ back, ] on" : arrives ? "[ back" : leaves ? "] on" : "");
}

static void describe_event(const struct timeline *self, const struct row *row, bool whole, struct card *card)
{
    const struct track *track = row->track;
    struct event_ref ref = {row->key.lane, self->place.event};
    const struct label *label = track_label(track, ref);
    struct range span = timeline_selection(self);
    int64_t self_ps = track_self_ps(track, ref, ALL_TIME);
    const struct op *op =
        label->flags & LABEL_MERGED && row->key.at.id.kind != DERIVED_XLA_OPS ? NULL : selected_op(self);

    card_set_title(card, track->role == TRACK_COUNTER ? track->name : label->name);
    if (track->role == TRACK_COUNTER) {
        card_printf(card, "value", "%.9g", track->values[ref.index]);
        card_printf(card, "range", "%.9g to %.9g", track->lowest, track->highest);
    } else {
        card_add(card, "duration",
                 label->flags & LABEL_OPEN_ENDED ? "unknown: it has no end"
                 : range_length(span)
                     ? (whole ? format_moment(range_length(span), 1) : format_time(range_length(span))).text
                     : "an instant");
        int64_t device_ps = range_length(lane_device_span(&track->lanes[ref.lane], ref.index));
        if (imaxabs(device_ps - range_length(span)) > range_length(span) / 100)
            card_add(card, "on the device's clock", format_time(device_ps).text);
        card_add(card, "self",
                 self_ps < range_length(span) - (whole ? 0 : range_length(span) / 200) ? format_time(self_ps).text
                                                                                       : "");
    }
    card_add(
        card, "start",
        format_moment(span.from_ps, whole ? 1 : MIN(timeline_column_ps(self), MAX(range_length(span), 1000))).text);
    describe_flows(track, ref, card);
    if (op) {
        card_add(card, "op", equals(op->name, label->name) ? "" : op_short_name(op->name, &card->arena));
        op_describe(card, op, whole);
    }
    card_add(card, "in full", track->derived ? label->long_name : "");
    if (whole) {
        card_add(card, "name", card->whole_title || text_width(label->name) <= COLS - 4 ? NULL : label->name);
        card_printf(card, "track", "%s, %s, %s", track->name, track_process(row->host, track)->name, row->host->name);
        card_add(card, NULL, track_has_arguments(track, ref) ? "Stats" : "");
    }
    describe_arguments(row, ref, op && !whole && *op->expression, card);
    if (op && !whole && *hlo_definition(op->expression))
        card_add(card, "HLO", hlo_definition(op->expression));
}

void timeline_describe(struct app *app, struct pane *pane, struct card *card)
{
    const struct timeline *self = (struct timeline *)pane;
    const struct row *row = timeline_row(self);

    if (row && self->place.event != NONE)
        describe_event(self, row, true, card);
    else if (row)
        describe_row(self, row, card);
}

static void describe_marking(const struct app *app, const struct timeline *self, struct card *card)
{
    struct range marked = timeline_marked(app, self);
    const struct row *row = timeline_row(self);

    card->title = arena_printf(&card->arena, "Marked %s from %s: move to extend, m to finish, t for a table",
                               format_time(range_length(marked)).text, format_time(marked.from_ps).text);
    if (row->track && row->track->role != TRACK_COUNTER && !row->filtered && range_length(marked))
        card_add(card, "this track is busy", format_share(row_busy_share(row, marked)).text);
    for (size_t i = 0; self->range && i < MIN(self->range->stats.row_count, 30); i++) {
        const struct name_stats *stats = table_row(&self->range->stats, self->range->order[i], NULL);
        char name[64];

        text_fit(name, sizeof name, op_short_name(stats->name, &card->arena), 28);
        card_printf(card, name, "%s self (%s)", format_time(stats->self_ps).text, format_count(stats->count).text);
    }
}

/* One event is one run of its op, except on a stream, where an op may take several kernels. */
static bool draw_event_usage(const struct app *app, const struct timeline *self, struct rect area)
{
    const struct row *row = timeline_row(self);
    const struct op *op = selected_op(self);
    struct event_ref ref = {row->key.lane, self->place.event};

    if (!op || op->cost.basis == COST_UNKNOWN || area.height <= OP_WORKING_LINES ||
        !((row->track->runs_ops && row->track->role != TRACK_STREAM) || row->key.at.id.kind == DERIVED_XLA_OPS) ||
        op->role == ROLE_CONTAINER || !range_length(track_span(row->track, ref)))
        return false;
    if (row->track->role == TRACK_THREAD && !links_are_ready(row->host))
        return false;
    struct peaks peaks = peaks_for(&app->query.scope, track_process(row->host, row->track), op);
    double time_ps = (double)range_length(lane_device_span(&row->track->lanes[ref.lane], ref.index));
    struct timing timing = {time_ps, (double)op_overrun_ps(row->host, row->track, ref),
                            time_ps * 1e-9 * (double)track_column(row->track, ref, COLUMN_CLOCK_SCALE)};
    struct usage usage = usage_of(&op->cost, timing, &peaks);
    usage_drop_impossible(&usage, op, &app->query.scope);
    op_draw_working(area, &usage, &peaks);
    return true;
}

/* An event's first fact is its duration, or a counter's value. */
static void draw_folded(const struct card *card, bool is_event, struct rect area)
{
    struct pen pen = pen_in(area, 0), name = {pen.y, pen.x, MIN(pen.x + LONGEST_FOLDED_NAME, pen.end)};

    pen_printf(&name, STYLE_STRONG, "%s %s", glyph("─", "-"), card->title);
    pen.x = name.x;
    if (is_event)
        pen_printf(&pen, STYLE_STRONG, "  %s", card->entries.items->value);
}

void timeline_draw_panel(struct app *app, struct timeline *self, struct rect area)
{
    const struct row *row = timeline_row(self);
    struct card card = {0};

    if (self->marking)
        describe_marking(app, self, &card);
    else if (self->place.event != NONE)
        describe_event(self, row, false, &card);
    else
        describe_row(self, row, &card);
    if (self->are_details_folded && !self->marking)
        draw_folded(&card, self->place.event != NONE, take_top(&area, 1));
    else
        draw_rule(take_top(&area, 1), card.title);
    if (!self->marking && draw_event_usage(app, self, area))
        take_top(&area, OP_WORKING_LINES);
    card_draw(&card, area);
    card_free(&card);
}
