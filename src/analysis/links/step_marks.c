#include "analysis/links/step_marks.h"

#include <stdlib.h>

#include "model/walk.h"
#include "names/markers.h"
#include "names/serving.h"

/* NULL if no label marks a step. */
static bool *labels_of_no_mark(const struct host *host)
{
    bool *is_other = xcalloc(host->labels.count, sizeof *is_other), has_any = false;

    for (size_t i = 0; i < host->labels.count; i++) {
        is_other[i] = !(host->labels.items[i].flags & LABEL_NAMED_MARKER);
        has_any |= !is_other[i];
    }
    if (has_any)
        return is_other;
    free(is_other);
    return NULL;
}

static struct step_mark mark_of(const struct host *host, const struct walk_step *event, struct arena *arena)
{
    const char *name = walk_label(event)->name;
    const struct tag *number = track_find_tag(event->track, event->ref, TAG_STEP_NUMBER);
    struct step_mark mark = {.number = UNKNOWN,
                             .span = event->span,
                             .track = (uint32_t)(event->track - host->tracks.items),
                             .ref = event->ref};
    struct serving_step served;

    if (serving_step_parse(name, &served)) {
        mark.title = served.phase ? serving_phase_name(served.phase) : "other";
        mark.load = (struct step_load){true, served.phase, served.batch_size, served.tokens};
    } else {
        mark.title = step_title_in(name, arena);
        mark.number = number ? (int64_t)(number->value & INT32_MAX)
                             : step_number_in(strrchr(name, '#') ? strrchr(name, '#') + 1 : name, UNKNOWN);
    }
    return mark;
}

/* The names' own numbers stand only if they count the steps. */
static void number_marks(struct step_marks *marks)
{
    bool counts_up = true;

    for (size_t i = 0; i < marks->all.count; i++)
        counts_up &= marks->all.items[i].number > (i ? marks->all.items[i - 1].number : -1);
    for (size_t i = 0; !counts_up && i < marks->all.count; i++)
        marks->all.items[i].number = (int64_t)i;
}

struct step_marks named_marks(const struct host *host, struct arena *arena)
{
    bool *is_other = labels_of_no_mark(host);
    struct step_marks marks = {0};
    struct walk walk = {.skipped = is_other};
    struct walk_step step;

    for (const struct track *track = host->tracks.items; is_other && track < host->tracks.items + host->tracks.count;
         track++)
        if (track->role == TRACK_THREAD && !is_device(track_process(host, track)))
            walk_add(&walk, track, ALL_TIME);
    while (walk_next(&walk, &step)) {
        if (!range_length(step.span) || (marks.all.count && range_encloses(vec_last(&marks.all)->span, step.span)))
            continue;
        if (marks.all.count && range_encloses(step.span, vec_last(&marks.all)->span))
            marks.all.count--;
        vec_push(&marks.all, mark_of(host, &step, arena));
    }
    number_marks(&marks);
    free(is_other);
    return marks;
}
