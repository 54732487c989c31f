/* Begins and ends, of a thread or of an async id. An end closes the innermost begin of its name, as in Perfetto. */
#include <stdlib.h>

#include "load/chrome/chrome.h"

/* A mark of one thread or id. Its numbers are places among those, or NONE. */
struct mark {
    uint32_t record; /* first, for records_by_start() */
    uint32_t partner;
    uint32_t below, namesake_below; /* the begins that were innermost before it */
};

struct pairing {
    size_t pairs;
    bool runs_backwards;
};

static bool is_begin(const struct record *record)
{
    return record->phase == 'B' || record->phase == 'b';
}

static bool is_end(const struct record *record)
{
    return record->phase == 'E' || record->phase == 'e';
}

static bool is_async(const struct record *record)
{
    return record->phase != 'B' && record->phase != 'E';
}

static int compare_owners(const struct record *x, const struct record *y)
{
    if (is_async(x) != is_async(y))
        return COMPARE(is_async(x), is_async(y));
    return is_async(x) ? COMPARE(x->link, y->link) : COMPARE(x->thread, y->thread);
}

static int by_place_in_file(const void *left, const void *right)
{
    return COMPARE(((const struct mark *)left)->record, ((const struct mark *)right)->record);
}

static int by_owner(const void *left, const void *right, void *records)
{
    int order = compare_owners((const struct record *)records + ((const struct mark *)left)->record,
                               (const struct record *)records + ((const struct mark *)right)->record);

    return order ? order : by_place_in_file(left, right);
}

/* `innermost` is by name, and is all NONE before and after. */
static struct pairing match(const struct trace *trace, struct mark *marks, size_t count, uint32_t *innermost)
{
    const struct record *records = trace->records.all.items;
    struct pairing pairing = {0};
    uint32_t top = NONE;

    for (uint32_t i = 0; i < count; i++) {
        const struct record *record = &records[marks[i].record];
        uint32_t begin = *trace_text(trace, record->name) ? innermost[record->name] : top;

        marks[i] = (struct mark){marks[i].record, NONE, top, innermost[record->name]};
        if (is_begin(record))
            top = innermost[record->name] = i;
        if (!is_end(record) || begin == NONE)
            continue;
        marks[i].partner = begin;
        marks[begin].partner = i;
        innermost[records[marks[begin].record].name] = marks[begin].namesake_below;
        while (top != NONE && marks[top].partner != NONE)
            top = marks[top].below;
        pairing.pairs++;
        pairing.runs_backwards |= record->start < records[marks[begin].record].start;
    }
    for (size_t i = 0; i < count; i++)
        innermost[records[marks[i].record].name] = NONE;
    return pairing;
}

/* Only the file's order tells apart a thread's pairs that touch, cross or start together, so it stands if it can. */
static void match_in_best_order(const struct trace *trace, struct mark *marks, size_t count, uint32_t *innermost)
{
    struct pairing as_written = match(trace, marks, count, innermost);
    bool may_stand = !as_written.runs_backwards && !is_async(&trace->records.all.items[marks->record]);

    if (may_stand && 2 * as_written.pairs + 1 >= count)
        return;
    sort_with(marks, count, sizeof *marks, records_by_start, trace->records.all.items);
    if (match(trace, marks, count, innermost).pairs <= as_written.pairs && may_stand) {
        qsort(marks, count, sizeof *marks, by_place_in_file);
        match(trace, marks, count, innermost);
    }
}

/* Of a legacy async event, the step T lasts until the next mark, and p since the last. */
static void make_step(struct record *step, int64_t last_ps, const struct record *next)
{
    if (step->phase == 'p') {
        step->duration_ps = step->start - last_ps;
        step->start = last_ps;
    } else if (next) {
        step->duration_ps = next->start - step->start;
    }
    step->phase = PHASE_ASYNC;
}

static int64_t make_spans(struct trace *trace, const struct mark *marks, size_t count)
{
    struct record *records = trace->records.all.items;
    int64_t lone_ends = 0, last_ps = records[marks->record].start;

    for (size_t i = 0; i < count; i++) {
        struct record *record = &records[marks[i].record];
        int64_t at_ps = record->start;

        if (is_end(record)) {
            lone_ends += marks[i].partner == NONE;
            record->phase = PHASE_DROPPED;
        } else if (!is_begin(record)) {
            make_step(record, last_ps, i + 1 < count ? &records[marks[i + 1].record] : NULL);
        } else if (marks[i].partner == NONE) {
            record->phase = PHASE_OPEN_ENDED;
        } else {
            record->phase = is_async(record) ? PHASE_ASYNC : PHASE_SPAN;
            record->duration_ps = records[marks[marks[i].partner].record].start - record->start;
            idmap_put(&trace->endings, marks[i].record, marks[marks[i].partner].record);
        }
        last_ps = at_ps;
    }
    return lone_ends;
}

int64_t chrome_pair(struct trace *trace)
{
    struct record *records = trace->records.all.items;
    uint32_t *innermost = xcalloc(trace->records.texts.all.count, sizeof *innermost);
    VEC(struct mark) marks = {0};
    int64_t lone_ends = 0;

    memset(innermost, 0xff, trace->records.texts.all.count * sizeof *innermost);
    for (uint32_t i = 0; i < trace->records.all.count; i++) {
        if (records[i].phase == 'n')
            records[i].phase = PHASE_ASYNC;
        else if (records[i].phase != PHASE_SPAN && records[i].phase && strchr("BEbeTp", records[i].phase))
            vec_push(&marks, (struct mark){.record = i});
    }
    sort_with(marks.items, marks.count, sizeof *marks.items, by_owner, records);
    for (size_t first = 0, end = 0; first < marks.count; first = end) {
        while (end < marks.count &&
               !compare_owners(&records[marks.items[first].record], &records[marks.items[end].record]))
            end++;
        match_in_best_order(trace, marks.items + first, end - first, innermost);
        lone_ends += make_spans(trace, marks.items + first, end - first);
    }
    free(marks.items);
    free(innermost);
    return lone_ends;
}
