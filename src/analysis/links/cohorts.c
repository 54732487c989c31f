#include "analysis/links/cohorts.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/links/links.h"
#include "analysis/links/program_calls.h"
#include "analysis/links/regions.h"
#include "analysis/links/step_marks.h"
#include "base/order.h"
#include "base/units.h"
#include "model/walk.h"
#include "names/markers.h"

struct place {
    uint32_t track;
    struct event_ref ref;
};

struct root {
    struct place place;
    uint32_t level;
    uint64_t call;
    int64_t start_ps;
};

struct gatherer {
    const struct host *host;
    struct cohorts *cohorts;
    struct arena *arena;
    VEC(struct place) reached; /* consumers that have yet to take in what they enclose */
    bool has_executors;
    struct regions regions;
    uint32_t **searched; /* by track and lane: where its last search ended */
};

static const struct track *track_at(const struct gatherer *gatherer, struct place place)
{
    return &gatherer->host->tracks.items[place.track];
}

static uint32_t peek(const struct cohorts *cohorts, struct place place)
{
    const uint32_t *lane = cohorts->of[place.track][place.ref.lane];

    return lane ? lane[place.ref.index] - 1 : NONE;
}

static uint32_t *lane_cohorts(struct gatherer *gatherer, struct place place)
{
    uint32_t **lane = &gatherer->cohorts->of[place.track][place.ref.lane];
    size_t count = track_at(gatherer, place)->lanes[place.ref.lane].count;

    /* A fresh page that is read before it is written costs two faults. */
    if (!*lane)
        *lane = memset(arena_new(gatherer->arena, uint32_t, count), 0, count * sizeof **lane);
    return *lane;
}

static void assign(struct gatherer *gatherer, struct place place, uint32_t cohort)
{
    lane_cohorts(gatherer, place)[place.ref.index] = cohort + 1;
}

static uint32_t add_cohort(struct gatherer *gatherer, const char *name, int64_t number, struct range root)
{
    vec_push(&gatherer->cohorts->all, (struct cohort){name, number, .root = root});
    return (uint32_t)gatherer->cohorts->all.count - 1;
}

static void take_stored_cohort(struct gatherer *gatherer, struct idmap *by_id, struct place place)
{
    const struct track *track = track_at(gatherer, place);
    int64_t id = track_column(track, place.ref, COLUMN_STEP_ID) - 1;

    if (id < 0)
        return;
    uint32_t index = idmap_get(by_id, (uint64_t)id);
    if (index == NONE)
        idmap_put(by_id, (uint64_t)id, index = add_cohort(gatherer, NULL, UNKNOWN, NO_TIME));
    struct cohort *cohort = &gatherer->cohorts->all.items[index];
    assign(gatherer, place, index);
    if ((track_label(track, place.ref)->flags & LABEL_STEP_MARKER) || track->role == TRACK_STEPS) {
        const struct label *label = track_label(track, place.ref);

        cohort->name = label->step_name ? label->step_name : label->name;
        cohort->number = step_number_in(cohort->name, id);
        if (track->role == TRACK_THREAD)
            cohort->root = range_union(cohort->root, track_span(track, place.ref));
    }
}

static void take_stored_cohorts(struct gatherer *gatherer)
{
    struct idmap by_id = {0};

    for (uint32_t i = 0; i < gatherer->host->tracks.count; i++) {
        const struct track *track = &gatherer->host->tracks.items[i];

        for (uint32_t lane = 0; lane < track->lane_count; lane++) {
            struct packed ids = track->lanes[lane].columns[COLUMN_STEP_ID];
            uint32_t count = track->lanes[lane].count;

            for (uint32_t index = 0; (index = packed_next_set(ids, index, count)) < count; index++)
                take_stored_cohort(gatherer, &by_id, (struct place){i, {lane, index}});
        }
    }
    idmap_free(&by_id);
}

