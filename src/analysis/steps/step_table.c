#include "analysis/steps/step_table.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/device/host_activity.h"
#include "analysis/trace/steps.h"
#include "base/order.h"
#include "base/text.h"
#include "model/completeness.h"
#include "names/calls.h"
#include "names/serving.h"

const char *const step_part_names[STEP_PARTS] = {"compute", "collective", "transfer", "input",
                                                 "compile", "launch",     "host",     "other"};

static const struct step_load no_load = {.batch_size = UNKNOWN, .tokens = UNKNOWN};

struct tabulator {
    struct request *request;
    VEC(struct step_row) rows;
    struct intern series;   /* by title, number, and how often the host had that pair before */
    VEC(size_t) first_rows; /* of each device */
};

static void find_steps(void *context, size_t i)
{
    const struct request *request = context;

    if (!is_cancelled(request->progress))
        host_steps(request->run->hosts.items[i]);
}

static uint32_t series_of(struct tabulator *in, struct intern *seen, const struct step_row *row)
{
    /* A server's replicas run batches of their own. */
    uint64_t key[] = {hash_text(row->title) + (row->load.is_served ? hash_text(row->kind) : 0), (uint64_t)row->step, 0};

    for (size_t known = seen->all.count; intern_add(seen, key, sizeof key) < known;)
        key[2]++;
    return intern_add(&in->series, key, sizeof key);
}

static bool is_in_scope(struct request *request, const struct step_row *row, struct range window)
{
    return (request->query.scope.step == UNKNOWN || row->step == request->query.scope.step) &&
           window.from_ps < request->range.until_ps &&
           window.until_ps >= request->range.from_ps + !!range_length(window) &&
           filter_matches(&request->programs, row->kind);
}

static void list_device(struct tabulator *in, const struct host *host, size_t device)
{
    const struct steps *steps = host_steps(host);
    const struct process *process = steps->devices.items[device];
    int64_t shift = step_shift(in->request->run, host);
    struct intern seen = {0};

    vec_push(&in->first_rows, in->rows.count);
    vec_reserve(&in->rows, steps->all.count);
    for (size_t i = 0; i < steps->all.count; i++) {
        const struct step *step = &steps->all.items[i];
        struct step_place place = step->on[device];
        bool host_encloses =
            range_length(step->marker) && (!range_length(place.work) || range_encloses(step->marker, place.work));
        struct step_row row = {.host_name = host->name,
                               .device =
                                   !is_device(process) && host_has_unknown_work(host) ? "unknown" : process->short_name,
                               .name = step->name,
                               .title = step->title,
                               .kind = step->programs,
                               .step = step->number + shift,
                               .inferred = step->inferred,
                               .partial = step->partial,
                               .load = step->load.is_served ? step->load : no_load,
                               .phase = serving_phase_name(step->load.phase),
                               .start_ps = place.window.from_ps + host->offset_ps,
                               .marker_ps = range_length(host_encloses ? step->marker : place.work),
                               .duration_ps = range_length(place.window),
                               .position = process->position,
                               .host = host,
                               .process = process,
                               .index = (uint32_t)i};

        if (shift)
            row.name = arena_printf(in->request->arena, "%s %" PRId64, row.title, row.step);
        row.marker_ps = row.marker_ps ? row.marker_ps : UNKNOWN;
        row.series = series_of(in, &seen, &row);
        if (place.window.from_ps <= place.window.until_ps &&
            is_in_scope(in->request, &row, range_shift(place.window, host->offset_ps)))
            vec_push(&in->rows, row);
    }
    intern_free(&seen);
}

/* They have no place in time and name no program, so a range or a program selects none. */
static void list_saved(struct tabulator *in, const struct host *host)
{
    struct request *request = in->request;

    for (size_t i = 0; i < host->stored.steps.count && !scope_has_range(&request->query.scope); i++) {
        struct step_row row = host->stored.steps.items[i];
        const uint64_t key[] = {hash_text(row.title), (uint64_t)row.step, 0};

        row.load = no_load;
        row.host_name = row.host_name ? row.host_name : host->name;
        row.series = intern_add(&in->series, key, sizeof key);
        if ((request->query.scope.step == UNKNOWN || row.step == request->query.scope.step) &&
            filter_matches(&request->hosts, row.host_name) && filter_matches(&request->devices, row.device) &&
            !filter_is_set(&request->programs))
            vec_push(&in->rows, row);
    }
}

