/* timeline.h - the timeline pane, shared by the timeline_*.c files. Its own times are on the run's clock. */
#ifndef TIMELINE_H
#define TIMELINE_H
#include "model/spans.h"
#include "model/track_time.h"
#include "ui/app/app.h"
#include "ui/app/slot.h"
#include "ui/term/line_cache.h"

enum fold {
    FOLD_CLOSED,
    FOLD_PARTLY,  /* a track's first few lanes */
    FOLD_DERIVED, /* those, and the tracks derived from it */
    FOLD_OPEN,
};

/* A process goes by its first track, with the kind DERIVED_PROCESS_BUSY. */
struct row_key {
    struct run_track at;
    uint32_t lane;
};

/* One line of the screen. */
struct row {
    struct row_key key;
    const struct host *host;
    struct track_id drawn;               /* differs from the key's where the row sums others up */
    const struct track *track;           /* the drawn one; NULL until it is built, or if the row is only a heading */
    const struct lane_matches *filtered; /* NULL where every event shows */
    enum fold fold;
    uint32_t lanes_above, lanes_below; /* that its fold hides */
    bool is_first, can_fold, is_pinned;
};

struct timeline_place {
    int64_t from_ps, length_ps, cursor_ps; /* the length is 0 until the first update */
    struct row_key row;
    uint32_t event; /* index into the row's lane, or NONE */
    uint32_t top;
};

struct timeline {
    struct pane pane;
    struct timeline_place place;
    struct idmap folds, pins; /* by track_key() */

    VEC(struct row) rows;
    VEC(struct run_track) searched;     /* the stored tracks in scope, and the derived ones that are unfolded */
    size_t pinned_rows, fixed_rows, at; /* the fixed rows are the pinned ones that do not scroll */
    size_t idle_tracks;                 /* that are left out */
    struct range seen;                  /* all that has been in view; NO_TIME if idle tracks are listed too */
    uint64_t leading_device;
    const struct process *leading_process; /* that device; or NULL */
    uint32_t leading_host;
    struct line_cache drawn, drawn_summary;

    struct slot builder, filter_slot, search_slot, range_slot, flow_slot, gap_slot, summary_slot;
    const struct matches *filtered, *found;
    uint64_t found_serial; /* of the search that they are for */
    const struct range_stats *range;
    const struct track_summary *summary;
    bool are_details_folded, is_filtered, fits_match, are_tracks_drawn;

    struct {
        struct timeline_place place;
        char title[64]; /* empty unless it opened on a step */
        bool awaits_steps;
        struct slot slot;
    } opening;

    const struct step_table *steps; /* NULL until they are found */
    bool marking;
    struct range mark; /* where the marking began */
    int64_t shown_step;

    struct flow_request {
        struct row_key from;
        uint32_t event, forward;
    } flow;
    struct gap_request {
        uint32_t host, process;
        int64_t direction, at_ps, length_ps; /* the direction is 0 unless a jump is awaited */
    } gap;
    struct slot path_slot;
    const struct lit_path *path; /* NULL unless it is lit */
    int64_t path_around_ps;
    struct path_walk {
        int direction; /* 0 unless a move is awaited */
        size_t index;  /* with the cursor, where the last one ended, in the path of that serial */
        int64_t cursor_ps;
        uint64_t serial;
    } walk;
    bool following;
    const struct link_ends *flow_ends;
};

struct timeline_layout {
    struct rect strip, ruler, rows, panel;
    int names; /* the width of the column of names */
    int columns, most_rows;
};

static inline bool row_is_process(const struct row *row)
{
    return row->key.at.id.kind == DERIVED_PROCESS_BUSY;
}

static inline const struct process *row_process(const struct row *row)
{
    return track_process(row->host, &row->host->tracks.items[row->key.at.id.base]);
}

/* The range is on the run's clock. */
static inline double row_busy_share(const struct row *row, struct range range)
{
    return ratio((double)track_busy_ps(row->track, range_shift(range, -row->host->offset_ps)),
                 (double)range_length(range));
}

static inline bool row_has_events(const struct row *row)
{
    return row->track && !row_is_process(row) && row->track->shown_lanes &&
           (row->drawn.kind != DERIVED_BUSY || !row->track->derived);
}

/* The part of the scope that hides events; a range only marks them. */
struct query timeline_filter_query(const struct app *app);

/* The events that the row shows, and how their indices relate to those of the whole lane. */
static inline const struct lane *row_lane(const struct row *row)
{
    return row->filtered ? &row->filtered->only : &row->track->lanes[row->key.lane];
}