static void claim(struct gatherer *gatherer, struct place place, uint32_t cohort)
{
    assign(gatherer, place, cohort);
    for (const struct tag *tag = track_tags(track_at(gatherer, place), place.ref); tag; tag = tag_next(tag)) {
        if (tag->kind != TAG_PRODUCER)
            continue;
        struct link_ends consumers = links_across(gatherer->host, tag);
        for (size_t i = 0; i < consumers.count; i++)
            vec_push(&gatherer->reached, (struct place){consumers.items[i].track, consumers.items[i].ref});
    }
}

static bool is_executor_work(const struct track *track, struct event_ref ref, struct range region)
{
    for (; ref.lane != NONE && range_encloses(region, track_span(track, ref)); ref = track_parent(track, ref))
        if (track_label(track, ref)->flags & LABEL_EXECUTOR)
            return true;
    return false;
}

/* Claims the events of one lane that lie inside the span. */
static void claim_inside(struct gatherer *gatherer, struct place place, struct range span, bool spares_executors,
                         uint32_t cohort)
{
    const struct track *track = track_at(gatherer, place);
    const struct lane *lane = &track->lanes[place.ref.lane];
    uint32_t *last = &gatherer->searched[place.track][place.ref.lane];
    uint32_t first = *last && lane_start(lane, *last - 1) >= span.from_ps
                         ? lane_first_starting(lane, span.from_ps)
                         : lane_next_starting(lane, *last, span.from_ps);
    uint32_t end = *last = lane_next_starting(lane, first, span.until_ps + 1);

    if (first == end || (end -= lane_span(lane, end - 1).until_ps > span.until_ps) == first)
        return;

    uint32_t *cohorts = lane_cohorts(gatherer, place);
    bool is_picky = spares_executors || lane->columns[COLUMN_ASYNC].blocks;

    for (uint32_t i = first; i < end; i++) {
        for (uint32_t tagged = is_picky ? i : packed_next_set(lane->columns[COLUMN_TAGS], i, end); i < tagged; i++)
            cohorts[i] = cohorts[i] ? cohorts[i] : cohort + 1;
        place.ref.index = i;
        if (i < end && !cohorts[i] && !(track_label(track, place.ref)->flags & LABEL_ASYNC) &&
            !(spares_executors && is_executor_work(track, place.ref, span)))
            claim(gatherer, place, cohort);
    }
}

static void claim_with_contents(struct gatherer *gatherer, struct place place, uint32_t cohort)
{
    const struct track *track = track_at(gatherer, place);
    uint32_t flags = track_label(track, place.ref)->flags;
    struct range span = track_span(track, place.ref);
    bool is_region = flags & LABEL_REGION_START;

    claim(gatherer, place, cohort);
    if (is_region)
        span.until_ps = region_end(&gatherer->regions, track, place.ref);
    if ((flags & LABEL_ASYNC) || !range_length(span))
        return;
    for (uint32_t lane = is_region ? 0 : place.ref.lane + 1; lane < track->lane_count; lane++)
        claim_inside(gatherer, (struct place){place.track, {lane, 0}}, span, is_region && gatherer->has_executors,
                     cohort);
}

static void claim_from(struct gatherer *gatherer, struct place root, uint32_t cohort)
{
    vec_push(&gatherer->reached, root);
    while (gatherer->reached.count) {
        struct place place = gatherer->reached.items[--gatherer->reached.count];

        if (peek(gatherer->cohorts, place) == NONE)
            claim_with_contents(gatherer, place, cohort);
    }
}

