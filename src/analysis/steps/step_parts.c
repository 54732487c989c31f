#include "analysis/steps/step_parts.h"

#include <stdlib.h>

#include "analysis/device/device_time.h"
#include "base/invariant.h"
#include "model/walk.h"

/* A GPU's copies are on its streams. A TPU's are on the host's threads, which name the device. */
static void count_copies(struct step_row *rows, size_t count)
{
    const struct host *host = rows->host;
    bool *is_no_copy = xcalloc(host->labels.count, sizeof *is_no_copy);
    struct walk walk = {.skipped = is_no_copy};
    struct walk_step step;

    for (const struct track *track = host->tracks.items; track < host->tracks.items + host->tracks.count; track++)
        if (rows->process->kind == PROCESS_TPU
                ? track->role == TRACK_THREAD && track->tags
                : track->role == TRACK_STREAM && track_process(host, track) == rows->process)
            walk_add(&walk, track, range_union(step_row_window(rows), step_row_window(&rows[count - 1])));
    for (struct step_row *row = rows; walk_next(&walk, &step);) {
        enum direction direction = walk_label(&step)->copy;
        const struct tag *size = direction ? track_find_tag(step.track, step.ref, TAG_COPIED) : NULL;

        is_no_copy[step.label] = !direction;
        while (row + 1 < rows + count && step_row_window(row).until_ps <= step.span.from_ps)
            row++;
        if (!direction || step.span.from_ps < step_row_window(row).from_ps ||
            (step.track->role == TRACK_THREAD && (!size || size->type != row->position.ordinal + 1)))
            continue;

        struct copies *copies = &row->copies[direction];

        copies->count++;
        copies->time_ps = add_capped(copies->time_ps, range_length(step.span));
        copies->bytes =
            size && copies->bytes != UNKNOWN ? add_capped(copies->bytes, (int64_t)(size->value & INT64_MAX)) : UNKNOWN;
    }
    free(is_no_copy);
}

static bool parts_add_up(const struct step_row *row)
{
    int64_t left_ps = row->duration_ps;

    for (size_t part = 0; part < STEP_PARTS && left_ps >= 0; part++)
        left_ps = row->parts_ps[part] < 0 ? -1 : left_ps - row->parts_ps[part];
    return !left_ps;
}

static void measure_gaps(const struct device_time *time, struct step_row *rows, size_t count)
{
    for (size_t i = 0; i < COUNT(rows->after_sync_ps); i++) {
        const struct spans *part = STEP_LAUNCH + i == STEP_OTHER ? &time->untraced : &time->parts[STEP_LAUNCH + i];
        struct spans after_sync = spans_common(&time->after_sync, part),
                     short_gaps = spans_common(&time->short_gaps, part);

        for (struct step_row *row = rows; row < rows + count; row++) {
            row->after_sync_ps[i] = spans_time_in(&after_sync, step_row_window(row));
            row->short_gaps_ps[i] = spans_time_in(&short_gaps, step_row_window(row));
        }
        free(after_sync.items);
        free(short_gaps.items);
    }
    for (struct step_row *row = rows; row < rows + count; row++)
        row->short_gaps = (int64_t)(spans_first_after(&time->short_gaps, step_row_window(row).until_ps) -
                                    spans_first_after(&time->short_gaps, step_row_window(row).from_ps));
}

void split_steps(struct step_row *rows, size_t count)
{
    if (rows->host->stored.unpack.step_parts) {
        rows->host->stored.unpack.step_parts(rows, count);
        return;
    }

    const struct device_time *time = device_time(rows->host, rows->process);

    for (struct step_row *row = rows; row < rows + count; row++) {
        device_time_split(time, step_row_window(row), row->parts_ps);
        assert_thorough(parts_add_up(row));
        row->inferred_input_ps = spans_time_in(&time->inferred_input, step_row_window(row));
        row->untraced_ps = spans_time_in(&time->untraced, step_row_window(row));
        row->to_device_ps = spans_time_in(&time->to_device, step_row_window(row));
    }
    measure_gaps(time, rows, count);
    count_copies(rows, count);
}