static void split_device(void *context, size_t device)
{
    struct tabulator *in = context;
    size_t first = in->first_rows.items[device];
    size_t end = device + 1 < in->first_rows.count ? in->first_rows.items[device + 1] : in->rows.count;

    if (first < end && !is_cancelled(in->request->progress) && !host_has_unknown_work(in->rows.items[first].host))
        split_steps(&in->rows.items[first], end - first);
}

/* Steps with one title are one kind, unless they run different programs; those then stand in its name. */
static void name_kinds(struct tabulator *in)
{
    struct idmap first_with_title = {0}, mixed = {0};
    struct intern names = {0};
    VEC(const char *) kept = {0};
    const char *programs = NULL;

    for (uint32_t i = 0; i < in->rows.count; i++) {
        const struct step_row *row = &in->rows.items[i];
        uint32_t first = idmap_get(&first_with_title, hash_text(row->title));

        if (first == NONE && !row->load.is_served)
            idmap_put(&first_with_title, hash_text(row->title), i);
        else if (row->load.is_served ||
                 (!equals(in->rows.items[first].kind, row->kind) && in->rows.items[first].host == row->host))
            idmap_put(&mixed, hash_text(row->title), 0);
    }
    for (struct step_row *row = in->rows.items; row && row < in->rows.items + in->rows.count; row++) {
        if (row > in->rows.items && row->title == row[-1].title && row->kind == programs) {
            row->kind = row[-1].kind;
            continue;
        }
        programs = row->kind;

        const uint64_t key[] = {hash_text(row->title), hash_text(row->kind)};

        if (intern_add(&names, key, sizeof key) == kept.count)
            vec_push(&kept, idmap_get(&mixed, key[0]) == NONE || !*row->kind ? row->title
                            : row->inferred                                  ? row->kind
                                            : arena_printf(in->request->arena, "%s, %s", row->title, row->kind));
        row->kind = kept.items ? kept.items[intern_find(&names, key, sizeof key)] : "";
    }
    idmap_free(&first_with_title);
    idmap_free(&mixed);
    intern_free(&names);
    free(kept.items);
}

static int by_start(const void *left, const void *right, void *starts)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const int64_t *start_ps = starts;

    return start_ps[a] != start_ps[b] ? COMPARE(start_ps[a], start_ps[b]) : COMPARE(a, b);
}

/* By step, and within one as they were listed. A pod has too many rows to compare them. */
static void sort_rows(struct tabulator *in)
{
    size_t count = in->series.all.count;
    int64_t *starts = xcalloc(count, sizeof *starts);
    uint32_t *order = xcalloc(count, sizeof *order), *next = xcalloc(count, sizeof *next),
             *places = xcalloc(in->rows.count, sizeof *places);

    for (size_t i = in->rows.count; i-- > 0;) {
        starts[in->rows.items[i].series] = in->rows.items[i].start_ps;
        next[in->rows.items[i].series]++;
    }
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    sort_with(order, count, sizeof *order, by_start, starts);
    for (uint32_t i = 0, passed = 0; i < count; i++) {
        passed += next[order[i]];
        next[order[i]] = passed - next[order[i]];
    }
    for (size_t i = 0; i < in->rows.count; i++)
        places[i] = next[in->rows.items[i].series]++;
    for (size_t i = 0; i < in->rows.count; i++) {
        for (uint32_t place; (place = places[i]) != i; places[place] = place) {
            struct step_row row = in->rows.items[place];

            in->rows.items[place] = in->rows.items[i];
            in->rows.items[i] = row;
            places[i] = places[place];
        }
    }
    free(starts);
    free(order);
    free(next);
    free(places);
}

static struct run_step join_devices(const struct step_row *rows, size_t count)
{
    struct run_step step = {rows->name, rows->kind, rows->step, rows->inferred, false, NO_TIME,
                            0,          {0},        rows,       count,          NULL};

    for (const struct step_row *row = rows; row < rows + count; row++) {
        step.partial |= row->partial;
        step.duration_ps = MAX(step.duration_ps, row->duration_ps);
        if (row->start_ps != UNKNOWN)
            step.window = range_union(step.window, (struct range){row->start_ps, row->start_ps + row->duration_ps});
        for (size_t part = 0; part < STEP_PARTS; part++)
            step.parts_ps[part] += row->parts_ps[part] / (int64_t)count;
    }
    return step;
}