static void open_cohort(struct gatherer *gatherer, struct place root)
{
    const struct track *track = track_at(gatherer, root);
    const struct label *label = track_label(track, root.ref);
    const char *title = label->step_title ? label->step_title : label->name;
    const struct tag *tag = NULL;
    bool implicit = !*title;

    for (struct event_ref ref = root.ref; !tag && ref.lane != NONE; ref = track_parent(track, ref)) {
        tag = track_find_tag(track, ref, TAG_STEP_NUMBER);
        if (!*title && track_find_tag(track, ref, TAG_FUNCTION_CALL))
            title = track_label(track, ref)->name;
    }
    int64_t number = tag ? (int64_t)tag->value : (int64_t)gatherer->cohorts->all.count;
    const char *name = arena_printf(gatherer->arena, "%s%s%" PRId64, title, *title ? " " : "", number);
    uint32_t cohort = add_cohort(gatherer, label->flags & LABEL_STEP_MARKER ? label->name : name, number,
                                 track_span(track, root.ref));
    gatherer->cohorts->all.items[cohort].implicit = implicit && !tag;
    claim_from(gatherer, root, cohort);
}

static int by_level_then_start(const void *left, const void *right)
{
    const struct root *a = left, *b = right;

    if (a->level != b->level)
        return COMPARE(b->level, a->level);
    if (a->start_ps != b->start_ps)
        return COMPARE(a->start_ps, b->start_ps);
    return a->place.track != b->place.track ? COMPARE(a->place.track, b->place.track)
                                            : COMPARE(a->place.ref.lane, b->place.ref.lane);
}

static void gather_from_roots(struct gatherer *gatherer)
{
    const struct host *host = gatherer->host;
    struct idmap pipeline_calls = {0};
    VEC(struct root) roots = {0};

    for (uint32_t i = 0; i < host->tracks.count; i++) {
        const struct track *track = &host->tracks.items[i];

        bool has_any = track_has_tag(track, TAG_ROOT) || track_has_tag(track, TAG_NOT_A_STEP);

        for (uint32_t lane = 0; has_any && track->role == TRACK_THREAD && lane < track->shown_lanes; lane++) {
            for (struct event_ref ref = {lane, 0}; track_next_tagged(track, &ref); ref.index++) {
                for (const struct tag *tag = track_tags(track, ref); tag; tag = tag_next(tag)) {
                    if (tag->kind == TAG_ROOT)
                        vec_push(&roots, (struct root){{i, ref}, tag->type, tag->value, track_start(track, ref)});
                    else if (tag->kind == TAG_NOT_A_STEP)
                        idmap_put(&pipeline_calls, tag->value, 0);
                }
            }
        }
    }
    vec_sort(&roots, by_level_then_start);
    for (size_t i = 0; i < roots.count; i++)
        if (peek(gatherer->cohorts, roots.items[i].place) == NONE &&
            idmap_get(&pipeline_calls, roots.items[i].call) == NONE)
            open_cohort(gatherer, roots.items[i].place);
    free(roots.items);
    idmap_free(&pipeline_calls);
}

/* Tracks are sorted by role, so a core's steps, or else its modules, come first. */
static const struct track *stand_in_of(const struct host *host, const struct process *process)
{
    if (process->kind != PROCESS_TPU || !process->track_count)
        return NULL;
    const struct track *first = &host->tracks.items[process->first_track];
    return first->role <= TRACK_MODULES && first->shown_lanes ? first : NULL;
}

/* A step on a core takes the cohort of the first module in it that the host's step reached. */
static bool lift_to_stand_in(struct gatherer *gatherer, const struct process *process)
{
    const struct track *steps = stand_in_of(gatherer->host, process);
    const struct track *modules = steps->role == TRACK_STEPS && process->track_count > 1 ? steps + 1 : steps;
    uint32_t modules_index = process->first_track + (uint32_t)(modules - steps);
    bool any = false;

    for (uint32_t i = 0; modules->role == TRACK_MODULES && modules->shown_lanes && i < modules->lanes->count; i++) {
        uint32_t cohort = peek(gatherer->cohorts, (struct place){modules_index, {0, i}});
        struct range span = lane_span(modules->lanes, i);
        struct place step = {process->first_track, {0, lane_first_touching(steps->lanes, span.from_ps)}};

        if (cohort == NONE || step.ref.index == steps->lanes->count || track_start(steps, step.ref) > span.until_ps)
            continue;
        if (peek(gatherer->cohorts, step) == NONE)
            assign(gatherer, step, cohort);
        any = true;
    }
    return any;
}