static inline uint32_t row_event(const struct row *row, uint32_t shown)
{
    return row->filtered ? matches_event(row->filtered, shown) : shown;
}

static inline uint32_t row_shown_index(const struct row *row, uint32_t event)
{
    return row->filtered ? matches_before(row->filtered, event) : event;
}

/* timeline_rows.c */
uint64_t track_key(struct run_track at);
struct run_track process_of(const struct app *app, struct run_track at);
void timeline_list_searched(struct app *app, struct timeline *self);
void timeline_list_rows(struct app *app, struct timeline *self);
void timeline_build_visible(struct app *app, struct timeline *self);

/* timeline_opening.c */
void timeline_update_opening(struct app *app, struct timeline *self);
/* The view is still the one that it opened on. */
bool timeline_is_untouched(const struct timeline *self);

/* timeline_idle.c */
struct lanes {
    uint32_t first, end;
};
struct bucket timeline_sample(const struct lane *lane, struct range range);
bool timeline_hides_idle(const struct timeline *self);
/* From the innermost that frames all the time seen, to the last with an event in it. None if the track is idle. */
struct lanes timeline_working_lanes(const struct timeline *self, const struct row *row);
/* A track that works in this range is listed from now on. */
void timeline_see(struct timeline *self, struct range range);

/* timeline_view.c */
struct timeline_layout timeline_layout(const struct timeline *self);
int64_t timeline_column_ps(const struct timeline *self);
int timeline_column_of(const struct timeline *self, int64_t at_ps);
struct range timeline_window(const struct timeline *self);
void timeline_set_window(const struct app *app, struct timeline *self, int64_t from_ps, int64_t length_ps);
void timeline_fit(const struct app *app, struct timeline *self, struct range range);
/* Fits the range, and selects what is in its middle. A moment keeps the zoom. */
void timeline_look_at(const struct app *app, struct timeline *self, struct range range);

/* NULL if there are no rows. */
const struct row *timeline_row(const struct timeline *self);
const struct row *timeline_row_on(const struct timeline *self, size_t line);

/* The selected event, or else the cursor's moment. */
struct range timeline_selection(const struct timeline *self);
struct range timeline_marked(const struct app *app, const struct timeline *self);
void timeline_select_row(struct timeline *self, size_t row);
void timeline_select_at_cursor(struct timeline *self);
void timeline_select_event(const struct app *app, struct timeline *self, uint32_t event);

/* Unfolds what hides the event. */
void timeline_go_to(struct app *app, struct timeline *self, struct run_track at, struct event_ref ref);

struct pane *timeline_pane_new(const struct pane_kind *kind);
extern const struct keymap timeline_keymap;

/* timeline_jumps.c */
void timeline_update_search(struct app *app, struct timeline *self);
void timeline_update_flow(struct app *app, struct timeline *self);
void timeline_reveal(struct app *app, struct pane *pane);

/* timeline_gaps.c */
void timeline_seek_gap(struct app *app, void *pane, int direction);
void timeline_update_gap(struct app *app, struct timeline *self);

/* timeline_path.c */
void timeline_update_path(struct app *app, struct timeline *self);
/* On the row's host's clock. NULL unless the path is lit. */
const struct spans *timeline_lit_spans(const struct timeline *self, const struct row *row);
void timeline_walk_path(struct app *app, void *pane, int direction);
void timeline_what_if(struct app *app, void *pane, int argument);

/* timeline_draw.c, timeline_lane.c */
void timeline_draw(struct app *app, struct pane *pane, struct rect area);
/* In the words of the host's framework. */
const char *timeline_track_title(const struct host *host, struct track_id id, struct arena *arena);
void timeline_draw_row(const struct timeline *self, const struct row *row, struct pen pen);

/* timeline_panel.c */
struct range_stats {
    struct range range; /* the step's, if the scope is one */
    struct table stats; /* only while marking */
    const uint32_t *order;
};
void timeline_update_range(struct app *app, struct timeline *self);
void timeline_draw_panel(struct app *app, struct timeline *self, struct rect area);
void timeline_describe(struct app *app, struct pane *pane, struct card *card);
struct evidence timeline_evidence(struct app *app, struct pane *pane);

/* timeline_summary.c */
/* Cuts its area off the panel; an empty one if there is no room. */
struct rect timeline_take_summary(const struct timeline *self, struct rect *panel);
void timeline_update_summary(struct app *app, struct timeline *self);
void timeline_draw_summary(struct timeline *self, struct rect area);

/* timeline_keys.c */
void timeline_click(struct app *app, struct pane *pane, int y, int x);
#endif