bool step_counts(const struct step_kind *kind, const struct run_step *step)
{
    return equals(step->kind, kind->name) && (!step->partial || !kind->count);
}

const struct run_step *kind_median_step(const struct step_kind *kind)
{
    const struct run_step *step = kind->first;

    while (step->next_of_kind && (!step_counts(kind, step) || step->duration_ps != kind->median_ps))
        step = step->next_of_kind;
    return step;
}

static void sum_up_kind(struct step_kind *kind)
{
    double sum = 0, squares = 0, rows = 0, parts[STEP_PARTS] = {0}, inferred = 0, to_device = 0, untraced = 0;
    VEC(int64_t) durations = {0};

    for (const struct run_step *step = kind->first; step; step = step->next_of_kind) {
        if (!step_counts(kind, step))
            continue;
        vec_push(&durations, step->duration_ps);
        sum += (double)step->duration_ps;
        rows += (double)step->row_count;
        for (const struct step_row *row = step->rows; row < step->rows + step->row_count; row++) {
            for (size_t part = 0; part < STEP_PARTS; part++)
                parts[part] += (double)row->parts_ps[part];
            inferred += (double)row->inferred_input_ps;
            to_device += (double)row->to_device_ps;
            untraced += (double)row->untraced_ps;
        }
    }
    if (!durations.items)
        return;
    vec_sort(&durations, by_value);
    for (size_t i = 0; i < durations.count; i++)
        squares += pow((double)durations.items[i] - sum / (double)durations.count, 2);
    kind->mean_ps = round_capped(sum / (double)durations.count);
    kind->deviation_ps = round_capped(sqrt(ratio(squares, (double)durations.count - 1)));
    kind->min_ps = durations.items[0];
    kind->median_ps = durations.items[(durations.count - 1) / 2];
    kind->max_ps = *vec_last(&durations);
    kind->inferred_input_ps = round_capped(inferred / rows);
    kind->untraced_ps = round_capped(untraced / rows);
    kind->to_device_ps = round_capped(to_device / rows);
    for (size_t part = 0; part < STEP_PARTS; part++)
        kind->whole_ps += kind->parts_ps[part] = round_capped(parts[part] / rows);
    free(durations.items);
}

/* By the median, and a single step last, so that one long compilation does not put a rare kind first. */
static int by_time_taken(const void *left, const void *right)
{
    const struct step_kind *a = left, *b = right;
    int order = COMPARE((double)b->median_ps * (double)b->count, (double)a->median_ps * (double)a->count);

    if ((a->count > 1) != (b->count > 1))
        return a->count > 1 ? -1 : 1;
    return order ? order : strcmp(a->name, b->name);
}

static void sum_up(struct step_table *table, size_t most_steps, struct arena *arena)
{
    struct intern names = {0};

    table->steps = arena_new(arena, struct run_step, most_steps);
    table->kinds = arena_new(arena, struct step_kind, most_steps);
    for (size_t first = 0, end = 0; first < table->row_count; first = end) {
        while (end < table->row_count && table->rows[end].series == table->rows[first].series)
            end++;

        struct run_step step = table->steps[table->step_count++] = join_devices(&table->rows[first], end - first);
        struct step_kind *kind = &table->kinds[intern_add(&names, step.kind, strlen(step.kind))];

        kind->name = step.kind;
        kind->count += !step.partial;
        kind->partial_count += step.partial;
    }
    for (size_t i = table->step_count; i-- > 0;) {
        struct run_step *step = &table->steps[i];
        struct step_kind *kind = &table->kinds[intern_find(&names, step->kind, strlen(step->kind))];

        step->next_of_kind = kind->first;
        kind->first = step;
    }
    table->kind_count = names.all.count;
    for (size_t i = 0; i < table->kind_count; i++)
        sum_up_kind(&table->kinds[i]);
    sort(table->kinds, table->kind_count, sizeof *table->kinds, by_time_taken);
    intern_free(&names);
}