static void gather_tpu_cores(struct gatherer *gatherer)
{
    const struct host *host = gatherer->host;
    uint32_t first_unused = (uint32_t)gatherer->cohorts->all.count;
    bool reached = false;

    for (size_t i = 0; i < host->processes.count; i++)
        if (stand_in_of(host, &host->processes.items[i]))
            reached |= lift_to_stand_in(gatherer, &host->processes.items[i]);
    for (size_t i = 0; !reached && i < host->processes.count; i++) {
        const struct track *track = stand_in_of(host, &host->processes.items[i]);

        for (struct event_ref ref = {0, 0}; track && ref.index < track->lanes->count; ref.index++) {
            const char *name = track->role == TRACK_STEPS ? track_label(track, ref)->name : NULL;

            if (first_unused + ref.index == gatherer->cohorts->all.count)
                add_cohort(gatherer, name, name ? step_number_in(name, ref.index) : UNKNOWN, NO_TIME);
            assign(gatherer, (struct place){host->processes.items[i].first_track, ref}, first_unused + ref.index);
        }
    }
}

/* What is launched between two markers is the earlier one's. After the last, as long a pause is allowed for. */
static int64_t last_launch_ps(const struct cohorts *cohorts)
{
    VEC(int64_t) starts = {0}, ends = {0};
    int64_t pause_ps = 0, last_ps = ALL_TIME.until_ps;

    for (size_t i = 0; i < cohorts->all.count; i++) {
        if (cohorts->all.items[i].name && range_length(cohorts->all.items[i].root)) {
            vec_push(&starts, cohorts->all.items[i].root.from_ps);
            vec_push(&ends, cohorts->all.items[i].root.until_ps);
        }
    }
    vec_sort(&starts, by_value);
    vec_sort(&ends, by_value);
    for (size_t i = 1; i < starts.count; i++) {
        pause_ps = MAX(pause_ps, starts.items[i] - ends.items[i - 1]);
        last_ps = ends.items[i] + pause_ps;
    }
    free(starts.items);
    free(ends.items);
    return last_ps;
}

/* A kernel that no step leads to belongs with the work before it: on its own stream, if any step reaches that. */
static void fill_gpu_gaps(struct gatherer *gatherer, const struct process *process, int64_t last_ps)
{
    const struct track *tracks = gatherer->host->tracks.items;
    uint32_t *latest_on = xcalloc(process->track_count, sizeof *latest_on), latest = 0; /* 1 + the cohort */
    bool *is_reached = xcalloc(process->track_count, sizeof *is_reached);
    struct walk walk = {0};
    struct walk_step step;

    for (uint32_t i = process->first_track; i < process->first_track + process->track_count; i++) {
        if (tracks[i].role == TRACK_STREAM && tracks[i].lane_count) {
            is_reached[i - process->first_track] = gatherer->cohorts->of[i][0];
            walk_add(&walk, &tracks[i], ALL_TIME);
        }
    }
    while (walk_next(&walk, &step)) {
        struct place place = {(uint32_t)(step.track - tracks), step.ref};
        uint32_t stream = place.track - process->first_track, before = is_reached[stream] ? latest_on[stream] : latest;

        if (peek(gatherer->cohorts, place) != NONE) {
            latest = latest_on[stream] = peek(gatherer->cohorts, place) + 1;
        } else if (before) {
            struct kernel_launch launch = kernel_launch(gatherer->host, step.track, step.ref);

            if (launch.track == NONE || launch.at_ps <= last_ps)
                assign(gatherer, place, before - 1);
        }
    }
    free(latest_on);
    free(is_reached);
}

static bool has_streams(const struct host *host)
{
    for (size_t i = 0; i < host->tracks.count; i++)
        if (host->tracks.items[i].role == TRACK_STREAM)
            return true;
    return false;
}

/* From when launches are each mark's. A server that changes phase may have waited for a request, and then prepares for
 * it before the marker. */
