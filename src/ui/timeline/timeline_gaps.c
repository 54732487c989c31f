/* Jumps from one idle gap of a device to the next. */
#include "analysis/steps/gaps.h"
#include "ui/timeline/timeline.h"

struct found_gap {
    struct range span; /* on the run's clock */
    const char *device, *cause;
};

static const void *find_gap(struct request *request, const void *input, size_t size, struct error *err)
{
    const struct gap_request *wish = input;
    const struct host *host = request->run->hosts.items[wish->host];
    const struct process *process = &host->processes.items[wish->process];
    struct found_gap *found = arena_new(request->arena, struct found_gap, 1);
    struct range gap = gap_beyond(host, process, wish->at_ps - host->offset_ps, (int)wish->direction, wish->length_ps);

    *found = (struct found_gap){range_length(gap) ? range_shift(gap, host->offset_ps) : NO_TIME, process->short_name,
                                range_length(gap) ? gap_cause(host, process, gap, request->arena) : NULL};
    return found;
}

/* The device is the selected row's, or else its host's first. A gap narrower than a column is passed over. */
void timeline_seek_gap(struct app *app, void *pane, int direction)
{
    struct timeline *self = pane;
    const struct row *row = timeline_row(self);
    uint32_t process = 0;

    while (row && process < row->host->processes.count && !row->host->processes.items[process].runs_ops)
        process++;
    if (!row || host_is_summary(row->host) || process == row->host->processes.count) {
        app_say(app, "There are no ops here, so there are no gaps between them");
        return;
    }
    process = row_process(row)->runs_ops ? (uint32_t)(row_process(row) - row->host->processes.items) : process;
    self->gap =
        (struct gap_request){row->key.at.host, process, direction, self->place.cursor_ps, timeline_column_ps(self)};
}

void timeline_update_gap(struct app *app, struct timeline *self)
{
    struct query query = query_default();
    const struct found_gap *found =
        self->gap.direction
            ? slot_get(app, &self->gap_slot, (struct recipe){find_gap, &query, &self->gap, sizeof self->gap})
            : NULL;

    if (!found || !slot_is_current(&self->gap_slot))
        return;
    if (!range_length(found->span)) {
        app_say(app, "%s has no %s gap as wide as a column; zoom in for shorter ones", found->device,
                self->gap.direction > 0 ? "later" : "earlier");
    } else {
        if (!range_encloses(timeline_window(self), found->span))
            timeline_set_window(app, self, range_middle(found->span) - self->place.length_ps / 2,
                                self->place.length_ps);
        self->place.cursor_ps = range_middle(found->span);
        self->place.event = NONE;
        app_say(app, "%s is idle for %s; %s%s", found->device, format_time(range_length(found->span)).text,
                found->cause ? "by inference, it waits for " : "nothing traced says why",
                found->cause ? found->cause : "");
    }
    self->gap.direction = 0;
}
