/* Where the screen has room to spare: what takes the time in view, on the selected track. */
#include "analysis/events/stats.h"
#include "names/short_names.h"
#include "names/sources.h"
#include "ui/timeline/timeline.h"

enum { FEWEST_LINES = 8, NARROWEST = 150, BAR_WIDTH = 16, FIGURE_WIDTH = 9 };

/* Every move sums them up anew, which must not take a core from the keys. */
enum { MOST_EVENTS = 200000 };

struct summed_track {
    struct scoped_track is;
    struct track_id id;
};

struct track_summary {
    struct summed_track of;
    int64_t length_ps;
    struct stats stats; /* by self time */
};

struct rect timeline_take_summary(const struct timeline *self, struct rect *panel)
{
    if (panel->height < FEWEST_LINES || panel->width < NARROWEST || self->marking)
        return (struct rect){0};
    return take_right(panel, panel->width / 2);
}

static int by_self_time(const void *left, const void *right)
{
    const struct name_stats *a = left, *b = right;

    return a->self_ps != b->self_ps ? COMPARE(b->self_ps, a->self_ps) : strcmp(a->name, b->name);
}

static const void *sum_up(struct request *request, const void *input, size_t size, struct error *err)
{
    struct track_summary *summary = arena_new(request->arena, struct track_summary, 1);

    memcpy(&summary->of, input, size);
    summary->length_ps = range_length(request->range);
    summary->stats = stats_of_tracks(request, (struct scoped_tracks){&summary->of.is, 1});
    sort(summary->stats.items, summary->stats.count, sizeof *summary->stats.items, by_self_time);
    return summary;
}

/* A row that has no events of its own stands for its stored track. A heading stands for the track of its ops. */
static struct summed_track track_of(const struct row *row)
{
    const struct process *process = row_process(row);
    const struct track *tracks = row->host->tracks.items;
    uint32_t base = row->key.at.id.base;

    if (row_has_events(row) && row->track->role != TRACK_COUNTER)
        return (struct summed_track){{row->host, row->track}, row->key.at.id};
    for (uint32_t i = 0; row_is_process(row) && i < process->track_count; i++)
        base = tracks[process->first_track + i].leads_ops ? process->first_track + i : base;
    return (struct summed_track){{row->host, &tracks[base]}, {base, TRACK_STORED}};
}

static size_t events_in(struct scoped_track of, struct range window)
{
    size_t count = 0;

    for (uint32_t lane = 0; lane < of.track->lane_count; lane++)
        count += timeline_sample(&of.track->lanes[lane], range_shift(window, -of.host->offset_ps)).count;
    return count;
}

void timeline_update_summary(struct app *app, struct timeline *self)
{
    struct rect panel = timeline_layout(self).panel;
    struct query query = timeline_filter_query(app);
    const struct row *row = timeline_row(self);
    struct summed_track of = row ? track_of(row) : (struct summed_track){0};

    self->summary = NULL;
    if (!row || !timeline_take_summary(self, &panel).height || self->opening.awaits_steps ||
        of.is.track->role == TRACK_COUNTER || events_in(of.is, timeline_window(self)) > MOST_EVENTS) {
        slot_clear(&self->summary_slot);
        return;
    }
    query.scope.range = timeline_window(self);
    self->summary_slot.is_quiet = true;
    self->summary = slot_get(app, &self->summary_slot, (struct recipe){sum_up, &query, &of, sizeof of});
}

static void draw_summary(const struct track_summary *summary, struct rect area)
{
    struct arena scratch = {0};

    draw_rule(take_top(&area, 1),
              arena_printf(&scratch, "Self time in the %s in view, on %s", format_time(summary->length_ps).text,
                           timeline_track_title(summary->of.is.host, summary->of.id, &scratch)));
    for (size_t i = 0; i < MIN(summary->stats.count, (size_t)area.height); i++) {
        const struct name_stats *stats = &summary->stats.items[i];
        struct pen pen = pen_in(area, (int)i);

        pen_field(&pen, STYLE_PLAIN, -FIGURE_WIDTH, format_time(stats->self_ps).text);
        pen.x++;
        pen_bar(&pen, STYLE_BLUE, BAR_WIDTH, ratio((double)stats->self_ps, (double)summary->stats.items->self_ps));
        pen_field(&pen, STYLE_DIM, -FIGURE_WIDTH,
                  arena_printf(&scratch, "%s%s", format_count(stats->count).text, glyph("×", "x")));
        pen.x += 2;
        pen_text_ends(&pen, STYLE_PLAIN, frame_short_name(op_short_name(stats->name, &scratch)));
    }
    arena_free(&scratch);
}

void timeline_draw_summary(struct timeline *self, struct rect area)
{
    if (!self->summary) {
        draw_rule(take_top(&area, 1), "");
    } else if (!line_cache_draw_area(&self->drawn_summary, self->summary_slot.serial, area)) {
        draw_summary(self->summary, area);
        line_cache_keep_area(&self->drawn_summary, self->summary_slot.serial, area);
    }
}