static int64_t *mark_edges(const struct step_marks *marks)
{
    int64_t *edges = xcalloc(marks->all.count, sizeof *edges);

    for (size_t i = 0; i < marks->all.count; i++) {
        const struct step_mark *mark = &marks->all.items[i];

        edges[i] = mark->span.from_ps;
        if (i && mark->load.phase != mark[-1].load.phase)
            edges[i] -= range_length((struct range){mark[-1].span.until_ps, edges[i]}) / 2;
    }
    return edges;
}

/* Work is the step's in which it was launched, on whatever thread. */
static void assign_by_time(struct gatherer *gatherer, const struct step_marks *marks)
{
    const struct host *host = gatherer->host;
    int64_t *edges = mark_edges(marks), last_ps = last_launch_ps(gatherer->cohorts);
    struct walk walk = {0};
    struct walk_step step;

    for (const struct track *track = host->tracks.items; track < host->tracks.items + host->tracks.count; track++) {
        bool is_stream = track->role == TRACK_STREAM;

        if (is_stream || (track->role == TRACK_THREAD && track->runs_ops && host->has_step_ids))
            walk_add(&walk, track, ALL_TIME);
        while (walk_next(&walk, &step)) {
            uint32_t index = (uint32_t)(track - host->tracks.items);
            struct kernel_launch launch =
                is_stream ? kernel_launch(host, track, step.ref) : (struct kernel_launch){index, step.span.from_ps};
            size_t begun = count_below(edges, marks->all.count, launch.at_ps + 1);

            if (launch.track != NONE && begun && launch.at_ps <= last_ps)
                assign(gatherer, (struct place){index, step.ref}, (uint32_t)begun - 1);
        }
    }
    free(edges);
}

/* Uses up the marks. */
static void gather_from_marks(struct gatherer *gatherer, struct step_marks marks)
{
    bool follows_links = !has_streams(gatherer->host);

    for (const struct step_mark *mark = marks.all.items; mark && mark <= vec_last(&marks.all); mark++) {
        vec_push(&gatherer->cohorts->all,
                 (struct cohort){arena_printf(gatherer->arena, "%s %" PRId64, mark->title, mark->number), mark->number,
                                 mark->span, mark->track == NONE, mark->title, mark->load});
        if (follows_links && mark->track != NONE)
            claim_from(gatherer, (struct place){mark->track, mark->ref}, (uint32_t)(mark - marks.all.items));
    }
    if (marks.all.count) {
        assign_by_time(gatherer, &marks);
        for (size_t i = 0; i < gatherer->host->processes.count; i++)
            if (stand_in_of(gatherer->host, &gatherer->host->processes.items[i]))
                lift_to_stand_in(gatherer, &gatherer->host->processes.items[i]);
    }
    free(marks.all.items);
}

static void gather_unstored(struct gatherer *gatherer)
{
    const struct host *host = gatherer->host;

    gather_from_roots(gatherer);

    int64_t last_ps = last_launch_ps(gatherer->cohorts);

    for (size_t i = 0; gatherer->cohorts->all.count && i < host->processes.count; i++)
        fill_gpu_gaps(gatherer, &host->processes.items[i], last_ps);
    gather_tpu_cores(gatherer);
    if (!gatherer->cohorts->all.count)
        gather_from_marks(gatherer, repeating_marks(host));
}

static const void *compute_cohorts(const void *owner, uint64_t key, struct arena *arena)
{
    const struct host *host = owner;
    struct gatherer gatherer = {.host = host, .cohorts = arena_new(arena, struct cohorts, 1), .arena = arena};

    gatherer.cohorts->of = arena_new(arena, uint32_t **, host->tracks.count);
    gatherer.searched = arena_new(arena, uint32_t *, host->tracks.count);
    for (size_t i = 0; i < host->tracks.count; i++) {
        gatherer.cohorts->of[i] = arena_new(arena, uint32_t *, host->tracks.items[i].lane_count);
        gatherer.searched[i] = arena_new(arena, uint32_t, host->tracks.items[i].lane_count);
    }
    for (size_t i = 0; i < host->labels.count; i++)
        gatherer.has_executors |= host->labels.items[i].flags & LABEL_EXECUTOR;

    struct step_marks named = named_marks(host, arena);

    if (named.all.count || *host->hints.step)
        gather_from_marks(&gatherer, named);
    else if (host->has_step_ids)
        take_stored_cohorts(&gatherer);
    else
        gather_unstored(&gatherer);
    arena_adopt(arena, gatherer.cohorts->all.items);
    free(gatherer.reached.items);
    regions_free(&gatherer.regions);
    return gatherer.cohorts;
}