static const char *note_on(const struct step_table *table, struct request *request)
{
    const struct host *first = request->run->hosts.items[0];
    bool any = false;

    for (size_t i = 0; i < request->run->hosts.count && !is_cancelled(request->progress); i++)
        any |= host_steps(request->run->hosts.items[i])->all.count || request->run->hosts.items[i]->stored.steps.count;
    if (table->row_count)
        return table->rows->inferred ? "there are no step markers, so steps are inferred from the work that repeats"
                                     : NULL;
    if (any)
        return "no step is in this scope";
    if (!(first->has & HAS_CLOCK))
        return "these saved results have no steps";
    if (*first->hints.step)
        return arena_printf(request->arena, "no event on a host's thread matches --step-pattern %s", first->hints.step);
    static const char *const markers[] = {
        [CALLER_TENSORFLOW] = "tf.profiler.experimental.Trace",
        [CALLER_JAX] = "jax.profiler.StepTraceAnnotation",
        [CALLER_PYTORCH] = "torch.profiler's step()",
        [CALLER_NONE] =
            ("jax.profiler.StepTraceAnnotation, tf.profiler.experimental.Trace, torch.profiler's step() or an "
             "NVTX range such as \"step 7\"")};

    return arena_printf(request->arena,
                        "there are no step markers, and no work repeats; name an event with --step-pattern, or mark "
                        "steps with %s",
                        markers[ops_caller(first->ops.items, first->ops.count)]);
}

/* If any host has a device, those with none take no part. */
static void list_rows(struct tabulator *in)
{
    struct request *request = in->request;

    for (int on_devices = 1; on_devices >= 0 && !in->first_rows.count; on_devices--) {
        for (size_t h = 0; h < request->run->hosts.count && !is_cancelled(request->progress); h++) {
            const struct host *host = request->run->hosts.items[h];
            const struct steps *steps = host_steps(host);

            for (size_t i = 0; request_has_host(request, host) && steps->all.count && i < steps->devices.count; i++)
                if (is_device(steps->devices.items[i]) == on_devices &&
                    request_has_process(request, steps->devices.items[i]))
                    list_device(in, host, i);
        }
    }
}

/* Splitting a step needs what its host was doing, and a lone host leaves a core free for that. */
static void split_or_observe(void *context, size_t task)
{
    struct tabulator *in = context;
    struct request *request = in->request;

    if (is_cancelled(request->progress))
        return;
    if (task) {
        host_activity(request->run->hosts.items[0]);
        return;
    }
    parallel_for(request->run->hosts.count, find_steps, request);
    list_rows(in);
    parallel_for(in->first_rows.count, split_device, in);
}

struct step_table step_table_compute(struct request *request, bool obeys_filter)
{
    struct tabulator in = {.request = request};
    struct step_table table = {0};

    parallel_for(1 + (request->run->hosts.count == 1), split_or_observe, &in);
    for (size_t i = 0; i < request->run->hosts.count; i++)
        list_saved(&in, request->run->hosts.items[i]);
    name_kinds(&in);
    sort_rows(&in);
    table.rows = arena_adopt(request->arena, in.rows.items);
    table.row_count = obeys_filter && filter_is_set(&request->filter.filter) ? 0 : in.rows.count;
    for (size_t i = table.row_count; i < in.rows.count; i++)
        if (filter_matches(&request->filter.filter, table.rows[i].name) ||
            filter_matches(&request->filter.filter, table.rows[i].kind))
            table.rows[table.row_count++] = table.rows[i];
    sum_up(&table, in.series.all.count, request->arena);
    table.note = note_on(&table, request);
    intern_free(&in.series);
    free(in.first_rows.items);
    return table;
}

struct step_table step_table_of_kind(const struct step_table *table, const struct step_kind *kind, struct arena *arena)
{
    struct step_table own = {arena_new(arena, struct step_row, table->row_count), .note = table->note};

    for (const struct run_step *step = kind->first; step; step = step->next_of_kind)
        for (size_t i = 0; i < step->row_count; i++)
            own.rows[own.row_count++] = step->rows[i];
    sum_up(&own, (size_t)(kind->count + kind->partial_count), arena);
    return own;
}

const struct step_table *request_steps(struct request *request)
{
    if (!request->steps) {
        struct step_table *table = arena_new(request->arena, struct step_table, 1);

        *table = step_table_compute(request, false);
        request->steps = table;
    }
    return request->steps;
}