const struct cohorts *host_cohorts(const struct host *host)
{
    return memo_get(host->results, compute_cohorts, host, 0);
}

struct cohort_cursor cohort_cursor(const struct host *host, const struct track *track)
{
    const struct track *stand_in = stand_in_of(host, track_process(host, track));

    return (struct cohort_cursor){host_cohorts(host)->of[(stand_in ? stand_in : track) - host->tracks.items],
                                  stand_in == track ? NULL : stand_in, 0, NO_TIME};
}

uint32_t cohort_of_stand_in(struct cohort_cursor *cursor, struct range span)
{
    const struct lane *lane = cursor->stand_in->lanes;

    for (; cursor->span.until_ps <= span.from_ps && cursor->next < lane->count; cursor->next++)
        cursor->span = lane_span(lane, cursor->next);
    if (cursor->span.until_ps <= span.from_ps || cursor->span.from_ps > span.until_ps || !cursor->of[0])
        return NONE;
    return cursor->of[0][cursor->next - 1] - 1;
}

/* On the host, work that a step only set going, such as a prefetch, does not lengthen it. */
static bool *labels_outside_steps(const struct host *host, const struct process *process)
{
    bool *is_outside = xcalloc(host->labels.count, sizeof *is_outside);

    for (size_t i = 0; !is_device(process) && i < host->labels.count; i++)
        is_outside[i] = host->labels.items[i].op == NONE || !host->ops.items[host->labels.items[i].op].named_only;
    return is_outside;
}

/* Of neighbours in one cohort, only the first and the last matter. */
static void add_lane_to_spans(const struct lane *lane, const uint32_t *cohorts, const bool *is_outside,
                              struct range *spans)
{
    for (uint32_t first = 0, end;
         (first = packed_next_kept(lane->columns[COLUMN_LABEL], first, lane->count, is_outside)) < lane->count;
         first = end) {
        uint32_t cohort = cohorts[first];

        for (end = first + 1; end < lane->count && cohorts[end] == cohort;)
            end++;

        uint32_t last = end - 1;

        while (is_outside[lane_label(lane, last)])
            last--;
        if (cohort)
            spans[cohort - 1] =
                range_union(spans[cohort - 1], range_union(lane_span(lane, first), lane_span(lane, last)));
    }
}

static const void *compute_spans(const void *owner, uint64_t process_index, struct arena *arena)
{
    const struct host *host = owner;
    const struct process *process = &host->processes.items[process_index];
    const struct cohorts *cohorts = host_cohorts(host);
    struct range *spans = arena_new(arena, struct range, cohorts->all.count);
    bool *is_outside = labels_outside_steps(host, process);

    for (size_t i = 0; i < cohorts->all.count; i++)
        spans[i] = NO_TIME;
    for (uint32_t i = process->first_track; i < process->first_track + process->track_count; i++)
        for (uint32_t lane = 0; lane < host->tracks.items[i].shown_lanes; lane++)
            if (cohorts->of[i][lane])
                add_lane_to_spans(&host->tracks.items[i].lanes[lane], cohorts->of[i][lane], is_outside, spans);
    free(is_outside);
    return spans;
}

const struct range *cohort_spans(const struct host *host, const struct process *process)
{
    return memo_get(host->results, compute_spans, host, (uint64_t)(process - host->processes.items));
}
